"""Arithmetic on numbers m 2^e, whose exponent e is a double of its own and so has no practical limit.

Where nothing overflows or underflows, it rounds exactly as doubles do.
"""

import math
from collections.abc import Callable

from symreject.kernels.arithmetics.lifting import COMMON_RULES, Lifting, Pair, plain
from symreject.kernels.graph import ZERO, Node, call, constant, is_finite, is_normal, power, select
from symreject.kernels.incomplete import beta_is_upper, gamma_is_upper
from symreject.kernels.special import POLYGAMMAS

Function = Callable[[Node], Node]
_TINY = 1e-300
# The exponential of a finite number beyond this is taken to be that of this.
LARGEST_EXPONENT = 1e280


def _rule(op: str, tiny: Function | None, huge: Function | None, limit: float) -> Function:
    """A function, given its forms for an argument below _TINY in size, and for one above the limit."""

    def graph(x: Node) -> Node:
        value = select(abs(x) > limit, huge(x), plain(op, x)) if huge else plain(op, x)
        return select(abs(x) < _TINY, tiny(x), value) if tiny else value

    return graph


def _odd(x: Node, size: Node) -> Node:
    return select(x < 0, -size, size)


def _power(x: Node, y: Node) -> Node:
    usual, sign = plain("pow", x, y), plain("pow", select(x < 0, -1, 1), y)
    extreme = ~(is_normal(abs(x)) & is_normal(abs(usual))) & (abs(x) > 0) & is_finite(x)
    return select(extreme, sign * call("exp", y * call("log", abs(x))), usual)


def _normal_cdf(z: Node) -> Node:
    return select(z < -37.5, call("scaled_tail", -z) * call("exp", -0.5 * (z * z)), plain("Phi", z))


def _rise(shape: Node, x: Node) -> Node:
    """The logarithm of (x/_TINY)^shape below _TINY, where a lower tail of the gamma or beta law is such a power."""
    return select(x < _TINY, shape * call("log", x / _TINY), 0)


def _raised(x: Node) -> Node:
    return select((x > 0) & (x < _TINY), _TINY, x)


def _or_tail(usual: Node, is_tail: Node, law: str, *args: Node) -> Node:
    """An incomplete function, or its two parts where their product underflows."""
    parts = plain(f"{law}_factor", *args) * call("exp", plain(f"{law}_exponent", *args))
    return select((usual < _TINY) & is_tail & ~call("isnan", parts), parts, usual)


def _gamma_p(a: Node, x: Node) -> Node:
    usual = plain("GammaP", a, _raised(x))
    return _or_tail(usual, ~gamma_is_upper(a, x), "gamma", a, _raised(x)) * call("exp", _rise(a, x))


def _gamma_q(a: Node, x: Node) -> Node:
    upper = _or_tail(plain("GammaQ", a, _raised(x)), gamma_is_upper(a, x), "gamma", a, x)
    return upper - plain("GammaP", a, _raised(x)) * call("expm1", _rise(a, x))


def _beta_i(a: Node, b: Node, x: Node, y: Node) -> Node:
    lower, upper = plain("BetaI", a, b, _raised(x), _raised(y)), plain("BetaI", b, a, _raised(y), _raised(x))
    lower = _or_tail(lower, ~beta_is_upper(a, b, x, y), "beta", a, b, _raised(x), _raised(y))
    return lower * call("exp", _rise(a, x)) - upper * call("expm1", _rise(b, y))


def _same(x: Node) -> Node:
    return x


# For each function, its forms near 0 and far from it, and where the second begins.
_LIMITS: dict[str, tuple[Function | None, Function | None, float]] = {
    **dict.fromkeys(("sin", "tan", "asin", "atan", "tanh", "atanh"), (_same, None, 0)),
    "erf": (lambda x: 2 / math.sqrt(math.pi) * x, None, 0),
    "erfinv": (lambda x: math.sqrt(math.pi) / 2 * x, None, 0),
    "PhiInv": (lambda p: -call("far_quantile", call("log", p)), None, 0),
    "erfc": (None, lambda x: 2 * _normal_cdf(-math.sqrt(2) * x), 26.6),
    "log1p": (_same, lambda x: call("log", x), 1e300),
    "expm1": (_same, lambda x: call("exp", x) - 1, 709),
    "sinh": (_same, lambda x: _odd(x, 0.5 * call("exp", abs(x))), 709),
    "cosh": (None, lambda x: 0.5 * call("exp", abs(x)), 709),
    "asinh": (_same, lambda x: _odd(x, call("log", 2 * abs(x))), 1e300),
    "acosh": (None, lambda x: call("log", 2 * x), 1e300),
    "scaled_tail": (None, lambda x: 1 / (math.sqrt(2 * math.pi) * x), 1e300),
    "mean_excess": (None, lambda x: 1 / x, 1e300),
    "gamma": (lambda x: 1 / x, lambda x: select(x > 0, call("exp", call("lgamma", x)), plain("gamma", x)), 171),
    "lgamma": (lambda x: -call("log", abs(x)), lambda x: x * (call("log", x) - 1), 1e300),
    "digamma": (lambda x: -1 / x, lambda x: call("log", x), 1e300),
}


def _polygamma(order: int) -> Function:
    """Near 0 and far from it, only one term counts, which may be out of range."""
    op, sign = POLYGAMMAS[order], (-1) ** (order + 1)

    def graph(x: Node) -> Node:
        far = select(x > 1e20, sign * math.factorial(order - 1) / power(x, order), plain(op, x))
        return select(abs(x) < 1e-20, sign * math.factorial(order) / power(x, order + 1), far)

    return graph


class Wide(Lifting):
    """The first of a pair is of moderate size unless it is 0, infinite or NaN."""

    rules = {  # noqa: RUF012
        **COMMON_RULES,
        **{op: _rule(op, *limits) for op, limits in _LIMITS.items()},
        **{POLYGAMMAS[order]: _polygamma(order) for order in range(1, len(POLYGAMMAS))},
        "times_exp": lambda m, e: select(m.equals(0), m, m * call("exp", e)),
        "rough_reciprocal": lambda x: call("size", 1 / x),
        "rough_log": lambda x: call("size", call("log", abs(x))),
        "pow": _power,
        "Phi": _normal_cdf,
        "GammaP": _gamma_p,
        "GammaQ": _gamma_q,
        "BetaI": _beta_i,
    }

    def pair(self, x: Node) -> Pair:
        if x.op == "constant":
            m, e = (x.value, 0) if 1e-20 < abs(x.value) < 1e20 else math.frexp(x.value)
            return constant(m), constant(e)
        return call("scaled", x, -call("order", x)), call("order", x)

    def double(self, x: Pair) -> Node:
        m, e = x
        return m.args[0] if m.op == "scaled" and m.args[1] is -e else _scaled(m, e)

    def sides(self, a: Pair, b: Pair) -> Pair:
        numbers = [self.double(x).value for x in (a, b) if x[0].op == "constant" and x[1] is ZERO]
        if any(number == 0 or math.isinf(number) for number in numbers):
            return a[0], b[0]
        if numbers:
            return self.double(a), self.double(b)
        e = call("common_order", *a, *b)
        return _scaled(a[0], a[1] - e), _scaled(b[0], b[1] - e)

    def arithmetic(self, op: str, *args: Pair) -> Pair | None:
        (a, i), (b, j), most = args[0], args[-1], LARGEST_EXPONENT
        match op:
            case "neg" | "abs":
                return call(op, a), i
            case "size":
                return call("size", a), i
            case "add" | "sub":
                parts = a, i, b if op == "add" else -b, j
                return call("wide_sum", *parts), call("wide_sum_order", *parts)
            case "mul":
                return a * b, i + j
            case "div":
                return a / b, i - j
            case "scaled":
                return a, i + _scaled(b, j)
            case "sqrt":
                half = call("floor", 0.5 * i)
                return call("sqrt", _scaled(a, i - 2 * half)), half
            case "exp":
                x = select(is_finite(a), call("max", call("min", self.double(*args), most), -most), a)
                m, e = self.pair(call("reduced_exp", x))
                return m, e + call("exp_order", x)
            case "log":
                return self.pair(call("scaled_log", a, i))
        return None


def _scaled(m: Node, e: Node) -> Node:
    return m if e is ZERO else call("scaled", m, e)
