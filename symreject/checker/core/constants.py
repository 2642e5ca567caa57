"""Statements without symbols, decided in rigorous ball arithmetic. That is far quicker than their normal form."""

from functools import lru_cache

import sympy as sp
from flint import ctx

from symreject.formula.abstract import Abstract
from symreject.formula.balls import Evaluator, NoValue


@lru_cache(maxsize=16384)
def certain(statement: sp.Basic) -> bool | None:
    """Whether a statement about numbers holds; None if it has symbols or no value, or if the balls cannot tell."""
    if statement.free_symbols or statement.has(Abstract):
        return None
    try:
        with ctx.workprec(160):
            return Evaluator({}).holds(statement)
    except NoValue:
        return None
