"""An integrand on its range: where it is defined, its derivatives there, and what it does at the ends."""

from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.cases import INFINITE, Nonexistent, agree, holds, may_be_infinite, ordered
from symreject.checker.core.expansions import expanding
from symreject.checker.core.limits import one_sided
from symreject.checker.core.rule import Unproved
from symreject.checker.core.smoothness import is_abstract, is_continuous
from symreject.checker.core.variables import fresh
from symreject.formula.abstract import Abstract
from symreject.formula.domains import domain
from symreject.formula.expectation import Moment
from symreject.formula.nodes import Binder
from symreject.formula.trees import all_of, any_of, negation, relation, shown, substitute, subterms

if TYPE_CHECKING:
    from symreject.checker.core.context import Context


def is_abstract_in(expr: sp.Basic, x: sp.Symbol) -> bool:
    """Whether it depends on x through an unspecified function or law."""
    kinds = (Abstract, Moment, Binder)
    return any(isinstance(node, kinds) and x in node.free_symbols and is_abstract(node) for node in subterms(expr))


class Span:
    """`body` in a fresh variable `x`, and the context `inside` in which x lies strictly between the ends."""

    def __init__(
        self, body: sp.Expr, variable: sp.Symbol, low: sp.Expr, high: sp.Expr, context: "Context", *avoided: sp.Basic
    ) -> None:
        self.context, self.variable, self.low, self.high = context, variable, low, high
        self.x = fresh(variable, context, low, high, sp.Tuple(*body.free_symbols - {variable}), *avoided)
        orders = [(a, b) for a, b in ((low, high), (high, low)) if not context.algebra.decides(ordered(a, ">=", b))]
        bounds = [all_of(ordered(a, "<", self.x), ordered(self.x, "<", b)) for a, b in orders]
        self.inside = context.assuming(any_of(*bounds)) if orders else context
        self.body = self.own(body)

    def own(self, expr: sp.Expr) -> sp.Expr:
        """A formula in the integral's variable, as one in x with its operators worked out."""
        if self.x != self.variable and self.x in expr.free_symbols:
            raise Unproved("a proposal captures the variable")
        return self.inside.reduce(substitute(expr, {self.variable: self.x}))

    def constant(self, expr: sp.Expr) -> sp.Expr:
        """The formula, once it is known to have a finite value that does not depend on x."""
        value = self.context.reduce(expr)
        is_finite = self.x not in value.free_symbols and not may_be_infinite(value)
        if not (is_finite and all(holds(self.context, need) for need in domain(value))):
            raise Unproved("a constant may be undefined")
        return value

    def direction(self) -> int:
        """1 if the range runs upwards and -1 if downwards."""
        for turn, sign in ((1, "<"), (-1, ">")):
            if holds(self.context, ordered(self.low, sign, self.high)):
                return turn
        raise Unproved("the range is empty")

    def require_defined(self, expr: sp.Expr) -> None:
        for need in domain(expr):
            if self.x not in need.free_symbols:
                if not holds(self.context, need):
                    raise Unproved(f"{shown(need)} fails")
            elif not self.inside.proves(need):
                if not is_abstract_in(need, self.x):
                    self.direction()
                    raise Unproved(f"could not show that {shown(need)} throughout the range")
                self.context.state("definedness", f"{shown(need)} throughout the range")

    def require_body(self, equal: sp.Expr) -> None:
        self.require_defined(self.body)
        if not (agree(self.inside, self.body, equal) or self.inside.proves(relation(self.body, "==", equal))):
            raise Unproved("the integrand is not of the proposed form")

    def slope(self, expr: sp.Expr) -> sp.Expr:
        """The derivative, which exists throughout the range."""
        self.require_defined(expr)
        slope = self.inside.reduce(sp.Derivative(expr, self.x))
        if slope.has(sp.Derivative, sp.Subs):
            raise Unproved("a proposal may not be differentiable throughout the range")
        self.require_defined(slope)
        return slope

    def at_ends(self, expr: sp.Expr) -> list[sp.Expr]:
        """The limits from within, of a formula that is defined throughout the range."""

        def at(end: sp.Expr, side: int) -> sp.Expr:
            if end not in INFINITE and is_continuous(expr, self.x):
                needs = (substitute(need, {self.x: end}) for need in domain(expr))
                if all(map(self.context.algebra.decides, needs)):
                    return self.context.reduce(substitute(expr, {self.x: end}))
            return one_sided(expr, self.x, end, side * self.direction(), self.context)

        return [at(self.low, 1), at(self.high, -1)]

    def check_ends(self) -> None:
        """Raise `Nonexistent` if the integral diverges at an end, and `Unproved` if it may."""
        turn, trouble = self.direction(), None
        if any(self.inside.algebra.decides(negation(need)) for need in domain(self.body)):
            raise Nonexistent("an integrand is undefined throughout a range")
        for end, side in ((self.low, turn), (self.high, -turn)):
            try:
                expanding(self.context, self.x, end, side, lambda near: near.check_integrable(self.body))
            except Unproved as error:
                if type(error) is not Unproved:
                    raise
                trouble = error
        if trouble:
            raise trouble
