"""Rules for the slope, the height and the area of an ROC curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import sympy as sp

from symreject.checker.core.context import Context
from symreject.checker.core.crossings import between, require_monotone
from symreject.checker.core.layouts import in_each_case
from symreject.checker.core.regions import is_in_table, require_density
from symreject.checker.core.rule import Rule, Unproved
from symreject.checker.core.smoothness import is_abstract, is_continuous
from symreject.formula.domains import domain
from symreject.formula.nodes import Integral, Root
from symreject.formula.trees import all_of, build, relation, substitute
from symreject.laws.events import IntegralWhere, ListedWhere, OverEvent, Roc, RocOfCounts, Slope, SpaceWhere
from symreject.laws.law import Law
from symreject.laws.pairs import chance_below


def _inside_unit(u: sp.Expr) -> sp.Basic:
    return all_of(relation(u, ">"), relation(u, "<", 1))


def _require_posterior(context: Context, rates: Sequence[sp.Expr], u: sp.Symbol, odds: sp.Expr) -> None:
    """Show that the rates are the totals of f1 and f2 >= 0 over {p > u}, where p = odds f1/(odds f1 + f2)."""
    tpr, fpr = rates
    if not (isinstance(tpr, OverEvent) and fpr == tpr.where(tpr.event, fpr.body)):
        raise Unproved("the rates are not totals over one region")
    event, outside = tpr.event, sp.Tuple(tpr.body, fpr.body, odds, *tpr.args[1:])
    is_threshold = isinstance(event, sp.Gt) and event.rhs == u and not event.lhs.has(u)
    if not is_threshold or outside.has(u) or odds.has(*tpr.bound_symbols):
        raise Unproved("the region is not that of a threshold")
    context.require(relation(odds, ">"))
    if isinstance(tpr, ListedWhere):
        places = [(context, {tpr.variable: outcome}) for outcome in tpr.args[2:]]
    else:
        point = {v: sp.Dummy(v.name, real=True) for v in tpr.bound_symbols}
        places = [(context.assuming(*(substitute(bound, point) for bound in tpr.bounds)), point)]
    for here, point in places:
        f1, f2, p = (substitute(part, point) for part in (tpr.body, fpr.body, event.lhs))
        claims = relation(f1, ">="), relation(f2, ">="), relation(p, "==", odds * f1 / (odds * f1 + f2))
        if (f1, f2) != (0, 0) and not all(map(here.establishes, claims)):
            raise Unproved("the score is not the posterior of two densities")


@dataclass(frozen=True)
class ShellSqueeze(Rule):
    """The slope at u is `ratio`(u), if `ratio` is continuous and ratio(a) f2 <= f1 <= ratio(b) f2 where a < p <= b.

    Integrating over that shell bounds the slope of the chord from a to b, and the shell then shrinks to u.
    """

    name = "the squeeze theorem"
    slope: Slope
    odds: sp.Expr
    ratio: sp.Expr
    example: sp.Basic = sp.true

    def conclude(self, context: Context) -> sp.Basic:
        v, u = self.slope.variable, self.slope.point
        _require_posterior(context, self.slope.parts, v, self.odds)
        context.require(_inside_unit(u))
        a, b, f1, f2 = sp.symbols("a b f_1 f_2", real=True, cls=sp.Dummy)
        low, high = (substitute(self.ratio, {v: end}) for end in (a, b))
        ends = context.assuming(_inside_unit(a), _inside_unit(b))
        ends.require(all_of(*domain(low)))
        if not is_continuous(self.ratio, v):
            raise Unproved("the ratio may jump")
        p = self.odds * f1 / (self.odds * f1 + f2)
        shell = ends.assuming(f1 >= 0, f2 >= 0, f1 + f2 > 0, relation(a, "<", p), relation(p, "<=", b))
        shell.require(all_of(relation(low * f2, "<=", f1), relation(f1, "<=", high * f2)))
        context.cite("monotonicity of the integral")
        if is_abstract(self.slope):
            context.state("positive mass", f"every neighbourhood of {u} has positive probability under p(X)")
        return relation(self.slope, "==", substitute(self.ratio, {v: u}))


def _worked_out(context: Context, rate: sp.Expr, u: sp.Symbol, proof: Sequence[Rule]) -> sp.Expr:
    """What a chain of rules shows the rate to be, at every u between 0 and 1."""
    # A declared sign, such as positive, holds on the whole of (0, 1) or would contradict it.
    if u.is_integer or u.is_nonpositive or u.is_rational is not None:
        raise Unproved("the threshold cannot move freely")
    anywhere = context.with_only(h for h in context.hypotheses if u not in h.free_symbols).assuming(_inside_unit(u))
    for rule in proof:
        conclusion = anywhere.apply(rule)
        if not isinstance(conclusion, sp.Eq) or conclusion.lhs != rate:
            raise Unproved("the rules do not form a chain")
        rate = conclusion.rhs
    return rate


@dataclass(frozen=True)
class SlopeOfRates(Rule):
    """The slope of a curve is the ratio of the derivatives of its coordinates, where that is defined."""

    name = "the slope of a parametric curve"
    slope: Slope
    proofs: tuple[tuple[Rule, ...], ...]

    def conclude(self, context: Context) -> sp.Basic:
        u = self.slope.variable
        if self.slope.point != u:
            raise Unproved("the slope is taken at another point")
        context.require(_inside_unit(u))
        rise, run = (_worked_out(context, *pair) for pair in zip(self.slope.parts, (u, u), self.proofs, strict=True))
        quotient = sp.Derivative(rise, u) / sp.Derivative(run, u)
        if context.reduce(quotient).has(sp.Derivative):
            raise Unproved("the rates may have no derivative")
        context.require(all_of(*domain(quotient)))
        return relation(self.slope, "==", quotient)


class Trend(NamedTuple):
    """The logarithm of the likelihood ratio between each two `points`, with the way in which it moves there."""

    points: tuple[sp.Expr, ...]
    scores: tuple[sp.Expr, ...]
    directions: tuple[int, ...]

    @property
    def direction(self) -> int:
        return 1 if 1 in self.directions else -1


def monotone_roc(node: Roc, laws: Sequence[Law], direction: int) -> sp.Expr:
    """The value of the node if the likelihood ratio never falls (`direction` 1), or never rises."""
    (first, second), a, y = laws, node.rate, sp.Dummy("y", real=True)

    def tpr(cut: sp.Expr) -> sp.Expr:
        return (first.sf if direction > 0 else first.cdf)(cut, first.inside(cut))

    lower, upper = second.support
    if node.order == 1 and a == 1:
        known = chance_below(*laws[::-direction])
        return Integral(tpr(y) * second.density(y), y, lower, upper) if known is None else known
    cut = second.quantile(1 - a if direction > 0 else a)
    if node.order == 0:
        return tpr(cut)
    return Integral(tpr(y) * second.density(y), y, *((cut, upper) if direction > 0 else (lower, cut)))


def _require_a_rate(context: Context, node: Roc) -> None:
    context.require(sp.true if node.rate == node.order == 1 else _inside_unit(node.rate))


def _require_distribution_function(context: Context, law: Law, t: sp.Symbol) -> None:
    """That the law's formulas for its two tails are right inside its support."""
    if law.discrete:
        raise Unproved("the law has no density")
    if is_in_table(law):
        context.cite("the table of distribution functions")
        return
    (lower, upper), y = law.support, sp.Dummy("y", real=True)
    below, above = (tail(t, law.inside(t)) for tail in (law.cdf, law.sf))
    claims = [(Integral(law.density(y), y, lower, t), below), (Integral(law.density(y), y, t, upper), above)]
    for left, right in (*claims, (below + above, 1)):
        between(context, t, lower, upper).require(relation(left, "==", right))


@dataclass(frozen=True)
class MonotoneRatio(Rule):
    """If the likelihood ratio is monotone, the ROC curve is that of a threshold on x. Each leaf is a `Trend`."""

    name = "the Neyman–Pearson lemma"
    converges = True
    node: Roc
    value: sp.Expr
    laws: tuple[Law, Law]
    cases: Any

    def conclude(self, context: Context) -> sp.Basic:
        t, ends = sp.Dummy("x", real=True), self.laws[0].support
        for body, law in zip(self.node.parts, self.laws, strict=True):
            require_density(context, body, self.node.variable, [law])
            _require_distribution_function(context, law, t)
        if type(self.node) is not Roc or self.laws[1].support != ends:
            raise Unproved("the laws must share their support")
        _require_a_rate(context, self.node)

        def check(case: Context, trend: Trend) -> None:
            scores = [substitute(score, {self.node.variable: t}) for score in trend.scores]
            if (trend.points[0], trend.points[-1]) != ends or -trend.direction in trend.directions:
                raise Unproved("the cells do not fit")
            for cell, score, direction in zip(pairwise(trend.points), scores, trend.directions, strict=True):
                case.require(relation(cell[0], "<", cell[1]))
                inside, (f1, f2) = between(case, t, *cell), (law.density(t) for law in self.laws)
                inside.require(all_of(relation(f2, ">"), relation(f1, "==", sp.exp(score, evaluate=False) * f2)))
                if score.has(t):
                    require_monotone(case, score, t, cell, direction)
            for point, pair in zip(trend.points[1:-1], pairwise(scores), strict=True):
                case.require(relation(substitute(pair[0], {t: point}), "==", substitute(pair[1], {t: point})))
            found = monotone_roc(self.node, self.laws, trend.direction)
            if found != self.value and not case.proves(relation(found, "==", self.value)):
                raise Unproved("the formula is not that of the curve")

        in_each_case(context, self.cases, check)
        return relation(self.node, "==", self.value)


def roc_from_rate(node: Roc, fpr: sp.Expr, u: sp.Symbol, meets: sp.Expr | None = None) -> sp.Expr:
    """The value of the node from FPR(u) at equal priors, where the ratio is cut at m = u/(1 - u).

    The curve is the least of its supporting lines, so its height at a is 1 - ∫ max(FPR - a, 0) dm. `meets` is the u
    at which FPR falls past a.
    """
    a, stretch = node.rate, 1 / (1 - u) ** 2
    if node.order == 1 and a == 1:
        return 1 - Integral(fpr**2 * stretch, u, 0, 1) / 2
    meets = Root(fpr - a, u, 0, 1) if meets is None else meets
    if node.order == 0:
        return 1 - Integral((fpr - a) * stretch, u, 0, meets)
    return a - Integral(a * (fpr - a / 2) * stretch, u, 0, meets) - Integral(fpr**2 * stretch, u, meets, 1) / 2


@dataclass(frozen=True)
class SupportingLines(Rule):
    """The height and area of any ROC curve, from its false positive rate. See `roc_from_rate`."""

    name = "an ROC curve is the least of its supporting lines"
    converges = True
    node: Roc
    rates: tuple[OverEvent, OverEvent]
    u: sp.Symbol
    proof: tuple[Rule, ...]
    laws: tuple[Law, Law]

    def conclude(self, context: Context) -> sp.Basic:
        node, (tpr, fpr) = self.node, self.rates
        on_the_line = type(node) is Roc and isinstance(tpr, IntegralWhere)
        if not on_the_line or tpr.variable != node.variable or node.has(self.u):
            raise Unproved("the rates are not those of this curve")
        for body, rate, law in zip(node.parts, self.rates, self.laws, strict=True):
            require_density(context, body, node.variable, [law])
            require_density(context, rate.body, node.variable, [law], rate.args[2:])
            ends = zip((rate.lower, law.support[1]), (law.support[0], rate.upper), strict=True)
            context.require(all_of(*(relation(low, "<=", high) for low, high in ends if low != high)))
        _require_posterior(context, (tpr, fpr), self.u, sp.S.One)
        if tpr.event.lhs != (tpr.body / 2) / (tpr.body / 2 + fpr.body / 2):
            # An equal formula could have no value on a part of the line, which the rates would then leave out.
            raise Unproved("the score is not written as the posterior at equal priors")
        _require_a_rate(context, node)
        formula = _worked_out(context, fpr, self.u, self.proof)
        if formula.has(Root) or not all(map(context.assuming(_inside_unit(self.u)).algebra.decides, domain(formula))):
            context.state("definedness", "the formula of the false positive rate has a value at every threshold")
        return relation(node, "==", roc_from_rate(node, formula, self.u))


@dataclass(frozen=True)
class PairedOutcomes(Rule):
    """With finitely many outcomes, AUC = 1 - ½ Σ Σ min(f1(j) f2(k), f1(k) f2(j))."""

    name = "an ROC curve is the least of its supporting lines"
    node: RocOfCounts
    outcomes: tuple[sp.Expr, ...]

    @property
    def masses(self) -> list[list[sp.Expr]]:
        return [[substitute(part, {self.node.variable: k}) for part in self.node.parts] for k in self.outcomes]

    @property
    def value(self) -> sp.Expr:
        masses = self.masses
        products = ((one[0] * other[1], other[0] * one[1]) for one, other in combinations(masses, 2))
        least = (min(pair) if all(p.is_Rational for p in pair) else build(sp.Min, *pair) for pair in products)
        return 1 - sp.Add(*least) - sp.Add(*(f1 * f2 for f1, f2 in masses)) / 2

    def conclude(self, context: Context) -> sp.Basic:
        distinct = {outcome for outcome in self.outcomes if outcome.is_Integer}
        if (self.node.rate, self.node.order) != (1, 1) or len(distinct) != len(self.outcomes):
            raise Unproved("the rule gives the whole area, from distinct outcomes")
        for column in zip(*self.masses, strict=True):
            context.require(all_of(relation(sp.Add(*column), "==", 1), *(relation(mass, ">=") for mass in column)))
        return relation(self.node, "==", self.value)


@dataclass(frozen=True)
class TwoDraws(Rule):
    """The chance that one draw exceeds another, for a pair of laws in the table."""

    name = "the table of distribution functions"
    node: SpaceWhere
    laws: tuple[Law, Law]

    def conclude(self, context: Context) -> sp.Basic:
        (x, y), (first, second) = self.node.bound_symbols, self.laws
        known = chance_below(second, first) if all(map(is_in_table, self.laws)) else None
        if known is None or self.node.parts != (first.pdf(x) * second.pdf(y), relation(x, ">", y)):
            raise Unproved("the table has no such entry")
        if {x, y} & (first.free_symbols | second.free_symbols):
            raise Unproved("a parameter has the name of a draw")
        context.require(all_of(*first.assumptions, *second.assumptions))
        return relation(self.node, "==", known)
