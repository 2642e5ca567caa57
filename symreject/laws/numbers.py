"""Questions about formulas that hold no symbols, answered in ball arithmetic."""

from functools import lru_cache

import sympy as sp
from flint import ctx
from sympy.core.relational import Relational

from symreject.formula.balls import Evaluator, Imprecise, NoValue, as_rational
from symreject.formula.values import refine

_PRECISIONS = (64, 256, 1024)


@lru_cache(maxsize=8192)
def truth(statement: sp.Basic) -> bool | None:
    """Whether a statement about numbers holds; None if it has symbols, or has no value.

    Sides that agree to 300 digits count as equal, so an answer guides a search and proves nothing.
    """
    if isinstance(statement, Relational) and statement.lhs == statement.rhs:
        return bool(statement.func(0, 0))
    if statement.free_symbols:
        return None
    for bits in _PRECISIONS:
        try:
            with ctx.workprec(bits):
                evaluator = Evaluator({}, rigorous=False)
                try:
                    return evaluator.holds(statement)
                except Imprecise:
                    if bits == _PRECISIONS[-1] and isinstance(statement, Relational):
                        gap = evaluator.ball(statement.lhs - statement.rhs)
                        return bool(statement.func(0, 0)) if gap.rad() < 1e-250 else None
        except Imprecise:
            continue
        except NoValue:
            break
    return None


def approximate(number: sp.Expr, bits: int = 60) -> sp.Expr:
    """A fraction that agrees with `number` to so many bits. Fractions and infinities stay as they are."""
    return number if number.is_Rational or number.is_infinite else as_rational(refine(number, bits))


def as_float(number: sp.Expr) -> float:
    """The nearest double."""
    return float(number if number.is_Rational or number.is_infinite else refine(number, 55))
