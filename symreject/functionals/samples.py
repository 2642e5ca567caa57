"""A weighted sample as a law: averages, quantiles and densities under it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import ndtri

from symreject.errors import InputError
from symreject.formula.observations import Draw

Array = Any
_EXTREMES = 10


@dataclass(frozen=True)
class Sample:
    """Observations as the rows of `columns` (one row for each coordinate), with their groups and weights."""

    columns: Array
    groups: Array | None = None
    # They sum to 1. None means equal.
    given_weights: Array | None = None
    # The sample that clean draws come from, if this one is contaminated.
    clean: "Sample | None" = None

    def __len__(self) -> int:
        return self.columns.shape[1]

    @cached_property
    def weights(self) -> Array:
        return np.broadcast_to(1 / len(self), len(self)) if self.given_weights is None else self.given_weights

    def share_of_mean(self, values: Array, rows: slice) -> Array:
        """The weighted sum along the last axis of the values, which belong to these rows."""
        # Unlike `@`, einsum wakes no threads, which would cost more than they save on sums this short.
        if self.given_weights is not None:
            return np.einsum("...i,i->...", values, self.weights[rows])
        if values.dtype == bool:
            return np.count_nonzero(values, axis=-1 if values.ndim > 1 else None) / len(self)
        return np.einsum("...i->...", values) / len(self)

    @cached_property
    def _by_group(self) -> dict[int, "Sample"]:
        found = {}
        for group in np.unique(np.asarray(self.groups)):
            rows = self.groups == group
            weights = None if self.given_weights is None else self.weights[rows] / self.weights[rows].sum()
            found[int(group)] = Sample(self.columns[:, rows], None, weights)
        return found

    def of(self, draw: Draw) -> "Sample":
        """The rows that a draw comes from."""
        whole = self.clean if draw.clean and self.clean is not None else self
        if draw.group and (whole.groups is None or draw.group not in whole._by_group):
            raise InputError(f"the functional speaks of group {draw.group}, and `groups` gives no row to it")
        return whole._by_group[draw.group] if draw.group else whole

    def prior(self, group: int, clean: bool) -> float:
        whole = self.of(Draw(0, clean))
        whole.of(Draw(group))
        return float(whole.weights @ (whole.groups == group))

    def column(self, coordinate: int) -> Array:
        return self.columns[max(coordinate, 1) - 1]

    def with_point(self, point: list[float], shares: dict[int, float], epsilon: float, within: bool) -> "Sample":
        """Contaminated as in `Contaminated`."""
        kept = np.where(self.groups == next(iter(shares)), 1 - epsilon, 1) if within else 1 - epsilon
        added = {group: self.prior(group, False) for group in shares} if within else shares or {0: 1.0}
        columns = np.column_stack([self.columns, *[point] * len(added)])
        weights = np.concatenate([self.weights * kept, epsilon * np.array([*added.values()])])
        return Sample(columns, np.concatenate([self.groups, [*added]]), weights, self)

    @cached_property
    def _special_rows(self) -> Array:
        """The heavy rows, the first of each group, and the most extreme row in each stretch of each column."""
        found = [] if self.given_weights is None else [np.flatnonzero(self.weights > 2 / len(self))]
        for start, stop in pairwise(np.linspace(0, len(self), _EXTREMES + 1, dtype=int)):
            block = self.columns[:, start:stop]
            found += [start + block.argmin(axis=1), start + block.argmax(axis=1)]
        for group in () if self.groups is None else np.flatnonzero(np.bincount(self.groups)):
            found.append(np.flatnonzero(self.groups == group)[:_EXTREMES])
        return np.unique(np.concatenate(found))

    def thinned(self, size: int) -> "Sample":
        """About `size` rows that stand for all. The extreme and the heavy ones keep their own weights."""
        if len(self) <= size:
            return self
        own = self._special_rows
        drawn = np.random.default_rng(0).integers(len(self), size=size)
        drawn = drawn[~np.isin(drawn, own, kind="sort")]
        rest = self.weights[drawn] * (1 - self.weights[own].sum()) / self.weights[drawn].sum()
        rows, clean = np.concatenate([own, drawn]), self.clean and self.clean.thinned(size)
        groups = None if self.groups is None else self.groups[rows]
        return Sample(self.columns.take(rows, axis=1), groups, np.concatenate([self.weights[own], rest]), clean)

    def quantile(self, values: Array, p: float) -> float:
        """The least of the values, one for each row, that has weight p or more at or below it."""
        # The slack keeps 0.1 × 30 from counting as more than 3.
        if self.given_weights is None:
            rank = max(int(np.ceil(p * len(self) * (1 - 1e-14))) - 1, 0)
            return float(np.partition(values, rank)[rank])
        order = np.argsort(values)
        rank = int(np.searchsorted(np.cumsum(self.weights[order]), p * (1 - 1e-12)))
        return float(values[order[min(rank, len(self) - 1)]])


def window(values: Array, points: Array) -> tuple[Array, Array, Array]:
    """For a density of the values at each point: the ends of an interval around it, and the share of values inside.

    The interval holds a share of the values that Hall and Sheather (1988) chose for standard errors of quantiles,
    so it adapts to the local scale and never reaches outside the data.
    """
    ordered, count = np.sort(values), len(values)
    rank = (np.searchsorted(ordered, points, "left") + np.searchsorted(ordered, points, "right") - 1) / 2
    z = ndtri(np.clip((rank + 0.5) / count, 0.5 / count, 1 - 0.5 / count))
    shape = 1.5 * np.exp(-z * z) / (2 * np.pi) / (2 * z * z + 1)
    reach = np.maximum(count ** (2 / 3) * (ndtri(0.975) ** 2 * shape) ** (1 / 3), 1)
    first, last = (np.clip(end, 0, count - 1).astype(int) for end in (np.floor(rank - reach), np.ceil(rank + reach)))
    low, high = ordered[first], ordered[last]
    between = np.searchsorted(ordered, high, "left") - np.searchsorted(ordered, low, "right")
    if (tied := (low == high) | ((between == 0) & (last - first > 2))).any():
        raise InputError(f"this needs a density, and the data are too heavily tied at {low[tied].flat[0]:g}")
    beyond = (points < low - (high - low)) | (points > high + (high - low))
    return low, high, np.where(beyond, 0, (last - first) / count)
