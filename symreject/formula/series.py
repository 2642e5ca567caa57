"""Values of sums and products. An infinite one gets a value only once its convergence has been proved."""

import operator
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from itertools import pairwise

import sympy as sp
from flint import arb, ctx, fmpq

from symreject.formula.balls import Evaluator, Imprecise, NoValue, Number, Undefined, Unsupported
from symreject.formula.decay import Tail
from symreject.formula.indexed import taken_apart
from symreject.formula.trees import build, substitute

_MOST_TERMS = 100_000
# Where to try to bound the tail: one that shrinks geometrically, and one that shrinks like a power.
_STARTS = (16, 64, 256, 1024, 4096, 16384)
_SLOW_STARTS = (256, 4096)
_MOST_EXACT_BITS = 4000


def enclose_series(expr: sp.Sum | sp.Product, evaluator: Evaluator) -> Number:
    """A ball around the sum or product, or the exact fraction."""
    k, term, (lower, upper) = taken_apart(expr)
    is_sum = isinstance(expr, sp.Sum)
    join = operator.add if is_sum else operator.mul
    if lower is -sp.oo:
        mirrored = build(expr.func, substitute(term, {k: -k}), (k, 1 if upper is sp.oo else -upper, sp.oo))
        return (
            join(evaluator(mirrored), evaluator(build(expr.func, term, (k, 0, upper))))
            if upper is sp.oo
            else evaluator(mirrored)
        )
    low = _whole(evaluator(lower))

    def between(first: int, last: int) -> Number:
        if last - first > _MOST_TERMS:
            raise Unsupported(f"a sum or product of more than {_MOST_TERMS:,} terms")
        values = (evaluator.at({k: fmpq(place)})(term) for place in range(first, last + 1))
        return reduce(lambda total, value: _kept_small(join(total, value)), values, fmpq(int(not is_sum)))

    if upper is not sp.oo:
        high = _whole(evaluator(upper))
        if high < low - 1:
            raise Undefined("a range runs backwards")
        return between(low, high)
    # Indices are real symbols here, which keeps SymPy from simplifying as if they were whole.
    x = sp.Dummy("k", positive=True)
    body = substitute(term, {k: x})
    start, tail = _tail(body if is_sum else body - 1, x, max(low, 1), evaluator, absolutely=not is_sum)
    ball = join(between(low, start - 1), tail if is_sum else 1 + arb(0, abs(tail).upper().expm1()))
    if evaluator.rigorous or not is_sum or ball.rel_accuracy_bits() > ctx.prec - 20:
        return ball
    return _estimate(between, low, start, ball)


def _whole(number: Number) -> int:
    if isinstance(number, fmpq) and number.q == 1:
        return int(number.p)
    if isinstance(number, fmpq) or not number.contains_integer():
        raise Undefined("an end of a range is not a whole number")
    if not number.is_exact():
        raise Imprecise("an end of a range is not known exactly")
    return int(number.unique_fmpz())


def _kept_small(number: Number) -> Number:
    return arb(number) if isinstance(number, fmpq) and number.height_bits() > _MOST_EXACT_BITS else number


def _tail(term: sp.Expr, k: sp.Symbol, least: int, evaluator: Evaluator, *, absolutely: bool) -> tuple[int, arb]:
    """An index, and a ball around the sum from there on. With `absolutely`, it reaches the sum of the magnitudes."""
    best, scale = None, arb(0)
    # Terms of a form that has bounds may do better at another point.
    trouble: type[NoValue] = Unsupported
    for before, start in pairwise(least + more for more in (0, *_STARTS)):
        # The largest terms may lie far from the first, as those of a Poisson law with a high rate do.
        for place in range(before, start, (start - before) // 8):
            with suppress(NoValue):
                scale = scale.max(evaluator.at({k: fmpq(place)}).ball(term).abs_lower())
        with suppress(NoValue):
            size, ratio = Tail(k, start, evaluator).decay(term)
            trouble = Imprecise
            if size == 0 or (ratio < 1 and size.is_finite()):
                best, scale = (start, arb(0, (size / (1 - ratio)).upper() if size != 0 else 0)), scale.max(size)
                if best[1].rad() <= scale * arb(2) ** -ctx.prec or (evaluator.rigorous and start > 1000):
                    break
    if best is not None:
        return best
    for start in (least + more for more in _SLOW_STARTS):
        with suppress(Imprecise):
            return start, _slow_tail(term, Tail(k, start, evaluator), absolutely=absolutely)
    raise trouble("a series could not be shown to converge")


def _slow_tail(term: sp.Expr, tail: Tail, *, absolutely: bool) -> arb:
    k, start, term = tail.k, arb(tail.start), tail.unrestricted(term)
    signs = [f for f in sp.Mul.make_args(term) if f.is_Pow and f.base == -1 and f.exp.diff(k) in (1, -1)]
    if len(signs) == 1 and not absolutely:
        # The terms pair off, and each pair is a value of the slope. The slope is there only if the size is smooth.
        size = term / signs[0]
        if size.has(sp.Abs) or tail.order(size).power >= 0 or not size.is_algebraic_expr(k):
            raise Imprecise("the terms may not shrink smoothly")
        tail.at_start(signs[0])
        power, ball = tail.order(size.diff(k))
        if power < -1:
            return arb(0, (abs(ball) * arb(-power).zeta(start)).upper())
    power, ball = tail.order(sp.factor(term) if term.is_Add and term.is_rational_function(k) else term)
    if power < -1:
        return ball * arb(-power).zeta(start)
    if not ball.contains(0) and not absolutely:
        raise Undefined("a series diverges")
    raise Imprecise("the terms may not shrink fast enough")


def _estimate(between: Callable[[int, int], Number], low: int, start: int, proved: arb) -> arb:
    """Richardson's extrapolation of the partial sums in 1/n, if it settles within the proved ball."""
    bits = ctx.prec
    count = min(bits // 4, 120)
    places = [2 * (start // 2 + 16 * j) for j in range(count)]
    with ctx.workprec(4 * bits + 200):
        column = [arb(between(low, places[0]))]
        for before, after in pairwise(places):
            column.append(column[-1] + between(before + 1, after))
        guesses = []
        for depth in range(1, count):
            pairs = zip(column, column[1:], places, places[depth:], strict=False)
            column = [(b * n - a * m) / (n - m) for a, b, m, n in pairs]
            guesses.append(column[-1])
        error = 100 * (abs(guesses[-1] - guesses[-2]) + abs(guesses[-1] - guesses[-3]))
        estimate = guesses[-1] + arb(0, error.upper())
    # Terms that are not powers of 1/n make the guesses creep, and then the differences understate the error.
    return estimate if proved.contains(estimate) and estimate.rel_accuracy_bits() > 50 else proved
