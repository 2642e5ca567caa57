"""Finding the instances of an earlier result that bear on a claim."""

from collections.abc import Iterator

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.theorem import Cited, Theorem
from symreject.formula.trees import subterms

_MOST_INSTANCES = 4


def citations(theorem: Theorem, claim: sp.Basic) -> Iterator[Cited]:
    """The theorem at each place where one of its sides matches a part of the claim, or else as it stands."""
    lemma = theorem.problem.claim
    wild = {symbol: sp.Wild(symbol.name) for symbol in lemma.free_symbols if type(symbol) is sp.Symbol}
    parts = [part for part in subterms(claim) if isinstance(part, sp.Expr) and part.args]
    found: dict[tuple, None] = {}
    for side in sorted(lemma.args, key=sp.count_ops, reverse=True) if isinstance(lemma, Relational) else ():
        if side in parts:
            found[()] = None
        elif side.args and not found:
            for part in (part for part in parts if part.func is side.func):
                match = part.match(side.xreplace(wild)) or {}
                values = tuple((symbol, match[w]) for symbol, w in wild.items() if w in match)
                if values and all(value.free_symbols <= claim.free_symbols for _, value in values):
                    found[values] = None
    return (Cited(theorem, instance) for instance in list(found or [()])[:_MOST_INSTANCES])
