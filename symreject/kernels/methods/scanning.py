"""Walks along an interval, piece by piece, and the changes of sign that they find."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from symreject.kernels.graph import NAN, ZERO, Node, call, is_finite, iterate, select, state

Function = Callable[[Node], Node]

EPSILON = 2.0**-52
# Some processors take smaller numbers for 0.
LEAST_GAP = 1e-307
MOST_CROSSINGS, _MOST_PEAKS = 12, 3
# A root that is not found in the first number of steps is close to 0, and its exponent is sought first.
_PLAIN_STEPS, _MOST_STEPS = 70, 400
# A scan runs over t from -_REACH to _REACH, which takes in distances from 1e-30 to 1e30.
_REACH, _FINE_STEP, _COARSE_STEP = 4.5, 1 / 64, 1 / 4


class Bracket(NamedTuple):
    """Two points in either order, and the values of a function there, which have opposite signs."""

    a: Node
    fa: Node
    b: Node
    fb: Node


def opposite(a: Node, b: Node) -> Node:
    """The test that one number is negative and the other positive."""
    return ((a < 0) & (b > 0)) | ((a > 0) & (b < 0))


def abscissa(lower: Node, upper: Node, t: Node) -> tuple[Node, Node]:
    """The double exponential map: the point for t, and its speed. One end may be infinite."""
    rise = call("exp", t)
    sinh, cosh = math.pi / 2 * (rise - 1 / rise), math.pi / 2 * (rise + 1 / rise)
    finite, rightwards = is_finite(upper - lower), upper.equals(math.inf)
    w = call("exp", select(finite, -abs(sinh), select(rightwards, 0.5, -0.5) * sinh))
    distance = select(finite, (upper - lower) * w / (1 + w), w)
    x = select((finite & (t < 0)) | rightwards, lower + distance, upper - distance)
    return x, distance * cosh * select(finite, 1 / (1 + w), 0.5)


def next_cut(left: Node, upper: Node, cuts: Sequence[Node]) -> Node:
    """The end of the piece that starts at `left`."""
    for cut in cuts:
        upper = select((left < cut) & (cut < upper), cut, upper)
    return upper


def _middle_in_size(a: Node, b: Node) -> Node:
    """0 if it is between the points, and otherwise their geometric mean if they are far apart."""
    near, far = call("max", call("min", abs(a), abs(b)), LEAST_GAP / 4), call("max", abs(a), abs(b))
    mean = select(a + b < 0, -1, 1) * call("sqrt", near) * call("sqrt", far)
    return select(opposite(a, b), 0, select(far > 2 * near, mean, a + 0.5 * (b - a)))


def narrowed(f: Function, start: Bracket) -> Bracket:
    """Neighbouring doubles, or a zero of f as the first point, by the method of Chandrupatla (1997).

    The first point is NaN if that fails.
    """
    a, fa, b, fb, c, fc, count = map(state, ("new", "f_new", "other", "f_other", "old", "f_old", "count"))
    place, height, width = (a - b) / (c - b), (fa - fb) / (fc - fb), abs(b - a)
    smooth = (height * height < place) & ((1 - height) * (1 - height) < 1 - place)
    inverse = fa / (fb - fa) * (fc / (fb - fc)) + (c - a) / (b - a) * (fa / (fc - fa)) * (fb / (fc - fb))
    share = call("min", call("max", inverse, EPSILON * abs(a) / width), 1 - EPSILON * abs(b) / width)
    middle = a + 0.5 * (b - a)
    slow = select(count < _PLAIN_STEPS, middle, _middle_in_size(a, b))
    x = select(smooth & (share > 0) & (share < 1), a + share * (b - a), slow)
    crossed = opposite(f(x), fa)
    last = iterate(
        {a: start.a, fa: start.fa, b: start.b, fb: start.fb, c: start.b, fc: start.fb, count: 0},
        opposite(middle - a, middle - b) & (width > LEAST_GAP) & (abs(fa) > 0) & (count < _MOST_STEPS),
        {a: x, fa: f(x), b: select(crossed, a, b), fb: select(crossed, fa, fb), count: count + 1}
        | {c: select(crossed, b, a), fc: select(crossed, fb, fa)},
    )
    failed = call("isnan", last[fa]) | (last[count] >= _MOST_STEPS)
    return Bracket(select(failed, NAN, last[a]), last[fa], last[b], last[fb])


def crossings(
    f: Function, lower: Node, upper: Node, cuts: Sequence[Node], most: int = MOST_CROSSINGS, step: float = _FINE_STEP
) -> list[Node]:
    """Where f changes sign, as far as a scan of each piece shows. Places that are not needed hold NaN."""
    left, t, before, f_before = map(state, ("left", "t", "before", "f_before"))
    found = [state("crossing") for _ in range(most)]
    right = next_cut(left, upper, [ZERO, *cuts])
    x = abscissa(left, right, t)[0]
    crossed, telling, more = opposite(f(x), f_before), abs(f(x)) > 0, t < _REACH
    zero = narrowed(f, Bracket(select(crossed & (left < upper), x, NAN), f(x), before, f_before)).a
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
