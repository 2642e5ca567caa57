"""Arithmetic on unevaluated sums of two doubles, after Dekker (1971): about 25 digits.

Special functions keep the precision of doubles, except for the exponentials and logarithms within them.
"""

import math
from collections.abc import Callable

from symreject.kernels import special
from symreject.kernels.arithmetics.lifting import COMMON_RULES, Lifting, Pair, plain
from symreject.kernels.arithmetics.scales import LOG2_HIGH, LOG2_LOW
from symreject.kernels.graph import NAN, ZERO, Node, argument, call, is_finite, select

_SPLITTER = 2.0**27 + 1


def rounded(x: Node) -> Node:
    """x itself, in a way that keeps a compiler from merging its last operation with the next."""
    return select(call("isnan", x), NAN, x)


def _kept(x: Node) -> Node:
    return call("rounded", x)


def _finite(x: Node) -> Node:
    return select(is_finite(x), x, 0)


def sum_error(a: Node, b: Node) -> Node:
    """What rounding drops from a + b."""
    share = _kept(_kept(a + b) - a)
    return _finite(_kept(a - _kept(_kept(a + b) - share)) + _kept(b - share))


def _residue(a: Node, b: Node, c: Node) -> Node:
    """a b - c, where c is close to a b. Numbers of 26 bits multiply exactly."""
    a_high, b_high = (_kept(_SPLITTER * x) - (_kept(_SPLITTER * x) - x) for x in (a, b))
    a_low, b_low = a - a_high, b - b_high
    return a_high * b_high - c + a_high * b_low + a_low * b_high + a_low * b_low


def product_error(a: Node, a_low: Node, b: Node, b_low: Node) -> Node:
    """(a + a_low)(b + b_low), less the rounded a b."""
    return _finite(_residue(a, b, _kept(a * b)) + (a * b_low + a_low * b))


def quotient_error(a: Node, a_low: Node, b: Node, b_low: Node) -> Node:
    """(a + a_low)/(b + b_low), less the rounded a/b."""
    return _finite((a_low - _residue(_kept(a / b), b, a) - a / b * b_low) / b)


def expm1_error(x: Node, x_low: Node) -> Node:
    """expm1(x + x_low), less the rounded expm1(x), for |x| < 0.35."""
    r, last = argument(""), 7
    # The series times 7!, so that the coefficients that matter most are exact.
    coefficients = [math.factorial(last) / math.factorial(n) for n in range(1, 20)]
    value = (later := argument("later")) * r
    for coefficient in reversed(coefficients[:last]):
        value = (value + coefficient) * r
    known = {r: (x, x_low), later: (special.polynomial(coefficients[last:], x), ZERO)}
    high, low = Doubled(known).value(value / math.factorial(last))
    return (high - call("expm1", x)) + low


def _corrected(op: str, correction: Callable[[Node, Node], Node]) -> Callable[[Node], Node]:
    """A function as its value y in doubles, and a step of Newton's method from there."""
    return lambda x: call("corrected", plain(op, x), correction(x, plain(op, x)))


def _reduced_exp(x: Node) -> Pair:
    """k and q, such that exp(x) = 2^k (1 + q)."""
    k = plain("floor", x * (1 / math.log(2)) + 0.5)
    return k, call("small_expm1", x - k * LOG2_HIGH - k * LOG2_LOW)


def _exp(x: Node) -> Node:
    k, q = _reduced_exp(x)
    return select(abs(x) < 750, call("scaled", 1 + q, k), plain("exp", x))


def _expm1(x: Node) -> Node:
    return select(abs(x) < 0.34, _reduced_exp(x)[1], _exp(x) - 1)


def _power(x: Node, y: Node) -> Node:
    exponent = y * call("log", x)
    return select(abs(exponent) < 750, call("exp", exponent), plain("pow", x, y))


def _normal_cdf(z: Node) -> Node:
    tail = call("scaled_tail", abs(z)) * call("exp", -0.5 * (z * z))
    return select(abs(z) < 0.5, 0.5 + 0.5 * call("erf", math.sqrt(0.5) * z), select(z > 0, 1 - tail, tail))


def _quantile_step(p: Node, z: Node) -> Node:
    return select(abs(z) > 1, (p - _normal_cdf(z)) * call("exp", 0.5 * (z * z)) * math.sqrt(2 * math.pi), 0)


def _log_gamma(x: Node) -> Node:
    stirling = (x - 0.5) * call("log", x) - x + call("stirling_rest", x)
    return select((x > 12) & (x < 1e300), stirling, plain("lgamma", x))


class Doubled(Lifting):
    """The second of a pair is what the first has lost to rounding; it is always finite."""

    rules = {  # noqa: RUF012
        **COMMON_RULES,
        "times_exp": lambda m, e: select(m.equals(0), m, m * call("exp", 0.5 * e) * call("exp", 0.5 * e)),
        "sqrt": _corrected("sqrt", lambda x, y: (x - y * y) / (2 * y)),
        "log": _corrected("log", lambda x, y: x * call("exp", -y) - 1),
        "log1p": _corrected("log1p", lambda x, y: (x - call("expm1", y)) / (1 + x)),
        "PhiInv": _corrected("PhiInv", _quantile_step),
        "exp": _exp,
        "expm1": _expm1,
        "pow": _power,
        "Phi": _normal_cdf,
        "scaled_tail": lambda a: 1 / math.sqrt(2 * math.pi) / (a + call("mean_excess", a)),
        "lgamma": _log_gamma,
    }

    def pair(self, x: Node) -> Pair:
        return x, ZERO

    def double(self, x: Pair) -> Node:
        return x[0] + x[1]

    def sides(self, a: Pair, b: Pair) -> Pair:
        return self.double(a), self.double(b)

    def arithmetic(self, op: str, *args: Pair) -> Pair | None:
        (a, a_low), (b, b_low) = args[0], args[-1]
        match op:
            case "neg":
                return -a, ZERO - a_low
            case "abs":
                return abs(a), select(a < 0, ZERO - a_low, a_low)
            case "add":
                return _normalised(_kept(a + b), call("sum_error", a, b) + (a_low + b_low))
            case "sub":
                return _normalised(_kept(a - b), call("sum_error", a, -b) + (a_low - b_low))
            case "mul":
                return _kept(a * b), call("product_error", a, a_low, b, b_low)
            case "div":
                return _kept(a / b), call("quotient_error", a, a_low, b, b_low)
            case "scaled":
                return call(op, a, b), _finite(call(op, a_low, b))
            case "small_expm1":
                return call("expm1", a), _finite(call("expm1_error", a, a_low))
            case "corrected":
                return _normalised(a, _finite(b))
        return None


def _normalised(high: Node, low: Node) -> Pair:
    return _kept(high + low), call("sum_error", high, low)
