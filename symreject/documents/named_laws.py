"""The laws that authors name, as in X ~ Gam(a, b), with their customary parameters."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import sympy as sp

from symreject.documents import algebra
from symreject.documents.tree import Name
from symreject.formula.nodes import Integral
from symreject.formula.records import is_integer
from symreject.formula.special import Phi
from symreject.formula.trees import relation


@dataclass(frozen=True)
class _Family:
    title: str
    spellings: str
    #: One letter for each parameter's range: real, positive, a probability or a whole number.
    parameters: str
    density: Callable[..., sp.Basic]
    #: The ends of the support, the mean and the variance.
    summary: Callable[..., tuple[sp.Basic, ...]]
    discrete: bool = False


def _normal(x: sp.Basic, mean: sp.Basic, variance: sp.Basic) -> sp.Basic:
    gap = algebra.add([x, -mean])
    if not algebra.is_matrix(gap):
        return sp.exp(-(gap**2) / (2 * variance)) / sp.sqrt(2 * sp.pi * variance)
    covariance = algebra.conform([variance, sp.Identity(gap.rows)])[0]
    distance = algebra.multiply([gap.T, sp.Inverse(covariance), gap])
    return sp.exp(-distance / 2) / sp.sqrt((2 * sp.pi) ** gap.rows * sp.Determinant(covariance))


_FAMILIES = [
    _Family("normal", "N Ncal Normal", "r+", _normal, lambda m, v: (-sp.oo, sp.oo, m, v)),
    _Family(
        "gamma", "Gam Gamma Ga", "++",
        lambda x, a, b: b**a / sp.gamma(a) * x ** (a - 1) * sp.exp(-b * x),
        lambda a, b: (0, sp.oo, a / b, a / b**2),
    ),
    _Family("exponential", "Exp Expo", "+", lambda x, b: b * sp.exp(-b * x), lambda b: (0, sp.oo, 1 / b, b**-2)),
    _Family(
        "beta", "Bet Beta Be", "++",
        lambda x, a, b: x ** (a - 1) * (1 - x) ** (b - 1) / sp.beta(a, b),
        lambda a, b: (0, 1, a / (a + b), a * b / ((a + b) ** 2 * (a + b + 1))),
    ),
    _Family(
        "binomial", "Bin Binom Binomial", "np",
        lambda x, n, p: sp.binomial(n, x) * p**x * (1 - p) ** (n - x),
        lambda n, p: (0, n, n * p, n * p * (1 - p)), discrete=True,
    ),
    _Family(
        "Bernoulli", "Bern Ber Bernoulli", "p",
        lambda x, p: p**x * (1 - p) ** (1 - x), lambda p: (0, 1, p, p * (1 - p)), discrete=True,
    ),
    _Family(
        "Poisson", "Poiss Pois Poi Po Poisson", "+",
        lambda x, m: m**x * sp.exp(-m) / sp.factorial(x), lambda m: (0, sp.oo, m, m), discrete=True,
    ),
]  # fmt: skip
_BY_SPELLING = {(spelling, len(f.parameters)): f for f in _FAMILIES for spelling in f.spellings.split()}


@dataclass(frozen=True)
class NamedLaw:
    """A family of laws at given parameters."""

    family: _Family
    parameters: tuple[sp.Basic, ...]

    title = property(lambda self: self.family.title)
    support = property(lambda self: self.family.summary(*self.parameters)[:2])
    mean = property(lambda self: self.family.summary(*self.parameters)[2])
    variance = property(lambda self: self.family.summary(*self.parameters)[3])

    def density(self, point: sp.Basic) -> sp.Basic:
        """The formula of the density on the support."""
        return self.family.density(point, *self.parameters)

    def expectation(self, body: sp.Basic, point: sp.Symbol) -> sp.Basic:
        weighted = body * self.density(point)
        return (
            sp.Sum(weighted, (point, *self.support))
            if self.family.discrete
            else Integral(weighted, point, *self.support)
        )

    def chance(self, event: sp.Basic, variable: sp.Basic) -> sp.Basic | None:
        """The probability that a normal variable is beyond a point."""
        if self.title != "normal" or not event.is_Relational or variable not in event.args:
            return None
        above = event.gts == variable
        point = event.lts if above else event.gts
        return None if point.has(variable) else Phi((1 if above else -1) * (self.mean - point) / sp.sqrt(self.variance))

    def ranges(self) -> Iterator[tuple[list[sp.Basic], list[sp.Basic]]]:
        """Each parameter that is a name, with the statements that it is in its range."""
        for parameter, kind in zip(self.parameters, self.family.parameters, strict=True):
            if isinstance(parameter, sp.Symbol) and kind == "n":
                yield [parameter], [is_integer(parameter), relation(parameter, ">=")]
            elif isinstance(parameter, sp.Symbol) and kind != "r":
                yield [parameter], [relation(parameter, ">"), *[relation(parameter, "<", 1)] * (kind == "p")]


def named_law(name: Name, parameters: Sequence[sp.Basic]) -> NamedLaw | None:
    """The law that a name and parameters stand for, if it is a known one."""
    family = _BY_SPELLING.get((name.key, len(parameters)))
    if family is None or any(p.is_number and not abs(p) <= 1000 for p in parameters if not algebra.is_matrix(p)):
        return None
    if family.title != "normal" and any(map(algebra.is_matrix, parameters)):
        return None
    return NamedLaw(family, tuple(parameters))
