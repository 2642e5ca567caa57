"""Risk-coverage curves: the mean loss of the accepted rows, as ever less confident ones are accepted."""

from dataclasses import dataclass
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
    excess_area: float
    """How far `area` exceeds that of accepting the rows one by one in order of their loss."""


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
    loss, trust, weights = loss[weights > 0], trust[weights > 0], weights[weights > 0]

    def accept_in(order: arguments.Indices) -> tuple[Floats, Floats]:
        accepted = np.cumsum(weights[order])
        return accepted / accepted[-1], np.cumsum((weights * loss)[order]) / accepted

    order = np.argsort(trust)[::-1]
    ranked = trust[order]
    ends_a_tie = np.append(ranked[1:] != ranked[:-1], True)
    coverage, risk = (values[ends_a_tie] for values in accept_in(order))
    area = _area(coverage, risk)
    excess = max(0.0, area - _area(*accept_in(np.lexsort((weights, loss)))))
    return RiskCoverage(coverage, risk, ranked[ends_a_tie], area, excess)


def _area(coverage: Floats, risk: Floats) -> float:
    return float(np.diff(coverage, prepend=0) @ risk)
