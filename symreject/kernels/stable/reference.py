"""True values and condition numbers, from ball arithmetic, and the error of computed values against them."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
import sympy as sp
from flint import acb, arb, ctx, fmpq

from symreject.formula.balls import Evaluator, Imprecise, NoValue, Number, Unsupported
from symreject.formula.special import BetaI, GammaP, GammaQ
from symreject.kernels.stable.anchors import Anchoring

PRECISIONS = (192, 1024, 3072)
_CORRECT_BITS = 120
_STEP_BITS = 80
# The relative error, over one plus the condition number, up to which a value counts as accurate.
ACCURATE = 1e-14
# Errors up to this size pass whatever the true value: below it doubles have fewer digits.
UNDERFLOW = 3e-308


def _beta_cdf(x: acb, a: arb, b: arb) -> acb:
    """DLMF 8.17.8, on the side where its series converges quickly."""
    if x.real > 0.5:
        return 1 - _beta_cdf(1 - x, b, a)
    scale = ((a + b).lgamma() - (a + 1).lgamma() - b.lgamma()).exp()
    return x**a * (1 - x) ** b * scale * x.hypgeom([a + b, 1], [a + 1], n=int(ctx.prec + 4 * float(a + b)))


def _gamma_tail(x: acb, a: arb, *, upper: bool) -> acb:
    """DLMF 8.7.1, except far above the shape, where Arb's asymptotic series is quick."""
    if x.real > 3 * a + 50:
        tail = x.gamma_upper(a, regularized=1)
        return tail if upper else 1 - tail
    tail = x**a * (-x - (a + 1).lgamma()).exp() * x.hypgeom([1], [a + 1], n=int(ctx.prec / 2 + 3 * float(x.real)))
    return 1 - tail if upper else tail


_INCOMPLETE: dict[type, Callable[..., acb]] = {
    GammaP: partial(_gamma_tail, upper=False),
    GammaQ: partial(_gamma_tail, upper=True),
    BetaI: _beta_cdf,
}


def _far_polygamma(order: int, z: arb) -> arb:
    """DLMF 5.15.9, whose error is less than the first term left out."""
    *terms, error = (arb.bernoulli(n) * arb(n + order).gamma() / arb(n + 1).gamma() / z**n for n in range(0, 32, 2))
    return (-1) ** (order + 1) * (sum(terms) + math.factorial(order) / (2 * z) + arb(0, abs(error).upper())) / z**order


def _fraction(x: float) -> Number:
    return fmpq(*x.as_integer_ratio()) if math.isfinite(x) else arb(x)


class _Quick(Evaluator):
    """Arb's own polygamma and real incomplete gamma and beta functions can take seconds at one point."""

    most_bits, shapes, largest = 1200, (1e-30, 2000.0), 1e30

    def _function(self, call: sp.Expr) -> Number:
        if call.func is sp.polygamma and call.args[0].is_Integer and call.args[0] > 0:
            if (z := self.ball(call.args[1])) > 1e4:
                return _far_polygamma(int(call.args[0]), z)
            if z < -100 or ctx.prec > self.most_bits:
                raise Unsupported("too slow")
        if call.func not in _INCOMPLETE:
            return super()._function(call)
        *shapes, x = map(self.ball, call.args)
        outside = x < 0 or (call.func is BetaI and x > 1)
        is_quick = all(self.shapes[0] < shape < self.shapes[1] for shape in shapes) and not x > self.largest
        if outside or ctx.prec > self.most_bits or not is_quick:
            raise Unsupported("outside the domain, or too slow")
        return _INCOMPLETE[call.func](acb(x), *shapes).real


class _Thorough(Anchoring, _Quick):
    """For a value that is wanted for itself."""

    most_bits, shapes, largest = 3072, (0.0, 1e5), math.inf


class Reference:
    """Values of expressions at fixed rows of arguments. Work is shared between expressions with common parts."""

    def __init__(
        self,
        symbols: Sequence[sp.Basic],
        rows: np.ndarray,
        precisions: Sequence[int] = PRECISIONS,
        evaluator: type[Evaluator] = _Quick,
    ) -> None:
        self.symbols, self.rows, self.precisions, self.evaluator = symbols, rows, precisions, evaluator
        self._evaluators: dict[tuple[int, int | None, int], Evaluator] = {}
        self.evaluations = 0
        self._values: dict[sp.Basic, np.ndarray] = {}
        self._conditions: dict[tuple[sp.Basic, int], float] = {}
        self._columns: dict[sp.Basic, list[int]] = {}
        self._first_precision: dict[tuple[sp.Basic, int], int] = {}

    def _evaluator(self, row: int, moved: int | None, precision: int) -> Evaluator:
        key = (row, moved, precision)
        if key not in self._evaluators:
            point = [*map(_fraction if self.evaluator is _Thorough else arb, self.rows[row].tolist())]
            if moved is not None:
                point[moved] *= 1 + fmpq(1, 2**_STEP_BITS)
            self._evaluators[key] = self.evaluator(dict(zip(self.symbols, point, strict=True)), rigorous=False)
        return self._evaluators[key]

    def ball(self, expr: sp.Basic, row: int, moved: int | None = None) -> arb | None:
        """A tight ball, with one argument moved a little if asked; None if undefined or out of reach."""
        self.evaluations += 1
        for level in range(self._first_precision.get((expr, row), 0), len(self.precisions)):
            with ctx.workprec(self.precisions[level]):
                try:
                    ball = self._evaluator(row, moved, self.precisions[level]).ball(expr)
                except Imprecise:
                    continue
                except NoValue:
                    return None
                if ball.rel_accuracy_bits() >= min(_CORRECT_BITS, self.precisions[0] - 30) or abs(ball) < 1e-320:
                    self._first_precision.setdefault((expr, row), level)
                    return ball
        return None

    def values(self, expr: sp.Basic) -> np.ndarray:
        """The nearest doubles; NaN where the true value is not known. Rows may have been added since the last call."""
        known = self._values.get(expr, np.empty(0))
        if len(known) < len(self.rows):
            self._values[expr] = known = np.append(known, self._values_at(expr, range(len(known), len(self.rows))))
        return known

    def _values_at(self, expr: sp.Basic, places: Iterable[int]) -> np.ndarray:
        balls = (self.ball(expr, row) for row in places)
        return np.array([math.nan if ball is None else float(ball) for ball in balls])

    def signs(self, expr: sp.Basic) -> np.ndarray:
        """1 or -1 however small the value is; 0 where it is 0 or not known."""
        balls = (self.ball(expr, row) for row in range(len(self.rows)))
        return np.array([0 if ball is None else int(ball > 0) - int(ball < 0) for ball in balls])

    def condition(self, expr: sp.Basic, row: int) -> float:
        """The sum over the arguments of |x f'(x)/f|. An argument in which no slope can be had adds nothing."""
        if (expr, row) not in self._conditions:
            if expr not in self._columns:
                free = expr.free_symbols
                self._columns[expr] = [i for i, symbol in enumerate(self.symbols) if symbol in free]
            centre, moved = self.ball(expr, row), [self.ball(expr, row, i) for i in self._columns[expr]]
            with ctx.workprec(self.precisions[0]):
                changes = [abs(float((ball - centre) / centre)) for ball in moved if ball is not None]
            self._conditions[expr, row] = sum(filter(math.isfinite, changes)) * 2.0**_STEP_BITS
        return self._conditions[expr, row]

    def errors(
        self, expr: sp.Basic, computed: np.ndarray, negligible: float = 0.0, places: np.ndarray | None = None
    ) -> np.ndarray:
        """Relative errors over one plus the condition number, which is left out for `negligible` ones.

        The computed values are for all the rows, or for those at the given places.
        """
        true = self.values(expr) if places is None else self._values_at(expr, places.tolist())
        with np.errstate(all="ignore"):
            gap = np.abs(computed - true)
            errors = np.nan_to_num(gap / np.abs(true), nan=math.inf, posinf=math.inf)
        errors[(computed == true) | (gap <= UNDERFLOW) | np.isnan(true)] = 0
        for i in np.flatnonzero((errors > negligible) & (errors < math.inf)).tolist():
            errors[i] /= 1 + self.condition(expr, i if places is None else int(places[i]))
        return errors


def thorough(symbols: Sequence[sp.Basic], rows: np.ndarray) -> Reference:
    """One that takes longer to give up. Two cancellations across the range of doubles need its last precision."""
    return Reference(symbols, rows, (*PRECISIONS, 9216), _Thorough)
