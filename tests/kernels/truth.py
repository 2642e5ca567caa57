"""True values from mpmath, which reads the formula text by itself and shares no code with the kernels."""

import json
import re
from functools import cache
from pathlib import Path

import mpmath
import numpy as np

mp = mpmath.mp.clone()
NAMES = {
    **{name: getattr(mp, name) for name in dir(mp) if not name.startswith("_")},
    "Phi": lambda z: mp.ncdf(z) if z < 0 else 1 - mp.ncdf(-z),
    "phi": mp.npdf,
    "PhiInv": lambda p: mp.sqrt(2) * mp.erfinv(2 * p - 1),
    "GammaP": lambda a, x: 1 - mp.gammainc(a, x, regularized=True) if x > a else mp.gammainc(a, 0, x, regularized=True),
    "GammaQ": lambda a, x: mp.gammainc(a, x, regularized=True),
    "BetaI": lambda a, b, x: mp.betainc(a, b, 0, x, regularized=True),
    "Abs": abs,
    "Min": min,
    "Piecewise": lambda *cases: next(value for value, holds in cases if holds),
}


def cases(name):
    lines = (Path(__file__).parents[1] / "data" / "kernels" / f"{name}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def evaluated(formula, names, point, digits, moved=None):
    with mp.workdps(digits):
        values = {
            name: mp.mpf(x) * (1 + mp.mpf("1e-25") * (name == moved)) for name, x in zip(names, point, strict=True)
        }
        try:
            return eval(re.sub(r"(?<![\w.])(\d+\.?\d*)", r"mpf('\1')", formula), NAMES, values)
        except ZeroDivisionError:
            return mp.nan


@cache
def true_value(formula, names, point):
    """The value, at the first number of digits that a few more confirm, and that number."""
    for digits in (60, 250, 450, 900):
        value, check = (evaluated(formula, names, point, n) for n in (digits, digits + 10))
        if abs(value - check) < 1e-35 * abs(value) < mp.inf:
            break
    return value, digits


@cache
def condition(formula, names, point):
    """The sum of |x f'/f| over the arguments."""
    value, digits = true_value(formula, names, point)
    return sum(abs((evaluated(formula, names, point, digits, name) - value) / value) for name in names) * 1e25


def inaccurate(formula, names, values, computed):
    """The points at which the relative error is above 1e-14 (1 + condition number)."""
    points = zip(*(column.tolist() for column in np.broadcast_arrays(*map(np.atleast_1d, values))), strict=True)
    wrong = []
    for point, result in zip(points, np.atleast_1d(computed).tolist(), strict=True):
        true = true_value(formula, tuple(names), point)[0]
        error = abs(result - true)
        close = result == float(true) or error <= max(1e-14 * abs(true), 3e-308)
        if not (close or error <= 1e-14 * (1 + condition(formula, tuple(names), point)) * abs(true)):
            wrong.append((formula, point, result, float(true)))
    return wrong
