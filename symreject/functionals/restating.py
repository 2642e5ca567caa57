"""Derivations whose further steps are checked with the estimating equations and the algebra of their parts."""

from dataclasses import fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from symreject.checker.core.functional.restating import Restatement
from symreject.checker.verdict import Verdict
from symreject.checker.verify import DEFAULT_TIMEOUT
from symreject.derivation.chain import Derivation
from symreject.formula.expectation import Random
from symreject.formula.observations import Observation
from symreject.formula.populations import OfLaw
from symreject.formula.reading import Formula
from symreject.formula.trees import link, substitute
from symreject.functionals.vocabulary import observed


def _recast(derivation: Derivation, kind: type[Derivation]) -> Derivation:
    return kind(**{field.name: getattr(derivation, field.name) for field in fields(derivation) if field.init})


class _AboutObservations(Derivation):
    """In its lines, the X of a text such as "E[X]" is the observation."""

    def unfold(self, formula: Formula) -> Formula:
        whole = super().unfold(formula)
        names = {node: observed(node) for node in whole.expr.atoms(Random) if observed(node) != node}
        if not names:
            return whole
        needs = tuple(substitute(need, names) for need in whole.domain)
        return Formula(substitute(whole.expr, names), needs, whole.assumptions)


class FunctionalDerivation(_AboutObservations):
    """A derivation about a functional. Each step that a user adds at an unspecified law cites `Restatement`."""

    @classmethod
    def of(cls, derivation: Derivation) -> Derivation:
        return _recast(derivation, cls)

    def equals(self, formula: Any, *, by: Any = (), reason: str = "", label: str = "") -> Derivation:
        """As for any derivation, except that the derived line is not repeated if it already reads that way."""
        longer = super().equals(formula, by=by, reason=reason, label=label)
        is_repeat = len(self.steps) == 1 and longer.lines[-1].expr == longer.lines[-2].expr and not (reason or label)
        return self if is_repeat else longer

    @cached_property
    def _with_rules(self) -> Derivation:
        steps = []
        for step, pair in zip(self.steps, pairwise(self.lines), strict=True):
            claim = link(self.unfold(pair[0]).expr, step.relation, self.unfold(pair[1]).expr)
            applies = not claim.has(OfLaw) and claim.has(Observation)
            steps.append(replace(step, by=(*step.by, Restatement(claim, self.assumptions))) if applies else step)
        return _recast(replace(self, steps=tuple(steps)), _AboutObservations)

    def verify(self, *, timeout: float = DEFAULT_TIMEOUT, cross_check: bool = True) -> Verdict:
        return self._with_rules.verify(timeout=timeout, cross_check=cross_check)
