"""Continuity and differentiability, read from the structure of a formula."""

from collections.abc import Iterator

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.checker.core.rule import Unproved
from symreject.formula.abstract import Abstract
from symreject.formula.expectation import Independent, Moment, Random
from symreject.formula.nodes import Integral
from symreject.formula.records import RECORDS
from symreject.formula.slopes import partial_derivative
from symreject.formula.trees import any_of, relation, subterms


def is_abstract(expr: sp.Basic) -> bool:
    """Whether it involves an unspecified function or law, about which conditions may be stated."""
    return any(isinstance(node, Abstract | AppliedUndef | Moment) for node in subterms(expr))


def is_concrete(expr: sp.Basic) -> bool:
    """Whether values for its symbols would give it a value."""
    kinds = (sp.Indexed, sp.MatrixSymbol, Independent, Random)
    is_open = (isinstance(n, kinds) or (n.is_Matrix and not all(map(_is_fixed, n.shape))) for n in subterms(expr))
    return not is_abstract(expr) and not any(is_open)


def _is_fixed(size: sp.Expr | int) -> bool:
    return sp.S(size).is_Integer


def is_continuous(expr: sp.Expr, variable: sp.Symbol) -> bool:
    """Whether its form makes it continuous in the variable on any interval throughout which it is defined."""
    if variable not in expr.free_symbols or expr == variable:
        return True
    if isinstance(expr, Integral):
        moves = variable != expr.variable and variable in expr.body.free_symbols
        return all(is_continuous(e, variable) for e in expr.args[2:]) and (not moves or is_abstract(expr))
    if expr.is_Pow and variable in expr.exp.free_symbols and not (expr.base.is_positive or expr.exp.is_positive):
        return False  # 0**t jumps at t = 0
    known = expr.is_Add or expr.is_Mul or expr.is_Pow or expr.func in RECORDS
    if expr.func is sp.binomial and not (expr.args[1].is_Integer or (expr.args[0] + 1).is_positive):
        return False
    if not (known or isinstance(expr, sp.Abs | sp.Max | sp.Min | Abstract | AppliedUndef)):
        return False
    return all(is_continuous(arg, variable) for arg in expr.args)


def smoothness(expr: sp.Expr, variable: sp.Symbol) -> Iterator[sp.Basic]:
    """What one elementary operation needs, beyond being defined, to be differentiable in the variable."""
    if expr.is_Pow:
        if variable in expr.exp.free_symbols:
            yield relation(expr.base, ">")
        elif not expr.exp.is_Integer:
            yield any_of(relation(expr.base, "!="), relation(expr.exp, ">=", 1))
    elif expr.func in RECORDS:
        yield from RECORDS[expr.func].smooth(*expr.args)
    elif not (expr.is_Add or expr.is_Mul or isinstance(expr, Abstract)):
        raise Unproved(f"no rule differentiates {expr.func.__name__}")


def known_partial(expr: sp.Expr, position: int) -> sp.Expr:
    """The derivative of one operation in one argument, or `Unproved`."""
    if isinstance(expr, sp.harmonic) and len(expr.args) == 1:
        return sp.polygamma(1, expr.args[0] + 1)
    try:
        partial = partial_derivative(expr, position)
    except sp.core.function.ArgumentIndexError:
        partial = None
    # SymPy answers with a derivative of its own, or a Meijer function, where it knows of none.
    if partial is None or (expr.is_Function and partial.atoms(sp.meijerg, sp.Derivative) - expr.atoms(sp.Derivative)):
        raise Unproved(f"no rule differentiates {expr.func.__name__} in argument {position + 1}")
    return partial
