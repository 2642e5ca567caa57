"""A solution is put at the centre of a symmetric law only where a theorem says so."""

import numpy as np
import pytest
import scipy.stats
import sympy as sp
from sympy import stats

import symreject as sr
from symreject import E, X
from symreject.checker.core.functional.symmetry import RISING_HAZARD
from symreject.formula.nodes import Binder
from symreject.functionals import gallery

t, m = sp.symbols("t m", real=True)
d, k = sp.symbols("d k", positive=True)
NORMAL = stats.Normal("N", m, d)
PAIR = sr.Mixture([stats.Normal("A", m - d, 1), stats.Normal("B", m + d, 1)])
WELSCH = sr.argmin(-E(sp.exp(-((X - t) ** 2) / 2)), t)
TUKEY = sr.root(E((X - t) * (k**2 - (X - t) ** 2) ** 2 * sr.Indicator(abs(X - t) < k)), t)


@pytest.mark.parametrize(
    ("functional", "law", "theorem"),
    [
        (gallery.huber_location(k), PAIR, "monotone score"),
        (sr.argmin(E(abs(X - t)), t), PAIR, "monotone score"),
        (WELSCH, NORMAL, "Anderson"),
        (TUKEY, NORMAL, "Anderson"),
        (sr.TwoMeans.huber(k).cutoff, PAIR, "rising hazard"),
    ],
)
def test_the_centre_comes_with_its_theorem(functional, law, theorem):
    found = sr.value(functional, at=law)
    assert found.result == m
    assert theorem in " ".join(found.verify(cross_check=False, timeout=60).rules)


@pytest.mark.parametrize(
    ("functional", "law"),
    [
        (WELSCH, PAIR),
        (sr.argmin(m * E((X - t) ** 2), t), NORMAL),
        (sr.argmin(E(sp.exp(-((X - t) ** 2))), t), NORMAL),
        (sr.argmin(E((X - t) ** 2 - (X - t) ** 4 / 10**8), t), NORMAL),
        (gallery.median, sr.Mixture([stats.Uniform("A", -d - 1, -d), stats.Uniform("B", d, d + 1)])),
        (sr.TwoMeans().cutoff, sr.Mixture([*PAIR.laws, stats.Normal("C", m, 1)])),
        (sr.TwoMeans(sp.Lambda(t, 1 - sp.exp(-(t**2)))).cutoff, PAIR),
    ],
    ids=["two bumps", "either sign", "a maximum", "unbounded", "a gap", "three bumps", "not convex"],
)
def test_elsewhere_the_result_stays_implicit(functional, law):
    assert sr.value(functional, at=law).result.has(Binder)


@pytest.mark.parametrize(("copies", "name"), [(n, name) for n, names in RISING_HAZARD.items() for name in names])
def test_the_distance_from_the_centre_has_a_rising_hazard_where_the_table_says_so(copies, name):
    laws = {"Normal": scipy.stats.norm(), "Logistic": scipy.stats.logistic(), "Laplace": scipy.stats.laplace()}
    law = laws.get(name, scipy.stats.uniform(-20, 40))
    y = np.linspace(0, 15, 600)
    for shift in (0.3, 1, 2.5, 8) if copies == 2 else (0,):
        hazard = (law.pdf(y - shift) + law.pdf(y + shift)) / (law.sf(y - shift) + law.sf(y + shift))
        assert np.diff(hazard).min() > -1e-12
