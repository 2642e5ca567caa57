"""Proved bounds on the terms of a series from some index on, read from the structure of the term."""

from functools import reduce
from typing import NamedTuple

import sympy as sp
from flint import arb, fmpq

from symreject.formula.balls import Evaluator, Imprecise
from symreject.formula.balls import power as real_power
from symreject.formula.nodes import Indicator
from symreject.formula.records import RECORDS
from symreject.formula.special import BetaI, GammaP, GammaQ, Phi
from symreject.formula.trees import conjuncts

_UNIT = arb(0, 1)
_BOUNDED = (sp.sin, sp.cos, sp.tanh, sp.erf, Phi)
# log k <= k**(1/8) * 8/e, for every k > 0.
_LOG_POWER, _LOG_FACTOR = fmpq(1, 8), 3


class Order(NamedTuple):
    """For every real k from the start on, the value is k**power times a number in the ball."""

    power: fmpq
    ball: arb


class Decay(NamedTuple):
    """At start + j, for every whole j >= 0, the value is at most size × ratio**j in magnitude."""

    size: arb
    ratio: arb


class Tail:
    """Bounds for k >= start >= 1. Each method raises `NoValue` unless the value is defined at all those k."""

    def __init__(self, k: sp.Symbol, start: int, evaluator: Evaluator) -> None:
        self.k, self.start, self.evaluator = k, start, evaluator
        self.at_start = evaluator.at({k: fmpq(start)})

    def _up_to(self, power: fmpq) -> arb:
        """A ball around k**power, for a power that is not positive."""
        return arb(1) if power == 0 else (arb(self.start) ** arb(power)).union(arb(0))

    def _line(self, expr: sp.Expr) -> tuple[arb | fmpq, arb | fmpq]:
        slope = expr.diff(self.k)
        if self.k in slope.free_symbols or not expr.is_polynomial(self.k):
            raise Imprecise("not linear in the index")
        return self.evaluator(slope), self.evaluator.at({self.k: fmpq(0)})(expr)

    def _range(self, expr: sp.Expr) -> arb:
        power, ball = self.order(expr)
        if power > 0:
            raise Imprecise("an argument grows")
        return ball * self._up_to(power)

    def order(self, expr: sp.Expr) -> Order:
        order = self._order(expr)
        if not order.ball.is_finite():
            raise Imprecise("no bound on the terms")
        return order

    def _order(self, expr: sp.Expr) -> Order:
        if self.k not in expr.free_symbols or expr == self.k:
            return Order(fmpq(1), arb(1)) if expr == self.k else Order(fmpq(0), self.evaluator.ball(expr))
        if expr.is_Add or expr.is_Mul:
            parts = list(map(self.order, expr.args))
            if expr.is_Mul:
                return Order(sum(part.power for part in parts), reduce(arb.__mul__, (part.ball for part in parts)))
            most = max(part.power for part in parts)
            return Order(most, sum(ball * self._up_to(power - most) for power, ball in parts))
        if expr.is_Pow and self.k not in expr.exp.free_symbols:
            (power, ball), exponent = self.order(expr.base), self.evaluator(expr.exp)
            if isinstance(exponent, fmpq) and (ball > 0 or exponent.q == 1):
                return Order(power * exponent, arb(real_power(ball, exponent)))
        elif (value := self.unrestricted(expr)) is not expr:
            return self.order(value)
        elif isinstance(expr, sp.Abs):
            power, ball = self.order(expr.args[0])
            return Order(power, abs(ball))
        elif isinstance(expr, Indicator):
            return self._of_indicator(expr.args[0])
        elif isinstance(expr, sp.Max | sp.Min):
            parts = list(map(self.order, expr.args))
            most, pick = max(part.power for part in parts), arb.max if isinstance(expr, sp.Max) else arb.min
            return Order(most, reduce(pick, (ball * self._up_to(power - most) for power, ball in parts)))
        elif isinstance(expr, GammaP | GammaQ | BetaI) and self.k not in expr.args[-1].free_symbols:
            if all(self.order(shape).ball > 0 for shape in expr.args[:-1]) and self.at_start.ball(expr).is_finite():
                return Order(fmpq(0), _UNIT)
        elif expr.func in RECORDS and len(expr.args) == 1:
            return self._of_call(expr.func, expr.args[0])
        raise Imprecise("no bound on the terms")

    def unrestricted(self, expr: sp.Expr) -> sp.Expr:
        """The case of a `Piecewise` that applies throughout, or any other expression as it is."""
        if not isinstance(expr, sp.Piecewise):
            return expr
        for value, condition in expr.args:
            truths = [self._of_indicator(part).ball for part in conjuncts(condition)]
            if all(truth == 1 for truth in truths):
                return value
            if not any(truth == 0 for truth in truths):
                break
        raise Imprecise("no one case applies throughout")

    def _of_indicator(self, event: sp.Basic) -> Order:
        if not event.is_Relational:
            raise Imprecise("no bound on the terms")
        if event.rel_op == "!=" and event.rhs == 0 and event.lhs.is_Pow and self.order(event.lhs.base).ball > 0:
            return Order(fmpq(0), arb(1))
        gap = self.order(event.lhs - event.rhs).ball
        if gap.contains(0):
            return Order(fmpq(0), _UNIT)
        return Order(fmpq(0), arb(int(bool(event.func(1 if gap > 0 else -1, 0)))))

    def _of_call(self, head: type, argument: sp.Expr) -> Order:
        power, ball = self.order(argument)
        if head is sp.log and power != 0:
            return Order(_LOG_POWER, ball.log() * self._up_to(-_LOG_POWER) + _UNIT * power * _LOG_FACTOR)
        if head in _BOUNDED and power > 0:
            return Order(fmpq(0), _UNIT)
        if head in (sp.factorial, sp.gamma, sp.loggamma) and power > 0:
            raise Imprecise("no bound on the terms")
        return Order(fmpq(0), RECORDS[head].enclosure(self._range(argument)))

    def decay(self, expr: sp.Expr) -> Decay:
        expr = self.unrestricted(expr)
        if expr.is_Add and not expr.is_rational_function(self.k):
            parts = list(map(self.decay, expr.args))
            return Decay(sum(part.size for part in parts), reduce(arb.max, (part.ratio for part in parts)))
        size, ratio, growth = arb(1), arb(1), 0
        for factor in sp.Mul.make_args(expr):
            base, exponent = factor.as_base_exp()
            if self.k in exponent.free_symbols and self.k not in base.free_symbols:
                part = Decay(abs(self.at_start.ball(factor)), self._power_ratio(base, exponent))
            elif self.k in base.free_symbols and exponent.is_Integer and (gammas := as_gammas(base)):
                part = Decay(abs(self.at_start.ball(factor)), arb(1))
                for argument, count in gammas:
                    degree, ball = self._gamma_ratio(argument, isinstance(base, sp.binomial))
                    growth += degree * count * int(exponent)
                    ratio *= abs(ball) ** (count * int(exponent))
            elif base.is_Add and exponent.is_Integer and exponent > 0 and not base.is_rational_function(self.k):
                part = Decay(*(bound ** int(exponent) for bound in self.decay(base)))
            else:
                part = self._slowly(factor)
            size, ratio = size * part.size, ratio * part.ratio
        if growth > 0:
            raise Imprecise("the terms grow")
        return Decay(size.upper(), (ratio * arb(self.start) ** growth).upper())

    def _slowly(self, factor: sp.Expr) -> Decay:
        if factor in (sp.log(sp.factorial(self.k)), sp.log(sp.gamma(self.k + 1)), sp.loggamma(self.k + 1)):
            factor = self.k**2
        power, ball = self.order(factor)
        return Decay(abs(ball) * arb(self.start) ** arb(power), (1 + arb(1) / self.start) ** arb(max(power, 0)))

    def _power_ratio(self, base: sp.Expr, exponent: sp.Expr) -> arb:
        step, value = sp.expand(exponent.xreplace({self.k: self.k + 1}) - exponent), self.evaluator.ball(base)
        if not exponent.is_polynomial(self.k):
            raise Imprecise("no bound on the terms")
        if self.k not in step.free_symbols:
            return abs(self.evaluator.ball(sp.Pow(base, step, evaluate=False)))
        power, ball = self.order(step)
        if not ball * value.log() < 0:
            raise Imprecise("the terms grow")
        return ((ball * value.log()).upper() * arb(self.start) ** arb(power)).exp()

    def _gamma_ratio(self, argument: sp.Expr, may_fall: bool) -> tuple[int, arb]:
        """Γ at the next index over Γ at this one, as k**degree times a ball."""
        slope, offset = self._line(argument)
        if not (isinstance(slope, fmpq) and slope.q == 1):
            raise Imprecise("no bound on the terms")
        if (slope and not (slope * self.start + offset) * slope > 0) or (slope < 0 and not may_fall):
            raise Imprecise("a gamma function may have a pole")
        shifts = range(int(slope)) if slope >= 0 else range(int(slope), 0)
        ball = reduce(arb.__mul__, (slope + (offset + j) * self._up_to(fmpq(-1)) for j in shifts), arb(1))
        return int(slope), ball if slope >= 0 else 1 / ball


def as_gammas(call: sp.Expr) -> list[tuple[sp.Expr, int]]:
    """The arguments and powers of the gamma functions that make up a factorial, binomial or beta function."""
    if isinstance(call, sp.gamma | sp.factorial):
        return [(call.args[0] + int(isinstance(call, sp.factorial)), 1)]
    if isinstance(call, sp.binomial):
        n, k = call.args
        return [(n + 1, 1), (k + 1, -1), (n - k + 1, -1)]
    if isinstance(call, sp.beta):
        return [(call.args[0], 1), (call.args[1], 1), (call.args[0] + call.args[1], -1)]
    return []
