"""Light stand-ins for SymPy's nodes, on which a sign can be changed without SymPy evaluating anything."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.formula.syntax import Form


class Term:
    """Any formula, seen as `numerator`/`denominator` times its `factors`, and as `base` to the power `exponent`.

    What is no product is its own only factor, and what is no power is its own base. Only a sum has `addends`.
    """

    __slots__ = (
        *("expr", "head", "parts", "size", "is_tall", "uses", "name", "is_number", "is_arithmetic"),
        *("numerator", "denominator", "factors", "base", "exponent", "addends", "key", "form"),
    )

    def __init__(self, expr: Any, parts: Sequence["Term"] = (), is_arithmetic: bool = False) -> None:
        # None for a fraction other than 0, and for a term that was made here.
        self.expr = expr
        # The class of a function such as f(x) is slow to look up.
        self.head: type = AppliedUndef if isinstance(expr, AppliedUndef) else type(expr)
        self.parts = parts
        self.is_arithmetic = is_arithmetic
        size, is_tall = 0 if is_arithmetic else 1, False
        for part in parts:
            size += part.size
            if part.is_tall:
                is_tall = True
        # The number of letters, numbers and function names in it when it is written out.
        self.size: int = size
        # Whether it holds a fraction or a large operator.
        self.is_tall: bool = is_tall
        # The number of its distinct parents.
        self.uses = 0
        self.name = ""
        self.is_number = False
        self.numerator = self.denominator = 1
        self.factors: Sequence[Term] = (self,)
        self.base: Term = self
        self.exponent: Term = ONE
        self.addends: Sequence[Term] = ()
        # Its place in the alphabet and its written form, once they are needed.
        self.key = ""
        self.form: Form | None = None


def _as_number(term: Term, numerator: int, denominator: int) -> Term:
    term.is_number = True
    if numerator:
        term.numerator, term.denominator, term.factors = numerator, denominator, ()
    return term


# The exponent of every other term, and so of itself.
ONE = Term.__new__(Term)
Term.__init__(ONE, None)
_as_number(ONE, 1, 1)
HALF = _as_number(Term(None), 1, 2)
E = Term(sp.E)


@lru_cache(maxsize=1024)
def number(numerator: int, denominator: int = 1) -> Term:
    """A fraction in its lowest terms. Only 0 has a factor, which is itself."""
    if numerator == 1 and denominator <= 2:
        return ONE if denominator == 1 else HALF
    return _as_number(Term(None if numerator else sp.S.Zero), numerator, denominator)


def is_whole(term: Term) -> bool:
    """Whether it is an integer other than 0."""
    return not term.factors and term.denominator == 1


def sum_of(addends: Sequence[Term], expr: Any = None) -> Term:
    """The sum, with nothing collected."""
    term = Term(expr, addends, True)
    term.addends = addends
    return term


def product_of(parts: Sequence[Term], expr: Any = None) -> Term:
    """The product, with its fractions multiplied out and nothing else collected."""
    term = Term(expr, parts, True)
    factors: list[Term] = []
    for part in parts:
        term.numerator *= part.numerator
        term.denominator *= part.denominator
        factors += part.factors
        if part.denominator > 1 or (part.exponent is not ONE and divides(part)):
            term.is_tall = True
    term.factors, term.is_number = factors, not factors
    return term


def power_of(parts: Sequence[Term], expr: Any) -> Term:
    """A base with its exponent, or the exponential of a single part."""
    term = Term(expr, parts, len(parts) == 2)
    term.base, term.exponent = parts if len(parts) == 2 else (E, *parts)
    return term


def divides(factor: Term) -> bool:
    """Whether the factor belongs below the line."""
    return factor.exponent.numerator < 0 and factor.exponent.is_number and factor.base is not E


def with_coefficient(term: Term, numerator: int, denominator: int) -> Term:
    """The same factors after another fraction."""
    if not term.factors:
        return number(numerator, denominator)
    if numerator == denominator and len(term.factors) == 1:
        return term.factors[0]
    changed = product_of(term.factors if numerator == denominator else (number(numerator, denominator), *term.factors))
    changed.is_number = term.is_number
    return changed


def opposite(term: Term) -> Term:
    """The term with its sign changed."""
    return with_coefficient(term, -term.numerator, term.denominator)
