"""Balls around a `Solution`: a global search in doubles, Newton's method, then Krawczyk's test.

The test certifies a solution of the equations inside the ball. That no other point does as well is only what
the search found.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from itertools import product
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, arb_mat, ctx, fmpq

from symreject.formula import searching
from symreject.formula.balls import Evaluator, Imprecise, NoValue, Unsupported
from symreject.formula.doubles import Program
from symreject.formula.nodes import Integral
from symreject.formula.pieces import BRANCHING, branches
from symreject.formula.slopes import slope
from symreject.formula.solution import Problem, Solution
from symreject.formula.trees import build, comparisons, substitute, subterms, transform

# After so many steps each must be shorter than the last, as it is even where the Jacobian is nearly singular.
_FREE_NEWTON_STEPS = 20
_MOST_KINKS = 3


def enclose_solution(problem: Problem, parameters: sp.Tuple, evaluator: Evaluator) -> list[arb]:
    """The values of all the unknowns, at the evaluator's point."""
    symbols = sorted(parameters.free_symbols, key=sp.default_sort_key)
    point = tuple((symbol, evaluator(symbol)) for symbol in symbols)
    if all(isinstance(value, fmpq) for _, value in point):
        # SymPy asks at many slightly different precisions.
        known = _known(problem, parameters, point)
        for (bits, rigorous), balls in known.items():
            if bits >= ctx.prec and rigorous >= evaluator.rigorous:
                return balls
        with ctx.workprec(-(-ctx.prec // 64) * 64):
            start = known[max(known)] if known else None
            found = _solver(problem).solve(parameters, Evaluator(dict(point), rigorous=evaluator.rigorous), start)
            known[ctx.prec, evaluator.rigorous] = found
        return found
    return _solver(problem).solve(parameters, evaluator)


def candidates(solution: Solution, evaluator: Evaluator) -> list[tuple[float, np.ndarray]]:
    """What the search in doubles finds, as (value of the goal, point), the best first."""
    problem, parameters = solution.sealed
    return _searched(problem, tuple(float(evaluator.ball(value)) for value in parameters))[0]


@lru_cache(maxsize=1024)
def _known(problem: Problem, parameters: sp.Tuple, point: tuple) -> dict[tuple[int, bool], list[arb]]:
    """The solutions found so far, by precision and rigour."""
    return {}


@lru_cache(maxsize=1024)
def _searched(problem: Problem, constants: tuple[float, ...]) -> tuple[list[tuple[float, np.ndarray]], np.ndarray]:
    landmarks = np.array(Program(problem.landmarks, problem.parameters)(*constants), dtype=float)
    landmarks = landmarks[np.isfinite(landmarks)]

    def function(points: np.ndarray) -> np.ndarray:
        inside, *values = np.broadcast_arrays(*_solver(problem).rough(*constants, *points), points[0])[:-1]
        return np.where(inside, values[0] if problem.minimises else values, np.nan)

    search = searching.minima if problem.minimises else searching.zeros
    return search(function, len(problem.unknowns), landmarks), landmarks


class _Solver:
    """What does not depend on the values of the parameters."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.unknowns = problem, problem.unknowns
        inputs = [*problem.parameters, *problem.unknowns]
        goals = [problem.goal] if problem.minimises else list(problem.goal)
        self.rough = Program([problem.region, *goals], inputs)
        self.written_out = transform(sp.Tuple(*goals), self._as_cases)
        tests = (case[1] for node in subterms(self.written_out) if isinstance(node, sp.Piecewise) for case in node.args)
        found = {
            s for test in tests for s in comparisons(test) if s.has(*self.unknowns) and s.free_symbols <= {*inputs}
        }
        self.switches = sorted(found, key=sp.default_sort_key)
        self.gaps = Program([s.lhs - s.rhs for s in self.switches], inputs)

    def _as_cases(self, node: sp.Basic) -> sp.Basic:
        moves = isinstance(node, BRANCHING) and node.has(*self.unknowns)
        return build(sp.Piecewise, *branches(node)) if moves else node

    def solve(self, parameters: sp.Tuple, evaluator: Evaluator, earlier: list[arb] | None = None) -> list[arb]:
        values = dict(zip(self.problem.parameters, map(evaluator, parameters), strict=True))
        fixed = Evaluator(values, rigorous=evaluator.rigorous)
        constants = tuple(float(arb(value)) for value in values.values())
        rough, landmarks = _searched(self.problem, constants)
        found: list[list[arb]] = []
        for start in self._best([point for _, point in rough], fixed):
            found += self._polished(fixed, constants, start, searching.resolution(start, landmarks), earlier)
        if self.problem.minimises and not all(_coincide(point, found[0]) for point in found):
            goals = [self._at(fixed, point).ball(self.problem.goal) for point in found]
            found = [point for point, goal in zip(found, goals, strict=True) if not any(g < goal for g in goals)]
        if not found:
            raise Imprecise(f"no isolated {'minimum' if self.problem.minimises else 'solution'} was found")
        if self.problem.minimises and self.problem.goal.has(Integral):
            # The gradient can have a zero where the objective is infinite, as that of E|X - t| has at Cauchy's law.
            with ctx.workprec(64):
                self._at(Evaluator(values, rigorous=False), [v.mid() for v in found[0]]).ball(self.problem.goal)
        for point in found:
            if not _coincide(point, found[0]):
                both = (tuple(float(f"{float(value):.6g}") for value in p) for p in (found[0], point))
                raise Imprecise("the solution is not unique: {} and {} do equally well".format(*both))
        return [reduce(arb.union, values) for values in zip(*found, strict=True)]

    def _best(self, points: list[np.ndarray], fixed: Evaluator) -> list[np.ndarray]:
        """The rough minima that may be the lowest. Doubles can lose too many digits to rank them."""
        if len(points) < 2 or not self.problem.minimises:
            return points
        goals = [self._at(fixed, [*map(arb, point)]).ball(self.problem.goal) for point in points]
        beaten = (any(other + 1e-9 * abs(other) < goal for other in goals) for goal in goals)
        return [point for point, is_beaten in zip(points, beaten, strict=True) if not is_beaten]

    def _at(self, fixed: Evaluator, point: Sequence[arb]) -> Evaluator:
        return fixed.at(dict(zip(self.unknowns, point, strict=True)))

    def _polished(
        self, fixed: Evaluator, constants: tuple, start: np.ndarray, blur: np.ndarray, earlier: list[arb] | None
    ) -> Iterator[list[arb]]:
        """The solutions near a rough one: on each smooth branch that meets there, and on the kinks between them."""
        around = start[:, None] + 10 * np.hstack([np.diag(blur), -np.diag(blur)])
        signs = [np.sign(np.broadcast_to(gap, around[0].shape)) for gap in self.gaps(*constants, *around)]
        if earlier and (np.abs(np.array([*map(float, earlier)]) - start) < 10 * blur).all():
            start = np.array([value.mid() for value in earlier])
        fewest_kinks = len(signs)
        for sides, kinks in sorted(self._branches(signs), key=lambda branch: len(branch[1])):
            # A minimum just beside a kink is lower than the best point on it.
            if len(kinks) > fewest_kinks:
                return
            system = _system(self.problem, tuple(sides), tuple(kinks))
            try:
                point = system.solve(fixed, [*start, *(0 for _ in kinks)], blur)[: len(start)]
                there = self._at(fixed, point)
                crossed = (there.ball(s.lhs - s.rhs) * side < 0 for s, side in zip(self.switches, sides, strict=True))
                if there.holds(self.problem.region) and not any(crossed):
                    fewest_kinks = len(kinks)
                    yield point
            except Unsupported:
                raise
            except NoValue:
                continue

    def _branches(self, signs: list[np.ndarray]) -> Iterator[tuple[list[int], list[int]]]:
        """The side of every switch, and the switches to stay on. Those that vanish together are taken together."""
        patterns = [tuple(s * (s[s != 0][:1].sum() or 1)) if len(set(s)) > 1 else None for s in signs]
        near = list(dict.fromkeys(pattern for pattern in patterns if pattern))[:_MOST_KINKS]
        for choice in product((1, -1, 0) if self.problem.minimises else (1, -1), repeat=len(near)):
            chosen = {pattern: side or 1 for pattern, side in zip(near, choice, strict=True)}
            sides = [
                int(chosen[p] * np.sign(s @ p)) if p in chosen else int(np.nan_to_num(s[0]))
                for s, p in zip(signs, patterns, strict=True)
            ]
            yield sides, [patterns.index(p) for p, side in zip(near, choice, strict=True) if not side]


def _coincide(first: list[arb], second: list[arb]) -> bool:
    return all(a.overlaps(b) for a, b in zip(first, second, strict=True))


_solver = lru_cache(maxsize=128)(_Solver)


class _System:
    """Smooth equations for one branch of a problem, with a Lagrange multiplier for each kink that is kept to."""

    def __init__(self, problem: Problem, sides: tuple[int, ...], kinks: tuple[int, ...]) -> None:
        solver = _solver(problem)
        truths = {switch: switch.func(side, 0) for switch, side in zip(solver.switches, sides, strict=True)}
        self.equations = list(substitute(solver.written_out, truths))
        multipliers = [sp.Dummy(real=True) for _ in kinks]
        self.unknowns, self.is_hessian = [*problem.unknowns, *multipliers], problem.minimises and not kinks
        if problem.minimises:
            gaps = [substitute(solver.switches[i].lhs - solver.switches[i].rhs, truths) for i in kinks]
            lagrangian = self.equations[0] + sum(m * gap for m, gap in zip(multipliers, gaps, strict=True))
            self.equations = [slope(lagrangian, unknown) for unknown in self.unknowns]
        self.jacobian = [[slope(equation, unknown) for unknown in self.unknowns] for equation in self.equations]

    def _values(self, fixed: Evaluator, point: arb_mat, rows: list[list[sp.Expr]]) -> arb_mat:
        there = fixed.at(dict(zip(self.unknowns, point.entries(), strict=True)))
        return arb_mat([[there.ball(entry) for entry in row] for row in rows])

    def solve(self, fixed: Evaluator, start: list[Any], blur: np.ndarray) -> list[arb]:
        point, column = arb_mat([[arb(value)] for value in start]), [[equation] for equation in self.equations]
        floor = arb(float(blur.min()))
        inverse, last = None, arb.pos_inf()
        for count in range(_FREE_NEWTON_STEPS + 2 * ctx.prec):
            inverse = self._inverse(fixed, point) if inverse is None else inverse
            step = inverse * self._values(fixed, point, column)
            noise = [(abs(value) + floor) * arb(2) ** (8 - ctx.prec) for value in point.entries()]
            if all(abs(s.mid()) <= 2 * s.rad() + n for s, n in zip(step.entries(), noise, strict=True)):
                reach = max((8 * (abs(s) + n)).upper() for s, n in zip(step.entries(), noise, strict=True))
                return self._enclosed(fixed, point, inverse, step, reach)
            point, length = (point - step).mid(), max(abs(entry.mid()) for entry in step.entries())
            if count > _FREE_NEWTON_STEPS and not length < 0.8 * last:
                break
            # Once the steps shrink fast, the old Jacobian gains nearly as many digits as a new one, and costs nothing.
            if length > floor * arb(2) ** (-ctx.prec // 4) or length > last / 1000:
                inverse = None
            last = length
        raise Imprecise("Newton's method did not converge")

    def _inverse(self, fixed: Evaluator, point: arb_mat) -> arb_mat:
        jacobian = self._values(fixed, point, self.jacobian)
        rows = jacobian.tolist()
        minors = (arb_mat([row[:size] for row in rows[:size]]).det() for size in range(1, len(rows) + 1))
        if self.is_hessian and any(minor < 0 for minor in minors):
            raise Imprecise("the objective curves downwards")
        try:
            return jacobian.inv().mid()
        except ZeroDivisionError as error:
            raise Imprecise("the Jacobian is singular") from error

    def _enclosed(self, fixed: Evaluator, point: arb_mat, inverse: arb_mat, step: arb_mat, reach: arb) -> list[arb]:
        size = len(self.unknowns)
        spread = arb_mat([[arb(0, reach)]] * size)
        box = point + spread
        if fixed.rigorous:
            identity = arb_mat(np.eye(size, dtype=int).tolist())
            image = (identity - inverse * self._values(fixed, box, self.jacobian)) * spread - step
            if not all(abs(entry) < reach for entry in image.entries()):
                raise Imprecise("Krawczyk's test did not certify a solution")
        return box.entries()


_system = lru_cache(maxsize=256)(_System)
