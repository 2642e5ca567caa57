"""A quick opinion on the sign of a sum. It only chooses between b - a and -(a - b), so it proves nothing."""

import math
import sys
from collections.abc import Iterable
from itertools import chain

import sympy as sp

from symreject.formula.abstract import Abstract
from symreject.formula.nodes import Indicator
from symreject.formula.special import BetaI, GammaP, GammaQ, Phi, phi
from symreject.formula.trees import conjuncts

Bounds = tuple[float, float]

_ANY, _POSITIVE, _NEGATIVE, _UNIT = (-math.inf, math.inf), (0.0, math.inf), (-math.inf, 0.0), (0.0, 1.0)
_RANGES = dict.fromkeys((Phi, phi, Indicator, GammaP, GammaQ, BetaI), _UNIT) | {sp.Abs: _POSITIVE}
_KINDS = {"positive": _POSITIVE, "nonnegative": _POSITIVE, "density": _POSITIVE, "distribution": _UNIT}


class Signs:
    """What comparisons among the assumptions, and the ranges of functions, say at a glance."""

    def __init__(self, assumptions: Iterable[sp.Basic] = ()) -> None:
        self._nonnegative: set[sp.Expr] = set()
        self._below: dict[sp.Expr, set[sp.Expr]] = {}
        self._bounds: dict[sp.Expr, Bounds] = {}
        for statement in chain.from_iterable(map(conjuncts, assumptions)):
            if isinstance(statement, sp.Lt | sp.Le | sp.Gt | sp.Ge) and statement.gts.is_commutative:
                self._learn(statement.gts - statement.lts)

    def _learn(self, gap: sp.Expr) -> None:
        self._nonnegative.add(gap.as_content_primitive()[1])
        constant, rest = gap.as_coeff_Add()
        coefficient, term = rest.as_coeff_Mul()
        if not gap.is_Add or (constant and not rest.is_Add):
            low, high = self._bounds.get(term, _ANY)
            end = float(-constant / coefficient) if coefficient else math.nan
            self._bounds[term] = (max(low, end), high) if coefficient > 0 else (low, min(high, end))
        else:
            added, taken = _sides(gap)
            self._below.setdefault(sp.Add(*added), set()).add(sp.Add(*taken))

    def of(self, total: sp.Add) -> int:
        """1 or -1 if the sum keeps that sign, and 0 if that is not plain."""
        low, high = self._range(total)
        if low >= 0 or high <= 0:
            return 1 if low >= 0 else -1
        if self._nonnegative:
            for sign in (1, -1):
                if self._is_nonnegative(sign * total):
                    return sign
        return 0

    def _is_nonnegative(self, total: sp.Expr) -> bool:
        """Whether it is assumed so, or each subtracted term has a larger one of its own among the others."""
        if total.as_content_primitive()[1] in self._nonnegative:
            return True
        added, taken = _sides(total)
        for term in sorted(taken, key=lambda term: sum(self._exceeds(other, term) for other in added)):
            larger = next((other for other in added if self._exceeds(other, term)), None)
            if larger is None:
                return False
            added.remove(larger)
        return all(self._range(term)[0] >= 0 for term in added)

    def _exceeds(self, larger: sp.Expr, smaller: sp.Expr) -> bool:
        if larger.is_Pow and smaller.is_Pow and larger.exp == smaller.exp and larger.exp.is_positive:
            return self._range(smaller.base)[0] >= 0 and self._exceeds(larger.base, smaller.base)
        reached: set[sp.Expr] = set()
        waiting = [larger]
        while waiting:
            found = self._below.get(waiting.pop(), set()) - reached
            reached |= found
            waiting += found
        return smaller in reached

    def _range(self, expr: sp.Expr) -> Bounds:
        if expr.is_Number or expr.is_NumberSymbol:
            value = expr.p / expr.q if expr.is_Rational and abs(expr.p) < sys.float_info.max else float(expr)
            return value, value
        bounds = self._range_by_form(expr)
        if self._bounds and expr in self._bounds:
            least, most = self._bounds[expr]
            return max(bounds[0], least), min(bounds[1], most)
        return bounds

    def _range_by_form(self, expr: sp.Expr) -> Bounds:
        if expr.is_Symbol:
            declared = expr.assumptions0
            return _POSITIVE if declared.get("nonnegative") else _NEGATIVE if declared.get("nonpositive") else _ANY
        if expr.is_Add:
            low = high = 0.0
            for term in map(self._range, expr.args):
                low, high = low + term[0], high + term[1]
                if (low, high) == _ANY:
                    break
            return low, high
        if expr.is_Mul:
            bounds = (1.0, 1.0)
            for factor in map(self._range, expr.args):
                if factor == _ANY:
                    return _ANY
                corners = [a * b if a and b else 0.0 for a in bounds for b in factor]
                bounds = min(corners), max(corners)
            return bounds
        if isinstance(expr, sp.exp):
            low, high = self._range(expr.exp)
            return (1.0, math.inf) if low >= 0 else _UNIT if high <= 0 else _POSITIVE
        if expr.is_Pow:
            low, high = self._range(expr.base)
            if low >= 0 and high <= 1 and expr.exp.is_positive:
                return _UNIT
            return _POSITIVE if low >= 0 or (expr.exp.is_Rational and expr.exp.p * expr.exp.q % 2 == 0) else _ANY
        if isinstance(expr, Abstract) and not any(expr.orders):
            return _KINDS.get(expr.kind, _ANY)
        return _RANGES.get(expr.func, _ANY)


def _sides(total: sp.Expr) -> tuple[list[sp.Expr], list[sp.Expr]]:
    """The terms that are added, and those that are subtracted."""
    terms = [(term, term.as_coeff_Mul()[0].is_negative) for term in sp.Add.make_args(total)]
    return [term for term, minus in terms if not minus], [-term for term, minus in terms if minus]
