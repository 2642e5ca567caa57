"""The sums over one range, or the expectations under one law, that a statement holds."""

import sympy as sp

from symreject.checker.core.averages import average
from symreject.formula.expectation import Expectation, Moment, random_variables
from symreject.formula.indexed import taken_apart
from symreject.formula.trees import build, scope_of, substitute

INDEX = sp.Dummy("k", integer=True)
# What is averaged, by the node that averages it, for each range or law.
Family = dict[sp.Expr, sp.Expr]


def outermost(expr: sp.Basic, kinds: tuple[type, ...]) -> list[sp.Expr]:
    if isinstance(expr, kinds):
        return [expr]
    if scope_of(expr) or isinstance(expr, Moment):
        return []
    return list(dict.fromkeys(node for arg in expr.args for node in outermost(arg, kinds)))


def families(*statements: sp.Basic) -> dict[sp.Expr, Family]:
    found: dict[sp.Expr, Family] = {}
    for node in outermost(sp.Tuple(*statements), (sp.Sum, Expectation)):
        if isinstance(node, sp.Sum):
            variable, term, ends = taken_apart(node)
            like, term = build(sp.Sum, INDEX, (INDEX, *ends)), substitute(term, {variable: INDEX})
        else:
            like, term = average(node, sp.S.One), node.args[0]
        found.setdefault(like, {})[node] = term
    return found


def varies(like: sp.Expr, expr: sp.Expr) -> bool:
    return INDEX in expr.free_symbols if isinstance(like, sp.Sum) else bool(random_variables(expr))


def mass_of(like: sp.Expr) -> sp.Expr:
    return like.limits[0][2] - like.limits[0][1] + 1 if isinstance(like, sp.Sum) else sp.S.One
