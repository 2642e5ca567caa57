"""Derived results with integrals, roots and sums in them compile, and agree with SciPy's own routes to them."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, optimize, stats
from sympy.stats import Binomial, Cauchy, Gamma, Logistic, Normal, Poisson, Uniform

import symreject as sr

a, b, d, k, p, r, s, x = sp.symbols("a b d k p r s x", real=True)


def model(first, second, *assume):
    return sr.Model([first, second], priors=[sp.S.Half, sp.S.Half], assume=assume)


def test_the_area_for_logistic_laws_has_its_closed_form():
    shift = np.array([0.3, 2, 9])
    area = sr.compile(model(Logistic("A", d, 1), Logistic("B", 0, 1), d > 0).auc(), [d])
    np.testing.assert_allclose(
        area(shift), np.exp(shift) * (np.expm1(shift) - shift) / np.expm1(shift) ** 2, rtol=1e-11
    )


def test_the_area_for_gamma_laws_is_a_probability_of_the_beta_law():
    area = sr.compile(model(Gamma("A", k, s), Gamma("B", k, 1), s > 1, k > 0).auc(), [s, k])
    np.testing.assert_allclose(area(3, [0.7, 2.5]), stats.beta.cdf(3 / 4, [0.7, 2.5], [0.7, 2.5]), rtol=1e-11)


def test_the_partial_binormal_area_is_the_integral_of_the_curve():
    area = sr.compile(model(Normal("A", d, 1), Normal("B", 0, 1), d > 0).auc(r), [r, d])
    expected = integrate.quad(lambda z: stats.norm.cdf(1.5 + z) * stats.norm.pdf(z), -np.inf, stats.norm.ppf(0.2))[0]
    assert area(0.2, 1.5) == pytest.approx(expected, rel=1e-9)


def test_the_curve_of_poisson_counts_joins_their_tails():
    counts = model(Poisson("A", a), Poisson("B", b), a > 0, b > 0)
    # The two laws may come in either order, or be the same.
    area = stats.skellam.sf(0, 3, 1.5) + stats.skellam.pmf(0, 3, 1.5) / 2
    np.testing.assert_allclose(
        sr.compile(counts.auc(), [a, b])([3, 1.5, 2], [1.5, 3, 2]), [area, area, 0.5], rtol=1e-12
    )
    rates, cuts = np.array([1e-6, 0.1, 0.5, 0.95]), np.arange(30, -2, -1)
    heights = np.interp(rates, stats.poisson.sf(cuts, 1.5), stats.poisson.sf(cuts, 3))
    np.testing.assert_allclose(sr.compile(counts.roc(r), [r, a, b])(rates, 3, 1.5), heights, rtol=1e-12)


def test_the_influence_of_a_mixture_quantile_holds_a_root():
    mixture = model(Normal("A", 0, 1), Normal("B", d, 1), d > 0)
    influence = sr.compile(sr.influence(sr.quantile(p), x, at=mixture), [x, p, d])
    quantile = optimize.brentq(lambda z: stats.norm.cdf([z, z - 2]).mean() - 0.9, 0, 9, xtol=1e-15)
    density = stats.norm.pdf([quantile, quantile - 2]).mean()
    np.testing.assert_allclose(influence([0, 5], 0.9, 2), np.array([-0.1, 0.9]) / density, rtol=1e-12)


def test_the_area_for_binomial_laws_is_a_long_sum_of_minima():
    area = sr.compile(model(Binomial("A", 12, p), Binomial("B", 12, sp.Rational(3, 10)), p > 0, p < 1).auc(), [p])
    first, second = (stats.binom.pmf(np.arange(13), 12, chance) for chance in (0.6, 0.3))
    assert area(0.6) == pytest.approx(first @ (second.cumsum() - second / 2), rel=1e-13)


def test_an_equation_with_three_roots_gives_nan():
    # t³ - 3t = m has three roots for |m| < 2, and the one root 3 at m = 18.
    roots = sr.compile("Root(t^3 - 3*t - m, (t, -oo, oo))", "m")([0, 1, -1.5, 18, -18])
    np.testing.assert_allclose(roots, [np.nan, np.nan, np.nan, 3, -3], rtol=1e-14)


def test_the_rate_for_cauchy_laws_is_the_mass_between_two_roots():
    rate = sr.compile(model(Cauchy("A", d, 1), Cauchy("B", 0, 1), d > 0).tpr(r), [r, d])
    # At d = 2 the ratio is above 3 where 2x² - 12x + 14 < 0.
    assert rate(0.75, 2) == pytest.approx(np.diff(stats.cauchy.cdf([3 - 2**0.5, 3 + 2**0.5], 2))[0], rel=1e-13)


@pytest.mark.parametrize(
    ("formula", "values", "expected"),
    [
        ("Integral(y**(a - 1)*exp(-y/b)/(gamma(a)*b**a), (y, 0, oo))", ([0.1, 1e6], 2), 1),
        ("Integral(phi((log(y) - a)/b)/(b*y), (y, 0, oo))", ([3, -20], 1e-3), 1),
        ("Integral(y**(a - 1)*(1 - y)**(b - 1)/beta(a, b), (y, 0, 1))", ([0.5, 0.3, 1e5], [0.5, 0.2, 3e5]), 1),
        ("Integral(a/sqrt(b**2 - y**2), (y, -b, b))", (1, [3, 1e-5]), np.pi),
        ("Integral(Indicator(phi(y - a) > phi(b)), (y, -oo, oo))", (3, 1e-2), 2e-2),
        ("Integral(Integral(Indicator(b*phi(y - a) > v)*phi(y - a), (y, -oo, oo)), (v, 0, 1))", (1, 2), np.pi**-0.5),
    ],
)
def test_integrals_find_narrow_peaks_singular_ends_close_jumps_and_inner_kinks(formula, values, expected):
    np.testing.assert_allclose(sr.compile(formula, "a b")(*values), expected, rtol=1e-10)


def test_a_series_finds_terms_that_start_far_beyond_its_parameters():
    mean = sr.compile("Sum(k*exp(-r*t)*(r*t)**k/factorial(k), (k, 0, oo))", "r t")([100, 1e5], [150, 1e5])
    np.testing.assert_allclose(mean, [15_000, np.nan], rtol=1e-11)


def test_a_slow_series_of_numbers_has_its_value():
    assert sr.compile("x*Sum(1/k**2, (k, 1, oo))", "x")(6) == pytest.approx(np.pi**2, rel=1e-15)


def test_a_quantile_on_an_atom_is_the_atom_itself():
    below = sr.E(sr.Indicator(sr.X < sr.quantile(p)))
    levels = np.linspace(0.03, 0.97, 30)
    law = stats.binom(7, 0.3)
    found = sr.compile(sr.value(below, at=Binomial("A", 7, a)), [p, a])(levels, 0.3)
    np.testing.assert_allclose(found, law.cdf(law.ppf(levels) - 1), atol=1e-14)


def test_the_area_for_a_binomial_and_a_poisson_law_counts_the_pairs_in_order():
    first, second = stats.binom.pmf(np.arange(60), 5, 0.3), stats.poisson.pmf(np.arange(60), 3)
    expected = np.maximum(np.outer(first, second), np.outer(second, first)).sum() / 2
    area = sr.compile(model(Binomial("A", 5, p), Poisson("B", a), a > 0, p > 0, p < 1).auc(), [p, a])
    assert area(0.3, 3) == pytest.approx(expected, rel=1e-12)


def test_the_influence_of_a_quantile_on_a_jump_of_the_density_is_nan():
    law = sr.Mixture([Uniform("A", 0, a), Normal("B", a, 1)], [sp.S.Half] * 2)
    # Three quarters of the mass lie below a, where the uniform part ends.
    assert np.isnan(sr.compile(sr.influence(sr.quantile(p), x, at=law), [a, x, p])([0.1, 0.3, 2.7], 0, 0.75)).all()


def test_one_less_a_sum_of_masses_keeps_its_digits_in_the_tail():
    counts = [0, 12, 30, 80]
    tail = sr.compile("1 - Sum(exp(-m)*m**k/factorial(k), (k, 0, n))", "n m")
    np.testing.assert_allclose(tail(counts, 2.5), stats.poisson.sf(counts, 2.5), rtol=1e-12)


def test_a_result_that_magnifies_the_rounding_of_a_total_is_nan():
    # Without its first term the series falls short of 1 by exp(-m).
    rest = sr.compile("log(1 - Sum(exp(-m)*m**k/factorial(k), (k, 1, n)))", "n m")
    np.testing.assert_allclose(rest(150, [3, 50]), [-3, np.nan], rtol=1e-12)
    hazard = sr.compile("phi(x)/(1 - Integral(phi(y), (y, -oo, x)))", "x")
    np.testing.assert_allclose(hazard([1, 8]), [stats.norm.pdf(1) / stats.norm.sf(1), np.nan], rtol=1e-12)


def test_two_close_roots_beside_the_first_are_seen_and_a_near_miss_is_not():
    roots = sr.compile("Root((y + 1)*((y - 3)**2 + h), (y, -oo, oo))", "h")([-1e-2, -1e-8, 1e-8, 1])
    np.testing.assert_allclose(roots, [np.nan, np.nan, -1, -1], rtol=1e-14)
