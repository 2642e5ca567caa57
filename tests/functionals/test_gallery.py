"""Each entry of the gallery against its textbook definition, solved directly in SciPy at a contaminated skewed law."""

import math

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, optimize, special
from sympy import stats

import symreject as sr
from symreject import X
from symreject.functionals import gallery

x, y = sp.symbols("x y", real=True)
shape, rate = sp.symbols("shape rate", positive=True)
SHAPE = 3
GAMMA, OTHER = stats.Gamma("G", SHAPE, 1), stats.Exponential("W", 1)
MODEL = sr.Model([GAMMA, OTHER], priors=[0.25, 0.75])


def solve(equation):
    return optimize.brentq(equation, 1e-3, 30, xtol=1e-15)


def variance(F):
    return F.mean(lambda z: z * z) - F.mean(lambda z: z) ** 2


def trimmed(F):
    low, high = F.quantile(0.1), F.quantile(0.9)
    return F.mean(lambda z: z * (low < z < high), low, high) / 0.8


def winsorised(F):
    low, high = F.quantile(0.1), F.quantile(0.9)
    return F.mean(lambda z: min(max(z, low), high), low, high)


def mad(F):
    middle = F.quantile(0.5)
    return solve(lambda s: F.cdf(middle + s) - F.cdf(middle - s) - 0.5)


def huber(F):
    return solve(lambda t: F.mean(lambda z: min(max(z - t, -1), 1), t - 1, t + 1))


def shortfall(F):
    cut = F.quantile(0.8)
    return F.mean(lambda z: z * (z > cut), cut) / 0.2


def gini(F):
    area = integrate.quad(lambda c: F.cdf(c) * (1 - F.cdf(c)), 0, 60, points=[F.point], epsabs=1e-13)[0]
    return area / F.mean(lambda z: z)


def gamma_shape(F):
    gap = math.log(F.mean(lambda z: z)) - F.mean(math.log, 1)
    return solve(lambda a: math.log(a) - special.digamma(a) - gap)


def covariances(F):
    """Of (G, G² + W), where the added point is (point, 2)."""

    def moment(i, j):
        powers = (math.comb(j, k) * math.gamma(SHAPE + i + 2 * k) * math.factorial(j - k) for k in range(j + 1))
        return (1 - F.epsilon) * sum(powers) / math.gamma(SHAPE) + F.epsilon * F.point**i * 2**j

    a, b = moment(1, 0), moment(0, 1)
    return moment(2, 0) - a * a, moment(1, 1) - a * b, moment(0, 2) - b * b


def negatives(F):
    """The law of group 2 when the added point belongs to it."""
    return type(F)(F.epsilon / (0.75 * (1 - F.epsilon) + F.epsilon), F.point, shape=1)


SCALAR, VECTOR = {"x": x, "at": GAMMA}, {"x": [x, 2], "at": [GAMMA, GAMMA**2 + OTHER]}
LABELLED = {"x": x, "at": MODEL, "group": 2}
LOG_DENSITY = (shape - 1) * sp.log(X) - rate * X + shape * sp.log(rate) - sp.loggamma(shape)
ENTRIES = {
    "mean": (gallery.mean, SCALAR, lambda F: F.mean(lambda z: z)),
    "variance": (gallery.variance, SCALAR, variance),
    "quantile": (sr.quantile(0.3), SCALAR, lambda F: F.quantile(0.3)),
    "trimmed mean": (gallery.trimmed_mean(0.1), SCALAR, trimmed),
    "winsorised mean": (gallery.winsorised_mean(0.1), SCALAR, winsorised),
    "mad": (gallery.mad, SCALAR, mad),
    "huber": (gallery.huber_location(1), SCALAR, huber),
    "shortfall": (gallery.expected_shortfall(0.8), SCALAR, shortfall),
    "gini": (gallery.gini, SCALAR, gini),
    "likelihood": (gallery.maximum_likelihood(LOG_DENSITY, [shape, rate])[0], SCALAR, gamma_shape),
    "correlation": (gallery.correlation, VECTOR, lambda F: (c := covariances(F))[1] / math.sqrt(c[0] * c[2])),
    "slope": (gallery.slope, VECTOR, lambda F: (c := covariances(F))[1] / c[0]),
    "auc": (gallery.auc, LABELLED, lambda F: negatives(F).mean(lambda z: special.gammaincc(SHAPE, z))),
    "tpr": (gallery.tpr_at_fpr(0.2), LABELLED, lambda F: special.gammaincc(SHAPE, negatives(F).quantile(0.8))),
}


@pytest.mark.parametrize("name", ENTRIES)
def test_both_orders_agree_with_differences_of_the_solved_functional(name, differences):
    functional, arguments, direct = ENTRIES[name]
    first, second = (sr.influence(functional, **arguments, order=order) for order in (1, 2))
    for point in (0.7, 2.2, 6.5):
        slope, curvature = differences(direct, point)
        assert float(sp.N(first.result.subs(x, point))) == pytest.approx(slope, rel=1e-6, abs=1e-8)
        assert float(sp.N(second.result.subs(x, point))) == pytest.approx(curvature, rel=1e-5, abs=1e-5)
    assert first.verify(cross_check=False, timeout=120)
    assert second.verify(cross_check=False, timeout=120)


def simulate(name, rng, repeats, n):
    """The estimator on many samples at once, in plain NumPy."""
    g, w = np.sort(rng.gamma(SHAPE, size=(repeats, n))), rng.exponential(size=(repeats, n))
    middle, z = np.median(g, axis=1, keepdims=True), g**2 + w
    if name == "huber":
        for _ in range(25):
            middle = middle + 2 * np.clip(g - middle, -1, 1).mean(axis=1, keepdims=True)
    gap = np.log(g.mean(axis=1)) - np.log(g).mean(axis=1)
    cross = (g * z).mean(axis=1) - g.mean(axis=1) * z.mean(axis=1)
    positive, negative = rng.gamma(SHAPE, size=(repeats, n // 4)), np.sort(w[:, : 3 * n // 4])
    return {
        "mean": lambda: g.mean(axis=1),
        "variance": lambda: g.var(axis=1),
        "quantile": lambda: np.quantile(g, 0.3, axis=1),
        "trimmed mean": lambda: g[:, n // 10 : -n // 10].mean(axis=1),
        "winsorised mean": lambda: np.clip(g, g[:, [n // 10]], g[:, [-n // 10]]).mean(axis=1),
        "mad": lambda: np.median(abs(g - middle), axis=1),
        "huber": lambda: middle,
        "shortfall": lambda: g[:, -n // 5 :].mean(axis=1),
        "gini": lambda: g @ (2 * np.arange(n) - n + 1) / n / g.sum(axis=1),
        "likelihood": lambda: [solve(lambda a, s=s: math.log(a) - special.digamma(a) - s) for s in gap],
        "correlation": lambda: cross / g.std(axis=1) / z.std(axis=1),
        "slope": lambda: cross / g.var(axis=1),
        "auc": lambda: [np.searchsorted(b, a).mean() / len(b) for a, b in zip(positive, negative, strict=True)],
        "tpr": lambda: (positive > np.quantile(negative, 0.8, axis=1, keepdims=True)).mean(axis=1),
    }[name]()


@pytest.mark.parametrize("name", ENTRIES)
def test_the_asymptotic_variance_agrees_with_simulation(name):
    functional, arguments, _ = ENTRIES[name]
    # The heavy tail of G² makes these two approach their limits slowly.
    repeats, n = (500, 8000) if name in ("correlation", "slope") else (1200, 1000)
    simulated = n * np.var(simulate(name, np.random.default_rng(1), repeats, n))
    derived = float(sp.N(sr.asymptotic_variance(functional, at=arguments["at"]).result))
    assert derived == pytest.approx(simulated, rel=4 * math.sqrt(2 / repeats))


@pytest.mark.parametrize("name", ENTRIES)
def test_at_any_law_the_influence_function_is_proved_and_has_mean_zero(name):
    functional, arguments, _ = ENTRIES[name]
    point = [x, y] if arguments is VECTOR else x
    assert sr.influence(functional, point, group=arguments.get("group")).verify(cross_check=False, timeout=120)
    assert sr.mean_influence(functional).result == 0


K, S = sp.symbols("k s", positive=True)
LIKELIHOODS = {
    "normal": (-sp.log(S) - (X - K) ** 2 / (2 * S**2), [S, K], stats.Normal("N", shape, rate), rate**2 / 2),
    "Weibull": (
        sp.log(K) + (K - 1) * sp.log(X) - K * sp.log(S) - (X / S) ** K,
        [K, S],
        stats.Weibull("W", rate, shape),
        6 * shape**2 / sp.pi**2,
    ),
    "Poisson": (X * sp.log(K) - K - sp.loggamma(X + 1), [K], stats.Poisson("P", 3), 3),
}


@pytest.mark.parametrize(("log_density", "parameters", "law", "bound"), LIKELIHOODS.values(), ids=LIKELIHOODS)
def test_at_its_own_model_a_likelihood_meets_the_cramer_rao_bound(log_density, parameters, law, bound):
    found = sr.asymptotic_variance(gallery.maximum_likelihood(log_density, parameters)[0], at=law)
    assert found.result == bound
    assert "Gibbs' inequality" in found.verify(cross_check=False, timeout=60).rules
