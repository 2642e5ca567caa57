"""How often the 95% intervals of fit_thresholds cover the truth, on two normal classes.

python benchmarks/scores_intervals.py [SAMPLES [curve | risk]]
"""

import sys

import numpy as np
from scipy.stats import norm

from symreject.reject.costs import Costs
from symreject.scores.thresholds import fit_thresholds

COSTS = Costs(fn=200, fp=100, tn=-25, tp=-50, reject=12.5)
# Rows, the distance between the classes, the prior, the share of positives drawn, and whether to weigh rows.
SETTINGS = [
    (100, 1.5, 0.35, None, False),
    (1000, 1.5, 0.35, None, False),
    (20_000, 1.5, 0.35, None, False),
    (300, 3.0, 0.35, None, False),
    (500, 2.0, 0.1, 0.5, False),
    (500, 1.5, 0.35, None, True),
    (40, 1.0, 0.5, None, False),
    (2000, 2.5, 0.05, None, False),
]


def true_risk(lower, upper, shift, prior):
    positives, negatives = (np.diff([0, *norm.cdf([lower, upper], mean), 1]) for mean in (shift, 0))
    return prior * positives @ [200, 12.5, -50] + (1 - prior) * negatives @ [-25, 12.5, 100]


def fitted(rng, rows, shift, prior, drawn, weighted):
    labels = rng.random(rows) < (drawn or prior)
    scores = rng.normal(size=rows) + shift * labels
    weights = rng.exponential(size=rows) if weighted else None
    return fit_thresholds(labels, scores, COSTS, positive=True, priors=drawn and prior, sample_weight=weights)


def of_curve(fit, shift, prior):
    """Whether the intervals cover the AUC and the two best thresholds."""
    cuts = np.log(np.array(COSTS.ratio_thresholds(prior), float)) / shift + shift / 2
    pairs = zip((fit.roc.auc_interval(), *fit.threshold_intervals()), (norm.cdf(shift / 2**0.5), *cuts), strict=True)
    return [low <= truth <= high for (low, high), truth in pairs]


def of_risk(fit, shift, prior):
    """Whether the interval covers the rule's true risk, and how far the two estimates fall short of it."""
    risk, (low, high) = true_risk(fit.lower, fit.upper, shift, prior), fit.risk_interval()
    return low <= risk <= high, risk - fit.risk, risk - fit.honest_risk


TABLES = {
    "curve": (of_curve, "AUC | lower | upper", 0),
    "risk": (of_risk, "risk | optimism of risk | of honest risk", 1),
}


def table(samples, measure, header, seed):
    print(f"\n| {samples} samples of | {header} |\n| --- | --- | --- | --- |")
    rng = np.random.default_rng(seed)
    for setting in SETTINGS:
        rows, shift, prior, drawn, weighted = setting
        name = f"{rows} rows, distance {shift}, prior {prior}" + bool(drawn) * ", enriched" + weighted * ", weights"
        means = np.mean([measure(fitted(rng, *setting), shift, prior) for _ in range(samples)], axis=0)
        print(f"| {name} | {' | '.join(f'{mean:.2f}' for mean in means)} |", flush=True)


if __name__ == "__main__":
    for part in sys.argv[2:] or TABLES:
        table(int(sys.argv[1]) if len(sys.argv) > 1 else 30, *TABLES[part])
