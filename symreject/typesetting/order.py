"""The order in which people write terms and factors."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from symreject.formula.abstract import Abstract
from symreject.formula.nodes import Binder, Indicator
from symreject.formula.observations import Prior
from symreject.formula.special import phi
from symreject.typesetting.dispatch import by_class
from symreject.typesetting.names import spelled
from symreject.typesetting.terms import HALF, ONE, E, Term, is_whole

# The ranks among factors at which the functions start, the weights, and the large operators.
_FUNCTIONS, _WEIGHTS, _OPERATORS = 9, 10, 13
_rank = by_class(
    (sp.NumberSymbol | Prior | sp.binomial, 1),
    (phi | sp.log, _WEIGHTS),
    (Indicator, 12),
    (Binder | sp.Sum | sp.Product | sp.Limit | sp.Derivative, _OPERATORS),
    (object, _FUNCTIONS),
)
_STEM = re.compile(".?[^_0-9]*", re.DOTALL)
_DIGITS = re.compile("([0-9]+)")
_OBSERVATIONS = set("xyzXYZ")
_PROBABILITIES = {"p", "q", "u", "t", "w", "pi", "alpha", "beta", "eps", "epsilon", "varepsilon", "delta"}
_PROBABILITIES |= {"rho", "theta", "tau", "TPR", "FPR", "TNR", "FNR", "F", "G"}


@lru_cache(maxsize=4096)
def stem(name: str) -> str:
    """The name without its index."""
    return _STEM.findall(name)[0]


def is_observation(name: str) -> bool:
    """Whether it is a name like the x of x - mu."""
    return stem(name) in _OBSERVATIONS


def is_probability(name: str) -> bool:
    """Whether it is a name like the p of 1 - p."""
    return stem(name) in _PROBABILITIES


class _Place(NamedTuple):
    rank: int
    key: str


@lru_cache(maxsize=4096)
def _place(name: str) -> _Place:
    letter, pieces = stem(name), _DIGITS.split(name)
    for position in range(1, len(pieces), 2):
        pieces[position] = pieces[position].zfill(6)
    family, rank = ("0", 4) if letter in _OBSERVATIONS else ("2", 2) if spelled(letter)[0] == "\\" else ("1", 3)
    return _Place(7 if name[0].isupper() else rank, f"{family}{''.join(pieces)} ")


def alphabetical(term: Term) -> str:
    """A key that puts observations first, then Latin before Greek, and mu_2 before mu_10."""
    if not term.key:
        term.key = _key(term)
    return term.key


def _key(term: Term) -> str:
    if term.name:
        orders = str(term.expr.orders) if term.parts and isinstance(term.expr, Abstract) else ""
        return _place(term.name).key + orders + "".join(map(alphabetical, term.parts))
    if term.is_number:
        return "!" if term.factors else f"!{abs(term.numerator):020}"
    inner = "".join(map(alphabetical, term.parts))[:200]
    return inner if term.is_arithmetic else f"3{type(term.expr).__name__} {inner}"


def factor_key(power: tuple[Term, Term]) -> tuple[int, str]:
    """Numbers, small letters, roots, brackets, capitals, brackets of functions, functions, then the large operators."""
    base, exponent = power
    if exponent is HALF:
        rank = 5
    elif base.is_number:
        rank = 0 if exponent is ONE else 1
    elif base.addends:
        rank = (
            8
            if any(f.addends or (f.parts and not f.is_arithmetic) for term in base.addends for f in term.factors)
            else 6
        )
    elif base is E:
        rank = 1 if exponent.is_number else 11
    elif isinstance(base.expr, Abstract):
        rank = _WEIGHTS if base.expr.kind == "density" else _FUNCTIONS
    else:
        rank = _place(base.name).rank if base.name else _rank(base.head)
    return rank, base.key or alphabetical(base)


def term_order(terms: Sequence[Term], subtracted: Sequence[bool]) -> list[int]:
    """The positions of the terms in writing order: by degree in a polynomial, else the added ones first."""
    if len(terms) == 2 and subtracted[0] != subtracted[1]:
        return [1, 0] if subtracted[0] else [0, 1]
    factors = [[f for f in term.factors if not f.is_number] for term in terms]
    by_degree = _by_degree(factors)
    if by_degree and subtracted[by_degree[0]]:
        by_degree.reverse()
    if by_degree and not subtracted[by_degree[0]]:
        return by_degree

    def key(i: int) -> tuple:
        own = factors[i]
        if not own:
            return (-1 if not subtracted[i] and _leads(terms[i], factors, subtracted) else 2,)
        keys = [factor_key((f.base, f.exponent)) for f in own]
        keys.sort(reverse=True)
        has_function = keys[0][0] >= _FUNCTIONS
        has_bracket = has_function and any(f.addends for f in own)
        return subtracted[i], keys[0][0] == _OPERATORS, has_function, has_bracket, len(keys), [k[1] for k in keys]

    return sorted(range(len(terms)), key=key)


def _leads(constant: Term, terms: list[list[Term]], subtracted: Sequence[bool]) -> bool:
    """Whether an added number comes first, as in 2 - x and 1 + x², but not in x + 1."""
    if constant is ONE and not all(_is_symbol(factor) for own in terms for factor in own):
        return True
    return all(minus or not own for own, minus in zip(terms, subtracted, strict=True))


def _is_symbol(term: Term) -> bool:
    return bool(term.name) and term.expr.is_Symbol


def _by_degree(terms: list[list[Term]]) -> list[int] | None:
    """By falling powers, if the sum is a polynomial in which some symbol has two different powers."""
    degrees: dict[Term, set[int]] = defaultdict(set)
    for factors in terms:
        for factor in factors:
            if not (_is_symbol(factor.base) and is_whole(factor.exponent)):
                return None
            degrees[factor.base].add(max(factor.exponent.numerator, 0))
    varied = {symbol for symbol, found in degrees.items() if len(found) - (0 in found) > 1}
    if not varied:
        return None
    ranked = sorted(degrees, key=lambda symbol: (symbol not in varied, alphabetical(symbol)))
    ranks = {symbol: rank for rank, symbol in enumerate(ranked)}

    def key(i: int) -> list[tuple[int, ...]]:
        # As if each symbol's power were listed, with the zeros left out so that many symbols stay cheap.
        listed = sorted([(ranks[factor.base], factor.exponent.numerator) for factor in terms[i]])
        return [*[(-1, rank, -power) if power > 0 else (1, -rank, -power) for rank, power in listed], (0,)]

    return sorted(range(len(terms)), key=key)
