"""A numerical look for a second root of an equation, or for a point far off that beats a minimiser."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import product

import sympy as sp
from flint import arb

from symreject.formula.balls import Evaluator, NoValue, sign
from symreject.formula.nodes import Binder, Integral, Root
from symreject.formula.populations import Total
from symreject.formula.solution import Solution
from symreject.formula.trees import subterms


def second_crossing(
    node: Root, root: arb, landmarks: Iterable[sp.Expr], evaluator: Evaluator
) -> tuple[float, float] | None:
    """The ends of a stretch with another root: one of opposite signs on one side of `root`, or one of zeros beside it.

    They are sought on the scale of the landmarks and beyond.
    """
    import numpy as np

    from symreject.formula.doubles import Program

    def rough(expr: sp.Expr) -> float:
        return float(evaluator.ball(expr))

    def certain_sign(point: float) -> int | None:
        try:
            return sign(evaluator.at({node.variable: arb(point)}).ball(node.body))
        except NoValue:
            return None

    known = set(evaluator.point)
    marks = np.array([rough(mark) for mark in landmarks if mark.free_symbols <= known] or [0.0, 1.0]) - float(root)
    offsets = (np.ptp(marks) or 1.0) * np.geomspace(1e-3, 10, 40)
    constants = [*known, *(n for n in subterms(node.body) if isinstance(n, Binder) and n.free_symbols <= known)]
    program = Program([node.body], [node.variable, *constants])
    for side, reach in product((-1, 1), (1, 1e4, 1e8)):
        points = float(root) + np.array([*(side * reach * offsets), *marks[side * marks > offsets[0]]])
        points = points[(rough(node.lower) < points) & (points < rough(node.upper))]
        heights = np.nan_to_num(np.broadcast_to(program(points, *map(rough, constants))[0], points.shape))
        if reach == 1 and len(points) and abs(heights[0]) < 1e-14 and certain_sign(points[0]) == 0:
            return min(float(root), points[0]), max(float(root), points[0])
        suspects = sorted(points[pick(heights)] for pick in (np.argmin, np.argmax)) if len(points) else []
        if suspects and heights.min() < 0 < heights.max() and {*map(certain_sign, suspects)} == {1, -1}:
            return suspects[0], suspects[1]
    return None


def lower_point(node: Solution, evaluator: Evaluator) -> list[float] | None:
    """A point along an axis, beyond the reach of the search, at which a closed-form objective is lower."""
    if not node.minimises or node.goal.has(Integral, Total):
        return None
    best = {unknown: evaluator.ball(each).mid() for unknown, each in zip(node.unknowns, node.siblings, strict=True)}
    for unknown, side, power in product(best, (-1, 1), (3, 6, 12)):
        point = best | {unknown: best[unknown] + side * (1 + abs(best[unknown])) * 10**power}
        there = evaluator.at(point)
        with suppress(NoValue):
            if there.holds(node.region) and there.ball(node.goal) < evaluator.at(best).ball(node.goal):
                return [*map(float, point.values())]
    return None
