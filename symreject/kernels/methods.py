"""Roots and sums as loops, written once for native code and for every language."""

import math
from collections.abc import Callable, Sequence

from symreject.kernels.graph import NAN, Node, call, constant, iterate, select, state, total

Function = Callable[[Node], Node]

_EPSILON = 2.0**-52
# Enough to halve any interval of doubles down to one number.
_MOST_ROOT_STEPS = 2500
# A second crossing is sought on both sides of a root r, at these multiples of 1 + |r| and by doubling between them.
_NEAREST_PROBE, _FARTHEST_PROBE = 2.0**-4, 2.0**4
MOST_SUMMANDS = 1e8
MOST_TERMS = 2e6


def is_finite(x: Node) -> Node:
    """The test that a number is neither infinite nor NaN."""
    return abs(x) < math.inf


def opposite(a: Node, b: Node) -> Node:
    """The test that one number is negative and the other positive."""
    return ((a < 0) & (b > 0)) | ((a > 0) & (b < 0))


def _bracket(f: Function, lower: Node, upper: Node) -> tuple[Node, Node, Node, Node]:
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
    return select(found, last[a], NAN), last[fa], select(near, last[c], last[b]), select(near, last[fc], last[fb])


def root(f: Function, lower: Node, upper: Node) -> Node:
    """Where f changes sign between the ends. NaN if it does not, or is seen to do so twice."""
    a, fa, b, fb = _bracket(f, lower, upper)
    found = refined(f, a, fa, b, fb)
    # Positive if f is, above the root. Values far smaller than those of the bracket may be rounding errors.
    rise, noise = select(opposite(fa, a - b), -1, 1), 1e-6 * call("min", abs(fa), abs(fb))
    step, twice = state("step"), state("twice")
    probe = found + step * (1 + abs(found))
    is_wrong = (lower < probe) & (probe < upper) & (f(probe) * select(step > 0, rise, -rise) < -noise)
    last = iterate(
        {step: _NEAREST_PROBE, twice: 0},
        (abs(step) <= _FARTHEST_PROBE) & twice.equals(0),
        {step: select(step > 0, -step, -2 * step), twice: select(is_wrong, 1, 0)},
    )
    return select(last[twice].equals(0), found, NAN)


def refined(f: Function, a0: Node, fa0: Node, b0: Node, fb0: Node) -> Node:
    """The root between two points at which f has opposite signs, by the method of Chandrupatla (1997)."""
    a, fa, b, fb, c, fc, count = map(state, ("new", "f_new", "other", "f_other", "old", "f_old", "count"))
    place, height, width = (a - b) / (c - b), (fa - fb) / (fc - fb), abs(b - a)
    smooth = (height * height < place) & ((1 - height) * (1 - height) < 1 - place)
    inverse = fa / (fb - fa) * (fc / (fb - fc)) + (c - a) / (b - a) * (fa / (fc - fa)) * (fb / (fc - fb))
    share = call("min", call("max", inverse, _EPSILON * abs(a) / width), 1 - _EPSILON * abs(b) / width)
    x = a + select(smooth & (share > 0) & (share < 1), share, 0.5) * (b - a)
    crossed = opposite(f(x), fa)
    last = iterate(
        {a: a0, fa: fa0, b: b0, fb: fb0, c: b0, fc: fb0, count: 0},
        (width > _EPSILON * (abs(a) + abs(b)) + 1e-307) & (abs(fa) > 0) & (count < _MOST_ROOT_STEPS),
        {a: x, fa: f(x), b: select(crossed, a, b), fb: select(crossed, fa, fb), count: count + 1}
        | {c: select(crossed, b, a), fc: select(crossed, fb, fa)},
    )
    failed = call("isnan", last[a]) | call("isnan", last[fa]) | (last[count] >= _MOST_ROOT_STEPS)
    # At a jump, as of F(q) - p at an atom, the root is on the side where f is positive.
    jumps = call("min", abs(last[fa]), abs(last[fb])) > 1e-9 * call("min", abs(fa0), abs(fb0))
    takes_new = (jumps & (last[fa] > 0)) | (~jumps & (abs(last[fa]) <= abs(last[fb])))
    return select(failed, NAN, select(takes_new, last[a], last[b]))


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


def series(f: Function, lower: Node, parameters: Sequence[Node]) -> Node:
    """The sum of f from `lower` on, or NaN if the terms do not die away.

    The terms may start late, or pause, as masses do around a large mean. So the sum goes on to twice the size of
    the parameters, and to twice the last index that mattered.
    """
    index, partial, size, reach = map(state, ("index", "partial", "size", "reach"))
    term, count = f(lower + index), index + 1
    matters = ~(abs(term) * count <= _EPSILON / 16 * size) | (size.equals(0) & (count < 2048))
    start = select(call("floor", lower).equals(lower), 0, NAN)
    last = iterate(
        {index: start, partial: 0, size: 0, reach: call("min", 2 * total(map(abs, parameters)) + 64, 1e5)},
        (index < reach) & (index < MOST_TERMS) & is_finite(partial),
        {index: count, partial: partial + term, size: size + abs(term)}
        | {reach: select(matters, call("max", reach, 2 * count), reach)},
    )
    return select(last[index] >= last[reach], last[partial], NAN)
