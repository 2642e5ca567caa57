"""A change to the tokens of a side, and the places where one can be made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from symreject.documents.source import vocabulary as known
from symreject.documents.source.tokens import CLOSERS, OPENERS, Token, UnreadableError, source
from symreject.documents.source.vocabulary import is_letter
from symreject.documents.syntax.cursor import Cursor

MARKS = known.ACCENTS | known.FONTS
#: How many tokens are shown on either side of a change.
CONTEXT = 7


@dataclass(frozen=True)
class Change:
    """The tokens from `start` to `end` of a side become `texts`."""

    kind: str
    start: int
    end: int
    texts: tuple[str, ...]

    def applied(self, side: Sequence[Token]) -> list[Token]:
        here = side[min(self.start, len(side) - 1)]
        return [*side[: self.start], *here.spelled(*self.texts), *side[self.end :]]

    def described(self, side: Sequence[Token]) -> str:
        """The change as a sentence, with enough around it to find the place."""
        start, end = _balanced(side, max(self.start - CONTEXT, 0), self.start, self.end, self.end + CONTEXT)
        new = self.applied(side)[start : end + len(self.texts) - (self.end - self.start)]
        line = side[min(self.start, len(side) - 1)].line
        plus = int(side[start].text == new[0].text == "+") if new else 0
        return f"on line {line}, write {source(new[plus:])} for {source(side[start + plus : end])}"


def _balanced(side: Sequence[Token], first: int, start: int, end: int, last: int) -> tuple[int, int]:
    """The shortest stretch of whole terms around a change, widened to its brackets if it is tiny."""
    candidates = [
        (a, b)
        for a in range(min(start, len(side) - 1), -1, -1)
        if a == 0 or side[a].text in "+-" or side[a - 1].text in OPENERS
        for b in range(max(end, a + 1), len(side) + 1)
        if (b == len(side) or side[b].text in "+-" or side[b].text in CLOSERS) and b - a >= min(last - first, 3)
    ]
    for a, b in sorted(candidates, key=lambda stretch: stretch[1] - stretch[0]):
        depths = [0]
        for token in side[a:b]:
            depths.append(depths[-1] + (token.text in OPENERS) - (token.text in CLOSERS))
        if min(depths) == depths[-1] == 0:
            return a, b
    return 0, len(side)


def names_in(texts: list[str]) -> Iterator[tuple[int, int]]:
    """Where each name starts and ends, with its accents and subscript."""
    cursor = Cursor([Token(text) for text in texts])
    while text := cursor.peek():
        start = cursor.at
        try:
            if is_letter(text) or text in MARKS:
                cursor.argument()
                if cursor.accept("_"):
                    cursor.argument()
                yield start, cursor.at
            elif cursor.take().text == "_":
                cursor.argument()
        except UnreadableError:
            return


def outside_names(texts: list[str]) -> Iterator[tuple[int, bool]]:
    """The positions where a change gives more than another name, and whether each is in the limits of a sum."""
    cursor = Cursor([Token(text) for text in texts])
    while cursor.peek():
        yield cursor.at, False
        text = cursor.take().text
        if text in (r"\sum", r"\prod"):
            start = cursor.at
            cursor.scripts()
            yield from ((at, True) for at in range(start, cursor.at) if texts[at].isdecimal())
        elif (text in MARKS or (text == "_" and texts[cursor.at - 2] != r"\int")) and cursor.peek():
            cursor.argument()


def raised_letter(side: Sequence[Token], change: Change) -> str:
    """The letter whose exponent a change is to, or "" if that is a bracket's."""
    texts = [token.text for token in side]
    ends = [(start, end) for start, end in names_in(texts) if not set(texts[end : change.start]) - {"^", "{"}]
    return next((next(filter(is_letter, texts[a:b]), "") for a, b in ends if b <= change.start), "")
