"""Roots and other numbers that are defined implicitly."""

from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.cases import ordered
from symreject.checker.core.rule import Unproved
from symreject.checker.core.smoothness import is_continuous
from symreject.formula.domains import OPERATORS, domain
from symreject.formula.nodes import Binder, Root
from symreject.formula.pieces import BRANCHING
from symreject.formula.trees import all_of, any_of, relation

if TYPE_CHECKING:
    from symreject.checker.core.context import Context


def reduce(node: Binder, context: "Context") -> sp.Expr:
    raise Unproved("an implicit number has no closed form")


def require_crossing(node: Root, context: "Context") -> None:
    """The root exists, as its body is continuous and has opposite signs towards the two ends."""
    t = sp.Dummy("t", real=True)
    if not is_continuous(node.at(t), t):
        raise Unproved(f"could not show that {node} exists")
    context.require(ordered(node.lower, "<", node.upper))
    between = context.assuming(ordered(node.lower, "<", t), ordered(t, "<", node.upper))
    between.require_in_turn(domain(node.at(t)))
    ends = [context.reduce(sp.Limit(node.at(t), t, end, side)) for end, side in ((node.lower, "+"), (node.upper, "-"))]
    if sp.Tuple(*ends).has(sp.Limit):
        raise Unproved(f"could not show that {node} exists")
    zero = sp.S.Zero
    context.require(any_of(*(all_of(ordered(a, "<", zero), ordered(b, ">", zero)) for a, b in (ends, ends[::-1]))))


def is_only_crossing(node: Root, context: "Context") -> bool:
    """Whether the body plainly rises throughout, or falls."""
    t = sp.Dummy("t", real=True)
    between = context.assuming(ordered(node.lower, "<", t), ordered(t, "<", node.upper))
    if node.body.has(*OPERATORS) or not (is_continuous(node.at(t), t) and all(map(between.proves, domain(node.at(t))))):
        return False
    # The slope need not exist at a kink, but a formula with cases may be flat for a stretch.
    slope = between.reduce(sp.Derivative(node.at(t), t))
    return any(between.proves(relation(slope, sign)) for sign in ("><" if node.has(*BRANCHING) else (">=", "<=")))


def facts(node: Binder, context: "Context") -> list[sp.Basic]:
    """A root lies between its ends, and where its body is continuous it makes the body zero."""
    if not isinstance(node, Root):
        return [context.reduce(fact) for fact in getattr(node, "facts", list)()]
    found = [relation(node.lower, "<", node), relation(node, "<", node.upper)]
    found = [context.reduce(fact) for fact in found if not {sp.oo, -sp.oo} & {*fact.args}]
    inside = context.with_only([*context.hypotheses, *found])
    at_root = inside.reduce(node.at(node))
    # The sign of 1/y also changes, at a point where it has no value.
    needs = [need for need in domain(at_root) if need.has(node)]
    if is_continuous(node.body, node.variable) and all(map(inside.algebra.decides, needs)):
        found.append(relation(at_root, "=="))
    return found
