"""Roots and other numbers that are defined implicitly."""

from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.rule import Unproved
from symreject.checker.core.smoothness import is_continuous
from symreject.formula.domains import domain
from symreject.formula.nodes import Binder, Root
from symreject.formula.trees import relation

if TYPE_CHECKING:
    from symreject.checker.core.context import Context


def reduce(node: Binder, context: "Context") -> sp.Expr:
    raise Unproved("an implicit number has no closed form")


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
