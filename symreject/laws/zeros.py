"""Every change of sign of a smooth function of one variable whose parameters are numbers.

Inside a window that reaches 2**32 times past the function's own constants, ball arithmetic covers the whole
interval, so no change of sign is missed. Beyond the window the sign is sampled, out to 2**4096.
"""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import cache, lru_cache
from itertools import count, pairwise

import sympy as sp
from flint import arb, ctx

from symreject.formula.balls import Evaluator, Imprecise, NoValue, Unsupported, as_rational, sign
from symreject.formula.brackets import narrow
from symreject.formula.domains import domain
from symreject.formula.nodes import Root
from symreject.formula.slopes import slope
from symreject.formula.trees import comparisons, substitute
from symreject.laws.exponents import hidden_bells, in_exponentials
from symreject.laws.numbers import approximate, truth

_BITS = 192
_WINDOW_BITS = 32
_FAR_BITS = (64, 256, 1024, 4096)
_MOST_BOXES = 10_000
_TAYLOR_ORDER = 3
# Off centre, so that a split seldom lands on a round number, where a zero is likely.
_SPLIT = 0.4871

Bracket = tuple[arb, arb]


@lru_cache(maxsize=512)
def sign_changes(expr: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> tuple[sp.Expr, ...]:
    """The points strictly between the ends where `expr` changes sign, in order, as fractions or `Root`s."""
    with ctx.workprec(_BITS):
        function = _Function(expr, x, (lower, upper))
        ends = [Evaluator({}, rigorous=False).ball(end) for end in (lower, upper)]
        found = [narrow(function.value, *bracket).mid() for bracket in function.brackets(*ends)]
        fences = [lower, *(_round_number_between(*pair) for pair in pairwise(found)), upper]
        return tuple(_named(expr, x, zero, *fence) for zero, fence in zip(found, pairwise(fences), strict=False))


def where_defined(expr: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
    """The intervals between the poles of a formula and the edges of its domain. `sign_changes` takes one of them."""
    intervals = [(lower, upper)]
    for need in (need for need in domain(expr) if need.has(x)):
        gaps, whole, intervals = [test.lhs - test.rhs for test in comparisons(need)], intervals, []
        for low, high in whole:
            edges = {edge for gap in gaps if gap.has(x) for edge in sign_changes(gap, x, low, high)}
            pairs = pairwise([low, *sorted(edges, key=approximate), high])
            intervals += [pair for pair in pairs if truth(substitute(need, {x: point_between(*pair)}))]
    return intervals


def point_between(lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    """A fraction strictly between two numbers, which may be infinite."""
    with ctx.workprec(_BITS * 4):
        low, high = (Evaluator({}, rigorous=False).ball(end).mid() for end in (lower, upper))
        if not low.is_finite():
            low = high - 3 - abs(high) if high.is_finite() else arb(-3)
        if not high.is_finite():
            high = low + 4 + abs(low)
        return as_rational(low + (high - low) * _SPLIT)


def _round_number_between(low: arb, high: arb) -> sp.Rational:
    left, right = as_rational(low), as_rational(high)
    margin, middle = (right - left) / 4, (left + right) / 2
    rounded = (sp.Rational(sp.floor(middle * 10**digits + sp.S.Half), 10**digits) for digits in count())
    return next(number for number in rounded if abs(number - middle) <= margin)


def _named(expr: sp.Expr, x: sp.Symbol, zero: arb, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    if abs(zero) < 2**_WINDOW_BITS:
        guess = sp.Rational(Fraction(float(zero)).limit_denominator(1000))
        if lower != guess != upper and abs(float(zero) - guess) < 1e-12 and substitute(expr, {x: guess}).expand() == 0:
            return guess
    return Root(expr, x, lower, upper)


class _Function:
    """A positive multiple of the function, as Σ factor × exp(exponent), scaled by its largest term at each place."""

    def __init__(self, expr: sp.Expr, x: sp.Symbol, ends: tuple[sp.Expr, sp.Expr]) -> None:
        self.x, self.ends = x, ends
        plain = in_exponentials(expr)
        groups: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
        hidden, bells = hidden_bells(plain)
        for term in sp.Add.make_args(sp.expand(hidden.as_numer_denom()[0].xreplace(bells), log=False)):
            growing = [f for f in sp.Mul.make_args(term) if isinstance(f, sp.exp)]
            rest = [f for f in sp.Mul.make_args(term) if f not in growing]
            groups[sp.Add(*(f.exp for f in growing))] += sp.Mul(*rest)
        self.terms = [(factor, exponent) for exponent, factor in groups.items() if factor != 0]
        self.reach = max([1, *(max(abs(n.p), n.q) for n in plain.atoms(sp.Rational) if n.q < 2**64)])
        self.reach = min(self.reach, 2**64) * 2**_WINDOW_BITS
        self.derivative, self.formula = cache(self._derivative), cache(self._formula)

    def _derivative(self, largest: int, order: int) -> list[tuple[sp.Expr, sp.Expr]]:
        """The factors and exponents of a derivative of the function over one term's exponential."""
        if order == 0:
            return [(factor, exponent - self.terms[largest][1]) for factor, exponent in self.terms]
        x = self.x
        return [(slope(f, x) + sp.expand(f * _slope(q, x)), q) for f, q in self.derivative(largest, order - 1)]

    def _formula(self, largest: int, order: int) -> sp.Expr:
        """Unevaluated, so that each exponent stays whole."""
        terms = [(f, sp.exp(q, evaluate=False) if q != 0 else 1) for f, q in self.derivative(largest, order) if f != 0]
        return sp.Add(*(sp.Mul(*term, evaluate=False) for term in terms), evaluate=False)

    def _largest(self, at: Evaluator) -> int:
        return max(range(len(self.terms)), key=lambda i: at.ball(self.terms[i][1]).mid())

    def value(self, point: arb) -> arb:
        at = Evaluator({self.x: point}, rigorous=False)
        return at.ball(self.formula(self._largest(at), 0))

    def _sign(self, point: arb) -> int:
        try:
            return sign(self.value(point))
        except Unsupported:
            raise
        except NoValue:
            return 0

    def _crosses_at_most_once(self, left: arb, right: arb) -> bool:
        middle, box = ((left + right) / 2).mid(), left.union(right)
        centre, over = (Evaluator({self.x: place}, rigorous=False) for place in (middle, box))
        try:
            largest, reach = self._largest(centre), box - middle
            # The mean value form stays tight where the terms of an exponent cancel.
            exponents = [q for _, q in self.derivative(largest, 0) if q.is_Add]
            tight = {q: centre.ball(q) + over.ball(_slope(q, self.x)) * reach for q in exponents}
            over = over.at({q: ball for q, ball in tight.items() if ball.rad() < over.ball(q).rad()})
            # The mean value theorem, nested. The higher orders pay only near a multiple zero.
            for order in range(2 if right - left > abs(middle) / 8 > 1 else _TAYLOR_ORDER + 1):
                bound = over.ball(self.formula(largest, order))
                for lower in reversed(range(order + 1)):
                    if lower < order:
                        bound = centre.ball(self.formula(largest, lower)) + bound * reach
                    if lower < 2 and not bound.contains(0):
                        return True
        except Unsupported:
            raise
        except NoValue:
            pass
        return False

    def brackets(self, lower: arb, upper: arb) -> Iterator[Bracket]:
        """One bracket for each change of sign."""
        if not self.terms:
            return
        before, after = self._outskirts(lower, upper, 1), self._outskirts(upper, lower, -1)
        points = [*reversed(before), *self._fences(before[0], after[0]), *after]
        signed = [(point, found) for point in points if (found := self._sign(point))]
        yield from ((left, right) for (left, one), (right, other) in pairwise(signed) if one != other)

    def _outskirts(self, end: arb, other: arb, inwards: int) -> list[arb]:
        """The edge of the window at one end, and the samples between it and that end."""
        if not end.is_finite():
            start = self.reach + (abs(other) if other.is_finite() else 0)
            return [(-inwards * start * arb(2) ** bits).mid() for bits in (0, *_FAR_BITS)]
        gap = min(abs(other - end), arb(1)) / self.reach
        samples = [(end + inwards * gap / arb(2) ** bits).mid() for bits in (0, *_FAR_BITS)]
        return [samples[0], *(point for point in samples[1:] if (point - end) * inwards > 0)]

    def _turns_of_two_terms(self) -> list[arb] | None:
        """Where the logarithm of the ratio of two terms turns or is infinite; None for any other function.

        These points are the same at every level that a likelihood ratio is compared with, and far easier to find.
        """
        inner = (node for factor, _ in self.terms for node in factor.atoms(sp.exp, sp.Pow))
        if len(self.terms) != 2 or any(node.exp.has(self.x) for node in inner):
            return None
        (first, rising), (second, falling) = self.terms
        factors = sp.Mul.make_args(sp.factor_terms(first) / sp.factor_terms(second))
        powers = [factor.as_base_exp() for factor in factors if factor.has(self.x)]
        rate = sp.expand((rising - falling).diff(self.x)) + sp.Add(*(k * b.diff(self.x) / b for b, k in powers))
        parts = [part for part in (*(base for base, _ in powers), *rate.as_numer_denom()) if part.has(self.x)]
        zeros = (zero for part in parts for zero in sign_changes(part, self.x, *self.ends))
        return sorted(Evaluator({}, rigorous=False).ball(zero).mid() for zero in zeros)

    def _fences(self, left: arb, right: arb) -> Iterator[arb]:
        """Points, in order, between which the function crosses zero at most once."""
        turns = self._turns_of_two_terms()
        if turns is not None:
            yield from (point for point in turns if left < point < right)
            return
        waiting = [(left, right)]
        for _ in range(_MOST_BOXES):
            if not waiting:
                return
            low, high = waiting.pop()
            tiny = high - low < max(abs(low), abs(high), 1 / arb(self.reach)) / arb(2) ** (_BITS // 4)
            if tiny or self._crosses_at_most_once(low, high):
                yield high
            else:
                middle = _split(low, high)
                waiting += [(middle, high), (low, middle)]
        raise Imprecise("the changes of sign could not be told apart")


_slope = lru_cache(maxsize=512)(slope)


def _split(low: arb, high: arb) -> arb:
    near, far = sorted([abs(low), abs(high)])
    if low < 0 < high:
        near = max(near, arb(1))
    if far > 16 * near > 0:
        return ((near * far).sqrt() * (1 if high > -low else -1)).mid()
    return (low + (high - low) * _SPLIT).mid()
