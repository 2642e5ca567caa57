"""Regions on the line as lists of intervals."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any, NamedTuple

import sympy as sp

from symreject.errors import InputError
from symreject.laws.chart import Chart
from symreject.laws.numbers import approximate
from symreject.models.counts import settled_from
from symreject.models.oracle import leaves
from symreject.models.shortening import shortened
from symreject.models.spaces import Line, Outcomes, Question, Space


class Stretch(NamedTuple):
    """An interval on which a rule takes one action. For counts, both ends belong to it."""

    lower: sp.Expr
    upper: sp.Expr
    action: Any


_DEPENDS = "which intervals there are depends on the symbols; give them values or assumptions, or use region()"


def stretches(space: Space, events: Mapping[Any, sp.Basic], question: Question) -> list[Stretch]:
    """The line from left to right, labelled by which of the events holds. They must exclude each other."""
    if isinstance(space, Outcomes):
        return _of_outcomes(space, events)
    if not isinstance(space, Line):
        raise InputError("intervals need laws with formulas on the line; region() gives the region as a statement")
    cases = space.cases(question)
    if cases is None:
        return _by_search(space, events, question)

    def action(holds: Any) -> Any:
        return next(label for label, event in events.items() if holds(event))

    found = {tuple(_of_chart(case.chart(action), space.discrete)) for _, case in leaves(cases)}
    if len(found) > 1:
        raise InputError(_DEPENDS)
    return list(found.pop())


def _of_chart(chart: Chart, discrete: bool) -> list[Stretch]:
    spans = [span for span in chart.spans() if span.label is not None]
    if not discrete:
        return [Stretch(span.lower, span.upper, span.label) for span in spans]
    counted = [([*map(shortened, span.whole_ends)], span.label) for span in spans]
    return [Stretch(before + 1, last, label) for (before, last), label in counted if before != last]


def _of_outcomes(space: Outcomes, events: Mapping[Any, sp.Basic]) -> list[Stretch]:
    truths = {k: {label: space.at(event, k) for label, event in events.items()} for k in space.outcomes}
    if any(truth.free_symbols for row in truths.values() for truth in row.values()):
        raise InputError(_DEPENDS)
    labelled = [(k, label) for k, row in truths.items() for label, truth in row.items() if truth]
    runs = ((label, [k for k, _ in run]) for label, run in groupby(labelled, key=lambda pair: pair[1]))
    return [Stretch(run[0], run[-1], label) for label, run in runs]


def _by_search(space: Line, events: Mapping[Any, sp.Basic], question: Question) -> list[Stretch]:
    totals = {label: space.over(0, event) for label, event in events.items()}
    if any(total.free_symbols for total in totals.values()):
        raise InputError(_DEPENDS)
    if space.discrete:
        first, last = space.ends
        settled = max([first, *(settled_from(space.laws, contest) for contest in question.contests)])
        counts = map(sp.Integer, range(first, min(settled, last) + 1))
        listed = Outcomes(space.laws, space.point, space.context, list(counts))
        *found, final = _of_outcomes(listed, events)
        return [*found, final._replace(upper=last)]
    found = [Stretch(low, high, label) for label, total in totals.items() for low, high in total.intervals()]
    return sorted(found, key=lambda stretch: approximate(stretch.lower))
