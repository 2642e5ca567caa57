"""Reading a document from top to bottom: what each clause adds to the knowledge, and which are to be checked."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.checker.core.context import Context
from symreject.documents.context import ranges
from symreject.documents.context.conventions import Conventions
from symreject.documents.context.facts import Origin, Rule, Solved, defining, is_name
from symreject.documents.context.knowledge import Assumption, Equation, Knowledge, View
from symreject.documents.context.moments import stated_moments
from symreject.documents.context.named_laws import named_law
from symreject.documents.meaning.algebra import REFUSALS, conform, unknowns
from symreject.documents.meaning.notation import Notation, notation_of
from symreject.documents.meaning.sides import Side, read_side
from symreject.documents.source import vocabulary as known
from symreject.documents.source.assumed import assumed_clauses
from symreject.documents.source.clauses import Clause
from symreject.documents.source.outline import Mention, Passage, outline
from symreject.documents.source.passages import Section
from symreject.documents.source.tokens import Token, UnreadableError, source
from symreject.documents.syntax.parser import parse
from symreject.errors import InputError
from symreject.formula.expectation import Independent, Random

_CASE = re.compile(
    r"\b(if|when|whenever|for|at|case|under|setting|with|applying|taking|unless|else)\b[^.;:]{0,40}$", re.I
)
_DENIED = re.compile(
    r"\b(not|cannot|never|unless|fails?|diverges?|whether|alternative|against|versus)\b[^,.;:]{0,30}$", re.I
)
_WANTED = re.compile(r"\b(show|prove|verify|claim|check)\b(?! *:)(?!s)[^.]{0,12}\bthat\b", re.I)
_SUPPOSED = re.compile(r"\b(where|with|let|assume|suppose|consider|given(?! by)|define|denote)\b(?!.*\bthen\b)", re.I)
_SOLVES = re.compile(
    r"\b(solves?|solution|roots?|optim\w+|maximi[sz]\w+|minimi[sz]\w+|fixed point|satisf\w+|chosen)\b", re.I
)


@dataclass
class Chain:
    """A displayed clause, read, with what is known when it is reached."""

    clause: Clause
    sides: list[Side | UnreadableError]
    view: View
    origin: Origin
    #: The words that lead into it, in the prose and in the display.
    cue: str
    #: The equation or inequality above it, and whether that is in the same display.
    above: "Chain | None" = None
    adjoins: bool = False
    #: Whether it is what a theorem sets out to prove.
    is_goal: bool = False
    #: Whether a side condition that could not be read restricts it.
    is_restricted: bool = False
    #: The last clause that may still explain it, in the prose after its display.
    horizon: int = 0

    def expr(self, place: int) -> sp.Basic | None:
        side = self.sides[place]
        return side.expr if isinstance(side, Side) else None


@dataclass
class Planner:
    """Gives the chains of each display of a document."""

    assume: Sequence[Token] = ()
    knowledge: Knowledge = field(default_factory=Knowledge)
    displays: list[list[Chain]] = field(default_factory=list)
    _conventions: Conventions = field(default_factory=lambda: Conventions(Notation()))
    _goals: list[Chain] = field(default_factory=list)
    _above: Chain | None = None
    _stamp: int = 0
    _passage: int = 0
    _section: int = 0

    def run(self, sections: Sequence[Section]) -> list[list[Chain]]:
        for section in sections:
            passages = outline(section)
            self._section += 1
            self._conventions = Conventions(notation_of(passages, self._notation))
            self._above = None
            for token in self.assume:
                self._assume(token, everywhere=True)
            part = ""
            waiting: list[Chain] = []
            for passage in passages:
                self._passage += 1
                if passage.display.part != part and (part == "proof" or not passage.display.part):
                    self._grant_goals()
                part = passage.display.part
                self._read_prose(passage)
                for chain in waiting:
                    chain.horizon = self._stamp
                waiting = self._read_display(passage)
            self._grant_goals()
        given = [statement for statement in self.knowledge.given if not statement.has(sp.Indexed)]
        if given and (sp.false in given or Context(given).proves(sp.false)):
            raise InputError(f"the assumptions contradict each other: {', '.join(t.text for t in self.assume)}")
        return [chains for chains in self.displays if chains]

    @property
    def _notation(self) -> Notation:
        return self._conventions.notation

    def _view(self) -> View:
        return View(self.knowledge, self._conventions, self._stamp, self._passage, self._section)

    def _origin(self, clause: Clause, lasts: int | None = None) -> Origin:
        self._stamp += 1
        first = next(token for token in (*clause.signs, *(t for side in clause.sides for t in side)))
        ends = [*clause.sides[0], *clause.signs[-1:], *clause.sides[-1]] if clause.signs else clause.sides[0]
        until = None if lasts is None else self._passage + lasts
        return Origin(first.place, source(ends), self._stamp, self._section, until)

    def _assume(self, token: Token, *, everywhere: bool = False) -> None:
        """Take on what the user or a comment asks to assume."""
        for clause in assumed_clauses(token):
            try:
                if clause.signs and all(sign.text in known.EQUALS for sign in clause.signs):
                    if errors := [side for side in self._sides(clause) if isinstance(side, UnreadableError)]:
                        raise errors[0]
                    self._learn(clause, self._origin(clause))
                    continue
                found = list(ranges.stated(clause, self._notation)) if clause.signs else []
                if not found:
                    raise UnreadableError("it is not an equation, an inequality or a range")
            except UnreadableError as error:
                raise InputError(f"{token.place}: cannot assume {token.text!r}: {error}") from error
            self._assume_ranges(found, self._origin(clause))
            if everywhere:
                stated = (statement for _, statements in found for statement in statements)
                self.knowledge.given = list(dict.fromkeys([*self.knowledge.given, *stated]))

    def _read_prose(self, passage: Passage) -> None:
        for mention in passage.mentions:
            for clause in mention.clauses:
                if not clause.signs and _SOLVES.search(mention.before[-40:] + mention.after[:40]):
                    self._tie_letters(clause, self._origin(clause))
                elif clause.signs and (_DENIED.search(mention.before) or _WANTED.search(mention.before)):
                    self._tie_letters(clause, self._origin(clause), equations_only=True)
                elif clause.signs:
                    self._learn(clause, self._origin(clause, self._duration(clause, mention, passage)))
            with suppress(UnreadableError):
                self._assume_ranges(
                    ranges.described(mention, self._notation), Origin("", "", self._stamp, self._section)
                )
        self._read_independence(passage.mentions)
        for rule in stated_moments(passage.mentions, self._notation, Origin("", "", self._stamp, self._section)):
            self.knowledge.define(rule)
        for token in passage.display.assumptions:
            self._assume(token)

    def _duration(self, clause: Clause, mention: Mention, passage: Passage) -> int | None:
        """For how many more passages a formula in the prose holds, if it opens a case or an example."""
        numeric = any(side and all(t.text.isdigit() or t.text in "./-" for t in side) for side in clause.sides)
        is_equation = clause.signs[0].text in known.EQUALS
        if (
            re.search(r"\b(let|assume|suppose|throughout)\b", mention.before, re.I)
            or passage.display.part == "statement"
        ):
            return None if not re.search(r"\b(if|case)\b", mention.before, re.I) else 1
        conditional = re.search(r"\b(if|when|whenever|case|under)\b", mention.before, re.I)
        return 1 if conditional or (is_equation and numeric and _CASE.search(mention.before)) else None

    def _read_independence(self, mentions: list[Mention]) -> None:
        for first, second in pairwise(mentions):
            if re.match(r" and § (are|be)( two)?( mutually| statistically)? independent", first.after):
                pair = [self._sides(clause)[0] for clause in first.clauses[:1] + second.clauses[:1]]
                variables = {side.expr for side in pair if isinstance(side, Side) and isinstance(side.expr, Random)}
                if len(variables) == 2:
                    statement = Independent(*sorted(variables, key=str))
                    self._assume_ranges([(list(variables), [statement])], Origin("", "", self._stamp, self._section))

    def _read_display(self, passage: Passage) -> list[Chain]:
        wanted = _WANTED.search(passage.sentence) and not re.search(r"\b(can|shown|finally)\b", passage.sentence)
        in_statement = passage.display.part == "statement"
        continued = len(passage.sentence) < 30 and bool(self._goals) and not _SUPPOSED.search(passage.sentence)
        is_goal = bool(wanted) or (in_statement and (continued or not _SUPPOSED.search(passage.sentence)))
        restricted = [clause for clause in passage.clauses if clause.role == "restriction"]
        for clause in restricted:
            self._learn(clause, self._origin(clause, 0))
        own = [clause for clause in passage.clauses if clause.role != "restriction"]
        chains: list[Chain] = []
        for clause in sorted(own, key=lambda each: each.role != "where"):
            chain = Chain(
                clause, self._sides(clause), self._view(), self._origin(clause), passage.sentence + clause.words
            )
            chain.is_restricted = any(c.words.strip() not in ("", "for all", "for") or not c.signs for c in restricted)
            chain.horizon = self._stamp
            if is_goal and clause.role != "where":
                chain.is_goal = True
                self._goals.append(chain)
                self._learn_laws(clause)
            else:
                lasts = (
                    0 if len(restricted) > 0 and re.search(r"\b(if|when|otherwise)\b", restricted[0].words) else None
                )
                self._learn(clause, replace(chain.origin, until=None if lasts is None else self._passage), chain)
            if any(sign.text in known.STEP_SIGNS for sign in clause.signs):
                if clause.role in ("row", "consequence") and not chain.is_goal:
                    chain.above, chain.adjoins = self._above, any(self._above is other for other in chains)
                    self._above = chain
                chains.append(chain)
        self.displays.append(sorted(chains, key=lambda chain: chain.clause.signs[0][2:]))
        return chains

    def _grant_goals(self) -> None:
        """After its proof, a theorem is compared with what the proof reached, and may then be used."""
        for chain in self._goals:
            chain.view, chain.horizon = replace(self._view(), passage=chain.view.passage), self._stamp
        for chain in self._goals:
            self._stamp += 1
            self._learn(chain.clause, replace(chain.origin, stamp=self._stamp), chain)
        self._goals = []

    def _sides(self, clause: Clause) -> list[Side | UnreadableError]:
        sides: list[Side | UnreadableError] = []
        for tokens in clause.sides:
            try:
                side = read_side(tokens, self._notation)
            except UnreadableError as error:
                sides.append(error)
            else:
                self._conventions.observe(side.expr)
                sides.append(side)
        return sides

    def _learn(self, clause: Clause, origin: Origin, chain: Chain | None = None) -> None:
        self._learn_laws(clause)
        if not any(sign.text in known.EQUALS for sign in clause.signs):
            # A displayed inequality is a result, unless the words before it suppose it.
            if clause.signs and (chain is None or re.search(r"\b(assum|suppos|let\b|where|if\b)", chain.cue, re.I)):
                with suppress(UnreadableError):
                    self._assume_ranges(ranges.stated(clause, self._notation), origin)
            return
        sides = chain.sides if chain else self._sides(clause)
        for run in _equal_runs(clause):
            members = [side.expr for place in run if isinstance(side := sides[place], Side)]
            if len(members) == 1 and isinstance(sides[run[0]], Side) and is_name(members[0]):
                self.knowledge.tie(Equation(origin), [str(next(unknowns(members[0]), ""))])
            elif len(members) < 2:
                self._tie_letters(clause, origin)
            else:
                self._learn_equal(members, origin, general=chain is None or not _SOLVES.search(chain.cue))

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
            found = [defining(name, formula, origin, general=general) for formula in formulas]
            # In E(X) = m it is the first name that is defined, though either may replace the other.
            kind = Solved if name == members[-1] and name != members[0] else Rule
            rules += [kind(rule.head, rule.formula, rule.origin, rule.parameters) for rule in found if rule is not None]
        for rule in rules:
            self.knowledge.define(rule)
        # In f(x) = 2x - a = 0 the last link is an equation of its own.
        at_one_point = any(isinstance(rule.head, AppliedUndef) and not rule.parameters for rule in rules)
        pairs = [] if rules and not at_one_point else [(members[0], members[-1])]
        pairs += [(members[-2], members[-1])] if len(members) > 2 and members[-1].is_number else []
        for pair in pairs:
            with suppress(UnreadableError):
                left, right = conform(pair)
                self.knowledge.tie(Equation(origin, left, right), map(str, (*unknowns(left), *unknowns(right))))

    def _learn_laws(self, clause: Clause) -> None:
        for sign, left, right in zip(clause.signs, clause.sides, clause.sides[1:], strict=False):
            with suppress(UnreadableError, *REFUSALS):
                if sign.text == r"\sim" and (call := parse(right, self._notation.grammar)).kind == "call":
                    variable = parse(left, self._notation.grammar).name
                    law = named_law(call.name, read_side(right, self._notation).expr.args)
                    if law is not None and variable.letter:
                        key = variable.stem if self._notation.family(variable)[1] else variable.key
                        self._conventions.laws.setdefault(key, set()).add(law)
                        origin = Origin(sign.place, source(right), self._stamp, self._section)
                        self._assume_ranges(law.ranges(), origin)

    def _assume_ranges(self, found: Iterator[ranges.Range] | list[ranges.Range], origin: Origin) -> None:
        for values, statements in found:
            about = frozenset(unknown for value in values for unknown in unknowns(value))
            if sp.false not in statements:
                self.knowledge.assume(Assumption(origin, tuple(s for s in statements if s is not sp.true), about))

    def _tie_letters(self, clause: Clause, origin: Origin, *, equations_only: bool = False) -> None:
        """Note that something which was not understood may restrict the names in it."""
        if equations_only and not any(sign.text in known.EQUALS for sign in clause.signs):
            return
        names = {token.text.lstrip("\\") for side in clause.sides for token in side}
        for side in self._sides(clause):
            names |= set(map(str, unknowns(side.expr))) if isinstance(side, Side) else set()
        self.knowledge.tie(Equation(origin), names)


def _equal_runs(clause: Clause) -> Iterator[range]:
    """The places of the sides in each stretch of a clause that equals signs alone connect."""
    start = 0
    for place, sign in enumerate([*clause.signs, None]):
        if sign is None or sign.text not in known.EQUALS:
            if place > start:
                yield range(start, place + 1)
            start = place + 1
