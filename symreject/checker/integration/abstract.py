"""Rules that bring an integral of unspecified functions into normal form: plain arguments, low derivatives."""

from collections.abc import Iterator

import sympy as sp

from symreject.checker.core.cases import INFINITE
from symreject.checker.core.integral_rules import IntegralRule, Parts
from symreject.checker.core.spans import Span
from symreject.checker.integration.primitives import Primitives
from symreject.checker.integration.substitutions import Changes
from symreject.checker.integration.terms import tidy
from symreject.formula.abstract import Abstract
from symreject.formula.nodes import Binder, Indicator, Integral
from symreject.formula.trees import substitute


def abstract_rules(node: Integral, span: Span, primitives: Primitives) -> Iterator[IntegralRule]:
    calls = sorted(set(_calls(span.body, span.x)), key=sp.default_sort_key)
    if not calls or span.body.has(Indicator) or not all(map(_arguments, calls)):
        return
    first = [call for call in calls if _name(call) == min(map(_name, calls))]
    if not any(span.x in _arguments(call) for call in first):
        changes = Changes(node, span, [], primitives)
        z = next((z for z in _arguments(first[0]) if primitives.moves(z)), span.x)
        if (line := primitives.linear(z)) and z != span.x:
            yield changes.affine(-line[0] / line[1], 1 / line[1])
    yield from _lowering(node, span, calls)
    yield from _chain_rule(node, span, calls)
    if all(isinstance(call, Integral) for call in calls) and {span.low, span.high}.isdisjoint(INFINITE):
        # ∫ p F becomes −∫ P f, so that distribution functions and densities meet.
        plain, cdfs = span.body.as_independent(*calls, as_Add=False)
        if len(calls) == 1 and cdfs == calls[0] and plain.is_polynomial(span.x):
            yield Parts(node, primitives.of_sum(primitives(plain)) * cdfs)


def _calls(expr: sp.Basic, x: sp.Symbol) -> Iterator[sp.Expr]:
    if x in expr.free_symbols:
        if isinstance(expr, Abstract | Binder):
            yield expr
        for arg in () if isinstance(expr, Binder) else expr.args:
            yield from _calls(arg, x)


def _is_cdf(call: sp.Expr) -> bool:
    return isinstance(call, Integral) and isinstance(call.body, Abstract) and call.body.arguments == (call.variable,)


def _arguments(call: sp.Expr) -> tuple[sp.Expr, ...]:
    return (call.upper,) if _is_cdf(call) else call.arguments if isinstance(call, Abstract) else ()


def _name(call: sp.Expr) -> str:
    return (call.body if _is_cdf(call) else call).name


def _order(call: sp.Expr, x: sp.Symbol) -> int:
    """How often it is differentiated in the variable; an integral counts as −1."""
    return -1 if _is_cdf(call) else sum(k for k, z in zip(call.orders, call.arguments, strict=True) if z.has(x))


def _chain_rule(node: Integral, span: Span, calls: list[sp.Expr]) -> Iterator[Parts]:
    """g(h(x)) h′(x) is the derivative of the integral of g up to h(x)."""
    x, y = span.x, sp.Dummy("y", real=True)
    for inner in {z for call in calls for z in _arguments(call) if z.has(x) and z.diff(x).has(x)}:
        outer = tidy(substitute(span.body / inner.diff(x), {inner: y}))
        if x not in outer.free_symbols:
            yield Parts(node, Integral(outer, y, 0, inner))


def _lowering(node: Integral, span: Span, calls: list[sp.Expr]) -> Iterator[Parts]:
    """Parts, where that moves a derivative from the highest ranked call to lower ones."""
    x = span.x
    top = max(calls, key=lambda call: (_order(call, x), _name(call)))
    places = [i for i, z in enumerate(_arguments(top)) if z.has(x)]
    rest, order = span.body / top, _order(top, x)
    if order < 0 or len(places) != 1 or rest.has(top):
        return
    if order:
        below = Abstract(top.name, top.kind, [k - (i in places) for i, k in enumerate(top.orders)], *top.arguments)
    elif len(top.arguments) == 1 and any(map(_is_cdf, calls)):
        start = -sp.oo if top.kind == "density" else 0
        below = Integral(top.func(*top.args[:3], y := sp.Dummy("y", real=True)), y, start, top.arguments[0])
        below = next((c for c in calls if _is_cdf(c) and _name(c) == top.name and c.args[2:] == below.args[2:]), below)
    else:
        return
    others = [call for call in calls if call not in (top, below)]
    if any((_order(call, x) + 1, _name(call)) >= (order, top.name) for call in others):
        return
    w = sp.Dummy("w", real=True)
    rest = substitute(rest / top.arguments[places[0]].diff(x), {below: w})
    if order or x not in substitute(rest, dict.fromkeys(others, w)).free_symbols:
        in_w = Primitives(w, span.context, span.context.assuming(*([w > 0] if top.kind and order < 2 else [])))
        if (primitive := in_w.of_sum(in_w(rest))) is not None:
            yield Parts(node, substitute(primitive, {w: below}))
