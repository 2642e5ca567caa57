"""Rules for integrals and sums over the region where an event holds, such as p(x) > u."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import sympy as sp

from symreject.checker.core.context import Context
from symreject.checker.core.crossings import between, live_branch
from symreject.checker.core.layouts import Layout, ProvedLayout, in_each_case
from symreject.checker.core.rule import Rule, Unproved
from symreject.formula.domains import domain
from symreject.formula.nodes import Indicator, Integral
from symreject.formula.records import is_integer
from symreject.formula.trees import all_of, relation, substitute
from symreject.laws.chart import Chart
from symreject.laws.events import IntegralWhere, ListedWhere, OverEvent, SumWhere
from symreject.laws.families import FAMILIES
from symreject.laws.law import Law
from symreject.laws.mixture import Mixture
from symreject.laws.named import NamedLaw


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
            left, right = (live_branch(side, case) for side in (self.left, self.right))
            line = ProvedLayout(case, layout, sp.Tuple(left, right))
            totals = {node: self._total(node, line) for node in _outer_totals(sp.Tuple(left, right))}
            left, right = (substitute(side, totals) for side in (left, right))
            if left != right:
                known = line.ordered if left.has(Integral, sp.Max, sp.Min) else line.informed(line.points)
                known.require(relation(left, "==", right))

        in_each_case(context, self.cases, check)
        return relation(self.left, "==", self.right)

    def _total(self, node: OverEvent, line: ProvedLayout) -> sp.Expr:
        x, ends, discrete = node.variable, node.args[2:], isinstance(node, SumWhere)
        law = require_density(line.context, node.body, x, self.laws, ends)
        if law.discrete != discrete:
            raise Unproved("a sum needs a mass function, and an integral a density")
        return _probability(law, line.chart(node.event, x, ends, node.body, exact=discrete), line)


def _outer_totals(expr: sp.Basic) -> Iterator[OverEvent]:
    if isinstance(expr, IntegralWhere | SumWhere):
        yield expr
    elif expr.is_Add or expr.is_Mul or isinstance(expr, sp.Tuple):
        for part in expr.args:
            yield from _outer_totals(part)


def _probability(law: Law, chart: Chart, line: ProvedLayout) -> sp.Expr:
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
            total += Integral(between(line.ordered, t, lower, upper).simplified(law.pdf(t)), t, lower, upper)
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
            line = ProvedLayout(case, layout, self.right)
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
