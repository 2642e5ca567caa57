"""How well fitted thresholds will do on new rows, and how far they could have come out otherwise."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from symreject.errors import InputError
from symreject.scores.arguments import Floats, Mask
from symreject.scores.intervals import Interval, tail
from symreject.scores.roc import EmpiricalROC
from symreject.scores.rule import REJECT, Rates, ThresholdRule
from symreject.scores.sample import Sample
from symreject.scores.search import Search

_FOLDS = 10
_MOST_REPEATS = 5
_ROWS_WORTH_REPEATING = 20_000
_RISK_DRAWS = 20_000
_OPTIMISM_DRAWS = 50
_BIN_GROWTH = 1.02
_NEAREST_ROWS = 3


@dataclass(frozen=True)
class Outcomes:
    """Sums of the rows' weights, and of their squares, by `[decided, true]`."""

    totals: Floats
    squares: Floats

    @property
    def rates(self) -> Rates:
        """The share of each class that met each decision."""
        return Rates(*(self.totals / self.totals.sum(axis=0)).ravel().tolist())


def held_out_outcomes(search: Search, roc: EmpiricalROC, rng: np.random.Generator) -> Outcomes | None:
    """What becomes of each row under thresholds chosen without it; None if a class has a single row."""
    sample = roc.sample
    if not search.learns:
        rounds = [search.run(roc).actions(sample.scores)]
    elif min(np.count_nonzero(sample.is_positive), np.count_nonzero(~sample.is_positive)) < 2:
        return None
    else:
        repeats = min(_MOST_REPEATS, 1 + _ROWS_WORTH_REPEATING // len(sample))
        try:
            rounds = [_cross_validate(search, sample, rng) for _ in range(repeats)]
        except InputError:  # A grid too coarse to meet the target on some fold.
            return None
    return Outcomes(*np.mean([sample.totals(done, 3) for done in rounds], axis=0))


def _cross_validate(search: Search, sample: Sample, rng: np.random.Generator) -> np.ndarray:
    folds = np.empty(len(sample), np.int8)
    for members in (sample.is_positive, ~sample.is_positive):
        folds[members] = rng.permutation(np.arange(np.count_nonzero(members)) % _FOLDS)
    actions = np.empty(len(sample), np.int8)
    for fold in range(folds.max() + 1):
        held_out = np.flatnonzero(folds == fold)
        rule = search.run(EmpiricalROC(sample.subset(folds != fold)))
        actions[held_out] = rule.actions(sample.scores[held_out])
    return actions


def risk_interval(
    search: Search, roc: EmpiricalROC, outcomes: Outcomes, level: float, rng: np.random.Generator
) -> Interval:
    """Jeffreys' interval for the risk, widened for the luck of the thresholds.

    Half a row is added to every outcome, so that a costly error which the sample happens to lack still widens it.
    """
    beyond = tail(level)
    possible = slice(None if search.may_reject else REJECT)
    typical = outcomes.squares.sum(axis=0) / outcomes.totals.sum(axis=0)
    mean, variance = (outcomes.totals + typical / 2)[possible], (outcomes.squares + typical**2 / 2)[possible]
    shares = rng.gamma(mean**2 / variance, variance / mean, (_RISK_DRAWS, *mean.shape))
    if search.prior is None:
        shares /= shares.sum(axis=(1, 2), keepdims=True)
    else:
        shares *= search.class_weights(roc) / shares.sum(axis=1, keepdims=True)
    losses = search.losses[possible]
    risks = (shares * losses).sum(axis=(1, 2))
    if search.learns:
        risks += rng.normal(0, _spread_of_optimism(search, roc, rng), _RISK_DRAWS)
    return Interval(*np.quantile(risks, [beyond, 1 - beyond]).clip(losses.min(), losses.max()).tolist())


def _spread_of_optimism(search: Search, roc: EmpiricalROC, rng: np.random.Generator) -> float:
    """How much the flattery of fitted thresholds varies from sample to sample. Cross-validation removes only its mean.

    In a resample it is what the refitted rule gains there over the sample's rule, and loses on the sample.
    """
    rule = search.run(roc)

    def lead(other: ThresholdRule, on: EmpiricalROC) -> float:
        return search.risk(rule.rates_on(on), on) - search.risk(other.rates_on(on), on)

    refits = _refits(search, roc.sample, rule, _OPTIMISM_DRAWS, rng)
    optimism = [lead(refitted, resample) - lead(refitted, roc) for resample, refitted in refits]
    return float(np.std(optimism)) if optimism else 0.0


def threshold_intervals(
    search: Search, roc: EmpiricalROC, level: float, resamples: int, rng: np.random.Generator
) -> tuple[Interval, Interval]:
    """Percentile bootstrap intervals for the lower and the upper threshold."""
    beyond = tail(level)
    rule, sample = search.run(roc), roc.sample
    if not search.learns:
        return Interval(rule.lower, rule.lower), Interval(rule.upper, rule.upper)
    rules = [rule, *(refitted for _, refitted in _refits(search, sample, rule, resamples, rng))]
    found = [(each.lower, each.upper) for each in rules]
    lows = np.quantile(found, beyond, axis=0, method="lower")
    highs = np.quantile(found, 1 - beyond, axis=0, method="higher")
    if search.grid is None:
        lows[:] = [_widened(low, sample.scores, sample.is_positive) for low in lows]
        highs[:] = [-_widened(-high, -sample.scores[::-1], ~sample.is_positive[::-1]) for high in highs]
    lower, upper = (Interval(float(low), float(high)) for low, high in zip(lows, highs, strict=True))
    return lower, upper


def _refits(
    search: Search, sample: Sample, rule: ThresholdRule, resamples: int, rng: np.random.Generator
) -> Iterator[tuple[EmpiricalROC, ThresholdRule]]:
    """Each resample that has both classes, with the rule that it leads to. `rule` is the sample's own."""
    bins, rows = _binned(sample, rule)
    for _ in range(resamples):
        # The Poisson bootstrap: each row is drawn once on average, so a bin is drawn `rows` times.
        weights = rng.poisson(rows) * bins.row_weights / rows
        resample = Sample(bins.scores, bins.is_positive, weights).subset(weights > 0)
        if resample.has_both_classes:
            curve = EmpiricalROC(resample)
            try:
                yield curve, search.run(curve)
            except InputError:  # No grid values meet the target on this resample, so it bounds nothing.
                yield curve, ThresholdRule(-np.inf, np.inf)


def _widened(cut: float, scores: Floats, holding: Mask) -> float:
    """The score as many rows under `cut` as the third `holding` row lies above it.

    Only a positive row can hold a cut down, and only a negative one can hold it up. A resample has no such
    rows beyond the sample's own, so where they are sparse the bootstrap alone stops short.
    """
    above = np.count_nonzero(scores > cut)
    if above == len(scores):
        return -np.inf
    nearest = np.flatnonzero(holding[:above])[-_NEAREST_ROWS:]
    reach = above - nearest[0] if len(nearest) else 1
    return scores[min(above + reach, len(scores)) - 1]


def _binned(sample: Sample, rule: ThresholdRule) -> tuple[Sample, Floats]:
    """Merge rows into bins that widen with their distance from the thresholds, so that a resample costs
    O(log n) and is still resolved to 2% of that distance. Also gives each bin's effective number of rows."""
    size = len(sample)
    steps = np.append(0, _BIN_GROWTH ** np.arange(np.log(size) / np.log(_BIN_GROWTH) + 1)).astype(np.intp)
    centres = [np.count_nonzero(sample.scores >= cut) for cut in (rule.lower, rule.upper)]
    marks = np.add.outer(centres, np.concatenate([-steps, steps])).clip(0, size - 1)
    floors = np.unique(sample.scores[np.append(marks, size - 1)])[::-1]
    bins = np.repeat(np.arange(len(floors)), sample.rows_down_to(floors))
    totals, squares = sample.totals(bins, len(floors)).reshape(2, -1)
    merged = Sample(np.repeat(floors, 2), np.tile([True, False], len(floors)), totals)
    occupied = squares > 0
    return merged.subset(occupied), totals[occupied] ** 2 / squares[occupied]
