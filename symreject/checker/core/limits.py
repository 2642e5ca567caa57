"""Limits from one side, from both, and at ±∞. A whole-number variable gives the limit of a sequence."""

from contextlib import suppress
from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.asymptotics import VANISHING
from symreject.checker.core.cases import INFINITE, Nonexistent, by_cases, holds, ordered
from symreject.checker.core.expansions import expanding
from symreject.checker.core.rule import Unproved
from symreject.checker.core.smoothness import is_abstract, is_continuous
from symreject.checker.core.variables import fresh
from symreject.formula.abstract import as_abstract
from symreject.formula.domains import domain
from symreject.formula.nodes import Integral
from symreject.formula.records import is_integer
from symreject.formula.trees import map_children, relation, substitute, transform

if TYPE_CHECKING:
    from symreject.checker.core.context import Context


def one_sided(expr: sp.Expr, x: sp.Symbol, point: sp.Expr, side: int, context: "Context") -> sp.Expr:
    """The limit, perhaps ±∞, of a formula whose operators are worked out. `side` is 1 from the right."""
    return expanding(context, x, point, side, lambda near: near.limit(expr))


def reduce(node: sp.Limit, context: "Context") -> sp.Expr:
    return by_cases(node, context, lambda case: _limit(node, case))


def _limit(node: sp.Limit, context: "Context") -> sp.Expr:
    body, variable, target, direction = node.args
    point = context.reduce(target)
    if variable.is_integer and point not in INFINITE:
        raise Unproved("a whole number cannot approach a finite point")
    is_sequence = bool(variable.is_integer) or (point in INFINITE and is_integer(variable) in domain(body))
    x = fresh(variable, context, node, whole=is_sequence)
    body = substitute(body, {variable: x})
    if point is sp.oo and isinstance(body, sp.Sum) and body.limits[-1][2] == x:
        series = sp.Sum(body.function, *body.limits[:-1], (*body.limits[-1][:2], sp.oo))
        total = context.reduce(series) if x.is_integer and x not in series.free_symbols else sp.nan
        # Where the series has no value, its partial sums may still tend to ∞.
        if all(holds(context, need) for need in domain(total)):
            return total
    if point in INFINITE:
        sides = {-int(sp.sign(point)): relation(x * sp.sign(point), ">", 2)}
    else:
        wanted = [side for side, mark in ((1, "+"), (-1, "-")) if mark in str(direction)]
        sides = {side: relation(side * (x - point), ">") for side in wanted}
    context.cite("asymptotic expansion")
    if point not in INFINITE and any(_is_moving(part, x) for part in body.atoms(Integral)):
        # Their normal form would move the parameter out of the function, and into a peak that narrows.
        with suppress(Unproved), context.attempt():
            return _from_each_side(dict.fromkeys(sides, _around_integrals(body, x, context)), x, point, context)
    bodies = {side: context.assuming(near).reduce(body) for side, near in sides.items()}
    if point is sp.oo and x.is_integer:
        bodies[-1] = _with_riemann_sum(bodies[-1], x, context)
    return _from_each_side(bodies, x, point, context)


def _is_moving(node: sp.Basic, x: sp.Symbol) -> bool:
    return isinstance(node, Integral) and x in node.body.free_symbols and is_abstract(node)


def _around_integrals(expr: sp.Expr, x: sp.Symbol, context: "Context") -> sp.Expr:
    """Worked out, but for the integrals of unspecified functions in which x is a parameter."""
    if _is_moving(expr, x):
        return transform(expr, as_abstract)
    if expr.is_Add or expr.is_Mul or expr.is_Pow:
        return map_children(expr, lambda part: _around_integrals(part, x, context))
    return context.reduce(expr)


def _from_each_side(bodies: dict[int, sp.Expr], x: sp.Symbol, point: sp.Expr, context: "Context") -> sp.Expr:
    first, *other = (one_sided(reduced, x, point, side, context) for side, reduced in bodies.items())
    if other and first != other[0] and not holds(context, ordered(first, "==", other[0])):
        raise Nonexistent("the limits from the two sides differ")
    return context.simplified(first)


def _with_riemann_sum(body: sp.Expr, n: sp.Symbol, context: "Context") -> sp.Expr:
    """Σ c(n) h(k/n) over k = 1..n, give or take an end, as n c(n) (∫ h + o(1)), if h is continuous on [0, 1]."""
    sums = [node for node in sp.preorder_traversal(body) if isinstance(node, sp.Sum) and n in node.free_symbols]
    if len(sums) != 1 or len(sums[0].limits) > 1 or sums[0].has(sp.Indexed):
        return body
    (k, low, high), u = sums[0].limits[0], sp.Dummy("u", real=True)
    between = context.assuming(relation(n, ">"), relation(0, "<=", u), relation(u, "<=", 1))
    term = substitute(sums[0].function, {k: n * u})
    scale, shape = between.simplified(term).as_independent(u, as_Add=False)
    if low not in (0, 1) or high not in (n, n - 1) or n in shape.free_symbols or not is_continuous(shape, u):
        return body
    between.require_in_turn([*domain(term), *domain(shape)])
    context.cite("Riemann sums")
    return substitute(body, {sums[0]: n * scale * (context.reduce(Integral(shape, u, 0, 1)) + VANISHING)})
