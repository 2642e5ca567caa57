"""The chain rule through jumps and kinks: each branch is differentiated where it applies."""

from collections.abc import Callable

import sympy as sp

from symreject.formula.abstract import Abstract
from symreject.formula.nodes import Binder, Indicator
from symreject.formula.pieces import BRANCHING, STEPPED, branches
from symreject.formula.trees import build, comparisons

# The derivative of a node that the caller knows better, or None to apply the chain rule to it.
Known = Callable[[sp.Expr], sp.Expr | None]


class Slopes:
    """Derivatives in one direction. They hold off the `switches`, where the `operations` are smooth."""

    def __init__(self, known: Known) -> None:
        self._known = known
        self._found: dict[sp.Expr, sp.Expr] = {}
        # Differences that must not be 0, and the operations that were differentiated.
        self.switches: list[sp.Expr] = []
        self.operations: list[sp.Expr] = []

    def __call__(self, expr: sp.Expr) -> sp.Expr:
        if expr not in self._found:
            known = self._known(expr)
            self._found[expr] = self._chain_rule(expr) if known is None else known
        return self._found[expr]

    def _chain_rule(self, expr: sp.Expr) -> sp.Expr:
        if isinstance(expr, BRANCHING):
            return self._branchwise(expr)
        if isinstance(expr, STEPPED):
            self.switches += [expr - expr.args[0]] * (self(expr.args[0]) != 0)
            return sp.S.Zero
        if expr.is_Add:
            return sp.Add(*map(self, expr.args))
        speeds = [self(arg) for arg in (expr.arguments if isinstance(expr, Abstract) else expr.args)]
        if not expr.is_Mul and any(speed != 0 for speed in speeds):
            self.operations.append(expr)
        return sp.Add(*(partial_derivative(expr, i) * speed for i, speed in enumerate(speeds) if speed != 0))

    def _branchwise(self, node: sp.Expr) -> sp.Expr:
        cases = branches(node)
        gaps = [switch.lhs - switch.rhs for _, condition in cases for switch in comparisons(condition)]
        self.switches += [gap for gap in gaps if self(gap) != 0]
        if isinstance(node, sp.Abs):
            return build(sp.sign, node.args[0]) * self(node.args[0])
        speeds = [(self(value), condition) for value, condition in cases]
        if all(speed == 0 for speed, _ in speeds):
            return sp.S.Zero
        if isinstance(node, sp.Max | sp.Min) and len(speeds) == 2:
            (first, condition), (second, _) = speeds
            return first * Indicator(condition) + second * Indicator(condition.negated)
        return build(sp.Piecewise, *speeds)


def partial_derivative(expr: sp.Expr, position: int) -> sp.Expr:
    """The derivative of one operation in one argument."""
    if isinstance(expr, Abstract):
        return expr.partial(position)
    if expr.is_Mul:
        return sp.Mul(*expr.args[:position], *expr.args[position + 1 :])
    if expr.is_Pow:
        return expr * sp.log(expr.base) if position else expr.exp * expr.base ** (expr.exp - 1)
    return expr.fdiff(position + 1)


def slopes_in(symbol: sp.Symbol) -> Slopes:
    """Derivatives in a symbol."""

    def known(node: sp.Expr) -> sp.Expr | None:
        if node.is_Atom:
            return sp.Integer(node == symbol)
        return node.diff(symbol) if isinstance(node, Binder | sp.Sum) else None

    return Slopes(known)


def slope(expr: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    """The derivative in a symbol, off the jumps and kinks."""
    return slopes_in(symbol)(expr)
