"""Free symbols, and new variables of which nothing is known."""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import count
from typing import TYPE_CHECKING

import sympy as sp

from symreject.formula.indexed import taken_apart

if TYPE_CHECKING:
    from symreject.checker.core.context import Context


@cache
def index(number: int) -> sp.Dummy:
    return sp.Dummy("k" + "'" * number, integer=True)


@lru_cache(maxsize=16384)
def free(expr: sp.Basic) -> frozenset[sp.Basic]:
    """`free_symbols`, which SymPy is slow to find for a sum."""
    if isinstance(expr, sp.Sum | sp.Product):
        k, term, ends = taken_apart(expr)
        return frozenset(symbol for symbol in free(term) if not symbol.has(k)).union(*map(free, ends))
    if expr.is_Add or expr.is_Mul or expr.is_Pow or expr.is_Relational or isinstance(expr, sp.Tuple):
        return frozenset().union(*map(free, expr.args))
    return frozenset(expr.free_symbols)


def symbols_in_use(context: "Context", *exprs: sp.Basic) -> frozenset[sp.Basic]:
    return frozenset().union(*map(free, (*context.hypotheses, *exprs)))


def unused_indices(context: "Context", *exprs: sp.Basic) -> Iterator[sp.Dummy]:
    """Whole numbers of which neither the hypotheses nor the expressions say anything."""
    used = symbols_in_use(context, *exprs)
    return (k for k in map(index, count()) if k not in used)


@cache
def _dummy(name: str, number: int, whole: bool) -> sp.Dummy:
    return sp.Dummy(name, real=True, integer=whole or None)


def fresh(variable: sp.Symbol, context: "Context", *others: sp.Basic, whole: bool = False) -> sp.Dummy:
    """A variable of which the hypotheses and `others` say nothing. Reusing one lets contexts be reused too."""
    taken = symbols_in_use(context, *others)
    return next(dummy for i in count() if (dummy := _dummy(variable.name, i, whole)) not in taken)
