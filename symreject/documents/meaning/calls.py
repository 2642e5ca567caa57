"""What a name with arguments stands for: an expectation, a probability, a known function or an unknown one."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING

import sympy as sp

from symreject.documents.meaning import events
from symreject.documents.meaning.algebra import REFUSALS, apply, is_matrix, number
from symreject.documents.meaning.invented import ORDER_TERM
from symreject.documents.meaning.notation import CORRELATIONS, PROBABILITIES, Conditional, Kind
from symreject.documents.meaning.vectors import CrossCovariance, Mean
from symreject.documents.source.tokens import UnreadableError
from symreject.documents.source.vocabulary import LETTERS, ORDER_TERMS
from symreject.documents.syntax.names import moment
from symreject.documents.syntax.tree import AVERAGE, Name, Node
from symreject.formula.expectation import Covariance, Expectation, Random, Variance
from symreject.formula.nodes import Indicator
from symreject.formula.special import Phi, PhiInv, phi

if TYPE_CHECKING:
    from symreject.documents.meaning.translation import Meaning

# One letter names all the densities of a model, and only the letters of its arguments tell them apart.
_OVERLOADED = ("p", "q", "pi", "P", "Q", "Pr", "Pbb")
_KNOWN = {("Gamma", 1): sp.gamma, ("Phi", 1): Phi, ("zeta", 1): sp.zeta, ("Beta", 2): sp.beta}
# These letters have other uses, so the text must speak of the function.
_KNOWN_IF_NAMED = {
    ("phi", 1): (phi, r"normal|gaussian|probit"),
    ("φ", 1): (phi, r"normal|gaussian|probit"),
    ("psi", 1): (sp.digamma, r"digamma"),
    ("B", 2): (sp.beta, r"beta"),
    ("gamma", 2): (sp.lowergamma, r"incomplete gamma"),
    ("Gamma", 2): (sp.uppergamma, r"incomplete gamma"),
}


def call(meaning: Meaning, node: Node) -> sp.Basic:
    name = node.name
    if name.key in ORDER_TERMS:
        return meaning.function(f"{ORDER_TERM} {name.key}", name)(*map(meaning.value, node.args))
    if name.letter == AVERAGE:
        return _mean(meaning, node, _variables_of_law(meaning, name))
    random = any(map(meaning.notation.is_random, node.names()))
    is_mean = name.stem in ("E", "Ebm") and not name.primes and (random or _variables_of_law(meaning, name))
    if kind := moment(name) or ("E" if is_mean else None):
        return _moment(meaning, node, kind)
    if name.stem in PROBABILITIES and not name.parts and len(node.args) == 1 and random:
        event = node.args[0]
        if event.kind == "relation" and set(event.text.split()) <= {"<", ">", r"\le", r"\ge"}:
            return Expectation(Indicator(meaning.value(event)))
    if (head := _known(meaning, name, node.text)) is not None:
        return apply(head, *meaning.numbers(node))
    if _is_undone(meaning, node, "inverse"):
        return meaning.value(node.args[0].inner.args[0])
    term = _unspecified(meaning, node, name.key)
    if shape := meaning.notation.shapes.of(name, called=True):
        return _unspecified_matrix(meaning, term, name, shape)
    with suppress(UnreadableError, *REFUSALS):
        if name.key in PROBABILITIES:
            meaning.notation.usual_meanings[term] = events.chance(meaning, node)
        elif name.key in CORRELATIONS and node.text == "," and all(arg.has(Random) for arg in term.args):
            spreads = (sp.sqrt(Variance(number(arg))) for arg in term.args)
            meaning.notation.usual_meanings[term] = Covariance(*term.args) / sp.Mul(*spreads)
    return term


def inverse(meaning: Meaning, node: Node) -> sp.Basic:
    if _known(meaning, node.name, node.text) is Phi:
        return PhiInv(*meaning.numbers(node))
    if _is_undone(meaning, node, "call"):
        return meaning.value(node.args[0].inner.args[0])
    return _unspecified(meaning, node, node.name.key + "^-1")


def _is_undone(meaning: Meaning, node: Node, kind: str) -> bool:
    """Whether a function is applied to its inverse, or the other way round, and is one to one."""
    inner = node.args[0].inner
    cancels = len(node.args) == len(inner.args) == 1 and inner.kind == kind and inner.name == node.name
    return cancels and not re.search(r"discrete|step function|generali[sz]ed inverse", meaning.notation.words)


def _known(meaning: Meaning, name: Name, separators: str) -> type | None:
    notation, signature = meaning.notation, (name.key, len(separators) + 1)
    if name.key in notation.redefined or separators.strip(","):
        return None
    if signature in _KNOWN_IF_NAMED:
        head, words = _KNOWN_IF_NAMED[signature]
        beside = {phi: "Phi", sp.beta: "Beta"}.get(head) in notation.grammar.functions
        named = name.upright or beside or re.search(words, notation.words) or words in notation.earlier_words
        return head if named or not notation.grammar.cautious else None
    return _KNOWN.get(signature)


def _moment(meaning: Meaning, node: Node, kind: str) -> sp.Basic:
    conditional = "|" in node.text
    values = [] if conditional else [meaning.value(arg) for arg in node.args]
    if any(map(is_matrix, values)):
        if kind == "E" and len(values) == 1:
            return Mean(values[0])
        if kind == "E" or len(values) > 2 or any(value.cols != 1 for value in values):
            raise UnreadableError(f"cannot read {node.name.latex} of these matrices")
        return CrossCovariance(values[0], values[-1])
    if conditional:
        return _conditional(meaning, node, kind)
    # A subscript names the law. It may name all the variables, which says nothing new.
    inside = {name.key for arg in node.args for name in arg.names()}
    random = {name.key for arg in node.args for name in arg.names() if meaning.notation.is_random(name)}
    named = {part.args[0].name.key for part in node.name.parts if part.args and part.args[0].kind == "name"}
    only_some = named & random if random - named else set()
    laws = () if len(named & inside) == len(node.name.parts) and not only_some else node.name.parts
    variables = _variables_of_law(meaning, node.name) | only_some
    if kind == "E" and len(values) == 1 and variables:
        return _mean(meaning, node, variables)
    # The variance of something fixed is more likely a function of a parameter, as in Var(p) = p(1 - p).
    if not laws and meaning.notation.random and (kind == "E" or any(value.has(Random) for value in values)):
        if (kind, len(values)) == ("E", 1):
            return Expectation(number(values[0]))
        if len(values) == 1 or (kind, len(values)) == ("Cov", 2):
            return Variance(values[0]) if len(values) == 1 else Covariance(*values)
    if kind == "E" and len(values) == 1 and values[0].has(Random):
        return Expectation(values[0], sp.Symbol("under " + ",".join(part.text for part in laws), real=True))
    if kind == "E" and len(values) == 1:
        return _mean(meaning, node, frozenset())
    return _unspecified(meaning, node, node.name.key)


def _variables_of_law(meaning: Meaning, average: Name) -> frozenset[str]:
    """The x in a subscript such as x ~ q or p(x | y), or in the q(x) that a subscript q refers to."""
    if len(average.parts) == 1 and average.parts[0].text in meaning.notation.densities:
        return meaning.notation.densities[average.parts[0].text]
    found = (re.match(r"(\w+?)sim|\w+\(([\w,]+?)(?:[|;)]|mid)", part.text) for part in average.subscripts)
    names = frozenset(letter for each in found if each for letter in (each[1] or each[2]).split(","))
    are_letters = all(len(name) == 1 or "\\" + name in LETTERS for name in names)
    return names if are_letters and len(average.parts) == 1 else frozenset()


def _mean(meaning: Meaning, node: Node, variables: frozenset[str]) -> sp.Basic:
    """A mean over some of the variables, or over unknown ones, is a function of which only linearity is known."""
    term = _unspecified(meaning, node, node.name.key)
    meaning.notation.means[term.func] = variables
    return term


def _conditional(meaning: Meaning, node: Node, kind: str) -> sp.Basic:
    """A conditional moment is some function of its conditions."""
    count = node.text.index("|") + 1
    subjects = tuple(meaning.value(arg) for arg in node.args[:count])
    given = _unspecified(meaning, Node("call", node.args[count:], node.text[count:], node.name), "given")
    signs = given.name.removeprefix("given").rstrip("_")
    term = meaning.notation.conditional_moment(Conditional(kind, subjects, given.args, signs), node.name)
    if not all(map(is_matrix, subjects)):
        return term
    shape = subjects[0].shape if kind == "E" else (subjects[0].rows, subjects[-1].rows)
    return _unspecified_matrix(meaning, term, node.name, shape)


def _unspecified_matrix(meaning: Meaning, term: sp.Basic, name: Name, shape: tuple[sp.Basic, ...]) -> sp.Basic:
    """A function's value that is a matrix, as a name of its own."""
    if meaning.bound:
        raise UnreadableError(f"cannot read a sum or an integral of the matrices {name.latex}(...)")
    return sp.MatrixSymbol(meaning.notation.claim(str(term), Kind.MATRIX_VALUE, name), *shape)


def _unspecified(meaning: Meaning, node: Node, text: str) -> sp.Basic:
    name = node.name
    family, indices = meaning.notation.family(name)
    text = text.replace(name.key, family, 1)
    overloaded = (name.stem in _OVERLOADED and not name.parts) or "|" in node.text
    slots = [_slot(arg) if overloaded or arg.kind == "relation" else "" for arg in node.args]
    if any(slots) or node.text:
        text += "(" + "".join(slot + mark for slot, mark in zip(slots, node.text + ")", strict=True))
    arguments = [part for arg in node.args for part in (arg.args if arg.kind == "relation" else (arg,))]
    return meaning.function(text, name)(*map(meaning.value, [*indices, *arguments]))


def _slot(argument: Node) -> str:
    """What of an argument belongs to the function's name: its letter, or the signs of an event."""
    if argument.kind == "relation":
        return argument.text
    first = argument.args[0] if argument.kind == "power" else argument
    return first.name.letter + "_" * bool(first.name.subscripts) if first.kind == "name" else ""
