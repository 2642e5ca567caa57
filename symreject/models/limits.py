"""The limit of a likelihood ratio at an end of its support, in each case of the parameters."""

from typing import NamedTuple

import sympy as sp

from symreject.formula.records import RECORDS
from symreject.formula.special import Phi, phi
from symreject.formula.trees import substitute
from symreject.laws.exponents import in_exponentials
from symreject.models.oracle import NoClosedForm, Oracle

_FAR = sp.Dummy("y", positive=True)


class _Size(NamedTuple):
    """A function that behaves like factor × exp(growth), where each term of `growth` is unbounded."""

    factor: sp.Expr
    growth: sp.Expr


def limit_at(ratio: sp.Expr, x: sp.Symbol, end: sp.Expr, side: int, oracle: Oracle) -> sp.Expr:
    """The limit of a positive formula as x tends to `end` from below (side -1) or from above (side 1)."""
    ratio = in_exponentials(ratio)
    place = -side * _FAR if end.is_infinite else end + side / _FAR
    size = _Sizes(oracle).of(substitute(ratio, {x: place}))
    trend = _Sizes(oracle).trend(size.growth)
    return size.factor if trend == 0 else sp.oo if trend > 0 else sp.S.Zero


class _Sizes:
    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle

    def of(self, expr: sp.Expr) -> _Size:
        if not expr.has(_FAR):
            return _Size(expr, sp.S.Zero)
        if _log_depth(expr) is not None:
            return _Size(sp.S.One, sp.log(expr))
        if expr.is_Mul:
            sizes = [self.of(factor) for factor in expr.args]
            return _Size(sp.Mul(*(s.factor for s in sizes)), sp.Add(*(s.growth for s in sizes)))
        if expr.is_Add:
            return self._of_sum(expr)
        if isinstance(expr, sp.exp) or (expr.is_Pow and not expr.base.has(_FAR)):
            return self._of_exponential(expr.exp * sp.log(expr.base))
        if expr.is_Pow and not expr.exp.has(_FAR):
            base = self.of(expr.base)
            return _Size(base.factor**expr.exp, base.growth * expr.exp)
        if isinstance(expr, sp.log):
            inner = self.of(expr.args[0])
            if self.trend(inner.growth):
                return self.of(inner.growth)
            if inner.factor != 1:
                return _Size(sp.log(inner.factor), sp.S.Zero)
        elif expr.func in RECORDS and len(expr.args) == 1:
            return self._of_call(expr)
        raise NoClosedForm(f"the limit of {expr} is not known")

    def _of_call(self, call: sp.Expr) -> _Size:
        (z,), inner = call.args, self.of(call.args[0])
        trend = self.trend(inner.growth)
        end = inner.factor if trend == 0 else self.oracle.sign(inner.factor) * sp.oo if trend > 0 else sp.S.Zero
        if isinstance(call, Phi) and end == -sp.oo:
            return self.of(in_exponentials(phi(z)) / -z)
        value = call.func(end)
        if value.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.AccumBounds) or not self.oracle.sign(value):
            raise NoClosedForm(f"the limit of {call} is not known")
        return _Size(value, sp.S.Zero)

    def _of_exponential(self, exponent: sp.Expr) -> _Size:
        bounded, growth = sp.S.Zero, sp.S.Zero
        for shape, weight in _like_terms(exponent).items():
            size = self.of(shape)
            trend = self.trend(size.growth)
            bounded += weight * size.factor if trend == 0 else 0
            growth += weight * shape if trend > 0 else 0
        return _Size(sp.exp(bounded), growth)

    def _of_sum(self, expr: sp.Expr) -> _Size:
        sizes = [(weight, self.of(shape)) for shape, weight in _like_terms(expr).items()]
        while sizes:
            top = sizes[0][1].growth
            for _, size in sizes:
                top = size.growth if self.trend(size.growth - top) > 0 else top
            leading = [pair for pair in sizes if self.trend(pair[1].growth - top) == 0]
            factor = sp.Add(*(weight * size.factor for weight, size in leading))
            if self.oracle.sign(factor):
                return _Size(factor, top)
            if any(self.oracle.sign(weight) for weight, _ in leading):
                break
            sizes = [pair for pair in sizes if pair not in leading]
        raise NoClosedForm(f"the leading terms of {expr} cancel")

    def trend(self, growth: sp.Expr) -> int:
        """1 if a sum of unbounded terms tends to infinity, -1 if to minus infinity, and 0 if it is zero."""
        terms = _like_terms(growth)
        while terms:
            fastest = next(iter(terms))
            for shape in terms:
                fastest = shape if self._outgrows(shape, fastest) else fastest
            sign = self.oracle.sign(terms.pop(fastest) * self.of(fastest).factor)
            if sign:
                return sign
        return 0

    def _outgrows(self, first: sp.Expr, second: sp.Expr) -> bool:
        one, other = _log_depth(first), _log_depth(second)
        if one is not None and other is not None:
            return one < other
        if first == second:
            return False
        trend = self.trend(self.of(first).growth - self.of(second).growth)
        if trend == 0:
            raise NoClosedForm(f"{first} and {second} grow alike")
        return trend > 0


def _log_depth(expr: sp.Expr) -> int | None:
    """0 for the variable, 1 for its logarithm, and so on; None for anything else."""
    inner = _log_depth(expr.args[0]) if isinstance(expr, sp.log) else None
    return 0 if expr == _FAR else None if inner is None else inner + 1


def _like_terms(expr: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """The sum, as the weight of each function of the variable."""
    terms: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(sp.expand(expr, force=True)):
        weight, shape = term.as_independent(_FAR, as_Add=False)
        terms[shape] = terms.get(shape, 0) + weight
    return {shape: weight for shape, weight in terms.items() if weight != 0}
