"""Priors, mixing weights and other numbers that must sum to 1."""

from collections.abc import Sequence

import sympy as sp

from symreject.errors import InputError, brief
from symreject.formula.meaning import is_statement
from symreject.formula.trees import relation
from symreject.laws.numbers import truth

_ROUNDING = sp.Rational(1, 10**12)


def summing_to_one(weights: Sequence[sp.Expr], what: str) -> tuple[tuple[sp.Expr, ...], tuple[sp.Basic, ...]]:
    """The weights, with rounding in their sum removed, and the assumption on their sum if it has symbols."""
    for weight in weights:
        if is_statement(weight) or not isinstance(weight, sp.Expr) or weight.is_infinite or weight.is_Matrix:
            raise InputError(f"each of the {what} must be a finite number or a formula, not {weight}")
    total = sp.cancel(sp.Add(*weights))
    if total.free_symbols:
        return tuple(weights), (relation(total, "==", 1),)
    if not truth(relation(abs(total - 1), "<=", _ROUNDING)):
        raise InputError(f"the {what} must sum to 1, but {brief(list(weights))} sum to {brief(total)}")
    return tuple(weight / total for weight in weights), ()


def positive(weights: Sequence[sp.Expr], what: str) -> tuple[sp.Basic, ...]:
    """The assumptions that make the weights positive."""
    for weight in weights:
        if weight.is_nonpositive or truth(relation(weight, ">")) is False:
            raise InputError(f"the {what} must be positive, but one is {weight}")
    return tuple(relation(weight, ">") for weight in weights if weight.free_symbols and not weight.is_positive)
