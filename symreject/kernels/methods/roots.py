"""The one point of an interval at which a function changes sign."""

from collections.abc import Sequence

from symreject.kernels.graph import NAN, ZERO, Node, call, is_finite, iterate, select, state
from symreject.kernels.methods.scanning import (
    EPSILON,
    LEAST_GAP,
    Bracket,
    Function,
    abscissa,
    narrowed,
    next_cut,
    opposite,
)

# The scan for a second root runs over t from -_REACH to _REACH, which takes in distances from 1e-11 to 1e11.
_REACH, _COARSE_STEP, _FINE_STEP = 3.5, 1 / 2, 1 / 64
_SECTIONS = 30


def root(f: Function, lower: Node, upper: Node, cuts: Sequence[Node]) -> Node:
    """Where f crosses 0 or jumps over it. NaN at a pole, and unless it is seen to do so just once between the ends.

    f may jump or turn near the `cuts`.
    """
    wide = _bracket(f, lower, upper)
    close = narrowed(f, wide)
    found = _point_in(close, cuts)
    is_pole = call("min", abs(close.fa), abs(close.fb)) > 1e6 * call("max", abs(wide.fa), abs(wide.fb))
    return select(~is_pole & _is_alone(f, found, wide, lower, upper, cuts), found, NAN)


def _bracket(f: Function, lower: Node, upper: Node) -> Bracket:
    """Two points and f there, from probes towards each end in turn. The ends themselves may be singular."""
    from_lower, from_upper = lower + (1 + abs(lower)), upper - (1 + abs(upper))
    centre = select(
        is_finite(lower),
        select(is_finite(upper), 0.5 * lower + 0.5 * upper, from_lower),
        select(is_finite(upper), from_upper, 0),
    )
    side, reach = state("side"), state("reach")
    # The latest probe, the latest on the other side, and the one before on the same side.
    a, fa, b, fb, c, fc = map(state, ("latest", "f_latest", "across", "f_across", "behind", "f_behind"))
    end = select(side > 0, upper, lower)
    probe = select(is_finite(end), end + (centre - end) / reach, centre + side * reach)
    # A zero may be an underflow, so it counts for as little as NaN.
    telling = (abs(f(probe)) > 0) & (lower < probe) & (probe < upper)
    faster = reach * call("max", 2, call("sqrt", call("sqrt", reach)))
    last = iterate(
        {side: 1, reach: 2, a: centre, b: centre, c: centre, **dict.fromkeys((fa, fb, fc), f(centre))},
        ~(opposite(fa, fb) | opposite(fa, fc)) & is_finite(reach),
        {side: -side, reach: select(side > 0, reach, faster), b: a, fb: fa, c: b, fc: fb}
        | {a: select(telling, probe, b), fa: select(telling, f(probe), fb)},
    )
    near = opposite(last[fa], last[fc])
    found = near | opposite(last[fa], last[fb])
    other = select(near, last[c], last[b]), select(near, last[fc], last[fb])
    return Bracket(select(found, last[a], NAN), last[fa], *other)


def _point_in(close: Bracket, cuts: Sequence[Node]) -> Node:
    """Which of the neighbours is the root matters at a jump, such as that of F(q) - p at an atom.

    It is a cut or a whole number if one is there. Otherwise f is taken to be continuous from the right, as F is.
    """
    point = select(close.fa.equals(0), close.a, call("max", close.a, close.b))
    margin = 32 * EPSILON * abs(close.a) + LEAST_GAP
    for exact in (call("floor", close.a + 0.5), *cuts):
        point = select(abs(exact - close.a) <= margin, exact, point)
    return point


def _is_alone(f: Function, found: Node, wide: Bracket, lower: Node, upper: Node, cuts: Sequence[Node]) -> Node:
    """The test that a scan shows no other change of sign, and no stretch of zeros beside the root.

    The scan is coarse while f is monotone, and otherwise starts again with fine steps.
    """
    a_gap, b_gap = abs(wide.a - found), abs(wide.b - found)
    # Values far smaller than those of the bracket may be rounding errors, as may that at an end close to the root.
    by_a = (a_gap > 1e-3 * b_gap) & ((abs(wide.fa) < abs(wide.fb)) | (b_gap <= 1e-3 * a_gap))
    noise = 1e-9 * abs(select(by_a, wide.fa, wide.fb))
    left, t, step, before, failed = map(state, ("left", "t", "step", "before", "failed"))
    right = next_cut(left, upper, [ZERO, found, *cuts])
    x = abscissa(left, right, t)[0]
    rising = ~opposite(wide.fa, wide.a - wide.b)
    height = select((lower < x) & (x < upper), select(rising, f(x), -f(x)), NAN)
    distance = abs(x - found) / (a_gap + b_gap)
    is_flat = height.equals(0) & (distance > 0.01) & (distance < 1) & (abs(x - found) > 0.01 * abs(found))
    is_wrong = (select(x > found, height, -height) < -noise) & (distance > 1e-12)
    again = (height < before - noise - 1e-9 * abs(before)) & (step > _FINE_STEP)
    more = t < _REACH
    # Two roots may lie between the points of the scan, where f turns back just short of 0.
    a, b, a_size, b_size = map(state, ("third_last", "last", "third_size", "last_size"))
    size = select(x > found, height, -height)
    turns = (step <= _FINE_STEP) & (b_size < a_size) & (b_size < size) & (a < b) & (b < x) & ((a > found) | (x < found))
    sign = select(((x > found) & rising) | ((x < found) & ~rising), 1, -1)
    is_wrong |= _least(lambda y: sign * f(y), select(turns & (left < upper), a, NAN), b, x, b_size) < -noise
    unseen = dict.fromkeys((before, a, b, a_size, b_size), NAN)
    last = iterate(
        {left: select(is_finite(found), lower, NAN), t: -_REACH, step: _COARSE_STEP, failed: 0, **unseen},
        (left < upper) & failed.equals(0),
        {left: select(again, lower, select(more, left, right)), t: select(more & ~again, t + step, -_REACH)}
        | {step: select(again, _FINE_STEP, step), before: select(call("isnan", height), before, height)}
        | {a: b, b: x, a_size: b_size, b_size: size, failed: select(is_wrong | is_flat, 1, 0)},
    )
    return last[failed].equals(0)


def _least(f: Function, start: Node, inside: Node, end: Node, height: Node) -> Node:
    """The least value of f near a point that is lower than those on both sides, by golden sections."""
    a, b, c, least, count = map(state, ("near", "lowest", "far", "least", "count"))
    is_wider = abs(c - b) > abs(a - b)
    far, near = select(is_wider, c, a), select(is_wider, a, c)
    x = b + 0.382 * (far - b)
    is_lower = f(x) < least
    last = iterate(
        {a: start, b: inside, c: end, least: height, count: 0},
        is_finite(a) & (count < _SECTIONS),
        {a: select(is_lower, b, near), b: select(is_lower, x, b), c: select(is_lower, far, x)}
        | {least: select(is_lower, f(x), least), count: count + 1},
    )
    return select(is_finite(start), last[least], NAN)
