"""Interval arithmetic for functions of t on a whole ray [T, ∞), which bounds the tail of an integral.

A function is a list of terms. At each t it equals their sum for some choice of numbers from their balls.
"""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import sympy as sp
from flint import arb, fmpq
from sympy.core.relational import Relational

from symreject.formula.balls import Evaluator, Imprecise, NoValue, Number, Undefined, Unsupported, power, sign
from symreject.formula.pieces import BRANCHING, STEPPED, branches
from symreject.formula.records import RECORDS
from symreject.formula.special import BetaI, GammaP, Phi, phi

_ZERO, _ONE = fmpq(0), fmpq(1)
_MOST_TERMS, _MOST_EXPANDED = 6, 8
# Stands for some number between 0 and 1, not the same at each use.
_SOME = sp.Dummy("some", real=True)
_Z = sp.Dummy("z", real=True)


class Term(NamedTuple):
    """factor · t**degree · (log t)**logs · exp(Σ exponent)."""

    factor: Number
    degree: Number = _ZERO
    logs: Number = _ZERO
    exponent: tuple["Term", ...] = ()

    def times(self, other: "Term") -> "Term":
        exponent = tuple(_merged([*self.exponent, *other.exponent]))
        return Term(self.factor * other.factor, self.degree + other.degree, self.logs + other.logs, exponent)

    def raised(self, k: Number) -> "Term":
        return Term(power(self.factor, k), self.degree * k, self.logs * k, tuple(_scaled(self.exponent, k)))

    def over_shape_of(self, other: "Term") -> "Term":
        return self.times(other._replace(factor=_ONE).raised(-_ONE))

    @property
    def is_constant(self) -> bool:
        return bool(self.degree == 0 and self.logs == 0 and not self.exponent)


def _scaled(terms: Iterable[Term], number: Number) -> list[Term]:
    return [term._replace(factor=term.factor * number) for term in terms]


def _merged(terms: Iterable[Term]) -> list[Term]:
    kept: list[Term] = []
    for term in terms:
        for i, other in enumerate(kept):
            if term.degree == other.degree and term.logs == other.logs and term.over_shape_of(other).is_constant:
                kept[i] = other._replace(factor=other.factor + term.factor)
                break
        else:
            kept.append(term)
    return [term for term in kept if not term.factor == 0]  # noqa: SIM201 (on balls, != means "certainly differs")


class Ray:
    """The functions of `variable` on [start, ∞), where start is at least 16, so that log t is above e."""

    def __init__(self, variable: sp.Symbol, start: arb, evaluator: Evaluator) -> None:
        self.variable, self.start, self.log, self.evaluator = variable, start, start.log(), evaluator
        self._known = {variable: [Term(_ONE, _ONE)], _SOME: [Term(arb(0).union(arb(1)))]}

    def integral(self, expr: sp.Expr) -> arb:
        """The integral over the ray. Raises `Undefined` if it certainly diverges."""
        terms = self(expr)
        try:
            return sum(map(self._integral, terms), arb(0))
        except Imprecise:
            whole = self._collapsed(terms)
            # If 1/(t f) is bounded, f keeps its sign and is at least of the size of 1/t.
            self._range(whole.times(Term(_ONE, _ONE, _ONE)).raised(-_ONE))
            raise Undefined("an integral diverges") from None

    def _integral(self, term: Term) -> arb:
        if term.exponent:
            return self._range(term.times(Term(_ONE, fmpq(2)))) / self.start
        rate, order = arb(-term.degree - 1), arb(term.logs + 1)
        if rate > 0:
            return term.factor * (rate * self.log).gamma_upper(order) / rate**order
        if rate == 0 and order < 0:
            return -term.factor * self.log**order / order
        raise Imprecise("an integral may diverge")

    def _range(self, term: Term) -> arb:
        """All the values of a bounded term."""
        if term.is_constant:
            return arb(term.factor)
        p, q = arb(term.degree), arb(term.logs)
        if term.exponent:
            rest = Term(p + (q * self.log.log() / self.log).union(arb(0)), _ZERO, _ONE)
            whole = self._collapsed(_merged([*term.exponent, rest]))
            if not whole.factor < 0:
                raise Imprecise("a term may be unbounded")
            largest = (whole.factor / self._range(Term(_ONE).over_shape_of(whole)).upper()).upper().exp()
        elif p <= 0 and p * self.log + q <= 0:
            largest = self.start**p * self.log**q
        elif p < 0 and q > 0:
            largest = (-q / p / arb.const_e()) ** q
        else:
            raise Imprecise("a term may be unbounded")
        return (term.factor * largest).union(arb(0))

    def _bounded(self, term: Term) -> bool:
        try:
            return self._range(term).is_finite()
        except Imprecise:
            return False

    def _leader(self, terms: list[Term]) -> Term:
        if not terms:
            raise Imprecise("a function vanishes on a whole ray")
        return reduce(lambda best, term: best if self._bounded(term.over_shape_of(best)) else term, terms)

    def _collapsed(self, terms: list[Term]) -> Term:
        leader = self._leader(terms)
        others = (self._range(term.over_shape_of(leader)) for term in terms if term is not leader)
        return leader._replace(factor=sum(others, leader.factor))

    def _short(self, terms: Iterable[Term]) -> list[Term]:
        rest, kept = _merged(terms), list[Term]()
        while len(rest) + len(kept) > _MOST_TERMS and len(kept) < _MOST_TERMS - 1:
            kept.append(self._leader(rest))
            rest = [term for term in rest if term is not kept[-1]]
        return [*kept, self._collapsed(rest)] if kept else rest

    def _product(self, left: list[Term], right: list[Term]) -> list[Term]:
        return self._short(a.times(b) for a in left for b in right)

    def _relative(self, terms: list[Term]) -> tuple[Term, list[Term], arb]:
        """The function as leader · (1 + rest), with a positive ball that holds 1 and all values of 1 + rest."""
        leader = self._leader(terms)
        rest = [term.times(leader.raised(-_ONE)) for term in terms if term is not leader]
        span = sum(map(self._range, rest), arb(1)).union(arb(1))
        if not span > 0:
            raise Imprecise("a sign could not be told")
        return leader, rest, span

    def __call__(self, expr: sp.Expr) -> list[Term]:
        if expr not in self._known:
            moves = expr.free_symbols & {self.variable, _SOME}
            self._known[expr] = self._terms(expr) if moves else _merged([Term(self.evaluator(expr))])
        return self._known[expr]

    def _terms(self, expr: sp.Expr) -> list[Term]:
        if expr.is_Add:
            return self._short(term for arg in expr.args for term in self(arg))
        if expr.is_Mul:
            return reduce(self._product, map(self, expr.args))
        if expr.is_Pow and self.variable in expr.exp.free_symbols:
            return self._exp(self._product(self(expr.exp), self._log(self(expr.base))))
        if expr.is_Pow:
            return self._power(self(expr.base), self.evaluator(expr.exp))
        if isinstance(expr, sp.exp | sp.log):
            return (self._exp if isinstance(expr, sp.exp) else self._log)(self(expr.args[0]))
        if isinstance(expr, BRANCHING):
            return self(next((value for value, condition in branches(expr) if self._holds(condition)), sp.nan))
        if isinstance(expr, STEPPED):
            return self(expr.args[0] + (-_SOME if isinstance(expr, sp.floor) else _SOME))
        if expr.func not in RECORDS or any(self.variable in arg.free_symbols for arg in expr.args[:-1]):
            raise Unsupported(f"no bound is known for {expr.func.__name__} in the tail of an integral")
        self(expr.args[-1])  # The meaning may hide that the argument is undefined.
        meaning = RECORDS[expr.func].meaning
        equal = meaning(*expr.args) if meaning else None
        return self._function(expr) if equal is None else self(equal)

    def _holds(self, condition: sp.Basic) -> bool:
        if self.variable not in condition.free_symbols:
            return self.evaluator.holds(condition)
        if isinstance(condition, Relational):
            return bool(condition.func(self._sign(condition.lhs - condition.rhs), 0))
        return bool(condition.func(*map(self._holds, condition.args)))

    def _sign(self, expr: sp.Expr) -> int:
        return sign(self._collapsed(self(expr)).factor) if self(expr) else 0

    def _power(self, terms: list[Term], k: Number) -> list[Term]:
        if isinstance(k, fmpq) and k.q == 1 and 0 <= k <= _MOST_EXPANDED:
            return reduce(self._product, [terms] * int(k), [Term(_ONE)])
        leader, rest, span = self._relative(terms)
        return self._product([leader.raised(k)], [Term(_ONE), *_scaled(rest, k * span ** arb(k - 1))])

    def _log(self, terms: list[Term]) -> list[Term]:
        leader, rest, span = self._relative(terms)
        if sign(leader.factor) <= 0:
            raise Undefined("a logarithm of a negative number")
        # log log t lies between 0 and √(log t).
        twice = Term(leader.logs * self(_SOME)[0].factor, _ZERO, _ONE / 2)
        own = [Term(arb(leader.factor).log()), Term(leader.degree, _ZERO, _ONE), twice, *leader.exponent]
        return self._taylor(own, rest, _ONE, -1 / span**2)

    def _exp(self, terms: list[Term]) -> list[Term]:
        front, small = Term(_ONE), []
        for term in terms:
            if term.is_constant:
                front = front.times(Term(arb(term.factor).exp()))
            elif term.degree == 0 and term.logs == 1 and not term.exponent:
                front = front.times(Term(_ONE, term.factor))
            elif self._bounded(term):
                small.append(term)
            else:
                front = front.times(Term(_ONE, exponent=(term,)))
        bend = sum(map(self._range, small), arb(0)).exp()
        return self._product([front], self._taylor([Term(_ONE)], small, _ONE, bend))

    def _taylor(self, start: list[Term], step: list[Term], slope: Number, bend: arb) -> list[Term]:
        """With Lagrange's remainder: `bend` holds the second derivative all along the step."""
        return self._short([*start, *_scaled(step, slope), *_scaled(self._product(step, step), bend / 2)])

    def _function(self, call: sp.Expr) -> list[Term]:
        *fixed, z = call.args
        if all(map(self._bounded, self(z))):
            try:
                return self._near_a_point(call.func(*fixed, _Z), self(z))
            except NoValue:
                return self(self._at_an_edge(call))
        if isinstance(call, sp.sin | sp.cos):
            return self(2 * _SOME - 1)
        side = self._sign(z)
        if isinstance(call, Phi):
            return self((side > 0) * sp.S.One - phi(z) / z * (1 - _SOME / z**2))
        if isinstance(call, sp.atan):
            return self(side * sp.pi / 2 - sp.atan(1 / z))
        if isinstance(call, GammaP) and self._sign(z - fixed[0]) > 0 and self._sign(fixed[0]) > 0:
            a = fixed[0]
            return self(1 - z ** (a - 1) * sp.exp(-z) / sp.gamma(a) / (1 - _SOME * (a - 1) / z))
        raise Unsupported(f"no bound is known for {call.func.__name__} far out")

    def _near_a_point(self, call: sp.Expr, terms: list[Term]) -> list[Term]:
        centre = sum((term.factor for term in terms if term.is_constant), _ZERO)
        rest = [term for term in terms if not term.is_constant]
        around = self.evaluator.at({_Z: sum(map(self._range, rest), arb(centre))})
        around(call)
        there = self.evaluator.at({_Z: centre})
        return self._taylor([Term(there(call))], rest, there(call.diff(_Z)), around.ball(call.diff(_Z, 2)))

    def _at_an_edge(self, call: sp.Expr) -> sp.Expr:
        """Distribution functions near an end of their support, by the mean value theorem for their integrals."""
        if isinstance(call, GammaP | BetaI) and all(self._sign(arg) > 0 for arg in call.args):
            a, b, z = call.args[0], call.args[-2], call.args[-1]
            if isinstance(call, GammaP):
                return z**a / sp.gamma(a + 1) * sp.exp(-_SOME * z)
            if self._sign(1 - 2 * z) > 0:
                return z**a * sp.gamma(a + b) / (sp.gamma(a + 1) * sp.gamma(b)) * (1 - _SOME * z) ** (b - 1)
            if self._sign(1 - z) > 0:
                return 1 - self._at_an_edge(BetaI(b, a, 1 - z))
        raise Imprecise(f"no bound was found for {call.func.__name__}")
