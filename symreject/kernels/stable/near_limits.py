"""The rewritings for terms that cancel where a quantity is near 0, 1, infinity or another."""

from collections.abc import Iterator

import numpy as np
import sympy as sp

from symreject.kernels.graph import TRUE, Node, call, every, patch, select, some
from symreject.kernels.stable import limits
from symreject.kernels.stable.expansions import Expansion, Limit, limits_of
from symreject.kernels.stable.measuring import WORTHWHILE, Measuring

_MOST_LIMITS, _LONGEST_SERIES = 12, 5


def by_limits(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """Close arguments of one function, and polynomials for a function of one quantity near 0 or infinity."""
    if expr.is_Add:
        yield from limits.close_differences(expr, search, best)
    for quantity, function, t in limits.sole_quantities(expr):
        node, mended = search.node(quantity), best
        for region in limits.REGIONS:
            lost = search.lost_bits(expr, mended)[region.has(search.computed.value(node), 0.5)]
            if lost.sum() > WORTHWHILE and (fit := limits.fitted_limit(function, t, node, region)):
                # Ordinary data come near 0 so often that a branch would be mispredicted.
                trial = patch(~fit[0], mended, fit[1]) if region.far else select(*fit, mended)
                mended = trial if search.is_no_worse(expr, trial, mended) else mended
        yield mended


def by_series(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """Terms that cancel where an argument is near 0, 1, infinity or another argument, dropped from a power series."""
    if search.depth > 2 or not expr.has(sp.Add):
        return

    def near(limit: Limit) -> np.ndarray:
        distances = np.array([search.computed.value(search.plain.node(part)) for part in limit.distances])
        return np.flatnonzero(((distances > 0) & (distances < 0.1)).all(axis=0))

    def lost(limit: Limit, node: Node) -> float:
        return search.lost_bits(expr, node)[near(limit)].sum()

    def mended(before: Node, expansion: Expansion) -> list[Node]:
        """Used wherever a sum cancels; or, for less work, only where one cancels much, or only close to the limit."""
        value, sums = expansion.value(expansion.series(expr)), expansion.cancelling
        usable, close = every(expansion.needs), every(search.plain.node(d) < 0.25 for d in expansion.limit.distances)
        tests = [some(search.cancels(s, before if s is expr else None, n) for s in sums) for n in (12, 50)]
        if expr in sums:
            tests += [search.cancels(expr, before, n) for n in (12, 50)]
        other = select(usable & ~call("isnan", value), value, before)
        return [patch(~(test & also), before, other) for test in tests for also in (TRUE, close)]

    symbols = [symbol for symbol in search.reference.symbols if symbol in expr.free_symbols]
    limits_left = [*limits_of(expr, symbols)]
    for _ in range(min(_MOST_LIMITS, len(limits_left))):
        before, losses = best, search.lost_bits(expr, best)
        limit = limits_left.pop(int(np.argmax([losses[near(limit)].sum() for limit in limits_left])))
        for length in range(1, _LONGEST_SERIES + 1):
            if lost(limit, best) < WORTHWHILE or search.is_spent:
                break
            rough = Expansion(search, limit, length, rough=True)
            has_terms = bool(rough.series(expr).terms)
            if rough.cancelling and (has_terms or lost(limit, mended(before, rough)[0]) < 0.9 * lost(limit, best)):
                trial = search.chosen(expr, mended(before, Expansion(search, limit, length)))
                gain = lost(limit, best) - lost(limit, trial)
                if gain > WORTHWHILE and search.is_no_worse(expr, trial, before, gain / 5):
                    yield (best := trial)
            if has_terms:
                break
