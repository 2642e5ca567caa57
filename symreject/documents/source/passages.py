"""A document as sections of prose and displayed mathematics."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from symreject.documents.source.tokens import DIRECTIVE, Stream, Token, letters
from symreject.documents.source.vocabulary import commands
from symreject.errors import InputError

#: Stands for a piece of inline mathematics in the text of a `Prose`.
FORMULA = "§"

_DISPLAYS = re.compile(r"(equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|dmath|IEEEeqnarray)\*?")
_STATEMENTS = re.compile(r"(theorem|thm|lemma|lem|proposition|prop|corollary|cor|claim)\*?")
_ASIDES = re.compile(r"(example|remark)\*?")
_HEADINGS = commands("chapter section subsection subsubsection paragraph")
_SILENT = commands("label cite citep citet ref eqref cref Cref includegraphics documentclass bibliography")


@dataclass
class Prose:
    """Running text, with `FORMULA` in the place of each of its formulas."""

    text: str = ""
    formulas: list[list[Token]] = field(default_factory=list)
    #: The block of each formula.
    blocks: list[int] = field(default_factory=list)


@dataclass
class Display:
    """Displayed mathematics, with the prose that leads up to it."""

    tokens: list[Token]
    lead: Prose
    #: "statement" inside a theorem, "proof" inside its proof.
    part: str = ""
    #: Whether its rows are pieces of one long line.
    one_line: bool = False
    #: The number of the theorem with its proof, or the example, that it stands in. Running text has 0.
    block: int = 0
    skipped: bool = False
    #: What comments since the last display ask us to assume.
    assumptions: list[Token] = field(default_factory=list)


@dataclass
class Section:
    """The displays between two headings, and the prose after the last of them."""

    displays: list[Display] = field(default_factory=list)
    closing: Prose = field(default_factory=Prose)


def sections(tokens: Sequence[Token]) -> list[Section]:
    """Divide a document's expanded tokens."""
    return _Divider(tokens).run()


class _Divider:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self.stream = Stream(tokens)
        self.sections = [Section()]
        self.words: list[str] = []
        self.formulas: list[list[Token]] = []
        self.directives: list[Token] = []
        self.blocks: list[int] = []
        self.part, self.block, self.last_block = "", 0, 0
        self.open_documents = 0

    def run(self) -> list[Section]:
        stream = self.stream
        while stream:
            token = stream.take()
            if token.text == "$" and stream.accept("$"):
                self.display(token, self.closed_by(token, "$", "$"))
            elif token.text == r"\[":
                self.display(token, self.closed_by(token, r"\]"))
            elif token.text in ("$", r"\(", r"\ensuremath"):
                self.formulas.append(
                    stream.argument() if token.text == r"\ensuremath" else stream.until("$", r"\)", r"\par")
                )
                self.words.append(FORMULA)
                self.blocks.append(self.block)
            elif token.text in (r"\begin", r"\end"):
                self.environment(token, letters(stream.argument()))
            elif token.text in _HEADINGS:
                self.sections[-1].closing = self.prose()
                self.sections.append(Section())
                self.part = ""
            elif token.text in _SILENT:
                stream.option()
                stream.argument()
            elif token.text.startswith(DIRECTIVE):
                self.directives.append(token)
            elif token.text not in ("{", "}", FORMULA):
                self.words.append(" " if token.text[0] in "\\~" else token.text)
        self.sections[-1].closing = self.prose()
        return self.sections

    def prose(self) -> Prose:
        found = Prose(" ".join("".join(self.words).split()), self.formulas, self.blocks)
        self.words, self.formulas, self.blocks = [], [], []
        return found

    def environment(self, token: Token, name: str) -> None:
        opens = token.text == r"\begin"
        if opens and _DISPLAYS.fullmatch(name):
            if name.startswith(("alignat", "IEEE")):
                self.stream.argument()
            self.display(token, self.closed_by(token, r"\end", "{", *name, "}"), name.startswith("multline"))
        elif name == "proof":
            self.part, self.block = ("proof", self.last_block) if opens else ("", 0)
        elif (is_statement := _STATEMENTS.fullmatch(name)) or _ASIDES.fullmatch(name):
            self.last_block += opens
            self.part, self.block = ("statement" if is_statement else "", self.last_block) if opens else ("", 0)
        elif name == "document":
            self.open_documents += 1 if opens else -1
            if self.open_documents == 0:
                self.stream.until()

    def closed_by(self, opening: Token, *closing: str) -> list[Token]:
        found: list[Token] = []
        while self.stream:
            if all(self.stream.peek(ahead) == text for ahead, text in enumerate(closing)):
                for _ in closing:
                    self.stream.take()
                return found
            found.append(self.stream.take())
        raise InputError(f"{opening.place}: this display is never closed by {''.join(closing)}")

    def display(self, opening: Token, tokens: list[Token], one_line: bool = False) -> None:
        self.directives += [token for token in tokens if token.text.startswith(DIRECTIVE)]
        mathematics = [token for token in tokens if not token.text.startswith(DIRECTIVE)]
        display = Display(mathematics, self.prose(), self.part, one_line, self.block)
        for directive in self.directives:
            order, _, rest = directive.text.removeprefix(DIRECTIVE).partition(" ")
            if order == "skip":
                display.skipped = True
            elif order == "assume" and rest:
                display.assumptions += directive.spelled(rest)
            else:
                raise InputError(f"{directive.place}: expected 'symreject: skip' or 'symreject: assume ...'")
        self.directives = []
        display.tokens = display.tokens or opening.spelled(" ")
        self.sections[-1].displays.append(display)
