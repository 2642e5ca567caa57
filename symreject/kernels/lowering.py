"""A SymPy expression as a graph, operation for operation."""

import math
import sys
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import reduce
from operator import mul

import sympy as sp
from sympy.core.relational import Relational

from symreject.errors import InputError
from symreject.formula.pieces import BRANCHING, branches
from symreject.formula.records import RECORDS
from symreject.formula.special import BetaI, GammaP, GammaQ, Phi, PhiInv, phi
from symreject.formula.trees import scope_of, subterms
from symreject.formula.values import to_precision
from symreject.kernels.graph import (
    FALSE,
    NAN,
    ONE,
    TRUE,
    Node,
    call,
    constant,
    every,
    fallback,
    is_finite,
    is_whole,
    power,
    select,
    some,
    total,
)
from symreject.kernels.special import POLYGAMMAS

# The functions that are operations of the graph. Any other is compiled from the meaning in its record.
OPERATIONS: dict[type, str] = {
    **{head: head.__name__ for head in (sp.exp, sp.log, sp.erf, sp.erfc, sp.erfinv, sp.gamma, sp.zeta, sp.floor)},
    **{head: head.__name__ for head in (sp.sin, sp.cos, sp.tan, sp.asin, sp.acos, sp.atan, sp.atan2)},
    **{head: head.__name__ for head in (sp.sinh, sp.cosh, sp.tanh, sp.asinh, sp.acosh, sp.atanh)},
    **{head: head.__name__ for head in (Phi, PhiInv, GammaP, GammaQ)},
    sp.Abs: "abs",
    sp.ceiling: "ceil",
    sp.Max: "max",
    sp.Min: "min",
}
_COMPARISONS = {"<": Node.__lt__, "<=": Node.__le__, ">": Node.__gt__, ">=": Node.__ge__, "==": Node.equals}
_LONGEST_PRODUCT = 16
_FAR = sp.Float("1e30000")
_LEAST, _MOST = sys.float_info.min, sys.float_info.max


def number(value: Fraction) -> Node:
    """The nearest double; beyond their range, a power of two times one."""
    order = value.numerator.bit_length() - value.denominator.bit_length()
    if abs(order) < 1022 or _LEAST <= abs(value) <= _MOST:
        return constant(float(value))
    return call("scaled", float(value / Fraction(2) ** order), order)


def fraction(value: sp.Rational) -> Fraction:
    """A SymPy rational as Python's."""
    return Fraction(int(value.p), int(value.q))


def half_power(base: Node, exponent: Fraction) -> Node:
    """A power whose exponent is a positive multiple of 1/2."""
    return power(base, int(exponent)) * (call("sqrt", base) if exponent.denominator == 2 else ONE)


def meaning(expr: sp.Expr) -> sp.Expr | None:
    """A call of a function in terms of more basic ones, if it has such a form."""
    record = RECORDS.get(expr.func)
    return record.meaning(*expr.args) if record and record.meaning else None


def size_of(*exprs: sp.Basic) -> int:
    """The number of distinct subexpressions."""
    return sum(1 for _ in subterms(*exprs))


def is_algebraic(expr: sp.Basic) -> bool:
    """Whether it has only arithmetic and rounding in it, so that floating point can tell its sign."""
    return not any(
        (isinstance(part, sp.Function) and part.func is not sp.floor)
        or (part.is_Pow and not (part.exp.is_Rational and part.exp.q <= 2))
        or scope_of(part)
        for part in subterms(expr)
    )


def refusal(expr: sp.Basic) -> InputError:
    """The error for a part of a formula that cannot be computed."""
    return InputError(f"cannot compile {expr!s:.80}: there is no numeric code for this {type(expr).__name__}")


def may_be_nan(node: Node) -> Node:
    """The test that a value is NaN, left out for arguments, which are tested once for the whole formula."""
    plain = node.op == "argument" or (node.op == "constant" and node is not NAN)
    return FALSE if plain else call("isnan", node)


class Lowering:
    """Builds graphs. `variables` gives the node of each symbol; `data` are those expected to be arrays."""

    def __init__(self, variables: Mapping[sp.Basic, Node], data: frozenset[Node]) -> None:
        self.nodes = dict(variables)
        self.data = data

    def node(self, expr: sp.Basic) -> Node:
        """The graph of an expression."""
        if expr not in self.nodes:
            self.nodes[expr] = self._number(expr) or self.form(expr)
        return self.nodes[expr]

    def whole(self, expr: sp.Basic) -> Node:
        """The graph of an expression that is not part of another."""
        return self.node(expr)

    def varies(self, node: Node) -> bool:
        """Whether a node is expected to be an array."""
        return not node.free.isdisjoint(self.data)

    def form(self, expr: sp.Basic) -> Node:
        """The expression's own operation on the graphs of its parts."""
        if expr.is_Add:
            return total(sorted(map(self.node, expr.args), key=lambda n: (self.varies(n), n.op == "neg")))
        if expr.is_Mul or (expr.is_Pow and expr.exp.is_Rational and expr.exp < 0):
            return self._product(expr)
        if expr.is_Pow:
            return self._power(self.node(expr.base), expr.exp)
        if expr.func in (sp.Max, sp.Min):
            return reduce(lambda a, b: call(OPERATIONS[expr.func], a, b), map(self.node, expr.args))
        if expr.func in OPERATIONS and not (expr.func is sp.zeta and len(expr.args) > 1):
            return call(OPERATIONS[expr.func], *map(self.node, expr.args))
        if isinstance(expr, BRANCHING):
            return self._cases(branches(expr))
        return self._function(expr)

    def test(self, statement: sp.Basic) -> Node:
        """The graph of a statement. No comparison holds of NaN."""
        if isinstance(statement, Relational):
            left, right = self.sides(statement)
            if statement.rel_op == "!=":
                return (left < right) | (left > right)
            return _COMPARISONS[statement.rel_op](left, right)
        if statement in (sp.true, sp.false):
            return TRUE if statement else FALSE
        if isinstance(statement, sp.And):
            return every(map(self.test, statement.args))
        if isinstance(statement, sp.Or):
            return some(map(self.test, statement.args))
        if isinstance(statement, sp.Not):
            return ~self.test(statement.args[0])
        if isinstance(statement, sp.Implies | sp.Equivalent | sp.Xor | sp.ITE):
            return self.test(statement.to_nnf(simplify=False))
        raise InputError(f"cannot compile the condition {statement}")

    def sides(self, comparison: Relational) -> tuple[Node, Node]:
        """Two graphs that compare as the sides do."""
        return self.node(comparison.lhs), self.node(comparison.rhs)

    def _number(self, expr: sp.Basic) -> Node | None:
        if expr.is_Rational:
            return number(fraction(expr))
        if expr in (sp.oo, -sp.oo):
            return constant(float(expr))
        if expr in (sp.nan, sp.zoo, sp.I):
            return NAN
        value = to_precision(expr, 80) if expr.is_number else None
        if value is None or value is sp.nan:
            return None if value is None else NAN
        return number(fraction(sp.Rational(value))) if 1 / _FAR < abs(value) < _FAR else constant(float(value))

    def _product(self, expr: sp.Expr) -> Node:
        coefficient, factors = expr.as_coeff_mul()
        above, below = [], []
        for factor in factors:
            base, exponent = factor.args if factor.is_Pow else (factor, sp.S.One)
            if exponent.is_Rational and exponent < 0:
                below.append(self._power(self.node(base), -exponent))
            else:
                above.append(self.node(factor))
        size = abs(fraction(coefficient))
        if size.numerator == 1 and size.denominator.bit_count() > 1 and size.denominator < 2**53:
            below.append(constant(size.denominator))
        else:
            above.insert(0, number(size))
        value = self.quotient(above, below)
        return -value if coefficient < 0 else value

    def quotient(self, above: Iterable[Node], below: Iterable[Node]) -> Node:
        """A product over a product, with the scalar factors together so that they leave the loop."""
        above, below = list(above), list(below)
        scalar_above, array_above, scalar_below, array_below = (
            reduce(mul, (x for x in side if self.varies(x) is wanted), ONE)
            for side in (above, below)
            for wanted in (False, True)
        )
        if scalar_above is ONE:
            return array_above / (scalar_below * array_below)
        return scalar_above / scalar_below * array_above / array_below

    def _power(self, base: Node, exponent: sp.Expr) -> Node:
        if exponent.is_Rational and exponent.q <= 2 and 0 < exponent <= _LONGEST_PRODUCT:
            return half_power(base, fraction(exponent))
        value = call("pow", base, self.node(exponent))
        if not any(part.is_Pow and part.exp.is_negative for part in subterms(exponent)):
            return value
        # C makes any power of 1 equal to 1, which (1 + x z)^(1/x) is not near x = 0.
        return fallback(is_finite(self.node(exponent)), value, select(base.equals(1), NAN, value))

    def _cases(self, cases: list[tuple[sp.Expr, sp.Basic]]) -> Node:
        """A comparison with NaN in it chooses no case."""
        value = NAN
        for case, condition in reversed(cases):
            comparisons = [part for part in subterms(condition) if isinstance(part, Relational)]
            sides = [side for part in comparisons for side in self.sides(part)]
            unknown = some(map(may_be_nan, sides))
            if condition.has(sp.Not, sp.Implies, sp.Equivalent, sp.Xor):
                value = select(unknown, NAN, select(self.test(condition), self.node(case), value))
            else:
                value = select(self.test(condition), self.node(case), select(unknown, NAN, value))
        return value

    @staticmethod
    def _binomial(n: Node, k: Node) -> Node:
        """It is 0 where only the denominator has a pole. A whole n < 0 goes by the rule for negating it."""

        def is_pole(z: Node) -> Node:
            return (z < 0) & is_whole(z)

        negated = is_pole(n) & (k >= 0) & is_whole(k)
        m, sign = select(negated, k - n - 1, n), select(negated & (call("floor", 0.5 * k) < 0.5 * k), -1, 1)
        ratio = sign * call("gamma", m + 1) / (call("gamma", k + 1) * call("gamma", m - k + 1))
        return select((is_pole(k) | is_pole(m - k)) & (m > -1), 0, ratio)

    def _function(self, expr: sp.Basic) -> Node:
        args = expr.args
        if expr.func is phi:
            z = self.node(args[0])
            return call("exp", -0.5 * (z * z)) * (1 / math.sqrt(2 * math.pi))
        if expr.func is BetaI:
            return call("BetaI", *map(self.node, (*args, 1 - args[2])))
        if expr.func is sp.loggamma:
            return select(self.node(args[0]) >= 0, call("lgamma", self.node(args[0])), NAN)
        if expr.func is sp.polygamma and args[0].is_Integer and 0 <= args[0] < len(POLYGAMMAS):
            return call(POLYGAMMAS[args[0]], self.node(args[1]))
        if expr.func is sp.binomial:
            return self._binomial(*map(self.node, args))
        if expr.func is sp.DiracDelta:
            return select(abs(self.node(args[0])) > 0, 0, NAN)
        if (plain := meaning(expr)) is not None:
            return self.node(plain)
        raise refusal(expr)
