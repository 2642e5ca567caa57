"""Derivatives of symbolic order, from a table of elementary functions of a linear argument."""

from collections.abc import Callable

import sympy as sp

from symreject.checker.core.rule import Unproved
from symreject.formula.records import is_integer
from symreject.formula.trees import all_of, any_of, build, relation


def of_order(expr: sp.Expr, x: sp.Symbol, n: sp.Expr, need: Callable[[sp.Basic], None]) -> sp.Expr:
    """The nth derivative, for a whole n ≥ 0. `need` is given the open conditions on x under which it is right."""
    if x not in expr.free_symbols:
        return build(sp.Piecewise, (expr, relation(n, "==")), (sp.S.Zero, sp.true))
    if expr.is_Add:
        return sp.Add(*(of_order(term, x, n, need) for term in expr.args))
    scale, shape = expr.as_independent(x, as_Add=False)
    if shape != expr:
        return scale * of_order(shape, x, n, need)
    if isinstance(expr, sp.exp):
        return _rate(expr.exp, x, n) * expr
    if isinstance(expr, sp.sin | sp.cos):
        return _rate(expr.args[0], x, n) * build(expr.func, expr.args[0] + n * sp.pi / 2)
    if isinstance(expr, sp.log):
        need(relation(expr.args[0], ">"))
        later = _rate(expr.args[0], x, n) * _of_power(expr.args[0], sp.S.NegativeOne, n - 1)
        return build(sp.Piecewise, (expr, relation(n, "==")), (later, sp.true))
    base, power = expr.args if expr.is_Pow else (expr, sp.S.One)
    if x in power.free_symbols:
        need(relation(base, ">"))
        return _rate(power * build(sp.log, base), x, n) * expr
    need(any_of(relation(base, ">"), all_of(is_integer(power), relation(base, "!="))))
    if not base.is_polynomial(x):
        base, power = 1 / base, -power
    return _rate(base, x, n) * _of_power(base, power, n)


def _rate(linear: sp.Expr, x: sp.Symbol, n: sp.Expr) -> sp.Expr:
    """What the chain rule contributes."""
    if not linear.is_polynomial(x) or x in (slope := linear.diff(x)).free_symbols:
        raise Unproved("the order of a derivative is not a number, and the table has no such function")
    return build(sp.Pow, slope, n)


def _of_power(base: sp.Expr, power: sp.Expr, n: sp.Expr) -> sp.Expr:
    """p (p - 1) ... (p - n + 1) base^(p - n), with the product in a form that has no pole."""
    rising = build(sp.Pow, sp.S.NegativeOne, n) * build(sp.gamma, n - power) / build(sp.gamma, -power)
    falling = build(sp.FallingFactorial, power, n)
    return build(sp.Piecewise, (rising, relation(power, "<")), (falling, sp.true)) * build(sp.Pow, base, power - n)
