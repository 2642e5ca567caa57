"""Rules for inequalities that are not polynomial."""

from contextlib import suppress
from dataclasses import dataclass

import sympy as sp
from flint import arb, ctx

from symreject.checker.core.context import Context
from symreject.checker.core.facts import facts_of_pair
from symreject.checker.core.rule import Rule, Unproved
from symreject.checker.core.signs import declared_comparisons
from symreject.checker.core.smoothness import is_concrete, is_continuous
from symreject.formula.abstract import Abstract
from symreject.formula.balls import Evaluator, NoValue, exact
from symreject.formula.domains import OPERATORS, domain
from symreject.formula.expectation import Moment, Random
from symreject.formula.nodes import Integral
from symreject.formula.records import same_sign
from symreject.formula.trees import all_of, any_of, map_children, relation, scope_of, substitute, subterms

_MOST_BOXES = 4000
_NUMBERS = (sp.Indexed, Random, Abstract, Moment, sp.Sum, sp.Product, Integral, sp.Trace, sp.Determinant)


def _require(context: Context, statement: sp.Basic) -> None:
    """Like `Context.require`, and refusing a limit or derivative that stays, since it may not exist."""
    if context.reduce(statement).has(sp.Limit, sp.Derivative):
        raise Unproved("a limit or a derivative could not be worked out")
    context.require(statement)


def _continuous_on(context: Context, expr: sp.Expr, t: sp.Symbol, *interval: sp.Basic) -> None:
    if not is_continuous(expr, t):
        raise Unproved(f"{expr} may jump")
    context.assuming(*interval).require_in_turn(domain(expr))


@dataclass(frozen=True)
class Lemma(Rule):
    """A statement that is proved by itself first."""

    name = ""
    statement: sp.Basic

    def conclude(self, context: Context) -> sp.Basic:
        context.require(self.statement)
        return self.statement


@dataclass(frozen=True)
class Together(Rule):
    """The conclusions of those of some rules that apply."""

    name = ""
    rules: tuple[Rule, ...]

    def conclude(self, context: Context) -> sp.Basic:
        found = []
        for rule in self.rules:
            with suppress(Unproved):
                found.append(context.apply(rule))
        return all_of(*found)


@dataclass(frozen=True)
class Cases(Rule):
    """The goal holds in each of some cases that cover everything."""

    name = ""
    goal: sp.Basic
    cases: tuple[sp.Basic, ...]

    def conclude(self, context: Context) -> sp.Basic:
        context.require(any_of(*self.cases))
        if not all(context.assuming(case).establishes(self.goal) for case in self.cases):
            raise Unproved("a case is left open")
        return self.goal


@dataclass(frozen=True)
class Generalised(Rule):
    """What holds for any numbers holds for entries of data, sums, moments and values of unspecified functions."""

    name = ""
    goal: sp.Basic

    def conclude(self, context: Context) -> sp.Basic:
        names = {node: sp.Dummy(real=True) for node in unspecified_numbers(self.goal)}

        def plain(expr: sp.Basic) -> sp.Basic:
            return names.get(expr, expr) if _is_closed(expr) else map_children(expr, plain)

        known = (*context.hypotheses, *(fact for node in names for fact in declared_comparisons(node)))
        if not context.with_only(filter(is_concrete, map(plain, known))).establishes(plain(self.goal)):
            raise Unproved("it was not shown for any numbers")
        return self.goal


def _is_closed(node: sp.Basic) -> bool:
    return isinstance(node, (*_NUMBERS, *OPERATORS)) or scope_of(node) is not None


def unspecified_numbers(expr: sp.Basic) -> list[sp.Expr]:
    """The outermost parts that are finite numbers, but that values for the symbols would not fix."""
    return [node for node in subterms(expr, closed=_is_closed) if isinstance(node, _NUMBERS) and not is_concrete(node)]


@dataclass(frozen=True)
class Logarithms(Rule):
    """Pairs of positive quantities compare as their logarithms do. With a `goal`, that is then searched for."""

    name = "monotonicity of the logarithm"
    pairs: tuple[tuple[sp.Expr, sp.Expr], ...]
    goal: sp.Basic = sp.true

    def conclude(self, context: Context) -> sp.Basic:
        for pair in self.pairs:
            context.require(all_of(*(relation(side, ">") for side in pair)))
        context.require(self.goal)
        return all_of(self.goal, *(same_sign(a - b, sp.log(a) - sp.log(b)) for a, b in self.pairs))


@dataclass(frozen=True)
class Compared(Rule):
    """Calls of a monotone function compare as their arguments do."""

    name = "monotonicity"
    pairs: tuple[tuple[sp.Expr, sp.Expr], ...]

    def conclude(self, context: Context) -> sp.Basic:
        return all_of(*(fact for pair in self.pairs for fact in facts_of_pair(*pair)))


@dataclass(frozen=True)
class Monotone(Rule):
    """`expr sign 0`, as it is so at the anchor and `expr` does not fall on the way from there.

    The sign is ">", ">=" or "==". With `as_limit`, the anchor is approached and may be infinite. With `rising`, the
    slope is strict, so for ">" it is enough that `expr` is not negative at the anchor.
    """

    name = "the mean value theorem"
    expr: sp.Expr
    sign: str
    variable: sp.Symbol
    anchor: sp.Expr
    as_limit: bool = False
    rising: bool = False

    def conclude(self, context: Context) -> sp.Basic:
        x, anchor, t = self.variable, self.anchor, sp.Dummy("t", real=True)
        if self.sign not in (">", ">=", "==") or (self.rising and self.sign != ">"):
            raise Unproved("the rule does not give this sign")
        along, weak = substitute(self.expr, {x: t}), self.sign.replace(">=", ">").replace(">", ">=")
        if anchor.is_finite is not False:
            context.require_in_turn(domain(anchor))
            if not context.proves(relation(x, "!=", anchor)):
                _require(context.assuming(relation(x, "==", anchor)), relation(self.expr, self.sign))
        for side, beyond in ((1, "<"), (-1, ">")):
            if anchor == side * sp.oo or context.proves(relation(x, beyond + "=", anchor)):
                continue
            here = context.assuming(relation(anchor, beyond, x))
            after = relation(anchor, beyond + ("" if self.as_limit else "="), t)
            _continuous_on(here, along, t, after, relation(t, beyond + "=", x))
            if anchor.is_infinite and not self.as_limit:
                raise Unproved("an infinite anchor can only be approached")
            start = (
                sp.Limit(along, t, anchor, "+" if side > 0 else "-")
                if self.as_limit
                else substitute(along, {t: anchor})
            )
            _require(here, relation(start, weak if self.rising else self.sign))
            inside = here.assuming(relation(anchor, beyond, t), relation(t, beyond, x), *domain(along))
            _require(inside, relation(side * sp.Derivative(along, t), ">" if self.rising else weak))
        return relation(self.expr, self.sign)


@dataclass(frozen=True)
class Concave(Rule):
    """A concave function that is not negative at the two ends of an interval is not negative between them."""

    name = "concavity"
    expr: sp.Expr
    variable: sp.Symbol
    lower: sp.Expr
    upper: sp.Expr
    strictly: bool = False

    def conclude(self, context: Context) -> sp.Basic:
        t, within = sp.Dummy("t", real=True), "<" if self.strictly else "<="
        along = substitute(self.expr, {self.variable: t})
        context.require(
            all_of(relation(self.lower, within, self.variable), relation(self.variable, within, self.upper))
        )
        _continuous_on(context, along, t, relation(self.lower, "<=", t), relation(t, "<=", self.upper))
        for end in (self.lower, self.upper):
            _require(context, relation(substitute(along, {t: end}), ">="))
        inside = context.assuming(relation(self.lower, "<", t), relation(t, "<", self.upper), *domain(along))
        _require(inside, relation(sp.Derivative(along, (t, 2)), within))
        return relation(self.expr, ">" if self.strictly else ">=")


@dataclass(frozen=True)
class Subdivision(Rule):
    """An inequality holds on a box, by ball arithmetic on smaller and smaller parts of it."""

    name = "interval subdivision"
    goal: sp.Basic
    box: tuple[tuple[sp.Symbol, sp.Rational, sp.Rational], ...]

    def conclude(self, context: Context) -> sp.Basic:
        context.require(all_of(*(all_of(relation(lo, "<=", s), relation(s, "<=", hi)) for s, lo, hi in self.box)))
        symbols = [symbol for symbol, _, _ in self.box]
        filters = [h for h in context.hypotheses if h.free_symbols <= {*symbols} and not h.has(*OPERATORS)]
        gap = self.goal.gts - self.goal.lts
        slopes = self._slopes(context, gap)
        waiting = [([arb(exact(low)).union(arb(exact(high))) for _, low, high in self.box], 0)]
        with ctx.workprec(64):
            for _ in range(_MOST_BOXES):
                balls, depth = waiting.pop()
                part = Evaluator(dict(zip(symbols, balls, strict=True)))
                is_done = _is_certain(part, self.goal, True) or _is_positive_by_slopes(part, gap, slopes)
                if not (is_done or any(_is_certain(part, h, False) for h in filters)):
                    if depth > 24 * len(symbols):
                        break
                    axis = depth % len(symbols)
                    halves = (balls[axis].mid().union(end) for end in (balls[axis].lower(), balls[axis].upper()))
                    waiting += [([*balls[:axis], half, *balls[axis + 1 :]], depth + 1) for half in halves]
                if not waiting:
                    return self.goal
        raise Unproved("the margin is too small for subdivision")

    def _slopes(self, context: Context, gap: sp.Expr) -> dict[sp.Symbol, sp.Expr] | None:
        """The gradient, valid wherever the gap's domain is open around the point; None if there may be a kink."""
        fresh = {symbol: sp.Dummy(real=True) for symbol, _, _ in self.box}
        moved = substitute(gap, fresh)
        anywhere = context.with_only(domain(moved))
        slopes = {symbol: anywhere.reduce(sp.Derivative(moved, t)) for symbol, t in fresh.items()}
        if not all(is_continuous(moved, t) for t in fresh.values()) or sp.Tuple(*slopes.values()).has(
            *OPERATORS, sp.Piecewise
        ):
            return None
        return {symbol: substitute(slope, {t: s for s, t in fresh.items()}) for symbol, slope in slopes.items()}


def _is_certain(evaluator: Evaluator, statement: sp.Basic, truth: bool) -> bool:
    try:
        return evaluator.holds(statement) is truth
    except NoValue:
        return False


def _is_positive_by_slopes(part: Evaluator, gap: sp.Expr, slopes: dict[sp.Symbol, sp.Expr] | None) -> bool:
    """The mean value form, whose excess shrinks with the square of the width."""
    if slopes is None:
        return False
    try:
        part(gap)
        centre = Evaluator({symbol: ball.mid() for symbol, ball in part.point.items()})
        return centre.ball(gap) + sum(part(slope) * (part(s) - centre(s)) for s, slope in slopes.items()) > 0
    except NoValue:
        return False
