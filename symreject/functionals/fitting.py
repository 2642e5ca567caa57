"""The values of a functional's parts on a sample, with its equations solved and its objectives minimised."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

import numpy as np
import sympy as sp
from scipy.optimize import brentq

from symreject.checker.core.functional.motion import Calculus
from symreject.checker.core.functional.parts import System, quantile_form
from symreject.errors import InputError
from symreject.formula import searching
from symreject.formula.expectation import Expectation
from symreject.formula.nodes import Root
from symreject.formula.observations import DensityAt, Prior, draws_in, observations_in
from symreject.functionals.averages import at_each_row, averages, evaluate
from symreject.functionals.linear import Solved, solved_in_numbers
from symreject.functionals.samples import Array, Sample

_SEARCHED_ROWS, _WARM_UP_ROWS = 300, 20_000
# Distances from a root, in steps of the first search.
_REACH, _ROUGH, _SETTLED = 8, 1e-2, 1e-6
# A function that is so many times larger where it changes sign than nearby has a pole there.
_POLE = 1e6
_MOST_STEPS, _MOST_HALVINGS, _MOST_DOUBLINGS, _MOST_SECANTS = 60, 8, 200, 8


class Fit:
    """Evaluates folded formulas on a sample. `known` gives the other symbols; some may be arrays of one length.

    Systems in `starts` are solved from there and only roughly, without a global search.
    """

    def __init__(
        self,
        calculus: Calculus,
        sample: Sample,
        known: Mapping[sp.Symbol, Array],
        starts: Mapping[System, Array] | None = None,
    ) -> None:
        self.calculus, self.parts, self.sample = calculus, calculus.parts, sample
        self.values, self.starts = dict(known), starts or {}
        self.solutions: dict[System, Array] = {}

    def __call__(self, exprs: Sequence[sp.Basic]) -> list[Array]:
        self._find(self.parts.among(sp.Tuple(*exprs)))
        return evaluate(exprs, self.values, self.sample)

    def at_each_row(self, exprs: Sequence[sp.Basic]) -> Array:
        """The same as one array, for formulas in symbols that have a value at each row of the sample."""
        self._find(self.parts.among(sp.Tuple(*exprs)))
        return at_each_row(exprs, self.values, self.sample)

    def _find(self, symbols: Iterable[sp.Symbol]) -> None:
        definitions = {s: self.parts.definitions[s] for s in symbols if s not in self.values}
        for symbol, definition in definitions.items():
            if symbol in self.parts.systems and symbol not in self.values:
                self._solve(self.parts.systems[symbol])
            elif symbol not in self.parts.systems:
                self._find(self.parts.among(definition))
        # Expectations are taken together, so that they share their common terms.
        means = {s: d.args[0] for s, d in definitions.items() if isinstance(d, Expectation) and s not in self.values}
        self.values |= dict(zip(means, averages([*means.values()], self.values, self.sample), strict=True))
        for symbol, definition in definitions.items():
            if isinstance(definition, Prior):
                self.values[symbol] = self.sample.prior(definition.group, definition.clean)
            elif isinstance(definition, Solved) and symbol not in self.values:
                found = solved_in_numbers(evaluate(definition.system, self.values, self.sample))
                self.values |= dict(zip(self.calculus.solved[symbol][0], found, strict=True))
            elif symbol not in self.values:
                (self.values[symbol],) = evaluate([definition], self.values, self.sample)

    def _outside(self, system: System, exprs: Iterable[sp.Basic]) -> dict[sp.Symbol, Array]:
        """The values of all that the formulas use and that does not depend on the unknowns."""
        seen, waiting = set(system.unknowns), self.parts.among(sp.Tuple(*exprs))
        while waiting:
            symbol = waiting.pop()
            if symbol not in seen and self.parts.depends(symbol, system.unknowns):
                inner = self.parts.systems.get(symbol)
                waiting += self.parts.among(inner.goal if inner else self.parts.definitions[symbol])
            elif symbol not in seen:
                self._find([symbol])
            seen.add(symbol)
        return self.values

    def _function(self, system: System, exprs: Sequence[sp.Expr], sample: Sample) -> Callable[[Array], Array]:
        """The formulas as a function of the unknowns, with NaN outside the region."""
        known = self._outside(system, [*exprs, system.region])

        def function(point: Array) -> Array:
            trial = Fit(self.calculus, sample, {**known, **dict(zip(system.unknowns, point, strict=True))})
            inside, *values, _ = np.broadcast_arrays(*trial([system.region, *exprs]), point[0])
            return np.where(inside, values, np.nan)

        return function

    def _solve(self, system: System) -> None:
        arrays = [s for s in self.parts.definitions[system.unknowns[0]].free_symbols if np.ndim(self.values.get(s, 0))]
        solution: Array
        if arrays:
            count = len(self.values[arrays[0]])
            each = ({s: v[i] if np.ndim(v) else v for s, v in self.values.items()} for i in range(count))
            solution = np.transpose([Fit(self.calculus, self.sample, known)(system.unknowns) for known in each])
        elif isinstance(system.nodes[0], Root):
            solution = [self._root(system)]
        else:
            solution = self.solutions[system] = self._system(system)
        self.values |= dict(zip(system.unknowns, solution, strict=True))

    def _root(self, system: System) -> float:
        form = quantile_form(self.parts.definitions[system.unknowns[0]])
        if form and len(draws_in(form[0])) == 1 and not form[0].has(DensityAt):
            quantity, level = map(self.parts.fold, form)
            rows = self.sample.of(draws_in(quantity)[0])
            self._find(self.parts.among(sp.Tuple(quantity, level)))
            columns = {o: rows.column(o.coordinate) for o in observations_in(quantity)}
            return rows.quantile(*evaluate([quantity, level], self.values | columns, self.sample))
        own = self.parts.definitions[system.unknowns[0]]
        low, high = (float(end) for end in self([self.parts.fold(own.lower), self.parts.fold(own.upper)]))
        small, name = self.sample.thinned(_SEARCHED_ROWS), system.unknowns[0].name
        rough, *finer = (self._function(system, system.goal, sample) for sample in (small, *self._stages()))
        start, step, slope = _sign_change(rough, _landmarks(small, [low, high]), low, high, name)
        first, last = (cache(lambda point, stage=stage: float(stage([point])[0])) for stage in (finer[0], finer[-1]))
        if len(finer) > 1:
            # From the root of a part of the rows, the secant method needs few passes over all of them.
            near = _by_secants(first, start, slope, step, _ROUGH)
            found = near and _by_secants(last, *near, step, _SETTLED)
            if found:
                return found[0]
            start, step = _crossing(first, start, step, (low, high), name, _ROUGH), step / 10
        return _crossing(last, start, step, (low, high), name)

    def _system(self, system: System) -> Array:
        minimises = not isinstance(system.goal, sp.Tuple)
        starts = [self.starts[system]] if system in self.starts else self._searched(system)
        found, stages = [], [self.sample] if system in self.starts else self._stages()
        for point in starts:
            for sample in stages:
                point, merit = self._newton(system, point, sample)
            found.append((merit, point))
        found = [pair for pair in found if np.isfinite(pair[0])]
        names = ", ".join(unknown.name for unknown in system.unknowns)
        if not found:
            raise InputError(f"no {'minimum' if minimises else 'solution'} was found for {names} on this sample")
        best = min(found, key=lambda pair: pair[0])[1]
        if not minimises and any(
            not np.allclose(point, best, rtol=1e-2, atol=1e-2 * np.abs(best).max()) for _, point in found
        ):
            raise InputError(
                f"the equations for {names} have several solutions on this sample; narrow them with where="
            )
        return best

    def _stages(self) -> list[Sample]:
        return [self.sample.thinned(_WARM_UP_ROWS)] * (len(self.sample) > 4 * _WARM_UP_ROWS) + [self.sample]

    def _searched(self, system: System) -> list[Array]:
        small, size = self.sample.thinned(_SEARCHED_ROWS), len(system.unknowns)
        marks = _landmarks(small, [float(mark) for mark in system.nodes[0].landmarks if mark.is_number])
        if not isinstance(system.goal, sp.Tuple):
            objective = self._function(system, [system.goal], small)
            return [point for _, point in searching.minima(lambda at: objective(at)[0], size, marks)[:3]]
        equations = self._function(system, system.goal, small)
        found = searching.zeros(equations, size, marks)
        # Equations that jump may have no exact zero.
        found = found or searching.minima(lambda at: (equations(at) ** 2).sum(axis=0), size, marks)[:1]
        return [point for _, point in found]

    def _newton(self, system: System, point: Array, sample: Sample) -> tuple[Array, float]:
        """Damped steps while they lower the objective, or else the residual. The merit is NaN short of a solution."""
        equations, jacobian = self.calculus.equations(system), self.calculus.jacobian(system)
        size, objective = len(equations), [] if isinstance(system.goal, sp.Tuple) else [system.goal]
        whole, part = (self._function(system, [*equations, *objective, *more], sample) for more in (jacobian, ()))
        values = whole(point)
        for _ in range(_MOST_STEPS):
            try:
                inverse = np.linalg.inv(values[-size * size :].reshape(size, size))
            except np.linalg.LinAlgError:
                break

            def merit(found: Array, inverse: Array = inverse) -> float:
                return float(found[size] if objective else np.abs(inverse @ found[:size]).max())

            step = inverse @ values[:size]
            if system in self.starts and (np.abs(step) <= _ROUGH * np.abs(point).max()).all():
                return point - step, merit(values)
            if (np.abs(step) <= 1e-7 * np.abs(point).max()).all():
                return (
                    (point - step, merit(values))
                    if merit(part(point - step)) <= merit(values)
                    else (point, merit(values))
                )
            trials = ((point - step / 2**i) for i in range(2 if system in self.starts else _MOST_HALVINGS))
            better = next(((p, v) for p in trials if merit(v := whole(p)) < merit(values)), None)
            if better is None:
                # Where the equations jump, a residual of the size of a few rows is as good as it gets.
                solved = objective or np.abs(step).max() < 50 * np.abs(point).max() / len(sample) ** 0.75
                return point, merit(values) if solved else np.nan
            point, values = better
        return point, float(values[size]) if objective else np.nan


def _by_secants(
    function: Callable[[float], float], start: float, slope: float, scale: float, accuracy: float
) -> tuple[float, float] | None:
    """A root near the start, and the slope there. SciPy's method cannot begin with a known slope."""
    point, height = start, function(start)
    for _ in range(_MOST_SECANTS):
        step = -height / slope if slope else np.nan
        if not abs(point + step - start) < _REACH * scale:
            return None
        if abs(step) < accuracy * scale:
            return point + step, slope
        point, before, height = point + step, height, function(point + step)
        slope = (height - before) / step
    return None


def _landmarks(sample: Sample, more: list[float]) -> Array:
    marks = np.quantile(sample.columns, np.linspace(0, 1, 13), axis=1).ravel()
    return np.unique([*marks, *(mark for mark in more if np.isfinite(mark))])


def _sign_change(function: Callable, marks: Array, low: float, high: float, name: str) -> tuple[float, float, float]:
    """Roughly where the only root is, a step on its scale, and the slope there."""
    reach = (np.ptp(marks) or 1.0) * np.geomspace(1e-3, 1e3, 13)
    points = np.unique([*marks, *(marks[0] - reach), *(marks[-1] + reach), *np.geomspace(1e-3, 1e3, 7)])
    points = points[(low < points) & (points < high)]
    heights = np.nan_to_num(function(points[None])[0])
    if heights.any():
        points, heights = points[heights != 0], heights[heights != 0]
    changes = np.flatnonzero(np.diff(np.sign(heights)))
    if len(changes) > 1:
        raise InputError(f"the equation for {name} has several roots on this sample; narrow it with where=")
    if len(points) < 2:
        return (low + high) / 2, (high - low) / 2, np.nan
    left = changes[0] if len(changes) else len(points) // 2 - 1
    (first, last), (before, after) = points[left : left + 2].tolist(), heights[left : left + 2].tolist()
    return (first + last) / 2, (last - first) / 2, (after - before) / (last - first)


def _crossing(
    function: Callable[[float], float], start: float, step: float, ends: tuple, name: str, accuracy: float = 1e-15
) -> float:
    left = right = start
    for _ in range(_MOST_DOUBLINGS):
        left, right = max(left - step, (left + ends[0]) / 2), min(right + step, (right + ends[1]) / 2)
        if function(left) * function(right) < 0:
            found = brentq(function, left, right, xtol=accuracy * (right - left), maxiter=400)
            if abs(function(found)) <= _POLE * max(abs(function(left)), abs(function(right))):
                return found
            break
        step *= 2
    raise InputError(f"the equation for {name} has no root on this sample")
