"""An expression as a short power series in a small quantity, with an exact remainder.

The coefficients are formulas, so those that cancel can be dropped before anything is rounded. The remainder is a graph
that is computed without subtracting them. Whatever has no series, such as the logarithm of the quantity, counts as
a coefficient: the result is an identity in any case, and the search measures whether it helps.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import sympy as sp

from symreject.formula.pieces import BRANCHING, STEPPED
from symreject.formula.special import phi
from symreject.kernels.graph import ZERO, Node, power, total
from symreject.kernels.lowering import meaning
from symreject.kernels.stable import remainders
from symreject.kernels.stable.measuring import Measuring
from symreject.kernels.stable.remainders import Taylor
from symreject.kernels.stable.samples import poles_of

_UNFOLDED = (phi, sp.sinh, sp.cosh, sp.tanh, sp.coth, sp.sech, sp.csch, sp.tan, sp.cot, sp.atanh, sp.asinh)


class Series(NamedTuple):
    """ε^low (terms[0] + terms[1] ε + ... + rest ε^n), where there are n terms and `rest` may depend on ε."""

    low: int
    terms: tuple[sp.Expr, ...]
    rest: Node = ZERO

    @property
    def top(self) -> float:
        """The power of ε from which the coefficients are not known."""
        return math.inf if self.rest is ZERO else self.low + len(self.terms)


class Limit(NamedTuple):
    """A way for symbols to move: the quantity that tends to 0, and each of them as a series in it."""

    small: sp.Expr
    series: dict[sp.Symbol, Series]
    # The limit is near where each of these is small and positive.
    distances: Sequence[sp.Expr]


def limits_of(expr: sp.Expr, symbols: Sequence[sp.Symbol]) -> Iterator[Limit]:
    """A symbol near a number or a later symbol; and one, two or all of them near 0 or infinity together."""
    one, poles = sp.S.One, poles_of(expr)
    for i, x in enumerate(symbols):
        for centre in dict.fromkeys([one, *poles.get(x, ()), *symbols[i + 1 :]]):
            yield Limit(x - centre, {x: Series(0, (centre, one))}, [sp.Abs(x / centre - 1, evaluate=False)])
    for group in dict.fromkeys([*combinations(symbols, 1), *combinations(symbols[:5], 2), tuple(symbols)]):
        x = group[0]
        yield Limit(x, {y: Series(1, (y / x,)) for y in group}, [sp.Abs(y, evaluate=False) for y in group])
        for sign in (1, -1):
            yield Limit(sign / x, {y: Series(-1, (sign * y / x,)) for y in group}, [sign / y for y in group])


def _constant(expr: sp.Expr) -> Series:
    return Series(0, (sp.sympify(expr),))


class Expansion:
    """Series of up to `length` terms in one limit. A `rough` one, whose coefficients stay plain, is quick."""

    def __init__(self, search: Measuring, limit: Limit, length: int, *, rough: bool = False) -> None:
        self.vanishes, self.lowering = search.vanishes, search.plain if rough else search
        self.limit, self.small, self.moving, self.length = limit, limit.small, set(limit.series), length
        self._known: dict[sp.Expr, Series] = dict(limit.series)
        self._step = self.lowering.node(limit.small)
        # What must hold for the remainders to be accurate, and the sums whose leading terms cancelled.
        self.needs = [abs(self._step) > 0]
        self.cancelling: list[sp.Expr] = []

    def value(self, series: Series) -> Node:
        """The graph of a series."""
        inner = self._folded(series, series.low).rest
        scale = power(self._step, abs(series.low))
        return inner * scale if series.low >= 0 else inner / scale

    def series(self, expr: sp.Expr) -> Series:
        """The series of an expression."""
        if expr not in self._known:
            self._known[expr] = (self._expanded(expr) if self.moving & expr.free_symbols else None) or _constant(expr)
        return self._known[expr]

    def _expanded(self, expr: sp.Expr) -> Series | None:
        if expr.is_Add:
            parts = [self.series(term) for term in expr.args]
            if (result := self._sum(*parts)).low > min(part.low for part in parts):
                self.cancelling.append(expr)
            return result
        if expr.is_Mul:
            return self._product(*map(self.series, expr.args))
        if expr.is_Pow and expr.exp.is_Rational and abs(expr.exp) <= 16:
            return self._power(self.series(expr.base), expr.exp)
        if expr.is_Pow:
            return self._exp(self.series(expr.exp * sp.log(expr.base, evaluate=False)))
        if isinstance(expr, _UNFOLDED):
            return self.series(meaning(expr) or 1 / sp.tan(*expr.args))
        if expr.func is sp.gamma:
            return self._exp(self.series(sp.loggamma(*expr.args, evaluate=False)))
        if expr.func is sp.log and (apart := _logs_apart(*expr.args)) is not None:
            return self.series(apart)
        if expr.func in (sp.exp, sp.log):
            return (self._exp if expr.func is sp.exp else self._log)(self.series(expr.args[0]))
        if expr.func in remainders.REACH and all(order.is_Integer and order < 20 for order in expr.args[:-1]):
            return self._smooth(lambda z: expr.func(*expr.args[:-1], z), self.series(expr.args[-1]))
        return None

    def _folded(self, series: Series, top: int) -> Series:
        """With the terms from ε^top on in the remainder, or with zeros up to there."""
        count = top - series.low
        kept = (*series.terms, *[sp.S.Zero] * count)[: max(count, 0)]
        rest = series.rest
        for term in reversed(series.terms[len(kept) :]):
            rest = self.lowering.node(term) + _times(rest, self._step)
        return Series(min(series.low, top), kept, _times(rest, power(self._step, max(-count, 0))))

    def _sum(self, *parts: Series) -> Series:
        low = min(part.low for part in parts)
        top = int(min(low + self.length, *(part.top for part in parts)))
        folded = [self._folded(part, top) for part in parts]
        terms = [sp.Add(*(p.terms[n - p.low] for p in folded if n >= p.low)) for n in range(low, top)]
        while terms and self._vanishes(terms[0]):
            del terms[0]
        return Series(top - len(terms), tuple(terms), total(part.rest for part in folded))

    def _vanishes(self, term: sp.Expr) -> bool:
        return term == 0 or (term.is_Add and not term.has(*BRANCHING, *STEPPED) and self.vanishes(term))

    def _product(self, *factors: Series) -> Series:
        return reduce(self._times, factors)

    def _times(self, a: Series, b: Series) -> Series:
        count = int(min(self.length, a.top - a.low, b.top - b.low))
        a, b = self._folded(a, a.low + count), self._folded(b, b.low + count)
        terms = tuple(sp.Add(*(a.terms[i] * b.terms[n - i] for i in range(n + 1))) for n in range(count))
        # Each term of a meets the part of b that takes it past the last term.
        rest = total(
            _times(self.lowering.node(term), self._folded(b, b.low + count - i).rest) for i, term in enumerate(a.terms)
        )
        return Series(a.low + b.low, terms, rest + _times(a.rest, self._folded(b, b.low).rest))

    def _reciprocal(self, a: Series) -> Series:
        count = int(min(self.length, a.top - a.low))
        given = self._folded(a, a.low + count).terms
        terms: list[sp.Expr] = []
        for n in range(count):
            terms.append((int(n == 0) - sp.Add(*(given[n - i] * terms[i] for i in range(n)))) / given[0])
        excess = self._times(a, Series(-a.low, tuple(terms))).rest if count else self.lowering.node(sp.S.NegativeOne)
        return Series(-a.low, tuple(terms), ZERO if excess is ZERO else -excess / self._folded(a, a.low).rest)

    def _power(self, base: Series, exponent: sp.Rational) -> Series | None:
        if exponent.is_Integer:
            return self._product(*[base if exponent > 0 else self._reciprocal(base)] * abs(exponent))
        if not base.terms:
            return None
        low = base.low * exponent
        if base.low:
            self.needs.append(self._step > 0)
        # The root of a square is taken for a positive number, since its absolute value would not cancel.
        root, n = base.terms[0].args if base.terms[0].is_Pow and base.terms[0].exp.is_even else (base.terms[0], 1)
        self.needs.append(self.lowering.node(root) > 0)
        scale = Series(int(low), (root ** (n * exponent) * self.small ** (low - int(low)),))
        return self._times(scale, self._composed(remainders.binomial(exponent, self.length), self._excess(base)))

    def _excess(self, a: Series) -> Series:
        """A series over its leading term, less 1."""
        return self._times(_constant(1 / a.terms[0]), Series(1, a.terms[1:], a.rest))

    def _split(self, a: Series) -> tuple[sp.Expr, Series] | None:
        """The part that does not tend to 0, and the part that does."""
        if a.top < 1:
            return None
        count = max(1 - a.low, 0)
        large = sp.Add(*(term * self.small ** (a.low + i) for i, term in enumerate(a.terms[:count])))
        return large, Series(a.low + count, a.terms[count:], a.rest)

    def _exp(self, a: Series) -> Series | None:
        if not (parts := self._split(a)):
            return None
        return self._times(_constant(sp.exp(parts[0])), self._composed(remainders.exponential(self.length), parts[1]))

    def _log(self, a: Series) -> Series | None:
        if not a.terms:
            return None
        lead = sp.log(a.terms[0] * self.small**a.low, evaluate=False)
        if a.terms[0] == 1 and not a.low:
            return self._composed(remainders.logarithm(self.length), self._excess(a))
        return self._sum(_constant(lead), self._composed(remainders.logarithm(self.length), self._excess(a)))

    def _smooth(self, function: Callable[[sp.Expr], sp.Expr], a: Series) -> Series | None:
        call = function(remainders.Z)
        if a.low < 0 and call.func in (sp.loggamma, sp.polygamma):
            return self._stirling(int(call.args[0]) if call.func is sp.polygamma else -1, a)
        if a.low < 0 or not (parts := self._split(a)):
            return None
        taylor = remainders.by_quadrature(call, parts[0], self.lowering.node(parts[0]), self.length)
        return self._composed(taylor, parts[1]) if all(term.is_finite is not False for term in taylor.terms) else None

    def _stirling(self, order: int, z: Series) -> Series | None:
        if (log := self._log(z)) is None:
            return None
        self.needs.append(self.value(z) > 0)
        series = self._composed(remainders.stirling(order, self.length), self._reciprocal(z))
        if order >= 0:
            return series if order else self._sum(log, series)
        leading = self._times(self._sum(z, _constant(-sp.S.Half)), log), self._times(_constant(-1), z)
        return self._sum(*leading, _constant(sp.log(2 * sp.pi) / 2), series)

    def _composed(self, taylor: Taylor, h: Series) -> Series:
        """A function of a series that tends to 0."""
        if h.rest is ZERO and not any(h.terms):
            return _constant(taylor.terms[0])
        step = self.value(h)
        self.needs.append(abs(step) < taylor.reach)
        result = Series(0, (), taylor.rest(step))
        for term in reversed(taylor.terms):
            result = self._sum(_constant(term), self._times(h, result)) if term != 0 else self._times(h, result)
        return result


def _logs_apart(product: sp.Expr) -> sp.Expr | None:
    """The logarithm of a product with gamma functions in it, whose large terms would hide in one coefficient."""
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(product))
    gammas = [(base, n) for base, n in powers if base.func is sp.gamma]
    rest = product / sp.Mul(*(base**n for base, n in gammas))
    return (
        sp.Add(*(n * sp.loggamma(*base.args, evaluate=False) for base, n in gammas), sp.log(rest)) if gammas else None
    )


def _times(a: Node, b: Node) -> Node:
    return ZERO if ZERO in (a, b) else a * b
