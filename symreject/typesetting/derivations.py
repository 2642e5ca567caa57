"""A derivation as rows of an `align` block."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symreject.typesetting.blocks import Row, align
from symreject.typesetting.printer import RELATIONS
from symreject.typesetting.typesetter import Style, Typesetter


class _Stated:
    """A verdict in the shape of a derivation with one line."""

    steps, assumptions, title = (), (), ""

    def __init__(self, verdict: Any) -> None:
        self.verdict, self.lines, self.given = verdict, (verdict.claim,), verdict.assumptions
        self.definitions: dict = {}

    def verify(self, **options: Any) -> Any:
        return self.verdict


def as_derivation(source: Any) -> Any:
    """The source if it is a derivation or the verdict on a claim, else None. This package knows them by duck type."""
    if all(hasattr(source, name) for name in ("lines", "steps", "definitions", "given")):
        return source
    return _Stated(source) if hasattr(source, "status") and getattr(source, "claim", None) is not None else None


class TypesetDerivation:
    """The pieces of a derivation in LaTeX, with one set of names. `conditions` are those of its verdict."""

    def __init__(self, derivation: Any, style: Style, conditions: Sequence[Any] = ()) -> None:
        self.derivation, self.style = derivation, style
        known = [*(formula.expr for formula in derivation.given), *derivation.assumptions]
        names = {
            derivation.unfold(value).expr: name for name, value in derivation.definitions.items() if name.is_Symbol
        }
        needs = {need: need.statement.xreplace(names) for need in conditions if _is_comparison(need.statement)}
        formulas = [*derivation.lines, *derivation.given, *needs.values()]
        typeset = Typesetter(formulas, style, known, derivation.definitions)
        self.lines = [typeset(line) for line in derivation.lines]
        self.assumptions = typeset.conditions(derivation.given)
        # Each condition in LaTeX, if it is a comparison.
        self.needs = {need: ", ".join(typeset.conditions([statement])) for need, statement in needs.items()}
        self.where = [Row(*sentence) for sentence in typeset.where(distributions=True)]

    @property
    def chain(self) -> list[Row]:
        first, *rest = self.lines
        rows = [
            Row("", f"{RELATIONS[step.relation]} {line}", step.reason, re.sub(r"[^A-Za-z0-9:._/+-]", "-", step.label))
            for step, line in zip(self.derivation.steps, rest, strict=True)
        ]
        return [replace(rows[0], left=first), *rows[1:]] if rows else [Row("", first)]

    @property
    def claim(self) -> Row:
        """The first line against the last."""
        if not self.lines[2:]:
            return replace(self.chain[0], reason="")
        return Row(self.lines[0], f"{RELATIONS[self.derivation.relation]} {self.lines[-1]}")

    def display(self, rows: Sequence[Row], end: str = "") -> str:
        """The rows and the "where" clause after them, ending in the punctuation `end`."""
        if not self.where:
            return align(punctuated(rows, end), self.style.width)
        blocks = (punctuated(rows, "," if end else ""), punctuated(self.where, end, between=","))
        return "\nwhere\n".join(align(block, self.style.width) for block in blocks)


def _is_comparison(statement: sp.Basic | None) -> bool:
    """The checker says that a value exists as a = a, which is no way to print it."""
    return statement is not None and not (isinstance(statement, sp.Eq) and statement.lhs == statement.rhs)


def punctuated(rows: Sequence[Row], end: str, between: str = "") -> list[Row]:
    """The rows with `between` after each, and `end` after the last."""
    marks = [between] * (len(rows) - 1) + [end]
    return [replace(row, right=row.right + mark) for row, mark in zip(rows, marks, strict=True)]
