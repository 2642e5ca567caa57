"""Continuous families whose support has a lower end."""

from typing import Any

import sympy as sp
from sympy import exp, gamma, log, oo, pi, sqrt

from symreject.formula.special import BetaI, GammaP, GammaQ, Phi, PhiInv, phi
from symreject.formula.trees import relation
from symreject.laws.family import Family, positive_axis


def exponential_tail(k: int, z: sp.Expr) -> sp.Expr:
    """The integral of y**k exp(-y) from z up."""
    return sp.S.Zero if z == oo else exp(-z) * sp.Add(*(sp.ff(k, j) * z ** (k - j) for j in range(k + 1)))


def _beta(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return gamma(a) * gamma(b) / gamma(a + b)


def _power(z: sp.Expr, positive: sp.Expr) -> sp.Expr:
    return z if z in (0, oo) else z**positive


def _gamma_power_moment(k: int, z: sp.Expr, a: sp.Expr, c: sp.Expr) -> sp.Expr:
    return gamma(a + k / c) / gamma(a) * GammaP(a + k / c, _power(z, c))


def _inverse_gamma_power_moment(k: int, z: sp.Expr, a: sp.Expr, c: sp.Expr) -> sp.Expr | None:
    if not (a - k / c).is_positive:
        return None
    return sp.S.Zero if z == 0 else gamma(a - k / c) / gamma(a) * GammaQ(a - k / c, 1 / _power(z, c))


def _odds_moment(k: sp.Expr, z: sp.Expr, a: sp.Expr, b: sp.Expr) -> sp.Expr | None:
    if not (b - k).is_positive:
        return None
    return _beta(a + k, b - k) / _beta(a, b) * (1 if z == oo else BetaI(a + k, b - k, z / (1 + z)))


def _gompertz_draws(rng: Any, size: int, a: float) -> Any:
    import numpy as np

    return np.log1p(rng.standard_exponential(size) / a)


def _lognormal_moment(k: int, z: sp.Expr, mu: sp.Expr, sigma: sp.Expr) -> sp.Expr:
    share = 0 if z == 0 else 1 if z == oo else Phi((log(z) - mu) / sigma - k * sigma)
    return exp(k * mu + k**2 * sigma**2 / 2) * share


ROWS = [
    Family(
        "Exponential",
        support=positive_axis,
        density=lambda z: exp(-z),
        cdf=lambda z: 1 - exp(-z),
        sf=lambda z: exp(-z),
        quantile=lambda p: -log(1 - p),
        moment=lambda k, z: -exponential_tail(k, z),
        sampler=lambda rng, size: rng.standard_exponential(size),
    ),
    Family(
        "Gamma",
        support=positive_axis,
        density=lambda z, a: z ** (a - 1) * exp(-z) / gamma(a),
        cdf=lambda z, a: GammaP(a, z),
        sf=lambda z, a: GammaQ(a, z),
        moment=lambda k, z, a: sp.rf(a, k) * GammaP(a + k, z),
        sampler=lambda rng, size, a: rng.standard_gamma(a, size),
    ),
    Family(
        "Weibull",
        support=positive_axis,
        density=lambda z, a: a * z ** (a - 1) * exp(-(z**a)),
        cdf=lambda z, a: 1 - exp(-(z**a)),
        sf=lambda z, a: exp(-(z**a)),
        quantile=lambda p, a: (-log(1 - p)) ** (1 / a),
        moment=lambda k, z, a: _gamma_power_moment(k, z, sp.S.One, a),
        sampler=lambda rng, size, a: rng.weibull(a, size),
    ),
    # The c-th root of a gamma variable, as the chi, Maxwell and Nakagami laws are.
    Family(
        "GeneralizedGamma",
        support=positive_axis,
        density=lambda z, a, c: c * z ** (a * c - 1) * exp(-(z**c)) / gamma(a),
        cdf=lambda z, a, c: GammaP(a, z**c),
        sf=lambda z, a, c: GammaQ(a, z**c),
        moment=_gamma_power_moment,
        sampler=lambda rng, size, a, c: rng.standard_gamma(a, size) ** (1 / c),
    ),
    Family(
        "InverseGamma",
        support=positive_axis,
        density=lambda z, a: z ** (-a - 1) * exp(-1 / z) / gamma(a),
        cdf=lambda z, a: GammaQ(a, 1 / z),
        sf=lambda z, a: GammaP(a, 1 / z),
        moment=lambda k, z, a: _inverse_gamma_power_moment(k, z, a, sp.S.One),
        sampler=lambda rng, size, a: 1 / rng.standard_gamma(a, size),
    ),
    Family(
        "Frechet",
        support=positive_axis,
        density=lambda z, a: a * z ** (-a - 1) * exp(-(z**-a)),
        cdf=lambda z, a: exp(-(z**-a)),
        sf=lambda z, a: 1 - exp(-(z**-a)),
        quantile=lambda p, a: (-log(p)) ** (-1 / a),
        moment=lambda k, z, a: _inverse_gamma_power_moment(k, z, sp.S.One, a),
        sampler=lambda rng, size, a: 1 / rng.weibull(a, size),
    ),
    Family(
        "Gompertz",
        support=positive_axis,
        density=lambda z, a: a * exp(a + z - a * exp(z)),
        cdf=lambda z, a: 1 - exp(a - a * exp(z)),
        sf=lambda z, a: exp(a - a * exp(z)),
        quantile=lambda p, a: log(1 - log(1 - p) / a),
        sampler=_gompertz_draws,
    ),
    # With mean 1.
    Family(
        "InverseGaussian",
        support=positive_axis,
        density=lambda z, a: sqrt(a / (2 * pi)) * exp(a - a * z / 2 - a / (2 * z)) / sqrt(z) ** 3,
        cdf=lambda z, a: Phi(sqrt(a) * (z - 1) / sqrt(z)) + exp(2 * a) * Phi(-sqrt(a) * (z + 1) / sqrt(z)),
        sf=lambda z, a: Phi(sqrt(a) * (1 - z) / sqrt(z)) - exp(2 * a) * Phi(-sqrt(a) * (z + 1) / sqrt(z)),
        sampler=lambda rng, size, a: rng.wald(1, a, size),
    ),
    Family(
        "LogLogistic",
        support=positive_axis,
        density=lambda z, a: a * z ** (a - 1) / (1 + z**a) ** 2,
        cdf=lambda z, a: z**a / (1 + z**a),
        sf=lambda z, a: 1 / (1 + z**a),
        quantile=lambda p, a: (p / (1 - p)) ** (1 / a),
        moment=lambda k, z, a: _odds_moment(k / a, _power(z, a), sp.S.One, sp.S.One),
        sampler=lambda rng, size, a: rng.pareto(1, size) ** (1 / a),
    ),
    Family(
        "BetaPrime",
        support=positive_axis,
        density=lambda z, a, b: z ** (a - 1) * (1 + z) ** (-a - b) / _beta(a, b),
        cdf=lambda z, a, b: BetaI(a, b, z / (1 + z)),
        sf=lambda z, a, b: BetaI(b, a, 1 / (1 + z)),
        moment=_odds_moment,
        sampler=lambda rng, size, a, b: rng.standard_gamma(a, size) / rng.standard_gamma(b, size),
    ),
    Family(
        "LogNormal",
        support=positive_axis,
        valid=lambda mu, sigma: [relation(sigma, ">")],
        density=lambda z, mu, sigma: phi((log(z) - mu) / sigma) / (sigma * z),
        cdf=lambda z, mu, sigma: Phi((log(z) - mu) / sigma),
        sf=lambda z, mu, sigma: Phi((mu - log(z)) / sigma),
        quantile=lambda p, mu, sigma: exp(mu + sigma * PhiInv(p)),
        moment=_lognormal_moment,
        sampler=lambda rng, size, mu, sigma: rng.lognormal(mu, sigma, size),
    ),
    Family(
        "Pareto",
        support=lambda a: (1, oo),
        density=lambda z, a: a * z ** (-a - 1),
        cdf=lambda z, a: 1 - z**-a,
        sf=lambda z, a: z**-a,
        quantile=lambda p, a: (1 - p) ** (-1 / a),
        moment=lambda k, z, a: a * (0 if z == oo else z ** (k - a)) / (k - a) if (a - k).is_positive else None,
        sampler=lambda rng, size, a: 1 + rng.pareto(a, size),
    ),
    Family(
        "Uniform",
        support=lambda: (0, 1),
        density=lambda z: sp.S.One,
        cdf=lambda z: z,
        sf=lambda z: 1 - z,
        quantile=lambda p: p,
        moment=lambda k, z: z ** (k + 1) / (k + 1),
        sampler=lambda rng, size: rng.random(size),
    ),
    Family(
        "Beta",
        support=lambda a, b: (0, 1),
        density=lambda z, a, b: z ** (a - 1) * (1 - z) ** (b - 1) / _beta(a, b),
        cdf=lambda z, a, b: BetaI(a, b, z),
        sf=lambda z, a, b: BetaI(b, a, 1 - z),
        moment=lambda k, z, a, b: sp.rf(a, k) / sp.rf(a + b, k) * BetaI(a + k, b, z),
        sampler=lambda rng, size, a, b: rng.beta(a, b, size),
    ),
    Family(
        "Kumaraswamy",
        support=lambda a, b: (0, 1),
        density=lambda z, a, b: a * b * z ** (a - 1) * (1 - z**a) ** (b - 1),
        cdf=lambda z, a, b: 1 - (1 - z**a) ** b,
        sf=lambda z, a, b: (1 - z**a) ** b,
        quantile=lambda p, a, b: (1 - (1 - p) ** (1 / b)) ** (1 / a),
        moment=lambda k, z, a, b: b * _beta(1 + k / a, b) * BetaI(1 + k / a, b, _power(z, a)),
        sampler=lambda rng, size, a, b: rng.beta(1, b, size) ** (1 / a),
    ),
]
