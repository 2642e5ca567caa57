"""Choosing two thresholds on an ROC curve, for the least risk or to meet a target."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from numbers import Rational
from typing import Any, Self

import numpy as np

from symreject.errors import InputError, brief
from symreject.reject.crossings import Crossings
from symreject.scores.arguments import Floats, Indices
from symreject.scores.roc import EmpiricalROC
from symreject.scores.rule import NEGATIVE, POSITIVE, REJECT, Rates, ThresholdRule, rate_tables

_ERRORS = np.array([[0.0, 1.0], [1.0, 0.0], [0.0, 0.0]])
_REJECTIONS = np.array([[0.0, 0.0], [0.0, 0.0], [1.0, 1.0]])
# Sums of rates that differ by less than this, relative to the costs, differ by rounding alone.
_ROUNDING = 1e-14
_BLOCK = 2**16

Exact = Fraction | float


def loss_table(costs: Any) -> Floats:
    """`Costs.table` as doubles."""
    if not isinstance(costs, Crossings):
        raise InputError(f"costs must be a Costs, such as Costs(fn=5, fp=1, reject=0.5), not {brief(costs)}")
    return _in_doubles(costs.table).copy()


# Reading a SymPy matrix takes longer than fitting a hundred rows.
@lru_cache(maxsize=64)
def _in_doubles(exact: Any) -> Floats:
    if symbols := getattr(exact, "free_symbols", ()):
        names = ", ".join(sorted(map(str, symbols)))
        raise InputError(f"costs for real scores must be numbers, but these depend on {names}")
    table = np.array(exact, dtype=np.float64)
    if not np.isfinite(table).all():
        raise InputError("a cost is too large for a double; divide all costs by the same number")
    return table


def _exact(value: Any) -> Exact:
    return Fraction(int(value.numerator), int(value.denominator)) if isinstance(value, Rational) else float(value)


@dataclass(frozen=True)
class Search:
    """A way to choose thresholds, which can be run again on other rows."""

    method: str
    losses: Floats
    """`losses[decided, true]`; with a target, an error costs 1 and all else nothing."""
    posteriors: tuple[Exact, Exact]
    """The thresholds on the true posterior, from `Costs.thresholds`."""
    neutral: Exact
    """The threshold on the true posterior without rejection."""
    prior: Fraction | None = None
    score_prior: Fraction | None = None
    grid: Floats | None = None
    max_reject: float | None = None
    max_error: float | None = None

    @classmethod
    def for_costs(cls, costs: Crossings, method: str, **options: Any) -> Self:
        """The search for the least risk under `costs`."""
        table = loss_table(costs)
        lower, upper = costs.thresholds
        losses = np.concatenate([table, [[0, 0]]])[:3]
        return cls(method, losses, (_exact(lower), _exact(upper)), _exact(costs.u_star), **options)

    def without_rejection(self) -> Self:
        """The same search for a single threshold."""
        return replace(self, posteriors=(self.neutral, self.neutral), max_reject=None, max_error=None)

    @property
    def has_target(self) -> bool:
        """Whether a rate is bounded, in place of costs."""
        return self.max_reject is not None or self.max_error is not None

    @property
    def may_reject(self) -> bool:
        """Whether any sample could lead to a rule that rejects."""
        return self.has_target or self.posteriors[0] < self.posteriors[1]

    @property
    def learns(self) -> bool:
        """Whether the thresholds depend on the sample."""
        return self.method == "roc" or self.has_target

    def prior_on(self, roc: EmpiricalROC) -> Fraction:
        """The prior of the positive class: the one given, or else the sample's."""
        return roc.positive_share if self.prior is None else self.prior

    def class_weights(self, roc: EmpiricalROC) -> Floats:
        """The priors of (positive, negative)."""
        prior = self.prior_on(roc)
        return np.array([float(prior), float(1 - prior)])

    def risk(self, rates: Rates, roc: EmpiricalROC) -> float:
        """The expected cost of `rates`."""
        return float((rates.table * self.losses).sum(axis=0) @ self.class_weights(roc))

    def run(self, roc: EmpiricalROC) -> ThresholdRule:
        """The thresholds for the sample behind `roc`."""
        if self.has_target:
            return _meet_target(self, roc)
        if self.method == "chow":
            return ThresholdRule(*(float(self.score_of(u, roc)) for u in self.posteriors))
        if self.grid is not None:
            return _least_risk_on_grid(self, roc, self.grid)
        return _touch_hull(roc, self.prior_on(roc), *self.posteriors)

    def score_of(self, posterior: Exact, roc: EmpiricalROC) -> Exact:
        """The probability under `score_prior` that means `posterior` under the priors in use."""
        if self.score_prior is None or not 0 < posterior < 1:
            return posterior
        return shift_prior(posterior, self.prior_on(roc), self.score_prior)


def shift_prior(posterior: Any, old: Any, new: Any) -> Any:
    """Bayes' rule: a posterior under the prior `old`, restated under the prior `new`."""
    positive, negative = posterior * new / old, (1 - posterior) * (1 - new) / (1 - old)
    return positive / (positive + negative)


def _touch_hull(roc: EmpiricalROC, prior: Fraction, lower: Exact, upper: Exact) -> ThresholdRule:
    """Tortorella's rule. The share of positives falls from edge to edge of the hull, so the tangents of
    slope m(u1) and m(u2) touch where that share passes u1 and u2. Exact ties are not rejected."""

    def excess(edge: int, threshold: Exact) -> int:
        (a, b), (c, d) = roc.edge_posterior(edge, prior), threshold.as_integer_ratio()
        return a * d - b * c

    # A decision that never pays has an infinite threshold, for which any beyond [0, 1] will do.
    lower, upper = min(max(lower, -1), 2), min(max(upper, -1), 2)
    edges = range(len(roc.hull_indices) - 1)
    positive = bisect_left(edges, True, key=lambda edge: excess(edge, upper) < 0)
    undecided = bisect_left(edges, True, positive, key=lambda edge: excess(edge, lower) <= 0)
    at_most, at_least = roc.cuts(roc.hull_indices[[undecided, positive]])
    return ThresholdRule(float(at_most[0] if undecided > positive else at_least[1]), float(at_least[1]))


def _expected(roc: EmpiricalROC, losses: Floats, lower: Floats, upper: Floats) -> Floats:
    """The sum of `losses[decided, true]` times the rates, for each rule."""
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(lower), _BLOCK))
    sums = [np.einsum("dt,dtr->r", losses, rate_tables(roc, lower[block], upper[block])) for block in blocks]
    return np.concatenate(sums)


def _least(values: Floats, scale: float = 1) -> Indices:
    return np.flatnonzero(values <= values.min() + _ROUNDING * scale)


def _with_single_cuts(lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """The given rules, after those that cut once at an upper threshold."""
    return np.concatenate([upper, np.minimum(lower, upper)]), np.concatenate([upper, upper])


def _least_risk_on_grid(search: Search, roc: EmpiricalROC, grid: Floats) -> ThresholdRule:
    """The best pair of grid values. Of equally good ones the lowest wins."""
    losses = search.losses * search.class_weights(roc)
    scale = abs(losses).max()
    lower = upper = grid
    if search.may_reject:
        # The risk is a term in lower plus a term in upper, so each upper needs only the best lower under it.
        term = (losses[NEGATIVE] - losses[REJECT]) @ (1 - roc.rates_at(roc.point_of(grid, strict=True)))
        improves = term < np.minimum.accumulate(np.append(np.inf, term[:-1])) - _ROUNDING * scale
        best = np.maximum.accumulate(np.where(improves, grid, grid[0]))
        lower, upper = _with_single_cuts(np.append(grid[0], best[:-1]), grid)
    tied = _least(_expected(roc, losses, lower, upper), scale)
    winner = tied[np.lexsort((lower[tied], upper[tied]))[0]]
    return ThresholdRule(float(lower[winner]), float(upper[winner]))


def _meet_target(search: Search, roc: EmpiricalROC) -> ThresholdRule:
    """The fewest errors within `max_reject`, or the fewest rejections within `max_error`."""
    weights = search.class_weights(roc)
    bounds_rejection = search.max_reject is not None
    bound = (search.max_reject or search.max_error or 0) + _ROUNDING
    if search.method == "chow":
        lower, upper = _bands_of_equal_doubt(search, roc)
    else:
        lower, upper = _bands_at_bound(roc, weights, search.grid, bound, bounds_rejection)
    bounded, other = (_REJECTIONS, _ERRORS) if bounds_rejection else (_ERRORS, _REJECTIONS)
    spent = _expected(roc, bounded * weights, lower, upper)
    if spent.min() > bound:
        raise InputError(f"no thresholds on this grid meet the target; the nearest reach {spent.min():.6g}")
    tied = _least(np.where(spent <= bound, _expected(roc, other * weights, lower, upper), np.inf))
    winner = tied[_least(spent[tied])[0]]
    return ThresholdRule(float(lower[winner]), float(upper[winner]))


def _bands_of_equal_doubt(search: Search, roc: EmpiricalROC) -> tuple[Floats, Floats]:
    """Chow's rules (t, 1 - t), with a t between each two degrees of doubt that the scores show."""
    scores, middle = roc.thresholds[1:], float(search.score_of(search.neutral, roc))

    def mirrored(values: Floats) -> Floats:
        return shift_prior(1 - values, 1 - middle, middle)

    doubts = np.unique(np.append(np.minimum(scores, mirrored(scores)), middle))
    # Rounding must not part a score from its mirror image, such as 0.3 from 0.7.
    lower = ((doubts[1:] + doubts[:-1]) / 2)[np.diff(doubts) > _ROUNDING]
    return np.concatenate([[middle, -np.inf], lower]), np.concatenate([[middle, np.inf], mirrored(lower)])


def _bands_at_bound(
    roc: EmpiricalROC, weights: Floats, grid: Floats | None, bound: float, bounds_rejection: bool
) -> tuple[Floats, Floats]:
    """For each upper threshold, the lower one that makes the best use of the bound."""
    lowers, uppers = roc.cuts(np.arange(len(roc.thresholds))[::-1]) if grid is None else (grid, grid)
    negative = weights[:, None] * (1 - roc.rates_at(roc.point_of(lowers, strict=True)))
    positive = weights[:, None] * roc.rates_at(roc.point_of(uppers))
    missed = negative[POSITIVE]
    if bounds_rejection:
        widest = np.searchsorted(negative.sum(axis=0), 1 - positive.sum(axis=0) - bound)
        allowed = missed[np.minimum(widest, len(missed) - 1)]
    else:
        allowed = bound - positive[NEGATIVE]
    # The highest lower threshold that misses no more positives than allowed, and lies under the upper one.
    highest = np.searchsorted(missed, allowed, side="right") - 1
    under = np.searchsorted(lowers, uppers) - 1
    return _with_single_cuts(lowers[np.minimum(highest, under).clip(0)], uppers)
