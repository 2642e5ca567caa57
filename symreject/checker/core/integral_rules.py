"""The theorems by which integrals are worked out. Each shows that its integral converges.

An integral is improper at both ends, each on its own, and may leave out finitely many points.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.cases import INFINITE, Nonexistent, agree, auxiliary, holds, may_be_infinite, ordered
from symreject.checker.core.integrals import evaluate
from symreject.checker.core.rule import Rule, Unproved
from symreject.checker.core.spans import Span, is_abstract_in
from symreject.checker.core.standard_integrals import standard
from symreject.formula.domains import domain
from symreject.formula.nodes import Integral
from symreject.formula.trees import all_of, relation, substitute

if TYPE_CHECKING:
    from symreject.checker.core.context import Context


@dataclass(frozen=True)
class IntegralRule(Rule):
    """Proposals are written in the integral's own variable. `Nonexistent` is raised only for this integral."""

    integral: Integral
    # Whether the result may hold integrals that have no closed form.
    may_stay: bool = field(default=False, kw_only=True)

    def conclude(self, context: "Context") -> sp.Basic:
        return relation(self.integral, "==", self.value(Span(*self.integral.args, context)))

    def value(self, span: Span) -> sp.Expr:
        raise NotImplementedError


@dataclass(frozen=True)
class Parts(IntegralRule):
    """∫ f = [F] + ∫ (f − F′): the fundamental theorem, and integration by parts."""

    name = "the fundamental theorem of calculus"
    primitive: sp.Expr

    def value(self, span: Span) -> sp.Expr:
        primitive = span.own(self.primitive)
        span.require_defined(span.body)
        slope = span.slope(primitive)
        rest = 0 if agree(span.inside, span.body, slope) else span.body - slope
        with auxiliary():
            low, high = span.at_ends(primitive)
            remaining = evaluate(Integral(rest, span.x, span.low, span.high), span.context)
        if low in INFINITE or high in INFINITE:
            if rest != 0:
                raise Unproved("the boundary terms are infinite")
            raise Nonexistent("an integral diverges")
        return high - low + remaining


@dataclass(frozen=True)
class Terms(IntegralRule):
    """∫ Σ c g = Σ c ∫ g, if each of those converges."""

    name = "linearity of the integral"
    terms: tuple[tuple[sp.Expr, sp.Expr], ...]

    def value(self, span: Span) -> sp.Expr:
        terms = [(span.constant(c), span.own(g)) for c, g in self.terms]
        span.require_body(sp.Add(*(c * g for c, g in terms)))
        with auxiliary():
            return sp.Add(*(c * evaluate(Integral(g, span.x, span.low, span.high), span.context) for c, g in terms))


@dataclass(frozen=True)
class Cut(IntegralRule):
    """The range is cut at a point inside it."""

    name = "additivity of the integral"
    point: sp.Expr

    def value(self, span: Span) -> sp.Expr:
        point = span.constant(self.point)
        halves = ((span.low, point), (point, span.high))
        if not all(holds(span.context, ordered(low, "<=", high)) for low, high in halves):
            raise Unproved("a cut lies outside the range")
        return sp.Add(*(evaluate(Integral(span.body, span.x, *half), span.context) for half in halves))


@dataclass(frozen=True)
class Substitution(IntegralRule):
    """The variable becomes `image`, a strictly monotone function of a new one that runs from `low` to `high`."""

    name = "substitution"
    image: sp.Expr
    low: sp.Expr
    high: sp.Expr

    def value(self, span: Span) -> sp.Expr:
        span.require_defined(span.body)
        ends = (end if end in INFINITE else span.constant(end) for end in (self.low, self.high))
        new = Span(self.image, span.variable, *ends, span.context, self.integral)
        with auxiliary():
            slope, reached = new.slope(new.body), new.at_ends(new.body)
        # A derivative takes every value between two of its values, so one that is never 0 keeps its sign.
        if not new.inside.proves(relation(slope, "!=")):
            raise Unproved("a substitution may not be monotone")
        if not (agree(span.context, reached[0], span.low) and agree(span.context, reached[1], span.high)):
            raise Unproved("a substitution does not cover the range")
        body = substitute(span.body, {span.x: new.body}) * slope
        return evaluate(Integral(body, new.x, new.low, new.high), span.context, may_stay=self.may_stay)


@dataclass(frozen=True)
class Standard(IntegralRule):
    """A multiple of an entry of the table, differentiated `orders` times in its first parameters."""

    name = "the table of standard integrals"
    entry: str
    parameters: tuple[sp.Expr, ...]
    orders: tuple[int, ...] = ()

    def value(self, span: Span) -> sp.Expr:
        body, low, high, needs, total = standard(self.entry, span.x, map(span.constant, self.parameters), self.orders)
        if not (agree(span.context, low, span.low) and agree(span.context, high, span.high)):
            raise Unproved("the range is not that of the table")
        if not all(holds(span.context, need) for need in needs):
            raise Unproved("a parameter is outside the range of the table")
        factor = span.constant(span.inside.simplified(span.body / body))
        span.require_body(factor * body)
        return factor * total


@dataclass(frozen=True)
class Fubini(Rule):
    """The order of integration of an unspecified function over a rectangle."""

    name = "Fubini's theorem"
    integral: Integral

    def conclude(self, context: "Context") -> sp.Basic:
        inner, x = self.integral.body, self.integral.variable
        if not (isinstance(inner, Integral) and is_abstract_in(inner.body, x)) or inner.variable == x:
            raise Unproved("this is no double integral of an unspecified function")
        ends = sp.Tuple(*inner.args[2:], *self.integral.args[2:])
        if ends.free_symbols & {x, inner.variable}:
            raise Unproved("the region is not a rectangle")
        if domain(inner.body) or may_be_infinite(ends):
            context.state("integrability", f"{inner.body} is absolutely integrable over the rectangle")
        swapped = Integral(Integral(inner.body, *self.integral.args[1:]), *inner.args[1:])
        return relation(self.integral, "==", swapped)


@dataclass(frozen=True)
class Combination(Rule):
    """A sum of integrals over one range, which stay as they are, is an integral that has a closed form."""

    name = "linearity of the integral"
    terms: tuple[tuple[sp.Expr, Integral], ...]

    def conclude(self, context: "Context") -> sp.Basic:
        first = self.terms[0][1]
        span = Span(*first.args, context, *(part for pair in self.terms for part in pair))
        if any(integral.args[2:] != first.args[2:] for _, integral in self.terms):
            raise Unproved("the ranges differ")
        apart = sp.Add(*(span.constant(c) * evaluate(integral, context, may_stay=True) for c, integral in self.terms))
        body = sp.Add(*(c * integral.at(span.x) for c, integral in self.terms))
        return relation(apart, "==", evaluate(Integral(body, span.x, span.low, span.high), context))


@dataclass(frozen=True)
class Monotonicity(Rule):
    """Integrals of nonnegative functions are nonnegative, and those of positive ones positive."""

    name = "monotonicity of the integral"
    integrals: tuple[Integral, ...]

    def conclude(self, context: "Context") -> sp.Basic:
        found = []
        for integral in self.integrals:
            span = Span(*integral.args, context)
            context.require(ordered(span.low, "<=", span.high))
            signs = (">", ">=") if context.proves(ordered(span.low, "<", span.high)) else (">=",)
            tests = ((sign, test) for test in (span.inside.proves, span.inside.establishes) for sign in signs)
            sign = next((sign for sign, test in tests if test(relation(span.body, sign))), None)
            if sign is None:
                raise Unproved("an integrand may be negative")
            found.append(relation(evaluate(integral, context, may_stay=True), sign))
        return all_of(*found)
