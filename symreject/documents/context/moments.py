"""Means and variances that are given in words: "X has mean m and variance v"."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symreject.documents.context.facts import Origin, Rule, Solved, defining, family_of, is_name
from symreject.documents.context.ranges import listed
from symreject.documents.context.vouching import is_denied, is_qualified, vouches_for_formula
from symreject.documents.meaning.invented import CENTRED, STANDARDISED
from symreject.documents.meaning.notation import Notation
from symreject.documents.source.clauses import Clause
from symreject.documents.source.outline import Mention
from symreject.documents.source.passages import FORMULA
from symreject.documents.source.tokens import UnreadableError, source
from symreject.documents.syntax.tree import Name
from symreject.formula.expectation import Expectation, Random, Variance, is_random_name
from symreject.formula.indexed import always
from symreject.formula.trees import relation

_MOMENT = re.compile(
    r"\b(?:with|has|have|having|and)(?: common| finite| known| unknown| constant)? "
    r"(mean|expected value|expectation|variance) $"
)
_IN_WORDS = {
    ("mean", sp.S.Zero): re.compile(r"\b(?<!non-)(mean (of )?zero|(zero|null)[- ]mean|mean-zero|white noise)"),
    ("variance", sp.S.One): re.compile(r"\b(unit[- ]variance|variance one)"),
}
_NEW_SUBJECT = re.compile(r"\b(where|let|while|[a-z]+,? and)( the)?( \w+)? $")
_ERRORS = re.compile(r"\b(errors|noise|innovations|disturbances)\b")


def stated_moments(mentions: list[Mention], notation: Notation, where: Callable[[Mention], Origin]) -> Iterator[Rule]:
    """The rules for the moments of the one random variable, or sample, that a sentence has spoken of."""
    subjects: set[sp.Basic] = set()
    for mention in mentions:
        subjects = subjects if FORMULA in mention.before else set()
        values: list[sp.Basic] = []
        with suppress(UnreadableError):
            values = listed(mention.clauses[0].sides[0], notation) if mention.clauses else []
        if not values:
            continue
        clause = mention.clauses[0]
        named = {family_of(value) for value in values if is_random_name(value)}
        subjects = named if named and _NEW_SUBJECT.search(mention.before) else subjects | named
        if _ERRORS.search(mention.before.rpartition(FORMULA)[2]):
            subjects = _errors(notation) or subjects
        if len(subjects) != 1:
            continue
        (subject,), place = subjects, replace(where(mention), place=clause.sides[0][0].place)
        nearby = mention.after.partition(FORMULA)[0] if is_random_name(values[0]) and not clause.signs else ""
        if is_denied(mention) or is_qualified(mention.before + nearby):
            continue
        if (found := _MOMENT.search(mention.before)) and len(values) == 1:
            nearby = mention.before.rpartition(FORMULA)[2]
            yield from _rules(subject, found[1], values[0], source(clause.sides[0]), notation, place)
        for (word, value), words in _IN_WORDS.items():
            yield from _rules(subject, word, value, str(value), notation, place) if words.search(nearby) else ()
        for word, value in _of_unnamed_law(clause, notation):
            stated = replace(place, guessed=not vouches_for_formula(mention))
            yield from _rules(subject, word, value, str(value), notation, stated)


def _errors(notation: Notation) -> set[sp.Basic]:
    """What "the errors" are: the section's epsilon."""
    name = Name("epsilon", latex=r"\epsilon")
    if not notation.is_random(name):
        return set()
    return {notation.entries("epsilon", "epsilon_#", name)} if "epsilon_#" in notation.families else set()


def _of_unnamed_law(clause: Clause, notation: Notation) -> list[tuple[str, sp.Basic]]:
    """The mean and variance in X ~ WN(0, v) or X ~ iid(m, v)."""
    if [sign.text for sign in clause.signs] == [r"\sim"]:
        texts = [token.text for token in clause.sides[1]]
        name = "".join(texts).partition("(")[0]
        if re.fullmatch(r"(\\mathrm\{)?(WN|i\.?i\.?d\.?|IID)?\}?", name) and texts[-1:] == [")"] and "(" in texts:
            with suppress(UnreadableError, ValueError):
                moments = listed(clause.sides[1][texts.index("(") + 1 : -1], notation)
                return list(zip(("mean", "variance"), moments, strict=True))
    return []


def _rules(
    subject: sp.Basic, word: str, value: sp.Basic, text: str, notation: Notation, where: Origin
) -> Iterator[Rule]:
    if value.has(Random, sp.Indexed, sp.MatrixSymbol):
        return
    indices = [sp.Symbol(letter, real=True) for letter in sorted(notation.indices)]
    variables = [subject] if isinstance(subject, Random) else [subject[index] for index in (*indices, 1)]
    origin, moment = replace(where, text=f"the {word} is {text}"), Variance if word == "variance" else Expectation
    yield from (Rule(moment(variable), value, origin) for variable in variables)
    # The other way round, the rule also serves the moments of formulas in the variable.
    if is_name(value) and isinstance(subject, Random) and (rule := defining(value, moment(subject), origin)):
        yield Solved(rule.head, rule.formula, origin)


def standard_moments(names: Iterable[sp.Basic]) -> Iterator[sp.Basic]:
    """What is known of those families among some names that have been centred or standardised."""
    index = sp.Symbol("index", integer=True)
    for name in sorted(names, key=str):
        if isinstance(name, sp.IndexedBase) and name.name.startswith((CENTRED, STANDARDISED)):
            yield always(relation(Expectation(name[index]), "==", 0), [index])
            if name.name.startswith(STANDARDISED):
                yield always(relation(Expectation(name[index] ** 2), "==", 1), [index])
