"""What every question to a model shares: its symbols, its space, its posterior, and the way to a derivation."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy as sp

from symreject.derivation.chain import Derivation, derive
from symreject.formula.trees import relation
from symreject.laws.abstract import AbstractLaw
from symreject.laws.multinormal import MultiNormal
from symreject.models.estimates import Simulation
from symreject.models.profile import Level
from symreject.models.solving import Contest, contests_in
from symreject.models.spaces import Line, Move, Outcomes, Question, Space, Term, listed_outcomes
from symreject.models.vectors import TWO_CLASSES, NormalPair

if TYPE_CHECKING:
    from symreject.models.model import Model


def unused_symbol(name: str, taken: Iterable[str]) -> sp.Symbol:
    """A real symbol of this name, or of a name like it if that is taken."""
    names = set(taken)
    candidates = (name if number == 0 else f"{name}_{number - 1}" for number in range(len(names) + 1))
    return sp.Symbol(next(candidate for candidate in candidates if candidate not in names), real=True)


class Setting:
    """A model with a name for its observation."""

    def __init__(self, model: "Model", point: Any, taken: frozenset[str]) -> None:
        self.model, self.priors, self.point = model, model.priors, point
        self.space = _space_of(model, point, taken)

    @cached_property
    def simulation(self) -> Simulation:
        return Simulation(self.space)

    @cached_property
    def density(self) -> sp.Expr:
        """The density of all classes together."""
        return sp.Add(*(prior * f for prior, f in zip(self.priors, self.space.densities, strict=True)))

    @cached_property
    def posteriors(self) -> tuple[sp.Expr, ...]:
        return tuple(prior * f / self.density for prior, f in zip(self.priors, self.space.densities, strict=True))

    @cached_property
    def odds(self) -> sp.Expr:
        """The prior odds of group 1."""
        return self.priors[0] / sp.Add(*self.priors[1:])

    def contest(self, sign: str, u: sp.Expr) -> Contest:
        """P(G1|x) against a threshold; `sign` is ">" or ">="."""
        others = sp.Add(*self.priors[1:])
        weights = TWO_CLASSES if len(self.priors) == 2 else (1, *(-prior / others for prior in self.priors[1:]))
        comparison = sp.Rel(self.posteriors[0], u, sign, evaluate=False)
        return Contest(comparison, tuple(map(sp.S, weights)), Level(u, self.odds), u * (1 - self.posteriors[0]))

    def typicality(self, level: sp.Expr) -> Contest:
        """The density of all classes together is at least `level`."""
        return Contest(relation(self.density, ">=", level), self.priors, Level(level), level, floor=1)

    def question(self, terms: Iterable[Term], contests: Sequence[Contest], assumptions: Iterable[sp.Basic]) -> Question:
        terms = tuple(term for term in terms if term.weight != 0)
        used = contests_in([term.event for term in terms], contests)
        return Question(terms, tuple(used), tuple(dict.fromkeys([*self.model.assumptions, *assumptions])))

    def total(self, question: Question, title: str) -> Derivation:
        """The derivation of a sum of probabilities."""
        derivation = chain(self.space.definition(question), self.space.moves(question), question.assumptions, title)
        return derivation.checked_by(self.simulation.of_total(question))

    def region(self, event: sp.Basic, question: Question, title: str) -> Derivation:
        """The derivation of the points at which an event holds."""
        return chain(event, self.space.region(event, question), (*question.assumptions, *self.space.holds_point), title)


def chain(first: sp.Basic, moves: Iterable[Move], assumptions: Iterable[sp.Basic], title: str) -> Derivation:
    derivation = derive(first, list(assumptions), title=title)
    for formula, rule, reason in moves:
        derivation = derivation.equals(formula, by=rule, reason=reason)
    return derivation


def _space_of(model: "Model", point: Any, taken: frozenset[str]) -> Space:
    laws, context = model.laws, model.context
    if len(laws) == 2 and all(isinstance(law, MultiNormal) for law in laws):
        return NormalPair(laws, point, context, unused_symbol("z", taken))
    if laws[0].dim != 1 or any(isinstance(law, AbstractLaw) for law in laws):
        return Space(laws, point, context)
    outcomes = listed_outcomes(laws) if laws[0].discrete else None
    return Line(laws, point, context) if outcomes is None else Outcomes(laws, point, context, outcomes)
