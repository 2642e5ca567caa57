"""Systems of equations and minimisers as loops: damped Newton steps from many starts."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from symreject.kernels.graph import NAN, Node, call, every, first_of, iterate, select, state, total

STARTS = 96
_MOST_STEPS = 150
Vector = Sequence[Node]


class System(NamedTuple):
    """Functions of the unknowns. With a `goal`, the equations are its gradient and its least value is wanted."""

    size: int
    equations: Callable[[Vector], Vector]
    jacobian: Callable[[Vector], Sequence[Vector]]
    inside: Callable[[Vector], Node]
    goal: Callable[[Vector], Node] | None

    def merit(self, x: Vector) -> Node:
        """What each step must lower; NaN outside the region."""
        return select(self.inside(x), self.goal(x) if self.goal else _dot(*[self.equations(x)] * 2), NAN)

    def step(self, x: Vector, values: Vector, damping: Node | float = 0.0) -> list[Node]:
        """The step of Levenberg and Marquardt against these values of the equations; undamped, Newton's."""
        rows = self.jacobian(x)
        if not self.goal:
            columns = list(zip(*rows, strict=True))
            rows, values = [[_dot(a, b) for b in columns] for a in columns], [_dot(a, values) for a in columns]
        damped = [[h + damping * abs(h) if i == j else h for j, h in enumerate(row)] for i, row in enumerate(rows)]
        return _solved(damped, values)


def _dot(a: Vector, b: Vector) -> Node:
    return total(x * y for x, y in zip(a, b, strict=True))


def _solved(rows: Sequence[Vector], values: Vector) -> list[Node]:
    """Gaussian elimination, which needs no pivoting on a positive definite matrix."""
    if not rows:
        return []
    (pivot, *first), *others = rows
    reduced = [[h - row[0] / pivot * f for h, f in zip(row[1:], first, strict=True)] for row in others]
    rest = _solved(reduced, [v - row[0] / pivot * values[0] for v, row in zip(values[1:], others, strict=True)])
    return [(values[0] - _dot(first, rest)) / pivot, *rest]


def _within(gaps: Vector, x: Vector, scale: Node, tolerance: float) -> Node:
    return every(abs(gap) <= tolerance * (abs(value) + scale) for gap, value in zip(gaps, x, strict=True))


def _descent(system: System, start: Vector, scale: Node) -> tuple[list[Node], Node, Node]:
    """The point reached from a start, its merit, and the test that Newton's method converged there."""
    x = [state("unknown") for _ in start]
    merit, damping, count, settled = map(state, ("merit", "damping", "count", "settled"))
    step = system.step(x, system.equations(x), damping)
    trial = [value - change for value, change in zip(x, step, strict=True)]
    # So close to the end, the merit is mostly rounding.
    undamped = (damping < 1e-5) & ~call("isnan", system.merit(trial))
    better = (system.merit(trial) <= merit) | (undamped & _within(step, x, scale, 1e-6))
    last = iterate(
        {**dict(zip(x, start, strict=True)), merit: system.merit(start), damping: 1e-3, count: 0, settled: 0},
        (settled < 2) & (count < _MOST_STEPS) & (damping < 1e12) & ~call("isnan", merit),
        {old: select(better, new, old) for old, new in zip(x, trial, strict=True)}
        | {
            merit: select(better, system.merit(trial), merit),
            damping: select(better, damping / 16, call("max", 8 * damping, 1e-3)),
            count: count + 1,
            settled: select(undamped & _within(step, x, scale, 1e-10), settled + 1, 0),
        },
    )
    return [last[value] for value in x], last[merit], last[settled] >= 2


def solution(system: System, landmarks: Vector) -> list[Node]:
    """The one solution, or the lowest minimum, that the starts lead to; NaN if there is none or no clear winner."""
    scale = reduce(lambda a, b: call("max", a, b), landmarks) - reduce(lambda a, b: call("min", a, b), landmarks)
    best = [state("best") for _ in range(system.size)]
    count, least, rival = map(state, ("start", "least", "rival"))
    # Multiples of irrational numbers spread the starts evenly over the landmarks.
    turns = [count * (2 ** (1 / (j + 2)) + j * math.e) for j in range(system.size)]
    places = [(turn - call("floor", turn)) * len(landmarks) for turn in turns]
    start = [first_of([place < i + 1 for i in range(len(landmarks))], landmarks) for place in places]
    x, merit, converged = _descent(system, start, scale)
    height = merit if system.goal else select(converged, 0, NAN)
    same = _within([a - b for a, b in zip(x, best, strict=True)], x, scale, 1e-4)
    wins = converged & (height < least)
    beaten = select(same, math.inf, select(wins, least, height))
    last = iterate(
        {**dict.fromkeys(best, NAN), count: 1, least: math.inf, rival: math.inf},
        count <= STARTS,
        {old: select(wins, new, old) for old, new in zip(best, x, strict=True)}
        | {
            count: count + 1,
            least: select(wins, height, least),
            rival: select((beaten < rival) & (converged | (beaten < least)), beaten, rival),
        },
    )
    clear = last[rival] > last[least] + 1e-13 * abs(last[least])
    return [select(clear, last[value], NAN) for value in best]
