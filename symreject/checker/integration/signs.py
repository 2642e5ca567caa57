"""Inequalities between integrals: put them back under one sign, and look at the integrand."""

from collections.abc import Iterator
from functools import cmp_to_key
from itertools import pairwise, permutations

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.cases import INFINITE, ordered
from symreject.checker.core.context import Context
from symreject.checker.core.integral_rules import Monotonicity
from symreject.checker.core.limits import fresh
from symreject.checker.integration.terms import tidy
from symreject.formula.abstract import Abstract
from symreject.formula.nodes import Binder, Integral
from symreject.formula.trees import substitute

_MOST_INTEGRALS = 12


def propose(context: Context, target: sp.Basic) -> Iterator[Monotonicity]:
    nodes = list(dict.fromkeys(_outermost(target)))
    if not nodes or len(nodes) > _MOST_INTEGRALS or isinstance(target, sp.Eq):
        return
    x = fresh(sp.Symbol("x"), context, target)
    if isinstance(target, Relational):
        for turn in {"<": [-1], "<=": [-1], "!=": [1, -1]}.get(target.rel_op, [1]):
            yield from _under_one_sign(turn * (target.lhs - target.rhs), nodes, x, context)
    between = [
        Integral(one.at(x), x, one.upper, other.upper)
        for one, other in permutations(nodes, 2)
        if (one.at(x), one.lower) == (other.at(x), other.lower)
        if context.proves(ordered(one.at(x), ">=", sp.S.Zero)) and context.proves(ordered(one.upper, "<=", other.upper))
    ]
    if between:
        yield Monotonicity(tuple(between))


def _outermost(expr: sp.Basic) -> Iterator[Integral]:
    if isinstance(expr, Integral):
        yield expr
    elif not isinstance(expr, Binder):
        for arg in expr.args:
            yield from _outermost(arg)


def _under_one_sign(gap: sp.Expr, nodes: list[Integral], x: sp.Symbol, context: Context) -> Iterator[Monotonicity]:
    slots = {node: sp.Dummy(real=True) for node in nodes}
    plain = substitute(gap, slots)
    weights = {node: tidy(plain.diff(slot)) for node, slot in slots.items()}
    if any(weight.has(*slots.values()) for weight in weights.values()):
        yield from _squares(nodes, x)
        return
    # Going up the line, the integrand changes by this much at each end.
    jumps: dict[sp.Expr, sp.Expr] = {}
    for node, weight in weights.items():
        for end, turn in ((node.lower, 1), (node.upper, -1)):
            jumps[end] = tidy(jumps.get(end, 0) + turn * weight * node.at(x))
    constant = substitute(plain, dict.fromkeys(slots.values(), 0))
    ends = _sorted([end for end, jump in jumps.items() if jump != 0], context)
    spreads = [(0, ends)]
    if constant != 0 and ends:
        densities = {f for node in nodes for f in node.at(x).atoms(Abstract) if f.kind == "density" and f.has(x)}
        spreads += [(constant * f, list(dict.fromkeys([-sp.oo, *ends, sp.oo]))) for f in densities]
        spreads += [(constant / (ends[-1] - ends[0]), ends)] if {*ends}.isdisjoint(INFINITE) else []
    for extra, points in spreads[::-1]:
        body, parts = extra, []
        for low, high in pairwise(points):
            body = tidy(body + jumps.get(low, 0))
            parts.append(Integral(body, x, low, high))
        yield Monotonicity(tuple(part for part in parts if part != 0))


def _sorted(ends: list[sp.Expr], context: Context) -> list[sp.Expr]:
    return sorted(ends, key=cmp_to_key(lambda a, b: -1 if context.proves(ordered(a, "<=", b)) else 1))


def _squares(nodes: list[Integral], x: sp.Symbol) -> Iterator[Monotonicity]:
    """A variance: ∫ (g − m)² f is not negative, where m = ∫ g f and f is a density."""
    for node in nodes:
        for f in sp.Mul.make_args(node.at(x)):
            if isinstance(f, Abstract) and f.kind == "density" and node.args[2:] == (-sp.oo, sp.oo):
                yield Monotonicity((Integral((node.at(x) / f - node) ** 2 * f, x),))
