"""Formula text to a tree that keeps the author's order and grouping. Nothing here is evaluated."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from symreject.errors import InputError, LimitError

MOST_CHARACTERS = 200_000
MOST_NESTING = 60
# The name of a call whose arguments are a statement, a list of indices, and perhaps a condition on them.
FOR_ALL = "for all"


@dataclass(frozen=True)
class Form:
    """One node of a formula as it was written.

    | kind | text | children |
    | --- | --- | --- |
    | number, name | as written | |
    | call | the function, with any primes | arguments |
    | index | the name before `[` | indices |
    | group, tuple, list, abs | | what the brackets hold |
    | negative, not, factorial, transpose | | one |
    | power, implies, iff, given | | two |
    | and, or | | two or more |
    | sum, product, relation | the signs between the children, joined by spaces | two or more |
    """

    kind: str
    text: str = ""
    children: tuple["Form", ...] = ()
    position: int = field(default=0, compare=False)


def walk(form: Form) -> Iterator[Form]:
    """The form and all inside it."""
    yield form
    for child in form.children:
        yield from walk(child)


_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<raised>[⁻⁰¹²³⁴-⁹]+)"
    r"|(?P<name>[^\W\d⁰¹²³⁴-⁹][^\W⁰¹²³⁴-⁹]*['′]*)"
    r"|(?P<sign><=>|<->|==>|=>|->|\*\*|<=|>=|==|!=|\.T\b|[-+*/^=<>()\[\],|&~!@−·×≤≥≠⇒⇔∞√])|(?P<other>\S)"
)
_SPELLINGS = {"**": "^", "==": "=", "−": "-", "·": "*", "×": "*", "@": "*", "≤": "<=", "≥": ">=", "≠": "!="}
_SPELLINGS |= {"⇒": "=>", "==>": "=>", "->": "=>", "⇔": "<=>", "<->": "<=>", "&": "and", "~": "not"}
_INFINITIES = {"∞", "Inf", "infty", "infinity", "Infinity"}
# Beside one of these, n!=m may be about n!.
_FACTORIAL = re.compile(r"!(?!=)|(?:factorial|gamma|binomial|[pP]roduct)\(")
# From the loosest binding to the tightest.
_LEVELS = [
    ("iff", {"<=>"}),
    ("implies", {"=>"}),
    ("or", {"or", "|"}),
    ("and", {"and"}),
    ("relation", {"=", "!=", "<", "<=", ">", ">="}),
    ("sum", {"+", "-"}),
    ("product", {"*", "/"}),
]
# SymPy prints "or" as a bar, but it also writes Probability in full.
_CONDITIONED = {"P", "Pr", "E", "Var", "var", "Cov", "cov"}
_LEVEL_OF = {sign: level for level, (_, signs) in enumerate(_LEVELS) for sign in signs}


def located(text: str, position: int, message: str) -> str:
    """The message, with the place in the formula that it is about."""
    start = max(0, position - 40)
    excerpt = text[start : position + 40].replace("\n", " ")
    return f"{message}, at character {position + 1}:\n  {excerpt}\n  {' ' * (position - start)}^"


def _spelled(name: str) -> str:
    """A name with Greek letters written out, so that σ and sigma are one symbol."""

    def letter(character: str) -> str:
        words = unicodedata.name(character, "").replace("LAMDA", "LAMBDA").split()
        if words[:1] != ["GREEK"]:
            return character
        return words[-1].capitalize() if "CAPITAL" in words else words[-1].lower()

    return "".join(map(letter, unicodedata.normalize("NFKC", name.replace("′", "'"))))


def _tokens(text: str) -> list[Form]:
    tokens = []
    for match in _TOKEN.finditer(text):
        kind, word, position = str(match.lastgroup), match.group(), match.start()
        if kind == "other":
            advice = " (for LaTeX, use read_latex)" if word in "\\{}$" else ""
            raise InputError(located(text, position, f"unexpected {word!r}{advice}"))
        if word == "!" and text[position + 1 :].startswith("!"):
            raise InputError(located(text, position, "write factorial2(n) for a double factorial, or else (n!)!"))
        if word == "!=" and text[:position][-1:].strip() and _FACTORIAL.search(text):
            raise InputError(located(text, position, "put a space before != or, for a factorial, between ! and ="))
        if kind == "raised":
            digits = unicodedata.normalize("NFKC", word).replace("−", "-")
            if not re.fullmatch(r"-?[0-9]+", digits):
                raise InputError(located(text, position, f"unexpected {word!r}"))
            parts = [("sign", "^"), *[("sign", "-")] * digits.count("-"), ("number", digits.lstrip("-"))]
        elif word in ("and", "or", "not") or (kind == "sign" and word != "∞"):
            parts = [("sign", _SPELLINGS.get(word, word))]
        else:
            parts = [("name", "oo") if word in _INFINITIES else (kind, _spelled(word))]
        tokens += [Form(*part, position=position) for part in parts]
    return [*tokens, Form("end", position=len(text))]


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.waiting = _tokens(text)[::-1]
        self.depth = 0
        self.in_bars = False

    @property
    def next(self) -> Form:
        return self.waiting[-1]

    def take(self, sign: str) -> bool:
        found = self.next.kind == "sign" and self.next.text == sign
        if found:
            self.waiting.pop()
        return found

    def fail(self, expected: str) -> InputError:
        found = repr(self.next.text) if self.next.text else "the end"
        implied = self.next.kind in ("name", "number") or self.next.text == "("
        advice = " (write * for a product)" if implied else ""
        return InputError(located(self.text, self.next.position, f"expected {expected}, found {found}{advice}"))

    def level_ahead(self) -> int:
        if self.next.kind != "sign" or (self.in_bars and self.next.text == "|"):
            return -1
        return _LEVEL_OF.get(self.next.text, -1)

    def deeper(self) -> None:
        self.depth += 1
        if self.depth > MOST_NESTING:
            raise LimitError(located(self.text, self.next.position, f"nested more than {MOST_NESTING} deep"))

    def expression(self, loosest: int = 0) -> Form:
        start = self.next.position
        form = self.operand()
        while (level := self.level_ahead()) >= loosest:
            children, signs = [form], []
            while self.level_ahead() == level:
                signs.append(self.waiting.pop().text)
                children.append(self.expression(level + 1))
            kind = _LEVELS[level][0]
            if kind in ("iff", "implies") and len(children) > 2:
                raise InputError(located(self.text, start, "put brackets in a chain of arrows, or use derive"))
            form = Form(kind, " ".join(signs), tuple(children), start)
        return form

    def word(self, text: str) -> bool:
        found = self.next.kind == "name" and self.next.text == text
        if found:
            self.waiting.pop()
        return found

    def whole(self) -> Form:
        """A formula, or a statement that may end as in "for all i, j with i != j"."""
        form, start = self.expression(), self.next.position
        if not self.word("for"):
            return form
        if not self.word("all"):
            raise self.fail("'all'")
        indices = [self.primary()]
        while self.take(","):
            indices.append(self.primary())
        guards = [self.expression()] if self.word("with") else []
        if self.next.kind != "end":
            raise InputError(located(self.text, self.next.position, "write 'for all i, j with i != j'"))
        return Form("call", FOR_ALL, (form, Form("list", "", tuple(indices)), *guards), start)

    def operand(self) -> Form:
        outer, start = self.depth, self.next.position
        self.deeper()
        if self.take("not"):
            form = Form("not", "", (self.expression(_LEVEL_OF["="]),), start)
        elif self.take("-"):
            form = Form("negative", "", (self.operand(),), start)
        elif self.take("+"):
            form = self.operand()
        else:
            form = self.primary()
            while kind := ("factorial" if self.take("!") else "transpose" if self.take(".T") else ""):
                self.deeper()
                form = Form(kind, "", (form,), start)
            if self.take("^"):
                form = Form("power", "", (form, self.operand()), start)
        self.depth = outer
        return form

    def primary(self) -> Form:
        token = self.next
        if token.kind == "number":
            return self.waiting.pop()
        if token.kind == "name":
            self.waiting.pop()
            for kind, opening, closing in (("call", "(", ")"), ("index", "[", "]")):
                if self.take(opening):
                    *first, last = self.items(closing)
                    last = self.given(last) if token.text in _CONDITIONED else last
                    return Form(kind, token.text, (*first, last), token.position)
            return token
        if self.take("√"):
            self.deeper()
            inner = self.primary()
            return Form("call", "sqrt", inner.children if inner.kind == "group" else (inner,), token.position)
        for kind, opening, closing in (("group", "(", ")"), ("list", "[", "]"), ("abs", "|", "|")):
            if self.take(opening):
                items = self.items(closing)
                return Form("tuple" if kind == "group" and len(items) > 1 else kind, "", items, token.position)
        if token.kind == "end" and not self.text.strip():
            raise InputError("the formula is empty")
        raise self.fail("a number, a name or a bracket")

    def given(self, form: Form) -> Form:
        """The last argument of a moment, in which a bar is not "or"."""
        if form.kind != "or" or "|" not in form.text:
            return form
        if form.text != "|" or all(side.kind == "group" for side in form.children):
            advice = "a bar in a moment means 'given': use one, without brackets around both sides"
            raise InputError(located(self.text, form.position, advice))
        return Form("given", "", form.children, form.position)

    def items(self, closing: str) -> tuple[Form, ...]:
        outer, self.in_bars = self.in_bars, closing == "|"
        items = [self.expression()]
        while self.take(","):
            items.append(self.expression())
        if not self.take(closing):
            raise self.fail(repr(closing))
        self.in_bars = outer
        return tuple(items)


# A derivation looks at the form of a new line before it reads it.
@lru_cache(maxsize=1)
def parse(text: str) -> Form:
    """The form of one formula or statement."""
    if len(text) > MOST_CHARACTERS:
        raise LimitError(f"the formula has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}")
    # The side of a limit is the one quoted thing in SymPy's syntax.
    sides = {"+": "right", "-": "left", "+-": "both"}
    parser = _Parser(re.sub(r"""(?<=,)\s*(?:dir\s*=\s*)?['"](\+-|[-+])['"]""", lambda m: sides[m[1]], text))
    form = parser.whole()
    if parser.next.kind != "end":
        raise parser.fail("an operator")
    return form
