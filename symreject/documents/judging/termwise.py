"""An equation between integrals, series or limits as equations between what stands under their signs.

Most such steps only tidy the integrand, which is quick to check even where the integral itself is out of reach.
"""

from collections import defaultdict
from functools import lru_cache

import sympy as sp

from symreject.documents.meaning.invented import is_unstated
from symreject.formula.nodes import Integral
from symreject.formula.records import is_integer
from symreject.formula.trees import all_of, relation, scope_of, substitute

#: The kind of an operator, its two ends (of a limit, its point and side), and how many with the same ends enclose it.
Range = tuple[type, sp.Basic, sp.Basic, int]


@lru_cache(maxsize=1024)
def termwise(claim: sp.Basic) -> tuple[sp.Basic, tuple[sp.Basic, ...]] | None:
    """Equations that imply a claim by linearity, and the ranges of their variables. None if there are none."""
    if not isinstance(claim, sp.Eq) or claim.lhs.is_Matrix or not claim.has(Integral, sp.oo):
        return None
    variables: dict[Range, sp.Symbol] = {}
    left, right = (_parts(side, frozenset(), variables) for side in claim.args)
    if not variables or left.keys() - {frozenset()} != right.keys() - {frozenset()}:
        return None
    equations = (sp.Eq(left[ranges], right[ranges], evaluate=False) for ranges in {**left, **right})
    return all_of(*equations), tuple(bound for each in variables.items() for bound in _bounds(*each))


def _parts(expr: sp.Basic, ranges: frozenset[Range], variables: dict[Range, sp.Symbol]) -> dict[frozenset, sp.Basic]:
    """For each set of ranges, all that an expression integrates or sums over just those."""
    parts: dict[frozenset, sp.Basic] = defaultdict(lambda: sp.S.Zero)
    for term in sp.Add.make_args(expr):
        factor, inner = term.as_independent(Integral, sp.Sum, sp.Limit, as_Add=False)
        found = {ranges: inner}
        if inner.is_Add:
            found = _parts(inner, ranges, variables)
        elif isinstance(inner, Integral | sp.Sum | sp.Limit) and (scope := scope_of(inner)):
            (variable,), (low, high) = scope.variables, inner.args[2:] if isinstance(inner, sp.Limit) else scope.outside
            here = (type(inner), low, high, sum(each[:3] == (type(inner), low, high) for each in ranges))
            name = variables.setdefault(here, sp.Symbol(f"{variable} in range {len(variables) + 1}", real=True))
            found = _parts(substitute(scope.inside, {variable: name}), ranges | {here}, variables)
        for key, part in found.items():
            parts[key] += factor * part
    return parts


def _bounds(extent: Range, variable: sp.Symbol) -> list[sp.Basic]:
    kind, low, high, _ = extent
    if kind is sp.Limit:
        return [relation(variable, ">")] if low is sp.oo else []
    if kind is sp.Sum:
        return [is_integer(variable), *_between(variable, low, high, "=")]
    if is_unstated(low):
        return _between(variable, sp.S.Zero, sp.S.One)
    # Between a symbol and a number, an integral may run backwards.
    return _between(variable, low, high) if low.is_infinite or high.is_infinite or (high - low).is_positive else []


def _between(variable: sp.Symbol, low: sp.Basic, high: sp.Basic, closed: str = "") -> list[sp.Basic]:
    if low is sp.oo or high is -sp.oo:
        low, high = high, low
    return [relation(variable, sign + closed, end) for sign, end in ((">", low), ("<", high)) if not end.is_infinite]
