"""Integrals and sums over the points where a statement holds, and the slope and area of an ROC curve.

These are the definitions that derivations start from. Where no closed form exists they are also the results,
so they evaluate to any precision. Their values are careful estimates, from which nothing is proved or refuted.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq

from symreject.formula.balls import Evaluator, Imprecise, Undefined, Unsupported, as_rational
from symreject.formula.domains import domain
from symreject.formula.nodes import Binder, Indicator
from symreject.formula.pieces import moves_a_jump, smooth_pieces
from symreject.formula.trees import comparisons, relation, substitute
from symreject.laws.law import within
from symreject.laws.numbers import approximate, truth
from symreject.laws.primitives import integral
from symreject.laws.zeros import point_between, sign_changes, where_defined

_MOST_TERMS = 200_000
# All that is known of a probability that has not been worked out.
_ANY_PROBABILITY = arb(0.5, 0.5)


class Estimated(Binder):
    """A binder whose first argument is a tuple of the parts in which its variables are bound."""

    existence = None
    parts = property(lambda self: self.args[0])
    variable = property(lambda self: self.args[1])

    def __new__(cls, parts: Any, variable: Any, *outside: Any) -> sp.Expr:
        return super().__new__(cls, sp.Tuple(*parts), *map(sp.S, (variable, *outside)))

    def enclose(self, evaluator: Evaluator) -> arb:
        if evaluator.rigorous:
            raise Unsupported(f"the value of {type(self).__name__} is an estimate")
        values = {symbol: as_rational(evaluator(symbol)) for symbol in self.free_symbols}
        return substitute(self, values).estimate(Evaluator({}, rigorous=False))

    def estimate(self, evaluator: Evaluator) -> arb:
        """The value, when no symbol is free."""
        raise NotImplementedError

    def _sympystr(self, printer: Any) -> str:
        return f"{type(self).__name__}({', '.join(map(printer._print, (*self.parts, *self.args[1:])))})"


class OverEvent(Estimated):
    """The total of `body` over the points where `event` holds. A point where the event is undefined is left out."""

    body = property(lambda self: self.parts[0])
    event = property(lambda self: self.parts[1])
    always_defined = True
    _operator = r"\int"

    @property
    def bounds(self) -> list[sp.Basic]:
        """That the variable is within its range, if the node has one."""
        return []

    def where(self, event: sp.Basic, body: sp.Expr | None = None) -> sp.Expr:
        """The same total over another event, or of another body."""
        body = self.body if body is None else body
        return sp.S.Zero if event is sp.false or body == 0 else self.func((body, event), *self.args[1:])

    def _latex(self, printer: Any) -> str:
        body = printer._print(self.body)
        body = rf"\left({body}\right)" if self.body.is_Add else body
        differentials = "".join(rf" \, d{printer._print(v)}" for v in self.bound_symbols)
        shown = [printer._print(part) for part in (*self.bounds, self.event) if part is not sp.true]
        place = r"_{\left\{" + r",\ ".join(shown) + r"\right\}}" if shown else ""
        return f"{self._operator}{place} {body}{differentials if self._operator == OverEvent._operator else ''}"


class IntegralWhere(OverEvent):
    """`IntegralWhere((body, event), x, lower, upper)`, on the line."""

    lower = property(lambda self: self.args[2])
    upper = property(lambda self: self.args[3])
    bounds = property(lambda self: within(self.variable, *self.args[2:]))

    def estimate(self, evaluator: Evaluator) -> arb:
        x, total = self.variable, arb(0)
        for lower, upper in self.intervals():
            for value, low, high in _pieces(self.body, x, lower, upper):
                total += evaluator.ball(integral(value, x, low, high, _is_true))
        return total

    def intervals(self) -> list[tuple[sp.Expr, sp.Expr]]:
        """The intervals on which the event holds, when no symbol is free."""
        x, points = self.variable, {self.lower, self.upper}
        for comparison in comparisons(self.event):
            for gap, low, high in _pieces(comparison.lhs - comparison.rhs, x, self.lower, self.upper):
                smooth = () if gap.has(sp.nan, sp.zoo) else where_defined(gap, x, low, high)
                points |= {low, high, *(point for ends in smooth for point in (*ends, *_zeros(gap, x, *ends)))}
        places = {approximate(point, 160): point for point in points}
        found: list[tuple[sp.Expr, sp.Expr]] = []
        for low, high in pairwise(sorted(places)):
            if holds_at(self.event, x, point_between(low, high)):
                start = found.pop()[0] if found and found[-1][1] == places[low] else places[low]
                found.append((start, places[high]))
        return found

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr | None:
        x = self.variable
        gaps = [comparison.lhs - comparison.rhs for comparison in comparisons(self.event)]
        if any(moves_a_jump(part, x, symbol) for part in (self.body, *gaps)) or sp.Tuple(*self.args[2:]).has(symbol):
            return None
        poles = (need.lhs for need in domain(self.event) if isinstance(need, sp.Ne) and need.lhs.is_polynomial(x))
        if any(pole.has(x) and pole.has(symbol) for pole in poles):
            return None
        moving = [(-self.body * gap.diff(symbol) / gap.diff(x), self.event, gap) for gap in gaps if gap.has(symbol)]
        return sp.Add(
            self.where(self.event, self.body.diff(symbol)), *(OverBoundary(m, *self.args[1:]) for m in moving)
        )


class OverBoundary(Estimated):
    """`OverBoundary((body, event, gap), x, lower, upper)`: over the ends of the event's intervals at which `gap`
    is zero, the total of `body` at right ends less that at left ends."""

    def estimate(self, evaluator: Evaluator) -> arb:
        (body, event, gap), x, ends = self.parts, self.variable, self.args[2:]
        zeros = {zero for piece in _pieces(gap, x, *ends) for zero in _zeros(piece[0], x, *piece[1:])}
        intervals = IntegralWhere((body, event), x, *ends).intervals()
        signed = [(side, end) for interval in intervals for side, end in zip((-1, 1), interval, strict=True)]
        return evaluator.ball(sp.Add(*(side * substitute(body, {x: end}) for side, end in signed if end in zeros)))

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        (body, event, gap), x = self.parts, self.variable
        return self.func(
            (body.diff(symbol) - body.diff(x) * gap.diff(symbol) / gap.diff(x), event, gap), *self.args[1:]
        )

    def _latex(self, printer: Any) -> str:
        body, event, gap = map(printer._print, self.parts)
        return rf"\left[{body}\right]_{{\partial \left\{{{event}\right\}},\ {gap} = 0}}"


class ListedWhere(OverEvent):
    """`ListedWhere((body, event), x, *outcomes)`: a sum over the outcomes."""

    _operator = r"\sum"

    def terms(self) -> Iterator[tuple[sp.Expr, sp.Basic]]:
        """The body and the event at each outcome where the body is not plainly 0."""
        for outcome in self.args[2:]:
            body = substitute(self.body, {self.variable: outcome})
            if body != 0:
                yield body, substitute(self.event, {self.variable: outcome})

    def estimate(self, evaluator: Evaluator) -> arb:
        return evaluator.ball(sp.Add(*(body * Indicator(event) for body, event in self.terms())))


class SumWhere(OverEvent):
    """`SumWhere((mass function, event), k, lower, upper)`: a sum over whole numbers."""

    _operator = r"\sum"
    bounds = property(lambda self: within(self.variable, *self.args[2:], closed=True))

    def estimate(self, evaluator: Evaluator) -> arb:
        total, left = arb(0), arb(1)
        for outcome, (mass,) in _until_exhausted([self.body], self.variable, self.args[2]):
            left -= mass
            total += mass if holds_at(self.event, self.variable, sp.Integer(outcome)) else 0
        return total + arb(0, abs(left).upper())


class SpaceWhere(OverEvent):
    """`SpaceWhere((density, event), point)`, over a whole space. The point is a tuple of coordinates, or one symbol
    that stands for them all."""

    def estimate(self, evaluator: Evaluator) -> arb:
        from symreject.laws.quadratic import probability_of_quadratic

        found = probability_of_quadratic(self.body, self.event, self.bound_symbols)
        return _ANY_PROBABILITY if found is None else found


class Slope(Estimated):
    """`Slope((tpr, fpr), v, u)`: the limit of the slope of the chord from u to v, over the v at which fpr differs."""

    point = property(lambda self: self.args[2])

    def estimate(self, evaluator: Evaluator) -> arb:
        centre = approximate(self.point, ctx.prec)
        step = min(centre, 1 - centre) / 2 ** (ctx.prec // 3)
        left, right = (evaluator.at({self.variable: evaluator(centre + side * step)}) for side in (-1, 1))
        rise, run = (right.ball(part) - left.ball(part) for part in self.parts)
        if run.is_zero():
            raise Undefined("the curve stands still")
        return rise / run * arb(1, arb(2) ** (-ctx.prec // 2))

    def _latex(self, printer: Any) -> str:
        return r"\frac{d \operatorname{TPR}}{d \operatorname{FPR}}"


class Roc(Estimated):
    """`Roc((f1, f2), point, a, order)`: the height (order 0) of the ROC curve at the false positive rate a, or the
    area under it up to a (order 1). The curve is that of the likelihood ratio, with chords across its jumps."""

    rate = property(lambda self: self.args[2])
    order = property(lambda self: self.args[3])
    always_defined = True

    def enclose(self, evaluator: Evaluator) -> arb:
        return _ANY_PROBABILITY

    def _latex(self, printer: Any) -> str:
        if self.order == 1 and self.rate == 1:
            return r"\operatorname{AUC}"
        return rf"\operatorname{{{'pAUC' if self.order else 'ROC'}}}\left({printer._print(self.rate)}\right)"


class RocOfCounts(Roc):
    """A `Roc` of two mass functions, with the least whole number that they can take as a last argument."""

    enclose = Estimated.enclose

    def estimate(self, evaluator: Evaluator) -> arb:
        outcomes = [masses for _, masses in _until_exhausted(self.parts, self.variable, self.args[4])]
        edges = sorted(outcomes, key=lambda masses: (masses[1] / sum(masses)).mid())
        room, height, area = evaluator.ball(self.rate), arb(0), arb(0)
        for rise, run in edges:
            width = run.min(room).max(arb(0))
            gain = rise if run.is_zero() else rise * width / run
            room, height, area = room - run, height + gain, area + width * (height + gain / 2)
        missing = sum(abs(1 - sum(column)) for column in zip(*edges, strict=True))
        return (area if self.order else height) + arb(0, missing.upper())  # type: ignore[attr-defined]


def _until_exhausted(masses: Sequence[sp.Expr], k: sp.Symbol, start: sp.Expr) -> Iterator[tuple[int, list[arb]]]:
    """Each possible outcome with its masses, until what is left of every law is lost in rounding."""
    left = [arb(1)] * len(masses)
    for outcome in range(int(start), int(start) + _MOST_TERMS):
        at = Evaluator({k: fmpq(outcome)}, rigorous=False)
        here = [at.ball(mass) for mass in masses]
        if not all(mass.is_zero() for mass in here):
            yield outcome, here
            left = [rest - mass for rest, mass in zip(left, here, strict=True)]
        if not any(rest > arb(2) ** -ctx.prec for rest in left):
            return
    raise Unsupported(f"the sum has more than {_MOST_TERMS} terms that matter")


def _is_true(statement: sp.Basic) -> bool:
    return bool(truth(statement))


def holds_at(event: sp.Basic, x: sp.Symbol, point: sp.Expr) -> bool:
    """Whether an event with no other symbol holds where x is a fraction."""
    for bits in (ctx.prec, 4 * ctx.prec + 400):
        try:
            with ctx.workprec(bits):
                return Evaluator({x: fmpq(point.p, point.q)}, rigorous=False).holds(event)
        except Undefined:
            return False
        except Imprecise:
            continue
    # The sides may be equal, as they are all along a flat stretch of the posterior.
    ties = {part: truth(substitute(part, {x: point})) for part in comparisons(event)}
    return substitute(event, {part: sp.S(bool(tie)) for part, tie in ties.items()}) is sp.true


def _zeros(gap: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> tuple[sp.Expr, ...]:
    slope = gap.diff(x)
    if slope.has(x):
        return sign_changes(gap, x, lower, upper)
    zero = None if slope == 0 else -substitute(gap, {x: 0}) / slope
    return (
        (zero,) if zero is not None and truth(relation(lower, "<", zero)) and truth(relation(zero, "<", upper)) else ()
    )


def _pieces(expr: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> Iterator[tuple[sp.Expr, ...]]:
    """The smooth pieces of `expr` between two numbers."""
    pieces = smooth_pieces(expr, x, _is_true)
    if pieces is None:
        raise Unsupported(f"the cases of {expr} could not be told apart")
    for value, lows, highs in pieces:
        low, high = max([lower, *lows], key=_place), min([upper, *highs], key=_place)
        if _place(low) < _place(high):
            yield value, low, high


def _place(number: sp.Expr) -> sp.Expr:
    return approximate(number, 160)
