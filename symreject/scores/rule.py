"""A rule that cuts a score twice, and the rates that it achieves."""

import json
import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from symreject.errors import InputError, brief
from symreject.scores.arguments import Floats, numbers
from symreject.scores.roc import EmpiricalROC

# In the order of the rows of `Costs.table`.
DECISIONS = ("positive", "negative", "reject")
POSITIVE, NEGATIVE, REJECT = range(3)


class Rates(NamedTuple):
    """Shares of each true class that are called positive, called negative, and rejected (rp, rn)."""

    tpr: float
    fpr: float
    fnr: float
    tnr: float
    rp: float
    rn: float

    @property
    def table(self) -> Floats:
        """The rates as `table[decided, true]`."""
        return np.reshape(self, (3, 2))


@dataclass(frozen=True)
class ThresholdRule:
    """Positive if score >= upper, else negative if score <= lower, else reject.

    An infinite threshold takes all scores or none, infinite ones included: with `upper = inf` nothing
    is positive, and with `lower = -inf` nothing is negative.
    """

    lower: float
    upper: float

    def __post_init__(self) -> None:
        lower, upper = numbers([self.lower, self.upper], "(lower, upper)")
        if lower > upper:
            raise InputError(f"the lower threshold {lower} is above the upper one, {upper}")

    def actions(self, scores: Floats) -> NDArray[np.int8]:
        """POSITIVE, NEGATIVE or REJECT for each score."""
        actions = np.full(len(scores), REJECT, np.int8)
        if self.lower > -math.inf:
            actions[scores <= self.lower] = NEGATIVE
        if self.upper < math.inf:
            actions[scores >= self.upper] = POSITIVE
        return actions

    def decide(self, scores: Any) -> Any:
        """The decision for one score, or an array of them for many: "positive", "negative" or "reject"."""
        if isinstance(scores, Real):
            return str(self.decide([scores])[0])
        return np.array(DECISIONS)[self.actions(numbers(scores, "scores"))]

    def rates_on(self, roc: EmpiricalROC) -> Rates:
        """The rates of this rule on the sample behind `roc`."""
        return Rates(*rate_tables(roc, self.lower, self.upper).ravel().tolist())

    def to_json(self) -> str:
        """The two thresholds as strict JSON, which `from_json` reads back exactly."""
        return json.dumps({"lower": json_number(self.lower), "upper": json_number(self.upper)})

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The rule that `to_json` wrote."""
        try:
            saved = json.loads(text)
            lower, upper = float(saved["lower"]), float(saved["upper"])
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            raise InputError(f'expected JSON like {{"lower": 0.2, "upper": 0.7}}, not {brief(text)}') from error
        return cls(lower, upper)


def json_number(value: float) -> float | str:
    """JSON has no infinity, so it becomes the text that Python's float and JavaScript's Number read."""
    return value if math.isfinite(value) else json.dumps(value)


def rate_tables(roc: EmpiricalROC, lower: Any, upper: Any) -> Floats:
    """`rates[decided, true, ...]` of one rule, or of arrays of rules."""
    positive = roc.point_of(upper)
    not_negative = np.maximum(roc.point_of(lower, strict=True), positive)
    top, rest = roc.rates_at(positive), roc.rates_at(not_negative)
    return np.array([top, 1 - rest, rest - top])
