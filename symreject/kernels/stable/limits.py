"""Forms for where terms cancel in a limit: close arguments of one function, and one quantity near 0 or infinity."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import permutations

import numpy as np
import sympy as sp
from numpy.polynomial import Chebyshev, Polynomial, chebyshev, legendre

from symreject.formula.special import Phi
from symreject.formula.trees import substitute, subterms
from symreject.kernels.graph import Node, argument, call, fallback, power, substituted, total
from symreject.kernels.lowering import Lowering
from symreject.kernels.special import polynomial
from symreject.kernels.stable.reference import Reference

# For each function, a step from z over which its derivative is a polynomial of degree 9 to double precision.
_REACH = {
    **dict.fromkeys((Phi, sp.erf, sp.erfc), lambda z: 0.16 / (1 + abs(z))),
    **dict.fromkeys((sp.loggamma, sp.polygamma), lambda z: 0.08 * z),
    sp.atan: lambda z: 0.06 * (1 + abs(z)),
    **dict.fromkeys((sp.sin, sp.cos), lambda z: 0.3),
}
_FIT_POINTS = 24


def close_differences(expr: sp.Add, lowering: Lowering, otherwise: Node) -> Iterator[Node]:
    """f(a) - f(b) as the integral of f' from b to a, by Gauss's rule, where a is close to b."""
    calls = [
        (term, factor)
        for term in expr.args
        for factor in sp.Mul.make_args(term)
        if factor.func in _REACH and factor.free_symbols
    ]
    for (first, f_a), (second, f_b) in permutations(calls[:6], 2):
        weight = first / f_a
        if f_a.func is not f_b.func or f_a.args[:-1] != f_b.args[:-1] or weight != -second / f_b:
            continue
        if weight.could_extract_minus_sign():
            continue
        start, step = lowering.node(f_b.args[-1]), lowering.node(f_a.args[-1] - f_b.args[-1])
        t, place = sp.Dummy(real=True), argument("")
        slope = Lowering({t: place}, frozenset()).node(f_a.func(*f_a.args[:-1], t).diff(t))
        mean = total(
            w / 2 * substituted(slope, {place: start + (1 + x) / 2 * step})
            for x, w in np.transpose(legendre.leggauss(5)).tolist()
        )
        close = lowering.node(weight) * step * mean + lowering.node(expr - first - second)
        yield fallback(~(abs(step) < _REACH[f_a.func](start)), otherwise, close)


def conjugates(expr: sp.Add, lowering: Lowering, otherwise: Node) -> Iterator[Node]:
    """r + s, where r has a square root, as (r² - s²)/(r - s) where the two have opposite signs."""
    for term in expr.args:
        if any(f.is_Pow and f.exp.is_Rational and f.exp.q == 2 and f.free_symbols for f in sp.Mul.make_args(term)):
            rest = expr - term
            difference = term**2 - rest**2
            if difference.count(lambda e: e.is_Pow and not e.exp.is_Integer) < expr.count(
                lambda e: e.is_Pow and not e.exp.is_Integer
            ):
                r, s = lowering.node(term), lowering.node(rest)
                yield call("select", r * s < 0, lowering.node(difference) / (r - s), otherwise)


def sole_quantities(expr: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr, sp.Symbol]]:
    """Ways to write the expression as g(t) with nothing else free: what t stands for, g(t), and t."""
    t = sp.Dummy(real=True)
    symbols = expr.free_symbols
    inner = [arg for part in subterms(expr) if part.is_Function or part.is_Pow for arg in part.args]
    quantities = dict.fromkeys(
        q.as_coeff_Mul()[1] for q in inner if isinstance(q, sp.Expr) and q.free_symbols == symbols
    )
    for quantity in [*symbols] if len(symbols) == 1 else list(quantities)[-3:]:
        function = substitute(expr, {quantity: t})
        if function.free_symbols != {t}:
            function = expr.subs(quantity, t)
        if function.free_symbols == {t}:
            yield quantity, function, t


def fitted_limit(function: sp.Expr, t: sp.Symbol, node: Node, side: int, far: bool) -> tuple[Node, Node] | None:
    """Where t is near 0, or `far` out, on one side: the test for that, and g as a power of t times a polynomial.

    The polynomial interpolates many-digit values, and is used only if its Chebyshev coefficients die away.
    """

    def values(small: np.ndarray) -> np.ndarray:
        return Reference([t], (side * (1 / small if far else small))[:, None]).values(function)

    near, nearer = values(np.array([2.0**-14, 2.0**-18]))
    if not (1e-300 < abs(near) < 1e300 and 1e-300 < abs(nearer) < 1e300 and near / nearer > 0):
        return None
    order = round(math.log2(near / nearer) / 4)
    for radius in (1, 1 / 2, 1 / 4, 1 / 8, 1 / 16):
        fit = Chebyshev.interpolate(lambda small: values(small) / small**order, _FIT_POINTS - 1, [0, radius])
        noise = 1e-15 * abs(fit.coef[0])
        if np.all(np.abs(fit.coef[-4:]) < noise) and np.abs(fit.coef[1:]).sum() < 0.7 * abs(fit.coef[0]):
            fit = Chebyshev(chebyshev.chebtrim(fit.coef, noise / 4))
            small = 1 / (side * node) if far else side * node
            value = polynomial(fit.convert(kind=Polynomial).coef.tolist(), 2 / radius * small - 1)
            inside = side * node > 1 / radius if far else (small >= 0) & (small < radius)
            return inside, value * power(small, order)
    return None
