"""What every question to a model shares: its symbols, its space, its posterior, and the way to a derivation."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import sympy as sp

from symreject.checker.search import context_for
from symreject.derivation.chain import Derivation, derive
from symreject.formula.reading import Formula
from symreject.formula.trees import relation
from symreject.laws.abstract import AbstractLaw
from symreject.laws.multinormal import MultiNormal
from symreject.models.arguments import names_in, unused_symbol
from symreject.models.estimates import Simulation
from symreject.models.profile import Level
from symreject.models.solving import Contest, contests_in
from symreject.models.spaces import Line, Move, Outcomes, Question, Space, Term, listed_outcomes
from symreject.models.vectors import TWO_CLASSES, NormalPair

if TYPE_CHECKING:
    from symreject.models.model import Model


class Setting:
    """A model with a name for its observation."""

    def __init__(self, model: "Model", point: Any, z: sp.Symbol) -> None:
        """`z` is a name for the discriminant score of a vector."""
        self.model, self.priors, self.point = model, model.priors, point
        self.space = _space_of(model, point, z)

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


_shared_setting = lru_cache(maxsize=64)(Setting)


def setting_for(model: "Model", *formulas: sp.Basic, point: Any = None) -> Setting:
    """The model, with a name for the observation that none of the formulas uses."""
    taken, first = names_in(model, *formulas), model.laws[0]
    if point is None and (first.dim == 1 or isinstance(first, AbstractLaw)):
        point = unused_symbol("x", taken)
    elif point is None:
        point = sp.Tuple(*(unused_symbol(f"x{i + 1}", taken) for i in range(first.dim)))
    return _shared_setting(model, point, unused_symbol("z", taken | {*map(str, point.free_symbols)}))


def chain(first: sp.Basic, moves: Iterable[Move], assumptions: Iterable[sp.Basic], title: str) -> Derivation:
    derivation = derive(first, list(assumptions), title=title)
    for formula, rule, reason in moves:
        # A slope is NaN where the curve stands still, which a caller could not write.
        derivation = derivation.equals(Formula(formula) if formula is sp.nan else formula, by=rule, reason=reason)
    return derivation


def _space_of(model: "Model", point: Any, z: sp.Symbol) -> Space:
    laws, context = model.laws, context_for(model.assumptions)
    if len(laws) == 2 and all(isinstance(law, MultiNormal) for law in laws):
        return NormalPair(laws, point, context, z)
    if laws[0].dim != 1 or any(isinstance(law, AbstractLaw) for law in laws):
        return Space(laws, point, context)
    outcomes = listed_outcomes(laws) if laws[0].discrete else None
    return Line(laws, point, context) if outcomes is None else Outcomes(laws, point, context, outcomes)
