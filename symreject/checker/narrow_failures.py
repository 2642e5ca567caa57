"""Searches for failures that random points miss: far out, on thin sets, and where two sides nearly touch."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import sympy as sp
from flint import arb, ctx
from sympy.core.relational import Relational

from symreject.checker.core.evidence import PRECISIONS, Point
from symreject.checker.counterexamples import Hunt, rounded
from symreject.checker.points import Sampler, Values
from symreject.checker.zeros import zeros
from symreject.formula.balls import NoValue, as_rational
from symreject.formula.domains import OPERATORS
from symreject.formula.pieces import BRANCHING, branches
from symreject.formula.slopes import slope
from symreject.formula.trees import comparisons, relation, substitute, subterms

_FAR = [sp.Integer(10) ** digits for digits in (1, 2, 3, 5, 8, 15, 30, 100, 400)]
# Slow growth, like that of log log x, shows only beyond any number that could be written out.
_FARTHER = [sp.exp(10**5), sp.exp(sp.exp(50))]
_NUDGES = [sp.Rational(turn, 10**digits) for digits in (2, 5, 12, 30) for turn in (1, -1)]
_MOST_MOVED, _MOST_THIN_SETS, _POINTS_ON_A_THIN_SET = 4, 5, 6


def far_out(hunt: Hunt) -> bool:
    """Send one symbol at a time far out, and close to zero and to its bounds; then all of them together."""
    sampler = hunt.sampler
    is_slow = {call.func for call in hunt.claim.atoms(sp.Function)} == {sp.log}
    for start in hunt.held[:1]:
        for symbol in sampler.free[:_MOST_MOVED]:
            others = {s: value for s, value in start.values.items() if s != symbol}
            ends = {sp.S.Zero, *(end for end in sampler.range(symbol, others) if end is not None)}
            is_whole = symbol in sampler.whole
            sizes = [sign * size for size in _FAR for sign in (1, -1)]
            places = [place for size in sizes for place in (size, *(() if is_whole else (e + 1 / size for e in ends)))]
            if any(hunt.tries(others | {symbol: place}) for place in places + _FARTHER * (is_slow and not is_whole)):
                return True
        for size in (*_FAR, *(1 / size for size in _FAR)) if len(sampler.free) > 1 else ():
            if hunt.tries({symbol: value * size for symbol, value in start.values.items()}):
                return True
    return False


def on_thin_sets(hunt: Hunt) -> bool:
    """Try points on the equations that the claim turns on, which random points never meet."""
    if not hunt.can_run or hunt.claim.has(*OPERATORS):
        return False
    premises = [hunt.claim.args[0]] if isinstance(hunt.claim, sp.Implies) else []
    equations = [relation(gap, "==") for gap in islice(dict.fromkeys(_switches(hunt.claim)), _MOST_THIN_SETS)]
    for parts in dict.fromkeys([*zip([*premises, *equations]), tuple(equations)]):
        sampler = Sampler(hunt.context.assuming(*parts), hunt.sampler.symbols, [hunt.claim])
        if parts and any(map(hunt.fails_exactly, islice(sampler.points(), _POINTS_ON_A_THIN_SET))):
            return True
    return False


def _switches(claim: sp.Basic) -> Iterator[sp.Expr]:
    """The quantities at whose zeros the truth of the claim may be different from that nearby."""
    tests = [c for c in comparisons(claim) if c is not claim or c.rel_op in ("!=", "<", ">")]
    nodes = (node for node in subterms(claim) if isinstance(node, BRANCHING))
    tests += [c for node in nodes for _, condition in branches(node) for c in comparisons(condition)]
    gaps = (c.lhs - c.rhs for c in tests if not (c.has(sp.oo, -sp.oo) or any(side.is_Matrix for side in c.args)))
    return (gap for gap in gaps if gap.free_symbols)


def at_turning_points(hunt: Hunt, starts: slice) -> bool:
    """Along each symbol, try the places where the gap in an inequality stops rising or falling, and those beside."""
    claim, sampler = hunt.claim, hunt.sampler
    if not isinstance(claim, Relational) or claim.rel_op == "==" or claim.has(*OPERATORS, sp.oo) or not hunt.held:
        return False
    for start in [_central(hunt), *(point.values for point in hunt.held)][starts]:
        for symbol in [s for s in sampler.free if s not in sampler.whole][:_MOST_MOVED]:
            others = {s: start[s] for s in sampler.free if s != symbol}
            with suppress(OverflowError, sp.core.function.ArgumentIndexError):
                gap = substitute(substitute(claim.lhs - claim.rhs, sampler.definitions), others)
                for place in zeros(slope(gap, symbol), symbol, *sampler.range(symbol, others)):
                    if _around(hunt, others, symbol, place):
                        return True
    return False


def _central(hunt: Hunt) -> Values:
    """A point with each bounded symbol in the middle of its range, where symmetric inequalities are sharpest."""
    values = dict(hunt.held[0].values)
    for symbol in {*hunt.sampler.free} - hunt.sampler.whole:
        low, high = hunt.sampler.range(symbol, {})
        values |= {} if low is None or high is None else {symbol: (low + high) / 2}
    return values


def _around(hunt: Hunt, others: Values, symbol: sp.Expr, place: sp.Expr) -> bool:
    point = hunt.sampler.admit(others | {symbol: place})
    if point is None:
        return False
    with ctx.workprec(PRECISIONS[0]):
        near = place if place.is_Rational else as_rational(point.evaluator(PRECISIONS[0]).ball(symbol))
    if hunt.tries(others | {symbol: near}, precise=True):
        return hunt.simplified_failure()
    if not _is_tie(hunt.claim, point):
        return False
    return hunt.fails_exactly(point) or any(hunt.tries(others | {symbol: near + n}, precise=True) for n in _NUDGES)


def by_descent(hunt: Hunt, steps: int) -> bool:
    """From the points where an inequality comes closest to failing, move to where it comes closer."""
    for comparison in comparisons(hunt.claim):
        if comparison.rel_op != "==" and hunt.sampler.free:
            ranked = sorted(hunt.held[:200], key=partial(_margin, comparison))
            if any(_descend(hunt, comparison, point, steps) for point in ranked[:2]):
                return True
    return False


def _descend(hunt: Hunt, comparison: Relational, point: Point, steps: int) -> bool:
    free, whole, best = hunt.sampler.free, hunt.sampler.whole, _margin(comparison, point)
    strides = {
        s: sp.S.One if s in whole or not point.values[s].is_Rational else (abs(point.values[s]) or 1) / sp.S(4)
        for s in free
    }
    for step in range(steps):
        symbol = free[step % len(free)]
        moved = hunt.sampler.admit(point.values | {symbol: point.values[symbol] + strides[symbol]})
        margin = _margin(comparison, moved) if moved else best
        if moved and margin < best:
            if hunt.test(moved):
                return True
            point, best, strides[symbol] = moved, margin, 2 * strides[symbol]
        else:
            strides[symbol] = -sp.sign(strides[symbol]) if symbol in whole else -strides[symbol] / 2
    return any(hunt.tries(values, precise=True) for values in rounded(point.values))


def _is_tie(comparison: Relational, point: Point) -> bool:
    with suppress(NoValue), ctx.workprec(PRECISIONS[0]):
        return bool(arb.overlaps(*map(point.evaluator(PRECISIONS[0]).ball, comparison.args)))
    return False


def _margin(comparison: Relational, point: Point) -> Any:
    """How far the two sides are apart, relative to their size."""
    try:
        with ctx.workprec(PRECISIONS[0]):
            left, right = map(point.evaluator(PRECISIONS[0]).ball, comparison.args)
            return (abs(left - right) / (abs(left) + abs(right) + (left * right == 0))).mid()
    except NoValue:
        return arb(2)
