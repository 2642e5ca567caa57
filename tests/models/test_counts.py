"""Rules for counts whose boundaries have no formula, beside the posteriors that SciPy's masses give."""

import numpy as np
import pytest
import sympy as sp
from scipy.stats import binom, geom, nbinom, poisson, randint
from sympy import stats

import symreject as sr

K = np.arange(120)
INFLATED = sr.Mixture([stats.FiniteRV("Z", {0: 1}), stats.Poisson("A", 4)], [0.3, 0.7])
CLASSES = {
    "geometric, Poisson": ([stats.Geometric("A", 0.25), stats.Poisson("B", 4)], [geom.pmf(K, 0.25), poisson.pmf(K, 4)]),
    "zero-inflated": (
        [INFLATED, stats.Poisson("B", 2)],
        [0.3 * (K == 0) + 0.7 * poisson.pmf(K, 4), poisson.pmf(K, 2)],
    ),
    "three": (
        [stats.Poisson("A", 1) + 2, stats.NegativeBinomial("B", 2, 0.2), stats.Binomial("C", 8, 0.8)],
        [poisson.pmf(K, 1, 2), nbinom.pmf(K, 2, 0.2), binom.pmf(K, 8, 0.8)],
    ),
}


@pytest.mark.parametrize(("laws", "masses"), CLASSES.values(), ids=CLASSES)
def test_regions_and_rates_of_chows_rule(laws, masses):
    rule, posteriors = sr.Model(laws).chow_rule(0.31), masses / np.sum(masses, axis=0)
    actions = ["reject" if column.max() < 0.69 else column.argmax() + 1 for column in posteriors.T]
    assert [next(action for lower, upper, action in rule.regions if lower <= k <= upper) for k in K] == actions
    assert rule.regions[-1].upper == sp.oo
    rejected = np.mean(masses, axis=0)[posteriors.max(axis=0) < 0.69].sum()
    assert float(rule.rate("reject").result) == pytest.approx(rejected)


@pytest.mark.parametrize(
    ("laws", "references"),
    [
        ([stats.Poisson("A", 9), stats.NegativeBinomial("B", 3, 0.4)], [poisson(9), nbinom(3, 0.4)]),
        ([stats.Geometric("A", 0.2), stats.Poisson("B", sp.sqrt(30)) + 1], [geom(0.2), poisson(30**0.5, 1)]),
        ([stats.Binomial("A", 30, 0.3), stats.Poisson("B", 8)], [binom(30, 0.3), poisson(8)]),
        ([stats.Poisson("A", 5), stats.Die("B", 6)], [poisson(5), randint(1, 7)]),
    ],
)
def test_the_range_of_the_posterior(laws, references):
    model, (first, second) = sr.Model(laws), (law.pmf(K) for law in references)
    posteriors = first[first + second > 0] / (first + second)[first + second > 0]
    assert [float(model.u_min), float(model.u_max)] == pytest.approx([posteriors.min(), posteriors.max()], abs=1e-12)
