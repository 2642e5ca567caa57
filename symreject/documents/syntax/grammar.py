"""What the parser must be told about a document, and the choices that it had to make."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import sympy as sp

from symreject.documents.syntax.tree import Name, Node

#: The kind of an ambiguity, and the text that has it.
Doubt = tuple[str, str]

USUALLY_FUNCTIONS = frozenset(["f", "g", "h", "F", "G", "Phi", "phi", "φ", "Gamma", "psi", "Psi", "ell"])


@dataclass
class Grammar:
    """How a document uses its names."""

    functions: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    #: Whether X' is the transpose of X.
    primes_transpose: bool = False
    #: Whether an italic E is always the expectation.
    plain_expectation: bool = False
    #: Whether a capital delta always stands before a name, and so marks its change.
    increments: bool = False
    #: Whether Y(0) and Y(1) are two variables, as in causal inference.
    potential_outcomes: bool = False
    #: Whether an unknown a(b + c) is a function's value, which commits to less than a product.
    cautious: bool = True


@dataclass
class Choices:
    """One reading: the likelier way at every ambiguity except those in `other_way`."""

    other_way: frozenset[Doubt] = frozenset()
    met: dict[Doubt, None] = field(default_factory=dict)
    #: The formulas read so far, as a step is read again for each small change to it.
    trees: dict[tuple[str, ...], Node] = field(default_factory=dict)
    values: dict[Hashable, tuple[Node, sp.Basic]] = field(default_factory=dict)

    def choose(self, kind: str, text: str, likelier: bool) -> bool:
        """Settle an ambiguity, and note that there was one."""
        self.met[kind, text] = None
        return likelier != ((kind, text) in self.other_way)


def is_call(name: Name, grammar: Grammar, choices: Choices, *, simple: bool, apart: bool) -> bool:
    """Whether a name before a bracket with one formula in it is a function.

    `simple` says that the formula is one name or number, which needs no bracket in a product. `apart` says that
    a space, a power or the bracket's shape speaks for a product.
    """
    function = name.key in grammar.functions or (name.primes > 0 and name.letter in grammar.functions)
    variable = name.key in grammar.variables or (name.stem in grammar.variables and not function)
    if simple and not apart:
        return True
    if variable and not function:
        return choices.choose("function", name.latex, False) if not apart and name.upright else False
    if variable:
        return choices.choose("function", name.latex, not apart and name.letter in USUALLY_FUNCTIONS)
    if function or name.upright or "bb" in name.marks:
        return True
    usual = name.letter in USUALLY_FUNCTIONS or name.primes > 0
    return choices.choose("function", name.latex, usual or (grammar.cautious and not apart))
