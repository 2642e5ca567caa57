"""Reading names, and the values of functions that an author names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from symreject.documents.source import vocabulary as known
from symreject.documents.source.tokens import Token, UnreadableError, letters, outermost, source, split
from symreject.documents.syntax.cursor import Scripts
from symreject.documents.syntax.grammar import USUALLY_FUNCTIONS, is_call
from symreject.documents.syntax.tree import Name, Node, product

if TYPE_CHECKING:
    from symreject.documents.syntax.parser import Parser

_BRACKETS = ("(", "[", r"\{")
_LABEL = re.compile(
    r"\*+|\\dagger|\\circ|[+-]|\\mathrm\{\w\w+\.?\}|\\text .*|\((?:\d+|[a-zA-Z](?:[-+]1)?|\\mathrm\{\w+\})\)"
)
# Words that authors often leave in italics, where they look like products.
_SPELLED_OUT = re.compile(
    r"(Var|Cov|Corr|Pr|var|cov|exp|log|ln|KL|IF)[(\[]|(MSE|MISE|RSS|ESS|TSS|SSE|SSR|SST|SS(?=_)|MS(?=_)|AUC|ROC|[TF][PN]R|[AB]IC|MLE)"
)
_MOMENTS = {"E": "E", "Var": "Var", "var": "Var", "V": "Var", "Cov": "Cov", "cov": "Cov"}


def starts_name(parser: Parser) -> bool:
    text = parser.peek()
    return (
        known.is_letter(text)
        or text in known.ACCENTS
        or text in known.FONTS
        or (text.startswith(r"\mathrm{") and text != r"\mathrm{d}")
    )


def is_one_name(parser: Parser, tokens: Sequence[Token]) -> bool:
    """Whether tokens are one name and nothing more."""
    inner = parser.below(tokens)
    if not starts_name(inner):
        return False
    return name_with_scripts(inner)[1].above is None and not inner.peek()


def moment(name: Name) -> str | None:
    """ "E", "Var" or "Cov" if the name's letters or font make it that operator."""
    special = name.upright or name.marks == ("bb",)
    return _MOMENTS.get(name.letter) if special and not name.primes and set(name.marks) <= {"bb"} else None


def read(parser: Parser) -> Node:
    """A variable, or a function with its arguments."""
    if not starts_name(parser):
        raise parser.unexpected()
    if found := _SPELLED_OUT.match("".join(parser.peek(ahead)[:1] for ahead in range(5))):
        word = found[1] or found[2]
        command = "\\" + word if word in known.ELEMENTARY else rf"\mathrm{{{word}}}"
        parser.tokens[parser.at : parser.at + len(word)] = parser.tokens[parser.at].spelled(command)
        return parser.primary()
    name, scripts = name_with_scripts(parser)
    return applied(parser, name, scripts)


def applied(parser: Parser, name: Name, scripts: Scripts) -> Node:
    """A name whose scripts have been taken, with its arguments if it has any."""
    if name.letter == "Y" and parser.grammar.potential_outcomes and (parser.peek(), parser.peek(2)) == ("(", ")"):
        level = parser.bracketed()
        name = replace(name, label=_part(parser, level), latex=f"{name.latex}({source(level)})")
        return parser.scripted(Node("name", name=name), scripts)
    position = parser.at
    spaced = parser.skip_spaces()
    inverse = scripts.above is not None and letters(scripts.above) == "-1"
    if parser.peek() == "{" and parser.peek(1) in _BRACKETS:
        parser.opened_braces()
    if parser.peek() in _BRACKETS and _has_arguments(parser, name, spaced, scripts.above is not None and not inverse):
        node = _call(parser, name)
        if inverse:
            return replace(node, kind="inverse")
    elif moment(name) and (starts_name(parser) or parser.peek() in (r"\frac", r"\lvert", "|", r"\sum", "{")):
        factors = [parser.factor()]
        while not parser.skip_spaces() and starts_name(parser) and not parser.peek().startswith(r"\math"):
            factors.append(parser.factor())
        node = Node("call", (product(factors),), name=name)
    else:
        parser.at = position
        node = Node("name", name=name)
    return parser.scripted(node, scripts)


def name_with_scripts(parser: Parser) -> tuple[Name, Scripts]:
    """A name, and those of its scripts that are not part of it."""
    start = parser.at
    name = _decorated(parser)
    latex = source(parser.tokens[start : parser.at])
    scripts = parser.scripts()
    if scripts.below is not None:
        if re.fullmatch(r"\([^()]+\)", letters(scripts.below)):  # x_(i) is an order statistic, and not x_i.
            name = replace(name, marks=(*name.marks, "ordered"))
        name = replace(name, subscripts=name.subscripts + subscripts(parser, scripts.below))
        latex += f"_{{{source(scripts.below)}}}"
        scripts.below = None
    if scripts.above is not None and name.key != "e" and _LABEL.fullmatch("".join(t.text for t in scripts.above)):
        content = scripts.above[1:-1] if scripts.above[0].text == "(" else scripts.above
        name = replace(name, label=_part(parser, content))
        latex += f"^{{{source(scripts.above)}}}"
        scripts.above = None
    if scripts.primes and not (parser.grammar.primes_transpose and name.key not in parser.grammar.functions):
        name, latex, scripts.primes = replace(name, primes=scripts.primes), latex + "'" * scripts.primes, 0
    return replace(name, latex=latex), scripts


def _decorated(parser: Parser) -> Name:
    token = parser.take()
    if token.text.startswith(r"\mathrm{"):
        return Name(token.text[8:-1], upright=True)
    if token.text == r"\Delta" and parser.grammar.increments and starts_name(parser):
        changed = _decorated(parser.below(parser.argument()))
        return replace(changed, marks=(*changed.marks, "change"))
    if token.text not in known.ACCENTS and token.text not in known.FONTS:
        return Name(token.text.lstrip("\\"), upright=token.text == "E" and parser.grammar.plain_expectation)
    mark = token.text[1:].removeprefix("math").replace("bf", "bm")
    content = parser.argument()
    if not content:
        raise UnreadableError(f"{token.text} has nothing under it", token)
    under = parser.below(content)
    inner, scripts = name_with_scripts(under) if starts_name(under) else (None, Scripts())
    if inner is None or scripts != Scripts() or under.peek():
        return Name(letters(content).replace("\\", ""), (mark,))
    return replace(inner, marks=tuple(sorted((*inner.marks, mark), key=lambda each: each != "bm")))


def subscripts(parser: Parser, tokens: Sequence[Token]) -> tuple[Node, ...]:
    """The parts of a subscript: i and j in ij, or in i,j."""
    tokens = [token for token in tokens if token.text != r"\,"]
    parts, commas = split(tokens, [","])
    text = letters(tokens)
    word = len(tokens) > 2 and text.isalpha() and not set(text) <= set("ijklmnrst")
    if not commas and not word and not text.isdigit() and all(_stands_alone(token) for token in tokens):
        parts = [[token] for token in tokens]
    return tuple(Node("label", text=text) if word else _part(parser, part) for part in parts)


def _stands_alone(token: Token) -> bool:
    return token.text.isalnum() or token.text in known.LETTERS or token.text in (r"\bullet", r"\cdot", ".")


def _part(parser: Parser, tokens: Sequence[Token]) -> Node:
    text = re.sub(r"\\mathrm\{|\\text |[\\}]", "", letters(tokens))
    text = "." if text in ("bullet", "cdot") else text
    try:
        return Node("part", (parser.formula(tokens),), text)
    except UnreadableError:
        return Node("label", text=text, name=Name(" ".join(token.text.lstrip("\\") for token in tokens)))


def _arguments(tokens: Sequence[Token]) -> tuple[list[list[Token]], list[Token]]:
    """The arguments in a bracket, and the commas, semicolons and bars between them."""
    marks = [",", ";", r"\mid"]
    for bar in ("|", r"\|"):
        places = [position for position, token in outermost(tokens) if token.text == bar]
        doubled = len(places) == 2 and places[1] == places[0] + 1
        if len(places) == 1 or doubled:
            tokens = [token for position, token in enumerate(tokens) if position not in places[1:]]
            marks.append(bar)
    return split(tokens, marks)


def _has_arguments(parser: Parser, name: Name, spaced: bool, raised: bool) -> bool:
    content = parser.inside()
    if name.key in known.ORDER_TERMS and parser.peek() == "(":
        return True
    if moment(name) or _arguments(content)[1] or split(content, known.RELATIONS)[1]:
        return True
    if content and content[0].text == r"\begin":
        return name.upright
    if name.stem in ("E", "Ebm") and name.key not in parser.grammar.variables and not raised:
        return True
    after = parser.peek(len(content) + 2)
    simple = letters(content).isdigit() or is_one_name(parser, content)
    if raised and name.key not in parser.grammar.functions:
        return name.letter == "chi"
    if raised and (simple or name.letter in USUALLY_FUNCTIONS) and not spaced and parser.peek() == "(":  # As in f^2(x).
        return parser.choices.choose("function", name.latex, True)
    apart = spaced or raised or parser.peek() != "("
    if simple and after == "^" and name.key in parser.grammar.variables:
        simple = False
    return is_call(name, parser.grammar, parser.choices, simple=simple, apart=apart)


def _call(parser: Parser, name: Name) -> Node:
    start, round_brackets = parser.at, parser.peek() == "("
    parts, marks = _arguments(parser.bracketed())
    arguments = tuple(parser.item(part) for part in parts)
    if (moment(name) or name.stem) == "E" and len(arguments) == 1 and parser.peek() == "^":
        # E(X - m)^2 is the mean of a square, and E(X)^2 the square of a mean.
        inside = round_brackets and arguments[0].kind == "sum"
        doubtful = round_brackets or arguments[0].kind != "name"
        if doubtful and parser.choices.choose("power", source(parser.tokens[start : parser.at]), inside):
            arguments = (parser.scripted(Node("group", arguments, "("), parser.scripts()),)
    separators = "".join(mark.text if mark.text in ",;" else "|" for mark in marks)
    return Node("call", arguments, separators, name)


def starts_indicator(parser: Parser) -> bool:
    """Whether a 1 or an I comes next, with an event after or below it."""
    if parser.peek() not in ("1", "I", r"\mathbb", r"\mathbf", r"\mathrm{I}"):
        return False
    position = parser.at
    try:
        return letters(parser.argument())[-1:] in ("1", "I") and _event(parser) is not None
    except UnreadableError:
        return False
    finally:
        parser.at = position


def indicator(parser: Parser) -> Node:
    parser.argument()
    return Node("indicator", (parser.statement(_event(parser) or []),))


def _event(parser: Parser) -> list[Token] | None:
    if parser.accept("_"):
        content = parser.argument()
        if content and content[0].text in _BRACKETS:
            content = content[1:-1]
    else:
        content = parser.bracketed() if parser.peek() in _BRACKETS else []
    return content if split(content, known.RELATIONS)[1] else None
