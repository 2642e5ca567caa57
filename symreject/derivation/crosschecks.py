"""Comparing a result with estimates from the definition, at points that Hypothesis draws and shrinks."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Any

import sympy as sp

from symreject.checker.deadline import Result, result_within
from symreject.checker.points import Sampler, Values
from symreject.checker.search import context_for
from symreject.checker.verdict import Comparison, CrossCheck
from symreject.derivation.chain import Derivation
from symreject.derivation.estimators import Estimator
from symreject.derivation.generic import generic_estimators
from symreject.errors import InputError, brief
from symreject.formula.balls import NoValue, exact
from symreject.formula.domains import domain
from symreject.formula.reading import as_list, read_all
from symreject.formula.values import refine

STANDARD_ERRORS = 5
REPEAT_EFFORT = 16
_ROUNDING = 1e-11
_GRID_BITS = 7
_MOST_SHRINKS = 30


class _Disagreement(Exception):
    """Tells Hypothesis to shrink the point."""


def cross_checks(derivation: Derivation, timeout: float) -> list[CrossCheck]:
    """The outcome of each estimator. One that found no point to compare at is left out, not passed."""
    if not isinstance(derivation.result, sp.Expr):
        return []
    checks = []
    for estimator in derivation.estimators or generic_estimators(derivation.unfold(derivation.first).expr):
        trial = _Trial(derivation, estimator, time.monotonic() + timeout)
        trial.run()
        if trial.comparisons:
            checks.append(CrossCheck(estimator.method, list(trial.comparisons), trial.failure))
    return checks


class _Trial:
    def __init__(self, derivation: Derivation, estimator: Estimator, deadline: float) -> None:
        self.derivation, self.estimator, self.deadline = derivation, estimator, deadline
        self.comparisons: list[Comparison] = []
        self.failure: Comparison | None = None
        self._fails: dict[tuple, bool] = {}

    def _in_time(self, work: Callable[..., Result], *args: Any) -> Result | None:
        # Hypothesis itself stays in the caller's thread, as it searches all live objects once in each new one.
        left = self.deadline - time.monotonic()
        return result_within(left, work, *args) if left > 0 else None

    def _sampler(self) -> Sampler:
        derivation, instance = self.derivation, self.estimator.instance
        self.result = instance(derivation.result)
        symbols = self.result.free_symbols | instance(derivation.unfold(derivation.first).expr).free_symbols
        narrowing = [formula.expr for formula in read_all(as_list(self.estimator.assume), symbols)]
        context = context_for([*map(instance, derivation.assumptions), *narrowing])
        return Sampler(context.with_only([*context.hypotheses, *filter(_is_plain, domain(self.result))]), symbols)

    def run(self) -> None:
        from hypothesis import HealthCheck, Phase, Verbosity, given, settings, strategies

        sampler = self._in_time(self._sampler)
        if sampler is None or not all(symbol.is_Symbol for symbol in sampler.free):
            return
        # Coin flips rather than integers: Hypothesis then neither reads nor caches constants from the user's files.
        points: dict[tuple, Values | None] = {}
        step = strategies.tuples(*[strategies.booleans()] * _GRID_BITS)

        @settings(
            max_examples=self.estimator.examples,
            derandomize=True,
            database=None,
            deadline=None,
            phases=(Phase.generate, Phase.shrink),
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
            report_multiple_bugs=False,
        )
        @given(strategies.tuples(*[step] * len(sampler.free)))
        def agrees(draws: tuple[tuple[bool, ...], ...]) -> None:
            steps = [sum(bit << k for k, bit in enumerate(reversed(bits))) for bits in draws]
            values = points[draws] = points[draws] if draws in points else self._in_time(_point, sampler, steps)
            if values is not None and self._fails_at(values):
                raise _Disagreement

        with suppress(_Disagreement):
            agrees()

    def _fails_at(self, values: Values) -> bool:
        key = tuple(values.items())
        if key not in self._fails:
            exhausted = len(self._fails) > self.estimator.examples + _MOST_SHRINKS
            comparison = None if exhausted else self._in_time(self._compare, values, 1)
            if comparison and self.estimator.method == "monte-carlo" and not self._agrees(comparison):
                comparison = self._in_time(self._compare, values, REPEAT_EFFORT)
            self._fails[key] = comparison is not None and not self._agrees(comparison)
            if comparison and self.failure is None:
                self.comparisons.append(comparison)
            if self._fails[key]:
                self.failure = comparison
        return self._fails[key]

    def _compare(self, values: Values, effort: int) -> Comparison | None:
        import numpy as np

        try:
            value = float(refine(self.result, 45, {s: _number(v) for s, v in values.items()}))
            estimate = self.estimator.estimate(values, np.random.default_rng([len(self._fails), effort]), effort)
        except NoValue:
            return None
        if not (estimate is None or (isinstance(estimate, tuple) and len(estimate) == 2)):
            raise InputError(f"an estimator gives a pair (value, error) or None, not {brief(estimate)}")
        if estimate is None or not all(map(math.isfinite, (value, *estimate))):
            return None
        spread = STANDARD_ERRORS if self.estimator.method == "monte-carlo" else 1
        tolerance = spread * float(estimate[1]) + _ROUNDING * abs(value)
        return Comparison({str(s): float(v) for s, v in values.items()}, value, float(estimate[0]), tolerance)

    def _agrees(self, comparison: Comparison) -> bool:
        excess, relation = comparison.estimate - comparison.value, self.derivation.relation
        return (abs(excess) if relation == "=" else excess if "<" in relation else -excess) <= comparison.tolerance


def _is_plain(need: sp.Basic) -> bool:
    """Whether a need is quick to test. The others show when the result is evaluated."""
    return not any(hasattr(node, "enclose") for node in sp.preorder_traversal(need))


def _number(value: sp.Expr) -> Any:
    return exact(value) if value.is_Rational else refine(value, 200)


def _point(sampler: Sampler, steps: list[int]) -> Values | None:
    """A point of moderate size, from one step of a grid for each symbol. Step 0 is the middle of the range."""
    values: Values = {}
    for symbol, step in zip(sampler.free, steps, strict=True):
        share = sp.Rational((step + 64) % 128 + 6, 140)
        low, high = sampler.range(symbol, values)
        if low is None:
            value = 5 * share - 2 if high is None else high - 3 * share
        else:
            value = low + share * (3 if high is None else high - low)
        values[symbol] = sp.ceiling(value) if symbol in sampler.whole else value
    point = sampler.admit(values)
    if point:
        return point.values
    # The assumptions leave a thin region, in which the checker's own search does better than a grid.
    known = sampler.found or [found.values for found in islice(sampler.points(), 16)]
    return known[sum(steps) % len(known)] if known else None
