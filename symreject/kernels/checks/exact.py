"""The last resort of a kernel: the formula as it was written, in ball arithmetic at rising precision."""

import math
from functools import lru_cache

import numpy as np
import sympy as sp

from symreject.kernels.request import in_balls
from symreject.kernels.stable.reference import thorough


@lru_cache(maxsize=4096)
def exact_value(formula: sp.Expr, symbols: tuple[sp.Symbol, ...], point: tuple[float, ...]) -> float:
    """The nearest double, or NaN if the formula has no value there or none could be found."""
    with in_balls:
        ball = thorough(symbols, np.array([point])).ball(formula, 0)
    return math.nan if ball is None else float(ball)
