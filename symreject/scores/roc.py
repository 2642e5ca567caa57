"""The ROC curve of a sample of scores."""

from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symreject.scores.arguments import Floats, Indices
from symreject.scores.hull import upper_hull
from symreject.scores.intervals import Interval, logit_interval, wilson_interval
from symreject.scores.labels import split_labels
from symreject.scores.sample import Sample

_LARGEST = np.finfo(np.float64).max


def empirical_roc(labels: Any, scores: Any, *, positive: Any = None, sample_weight: Any = None) -> "EmpiricalROC":
    """The ROC curve of `scores`, where a high score speaks for the label `positive`.

    `positive` must be given, and the scores are never flipped. Ties and infinite scores are welcome.
    Labels that differ only in case or spacing are one label, and `notes` says so.

    >>> empirical_roc([0, 1, 0, 1], [0.2, 0.5, 0.5, 0.9], positive=1).auc
    0.875
    """
    classes = split_labels(labels, positive)
    return EmpiricalROC(Sample.of(classes, scores, sample_weight), classes.notes)


class EmpiricalROC:
    """One point for each distinct score, after (0, 0).

    Point i calls a row positive if its score is at least `thresholds[i]`. The first threshold is `inf`,
    and stands for "never positive" even when a score is infinite.
    """

    def __init__(self, sample: Sample, notes: tuple[str, ...] = ()) -> None:
        self.sample = sample
        self.notes = notes
        scores = sample.scores
        ends_a_tie = np.concatenate([[True], scores[1:] != scores[:-1], [True]])
        points = slice(None) if ends_a_tie.all() else np.flatnonzero(ends_a_tie)
        self.thresholds: Floats = np.concatenate([[np.inf], scores])[points]
        self._positives = _running_total(sample.is_positive, sample.weights)[points]
        self._negatives = _running_total(~sample.is_positive, sample.weights)[points]

    def __repr__(self) -> str:
        return f"EmpiricalROC(rows={len(self.sample)}, points={len(self.thresholds)}, auc={self.auc:.6g})"

    @cached_property
    def tpr(self) -> Floats:
        """The true positive rate at each point."""
        return self._positives / self._positives[-1]

    @cached_property
    def fpr(self) -> Floats:
        """The false positive rate at each point."""
        return self._negatives / self._negatives[-1]

    @property
    def class_totals(self) -> Floats:
        """The weight of the positive rows, and of the negative ones."""
        return np.array([self._positives[-1], self._negatives[-1]], np.float64)

    @cached_property
    def positive_share(self) -> Fraction:
        """The weight of the positive rows, as a share of all."""
        (a, b), (c, d) = self._positives.item(-1).as_integer_ratio(), self._negatives.item(-1).as_integer_ratio()
        return Fraction(a * d, a * d + b * c)

    @cached_property
    def auc(self) -> float:
        """The chance that a positive outscores a negative, a tie counting one half."""
        return _area(self._negatives, self._positives)

    def auc_interval(self, level: float = 0.95) -> Interval:
        """A confidence interval for the AUC, from DeLong's variance on the logit scale."""
        sample = self.sample
        points = np.concatenate([[0], np.cumsum(sample.scores[1:] != sample.scores[:-1])])
        size = len(self.thresholds) - 1
        squares = sample.totals(points, size)[1].T
        totals = self.class_totals
        rows = totals**2 / squares.sum(axis=1)
        # For each score: the share of the other class that a positive beats, and that beats a negative.
        placements = np.array([2 - self.fpr[1:] - self.fpr[:-1], self.tpr[1:] + self.tpr[:-1]]) / 2
        spread = (squares * (placements - self.auc) ** 2).sum(axis=1) / totals**2
        if min(rows) < 2 or spread.sum() < 1e-28 or not 0 < self.auc < 1:
            # No spread to go by, but the variance never exceeds auc (1 - auc) / min(rows).
            return wilson_interval(self.auc, min(rows), level)
        return logit_interval(self.auc, float(spread @ (rows / (rows - 1))), level)

    @cached_property
    def hull_indices(self) -> Indices:
        """Which points are the vertices of the convex hull."""
        return upper_hull(self._negatives, self._positives)

    @property
    def hull(self) -> Floats:
        """The vertices of the convex hull from (0, 0) to (1, 1), one (fpr, tpr) in each row."""
        tpr, fpr = self.rates_at(self.hull_indices)
        return np.column_stack([fpr, tpr])

    @property
    def hull_auc(self) -> float:
        """The area under the convex hull."""
        return _area(self._negatives[self.hull_indices], self._positives[self.hull_indices])

    def edge_posterior(self, edge: int, prior: Fraction) -> tuple[int, int]:
        """The share of positives along an edge of the hull, under `prior`: an exact ratio that is not reduced."""
        start, end = self.hull_indices[edge : edge + 2].tolist()
        rise, run = _exact_share(self._positives, start, end), _exact_share(self._negatives, start, end)
        positive = prior.numerator * rise[0] * run[1]
        return positive, positive + (prior.denominator - prior.numerator) * run[0] * rise[1]

    def rates_at(self, points: Any) -> Floats:
        """(tpr, fpr) at the given indices."""
        return np.array([total[points] / total[-1] for total in (self._positives, self._negatives)])

    def point_of(self, threshold: Any, *, strict: bool = False) -> Any:
        """The index of the point that takes the scores from `threshold` up, or above it if `strict`."""
        rising = self.thresholds[:0:-1]
        below = np.searchsorted(rising, threshold, side="right" if strict else "left")
        # An infinite threshold takes all scores or none, infinite ones included.
        return np.where(np.isinf(threshold), np.less(threshold, 0) * len(rising), len(rising) - below)

    def cuts(self, points: Indices) -> tuple[Floats, Floats]:
        """Thresholds halfway between the scores that `points` take and those that they leave.

        The first serves `score <= cut` and the second `score >= cut`. They differ only where no double
        lies between the two scores.
        """
        last = len(self.thresholds) - 1
        taken, left = self.thresholds[points], self.thresholds[np.minimum(points + 1, last)]
        with np.errstate(invalid="ignore", over="ignore"):
            top = np.where(taken == np.inf, left + 2 * np.maximum(1, abs(left)), taken)
            bottom = np.where(left == -np.inf, taken - 2 * np.maximum(1, abs(taken)), left)
            middle = np.minimum(np.maximum(top / 2 + bottom / 2, -_LARGEST), _LARGEST)
        middle[np.isnan(middle)] = 0
        both = np.array([np.where(middle >= taken, left, middle), np.where(middle <= left, taken, middle)])
        both[:, points == last], both[:, points == 0] = -np.inf, np.inf
        return both[0], both[1]


def _running_total(members: NDArray[np.bool_], weights: Floats | None) -> NDArray[Any]:
    """The weight of `members` among the first 0, 1, 2, ... rows; exact counts if there are no weights."""
    counts = np.int32 if len(members) < 2**30 else np.int64
    total = np.zeros(len(members) + 1, counts if weights is None else np.float64)
    total[1:] = members if weights is None else members * weights
    return np.cumsum(total, out=total, dtype=total.dtype)


def _area(x: NDArray[Any], y: NDArray[Any]) -> float:
    twice = np.einsum("i,i", np.diff(x), y[1:] + y[:-1], dtype=np.result_type(x, np.int64))
    return min(1.0, twice.item() / (2 * x[-1].item() * y[-1].item()))


def _exact_share(total: NDArray[Any], start: int, end: int) -> tuple[int, int]:
    """What a running total gains between two points, over its last value. `Fraction` would be slow to reduce it."""
    (a, b), (c, d) = (total.item(end) - total.item(start)).as_integer_ratio(), total.item(-1).as_integer_ratio()
    return a * d, b * c
