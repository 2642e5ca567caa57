"""Pairs whose boundaries are roots of the threshold, whose ratio turns, or whose laws are a user's own."""

import numpy as np
import pytest
import scipy.stats
import sympy as sp
from sympy import stats

import symreject as sr
from symreject.laws.numbers import truth

x, u, p = sp.symbols("x u p", real=True)
a, b = sp.symbols("a b", positive=True)
R = sp.Rational


def is_proved(derivation):
    return derivation.verify(timeout=300, cross_check=False).status == "proved"


@pytest.mark.parametrize(
    "laws",
    [
        (stats.Logistic("A", 0, b), stats.Logistic("B", a, b)),
        (stats.Weibull("A", 2, a), stats.Weibull("B", 1, a)),
        (stats.Beta("A", 3, 2), stats.Arcsin("B", 0, 1)),
        (stats.Gumbel("A", b, a), stats.Gumbel("B", b, 0)),
        (stats.Frechet("A", a, 2), stats.Frechet("B", a, 1)),
    ],
    ids=["logistic", "Weibull", "beta", "Gumbel", "Frechet"],
)
def test_the_rate_is_proved_for_every_threshold(laws):
    assert is_proved(sr.Model(laws, priors=[p, 1 - p]).tpr(u))


def test_the_area_of_a_ratio_that_turns_is_proved():
    # With a common mean the score is |x|, and |X1|/|X2| is twice the size of a Cauchy variable.
    area = sr.Model([stats.Normal("A", 0, 2), stats.Normal("B", 0, 1)]).auc()
    assert float(area.result) == pytest.approx(float(2 * sp.atan(2) / sp.pi), rel=1e-12)
    assert is_proved(area)


def test_the_area_for_a_density_of_ones_own_is_a_proved_formula():
    area = sr.Model([sr.Density((a + 1) * x**a, x, (0, 1)), stats.Uniform("B", 0, 1)]).auc()
    assert area.result == (a + 1) / (a + 2)
    assert is_proved(area)


def test_the_area_for_masses_that_are_exact_in_binary_has_a_value():
    # The sum over k of 2^-k ((4/5)^k + (4/5)^(k-1)/10).
    area = sr.Model([stats.Geometric("A", R(1, 5)), stats.Geometric("B", R(1, 2))]).auc()
    assert float(area.result) == pytest.approx(3 / 4, rel=1e-12)


def test_the_curve_of_outcomes_that_are_not_whole_has_a_value():
    laws = [stats.FiniteRV(name, {R(1, 2): q, R(3, 2): 1 - q}) for name, q in (("A", R(4, 5)), ("B", R(2, 5)))]
    assert float(sr.Model(laws).roc(0.2).result) == pytest.approx(0.4)


def test_the_slope_of_a_chord_between_counts_is_proved():
    assert is_proved(sr.Model([stats.Poisson("A", 6), stats.Poisson("B", 2)]).roc_slope(u))


def test_counts_have_a_slope_at_their_atoms_only():
    # At the count 3 the masses are 16/125 and 1/8.
    model = sr.Model([stats.Geometric("A", R(1, 5)), stats.Geometric("B", R(1, 2))])
    assert model.roc_slope(R(128, 253)).result == R(128, 125)
    assert model.roc_slope(R(1, 2)).result is sp.nan


def rate_on_a_grid(first, second, threshold):
    """TPR at equal priors, from SciPy's densities alone."""
    edges = np.linspace(-40, 40, 1_600_001)
    f1, f2 = (law.pdf((edges[1:] + edges[:-1]) / 2) for law in (first, second))
    return (f1 * np.diff(edges))[f1 * (1 - threshold) > f2 * threshold].sum()


NORMAL = stats.Normal("B", 0, 1)
OWN = {
    "hyperbolic secant": (lambda: sr.Density("1/(pi*cosh(x - 1))", "x"), scipy.stats.hypsecant(1)),
    "skew normal": (lambda: sr.Density("2*phi(x)*Phi(2*x)", "x"), scipy.stats.skewnorm(2)),
}


@pytest.mark.parametrize("name", OWN)
def test_densities_of_other_functions_have_boundaries(name):
    law, reference = OWN[name]
    rate = sr.Model([law(), NORMAL]).tpr(u).result
    assert rate.is_Piecewise
    expected = rate_on_a_grid(reference, scipy.stats.norm(), 0.45)
    assert float(rate.subs(u, R(45, 100))) == pytest.approx(expected, abs=1e-4)


def test_a_rate_with_an_implicit_turning_point_is_proved_for_every_threshold():
    rate = sr.Model([1 + stats.StudentT("A", 4), NORMAL]).tpr(u)
    for threshold in (0.1, 0.45, 0.9):
        expected = rate_on_a_grid(scipy.stats.t(4, 1), scipy.stats.norm(), threshold)
        assert float(rate.result.subs(u, R(str(threshold)))) == pytest.approx(expected, abs=1e-4)
    assert [rate.result.subs(u, end) for end in (0, 1)] == [1, 0]
    assert is_proved(rate)


@pytest.mark.parametrize(
    ("law", "below"),
    [
        (2 - 3 * stats.Exponential("A", 1), scipy.stats.expon.sf(0.5)),
        (2 * stats.Triangular("A", 0, 3, 1) - 1, scipy.stats.triang(1 / 3, 0, 3).cdf(0.75)),
    ],
    ids=["mirrored", "scaled"],
)
def test_any_density_may_be_moved(law, below):
    assert float(sr.Model([law, NORMAL]).probability("x < 1/2").result) == pytest.approx(below)


def test_a_wave_has_a_distribution_function_in_closed_form():
    assert sr.Density(x * sp.sin(x) / sp.pi, x, (0, sp.pi)).cdf(1) == (sp.sin(1) - sp.cos(1)) / sp.pi


def test_the_definition_of_a_rate_shows_its_range():
    first = sr.Model([stats.Exponential("A", 2), stats.Exponential("B", 1)]).tpr(u).lines[0]
    assert r"\{x > 0," in sr.latex(first)


def test_proportional_hazards_read_as_in_a_textbook():
    model = sr.Model([stats.Rayleigh("A", a), stats.Rayleigh("B", 1)], assume=[a > 1])
    assert (model.auc().result, model.roc(p).result) == (a**2 / (a**2 + 1), p ** (1 / a**2))
    assert model.assumptions == (a > 1,)


def test_counts_of_many_trials_have_rates():
    model = sr.Model([stats.Binomial("A", 2000, R(1, 2)), stats.Binomial("B", 2000, R(13, 25))])
    first, second = (scipy.stats.binom(2000, q).pmf(np.arange(2001)) for q in (0.5, 0.52))
    assert float(model.tpr(0.4).result) == pytest.approx(first[3 * first > 2 * second].sum())


def test_a_region_is_proved_even_at_an_implicit_turning_point():
    region = sr.Model([sr.Density("3*(1 - x^2)/4", "x", (-1, 1)), stats.Normal("B", R(1, 2), 1)]).region(u)
    # At x = 0 the densities are 0.75 and 0.352, so the posterior is 0.68.
    assert [bool(truth(region.result.subs({x: 0, u: R(n, 100)}))) for n in (67, 69)] == [True, False]
    assert is_proved(region)


def test_two_equal_normal_vectors_give_the_diagonal():
    first, second = (stats.MultivariateNormal(name, [0, 0], [[v, 0], [0, 1]]) for name, v in (("A", 1), ("B", a)))
    same = sr.Model([first, first])
    assert [float(same.tpr(level).result) for level in (0.3, 0.7)] == [1, 0]
    assert float(same.auc().result) == float(sr.Model([first, second]).auc().result.subs(a, 1)) == 0.5


def test_a_flat_ratio_whose_formula_still_holds_x():
    # Beyond 1 the densities are (1 + e) exp(-x)/2 and exp(-x); before, the first is half the second.
    late = sr.Mixture([stats.Exponential("A", 1), 1 + stats.Exponential("C", 1)])
    model = sr.Model([late, stats.Exponential("B", 1)])
    assert float(model.u_max) == pytest.approx((1 + np.e) / (3 + np.e))
    assert float(model.fpr(0.6).result) == pytest.approx(1 / np.e)


def test_an_event_may_change_at_a_pole():
    model = sr.Model([stats.Normal("A", 0, 1), stats.Normal("B", 1, 1)])
    assert float(model.probability("1/x > 1").result) == pytest.approx(scipy.stats.norm.cdf(1) - 0.5)


def test_a_density_that_touches_zero_inside_its_support():
    model = sr.Model([sr.Density(3 * x**2 / 2, x, (-1, 1)), stats.Uniform("B", -1, 1)])
    assert model.intervals(0.5) == [(-1, -sp.sqrt(3) / 3), (sp.sqrt(3) / 3, 1)]
    assert is_proved(model.fpr(0.5))


def test_a_gamma_kernel_on_the_whole_line_is_not_taken_for_one_on_the_positive_axis():
    law = sr.Density(x**2 * sr.phi(x), x)
    assert float(law.cdf(u).subs(u, -1)) == pytest.approx(scipy.stats.chi(3).sf(1) / 2)


def test_the_area_for_a_logistic_against_a_normal_law():
    grid = np.linspace(-40, 40, 400_001)
    first, second = scipy.stats.logistic(1).pdf(grid), scipy.stats.norm.pdf(grid)
    order = np.argsort(scipy.stats.logistic(1).logpdf(grid) - scipy.stats.norm.logpdf(grid))
    expected = first[order] @ (second[order].cumsum() - second[order] / 2) / (first.sum() * second.sum())
    model = sr.Model([stats.Logistic("A", 1, 1), stats.Normal("B", 0, 1)])
    assert float(model.auc().result) == pytest.approx(expected, rel=1e-7)
