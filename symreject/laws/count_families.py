"""Families of counts."""

import sympy as sp
from sympy import exp, gamma, oo

from symreject.formula.special import BetaI, GammaP, GammaQ
from symreject.formula.trees import relation
from symreject.laws.family import Family, positive_axis


def _probability(p: sp.Expr) -> list[sp.Basic]:
    return [relation(p, ">"), relation(p, "<", 1)]


ROWS = [
    Family(
        "Poisson",
        support=positive_axis,
        density=lambda k, rate: exp(-rate) * rate**k / sp.factorial(k),
        cdf=lambda k, rate: GammaQ(k + 1, rate),
        sf=lambda k, rate: GammaP(k + 1, rate),
        sampler=lambda rng, size, rate: rng.poisson(rate, size),
        discrete=True,
    ),
    Family(
        "Binomial",
        support=lambda n, p: (0, n),
        valid=lambda n, p: [relation(n, ">=", 1), *_probability(p)],
        density=lambda k, n, p: sp.binomial(n, k) * p**k * (1 - p) ** (n - k),
        cdf=lambda k, n, p: BetaI(n - k, k + 1, 1 - p),
        sf=lambda k, n, p: BetaI(k + 1, n - k, p),
        sampler=lambda rng, size, n, p: rng.binomial(round(n), p, size),
        discrete=True,
    ),
    Family(
        "Geometric",
        support=lambda p: (1, oo),
        valid=_probability,
        density=lambda k, p: p * (1 - p) ** (k - 1),
        cdf=lambda k, p: 1 - (1 - p) ** k,
        sf=lambda k, p: (1 - p) ** k,
        sampler=lambda rng, size, p: rng.geometric(p, size),
        discrete=True,
    ),
    # The number of failures before success number r, where p is the chance of success.
    Family(
        "NegativeBinomial",
        support=positive_axis,
        valid=lambda r, p: [relation(r, ">"), *_probability(p)],
        density=lambda k, r, p: gamma(k + r) / (gamma(r) * sp.factorial(k)) * p**r * (1 - p) ** k,
        cdf=lambda k, r, p: BetaI(r, k + 1, p),
        sf=lambda k, r, p: BetaI(k + 1, r, 1 - p),
        sampler=lambda rng, size, r, p: rng.negative_binomial(r, p, size),
        discrete=True,
    ),
]
