"""Families of counts."""

from typing import Any

import sympy as sp
from sympy import exp, gamma, oo

from symreject.formula.special import BetaI, GammaP, GammaQ
from symreject.formula.trees import relation
from symreject.laws.family import Family, Function, positive_axis


def _probability(p: sp.Expr) -> list[sp.Basic]:
    return [relation(p, ">"), relation(p, "<", 1)]


def _counts(name: str, *, recurrence: Function, **row: Any) -> Family:
    """Summing the recurrence of the masses gives each partial moment from the lower ones."""

    def moment(order: int, z: sp.Expr, *shapes: sp.Expr) -> sp.Expr:
        (first, last), (a, b), j = family.support(*shapes), recurrence(*shapes), sp.Dummy()
        known = [sp.S.One if z == last else family.cdf(z, *shapes)]
        for n in range(1, order + 1):
            weight = sp.Poly((j + 1) ** (n - 1) * (a * (j + 1) + b), j)
            edge = 0 if z == last else weight.as_expr(z) * family.density(z, *shapes)
            start = first**n * family.density(sp.S(first), *shapes)
            lower = sp.Add(*(weight.nth(i) * earlier for i, earlier in enumerate(known)))
            known.append((start + lower - edge) * sp.cancel(1 / (1 - sp.S(a))))
        return sp.factor(known[-1]) if z == last else known[-1]

    family = Family(name, moment=moment, recurrence=recurrence, **row)
    return family


ROWS = [
    _counts(
        "Poisson",
        recurrence=lambda rate: (0, rate),
        support=positive_axis,
        density=lambda k, rate: exp(-rate) * rate**k / sp.factorial(k),
        cdf=lambda k, rate: GammaQ(k + 1, rate),
        sf=lambda k, rate: GammaP(k + 1, rate),
        sampler=lambda rng, size, rate: rng.poisson(rate, size),
    ),
    _counts(
        "Binomial",
        recurrence=lambda n, p: (-p / (1 - p), (n + 1) * p / (1 - p)),
        support=lambda n, p: (0, n),
        valid=lambda n, p: [relation(n, ">=", 1), *_probability(p)],
        density=lambda k, n, p: sp.binomial(n, k) * p**k * (1 - p) ** (n - k),
        cdf=lambda k, n, p: BetaI(n - k, k + 1, 1 - p),
        sf=lambda k, n, p: BetaI(k + 1, n - k, p),
        sampler=lambda rng, size, n, p: rng.binomial(round(n), p, size),
    ),
    _counts(
        "Geometric",
        recurrence=lambda p: (1 - p, 0),
        support=lambda p: (1, oo),
        valid=_probability,
        density=lambda k, p: p * (1 - p) ** (k - 1),
        cdf=lambda k, p: 1 - (1 - p) ** k,
        sf=lambda k, p: (1 - p) ** k,
        sampler=lambda rng, size, p: rng.geometric(p, size),
    ),
    # The number of failures before success number r, where p is the chance of success.
    _counts(
        "NegativeBinomial",
        recurrence=lambda r, p: (1 - p, (r - 1) * (1 - p)),
        support=positive_axis,
        valid=lambda r, p: [relation(r, ">"), *_probability(p)],
        density=lambda k, r, p: gamma(k + r) / (gamma(r) * sp.factorial(k)) * p**r * (1 - p) ** k,
        cdf=lambda k, r, p: BetaI(r, k + 1, p),
        sf=lambda k, r, p: BetaI(k + 1, r, 1 - p),
        sampler=lambda rng, size, r, p: rng.negative_binomial(r, p, size),
    ),
]
