"""What follows from independence, besides the product rule that expectations are worked out with."""

from dataclasses import dataclass
from itertools import combinations

import sympy as sp

from symreject.checker.core.context import Context
from symreject.checker.core.rule import Rule, Unproved
from symreject.formula.expectation import Expectation, Independent, random_variables
from symreject.formula.trees import relation, scope_of, subterms


def _sources(slot: sp.Basic, stated: Independent, context: Context) -> set[sp.Basic] | None:
    """The independent things that the slot is a function of, if it depends on nothing else that is random."""
    if not isinstance(slot, sp.Expr) or any(map(scope_of, subterms(slot))):
        return None
    context.require_defined(slot)

    def is_given(node: sp.Basic) -> bool:
        is_entry = isinstance(node, sp.Indexed) and node.base in stated.args
        return not random_variables(sp.Tuple(*node.indices)) if is_entry else node in stated.args

    def is_leaf(node: sp.Basic) -> bool:
        return is_given(node) or random_variables(node) in ([], [node])

    leaves = {node for node in subterms(slot, closed=is_leaf) if is_leaf(node) and random_variables(node)}
    return leaves if all(map(is_given, leaves)) and not any(isinstance(n, sp.IndexedBase) for n in leaves) else None


def _differ(one: sp.Basic, other: sp.Basic, context: Context) -> bool:
    if isinstance(one, sp.Indexed) and isinstance(other, sp.Indexed) and one.base == other.base:
        return any(context.proves(relation(i, "!=", j)) for i, j in zip(one.indices, other.indices, strict=False))
    return one != other


@dataclass(frozen=True)
class Grouping(Rule):
    """Functions of separate groups of independent variables are independent."""

    name = "functions of independent variables"
    goal: Independent

    def conclude(self, context: Context) -> sp.Basic:
        for stated in (h for h in context.hypotheses if isinstance(h, Independent)):
            groups = [group for slot in self.goal.args if (group := _sources(slot, stated, context))]
            pairs = ((a, b) for one, other in combinations(groups, 2) for a in one for b in other)
            if 1 < len(groups) == len(self.goal.args) and all(_differ(a, b, context) for a, b in pairs):
                return self.goal
        raise Unproved("the variables are not functions of separate independent ones")


@dataclass(frozen=True)
class Uncorrelated(Rule):
    """The product rule, for two formulas that are independent."""

    name = "the product rule under independence"
    one: sp.Expr
    other: sp.Expr

    def conclude(self, context: Context) -> sp.Basic:
        context.apply(Grouping(Independent(self.one, self.other)))
        equation = relation(Expectation(self.one * self.other), "==", Expectation(self.one) * Expectation(self.other))
        context.require_value(equation)
        return equation
