"""Subsets of the line that are made of finitely many intervals, and their probabilities."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp
from flint import ctx

from symreject.formula.balls import Evaluator, NoValue
from symreject.formula.pieces import Proves, known_to_sympy
from symreject.formula.trees import all_of, any_of, build, relation
from symreject.laws.law import Law, is_whole


class Span(NamedTuple):
    """An interval on which a chart has one label."""

    lower: sp.Expr
    upper: sp.Expr
    has_lower: bool
    has_upper: bool
    label: Any

    @property
    def whole_ends(self) -> tuple[sp.Expr, sp.Expr]:
        """Whole numbers a and b such that those in the span are the k with a < k <= b."""
        return last_whole(self.lower, not self.has_lower), last_whole(self.upper, self.has_upper)


def last_whole(end: sp.Expr, included: bool) -> sp.Expr:
    """The greatest whole number below the end, or at it if the end is included."""
    if end.is_infinite or is_whole(end):
        return end if included else end - 1
    with suppress(NoValue), ctx.workprec(200):
        ball = Evaluator({}).ball(end)
        if not ball.contains_integer():
            return sp.Integer(int(ball.floor().unique_fmpz()))
    return build(sp.floor, end) if included else build(sp.ceiling, end) - 1


@dataclass(frozen=True)
class Chart:
    """Labels along the line. `points` rise; `between[i]` labels what lies between points i and i + 1.

    `at[i]` labels point i. None means that its label does not matter.
    """

    points: tuple[sp.Expr, ...]
    between: tuple[Any, ...]
    at: tuple[Any, ...]

    def spans(self) -> list[Span]:
        """The longest intervals with one label, from left to right."""
        spans: list[Span] = []
        for span in self._cells():
            if spans and spans[-1].label == span.label:
                spans[-1] = spans[-1]._replace(upper=span.upper, has_upper=span.has_upper)
            else:
                spans.append(span)
        return spans

    def _cells(self) -> Iterator[Span]:
        for i, point in enumerate(self.points):
            if self.at[i] is not None:
                yield Span(point, point, True, True, self.at[i])
            if i < len(self.between):
                yield Span(point, self.points[i + 1], False, False, self.between[i])

    def statement(self, x: sp.Symbol) -> sp.Basic:
        """What says that x has a true label, given that it is in the range of the chart."""

        def inside(span: Span) -> sp.Basic:
            if span.lower == span.upper:
                return relation(x, "==", span.lower)
            first = span.lower == self.points[0] and (span.has_lower or self.at[0] is None)
            last = span.upper == self.points[-1] and (span.has_upper or self.at[-1] is None)
            after = sp.true if first else relation(x, ">=" if span.has_lower else ">", span.lower)
            return all_of(after, sp.true if last else relation(x, "<=" if span.has_upper else "<", span.upper))

        return any_of(*(inside(span) for span in self.spans() if span.label))

    def probability(self, law: Law, proves: Proves = known_to_sympy) -> sp.Expr:
        """The probability of a true label."""
        known = self._knowing(proves, counts=law.discrete)
        ends = [span.whole_ends if law.discrete else span[:2] for span in self.spans() if span.label]
        return sp.Add(*(law.probability(lower, upper, known) for lower, upper in ends if lower != upper))

    def _knowing(self, proves: Proves, *, counts: bool) -> Proves:
        """`proves`, which also knows the order of the points and, for counts, where rounding one down leaves it."""
        ranks = {point: i for i, point in enumerate(self.points)}
        rounded = {last_whole(p, closed): i for p, i in ranks.items() if counts for closed in (False, True)}

        def known(statement: sp.Basic) -> bool:
            if statement.is_Relational and statement.rhs in ranks:
                rank, place = ranks[statement.rhs], rounded.get(statement.lhs)
                if statement.lhs in ranks:
                    return bool(statement.func(ranks[statement.lhs], rank))
                if statement.rel_op in (">=", "<") and statement.rhs.is_integer and place not in (None, rank):
                    return bool(statement.func(place, rank))
            return bool(statement) if not statement.args else proves(statement)

        return known
