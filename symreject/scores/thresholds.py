"""Reject thresholds fitted to real scores."""

from functools import cached_property
from operator import truediv
from typing import TYPE_CHECKING, Any

import numpy as np

from symreject.errors import InputError, brief, whole_number
from symreject.reject.crossings import Crossings, PlainCosts
from symreject.scores import arguments, resampling
from symreject.scores.coverage import RiskCoverage, risk_coverage
from symreject.scores.intervals import Interval
from symreject.scores.roc import EmpiricalROC, empirical_roc
from symreject.scores.rule import NEGATIVE, POSITIVE, REJECT, Rates
from symreject.scores.search import Search, shift_prior

if TYPE_CHECKING:
    from symreject.reject.costs import Costs

_MOST_RESAMPLES = 100_000


def fit_thresholds(
    labels: Any,
    scores: Any,
    costs: "Costs | None" = None,
    *,
    positive: Any = None,
    method: str = "roc",
    sample_weight: Any = None,
    priors: Any = None,
    score_prior: float | None = None,
    grid: Any = None,
    max_reject: float | None = None,
    max_error: float | None = None,
    seed: int = 0,
) -> "FittedThresholds":
    """The best rule that rejects between two thresholds on a score. High scores speak for `positive`.

    Parameters
    ----------
    costs
        What each decision costs. In its place, give `max_reject` or `max_error`.
    method
        "roc" (Tortorella) finds the pair with the least risk on these rows, for any kind of score.
        "chow" takes the scores for true probabilities, and the thresholds from the costs.
    priors
        Those of (positive, negative), or the first alone, if they differ from the sample's.
    score_prior
        For "chow": the share of positives for which the probabilities were made, if not the prior.
    grid
        For "roc": the only values that a threshold may take.
    max_reject, max_error
        Make the fewest errors while rejecting at most this share of all rows, or the reverse.
    seed
        For the cross-validation and the intervals. The thresholds do not depend on it.

    >>> from symreject import Costs
    >>> fit = fit_thresholds([0, 0, 1, 0, 1], [1, 2, 3, 4, 5], Costs(fn=5, fp=5, reject=1), positive=1)
    >>> fit.lower, fit.upper, round(fit.risk, 6)
    (2.5, 4.5, 0.4)
    """
    search = plan_search(
        costs,
        method,
        priors=priors,
        score_prior=score_prior,
        grid=grid,
        max_reject=max_reject,
        max_error=max_error,
    )
    roc = empirical_roc(labels, scores, positive=positive, sample_weight=sample_weight)
    return FittedThresholds(roc, search, seed)


def plan_search(
    costs: Crossings | None,
    method: str,
    *,
    priors: Any = None,
    score_prior: float | None = None,
    grid: Any = None,
    max_reject: float | None = None,
    max_error: float | None = None,
) -> Search:
    """Check the options of `fit_thresholds`, and give the search that they describe."""
    arguments.choice(method, "method", ("roc", "chow"))
    bounds = {"max_reject": max_reject, "max_error": max_error}
    options: dict[str, Any] = {
        name: float(arguments.share(bound, name, closed=True)) for name, bound in bounds.items() if bound is not None
    }
    if len(options) + (costs is not None) != 1:
        raise InputError("give exactly one of: costs, a largest reject rate, a largest error rate")
    if grid is not None:
        if method == "chow":
            raise InputError("Chow's thresholds are not searched for, so a grid needs method='roc'")
        options["grid"] = np.unique(arguments.numbers(grid, "grid"))
        if not options["grid"].size:
            raise InputError("the grid is empty")
    if score_prior is not None:
        options["score_prior"] = arguments.share(score_prior, "score_prior")
    costs = PlainCosts(fn=1, fp=1) if costs is None else costs
    return Search.for_costs(costs, method, prior=arguments.positive_prior(priors), **options)


class FittedThresholds:
    """A rule (positive if score >= upper, else negative if score <= lower, else reject) and its record.

    `rates` and `risk` are measured on the rows that chose the thresholds, and so are optimistic;
    `honest_rates` and `honest_risk` are not. With a target in place of costs, risk means error rate.
    """

    def __init__(self, roc: EmpiricalROC, search: Search, seed: int = 0) -> None:
        if search.method == "chow" and not roc.sample.are_probabilities:
            raise InputError(
                f"Chow's method needs probabilities, but the scores run from {roc.sample.scores[-1]:g} "
                f"to {roc.sample.scores[0]:g}. Use method='roc', or calibrate the scores."
            )
        self.roc = roc
        self.search = search
        self.seed = whole_number(seed, "seed", 0)
        self.rule = search.run(roc)
        self.lower, self.upper = self.rule.lower, self.rule.upper

    def __repr__(self) -> str:
        honest = "None" if self.honest_risk is None else f"{self.honest_risk:.6g}"
        return (
            f"FittedThresholds(method={brief(self.search.method)}, lower={self.lower:.6g}, "
            f"upper={self.upper:.6g}, risk={self.risk:.6g}, honest_risk={honest})"
        )

    def decide(self, scores: Any) -> Any:
        """The decision for one score, or an array of them for many: "positive", "negative" or "reject"."""
        return self.rule.decide(scores)

    @property
    def priors(self) -> arguments.Floats:
        """Those of (positive, negative): the ones given, or else the sample's."""
        return self.search.class_weights(self.roc)

    @cached_property
    def rates(self) -> Rates:
        """The rates on the rows that chose the thresholds."""
        return self.rule.rates_on(self.roc)

    @property
    def risk(self) -> float:
        """The expected cost of `rates`."""
        return self.search.risk(self.rates, self.roc)

    @property
    def reject_rate(self) -> float:
        """The share of all cases that is rejected."""
        return float(self.rates.table[REJECT] @ self.priors)

    @property
    def error_rate(self) -> float:
        """The share of all cases that is decided wrongly."""
        return float(self.priors @ [self.rates.fnr, self.rates.fpr])

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the result should know about the input."""
        notes = list(self.roc.notes)
        if self.roc.auc < 0.5:
            notes.append("The AUC is below 1/2. Check the positive label: high scores must speak for it.")
        if self.search.method == "chow" and self.search.prior is not None and not self.search.score_prior:
            notes.append(
                "Chow's rule takes the scores for probabilities under the given prior. "
                "If they were made for another share of positives, give it as the score prior."
            )
        return tuple(notes)

    def without_rejection(self) -> "FittedThresholds":
        """The best single threshold by the same method."""
        return FittedThresholds(self.roc, self.search.without_rejection(), self.seed)

    @cached_property
    def _held_out(self) -> resampling.Outcomes | None:
        return resampling.held_out_outcomes(self.search, self.roc, np.random.default_rng(self.seed))

    @property
    def honest_rates(self) -> Rates | None:
        """The rates on rows that did not choose the thresholds, by stratified ten-fold cross-validation.

        None if a class has a single row.
        """
        return None if self._held_out is None else self._held_out.rates

    @property
    def honest_risk(self) -> float | None:
        """The risk to expect on new rows: that of `honest_rates`."""
        return None if self.honest_rates is None else self.search.risk(self.honest_rates, self.roc)

    def risk_interval(self, level: float = 0.95) -> Interval | None:
        """A confidence interval for the risk of this rule on new rows; None where `honest_risk` is."""
        if self._held_out is None:
            return None
        rng = np.random.default_rng(self.seed)
        low, high = resampling.risk_interval(self.search, self.roc, self._held_out, level, rng)
        estimate = self.search.risk(self._held_out.rates, self.roc)
        return Interval(min(low, estimate), max(high, estimate))

    def threshold_intervals(self, level: float = 0.95, *, resamples: int = 400) -> tuple[Interval, Interval]:
        """Bootstrap confidence intervals for the population's best lower and upper threshold."""
        draws = whole_number(resamples, "resamples", 1, _MOST_RESAMPLES)
        rng = np.random.default_rng(self.seed)
        return resampling.threshold_intervals(self.search, self.roc, level, draws, rng)

    def risk_coverage(self) -> RiskCoverage:
        """The mean cost of the accepted rows, as they are accepted in order of their conditional risk."""
        sample, losses = self.roc.sample, self.search.losses
        truth = (~sample.is_positive).astype(np.intp)
        posteriors = self.posteriors()
        decided = np.where(posteriors >= float(self.search.neutral), POSITIVE, NEGATIVE)
        expected = losses[decided, 0] * posteriors + losses[decided, 1] * (1 - posteriors)
        return risk_coverage(losses[decided, truth], -expected, sample_weight=self.row_weights())

    def row_weights(self) -> arguments.Floats:
        """The probability of each row of `roc.sample` under the priors."""
        sample = self.roc.sample
        scales = self.priors / self.roc.class_totals
        return sample.row_weights * np.where(sample.is_positive, *scales)

    def posteriors(self) -> arguments.Floats:
        """The chance that each row of `roc.sample` is positive, as the method sees it."""
        roc, search = self.roc, self.search
        prior = search.prior_on(roc)
        if search.method == "chow":
            made_for = search.score_prior
            scores = roc.sample.scores
            return scores if made_for is None else shift_prior(scores, float(made_for), float(prior))
        edges = [truediv(*roc.edge_posterior(edge, prior)) for edge in range(len(roc.hull_indices) - 1)]
        return np.repeat(edges, roc.sample.rows_down_to(roc.thresholds[roc.hull_indices[1:]]))
