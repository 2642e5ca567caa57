"""Risk-coverage curves: the mean loss of the accepted rows, as ever less confident ones are accepted."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from symreject.errors import InputError
from symreject.scores import arguments
from symreject.scores.arguments import Floats


@dataclass(frozen=True)
class RiskCoverage:
    """One point for each distinct confidence; rows that tie are accepted together."""

    coverage: Floats
    """The share of rows accepted, rising to 1."""
    risk: Floats
    """The mean loss of those rows."""
    confidence: Floats
    """The least confidence among them."""
    area: float
    """The area under the curve (AURC): each risk times the coverage that its point adds."""
    _losses: Floats = field(repr=False)
    _weights: Floats = field(repr=False)

    @cached_property
    def excess_area(self) -> float:
        """How far `area` exceeds that of accepting the rows one by one in order of their loss."""
        order = np.lexsort((self._weights, self._losses))
        return max(0.0, self.area - _area(*_accepted(self._losses[order], self._weights[order])))


def risk_coverage(losses: Any, confidence: Any, *, sample_weight: Any = None) -> RiskCoverage:
    """The risk-coverage curve of any predictor, from each row's loss and the confidence placed in it.

    >>> risk_coverage([0, 0, 1, 0], [0.9, 0.8, 0.7, 0.6]).risk.round(3).tolist()
    [0.0, 0.0, 0.333, 0.25]
    """
    loss, trust = arguments.numbers(losses, "losses"), arguments.numbers(confidence, "confidence")
    arguments.require_length(trust, "confidences", len(loss), "losses")
    if not len(loss):
        raise InputError("there are no rows")
    if np.isinf(loss).any():
        raise InputError(f"losses[{np.argmax(np.isinf(loss))}] is infinite")
    weights = np.ones(len(loss)) if sample_weight is None else arguments.weights(sample_weight, len(loss))
    # The stable sort looks for runs, and confidence usually comes in a few.
    order = np.argsort(trust, kind="stable")[::-1]
    if not weights.all():
        order = order[weights[order] > 0]
    loss, trust, weights = loss[order], trust[order], weights[order]
    ends_a_tie = np.append(trust[1:] != trust[:-1], True)
    coverage, risk = (values[ends_a_tie] for values in _accepted(loss, weights))
    return RiskCoverage(coverage, risk, trust[ends_a_tie], _area(coverage, risk), loss, weights)


def _accepted(losses: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The share and the mean loss of the first 1, 2, 3, ... rows."""
    total = np.cumsum(weights)
    return total / total[-1], np.cumsum(weights * losses) / total


def _area(coverage: Floats, risk: Floats) -> float:
    return float(np.diff(coverage, prepend=0) @ risk)
