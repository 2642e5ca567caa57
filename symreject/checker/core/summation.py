"""Rules that give sums in closed form, and induction."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import sympy as sp

from symreject.checker.core.entries import is_known
from symreject.checker.core.ranges import opened
from symreject.checker.core.rule import Rule, Unproved
from symreject.checker.core.variables import unused_indices
from symreject.formula.domains import domain
from symreject.formula.rare import falling
from symreject.formula.records import is_integer
from symreject.formula.trees import all_of, build, relation, substitute, subterms

if TYPE_CHECKING:
    from symreject.checker.core.context import Context


def _equation(node: sp.Sum, value: sp.Expr) -> sp.Basic:
    return sp.Eq(node, value, evaluate=False)


@dataclass(frozen=True)
class Telescoping(Rule):
    """If each term is G(k + 1) - G(k), the sum is G(high + 1) - G(low). G is written in the sum's own index."""

    name = "a telescoping sum"
    node: sp.Sum
    antidifference: sp.Expr

    def conclude(self, context: "Context") -> sp.Basic:
        term, span = opened(self.node, context, sp.Lambda(self.node.variables[-1], self.antidifference))
        if span.is_endless:
            raise Unproved("a telescoping sum must be finite")
        first, here, after, last = (
            substitute(self.antidifference, {self.node.variables[-1]: place})
            for place in (span.low, span.k, span.k + 1, span.high + 1)
        )
        context.require_defined(self.node, first)
        inside = span.inside(context)
        inside.require_defined(term, here, after)
        if not inside.proves(relation(here + term, "==", after)):
            raise Unproved("the differences are not the terms")
        return _equation(self.node, last - first)


class Series(NamedTuple):
    """Σ m(m - 1)...(m - j + 1) term(m) = moment(j), over m = 0..last, if the parameters are `valid`."""

    term: Callable[[sp.Expr], sp.Expr]
    moment: Callable[[int], sp.Expr | None]
    last: sp.Expr = sp.oo
    valid: sp.Basic = sp.true
    converges: sp.Basic = sp.true
    # Under this, it diverges wherever `converges` fails, with any weight but 0.
    sharp: sp.Basic = sp.true


def _choose(n: sp.Expr, k: sp.Expr) -> sp.Expr:
    return sp.binomial(n, k, evaluate=False)


def _within_one(z: sp.Expr, sign: str = "<") -> sp.Basic:
    return all_of(relation(-1, sign, z), relation(z, "<", 1))


def _binomial(n: sp.Expr, a: sp.Expr, b: sp.Expr) -> Series:
    def moment(j: int) -> sp.Expr:
        value = falling(n, j) * a**j * (a + b) ** (n - j)
        return value if (a + b).is_nonzero else build(sp.Piecewise, (value, relation(n, ">=", j)), (sp.S.Zero, sp.true))

    return Series(lambda m: _choose(n, m) * a**m * b ** (n - m), moment, n)


def _beta_binomial(n: sp.Expr, a: sp.Expr, b: sp.Expr) -> Series:
    return Series(
        lambda m: _choose(n, m) * sp.gamma(m + a) * sp.gamma(n - m + b),
        lambda j: falling(n, j) * sp.gamma(a + j) * sp.gamma(b) * sp.gamma(a + b + n) / sp.gamma(a + b + j),
        n,
        all_of(relation(a, ">"), relation(b, ">")),
    )


def _hyperbolic(z: sp.Expr, odd: sp.Expr) -> Series:
    """Every other term of the exponential series. With z = ±w², that of cosh w, sinh w/w, cos w or sin w/w."""
    if odd not in (0, 1):
        raise Unproved("no such series")
    w = sp.sqrt(build(sp.Abs, z))
    values = (sp.sinh(w) / w, sp.sin(w) / w) if odd else (sp.cosh(w), sp.cos(w))
    value = build(sp.Piecewise, (values[0], relation(z, ">")), (values[1], relation(z, "<")), (sp.S.One, sp.true))
    return Series(lambda m: z**m / sp.factorial(2 * m + odd), _unweighted(value))


def _hurwitz(s: sp.Expr, a: sp.Expr) -> sp.Expr | None:
    if a == 1:
        return sp.zeta(s) if s != 1 else None
    return (-1) ** s * sp.polygamma(s - 1, a) / sp.factorial(s - 1) if s.is_Integer and s > 1 else None


def _alternating(s: sp.Expr, a: sp.Expr) -> sp.Expr | None:
    if a == 1 and s.is_Rational and s > 1:
        return (1 - 2 ** (1 - s)) * sp.zeta(s)
    if not (s.is_Integer and s > 0):
        return None
    return (sp.polygamma(s - 1, a / 2) - sp.polygamma(s - 1, (a + 1) / 2)) / ((-2) ** s * sp.factorial(s - 1))


def _unweighted(value: sp.Expr | None) -> Callable[[int], sp.Expr | None]:
    return lambda j: None if j else value


SERIES: dict[str, Callable[..., Series]] = {
    "the binomial theorem": _binomial,
    "the beta-binomial sum": _beta_binomial,
    "Vandermonde's identity": lambda n, a, b: Series(
        lambda m: _choose(a, m) * _choose(b, n - m), lambda j: falling(a, j) * _choose(a + b - j, n - j), n
    ),
    "the exponential series": lambda z: Series(lambda m: z**m / sp.factorial(m), lambda j: z**j * sp.exp(z)),
    "the series of cosh and sinh": _hyperbolic,
    "the negative binomial series": lambda r, z: Series(
        lambda m: z**m * sp.gamma(m + r) / (sp.gamma(r) * sp.gamma(m + 1)),
        lambda j: falling(r + j - 1, j) * z**j * (1 - z) ** (-r - j),
        valid=relation(r, ">"),
        converges=_within_one(z),
        sharp=build(sp.Or, relation(r, ">=", 1), relation(z, "!=", -1)),
    ),
    "Newton's binomial series": lambda a, z: Series(
        lambda m: _choose(a, m) * z**m, lambda j: falling(a, j) * z**j * (1 + z) ** (a - j), valid=_within_one(z)
    ),
    "the logarithmic series": lambda z: Series(
        lambda m: z ** (m + 1) / (m + 1), _unweighted(-sp.log(1 - z)), converges=_within_one(z, "<=")
    ),
    "the alternating zeta series": lambda s, a: Series(
        lambda m: (-1) ** m * (m + a) ** -s, _unweighted(_alternating(s, a)), valid=relation(a, ">")
    ),
    "the zeta series": lambda s, a: Series(
        lambda m: (m + a) ** -s, _unweighted(_hurwitz(s, a)), valid=relation(a, ">"), converges=relation(s, ">", 1)
    ),
}


@dataclass(frozen=True)
class StandardSeries(Rule):
    """A sum whose term at k = origin + m is Σ weights[j] m(m - 1)...(m - j + 1) times that of a known series."""

    node: sp.Sum
    series: str
    parameters: tuple[sp.Expr, ...]
    origin: sp.Expr
    weights: tuple[sp.Expr, ...]

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.series

    def conclude(self, context: "Context") -> sp.Basic:
        given = sp.Tuple(self.origin, *self.parameters, *self.weights)
        term, span = opened(self.node, context, given)
        series = SERIES[self.series](*self.parameters)
        context.require_defined(self.node, given)
        span.inside(context).require_defined(term)
        context.require(series.valid)
        if series.last is not sp.oo:
            context.require(all_of(is_integer(series.last), relation(series.last, ">=")))

        def weighted(m: sp.Expr) -> sp.Expr:
            return sp.Add(*(w * falling(m, j) for j, w in enumerate(self.weights))) * series.term(m)

        before = span.low - self.origin
        after = sp.S.Zero if span.high is series.last is sp.oo else series.last + self.origin - span.high
        moments = [series.moment(j) for j in range(len(self.weights))]
        if not all(gap.is_Integer and gap >= 0 for gap in (before, after)) or None in moments:
            raise Unproved("the sum is not a part of the known series")
        if not span.inside(context).proves(relation(term, "==", weighted(span.k - self.origin))):
            raise Unproved("the terms are not those of the known series")
        left_out = [*map(sp.Integer, range(before)), *(series.last - j for j in range(after))]
        value = sp.Add(*map(sp.Mul, self.weights, moments)) - sp.Add(*map(weighted, left_out))
        if context.proves(series.converges):
            return _equation(self.node, value)
        context.require(series.sharp)
        vanishes = all_of(*(relation(weight, "==") for weight in self.weights))
        return _equation(self.node, build(sp.Piecewise, (value, series.converges), (sp.S.Zero, vanishes)))


@dataclass(frozen=True)
class Induction(Rule):
    """Induction on n from `start`. Of the hypotheses about n, it keeps those that pass from n + 1 down to n."""

    name = "induction"
    statement: sp.Basic
    n: sp.Symbol
    start: sp.Integer

    def conclude(self, context: "Context") -> sp.Basic:
        n, m = self.n, next(unused_indices(context, self.statement))
        sizes = (node.shape for node in subterms(self.statement, *context.hypotheses) if node.is_Matrix)
        if not (self.start.is_Integer and type(n) in (sp.Symbol, sp.Dummy)) or any(sp.Tuple(*s).has(n) for s in sizes):
            raise Unproved("induction needs a whole start, and a symbol that is not the size of a matrix")
        context.require(all_of(is_integer(n), relation(n, ">=", self.start)))
        context.require_value(self.statement)

        def at(value: sp.Expr, *statements: sp.Basic) -> list[sp.Basic]:
            return [substitute(statement, {n: value}) for statement in statements]

        others = context.with_only(h for h in context.hypotheses if n not in h.free_symbols)
        later = others.assuming(relation(m, ">=", self.start))
        kept = [h for h in context.hypotheses if n in h.free_symbols and not isinstance(h, sp.Or)]
        kept = [h for h in kept if all(is_known(need, later.assuming(*at(m + 1, h))) for need in at(m, *domain(h), h))]
        (base,), (now,), (then,) = (at(value, self.statement) for value in (self.start, m, m + 1))
        step = later.assuming(*at(m + 1, *kept), *at(m, *kept))
        step.require_value(now)
        if not (others.assuming(*at(self.start, *kept)).establishes(base) and step.assuming(now).establishes(then)):
            raise Unproved("the base or the step of an induction was not shown")
        return self.statement
