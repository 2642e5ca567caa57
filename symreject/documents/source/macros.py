"""Expanding an author's macros and following \\input. Nothing else of TeX is carried out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from symreject.documents.source.tokens import Stream, Token, letters, tokenise
from symreject.documents.source.vocabulary import SECOND_SHAPES, VARIANTS, commands
from symreject.errors import InputError, LimitError

MAX_BYTES = 5_000_000
MAX_INPUTS = 1000
#: Expansion may add this many tokens, and ten more for each token of the source.
MAX_EXPANSION = 200_000

_CONDITIONALS = commands("if ifx ifnum ifdim ifmmode ifcase ifodd ifdefined iftrue iffalse")
# Authors redefine these for their looks, in ways that only TeX can follow.
_KEPT = commands("left right frac sqrt section subsection paragraph label eqref ref item begin end [ ] ( ) par")


@dataclass(frozen=True)
class Macro:
    """A macro's body, and for each parameter the token that ends it ("" for an ordinary argument)."""

    body: Sequence[Token]
    parameters: Sequence[str] = ()
    default: Sequence[Token] | None = None
    #: Whether a star, or a size in square brackets, may follow the name.
    delimiter: bool = False


def read_file(path: Path) -> str:
    """The text of a document. Bytes that are not UTF-8 leave a mark that no formula can be read across."""
    try:
        if not path.is_file():
            raise InputError(f"cannot read {str(path)[-200:]}: there is no such file")
        if path.stat().st_size > MAX_BYTES:
            raise LimitError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"cannot read {str(path)[-200:]}: {error.strerror or error}") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text (UTF-16, or a binary file?): save it as UTF-8")
    return text


class Expander:
    """Expands the tokens of one document. Files are read only from its project folder."""

    def __init__(self, path: Path | None = None) -> None:
        self.sources: dict[str, str] = {}
        self.notes: list[str] = []
        self._path = path
        self._macros: dict[str, Macro] = {}
        self._environments: dict[str, tuple[Macro, Macro]] = {}
        self._switches: dict[str, bool] = {r"\iffalse": False, r"\iftrue": True}
        self._stream = Stream([])
        self._allowance = MAX_EXPANSION
        self._inputs = 0
        self._handlers: dict[str, Callable[[Token], None]] = {}
        for names, handler in [
            ("newcommand renewcommand providecommand DeclareRobustCommand", self._new_command),
            ("def gdef edef xdef", self._def),
            ("let", self._let),
            ("DeclareMathOperator", self._operator),
            ("DeclarePairedDelimiter", self._paired_delimiter),
            ("NewDocumentCommand RenewDocumentCommand", self._document_command),
            ("newenvironment renewenvironment", self._new_environment),
            ("newif", self._new_switch),
            ("else", lambda _: self._skip_branch()),
            ("fi", lambda _: None),
            ("input include subfile", self._input),
            ("usepackage", self._package),
        ]:
            self._handlers |= dict.fromkeys(commands(names), handler)

    def expand(self, tokens: Sequence[Token]) -> list[Token]:
        """The tokens with definitions removed, and macros and inputs replaced by their text."""
        self._stream = stream = Stream(tokens)
        self._allowance += 10 * len(tokens)
        done: list[Token] = []
        while stream:
            token = stream.take()
            text = token.text
            if text[0] != "\\":
                done.append(token)
            elif text in self._macros:
                self._call(self._macros[text], token)
            elif text in self._handlers:
                self._handlers[text](token)
            elif text in self._switches:
                if not self._switches[text]:
                    self._skip_branch()
            elif text in (r"\begin", r"\end"):
                done += self._environment(token)
            else:
                done.append(token._replace(text=text.removesuffix("@")))
        used = {token.text for token in done}
        apart = {command: letter for command, letter in SECOND_SHAPES.items() if VARIANTS[command] in used}
        return [token._replace(text=apart[token.text]) if token.text in apart else token for token in done]

    def _call(self, macro: Macro, use: Token) -> None:
        stream = self._stream
        if macro.delimiter:
            stream.accept("*")
            stream.option()
        arguments: list[Sequence[Token]] = []
        if macro.default is not None:
            given = stream.option()
            arguments.append(macro.default if given is None else given)
        arguments += [stream.until(end) if end else stream.argument() for end in macro.parameters[len(arguments) :]]
        text: list[Token] = []
        body = Stream(macro.body)
        while body:
            part = body.take().text
            if part == "#" and body.peek() in map(str, range(1, len(arguments) + 1)):
                text += arguments[int(body.take().text) - 1]
            else:
                text += use.spelled(body.take().text if part == "#" == body.peek() else part)
            if len(text) > self._allowance:
                break
        self._allowance -= len(text) + 1
        if self._allowance < 0:
            raise LimitError(f"{use.place}: the macro {use.text} expands past the limit; does it call itself?")
        stream.put_back(text)

    def _name(self) -> str:
        self._stream.accept("*")
        name = letters(self._stream.argument()).strip()
        while self._stream.peek() == "@":  # A package's internal name, which no formula uses.
            name += self._stream.take().text
        return name

    def _define(self, name: str, macro: Macro) -> None:
        if name not in _KEPT:
            self._macros[name] = macro

    def _signature_and_body(self) -> Macro:
        count = letters(self._stream.option() or []).strip()
        default = self._stream.option()
        return Macro(self._stream.argument(), [""] * (int(count) if count in set("123456789") else 0), default)

    def _new_command(self, token: Token) -> None:
        name, macro = self._name(), self._signature_and_body()
        if token.text != r"\providecommand" or name not in self._macros:
            self._define(name, macro)

    def _document_command(self, _: Token) -> None:
        name, signature = self._name(), letters(self._stream.argument()).replace(" ", "")
        body = self._stream.argument()
        if set(signature) <= {"m"}:
            self._define(name, Macro(body, [""] * len(signature)))

    def _def(self, token: Token) -> None:
        name = self._name()
        before, *parameters = " ".join(t.text for t in self._stream.until("{") if t.text != " ").split("#")
        body = self._stream.until("}")
        ends = [parameter.split()[1:] for parameter in parameters]
        recursive = token.text in (r"\edef", r"\xdef") and any(t.text == name for t in body)
        if not (before.strip() or recursive or any(len(end) > 1 for end in ends)):
            self._define(name, Macro(body, ["".join(end) for end in ends]))

    def _let(self, token: Token) -> None:
        name = self._name()
        self._stream.skip_spaces()
        self._stream.accept("=")
        meaning = letters(self._stream.argument())
        # The @ keeps a built-in command's meaning even if its name is redefined later.
        frozen = meaning + "@" if meaning.startswith("\\") else meaning
        self._define(name, self._macros.get(meaning) or Macro(token.spelled(frozen) if frozen else []))

    def _operator(self, token: Token) -> None:
        name = self._name()
        self._define(name, Macro([*token.spelled(r"\mathrm@", "{"), *self._stream.argument(), *token.spelled("}")]))

    def _paired_delimiter(self, token: Token) -> None:
        name, left, right = self._name(), self._stream.argument(), self._stream.argument()
        body = [*token.spelled(r"\left"), *left, *token.spelled("#", "1", r"\right"), *right]
        self._define(name, Macro(body, [""], delimiter=True))

    def _new_environment(self, _: Token) -> None:
        name, opening = self._name(), self._signature_and_body()
        self._environments[name] = (opening, Macro(self._stream.argument()))

    def _environment(self, token: Token) -> list[Token]:
        name = letters(self._stream.argument()).strip()
        if name not in self._environments or name == "proof":
            return token.spelled(token.text, "{", *name, "}")
        self._call(self._environments[name][token.text == r"\end"], token)
        return []

    def _new_switch(self, _: Token) -> None:
        name = self._name()
        self._switches[name] = False
        self._handlers[f"\\{name[3:]}true"] = lambda _: self._switches.update({name: True})
        self._handlers[f"\\{name[3:]}false"] = lambda _: self._switches.update({name: False})

    def _skip_branch(self) -> None:
        depth = 0
        while self._stream:
            text = self._stream.take().text
            if depth == 0 and text in (r"\else", r"\fi"):
                return
            depth += (text in _CONDITIONALS or text in self._switches) - (text == r"\fi")

    def _input(self, token: Token) -> None:
        self._stream.skip_spaces()
        braced = self._stream.peek() == "{"
        name = letters(self._stream.argument() if braced else self._stream.until(" ", r"\par")).strip(' "')
        path = self._find(token, name + ".tex", name)
        if path is None:
            self.notes.append(f"{token.place}: {name} was not read: there is no such file in the project's folder")
        else:
            self._insert(path, token)

    def _package(self, token: Token) -> None:
        self._stream.option()
        for name in reversed(letters(self._stream.argument()).split(",")):
            if path := self._find(token, name.strip() + ".sty"):
                self._insert(path, token)

    def _find(self, token: Token, *names: str) -> Path | None:
        if self._path is None:
            return None
        project = project_folder(self._path)
        for path in (folder / name for folder in (self._path.parent, Path(token.file).parent) for name in names):
            try:
                if path.resolve().is_relative_to(project) and path.is_file():
                    return path
            except (OSError, RuntimeError):  # A name too long, or a loop of links.
                continue
        return None

    def _insert(self, path: Path, token: Token) -> None:
        self._inputs += 1
        first_time = str(path) not in self.sources
        if first_time:
            self.sources[str(path)] = read_file(path)
        tokens = tokenise(self.sources[str(path)], str(path))
        self._allowance += 10 * len(tokens) if first_time else -10 * len(tokens)
        if self._inputs > MAX_INPUTS or self._allowance < 0:
            raise LimitError(f"{token.place}: \\input is past its limit; does {path} include itself?")
        self._stream.put_back(tokens)


def project_folder(document: Path) -> Path:
    """The Git repository that holds a document or, outside one, its own folder."""
    folder = document.resolve().parent
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), folder)
