"""The standard form of a sum or product of one piece: its index, its ends and its order."""

from functools import lru_cache
from itertools import permutations
from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.entries import is_known
from symreject.checker.core.ranges import UNSPECIFIED, Range, entry_needs
from symreject.checker.core.variables import free, index
from symreject.formula.abstract import Abstract
from symreject.formula.domains import OPERATORS, domain
from symreject.formula.expectation import Moment
from symreject.formula.records import is_integer
from symreject.formula.trees import build, relation, substitute, subterms

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

_MOST_PEELED, _MOST_REORDERED = 8, 5
JOIN = {sp.Sum: sp.Add, sp.Product: sp.Mul}


def is_defined(term: sp.Expr, span: Range, context: "Context") -> bool:
    """Whether the term has a value throughout a range, which may be wider than the one that it came with."""
    for node in subterms(term):
        is_data_sum = isinstance(node, sp.Sum | sp.Product) and node.has(*UNSPECIFIED) and not node.has(sp.oo, -sp.oo)
        if isinstance(node, OPERATORS) and not (is_data_sum or isinstance(node, Moment)) and span.k in free(node):
            return False
    return all(is_known(need, span.inside(context, term)) for need in (*entry_needs(term), *domain(term)))


def in_standard_form(head: type, piece: sp.Expr, span: Range, context: "Context") -> sp.Expr:
    """With the subscript k rather than k + 1, and if the piece allows it, over ranges such as 1..n."""
    k, low, high = span
    slope, offset = _leading_subscript(piece, k)
    if (slope, offset) != (1, 0) and (slope == 1 or not span.is_endless) and is_known(is_integer(offset), context):
        ends = [slope * end + offset if end is not sp.oo else end for end in (low, high)][::slope]
        return context.reduce(build(head, substitute(piece, {k: slope * (k - offset)}), (k, *ends)))
    join, inverse = JOIN[head], (lambda value: -value) if head is sp.Sum else (lambda value: 1 / value)

    def part(first: sp.Expr, last: sp.Expr) -> sp.Expr:
        return context.reduce(build(head, piece, (k, first, last)))

    def may_add(first: sp.Expr, last: sp.Expr) -> bool:
        # Terms that are put in must be taken out again, which for a product is a division.
        return is_defined(piece if head is sp.Sum else 1 / piece, Range(k, first, last), context)

    if low != 1:
        if is_known(relation(low, ">=", 1), context) and not (span.is_endless and low.free_symbols):
            if may_add(sp.S.One, low - 1):
                return join(part(1, high), inverse(part(1, low - 1)))
        elif low.is_Integer and low > -_MOST_PEELED and (span.is_endless or is_known(relation(high, ">="), context)):
            return join(part(low, 0), part(1, high))
    extra, base = high.as_coeff_Add()
    if extra.is_Integer and base != 0 and 0 < abs(extra) <= _MOST_PEELED:
        if extra > 0 and is_known(relation(base, ">=", low - 1), context):
            return join(part(low, base), _written_part(head, piece, k, base, extra, context))
        if extra < 0 and may_add(high + 1, base):
            return join(part(low, base), inverse(_written_part(head, piece, k, high, -extra, context)))
    return build(head, piece, span) if head is sp.Product or span.is_endless else _in_standard_order(piece, span)


def _written_part(head: type, piece: sp.Expr, k: sp.Symbol, after: sp.Expr, size: int, context: "Context") -> sp.Expr:
    return context.reduce(JOIN[head](*(substitute(piece, {k: after + j + 1}) for j in range(size))))


def _leading_subscript(piece: sp.Expr, k: sp.Symbol) -> tuple[int, sp.Expr]:
    """The slope and offset of the subscript ±k + c that is to become k."""
    found = []
    for node in subterms(piece):
        if isinstance(node, sp.Indexed | Abstract):
            for subscript in node.indices if isinstance(node, sp.Indexed) else node.arguments:
                offset, moving = subscript.as_independent(k, as_Add=True)
                if moving in (k, -k) and free(offset) <= free(piece):
                    number, rest = offset.as_coeff_Add()
                    found.append(((moving != k, rest != 0, str(node.args[0]), number), int(moving / k), offset))
    return min(found, key=lambda entry: entry[0])[1:] if found else (1, sp.S.Zero)


@lru_cache(maxsize=4096)
def _in_standard_order(piece: sp.Expr, span: Range) -> sp.Expr:
    """Finite sums among the factors join this one, and the indices take the first order that their ends allow."""
    limits, factors = [tuple(span)], []
    for factor in sp.Mul.make_args(piece):
        base, power = factor.as_base_exp()
        if isinstance(base, sp.Sum) and power.is_Integer and power > 0 and not base.has(sp.oo, -sp.oo):
            for _ in range(power):
                fresh = {variable: sp.Dummy(integer=True) for variable in base.variables}
                limits += [tuple(substitute(limit, fresh)) for limit in reversed(base.limits)]
                factors.append(substitute(base.function, fresh))
        else:
            factors.append(factor)
    plain = build(sp.Sum, piece, span)
    if not 1 < len(limits) <= _MOST_REORDERED or any(isinstance(f, sp.Sum) and f.has(sp.oo) for f in factors):
        return plain
    taken = free(plain)
    names = [k for k in map(index, range(len(taken) + len(limits))) if k not in taken]
    candidates = []
    for order in permutations(limits):
        variables = [limit[0] for limit in order]
        if not any(sp.Tuple(*limit[1:]).free_symbols & {*variables[j:]} for j, limit in enumerate(order)):
            renamed = dict(zip(variables, names, strict=False))
            candidates.append(substitute(sp.Tuple(sp.Mul(*factors), *reversed(order)), renamed))
    return build(sp.Sum, *min(candidates, key=sp.default_sort_key))
