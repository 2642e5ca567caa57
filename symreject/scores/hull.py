"""The convex hull of an ROC curve."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from symreject.scores.arguments import Indices

# For this many points a loop in Python is quicker than passes over arrays.
_FEW = 128


def upper_hull(x: NDArray[Any], y: NDArray[Any]) -> Indices:
    """Indices of the vertices of the least concave curve over a path on which neither x nor y falls.

    It takes linear time, and is exact on counts. Points on an edge are not vertices.
    """
    points = _corners(x, y)
    while len(points) > _FEW:
        # A point on or under the chord of its neighbours is no vertex; all such go at once.
        dx, dy = (np.diff(axis[points].astype(np.result_type(axis, np.int64))) for axis in (x, y))
        turns = np.concatenate([[True], dy[:-1] * dx[1:] > dy[1:] * dx[:-1], [True]])
        before, points = len(points), points[np.flatnonzero(turns)]
        if len(points) == before:
            return points
        if len(points) > 0.9 * before:
            break
    return points[_monotone_chain(x[points].tolist(), y[points].tolist())]


def _corners(x: NDArray[Any], y: NDArray[Any]) -> Indices:
    """Both ends, and the points that the path reaches by rising and leaves by moving right."""
    (tops,) = (x[1:] > x[:-1]).nonzero()
    heights = np.concatenate([y[:1], y[tops]])
    (rises,) = (heights[1:] > heights[:-1]).nonzero()
    return np.concatenate([[0], tops[rises], [len(x) - 1]])


def _monotone_chain(x: list[Any], y: list[Any]) -> list[int]:
    chain = [0]
    for new in range(1, len(x)):
        right, top, last = x[new], y[new], chain[-1]
        while last:
            before = chain[-2]
            if (y[last] - y[before]) * (right - x[last]) > (top - y[last]) * (x[last] - x[before]):
                break
            chain.pop()
            last = before
        chain.append(new)
    return chain
