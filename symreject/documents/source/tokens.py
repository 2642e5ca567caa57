"""TeX's tokens, each with its place in the source."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from symreject.documents.source.vocabulary import UNICODE
from symreject.errors import InputError

#: A comment addressed to us becomes one token that starts like this.
DIRECTIVE = "%symreject:"
OPENERS = frozenset(["(", "[", "{", r"\{", r"\langle", r"\lfloor", r"\lceil", r"\lvert", r"\lVert", r"\begin"])
CLOSERS = frozenset([")", "]", "}", r"\}", r"\rangle", r"\rfloor", r"\rceil", r"\rvert", r"\rVert", r"\end"])

_VERBATIM = r"verbatim\*?|Verbatim|lstlisting|minted|comment|alltt|filecontents\*?"
_TOKEN = re.compile(
    rf"""(?P<hidden>\\begin\s*\{{(?P<name>{_VERBATIM})\}}.*?(?:\\end\s*\{{(?P=name)\}}|\Z)
        |\\(?:verb\*?|lstinline)(?P<fence>[^a-zA-Z\s{{\[])[^\n]*?(?P=fence)
        |\\(?:url|href)\{{[^{{}}\n]*\}})
    |%+[ \t]*symreject:(?P<directive>[^\n]*)
    |(?P<comment>%[^\n]*(?:\n(?![ \t]*\n)[ \t]*)?)
    |(?P<blank>\s+)
    |\\[a-zA-Z]+|\\.|.""",
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    """A command or a character. The tokens of a macro's body carry the place where it was used."""

    text: str
    file: str = ""
    line: int = 1
    column: int = 1

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    def spelled(self, *texts: str) -> list["Token"]:
        """Other tokens at this place."""
        return [Token(text, self.file, self.line, self.column) for text in texts]


class UnreadableError(InputError):
    """Mathematics that the reader does not understand."""

    def __init__(self, message: str, token: Token | None = None) -> None:
        super().__init__(message)
        self.token = token


def tokenise(text: str, file: str = "") -> list[Token]:
    """Split text into tokens, without comments and verbatim text. A blank line gives \\par."""
    tokens: list[Token] = []
    line, line_start = 1, 0
    for match in _TOKEN.finditer(text):
        found = match.group()
        here = Token(found, file, line, match.start() - line_start + 1)
        if match["directive"] is not None:
            tokens += here.spelled(DIRECTIVE + match["directive"].strip())
        elif match["blank"]:
            tokens += here.spelled(r"\par" if found.count("\n") > 1 else " ")
        elif not found.isascii() and len(found) == 1:
            tokens += here.spelled(*_in_tex(found))
        elif not (match["hidden"] or match["comment"]):
            tokens.append(here._replace(text="\\ ") if found[1:].isspace() else here)
        if "\n" in found:
            line += found.count("\n")
            line_start = match.start() + found.rindex("\n") + 1
    return tokens


def _in_tex(character: str) -> list[str]:
    if character in UNICODE:
        return UNICODE[character].split()
    if unicodedata.category(character) == "Cf":
        return []
    form = unicodedata.decomposition(character).partition(" ")[0]
    plain = unicodedata.normalize("NFKC", character)
    if form in ("<super>", "<sub>", "<font>"):
        mark = {"<super>": ["^"], "<sub>": ["_"], "<font>": []}[form]
        return [*mark, UNICODE.get(plain, plain)]
    return [character]


def source(tokens: Iterable[Token]) -> str:
    """Tokens as LaTeX again."""
    parts: list[str] = []
    for token in tokens:
        if parts and parts[-1][0] == "\\" and parts[-1][-1].isalpha() and token.text[0].isalnum():
            parts.append(" ")
        spaced = token.text in ("=", "<", ">") or (
            token.text in ("+", "-") and parts and parts[-1] not in ("{", "(", "[", " = ")
        )
        parts.append(f" {token.text} " if spaced else token.text)
    return " ".join("".join(parts).split())


def letters(tokens: Iterable[Token]) -> str:
    """The tokens' text run together, without braces."""
    return "".join(token.text for token in tokens if token.text not in ("{", "}"))


def outermost(tokens: Sequence[Token]) -> Iterator[tuple[int, Token]]:
    """The tokens that stand outside all brackets, with their positions."""
    depth = 0
    for position, token in enumerate(tokens):
        if token.text in OPENERS:
            depth += 1
        elif token.text in CLOSERS:
            depth = max(depth - 1, 0)
        elif depth == 0:
            yield position, token


def split(tokens: Sequence[Token], marks: Iterable[str]) -> tuple[list[list[Token]], list[Token]]:
    """The parts between the marks that stand outside all brackets, and those marks."""
    wanted = frozenset(marks)
    cuts = [position for position, token in outermost(tokens) if token.text in wanted]
    parts = [list(tokens[a + 1 : b]) for a, b in zip([-1, *cuts], [*cuts, len(tokens)], strict=True)]
    return parts, [tokens[position] for position in cuts]


class Stream:
    """Tokens read from the front, where more can be put back."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._stack = list(reversed(tokens))

    def __bool__(self) -> bool:
        return bool(self._stack)

    def peek(self, ahead: int = 0) -> str:
        """The text of a coming token, or "" past the end."""
        return self._stack[-1 - ahead].text if ahead < len(self._stack) else ""

    def take(self) -> Token:
        if not self._stack:
            raise UnreadableError("the formula ends too early")
        return self._stack.pop()

    def put_back(self, tokens: Sequence[Token]) -> None:
        self._stack.extend(reversed(tokens))

    def accept(self, *texts: str) -> bool:
        """Take the next token if it is one of these."""
        found = self.peek() in texts
        if found:
            self.take()
        return found

    def skip_spaces(self) -> None:
        while self.accept(" "):
            pass

    def until(self, *ends: str) -> list[Token]:
        """The tokens before the first of `ends` outside braces, which is dropped; all of them if there is none."""
        found: list[Token] = []
        depth = 0
        while self._stack:
            token = self._stack.pop()
            if depth <= 0 and token.text in ends:
                break
            depth += (token.text == "{") - (token.text == "}")
            found.append(token)
        return found

    def argument(self) -> list[Token]:
        """A command's argument: one token, or what a pair of braces holds."""
        self.skip_spaces()
        if self.accept("{"):
            return self.until("}")
        return [self.take()] if self else []

    def option(self) -> list[Token] | None:
        """A command's argument in square brackets, if it has one."""
        if self.peek() == " " and self.peek(1) == "[":
            self.take()
        return self.until("]") if self.accept("[") else None
