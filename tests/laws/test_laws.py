import pickle
from itertools import product

import mpmath
import numpy as np
import pytest
import scipy.stats
import sympy as sp
from sympy import stats

import symreject as sr
from symreject.laws.convert import as_law
from symreject.laws.families import FAMILIES
from symreject.laws.pairs import chance_below

x, rate = sp.symbols("x rate", real=True)
R = sp.Rational

# Each law beside SciPy's, which is written independently.
CONTINUOUS = {
    "Normal": (stats.Normal("X", 1, 2.5), scipy.stats.norm(1, 2.5)),
    "Logistic": (stats.Logistic("X", 1, 2), scipy.stats.logistic(1, 2)),
    "Laplace": (stats.Laplace("X", 1, 2), scipy.stats.laplace(1, 2)),
    "Cauchy": (stats.Cauchy("X", 1, 2), scipy.stats.cauchy(1, 2)),
    "Student": (1 - 2 * stats.StudentT("X", 7), scipy.stats.t(7, 1, 2)),
    "Gumbel": (stats.Gumbel("X", 2, 1), scipy.stats.gumbel_r(1, 2)),
    "Exponential": (stats.Exponential("X", 2), scipy.stats.expon(0, 0.5)),
    "Gamma": (stats.Gamma("X", 2.5, 2), scipy.stats.gamma(2.5, 0, 2)),
    "Weibull": (stats.Weibull("X", 2, 3), scipy.stats.weibull_min(3, 0, 2)),
    "LogNormal": (stats.LogNormal("X", 0.2, 0.5), scipy.stats.lognorm(0.5, 0, np.exp(0.2))),
    "Pareto": (stats.Pareto("X", 1, 6), scipy.stats.pareto(6)),
    "Uniform": (stats.Uniform("X", -1, 3), scipy.stats.uniform(-1, 4)),
    "Beta": (2 * stats.Beta("X", 2, 3), scipy.stats.beta(2, 3, 0, 2)),
    "MinGumbel": (stats.Gumbel("X", 2, 1, minimum=True), scipy.stats.gumbel_l(1, 2)),
    "GeneralizedGamma": (stats.Nakagami("X", 2.5, 4), scipy.stats.nakagami(2.5, 0, 2)),
    "InverseGamma": (stats.GammaInverse("X", 4.5, 3), scipy.stats.invgamma(4.5, 0, 3)),
    "Frechet": (stats.Frechet("X", 5, 2, -1), scipy.stats.invweibull(5, -1, 2)),
    "Gompertz": (stats.Gompertz("X", 0.5, 0.7), scipy.stats.gompertz(0.7, 0, 2)),
    "InverseGaussian": (stats.Wald("X", 2, 5), scipy.stats.invgauss(2 / 5, 0, 5)),
    "LogLogistic": (stats.LogLogistic("X", 2, 5), scipy.stats.fisk(5, 0, 2)),
    "BetaPrime": (stats.BetaPrime("X", 3, 4.5), scipy.stats.betaprime(3, 4.5)),
    "Kumaraswamy": (2 * stats.Kumaraswamy("X", 1, 2.5), scipy.stats.beta(1, 2.5, 0, 2)),
    "Kumaraswamy with b = 1": (2 * stats.Kumaraswamy("X", 2.5, 1), scipy.stats.beta(2.5, 1, 0, 2)),
    "Maxwell": (stats.Maxwell("X", 2), scipy.stats.maxwell(0, 2)),
    "chi": (stats.Chi("X", 5), scipy.stats.chi(5)),
    "Levy": (stats.Levy("X", -1, 2), scipy.stats.levy(-1, 2)),
    "Lomax": (stats.Lomax("X", 5, 2), scipy.stats.lomax(5, 0, 2)),
    "F": (stats.FDistribution("X", 4, 9), scipy.stats.f(4, 9)),
    "power": (stats.PowerFunction("X", 3, -1, 3), scipy.stats.powerlaw(3, -1, 4)),
    "arcsine": (stats.Arcsin("X", -1, 3), scipy.stats.arcsine(-1, 4)),
    "chi-squared": (stats.ChiSquared("X", 3), scipy.stats.chi2(3)),
    "Rayleigh": (stats.Rayleigh("X", 2), scipy.stats.rayleigh(0, 2)),
    "triangular": (stats.Triangular("X", 0, 3, 1), scipy.stats.triang(1 / 3, 0, 3)),
    "own": (sr.Density("x*exp(-x)", "x", support=(0, sp.oo)), scipy.stats.gamma(2)),
}
DISCRETE = {
    "Poisson": (stats.Poisson("X", 3), scipy.stats.poisson(3)),
    "Binomial": (stats.Binomial("X", 5, 0.3), scipy.stats.binom(5, 0.3)),
    "Geometric": (stats.Geometric("X", 0.3), scipy.stats.geom(0.3)),
    "NegativeBinomial": (stats.NegativeBinomial("X", 3, 0.3), scipy.stats.nbinom(3, 0.3)),
    "die": (stats.Die("X", 4), scipy.stats.randint(1, 5)),
    "shifted Poisson": (stats.Poisson("X", 3) - 1, scipy.stats.poisson(3, -1)),
    "scaled Rademacher": ((stats.Rademacher("X") + 1) / 2, scipy.stats.bernoulli(0.5)),
}
EVERY = CONTINUOUS | DISCRETE


def test_every_family_in_the_table_is_compared_here():
    assert set(FAMILIES) <= set(EVERY)


@pytest.mark.parametrize("name", EVERY)
def test_distribution_functions_agree_with_scipy_inside_and_outside_the_support(name):
    law, other = as_law(EVERY[name][0]), EVERY[name][1]
    for point in (R(-7), R(0), R(3, 2), R(2), R(9), sp.oo, -sp.oo):
        assert float(law.cdf(point)) == pytest.approx(other.cdf(float(point)), rel=1e-11, abs=1e-300)
        assert float(law.sf(point)) == pytest.approx(other.sf(float(point)), rel=1e-11, abs=1e-300)
    assert float(law.cdf(x).subs(x, R(3, 2))) == pytest.approx(other.cdf(1.5), rel=1e-11)
    for point in (-2, 1 if law.discrete else R(3, 2)):
        expected = (other.pmf if law.discrete else other.pdf)(float(point))
        assert float(law.pdf(sp.S(point))) == pytest.approx(expected, rel=1e-11, abs=1e-300)


@pytest.mark.parametrize("name", CONTINUOUS)
def test_partial_moments_and_quantiles_agree_with_scipy(name):
    law, other = as_law(CONTINUOUS[name][0]), CONTINUOUS[name][1]
    for order in (1, 2, 3):
        expected = other.expect(lambda y, k=order: y**k, lb=max(-0.5, other.support()[0]), ub=1.5, points=[1])
        assert float(law.partial_moment(order, R(-1, 2), R(3, 2))) == pytest.approx(expected, rel=1e-8)
    if name not in ("Cauchy", "Levy"):
        assert float(law.partial_moment(2)) == pytest.approx(other.moment(2), rel=1e-9)
    assert float(law.quantile(R(3, 10))) == pytest.approx(other.ppf(0.3), rel=1e-9)


@pytest.mark.parametrize("name", DISCRETE)
def test_partial_moments_of_counts_agree_with_sums_of_scipys_masses(name):
    law, counts = as_law(DISCRETE[name][0]), np.arange(-3, 300)
    for order, (lower, upper) in product((1, 3), [(-sp.oo, sp.oo), (-5, R(5, 2)), (1, 5), (2, sp.oo)]):
        terms = counts**order * DISCRETE[name][1].pmf(counts) * (float(lower) < counts) * (counts <= float(upper))
        assert float(law.partial_moment(order, lower, upper)) == pytest.approx(terms.sum(), rel=1e-10)


@pytest.mark.parametrize("name", EVERY)
def test_draws_follow_the_law(name):
    draws = as_law(EVERY[name][0]).sample(np.random.default_rng(1), 40_000)
    for point in (0.7, 1.2, 3):
        assert (draws <= point).mean() == pytest.approx(EVERY[name][1].cdf(point), abs=0.012)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (stats.Normal("X", 1, 2), stats.Normal("Y", 0, 1)),
        (stats.Cauchy("X", 1, 2), stats.Cauchy("Y", 0, 1)),
        (stats.Logistic("X", 1, 2), stats.Logistic("Y", 0, 2)),
        (stats.Laplace("X", 1, 2), stats.Laplace("Y", 0, 2)),
        (stats.Laplace("X", 0, 2), stats.Laplace("Y", 3, 2)),
        (stats.Gumbel("X", 2, 1), stats.Gumbel("Y", 2, 0)),
        (3 * stats.LogNormal("X", 0, 2), stats.LogNormal("Y", 0.5, 1)),
        (stats.Weibull("X", 1, 2), stats.Weibull("Y", 3, 2)),
        (stats.Gumbel("X", 2, 1, minimum=True), stats.Gumbel("Y", 2, 0, minimum=True)),
        (stats.Frechet("X", 2, 1), stats.Frechet("Y", 2, 3)),
        (stats.LogLogistic("X", 2, 3), stats.LogLogistic("Y", 1, 3)),
        (stats.GammaInverse("X", 3, 4), stats.GammaInverse("Y", 1.5, 1)),
        (stats.Maxwell("X", 2), stats.Chi("Y", 7)),
        (stats.Gamma("X", 2.5, 2), stats.Exponential("Y", 0.3)),
        (sr.Mixture([stats.Normal("X", 1, 2), stats.Normal("Z", -3, 1)], [0.3, 0.7]), stats.Normal("Y", 0, 1)),
    ],
)
def test_the_table_of_pairs_agrees_with_draws(first, second):
    rng, laws = np.random.default_rng(2), (as_law(first), as_law(second))
    below = laws[0].sample(rng, 200_000) < laws[1].sample(rng, 200_000)
    assert float(chance_below(*laws)) == pytest.approx(below.mean(), abs=0.005)


def test_an_interval_in_the_upper_tail_keeps_its_digits_in_doubles():
    probability = sp.lambdify((), as_law(stats.Normal("X", 0, 1)).probability(9, 10), "scipy")
    assert probability() == pytest.approx(float(mpmath.ncdf(-9) - mpmath.ncdf(-10)), rel=1e-12, abs=0)


def test_a_narrow_remote_density_is_accepted_and_sampled():
    draws = sr.Density("phi(x - 10000)", "x").sample(np.random.default_rng(3), 20_000)
    assert (draws.mean(), draws.std()) == pytest.approx((10_000, 1), abs=0.04)


def test_parameters_are_assumed_valid_and_can_be_given_values():
    law = sr.Density(rate * sp.exp(-rate * x), x, support=(0, sp.oo), assume=[rate > 0])
    assert law.assumptions == (rate > 0,)
    assert law.subs({rate: 2}).sf(1) == sp.exp(-2)


def test_laws_survive_pickling():
    law = sr.Mixture([stats.Normal("X", 0, 1), sr.Density(2 * x, x, (0, 1))])
    assert pickle.loads(pickle.dumps(law)).cdf(R(1, 2)) == sr.Phi(R(1, 2)) / 2 + R(1, 8)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: sr.Density(x, x, support=(0, 1)), "integral is 0.5, not 1"),
        (lambda: sr.Density("exp(-x^2/2)", "x"), "integral is 2.50662827463, not 1"),
        (lambda: sr.Density("exp(-rate*x)", "x", (0, sp.oo)), "not 1 at rate = "),
        (lambda: sr.Density("1/x", "x", (1, sp.oo)), "not 1"),
        (lambda: sr.Density(2 * x, x), "negative"),
        (lambda: sr.Density(4 * x - 1, x, (0, 1)), "negative near x"),
        (lambda: sr.Density(1, x, (1, 0)), "from a lower to a higher"),
        (lambda: sr.Density(1, x, (0,)), "pair of ends"),
        (lambda: sr.Density(1, x + 1, (0, 1)), "is a symbol"),
        (lambda: sr.Density(float("nan"), x, (0, 1)), "NaN"),
        (lambda: sr.Density("f(x)", "x"), "AbstractLaw"),
        (lambda: sr.Mixture([stats.Normal("X", 0, 1)] * 2, [0.5, 0.6]), "must sum to 1"),
        (lambda: sr.Mixture([stats.Normal("X", 0, 1)] * 2, [1.5, -0.5]), "must be positive"),
        (lambda: sr.Mixture([stats.Normal("X", 0, 1), stats.Poisson("Y", 1)]), "both discrete"),
        (lambda: sr.Mixture([]), "one weight for each law"),
        (lambda: sr.AbstractLaw("f 1"), "named like a function"),
        (lambda: sr.AbstractLaw("f", dim=0), "positive whole number"),
        (lambda: sr.Density(2 * x, x, (0, 1)).cdf("print(1) +"), "print"),
        (lambda: sr.Density(2 * x, x, (0, 1)).pdf(None), "None"),
        (lambda: sr.Density(2 * x, x, (0, 1)).quantile(-1), "between 0 and 1"),
        (lambda: sr.Density(2 * x, x, (0, 1)).probability(1, 0), "above the upper"),
        (lambda: sr.Mixture([stats.Normal("X", 0, 1)]).sf(float("nan")), "NaN"),
        (lambda: sr.Mixture([stats.Normal("X", 0, 1)]).partial_moment(-1), "whole number"),
        (lambda: sr.Density(2 * x, x, (0, 1)).sample(None, 3), "default_rng"),
        (lambda: sr.AbstractLaw("f").cdf("x > 0"), "number or a formula"),
        (lambda: as_law(scipy.stats.norm()), "a law is one sympy.stats variable"),
        (lambda: as_law(stats.Normal("X", 0, 1) ** 2), "not a shifted and scaled"),
        (lambda: as_law(stats.Coin("X")), "must be fractions"),
        (lambda: as_law((z := stats.Normal("X", 0, 1)) + sr.Indicator(z > 0)), "not a shifted and scaled"),
        (lambda: as_law(2 * stats.Poisson("X", 1)), "a count may be shifted"),
        (lambda: as_law(stats.Skellam("X", 1, 2)), "Skellam.*negative binomial"),
        (lambda: as_law(stats.VonMises("X", 1, 2)), "cannot hold besseli"),
        (lambda: as_law(stats.BetaNoncentral("X", 2, 3, 1)), "cannot hold Sum"),
        (lambda: sr.Model([stats.FiniteRV("X", {0.5: 1}), stats.Binomial("Y", 2, 0.5)]).tpr(0.5), "whole numbers"),
    ],
)
def test_what_is_no_law_is_refused_with_the_reason(build, message):
    with pytest.raises(sr.InputError, match=message):
        build()


def test_a_finite_law_may_have_plain_whole_numbers_as_outcomes():
    assert sr.value(sr.E(sr.X), at=stats.Hypergeometric("H", 10, 4, 3)).result == sp.Rational(6, 5)


def test_a_variable_without_a_law_of_its_own_is_refused():
    whole = stats.Normal("N", 0, 1)
    for variable in (stats.given(whole, whole > 0), stats.WienerProcess("W")(1)):
        with pytest.raises(sr.InputError, match="conditioned or depends"):
            sr.Mixture([variable, whole])
