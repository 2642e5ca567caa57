"""What one clause of a document adds to the knowledge."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.context import ranges
from symreject.documents.context.conventions import Conventions
from symreject.documents.context.facts import Origin, Rule, Solved, defining, family_of, is_name
from symreject.documents.context.knowledge import Assumption, Equation, Knowledge, View
from symreject.documents.context.moments import stated_moments
from symreject.documents.context.named_laws import written_law
from symreject.documents.context.recall import Memory, letters_in
from symreject.documents.context.vouching import is_denied, vouches_for_words
from symreject.documents.meaning.algebra import REFUSALS, conform, unknowns
from symreject.documents.meaning.notation import Kind, Notation, notation_of
from symreject.documents.meaning.sides import Side, read_side
from symreject.documents.source import vocabulary as known
from symreject.documents.source.assumed import assumed_clauses
from symreject.documents.source.clauses import Clause
from symreject.documents.source.outline import Mention, Passage
from symreject.documents.source.tokens import Token, UnreadableError, letters, source, split
from symreject.documents.syntax.parser import parse
from symreject.errors import InputError, brief

SOLVES = re.compile(
    r"\b(solves?|solution|roots?|optim\w+|maximi[sz]\w+|minimi[sz]\w+|fixed point|satisf\w+|chosen)\b", re.I
)


@dataclass
class Learner:
    """The knowledge so far, and the place in the document that has been reached."""

    knowledge: Knowledge = field(default_factory=Knowledge)
    conventions: Conventions = field(default_factory=lambda: Conventions(Notation()))
    memory: Memory = field(default_factory=Memory)
    stamp: int = 0
    passage: int = 0
    section: int = 0
    block: int = 0

    @property
    def notation(self) -> Notation:
        return self.conventions.notation

    def enter(self, passages: Sequence[Passage]) -> None:
        """Start a section. The earlier definitions that it may use are read again, in its notation."""
        self.section += 1
        recalled = self.memory.recalled(passages)
        notation = notation_of(passages, self.notation, recalled=[each.clause for each in recalled])
        self.conventions = Conventions(notation, likely_moments=self.conventions.moments_so_far())
        for each in recalled:
            self.stamp += 1
            self.learn(each.clause, replace(each.origin, stamp=self.stamp), cue=each.cue)

    def view(self) -> View:
        return View(self.knowledge, self.conventions, self.stamp, self.passage, self.section, self.block)

    def origin(self, clause: Clause, lasts: int | None = None) -> Origin:
        self.stamp += 1
        first = next(token for token in (*clause.signs, *(t for side in clause.sides for t in side)))
        ends = [*clause.sides[0], *clause.signs[-1:], *clause.sides[-1]] if clause.signs else clause.sides[0]
        until = None if lasts is None else self.passage + lasts
        return Origin(first.place, source(ends), self.stamp, self.section, until)

    def assume(self, token: Token, *, everywhere: bool = False) -> None:
        """Take on what the user or a comment asks to assume."""
        for clause in assumed_clauses(token):
            try:
                if clause.signs and all(sign.text in known.EQUALS for sign in clause.signs):
                    if errors := [side for side in self.sides(clause) if isinstance(side, UnreadableError)]:
                        raise errors[0]
                    self.learn(clause, self.origin(clause))
                    continue
                found = list(ranges.stated(clause, self.notation)) if clause.signs else []
                if not found:
                    raise UnreadableError("it is not an equation, an inequality or a range")
            except UnreadableError as error:
                raise InputError(f"{token.place}: cannot assume {brief(token.text)}: {error}") from error
            self.assume_ranges(found, self.origin(clause))
            if everywhere:
                stated = (statement for _, statements in found for statement in statements)
                self.knowledge.given = list(dict.fromkeys([*self.knowledge.given, *stated]))

    def learn_from_words(self, mentions: list[Mention]) -> None:
        """Take on the ranges, moments and independence that prose gives in words."""
        for mention, following in zip(mentions, [*mentions[1:], None], strict=False):
            if mention.clauses and not is_denied(mention):
                with suppress(UnreadableError):
                    self.assume_ranges(ranges.described(mention, self.notation), self._in_words(mention))
                    self.assume_ranges(ranges.independent(mention, following, self.notation), self._in_words(mention))
        for rule in stated_moments(mentions, self.notation, self._in_words):
            self.knowledge.define(rule)
            if not isinstance(rule, Solved):
                moments = self.conventions.likely_moments if rule.origin.guessed else self.conventions.moments
                moments.setdefault(family_of(rule.head.args[0]), {})[rule.head.func] = rule.formula

    def _in_words(self, mention: Mention) -> Origin:
        return Origin("", "", self.stamp, self.section, guessed=not vouches_for_words(mention), block=mention.block)

    def sides(self, clause: Clause) -> list[Side | UnreadableError]:
        if clause.is_model_formula:
            return [UnreadableError("a model formula is no arithmetic") for _ in clause.sides]
        sides: list[Side | UnreadableError] = []
        for tokens in clause.sides:
            try:
                side = read_side(tokens, self.notation)
            except UnreadableError as error:
                sides.append(error)
            else:
                self.conventions.observe(side.expr)
                sides.append(side)
        return sides

    def learn(
        self, clause: Clause, origin: Origin, read: list[Side | UnreadableError] | None = None, cue: str = ""
    ) -> None:
        """Take on a clause of the prose, or one of a display with its sides as `read` and the words before it."""
        self.learn_laws(clause, origin)
        if not any(sign.text in known.EQUALS for sign in clause.signs):
            # A displayed inequality is a result, unless the words before it suppose it.
            if clause.signs and (read is None or re.search(r"\b(assum|suppos|let\b|where|if\b)", cue, re.I)):
                with suppress(UnreadableError):
                    self.assume_ranges(ranges.stated(clause, self.notation), origin)
            return
        sides = read or self.sides(clause)
        for run in _equal_runs(clause):
            members = [side.expr for place in run if isinstance(side := sides[place], Side)]
            if len(members) == 1 and isinstance(sides[run[0]], Side) and is_name(members[0]):
                self.knowledge.tie(Equation(origin), [str(next(unknowns(members[0]), ""))])
            elif len(members) < 2:
                self.tie_letters(clause, origin)
            else:
                self._learn_equal(members, origin, general=not SOLVES.search(cue))
                if is_name(members[0]) and origin.until is None and not origin.guessed:
                    self.memory.keep(members[0], clause, origin, cue)

    def _learn_equal(self, members: list[sp.Basic], origin: Origin, *, general: bool) -> None:
        explicit = [member for member in members if isinstance(member, sp.MatrixBase)]
        if len(explicit) > 1 and explicit[-2].shape == explicit[-1].shape:
            for entries in zip(explicit[-1], explicit[-2], strict=True):
                if is_name(entries[0]):
                    self._learn_equal(list(entries), origin, general=False)
        names = [member for member in members if is_name(member)]
        rules = []
        for name in names:
            others = [member for member in members if member != name]
            formulas = dict.fromkeys([*others[:2], others[-1]] if others else [])
            hides = self.notation.hides_arguments
            found = [defining(name, formula, origin, general=general and not hides(formula)) for formula in formulas]
            # In E(X) = m it is the first name that is defined, though either may replace the other.
            kind = Solved if name == members[-1] and name != members[0] else Rule
            rules += [kind(rule.head, rule.formula, rule.origin, rule.parameters) for rule in found if rule is not None]
        for rule in rules:
            self.knowledge.define(rule)
            name = self.notation.name_of(rule.head.func)
            of_variables = isinstance(rule.head, AppliedUndef) and all(map(is_name, rule.head.args))
            if (rule.parameters or of_variables) and name.key in self.notation.dependent:  # As dL/dx after L(x) = ...
                bare = sp.Symbol(self.notation.claim(name.key, Kind.NUMBER, name), real=True)
                self.knowledge.define(Rule(bare, rule.formula, origin))
        # In f(x) = 2x - a = 0 the last link is an equation of its own.
        at_one_point = any(isinstance(rule.head, AppliedUndef) and not rule.parameters for rule in rules)
        pairs = [] if rules and not at_one_point else [(members[0], members[-1])]
        pairs += [(members[-2], members[-1])] if len(members) > 2 and members[-1].is_number else []
        for pair in pairs:
            with suppress(UnreadableError):
                left, right = conform(pair)
                self.knowledge.tie(Equation(origin, left, right), map(str, (*unknowns(left), *unknowns(right))))

    def learn_laws(self, clause: Clause, origin: Origin) -> None:
        for sign, left, right in zip(clause.signs, clause.sides, clause.sides[1:], strict=False):
            with suppress(UnreadableError, *REFUSALS):
                if sign.text == r"\sim" and (law := written_law(right, self.notation)):
                    subject, *given = split(left, ["|", r"\mid"])[0]
                    variable = parse(split(subject, [","])[0][0], self.notation.grammar).name
                    key = variable.stem if self.notation.family(variable)[1] else variable.key
                    self.conventions.densities.laws["|".join([key, *map(letters, given)])].add(law)
                    self.conventions.doubted |= {key} if origin.guessed else set()
                    self.assume_ranges(law.ranges(), Origin(sign.place, source(right), self.stamp, self.section))

    def assume_ranges(self, found: Iterator[ranges.Range] | list[ranges.Range], origin: Origin) -> None:
        for values, statements in found:
            about = frozenset(unknown for value in values for unknown in unknowns(value))
            if sp.false not in statements:
                self.knowledge.assume(Assumption(origin, tuple(s for s in statements if s is not sp.true), about))

    def tie_letters(self, clause: Clause, origin: Origin, *, equations_only: bool = False) -> None:
        """Note that something which was not understood may restrict the names in it."""
        if equations_only and not any(sign.text in known.EQUALS for sign in clause.signs):
            return
        written = letters_in(token for side in clause.sides for token in side)
        names = {str(name) for side in self.sides(clause) if isinstance(side, Side) for name in unknowns(side.expr)}
        # What solves an equation is tied by it, whatever other letters it has.
        self.knowledge.tie(Equation(origin, letters=written if clause.signs else frozenset()), names | written)


def _equal_runs(clause: Clause) -> Iterator[range]:
    """The places of the sides in each stretch of a clause that equals signs alone connect."""
    start = 0
    for place, sign in enumerate([*clause.signs, None]):
        if sign is None or sign.text not in known.EQUALS:
            if place > start:
                yield range(start, place + 1)
            start = place + 1
