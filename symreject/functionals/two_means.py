"""Generalized 2-means, as in the poster on its error rates: a short definition, like any user's."""

from typing import Any

import sympy as sp

from symreject.errors import InputError, brief
from symreject.formula.nodes import Indicator
from symreject.formula.reading import read
from symreject.formula.slopes import slope
from symreject.formula.trees import relation, substitute
from symreject.functionals.vocabulary import E, X, argmin, prior, quantities
from symreject.laws.numbers import truth

_DISTANCE = sp.Dummy("r", positive=True)
_NAMED = {"square": _DISTANCE**2, "absolute": _DISTANCE}


class TwoMeans:
    """The two centres that minimise the mean penalty of the distance to the nearer one, and the rule they give.

    `penalty` is a strictly increasing function of the distance: a `sympy.Lambda`, an undefined `sympy.Function`
    for any penalty, a Python function of a symbol, "square" or "absolute". The left cluster is group 1.
    """

    centres: tuple[sp.Expr, sp.Expr]
    cutoff: sp.Expr
    objective: sp.Expr
    """The mean penalty at the centres."""
    theoretical_error: sp.Expr
    """The error of the rule learnt from F, under the clean model."""
    empirical_error: sp.Expr
    """The error of the rule learnt from F, under F itself."""

    def __init__(self, penalty: Any = "square") -> None:
        self._penalty = _penalty_of_distance(penalty)
        left, right = sp.Dummy("T_1", real=True), sp.Dummy("T_2", real=True)
        self.centres = argmin(self.loss(left, right), [left, right], where=left < right)
        self.cutoff = sum(self.centres) / 2
        self.objective = self.loss(*self.centres)
        self.theoretical_error = error_rate(self.cutoff, clean=True)
        self.empirical_error = error_rate(self.cutoff)

    @classmethod
    def huber(cls, k: Any) -> "TwoMeans":
        """With the penalty r²/2 up to k, and k·r - k²/2 beyond."""
        (bend,) = quantities([k], "Huber's k")
        if truth(relation(bend, ">")) is False:
            raise InputError(f"Huber's k must be positive, not {k}")
        return cls(lambda r: sp.Piecewise((r**2 / 2, r <= bend), (bend * r - bend**2 / 2, True)))

    def penalty(self, distance: Any) -> sp.Expr:
        """The penalty of a distance."""
        return substitute(self._penalty, {_DISTANCE: quantities([distance], "a distance")[0]})

    def loss(self, left: sp.Expr, right: sp.Expr) -> sp.Expr:
        """The mean penalty for any two centres, of which the first is the smaller."""
        middle = (left + right) / 2
        below, above = (Indicator(relation(X, sign, middle)) for sign in ("<=", ">"))
        return E(self.penalty(sp.Abs(X - left)) * below + self.penalty(sp.Abs(X - right)) * above)


def error_rate(cutoff: sp.Expr, *, clean: bool = False) -> sp.Expr:
    """The probability of an error for the rule that decides group 1 up to the cut-off."""
    wrong = {1: relation(X, ">", cutoff), 2: relation(X, "<=", cutoff)}
    return sp.Add(*(prior(group, clean=clean) * E(event, group=group, clean=clean) for group, event in wrong.items()))


def _penalty_of_distance(penalty: Any) -> sp.Expr:
    if isinstance(penalty, str) and penalty in _NAMED:
        return _NAMED[penalty]
    if not callable(penalty) or (isinstance(penalty, sp.Lambda) and len(penalty.variables) != 1):
        kinds = 'a function of one distance, such as sp.Lambda(t, t**2), or "square" or "absolute"'
        raise InputError(f"the penalty is {kinds}, not {brief(penalty)}")
    formula = read(penalty(_DISTANCE)).expr
    if not isinstance(formula, sp.Expr) or not formula.has(_DISTANCE):
        raise InputError(f"the penalty must be a number that grows with the distance, not {formula}")
    rate = slope(formula, _DISTANCE) if not formula.atoms(sp.core.function.AppliedUndef) else sp.S.One
    for distance in (sp.Rational(10) ** power * 7 / 9 for power in range(-3, 4)):
        if truth(relation(substitute(rate, {_DISTANCE: distance}), "<")):
            raise InputError(f"the penalty must grow with the distance, but {penalty} falls at {float(distance):.3g}")
    return formula
