"""Comparisons the way round that people write them, and joined into chains."""

from collections.abc import Iterable, Sequence

import sympy as sp
from sympy.core.relational import Relational

from symreject.typesetting.arithmetic import is_subtracted, times
from symreject.typesetting.order import is_observation

Chain = tuple[list[sp.Basic], list[str]]

_COMPARISONS = (sp.Lt, sp.Le, sp.Gt, sp.Ge)
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=", "!=": "!="}


def chained(statements: Sequence[sp.Basic]) -> list[Chain]:
    """Each statement as (sides, signs), with u > 0 and u < 1 joined. Other statements have one side and no sign."""
    statements = list(dict.fromkeys(map(_balanced, statements)))
    rising = [_rising(s) for s in statements if isinstance(s, _COMPARISONS)] if len(statements) > 1 else []
    chains: list[Chain] = []
    for statement in statements:
        if len(statements) == 1 or not isinstance(statement, _COMPARISONS):
            chains.append(_turned(statement) if isinstance(statement, Relational) else ([statement], []))
        elif (link := _rising(statement)) in rising:
            rising.remove(link)
            chain = _extended(link, rising)
            chains.append(chain if len(chain[1]) > 1 else _turned(statement))
    return chains


def not_implied(statements: Iterable[sp.Basic], others: Iterable[sp.Basic]) -> list[sp.Basic]:
    """The statements, less the comparisons that `others` repeat, less a <= b beside a < b, and a > 0 beside a > 2."""
    statements, others = [*map(_balanced, statements)], [*map(_balanced, others)]
    repeated = [_rising(other) for other in others if isinstance(other, _COMPARISONS)]
    strict = [(s.lts, s.gts) for s in (*statements, *others) if isinstance(s, sp.Lt | sp.Gt)]
    every = [s for s in (*statements, *others) if isinstance(s, _COMPARISONS)]

    def is_implied(comparison: Relational) -> bool:
        is_weaker = "=" in comparison.rel_op and (comparison.lts, comparison.gts) in strict
        return is_weaker or _rising(comparison) in repeated or any(_is_tighter(s, comparison) for s in every)

    return [s for s in statements if not (isinstance(s, _COMPARISONS) and is_implied(s))]


def _is_tighter(first: Relational, second: Relational) -> bool:
    """Whether both bound one quantity on the same side by numbers, and the first does so more closely."""
    if first.gts == second.gts and first.lts.is_Rational and second.lts.is_Rational:
        return bool(first.lts > second.lts)
    return first.lts == second.lts and first.gts.is_Rational and second.gts.is_Rational and bool(first.gts < second.gts)


def _rising(comparison: Relational) -> Chain:
    return [comparison.lts, comparison.gts], ["<=" if "=" in comparison.rel_op else "<"]


def _extended(chain: Chain, links: list[Chain]) -> Chain:
    """The chain with every link that continues it through something other than a number."""
    sides, signs = chain
    for link in links:
        (low, high), (sign,) = link
        if low == sides[-1] and not low.is_Number:
            links.remove(link)
            return _extended(([*sides, high], [*signs, sign]), links)
        if high == sides[0] and not high.is_Number:
            links.remove(link)
            return _extended(([low, *sides], [sign, *signs]), links)
    return chain


def _balanced(statement: sp.Basic) -> sp.Basic:
    """x <= C for x - C <= 0."""
    if not (isinstance(statement, Relational) and statement.rhs is sp.S.Zero and statement.lhs.is_Add):
        return statement
    terms = sorted(statement.lhs.args, key=is_subtracted)
    if [*map(is_subtracted, terms)] != [False, True]:
        return statement
    return statement.func(terms[0], times(sp.S.NegativeOne, terms[1]), evaluate=False)


def _turned(relation: Relational) -> Chain:
    """x <= C for C >= x, and d > 0 for 0 < d."""
    left, right = relation.args
    if (left.is_number and not right.is_number) or (_observes(right) and not _observes(left)):
        return [right, left], [_MIRRORED[relation.rel_op]]
    return [left, right], [relation.rel_op.replace("==", "=")]


def _observes(side: sp.Basic) -> bool:
    return any(is_observation(getattr(symbol, "name", "")) for symbol in side.free_symbols)
