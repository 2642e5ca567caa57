"""The probability that a quadratic in a normal vector is positive, by inverting its Laplace transform."""

from collections.abc import Sequence
from typing import Any

import mpmath
import sympy as sp
from flint import arb, ctx

from symreject.formula.records import RECORDS
from symreject.formula.special import Phi
from symreject.formula.trees import comparisons, substitute
from symreject.formula.values import as_mpf, refine
from symreject.laws.numbers import approximate, truth

# The path of integration leans this far from the vertical, towards where the integrand dies out fastest.
_LEAN = mpmath.mpf(1) / 2


def probability_of_quadratic(density: sp.Expr, event: sp.Basic, point: Sequence[sp.Symbol]) -> arb | None:
    """For a normal density, and an event that compares one quadratic with constants; otherwise None.

    The radius of the ball is the quadrature's own estimate of its error.
    """
    event = substitute(event, {part: part.func(0, part.rhs) for part in comparisons(event) if part.rhs.is_infinite})
    event = substitute(event, {part: sp.S(bool(truth(part))) for part in comparisons(event) if not part.free_symbols})
    if event is sp.true or event is sp.false:
        return arb(int(bool(event)))
    event = substitute(event, {part: _in_logs(part, point) for part in comparisons(event)})
    sides = {(part.lhs - part.rhs).as_independent(*point, as_Add=True)[::-1]: part for part in comparisons(event)}
    forms = {form for form, _ in sides}
    exponent = sp.expand(sp.expand_log(sp.log(density), force=True))
    if len(forms) != 1 or not all(_is_quadratic(part, point) for part in (*forms, exponent)):
        return None
    (form,) = forms
    levels = sorted({-constant for _, constant in sides}, key=approximate)
    fences = [approximate(levels[0]) - 1, *map(approximate, levels), approximate(levels[-1]) + 1]
    total, mp = arb(0), mpmath.mp.clone()
    mp.prec = ctx.prec
    law = _Standardised(mp, exponent, form, point)
    for i in range(len(levels) + 1):
        value = (fences[i] + fences[i + 1]) / 2
        truths = {part: part.func(value + approximate(constant), 0) for (_, constant), part in sides.items()}
        if substitute(event, truths) is sp.true:
            total += law.between(levels[i - 1] if i else None, levels[i] if i < len(levels) else None)
    return total


def _in_logs(comparison: sp.Basic, point: Sequence[sp.Symbol]) -> sp.Basic:
    """A comparison of two exponentials over a positive sum, as a posterior gives, as one of their exponents."""
    above, below = (comparison.lhs - comparison.rhs).as_numer_denom()
    weights: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(sp.expand(above)):
        weight, shape = term.as_independent(*point, as_Add=False)
        weights[shape] = weights.get(shape, 0) + weight
    if len(weights) != 2 or not all(shape.is_positive for shape in weights) or not sp.expand(below).is_positive:
        return comparison
    (falling, low), (rising, high) = sorted(weights.items(), key=lambda pair: approximate(pair[1]))
    if not approximate(low) < 0 < approximate(high):
        return comparison
    return comparison.func(sp.expand_log(sp.log(rising / falling), force=True), sp.log(-low / high), evaluate=False)


def _is_quadratic(expr: sp.Expr, point: Sequence[sp.Symbol]) -> bool:
    return bool(expr.is_polynomial(*point)) and sp.Poly(expr, *point).total_degree() <= 2


class _Standardised:
    """The quadratic as constant + Σ (square × z² + linear × z), for independent standard normal z."""

    def __init__(self, mp: Any, exponent: sp.Expr, form: sp.Expr, point: Sequence[sp.Symbol]) -> None:
        self.mp = mp
        origin = dict.fromkeys(point, sp.S.Zero)
        covariance = (-sp.hessian(exponent, point)).inv()
        mean = dict(zip(point, covariance * sp.Matrix([exponent.diff(v).xreplace(origin) for v in point]), strict=True))
        factor = mp.cholesky(self._numbers(covariance))
        squares, turn = mp.eigsy(factor.T * self._numbers(sp.hessian(form, point) / 2) * factor)
        linears = turn.T * factor.T * self._numbers(sp.Matrix([form.diff(v).xreplace(mean) for v in point]))
        noise = mp.norm(squares, mp.inf) * mp.eps * 2**12
        self.terms = [(a if abs(a) > noise else mp.zero, b) for a, b in zip(squares, linears, strict=True)]
        self.constant = form.xreplace(mean)

    def _number(self, value: sp.Expr) -> Any:
        return self.mp.mpf(as_mpf(refine(value, self.mp.prec)))

    def _numbers(self, matrix: sp.Matrix) -> Any:
        return self.mp.matrix([[self._number(entry) for entry in row] for row in matrix.tolist()])

    def between(self, lower: sp.Expr | None, upper: sp.Expr | None) -> arb:
        """The probability that the quadratic lies between two levels, taken from the nearer tail."""
        if lower is None or upper is None:
            return self._beyond(upper, -1) if lower is None else self._beyond(lower, 1)
        above = self._beyond(lower, 1)
        return above - self._beyond(upper, 1) if above < 0.5 else self._beyond(upper, -1) - self._beyond(lower, -1)

    def _beyond(self, level: sp.Expr, side: int) -> arb:
        """P(side × (quadratic - level) > 0) = (1/2πi) ∫ M(s)/s ds, along a path through the saddle point."""
        mp = self.mp
        constant, terms = side * self._number(self.constant - level), [(side * a, side * b) for a, b in self.terms]

        if not any(a for a, _ in terms):
            return RECORDS[Phi].enclosure(
                _ball(constant) / _ball(mp.norm([b for _, b in terms])) * arb(1, _ball(mp.eps * 2**8))
            )

        def log_integrand(s: Any) -> Any:
            parts = ((b * s) ** 2 / (2 - 4 * a * s) - mp.log(1 - 2 * a * s) / 2 for a, b in terms)
            return constant * s + mp.fsum(parts) - mp.log(s)

        drift = constant - mp.fsum(b**2 / (4 * a) for a, b in terms if a)
        steepest, gaussian = max(a for a, _ in terms), any(abs(b) > mp.eps**0.75 for a, b in terms if not a)
        if steepest <= 0 and not gaussian and drift <= 0:
            return arb(0)
        saddle = self._lowest(log_integrand, steepest)
        height, width = log_integrand(saddle), 1 / mp.sqrt(mp.diff(log_integrand, saddle, 2))
        heading = width * mp.expj(mp.pi / 2 + _LEAN * mp.sign(drift))
        # Bending the path is safe once it has left the saddle, where the integrand falls fastest straight up.
        corner = saddle + 1j * width

        def along(start: Any, step: Any, stops: list[Any]) -> Any:
            return mp.quad(
                lambda t: (mp.exp(log_integrand(start + t * step) - height) * step).imag / width, stops, error=True
            )

        legs = [along(saddle, 1j * width, [0, 1]), along(corner, heading, [0, 4, 64, mp.inf])]
        value, error = (mp.fsum(column) * width * mp.exp(height) / mp.pi for column in zip(*legs, strict=True))
        return arb(_ball(value), _ball(abs(error) + abs(value) * mp.eps * 2**16).upper())

    def _lowest(self, function: Any, steepest: Any) -> Any:
        """Roughly where a convex function is least, between 0 and its pole, by bisection on a logarithmic scale."""

        def place(t: Any) -> Any:
            return 1 / (self.mp.exp(-t) + 2 * max(steepest, 0))

        low, high = self.mp.mpf(-60), self.mp.mpf(60 if steepest <= 0 else 25 - self.mp.log(steepest))
        while high - low > 0.02:
            middle = (low + high) / 2
            low, high = (middle, high) if function(place(middle + 0.001)) < function(place(middle)) else (low, middle)
        return place(low)


def _ball(number: Any) -> arb:
    negative, mantissa, exponent, _ = number._mpf_
    return arb(-int(mantissa) if negative else int(mantissa)) * arb(2) ** exponent
