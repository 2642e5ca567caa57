"""Integrals as loops: the double exponential rule of Takahasi and Mori (1974), piece by piece."""

import math
from collections.abc import Sequence

from symreject.kernels.graph import NAN, ZERO, Node, call, iterate, select, state
from symreject.kernels.methods import Function, is_finite, opposite, refined

MOST_CROSSINGS, _MOST_PEAKS = 12, 3
# A scan runs over t from -_REACH to _REACH, which takes in distances from 1e-30 to 1e30.
_REACH, _FINE_STEP, _COARSE_STEP = 4.5, 1 / 64, 1 / 4


def _abscissa(lower: Node, upper: Node, t: Node) -> tuple[Node, Node]:
    """The point for t, and its speed. One end may be infinite."""
    rise = call("exp", t)
    sinh, cosh = math.pi / 2 * (rise - 1 / rise), math.pi / 2 * (rise + 1 / rise)
    finite, rightwards = is_finite(upper - lower), upper.equals(math.inf)
    w = call("exp", select(finite, -abs(sinh), select(rightwards, 0.5, -0.5) * sinh))
    distance = select(finite, (upper - lower) * w / (1 + w), w)
    x = select((finite & (t < 0)) | rightwards, lower + distance, upper - distance)
    return x, distance * cosh * select(finite, 1 / (1 + w), 0.5)


def _next_cut(left: Node, upper: Node, cuts: Sequence[Node]) -> Node:
    for cut in cuts:
        upper = select((left < cut) & (cut < upper), cut, upper)
    return upper


def crossings(
    f: Function, lower: Node, upper: Node, cuts: Sequence[Node], most: int = MOST_CROSSINGS, step: float = _FINE_STEP
) -> list[Node]:
    """Where f changes sign, as far as a scan of each piece shows. Places that are not needed hold NaN."""
    left, t, before, f_before = map(state, ("left", "t", "before", "f_before"))
    found = [state("crossing") for _ in range(most)]
    right = _next_cut(left, upper, [ZERO, *cuts])
    x = _abscissa(left, right, t)[0]
    crossed, telling, more = opposite(f(x), f_before), abs(f(x)) > 0, t < _REACH
    zero = refined(f, select(crossed & (left < upper), x, NAN), f(x), before, f_before)
    last = iterate(
        {left: lower, t: -_REACH, before: NAN, f_before: NAN, **dict.fromkeys(found, NAN)},
        left < upper,
        {left: select(more, left, right), t: select(more, t + step, -_REACH)}
        | {before: select(telling, x, before), f_before: select(telling, f(x), f_before)}
        | {old: select(crossed, new, old) for old, new in zip(found, (zero, *found), strict=False)},
    )
    return [last[place] for place in found]


def peaks(log_slope: Function, lower: Node, upper: Node) -> list[Node]:
    """Where a density is highest, from the slope of its logarithm, whose sign a few points are enough to show."""
    return crossings(log_slope, lower, upper, [], _MOST_PEAKS, _COARSE_STEP)


def _sums(f: Function, lower: Node, upper: Node, cuts: Sequence[Node], first: Node, gap: Node) -> list[Node]:
    """The sum of the terms and of their sizes at t = first, first + gap, ..., over all the pieces."""
    left, t, pieces, pieces_size, terms, terms_size = map(state, ("left", "t", "pieces", "sizes", "terms", "sizes"))
    right = _next_cut(left, upper, cuts)
    x, speed = _abscissa(left, right, t)
    # A term that is dropped here and matters keeps the sums from settling.
    counts = (left < x) & (x < right) & (is_finite(f(x) * speed) | (abs(t) < 2))
    term = select(counts, f(x) * speed, 0)
    piece = iterate(
        {t: first, terms: 0, terms_size: 0},
        (t <= 6) & (left < upper),
        {t: t + gap, terms: terms + term, terms_size: terms_size + abs(term)},
    )
    last = iterate(
        {left: lower, pieces: 0, pieces_size: 0},
        left < upper,
        {left: right, pieces: pieces + piece[terms], pieces_size: pieces_size + piece[terms_size]},
    )
    return [last[pieces], last[pieces_size]]


def ends(lower: Node, upper: Node) -> tuple[Node, Node]:
    """The smaller end and the larger."""
    return call("min", lower, upper), call("max", lower, upper)


def integral(f: Function, lower: Node, upper: Node, cuts: Sequence[Node]) -> Node:
    """The integral, or NaN if halving the step does not settle it. f may jump or peak at the `cuts`."""
    (low, high), cuts = ends(lower, upper), [ZERO, *cuts]
    gap, value, size, change = map(state, ("gap", "value", "size", "change"))
    unsettled = (gap > 1 / 32) | (change > 1e-12 * size) | (size.equals(0) & (gap > 1 / 256))
    going, is_first = unsettled & (gap > 1 / 4096), gap.equals(0.25)
    first = select(going, select(is_first, -6, gap - 6), math.inf)
    more, more_size = _sums(f, low, high, cuts, first, select(is_first, gap, 2 * gap))
    finer = 0.5 * value + gap * more
    last = iterate(
        {gap: 0.25, value: 0, size: 0, change: 0},
        going,
        {gap: 0.5 * gap, value: finer, size: 0.5 * size + gap * more_size, change: abs(finer - value)},
    )
    signed = select(lower <= upper, last[value], select(upper < lower, -last[value], NAN))
    return select(last[change] <= 1e-9 * last[size], signed, NAN)
