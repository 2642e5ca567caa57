"""The one door for laws: our own, and the random variables of `sympy.stats`."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import sympy as sp

from symreject.errors import InputError, LimitError, brief
from symreject.formula.reading import Formula, read, read_all
from symreject.formula.trees import relation, substitute
from symreject.laws.categorical import Categorical
from symreject.laws.density import Density
from symreject.laws.families import FAMILIES
from symreject.laws.law import Law
from symreject.laws.multinormal import MultiNormal
from symreject.laws.named import NamedLaw
from symreject.laws.weights import summing_to_one


def _named(name: str, *shapes: Any, location: Any = 0, scale: Any = 1) -> Law:
    return NamedLaw(FAMILIES[name], tuple(map(sp.S, shapes)), sp.S(location), sp.S(scale))


def _placed(name: str) -> Callable[..., Law]:
    return lambda location, scale: _named(name, location=location, scale=scale)


def _shaped(name: str) -> Callable[..., Law]:
    return lambda *shapes: _named(name, *shapes)


# By the name of SymPy's distribution, with its arguments. None leaves the case to the general conversion.
_FROM_SYMPY: dict[str, Callable[..., Law | None]] = {
    **{name: _placed(name) for name in ("Normal", "Logistic", "Laplace", "Cauchy")},
    **{name: _shaped(name) for name in ("LogNormal", "Beta", "Poisson", "Geometric", "NegativeBinomial")},
    **{name: _shaped(name) for name in ("BetaPrime", "Kumaraswamy")},
    "StudentT": _shaped("Student"),
    "Exponential": lambda rate: _named("Exponential", scale=1 / rate),
    "Gamma": lambda shape, scale: _named("Gamma", shape, scale=scale),
    "ChiSquared": lambda k: _named("Gamma", k / 2, scale=2),
    "Weibull": lambda scale, shape: _named("Weibull", shape, scale=scale),
    "Rayleigh": lambda sigma: _named("Weibull", 2, scale=sp.sqrt(2) * sigma),
    "Pareto": lambda least, shape: _named("Pareto", shape, scale=least),
    "Uniform": lambda left, right: _named("Uniform", location=left, scale=right - left),
    "Gumbel": lambda scale, mode, least: _named("Min" * bool(least) + "Gumbel", location=mode, scale=scale),
    "Chi": lambda k: _named("GeneralizedGamma", k / 2, 2, scale=sp.sqrt(2)),
    "Maxwell": lambda a: _named("GeneralizedGamma", sp.Rational(3, 2), 2, scale=sp.sqrt(2) * a),
    "Nakagami": lambda shape, spread: _named("GeneralizedGamma", shape, 2, scale=sp.sqrt(spread / shape)),
    "GammaInverse": lambda shape, scale: _named("InverseGamma", shape, scale=scale),
    "Levy": lambda least, scale: _named("InverseGamma", sp.S.Half, location=least, scale=scale / 2),
    "Frechet": lambda shape, scale, least: _named("Frechet", shape, location=least, scale=scale),
    "Gompertz": lambda rate, shape: _named("Gompertz", shape, scale=1 / rate),
    "GaussianInverse": lambda mean, shape: _named("InverseGaussian", shape / mean, scale=mean),
    "LogLogistic": lambda scale, shape: _named("LogLogistic", shape, scale=scale),
    "Lomax": lambda shape, scale: _named("Pareto", shape, location=-scale, scale=scale),
    "FDistribution": lambda m, n: _named("BetaPrime", m / 2, n / 2, scale=n / m),
    "PowerFunction": lambda shape, left, right: _named("Beta", shape, 1, location=left, scale=right - left),
    "Arcsin": lambda left, right: _named("Beta", sp.S.Half, sp.S.Half, location=left, scale=right - left),
    "Binomial": lambda n, p, *values: _named("Binomial", n, p) if values == (1, 0) and p not in (0, 1) else None,
    "MultivariateNormal": lambda mean, covariance: _normal_vector(mean, covariance),
}
_SUPPORTED = (
    "a law is continuous on an interval, has finitely many listed outcomes, is Poisson, binomial, geometric or "
    "negative binomial, or is a normal vector"
)


def stats_variables(source: Any) -> list[Any]:
    """The `sympy.stats` variables in a caller's value, by name."""
    from sympy.stats.rv import RandomSymbol

    try:
        return sorted(source.atoms(RandomSymbol), key=str) if isinstance(source, sp.Basic) else []
    except RecursionError:
        raise LimitError("the formula of a law is nested too deeply") from None


def as_law(source: Any) -> Law:
    """A law as it is, or that of a `sympy.stats` variable, which may be shifted and scaled: 1 + 2*StudentT(...)."""
    if isinstance(source, Law):
        return source
    variables = stats_variables(source)
    if len(variables) != 1:
        kinds = "one sympy.stats variable, a Density, a Mixture or an AbstractLaw"
        raise InputError(f"a law is {kinds}, not {type(source).__name__} {brief(source)}")
    (variable,) = variables
    law = _of_distribution(variable)
    if source != variable:
        slot = sp.Dummy(real=True)
        law = _moved(law, read(source.xreplace({variable: slot})).expr, slot, source)
    law.assumptions  # noqa: B018 (invalid parameters raise here)
    return law


def read_laws(
    sources: Iterable[Any], formulas: Iterable[Any] = (), symbols: Iterable[Any] = ()
) -> tuple[tuple[Law, ...], list[Formula]]:
    """Laws on one space and formulas, with all their symbols matched by name."""
    laws = [as_law(source) for source in sources]
    for law in laws:
        if (law.dim, law.discrete) != (laws[0].dim, laws[0].discrete):
            raise InputError(f"{laws[0]} and {law} must have one dimension, and be both discrete or both not")
    parameters = [symbol for law in laws for symbol in sorted(law.free_symbols, key=str)]
    matched = read_all([*parameters, *formulas], symbols)
    same = {old: new.expr for old, new in zip(parameters, matched, strict=False) if old != new.expr}
    return tuple(law.subs(same) if same else law for law in laws), matched[len(parameters) :]


def _of_distribution(variable: Any) -> Law:
    from sympy.stats.rv import RandomIndexedSymbol

    distribution: Any = getattr(variable.pspace, "distribution", None)
    if distribution is None or isinstance(variable, RandomIndexedSymbol):
        raise InputError(f"{variable} is conditioned or depends on other variables; give its law as a Density")
    name = type(distribution).__name__.removesuffix("Distribution")
    if name in _FROM_SYMPY:
        law = _FROM_SYMPY[name](*(formula.expr for formula in read_all(distribution.args)))
        if law is not None:
            return law
    if variable.pspace.is_Finite and not distribution.is_symbolic:
        return _finite({sp.S(outcome): mass for outcome, mass in distribution.dict.items()})
    if not (variable.pspace.is_Continuous and isinstance(distribution.set, sp.Interval)):
        raise InputError(f"the law of {variable} ({name}) is not supported; {_SUPPORTED}")
    x = sp.Dummy("x", real=True)
    # SymPy starts Davis's law at 0, whatever its location.
    lower = distribution.mu if name == "Davis" else distribution.set.inf
    return Density(distribution.pdf(x), x, support=(lower, distribution.set.sup))


def _finite(table: Any) -> Law:
    if not all(outcome.is_Number for outcome in table):
        raise InputError(f"the outcomes of a finite law must be fractions, not {brief(list(table))}: number them")
    outcomes = sorted(table)
    masses, _ = summing_to_one([f.expr for f in read_all([table[k] for k in outcomes])], "probabilities")
    return Categorical(tuple(read(k).expr for k in outcomes), masses)


def _normal_vector(mean: Any, covariance: Any) -> Law:
    if not (isinstance(mean, sp.MatrixBase) and isinstance(covariance, sp.MatrixBase)):
        raise InputError(f"the mean and covariance must be written out entry by entry, not as {mean}, {covariance}")
    if len(mean) == 1:
        return _named("Normal", location=mean[0], scale=sp.sqrt(covariance[0]))
    return MultiNormal(sp.ImmutableMatrix(list(mean)), sp.ImmutableMatrix(covariance))


def _moved(law: Law, image: sp.Expr, slot: sp.Symbol, source: Any) -> Law:
    shift, factor = substitute(image, {slot: sp.S.Zero}), image.diff(slot)
    spread = -factor if factor.is_negative else factor
    is_linear = image.is_polynomial(slot) and not factor.has(slot)
    if is_linear and isinstance(law, Categorical) and shift.is_Rational and factor.is_Rational:
        return _finite({shift + factor * k: mass for k, mass in zip(law.outcomes, law.masses, strict=True)})
    if law.discrete and not (is_linear and isinstance(law, NamedLaw) and factor == 1):
        raise InputError(f"{source} is not supported: a count may be shifted, and a finite variable also scaled")
    if not is_linear or not isinstance(law, NamedLaw | Density):
        raise InputError(f"{source} is not a shifted and scaled member of a family; give its law as a Density")
    if isinstance(law, NamedLaw) and not (factor.is_negative and law.family.sf is not None):
        return replace(law, location=shift + factor * law.location, scale=spread * law.scale)
    x, side = sp.Dummy("x", real=True), -1 if factor.is_negative else 1
    ends = [side * end if end.is_infinite else shift + factor * end for end in law.support][::side]
    return Density(
        law.density((x - shift) / factor) / spread, x, ends, assume=[*law.assumptions, relation(spread, ">")]
    )
