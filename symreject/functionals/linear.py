"""Linear systems that are solved in numbers. On a sample no formula is needed, and Cramer's grows factorially."""

from collections.abc import Sequence

import numpy as np
import sympy as sp

from symreject.checker.core.functional.motion import Calculus
from symreject.errors import InputError
from symreject.functionals.samples import Array

_MOST_BY_FORMULA = 3


class Solved(sp.Expr):
    """`Solved(system, i)`: entry i of the solution, where `system` holds the rows of M and then v, for M·s = v."""

    system = property(lambda self: self.args[0])


class SampleCalculus(Calculus):
    """Leaves the larger systems as `Solved` parts."""

    def solve(self, matrix: sp.Matrix, right: sp.Matrix, names: list[str]) -> list[sp.Expr]:
        if len(names) <= _MOST_BY_FORMULA:
            return super().solve(matrix, right, names)
        system = sp.Tuple(*matrix, *right)
        symbols = [self.parts.define(name, Solved(system, sp.Integer(i))) for i, name in enumerate(names)]
        self.solved |= dict.fromkeys(symbols, (symbols, matrix, right))
        return symbols


def solved_in_numbers(system: Sequence[Array]) -> list[Array]:
    """From the values of a `Solved` part's system, any of which may be arrays of one length."""
    size = int(len(system) ** 0.5)
    entries = np.stack(np.broadcast_arrays(*system[:-size]), axis=-1)
    try:
        inverse = np.linalg.inv(entries.reshape(*entries.shape[:-1], size, size))
    except np.linalg.LinAlgError:
        raise InputError("the Jacobian of the equations is singular on this sample") from None
    return list(np.einsum("...ij,j...->i...", inverse, np.array(np.broadcast_arrays(*system[-size:]))))
