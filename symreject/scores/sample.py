"""Labelled scores, sorted once so that subsets and resamples need no sorting."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from symreject.errors import InputError
from symreject.scores import arguments
from symreject.scores.arguments import Floats, Indices, Mask
from symreject.scores.labels import Labels


@dataclass(frozen=True)
class Sample:
    """Rows in order of falling score. `weights` are positive, or None for all alike."""

    scores: Floats
    is_positive: Mask
    weights: Floats | None = None

    @classmethod
    def of(cls, labels: Labels, scores: Any, sample_weight: Any = None) -> Self:
        """Check and sort the rows. Those of weight zero are left out."""
        values, is_positive = arguments.numbers(scores, "scores"), labels.is_positive
        arguments.require_length(values, "scores", len(is_positive), "labels")
        if sample_weight is None:
            return cls(*_sort_by_class(values, is_positive))
        weights = arguments.weights(sample_weight, len(values))
        order, ranked = _sort_with_order(values)
        sample = cls(ranked, is_positive[order], weights[order])
        if not weights.all():
            sample = sample.subset(sample.row_weights > 0)
        if not sample.has_both_classes:
            name = labels.negative if sample.is_positive[0] else labels.positive
            raise InputError(f"every row labelled {name!r} has a sample_weight of zero, and both classes are needed")
        return sample

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def has_both_classes(self) -> bool:
        """Whether there is a positive row and a negative one."""
        return bool(self.is_positive.any() and not self.is_positive.all())

    @property
    def are_probabilities(self) -> bool:
        """Whether every score lies in [0, 1]."""
        return bool(self.scores[0] <= 1 and self.scores[-1] >= 0)

    @property
    def row_weights(self) -> Floats:
        """The weights, as an array even if they are all alike."""
        return np.ones(len(self)) if self.weights is None else self.weights

    def subset(self, keep: Mask) -> Self:
        """The rows where `keep` is true."""
        rows = np.flatnonzero(keep)
        return type(self)(
            self.scores[rows], self.is_positive[rows], None if self.weights is None else self.weights[rows]
        )

    def rows_down_to(self, floors: Floats) -> Indices:
        """For falling `floors`, how many rows reach each one and not the one before."""
        return np.diff(len(self) - np.searchsorted(self.scores[::-1], floors), prepend=0)

    def totals(self, groups: Any, size: int) -> Floats:
        """`totals[0 or 1, group, class]`: the sum of the weights or of their squares, for `groups` below `size`."""
        cells = 2 * np.asarray(groups, np.intp) + ~self.is_positive
        sums = np.bincount(cells, self.weights, 2 * size)
        squares = sums if self.weights is None else np.bincount(cells, self.weights**2, 2 * size)
        return np.array([sums, squares], np.float64).reshape(2, size, 2)


def _sort_by_class(scores: Floats, is_positive: Mask) -> tuple[Floats, Mask]:
    # Sorting values is vectorised, and several times faster than sorting indices. So each class is sorted
    # alone, and the stable sort, which looks for runs, is left with a single merge.
    positives = np.count_nonzero(is_positive)
    runs = np.empty(len(scores))
    for run, members in ((runs[:positives], is_positive), (runs[positives:], ~is_positive)):
        np.take(scores, np.flatnonzero(members), out=run, mode="clip")
        run.sort()
    order = np.argsort(runs, kind="stable")[::-1]
    return runs[order], order < positives


def _sort_with_order(scores: Floats) -> tuple[Indices, Floats]:
    """The order of falling score, and the scores in it."""
    # Each row's index rides in the last bits of its score through the fast sort of values. That leaves
    # out of order only scores which agree in all other bits, and the stable sort is quick to mend those.
    index_bits = (1 << len(scores).bit_length()) - 1
    largest = np.finfo(np.float64).max
    tagged = scores.clip(-largest, largest).view(np.int64)
    tagged &= ~index_bits
    tagged |= np.arange(len(scores))
    tagged.view(np.float64).sort()
    tagged &= index_bits
    nearly_sorted = scores[tagged]
    mended = np.argsort(nearly_sorted, kind="stable")[::-1]
    return tagged[mended], nearly_sorted[mended]
