"""Reading a document from top to bottom: what each clause adds to the knowledge, and which are to be checked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import sympy as sp

from symreject.checker.core.context import Context
from symreject.documents.context.facts import Origin
from symreject.documents.context.knowledge import View
from symreject.documents.context.learning import SOLVES, Learner
from symreject.documents.context.vouching import denies_formula, vouches_for_formula
from symreject.documents.meaning.sides import Side
from symreject.documents.source import vocabulary as known
from symreject.documents.source.clauses import Clause
from symreject.documents.source.outline import Mention, Passage, outline
from symreject.documents.source.passages import Section
from symreject.documents.source.tokens import Token, UnreadableError, letters
from symreject.errors import InputError

_CASE = re.compile(
    r"\b(if|when|whenever|for|at|case|under|setting|with|applying|taking|unless|else)\b[^.;:]{0,40}$", re.I
)
_WANTED = re.compile(r"\b(show|prove|verify|claim|check)\b(?! *:)(?!s)[^.]{0,12}\bthat\b", re.I)
_GRANTED = re.compile(
    r"\b(let|assum\w+|suppos\w+|where|set|put|fix|defin\w+|write|since|because|throughout|for (all|any|every))\b", re.I
)
_TESTED = re.compile(r"\b(we test|to test|testing|hypothes[ie]s (is|are))\b", re.I)
_HYPOTHETICAL = re.compile(r"\b(if|when\w*|for|only|case|under|test\w*|needs?|requires?|means)\b", re.I)
_SUPPOSED = re.compile(r"\b(where|with|let|assume|suppose|consider|given(?! by)|define|denote)\b(?!.*\bthen\b)", re.I)


@dataclass
class Chain:
    """A displayed clause, read, with what is known when it is reached."""

    clause: Clause
    sides: list[Side | UnreadableError]
    view: View
    origin: Origin
    #: The words that lead into it, in the prose and in the display.
    cue: str
    #: The two sentences before its display, and the one after.
    surroundings: str
    #: The equation or inequality above it, and whether that is in the same display.
    above: "Chain | None" = None
    adjoins: bool = False
    #: Whether it is what a theorem sets out to prove.
    is_goal: bool = False
    #: Whether a side condition that could not be read restricts it.
    is_restricted: bool = False
    #: The last clause that may still explain it, in the prose after its display.
    horizon: int = 0
    #: The places of the signs before dots, as in a = ... = b.
    elided: frozenset[int] = frozenset()
    #: The last clause before the prose of its section last announced another model, or -1.
    changed: int = -1

    @property
    def has_zero(self) -> bool:
        """Whether one of its sides is 0."""
        return any(self.expr(place) == 0 for place in range(len(self.sides)))

    def expr(self, place: int) -> sp.Basic | None:
        side = self.sides[place]
        return side.expr if isinstance(side, Side) else None


@dataclass
class Planner:
    """Gives the chains of each display of a document."""

    assume: Sequence[Token] = ()
    displays: list[list[Chain]] = field(default_factory=list)
    _goals: list[Chain] = field(default_factory=list)
    _above: Chain | None = None
    _changed: int = -1
    learner: Learner = field(default_factory=Learner)

    def run(self, sections: Sequence[Section]) -> list[list[Chain]]:
        for section in sections:
            passages = outline(section)
            self.learner.enter(passages)
            self._above, self._changed = None, -1
            for token in self.assume:
                self.learner.assume(token, everywhere=True)
            part = ""
            waiting: list[Chain] = []
            for passage in passages:
                self.learner.passage += 1
                if passage.display.part != part and (part == "proof" or not passage.display.part):
                    self._grant_goals()
                part = passage.display.part
                self.learner.block = passage.display.block
                self._read_prose(passage)
                for chain in waiting:
                    chain.horizon = self.learner.stamp
                waiting = self._read_display(passage)
            self._grant_goals()
        given = [statement for statement in self.learner.knowledge.given if not statement.has(sp.Indexed)]
        if given and (sp.false in given or Context(given).proves(sp.false)):
            raise InputError(f"the assumptions contradict each other: {', '.join(t.text for t in self.assume)}")
        return [chains for chains in self.displays if chains]

    def _read_prose(self, passage: Passage) -> None:
        self._read_mentions(passage.mentions[: passage.change], passage)
        if passage.change is not None:
            self._changed = self.learner.stamp
            self._read_mentions(passage.mentions[passage.change :], passage)
        self.learner.learn_from_words(passage.mentions)
        for token in passage.display.assumptions:
            self.learner.assume(token)

    def _read_mentions(self, mentions: list[Mention], passage: Passage) -> None:
        for mention in mentions:
            for clause in mention.clauses:
                is_bare = not clause.signs and r"\dots" not in letters(clause.sides[0])
                if is_bare and SOLVES.search(mention.before[-40:] + mention.after[:40]):
                    self.learner.tie_letters(clause, self.learner.origin(clause))
                elif clause.signs and (denies_formula(mention) or _WANTED.search(mention.before)):
                    self.learner.tie_letters(clause, self.learner.origin(clause), equations_only=True)
                elif clause.signs:
                    self._learn_mentioned(clause, mention, passage)

    def _learn_mentioned(self, clause: Clause, mention: Mention, passage: Passage) -> None:
        """A value or a range that the prose only speaks of, away from any display, is no fact."""
        origin = self.learner.origin(clause, self._duration(clause, mention, passage))
        supposed = _GRANTED.search(mention.before) or passage.display.part == "statement"
        in_passing = not (supposed or mention.beside_display) or _TESTED.search(mention.before)
        if clause.signs[0].text in known.EQUALS:
            of_a_case = replace(origin, guessed=bool(in_passing), block=mention.block)
            self.learner.learn(clause, of_a_case if _gives_value(clause) else origin)
        elif clause.signs[0].text == r"\sim" or not (in_passing and _HYPOTHETICAL.search(mention.before)):
            # Laws are kept for a whole section, so one from another block is a guess from the start.
            elsewhere = clause.signs[0].text == r"\sim" and mention.block not in (0, passage.display.block)
            guessed = elsewhere or not vouches_for_formula(mention)
            self.learner.learn(clause, replace(origin, guessed=guessed, block=mention.block))

    def _duration(self, clause: Clause, mention: Mention, passage: Passage) -> int | None:
        """For how many more passages a formula in the prose holds, if it opens a case or an example."""
        numeric = any(side and all(t.text.isdigit() or t.text in "./-" for t in side) for side in clause.sides)
        is_equation = clause.signs[0].text in known.EQUALS
        if (
            re.search(r"\b(let|assume|suppose|throughout)\b", mention.before, re.I)
            or passage.display.part == "statement"
        ):
            return None if not re.search(r"\b(if|case)\b", mention.before, re.I) else 1
        conditional = re.search(r"\b(if|when|whenever|case|under|example)\b", mention.before, re.I)
        return 1 if conditional or (is_equation and numeric and _CASE.search(mention.before)) else None

    def _read_display(self, passage: Passage) -> list[Chain]:
        wanted = _WANTED.search(passage.sentence) and not re.search(r"\b(can|shown|finally)\b", passage.sentence)
        in_statement = passage.display.part == "statement"
        continued = len(passage.sentence) < 30 and bool(self._goals) and not _SUPPOSED.search(passage.sentence)
        is_goal = bool(wanted) or (in_statement and (continued or not _SUPPOSED.search(passage.sentence)))
        restricted = [clause for clause in passage.clauses if clause.role == "restriction"]
        for clause in restricted:
            self.learner.learn(clause, self.learner.origin(clause, 0))
        own = [clause for clause in passage.clauses if clause.role != "restriction"]
        chains: list[Chain] = []
        for clause in sorted(own, key=lambda each: each.role != "where"):
            elided = _fill_in_dots(clause)
            chain = Chain(
                clause,
                self.learner.sides(clause),
                self.learner.view(),
                self.learner.origin(clause),
                passage.sentence + clause.words,
                f"{passage.surroundings} {clause.words}",
            )
            chain.is_restricted = any(map(_is_unread_restriction, restricted))
            chain.horizon, chain.elided, chain.changed = self.learner.stamp, elided, self._changed
            if is_goal and clause.role != "where":
                chain.is_goal = True
                self._goals.append(chain)
                self.learner.learn_laws(clause, chain.origin)
            else:
                labelled = re.search(r"H_\w *(:|\\colon)", letters(passage.display.tokens))
                is_tested = bool(labelled or _TESTED.search(passage.sentence)) and _gives_value(clause)
                is_case = restricted and re.search(r"\b(if|when|otherwise)\b", restricted[0].words)
                self._learn(
                    chain, replace(chain.origin, until=self.learner.passage if is_case else None, guessed=is_tested)
                )
            if any(sign.text in known.STEP_SIGNS for sign in clause.signs):
                if clause.role in ("row", "consequence") and not chain.is_goal:
                    chain.above, chain.adjoins = self._above, any(self._above is other for other in chains)
                    self._above = chain
                chains.append(chain)
        self.displays.append(sorted(chains, key=lambda chain: chain.clause.signs[0][2:]))
        return chains

    def _learn(self, chain: Chain, origin: Origin) -> None:
        self.learner.learn(chain.clause, origin, chain.sides, chain.cue)

    def _grant_goals(self) -> None:
        """After its proof, a theorem is compared with what the proof reached, and may then be used."""
        for chain in self._goals:
            chain.view, chain.horizon = replace(chain.view, stamp=self.learner.stamp), self.learner.stamp
        for chain in self._goals:
            self.learner.stamp += 1
            self._learn(chain, replace(chain.origin, stamp=self.learner.stamp))
        self._goals = []


def _is_unread_restriction(clause: Clause) -> bool:
    if known.ASIDE in clause.words:
        return bool(re.search(r"\b(if|when\w*|case|under|otherwise|provided|unless)\b", clause.words, re.I))
    return clause.words.strip() not in ("", "for all", "for") or not clause.signs


def _gives_value(clause: Clause) -> bool:
    """Whether a clause ends in a number or one letter, as a special case does and a definition seldom does."""
    short = len(clause.sides[-1]) == 1 or re.fullmatch(r"[-\d./]+|\\?[a-zA-Z]+_0", letters(clause.sides[-1]))
    return bool(short) and len(clause.signs) == 1 and len(clause.sides[0]) <= 6


def _fill_in_dots(clause: Clause) -> frozenset[int]:
    """Let a side that is only dots repeat the one before, and give the places of the signs before such sides."""
    places = [place for place, side in enumerate(clause.sides[1:-1]) if letters(side) == r"\dots"]
    for place in places:
        clause.sides[place + 1] = clause.sides[place]
    return frozenset(places)
