"""A document's equations as rules that replace one term by a formula."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.meaning.algebra import REFUSALS, conform, is_matrix, put, rewritten, unknowns
from symreject.documents.meaning.vectors import CrossCovariance, Mean, Numbered, VectorTerm
from symreject.formula.expectation import Independent, Moment, random_variables
from symreject.formula.nodes import Integral
from symreject.formula.special import Phi, PhiInv
from symreject.formula.trees import scope_of, subterms

NAMES = (sp.Symbol, sp.MatrixSymbol, sp.Indexed, AppliedUndef)
#: Terms that an equation can be solved for as if they were names.
TERMS = (*NAMES, VectorTerm, Moment, sp.Sum, sp.Product, Integral, sp.Derivative, sp.Trace, sp.Determinant, sp.Limit)
# The letters of quantities that are defined by their squares, and are never negative.
_SPREAD = re.compile(r"(sigma|s|S|tau|omega|R|se|SE)(hat|tilde|bar)?(?![a-zA-Z])")
_INVERSES = {sp.exp: sp.log, sp.erf: sp.erfinv, Phi: PhiInv, sp.tanh: sp.atanh, sp.sinh: sp.asinh}
_INVERSES |= {inverse: function for function, inverse in _INVERSES.items()}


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
    #: Whether the reader supplied it from custom, without the text's word for it.
    guessed: bool = False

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


def solved(left: sp.Basic, right: sp.Basic, term: sp.Basic, origin: Origin) -> "Solved | None":
    """The one value that `left = right` allows a term, where the equation is linear in it or can be undone."""
    value, divisor = _solution(left, right, term) or (None, None)
    return None if value is None else Solved(term, value, origin, divisor=divisor)


@lru_cache(maxsize=2048)
def _solution(left: sp.Basic, right: sp.Basic, term: sp.Basic) -> tuple[sp.Basic | None, sp.Basic] | None:
    if is_matrix(left) or is_matrix(term):
        return (_solved_matrix(left - right, term), sp.S.One) if is_matrix(left) else None
    unknown = sp.Dummy(real=True)
    difference = rewritten(
        left - right, lambda node: unknown if node == term else node if isinstance(node, TERMS) else None
    )
    if isinstance(term, sp.Symbol) and term in unknowns(difference):
        return None
    # A product is 0 if any factor is. Only a single name, such as n, is taken to be the one that is not.
    factors = [
        f for f in sp.Mul.make_args(difference.as_numer_denom()[0] if difference.is_Mul else sp.S.One) if f.free_symbols
    ]
    others = [factor for factor in factors if not factor.has(unknown)]
    if any(factor.is_Add for factor in others) or (others and any(f.as_base_exp()[0] == unknown for f in factors)):
        return None
    try:
        value = _undone(difference, sp.S.Zero, unknown)
    except REFUSALS:
        return None
    slopes = [part.as_independent(unknown, as_Add=False) for part in sp.Add.make_args(difference) if part.has(unknown)]
    divisor = sp.Add(*(slope for slope, _ in slopes)) if len({rest for _, rest in slopes}) == 1 else sp.S.One
    return None if value == 0 and difference.is_Add else (value, divisor)


def _undone(expr: sp.Basic, value: sp.Basic, unknown: sp.Symbol) -> sp.Basic | None:
    """The solution of `expr = value`."""
    if expr == unknown:
        return None if value.has(sp.nan, sp.zoo) else value
    holders = [arg for arg in expr.args if arg.has(unknown)]
    if len(holders) != 1:
        return _linear(expr - value, unknown)
    (inner,) = holders
    if isinstance(expr, sp.Add | sp.Mul):
        rest = expr.func(*(arg for arg in expr.args if arg != inner))
        return _undone(inner, value - rest if expr.is_Add else value / rest, unknown)
    if isinstance(expr, sp.Pow) and inner == expr.exp:
        return _undone(inner, sp.log(value) / sp.log(expr.base), unknown)
    if isinstance(expr, sp.Pow) and (expr.exp == -1 or not expr.exp.is_integer):
        return _undone(inner, value ** (1 / expr.exp), unknown)
    return _undone(inner, _INVERSES[expr.func](value), unknown) if expr.func in _INVERSES else None


def _linear(expr: sp.Basic, unknown: sp.Symbol) -> sp.Basic | None:
    if not expr.has(unknown) or sum(1 for _ in subterms(expr)) > 150:
        return None
    # An unknown that is only ever inside one function, as in exp(u)/(1 + exp(u)), is found through it.
    inner = {n for n in subterms(expr) if isinstance(n, sp.Function) and n.has(unknown)}
    if inner:
        through = sp.Dummy(real=True)
        simpler = expr.xreplace(dict.fromkeys(inner, through))
        value = None if len(inner) > 1 or simpler.has(unknown) else _linear(simpler, through)
        return None if value is None else _undone(inner.pop(), value, unknown)
    above = expr.as_numer_denom()[0]
    slope = above.diff(unknown)
    if slope == 0 or slope.has(unknown):
        return None
    return -above.xreplace({unknown: sp.S.Zero}) / slope


def _solved_matrix(difference: sp.Basic, term: sp.Basic) -> sp.Basic | None:
    """The solution of A U + B = 0 for U, where A is square."""
    if not isinstance(term, sp.MatrixSymbol):
        return None
    zero = sp.ZeroMatrix(*term.shape)
    slopes, rest = [], sp.ZeroMatrix(*difference.shape)
    expanded = difference.expand()
    for part in expanded.args if isinstance(expanded, sp.MatAdd) else (expanded,):
        *front, last = part.args if isinstance(part, sp.MatMul) else (part,)
        if not part.has(term):
            rest += part
        elif last != term or any(factor.has(term) for factor in front) or difference.shape != zero.shape:
            return None
        else:
            slopes.append(sp.MatMul(*front, sp.Identity(term.rows)).doit(deep=False))
    return -sp.Inverse(sum(slopes[1:], slopes[0])) * rest if slopes else None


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
