"""The regularised incomplete gamma and beta functions.

The smaller tail of each is exp(exponent) times a series or a continued fraction. The stable forms use the two
parts separately where the tail itself would underflow. Formula numbers are those of the NIST Digital Library of
Mathematical Functions.
"""

import math
from collections.abc import Callable

from symreject.kernels.graph import NAN, ZERO, Node, call, fallback, iterate, select, state
from symreject.kernels.special import gamma_excess, log_near_one

# The number of terms grows as the root of the shape. Past this many the result is NaN.
MOST_TERMS = 1e6
_ROUNDING = 2.0**-53


def _series(wanted: Node, ratio: Callable[[Node], Node]) -> Node:
    """1 + ratio(1) + ratio(1) ratio(2) + ..., with no work where it is not wanted."""
    n, term, partial = state("n"), state("term"), state("partial")
    following = term * ratio(n)
    last = iterate(
        {n: 1, term: select(wanted, 1, 0), partial: 1},
        (abs(term) > _ROUNDING / 8 * abs(partial)) & (n < MOST_TERMS),
        {n: n + 1, term: following, partial: partial + following},
    )
    return select(last[n] < MOST_TERMS, last[partial], NAN)


def _continued_fraction(wanted: Node, first: Node, terms: Callable[[Node], tuple[Node, Node]]) -> Node:
    """first + a1/(b1 + a2/(b2 + ...)) by Steed's method, where terms(n) gives an and bn."""
    n, ratio, change, value = state("n"), state("ratio"), state("change"), state("value")
    a, b = terms(n)
    a1, b1 = terms(call("add", 0, 1))
    next_ratio = 1 / (b + a * ratio)
    next_change = -(a * ratio * next_ratio * change)
    last = iterate(
        {n: 2, ratio: 1 / b1, change: select(wanted, a1 / b1, 0), value: first + a1 / b1},
        (abs(change) > _ROUNDING / 4 * abs(value)) & (n < MOST_TERMS),
        {n: n + 1, ratio: next_ratio, change: next_change, value: value + next_change},
    )
    return select(last[n] < MOST_TERMS, last[value], NAN)


def _log_ratio(x: Node, excess: Node, a: Node) -> Node:
    """log(x/a), given also x - a."""
    ratio = x / a
    return fallback(
        (ratio > 1e-300) & (ratio < 1e300), log_near_one(ratio, excess / a), call("log", x) - call("log", a)
    )


def gamma_is_upper(a: Node, x: Node) -> Node:
    """Whether the tail that is computed is the upper one."""
    return x > a + 1


def gamma_exponent(a: Node, x: Node) -> Node:
    """log(x^a exp(-x)/Gamma(a))."""
    value = a * _log_ratio(x, x - a, a) - (x - a) + (0.5 * call("log", a) - call("stirling_rest", a))
    return select(x.equals(math.inf) & (a > 0), -math.inf, value)


def _legendre(a: Node, x: Node, first: Node) -> Node:
    return _continued_fraction(gamma_is_upper(a, x) & (a > 0), first, lambda n: (n * (a - n), x + 1 - a + 2 * n))


def gamma_rest(a: Node, x: Node) -> Node:
    """1/gamma_factor less its leading term x + 1 - a, where the tail is the upper one."""
    return _legendre(a, x, ZERO)


def gamma_factor(a: Node, x: Node) -> Node:
    """A tail of the gamma law over exp(gamma_exponent): DLMF 8.7.1 and Legendre's continued fraction."""
    upper = gamma_is_upper(a, x)
    lower = _series(~upper & (a > 0) & (x > 0), lambda n: x / (a + n)) / a
    return select(upper, 1 / _legendre(a, x, x + 1 - a), lower)


def _gamma_tail(a: Node, x: Node) -> Node:
    return call("gamma_factor", a, x) * call("exp", call("gamma_exponent", a, x))


def gamma_p(a: Node, x: Node) -> Node:
    """The distribution function of the gamma law with shape a."""
    return select(gamma_is_upper(a, x), 1 - _gamma_tail(a, x), _gamma_tail(a, x))


def gamma_q(a: Node, x: Node) -> Node:
    """One minus gamma_p. A small shape has a small upper tail even below the switch: DLMF 8.7.3."""
    upper = gamma_is_upper(a, x)
    small = (a > 0) & (a < 0.5) & (x > 0) & ~upper
    exponent = a * call("log", x) - call("log1p", gamma_excess(a) / (1 + a))
    series = _series(small, lambda n: -x * (a + n) / ((n + 1) * (a + n + 1)))
    direct = call("exp", exponent) * a * x / (a + 1) * series - call("expm1", exponent)
    return fallback(~small, select(upper, _gamma_tail(a, x), 1 - _gamma_tail(a, x)), direct)


def beta_is_upper(a: Node, b: Node, x: Node, y: Node) -> Node:
    """Whether the tail that is computed is the upper one. Here and below y is 1 - x."""
    return x * (b + 1) > y * (a + 1)


def beta_exponent(a: Node, b: Node, x: Node, y: Node) -> Node:
    """log(x^a y^b/B(a, b))."""
    n, excess = a + b, x * b - y * a
    rests = call("stirling_rest", n) - call("stirling_rest", a) - call("stirling_rest", b)
    return a * _log_ratio(x * n, excess, a) + b * _log_ratio(y * n, -excess, b) + (0.5 * call("log", a / n * b) + rests)


def beta_factor(a: Node, b: Node, x: Node, y: Node) -> Node:
    """A tail of the beta law over exp(beta_exponent), by the fraction of DiDonato and Morris (1992)."""
    upper = beta_is_upper(a, b, x, y)
    a, b, x, y = select(upper, b, a), select(upper, a, b), select(upper, y, x), select(upper, x, y)
    gap = a * y - b * x + 1

    def terms(n: Node) -> tuple[Node, Node]:
        shared = x / (a + (2 * n - 1))
        rise = n * (b - n) * shared
        return (a + (n - 1)) * (a + b + (n - 1)) * shared * rise, n + rise + (a + n) * (gap + n * (1 + y)) / (
            a + 2 * n + 1
        )

    return 1 / _continued_fraction((a > 0) & (b > 0) & (x > 0), a * gap / (a + 1), terms)


def beta_i(a: Node, b: Node, x: Node, y: Node) -> Node:
    """The distribution function of the beta law at x, given also y = 1 - x."""
    tail = call("beta_factor", a, b, x, y) * call("exp", call("beta_exponent", a, b, x, y))
    return select(beta_is_upper(a, b, x, y), 1 - tail, tail)
