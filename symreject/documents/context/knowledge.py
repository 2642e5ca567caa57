"""All that a document has said, and the part of it that one step may draw on."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Protocol, TypeVar

import sympy as sp

from symreject.documents.context.conventions import Conventions
from symreject.documents.context.facts import Origin, Rule, family_of
from symreject.documents.context.solving import solved
from symreject.documents.meaning.algebra import unknowns
from symreject.documents.meaning.notation import Notation

#: How many of the latest entries about one name are considered, so that time stays linear in length.
_MOST_RECENT = 8


@dataclass(frozen=True)
class Equation:
    """An equation that defines no name. Its sides are None if all that is known is which names it ties."""

    origin: Origin
    left: sp.Basic | None = None
    right: sp.Basic | None = None
    #: The letters in an equation that was not read.
    letters: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Assumption:
    """Statements that one clause makes about the ranges of some names. With none, any real value is meant."""

    origin: Origin
    statements: tuple[sp.Basic, ...]
    about: frozenset[sp.Basic]


class _Entry(Protocol):
    @property
    def origin(self) -> Origin: ...


Entry = TypeVar("Entry", bound=_Entry)
Stated = TypeVar("Stated", Rule, Assumption)


@dataclass
class Knowledge:
    """Entries in the order of the document, filed under the names that they concern."""

    rules: dict[sp.Basic, list[Rule]] = field(default_factory=lambda: defaultdict(list))
    equations: dict[str, list[Equation]] = field(default_factory=lambda: defaultdict(list))
    assumptions: dict[sp.Basic, list[Assumption]] = field(default_factory=lambda: defaultdict(list))
    #: What the user assumes of the whole document.
    given: list[sp.Basic] = field(default_factory=list)

    def define(self, rule: Rule) -> None:
        self.rules[family_of(rule.head)].append(rule)

    def tie(self, equation: Equation, names: Iterable[str]) -> None:
        for name in set(names):
            self.equations[name].append(equation)

    def assume(self, assumption: Assumption) -> None:
        for unknown in assumption.about:
            self.assumptions[unknown].append(assumption)


@dataclass(frozen=True)
class View:
    """The knowledge at one point of a document."""

    knowledge: Knowledge
    conventions: Conventions
    stamp: int
    passage: int
    section: int
    block: int

    @property
    def notation(self) -> Notation:
        return self.conventions.notation

    def _latest(self, entries: list[Entry], stamp: int | None = None) -> Iterator[Entry]:
        end = bisect_right(entries, self.stamp if stamp is None else stamp, key=lambda entry: entry.origin.stamp)
        return reversed(entries[max(end - _MOST_RECENT, 0) : end])

    def _holds(self, origin: Origin) -> bool:
        return origin.until is None or origin.until >= self.passage

    def _as_seen(self, entry: Stated) -> Stated:
        """An entry, as a guess if it was stated for another theorem or example."""
        is_elsewhere = entry.origin.block not in (0, self.block)
        return replace(entry, origin=replace(entry.origin, guessed=True)) if is_elsewhere else entry

    def vouches_for(self, origin: Origin) -> bool:
        return origin.section == self.section and not origin.guessed

    def definitions(self, term: sp.Basic) -> list[Rule]:
        """The rules that give a formula for a term, the latest first and the customary ones last."""
        rules = self._latest(self.knowledge.rules.get(family_of(term), []))
        found = [self._as_seen(rule) for rule in rules if self._holds(rule.origin) and rule.at(term) is not None]
        if any(rule.origin.section == self.section for rule in found):
            found = [rule for rule in found if rule.origin.section == self.section]
        # A recursion is used at one entry at a time, or it would shift both sides for ever.
        found = [Rule(term, r.at(term), r.origin) if r.formula.has(family_of(term)) else r for r in found]
        return [*dict.fromkeys(found), *self.conventions.rules(term)]

    def solutions(self, term: sp.Basic) -> Iterator[Rule]:
        """The formulas for a term that come from solving earlier equations."""
        name = next(map(str, unknowns(term)), "")
        equations = (e for e in self._latest(self.knowledge.equations.get(name, [])) if self._holds(e.origin))
        usable = (
            e
            for e in equations
            if e.left is not None and e.right is not None and (e.left.has(term) or e.right.has(term))
        )
        for equation in islice(usable, 3):
            if rule := solved(equation.left, equation.right, term, equation.origin):
                yield rule

    def ties(self, unknown: sp.Basic, stamp: int) -> Iterator[Equation]:
        """The equations of this section, up to a later point, that may restrict a name."""
        equations = self._latest(self.knowledge.equations.get(str(unknown), []), stamp)
        yield from (equation for equation in equations if equation.origin.section == self.section)
        for rule in self._latest(self.knowledge.rules.get(unknown, []), stamp):
            yield Equation(rule.origin, rule.head, rule.formula)

    def assumptions(self, about: Iterable[sp.Basic]) -> list[Assumption]:
        """The latest assumption in force on each set of names that includes one of these."""
        latest: dict[tuple[frozenset[sp.Basic], frozenset[type]], Assumption] = {}
        found = {a for unknown in about for a in self._latest(self.knowledge.assumptions.get(unknown, []))}
        for assumption in sorted(found, key=lambda each: (each.origin.stamp, str(each.statements))):
            if self._holds(assumption.origin):
                # A range replaces an earlier range, but not the knowledge that the name is whole, or independent.
                kinds = frozenset(type(s) for s in assumption.statements if not s.is_Relational or s.is_Equality)
                latest[assumption.about, kinds] = self._as_seen(assumption)
        return list(latest.values())
