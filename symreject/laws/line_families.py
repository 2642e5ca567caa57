"""Families on the whole line."""

import sympy as sp
from sympy import exp, gamma, log, oo, pi, sqrt

from symreject.formula.special import BetaI, Phi, PhiInv, phi
from symreject.formula.trees import build, relation
from symreject.laws.bounded_families import exponential_tail
from symreject.laws.family import Family

HALF = sp.S.Half


def _by_sign(z: sp.Expr, negative: sp.Expr, otherwise: sp.Expr) -> sp.Expr:
    return build(sp.Piecewise, (negative, relation(z, "<")), (otherwise, sp.true))


def _normal_moment(k: int, z: sp.Expr) -> sp.Expr:
    if k < 1:
        return Phi(z) if k == 0 else sp.S.Zero
    return (k - 1) * _normal_moment(k - 2, z) - (0 if z.is_infinite else z ** (k - 1) * phi(z))


def _laplace_moment(k: int, z: sp.Expr) -> sp.Expr:
    total = 0 if k % 2 else sp.factorial(k)
    if z.is_infinite:
        return sp.S(total if z == oo else 0)
    return _by_sign(z, (-1) ** k * exponential_tail(k, -z) / 2, total - exponential_tail(k, z) / 2)


def _logistic_moment(k: int, z: sp.Expr) -> sp.Expr | None:
    if z.is_infinite and k % 2 == 0:
        return sp.sign(z) * (2 ** (k - 1) - 1) * abs(sp.bernoulli(k)) * pi**k
    if z.is_infinite:
        return sp.S.Zero
    return z / (1 + exp(-z)) - log(1 + exp(z)) if k == 1 else None


def _student_density(z: sp.Expr, nu: sp.Expr) -> sp.Expr:
    return (1 + z**2 / nu) ** (-(nu + 1) / 2) * gamma((nu + 1) / 2) / (sqrt(nu * pi) * gamma(nu / 2))


def _student_cdf(z: sp.Expr, nu: sp.Expr) -> sp.Expr:
    # One smooth formula for both sides, in which nothing cancels.
    return BetaI(nu / 2, nu / 2, 1 / (1 + exp(-2 * sp.asinh(z / sqrt(nu)))))


def _student_moment(k: int, z: sp.Expr, nu: sp.Expr) -> sp.Expr | None:
    if not (nu - k).is_positive:
        return None
    if k < 1:
        return sp.S.Zero if k < 0 or z == -oo else sp.S.One if z == oo else _student_cdf(z, nu)
    edge = 0 if z.is_infinite else z ** (k - 1) * (nu + z**2) * _student_density(z, nu)
    return ((k - 1) * nu * _student_moment(k - 2, z, nu) - edge) / (nu - k)


ROWS = [
    Family(
        "Normal",
        density=phi,
        cdf=Phi,
        quantile=PhiInv,
        moment=_normal_moment,
        sampler=lambda rng, size: rng.standard_normal(size),
    ),
    Family(
        "Logistic",
        density=lambda z: exp(-z) / (1 + exp(-z)) ** 2,
        cdf=lambda z: 1 / (1 + exp(-z)),
        quantile=lambda p: log(p / (1 - p)),
        moment=_logistic_moment,
        sampler=lambda rng, size: rng.logistic(size=size),
    ),
    Family(
        "Laplace",
        density=lambda z: exp(-build(sp.Abs, z)) / 2,
        cdf=lambda z: _by_sign(z, exp(z) / 2, 1 - exp(-z) / 2),
        quantile=lambda p: _by_sign(p - HALF, log(2 * p), -log(2 * (1 - p))),
        moment=_laplace_moment,
        sampler=lambda rng, size: rng.laplace(size=size),
        kinked=True,
    ),
    Family(
        "Cauchy",
        density=lambda z: 1 / (pi * (1 + z**2)),
        cdf=lambda z: HALF + sp.atan(z) / pi,
        quantile=lambda p: sp.tan(pi * (p - HALF)),
        sampler=lambda rng, size: rng.standard_cauchy(size),
    ),
    Family(
        "Student",
        density=_student_density,
        cdf=_student_cdf,
        moment=_student_moment,
        sampler=lambda rng, size, nu: rng.standard_t(nu, size),
    ),
    Family(
        "Gumbel",
        density=lambda z: exp(-z - exp(-z)),
        cdf=lambda z: exp(-exp(-z)),
        sf=lambda z: 1 - exp(-exp(-z)),
        quantile=lambda p: -log(-log(p)),
        sampler=lambda rng, size: rng.gumbel(size=size),
    ),
    Family(
        "MinGumbel",
        density=lambda z: exp(z - exp(z)),
        cdf=lambda z: 1 - exp(-exp(z)),
        sf=lambda z: exp(-exp(z)),
        quantile=lambda p: log(-log(1 - p)),
        sampler=lambda rng, size: -rng.gumbel(size=size),
    ),
]
