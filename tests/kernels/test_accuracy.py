"""Kernels and exports keep their digits where a literal translation loses them."""

import numpy as np
import pytest
from kernels.running import LANGUAGES, Job, results
from kernels.truth import cases, inaccurate

import symreject as sr

CASES = cases("cases") + cases("more-cases") + cases("fresh-cases")


def job(case):
    points = [*case["hard"], *np.random.default_rng(1).uniform(*case["body"], 6)]
    return Job(case["formula"], [case["array"], *case["scalars"]], [points, *case["scalars"].values()])


@pytest.mark.parametrize("language", ["native", *LANGUAGES])
def test_hard_and_ordinary_points_are_accurate(language, tmp_path):
    # The languages share their graphs, and three of them are slow to load long ones.
    jobs = [job(case) for case in (CASES[::3] if language in ("jax", "r", "julia") else CASES)]
    found = results(language, jobs, tmp_path)
    assert [w for j, values in zip(jobs, found, strict=True) for w in inaccurate(*j[:3], values)] == []


@pytest.mark.parametrize("case", cases("cancellations"), ids=lambda case: case["formula"])
def test_other_kinds_of_cancellation_and_overflow_are_mended(case):
    names, values = ["x", *case["scalars"]], [case["hard"], *case["scalars"].values()]
    assert inaccurate(case["formula"], names, values, sr.compile(case["formula"], names)(*values)) == []


@pytest.mark.parametrize("language", ["native", *LANGUAGES])
def test_arguments_that_are_extreme_or_close_together_keep_their_digits(language, tmp_path):
    chosen = [case for case in cases("extremes") if case["exported"] or language == "native"]
    jobs = [Job(case["formula"], case["arguments"], np.transpose(case["points"]).tolist()) for case in chosen]
    found = results(language, jobs, tmp_path)
    assert [w for j, values in zip(jobs, found, strict=True) for w in inaccurate(*j[:3], values)] == []


def test_a_value_does_not_depend_on_its_neighbours():
    """Rare forms are computed for the elements that need them, gathered from a block."""
    kernel = sr.compile("log(cosh(x))/sqrt(x**2 + y**2)", "x y")
    x = np.random.default_rng(3).choice([1e-200, 1e-9, 0.1, 0.3, 2, -5, 1e200, np.nan], 1000)
    singly = [kernel(value, 1e-300) for value in x.tolist()]
    np.testing.assert_array_equal(kernel(x, 1e-300), singly)
    np.testing.assert_array_equal(kernel(x[::-1], 1e-300, out=x[::-1]), singly[::-1])


def test_the_oracle_rejects_a_literal_translation():
    assert len(inaccurate("log(1 + exp(-x))", ["x"], [[1.0, 30.0]], np.log(1 + np.exp([-1.0, -30.0])))) == 1


def test_the_order_of_the_arguments_does_not_cost_the_tails():
    case = CASES[0]
    names, values = [*case["scalars"], "x"], [*case["scalars"].values(), case["hard"]]
    assert inaccurate(case["formula"], names, values, sr.compile(case["formula"], names)(*values)) == []


def test_a_stable_form_is_still_nan_where_the_formula_is_undefined():
    slope = sr.compile("phi(d/2 + log((1 - u)/u)/d)/phi(-d/2 + log((1 - u)/u)/d)", "u d")
    assert np.isnan(slope([-1, 2], 2)).all()
    assert np.isnan(sr.compile("log(x + 1) - log(x)", "x")(-3))
    assert np.isnan(sr.compile("p*x**a/(p*x**a + (1 - p)*x**b)", "x p a b")(-2, 0.5, 0.5, 1.5))


def test_a_stable_form_keeps_the_values_at_zeros_and_infinities():
    assert sr.compile("1 - (1 - p)**n", "p n")([0, 1, 1, 3], [5, 5, 0, 2]).tolist() == [0, 1, 0, -3]
    assert sr.compile("x**(k - 1)*exp(-x)/gamma(k)", "x k")(0, [1, 2]).tolist() == [1, 0]
    posterior = sr.compile("p*phi(x)/(p*phi(x) + (1 - p)*phi(x - 2))", "x p")
    assert posterior([-1000, 1000, np.inf], [0, 1, 0.5]).tolist() == [0, 1, 0]
    truncated = sr.compile("(Phi(x) - Phi(a))/(Phi(b) - Phi(a))", "x a b")
    assert truncated(0, -np.inf, [np.inf, 0]).tolist() == [0.5, 1]


def test_a_kernel_reports_its_error_on_a_sample():
    report = sr.compile("(1 - Phi(x))/phi(x)", "x").accuracy()
    assert report.points > 100
    assert report.inaccurate == 0
    assert 0 < report.error < 1e-14


def test_the_report_finds_the_point_where_digits_are_lost():
    # No form can do without the rounding of the product.
    report = sr.compile("floor(x*y)", "x y").accuracy([1.5, 1 / 3, 2.5], 3)
    assert (report.points, report.worst["x"], report.computed, report.true) == (3, 1 / 3, 1, 0)
    assert "2 of 3 values are accurate" in str(report)
