"""Choosing rules for a transcendental inequality. A plan is proposed only if it looks right at sample points."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import sympy as sp
from flint import arb, ctx
from sympy.core.relational import Relational

from symreject.checker.core.context import Context
from symreject.checker.core.evidence import Point
from symreject.checker.core.inequalities import (
    Cases,
    Compared,
    Concave,
    Generalised,
    Lemma,
    Logarithms,
    Monotone,
    Subdivision,
    unspecified_numbers,
)
from symreject.checker.core.ring import Atom, Ratio
from symreject.checker.core.rule import Rule, Unproved
from symreject.checker.core.script import Comparison
from symreject.checker.core.smoothness import is_concrete
from symreject.checker.points import Sampler, bounds
from symreject.checker.zeros import as_powers, isolated
from symreject.formula.balls import Evaluator, NoValue, exact
from symreject.formula.domains import OPERATORS
from symreject.formula.pieces import BRANCHING, STEPPED, exclusive_branches
from symreject.formula.records import RECORDS
from symreject.formula.trees import all_of, build, comparisons, negation, relation, substitute, subterms

_MOST_DEPTH, _POINTS, _MOST_PLANS = 6, 24, 3
_BITS = 200
_FAR, _TAIL = 2**20, 8
_ALONG = [arb(share) for share in (0.001, 0.1, 0.3, 0.5, 0.7, 0.9, 0.999)]


def propose(context: Context, goal: sp.Basic) -> Iterator[Rule]:
    depth = len(context.session.goals)
    if depth < _MOST_DEPTH and isinstance(goal, Relational) and not isinstance(goal, sp.Eq):
        numbers = unspecified_numbers(goal)
        calls = (n for n in subterms(goal, closed=numbers.__contains__) if n.func in RECORDS or n.is_Pow)
        if any(call.has(*numbers) and not (call.is_Pow and call.exp.is_Rational) for call in calls):
            yield Generalised(goal)
    if depth > _MOST_DEPTH or goal.has(*OPERATORS):
        return
    with suppress(Unproved):
        pairs = [pair for s in (goal, *context.hypotheses) for c in comparisons(s) if (pair := _as_pair(context, c))]
        if pairs:
            yield Logarithms(tuple(dict.fromkeys(pairs)))
        if known := list(_known_values(context, goal)):
            yield Compared(tuple(known))
        if isinstance(goal, Relational) and is_concrete(goal):
            yield from _Planner(context, goal, depth).plans()


def _is_transcendental(atom: Atom) -> bool:
    return bool(atom.args and atom.expr.free_symbols) and atom.label != "parity"


def _as_pair(context: Context, comparison: Relational) -> tuple[sp.Expr, sp.Expr] | None:
    """The comparison as one of two positive products, if some exponential would then disappear into a logarithm."""
    clause = context.algebra.clause(comparison)
    if not isinstance(clause, Comparison):
        return None
    for factor, _ in clause.value.factors()[1]:
        ring, top = factor.ring, factor.top
        moving = [atom for atom in factor.atoms if _is_transcendental(atom)]
        for atom in moving if all(atom.label in (sp.exp, "radical") for atom in moving) else ():
            if atom.label is sp.exp and len({exponents[-1 - atom.index] for exponents in top.monoms()}) == 2:
                without = Ratio(ring, top % ring.variable(atom))
                for parts in ((factor - without, -without), (without - factor, without)):
                    if all(context.algebra.shows(part, ">") for part in parts):
                        return parts[0].factored(), parts[1].factored()
    return None


def _known_values(context: Context, goal: sp.Basic) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Each monotone call of one symbol, beside the same call at the numbers that the symbol is compared with."""
    stated = [c for s in (goal, *context.hypotheses) for c in comparisons(s)]
    for call in subterms(goal, *context.hypotheses):
        if call.func in RECORDS and RECORDS[call.func].monotone and len(call.free_symbols) == 1 and is_concrete(call):
            (x,) = call.free_symbols
            for number in {side for c in stated if x in c.args for side in c.args if side.is_Rational and side != 0}:
                there = call.func(*(substitute(arg, {x: number}) for arg in call.args), evaluate=False)
                if Point({}).has_value(there):
                    yield call, there


class _Planner:
    def __init__(self, context: Context, goal: Relational, depth: int) -> None:
        self.context, self.goal, self.depth, self.algebra = context, goal, depth, context.algebra
        self.sign = goal.rel_op.replace("<", ">")
        self.gap = goal.rhs - goal.lhs if "<" in goal.rel_op else goal.lhs - goal.rhs
        self.points: list[Evaluator] = []

    def plans(self) -> Iterator[Rule]:
        clause = self.algebra.clause(relation(self.gap, self.sign))
        if not isinstance(clause, Comparison) or not any(map(_is_transcendental, clause.value.atoms)):
            return
        self.sampler = Sampler(
            self.context.with_only(filter(is_concrete, self.context.hypotheses)), self.gap.free_symbols
        )
        for point in islice(self.sampler.points(), _POINTS):
            with ctx.workprec(_BITS), suppress(NoValue):
                self.points.append(point.evaluator(_BITS))
                if not self.points[-1].holds(self.goal):
                    return
        if not self.points:
            return
        if self.sign == "!=":
            yield from (Lemma(relation(self.gap, s)) for s in "><" if self._looks(self.gap * (1 if s == ">" else -1)))
            return
        if node := next((n for n in subterms(self.gap) if isinstance(n, BRANCHING) and n.free_symbols), None):
            yield from dict.fromkeys(Lemma(all_of(*self._by_branches(node, free))) for free in (True, False))
            return
        if (plain := clause.value.expression()).free_symbols < self.gap.free_symbols - self.algebra.definitions.keys():
            # The other symbols stand only in factors of known sign.
            yield Lemma(relation(plain, self.sign))
        symbols = sorted(self.gap.free_symbols, key=sp.default_sort_key)
        forms = list(dict.fromkeys(self._forms(clause.value)))
        # A symbol that an equation fixes cannot move by itself.
        moving = [x for x in symbols if x not in self.algebra.definitions]
        slopes = [(g, x, s) for g in forms for x in moving if x in g.free_symbols and (s := self._slope(g, x))]
        # A slope with fewer transcendental terms is nearer to something that z3 decides.
        slopes.sort(key=lambda s: _hardness(s[2]))
        if slopes and _hardness(slopes[0][2])[0] > 1 and self.sign != "==":
            yield from self._with_a_margin(symbols)
        yield from islice((rule for g, x, slope in slopes for rule in self._monotone(g, x, slope)), _MOST_PLANS)
        if self.sign == "==":
            yield from islice(self._splits(slopes), 1)
            return
        yield from islice((rule for g, x, slope in slopes for rule in self._concave(g, x, slope)), 1)
        if pair := _as_pair(self.context, relation(self.gap, self.sign)):
            for a, b in (pair, pair[::-1]):
                if self.depth < 3 and self._looks(a - b) and all(self.context.proves(relation(z, ">")) for z in pair):
                    yield Logarithms(((a, b),), relation(self.context.simplified(sp.log(a) - sp.log(b)), self.sign))
        if not slopes or _hardness(slopes[0][2])[0] <= 1:
            yield from self._with_a_margin(symbols)
        if self.depth < 4:
            yield from islice(self._splits(slopes), 3 if self.depth < 3 else 1)

    def _with_a_margin(self, symbols: list[sp.Symbol]) -> Iterator[Rule]:
        """Subdivision of a box; on a line, of the part beyond which the margin is plain."""
        box = tuple((x, *self.sampler.range(x, {})) for x in symbols)
        if len(box) > 3 or not self._has_margin():
            return
        if all(end is not None for side in box for end in side):
            yield Subdivision(self.goal, box)
        elif len(box) == 1:
            ((x, low, high),) = box
            cuts = [turn * _TAIL for turn, end in ((-1, low), (1, high)) if end is None]
            far = [self.points[0].at({x: arb(cut * _FAR)}) for cut in cuts]
            tails = [relation(x, ">" if cut > 0 else "<", cut) for cut in cuts]
            is_open = not any(self.context.proves(tail) for tail in tails)
            if is_open and self._looks(self.gap - sp.Rational(1, _FAR), far, strictly=True):
                yield Cases(self.goal, (*tails, all_of(*map(negation, tails))))

    def _has_margin(self) -> bool:
        """Whether the sides seem never to touch, which subdivision needs."""
        ends = [
            p.at({x: exact(e)})
            for p in self.points[:2]
            for x in self.gap.free_symbols
            for e in self.sampler.range(x, {})
            if e is not None
        ]
        return self._looks(self.gap, [*self.points, *ends], strictly=True)

    def _by_branches(self, node: sp.Expr, may_be_free: bool) -> Iterator[sp.Basic]:
        """The goal for each branch; without the branch's condition if that seems not to be needed."""
        for value, when in exclusive_branches(node):
            gap = substitute(self.gap, {node: value})
            is_free = (
                may_be_free and self.sign != "==" and isinstance(node, sp.Abs | sp.Max | sp.Min) and self._looks(gap)
            )
            yield relation(gap, self.sign) if is_free else build(sp.Implies, when, relation(gap, self.sign))

    def _forms(self, top: Ratio) -> Iterator[sp.Expr]:
        """Positive multiples of the gap in which one function stands alone, so that its derivative removes it."""
        ring = self.algebra.ring
        for atom in filter(_is_transcendental, top.atoms):
            variable = ring.variable(atom)
            highest = top.top // variable ** top.top.degrees()[-1 - atom.index]
            divisors = [highest, variable * highest, top.top % variable] if atom.label is sp.exp else [highest]
            for divisor in (Ratio(ring, d) * turn for d in divisors for turn in (1, -1) if d):
                if self.algebra.shows(divisor, ">"):
                    yield self._expanded(top, divisor)
        yield self.gap

    def _expanded(self, top: Ratio, divisor: Ratio) -> sp.Expr:
        """The quotient term by term, so that factors that cancel leave no 0/0 behind."""
        groups: dict[frozenset[Atom], Ratio] = defaultdict(lambda: top.ring.number(0))
        for coefficient, piece in top.terms():
            groups[frozenset(filter(_is_transcendental, piece.atoms))] += piece * coefficient
        return sp.Add(*((part / divisor).factored() for part in groups.values()))

    def _slope(self, g: sp.Expr, x: sp.Symbol) -> Ratio | None:
        if not x.is_Symbol or g.has(*BRANCHING, *STEPPED):
            return None
        try:
            return self.algebra(self.context.reduce(g.diff(x)))
        except Unproved:
            return None

    def _looks(self, expr: sp.Expr, points: list[Evaluator] | None = None, *, strictly: bool = False) -> bool:
        """Whether it seems not to be negative, or to be positive, at each of the points."""
        with ctx.workprec(_BITS):
            try:
                values = [point.ball(expr) for point in (self.points if points is None else points)]
            except NoValue:
                return False
        return all(v > 0 if strictly else not v < 0 for v in values)

    def _turning_points(self, x: sp.Symbol, slope: Ratio) -> Iterator[sp.Expr]:
        for factor, _ in slope.factors()[1] if slope != 0 else ():
            if len(factor.top) > 1:
                with suppress(OverflowError):
                    yield from isolated(as_powers(factor.expression()), x)

    def _monotone(self, g: sp.Expr, x: sp.Symbol, slope: Ratio) -> Iterator[Rule]:
        if self.sign == "==" and slope != 0:
            return
        lows, highs = bounds(x, self.context.hypotheses)
        others = sorted(self.gap.free_symbols - {x}, key=sp.default_sort_key)
        anchors = [
            *self._turning_points(x, slope),
            sp.S.Zero,
            sp.S.One,
            *lows,
            *highs,
            *others,
            sp.S.Half,
            sp.oo,
            -sp.oo,
        ]
        for anchor in (a for a in dict.fromkeys(anchors) if a.free_symbols <= self.gap.free_symbols):
            plan = self._from_anchor(g, x, slope.expression(), anchor)
            if plan:
                yield plan

    def _from_anchor(self, g: sp.Expr, x: sp.Symbol, slope: sp.Expr, anchor: sp.Expr) -> Rule | None:
        starts, nears = [], []
        rising: list[Evaluator] = []
        falling: list[Evaluator] = []
        with ctx.workprec(_BITS):
            for point in self.points:
                try:
                    here = point.ball(x)
                    start = (
                        point(anchor)
                        if anchor.is_finite is not False
                        else (1 + abs(here)) * _FAR * int(sp.sign(anchor))
                    )
                except NoValue:
                    return None
                if here != start:
                    steps = [(start - here) * share for share in _ALONG]
                    if anchor.is_infinite:
                        steps = [(start - here) / _FAR * size for size in (arb(0.01), arb(0.3), 1, 4, 30)]
                    (rising if here > start else falling).extend(point.at({x: (here + step).mid()}) for step in steps)
                    starts.append(point.at({x: start}))
                    nears.append(point.at({x: (start + (here - start) / _FAR**2).mid()}))
        if not (self._looks(slope, rising) and self._looks(-slope, falling)):
            return None
        as_limit = bool(anchor.is_infinite) or not self._looks(g**2, starts)
        if not self._looks(g + sp.Rational(1, 1000) if as_limit else g, nears if as_limit else starts):
            return None
        strict = self.sign == ">" and not self._looks(
            g - sp.Rational(1, 1000) if as_limit else g, nears if as_limit else starts, strictly=True
        )
        return Monotone(g, self.sign, x, anchor, as_limit, strict)

    def _concave(self, g: sp.Expr, x: sp.Symbol, slope: Ratio) -> Iterator[Rule]:
        lows, highs = bounds(x, self.context.hypotheses)
        if lows and highs and self._looks(-slope.expression().diff(x)):
            yield Concave(g, x, lows[-1], highs[-1], self.sign == ">")

    def _splits(self, slopes: list[tuple[sp.Expr, sp.Symbol, Ratio]]) -> Iterator[Rule]:
        """Cases at a turning point; in one variable, also to part the tails or the two ends."""
        tests = [relation(x, "<=", turn) for _, x, slope in slopes for turn in self._turning_points(x, slope)]
        if len(self.gap.free_symbols) == 1:
            (x,) = self.gap.free_symbols
            low, high = self.sampler.range(x, {})
            if low is not None:
                cuts = [low + 2, low + 10] if high is None else [(low + high) / 2]
            else:
                cuts = [0] if high is None else [high - 2, high - 10]
            tests += [relation(x, "<=", cut) for cut in cuts]
        for test in dict.fromkeys(tests):
            if not test.has(sp.I, sp.nan, sp.zoo) and not any(map(self.context.proves, (test, negation(test)))):
                yield Cases(self.goal, (test, negation(test)))


def _hardness(slope: Ratio) -> tuple[int, int, int]:
    if slope == 0:
        return 0, 0, 0
    mixed = [
        factor for factor, k in slope.factors()[1] if k > 0 and (len(factor.top) > 1 or factor.atoms[0].signs != {1})
    ]
    atoms = {atom for factor in mixed for atom in factor.atoms}
    symbols = {symbol for atom in atoms for symbol in atom.expr.free_symbols}
    return sum(map(_is_transcendental, atoms)), len(symbols), sum(len(factor.top) for factor in mixed)
