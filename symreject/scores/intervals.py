"""Confidence intervals for shares."""

import math
from statistics import NormalDist
from typing import NamedTuple

from symreject.scores.arguments import share


class Interval(NamedTuple):
    """A confidence interval."""

    low: float
    high: float


def tail(level: float) -> float:
    """The chance left on each side of an interval of the given level."""
    return float(1 - share(level, "level")) / 2


def wilson_interval(estimate: float, rows: float, level: float) -> Interval:
    """Wilson's interval for a share of `rows` independent rows."""
    pull = NormalDist().inv_cdf(tail(level)) ** 2 / rows
    centre, reach = estimate + pull / 2, math.sqrt(pull * (estimate * (1 - estimate) + pull / 4))
    low, high = float((centre - reach) / (1 + pull)), float((centre + reach) / (1 + pull))
    return Interval(max(0.0, min(low, estimate)), min(1.0, max(high, estimate)))


def logit_interval(estimate: float, variance: float, level: float) -> Interval:
    """The normal interval for the logit of a share strictly between 0 and 1, mapped back."""
    factor = math.exp(NormalDist().inv_cdf(tail(level)) * math.sqrt(variance) / (estimate * (1 - estimate)))
    low = estimate * factor / (estimate * factor + 1 - estimate)
    return Interval(low, estimate / (estimate + (1 - estimate) * factor))
