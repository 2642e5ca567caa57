"""SymPy's functions that are too rare for a record of their own, each as a formula in those that have one."""

from collections.abc import Callable

import sympy as sp

from symreject.formula.records import is_integer
from symreject.formula.special import BetaI
from symreject.formula.trees import all_of, build, relation


def _cases(*pairs: tuple[sp.Expr, sp.Basic]) -> sp.Expr:
    return build(sp.Piecewise, *pairs)


def falling(x: sp.Expr, count: int) -> sp.Expr:
    """x (x - 1) ... (x - count + 1)."""
    return sp.Mul(*(x - i for i in range(count)))


def _falling(x: sp.Expr, k: sp.Expr) -> sp.Expr:
    def product(top: sp.Expr, count: sp.Expr) -> sp.Expr:
        return build(sp.binomial, top, count) * build(sp.factorial, count)

    if k.is_nonnegative:
        return product(x, k)
    return _cases((1 / product(x - k, -k), all_of(relation(k, "<"), is_integer(k))), (product(x, k), sp.true))


def _exponential_integral(n: sp.Expr, z: sp.Expr) -> sp.Expr:
    inside = build(sp.Pow, z, n - 1) * sp.uppergamma(1 - n, z, evaluate=False)
    return _cases((1 / (n - 1), all_of(relation(z, "=="), relation(n, ">", 1))), (inside, sp.true))


def _double_factorial(n: sp.Expr) -> sp.Expr:
    even = build(sp.Pow, sp.S(2), n / 2) * build(sp.gamma, n / 2 + 1)
    return _cases((even, is_integer(n / 2)), (even * sp.sqrt(2 / sp.pi), is_integer(n)))


def _angle(y: sp.Expr, x: sp.Expr) -> sp.Expr:
    return _cases(
        (sp.atan(y / x), relation(x, ">")),
        (sp.pi / 2 - sp.atan(x / y), relation(y, ">")),
        (-sp.pi / 2 - sp.atan(x / y), relation(y, "<")),
        (sp.pi, relation(x, "<")),
    )


def _beta_between(a: sp.Expr, b: sp.Expr, low: sp.Expr, high: sp.Expr) -> sp.Expr:
    return BetaI(a, b, high) - BetaI(a, b, low)


IN_COMMON_TERMS: dict[type, Callable[..., sp.Expr]] = {
    sp.FallingFactorial: _falling,
    sp.RisingFactorial: lambda x, k: _falling(x + k - 1, k),
    sp.factorial2: _double_factorial,
    sp.Mod: lambda a, b: a - b * build(sp.floor, a / b),
    sp.frac: lambda z: z - build(sp.floor, z),
    sp.sinc: lambda z: _cases((sp.sin(z) / z, relation(z, "!=")), (sp.S.One, sp.true)),
    sp.atan2: _angle,
    sp.acot: lambda z: _cases((sp.atan(1 / z), relation(z, "!=")), (sp.pi / 2, sp.true)),
    sp.acoth: lambda z: sp.atanh(1 / z),
    sp.betainc_regularized: _beta_between,
    sp.betainc: lambda a, b, low, high: build(sp.beta, a, b) * _beta_between(a, b, low, high),
    sp.expint: _exponential_integral,
}
