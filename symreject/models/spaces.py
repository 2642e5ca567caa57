"""The spaces that observations live in. Each turns a question about events into the steps that answer it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp

from symreject.checker.core.context import Context
from symreject.checker.core.layouts import Fork
from symreject.checker.core.regions import Listing, SameRegion, Totals
from symreject.errors import InputError, brief
from symreject.formula.nodes import Indicator, Root
from symreject.formula.pieces import extreme
from symreject.formula.records import is_integer
from symreject.formula.trees import all_of, any_of, comparisons, negation, relation, substitute, subterms
from symreject.laws.categorical import Categorical
from symreject.laws.events import IntegralWhere, ListedWhere, OverEvent, SpaceWhere, SumWhere
from symreject.laws.law import Law, within
from symreject.laws.numbers import truth
from symreject.models.oracle import NoClosedForm, by_cases
from symreject.models.shortening import shortened, with_odds
from symreject.models.solving import Contest, Solution, Solver

# With more outcomes than this, counts are summed through their distribution function.
MOST_LISTED = 60


class Term(NamedTuple):
    """`weight` times the probability of `event` under the law with this index, counted from 0."""

    weight: sp.Expr
    law: int
    event: sp.Basic


class Question(NamedTuple):
    """A sum of terms, with the contests that their events are made of."""

    terms: tuple[Term, ...]
    contests: tuple[Contest, ...]
    assumptions: tuple[sp.Basic, ...]


class Move(NamedTuple):
    """One step of a derivation."""

    formula: sp.Basic
    rule: Any
    reason: str


class Space:
    """Any space, such as that of abstract laws, in which a question has no answer but its definition."""

    def __init__(self, laws: Sequence[Law], point: Any, context: Context) -> None:
        self.laws, self.point, self.context = tuple(laws), point, context

    @property
    def coordinates(self) -> tuple[sp.Symbol, ...]:
        return tuple(self.point) if isinstance(self.point, sp.Tuple) else (self.point,)

    @property
    def holds_point(self) -> tuple[sp.Basic, ...]:
        """What says that the point is one that some law can take."""
        return ()

    @cached_property
    def densities(self) -> tuple[sp.Expr, ...]:
        return tuple(law.pdf(self.point) for law in self.laws)

    def over(self, index: int, event: sp.Basic) -> OverEvent:
        """The probability of the event in one class, by its definition."""
        return SpaceWhere((self.densities[index], event), self.point)

    def definition(self, question: Question) -> sp.Expr:
        terms = (term for term in question.terms if term.event is not sp.false)
        return sp.Add(*(term.weight * self.over(term.law, term.event) for term in terms))

    def moves(self, question: Question) -> list[Move]:
        """The steps from the definition to the result."""
        return []

    def region(self, event: sp.Basic, question: Question) -> list[Move]:
        """The steps from an event to plain conditions on the point."""
        return []


class Line(Space):
    """An interval of real numbers, or of whole ones."""

    def __init__(self, laws: Sequence[Law], point: sp.Symbol, context: Context) -> None:
        super().__init__(laws, point, context)
        lowers, uppers = zip(*(law.support for law in laws), strict=True)
        self.ends = (_outermost(sp.Min, lowers, context), _outermost(sp.Max, uppers, context))
        self.discrete = laws[0].discrete
        self.solver = Solver(laws, point, self.ends, context)
        self._solved: dict[tuple, Any] = {}

    @property
    def holds_point(self) -> tuple[sp.Basic, ...]:
        inside = within(self.point, *self.ends, closed=self.discrete)
        return (*inside, *([is_integer(self.point)] if self.discrete else []))

    @cached_property
    def densities(self) -> tuple[sp.Expr, ...]:
        return tuple((law.density if law.support == self.ends else law.pdf)(self.point) for law in self.laws)

    def over(self, index: int, event: sp.Basic) -> OverEvent:
        return (SumWhere if self.discrete else IntegralWhere)((self.densities[index], event), self.point, *self.ends)

    def cases(self, question: Question, *, exact: bool = False) -> Any:
        """The tree of solutions, or None if the boundaries have no formulas."""
        contests, assumptions = question.contests, question.assumptions
        cuts = () if contests else tuple(dict.fromkeys(c for term in question.terms for c in comparisons(term.event)))
        key = contests, cuts, assumptions, exact
        if key not in self._solved:
            try:
                solver = self.solver
                self._solved[key] = (
                    solver.solve(contests, assumptions, exact=exact)
                    if contests
                    else solver.solve_cuts(cuts, assumptions)
                )
            except NoClosedForm:
                self._solved[key] = None
        return self._solved[key]

    def moves(self, question: Question) -> list[Move]:
        cases = self.cases(question)
        if cases is None:
            return []

        def over_intervals(case: Solution) -> sp.Expr:
            terms = (term._replace(event=case.where(term.event).statement(self.point)) for term in question.terms)
            return self.definition(question._replace(terms=tuple(terms)))

        def closed(case: Solution) -> sp.Expr:
            parts = (case.where(event).probability(self.laws[i], case.oracle.proves) for _, i, event in question.terms)
            short = (shortened(part if case.reaches_the_ends else with_odds(shortened(part))) for part in parts)
            return sp.Add(*(term.weight * part for term, part in zip(question.terms, short, strict=True)))

        first, middle, last = self.definition(question), by_cases(cases, over_intervals), by_cases(cases, closed)
        steps = [(first, middle, "solving for the region"), (middle, last, "by the distribution function")]
        if any(map(_may_have_no_value, {*subterms(middle)} - {*subterms(first)})):
            # A chain would have to show again, outside its case, that each boundary in a middle line exists.
            steps = [(first, last, "solving for the region, then by the distribution function")]
        layouts = _layouts(cases)
        return [
            Move(after, Totals(before, after, layouts, self.laws), why)
            for before, after, why in steps
            if before != after
        ]

    def region(self, event: sp.Basic, question: Question) -> list[Move]:
        cases = self.cases(question, exact=True)
        if cases is None:
            return []

        def statement(tree: Any) -> sp.Basic:
            if not isinstance(tree, Fork):
                return tree.where(event).statement(self.point)
            yes, no = statement(tree.if_true), statement(tree.if_false)
            return yes if yes == no else any_of(all_of(tree.condition, yes), all_of(negation(tree.condition), no))

        solved = statement(cases)
        return [Move(solved, SameRegion(event, solved, _layouts(cases), self.point), "solving for the region")]


def _may_have_no_value(node: sp.Basic) -> bool:
    """Whether it is an implicit boundary, or a root or logarithm of a formula that is not rational."""
    is_partial = isinstance(node, sp.log | sp.LambertW) or (node.is_Pow and not node.exp.is_Integer)
    is_rational = not is_partial or node.args[0].is_rational_function()
    return bool(node.free_symbols) and (isinstance(node, Root) or not is_rational)


def _outermost(head: type, ends: Sequence[sp.Expr], context: Context) -> sp.Expr:
    """The end beyond which no law goes. Where that depends on the parameters, the line is left unbounded."""
    end = extreme(head, list(ends), lambda fact: bool(truth(fact)) or context.proves(fact))
    return (sp.oo if head is sp.Max else -sp.oo) if end.func is head else end


def _layouts(tree: Any) -> Any:
    if isinstance(tree, Fork):
        return Fork(tree.condition, _layouts(tree.if_true), _layouts(tree.if_false))
    return tree.layout


class Outcomes(Space):
    """Finitely many numbers."""

    def __init__(self, laws: Sequence[Law], point: sp.Symbol, context: Context, outcomes: Sequence[sp.Expr]) -> None:
        super().__init__(laws, point, context)
        self.outcomes = tuple(outcomes)

    @property
    def holds_point(self) -> tuple[sp.Basic, ...]:
        return (any_of(*(relation(self.point, "==", k) for k in self.outcomes)),)

    def over(self, index: int, event: sp.Basic) -> OverEvent:
        return ListedWhere((self.densities[index], event), self.point, *self.outcomes)

    def at(self, event: sp.Basic, outcome: sp.Expr) -> sp.Basic:
        """The event at one outcome, decided if it has no symbols. At an impossible outcome it is false."""
        there = substitute(event, {self.point: outcome}) if self._is_possible(outcome) else sp.false
        return there if there.free_symbols or not there.args else sp.S(bool(truth(there)))

    def _is_possible(self, outcome: sp.Expr) -> bool:
        return any(substitute(density, {self.point: outcome}) != 0 for density in self.densities)

    def moves(self, question: Question) -> list[Move]:
        total = sp.Add(
            *(
                weight * substitute(self.densities[index], {self.point: k}) * Indicator(self.at(event, k))
                for weight, index, event in question.terms
                for k in self.outcomes
            )
        )
        return [Move(total, Listing(self.definition(question)), "outcome by outcome")]

    def region(self, event: sp.Basic, question: Question) -> list[Move]:
        listed = any_of(*(all_of(relation(self.point, "==", k), self.at(event, k)) for k in self.outcomes))
        return [Move(listed, (), "outcome by outcome")]


def listed_outcomes(laws: Sequence[Law]) -> list[sp.Expr] | None:
    """The outcomes of discrete laws, if they are few or can only be listed."""
    parts = [part for law in laws for _, part in law.components]
    outcomes = {k for part in parts if isinstance(part, Categorical) for k in part.outcomes}
    most = sp.oo if outcomes else MOST_LISTED
    for lower, upper in (part.support for part in parts if not isinstance(part, Categorical)):
        if not all(k.is_Integer for k in outcomes):
            raise InputError(f"beside a law of counts, outcomes must be whole numbers, not {brief(sorted(outcomes))}")
        if not (lower.is_Integer and upper.is_Integer and upper - lower <= most):
            return None
        outcomes |= set(map(sp.Integer, range(lower, upper + 1)))
    return sorted(outcomes)
