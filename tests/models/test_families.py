"""Models from every family, against draws and against a search that knows nothing of their closed forms."""

import random

import numpy as np
import pytest
import sympy as sp
from sympy import stats

import symreject as sr
from symreject.laws.events import SumWhere
from symreject.models.setting import setting_for

x, u, p, m = sp.symbols("x u p m", real=True)
a, b = sp.symbols("a b", positive=True)
R = sp.Rational

# From a location or shape, and a spread.
CONTINUOUS = {
    "normal": lambda c, s: stats.Normal("X", c, s),
    "logistic": lambda c, s: stats.Logistic("X", c, s),
    "laplace": lambda c, s: stats.Laplace("X", c, s),
    "cauchy": lambda c, s: stats.Cauchy("X", c, s),
    "student": lambda c, s: c + stats.StudentT("X", 2 * s),
    "lognormal": lambda c, s: stats.LogNormal("X", c, s),
    "exponential": lambda c, s: stats.Exponential("X", c),
    "gamma": lambda c, s: stats.Gamma("X", c, s),
    "weibull": lambda c, s: stats.Weibull("X", c, s),
    "beta": lambda c, s: stats.Beta("X", c, s),
    "uniform": lambda c, s: stats.Uniform("X", c - s, c + s),
    "mixture": lambda c, s: sr.Mixture([stats.Normal("X", c, s), stats.Normal("Y", -1, 1)], [0.4, 0.6]),
}
DISCRETE = {
    "poisson": lambda c, s: stats.Poisson("X", c),
    "binomial": lambda c, s: stats.Binomial("X", 12, c / 4),
    "large binomial": lambda c, s: stats.Binomial("X", 80, (c + 20) / 50),
    "geometric": lambda c, s: stats.Geometric("X", c / 4),
    "categorical": lambda c, s: stats.FiniteRV("X", {0: c / 8, 1: s / 8, 3: 1 - (c + s) / 8}),
}
FAMILIES = CONTINUOUS | DISCRETE
SLOW = ("mixture", "student")
PAIRS = [
    *(
        (name, name, shared)
        for name in FAMILIES
        for shared in (True, False)[: 1 + (name in CONTINUOUS and name not in SLOW)]
    ),
    *[("normal", other, False) for other in ("exponential", "laplace", "cauchy", "uniform")],
    *[("gamma", other, False) for other in ("lognormal",)],
    *[("poisson", other, False) for other in ("geometric",)],
]


def random_model(first, second, shared, seed=0):
    rng = random.Random(f"{first} {second} {seed}")
    places, spreads = ([R(k, 2) for k in rng.sample(range(1, 7), 2)] for _ in range(2))
    laws = FAMILIES[first](places[0], spreads[0]), FAMILIES[second](places[1], spreads[0 if shared else 1])
    prior = R(rng.randrange(3, 8), 10)
    return sr.Model(laws, priors=[prior, 1 - prior])


@pytest.mark.parametrize("pair", PAIRS, ids=str)
def test_rates_of_random_models_agree_with_draws_at_every_threshold(pair):
    model, rng = random_model(*pair), np.random.default_rng(0)
    simulation = setting_for(model).simulation
    for index, rate in enumerate((model.tpr(u).result, model.fpr(u).result)):
        ends = (R(0), R(1)) if index == 0 and not rate.is_Atom and not isinstance(rate, SumWhere) else ()
        posteriors = simulation.values(setting_for(model).posteriors[0], {}, model.laws[index].sample(rng, 40_000))
        for threshold in (R(23, 97), R(59, 97), *ends):
            share = (posteriors.clip(max=1) > float(threshold)).mean() if threshold else (posteriors >= 0).mean()
            assert float(rate.subs(u, threshold)) == pytest.approx(share, abs=0.012)


@pytest.mark.parametrize(
    "laws",
    [
        (stats.Normal("X", 0, a), stats.Normal("Y", m, 1)),
        (stats.Exponential("X", a), stats.Exponential("Y", m**2 + 1)),
        (stats.Gamma("X", a, 1), stats.Gamma("Y", 1, m + 2)),
        (stats.Laplace("X", 0, a), stats.Laplace("Y", m, 1)),
        (stats.Uniform("X", 0, a), stats.Uniform("Y", m, m + 1)),
    ],
    ids=["normal", "exponential", "gamma", "laplace", "uniform"],
)
def test_each_case_that_parameters_create_agrees_with_the_definition(laws):
    derivation = sr.Model(laws).tpr(u)
    assert not derivation.result.has(derivation.lines[0].expr.func)
    for values in ((R(1, 2), -1), (1, -1), (1, 0), (1, 1), (2, 0), (2, 1)):
        for threshold in (R(2, 7), R(4, 7)):
            point = {a: values[0], m: values[1], u: threshold}
            expected = sr.Model(laws).subs({a: values[0], m: values[1]}).tpr(threshold).lines[0].expr
            assert float(derivation.result.subs(point)) == pytest.approx(float(expected), rel=1e-12, abs=1e-40)


@pytest.mark.parametrize("pair", [("normal", "normal"), ("poisson", "poisson")])
def test_rates_and_regions_are_proved(pair):
    model = random_model(*pair, False)
    for derivation in (model.fpr(u), model.region(R(2, 5))):
        assert derivation.verify(timeout=120, cross_check=False).status == "proved"


def test_a_rate_with_an_implicit_boundary_is_proved():
    tpr = sr.Model([stats.Beta("X", 2, 5), stats.Beta("Y", 4, 2)]).tpr(u)
    assert tpr.result.has(sr.Root)
    assert tpr.verify(timeout=120, cross_check=False).status == "proved"


def test_every_root_of_a_mixture_is_found():
    humps = sr.Mixture([stats.Normal("X", centre, R(1, 4)) for centre in (-6, 0, 6)])
    ends = [float(end) for interval in sr.Model([humps, stats.Normal("Y", 0, 5)]).intervals(0.5) for end in interval]
    assert [round((low + high) / 2) for low, high in zip(ends[::2], ends[1::2], strict=True)] == [-6, 0, 6]


def test_a_model_without_any_formula_still_evaluates_and_differentiates():
    model = sr.Model([sr.Mixture([stats.Normal("X", -a, 1), stats.Normal("Y", a, 1)]), stats.Normal("Z", 0, 2)])
    tpr, fpr = model.tpr(u).result, model.fpr(u).result
    point = {a: 2, u: R(2, 5)}
    assert float(tpr.subs(point)) == pytest.approx(float(model.subs({a: 2}).tpr(0.4).result), rel=1e-13)
    assert float((tpr.diff(u) / fpr.diff(u)).subs(point)) == pytest.approx(2 / 3, rel=1e-12)


def test_unequal_covariances_give_a_quadratic_region_and_its_rates():
    model = sr.Model([stats.Normal("X", [0, 0], sp.eye(2)), stats.Normal("Y", [0, 0], 4 * sp.eye(2))])
    # L = 4 exp(-3r²/8), and r² is chi-squared with two degrees of freedom.
    assert abs(sp.N(model.tpr(0.5).result, 25) - (1 - 4 ** R(-4, 3))) < 1e-22
    assert abs(sp.N(model.fpr(u).result.subs(u, R(1, 2)), 25) - (1 - 4 ** R(-1, 3))) < 1e-22
    assert float(model.auc().result) == pytest.approx(0.8, rel=1e-12)
    assert (model.u_min, model.u_max) == (0, R(4, 5))
    assert model.region(u).verify(timeout=60).status == "proved"
