"""Where Chow's rule and the ROC rule part ways, and what the rows there say about the probabilities."""

from dataclasses import dataclass

import numpy as np

from symreject.scores.intervals import Interval, wilson_interval
from symreject.scores.rule import DECISIONS
from symreject.scores.thresholds import FittedThresholds


@dataclass(frozen=True)
class Disagreement:
    """A range of scores that the two rules decide differently."""

    lowest: float
    highest: float
    rows: int
    chow: str
    roc: str
    predicted: float
    """The mean probability of a positive, by the scores."""
    observed: float
    """The share of positives, under the priors in use."""
    interval: Interval
    """Wilson's interval for `observed`. It takes no account of the data having chosen the range."""


def disagreements(chow: FittedThresholds, roc: FittedThresholds, level: float = 0.95) -> list[Disagreement]:
    """The calibration of the scores wherever two rules fitted to the same rows differ, by rising score."""
    sample = chow.roc.sample
    first, second = chow.rule.actions(sample.scores), roc.rule.actions(sample.scores)
    pairs = len(DECISIONS) * first + second
    edges = np.flatnonzero(np.diff(pairs, prepend=-1, append=-1))
    weights, posteriors = chow.row_weights(), chow.posteriors()
    found = []
    for start, stop in zip(edges[-2::-1], edges[:0:-1], strict=True):
        if first[start] != second[start]:
            share = weights[start:stop] / weights[start:stop].sum()
            observed = min(1.0, float(share @ sample.is_positive[start:stop]))
            found.append(
                Disagreement(
                    lowest=float(sample.scores[stop - 1]),
                    highest=float(sample.scores[start]),
                    rows=int(stop - start),
                    chow=DECISIONS[first[start]],
                    roc=DECISIONS[second[start]],
                    predicted=float(share @ posteriors[start:stop]),
                    observed=observed,
                    interval=wilson_interval(observed, 1 / (share @ share), level),
                )
            )
    return found
