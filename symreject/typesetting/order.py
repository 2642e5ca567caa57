"""The order in which people write terms and factors."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import sympy as sp

from symreject.formula.abstract import Abstract
from symreject.formula.nodes import Binder, Indicator
from symreject.formula.observations import Prior
from symreject.formula.special import phi
from symreject.typesetting.names import spelled

_NAMED = (sp.Symbol, sp.IndexedBase, Abstract)
# The ranks among factors at which the functions start, and the large operators.
_FUNCTIONS, _OPERATORS = 9, 13
_DIGITS = re.compile("[0-9]+")
_OBSERVATIONS = set("xyzXYZ")
_PROBABILITIES = {"p", "q", "u", "t", "w", "pi", "alpha", "beta", "eps", "epsilon", "varepsilon", "delta"}
_PROBABILITIES |= {"rho", "theta", "tau", "TPR", "FPR", "TNR", "FNR", "F", "G"}


@lru_cache(maxsize=4096)
def stem(name: str) -> str:
    """The name without its index."""
    return re.split(r"(?<=.)[_0-9]", name, maxsplit=1)[0]


def _is_greek(name: str) -> bool:
    return spelled(stem(name)).startswith("\\")


def _name(expr: sp.Basic) -> str:
    base = expr.base if isinstance(expr, sp.Indexed) else expr
    return base.name if isinstance(base, _NAMED) else ""


def is_observation(expr: sp.Basic) -> bool:
    """Whether it is named like the x of x - mu."""
    return stem(_name(expr)) in _OBSERVATIONS


def is_probability(expr: sp.Basic) -> bool:
    """Whether it is named like the p of 1 - p, or is a power of one."""
    return stem(_name(expr.base if expr.is_Pow else expr)) in _PROBABILITIES


def is_subtracted(term: sp.Basic) -> bool:
    """Whether the term carries a minus sign."""
    first = term.args[0] if term.is_Mul else term
    return first.p < 0 if first.is_Rational else bool(first.is_Number and first.is_extended_negative)


@lru_cache(maxsize=16384)
def alphabetical(expr: sp.Basic) -> str:
    """A key that puts observations first, then Latin before Greek, and mu_2 before mu_10."""
    if name := _name(expr):
        family = "0" if is_observation(expr) else "2" if _is_greek(name) else "1"
        key = family + _DIGITS.sub(lambda digits: digits[0].zfill(6), name) + " "
        return key + "".join(map(alphabetical, expr.args[1:]))
    if expr.is_Number:
        return f"!{abs(expr.p):020}" if expr.is_Rational else "!"
    inner = "".join(map(alphabetical, expr.args))[:200]
    return inner if expr.is_Add or expr.is_Mul or expr.is_Pow else f"3{type(expr).__name__} {inner}"


@lru_cache(maxsize=16384)
def factor_key(base: sp.Basic, exponent: sp.Expr) -> tuple[int, str]:
    """Numbers, small letters, roots, brackets, capitals, brackets of functions, functions, then the large operators."""
    if base.is_Number and exponent is sp.S.One:
        rank = 0
    elif exponent is sp.S.Half:
        rank = 5
    elif base.is_Number or base.is_NumberSymbol:
        rank = 1 if exponent.is_Number or base is not sp.E else 11
    elif base.is_Symbol or isinstance(base, sp.Indexed):
        name = _name(base)
        small = 4 if is_observation(base) else 2 if _is_greek(name) else 3
        rank = 7 if name[:1].isupper() else small
    elif isinstance(base, Prior | sp.binomial):
        rank = 1
    elif base.is_Add:
        rank = 6 if all(f.is_Atom or f.is_Pow for term in base.args for f in sp.Mul.make_args(term)) else 8
    elif isinstance(base, Binder | sp.Sum | sp.Product | sp.Limit | sp.Derivative):
        rank = _OPERATORS
    else:
        rank = 12 if isinstance(base, Indicator) else 10 if _is_weight(base) else _FUNCTIONS
    return rank, alphabetical(base)


def _is_weight(factor: sp.Basic) -> bool:
    return isinstance(factor, phi | sp.log) or (isinstance(factor, Abstract) and factor.kind == "density")


def term_order(terms: Sequence[sp.Expr], subtracted: Sequence[bool]) -> list[int]:
    """The positions of the terms in writing order: by degree in a polynomial, else the added ones first."""
    if len(terms) == 2 and subtracted[0] != subtracted[1]:
        return [1, 0] if subtracted[0] else [0, 1]
    factors = [[f for f in sp.Mul.make_args(term) if not f.is_Number] for term in terms]
    by_degree = _by_degree(factors)
    if by_degree and subtracted[by_degree[0]]:
        by_degree.reverse()
    if by_degree and not subtracted[by_degree[0]]:
        return by_degree
    is_linear = all(f.is_Symbol for own in factors for f in own)
    others_added = any(own and not minus for own, minus in zip(factors, subtracted, strict=True))

    def key(i: int) -> tuple:
        if not factors[i]:
            leads = not subtracted[i] and (not others_added or (terms[i] is sp.S.One and not is_linear))
            return (-1 if leads else 2,)
        keys = sorted((factor_key(*f.as_base_exp()) for f in factors[i]), reverse=True)
        has_function = keys[0][0] >= _FUNCTIONS
        kind = keys[0][0] == _OPERATORS, has_function, has_function and any(f.is_Add for f in factors[i])
        return int(subtracted[i]), kind, len(keys), [name for _, name in keys]

    return sorted(range(len(terms)), key=key)


def _by_degree(terms: list[list[sp.Expr]]) -> list[int] | None:
    """By falling powers, if the sum is a polynomial in which some symbol has two different powers."""
    powers = [dict(f.args if f.is_Pow else (f, sp.S.One) for f in factors) for factors in terms]
    if not all(base.is_Symbol and power.is_Integer for own in powers for base, power in own.items()):
        return None
    degrees: dict[sp.Expr, set[int]] = defaultdict(set)
    for own in powers:
        for base, power in own.items():
            degrees[base] |= {power.p} if power.p > 0 else set()
    if all(len(found) < 2 for found in degrees.values()):
        return None
    ranked = sorted(degrees, key=lambda symbol: (len(degrees[symbol]) < 2, alphabetical(symbol)))
    ranks = {symbol: rank for rank, symbol in enumerate(ranked)}

    def key(i: int) -> list[tuple[int, ...]]:
        # As if each symbol's power were listed, with the zeros left out so that many symbols stay cheap.
        listed = sorted((ranks[base], power.p) for base, power in powers[i].items() if power.p)
        return [*((-1, rank, -power) if power > 0 else (1, -rank, -power) for rank, power in listed), (0,)]

    return sorted(range(len(terms)), key=key)
