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
        needs: dict[str, list[sp.Basic]] = {}
        for need in filter(is_comparison, conditions):
            needs.setdefault(need.kind, []).append(need.statement.xreplace(names))
        formulas = [*derivation.lines, *derivation.given, *(need for kind in needs.values() for need in kind)]
        typeset = Typesetter(formulas, style, known, derivation.definitions)
        self.lines = [typeset(line) for line in derivation.lines]
        self.assumptions = typeset.conditions(derivation.given)
        # The conditions that are comparisons, by kind.
        self.needs = {kind: typeset.conditions(statements) for kind, statements in needs.items()}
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


def is_comparison(condition: Any) -> bool:
    """Whether a condition has a statement to print. The checker's a = a, for "a exists", is none."""
    statement = condition.statement
    return statement is not None and not (isinstance(statement, sp.Eq) and statement.lhs == statement.rhs)


def punctuated(rows: Sequence[Row], end: str, between: str = "") -> list[Row]:
    """The rows with `between` after each, and `end` after the last."""
    marks = [between] * (len(rows) - 1) + [end]
    return [replace(row, right=row.right + mark) for row, mark in zip(rows, marks, strict=True)]
