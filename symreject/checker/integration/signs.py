"""Claims about integrals that have no closed form: put them back under one sign, and look at the integrand."""

from collections.abc import Iterator
from functools import cmp_to_key
from itertools import pairwise, permutations

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.cases import INFINITE, ordered
from symreject.checker.core.context import Context
from symreject.checker.core.integral_rules import Combination, Fubini, Monotonicity
from symreject.checker.core.rule import Rule
from symreject.checker.core.smoothness import is_abstract
from symreject.checker.core.spans import Span
from symreject.checker.core.variables import fresh
from symreject.checker.families import outermost
from symreject.checker.integration.terms import tidy
from symreject.formula.abstract import Abstract
from symreject.formula.nodes import Integral
from symreject.formula.pieces import branches
from symreject.formula.trees import substitute

_MOST_INTEGRALS, _MOST_RECALLED = 12, 2
Integrals = tuple[Integral, ...]


def propose(context: Context, target: sp.Basic) -> Iterator[Rule]:
    nodes = outermost(target, (Integral,))
    if not nodes and len(context.session.goals) == 1 and not isinstance(target, sp.Eq):
        # A closed form may hide the sign that its integrand shows.
        met = [node for node in context.session.met if isinstance(node, Integral)]
        yield from (Monotonicity((node,)) for node in met[:_MOST_RECALLED] if _is_positive(node, context))
    if not nodes or len(nodes) > _MOST_INTEGRALS:
        return
    if isinstance(target, sp.Eq):
        yield from _combined(target.lhs - target.rhs, nodes)
        yield from (Fubini(node) for node in nodes if isinstance(node.body, Integral))
        return
    x = fresh(sp.Symbol("x"), context, target)
    if isinstance(target, Relational):
        for turn in {"<": [-1], "<=": [-1], "!=": [1, -1]}.get(target.rel_op, [1]):
            cases = [_under_one_sign(gap, nodes, x, context) for gap in _unbent(turn * (target.lhs - target.rhs))]
            yield from (Monotonicity(sum(parts, ())) for parts in zip(*cases, strict=False))
    between = [
        Integral(one.at(x), x, one.upper, other.upper)
        for one, other in permutations(nodes, 2)
        if (one.at(x), one.lower) == (other.at(x), other.lower)
        if context.proves(ordered(one.at(x), ">=", sp.S.Zero)) and context.proves(ordered(one.upper, "<=", other.upper))
    ]
    if between:
        yield Monotonicity(tuple(between))


def _is_positive(node: Integral, context: Context) -> bool:
    span = Span(*node.args, context)
    return span.inside.algebra.decides(ordered(span.body, ">=", sp.S.Zero))


def _unbent(gap: sp.Expr) -> list[sp.Expr]:
    """The gap for each branch of a kink that holds an integral, as in the triangle inequality."""
    kink = next((node for node in gap.atoms(sp.Abs, sp.Max, sp.Min) if node.has(Integral)), None)
    return [gap] if kink is None else [substitute(gap, {kink: value}) for value, _ in branches(kink)]


def _weights(gap: sp.Expr, nodes: list[Integral]) -> dict[Integral, sp.Expr] | None:
    """The coefficient of each integral, if the gap is linear in them."""
    slots = {node: sp.Dummy(real=True) for node in nodes}
    weights = {node: tidy(substitute(gap, slots).diff(slot)) for node, slot in slots.items()}
    return None if any(weight.has(*slots.values()) for weight in weights.values()) else weights


def _combined(gap: sp.Expr, nodes: list[Integral]) -> Iterator[Combination]:
    terms = tuple((weight, node) for node, weight in (_weights(gap, nodes) or {}).items() if weight != 0)
    if len(terms) > 1 and not any(map(is_abstract, nodes)):
        yield Combination(terms)


def _under_one_sign(gap: sp.Expr, nodes: list[Integral], x: sp.Symbol, context: Context) -> Iterator[Integrals]:
    if (weights := _weights(gap, nodes)) is None:
        yield from _squares(nodes, x)
        return
    # Going up the line, the integrand changes by this much at each end.
    jumps: dict[sp.Expr, sp.Expr] = {}
    for node, weight in weights.items():
        for end, turn in ((node.lower, 1), (node.upper, -1)):
            jumps[end] = tidy(jumps.get(end, 0) + turn * weight * node.at(x))
    constant = substitute(gap, dict.fromkeys(nodes, 0))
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
        yield tuple(part for part in parts if part != 0)


def _sorted(ends: list[sp.Expr], context: Context) -> list[sp.Expr]:
    return sorted(ends, key=cmp_to_key(lambda a, b: -1 if context.proves(ordered(a, "<=", b)) else 1))


def _squares(nodes: list[Integral], x: sp.Symbol) -> Iterator[Integrals]:
    """The squares behind the Cauchy–Schwarz inequality for ∫ g² w, ∫ g h w and ∫ h² w. A variance is one case."""
    ends = nodes[0].args[2:]
    values = {node.at(x): node for node in nodes if node.args[2:] == ends}
    if ends == (-sp.oo, sp.oo):
        values |= {f: sp.S.One for body in values for f in body.atoms(Abstract) if f.kind == "density" and f.has(x)}
    elif {*ends}.isdisjoint(INFINITE):
        values[sp.S.One] = ends[1] - ends[0]
    for b, c in permutations(values, 2):
        if (a := tidy(b**2 / c)) in values:
            pairs = [(values[c], -values[b]), (values[b], -values[a]), (1, 1), (1, -1)]
            yield tuple(Integral(tidy((p * b + q * c) ** 2 / c), x, *ends) for p, q in pairs)
