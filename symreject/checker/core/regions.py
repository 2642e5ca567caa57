"""Rules for integrals and sums over the region where an event holds, such as p(x) > u."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.context import Context
from symreject.checker.core.crossings import Run, between, hints, prove_run
from symreject.checker.core.rule import Rule, Unproved
from symreject.formula.domains import domain
from symreject.formula.nodes import Indicator, Integral
from symreject.formula.records import is_integer
from symreject.formula.trees import all_of, map_children, negation, relation, substitute
from symreject.laws.chart import Chart
from symreject.laws.events import IntegralWhere, ListedWhere, OverEvent, SumWhere
from symreject.laws.families import FAMILIES
from symreject.laws.law import Law
from symreject.laws.mixture import Mixture
from symreject.laws.named import NamedLaw


class Fork(NamedTuple):
    """Two cases, each of which is a further fork or a leaf."""

    condition: sp.Basic
    if_true: Any
    if_false: Any


class Layout(NamedTuple):
    """Rising points on the axis of `x`, and for each comparison the runs between them on which it holds or fails."""

    x: sp.Symbol
    points: tuple[sp.Expr, ...]
    runs: tuple[tuple[Relational, tuple[Run, ...]], ...]


def in_each_case(context: Context, tree: Any, check: Callable[[Context, Any], None]) -> None:
    """Run the check on each leaf of a tree of forks, under its conditions. A case that cannot occur passes."""
    if isinstance(tree, Fork):
        context.require(all_of(*domain(tree.condition)))
        in_each_case(context.assuming(tree.condition), tree.if_true, check)
        in_each_case(context.assuming(negation(tree.condition)), tree.if_false, check)
        return
    try:
        check(context, tree)
    except Unproved:
        if not context.algebra.decides(sp.false, "full"):
            raise


def require_density(context: Context, body: sp.Expr, x: sp.Symbol, laws: Sequence[Law], ends: tuple = ()) -> Law:
    """The one of the laws whose density is `body`, between `ends` if they are given."""
    for law in laws:
        if x not in law.free_symbols and (body == law.pdf(x) or (law.support == ends and body == law.density(x))):
            context.require(all_of(*law.assumptions))
            return law
    raise Unproved(f"{body} is not the density of a known law")


def is_in_table(law: Law) -> bool:
    """Whether its distribution function comes from the table of families, which is trusted."""
    if type(law) is Mixture:
        return all(map(is_in_table, law.laws))
    return type(law) is NamedLaw and law.family is FAMILIES.get(law.family.name)


@dataclass(frozen=True)
class Totals(Rule):
    """Two formulas are equal once each integral or sum over an event is taken interval by interval.

    Each body must be the density of one of `laws`. `cases` is a tree of forks with a `Layout` at each leaf.
    """

    name = "additivity over intervals"
    left: sp.Expr
    right: sp.Expr
    cases: Any
    laws: tuple[Law, ...]

    def conclude(self, context: Context) -> sp.Basic:
        def check(case: Context, layout: Layout) -> None:
            line = _Line(case, layout)
            line.context.require(relation(self._worked(self.left, line), "==", self._worked(self.right, line)))

        in_each_case(context, self.cases, check)
        return relation(self.left, "==", self.right)

    def _worked(self, expr: sp.Basic, line: "_Line") -> sp.Basic:
        if isinstance(expr, IntegralWhere | SumWhere):
            return self._total(expr, line)
        if isinstance(expr, sp.Piecewise):
            for value, condition in expr.args:
                if line.is_true(condition):
                    return self._worked(value, line)
                if not line.is_true(negation(condition)):
                    break
        plain = expr.is_Add or expr.is_Mul
        return map_children(expr, lambda part: self._worked(part, line)) if plain else expr

    def _total(self, node: OverEvent, line: "_Line") -> sp.Expr:
        x, ends, discrete = node.variable, node.args[2:], isinstance(node, SumWhere)
        law = require_density(line.context, node.body, x, self.laws, ends)
        if law.discrete != discrete:
            raise Unproved("a sum needs a mass function, and an integral a density")
        return _probability(law, line.chart(node.event, x, ends, node.body, exact=discrete), line)


def _probability(law: Law, chart: Chart, line: "_Line") -> sp.Expr:
    if type(law) is Mixture:
        return sp.Add(*(w * _probability(part, chart, line) for w, part in zip(law.weights, law.laws, strict=True)))
    if is_in_table(law):
        line.context.cite("the table of distribution functions")
        return chart.probability(law, line.is_true)
    if law.discrete:
        raise Unproved(f"the sums of {law} are not in the table")
    total, t = sp.S.Zero, line.t
    for (lower, upper), holds in zip(pairwise(chart.points), chart.between, strict=True):
        if holds:
            total += Integral(between(line.context, t, lower, upper).simplified(law.pdf(t)), t, lower, upper)
    return total


@dataclass(frozen=True)
class SameRegion(Rule):
    """Two statements about x are equivalent, as they agree on each interval of a layout and at each of its points."""

    name = "comparison interval by interval"
    left: sp.Basic
    right: sp.Basic
    cases: Any
    x: sp.Symbol

    def conclude(self, context: Context) -> sp.Basic:
        def check(case: Context, layout: Layout) -> None:
            line = _Line(case, layout)
            ends = line.points[0], line.points[-1]
            closed = line.is_true(is_integer(self.x))
            inside = (relation(a, "<=" if closed else "<", b) for a, b in ((ends[0], self.x), (self.x, ends[1])))
            line.context.require(all_of(*inside))
            one, other = (line.chart(side, self.x, ends, exact=True, closed=closed) for side in (self.left, self.right))
            pairs = zip((*one.between, *one.at), (*other.between, *other.at), strict=True)
            if any(a is not None and a != b for a, b in pairs):
                raise Unproved("the statements differ somewhere")

        in_each_case(context, self.cases, check)
        return sp.Equivalent(self.left, self.right, evaluate=False)


@dataclass(frozen=True)
class Listing(Rule):
    """A sum over finitely many outcomes, written out."""

    name = ""
    total: sp.Expr

    def conclude(self, context: Context) -> sp.Basic:
        sums = {
            n: sp.Add(*(body * Indicator(event) for body, event in n.terms())) for n in self.total.atoms(ListedWhere)
        }
        written = substitute(self.total, sums)
        context.require(all_of(*domain(written)))
        return relation(self.total, "==", written)


class _Line:
    """One case's layout, with its points proved to rise and each run proved when it is first used."""

    def __init__(self, context: Context, layout: Layout) -> None:
        self.t = sp.Dummy(layout.x.name, real=True)
        self.points, self.context = layout.points, context
        self.ranks = {point: i for i, point in enumerate(self.points)}
        if len(self.ranks) != len(self.points) or layout.x in sp.Tuple(*self.points).free_symbols:
            raise Unproved("the points of a layout must be distinct and fixed")
        moved = {layout.x: self.t}
        self.runs = {substitute(c, moved): [run.moved(moved) for run in runs] for c, runs in layout.runs}
        self._proved = cache(lambda comparison, run: prove_run(self.context, comparison, run, self.t))
        self.strictly = all([self._put_in_order(*pair) for pair in pairwise(self.points)])  # noqa: C419

    def _put_in_order(self, first: sp.Expr, second: sp.Expr) -> bool:
        """Add the order of two points to the context, and tell whether it is strict."""
        if first == sp.oo or second == -sp.oo:
            raise Unproved("the points do not rise")
        for sign in ("<", "<="):
            order = relation(first, sign, second)
            for context in self._helped(order):
                if all(map(context.proves, (*domain(order), order))):
                    known = [part for part in (*domain(order), order) if not {sp.oo, -sp.oo} & {*part.args}]
                    self.context = context.assuming(*(part for part in known if part.free_symbols))
                    return sign == "<"
        raise Unproved(f"could not show that {first} <= {second}")

    def _helped(self, order: sp.Basic) -> Iterator[Context]:
        """The context, and then the same with what the signs of the margins at the ends of cells say."""
        yield self.context
        if order.free_symbols:
            runs = dict.fromkeys(run for runs in self.runs.values() for run in runs)
            yield self.context.assuming(*(fact for run in runs for fact in hints(self.context, run, self.t)))

    def is_true(self, statement: sp.Basic) -> bool:
        return statement is not sp.false and self.context.proves(statement)

    def chart(
        self, event: sp.Basic, x: sp.Symbol, ends: tuple, body: Any = None, *, exact: bool, closed: bool = True
    ) -> Chart:
        """Where the event holds. With `exact`, also at the points. A label is None where nothing depends on it."""
        if (self.points[0], self.points[-1]) != tuple(ends) or (exact and not self.strictly):
            raise Unproved("the layout does not fit")
        event, last = substitute(event, {x: self.t}), 2 * len(self.points) - 2
        weight = None if body is None else substitute(body, {x: self.t})

        def label(place: int) -> bool | None:
            if place % 2 == 0:
                point = self.points[place // 2]
                if not exact or point.is_infinite or (place in (0, last) and not closed):
                    return None
            return self._label(event, place, weight)

        labels = [label(place) for place in range(last + 1)]
        return Chart(self.points, tuple(labels[1::2]), tuple(labels[::2]))

    def _label(self, event: sp.Basic, place: int, weight: sp.Expr | None) -> bool | None:
        """The truth of the event at a place: 2i is point i, and 2i + 1 is the interval after it."""
        found = self._truth(event, place)
        if found is not None:
            return found
        void = relation(weight, "==") if weight is not None else negation(all_of(*domain(event)))
        if not self._shows(void, place):
            raise Unproved(f"could not tell where {event}")
        return None if weight is None else False

    def _shows(self, statement: sp.Basic, place: int) -> bool:
        if place % 2:
            return between(self.context, self.t, *self.points[place // 2 : place // 2 + 2]).proves(statement)
        return self.is_true(substitute(statement, {self.t: self.points[place // 2]}))

    def _truth(self, statement: sp.Basic, place: int) -> bool | None:
        if isinstance(statement, sp.And | sp.Or):
            deciding, doubt = isinstance(statement, sp.Or), False
            for part in sorted(statement.args, key=lambda part: part.has(self.t)):
                found = self._truth(part, place)
                if found is deciding:
                    return deciding
                doubt = doubt or found is None
            return None if doubt else not deciding
        if isinstance(statement, Relational) and statement.lhs == self.t and statement.rhs in self.ranks:
            return bool(statement.func(place, 2 * self.ranks[statement.rhs]))
        if statement in self.runs or negation(statement) in self.runs:
            comparison = statement if statement in self.runs else negation(statement)
            found = self._along_runs(comparison, place)
            if found is not None or place % 2:
                return None if found is None else found == (comparison is statement)
        for truth, claim in ((True, statement), (False, negation(statement))):
            if all(self._shows(part, place) for part in (*domain(claim), claim)):
                return truth
        return None

    def _along_runs(self, comparison: Relational, place: int) -> bool | None:
        runs = [(2 * self.ranks[run.lower], 2 * self.ranks[run.upper], run) for run in self.runs[comparison]]
        for start, end, run in runs:
            if start < place < end:
                self._proved(comparison, run)
                return run.holds
        for (_, end, before), (start, _, after) in pairwise(runs):
            if end == place == start and before.meets(after):
                # Both runs rest on this point, inside their cell, so the margin there is neither above 0 nor below.
                if self._proved(comparison, before) and self._proved(comparison, after):
                    return "=" in comparison.rel_op
        return None
