"""Moments in terms of means, and given an event."""

from collections.abc import Callable

import sympy as sp

from symreject.formula.domains import domain
from symreject.formula.expectation import Expectation, Moment
from symreject.formula.nodes import Indicator
from symreject.formula.trees import build

Mean = Callable[[sp.Expr], sp.Expr]


def in_means(moment: Moment, mean: Mean) -> sp.Expr:
    """An expectation, variance or covariance, with each mean taken by `mean`."""
    a, b = moment.args[0], moment.args[-1]
    return mean(a) if isinstance(moment, Expectation) else mean(a * b) - mean(a) * mean(b)


def conditional(moment: Moment, event: sp.Basic) -> sp.Expr:
    """The moment given the event. What is averaged need not have a value elsewhere."""

    def mean(body: sp.Expr) -> sp.Expr:
        on_it = build(sp.Piecewise, (body, event), (sp.S.Zero, sp.true)) if domain(body) else body * Indicator(event)
        return Expectation(on_it) / Expectation(Indicator(event))

    return in_means(moment, mean)
