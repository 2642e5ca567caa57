"""Where comparisons between weighted sums of densities hold, in every case of the parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.context import Context
from symreject.checker.core.crossings import Margin, Run
from symreject.checker.core.layouts import Fork, Layout
from symreject.formula.balls import NoValue
from symreject.formula.nodes import Root
from symreject.formula.trees import comparisons, negation, relation, substitute
from symreject.laws.categorical import Categorical
from symreject.laws.chart import Chart
from symreject.laws.law import Law, Piece
from symreject.laws.numbers import truth
from symreject.models.boundaries import boundary, in_a_statistic
from symreject.models.equations import Segment, merged
from symreject.models.oracle import NoClosedForm, Oracle, explore
from symreject.models.profile import Cell, Level, in_order, profile
from symreject.models.shortening import with_odds


class Contest(NamedTuple):
    """A comparison that holds when Σ weights[j] f_j, over the positive weights, exceeds the level times the same
    sum over the negative ones. `floor` adds a constant density to the latter."""

    comparison: Relational
    weights: tuple[sp.Expr, ...]
    level: Level
    # The two sides differ by this positive factor times (ratio/level - 1).
    scale: sp.Expr
    floor: int = 0

    @property
    def sign(self) -> str:
        return ">=" if "=" in self.comparison.rel_op else ">"


@dataclass(frozen=True)
class Solution:
    """One case: where each comparison holds, with the oracle that knows the case."""

    layout: Layout
    at_points: dict[Relational, tuple[bool | None, ...]]
    oracle: Oracle
    # Whether the formulas serve at u = 0 and u = 1 too, through the infinite values of logit(u).
    reaches_the_ends: bool = False

    @cached_property
    def _between(self) -> dict[Relational, list[bool | None]]:
        ranks = {point: i for i, point in enumerate(self.layout.points)}
        found: dict[Relational, list[bool | None]] = {}
        for comparison, runs in self.layout.runs:
            found[comparison] = [None] * (len(ranks) - 1)
            for run in runs:
                start, end = ranks[run.lower], ranks[run.upper]
                found[comparison][start:end] = [run.holds] * (end - start)
        return found

    def chart(self, label: Callable[[Callable[[sp.Basic], bool]], Any]) -> Chart:
        """Each place gets `label(holds)`, where `holds` tells which events hold there."""

        def labelled(table: Any, i: int) -> Any:
            truths = {comparison: column[i] for comparison, column in table.items()}
            if None in truths.values():
                return None
            return label(lambda event: _holds(event, truths))

        size = len(self.layout.points)
        between = tuple(labelled(self._between, i) for i in range(size - 1))
        return Chart(self.layout.points, between, tuple(labelled(self.at_points, i) for i in range(size)))

    def where(self, event: sp.Basic) -> Chart:
        """The chart of one event."""
        chart = self.chart(lambda holds: holds(event))
        return Chart(chart.points, tuple(map(bool, chart.between)), chart.at)


class Solver:
    """Solves contests between laws on the line. What depends on the laws alone is found once."""

    def __init__(self, laws: Sequence[Law], x: sp.Symbol, ends: tuple[sp.Expr, sp.Expr], context: Context) -> None:
        self.laws, self.x, self.ends, self.context = laws, x, ends, context
        self.discrete = laws[0].discrete
        self.edges = {end for law in laws for _, part in law.components for end in part.support}
        self._profiles: dict[tuple, Any] = {}

    def solve(self, contests: Sequence[Contest], assumptions: Sequence[sp.Basic], *, exact: bool) -> Any:
        """A tree of cases with a `Solution` at each leaf. With `exact`, single points are labelled too."""
        shapes = tuple(dict.fromkeys((contest.weights, contest.floor) for contest in contests))

        def finish(cells: dict[tuple, tuple[Cell, ...]], oracle: Oracle) -> Solution:
            return _Case(self, oracle, exact or self.discrete).solution(contests, cells)

        return self.in_each_case(shapes, assumptions, finish)

    def solve_cuts(self, cuts: Sequence[Relational], assumptions: Sequence[sp.Basic]) -> Any:
        """The same for comparisons of x itself with fixed points, such as x > t."""
        if not all(cut.lhs == self.x and not cut.rhs.has(self.x) and cut.rel_op not in ("==", "!=") for cut in cuts):
            raise NoClosedForm("a comparison is not a cut")

        def solution(oracle: Oracle) -> Solution:
            every, ranks = in_order([*self.ends, *(cut.rhs for cut in cuts)], oracle)
            points = every[ranks[self.ends[0]] : ranks[self.ends[1]] + 1]
            runs = [[Run(a, b, bool(c.func(ranks[a] + 0.5, ranks[c.rhs]))) for a, b in pairwise(points)] for c in cuts]
            at_points = {
                c: tuple(
                    bool(c.func(ranks[p], ranks[c.rhs])) if self.discrete and not p.is_infinite else None
                    for p in points
                )
                for c in cuts
            }
            return Solution(
                Layout(self.x, tuple(points), tuple(zip(cuts, map(tuple, runs), strict=True))), at_points, oracle
            )

        return explore(self.context.assuming(*assumptions), solution)

    def in_each_case(self, shapes: tuple, assumptions: Sequence[sp.Basic], procedure: Callable[..., Any]) -> Any:
        """The tree of `procedure(cells by shape, oracle)`, where a shape is a contest's (weights, floor)."""
        symbols = {symbol for weights, _ in shapes for weight in weights for symbol in weight.free_symbols}
        symbols |= {symbol for law in self.laws for symbol in law.free_symbols}
        relevant = tuple(fact for fact in assumptions if fact.free_symbols & symbols)

        def profiles(oracle: Oracle) -> Any:
            return [{shape: self._profile(shape[0], shape[1], oracle) for shape in shapes}, oracle.context]

        def grow(tree: Any) -> Any:
            if isinstance(tree, Fork):
                return Fork(tree.condition, grow(tree.if_true), grow(tree.if_false))
            cells, context = tree
            return explore(context.assuming(*assumptions), lambda oracle: procedure(cells, oracle))

        try:
            if (shapes, relevant) not in self._profiles:
                self._profiles[shapes, relevant] = explore(self.context.assuming(*relevant), profiles)
            return grow(self._profiles[shapes, relevant])
        except NoValue as error:
            raise NoClosedForm(str(error)) from error

    def _profile(self, weights: tuple[sp.Expr, ...], floor: int, oracle: Oracle) -> tuple[Cell, ...]:
        sides: dict[int, list[Piece]] = {1: [], 0: [], -1: [Piece(sp.S(floor), *self.ends)] * bool(floor)}
        for weight, law in zip(weights, self.laws, strict=True):
            if any(isinstance(part, Categorical) for _, part in law.components):
                raise NoClosedForm("listed masses follow no smooth formula")
            sign = oracle.sign(weight)
            sides[sign] += [piece._replace(value=sign * weight * piece.value) for piece in law.pieces(self.x)]
        if not sides[1] and not sides[-1]:
            return (Cell(*self.ends, 0, sp.S.One, sp.S.One),)
        return profile(sides[1], sides[-1], Segment(self.x, *self.ends, oracle))


class _Case:
    def __init__(self, solver: Solver, oracle: Oracle, exact: bool) -> None:
        self.solver, self.x, self.oracle, self.exact = solver, solver.x, oracle, exact
        # For each root: its cell, and its level.
        self.roots: dict[sp.Expr, tuple[Cell, Level]] = {}
        self.reaches_the_ends = False
        self.change: tuple[sp.Expr, sp.Lambda] | None = None

    def solution(self, contests: Sequence[Contest], profiles: dict[tuple, tuple[Cell, ...]]) -> Solution:
        found = [(c, cells := profiles[c.weights, c.floor], self._all_runs(c, cells)) for c in contests]
        points = list(self.solver.ends)
        for _, cells, _ in found:
            points = merged(points, [cells[0].lower, *(cell.upper for cell in cells)], self._less)
        for _, _, runs in found:
            own = list(dict.fromkeys(end for run in runs for end in (run.lower, run.upper)))
            points = merged(points, own, self._less)
        layout = Layout(self.x, tuple(points), tuple((c.comparison, runs) for c, _, runs in found), self.change)
        at_points = {
            c.comparison: tuple(self._at(point, points, c, cells, runs) for point in points) for c, cells, runs in found
        }
        return Solution(layout, at_points, self.oracle, self.reaches_the_ends)

    def _all_runs(self, contest: Contest, cells: tuple[Cell, ...]) -> tuple[Run, ...]:
        return tuple(run for cell in cells if cell.start is not sp.nan for run in self._runs(contest, cell, cells))

    def _runs(self, contest: Contest, cell: Cell, cells: tuple[Cell, ...]) -> list[Run]:
        level, oracle, (lower, upper, direction) = self._same_level(contest.level), self.oracle, cell[:3]
        if direction == 0:
            return [Run(lower, upper, level.is_passed(cell.start, contest.sign, oracle))]
        level = _on_the_scale_of(cells, level)
        at_an_end = level.odds is not None and level.threshold in (0, 1)
        margin = None if at_an_end else Margin(cell.margin(level), contest.scale, lower, upper, direction)
        segment = Segment(self.x, lower, upper, oracle)
        plain = len(cells) == 1 and self._needs_no_cases(cell, level, segment)
        self.reaches_the_ends |= plain
        if not plain and not level.is_passed(cell.greatest, ">", oracle):
            return [Run(lower, upper, False, margin)]
        if not plain and not level.is_passed(cell.least, "<=" if self._goes_on(cell, cells, level) else "<", oracle):
            return [Run(lower, upper, True, margin)]
        point, power, change = boundary(cell, level, segment)
        self.change = self.change or change
        point, margin = point if plain else with_odds(point), margin and margin._replace(power=power)
        self.roots[point] = cell, level
        return [Run(lower, point, direction < 0, margin), Run(point, upper, direction > 0, margin)]

    def _goes_on(self, cell: Cell, cells: tuple[Cell, ...], level: Level) -> bool:
        """Whether another cell ends at this one's least value, which then needs no case of its own."""
        low = cell.lower if cell.direction > 0 else cell.upper
        if self.exact or low.is_infinite or not level.threshold.free_symbols or cell.least == 0:
            return False
        shared = any(other.direction and other.greatest == cell.least and low in other[:2] for other in cells)
        return shared and in_a_statistic(cell, level, Segment(self.x, cell.lower, cell.upper, self.oracle)) is not None

    def _needs_no_cases(self, cell: Cell, level: Level, segment: Segment) -> bool:
        """Whether one formula serves for all u, because logit(0) and logit(1) are the infinite ends."""
        u = level.threshold
        if (
            level.odds is None
            or not u.free_symbols
            or self.solver.discrete
            or (cell.least, cell.greatest) != (0, sp.oo)
        ):
            return False
        in_range = all(self.oracle.proves(relation(u, sign, end)) for sign, end in ((">=", 0), ("<=", 1)))
        return in_range and in_a_statistic(cell, level, segment) is not None

    def _same_level(self, level: Level) -> Level:
        """Where single points count, levels that are equal in this case must give the very same root."""
        for _, other in self.roots.values() if self.exact else ():
            if other.odds == level.odds and self.oracle.sign(other.threshold - level.threshold) == 0:
                return other
        return level

    def _less(self, first: sp.Expr, second: sp.Expr) -> bool:
        if first in self.roots and second in self.roots and self.roots[first][0] == self.roots[second][0]:
            (cell, one), (_, other) = self.roots[first], self.roots[second]
            low, high = (one.threshold, other.threshold)[:: cell.direction]
            return not self.oracle.proves(relation(low, ">=", high)) and self.oracle.holds(relation(low, "<=", high))
        if any(root.free_symbols for root in sp.Tuple(first, second).atoms(Root)):
            raise NoClosedForm("the order of two implicit boundaries depends on the parameters")
        return self.oracle.less(first, second)

    def _at(self, point: sp.Expr, points: list, contest: Contest, cells: tuple, runs: tuple[Run, ...]) -> bool | None:
        place, discrete = points.index(point), self.solver.discrete
        if not self.exact or point.is_infinite or (place in (0, len(points) - 1) and not discrete):
            return None
        for run in runs:
            if points.index(run.lower) < place < points.index(run.upper):
                return run.holds
        if any(before.upper == point and before.meets(after) for before, after in pairwise(runs)):
            return contest.sign == ">="
        limits = {cell.end for cell in cells if cell.upper == point} | {
            cell.start for cell in cells if cell.lower == point
        }
        # Where the support of a count ends, its mass is in neither limit or in only one.
        is_an_edge = discrete and point in self.solver.edges and len(self.solver.edges) > 2
        if len(limits) == 1 and not is_an_edge and (value := limits.pop()) is not sp.nan:
            return _on_the_scale_of(cells, contest.level).is_passed(value, contest.sign, self.oracle)
        there = substitute(contest.comparison, {self.x: point})
        return self.oracle.holds(there) if there.free_symbols else truth(there)


def _holds(event: sp.Basic, truths: dict[Relational, bool]) -> bool:
    if isinstance(event, sp.And | sp.Or):
        return (all if isinstance(event, sp.And) else any)(_holds(part, truths) for part in event.args)
    if isinstance(event, Relational):
        return truths[event] if event in truths else not truths[negation(event)]
    return bool(event.func(*(_holds(part, truths) for part in event.args)) if event.args else event)


def _on_the_scale_of(cells: Sequence[Cell], level: Level) -> Level:
    values = sp.Tuple(*(value for cell in cells for value in (cell.start, cell.end)))
    has_atoms = any(cell.direction == 0 and cell.start not in (0, sp.oo, sp.nan) for cell in cells)
    is_implicit = values.has(Root) and not values.free_symbols
    return level._replace(in_logs=is_implicit and not has_atoms and bool(level.ratio.free_symbols))


def contests_in(events: Sequence[sp.Basic], known: Sequence[Contest]) -> list[Contest]:
    """The contests that the events mention."""
    used = {part for event in events for part in comparisons(event)}
    return [contest for contest in known if {contest.comparison, negation(contest.comparison)} & used]
