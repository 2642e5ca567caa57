"""The laws that authors name, as in X ~ Gam(a, b), with their customary parameters."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symreject.documents.meaning import algebra
from symreject.documents.meaning.notation import Notation
from symreject.documents.meaning.translation import meaning
from symreject.documents.source.tokens import Token
from symreject.documents.syntax.parser import parse
from symreject.documents.syntax.tree import Name
from symreject.formula.nodes import Integral
from symreject.laws.families import FAMILIES
from symreject.laws.named import NamedLaw

_LARGEST_PARAMETER = 1000

#: For the spellings of a name: the family, and its shapes, location and scale from the parameters as written.
_CUSTOMS: dict[tuple[str, int], tuple[str, Callable[..., tuple]]] = {
    ("N Ncal Normal", 2): ("Normal", lambda mean, variance: ((), mean, sp.sqrt(variance))),
    ("Gam Gamma Ga", 2): ("Gamma", lambda shape, rate: ((shape,), sp.S.Zero, 1 / rate)),
    ("Exp Expo Exponential", 1): ("Exponential", lambda rate: ((), sp.S.Zero, 1 / rate)),
    ("chi", 1): ("Gamma", lambda degrees: ((degrees / 2,), sp.S.Zero, sp.S(2))),
    ("InvGamma InvGam", 2): ("InverseGamma", lambda shape, scale: ((shape,), sp.S.Zero, scale)),
    ("LN LogNormal Lognormal", 2): ("LogNormal", lambda mean, variance: ((mean, sp.sqrt(variance)),)),
    ("Lap Laplace", 2): ("Laplace", lambda location, scale: ((), location, scale)),
    ("Bet Beta Be", 2): ("Beta", lambda a, b: ((a, b),)),
    ("U Ucal Unif Uniform", 2): ("Uniform", lambda a, b: ((), a, b - a)),
    ("Bin Binom Binomial", 2): ("Binomial", lambda n, p: ((n, p),)),
    ("Bern Ber Bernoulli", 1): ("Binomial", lambda p: ((sp.S.One, p),)),
    ("Poiss Pois Poi Po Poisson", 1): ("Poisson", lambda rate: ((rate,),)),
}
_BY_SPELLING = {(name, count): custom for (names, count), custom in _CUSTOMS.items() for name in names.split()}


@dataclass(frozen=True)
class WrittenLaw:
    """A law of one variable, and the parameters that the author gave."""

    law: NamedLaw
    parameters: tuple[sp.Basic, ...]

    @property
    def mean(self) -> sp.Basic:
        return self.law.partial_moment(1)

    @property
    def variance(self) -> sp.Basic:
        return sp.factor(self.law.partial_moment(2) - self.mean**2)

    def expectation(self, body: sp.Basic, point: sp.Symbol) -> sp.Basic:
        """The expectation of a formula in `point`."""
        if _is_quadratic(body, point):
            powers = enumerate(reversed(sp.Poly(body, point).all_coeffs()))
            return sp.Add(*(factor * (self.law.partial_moment(order) if order else 1) for order, factor in powers))
        weighted, ends = body * self.law.density(point), self.law.support
        return sp.Sum(weighted, (point, *ends)) if self.law.discrete else Integral(weighted, point, *ends)

    def chance(self, event: sp.Basic, variable: sp.Basic) -> sp.Basic | None:
        """The probability that a continuous variable is beyond a point."""
        if self.law.discrete or not event.is_Relational or variable not in event.args:
            return None
        tail, point = (self.law.sf, event.lts) if event.gts == variable else (self.law.cdf, event.gts)
        return None if point.has(variable) else tail(point)

    def ranges(self) -> Iterator[tuple[list[sp.Basic], list[sp.Basic]]]:
        """Each parameter that is a name, with the statements about it alone that make it valid."""
        for parameter in (each for each in self.parameters if isinstance(each, sp.Symbol)):
            if statements := [each for each in self.law.assumptions if each.free_symbols == {parameter}]:
                yield [parameter], statements


def _is_quadratic(body: sp.Basic, point: sp.Symbol) -> bool:
    small = sp.count_ops(body) < 20 and all(power.exp in (2, -1) or power.is_number for power in body.atoms(sp.Pow))
    return small and bool(body.is_polynomial(point)) and sp.degree(body, point) <= 2


def named_law(name: Name, parameters: Sequence[sp.Basic], words: str) -> WrittenLaw | None:
    """The law that a name and parameters stand for, if it is a known one and the words do not say otherwise."""
    custom = _BY_SPELLING.get((name.key, len(parameters)))
    if custom is None or any(map(algebra.is_matrix, parameters)):
        return None
    if any(each.is_Rational and abs(each) > _LARGEST_PARAMETER for each in parameters):
        return None
    if _may_be_meant_otherwise(custom[0], parameters[-1], words):
        return None
    return WrittenLaw(NamedLaw(FAMILIES[custom[0]], *custom[1](*parameters)), tuple(parameters))


def _may_be_meant_otherwise(family: str, last: sp.Basic, words: str) -> bool:
    """Whether the last parameter may be a standard deviation or a precision and no variance, or a scale and no rate."""
    if last == 1:
        return False
    if family in ("Normal", "LogNormal"):
        plain = last.is_Atom and bool(re.search("standard deviation|precision", words))
        return plain or str(last) == "sigma"
    rival = {"Gamma": r"\bscale\b", "Exponential": r"\bscale\b|\b(with|ha[sv]e?) mean\b"}.get(family)
    if rival is None or re.search(r"\brate\b", words):
        return False
    return bool(re.search(rival, words) or re.match("beta|theta|mu", str(last)))


def written_law(tokens: Sequence[Token], notation: Notation) -> WrittenLaw | None:
    """The law after the sign ~, if it is a known one."""
    node = parse(tokens, notation.grammar)
    node = node.args[0] if node.kind == "power" and node.args[0].name.letter == "chi" else node
    parameters = node.args if node.kind == "call" else node.name.subscripts
    return named_law(
        replace(node.name, subscripts=()), [meaning(each, notation) for each in parameters], notation.words
    )


def vector_normal_density(point: sp.Basic, mean: sp.Basic, covariance: sp.Basic) -> sp.Basic:
    """The normal density of a vector whose length is a symbol."""
    gap = algebra.add([point, -mean])
    covariance = algebra.conform([covariance, sp.Identity(gap.rows)])[0]
    distance = algebra.multiply([gap.T, sp.Inverse(covariance), gap])
    return sp.exp(-distance / 2) / sp.sqrt((2 * sp.pi) ** gap.rows * sp.Determinant(covariance))
