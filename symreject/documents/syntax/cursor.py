"""Moving through tidy tokens: arguments, brackets and scripts."""

from collections.abc import Sequence
from dataclasses import dataclass

from symreject.documents.source import vocabulary as known
from symreject.documents.source.tokens import CLOSERS, OPENERS, Token, UnreadableError

_PARTNER = {"(": ")", "[": "]", "{": "}", r"\{": r"\}", r"\begin": r"\end", r"\langle": r"\rangle"} | {
    "\\l" + shape: "\\r" + shape for shape in ("floor", "ceil", "vert", "Vert")
}


@dataclass
class Scripts:
    """What stands below and above the end of something."""

    below: list[Token] | None = None
    above: list[Token] | None = None
    primes: int = 0


class Cursor:
    """A position in a list of tokens."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = list(tokens)
        self.at = 0

    def peek(self, ahead: int = 0) -> str:
        """The text of a coming token, or "" past the end."""
        position = self.at + ahead
        return self.tokens[position].text if position < len(self.tokens) else ""

    def take(self) -> Token:
        if self.at >= len(self.tokens):
            last = self.tokens[-1] if self.tokens else None
            raise UnreadableError(f"nothing follows {last.text}" if last else "a side is empty", last)
        self.at += 1
        return self.tokens[self.at - 1]

    def accept(self, *texts: str) -> bool:
        """Take the next token if it is one of these."""
        found = self.peek() in texts
        self.at += found
        return found

    def skip_spaces(self) -> bool:
        """Pass over explicit spaces, and say whether there were any."""
        start = self.at
        while self.accept(r"\,", r"\quad"):
            pass
        return self.at > start

    def closing(self) -> int:
        """The position of the bracket that closes the one at the cursor."""
        opening = self.tokens[self.at]
        depth = 0
        for position in range(self.at, len(self.tokens)):
            token = self.tokens[position]
            if opening.text in ("|", r"\|") and depth == 0 and position > self.at and token.text == opening.text:
                return position
            depth += (token.text in OPENERS) - (token.text in CLOSERS)
            if depth == 0 and opening.text in OPENERS:
                if token.text != _PARTNER[opening.text]:
                    raise UnreadableError(f"the bracket {token.text} does not match {opening.text}", token)
                return position
        raise UnreadableError(f"the bracket {opening.text} is never closed", opening)

    def inside(self) -> list[Token]:
        """What the bracket at the cursor holds."""
        return self.tokens[self.at + 1 : self.closing()]

    def bracketed(self) -> list[Token]:
        """Take the bracket at the cursor, and give what it holds."""
        content = self.inside()
        self.at += len(content) + 2
        return content

    def argument(self) -> list[Token]:
        """Take a command's argument."""
        if self.peek() == "{":
            return self.bracketed()
        start = self.at
        text = self.take().text
        for _ in range(2 if text == r"\frac" else text in known.ACCENTS | known.FONTS):
            if self.peek() == "{":
                self.at = self.closing()
            self.take()
        return self.tokens[start : self.at]

    def scripts(self) -> Scripts:
        """Take a subscript, a superscript and primes, in any order."""
        found = Scripts()
        while True:
            if self.accept("'"):
                found.primes += 1
            elif found.below is None and self.accept("_"):
                found.below = self.argument()
            elif found.above is None and self.accept("^"):
                found.above = self.argument()
                if found.above and all(token.text == r"\prime" for token in found.above):
                    found.primes, found.above = found.primes + len(found.above), None
            else:
                return found
