"""`estimate` against NumPy, SciPy and closed-form standard errors."""

import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

import symreject as sr
from symreject import E, Indicator, X
from symreject.functionals import gallery

a, b, t = sp.symbols("a b t", real=True)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def test_the_mean_has_the_textbook_standard_error_and_row_influences(rng):
    data = rng.gamma(2, size=500)
    found = sr.estimate(gallery.mean, data.tolist())
    assert (found.value, found.standard_error) == pytest.approx((data.mean(), stats.sem(data, ddof=0)))
    assert found.influence == pytest.approx(data - data.mean())
    assert found.interval(0.9) == pytest.approx(stats.norm.interval(0.9, found.value, found.standard_error))


@pytest.mark.parametrize("p", [0.1, 0.5, 0.9])
def test_a_sample_quantile_is_the_inverse_of_the_empirical_distribution_function(rng, p):
    data = rng.normal(size=30)
    assert sr.estimate(sr.quantile(p), data).value == np.quantile(data, p, method="inverted_cdf")


@pytest.mark.parametrize(("law", "p"), [(stats.norm(), 0.9), (stats.expon(), 0.02), (stats.lognorm(2), 0.5)])
def test_the_standard_error_of_a_quantile_is_right_also_near_an_edge(rng, law, p):
    n = 400_000
    exact = np.sqrt(p * (1 - p) / n) / law.pdf(law.ppf(p))
    assert sr.estimate(sr.quantile(p), law.rvs(n, random_state=rng)).standard_error == pytest.approx(exact, rel=0.08)


def test_logistic_regression_gets_the_sandwich_covariance(rng):
    z = rng.normal(size=100_000)
    y = rng.random(z.size) < special.expit(z - 0.5)
    residual = X[2] - 1 / (1 + sp.exp(-a - b * X[1]))
    found = sr.estimate(sr.root([E(residual), E(X[1] * residual)], [a, b]), np.column_stack([z, y]))
    design = np.column_stack([np.ones_like(z), z])
    p = special.expit(design @ found.value)
    scores, bread = design * (y - p)[:, None], np.linalg.inv(design.T * (p * (1 - p)) @ design)
    assert scores.mean(axis=0) == pytest.approx([0, 0], abs=1e-12)
    assert found.covariance == pytest.approx(bread @ scores.T @ scores @ bread, rel=1e-7)


def test_median_regression_gets_powells_standard_error(rng):
    z, n = rng.normal(size=40_000), 40_000
    sign = sp.S.Half - Indicator(X[2] <= a + b * X[1])
    found = sr.estimate(
        sr.root([E(sign), E(X[1] * sign)], [a, b]), np.column_stack([z, 1 + 2 * z + rng.normal(size=n)])
    )
    exact = np.sqrt(np.pi / 2 / n)
    assert found.value == pytest.approx([1, 2], abs=4 * exact)
    assert found.standard_error == pytest.approx([exact, exact], rel=0.15)


@pytest.mark.parametrize("n", [60, 3000], ids=["pair by pair", "by sorting"])
def test_auc_with_ties_has_delongs_variance(rng, n):
    groups = rng.integers(1, 3, size=n)
    scores = np.round(rng.normal(size=n) + (groups == 1), 1)
    wins = (np.sign(scores[groups == 1, None] - scores[groups == 2]) + 1) / 2
    variance = sum(wins.mean(axis=k).var() / wins.shape[1 - k] for k in (0, 1))
    found = sr.estimate(gallery.auc, scores, groups=groups)
    assert (found.value, found.standard_error) == pytest.approx((wins.mean(), variance**0.5))


def test_a_kernel_keeps_its_digits_far_from_zero(rng):
    data = rng.normal(size=4000)
    found = sr.estimate(E((X - X.draw(2)) ** 2 / 2), data + 1e8)
    assert found.value == pytest.approx(data.var(), rel=1e-6)


def test_a_rows_influence_is_what_dropping_it_changes(rng):
    data = rng.gamma(2, size=2000)
    for functional in (
        gallery.gini,
        gallery.huber_location(1),
        sr.root(E(sp.tanh((X - t) / sp.sqrt(gallery.variance))), t),
    ):
        whole, rest = sr.estimate(functional, data), sr.estimate(functional, data[1:])
        assert (whole.value - rest.value) * len(data) == pytest.approx(whole.influence[0], rel=0.02)


@pytest.mark.parametrize("outlier", [0, 3000], ids=["clean", "one row captures a centre"])
def test_two_means_on_a_sample_is_the_best_of_all_splits(rng, outlier):
    data = np.sort([*rng.normal(size=3000), *rng.normal(4, size=2000), outlier])
    counts, sums = np.arange(1, len(data)), np.cumsum(data)[:-1]
    split = 1 + np.argmax(sums**2 / counts + (data.sum() - sums) ** 2 / counts[::-1])
    found = sr.estimate(sr.TwoMeans().centres, rng.permutation(data))
    assert found.value == pytest.approx([data[:split].mean(), data[split:].mean()], abs=2e-3)


@pytest.mark.parametrize(
    ("functional", "data", "groups", "message"),
    [
        (gallery.mean, [], None, "at least 2 rows"),
        (gallery.mean, [1, np.nan, 3], None, r"data\[1\] is nan"),
        (gallery.mean, ["1", "two"], None, "real numbers"),
        (gallery.mean, [1j, 2], None, "real numbers"),
        (gallery.mean, np.ma.masked_equal([1, 2, 3], 2), None, "masked"),
        (gallery.mean, [[1, 2], [3, 4]], None, "one number for each row"),
        (gallery.slope, [1, 2, 3], None, "at least 2 numbers"),
        (gallery.slope, [[1, 2], [1, 3]], None, "no finite value"),
        (gallery.auc, [1, 2, 3], None, "group 1"),
        (gallery.auc, [1, 2, 3], [0, 1, 1], r"groups\[0\] is 0"),
        (gallery.auc, [1, 2, 3], [1, 2], "one entry for each"),
        (gallery.median, [1] * 50 + [2], None, "tied"),
        (sr.quantile(a), [1, 2, 3], None, "give values to a"),
        (sr.root(E(X**2) + t**2, t), [1, 2, 3], None, "no root"),
        (sr.root(E(X**2) - t**2, t), [1, 2, 3], None, "several roots"),
    ],
)
def test_bad_data_are_refused_with_the_cause(functional, data, groups, message):
    with pytest.raises(sr.InputError, match=message):
        sr.estimate(functional, data, groups=groups)


def least_squares(size):
    slopes = sp.symbols(f"b1:{size + 1}", real=True)
    residual = X[size + 1] - sum(slope * X[i] for i, slope in enumerate(slopes, 1))
    return sr.root([E(X[i] * residual) for i in range(size, 0, -1)], slopes)


def test_a_regression_with_many_coefficients_has_the_sandwich_covariance():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(2000, 8))
    outcome = design @ np.arange(8) + rng.normal(size=2000) * (1 + abs(design[:, 0]))
    found = sr.estimate(least_squares(8), np.column_stack([design, outcome]))
    slopes = np.linalg.lstsq(design, outcome)[0]
    scores = np.linalg.solve(design.T @ design, design.T * (outcome - design @ slopes))
    assert found.value == pytest.approx(slopes, abs=1e-9)
    assert found.covariance == pytest.approx(scores @ scores.T, rel=1e-6)


def test_a_formula_for_many_unknowns_is_refused():
    with pytest.raises(sr.InputError, match="more than 5 joint unknowns"):
        sr.influence(least_squares(6)[0], sp.symbols("x1:8"))
