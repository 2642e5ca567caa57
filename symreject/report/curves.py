"""Points on a curve that is given by derivations, dense where it moves fast."""

from collections.abc import Callable, Sequence

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from symreject.derivation.chain import Derivation
from symreject.errors import InputError
from symreject.formula.abstract import Abstract
from symreject.formula.expectation import Moment
from symreject.kernels.kernel import compile

Floats = NDArray[np.float64]

# Neighbouring points are at most this share of the picture apart, unless the curve jumps between them.
_GAP = 0.02
_HALVINGS = 8
_MOST_POINTS = 2000


def evaluator(derivations: Sequence[Derivation], variable: sp.Symbol) -> Callable[[Floats], Floats]:
    """A function from values of the variable to one row of results for each derivation."""
    if others := {str(symbol) for d in derivations for symbol in d.result.free_symbols} - {variable.name}:
        raise InputError(f"a figure needs numbers: give values to {', '.join(sorted(others))}, as with model.subs")
    if any(derivation.result.has(Abstract, Moment) for derivation in derivations):
        raise InputError("a figure needs particular laws and functions, and this is about an abstract one")
    kernel = compile([derivation.result for derivation in derivations], [variable])
    return lambda points: np.array(kernel(points))


def traced(function: Callable[[Floats], Floats], grid: Floats) -> tuple[Floats, Floats, NDArray[np.intp]]:
    """The grid with points added, the function's rows there, and the positions before which it jumps."""
    grid, rows = _where_finite(function, grid)
    if not len(grid):
        raise InputError("there is nothing to draw: the result has no value anywhere in the range")
    heights = np.maximum(np.ptp(rows, axis=1), 1e-9 * (1 + np.abs(rows).max()))[:, None]

    def gaps(share: float) -> NDArray[np.intp]:
        return np.flatnonzero((np.abs(np.diff(rows)) > share * heights).any(axis=0))

    for _ in range(_HALVINGS):
        wide = gaps(_GAP)
        if not 0 < len(wide) < _MOST_POINTS - len(grid):
            break
        # Off centre, since a jump often lies at a round number where there is no value.
        more, values = _where_finite(function, grid[wide] + 0.49 * (grid[wide + 1] - grid[wide]))
        order = np.argsort(np.append(grid, more))
        grid, rows = np.append(grid, more)[order], np.hstack([rows, values])[:, order]
    return grid, rows, gaps(_GAP) + 1


def _where_finite(function: Callable[[Floats], Floats], points: Floats) -> tuple[Floats, Floats]:
    rows = function(points)
    kept = np.isfinite(rows).all(axis=0)
    return points[kept], rows[:, kept]
