"""The little arithmetic that shortening a formula needs. SymPy's own would ask each part for its assumptions."""

from collections.abc import Callable, Iterable

import sympy as sp

from symreject.formula.records import RECORDS
from symreject.formula.trees import map_children


def is_subtracted(term: sp.Basic) -> bool:
    """Whether the term carries a minus sign."""
    first = term.args[0] if term.is_Mul else term
    if first.is_Rational:
        return first.p < 0
    return first._mpf_[0] == 1 if first.is_Float else first is sp.S.NegativeInfinity


def times(*parts: sp.Expr) -> sp.Expr:
    """The product with its numbers multiplied, and spread over a sum that is the only other factor."""
    coefficient, factors = sp.S.One, []
    for part in parts:
        for factor in sp.Mul.make_args(part):
            if factor.is_Number:
                coefficient = factor if coefficient is sp.S.One else coefficient * factor
            else:
                factors.append(factor)
    if coefficient is sp.S.One:
        return sp.Mul._from_args(factors)
    if len(factors) == 1 and factors[0].is_Add:
        return sp.Add._from_args([times(coefficient, term) for term in factors[0].args])
    return sp.Mul._from_args([coefficient, *factors])


def plus(parts: Iterable[sp.Expr]) -> sp.Expr:
    """The sum with like terms collected."""
    like: dict[tuple[sp.Expr, ...], sp.Expr] = {}
    for part in parts:
        for term in sp.Add.make_args(part):
            factors = sp.Mul.make_args(term)
            rest = factors[1:] if factors[0].is_Number else factors
            if rest in like:
                count = like.pop(rest).as_coeff_Mul()[0] + term.as_coeff_Mul()[0]
                like |= {rest: times(count, *rest)} if count else {}
            else:
                like[rest] = term
    return sp.Add._from_args(list(like.values()))


def rebuilt(node: sp.Basic, change: Callable[[sp.Basic], sp.Basic]) -> sp.Basic:
    """`node` with `change` applied to each argument."""
    head = type(node)
    if head not in (sp.Add, sp.Mul, sp.Pow) and head not in RECORDS:
        return map_children(node, change)
    parts = tuple(map(change, node.args))
    if parts == node.args:
        return node
    return plus(parts) if head is sp.Add else times(*parts) if head is sp.Mul else head(*parts, evaluate=False)
