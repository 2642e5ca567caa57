"""Estimates of a functional's value, influence function and variance that use its definition alone."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import sympy as sp
from flint import arb, ctx

from symreject.checker.core.functional.moments import any_point
from symreject.checker.core.functional.motion import Calculus
from symreject.checker.core.functional.parts import Parts, System
from symreject.checker.core.functional.terms import numbered, unfolded
from symreject.checker.core.rule import Unproved
from symreject.derivation.estimators import Estimate, Estimator
from symreject.errors import InputError
from symreject.formula.balls import Evaluator, Unsupported, exact
from symreject.formula.nodes import Binder
from symreject.formula.populations import At, Contaminated, Efficiency, OfLaw
from symreject.formula.trees import relation, substitute, subterms
from symreject.functionals.deriving import Request, contaminated
from symreject.functionals.instances import Instance

Point = dict[sp.Symbol, sp.Expr]
BATCHES, BATCH_ROWS = 8, 4000
_EXACT_STEP, _EXACT_BITS = sp.Rational(1, 2**28), 128
_SAMPLE_STEP = sp.Rational(1, 32)
_FEWEST_EFFECTIVE = 200


def estimators_of_influence(request: Request, law: Contaminated, order: int) -> list[Estimator]:
    """Differences in ε of the functional solved exactly at the contaminated law, and of its value on samples."""
    instance = Instance(request, len(law.point) * bool(request.dimension), max(law.shares, default=0))

    @cache
    def exact_value() -> sp.Expr:
        own, epsilon = instance.request, law.epsilon
        own = Request(
            own.functionals, (), own.setting, (*own.assumptions, relation(epsilon, ">="), relation(epsilon, "<", 1))
        )
        working = own.working(At.of(own.functionals, contaminated(own, epsilon, law.point, law.shares, law.within)))
        return unfolded(working.result, working.definitions)

    @cache
    def quotient(point: tuple, step: sp.Rational) -> tuple[arb, arb]:
        """The extrapolated difference quotient of the exact values, and the extrapolation's share of it."""
        with _skipping(), ctx.workprec(_EXACT_BITS):
            constants = Evaluator({}, rigorous=False)
            known = constants.at({symbol: constants(value) for symbol, value in point})
            values = [known.at({law.epsilon: exact(i * step)}).ball(exact_value()) for i in range(order + 2)]
            return _extrapolated(values, order, arb(exact(step)))

    def by_differences(point: Point, rng: Any, effort: int) -> Estimate:
        found, correction = quotient(tuple(point.items()), _EXACT_STEP)
        # Where the second derivative happens to be 0, the next term is what is left.
        return Estimate(float(found), float(found.rad() + 2 * abs(correction)) + float(_EXACT_STEP) ** 1.5)

    def by_sampling(point: Point, rng: Any, effort: int) -> Estimate:
        step = _SAMPLE_STEP * order
        values = _simulated(instance.request, law, [float(i * step) for i in range(order + 2)], point, rng, effort)
        found = _mean(_extrapolated(values.T, order, float(step))[0])
        # The step is not small. Near a jump that biases the quotient greatly, which the exact values show.
        coarse, fine = (quotient(tuple(point.items()), size)[0] for size in (step, _EXACT_STEP))
        # A step function of the rows moves in units of one row.
        grain = 1 / (BATCHES * BATCH_ROWS * effort * float(step) ** order)
        return Estimate(found.value, math.hypot(found.error, float(coarse - fine) / 3, grain))

    methods = (("finite-difference", by_differences, 4), ("monte-carlo", by_sampling, 2))
    return [Estimator(method, estimate, instance, examples=count) for method, estimate, count in methods]  # type: ignore[arg-type]


def estimators_of_value(request: Request, law: sp.Basic) -> list[Estimator]:
    """The functional on samples."""
    instance = Instance(request)

    def by_sampling(point: Point, rng: Any, effort: int) -> Estimate:
        if isinstance(law, Contaminated):
            values = _simulated(instance.request, law, [float(substitute(law.epsilon, point))], point, rng, effort)
        else:
            values = _simulated(instance.request, None, [0.0], point, rng, effort)
        found = _mean(values[:, 0])
        # An estimate from n rows is biased by a term in 1/n, and cannot see events much rarer than that.
        return Estimate(found.value, found.error + (1 + abs(found.value)) / (BATCHES * BATCH_ROWS * effort))

    return [Estimator("monte-carlo", by_sampling, instance, examples=3)]


def estimators_of_moment(request: Request, kind: type[OfLaw]) -> list[Estimator]:
    """The average over random points of the influence functions, which have cross-checks of their own."""
    instance = Instance(request)

    def by_sampling(point: Point, rng: Any, effort: int) -> Estimate:
        import numpy as np

        with _skipping():
            own = instance.request
            rows, groups = own.setting.mapped(point).draw(rng, BATCHES * BATCH_ROWS * effort)
            found = {f: _influence_at_rows(own, f, point, rows, groups) for f in dict.fromkeys(own.functionals)}
        factors = [found[functional] for functional in own.functionals]
        products = [factor**2 for factor in factors] if kind is Efficiency else [np.prod(factors, axis=0)]
        if any(np.abs(terms).sum() ** 2 < _FEWEST_EFFECTIVE * (terms**2).sum() for terms in products):
            raise Unsupported("too few draws carry the mean")
        if kind is not Efficiency:
            mean = _mean(products[0])
            return Estimate(mean.value, mean.error + (1 + abs(mean.value)) / len(rows))
        ratio = products[1].mean() / products[0].mean()
        return Estimate(ratio, _mean(products[1] - ratio * products[0]).error / products[0].mean())

    return [Estimator("monte-carlo", by_sampling, instance, examples=3)]


@contextmanager
def _skipping() -> Iterator[None]:
    """A point at which the definition cannot be worked out is skipped."""
    try:
        yield
    except (InputError, Unproved) as error:
        raise Unsupported(str(error)) from error


def _extrapolated(values: Any, order: int, step: Any) -> tuple[Any, Any]:
    """The derivative at 0 from values at 0, step, 2·step, ..., to second order in the step, and its last term."""
    leading, following = (
        sum((-1) ** (k - i) * math.comb(k, i) * values[i] for i in range(k + 1)) / step**order
        for k in (order, order + 1)
    )
    return leading - order * following / 2, order * following / 2


def _mean(values: Any) -> Estimate:
    return Estimate(float(values.mean()), float(values.std(ddof=1)) / math.sqrt(len(values)))


def _simulated(request: Request, law: Contaminated | None, steps: Any, point: Point, rng: Any, effort: int) -> Any:
    """The functional on independent samples (rows), each contaminated by each of the steps (columns)."""
    import numpy as np

    from symreject.functionals.fitting import Fit
    from symreject.functionals.samples import Sample

    def number(expr: sp.Expr) -> float:
        return float(substitute(expr, point))

    known, setting = {symbol: float(value) for symbol, value in point.items()}, request.setting.mapped(point)
    values = np.empty((BATCHES, len(steps)))
    starts: dict[System, Any] = {}
    with _skipping():
        calculus, functional = _folded(request.functionals[0], request.assumptions)
        for batch in range(BATCHES):
            rows, groups = setting.draw(rng, BATCH_ROWS * effort)
            sample = changed = Sample(np.ascontiguousarray(rows.T), groups)
            for i, step in enumerate(steps):
                if law is not None and step:
                    shares = {group: number(share) for group, share in law.shares.items()}
                    changed = sample.with_point([*map(number, law.point)], shares, step, law.within)
                fit = Fit(calculus, changed, known, starts)
                (values[batch, i],) = fit([functional])
                starts = fit.solutions
    return values


@cache
def _folded(functional: sp.Expr, assumptions: tuple[sp.Basic, ...]) -> tuple[Calculus, sp.Expr]:
    calculus = Calculus(Parts(assumptions))
    return calculus, calculus.parts.fold(functional)


def _influence_at_rows(request: Request, functional: sp.Expr, point: Point, rows: Any, groups: Any) -> Any:
    import numpy as np

    from symreject.formula.doubles import Program

    shares = any_point(functional).shares
    x = [numbered("x", 10 + i) for i in range(rows.shape[1])]
    law = contaminated(request, numbered("epsilon", 0), x, dict(shares), False)
    working = request.working(At.of([functional], law), 1)
    formula = substitute(unfolded(working.result, working.definitions), point)
    constants = [node for node in subterms(formula) if isinstance(node, Binder) and not node.free_symbols]
    evaluator: Callable[[sp.Expr], Any] = Evaluator({}, rigorous=False).ball
    program = Program([formula], [*x, *shares.values(), *constants])
    (values,) = program(*rows.T, *(groups == group for group in shares), *(float(evaluator(c)) for c in constants))
    return np.broadcast_to(values, len(rows))
