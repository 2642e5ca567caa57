"""Functionals at laws with atoms, beside sums of SciPy's masses."""

import numpy as np
import pytest
import scipy.stats
import sympy as sp
from scipy.optimize import brentq
from sympy import stats

import symreject as sr
from symreject import E, X
from symreject.functionals import gallery

K = np.arange(200)
LAWS = {
    "Poisson": (stats.Poisson("A", 3), scipy.stats.poisson(3).pmf(K)),
    "binomial": (stats.Binomial("A", 9, 0.35), scipy.stats.binom(9, 0.35).pmf(K)),
    "negative binomial": (stats.NegativeBinomial("A", 2.5, 0.4), scipy.stats.nbinom(2.5, 0.4).pmf(K)),
    "geometric": (stats.Geometric("A", 0.3), scipy.stats.geom(0.3).pmf(K)),
}


def number(functional, law):
    return float(sr.value(functional, at=law).result)


@pytest.mark.parametrize(("law", "masses"), LAWS.values(), ids=LAWS)
def test_each_comparison_counts_its_own_side_of_an_atom(law, masses):
    steps = E(X >= 2) - 2 * E(X < 1) + 5 * E(sp.Eq(X, 3)) + E(sp.sign(2 - X) * X) + E(sp.Ne(2 * X, 2)) + E(X > 2.5)
    heights = 1 * (K >= 2) - 2 * (K < 1) + 5 * (K == 3) + np.sign(2 - K) * K + (K != 1) + (K > 2.5)
    assert number(steps, law) == pytest.approx(masses @ heights)


@pytest.mark.parametrize(("law", "masses"), LAWS.values(), ids=LAWS)
def test_kinks_that_move_and_pairs_of_draws(law, masses):
    huber = brentq(lambda c: masses @ np.clip(K - c, -0.7, 0.7), 0, 9)
    assert number(gallery.huber_location(0.7), law) == pytest.approx(huber)
    assert number(E(abs(X - X.draw(2))), law) == pytest.approx(masses @ abs(K[:, None] - K) @ masses)


def test_the_auc_of_counts_and_its_variance():
    model = sr.Model([stats.Poisson("A", 5), stats.Poisson("B", 3)])
    first, second = (scipy.stats.poisson(rate).pmf(K) for rate in (5, 3))
    wins = (np.sign(K[:, None] - K) + 1) / 2
    auc = first @ wins @ second
    variance = 2 * first @ (wins @ second - auc) ** 2 + 2 * second @ (first @ wins - auc) ** 2
    assert number(gallery.auc, model) == pytest.approx(auc)
    assert float(sr.asymptotic_variance(gallery.auc, at=model).result) == pytest.approx(variance)


@pytest.mark.parametrize(("law", "masses"), LAWS.values(), ids=LAWS)
def test_a_quantile_on_an_atom_is_exact(law, masses):
    count = np.searchsorted(masses.cumsum(), 0.8)
    assert sr.value(sr.quantile(0.8), at=law).result == count
    assert number(E(X < sr.quantile(0.8)), law) == pytest.approx(masses[:count].sum())


def test_a_censored_quantile_may_lie_on_the_bound():
    censored = sr.quantile(0.3, of=sp.Max(X, 0))
    assert sr.value(censored, at=stats.Normal("N", 0, 1)).result == 0
    assert number(censored, stats.Normal("N", 2, 1)) == pytest.approx(scipy.stats.norm(2).ppf(0.3))


def test_a_case_may_keep_a_formula_from_the_atom_at_which_it_has_no_value():
    entropy = E(sp.Piecewise((X * sp.log(X), X > 0), (0, True)))
    law, masses = LAWS["Poisson"]
    assert number(entropy, law) == pytest.approx(masses[1:] @ (K[1:] * np.log(K[1:])))
    assert number(entropy, stats.Die("D", 3) - 1) == pytest.approx(2 * np.log(2) / 3)


def test_the_level_of_a_quantile_may_be_given_later():
    law, masses = LAWS["Poisson"]
    p, count = sp.Symbol("p", real=True), np.searchsorted(masses.cumsum(), 0.8)
    shortfall = sr.value(gallery.expected_shortfall(p), at=law).result.subs(p, 0.8)
    assert float(shortfall) == pytest.approx(count + masses @ np.maximum(K - count, 0) / 0.2)
