"""Special functions from simpler ones, for native code and for languages whose libraries lack them.

Formula numbers are those of the NIST Digital Library of Mathematical Functions.
"""

import json
import math
from collections.abc import Callable, Sequence
from importlib.resources import files

from mpmath import bernoulli
from numpy.polynomial import Polynomial

from symreject.kernels.graph import NAN, ONE, Node, Operand, call, constant, fallback, power, select, total

_COEFFICIENTS = json.loads(files(__package__).joinpath("coefficients.json").read_text())
LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
# The name of the operation for each order.
POLYGAMMAS = ["digamma", "trigamma", *(f"polygamma{order}" for order in range(2, 27))]


def fma(a: Operand, b: Operand, c: Operand) -> Node:
    """a b + c, rounded once or twice as the processor prefers."""
    return call("fma", a, b, c)


def polynomial(coefficients: Sequence[Operand], x: Node) -> Node:
    """Estrin's scheme, whose steps can run side by side. The constant term is first."""
    terms = list(coefficients)
    while len(terms) > 1:
        pairs = [fma(high, x, low) for low, high in zip(terms[::2], terms[1::2], strict=False)]
        terms, x = [*pairs, *terms[2 * len(pairs) :]], x * x
    return constant(terms[0])


def fitted(name: str, x: Node) -> Node:
    """One of the polynomials that scripts/fit_coefficients.py makes."""
    return polynomial(_COEFFICIENTS[name], x)


def maximum(a: Node, b: Node) -> Node:
    """The larger number, or NaN if either is NaN."""
    return select((a > b) | call("isnan", a), a, b)


def minimum(a: Node, b: Node) -> Node:
    """The smaller number, or NaN if either is NaN."""
    return select((a < b) | call("isnan", a), a, b)


def times_exp(m: Node, e: Node) -> Node:
    """m exp(e), also where exp(e) alone would overflow or underflow."""
    half = call("exp", 0.5 * e)
    return fallback(abs(e) < 700, m * call("exp", e), select(m.equals(0), m, m * half * half))


def log_sum(lead: Node, rest: Node) -> Node:
    """log(lead + rest), which keeps all the digits of rest where lead is 1."""
    return select(lead.equals(1), call("log1p", rest), call("log", lead + rest))


def rough_reciprocal(x: Node) -> Node:
    """About 1/|x|, for bounds on errors."""
    return 1 / (abs(x) + 1e-308)


def rough_log(x: Node) -> Node:
    """About |log|x||, for bounds on errors."""
    return abs(call("log", abs(x) + 1e-308))


def log_near_one(x: Node, excess: Node) -> Node:
    """log(x), given also x - 1."""
    near = abs(excess) < 0.5
    return call("log_sum", select(near, 1, x), select(near, excess, 0))


def exp_rest(x: Node) -> Node:
    """exp(x) - 1 - x."""
    return select(abs(x) < 0.3466, x * x * fitted("exp", x), call("expm1", x) - x)


def log_rest_near_one(excess: Node) -> Node:
    """log(1 + excess) - excess, where 1 + excess is between the roots of 1/2 and 2."""
    s = excess / (2 + excess)
    return s * fma(s * s, fitted("log", s * s), -excess)


def log_rest(x: Node, excess: Node) -> Node:
    """log(x) - (x - 1), given also x - 1."""
    return select((excess > -0.29) & (excess < 0.41), log_rest_near_one(excess), call("log", x) - excess)


def scaled_tail(a: Node) -> Node:
    """Phi(-a) exp(a^2/2), for a >= 0."""
    r = 1 / (a + 4)
    return r * fitted("scaled_tail", fma(-8, r, 1))


def mean_excess(a: Node) -> Node:
    """phi(a)/Phi(-a) - a, for a >= 0."""
    r = 1 / (a + 4)
    return r * fitted("scaled_excess", fma(-8, r, 1))


def far_quantile(log_tail: Node) -> Node:
    """The a at which log Phi(-a) has this value, which is below -7, by Newton's method."""
    square = -2 * log_tail
    a = call("sqrt", square - call("log", 2 * math.pi * square))
    for _ in range(3):
        scaled = call("scaled_tail", a)
        a = a + (call("log", scaled) + 0.5 * (square - a * a)) * scaled * math.sqrt(2 * math.pi)
    return select(square.equals(math.inf), math.inf, a)


def _quantile(q: Node, tail: Node) -> Node:
    """The z at which 2 Phi(z) - 1 = q, given also the smaller of Phi(z) and Phi(-z)."""
    w, far = -call("log", 4 * tail * (1 - tail)), call("far_quantile", call("log", tail))
    return fallback(w < 6.25, q * fitted("quantile", w - 3.125), select(q < 0, -far, far))


def normal_quantile(p: Node) -> Node:
    """The inverse of Phi."""
    return _quantile(2 * p - 1, select(p < 0.5, p, 1 - p))


def erfinv(q: Node) -> Node:
    """The inverse of erf."""
    return math.sqrt(0.5) * _quantile(q, 0.5 * (1 - abs(q)))


def gamma_excess(f: Node) -> Node:
    """Gamma(2 + f) - (1 + f), for f between 0 and 1."""
    return f * (f - 1) * fitted("gamma", f - 0.5)


def small_gamma(x: Node, limit: int) -> Node:
    """Gamma(x), for x between 0 and the limit."""
    f = x - call("floor", x)
    value = (1 + f) + gamma_excess(f)
    factors = ONE
    for k in range(1, limit - 2):
        factors = factors * select(x >= k + 2, x - k, 1)
    return select(x < 2, value / select(x < 1, x * (x + 1), x), value * factors)


def stirling_series(x: Node) -> Node:
    """DLMF 5.11.1, for x >= 12."""
    r = 1 / x
    terms = [float(bernoulli(2 * k)) / (2 * k * (2 * k - 1)) for k in range(1, 7)]
    return fma(r, polynomial(terms, r * r), LOG_ROOT_TWO_PI)


def logarithmic_gamma(x: Node) -> Node:
    """log Gamma(x), for x > 0."""
    log = call("log", select(x < 12, small_gamma(x, 12), x))
    return select(x < 12, log, (x - 0.5) * log - x + stirling_series(x))


def stirling_rest(x: Node) -> Node:
    """log Gamma(x) - (x - 1/2) log(x) + x, for x > 0."""
    return fallback(x >= 12, stirling_series(x), call("lgamma", x) - (x - 0.5) * call("log", x) + x)


def polygamma(order: int) -> Callable[[Node], Node]:
    """The function of one order; 0 is the digamma function."""
    shift = 10 + 2 * order

    def positive(x: Node) -> Node:
        terms = [float(bernoulli(n)) * math.factorial(n + order - 1) / math.factorial(n) for n in range(2, 18, 2)]
        passed = total(
            _reciprocals([power(x + k, order + 1) for k in range(shift)[i : i + 5]]) for i in range(0, shift, 5)
        )
        y = select(x < shift, x + shift, x)
        r, lead = 1 / y, math.factorial(order - 1) if order else -call("log", y)
        series = power(r, order) * (lead + r * (math.factorial(order) / 2 + r * polynomial(terms, r * r)))
        return (-1) ** (order + 1) * (series + math.factorial(order) * select(x < shift, passed, 0))

    def graph(x: Node) -> Node:
        """A derivative of log Gamma, by recurrence, reflection and the series DLMF 5.15.9."""
        slope = Polynomial([0, 1])  # of the cotangent, in the cotangent
        for _ in range(order):
            slope = slope.deriv() * Polynomial([-1, 0, -1])
        cotangent = 1 / call("tan", math.pi * (x - call("floor", x + 0.5)))
        value, poles = positive(select(x < 0, 1 - x, x)), polynomial([*map(float, slope.coef.real)], cotangent)
        return fallback(~(x < 0), value, (-1) ** order * value - math.pi ** (order + 1) * poles)

    return graph


def zeta(s: Node) -> Node:
    """Riemann's zeta function for s > 0, by the Euler-Maclaurin formula: DLMF 25.2.9."""
    last = 10
    factor, rest = s / last, last / (s - 1) + 0.5
    for n in range(2, 22, 2):
        rest += float(bernoulli(n)) / math.factorial(n) * factor
        factor *= (s + (n - 1)) * (s + n) / last**2
    terms = [call("exp", -math.log(k) * s) for k in range(last, 1, -1)]
    return select(s > 60, 1, select(s > 0, total([terms[0] * rest, *terms[1:]]) + 1, NAN))


def _reciprocals(numbers: Sequence[Node]) -> Node:
    """The sum of their reciprocals, with one division."""
    above, below = ONE, numbers[0]
    for number in numbers[1:]:
        above, below = fma(above, number, below), below * number
    return above / below
