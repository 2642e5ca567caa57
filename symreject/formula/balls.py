"""Rigorous values: exact fractions for as long as possible, then Arb balls at FLINT's working precision."""

import math
import operator
from collections.abc import Mapping
from contextlib import nullcontext
from functools import lru_cache, reduce
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq
from sympy.core.relational import Relational

from symreject.formula.nodes import Binder
from symreject.formula.pieces import BRANCHING, branches
from symreject.formula.rare import IN_COMMON_TERMS
from symreject.formula.records import RECORDS
from symreject.formula.special import Phi
from symreject.formula.trees import OPPOSITES, comparisons

Number = Any  # fmpq or arb

# Past this size a fraction is rounded to a ball, so that no operation takes long.
_MOST_EXACT_BITS = 20_000
# For incomplete gamma and beta functions Arb then turns to quadrature, which no time limit can interrupt.
_LARGE_SHAPE, _MOST_BITS_AT_LARGE_SHAPE = 500, 144
_TAIL = 3
_CONSTANTS = {
    sp.pi: arb.pi,
    sp.E: arb.const_e,
    sp.EulerGamma: arb.const_euler,
    sp.Catalan: arb.const_catalan,
    sp.oo: arb.pos_inf,
    -sp.oo: arb.neg_inf,
}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ORDERS |= {"==": operator.eq, "!=": operator.ne}


class NoValue(ArithmeticError):
    """No ball could be given."""


class Undefined(NoValue):
    """The formula certainly has no real, finite value at this point."""


class Imprecise(NoValue):
    """The balls are too wide to tell; more precision or a smaller box may help."""


class Unsupported(NoValue):
    """The formula holds something that cannot be evaluated, at any precision."""


def exact(number: sp.Expr) -> fmpq:
    """A SymPy rational, or the binary value of a float, as FLINT's fraction."""
    ratio = sp.Rational(number)
    return fmpq(ratio.p, ratio.q)


def as_rational(number: Number) -> sp.Rational:
    """A fraction, or the midpoint of a ball, as a SymPy rational."""
    if isinstance(number, fmpq):
        return sp.Rational(int(number.p), int(number.q))
    mantissa, exponent = number.mid().man_exp()
    if abs(exponent) > 100 * _MOST_EXACT_BITS:
        raise Unsupported("a number is too large or too small to write as a fraction")
    return int(mantissa) * sp.Integer(2) ** int(exponent)


def sign(number: Number) -> int:
    """-1, 0 or 1, for certain."""
    # On balls each comparison means "certainly", so all three can be false.
    for result, certain in ((1, number > 0), (-1, number < 0), (0, number == 0)):
        if certain:
            return result
    raise Imprecise("a sign could not be told")


class Evaluator:
    """Values at one point, or over a box where the point has balls.

    `point` maps symbols, or any other subexpressions, to fractions or balls. An evaluator that is not `rigorous`
    may also use methods whose error is only estimated; nothing is proved or refuted from its balls.
    """

    def __init__(self, point: Mapping[Any, Number], *, rigorous: bool = True) -> None:
        self.point = point
        self.rigorous = rigorous
        self._known = dict(point)

    def at(self, changes: Mapping[Any, Number]) -> "Evaluator":
        """An evaluator like this one, with some values added or changed."""
        return type(self)({**self.point, **changes}, rigorous=self.rigorous)

    def __call__(self, expr: sp.Basic) -> Number:
        value = self._known.get(expr)
        if value is None:
            value = self._compute(expr)
            if isinstance(value, fmpq):
                if value.height_bits() > _MOST_EXACT_BITS:
                    value = arb(value)
            elif not value.is_finite() and expr not in _CONSTANTS:
                raise Imprecise(f"no finite ball for {expr.func.__name__}")
            self._known[expr] = value
        return value

    def ball(self, expr: sp.Basic) -> arb:
        """The value as a ball, even if it is known exactly."""
        return arb(self(expr))

    def holds(self, statement: sp.Basic) -> bool:
        """Whether the statement is true here, for certain."""
        if statement is sp.true or statement is sp.false:
            return bool(statement)
        if isinstance(statement, Relational):
            return self._compare(statement)
        if isinstance(statement, sp.And | sp.Or):
            return self._decide(statement.args, isinstance(statement, sp.Or))
        if isinstance(statement, sp.Implies):
            return not self.holds(statement.args[0]) or self.holds(statement.args[1])
        if isinstance(statement, sp.Not | sp.Equivalent | sp.Xor | sp.ITE):
            return bool(statement.func(*map(self.holds, statement.args)))
        raise Unsupported(f"cannot evaluate {statement}")

    def _compare(self, statement: Relational) -> bool:
        left, right, order = self(statement.lhs), self(statement.rhs), statement.rel_op
        if statement.lhs == statement.rhs:
            return order in ("==", "<=", ">=")
        if type(left) is not type(right):
            left, right = arb(left), arb(right)
        if _ORDERS[order](left, right):
            return True
        if _ORDERS[OPPOSITES[order]](left, right):
            return False
        raise Imprecise("two sides could not be told apart")

    def _decide(self, parts: tuple[sp.Basic, ...], deciding: bool) -> bool:
        trouble = None
        for part in parts:
            try:
                if self.holds(part) is deciding:
                    return deciding
            except NoValue as error:
                trouble = error
        if trouble:
            raise trouble
        return not deciding

    def _compute(self, expr: sp.Basic) -> Number:
        if expr.is_Rational or expr.is_Float:
            return exact(expr)
        if expr.is_Add:
            return self._total(expr.args)
        if expr.is_Mul:
            return reduce(operator.mul, map(self, expr.args))
        if expr.is_Pow:
            return power(self(expr.base), self(expr.exp))
        if expr.func in RECORDS:
            return self._function(expr)
        if expr.func in IN_COMMON_TERMS:
            return self(IN_COMMON_TERMS[expr.func](*expr.args))
        if expr in _CONSTANTS:
            return _CONSTANTS[expr]()
        if isinstance(expr, BRANCHING):
            return self._branch(expr)
        if isinstance(expr, sp.floor | sp.ceiling):
            value = self(expr.args[0])
            whole = value.floor() if isinstance(expr, sp.floor) else value.ceil()
            return fmpq(whole) if isinstance(value, fmpq) else whole
        if isinstance(expr, Binder):
            return self._of_binder(expr)
        if isinstance(expr, sp.Sum | sp.Product):
            from symreject.formula.series import enclose_series

            return enclose_series(expr, self)
        if isinstance(expr, sp.Indexed):
            entry = expr.base[tuple(as_rational(self(index)) for index in expr.indices)]
            if entry in self.point and all(isinstance(self(index), fmpq) for index in expr.indices):
                return self.point[entry]
        if expr in (sp.nan, sp.zoo, sp.I):
            raise Undefined("not a real number")
        raise Unsupported(f"{expr} has no value" if expr.is_Atom else f"cannot evaluate {expr.func.__name__}")

    def _of_binder(self, node: Binder) -> Number:
        if node.free_symbols or type(self) is not Evaluator:
            return node.enclose(self)
        found = _enclose_constant(node, -(-ctx.prec // 64) * 64, self.rigorous)
        if isinstance(found, NoValue):
            raise found.with_traceback(None)
        return found

    def _total(self, terms: tuple[sp.Expr, ...]) -> Number:
        """The fractions are added first, among them the 1 that Φ is near in its upper tail."""
        whole, rest = fmpq(0), []
        for term in terms:
            value = self(term)
            if isinstance(value, fmpq):
                whole += value
                continue
            if (tail := _as_tail(term)) is not None and self(tail[0]) > _TAIL:
                whole, value = whole + tail[1], self(tail[2])
            rest.append(value)
        return reduce(operator.add, rest, whole)

    def _function(self, call: sp.Expr) -> Number:
        record, values = RECORDS[call.func], [self(arg) for arg in call.args]
        if not all(self.holds(need) for need in _own_domain(call)):
            raise Undefined(f"{call.func.__name__} outside its domain")
        if call.func in (sp.factorial, sp.gamma, sp.binomial) and all(_is_small_count(v) for v in values):
            whole = [int(v.p) - (call.func is sp.gamma) for v in values]
            return fmpq(math.comb(*whole) if call.func is sp.binomial else math.factorial(*whole))
        *fixed, last = map(arb, values)
        is_slow = self.rigorous and record.monotone and any(abs(shape) > _LARGE_SHAPE for shape in fixed)
        with ctx.workprec(min(ctx.prec, _MOST_BITS_AT_LARGE_SHAPE)) if is_slow else nullcontext():
            if record.monotone and last.is_finite() and last.rad() > 1e-9:
                # On a wide ball the two ends give a far tighter range than ball arithmetic does.
                return record.enclosure(*fixed, last.lower()).union(record.enclosure(*fixed, last.upper()))
            return record.enclosure(*fixed, last)

    def _branch(self, expr: sp.Expr) -> Number:
        possible: list[arb] = []
        for value, condition in _branches(expr):
            try:
                if self.holds(condition):
                    return reduce(arb.union, possible, self.ball(value)) if possible else self(value)
            except Imprecise:
                # The doubt must be about a comparison, not about whether its sides exist.
                for comparison in comparisons(condition):
                    self(comparison.lhs), self(comparison.rhs)
                try:
                    possible.append(self.ball(value))
                except Undefined as error:
                    raise Imprecise("a case that may apply has no value") from error
        raise Imprecise("no case applies for certain") if possible else Undefined("no case applies")


@lru_cache(maxsize=8192)
def _as_tail(term: sp.Expr) -> tuple[sp.Expr, fmpq, sp.Expr] | None:
    """A multiple of Φ(z) or erf(z) as z, its limit for large z, and what it differs from that by."""
    scale, call = term.as_coeff_Mul(rational=True)
    if not isinstance(call, Phi | sp.erf):
        return None
    (z,) = call.args
    return z, exact(scale), -scale * (Phi(-z) if isinstance(call, Phi) else 2 * Phi(-sp.sqrt(2) * z))


@lru_cache(maxsize=4096)
def _own_domain(call: sp.Expr) -> tuple[sp.Basic, ...]:
    return tuple(RECORDS[call.func].domain(*call.args))


_branches = lru_cache(maxsize=4096)(branches)


@lru_cache(maxsize=1024)
def _enclose_constant(node: Binder, bits: int, rigorous: bool) -> Number | NoValue:
    """A root or integral without symbols is the same at every point, and is slow to find."""
    try:
        with ctx.workprec(bits):
            return node.enclose(Evaluator({}, rigorous=rigorous))
    except (Undefined, Imprecise) as error:
        return error


def _is_small_count(value: Number) -> bool:
    return isinstance(value, fmpq) and value.q == 1 and 0 <= value <= 1000


def power(base: Number, exponent: Number) -> Number:
    """The real power, exact where it can be."""
    if isinstance(exponent, arb) and exponent.is_exact() and exponent.is_integer() and abs(exponent) < 2**62:
        exponent = fmpq(exponent.unique_fmpz())
    if isinstance(exponent, fmpq) and exponent.q == 1:
        if exponent < 0 and sign(base) == 0:
            raise Undefined("division by zero")
        if isinstance(base, fmpq) and base.height_bits() * abs(exponent.p) < _MOST_EXACT_BITS:
            return base ** int(exponent.p)
        base = arb(base)
        if (base.rad() > 1e-9 or base.contains(0)) and exponent > 0:
            ends = (base.lower() ** exponent.p).union(base.upper() ** exponent.p)
            return ends.union(arb(0)) if base.contains(0) else ends
        return base**exponent.p
    if sign(base) == 0:
        if sign(exponent) < 0:
            raise Undefined("division by zero")
        return fmpq(int(sign(exponent) == 0))
    if base < 0:
        if isinstance(exponent, arb) and exponent.contains_integer():
            raise Imprecise("an exponent may be whole")
        raise Undefined("a fractional power of a negative number")
    if isinstance(base, fmpq) and isinstance(exponent, fmpq) and exponent.q < 64:
        root = fmpq(base.p.root(int(exponent.q)), base.q.root(int(exponent.q)))
        if root ** int(exponent.q) == base:
            return power(root, fmpq(exponent.p))
    return arb(base) ** arb(exponent)
