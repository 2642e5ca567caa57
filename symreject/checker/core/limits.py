"""Limits from one side, from both, and at ±∞. A whole-number variable gives the limit of a sequence."""

from functools import cache
from itertools import count
from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.cases import INFINITE, Nonexistent, by_cases, holds, ordered
from symreject.checker.core.expansions import expanding
from symreject.checker.core.rule import Unproved
from symreject.formula.trees import relation, substitute

if TYPE_CHECKING:
    from symreject.checker.core.context import Context


@cache
def _dummy(name: str, number: int, whole: bool) -> sp.Dummy:
    return sp.Dummy(name, real=True, integer=whole or None)


def fresh(variable: sp.Symbol, context: "Context", *others: sp.Basic, whole: bool = False) -> sp.Dummy:
    """A variable of which the hypotheses and `others` say nothing. Reusing one lets contexts be reused too."""
    taken = {symbol for part in (*context.hypotheses, *others) for symbol in part.free_symbols}
    return next(dummy for i in count() if (dummy := _dummy(variable.name, i, whole)) not in taken)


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
    x = fresh(variable, context, node, whole=bool(variable.is_integer))
    body = substitute(body, {variable: x})
    if point is sp.oo and isinstance(body, sp.Sum) and body.limits[-1][2] == x:
        series = sp.Sum(body.function, *body.limits[:-1], (*body.limits[-1][:2], sp.oo))
        if x.is_integer and x not in series.free_symbols and (total := context.reduce(series)) is not sp.nan:
            return total
    if point in INFINITE:
        sides = {-int(sp.sign(point)): relation(x * sp.sign(point), ">", 2)}
    else:
        wanted = [side for side, mark in ((1, "+"), (-1, "-")) if mark in str(direction)]
        sides = {side: relation(side * (x - point), ">") for side in wanted}
    context.cite("asymptotic expansion")
    first, *other = (one_sided(context.assuming(near).reduce(body), x, point, s, context) for s, near in sides.items())
    if other and first != other[0] and not holds(context, ordered(first, "==", other[0])):
        raise Nonexistent("the limits from the two sides differ")
    return context.simplified(first)
