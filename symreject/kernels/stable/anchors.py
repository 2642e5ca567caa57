"""Ball arithmetic in which a number close to a fraction is kept as that fraction and the rest.

log(1 + exp(-x)) would otherwise need a precision of x bits.
"""

from collections.abc import Callable
from functools import reduce

import sympy as sp
from flint import arb, ctx, fmpq

from symreject.formula.balls import Evaluator, Number, power
from symreject.formula.special import BetaI, GammaP, GammaQ, Phi
from symreject.formula.trees import build

Anchored = tuple[fmpq, arb]
_COMPLEMENTS: dict[type, Callable[..., sp.Expr]] = {
    Phi: lambda z: build(Phi, -z),
    GammaP: lambda a, x: build(GammaQ, a, x),
    GammaQ: lambda a, x: build(GammaP, a, x),
    BetaI: lambda a, b, x: build(BetaI, b, a, 1 - x),
    sp.erf: lambda z: build(sp.erfc, z),
    sp.tanh: lambda z: 2 / (sp.exp(2 * z, evaluate=False) + 1),
}


def _expm1(x: arb) -> arb:
    """Arb's own has only 30 bits below 2^-(2^62)."""
    return x + arb(0, (x * x).upper()) if abs(x) < arb(2) ** -ctx.prec else x.expm1()


def _product(a: Anchored, b: Anchored) -> Anchored:
    return a[0] * b[0], a[0] * b[1] + a[1] * (b[0] + b[1])


class Anchoring(Evaluator):
    """Sums and logarithms are taken of anchored numbers."""

    def _total(self, terms: tuple[sp.Expr, ...]) -> Number:
        whole, rest = self._sum(terms)
        return whole if rest.is_zero() else whole + rest

    def _function(self, call: sp.Expr) -> Number:
        if call.func is sp.log and (inside := self._anchored(call.args[0]))[0] == 1 and abs(inside[1]) < 0.5:
            return inside[1].log1p()
        return super()._function(call)

    def _sum(self, terms: tuple[sp.Expr, ...]) -> Anchored:
        wholes, rests = zip(*map(self._anchored, terms), strict=True)
        return sum(wholes, fmpq(0)), sum(rests, arb(0))

    def _anchored(self, expr: sp.Expr) -> Anchored:
        if expr.is_Add:
            return self._sum(expr.args)
        if isinstance(value := self(expr), fmpq):
            return value, arb(0)
        if expr.is_Mul:
            return reduce(_product, map(self._anchored, expr.args))
        if expr.is_Pow:
            whole, rest = self._anchored(expr.base)
            if whole > 0 and abs(rest) < whole / 2 and isinstance(anchor := power(whole, self(expr.exp)), fmpq):
                return anchor, anchor * _expm1(self(expr.exp) * (rest / whole).log1p())
        if abs(value - 1) < 0.25:
            if expr.is_Pow and self.ball(expr.base) > 0:
                return fmpq(1), _expm1(self(expr.exp) * self.ball(sp.log(expr.base, evaluate=False)))
            if expr.func is sp.exp:
                return fmpq(1), _expm1(self.ball(expr.args[0]))
            if expr.func in _COMPLEMENTS:
                return fmpq(1), -self.ball(_COMPLEMENTS[expr.func](*expr.args))
        return fmpq(0), value
