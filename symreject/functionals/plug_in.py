"""Reject rules whose two cuts are estimated, and their risk: where the two sources meet."""

from typing import Any

import sympy as sp

from symreject.errors import InputError, brief
from symreject.formula.trees import all_of, relation
from symreject.functionals.vocabulary import E, X, constant, prior, quantities
from symreject.reject.costs import Costs


class PluginRule:
    """Decide group 1 up to `lower`, reject between the cuts, and decide group 2 from `upper` on.

    The cuts are functionals, and the lower one must not exceed the upper.
    """

    lower: sp.Expr
    upper: sp.Expr
    theoretical_risk: sp.Expr
    """The risk of the rule learnt from F, under the clean model."""
    empirical_risk: sp.Expr
    """The risk of the rule learnt from F, under F itself."""

    def __init__(self, lower: Any, upper: Any, costs: Costs) -> None:
        self.costs = _two_classes(costs)
        self.lower, self.upper = (constant(cut, "a cut") for cut in quantities([lower, upper], "a cut"))
        if costs.reject is None and self.lower != self.upper:
            raise InputError("a rule with two cuts rejects, so its costs need `reject`")
        self.theoretical_risk, self.empirical_risk = self._risk(clean=True), self._risk(clean=False)

    @classmethod
    def lda(cls, costs: Costs) -> "PluginRule":
        """Chow's thresholds on the posterior of linear discriminant analysis. Group 1 has the smaller mean."""
        means = [E(X, group=group) for group in (1, 2)]
        pooled = sum(prior(group) * E((X - mean) ** 2, group=group) for group, mean in enumerate(means, 1))

        def cut(u: sp.Expr) -> sp.Expr:
            return (means[0] + means[1]) / 2 - pooled * sp.log(prior(2) / prior(1) * u / (1 - u)) / (
                means[1] - means[0]
            )

        low, high = _two_classes(costs).thresholds
        if low == 0 or high == 1 or (low.is_number and high.is_number and not 0 < low <= high < 1):
            raise InputError(f"these costs put the thresholds at {low} and {high}, so a cut is at infinity")
        return cls(cut(high), cut(low), costs)

    def _risk(self, *, clean: bool) -> sp.Expr:
        decides_1 = relation(X, "<=", self.lower)
        decides_2 = all_of(relation(X, ">", self.lower), relation(X, ">", self.upper))
        total = sp.S.Zero
        for group in (1, 2):
            first, second = (E(event, group=group, clean=clean) for event in (decides_1, decides_2))
            decided = self.costs.matrix[0, group - 1] * first + self.costs.matrix[1, group - 1] * second
            total += prior(group, clean=clean) * (decided + (self.costs.reject or 0) * (1 - first - second))
        return total


def _two_classes(costs: Any) -> Costs:
    if not isinstance(costs, Costs) or costs.classes != 2:
        raise InputError(f"a plug-in rule needs the Costs of two classes, not {brief(costs)}")
    return costs
