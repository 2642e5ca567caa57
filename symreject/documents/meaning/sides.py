"""One side of a step, from its tokens to SymPy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.meaning.notation import Kind, Notation
from symreject.documents.meaning.translation import meaning
from symreject.documents.source.tokens import Token
from symreject.documents.syntax.grammar import Choices, Doubt
from symreject.documents.syntax.parser import parse

#: The end of a function's name, where a density's also has the letter of its argument.
_PRIMES = re.compile(r"'+(\(\w*\))?_*$")


@dataclass(frozen=True)
class Side:
    """One reading of a side, with the ambiguities that it settled."""

    expr: sp.Basic
    doubts: tuple[Doubt, ...]


def read_side(tokens: Sequence[Token], notation: Notation, choices: Choices | None = None) -> Side:
    """Tidy tokens in the notation of their section."""
    choices = choices or Choices()
    return Side(meaning(parse(tokens, notation.grammar, choices), notation, choices), tuple(choices.met))


def is_primed(call: sp.Basic | None) -> bool:
    """Whether something is like f'(x)."""
    return isinstance(call, AppliedUndef) and bool(_PRIMES.search(call.name)) and len(call.args) == 1


def derivative_of_primed(call: sp.Basic, notation: Notation) -> sp.Basic | None:
    """f'(x) as the derivative of f, or None for anything else."""
    if not is_primed(call):
        return None
    primed = notation.name_of(call.func)
    name = notation.claim(
        _PRIMES.sub(r"\1", call.name), Kind.FUNCTION, replace(primed, primes=0, latex=primed.latex.rstrip("'"))
    )
    variable = sp.Symbol("variable", real=True)
    derivative = sp.Derivative(sp.Function(name)(variable), (variable, primed.primes))
    return sp.Subs(derivative, variable, call.args[0])
