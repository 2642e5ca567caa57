"""A numerical look for a second root of an equation that should have one."""

from collections.abc import Iterable

import sympy as sp
from flint import arb

from symreject.formula.balls import Evaluator, NoValue, sign
from symreject.formula.nodes import Binder, Root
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
    for side in (-1, 1):
        points = float(root) + np.array([*(side * offsets), *marks[side * marks > offsets[0]]])
        points = points[(rough(node.lower) < points) & (points < rough(node.upper))]
        heights = np.nan_to_num(np.broadcast_to(program(points, *map(rough, constants))[0], points.shape))
        if len(points) and abs(heights[0]) < 1e-14 and certain_sign(points[0]) == 0:
            return min(float(root), points[0]), max(float(root), points[0])
        suspects = sorted(points[pick(heights)] for pick in (np.argmin, np.argmax)) if len(points) else []
        if {*map(certain_sign, suspects)} == {1, -1}:
            return suspects[0], suspects[1]
    return None
