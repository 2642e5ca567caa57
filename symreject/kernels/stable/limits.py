"""Forms for where terms cancel in a limit: close arguments of one function, and one quantity near 0 or infinity."""

from __future__ import annotations

import math
from collections.abc import Container, Iterator
from fractions import Fraction
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from numpy.polynomial import chebyshev
from scipy.fft import dct

from symreject.formula.pieces import BRANCHING, STEPPED
from symreject.formula.trees import substitute, subterms
from symreject.kernels.graph import Node, patch, select
from symreject.kernels.lowering import Lowering, half_power, size_of
from symreject.kernels.special import polynomial
from symreject.kernels.stable.reference import Reference
from symreject.kernels.stable.remainders import REACH, Z, integrated

# A function near infinity is seldom analytic there, and takes more.
_FIT_POINTS, _FAR_FIT_POINTS = 24, 36
# SymPy finds a quantity that is only part of a sum or a product, but slowly.
_LONGEST_SEARCHED = 25


def differences(expr: sp.Add, heads: Container[type]) -> Iterator[tuple[sp.Expr, sp.Expr, sp.Expr, sp.Expr]]:
    """Ways to write a sum as weight (f(a) - f(b)) + rest, for some functions f: the weight, f(a), f(b) and the rest."""
    calls = [
        (term, f)
        for term in sp.Add.make_args(expr)
        for f in sp.Mul.make_args(term)
        if f.func in heads and f.free_symbols
    ]
    for (first, f_a), (second, f_b) in permutations(calls[:6], 2):
        weight, is_same = first / f_a, f_a.func is f_b.func and f_a.args[:-1] == f_b.args[:-1]
        if is_same and weight == -second / f_b and not weight.could_extract_minus_sign():
            yield weight, f_a, f_b, expr - first - second


def close_differences(expr: sp.Add, lowering: Lowering, otherwise: Node) -> Iterator[Node]:
    """f(a) - f(b) as the integral of f' from b to a, by Gauss's rule, where a is close to b."""
    for weight, f_a, f_b, rest in differences(expr, REACH):
        start, step = lowering.node(f_b.args[-1]), lowering.node(f_a.args[-1] - f_b.args[-1])
        mean = integrated(f_a.func(*f_a.args[:-1], Z), start, 1)(step)
        close = lowering.node(weight) * step * mean + lowering.node(rest)
        yield patch(~(abs(step) < 0.3 * REACH[f_a.func](start)), otherwise, close)


def conjugates(expr: sp.Add, lowering: Lowering, otherwise: Node) -> Iterator[Node]:
    """r + s, where r has a square root, as (r² - s²)/(r - s) where the two have opposite signs."""

    def roots(part: sp.Expr) -> int:
        return part.count(lambda e: e.is_Pow and not e.exp.is_Integer)

    for term in expr.args:
        halves = [f for f in sp.Mul.make_args(term) if f.is_Pow and (2 * f.exp).is_odd and f.free_symbols]
        rest = expr - term
        if halves and roots(difference := term**2 - rest**2) < roots(expr):
            r, s = lowering.node(term), lowering.node(rest)
            conjugate = lowering.node(difference) / (r - s)
            always = (term / sp.Mul(*halves) * rest).is_negative
            yield conjugate if always else select(r * s < 0, conjugate, otherwise)


def sole_quantities(expr: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr, sp.Symbol]]:
    """Ways to write the expression as g(t) with nothing else free: what t stands for, g(t), and t."""
    t = sp.Dummy(real=True)
    symbols, is_short = expr.free_symbols, size_of(expr) <= _LONGEST_SEARCHED
    inner = [arg for part in subterms(expr) if part.is_Function or part.is_Pow for arg in part.args]
    quantities = dict.fromkeys(
        q.as_coeff_Mul()[1] for q in inner if isinstance(q, sp.Expr) and q.free_symbols == symbols
    )
    for quantity in [*symbols] if len(symbols) == 1 and not expr.has(sp.Abs) else list(quantities)[-3:]:
        function = substitute(expr, {quantity: t})
        if function.free_symbols != {t} and is_short:
            function = expr.subs(quantity, t)
        if function.free_symbols == {t} and not function.has(*BRANCHING, *STEPPED):
            yield quantity, function, t


class Region(NamedTuple):
    """A neighbourhood of 0 or, if `far`, of infinity. With u = t or 1/t, it is low < u/radius < high."""

    far: bool
    low: int
    high: int

    def has(self, t: Any, radius: float) -> Any:
        """The test that t, a node or an array, is in it."""
        if self.low == -self.high:
            return abs(t) < radius
        signed = (self.low + self.high) * t
        return signed > 1 / radius if self.far else (signed >= 0) & (signed < radius)


REGIONS = [Region(False, -1, 1), *(Region(far, *ends) for far in (False, True) for ends in ((0, 1), (-1, 0)))]


def fitted_limit(function: sp.Expr, t: sp.Symbol, node: Node, region: Region) -> tuple[Node, Node] | None:
    """The test for a region, and g there as a whole or half power of t times a polynomial.

    The polynomial interpolates many-digit values, and is used only if its Chebyshev coefficients die away.
    """

    def values(u: np.ndarray) -> np.ndarray:
        return Reference([t], (1 / u if region.far else u)[:, None]).values(function)

    near, nearer = values((region.high or -1) * np.array([2.0**-14, 2.0**-18]))
    if not (1e-300 < abs(near) < 1e300 and 1e-300 < abs(nearer) < 1e300 and near / nearer > 0):
        return None
    order = Fraction(round(math.log2(near / nearer) / 2), 2)
    if order.denominator == 2 and region.low:
        return None
    # A zero of low order has stopped cancelling by 1/4.
    for radius in (1, 1 / 2, 1 / 4, 1 / 8, 1 / 16)[2 * (order in (1, 2) and not region.far) :]:
        middle, half = radius * (region.high + region.low) / 2, radius * (region.high - region.low) / 2
        points = middle + half * chebyshev.chebpts1(_FAR_FIT_POINTS if region.far else _FIT_POINTS)
        # The cosine transform rounds less than NumPy's interpolation does.
        series = dct((values(points) / points ** float(order))[::-1]) / len(points)
        series[0] /= 2
        noise = 2e-16 * abs(series[0])
        if np.all(np.abs(series[-4:]) < noise) and np.abs(series[1:]).sum() < 0.8 * abs(series[0]):
            u = 1 / node if region.far else node
            coefficients = chebyshev.cheb2poly(chebyshev.chebtrim(series, noise)).tolist()
            if middle == 0 and np.all(np.abs(series[1::2]) < noise):
                value = polynomial([c / half**n for n, c in enumerate(coefficients)][::2], u * u)
            else:
                value = polynomial(coefficients, u * (1 / half) - middle / half)
            scale = half_power(u, abs(order))
            return region.has(node, radius), value * scale if order > 0 else value / scale
    return None
