"""Derivatives: by formula where that holds, and else case by case or from the difference quotient."""

from contextlib import suppress
from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.calculus import Calculus, Singular
from symreject.checker.core.cases import INFINITE, by_cases, holds
from symreject.checker.core.orders import of_order
from symreject.checker.core.rule import Unproved
from symreject.checker.core.smoothness import is_abstract
from symreject.formula.domains import OPERATORS, domain
from symreject.formula.expectation import Moment, random_variables
from symreject.formula.nodes import Indicator
from symreject.formula.records import is_integer
from symreject.formula.trees import (
    all_of,
    at_point,
    negation,
    relation,
    substitute,
)

if TYPE_CHECKING:
    from symreject.checker.core.context import Context


def reduce(node: sp.Derivative | sp.Subs, context: "Context") -> sp.Expr:
    point = dict(zip(node.variables, node.point, strict=True)) if isinstance(node, sp.Subs) else {}
    inner = node.expr if isinstance(node, sp.Subs) else node
    if inner.has(Moment) and random_variables(sp.Tuple(*point.values())):
        raise Unproved("a random value would be averaged over by the expectation that it is put into")
    if not isinstance(inner, sp.Derivative):
        return context.reduce(substitute(inner, point))
    if any(count.has(*(variable for variable, _ in inner.variable_count)) for _, count in inner.variable_count):
        raise Unproved("the order of a derivative depends on its variable")
    if not all(variable.is_Symbol or isinstance(variable, sp.Indexed) for variable, _ in inner.variable_count):
        raise Unproved("a derivative is not with respect to a symbol")
    # Hypotheses speak of the point, not of its surroundings, so the moving variables get new names.
    moving = {variable: sp.Dummy(str(variable), real=True) for variable, _ in inner.variable_count}
    body = substitute(inner.expr, {**point, **moving})
    if any(datum.base == v.base for v in moving if isinstance(v, sp.Indexed) for datum in body.atoms(sp.Indexed)):
        raise Unproved("another datum may be the one that is varied")
    at = {fresh: point.get(variable, variable) for variable, fresh in moving.items()}
    if not all(count.is_Integer for _, count in inner.variable_count):
        return _of_symbolic_order(body, at, substitute(inner.derivative_count, point), context)
    variables = [moving[variable] for variable in inner.variables]

    def by_formula(case: "Context") -> sp.Expr:
        calculus = Calculus(case, at)
        with case.attempt():
            return case.reduce(calculus.at_point(calculus.of(body, variables)))

    def in_one_case(case: "Context") -> sp.Expr:
        try:
            return by_formula(case)
        except Singular as trouble:
            if not holds(case, negation(trouble.need)):
                raise
        return _by_definition(body, variables[0], at[variables[0]], case)

    try:
        return by_formula(context)
    except Unproved:
        if len(at) > 1 or is_abstract(body) or body.has(*OPERATORS):
            raise
    if len(variables) > 1:
        lower = context.reduce(sp.Derivative(body, *variables[1:]))
        if lower.has(sp.Derivative, sp.Subs):
            raise Unproved("a derivative of lower order could not be worked out")
        return context.reduce(at_point(sp.Derivative(lower, variables[0]), [*at], [*at.values()]))
    with suppress(Unproved), context.attempt():
        if not (slope := by_cases(node, context, in_one_case)).has(node):
            return slope
        raise Unproved("a case is left open")
    return _by_definition(body, variables[0], at[variables[0]], context)


def _of_symbolic_order(body: sp.Expr, at: dict[sp.Symbol, sp.Expr], order: sp.Expr, context: "Context") -> sp.Expr:
    if len(at) > 1 or is_abstract(body) or body.has(*OPERATORS):
        raise Unproved("the order of a derivative is not a number")
    context.require(all_of(is_integer(order), relation(order, ">=")))
    context.require_in_turn(substitute(need, at) for need in domain(body))
    context.cite("the table of higher derivatives")
    slope = of_order(body, next(iter(at)), order, lambda need: context.require(substitute(need, at)))
    return context.reduce(substitute(slope, at))


def _by_definition(body: sp.Expr, variable: sp.Symbol, point: sp.Expr, context: "Context") -> sp.Expr:
    """The limit of the difference quotient, for points such as a removable singularity."""
    step, mark = sp.Dummy("h", real=True), len(context.session.ledger)
    rise = substitute(body, {variable: point + step}) - substitute(body, {variable: point})
    sides = "".join(side for side in "+-" if _is_defined_beside(rise, step, side, context))
    if not sides:
        raise Unproved("the point is alone in the domain")
    slope = context.reduce(sp.Limit(rise / step, step, 0, sides))
    if not slope.has(sp.Limit, *INFINITE):
        return slope
    if any(context.reduce(sp.Limit(rise / step, step, 0, side)) in INFINITE for side in sides):
        # The limits that stayed do not matter, as an infinite slope on one side settles it.
        del context.session.ledger[mark:]
        return sp.nan
    raise Unproved("the difference quotient has no known limit")


def _is_defined_beside(expr: sp.Expr, step: sp.Symbol, side: str, context: "Context") -> bool:
    """False only if the domain is shown to end here, which makes the derivative one-sided."""
    edges = (need for need in domain(expr) if step in need.free_symbols and not isinstance(need, sp.Ne))
    for need in edges:
        met = context.reduce(sp.Limit(Indicator(need), step, 0, side))
        if met == 0:
            return False
        if met != 1:
            raise Unproved("it is not known on which sides of the point the function is defined")
    return True
