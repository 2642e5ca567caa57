"""exp, log and their kin from arithmetic and bit operations, so that they run on whole vectors.

A call to the C library would take one number at a time. Nothing here needs a fused multiply-add.
The reductions are the classical ones (Muller, Elementary Functions, 3rd edition).
"""

import math
import struct
from collections.abc import Callable

from symreject.kernels.arithmetics.scales import LOG2_HIGH, LOG2_LOW
from symreject.kernels.graph import NAN, ONE, Node, call, fallback, is_normal, make, select
from symreject.kernels.special import fitted, fma, log_rest_near_one, logarithmic_gamma, small_gamma, stirling_series

# Adding this rounds to a whole number, which is then also in the low bits of the sum.
_ROUNDER = 1.5 * 2.0**52
# The high parts end in zeros, so their products with small whole numbers are exact.
_PI_PARTS = (3.1415926534682512, 1.2154201012607932e-10, 4.044532497591901e-21)


def _bits(value: float) -> int:
    return struct.unpack("q", struct.pack("d", value))[0]


def _integer(op: str, x: Node, bits: int) -> Node:
    return call(op, x, make("bits", value=bits))


def _times_power_of_two(x: Node, rounded: Node) -> Node:
    return call("bits_add", x, _integer("bits_shl", rounded, 52))


def ldexp(x: Node, k: Node) -> Node:
    """x 2^k, for a whole number k of size up to 2040."""
    half = fma(k, 0.5, _ROUNDER)
    return x * _times_power_of_two(ONE, half) * _times_power_of_two(ONE, k - (half - _ROUNDER) + _ROUNDER)


def _reduced_exp(x: Node) -> tuple[Node, Node, Node]:
    """k + _ROUNDER, r and q, such that exp(x) = 2^k exp(r) = 2^k (1 + q)."""
    rounded = fma(x, 1 / math.log(2), _ROUNDER)
    k = rounded - _ROUNDER
    r = fma(k, -LOG2_LOW, fma(k, -LOG2_HIGH, x))
    return rounded, r, fma(r * r, fitted("exp", r), r)


def moderate_exp(x: Node) -> Node:
    """exp(x), for |x| < 707."""
    rounded, _, q = _reduced_exp(x)
    return _times_power_of_two(1 + q, rounded)


def exp(x: Node) -> Node:
    """Near overflow and underflow the power of two is applied in two halves."""
    rounded, _, q = _reduced_exp(x)
    extreme = select(abs(x) < 750, ldexp(1 + q, rounded - _ROUNDER), select(x < 0, 0, x * math.inf))
    return fallback(abs(x) < 707, moderate_exp(x), extreme)


def _moderate_expm1(x: Node) -> Node:
    rounded, _, q = _reduced_exp(x)
    scale = _times_power_of_two(ONE, rounded)
    return fma(scale, q, scale - 1)


def expm1(x: Node) -> Node:
    """exp(x) - 1."""
    return fallback(abs(x) < 707, call("copysign", _moderate_expm1(x), x), exp(x) - 1)


def exp_rest(x: Node) -> Node:
    """exp(x) - 1 - x. Near 0, r is x."""
    r = _reduced_exp(x)[1]
    usual = select(abs(x) < 0.3465, r * r * fitted("exp", r), _moderate_expm1(x) - x)
    return fallback(abs(x) < 707, usual, exp(x) - 1 - x)


def _reduced_log(x: Node) -> tuple[Node, Node]:
    """k and m, such that x = 2^k m with m between √½ and √2, for a normal x > 0."""
    low = _bits(math.sqrt(0.5))
    shifted = _integer("bits_add", x, _bits(1.0) - low)
    k = _integer("bits_or", _integer("bits_lshr", shifted, 52), _bits(2.0**52)) - (2.0**52 + 1023)
    return k, _integer("bits_add", _integer("bits_and", shifted, 2**52 - 1), low)


def _log_near_one(f: Node) -> Node:
    """log(1 + f) = 2 atanh(s), where s = f/(2 + f)."""
    s = f / (2 + f)
    return fma(s, fma(s * s, fitted("log", s * s), -f), f)


def log(x: Node) -> Node:
    """The natural logarithm."""
    k, m = _reduced_log(x)
    return fallback(is_normal(x), fma(k, math.log(2), _log_near_one(m - 1)), call("library_log", x))


def log_sum(lead: Node, rest: Node) -> Node:
    """log(lead + rest), which keeps all the digits of `rest` where `lead` is 1."""
    x = lead + rest
    k, m = _reduced_log(x)
    f = select(k.equals(0), (lead - 1) + rest, m - 1)
    return fallback(is_normal(x), fma(k, math.log(2), _log_near_one(f)), call("library_log", x))


def log_rest(x: Node, excess: Node) -> Node:
    """log(x) - (x - 1), given also x - 1."""
    k, m = _reduced_log(x)
    f = select(k.equals(0), excess, m - 1)
    usual = fma(k, math.log(2), f - excess) + log_rest_near_one(f)
    return fallback(is_normal(x), usual, call("library_log", x) - excess)


def rough_reciprocal(x: Node) -> Node:
    """At most an eighth more than 1/|x|, since the bits of a double are close to its logarithm."""
    return call("bits_sub", make("bits", value=2 * _bits(1.0)), abs(x))


def rough_log(x: Node) -> Node:
    """At most 0.7 more than |log|x||."""
    return fma(abs(_reduced_log(abs(x))[0]), 0.7, 0.35)


def order(x: Node) -> Node:
    """About log2|x|, as a whole number; 0 if there is none."""
    return select((abs(x) > 0) & (abs(x) < 1e308), _reduced_log(abs(x))[0], select(is_normal(abs(x)), 1023, 0))


def power(x: Node, y: Node) -> Node:
    """x^y. The commonest exponents take one exactly rounded operation."""
    if y.op == "constant":
        return _general_power(x, y)
    roots = call("either", y.equals(0.5), call("sqrt", x), 1 / x)
    simple = call("either", y < 1, roots, x * select(y.equals(2), x, 1))
    return call("either", y.equals(2) | abs(y).equals(1) | y.equals(0.5), simple, _general_power(x, y))


def _general_power(x: Node, y: Node) -> Node:
    """exp(y log x). The power of two in x is raised apart, so that the error does not grow with log x."""
    k, m = _reduced_log(x)
    y_high = _integer("bits_and", y, -(2**12))
    whole = fma(k, y_high, _ROUNDER)
    fraction = fma(k, y - y_high, fma(k, y_high, _ROUNDER - whole))
    small = fma(y, _log_near_one(m - 1), fraction * math.log(2))
    rounded, _, q = _reduced_exp(small)
    exponent = rounded + (whole - _ROUNDER)
    usual = is_normal(x) & (abs(exponent - _ROUNDER) < 1020) & (abs(y) < 1e5)
    return fallback(usual, _times_power_of_two(1 + q, exponent), call("library_pow", x, y))


def normal_cdf(z: Node) -> Node:
    """Φ, from its smaller tail."""
    tail = select(z.equals(0), 0.5, call("scaled_tail", abs(z)) * call("exp", -0.5 * (z * z)))
    return tail if z is -abs(z) else select(z > 0, 1 - tail, tail)


def erfc(x: Node) -> Node:
    """2 Φ(-√2 x)."""
    return 2 * normal_cdf(-math.sqrt(2) * x)


def erf(x: Node) -> Node:
    """The error function."""
    far = call("copysign", 1 - 2 * normal_cdf(-abs(math.sqrt(2) * x)), x)
    return select(abs(x) < 0.5, x * fitted("erf", x * x), far)


def tanh(x: Node) -> Node:
    """The hyperbolic tangent."""
    t = expm1(-2 * abs(x))
    return call("copysign", t / (t + 2), x)


def sinh(x: Node) -> Node:
    """The hyperbolic sine."""
    t = expm1(abs(x))
    return fallback(abs(x) < 700, call("copysign", 0.5 * (t + t / (t + 1)), x), call("library_sinh", x))


def cosh(x: Node) -> Node:
    """The hyperbolic cosine."""
    t = exp(abs(x))
    return fallback(abs(x) < 700, 0.5 * t + 0.5 / t, call("library_cosh", x))


def atanh(x: Node) -> Node:
    """The inverse hyperbolic tangent."""
    return call("copysign", 0.5 * call("log_sum", 1, 2 * abs(x) / (1 - abs(x))), select(abs(x) > 1, NAN, x))


def asinh(x: Node) -> Node:
    """The inverse hyperbolic sine."""
    size = call("log_sum", 1, abs(x) + x * x / (1 + call("sqrt", 1 + x * x)))
    return fallback(abs(x) < 1e150, call("copysign", size, x), call("library_asinh", x))


def atan(x: Node) -> Node:
    """The arc tangent, from that of a number below tan(π/8)."""
    a = abs(x)
    small, large = a < math.sqrt(2) - 1, a > math.sqrt(2) + 1
    t = select(small, a, select(large, -1, a - 1)) / select(small, 1, select(large, a, a + 1))
    offset = select(small, 0, select(large, math.pi / 2, math.pi / 4))
    return call("copysign", offset + fma(t * t * t, fitted("atan", t * t), t), x)


def asin(x: Node) -> Node:
    """The arc sine."""
    return call("atan", x / call("sqrt", (1 - x) * (1 + x)))


def acos(x: Node) -> Node:
    """The arc cosine."""
    return 2 * call("atan", call("sqrt", (1 - x) / (1 + x)))


def acosh(x: Node) -> Node:
    """The inverse hyperbolic cosine."""
    value = call("log_sum", 1, (x - 1) + call("sqrt", (x - 1) * (x + 1)))
    return fallback((x >= 1) & (x < 1e150), value, call("library_acosh", x))


def _sine(x: Node, turns: Node, rounded: Node) -> Node:
    """sin(x - π turns), with its sign changed where `rounded` holds an odd number."""
    for part in _PI_PARTS:
        x = fma(turns, -part, x)
    return call("bits_xor", x * fma(x * x, fitted("sin", x * x), 1), _integer("bits_shl", rounded, 63))


def sin(x: Node) -> Node:
    """The sine."""
    rounded = fma(x, 1 / math.pi, _ROUNDER)
    usual = (abs(x) < 1e5) & ~x.equals(0)
    return fallback(usual, _sine(x, rounded - _ROUNDER, rounded), call("library_sin", x))


def cos(x: Node) -> Node:
    """The cosine."""
    rounded = fma(x, 1 / math.pi, 0.5) + _ROUNDER
    usual = (abs(x) < 1e5) & (abs(x) > 1e-4)
    return fallback(usual, _sine(x, rounded - _ROUNDER - 0.5, rounded), call("library_cos", x))


def lgamma(x: Node) -> Node:
    """log |Γ(x)|."""
    return fallback((x > 1e-300) & (x < 1e300), logarithmic_gamma(x), call("library_lgamma", x))


def gamma(x: Node) -> Node:
    """Γ(x), exact at the whole numbers whose factorials a double can hold."""
    half = _general_power(x, 0.5 * x - 0.25)
    large = select(x < 24, small_gamma(x, 24), half * exp(-x) * half * exp(stirling_series(x)))
    unusual = fallback(x > 0, select(x < 172, large, math.inf), call("library_tgamma", x))
    return fallback((x > 0) & (x < 12), small_gamma(x, 12), unusual)


VECTORISED: dict[str, Callable[..., Node]] = {
    **{f.__name__: f for f in (exp, expm1, log, log_sum, erf, erfc, tanh, sinh, cosh, atanh, asinh, acosh)},
    **{f.__name__: f for f in (ldexp, moderate_exp, exp_rest, log_rest, atan, asin, acos, sin, cos, lgamma, gamma)},
    **{f.__name__: f for f in (rough_reciprocal, rough_log, order)},
    "pow": power,
    "Phi": normal_cdf,
    "tan": lambda x: sin(x) / cos(x),
    "log1p": lambda x: select(x.equals(0), x, call("log_sum", 1, x)),
}
