"""Points in order along the line, and the truth of events between and at them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise, product
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.constants import certain
from symreject.checker.core.context import Context
from symreject.checker.core.crossings import (
    Margin,
    Run,
    about,
    between,
    has_sign,
    hints,
    is_defined,
    is_root_of,
    prove_run,
    require_monotone,
    truth_at,
)
from symreject.checker.core.rule import Unproved
from symreject.formula.domains import domain
from symreject.formula.nodes import Root
from symreject.formula.special import logit
from symreject.formula.trees import all_of, negation, relation, substitute, subterms
from symreject.laws.chart import Chart

# The same in every case, so that what has been proved about a cell is found again. No hypothesis mentions it.
_VARIABLE = sp.Dummy("x", real=True)
# A longer hypothesis costs more to put in normal form than it helps.
_LONGEST_KEPT = 40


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
    # A quantity, and a statement about it that gives the threshold in its terms.
    change: tuple[sp.Expr, sp.Lambda] | None = None


def in_each_case(context: Context, tree: Any, check: Callable[[Context, Any], None]) -> None:
    """Run the check on each leaf of a tree of forks, under its conditions. A case that cannot occur passes."""
    # A formula in cases brings one alternative for each need of each case. Only those of the case at hand are kept.
    alternatives = [h for h in context.hypotheses if isinstance(h, sp.Or)]

    def visit(here: Context, node: Any) -> None:
        if isinstance(node, Fork):
            condition = node.condition
            visit(here.assuming(condition), node.if_true)
            otherwise, tie = here.assuming(negation(condition)), relation(condition.lhs, "==", condition.rhs)
            # An equation lets the normal form remove a symbol.
            is_tie = {"<": sp.Le, ">": sp.Ge}.get(condition.rel_op, sp.Eq)(
                *condition.args, evaluate=False
            ) in here.hypotheses
            visit(otherwise.assuming(tie) if is_tie else otherwise, node.if_false)
            return
        here = here.assuming(*_left_over(alternatives, here))
        try:
            check(here, node)
        except Unproved:
            if not here.algebra.decides(sp.false, "full"):
                raise

    # What is said of implicit numbers, balls can tell again; its normal form would be found anew for every cell.
    lean = context.with_only(
        h for h in context.hypotheses if h not in alternatives and (h.free_symbols or not h.has(Root))
    )
    _require_conditions(lean, tree)
    visit(lean, tree)


def _require_conditions(context: Context, tree: Any) -> None:
    """The two sides of a fork cover everything only where its condition has a value."""
    if isinstance(tree, Fork):
        if not is_defined(context, tree.condition):
            raise Unproved(f"{tree.condition} may have no value")
        _require_conditions(context.assuming(tree.condition), tree.if_true)
        _require_conditions(context.assuming(negation(tree.condition)), tree.if_false)


def _left_over(alternatives: list[sp.Or], context: Context) -> Iterator[sp.Basic]:
    """Of each set of alternatives, the one that the hypotheses leave."""
    for whole in alternatives:
        left = [part for part in whole.args if negation(part) not in context.hypotheses]
        if len(left) == 1 and sp.count_ops(left[0]) <= _LONGEST_KEPT:
            yield left[0]


def _always_evaluated(expr: sp.Basic) -> Iterator[sp.Basic]:
    """The parts that have a value wherever the formula has, unlike those in one of its cases."""
    for node in subterms(expr, closed=lambda part: isinstance(part, sp.Piecewise)):
        yield from _always_evaluated(node.args[0].cond) if isinstance(node, sp.Piecewise) else [node]


def _changed(context: Context, value: sp.Expr, fact: sp.Lambda) -> Context:
    """With a new symbol for a positive quantity. A root of the threshold then becomes a polynomial in that symbol."""
    (old,), new = fact.variables, sp.Dummy("T", positive=True)
    claims = relation(value, ">"), substitute(fact.expr, {old: value})
    # The normal form cannot remove a symbol that it has met under a root.
    plain = context.with_only(h for h in context.hypotheses if not _has_a_root(h))
    holds = all(is_defined(plain, claim) and plain.algebra.decides(claim) for claim in claims)
    return plain.assuming(substitute(fact.expr, {old: new})) if holds else context


def _has_a_root(statement: sp.Basic) -> bool:
    return any(power.base.free_symbols and not power.exp.is_Integer for power in statement.atoms(sp.Pow))


class ProvedLayout:
    """One case's layout, with its points proved to rise and each run proved when it is first used."""

    def __init__(self, context: Context, layout: Layout, defined: sp.Basic) -> None:
        """`defined` is a formula that is known to have a value in this case, and so have the roots in it."""
        self.t = _VARIABLE
        self.points, self.context = layout.points, _changed(context, *layout.change) if layout.change else context
        self._is_changed = self.context is not context
        self.ranks = {point: i for i, point in enumerate(self.points)}
        if len(self.ranks) != len(self.points) or layout.x in sp.Tuple(*self.points).free_symbols:
            raise Unproved("the points of a layout must be distinct and fixed")
        for root in sp.Tuple(*self.points).atoms(Root) - {*_always_evaluated(defined)}:
            if not certain(relation(root, "<", sp.oo)):
                raise Unproved(f"could not show that {root} exists")
        moved = {layout.x: self.t}
        self.runs = {substitute(c, moved): [run.moved(moved) for run in runs] for c, runs in layout.runs}
        self._proved = cache(self._prove)
        self.orders = [self._order(*pair) for pair in pairwise(self.points)]
        self.strictly = not any(isinstance(order, sp.Le) for order in self.orders)

    @property
    def ordered(self) -> Context:
        """The context, with the order of the points."""
        return self.context.assuming(*(order for order in self.orders if order.free_symbols))

    def informed(self, points: Iterable[sp.Expr]) -> Context:
        """The context, with the signs at their ends of the margins that are 0 at these points."""
        points = () if self._is_changed else [point for point in points if not isinstance(point, Root)]
        margins = [m for p in points if p.free_symbols and p.has(logit, sp.log) for m in self._margins_through(p)]
        return self.context.assuming(*(fact for margin in margins for fact in hints(self.context, margin, self.t)))

    def _prove(self, comparison: Relational, run: Run) -> bool:
        ends = (
            (run.lower, run.upper) if run.margin is None else (run.margin.lower, run.lower, run.upper, run.margin.upper)
        )
        if any(self.ranks[low] > self.ranks[high] for low, high in pairwise(ends)):
            raise Unproved("a run leaves its cell")
        return prove_run(self.informed(run[:2]), comparison, run, self.t)

    def _margins_through(self, point: sp.Expr) -> list[Margin]:
        pairs = (pair for runs in self.runs.values() for pair in pairwise(runs))
        return [
            before.margin for before, after in pairs if before.margin and before.meets(after) and before.upper == point
        ]

    def _order(self, first: sp.Expr, second: sp.Expr) -> sp.Basic:
        """That one point is below the next, or at most equal to it."""
        if first == sp.oo or second == -sp.oo:
            raise Unproved("the points do not rise")
        order = self._by_levels(first, second) if sp.Tuple(first, second).free_symbols else None
        order = self._plain_order(first, second, ("<", "<=")) if order is None else order
        if order is None:
            raise Unproved(f"could not show that {first} <= {second}")
        return order

    def _plain_order(self, first: sp.Expr, second: sp.Expr, signs: tuple[str, ...]) -> sp.Basic | None:
        both = sp.Tuple(first, second)
        if (isinstance(first, Root) and first.upper == second) or (isinstance(second, Root) and second.lower == first):
            return sp.true
        if certain(relation(first, "<", second)):
            return sp.true
        context = self.informed(both)
        if not is_defined(context, both):
            return None
        if first.is_infinite or second.is_infinite:
            return sp.true
        return next(filter(context.proves, (relation(first, sign, second) for sign in signs)), None)

    def _by_levels(self, first: sp.Expr, second: sp.Expr) -> sp.Basic | None:
        """Two zeros, in one cell, of monotone margins that differ by a constant are in the order of the constants."""
        for one, other in product(self._margins_through(first), self._margins_through(second)):
            gap, cell = one.direction * (one.value - other.value), (one.lower, one.upper)
            if (
                one[2:5] == other[2:5]
                and not gap.has(self.t)
                and self._is_zero(first, one)
                and self._is_zero(second, other)
            ):
                require_monotone(
                    about(self.context, one.value.diff(self.t), *cell), one.value, self.t, cell, one.direction
                )
                for sign in ("", "="):
                    if has_sign(self.context, gap, 1, sign):
                        return relation(first, "<" + sign, second)
        return None

    def _is_zero(self, point: sp.Expr, margin: Margin) -> bool:
        if is_root_of(point, margin, self.t):
            return True
        inside = all(
            self._plain_order(*pair, ("<",)) is not None for pair in pairwise((margin.lower, point, margin.upper))
        )
        value = substitute(margin.value, {self.t: point})
        return inside and all(has_sign(self.context, value, side, "=", margin.power) for side in (1, -1))

    def is_true(self, statement: sp.Basic) -> bool:
        known = certain(statement)
        return self.context.proves(statement) if known is None else known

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
        return self._directly(statement, place)

    def _directly(self, statement: sp.Basic, place: int) -> bool | None:
        if place % 2:
            context = between(self.context, self.t, *self.points[place // 2 : place // 2 + 2])
        else:
            context, statement = self.context, substitute(statement, {self.t: self.points[place // 2]})
        if (known := certain(statement)) is not None:
            return known
        if not is_defined(context, statement):
            return None
        # Both answers are tried quickly before either is tried hard.
        tests = product((context.algebra.decides, context.proves), (True, False))
        return next((truth for test, truth in tests if test(statement if truth else negation(statement))), None)

    def _along_runs(self, comparison: Relational, place: int) -> bool | None:
        runs = [(2 * self.ranks[run.lower], 2 * self.ranks[run.upper], run) for run in self.runs[comparison]]
        for start, end, run in runs:
            if start < place < end:
                self._proved(comparison, run)
                return run.holds
        for (_, end, before), (start, _, after) in pairwise(runs):
            if not end == place == start:
                continue
            # If both runs rest on this point, inside their cell, the margin there is neither above 0 nor below.
            if before.meets(after) and all(self._proved(comparison, run) for run in (before, after)):
                return "=" in comparison.rel_op
            one, other = before.margin, after.margin
            if isinstance(before.upper, Root) and one and other and one.value == other.value:
                around = one._replace(upper=other.upper)
                if self.strictly and 2 * self.ranks[around.lower] < place < 2 * self.ranks[around.upper]:
                    with suppress(Unproved), self.context.attempt():
                        return truth_at(self.context, comparison, around, before.upper, self.t)
        return None
