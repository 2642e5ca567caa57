"""Guessing the assumption that a refuted claim lacks."""

from collections.abc import Iterator
from itertools import combinations

import sympy as sp
from flint import ctx

from symreject.checker.core.evidence import PRECISIONS, Point
from symreject.checker.core.script import SIGNS_OF
from symreject.checker.counterexamples import Hunt
from symreject.formula.balls import NoValue, sign
from symreject.formula.pieces import BRANCHING, branches
from symreject.formula.trees import all_of, comparisons, relation, subterms

_MOST_PAIRED_SYMBOLS = 6
_FIRST_POINTS, _POINTS, _FEWEST_KEPT = 2, 20, 3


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


def _readable(quantity: sp.Expr, order: str) -> sp.Basic:
    negative = sp.Add(*(-term for term in sp.Add.make_args(quantity) if term.could_extract_minus_sign()))
    return relation(quantity + negative, order, negative)


def _sign(quantity: sp.Expr, point: Point) -> int | None:
    try:
        return sign(point.evaluator(PRECISIONS[0])(quantity))
    except NoValue:
        return None


def likely_mends(hunt: Hunt) -> Iterator[sp.Basic]:
    """Assumptions that rule out every failing point and keep many others, the most generous first."""
    hunt.sample(_FIRST_POINTS, until_failure=False)
    if isinstance(hunt.claim, sp.Eq) and not hunt.held and not _has_cases(hunt.claim):
        return
    hunt.sample(_POINTS, until_failure=False)
    if len(hunt.held) < _FEWEST_KEPT:
        return
    symbols, points = hunt.sampler.free, [*hunt.failed, *hunt.held]
    with ctx.workprec(PRECISIONS[0]):
        signs = {q: [_sign(q, point) for point in points] for q in dict.fromkeys(_quantities(hunt)) if q.free_symbols}
    candidates = [((quantity, order),) for quantity in signs for order in (">=", "<=", ">", "<", "!=")]
    pairs = [((a, ">"), (b, ">")) for a, b in combinations(symbols[:_MOST_PAIRED_SYMBOLS], 2)]
    pairs += [((s + shift, ">"), (s - 1, "<")) for s in symbols for shift in (0, 1)]
    kept = {}
    for parts in (*candidates, *pairs):
        meets = [all(signs[quantity][i] in SIGNS_OF[order] for quantity, order in parts) for i in range(len(points))]
        # A mend that keeps only a few of the good points, or only a boundary, is a different claim.
        if not any(meets[: len(hunt.failed)]) and sum(meets) >= max(_FEWEST_KEPT, len(hunt.held) / 3):
            kept[parts] = sum(meets)
    for parts in sorted(kept, key=lambda parts: -kept[parts]):
        yield all_of(*(_readable(*part) for part in parts))


def _has_cases(claim: sp.Basic) -> bool:
    return any(
        isinstance(n, BRANCHING) or (n.is_Pow and not n.exp.is_Integer and n.base.free_symbols) for n in subterms(claim)
    )
