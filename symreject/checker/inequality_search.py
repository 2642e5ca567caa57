"""Choosing rules for a transcendental inequality. A plan is proposed only if it looks right at sample points."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import sympy as sp
from flint import arb, ctx
from sympy.core.relational import Relational

from symreject.checker.core.context import Context
from symreject.checker.core.inequalities import Cases, Concave, Lemma, Logarithms, Monotone, Subdivision
from symreject.checker.core.ring import Atom, Ratio
from symreject.checker.core.rule import Rule, Unproved
from symreject.checker.core.script import Comparison
from symreject.checker.core.theorem import is_concrete
from symreject.checker.points import Sampler, bounds
from symreject.formula.balls import Evaluator, NoValue
from symreject.formula.domains import OPERATORS
from symreject.formula.pieces import BRANCHING, STEPPED, branches
from symreject.formula.trees import comparisons, negation, relation, subterms

_MOST_DEPTH, _POINTS, _MOST_PLANS = 6, 24, 3
_BITS = 200
_FAR = 2**20
_ALONG = [arb(share) for share in (0.001, 0.1, 0.3, 0.5, 0.7, 0.9, 0.999)]


def propose(context: Context, goal: sp.Basic) -> Iterator[Rule]:
    depth = len(context.session.goals)
    if depth > _MOST_DEPTH or goal.has(*OPERATORS):
        return
    with suppress(Unproved):
        pairs = [pair for s in (goal, *context.hypotheses) for c in comparisons(s) if (pair := _as_pair(context, c))]
        if pairs:
            yield Logarithms(tuple(dict.fromkeys(pairs)))
        if isinstance(goal, Relational) and is_concrete(goal):
            yield from _Planner(context, goal, depth).plans()


def _is_transcendental(atom: Atom) -> bool:
    return bool(atom.args and atom.expr.free_symbols) and atom.label != "parity"


def _as_pair(context: Context, comparison: Relational) -> tuple[sp.Expr, sp.Expr] | None:
    """The comparison as one of two positive products, if some exponential would then disappear into a logarithm."""
    clause = context.algebra.clause(comparison)
    if not isinstance(clause, Comparison):
        return None
    ring, top = context.algebra.ring, clause.value.top
    for atom in clause.value.atoms:
        if atom.label is sp.exp and _is_transcendental(atom):
            without = Ratio(ring, top % ring.variable(atom))
            parts = [clause.value - without, -without]
            if len({exponents[-1 - atom.index] for exponents in top.monoms()}) == 2:
                for turn in (1, -1):
                    if all(context.algebra.shows(part * turn, ">") for part in parts):
                        return (parts[0] * turn).factored(), (parts[1] * turn).factored()
    return None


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
        symbols = sorted(self.gap.free_symbols, key=sp.default_sort_key)
        forms = list(dict.fromkeys(self._forms(clause.value)))
        slopes = [(g, x, self._slope(g, x)) for g in forms for x in symbols if x in g.free_symbols]
        # A slope with fewer transcendental terms is nearer to something that z3 decides.
        slopes = sorted((s for s in slopes if s[2] is not None), key=lambda s: _hardness(s[2]))
        yield from islice((rule for g, x, slope in slopes for rule in self._monotone(g, x, slope)), _MOST_PLANS)
        if self.sign == "==":
            yield from islice(self._splits(slopes), 1)
            return
        yield from islice((rule for g, x, slope in slopes for rule in self._concave(g, x, slope)), 1)
        if pair := _as_pair(self.context, relation(self.gap, self.sign)):
            for a, b in (pair, pair[::-1]):
                if self.depth < 3 and self._looks(a - b) and all(self.context.proves(relation(z, ">")) for z in pair):
                    yield Logarithms(((a, b),), relation(self.context.simplified(sp.log(a) - sp.log(b)), self.sign))
        box = tuple((x, *self.sampler.range(x, {})) for x in symbols)
        if len(box) <= 3 and all(end is not None for side in box for end in side):
            yield Subdivision(self.goal, box)
        if self.depth < 4:
            yield from islice(self._splits(slopes), 3 if self.depth < 3 else 1)

    def _forms(self, top: Ratio) -> Iterator[sp.Expr]:
        """Positive multiples of the gap in which one function stands alone, so that its derivative removes it."""
        ring = self.algebra.ring
        for atom in filter(_is_transcendental, top.atoms):
            variable = ring.variable(atom)
            highest = top.top // variable ** top.top.degrees()[-1 - atom.index]
            divisors = [highest, variable * highest, top.top % variable] if atom.label is sp.exp else [highest]
            for divisor in (Ratio(ring, d) * turn for d in divisors for turn in (1, -1) if d):
                if self.algebra.shows(divisor, ">"):
                    yield (top / divisor).expression()
        yield self.gap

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
            moving = [atom for atom in factor.atoms if x in atom.expr.free_symbols]
            if len(moving) == 1 and len(factor.top) > 1:
                (atom,), z = moving, sp.Dummy("z")
                degree = factor.top.degrees()[-1 - atom.index]
                rest = Ratio(factor.ring, factor.top % factor.ring.variable(atom))
                lead = (factor - rest) / Ratio(factor.ring, factor.ring.variable(atom)) ** int(degree)
                value = (-rest / lead).expression() ** sp.Rational(atom.scale, degree)
                inverse = {x: z, sp.log(x): sp.exp(z), sp.exp(x): sp.log(z)}.get(atom.expr)
                if inverse is not None and x not in value.free_symbols and not value.has(sp.I):
                    yield from (
                        inverse.subs(z, s * value) for s in ((1, -1) if degree == 2 and atom.expr == x else (1,))
                    )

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
        for anchor in dict.fromkeys(anchors):
            plan = self._from_anchor(g, x, slope.expression(), anchor)
            if plan:
                yield plan

    def _from_anchor(self, g: sp.Expr, x: sp.Symbol, slope: sp.Expr, anchor: sp.Expr) -> Rule | None:
        starts, nears, rising, falling = [], [], [], []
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
        """Cases at a kink or a turning point; in one variable, also to part the tails or the two ends."""
        tests = [
            s for n in subterms(self.gap) if isinstance(n, BRANCHING) for _, c in branches(n) for s in comparisons(c)
        ]
        tests += [relation(x, "<=", turn) for _, x, slope in slopes for turn in self._turning_points(x, slope)]
        if len(self.gap.free_symbols) == 1:
            (x,) = self.gap.free_symbols
            low, high = self.sampler.range(x, {})
            if low is None or high is None:
                cuts = [0] if low is high else [high - 2, high - 10] if low is None else [low + 2, low + 10]
            else:
                cuts = [(low + high) / 2]
            tests += [relation(x, "<=", cut) for cut in cuts]
        for test in dict.fromkeys(tests):
            if not test.has(sp.I, sp.nan, sp.zoo) and not any(map(self.context.proves, (test, negation(test)))):
                yield Cases(self.goal, (test, negation(test)))


def _hardness(slope: Ratio) -> tuple[int, int]:
    if slope == 0:
        return 0, 0
    mixed = [
        factor for factor, k in slope.factors()[1] if k > 0 and (len(factor.top) > 1 or factor.atoms[0].signs != {1})
    ]
    return len({atom for factor in mixed for atom in factor.atoms if _is_transcendental(atom)}), sum(
        len(f.top) for f in mixed
    )
