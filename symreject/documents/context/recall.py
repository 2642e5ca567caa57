"""The definitions of earlier sections that a later one may use.

A name may be a number in one section and random, numbered or a vector in the next, so these are kept as written.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import sympy as sp

from symreject.documents.context.facts import Origin
from symreject.documents.source.clauses import Clause
from symreject.documents.source.outline import Passage
from symreject.documents.source.tokens import Token
from symreject.documents.source.vocabulary import is_letter

#: How many definitions are kept, so that time stays linear in length.
_MOST_KEPT = 40


class Definition(NamedTuple):
    clause: Clause
    origin: Origin
    cue: str


def letters_in(tokens: Iterable[Token]) -> frozenset[str]:
    return frozenset(token.text.lstrip("\\") for token in tokens if is_letter(token.text))


@dataclass
class Memory:
    """The latest definition of each name, the oldest first."""

    definitions: dict[str, Definition] = field(default_factory=dict)

    def keep(self, name: sp.Basic, clause: Clause, origin: Origin, cue: str) -> None:
        self.definitions.pop(str(name), None)
        self.definitions[str(name)] = Definition(clause, origin, cue)
        if len(self.definitions) > _MOST_KEPT:
            del self.definitions[next(iter(self.definitions))]

    def recalled(self, passages: Sequence[Passage]) -> list[Definition]:
        """The definitions of names that these passages may use, directly or through one another."""
        used = {letter for passage in passages for clause in passage.clauses for letter in _letters(clause)}
        found: list[Definition] = []
        for each in reversed(self.definitions.values()):
            if letters_in(each.clause.sides[0]) & used and not any(each.clause is other.clause for other in found):
                found.append(each)
                used |= _letters(each.clause)
        return found[::-1]


def _letters(clause: Clause) -> frozenset[str]:
    return letters_in(token for side in clause.sides for token in side)
