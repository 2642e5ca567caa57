"""The Bayes rule with a reject option, for any costs and any number of classes."""

from collections.abc import Iterable
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import sympy as sp

from symreject.derivation.chain import Derivation
from symreject.derivation.estimators import Estimate
from symreject.errors import InputError, brief, whole_number
from symreject.formula.trees import all_of, any_of, build, negation, relation
from symreject.laws.numbers import truth
from symreject.models.arguments import (
    group_index,
    read_for,
    read_number,
    refuse_contradictions,
)
from symreject.models.profile import Level
from symreject.models.setting import setting_for
from symreject.models.solving import Contest
from symreject.models.spaces import Question, Term
from symreject.models.stretches import Stretch, stretches
from symreject.reject.costs import Costs

if TYPE_CHECKING:
    from symreject.models.model import Model

REJECT, ATYPICAL = "reject", "atypical"
_MOST_DRAWS = 10**7


class RejectRule:
    """The rule of least risk. Its actions are the groups 1, 2, ..., "reject" and, with a density level, "atypical".

    On a tie, accepting beats rejecting and the lower group wins. Setting a case aside as atypical comes before
    all else, and costs as much as rejecting it.
    """

    def __init__(self, model: "Model", costs: Costs, density_level: Any = None) -> None:
        if not isinstance(costs, Costs):
            raise InputError(f"a rule needs Costs, such as Costs(fn=9, fp=1, reject=0.6), not {brief(costs)}")
        if costs.classes != len(model.laws):
            raise InputError(f"the costs are for {costs.classes} classes, and the model has {len(model.laws)}")
        self.model, self.costs = model, costs
        self._table = sp.Matrix(*costs.table.shape, read_for(model, *costs.table))
        self.density_level = None if density_level is None else _read_level(model, density_level)
        level = [] if self.density_level is None else [self.density_level]
        positive = [relation(value, ">") for value in level if value.free_symbols]
        self.assumptions = tuple(dict.fromkeys([*model.assumptions, *read_for(model, *costs.assumptions), *positive]))
        if costs.assumptions:
            refuse_contradictions(self.assumptions)
        self._setting = setting_for(model, *self._table, *self.assumptions)
        self._contests: list[Contest] = []
        self._events = self._by_thresholds() or self._by_conditional_risks()
        if self.density_level is not None:
            typical = self._entered(self._setting.typicality(self.density_level))
            self._events = {action: all_of(typical, event) for action, event in self._events.items()}
            self._events[ATYPICAL] = negation(typical)

    def _entered(self, contest: Contest) -> sp.Basic:
        self._contests += [] if contest in self._contests else [contest]
        return contest.comparison

    def _by_thresholds(self) -> dict[Any, sp.Basic] | None:
        """The events of a rule for two classes that cuts the posterior twice, if this is one."""
        try:
            lower, upper = read_for(self.model, *self.costs.thresholds)
        except InputError:
            return None

        def above(sign: str, u: sp.Expr) -> sp.Basic:
            outside = truth(relation(u, "<")) or truth(relation(u, ">", 1))
            return sp.S(bool(truth(relation(u, "<")))) if outside else self._entered(self._setting.contest(sign, u))

        first = above(">=", upper)
        if lower == upper:
            return {1: first, 2: negation(first), REJECT: sp.false}
        doubtful = above(">", lower)
        second = all_of(negation(doubtful), sp.true if self.costs.activation == sp.true else negation(first))
        return {1: first, 2: second, REJECT: all_of(doubtful, negation(first))}

    def _by_conditional_risks(self) -> dict[Any, sp.Basic]:
        setting, table, classes = self._setting, self._table, self.costs.classes
        risks = [*(table[:classes, :] * sp.Matrix(setting.posteriors)), *table[classes:, 0]]
        wins: dict[int, list[sp.Basic]] = {action: [] for action in range(table.rows)}
        for first, second in combinations(wins, 2):
            savings = table[second, :] - table[first, :]
            weights = tuple(prior * saving for prior, saving in zip(setting.priors, savings, strict=True))
            scale = sp.Add(
                *(build(sp.Max, -saving, sp.S.Zero) * p for saving, p in zip(savings, setting.posteriors, strict=True))
            )
            comparison = sp.Le(risks[first], risks[second], evaluate=False)
            cheaper = self._entered(Contest(comparison, weights, Level(sp.S.One), scale))
            wins[first].append(cheaper)
            wins[second].append(negation(cheaper))
        return {i + 1: all_of(*wins[i]) for i in range(classes)} | {REJECT: all_of(*wins.get(classes, [sp.false]))}

    @property
    def actions(self) -> tuple[Any, ...]:
        """All that the rule can do."""
        return tuple(self._events)

    @property
    def thresholds(self) -> tuple[sp.Expr, sp.Expr]:
        """For two classes: decide group 1 if P(G1|x) >= the second, else group 2 if it is <= the first, else reject."""
        return self.costs.thresholds

    @cached_property
    def regions(self) -> list[Stretch]:
        """The line from left to right, as (lower, upper, action)."""
        terms = [Term(sp.S.One, 0, event) for event in self._events.values()]
        return stretches(self._setting.space, self._events, self._question(terms))

    def region(self, decided: Any) -> Derivation:
        """The observations at which the rule takes one action, as a statement about x."""
        event = self._event(decided)
        return self._setting.region(event, self._question([Term(sp.S.One, 0, event)]), f"Where the action is {decided}")

    def rate(self, decided: Any, true: int | None = None) -> Derivation:
        """The probability of an action in the group `true`, or among all cases if none is named."""
        question = self._rate_question(decided, true)
        where = "among all cases" if true is None else f"in group {true}"
        return self._setting.total(question, f"The rate of action {decided} {where}")

    def error(self) -> Derivation:
        """The share of all cases that are accepted and put in the wrong group."""
        groups = range(self.costs.classes)
        terms = [Term(self.model.priors[j], j, self._events[i + 1]) for i in groups for j in groups if i != j]
        return self._setting.total(self._question(terms), "The error rate")

    def risk(self) -> Derivation:
        """The expected cost of a case."""
        return self._setting.total(self._risk_question(), "The risk")

    def simulate(self, decided: Any = None, true: int | None = None, *, draws: int = 10**6, seed: int = 0) -> Estimate:
        """A Monte Carlo estimate of a rate, or with no action of the risk, as (value, standard error)."""
        import numpy as np

        draws, seed = whole_number(draws, "draws", 2, _MOST_DRAWS), whole_number(seed, "seed", 0)
        question = self._risk_question() if decided is None else self._rate_question(decided, true)
        if symbols := self._setting.space.definition(question).free_symbols:
            raise InputError(f"to simulate, give values to {', '.join(sorted(map(str, symbols)))}")
        estimate = self._setting.simulation.total(question, {}, np.random.default_rng(seed), draws)
        if estimate is None:
            raise InputError("the densities of this model overflow in double precision")
        return estimate

    def _event(self, decided: Any) -> sp.Basic:
        if not isinstance(decided, str):
            return self._events[group_index(self.model, decided, "decided") + 1]
        if decided not in self._events:
            raise InputError(f"decided is one of {', '.join(map(repr, self.actions))}, not {brief(decided)}")
        return self._events[decided]

    def _question(self, terms: Iterable[Term]) -> Question:
        return self._setting.question(terms, self._contests, self.assumptions)

    def _rate_question(self, decided: Any, true: int | None) -> Question:
        event = self._event(decided)
        weights = (
            dict(enumerate(self.model.priors)) if true is None else {group_index(self.model, true, "true"): sp.S.One}
        )
        return self._question(Term(weight, j, event) for j, weight in weights.items())

    def _risk_question(self) -> Question:
        if self.density_level is not None and self.costs.reject is None:
            raise InputError("an atypical case costs as much as a rejected one, so the risk needs Costs(reject=...)")
        aside = any_of(*(event for action, event in self._events.items() if isinstance(action, str)))
        events = [*(self._events[i + 1] for i in range(self.costs.classes)), aside]
        cells = ((i, j) for i in range(self._table.rows) for j in range(self.costs.classes))
        return self._question(Term(self.model.priors[j] * self._table[i, j], j, events[i]) for i, j in cells)

    def __repr__(self) -> str:
        level = "" if self.density_level is None else f", density_level={self.density_level}"
        return f"{self.model}.reject_rule({self.costs}{level})"

    def _tabulated(self) -> list[tuple[str, Any]]:
        words = {action: f"{'decide group ' * isinstance(action, int)}{action} if" for action in self.actions}
        regions = [(words[action], self.region(action).result) for action in self.actions]
        return [row for row in regions if row[1] is not sp.false]

    def _repr_latex_(self) -> str:
        from symreject.typesetting.notebook import display_facts

        return display_facts(self._tabulated(), self.assumptions)


def _read_level(model: "Model", source: Any) -> sp.Expr:
    level = read_number(model, source, "density_level")
    if truth(relation(level, "<=")):
        raise InputError(f"density_level must be a positive number or formula, not {brief(source)}")
    return level
