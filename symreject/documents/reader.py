"""One formula in LaTeX to SymPy."""

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents import algebra
from symreject.documents.clauses import Clause
from symreject.documents.grammar import Choices, Doubt
from symreject.documents.macros import Expander
from symreject.documents.meaning import SIGNS, meaning
from symreject.documents.notation import Notation, notation_of
from symreject.documents.outline import Passage
from symreject.documents.parser import parse
from symreject.documents.passages import Display, Prose
from symreject.documents.tidy import tidy
from symreject.documents.tokens import Token, UnreadableError, tokenise
from symreject.errors import InputError
from symreject.formula.trees import all_of, transform


@dataclass(frozen=True)
class Side:
    """One reading of a side, with the ambiguities that it settled."""

    expr: sp.Basic
    doubts: tuple[Doubt, ...]


def read_side(tokens: Sequence[Token], notation: Notation, other_way: frozenset[Doubt] = frozenset()) -> Side:
    """Tidy tokens in the notation of their section."""
    choices = Choices(other_way)
    return Side(meaning(parse(tokens, notation.grammar, choices), notation, choices), tuple(choices.met))


def derivative_of_primed(call: sp.Basic) -> sp.Basic | None:
    """f'(x) as the derivative of f, or None for anything else."""
    if not (isinstance(call, AppliedUndef) and call.name.endswith("'") and len(call.args) == 1):
        return None
    name = call.name.rstrip("'")
    variable = sp.Symbol("variable", real=True)
    derivative = sp.Derivative(sp.Function(name)(variable), (variable, len(call.name) - len(name)))
    return sp.Subs(derivative, variable, call.args[0])


def read_latex(text: str) -> sp.Basic:
    r"""The SymPy expression, or the unevaluated relation, that a formula in LaTeX stands for.

    Symbols are real and named as SymPy prints them, so `\hat\beta_1` is `betahat_1`. Anything that is not
    understood raises `InputError`, with a mark under the place.

    >>> read_latex(r"\frac{c}{q(1-c)}")
    c/(q*(1 - c))
    """
    if not isinstance(text, str):
        raise InputError(f"read_latex needs text, not {type(text).__name__} {text!r:.60}")
    delimiters = (r"\[", r"\]", r"\(", r"\)")
    tokens = tidy([token for token in Expander().expand(tokenise(text)) if token.text not in delimiters])
    while tokens and tokens[-1].text in (".", ",", r"\,"):
        tokens.pop()
    clause = Clause("row")
    clause.extend(tokens)
    notation = notation_of([Passage(Display(tokens, Prose()), [clause], [], "")], cautious=False)
    notation.redefined.discard("pi")
    try:
        return _statement(clause, notation)
    except UnreadableError as error:
        raise InputError(_pointing(text, error)) from error


def _statement(clause: Clause, notation: Notation) -> sp.Basic:
    sides = [read_side(side, notation).expr for side in clause.sides]
    sides = [transform(side, lambda node: derivative_of_primed(node) or node) for side in sides]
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
