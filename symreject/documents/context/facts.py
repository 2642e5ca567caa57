"""A document's equations as rules that replace one term by a formula."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.meaning.algebra import REFUSALS, conform, is_matrix, put, rewritten
from symreject.documents.meaning.vectors import CrossCovariance, Mean, Numbered, VectorTerm
from symreject.formula.expectation import Independent, Moment, random_variables
from symreject.formula.nodes import Integral
from symreject.formula.trees import scope_of

NAMES = (sp.Symbol, sp.MatrixSymbol, sp.Indexed, AppliedUndef)
#: Terms that an equation can be solved for as if they were names.
TERMS = (*NAMES, VectorTerm, Moment, sp.Sum, sp.Product, Integral, sp.Derivative, sp.Trace, sp.Determinant, sp.Limit)
# The letters of quantities that are defined by their squares, and are never negative.
_SPREAD = re.compile(r"(sigma|s|S|tau|omega|R|se|SE)(hat|tilde|bar)?(?![a-zA-Z])")


@dataclass(frozen=True)
class Origin:
    """Where an equation stands, and for which steps it counts."""

    place: str
    text: str
    #: Its position among all the clauses of the document.
    stamp: int = -1
    section: int = -1
    #: The last passage in which it holds, if it belongs to a case or an example.
    until: int | None = None
    #: Whether the text does not vouch for it: it is only a custom, or a case that was mentioned in passing.
    guessed: bool = False
    #: The theorem or example outside which it is only a guess, or 0.
    block: int = 0

    def __str__(self) -> str:
        return f"{self.place}: {self.text}"


@dataclass(frozen=True)
class Rule:
    """`head` equals `formula`, whatever stands in the place of the arguments that are `parameters`."""

    head: sp.Basic
    formula: sp.Basic
    origin: Origin = field(compare=False)
    parameters: frozenset[sp.Basic] = frozenset()
    #: What an equation was divided by to give the formula.
    divisor: sp.Basic = field(default=sp.S.One, compare=False)

    @property
    def is_in_passing(self) -> bool:
        """Whether it gives a value that the text only mentions."""
        return self.origin.guessed and self.origin.stamp >= 0 and not isinstance(self, Reframing)

    def at(self, term: sp.Basic) -> sp.Basic | None:
        """The formula for a term, or None if the rule is not about it."""
        if term == self.head:
            return self.formula
        if not self.parameters or family_of(term) != family_of(self.head) or len(term.args) != len(self.head.args):
            return None
        values: dict[sp.Basic, sp.Basic] = {}
        for pattern, given in zip(self.head.args, term.args, strict=True):
            parameter = _parameter(pattern)
            if pattern == given:
                continue
            if parameter not in self.parameters or _shape(pattern) != _shape(given):
                return None
            values[parameter] = given if parameter == pattern else _root(given)
        return put(self.formula, values)

    def applied(self, expr: sp.Basic) -> sp.Basic:
        """An expression with the rule used wherever it fits."""
        if self.parameters:
            return rewritten(expr, self.at)
        return put(expr, {self.head: self.formula}, capture=True)

    def restated(self, assumption: sp.Basic) -> sp.Basic:
        """An assumption after the rule. Variables stay independent when they are shifted and scaled."""
        if not isinstance(assumption, Independent):
            return self.applied(assumption)
        new = {family_of(variable) for variable in random_variables(self.formula)}
        simple = len(new) == 1 and not self.formula.has(sp.Sum, sp.Product) and len(random_variables(self.formula)) == 1
        return assumption.xreplace({family_of(self.head): new.pop()}) if simple and self.parameters else assumption


class Custom(NamedTuple):
    """A formula that a term has by custom, the custom in words, and whether the text bears it out."""

    formula: sp.Basic
    text: str
    stated: bool = True


def family_of(term: sp.Basic) -> sp.Basic:
    """What f(x) shares with f(y), and x_i with x_j."""
    return term.func if isinstance(term, AppliedUndef) else term.base if isinstance(term, sp.Indexed) else term


def _parameter(argument: sp.Basic) -> sp.Basic:
    return argument.base if isinstance(argument, sp.Pow) and argument.exp == 2 else argument


def _shape(argument: sp.Basic) -> tuple[sp.Basic, ...]:
    return argument.shape if is_matrix(argument) else ()


def _root(square: sp.Basic) -> sp.Basic:
    return square.base if _parameter(square) != square else sp.sqrt(square)


def is_name(side: sp.Basic | None) -> bool:
    """Whether a side is something that an equation can define: x, f(x), a variance written as a square, E(X)."""
    if isinstance(side, sp.Pow) and side.exp == 2:
        return isinstance(side.base, NAMES) and bool(_SPREAD.match(str(side.base)))
    return isinstance(side, (*NAMES, Moment, Mean, CrossCovariance, Numbered))


def defining(name: sp.Basic, formula: sp.Basic, origin: Origin, *, general: bool = True) -> Rule | None:
    """The rule for `name = formula`, or None if that is no definition."""
    if _parameter(name) != name:
        if is_matrix(formula):
            return None
        name, formula = name.base, sp.sqrt(formula)
    if formula.has(name) or (isinstance(name, sp.Indexed) and formula.has(name.base) and not _recurs(name, formula)):
        return None
    try:
        formula = conform([name, formula])[1]
    except REFUSALS:
        return None
    parameters: set[sp.Basic] = set()
    if general and isinstance(name, AppliedUndef | sp.Indexed):
        arguments = [_parameter(arg) for arg in name.args]
        parameters = {arg for arg in arguments if isinstance(arg, sp.Symbol | sp.MatrixSymbol | sp.Indexed)}
        parameters = {arg for arg in parameters if arg in formula.free_symbols and arguments.count(arg) == 1}
    return Rule(name, formula, origin, frozenset(parameters))


def _recurs(entry: sp.Indexed, formula: sp.Basic) -> bool:
    """Whether a formula has only earlier entries of the family, as that of a time series does."""
    lags = (entry.indices[0] - other.indices[0] for other in formula.atoms(sp.Indexed) if other.base == entry.base)
    return all(lag.is_Integer and lag > 0 for lag in lags)


def outer_terms(expr: sp.Basic) -> Iterator[sp.Basic]:
    """The terms that stand in an expression outside any other term."""
    if isinstance(expr, TERMS):
        yield expr
    elif scope_of(expr) is None:
        for arg in expr.args:
            yield from outer_terms(arg)


class Solved(Rule):
    """A rule that comes from solving an equation, and not from a definition."""


class WholeSide(Solved):
    """A rule for a side that an equation shares with the one above it, such as 0, and not for its parts."""

    def applied(self, expr: sp.Basic) -> sp.Basic:
        return self.formula if expr == self.head else expr


class Reframing(Solved):
    """A rule that turns a step into another claim, and leaves the assumptions as they are."""

    def restated(self, assumption: sp.Basic) -> sp.Basic:
        return assumption


class RootOf(Reframing):
    """Turns `head = value` into the claim that `formula` is 0 where its one parameter has that value."""

    def applied(self, expr: sp.Basic) -> sp.Basic:
        return 0 * self.formula if expr == self.head else put(self.formula, dict.fromkeys(self.parameters, expr))


class Proportion(Reframing):
    """Turns a side into its ratio at two values of the `parameters`, which proportional sides share."""

    def applied(self, expr: sp.Basic) -> sp.Basic:
        return expr / put(expr, {variable: sp.Symbol(f"{variable}'", real=True) for variable in self.parameters})
