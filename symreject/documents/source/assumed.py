"""Assumptions that a user gives, in LaTeX or in plain text."""

import re

from symreject.documents.source import vocabulary as known
from symreject.documents.source.clauses import Clause, clauses
from symreject.documents.source.tokens import Token, tokenise

_OPERATORS = {"**": "^", ">=": r"\ge ", "<=": r"\le ", "==": "=", "!=": r"\ne ", "*": r"\cdot ", "&": ","}
_PIECE = re.compile(r"\*\*|[<>=!]=|[*&]|\d+\.?\d*|_[A-Za-z0-9]+|[A-Za-z]+")


def assumed_clauses(assumption: Token) -> list[Clause]:
    """The clauses of an assumption, whose whole text is in one token."""
    text = assumption.text
    if not re.search(r"[\\${]", text):
        text = _PIECE.sub(lambda match: _in_latex(match.group()), text)
    tokens = [assumption._replace(text=token.text) for token in tokenise(text)]
    return clauses(tokens) or [Clause("row")]


def _in_latex(piece: str) -> str:
    if piece in _OPERATORS:
        return _OPERATORS[piece]
    if piece[0] == "_":
        return "_{" + "\\" * ("\\" + piece[1:] in known.LETTERS) + piece[1:] + "}"
    if piece[0].isdigit():
        return f"{{{piece}}}"
    if "\\" + piece in known.LETTERS or piece in ("sqrt", "in"):
        return f"\\{piece} "
    if accented := re.fullmatch(r"(.+)(hat|bar|tilde)", piece):
        return f"\\{accented[2]}{{{_in_latex(accented[1])}}}"
    return piece if len(piece) == 1 else rf"\mathrm{{{piece}}}"
