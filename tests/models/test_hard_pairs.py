"""Pairs whose boundaries are roots of the threshold, whose ratio turns, or whose laws are a user's own."""

import pytest
import sympy as sp
from sympy import stats

import symreject as sr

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
    ],
    ids=["logistic", "Weibull", "beta"],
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
