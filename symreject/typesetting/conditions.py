"""Comparisons the way round that people write them, and joined into chains."""

from collections.abc import Sequence

import sympy as sp
from sympy.core.relational import Relational

from symreject.typesetting.order import is_observation, is_subtracted

Chain = tuple[list[sp.Basic], list[str]]

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=", "!=": "!="}


def chained(statements: Sequence[sp.Basic]) -> list[Chain]:
    """Each statement as (sides, signs), with u > 0 and u < 1 joined. Other statements have one side and no sign."""
    comparisons = [s for s in dict.fromkeys(statements) if isinstance(s, sp.Lt | sp.Le | sp.Gt | sp.Ge)]
    rising = [_rising(comparison) for comparison in comparisons]
    chains: list[Chain] = []
    for statement in dict.fromkeys(statements):
        if statement not in comparisons:
            chains.append(_turned(statement) if isinstance(statement, Relational) else ([statement], []))
        elif (link := _rising(statement)) in rising:
            rising.remove(link)
            chain = _extended(link, rising)
            chains.append(chain if len(chain[1]) > 1 else _turned(statement))
    return chains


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


def _turned(relation: Relational) -> Chain:
    """x <= C for C >= x and for x - C <= 0, and d > 0 for 0 < d."""
    left, right = relation.args
    if right == 0 and left.is_Add and len(left.args) == 2 and sum(map(is_subtracted, left.args)) == 1:
        left, right = sorted(left.args, key=is_subtracted)
        right = -right
    if (left.is_number and not right.is_number) or (_observes(right) and not _observes(left)):
        return [right, left], [_MIRRORED[relation.rel_op]]
    return [left, right], [relation.rel_op.replace("==", "=")]


def _observes(side: sp.Basic) -> bool:
    return any(map(is_observation, side.free_symbols))
