import json
from itertools import combinations_with_replacement

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import norm

from symreject.errors import InputError
from symreject.reject.costs import Costs
from symreject.scores.calibration import disagreements
from symreject.scores.rule import ThresholdRule
from symreject.scores.thresholds import fit_thresholds

COSTS = Costs(fn=200, fp=100, tn=-25, tp=-50, reject=12.5)
PRIOR, SHIFT = 0.35, 1.5
ERRORS, REJECTIONS = [[0, 1], [1, 0], [0, 0]], [[0, 0], [0, 0], [1, 1]]
VALUES = np.array([-np.inf, -3, 0, 0.1, 0.5, 1, np.nextafter(1, 2), 7, 1e300, np.inf])


def small_problems(count, values=VALUES):
    """Labels, tied scores, options, and each row's probability."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        labels = np.append([0, 1], rng.integers(0, 2, rng.integers(0, 14)))
        scores = values[(rng.integers(0, len(values) - 1, len(labels)) + labels * rng.integers(2))]
        weights = [None, rng.integers(1, 4, len(labels)), rng.random(len(labels))][rng.integers(3)]
        prior = [None, 0.2, 0.75][rng.integers(3)]
        mass = np.ones(len(labels)) if weights is None else weights.astype(float)
        if prior:
            mass *= np.where(labels, prior / (mass @ labels), (1 - prior) / (mass @ (1 - labels)))
        yield (
            rng,
            labels,
            scores,
            {"positive": 1, "sample_weight": weights, "priors": prior},
            mass / mass.sum(),
        )


def random_costs(rng):
    tp, tn = rng.integers(-3, 2, 2)
    fp, fn = max(tp, tn) + rng.integers(1, 8, 2)
    reject = rng.integers(-4, 8) / 2
    return Costs(tp=tp, tn=tn, fp=fp, fn=fn, reject=reject), [[tp, fp], [fn, tn], [reject, reject]]


def mean_loss(losses, actions, labels, mass):
    return np.array(losses)[actions, 1 - labels] @ mass


def all_rules(scores, grid=None):
    """The actions of every pair of cuts, found by rank or on the grid."""
    if grid is None:
        scores = np.unique(scores, return_inverse=True)[1]
        grid = np.arange(-0.5, scores.max() + 1)
    for lower, upper in combinations_with_replacement(grid, 2):
        yield np.where(scores >= upper, 0, np.where(scores <= lower, 1, 2))


def actions_of(fit, scores):
    return [["positive", "negative", "reject"].index(word) for word in fit.decide(scores)]


@pytest.mark.parametrize("grid", [None, [-5, 0, 0.3, 0.5, 1, 8]])
def test_risk_equals_that_of_an_exhaustive_search(grid):
    for rng, labels, scores, options, mass in small_problems(400):
        costs, losses = random_costs(rng)
        fit = fit_thresholds(labels, scores, costs, grid=grid, **options)
        # On a grid, costs under which rejecting never pays get a single cut.
        rules = all_rules(scores, grid) if grid is None or costs.activation else (1 - (scores >= t) for t in grid)
        best = min(mean_loss(losses, actions, labels, mass) for actions in rules)
        assert fit.risk == pytest.approx(best, abs=1e-12)
        assert mean_loss(losses, actions_of(fit, scores), labels, mass) == pytest.approx(best, abs=1e-12)
        assert grid is None or {fit.lower, fit.upper} <= set(grid)


@pytest.mark.parametrize("grid", [None, [-np.inf, 0, 0.3, 0.5, 1, np.inf]])
@pytest.mark.parametrize("target", ["max_reject", "max_error"])
def test_a_target_is_met_as_well_as_by_an_exhaustive_search(target, grid):
    order = (REJECTIONS, ERRORS) if target == "max_reject" else (ERRORS, REJECTIONS)
    for rng, labels, scores, options, mass in small_problems(300, VALUES if grid is None else VALUES[1:-1]):
        bound = rng.choice([0, 0.1, 0.25, 0.5, 1])
        fit = fit_thresholds(labels, scores, grid=grid, **options, **{target: bound})
        rates = [[mean_loss(kind, rule, labels, mass) for kind in order] for rule in all_rules(scores, grid)]
        best = min((round(other, 12), spent) for spent, other in rates if spent <= bound + 1e-12)
        found = [mean_loss(kind, actions_of(fit, scores), labels, mass) for kind in order[::-1]]
        assert found == pytest.approx(best, abs=1e-11)


def test_chows_target_rejects_the_least_confident_rows_on_both_sides():
    labels, scores = [0, 1, 0, 1, 0, 1], [0.1, 0.3, 0.45, 0.55, 0.7, 0.9]
    for bound, rejected in [(0.5, 0), (0.7, 4)]:
        fit = fit_thresholds(labels, scores, positive=1, method="chow", max_reject=bound)
        assert list(fit.decide(scores)).count("reject") == rejected
    assert fit.error_rate == 0


def test_an_optimum_between_grid_points_is_found():
    scores = [0.001, 0.002, 0.003, 0.004, 0.005, 0.006, 0.007, 0.9]
    fit = fit_thresholds([0] * 4 + [1] * 4, scores, Costs(fn=1, fp=1), positive=1)
    assert 0.004 < fit.lower == fit.upper < 0.005
    assert fit.risk == 0


def test_chows_band_need_not_contain_one_half():
    scores = [0.05, 0.2, 0.45, 0.9]
    fit = fit_thresholds([0, 0, 1, 1], scores, Costs(fp=1, fn=9, reject=0.6), positive=1, method="chow")
    assert fit.decide(scores).tolist() == ["negative", "reject", "positive", "positive"]
    assert (fit.lower, fit.upper) == (1 / 15, 2 / 5)
    assert fit.honest_risk == fit.risk == pytest.approx(0.6 / 4)


def test_never_positive_survives_saving_and_loading():
    fit = fit_thresholds([0, 1, 0], [np.inf, 1, 2], Costs(fn=1, fp=100), positive=1)
    text = fit.rule.to_json()
    json.loads(text, parse_constant=pytest.fail)
    assert ThresholdRule.from_json(text).decide([np.inf, 1e308, 0]).tolist() == ["negative"] * 3


def binormal(rng, rows, prior=PRIOR):
    """Labels, and their true posteriors under PRIOR."""
    labels = rng.random(rows) < prior
    x = rng.normal(size=rows) + SHIFT * labels
    return labels, expit(logit(PRIOR) + SHIFT * x - SHIFT**2 / 2)


def true_risk(lower, upper):
    low, high = (logit(np.clip([lower, upper], 0, 1)) - logit(PRIOR)) / SHIFT + SHIFT / 2
    positives, negatives = (np.diff([0, *norm.cdf([low - mean, high - mean]), 1]) for mean in (SHIFT, 0))
    return PRIOR * positives @ [200, 12.5, -50] + (1 - PRIOR) * negatives @ [-25, 12.5, 100]


def test_fitted_thresholds_converge_to_the_derived_ones():
    rng = np.random.default_rng(0)
    regrets = []
    for rows, repeats in [(200, 10), (10_000, 10), (500_000, 1)]:
        fits = [fit_thresholds(*binormal(rng, rows), COSTS, positive=True) for _ in range(repeats)]
        regrets.append(np.mean([true_risk(f.lower, f.upper) - true_risk(1 / 6, 7 / 12) for f in fits]))
    assert regrets[0] > 4 * regrets[1] > 16 * regrets[2] > 0
    assert (fits[0].lower, fits[0].upper) == pytest.approx((1 / 6, 7 / 12), abs=0.015)


def test_priors_undo_an_enriched_sample():
    labels, scores = binormal(np.random.default_rng(0), 300_000, prior=0.8)
    fit = fit_thresholds(labels, scores, COSTS, positive=True, priors=[0.35, 0.65])
    assert (fit.lower, fit.upper) == pytest.approx((1 / 6, 7 / 12), abs=0.02)
    chow = fit_thresholds(labels, scores, COSTS, positive=True, method="chow", score_prior=PRIOR)
    plain = fit_thresholds(labels, scores, COSTS, positive=True)
    assert (chow.lower, chow.upper) == pytest.approx((plain.lower, plain.upper), abs=0.015)


def test_the_honest_risk_is_unbiased_and_intervals_cover_at_about_their_rate():
    rng = np.random.default_rng(0)
    optimism, bias, covered = [], [], []
    for _ in range(100):
        fit = fit_thresholds(*binormal(rng, 150), COSTS, positive=True)
        risk = true_risk(fit.lower, fit.upper)
        optimism.append(risk - fit.risk)
        bias.append(risk - fit.honest_risk)
        intervals = (
            fit.risk_interval(0.8),
            fit.roc.auc_interval(0.8),
            *fit.threshold_intervals(0.8, resamples=50),
        )
        truths = risk, norm.cdf(SHIFT / 2**0.5), 1 / 6, 7 / 12
        covered.append([low <= truth <= high for (low, high), truth in zip(intervals, truths, strict=True)])
    assert np.mean(optimism) > 2
    assert abs(np.mean(bias)) < 1
    assert np.mean(covered, axis=0) == pytest.approx(0.8, abs=0.12)


def test_a_perfect_small_sample_still_leaves_doubt():
    fit = fit_thresholds([0] * 5 + [1] * 5, range(10), Costs(fn=1, fp=1), positive=1)
    assert fit.roc.auc_interval().low < 0.9
    assert fit.risk_interval().high > 0.2


def test_one_row_of_a_class_gives_no_honest_risk():
    fit = fit_thresholds([0, 0, 1], [1, 2, 3], COSTS, positive=1)
    assert fit.honest_risk is None
    assert fit.risk_interval() is None


def test_calibration_shows_why_the_methods_disagree():
    labels, scores = binormal(np.random.default_rng(0), 20_000)
    chow, roc = (fit_thresholds(labels, scores**2, COSTS, positive=True, method=m) for m in ("chow", "roc"))
    parts = disagreements(chow, roc)
    assert [(part.chow, part.roc) for part in parts] == [("negative", "reject"), ("reject", "positive")]
    for part in parts:
        inside = (scores**2 >= part.lowest) & (scores**2 <= part.highest)
        assert (part.rows, part.observed) == (inside.sum(), pytest.approx(labels[inside].mean()))
        assert part.predicted < part.interval.low


def test_chows_risk_coverage_accepts_the_most_confident_first():
    fit = fit_thresholds([0, 1, 0, 1], [0.05, 0.4, 0.8, 0.9], Costs(fn=1, fp=1), positive=1, method="chow")
    assert fit.risk_coverage().risk == pytest.approx([0, 0, 1 / 3, 1 / 2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": COSTS, "method": "chow"}, "needs probabilities"),
        ({"costs": COSTS, "method": "best"}, "method must be"),
        ({}, "exactly one"),
        ({"costs": COSTS, "max_error": 0.1}, "exactly one"),
        ({"costs": {"fn": 1}}, "must be a Costs"),
        ({"costs": Costs.zero_one(3)}, "two classes"),
        ({"max_reject": 10}, "between 0 and 1"),
        ({"costs": COSTS, "priors": [0.5, 0.6]}, "sum to 1"),
        ({"costs": COSTS, "priors": float("nan")}, "between 0 and 1"),
        ({"costs": COSTS, "grid": []}, "empty"),
        ({"max_error": 0, "grid": [5]}, "no thresholds on this grid"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        fit_thresholds([0, 1], [-1, 2], positive=1, **options)


@pytest.mark.parametrize("method", ["roc", "chow"])
@pytest.mark.parametrize(
    ("costs", "decisions"),
    [
        # One decision costs 1 whatever the truth, and so loses to rejecting. The other is free when it is right.
        ({"fn": 2, "fp": 1, "tp": 1}, ["negative", "negative", "reject", "reject"]),
        ({"fn": 1, "fp": 2, "tn": 1}, ["reject", "reject", "positive", "positive"]),
    ],
)
def test_a_decision_that_never_pays_is_never_made(costs, decisions, method):
    scores = [0.1, 0.2, 0.8, 0.9]
    fit = fit_thresholds([0, 0, 1, 1], scores, Costs(**costs, reject=0.5), positive=1, method=method)
    assert fit.decide(scores).tolist() == decisions
    assert fit.risk == pytest.approx(0.25)
