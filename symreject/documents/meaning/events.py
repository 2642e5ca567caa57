"""The probability of an event that is made of others, as the expectation of an indicator."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

from symreject.documents.meaning.notation import Kind
from symreject.documents.source.tokens import UnreadableError
from symreject.documents.source.vocabulary import SIGNS
from symreject.documents.syntax.tree import Name, Node
from symreject.formula.expectation import Expectation, Random
from symreject.formula.nodes import Indicator
from symreject.formula.trees import relation

if TYPE_CHECKING:
    from symreject.documents.meaning.translation import Meaning

_OPERATIONS = {
    r"\cap": lambda a, b: a * b,
    r"\wedge": lambda a, b: a * b,
    r"\cup": lambda a, b: 1 - (1 - a) * (1 - b),
    r"\vee": lambda a, b: 1 - (1 - a) * (1 - b),
    r"\setminus": lambda a, b: a * (1 - b),
}


def chance(meaning: Meaning, call: Node) -> sp.Basic:
    """P(A, B | C) from the indicators of its events. It raises `UnreadableError` if they are not events."""
    if call.text.count("|") > 1 or ";" in call.text:
        raise UnreadableError("these are not events")
    indicators = [_indicator(meaning, event) for event in call.args]
    conditions = indicators[call.text.index("|") + 1 :] if "|" in call.text else []
    joint = Expectation(sp.Mul(*indicators))
    return joint / Expectation(sp.Mul(*conditions)) if conditions else joint


def _indicator(meaning: Meaning, event: Node) -> sp.Basic:
    event = event.inner
    if event.kind == "relation" and all(sign in SIGNS for sign in event.text.split()):
        statement = meaning.value(event)
        if statement.has(Random):
            return Indicator(statement)
    elif event.kind == "opaque" and event.text in _OPERATIONS:
        return _OPERATIONS[event.text](*(_indicator(meaning, part) for part in event.args))
    elif event.kind == "opaque" and event.args[0].kind == "relation":
        return _indicator(meaning, event.args[0])
    elif event.kind == "power" and event.args[1].name.key in ("c", "C"):
        return 1 - _indicator(meaning, event.args[0])
    elif event.kind == "label" and event.text == "{}":
        return sp.S.Zero
    elif event.kind == "name" and event.name.letter[0].isupper() and not _varies(meaning, event.name):
        return _named(meaning, event.name)
    raise UnreadableError("this is not an event")


def _varies(meaning: Meaning, name: Name) -> bool:
    return name.key in meaning.bound or bool(meaning.notation.family(name)[1])


def _named(meaning: Meaning, name: Name) -> sp.Basic:
    if name.key == "Omega":
        return sp.S.One
    complement = name.marks[-1:] == ("bar",)
    key = name.key.replace("bar", "", complement)
    occurs = Indicator(relation(Random(meaning.notation.claim(f"event {key}", Kind.EVENT, name)), ">"))
    return 1 - occurs if complement else occurs
