"""P(X < Y) for independent X and Y, for the pairs of laws that have a closed form."""

from collections.abc import Callable
from typing import Any

import sympy as sp

from symreject.formula.special import BetaI, Phi
from symreject.formula.trees import build, relation
from symreject.laws.law import Law
from symreject.laws.named import NamedLaw


def _normal(gap: sp.Expr, first: sp.Expr, second: sp.Expr) -> sp.Expr:
    return Phi(gap / (sp.sqrt(2) * first if first == second else sp.sqrt(first**2 + second**2)))


def _gamma(x: NamedLaw, y: NamedLaw) -> sp.Expr:
    share, (a,), (b,) = sp.factor(y.scale / (x.scale + y.scale)), x.shapes or (1,), y.shapes or (1,)
    return share if a == b == 1 else BetaI(a, b, share)


def _lognormal(x: NamedLaw, y: NamedLaw) -> sp.Expr:
    return _normal(y.shapes[0] - x.shapes[0] + sp.log(y.scale / x.scale), x.shapes[1], y.shapes[1])


def _weibull(x: NamedLaw, y: NamedLaw) -> sp.Expr | None:
    return 1 / (1 + (x.scale / y.scale) ** x.shapes[0]) if x.shapes == y.shapes else None


def _inverse_gamma(x: NamedLaw, y: NamedLaw) -> sp.Expr:
    return BetaI(*y.shapes, *x.shapes, y.scale / (x.scale + y.scale))


def _generalized_gamma(x: NamedLaw, y: NamedLaw) -> sp.Expr | None:
    (a, power), (b, other) = x.shapes, y.shapes
    return BetaI(a, b, 1 / (1 + (x.scale / y.scale) ** power)) if power == other else None


def _log_logistic(x: NamedLaw, y: NamedLaw) -> sp.Expr | None:
    return _logistic(x.shapes[0] * sp.log(y.scale / x.scale)) if x.shapes == y.shapes else None


def _logistic(d: sp.Expr) -> sp.Expr:
    apart = sp.exp(d) * (sp.exp(d) - 1 - d) / (sp.exp(d) - 1) ** 2
    return build(sp.Piecewise, (apart, relation(d, "!=")), (sp.S.Half, sp.true))


def _laplace(d: sp.Expr) -> sp.Expr:
    cases = (1 - (1 + d / 2) * sp.exp(-d) / 2, relation(d, ">")), ((1 - d / 2) * sp.exp(d) / 2, sp.true)
    return build(sp.Piecewise, *cases)


def _shifted(value: Callable[[sp.Expr], sp.Expr]) -> Callable[[NamedLaw, NamedLaw], sp.Expr | None]:
    return lambda x, y: value((y.location - x.location) / x.scale) if x.scale == y.scale else None


def _from_one_start(value: Callable[..., sp.Expr | None]) -> Callable[[NamedLaw, NamedLaw], sp.Expr | None]:
    return lambda x, y: value(x, y) if x.location == y.location else None


_BY_FAMILIES: dict[tuple[str, str], Callable[[NamedLaw, NamedLaw], sp.Expr | None]] = {
    ("Normal", "Normal"): lambda x, y: _normal(y.location - x.location, x.scale, y.scale),
    ("Cauchy", "Cauchy"): lambda x, y: sp.S.Half + sp.atan((y.location - x.location) / (x.scale + y.scale)) / sp.pi,
    ("Logistic", "Logistic"): _shifted(_logistic),
    ("Laplace", "Laplace"): _shifted(_laplace),
    **{(name, name): _shifted(lambda d: 1 / (1 + sp.exp(-d))) for name in ("Gumbel", "MinGumbel")},
    ("LogLogistic", "LogLogistic"): _from_one_start(_log_logistic),
    ("InverseGamma", "InverseGamma"): _from_one_start(_inverse_gamma),
    ("GeneralizedGamma", "GeneralizedGamma"): _from_one_start(_generalized_gamma),
    ("LogNormal", "LogNormal"): _from_one_start(_lognormal),
    **{(name, name): _from_one_start(_weibull) for name in ("Weibull", "Frechet")},
    **{(x, y): _from_one_start(_gamma) for x in ("Gamma", "Exponential") for y in ("Gamma", "Exponential")},
}


def chance_below(first: Law, second: Law) -> sp.Expr | None:
    """The chance that a draw from `first` is below one from `second`; None if the table has no formula."""
    terms: list[tuple[Any, Any]] = [(v * w, _of_pair(x, y)) for v, x in first.components for w, y in second.components]
    return None if any(chance is None for _, chance in terms) else sp.Add(*(w * chance for w, chance in terms))


def _of_pair(first: Law, second: Law) -> sp.Expr | None:
    if not (isinstance(first, NamedLaw) and isinstance(second, NamedLaw)):
        return None
    formula = _BY_FAMILIES.get((first.family.name, second.family.name))
    return formula(first, second) if formula else None
