"""A derivation as an `align` block, or as a proposition with its proof."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from symreject.typesetting.blocks import Row, align
from symreject.typesetting.lines import fits
from symreject.typesetting.printer import RELATIONS
from symreject.typesetting.text import escaped
from symreject.typesetting.typesetter import Style, Typesetter, finished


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
    """The pieces of a derivation in LaTeX, with one set of names."""

    def __init__(self, derivation: Any, style: Style) -> None:
        self.derivation, self.style = derivation, style
        known = [*(formula.expr for formula in derivation.given), *derivation.assumptions]
        typeset = Typesetter([*derivation.lines, *derivation.given], style, known, derivation.definitions)
        self.lines = [typeset(line) for line in derivation.lines]
        self.assumptions = typeset.conditions(derivation.given)
        self.where = [Row(*sentence) for sentence in typeset.where(distributions=True)]

    @property
    def chain(self) -> list[Row]:
        first, *rest = self.lines
        rows = [
            Row("", f"{RELATIONS[step.relation]} {line}", step.reason, re.sub(r"[^A-Za-z0-9:._/+-]", "-", step.label))
            for step, line in zip(self.derivation.steps, rest, strict=True)
        ]
        return [replace(rows[0], left=first), *rows[1:]] if rows else [Row(first, "")]

    @property
    def claim(self) -> Row:
        """The first line against the last."""
        if not self.lines[2:]:
            return replace(self.chain[0], reason="")
        return Row(self.lines[0], f"{RELATIONS[self.derivation.relation]} {self.lines[-1]}")

    def as_align(self) -> str:
        return self._with_where(self.chain, end="")

    def as_proposition(self) -> str:
        """The statement with all that it needs, then the steps. What is not proved is called a claim."""
        verdict = self.derivation.verify(cross_check=False)
        kind = "proposition" if verdict else "claim"
        title = f"[{{{escaped(self.derivation.title)}}}]" if self.derivation.title else ""
        lines = [
            rf"\begin{{{kind}}}{title}",
            *self._hypotheses(verdict.conditions, "We have" if verdict else "It is claimed that"),
        ]
        lines += [self._with_where([self.claim], end="."), rf"\end{{{kind}}}"]
        steps = [align(_punctuated(self.chain, "."), self.style.width)] if self.derivation.steps[1:] else []
        if not verdict:
            return "\n".join(
                [*lines, rf"\noindent\textbf{{Not proved: {verdict.status}.}} {escaped(verdict.reason)}", *steps]
            )
        reasons = [
            f"{escaped(step.reason[:1].upper() + step.reason[1:])}." for step in self.derivation.steps if step.reason
        ]
        argument = ["Step by step,", *steps] if steps else reasons
        citing = f", citing {escaped(_enumerated(verdict.rules))}" if verdict.rules else ""
        checked = f"This was checked exactly{citing}."
        return "\n".join([*lines, r"\begin{proof}", *argument, checked, r"\end{proof}"])

    def _hypotheses(self, conditions: Sequence[Any], opening: str) -> list[str]:
        sentences = []
        if all(fits(assumption, self.style.width / 2) for assumption in self.assumptions):
            if self.assumptions:
                sentences.append(f"Assume {_enumerated([f'${finished(a)}$' for a in self.assumptions])}.")
        else:
            rows = [Row("", assumption) for assumption in self.assumptions]
            sentences += ["Assume", align(_punctuated(rows, ".", between=","), self.style.width)]
        if conditions:
            sentences.append(f"Suppose that {_enumerated([escaped(str(c)) for c in conditions], '; ')}.")
        return [*sentences, "Then" if sentences else opening]

    def _with_where(self, rows: list[Row], *, end: str) -> str:
        if not self.where:
            return align(_punctuated(rows, end), self.style.width)
        blocks = (_punctuated(rows, "," if end else ""), _punctuated(self.where, end, between=","))
        return "\nwhere\n".join(align(block, self.style.width) for block in blocks)


def _punctuated(rows: Sequence[Row], end: str, between: str = "") -> list[Row]:
    marks = [between] * (len(rows) - 1) + [end]
    return [
        replace(row, right=row.right + mark) if row.right else replace(row, left=row.left + mark)
        for row, mark in zip(rows, marks, strict=True)
    ]


def _enumerated(items: Sequence[str], separator: str = ", ") -> str:
    return " and ".join(filter(None, [separator.join(items[:-1]), items[-1]]))
