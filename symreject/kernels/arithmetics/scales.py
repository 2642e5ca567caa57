"""Powers of two that are kept apart from a number: the operations that `wide` adds to a graph."""

import math

from symreject.kernels.graph import Node, call, is_finite, select

# The high part ends in zeros, so its products with small whole numbers are exact.
LOG2_HIGH, LOG2_LOW = 0.6931471803691238, 1.9082149292705877e-10
# What the nearest double lacks.
_LOG2_REST = 2.3190468138462996e-17


def size(x: Node) -> Node:
    """|x| if it is finite, and otherwise 0."""
    return select(is_finite(x), abs(x), 0)


def order(x: Node) -> Node:
    """About log2|x|, as a whole number; 0 if there is none."""
    return select((abs(x) > 0) & is_finite(x), call("floor", call("log", abs(x)) / math.log(2)), 0)


def scaled(m: Node, e: Node) -> Node:
    """m 2^e, for any whole number e."""
    return call("ldexp", m, select(e > 2040, 2040, select(e > -2040, e, -2040)))


def common_order(a: Node, i: Node, b: Node, j: Node) -> Node:
    """The exponent for a sum of a 2^i and b 2^j."""
    return select(b.equals(0) | ((i > j) & ~a.equals(0)), i, j)


def _aligned_sum(a: Node, i: Node, b: Node, j: Node) -> Node:
    e = call("common_order", a, i, b, j)
    return call("scaled", a, i - e) + call("scaled", b, j - e)


def wide_sum(a: Node, i: Node, b: Node, j: Node) -> Node:
    """m, such that a 2^i + b 2^j = m 2^e and m is close to 1 in size."""
    return call("scaled", _aligned_sum(a, i, b, j), -call("order", _aligned_sum(a, i, b, j)))


def wide_sum_order(a: Node, i: Node, b: Node, j: Node) -> Node:
    """The e that goes with `wide_sum`."""
    return call("common_order", a, i, b, j) + call("order", _aligned_sum(a, i, b, j))


def exp_order(x: Node) -> Node:
    """A power of two to take out of exp(x), so that the rest is in range."""
    return select((abs(x) > 708) & (abs(x) < 1e300), call("floor", x / math.log(2)), 0)


def reduced_exp(x: Node) -> Node:
    """exp(x) over that power of two."""
    k = call("exp_order", x)
    rest = x - call("rounded", k * math.log(2)) - call("product_error", k, 0, math.log(2), _LOG2_REST)
    return call("exp", select(abs(k) < 2.0**52, rest, 0))


def scaled_log(m: Node, e: Node) -> Node:
    """log(m 2^e)."""
    x = call("scaled", m, e)
    return select((x > 1e-307) & (x < math.inf), call("log", x), call("log", m) + e * math.log(2))
