"""Guessing the assumption that a refuted claim lacks."""

from collections.abc import Iterator
from itertools import combinations

import sympy as sp

from symreject.checker.core.evidence import Point
from symreject.checker.counterexamples import Hunt
from symreject.formula.balls import NoValue
from symreject.formula.pieces import BRANCHING, branches
from symreject.formula.trees import all_of, comparisons, relation, subterms

_MOST_PAIRED_SYMBOLS = 6
_POINTS = 24


def _quantities(hunt: Hunt) -> Iterator[sp.Expr]:
    """The quantities whose sign may be what is missing, the plainest first."""
    symbols = hunt.sampler.free
    yield from symbols
    yield from (a - b for a, b in combinations(symbols[:_MOST_PAIRED_SYMBOLS], 2))
    yield from (symbol + shift for shift in (-1, 1, -sp.S.Half) for symbol in symbols)
    for node in subterms(hunt.claim):
        if isinstance(node, BRANCHING):
            yield from (switch.lhs - switch.rhs for _, when in branches(node) for switch in comparisons(when))
        elif node.is_Pow and not (node.exp.is_Integer and node.exp > 0):
            yield node.base
        elif node.is_Mul:
            yield from (factor for factor in node.args if factor.is_Add)


def _readable(quantity: sp.Expr, sign: str) -> sp.Basic:
    negative = sp.Add(*(-term for term in sp.Add.make_args(quantity) if term.could_extract_minus_sign()))
    return relation(quantity + negative, sign, negative)


def _holds(statement: sp.Basic, point: Point) -> bool:
    try:
        return point.truth(statement)
    except NoValue:
        return False


def likely_mends(hunt: Hunt) -> list[sp.Basic]:
    """Assumptions that rule out every failing point and keep many others, the most generous first."""
    hunt.sample(3, until_failure=False)
    if isinstance(hunt.claim, sp.Eq) and not hunt.held and not _has_cases(hunt.claim):
        return []
    hunt.sample(_POINTS, until_failure=False)
    if len(hunt.held) < 3:
        return []
    quantities = [q for q in dict.fromkeys(_quantities(hunt)) if q.free_symbols]
    signs = (">", "<", ">=", "<=", "!=")
    candidates = [_readable(quantity, sign) for quantity in quantities for sign in signs]
    candidates += [all_of(*(relation(s, ">") for s in pair)) for pair in combinations(hunt.sampler.free[:4], 2)]
    candidates += [all_of(relation(s, ">", low), relation(s, "<", 1)) for s in hunt.sampler.free for low in (0, -1)]
    clean = [c for c in candidates if not any(_holds(c, point) for point in hunt.failed)]
    kept = {c: sum(_holds(c, point) for point in hunt.held) for c in clean}
    # A mend that keeps only a few of the good points, or only a boundary, is a different claim.
    return sorted((c for c in clean if kept[c] >= max(3, len(hunt.held) / 3)), key=lambda c: -kept[c])


def _has_cases(claim: sp.Basic) -> bool:
    return any(
        isinstance(n, BRANCHING) or (n.is_Pow and not n.exp.is_Integer and n.base.free_symbols) for n in subterms(claim)
    )
