"""One formula in LaTeX to SymPy."""

import sympy as sp

from symreject.documents.meaning import algebra
from symreject.documents.meaning.notation import Notation, notation_of
from symreject.documents.meaning.sides import derivative_of_primed, read_side
from symreject.documents.source.clauses import Clause
from symreject.documents.source.macros import Expander
from symreject.documents.source.outline import Passage
from symreject.documents.source.passages import Display, Prose
from symreject.documents.source.tidy import tidy
from symreject.documents.source.tokens import UnreadableError, tokenise
from symreject.documents.source.vocabulary import SIGNS
from symreject.errors import InputError, brief
from symreject.formula.trees import all_of, transform


def read_latex(text: str) -> sp.Basic:
    r"""The SymPy expression, or the unevaluated relation, that a formula in LaTeX stands for.

    Symbols are real and named as SymPy prints them, so `\hat\beta_1` is `betahat_1`. Anything that is not
    understood raises `InputError`, with a mark under the place.

    >>> read_latex(r"\frac{c}{q(1-c)}")
    c/(q*(1 - c))
    """
    if not isinstance(text, str):
        raise InputError(f"read_latex needs text, not {brief(text)}")
    delimiters = (r"\[", r"\]", r"\(", r"\)")
    tokens = tidy([token for token in Expander().expand(tokenise(text)) if token.text not in delimiters])
    while tokens and tokens[-1].text in (".", ",", r"\,"):
        tokens.pop()
    clause = Clause("row")
    clause.extend(tokens)
    notation = notation_of([Passage(Display(tokens, Prose()), [clause], [], "", "")], cautious=False)
    notation.redefined.discard("pi")
    try:
        return _statement(clause, notation)
    except UnreadableError as error:
        raise InputError(_pointing(text, error)) from error


def _statement(clause: Clause, notation: Notation) -> sp.Basic:
    sides = [read_side(side, notation).expr for side in clause.sides]
    sides = [transform(side, lambda node: derivative_of_primed(node, notation) or node) for side in sides]
    if not clause.signs:
        return sides[0]
    for sign in clause.signs:
        if sign.text not in SIGNS:
            raise UnreadableError(f"{sign.text} is not a relation between numbers", sign)
    sides = algebra.conform(sides)
    links = zip(sides, clause.signs, sides[1:], strict=False)
    return all_of(*(sp.Rel(left, right, SIGNS[sign.text], evaluate=False) for left, sign, right in links))


def _pointing(text: str, error: UnreadableError) -> str:
    if error.token is None:
        return f"cannot read {text[:80]!r}: {error}"
    line, column = text.split("\n")[error.token.line - 1], error.token.column
    start = max(column - 60, 0)
    return f"column {column}: {error}\n  {line[start : column + 20]}\n  {' ' * (column - 1 - start)}^"
