"""The table of families. Each is given in standard form; `NamedLaw` adds location and scale.

To add a family, add a row. Each function takes the shape parameters last.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy import exp, gamma, log, oo, pi, sqrt

from symreject.formula.special import BetaI, GammaP, GammaQ, Phi, PhiInv, phi
from symreject.formula.trees import build, relation

Function = Callable[..., Any]
HALF = sp.S.Half


@dataclass(frozen=True, repr=False)
class Family:
    """A family of laws in standard form."""

    name: str
    # (z, *shapes), inside the support.
    density: Function
    cdf: Function
    # (rng, size, *shapes) with floats.
    sampler: Function
    # Left out for a law that is symmetric about 0.
    sf: Function | None = None
    support: Function = lambda *shapes: (-oo, oo)
    valid: Function = lambda *shapes: [relation(shape, ">") for shape in shapes]
    quantile: Function | None = None
    # (k, z, *shapes): an antiderivative of z**k * density that has the right limits at the ends of the support,
    # or None if there is no closed form.
    moment: Function = lambda k, z, *shapes: None
    # Whether the density has a kink at 0.
    kinked: bool = False
    discrete: bool = False

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return family_named, (self.name,)


def _positive_axis(*shapes: sp.Expr) -> tuple[Any, Any]:
    return 0, oo


def _by_sign(z: sp.Expr, negative: sp.Expr, otherwise: sp.Expr) -> sp.Expr:
    return build(sp.Piecewise, (negative, relation(z, "<")), (otherwise, sp.true))


def _normal_moment(k: int, z: sp.Expr) -> sp.Expr:
    if k < 1:
        return Phi(z) if k == 0 else sp.S.Zero
    return (k - 1) * _normal_moment(k - 2, z) - (0 if z.is_infinite else z ** (k - 1) * phi(z))


def _laplace_moment(k: int, z: sp.Expr) -> sp.Expr:
    def tail(y: sp.Expr) -> sp.Expr:
        terms = (y**j / sp.factorial(j) for j in range(k + 1))
        return sp.S.Zero if y.is_infinite else sp.factorial(k) * exp(-y) * sp.Add(*terms) / 2

    total = 0 if k % 2 else sp.factorial(k)
    if z.is_infinite:
        return sp.S(total if z == oo else 0)
    return _by_sign(z, (-1) ** k * tail(-z), total - tail(z))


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


def _gamma_moment(k: int, z: sp.Expr, a: sp.Expr) -> sp.Expr:
    return sp.rf(a, k) * GammaP(a + k, z)


def _lognormal_moment(k: int, z: sp.Expr, mu: sp.Expr, sigma: sp.Expr) -> sp.Expr:
    share = 0 if z == 0 else 1 if z == oo else Phi((log(z) - mu) / sigma - k * sigma)
    return exp(k * mu + k**2 * sigma**2 / 2) * share


def _probability(p: sp.Expr) -> list[sp.Basic]:
    return [relation(p, ">"), relation(p, "<", 1)]


_ON_THE_LINE = [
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
]

_BOUNDED_BELOW = [
    Family(
        "Exponential",
        support=_positive_axis,
        density=lambda z: exp(-z),
        cdf=lambda z: 1 - exp(-z),
        sf=lambda z: exp(-z),
        quantile=lambda p: -log(1 - p),
        moment=lambda k, z: _gamma_moment(k, z, sp.S.One),
        sampler=lambda rng, size: rng.standard_exponential(size),
    ),
    Family(
        "Gamma",
        support=_positive_axis,
        density=lambda z, a: z ** (a - 1) * exp(-z) / gamma(a),
        cdf=lambda z, a: GammaP(a, z),
        sf=lambda z, a: GammaQ(a, z),
        moment=_gamma_moment,
        sampler=lambda rng, size, a: rng.standard_gamma(a, size),
    ),
    Family(
        "Weibull",
        support=_positive_axis,
        density=lambda z, a: a * z ** (a - 1) * exp(-(z**a)),
        cdf=lambda z, a: 1 - exp(-(z**a)),
        sf=lambda z, a: exp(-(z**a)),
        quantile=lambda p, a: (-log(1 - p)) ** (1 / a),
        moment=lambda k, z, a: gamma(1 + k / a) * GammaP(1 + k / a, z if z in (0, oo) else z**a),
        sampler=lambda rng, size, a: rng.weibull(a, size),
    ),
    Family(
        "LogNormal",
        support=_positive_axis,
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
        density=lambda z, a, b: z ** (a - 1) * (1 - z) ** (b - 1) * gamma(a + b) / (gamma(a) * gamma(b)),
        cdf=lambda z, a, b: BetaI(a, b, z),
        sf=lambda z, a, b: BetaI(b, a, 1 - z),
        moment=lambda k, z, a, b: sp.rf(a, k) / sp.rf(a + b, k) * BetaI(a + k, b, z),
        sampler=lambda rng, size, a, b: rng.beta(a, b, size),
    ),
]

_COUNTS = [
    Family(
        "Poisson",
        support=_positive_axis,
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
        support=_positive_axis,
        valid=lambda r, p: [relation(r, ">"), *_probability(p)],
        density=lambda k, r, p: gamma(k + r) / (gamma(r) * sp.factorial(k)) * p**r * (1 - p) ** k,
        cdf=lambda k, r, p: BetaI(r, k + 1, p),
        sf=lambda k, r, p: BetaI(k + 1, r, 1 - p),
        sampler=lambda rng, size, r, p: rng.negative_binomial(r, p, size),
        discrete=True,
    ),
]

FAMILIES = {family.name: family for family in (*_ON_THE_LINE, *_BOUNDED_BELOW, *_COUNTS)}


def family_named(name: str) -> Family:
    """The row of the table."""
    return FAMILIES[name]
