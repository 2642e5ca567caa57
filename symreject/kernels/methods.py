"""Roots, integrals and finite sums as loops, written once for native code and for every language."""

import math
from collections.abc import Callable, Sequence

from symreject.kernels.graph import NAN, ZERO, Node, call, constant, iterate, select, state

Function = Callable[[Node], Node]

_EPSILON = 2.0**-52
# Enough to halve any interval of doubles down to one number.
_MOST_ROOT_STEPS = 2500
MOST_SUMMANDS = 1e8


def _is_finite(x: Node) -> Node:
    return abs(x) < math.inf


def _opposite(a: Node, b: Node) -> Node:
    return ((a < 0) & (b > 0)) | ((a > 0) & (b < 0))


def _bracket(f: Function, lower: Node, upper: Node) -> tuple[Node, Node, Node, Node]:
    """Two points and f there, from probes towards each end in turn. The ends themselves may be singular."""
    from_lower, from_upper = lower + (1 + abs(lower)), upper - (1 + abs(upper))
    centre = select(
        _is_finite(lower),
        select(_is_finite(upper), 0.5 * lower + 0.5 * upper, from_lower),
        select(_is_finite(upper), from_upper, 0),
    )
    side, reach = state("side"), state("reach")
    # The latest probe, the latest on the other side, and the one before on the same side.
    a, fa, b, fb, c, fc = map(state, ("latest", "f_latest", "across", "f_across", "behind", "f_behind"))
    end = select(side > 0, upper, lower)
    probe = select(_is_finite(end), end + (centre - end) / reach, centre + side * reach)
    # A zero may be an underflow, so it counts for as little as NaN.
    telling = (abs(f(probe)) > 0) & (lower < probe) & (probe < upper)
    faster = reach * call("max", 2, call("sqrt", call("sqrt", reach)))
    last = iterate(
        {side: 1, reach: 2, a: centre, b: centre, c: centre, **dict.fromkeys((fa, fb, fc), f(centre))},
        ~(_opposite(fa, fb) | _opposite(fa, fc)) & _is_finite(reach),
        {side: -side, reach: select(side > 0, reach, faster), b: a, fb: fa, c: b, fc: fb}
        | {a: select(telling, probe, b), fa: select(telling, f(probe), fb)},
    )
    near = _opposite(last[fa], last[fc])
    found = near | _opposite(last[fa], last[fb])
    return select(found, last[a], NAN), last[fa], select(near, last[c], last[b]), select(near, last[fc], last[fb])


def root(f: Function, lower: Node, upper: Node) -> Node:
    """Where f changes sign between the ends, or NaN, by the method of Chandrupatla (1997)."""
    a0, fa0, b0, fb0 = _bracket(f, lower, upper)
    a, fa, b, fb, c, fc, count = map(state, ("new", "f_new", "other", "f_other", "old", "f_old", "count"))
    place, height, width = (a - b) / (c - b), (fa - fb) / (fc - fb), abs(b - a)
    smooth = (height * height < place) & ((1 - height) * (1 - height) < 1 - place)
    inverse = fa / (fb - fa) * (fc / (fb - fc)) + (c - a) / (b - a) * (fa / (fc - fa)) * (fb / (fc - fb))
    share = call("min", call("max", inverse, _EPSILON * abs(a) / width), 1 - _EPSILON * abs(b) / width)
    x = a + select(smooth & (share > 0) & (share < 1), share, 0.5) * (b - a)
    crossed = _opposite(f(x), fa)
    last = iterate(
        {a: a0, fa: fa0, b: b0, fb: fb0, c: b0, fc: fb0, count: 0},
        (width > _EPSILON * (abs(a) + abs(b)) + 1e-307) & (abs(fa) > 0) & (count < _MOST_ROOT_STEPS),
        {a: x, fa: f(x), b: select(crossed, a, b), fb: select(crossed, fa, fb), count: count + 1}
        | {c: select(crossed, b, a), fc: select(crossed, fb, fa)},
    )
    failed = call("isnan", last[a]) | call("isnan", last[fa]) | (last[count] >= _MOST_ROOT_STEPS)
    return select(failed, NAN, select(abs(last[fa]) <= abs(last[fb]), last[a], last[b]))


def _double_exponential(f: Function, lower: Node, upper: Node, t: Node) -> Node:
    """The integrand after the change of variable of Takahasi and Mori (1974). One end may be infinite."""
    rise = call("exp", t)
    sinh, cosh = math.pi / 2 * (rise - 1 / rise), math.pi / 2 * (rise + 1 / rise)
    finite = _is_finite(upper - lower)
    w = call("exp", select(finite, -abs(sinh), 0.5 * sinh))
    distance = select(finite, (upper - lower) * w / (1 + w), w)
    x = select((finite & (t < 0)) | upper.equals(math.inf), lower + distance, upper - distance)
    term = f(x) * (distance * cosh * select(finite, 1 / (1 + w), 0.5))
    # A term that is dropped here and matters keeps the sums from settling.
    return select((lower < x) & (x < upper) & (_is_finite(term) | (abs(t) < 3)), term, 0)


def _sums_on_grid(f: Function, lower: Node, upper: Node, cuts: Sequence[Node], first: Node, gap: Node) -> list[Node]:
    """The sum of the terms and of their sizes at t = first, first + gap, ..., over all the pieces."""
    left, t, pieces, pieces_size, terms, terms_size = map(state, ("left", "t", "pieces", "sizes", "terms", "sizes"))
    right = upper
    for cut in cuts:
        right = select((left < cut) & (cut < right), cut, right)
    term = _double_exponential(f, left, right, t)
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


def integral(f: Function, lower: Node, upper: Node, cuts: Sequence[Node]) -> Node:
    """The integral, or NaN if halving the step does not settle it. `cuts` are where f may jump or peak."""
    gap, value, size, change = map(state, ("gap", "value", "size", "change"))
    is_first = gap.equals(0.25)
    more, more_size = _sums_on_grid(
        f,
        call("min", lower, upper),
        call("max", lower, upper),
        [ZERO, *cuts],
        select(is_first, -6, gap - 6),
        select(is_first, gap, 2 * gap),
    )
    finer = 0.5 * value + gap * more
    unsettled = (gap > 1 / 32) | (change > 1e-12 * size) | (size.equals(0) & (gap > 1 / 256))
    last = iterate(
        {gap: 0.25, value: 0, size: 0, change: 0},
        unsettled & (gap > 1 / 4096),
        {gap: 0.5 * gap, value: finer, size: 0.5 * size + gap * more_size, change: abs(finer - value)},
    )
    signed = select(lower <= upper, last[value], select(upper < lower, -last[value], NAN))
    return select(last[change] <= 1e-9 * last[size], signed, NAN)


def accumulation(op: str, f: Function, lower: Node, upper: Node) -> Node:
    """The sum ("add") or product ("mul") of f over the whole numbers from `lower` to `upper`."""
    index, partial = state("index"), state("partial")
    whole = call("floor", lower).equals(lower) & call("floor", upper).equals(upper)
    valid = whole & (upper - lower >= -1) & (upper - lower < MOST_SUMMANDS) & (abs(lower) < 2.0**52)
    last = iterate(
        {index: lower, partial: constant(op == "mul")},
        valid & (index <= upper),
        {index: index + 1, partial: call(op, partial, f(index))},
    )
    return select(valid, last[partial], NAN)
