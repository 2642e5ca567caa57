"""From the verdicts on derivations and documents to plain `results`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from symreject.checker.verdict import Comparison, CrossCheck, Verdict
from symreject.formula.reading import Formula
from symreject.formula.trees import shown
from symreject.report.results import Check, Claim, Point, Result, Side, Step
from symreject.typesetting.blocks import Row, on_lines
from symreject.typesetting.derivations import TypesetDerivation
from symreject.typesetting.setting import Setting
from symreject.typesetting.survey import Survey
from symreject.typesetting.typesetter import Style, Typesetter

if TYPE_CHECKING:
    from symreject.derivation.chain import Derivation
    from symreject.documents.results import DocumentResult, DocumentStep

# The room for formulas on the page, in LaTeX's points.
PAGE_STYLE = Style(width=480.0)
_LONGEST_TEXT = 2000


def of_derivation(name: str, derivation: "Derivation", verdict: Verdict, style: Style | None = None) -> Claim:
    """A derivation with its verdict, typeset as well if a `style` is given."""
    lines = [*map(_text, derivation.lines)]
    steps = [
        replace(
            _step(found, f"{step.relation} {line}", {"previous line": before, "this line": line}),
            file=_near(step.file or ""),
            line=step.line or 0,
            remark=step.reason,
        )
        for step, found, before, line in zip(derivation.steps, verdict.steps, lines, lines[1:], strict=False)
    ]
    claim = replace(_claim(name, verdict, steps), title=derivation.title)
    if style is not None:
        typeset = TypesetDerivation(derivation, style)
        steps = [
            replace(step, latex=on_lines([Row("", row.right)], style.width))
            for step, row in zip(steps, typeset.steps, strict=True)
        ]
        claim = replace(claim, steps=steps, first_line=on_lines([Row("", typeset.lines[0])], style.width))
        claim = _with_setting(claim, typeset.assumptions, typeset.where, style)
    if steps and verdict.status == "refuted" and all(step.status != "refuted" for step in steps):
        ends = _step(verdict, "the first line against the last", {"first line": lines[0], "last line": lines[-1]})
        return replace(claim, steps=[*steps, replace(ends, file=steps[-1].file, line=steps[-1].line)])
    return claim


def of_verdict(name: str, verdict: Verdict, style: Style | None = None) -> Claim:
    """A verdict that stands alone: on one claim, or on a derivation that has no name of its own."""
    parts = verdict.steps or [verdict]
    if verdict.status == "refuted" and all(part.status != "refuted" for part in parts):
        parts = [*parts, verdict]
    steps = [_step(part, _text(part.claim) if part.claim else "") for part in parts]
    if style is None or any(part.claim is None for part in parts):
        return _claim(name, verdict, steps)
    claims = [part.claim for part in parts]
    setting = Setting(claims, verdict.assumptions)
    typeset = Typesetter([*claims, *setting.formulas], style)
    steps = [
        replace(step, latex=on_lines([Row("", typeset(part.claim))], style.width))
        for step, part in zip(steps, parts, strict=True)
    ]
    assumptions, laws = setting.assumptions(typeset), setting.laws(typeset)
    where = [Row(*sentence) for sentence in (*typeset.where(), *laws)]
    return _with_setting(_claim(name, verdict, steps), assumptions, where, style)


def of_document(document: "DocumentResult") -> Result:
    """A manuscript, as one claim."""
    claim = Claim(document.path, document.status, [*map(_document_step, document.steps)])
    return Result(document.path, [claim], notes=list(document.notes), sources=document.sources)


def _text(formula: Formula) -> str:
    if formula.text is None and Survey([]).size(formula.expr) > _LONGEST_TEXT:
        return "(a long formula)"
    return formula.text or shown(formula.expr)


def _claim(name: str, verdict: Verdict, steps: list[Step]) -> Claim:
    return Claim(
        name,
        verdict.status,
        steps,
        reason=verdict.reason,
        conditions=[*map(str, verdict.conditions)],
        rules=list(verdict.rules),
        checks=[*map(_check, verdict.cross_checks)],
    )


def _with_setting(claim: Claim, assumptions: list[str], where: list[Row], style: Style) -> Claim:
    return replace(
        claim,
        assumptions=[on_lines([Row("", assumption)], style.width) for assumption in assumptions],
        where=[on_lines([row], style.width) for row in where],
    )


def _step(verdict: Verdict, text: str, sides: dict[str, str] | None = None) -> Step:
    named = (sides or {"left side": "", "right side": ""}).items()
    point = verdict.counterexample
    return Step(
        _near(verdict.file or ""),
        verdict.line or 0,
        verdict.status,
        text,
        reason=verdict.reason,
        conditions=[*map(str, verdict.conditions)],
        rules=list(verdict.rules),
        counterexample=None if point is None else {str(name): str(value) for name, value in point.items()},
        sides=[Side(*side, value) for side, value in zip(named, verdict.sides or (), strict=False)],
        mend="" if verdict.mend is None else f"It holds if {shown(verdict.mend)}.",
    )


def _document_step(step: "DocumentStep") -> Step:
    # The checker's verdict is on one reading, and counts only where the document's own agrees with it.
    verdict = step.verdict if step.verdict is not None and step.verdict.status == step.status else Verdict("undecided")
    return replace(
        _step(verdict, step.source),
        file=step.file,
        line=step.line,
        status=step.status,
        latex=_with_growing_brackets(step.source),
        reason=step.reason,
        counterexample=step.counterexample,
        mend=step.mend or "",
        reading=step.reading,
        uses=list(step.uses),
    )


def _with_growing_brackets(latex: str) -> str:
    """The reader of documents drops the sizes that the author gave to brackets."""
    return re.sub(r"(?<!left)\(((?:[^()\[\]]|\([^()]*\))*)\)", _grown, latex)


def _grown(pair: re.Match) -> str:
    return rf"\left({pair[1]}\right)" if r"\frac" in pair[1] and pair[1].count("{") == pair[1].count("}") else pair[0]


def _check(check: CrossCheck) -> Check:
    return Check(check.method, [*map(_point, check.comparisons)], _point(check.failure) if check.failure else None)


def _point(comparison: Comparison) -> Point:
    at = ", ".join(f"{name} = {value:.6g}" for name, value in comparison.point.items())
    return Point(at, float(comparison.value), float(comparison.estimate), float(comparison.tolerance))


def _near(file: str) -> str:
    """The path from the current folder, if the file is in it."""
    path = Path(file)
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else file
