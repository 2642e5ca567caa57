"""Guesses at where a formula in one symbol is zero: closed forms by undoing its operations, or implicit roots."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, pairwise

import sympy as sp
from flint import arb, ctx, fmpq

from symreject.checker.core.evidence import PRECISIONS, Point
from symreject.formula.balls import Evaluator, NoValue, as_rational, exact, sign
from symreject.formula.nodes import Root
from symreject.formula.special import Phi, PhiInv, logit, phi
from symreject.formula.trees import build

_MOST_CROSSINGS, _SIMPLEST = 6, 1000
# The arguments at which a function takes a value. A periodic one gives a few.
_UNDONE: dict[type, Callable[[sp.Expr], list[sp.Expr]]] = {
    sp.exp: lambda v: [sp.log(v)],
    sp.log: lambda v: [sp.exp(v)],
    Phi: lambda v: [PhiInv(v)],
    PhiInv: lambda v: [Phi(v)],
    logit: lambda v: [1 / (1 + sp.exp(-v))],
    sp.erf: lambda v: [PhiInv((1 + v) / 2) / sp.sqrt(2)],
    sp.tanh: lambda v: [sp.atanh(v)],
    sp.sinh: lambda v: [sp.asinh(v)],
    sp.atan: lambda v: [sp.tan(v)],
    sp.Abs: lambda v: [v, -v],
    sp.sin: lambda v: [sp.asin(v), sp.pi - sp.asin(v), sp.asin(v) - 2 * sp.pi],
    sp.cos: lambda v: [sp.acos(v), 2 * sp.pi - sp.acos(v), -sp.acos(v)],
    sp.tan: lambda v: [sp.atan(v) + turn * sp.pi for turn in (0, 1, -1)],
}
# Distances from 0 or from an end. An odd denominator keeps them off the usual poles and kinks.
_REACHES = sorted(fmpq(k, 97) * 10**e / 100 for k in (101, 163, 251, 409, 647) for e in range(1, 4))
_REACHES = [fmpq(1, 10**9), fmpq(1, 10**4), fmpq(1, 53), *_REACHES, fmpq(301), fmpq(10**4), fmpq(10**9)]


def isolated(expr: sp.Expr, x: sp.Symbol, value: sp.Expr = sp.S.Zero) -> Iterator[sp.Expr]:
    """Closed forms for the x at which `expr` may equal `value`. They need not be real."""
    moving = [arg for arg in expr.args if x in arg.free_symbols]
    if expr == x:
        yield value
    elif len(moving) == 1:
        for inner in _undone(expr, moving[0], value):
            if not inner.has(sp.I, sp.nan, sp.zoo, sp.oo, -sp.oo):
                yield from isolated(moving[0], x, inner)
    elif expr.is_Mul and value == 0:
        for factor in moving:
            yield from isolated(factor, x)
    elif expr.is_Mul and (merged := _merged(expr)) != expr and sp.count_ops(merged) < 4 * sp.count_ops(expr):
        yield from isolated(merged, x, value)
    elif expr.is_Add and expr.is_polynomial(x):
        yield from _of_polynomial(expr - value, x)
    elif expr.is_Add and len(moving) == 2 and expr - sp.Add(*moving) == value:
        yield from isolated(_merged(moving[0] / moving[1]), x, sp.S.NegativeOne)


def _undone(expr: sp.Expr, inner: sp.Expr, value: sp.Expr) -> list[sp.Expr]:
    if expr.is_Add or expr.is_Mul:
        rest = expr.func(*(arg for arg in expr.args if arg != inner))
        return [value - rest if expr.is_Add else value / rest]
    if expr.is_Pow and inner == expr.exp:
        return [sp.log(value) / sp.log(expr.base)]
    if expr.is_Pow:
        size = build(sp.Pow, value, 1 / expr.exp)
        return [size, -size] if expr.exp.is_even else [size]
    return _UNDONE.get(expr.func, lambda _: [])(value)


def as_powers(expr: sp.Expr) -> sp.Expr:
    """With exp(k log b), as the normal form writes it, as b**k again."""

    def as_power(exponent: sp.Expr) -> sp.Expr:
        logs = [factor for factor in sp.Mul.make_args(exponent) if isinstance(factor, sp.log)]
        return build(sp.Pow, logs[0].args[0], exponent / logs[0]) if len(logs) == 1 else sp.exp(exponent)

    return expr.replace(sp.exp, as_power)


def _merged(product: sp.Expr) -> sp.Expr:
    """Powers of one base as one power."""
    return sp.powsimp(product.replace(phi, lambda z: phi(z).rewrite(sp.exp)), combine="exp")


def _of_polynomial(polynomial: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    if any(power.exp > 2 for power in polynomial.atoms(sp.Pow) if x in power.free_symbols):
        return []
    match sp.Poly(polynomial, x).all_coeffs():
        case [a, b]:
            return [-b / a]
        case [a, b, c]:
            return [(turn * sp.sqrt(b**2 - 4 * a * c) - b) / (2 * a) for turn in (1, -1)]
    return []


def zeros(expr: sp.Expr, x: sp.Symbol, low: sp.Expr | None, high: sp.Expr | None) -> list[sp.Expr]:
    """Exact numbers at which a formula in x alone is zero or changes sign, sought between rational ends, if any."""
    with suppress(OverflowError):
        if closed := [z for z in dict.fromkeys(isolated(expr, x)) if Point({}).has_value(z)]:
            return closed
    with ctx.workprec(PRECISIONS[0]):
        signs = [(place, found) for place in _grid(low, high) if (found := _sign(expr, x, place))]
        brackets = ((a, b) for (a, before), (b, after) in pairwise(signs) if before != after)
        nearest = sorted(brackets, key=lambda ends: abs(ends[0]))
        roots = (_plainest(Root(expr, x, *map(as_rational, ends))) for ends in nearest)
        return list(islice((root for root in roots if root is not None), _MOST_CROSSINGS))


def _grid(low: sp.Expr | None, high: sp.Expr | None) -> list[fmpq]:
    if low is not None and high is not None:
        return [exact(low) + exact(high - low) * reach / (3 + reach) for reach in _REACHES]
    centres = {exact(end) for end in (low, sp.S.Zero, high) if end is not None}
    places = sorted(centre + turn * reach for centre in centres for turn in (1, -1) for reach in _REACHES)
    return [p for p in places if (low is None or p > exact(low)) and (high is None or p < exact(high))]


def _sign(expr: sp.Expr, x: sp.Symbol, place: fmpq) -> int:
    try:
        return sign(Evaluator({x: place})(expr))
    except NoValue:
        return 0


def _plainest(root: Root) -> sp.Expr | None:
    """The root, as a simple fraction if it seems to be one."""
    try:
        ball = Evaluator({}).ball(root)
    except NoValue:
        return None
    simple = as_rational(ball).limit_denominator(_SIMPLEST)
    return simple if abs(ball - exact(simple)) < arb(10) ** -12 else root
