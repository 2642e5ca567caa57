"""Where a formula has a real, finite value."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanFunction

from symreject.formula.expectation import Moment, Random
from symreject.formula.indexed import Always
from symreject.formula.nodes import Binder
from symreject.formula.populations import OfLaw
from symreject.formula.records import RECORDS, is_integer
from symreject.formula.trees import all_of, any_of, build, map_children, negation, relation, scope_of, substitute

# Whether one of these has a value is a question of analysis, not of inequalities.
OPERATORS = (Binder, Moment, sp.Sum, sp.Product, sp.Limit, sp.Derivative)


def exists(operator: sp.Expr) -> list[sp.Basic]:
    """Statements that are true wherever the operator has a finite value."""
    bounds = [relation(-sp.oo, "<", operator), relation(operator, "<", sp.oo)] if isinstance(operator, sp.Limit) else []
    return [sp.Eq(operator, operator, evaluate=False), *bounds]


def requirements(head: type, args: tuple[sp.Basic, ...]) -> Iterable[sp.Basic]:
    """What the operation `head` itself needs of its arguments."""
    if head is sp.Pow:
        return _power(*args)
    if head in RECORDS:
        return RECORDS[head].domain(*args)
    if head is sp.Mod:
        return [relation(args[1], "!=")]
    if head is sp.Inverse:
        return [relation(sp.Determinant(args[0]), "!=")]
    if head is sp.Indexed:
        return map(is_integer, args[1:])
    return ()


def _power(base: sp.Expr, exponent: sp.Expr) -> list[sp.Basic]:
    if base.is_positive or base.is_Matrix:
        return []
    if exponent.is_Integer:
        return [] if exponent >= 0 else [relation(base, "!=")]
    if exponent.is_Rational:
        return [relation(base, ">=" if exponent > 0 else ">")]
    # 0**0 is 1, and a negative base takes whole exponents only.
    at_zero = all_of(relation(base, "=="), relation(exponent, ">="))
    return [any_of(relation(base, ">"), at_zero, all_of(relation(base, "<"), is_integer(exponent)))]


def range_requirements(lower: sp.Expr, upper: sp.Expr) -> list[sp.Basic]:
    """A sum or product runs over whole numbers. It may be empty, but does not run backwards."""
    finite = [end for end in (lower, upper) if not end.is_infinite]
    return [*map(is_integer, finite), *([relation(upper, ">=", lower - 1)] if len(finite) == 2 else [])]


def in_cases(cases: Iterable[tuple[Iterable[sp.Basic], sp.Basic, Iterable[sp.Basic]]]) -> list[sp.Basic]:
    """The domain of a `Piecewise`, from each case's (domain of the value, condition, domain of the condition)."""
    needs: list[sp.Basic] = []
    earlier: list[sp.Basic] = []
    for of_value, condition, of_condition in cases:
        needs += [any_of(*earlier, need) for need in of_condition]
        needs += [any_of(*earlier, negation(condition), need) for need in of_value]
        earlier.append(condition)
    return [*needs, any_of(*earlier)]


@lru_cache(maxsize=8192)
def domain(expr: sp.Basic) -> tuple[sp.Basic, ...]:
    """Statements that hold wherever `expr` is defined, innermost first.

    They also suffice, apart from the existence of integrals, series, limits, derivatives, roots and moments.
    """
    return tuple(dict.fromkeys(need for need in _needs(expr) if need is not sp.true))


def _needs(expr: sp.Basic) -> Iterable[sp.Basic]:
    if expr in (sp.nan, sp.zoo, sp.I):
        return [sp.false]
    if isinstance(expr, sp.Piecewise):
        return in_cases((domain(value), test, domain(test)) for value, test in expr.args)
    scope = scope_of(expr)
    if scope is None:
        inner = [need for arg in expr.args for need in domain(arg)]
        if isinstance(expr, Moment):
            return [need for need in inner if not any(s.has(Random) for s in need.free_symbols)]
        return [*inner, *requirements(expr.func, expr.args)]
    needs = [need for part in scope.outside for need in domain(part)]
    if isinstance(expr, OfLaw):
        # Its expectations are under its own law, so what they need is a question about that law.
        return needs + [need for need in domain(scope.inside) if not need.has(Moment, Random)]
    if isinstance(expr, Always) and expr.parts[0] is not sp.true:
        # No index may meet the condition.
        return needs
    if isinstance(expr, sp.Subs):
        point = dict(zip(scope.variables, scope.outside, strict=True))
        return needs + [substitute(need, point) for need in domain(scope.inside)]
    if isinstance(expr, sp.Sum | sp.Product):
        needs += range_requirements(*scope.outside)
    return needs + [need for need in domain(scope.inside) if not need.has(*scope.variables)]


def restricted(expr: sp.Expr, needs: Iterable[sp.Basic]) -> sp.Expr:
    """`expr` where the needs hold, and undefined elsewhere."""
    return build(sp.Piecewise, (expr, all_of(*needs)))


def false_where_undefined(statement: sp.Basic) -> sp.Basic:
    """With each comparison false where it has no value, so that `x = 0 or 1/x > 0` does not rule out x = 0."""
    if isinstance(statement, BooleanFunction):
        return map_children(statement, false_where_undefined)
    # That a subscript is whole is no guard but part of the notation.
    whole = {is_integer(index) for entry in statement.atoms(sp.Indexed) for index in entry.indices}
    needs = [need for need in domain(statement) if need not in whole]
    if not (isinstance(statement, Relational) and needs) or any(side.is_Matrix for side in statement.args):
        return statement
    gap, failing = statement.lhs - statement.rhs, sp.S({"==": 1, "<=": 1, ">=": -1}.get(statement.rel_op, 0))
    for need in reversed(needs):
        gap = build(sp.Piecewise, (gap, need), (failing, sp.true))
    return relation(gap, statement.rel_op)


def erased_needs(needs: list[sp.Basic], body: sp.Basic, variable: Any) -> list[sp.Basic]:
    """Those needs about the variable that can no longer be read from the body."""
    lost = [need for need in needs if need.has(variable) and need not in domain(body)]
    return [need for need in lost if not _is_implied(need, domain(body), variable)]


def _is_implied(need: sp.Basic, kept: tuple[sp.Basic, ...], variable: Any) -> bool:
    """Whether "this denominator is not 0" only restates what the value's own factors still say."""
    if not isinstance(need, sp.Ne) or need.rhs != 0:
        return False
    bases = [factor.as_base_exp()[0] for factor in sp.Mul.make_args(need.lhs) if factor.has(variable)]
    return all(base is sp.E or base.is_positive or {relation(base, s) for s in ("!=", ">")} & {*kept} for base in bases)
