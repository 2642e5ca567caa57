"""The first terms of Taylor series, with remainders that are computed without subtracting them."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import sympy as sp
from scipy.special import roots_sh_jacobi

from symreject.formula.special import Phi
from symreject.kernels.graph import Node, argument, substituted, total
from symreject.kernels.lowering import Lowering
from symreject.kernels.special import polynomial

Z = sp.Dummy("z", real=True)
_GAUSS_POINTS = 7
# For each function, a step from z over which Gauss's rule integrates its derivatives to double precision.
REACH: dict[type, Callable[[Node], Node | float]] = {
    Phi: lambda z: 0.7 / (1 + abs(z)),
    **dict.fromkeys((sp.erf, sp.erfc), lambda z: 0.5 / (1 + 1.5 * abs(z))),
    **dict.fromkeys((sp.loggamma, sp.polygamma), lambda z: 0.17 * z),
    sp.atan: lambda z: 0.14 * (1 + abs(z)),
    **dict.fromkeys((sp.sin, sp.cos), lambda z: 1.0),
}


class Taylor(NamedTuple):
    """terms[0] + terms[1] h + ... + rest(h) h^n, where there are n terms, for |h| < reach."""

    terms: Sequence[sp.Expr]
    rest: Callable[[Node], Node]
    reach: Node | float


def _of_coefficients(coefficient: Callable[[int], sp.Expr], length: int, reach: float) -> Taylor:
    """The remainder is the rest of the series, as far as it matters."""
    later = [float(coefficient(n)) for n in range(length, length + 32)]
    sizes = [abs(c) * reach**n for n, c in enumerate(later)]
    while sizes[len(later) - 1] < 1e-16 * max(sizes):
        later.pop()
    return Taylor([*map(coefficient, range(length))], lambda h: polynomial(later, h), reach)


def exponential(length: int) -> Taylor:
    """exp(h)."""
    return _of_coefficients(lambda n: 1 / sp.factorial(n), length, 1)


def logarithm(length: int) -> Taylor:
    """log(1 + h)."""
    return _of_coefficients(lambda n: sp.Rational((-1) ** (n + 1), n) if n else sp.S.Zero, length, 1 / 4)


def binomial(exponent: sp.Rational, length: int) -> Taylor:
    """(1 + h)^exponent, for an exponent that is not whole."""
    return _of_coefficients(lambda n: sp.ff(exponent, n) / sp.factorial(n), length, 1 / max(4, abs(float(exponent))))


def stirling(order: int, length: int) -> Taylor:
    """The powers of h in the expansion of polygamma(order, 1/h), where order -1 is log Gamma: DLMF 5.11 and 5.15."""

    def coefficient(n: int) -> sp.Expr:
        k = n - order
        return (
            (-1) ** (order + 1) * sp.bernoulli(k) * sp.factorial(n - 1) / sp.factorial(k) if n and k >= 0 else sp.S.Zero
        )

    return _of_coefficients(coefficient, length, 1 / (10 + 2 * order))


def integrated(call: sp.Expr, start: Node, length: int) -> Callable[[Node], Node]:
    """The remainder of a function of Z after `length` terms at `start`, as an integral by Gauss's rule."""
    place = argument("")
    slope = Lowering({Z: place}, frozenset()).node(call.diff(Z, length))
    points, weights = roots_sh_jacobi(_GAUSS_POINTS, length, 1)
    rule = list(zip(points.tolist(), (weights / weights.sum() / math.factorial(length)).tolist(), strict=True))
    return lambda h: total(weight * substituted(slope, {place: start + t * h}) for t, weight in rule)


def by_quadrature(call: sp.Expr, centre: sp.Expr, start: Node, length: int) -> Taylor:
    """One of the functions in `REACH`, of Z, about a centre whose graph is `start`."""
    terms = [call.diff(Z, n).xreplace({Z: centre}) / math.factorial(n) for n in range(length)]
    return Taylor(terms, integrated(call, start, length), REACH[call.func](start))
