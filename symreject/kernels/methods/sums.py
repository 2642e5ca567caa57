"""Sums and products, term by term."""

from collections.abc import Sequence
from functools import reduce
from operator import mul

from symreject.kernels.graph import (
    NAN,
    ONE,
    Node,
    call,
    is_finite,
    is_whole,
    iterate,
    ordered,
    power,
    select,
    state,
    total,
)
from symreject.kernels.methods.scanning import EPSILON, Function

MOST_SUMMANDS = 1e8
MOST_TERMS = 2e6
# The terms that are added only because a parameter is large.
_MOST_IN_VAIN = 1e5
# Past its last term a series is probed at indices in this ratio. No Poisson law within the limit fits between two.
_PROBE_RATIO, _FARTHEST_PROBE, _FARTHEST_NESTED_PROBE = 1.02, 1e9, 1e4


def _is_range(lower: Node, upper: Node) -> Node:
    count = upper - lower + 1
    return is_whole(lower) & is_whole(upper) & (count >= 0) & (count <= MOST_SUMMANDS) & (abs(lower) < 2.0**52)


def _unless_cancelled(value: Node, size: Node) -> Node:
    """NaN if rounding terms of this total size may spoil both its ninth digit and ninth decimal."""
    return select(4 * EPSILON * size > 1e-9 * call("max", abs(value), 1), NAN, value)


def product(f: Function, lower: Node, upper: Node) -> Node:
    """The product of f over the whole numbers from `lower` to `upper`. A power of two is kept apart on the way."""
    index, partial, exponent = map(state, ("index", "partial", "exponent"))
    following = partial * f(index)
    shift = call("order", following)
    last = iterate(
        {index: lower, partial: 1, exponent: 0},
        _is_range(lower, upper) & (index <= upper),
        {index: index + 1, partial: call("scaled", following, -shift), exponent: exponent + shift},
    )
    return select(_is_range(lower, upper), call("scaled", last[partial], last[exponent]), NAN)


def finite_sum(f: Function, lower: Node, upper: Node) -> Node:
    """The sum of f over the whole numbers from `lower` to `upper`."""
    index, partial, size = map(state, ("index", "partial", "size"))
    last = iterate(
        {index: lower, partial: 0, size: 0},
        _is_range(lower, upper) & (index <= upper),
        {index: index + 1, partial: partial + f(index), size: size + abs(f(index))},
    )
    return select(_is_range(lower, upper), _unless_cancelled(last[partial], last[size]), NAN)


def series(f: Function, lower: Node, parameters: Sequence[Node]) -> Node:
    """The sum of f from `lower` on, or NaN if the terms do not die away.

    The terms may start late, or pause, as masses do around a large mean. So the sum goes on to twice the size of
    the parameters, and to twice the last index that mattered. Probes then look as far as the parameters could
    put a mean, and a probe that matters sets the sum going again.
    """
    index, probe, partial, size, reach = map(state, ("index", "probe", "partial", "size", "reach"))
    large, small = (reduce(mul, (call("max", 1, power(abs(p), n)) for p in parameters), ONE) for n in (1, -1))
    adding = index < reach
    place = select(adding, index, probe)
    term, count = f(lower + place), place + 1
    # A far term with a loop of its own is dear, so those are probed only while all terms have been 0.
    is_nested = any(node.op == "loop" and place.free <= node.free for node in ordered([term]))
    farthest = _FARTHEST_NESTED_PROBE if is_nested else _FARTHEST_PROBE
    horizon = select(size.equals(0), farthest, 0 if is_nested else call("min", 4 * large * small, farthest))
    matters = abs(term) * count > EPSILON / 16 * size
    first_reach = call("min", 2 * total(map(abs, parameters)) + 64, _MOST_IN_VAIN)
    last = iterate(
        {index: 0, probe: 0, partial: 0, size: 0, reach: select(is_whole(lower), first_reach, NAN)},
        (adding | (probe < horizon)) & (reach <= MOST_TERMS) & is_finite(partial),
        {index: select(adding, count, index), probe: call("ceil", _PROBE_RATIO * count)}
        | {partial: select(adding, partial + term, partial), size: select(adding, size + abs(term), size)}
        | {reach: select(matters, call("max", reach, 2 * count), reach)},
    )
    # With no term in sight, a narrow peak may lie between the probes.
    is_seen = (last[size] > 0) | ((first_reach < _MOST_IN_VAIN) & (large < min(farthest, MOST_TERMS)))
    settled = (last[index] >= last[reach]) & is_seen
    return select(settled, _unless_cancelled(last[partial], last[size]), NAN)
