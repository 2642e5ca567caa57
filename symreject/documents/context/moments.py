"""Means and variances that are given in words: "X has mean m and variance v"."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symreject.documents.context.facts import Origin, Rule, Solved, defining, is_name
from symreject.documents.context.ranges import listed
from symreject.documents.meaning.notation import Notation
from symreject.documents.source.outline import Mention
from symreject.documents.source.passages import FORMULA
from symreject.documents.source.tokens import UnreadableError, source
from symreject.formula.expectation import Expectation, Random, Variance
from symreject.formula.indexed import always
from symreject.formula.trees import relation

#: How the names of random variables start that have mean 0, and those that have variance 1 as well.
CENTRED, STANDARDISED = "centred", "standardised"

_MOMENT = re.compile(
    r"\b(?:with|has|have|having|and)(?: common| finite| known| unknown)? (mean|expected value|expectation|variance) $"
)


def stated_moments(mentions: list[Mention], notation: Notation, where: Origin) -> Iterator[Rule]:
    """The rules for the moments of the one random variable, or sample, that a sentence has spoken of."""
    subjects: set[sp.Basic] = set()
    for mention in mentions:
        subjects = subjects if FORMULA in mention.before else set()
        values: list[sp.Basic] = []
        with suppress(UnreadableError):
            values = listed(mention.clauses[0].sides[0], notation) if mention.clauses else []
        random = {getattr(v, "base", v) for v in values if isinstance(v, Random | sp.Indexed) and v.has(Random)}
        subjects |= random
        found = _MOMENT.search(mention.before)
        if not found or len(subjects) != 1 or len(values) != 1 or values[0].has(Random, sp.Indexed, sp.MatrixSymbol):
            continue
        (subject,), tokens = subjects, mention.clauses[0].sides[0]
        indices = [sp.Symbol(letter, real=True) for letter in sorted(notation.indices)]
        variables = [subject] if isinstance(subject, Random) else [subject[index] for index in (*indices, 1)]
        origin = replace(where, place=tokens[0].place, text=f"the {found[1]} is {source(tokens)}")
        moment = Variance if found[1] == "variance" else Expectation
        yield from (Rule(moment(variable), values[0], origin) for variable in variables)
        # The other way round, the rule also serves the moments of formulas in the variable.
        if (
            is_name(values[0])
            and isinstance(subject, Random)
            and (rule := defining(values[0], moment(subject), origin))
        ):
            yield Solved(rule.head, rule.formula, origin)


def standard_moments(names: Iterable[sp.Basic]) -> Iterator[sp.Basic]:
    """What is known of those families among some names that have been centred or standardised."""
    index = sp.Symbol("index", integer=True)
    for name in sorted(names, key=str):
        if isinstance(name, sp.IndexedBase) and name.name.startswith((CENTRED, STANDARDISED)):
            yield always(relation(Expectation(name[index]), "==", 0), [index])
            if name.name.startswith(STANDARDISED):
                yield always(relation(Expectation(name[index] ** 2), "==", 1), [index])
