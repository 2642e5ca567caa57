"""How much each function magnifies the errors of its arguments, and what it adds to them. Errors are in roundings."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from symreject.kernels.graph import ZERO, Node, Operand, call, constant, select
from symreject.kernels.incomplete import beta_is_upper
from symreject.kernels.special import POLYGAMMAS


class Gain(NamedTuple):
    """A bound on a slope, which multiplies the absolute error of one argument, or else its relative error."""

    factor: Operand
    of_relative: bool = False
    # For an absolute error, the distance to where the bound fails, and that to where the function stops being flat.
    room: Node | None = None
    flat: Node | None = None
    # That to where the value stops being below the range of doubles.
    vanishing: Node | None = None


class Effect(NamedTuple):
    """The gains, one for each argument, give a relative error or an absolute one. The function's own errors follow."""

    gains: Sequence[Gain]
    is_relative: bool
    own: float = 4
    own_absolute: Node = ZERO


# These magnify neither kind of error.
MILD = {"atan": 4, "tanh": 4, "erf": 6, "asinh": 4, "scaled_tail": 6, "mean_excess": 6}
# The most that these magnify a relative error while their values are within the range of doubles.
GREATEST = {"exp": 745, "expm1": 710, "sinh": 711, "cosh": 711, "Phi": 1500, "erfc": 1500}


def over(x: Node) -> Node:
    """About 1/|x|, and no less."""
    return call("rough_reciprocal", x)


def log_size(x: Node) -> Node:
    """About |log|x||, and no less."""
    return call("rough_log", x)


def _relative(*factors: Operand) -> list[Gain]:
    return [Gain(factor, of_relative=True) for factor in factors]


def _near(edge: Node, factor: float = 1) -> list[Gain]:
    return [Gain(factor * over(edge), room=abs(edge))]


def _inverse_circular(v: Node, x: Node) -> Effect:
    return Effect([Gain(1.5 * over(call("sqrt", abs((1 - x) * (1 + x)) + 1e-16)))], False)


def _to_pole(x: Node) -> Node:
    """The distance to the nearest pole of the gamma function."""
    return select(x > 0, x, abs(x - call("floor", x + 0.5)))


def _digamma_size(x: Node) -> list[Gain]:
    return [Gain(log_size(x) + over(_to_pole(x)), room=_to_pole(x))]


def _gamma_tail(v: Node, a: Node, x: Node) -> Effect:
    spread, own = call("sqrt", a) + 2, 4 * log_size(a) * abs(v)
    factors = a * abs(call("log", x / a)) + spread, abs(x - a) + spread
    return Effect(_relative(*(select(v.equals(1) | v.equals(0), 0, factor) for factor in factors)), True, 64, own)


def _gamma_factor(a: Node, x: Node, more: Operand = 0) -> Effect:
    factor = 2 + a * over(abs(x - a) + call("sqrt", a))
    return Effect(_relative(factor + more, factor), True, 32)


def _beta_tail(v: Node, a: Node, b: Node, x: Node, y: Node) -> Effect:
    """The upper tail is computed, and taken from 1, also where it is the larger."""
    spread, n = call("sqrt", call("min", a, b)) + 2, a + b
    place = abs(x * b - y * a) + spread
    factors = a * abs(call("log", x * n / a)) + spread, b * abs(call("log", y * n / b)) + spread, place, place
    gains = _relative(*(select(v.equals(1) | v.equals(0), 0, factor) for factor in factors))
    return Effect(
        gains, True, 16, (48 + 4 * (log_size(a) + log_size(b))) * select(beta_is_upper(a, b, x, y), 1, abs(v))
    )


def _polygamma(order: int) -> Callable[[Node, Node], Effect]:
    return lambda v, x: Effect(_near(_to_pole(x), order + 1), True, 16)


# Each takes the value and the arguments.
EFFECTS: dict[str, Callable[..., Effect]] = {
    "exp": lambda v, x: Effect([Gain(1, vanishing=-x - 750)], True, 2),
    **dict.fromkeys(("moderate_exp", "cosh"), lambda v, x: Effect([Gain(1)], True, 2)),
    "times_exp": lambda v, m, e: Effect([*_relative(1), Gain(1, vanishing=-e - 1500)], True),
    "scaled": lambda v, m, e: Effect(_relative(1, 0), True, 0),
    "expm1": lambda v, x: Effect([Gain(abs(v + 1), room=abs(x) + 1)], False, 3),
    "exp_rest": lambda v, x: Effect([Gain(abs(v + x), room=abs(x) + 1)], False, 12),
    "sinh": lambda v, x: Effect([Gain(abs(v) + 1)], False),
    "sqrt": lambda v, x: Effect(_relative(0.5), True, 1),
    "pow": lambda v, x, y: Effect([*_relative(abs(y)), Gain(log_size(x))], True, 8),
    "log": lambda v, x: Effect(_relative(1), False, 3),
    "log1p": lambda v, x: Effect(_near(1 + x), False, 3),
    "log_sum": lambda v, lead, rest: Effect(2 * _near(lead + rest), False, 3, select(lead.equals(1), 0, 1)),
    "log_rest": lambda v, x, excess: Effect(
        [*_relative(call("min", 1, 12 * (excess * excess))), Gain(call("min", 1, 3.5 * abs(excess)))], False, 12
    ),
    "Phi": lambda v, z: Effect([Gain(abs(z) + 1, flat=z - 9, vanishing=-z - 39)], True, 8),
    "erfc": lambda v, x: Effect([Gain(2 * abs(x) + 1.2, flat=-x - 6.4, vanishing=x - 28)], True, 8),
    "PhiInv": lambda v, p: Effect(_near(select(p < 0.5, p, 1 - p), 1.3), False, 8),
    "erfinv": lambda v, q: Effect(_near(1 - abs(q)), False, 8),
    "atanh": lambda v, x: Effect(_near(1 - abs(x)), False),
    **dict.fromkeys(("asin", "acos", "acosh"), _inverse_circular),
    "sin": lambda v, x: Effect([Gain(1)], False),
    "cos": lambda v, x: Effect([Gain(call("min", abs(x), 1))], False),
    "tan": lambda v, x: Effect([Gain(1 + v * v, room=over(abs(v) + 1))], False, 8),
    "atan2": lambda v, y, x: Effect(_relative(1, 1), True),
    **dict.fromkeys(("floor", "ceil"), lambda v, x: Effect([Gain(1, flat=constant(0.5))], False, 0)),
    "gamma": lambda v, x: Effect(_digamma_size(x), True, 16),
    "lgamma": lambda v, x: Effect(_digamma_size(x), False, 6, select(v.equals(0), 0, 4)),
    "stirling_rest": lambda v, x: Effect(_relative(0.5), False, 2, select(x < 12, 32 + log_size(x), 0)),
    "digamma": lambda v, x: Effect(
        [Gain(over(_to_pole(x)) * (1 + 2 * over(_to_pole(x))), room=_to_pole(x))], False, 8, select(x < 3, 8, 0)
    ),
    **{op: _polygamma(order) for order, op in enumerate(POLYGAMMAS) if order},
    "zeta": lambda v, s: Effect(_near(s - 1, 2), True, 64),
    **dict.fromkeys(("GammaP", "GammaQ"), _gamma_tail),
    "gamma_factor": lambda v, a, x: _gamma_factor(a, x),
    "gamma_rest": lambda v, a, x: _gamma_factor(a, x, a * over(a - 1)),
    "BetaI": _beta_tail,
    "beta_factor": lambda v, a, b, x, y: Effect(_relative(*4 * [call("sqrt", call("min", a, b)) + 2]), True, 32),
}
