"""Leibniz's rule: the derivative of an integral in its ends and in a parameter."""

from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.cases import ordered
from symreject.checker.core.rule import Unproved
from symreject.checker.core.smoothness import is_abstract, is_continuous
from symreject.formula.domains import OPERATORS, domain
from symreject.formula.nodes import Integral
from symreject.formula.pieces import BRANCHING, STEPPED, moves_a_jump, split_integral
from symreject.formula.trees import (
    all_of,
    any_of,
    build,
    relation,
    substitute,
    subterms,
)

if TYPE_CHECKING:
    from symreject.checker.core.calculus import Calculus
    from symreject.checker.core.context import Context


def under_an_integral(node: Integral, variable: sp.Symbol, calculus: "Calculus") -> sp.Expr:
    context = calculus.context
    if any(isinstance(part, BRANCHING) and node.variable in part.free_symbols for part in subterms(node.body)):
        split = split_integral(node, calculus.around().proves)
        if split is not None:
            return calculus.first(split, variable)
    if moves_a_jump(node.body, node.variable, variable):
        raise Unproved("a jump of an integrand moves")
    dummy = sp.Dummy(node.variable.name, real=True)
    body, ends = node.at(dummy), node.args[2:]
    context.cite("Leibniz's rule")
    total = sp.S.Zero
    for sign, end in zip((-1, 1), ends, strict=True):
        if variable in end.free_symbols:
            if not is_continuous(body, dummy):
                raise Unproved("an integrand may jump at a moving limit")
            for need in domain(node.at(end)):
                calculus.need("continuity", need)
            if is_abstract(body):
                context.state("continuity", f"{calculus.at_point(node.at(end))} at a moving limit")
            total += sign * node.at(end) * calculus.first(end, variable)
    if variable not in body.free_symbols:
        return total
    proper = not any(end.is_infinite for end in ends)
    low, high = (calculus.at_point(end) for end in ends)
    at_ends = (substitute(need, {dummy: end}) for end in ends for need in domain(body))
    if not is_abstract(body) and not (proper and all(context.proves(calculus.at_point(n)) for n in at_ends)):
        return total + _dominated(Integral(body, dummy, *ends), variable, calculus)
    between = any_of(
        *(all_of(relation(a, "<=", dummy), relation(dummy, "<=", b)) for a, b in ((low, high), (high, low)))
    )
    inside = calculus.within(between)
    for need in domain(body) if not is_abstract(body) else ():
        inside.need("definedness", need)
    # Near a place where a known factor is singular, as near an infinite end, the slope may have no bound.
    known = (need for need in domain(body) if dummy in need.free_symbols and not is_abstract(need))
    singular = [need for need in known if not inside.context.proves(calculus.at_point(need))]
    if any(variable in need.free_symbols and isinstance(need, sp.Ne) for need in singular):
        raise Unproved("a pole of an integrand moves")
    if singular or not proper:
        context.state("integrability", "derivatives may be taken under the integral sign")
    elif not is_continuous(body, dummy):
        raise Unproved("an integrand may jump")
    slope = substitute(inside.first(body, variable), {dummy: node.variable})
    return total + Integral(slope, node.variable, *ends)


def _dominated(node: Integral, variable: sp.Symbol, calculus: "Calculus") -> sp.Expr:
    """Under an improper integral. A slope that is monotone, convex or concave in the parameter is bounded by its
    values at three places, so it is enough that it is integrable all around the point."""
    x, (low, high), around = node.variable, node.args[2:], calculus.around()
    if variable in low.free_symbols | high.free_symbols or node.body.has(*OPERATORS, *BRANCHING, *STEPPED):
        raise Unproved("no dominating function is known for an improper integral")
    around.require(ordered(low, "<", high))
    inside = around.assuming(ordered(low, "<", x), ordered(x, "<", high))
    inside.require_in_turn(domain(node.body))
    slopes = [node.body]
    for _ in range(3):
        slopes.append(type(calculus)(inside, {}).first(slopes[-1], variable))
    if not any(_keeps_its_sign(slope, variable, inside) for slope in slopes[2:]):
        raise Unproved("no dominating function is known for an improper integral")
    sizes = (build(sp.Abs, slopes[1]), node.body)
    around.require_value(*(Integral(size, x, low, high) for size in sizes))
    calculus.context.cite("dominated convergence")
    return Integral(slopes[1], x, low, high)


def _keeps_its_sign(expr: sp.Expr, variable: sp.Symbol, context: "Context") -> bool:
    """Whether no factor changes sign as the variable moves."""
    moving = (factor for factor, k in context.algebra.settled(expr).factors()[1] if k % 2)
    moving = (factor for factor in moving if variable in factor.expression().free_symbols)
    return all(context.algebra.shows(factor, ">=") or context.algebra.shows(factor, "<=") for factor in moving)
