"""Closed forms for the zeros of log-likelihood ratios and of their derivatives. All of them are proposals."""

from collections.abc import Callable
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

import sympy as sp

from symreject.formula.special import Phi, phi
from symreject.formula.trees import relation
from symreject.laws.exponents import hidden_bells, in_exponentials
from symreject.laws.law import within
from symreject.laws.numbers import truth
from symreject.laws.zeros import point_between, sign_changes
from symreject.models.oracle import NoClosedForm, Oracle


class Quadratic(NamedTuple):
    """A positive multiple of a function, as a T² + b T + c for a monotone statistic T of x."""

    a: sp.Expr
    b: sp.Expr
    c: sp.Expr
    # From T back to x, and whether they rise together (1) or not (-1).
    inverse: Callable[[sp.Expr], sp.Expr]
    direction: int
    positive: bool

    @property
    def discriminant(self) -> sp.Expr:
        return self.b**2 - 4 * self.a * self.c

    def root(self, slope: int, *, linear: bool) -> sp.Expr:
        """The T at which the function crosses zero with a slope, in T, of the given sign."""
        if linear:
            return -self.c / self.b
        return -self.b / (2 * self.a) + slope * _square_root(self.discriminant) / (2 * self.a)


@lru_cache(maxsize=256)
def _square_root(value: sp.Expr) -> sp.Expr:
    """With the square factors of positive parameters taken out."""
    above, below = sp.fraction(sp.factor_terms(sp.together(sp.expand(value))))
    return sp.sqrt(above) / sp.sqrt(below) if below.is_positive else sp.sqrt(above / below)


def log_of(value: sp.Expr) -> sp.Expr:
    """The logarithm of a positive formula, factor by factor. Sums under a power are taken to be positive."""
    total = sp.S.Zero
    plain = in_exponentials(value)
    for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(plain)):
        total += power * (log_of(base) if base.is_Mul else sp.log(base))
    return sp.log(value) if total.has(sp.I) else total


def grouped(expr: sp.Expr, x: sp.Symbol) -> dict[sp.Expr, sp.Expr]:
    """The sum as {function of x: its weight}, with 1 for the constant term."""
    hidden = {call: sp.Dummy() for call in expr.atoms(sp.log) if call.args[0].is_Add}
    shown = {dummy: call for call, dummy in hidden.items()}
    terms: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(sp.expand(expr.xreplace(hidden), force=True, log=False)):
        weight, shape = term.xreplace(shown).as_independent(x, as_Add=False)
        shape = sp.powsimp(shape, combine="exp") if shape.is_Mul else shape
        terms[shape] = terms.get(shape, 0) + weight
    return {shape: weight for shape, weight in terms.items() if not _vanishes(weight)}


def _vanishes(weight: sp.Expr) -> bool:
    """For an expanded sum, whose terms can still cancel only if they divide by sums."""
    return weight == 0 or (any(power.base.is_Add for power in weight.atoms(sp.Pow)) and sp.cancel(weight) == 0)


class Segment(NamedTuple):
    """An open interval of values of x, with the oracle for questions about parameters."""

    x: sp.Symbol
    lower: sp.Expr
    upper: sp.Expr
    oracle: Oracle

    def shows(self, value: sp.Expr, sign: str) -> bool:
        """Whether `value sign 0` is known throughout the segment."""
        ends = within(self.x, self.lower, self.upper)
        return self.oracle.context.assuming(*ends).algebra.decides(relation(value, sign))

    def quadratic(self, expr: sp.Expr) -> Quadratic | None:
        """The function as a quadratic in x, log x, a power of x or an exponential, if it is one."""
        terms, x = grouped(expr, self.x), self.x
        if set(terms) <= {1, x, x**2}:
            a, b, c = (terms.get(x**k, sp.S.Zero) for k in (2, 1, 0))
            return Quadratic(a, b, c, lambda t: t, 1, False)
        powers = {shape: _as_power(shape, x) for shape in terms if shape != 1}
        bases = {base for base, _ in powers.values()}
        if len(bases) != 1:
            return None
        (base,) = bases
        weights = {powers[shape][1] if shape != 1 else sp.S.Zero: weight for shape, weight in terms.items()}
        if isinstance(base, sp.log) and set(weights) <= {0, 1, 2}:
            undo = self._linear_inverse(base.args[0])
            a, b, c = (weights.get(k, sp.S.Zero) for k in (2, 1, 0))
            return undo and Quadratic(a, b, c, lambda t: undo[0](sp.exp(t)), undo[1], False)
        return self._in_a_power(base, weights)

    def _in_a_power(self, base: sp.Expr, weights: dict[sp.Expr, sp.Expr]) -> Quadratic | None:
        undo = (lambda t: t, 1) if isinstance(base, sp.exp) else self._linear_inverse(base)
        if undo is None or not (isinstance(base, sp.exp) or self.shows(base, ">")):
            return None
        for first, second in sorted(permutations(weights, 2), key=lambda pair: pair[0] != 0):
            step = second - first
            columns = [sp.expand(first + k * step) for k in (2, 1, 0)]
            if set(weights) <= set(columns) and (turn := self.oracle.sign(step)):

                def inverse(t: sp.Expr, step: sp.Expr = step) -> sp.Expr:
                    return sp.log(t) / step if isinstance(base, sp.exp) else undo[0](t ** (1 / step))

                a, b, c = (weights.get(k, sp.S.Zero) for k in columns)
                return Quadratic(a, b, c, inverse, turn * undo[1], True)
        return None

    def _linear_inverse(self, line: sp.Expr) -> tuple[Callable[[sp.Expr], sp.Expr], int] | None:
        slope = line.diff(self.x)
        if slope.has(self.x):
            return None
        return lambda t: (t - line.xreplace({self.x: 0})) / slope, self.oracle.sign(slope)

    def signs(self, expr: sp.Expr) -> tuple[int, list[sp.Expr]]:
        """The sign of a smooth function at the start of the segment, and the points where it changes, in order."""
        plain, bells = hidden_bells(expr)
        above, below = sp.together(plain).as_numer_denom()
        first = 1
        changes: list[sp.Expr] = []
        for base, power in (
            f.as_base_exp() for part in (above, below) for f in sp.Mul.make_args(sp.factor_terms(part))
        ):
            is_positive = base.is_positive or base is sp.E or isinstance(base, Phi | phi)
            base = base.xreplace(bells)
            if is_positive or (base.has(self.x) and (power.is_even or not power.is_Integer)):
                continue
            sign, points = self._signs_of_factor(base) if base.has(self.x) else (self.oracle.sign(base**power), [])
            if sign == 0:
                return 0, []
            first, changes = first * sign, merged(changes, points, self.oracle.less)
        return first, changes

    def _signs_of_factor(self, factor: sp.Expr) -> tuple[int, list[sp.Expr]]:
        weights = grouped(factor, self.x)
        if len(weights) == 1 and (shape := next(iter(weights))) != factor:
            sign, points = self.signs(shape)
            return sign * self.oracle.sign(weights[shape]), points
        quadratic = self.quadratic(factor)
        if quadratic is not None:
            return self._signs_of_quadratic(quadratic)
        if not (sp.Tuple(factor, self.lower, self.upper).free_symbols - {self.x}):
            factor = sp.expand(factor) if factor.is_polynomial(self.x) else factor
            points = list(sign_changes(factor, self.x, self.lower, self.upper))
            sample = point_between(self.lower, [*points, self.upper][0])
            return (1 if truth(relation(factor.xreplace({self.x: sample}), ">")) else -1), points
        for sign, comparison in ((1, ">"), (-1, "<")):
            if self.shows(factor, comparison):
                return sign, []
        raise NoClosedForm(f"the sign of {factor} is not known")

    def _signs_of_quadratic(self, q: Quadratic) -> tuple[int, list[sp.Expr]]:
        sign = self.oracle.sign
        # First along rising T, from minus infinity.
        if lead := sign(q.a):
            real = sign(q.discriminant) > 0
            first, roots = lead, [q.root(-lead, linear=False), q.root(lead, linear=False)] if real else []
        elif slope := sign(q.b):
            first, roots = -slope, [sp.factor(q.root(slope, linear=True))]
        else:
            first, roots = sign(q.c), []
        while q.positive and roots and sign(roots[0]) <= 0:
            first, roots = -first, roots[1:]
        points = [q.inverse(root) for root in roots][:: q.direction]
        first *= q.direction ** len(points)
        while points and not self.oracle.less(self.lower, points[0]):
            first, points = -first, points[1:]
        return first, [point for point in points if self.oracle.less(point, self.upper)]


def _as_power(shape: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    if isinstance(shape, sp.exp):
        rate = shape.exp.diff(x)
        return (
            (shape, sp.S.One) if rate.has(x) or sp.expand(shape.exp - rate * x) != 0 else (sp.exp(x), sp.expand(rate))
        )
    base, power = shape.as_base_exp()
    return (shape, sp.S.One) if power.has(x) else (base, sp.expand(power))


def merged(first: list[sp.Expr], second: list[sp.Expr], less: Callable[[sp.Expr, sp.Expr], bool]) -> list[sp.Expr]:
    """Two rising lists as one. A point that is in both appears once."""
    first, second, result = list(first), list(second), []
    while first and second:
        one, other = first[0], second[0]
        if one == other:
            result.append(first.pop(0))
            second.pop(0)
        elif one in second or (other not in first and less(other, one)):
            result.append(second.pop(0))
        else:
            result.append(first.pop(0))
    return [*result, *first, *second]
