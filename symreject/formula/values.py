"""Values to a requested number of digits, for `sympy.N` and `sympy.lambdify`."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import mpmath
import sympy as sp
from flint import arb, ctx

from symreject.errors import InputError
from symreject.formula.balls import Imprecise, Number, Undefined, Unsupported, exact
from symreject.formula.domains import OPERATORS
from symreject.formula.second_crossings import WholeFormula

_BITS_NEAR_ZERO = 4000


def refine(expr: sp.Expr, bits: int, point: Mapping[Any, Number] | None = None) -> arb:
    """A ball with `bits` correct bits, or one around 0 that stays so at several times the precision."""
    for working in (bits + 30, 2 * bits + 100, 4 * bits + 400, 8 * bits + 1600):
        try:
            with ctx.workprec(working):
                ball = WholeFormula(point or {}, rigorous=False).ball(expr)
        except Imprecise as error:
            trouble: Imprecise | None = error
            continue
        trouble = None
        if ball.is_exact() or ball.rel_accuracy_bits() >= bits:
            return ball
    if trouble is None and ball.contains(0) and ball.rad() < arb(2) ** (-4 * bits):
        return arb(0)
    raise trouble or Imprecise(f"fewer than {bits} bits could be found")


def as_mpf(ball: arb) -> mpmath.mpf:
    """The midpoint, unrounded."""
    if not ball.is_finite():
        return mpmath.mpf(float(ball))
    return mpmath.mp.make_mpf(mpmath.libmp.from_man_exp(*map(int, ball.mid().man_exp())))


@lru_cache(maxsize=4096)
def to_precision(expr: sp.Expr, bits: int) -> sp.Expr | None:
    """What `sympy.N` needs: a float, NaN where undefined, and None (unevaluated) if the digits can't be had."""
    try:
        ball = refine(expr, bits + 4)
        if ball.is_zero() and not expr.has(*OPERATORS):
            # A closed form is cheap enough for a much closer look at what may only be tiny.
            ball = refine(expr, max(bits + 4, _BITS_NEAR_ZERO))
        return sp.Float(as_mpf(ball), precision=bits)
    except Undefined:
        return sp.nan
    except (Imprecise, Unsupported):
        return None


# `lambdify` passes source text, so the nodes that it calls back into are kept here by number.
_CALLED: dict[sp.Lambda, int] = {}


def call_in_lambdify(node: sp.Expr, printer: Any) -> str:
    """Source for a call that evaluates `node` point by point."""
    symbols = sorted(node.free_symbols, key=sp.default_sort_key)
    number = _CALLED.setdefault(sp.Lambda(tuple(symbols), node), len(_CALLED))
    function = printer._module_format(f"{__name__}.symreject_node")
    return f"{function}({number}, {printer.printmethod == '_mpmathcode'})({printer.stringify(symbols, ', ')})"


@lru_cache(maxsize=256)
def symreject_node(number: int, in_mpmath: bool) -> Callable[..., Any]:
    """The function that `call_in_lambdify` numbered, on mpmath numbers or on arrays of doubles."""
    import numpy as np

    function = list(_CALLED)[number]

    def at(*values: Any) -> mpmath.mpf:
        if not all(map(mpmath.isfinite, values)):
            return mpmath.nan
        point = {s: exact(sp.S(v)) for s, v in zip(function.variables, values, strict=True)}
        try:
            return +as_mpf(refine(function.expr, mpmath.mp.prec + 4, point))
        except Undefined:
            return mpmath.nan
        except (Imprecise, Unsupported) as error:
            raise InputError(f"cannot evaluate {function.expr} at {values}: {error}") from error

    if in_mpmath:
        return at
    in_doubles = np.vectorize(lambda *values: float(at(*map(float, values))), otypes=[float])
    on_arrays = np.errstate(invalid="ignore")(in_doubles)
    return lambda *values: on_arrays(*values)[()] if values else float(at())
