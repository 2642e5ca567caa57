"""Monte Carlo estimates of the integrals and expectations in a formula."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp
from flint import arb

from symreject.derivation.estimators import Estimate
from symreject.formula.balls import Evaluator, Unsupported
from symreject.formula.domains import OPERATORS
from symreject.formula.nodes import Integral

SAMPLE_SIZE = 50_000
# With fewer effective draws than this, the standard error cannot be trusted.
_FEWEST_EFFECTIVE = 200
_REACH = 3.0
_NEGLIGIBLE = 1e-3
Array = Any


def by_sampling(expr: sp.Expr, point: dict, rng: np.random.Generator, effort: int) -> Estimate:
    """Each outermost integral is estimated by itself, and the standard errors are added through the formula."""
    constants = Evaluator({}, rigorous=False)
    known = {symbol: constants(value) for symbol, value in point.items()}
    floats = {symbol: float(value) for symbol, value in point.items()}
    for integral in _outermost(expr):
        with np.errstate(all="ignore"):
            weights = _weights(integral, floats, rng, SAMPLE_SIZE * effort)
        if not np.isfinite(weights).all() or np.abs(weights).sum() ** 2 <= _FEWEST_EFFECTIVE * (weights**2).sum():
            raise Unsupported("too few draws carry the integral")
        known[integral] = arb(weights.mean(), weights.std() / np.sqrt(weights.size))
    ball = Evaluator(known, rigorous=False).ball(expr)
    return Estimate(float(ball.mid()), float(ball.rad()))


def _outermost(expr: sp.Basic) -> Iterator[Integral]:
    if isinstance(expr, Integral):
        yield expr
    elif isinstance(expr, OPERATORS):
        raise Unsupported(f"cannot sample inside {expr.func.__name__}")
    else:
        for arg in expr.args:
            yield from _outermost(arg)


@lru_cache(maxsize=256)
def _function(expr: sp.Expr, names: tuple[sp.Expr, ...]) -> Any:
    return sp.lambdify(names, expr, ["scipy", "numpy"], dummify=True, docstring_limit=0)


def _values(expr: sp.Expr, known: dict[sp.Expr, Array], rng: np.random.Generator, size: int) -> Array:
    """Draws whose mean is the formula, which must be linear in any integral that it holds."""
    inner = list(_outermost(expr))
    if len(inner) > 1 or (inner and (not expr.is_Mul or inner[0] not in expr.args) and expr != inner[0]):
        raise Unsupported("an integrand is not linear in its inner integrals")
    if inner:
        return _values(expr / inner[0], known, rng, size) * _weights(inner[0], known, rng, size)
    return np.broadcast_to(_function(expr, tuple(known))(*known.values()), size).astype(float)


def _weights(integral: Integral, known: dict[sp.Expr, Array], rng: np.random.Generator, size: int) -> Array:
    """Importance weights under a double-exponential law, which keeps them bounded at singular ends and in tails."""
    t = _REACH * (2 * (rng.permutation(size) + rng.random(size)) / size - 1)
    s, stretch = np.pi / 2 * np.sinh(t), np.pi / 2 * np.cosh(t) * 2 * _REACH
    lower, upper = integral.lower, integral.upper
    if lower.is_infinite and upper.is_infinite:
        points, stretch = np.sinh(s), stretch * np.cosh(s) * int(sp.sign(upper))
    elif lower.is_infinite or upper.is_infinite:
        end, far, turn = (lower, upper, 1) if upper.is_infinite else (upper, lower, -1)
        distance = int(sp.sign(far)) * np.exp(s)
        points, stretch = _values(end, known, rng, size) + distance, turn * stretch * distance
    else:
        low, high = (_values(end, known, rng, size) for end in (lower, upper))
        points, stretch = low + (high - low) / (1 + np.exp(-2 * s)), stretch * (high - low) / (2 * np.cosh(s) ** 2)
    weights = stretch * _values(integral.body, known | {integral.variable: points}, rng, size)
    # Far out, a formula can overflow to NaN where its value is negligible. Just inside that, it must be so.
    lost = ~np.isfinite(weights)
    edge = np.abs(t[lost]).min(initial=_REACH) - 0.02
    weights = np.where(lost, 0.0, weights)
    if edge < 1 or np.abs(weights[np.abs(t) > edge]).max(initial=0) > _NEGLIGIBLE * np.abs(weights).mean():
        raise Unsupported("the integrand has not died out at the ends of the sampled range")
    return weights
