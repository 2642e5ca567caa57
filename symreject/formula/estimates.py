"""Integrals with an estimated error, for integrands that Arb cannot take, such as roots and other integrals.

The rules are the double exponential ones of Takahasi and Mori. Their points crowd at the ends of a range, so
the range is first cut wherever the integrand may peak or jump.
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import pairwise

import sympy as sp
from flint import acb, arb, ctx, fmpq_poly

from symreject.formula.balls import Evaluator, Imprecise, NoValue, Unsupported, as_rational, exact
from symreject.formula.brackets import narrow
from symreject.formula.integrands import Integrand
from symreject.formula.nodes import Binder, Integral, Root
from symreject.formula.pieces import BRANCHING, STEPPED, branches, smooth_integrals
from symreject.formula.trees import comparisons, subterms

_GUARD_BITS, _HOPELESS_BITS = 22, 100
_LEVELS, _MOST_STEPS = 8, 17
_MOST_DEGREE = 8


def surely(evaluator: Evaluator, statement: sp.Basic) -> bool:
    """Whether the statement is known to hold at the evaluator's point."""
    try:
        return evaluator.holds(statement)
    except NoValue:
        return False


def estimate_integral(node: Integral, evaluator: Evaluator) -> arb:
    """A ball whose radius is the change at the last halving of the step. Raises `NoValue` if it does not settle."""
    rules = [rule for piece in smooth_integrals(node, partial(surely, evaluator)) for rule in _rules(piece, evaluator)]
    accuracy = arb(2) ** (_GUARD_BITS - ctx.prec)
    while True:
        size = sum((rule.size for rule in rules), arb(0))
        unsettled = [r for r in rules if r.level < 2 or not r.change <= size * accuracy + r.value.rad() + r.cut_off]
        if not unsettled:
            break
        worst = max(unsettled, key=lambda rule: rule.change)
        if worst.level > _LEVELS + ctx.prec // 200:
            # More precision would only make the same failure slower.
            hopeless = ctx.prec > _HOPELESS_BITS
            raise (Unsupported if hopeless else Imprecise)("the quadrature of an integral does not settle")
        worst.halve(size * accuracy)
    if not all(rule.cut_off <= size * accuracy.sqrt() for rule in rules):
        raise Imprecise("an integral may diverge")
    return sum((rule.value + arb(0, rule.change + rule.cut_off) for rule in rules), arb(0))


@lru_cache(maxsize=65536)
def _abscissa(time: float, bounded: bool, precision: int) -> tuple[arb, arb]:
    """The distance from the nearer end as a share of the length, or from the finite end; and its derivative."""
    spread, speed = arb.pi() / 2 * arb(time).sinh(), arb.pi() / 2 * arb(time).cosh()
    if bounded:
        return (1 / (1 + (2 * abs(spread)).exp())).mid(), speed / (2 * spread.cosh() ** 2)
    return spread.exp().mid(), spread.exp() * speed


class _Rule:
    """The trapezoidal sums for one range, of which at least one end is finite."""

    def __init__(self, integrand: Integrand, low: arb, high: arb, turn: int) -> None:
        self.integrand, self.low, self.high, self.turn = integrand, low, high, turn
        self.bounded = low.is_finite() and high.is_finite()
        self.level, self.cut_off = 0, arb(0)
        self.terms = {0.0: self._needed(0.0)}
        for direction in (-1, 1):
            self._reach(direction)
        self.value, self.size = self._sums(self.terms, 0.5)
        self.change = self.size

    def _term(self, time: float) -> arb:
        distance, weight = _abscissa(time, self.bounded, ctx.prec)
        if self.bounded:
            distance, weight = distance * (self.high - self.low), weight * (self.high - self.low)
        from_low = time < 0 if self.bounded else self.low.is_finite()
        # Close to an end, the point needs more bits to stay apart from it.
        with ctx.workprec(ctx.prec + min(int(2.3 * 2.72 ** abs(time)), 8 * ctx.prec) * (abs(time) > 2.5)):
            point = self.low + distance if from_low else self.high - distance
            return self.integrand(acb(point)).real * weight * self.turn

    def _needed(self, time: float) -> arb:
        if not (term := self._term(time)).is_finite():
            raise Imprecise("an integrand may be undefined inside its range")
        return term

    def _reach(self, direction: int) -> None:
        """Go out until the terms vanish. The last one is taken as the size of what is left out."""
        last = self.terms[0.0]
        for step in range(1, _MOST_STEPS):
            if not (term := self._term(direction * step / 2)).is_finite():
                if step < 4:
                    raise Imprecise("an integrand may be undefined inside its range")
                break
            last = self.terms[direction * step / 2] = term
            if step > 5 and last.abs_lower() <= max(t.abs_lower() for t in self.terms.values()) * arb(2) ** -ctx.prec:
                break
        self.cut_off += last.abs_upper()

    def _sums(self, terms: dict[float, arb], step: float) -> tuple[arb, arb]:
        return sum(terms.values(), arb(0)) * step, (sum(map(abs, terms.values()), arb(0)) * step).abs_upper()

    def halve(self, tolerance: arb) -> None:
        times = sorted(self.terms)
        step = 0.5 ** (self.level + 2)
        large = [time for time in times if not abs(self.terms[time]) < tolerance / 1024] or times
        middles = [time + step for time in times[:-1] if large[0] - 3 * step < time < large[-1] + step]
        self.terms |= {time: self._needed(time) for time in middles}
        before = self.value
        self.value, self.size = self._sums(self.terms, step)
        self.level, self.change = self.level + 1, (self.value.mid() - before.mid()).abs_upper()


def _rules(piece: Integral, evaluator: Evaluator) -> Iterator[_Rule]:
    body, variable = piece.body, piece.variable

    def on_reals(part: sp.Expr, point: arb) -> arb:
        there = evaluator.at({variable: point})
        return estimate_integral(part, there) if isinstance(part, Integral) else there.ball(part)

    switches = _switches(body, variable)
    # The points come closer to a jump, or to where a root ends, than the working precision resolves.
    is_delicate = bool(switches) or any(variable in root.free_symbols for root in body.atoms(Root))
    with ctx.workprec(ctx.prec * (1 + is_delicate)):
        sharp = evaluator.at({}) if is_delicate else evaluator
        low, high = sharp.ball(piece.lower), sharp.ball(piece.upper)
        low, high, turn = (high, low, -1) if low > high else (low, high, 1)
        if low == high:
            return
        marks = _inside(_landmarks(body, variable, sharp), low, high)
        marks = marks or ([] if low.is_finite() or high.is_finite() else [arb(0)])
        for gap in switches:
            switch = Integrand(gap, variable, sharp, on_reals)
            marks = _inside([*marks, *_crossings(switch, [low, *marks, high])], low, high)
        integrand = Integrand(body, variable, sharp, on_reals)
    yield from (_Rule(integrand, a, b, turn) for a, b in pairwise([low, *marks, high]))


def _inside(points: Iterator[arb] | list[arb], low: arb, high: arb) -> list[arb]:
    kept = [low]
    for point in sorted(points, key=arb.mid):
        if kept[-1] < point < high:
            kept.append(point)
    return kept[1:]


@lru_cache(maxsize=1024)
def _polynomials(expr: sp.Basic, variable: sp.Symbol) -> tuple[tuple[sp.Expr, ...], ...]:
    """The coefficients of the largest polynomials in the variable that are arguments of other operations."""
    if variable not in expr.free_symbols:
        return ()
    if isinstance(expr, sp.Rel):
        expr = expr.lhs - expr.rhs
    if isinstance(expr, sp.Expr) and all(_is_polynomial_step(node, variable) for node in subterms(expr)):
        return (tuple(reversed(sp.Poly(expr, variable).all_coeffs())),)
    return tuple(dict.fromkeys(found for arg in expr.args for found in _polynomials(arg, variable)))


def _is_polynomial_step(node: sp.Basic, variable: sp.Symbol) -> bool:
    small_power = node.is_Pow and node.exp.is_Integer and 0 < node.exp <= _MOST_DEGREE
    return node.is_Add or node.is_Mul or node == variable or small_power or variable not in node.free_symbols


def _landmarks(body: sp.Expr, variable: sp.Symbol, evaluator: Evaluator) -> Iterator[arb]:
    """Where a polynomial in the integrand is zero or turns."""
    for coefficients in _polynomials(body, variable):
        try:
            polynomial = fmpq_poly([exact(as_rational(evaluator(c))) for c in coefficients])
        except NoValue:
            continue
        for part in (polynomial, polynomial.derivative()):
            roots = part.complex_roots() if part.degree() > 0 else []
            yield from (root.real.mid() for root, _ in roots if root.imag.is_zero())


@lru_cache(maxsize=1024)
def _switches(expr: sp.Basic, variable: sp.Symbol) -> tuple[sp.Expr, ...]:
    if variable not in expr.free_symbols or isinstance(expr, Binder):
        return ()
    if isinstance(expr, STEPPED):
        return (*_switches(expr.args[0], variable), sp.sin(sp.pi * expr.args[0]))
    tests = [s for _, case in (branches(expr) if isinstance(expr, BRANCHING) else ()) for s in comparisons(case)]
    inner = (gap for arg in expr.args for gap in _switches(arg, variable))
    return tuple(dict.fromkeys([*inner, *(s.lhs - s.rhs for s in tests if variable in s.free_symbols)]))


def _crossings(switch: Integrand, cuts: list[arb]) -> Iterator[arb]:
    """The changes of sign on a grid. One that is missed keeps the rule from settling."""

    def gap(point: arb) -> arb:
        if not (value := switch(acb(point)).real).is_finite():
            raise Imprecise("a jump of an integrand could not be placed")
        return value

    points = cuts[1:-1]
    for low, high in pairwise(cuts):
        bounded = low.is_finite() and high.is_finite()
        for step in range(-72, 73):
            distance = _abscissa(step / 24, bounded, ctx.prec)[0] * (high - low if bounded else 1)
            points.append((low + distance if (step < 0 if bounded else low.is_finite()) else high - distance).mid())
    values = ((point, switch(acb(point)).real) for point in sorted(points, key=arb.mid))
    signed = [(point, value > 0) for point, value in values if value > 0 or value < 0]
    yield from (narrow(gap, a, b).mid() for (a, before), (b, after) in pairwise(signed) if before != after)
