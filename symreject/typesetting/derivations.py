"""A derivation as rows of an `align` block."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symreject.formula.trees import substitute, subterms
from symreject.typesetting.blocks import Row, align
from symreject.typesetting.printer import RELATIONS
from symreject.typesetting.setting import Setting
from symreject.typesetting.survey import Survey
from symreject.typesetting.typesetter import Style, Typesetter

_SHORT = 12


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
    if hasattr(source, "steps") and all(hasattr(source, name) for name in ("lines", "definitions", "given")):
        return source
    return _Stated(source) if hasattr(source, "status") and getattr(source, "claim", None) is not None else None


class TypesetDerivation:
    """The pieces of a derivation in LaTeX, with one set of names. `conditions` are those of its verdict.

    Without `assuming` the assumptions are left out, and with them the names that only they need.
    """

    def __init__(self, derivation: Any, style: Style, conditions: Sequence[Any] = (), *, assuming: bool = True) -> None:
        self.derivation, self.style = derivation, style
        known = [*(formula.expr for formula in derivation.given), *derivation.assumptions]
        names: dict[sp.Basic, sp.Symbol] = {}
        definitions = {}
        for name, value in derivation.definitions.items():
            definitions[name] = value if value.form else replace(value, expr=_in_terms_of(names, value.expr))
            if name.is_Symbol and value.expr.args:
                names = {derivation.unfold(value).expr: name, definitions[name].expr: name} | names
        needs: dict[str, list[sp.Basic]] = {}
        for need in filter(is_comparison, conditions):
            needs.setdefault(need.kind, []).append(_in_terms_of(names, need.statement))
        setting = Setting([*derivation.lines, *derivation.definitions.values()], derivation.given)
        formulas = [*derivation.lines, *setting.formulas, *(need for kind in needs.values() for need in kind)]
        typeset = Typesetter(formulas, style, known, definitions)
        self.lines = [typeset(line) for line in derivation.lines]
        self.assumptions = setting.assumptions(typeset) if assuming else []
        self._laws = [Row(*law) for law in setting.laws(typeset)]
        # The conditions that are comparisons and not assumed already, by kind.
        printed = {kind: typeset.conditions(statements) for kind, statements in needs.items()}
        self.needs = {kind: [need for need in own if need not in self.assumptions] for kind, own in printed.items()}
        self.where = [*(Row(*sentence) for sentence in typeset.where(distributions=True)), *self._laws]

    @property
    def steps(self) -> list[Row]:
        """A row for each step."""
        return [
            Row("", f"{RELATIONS[step.relation]} {line}", step.reason, re.sub(r"[^A-Za-z0-9:._/+-]", "-", step.label))
            for step, line in zip(self.derivation.steps, self.lines[1:], strict=True)
        ]

    @property
    def chain(self) -> list[Row]:
        """The first line and the steps, less any that only restates the line before it in the very same letters."""
        if not self.derivation.steps:
            return [Row("", self.lines[0])]
        first, *rest = self.steps
        pairs = zip(rest, self.lines[1:], strict=False)
        return [replace(first, left=self.lines[0]), *(row for row, line in pairs if row != Row("", f"= {line}"))]

    @property
    def claim(self) -> Row:
        """The first line against the last."""
        if not self.chain[1:]:
            return replace(self.chain[0], reason="")
        return Row(self.lines[0], f"{RELATIONS[self.derivation.relation]} {self.lines[-1]}")

    def needed_by(self, text: str) -> list[Row]:
        """The part of the "where" clause that some LaTeX depends on. In doubt a name counts as needed."""
        needed = list(self._laws)
        text = " ".join([text, *(row.right for row in needed)])
        while found := [row for row in self.where if row not in needed and _mentions(text, row.left)]:
            needed += found
            text = " ".join(row.right for row in found)
        return [row for row in self.where if row in needed]

    def display(self, rows: Sequence[Row], where: Sequence[Row], end: str = "") -> str:
        """The rows and a "where" clause after them, ending in the punctuation `end`."""
        if not where:
            return align(punctuated(rows, end), self.style.width)
        blocks = (punctuated(rows, "," if end else ""), punctuated(where, end, between=","))
        return "\nwhere\n".join(align(block, self.style.width) for block in blocks)


def _mentions(text: str, names: str) -> bool:
    heads = (re.escape(name.partition("(")[0]) for name in names.split(", "))
    return any(
        re.search(rf"(?<![A-Za-z\\]){head}(?![A-Za-z_])" if head[:1].isalpha() else head, text) for head in heads
    )


def _in_terms_of(names: dict[sp.Basic, sp.Symbol], expr: sp.Basic) -> sp.Basic:
    """With the names for the parts that have one. A short formula is no clearer for being another's synonym."""
    if expr in names and Survey([]).size(expr) <= _SHORT:
        return expr
    # A part may match only once those within it have their names.
    while (shorter := substitute(expr, {part: names[part] for part in subterms(expr) if part in names})) != expr:
        expr = shorter
    return expr


def is_comparison(condition: Any) -> bool:
    """Whether a condition has a statement to print. The checker's a = a, for "a exists", is none."""
    statement = condition.statement
    return statement is not None and not (isinstance(statement, sp.Eq) and statement.lhs == statement.rhs)


def punctuated(rows: Sequence[Row], end: str, between: str = "") -> list[Row]:
    """The rows with `between` after each, and `end` after the last."""
    marks = [between] * (len(rows) - 1) + [end]
    return [replace(row, right=row.right + mark) for row, mark in zip(rows, marks, strict=True)]
