"""A search in doubles for all the low minima of a function, or all the solutions of a system."""

from collections.abc import Callable

import numpy as np

# Takes points as the columns of an array. It gives a value, or a row for each equation; NaN outside the region.
Function = Callable[[np.ndarray], np.ndarray]
_MOST_STARTS = 8
_RANDOM_STARTS = 3000
_MOST_MOVES = 400
# Unknowns such as shapes and rates are not on the scale of the landmarks.
_COMMON = (0, 1e-3, 0.1, 0.5, 1, 2, 10, 1e3, -0.1, -1, -10)


def minima(function: Function, size: int, landmarks: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """Local minima as (value, point), the lowest first."""
    points, radii = _starts(function, size, landmarks)
    found = zip(*_descend(function, points, radii), strict=True) if len(points) else ()
    return _distinct(sorted(found, key=lambda pair: pair[0]), landmarks)


def zeros(function: Function, size: int, landmarks: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """Points where Powell's hybrid method converged, as (0, point)."""
    from scipy.optimize import root

    points, _ = _starts(lambda at: (function(at) ** 2).sum(axis=0), size, landmarks)
    results = [root(lambda at: np.nan_to_num(function(at[:, None])[:, 0], nan=1e30), point) for point in points]
    found = [result for result in results if np.isfinite(function(result.x[:, None])).all()]
    return _distinct([(0.0, r.x) for r in found if r.success or np.abs(r.fun).max() < 1e-13], landmarks)


def resolution(point: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """How far off each coordinate of a point that was found may be."""
    gaps = np.diff(np.unique(landmarks))
    return 1e-5 * (np.median(gaps) if len(gaps) else 1) + 1e-9 * np.abs(point)


def _distinct(found: list[tuple[float, np.ndarray]], landmarks: np.ndarray) -> list[tuple[float, np.ndarray]]:
    kept: list[tuple[float, np.ndarray]] = []
    for value, point in found:
        if not any((np.abs(point - other) < 10 * resolution(point, landmarks)).all() for _, other in kept):
            kept.append((value, point))
    return kept


def _starts(function: Function, size: int, landmarks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest points of a grid, among those that no neighbour beats, and the grid's spacing there."""
    from scipy.ndimage import minimum_filter

    axis = np.unique([*landmarks, *_COMMON])
    if size <= 2:
        places = np.indices([len(axis)] * size).reshape(size, -1)
    else:
        places = np.random.default_rng(0).integers(len(axis), size=(size, _RANDOM_STARTS))
    values = _finite(function, axis[places])
    ranked = np.argsort(values, kind="stable")
    if size <= 2:
        beaten = minimum_filter(values.reshape([len(axis)] * size), size=3, mode="nearest").ravel() < values
        ranked = ranked[np.argsort(beaten[ranked] | np.isinf(values[ranked]), kind="stable")]
    best = places.T[[i for i in ranked[:_MOST_STARTS] if np.isfinite(values[i])]]
    return axis[best], np.gradient(axis)[best]


def _finite(function: Function, points: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        values = np.broadcast_to(function(points), points.shape[1:])
    return np.where(np.isfinite(values), values, np.inf)


def _descend(function: Function, points: np.ndarray, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A pattern search from all the starts at once. It needs no derivative, so it also ends on a kink."""
    count, size = points.shape
    random = np.random.default_rng(0)
    values, reach = _finite(function, points.T), np.ones(count)
    for _ in range(_MOST_MOVES):
        live = np.flatnonzero(reach > 1e-9)
        if not len(live):
            break
        pattern = np.vstack([np.eye(size), -np.eye(size), random.uniform(-1, 1, (6 * size, size))])
        pattern = np.vstack([pattern, pattern / 4])
        trials = points[live, None] + reach[live, None, None] * radii[live, None] * pattern
        found = _finite(function, trials.reshape(-1, size).T).reshape(len(live), -1)
        best = found.argmin(axis=1)
        better = found.min(axis=1) < values[live]
        points[live[better]], values[live[better]] = trials[better, best[better]], found[better, best[better]]
        reach[live] *= np.where(better, np.where(best < len(pattern) / 2, 1.5, 0.4), 0.1)
    return values, points
