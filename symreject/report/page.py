"""Results as one HTML file, which loads nothing and runs no script. Mathematics is MathML."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import jinja2
from markupsafe import Markup
from math_core import LatexError, LatexToMathML

from symreject.report.results import Point, Result, Step, by_kind, counted, tally
from symreject.report.terminal import summary
from symreject.typesetting.prose import segments
from symreject.typesetting.typesetter import UNBROKEN, finished

# Steps this close in a manuscript are shown together, with this many lines before and after them.
_NEAR_LINES, _CONTEXT_LINES = 3, 2
# A cross-check is plotted up to this many tolerances from the result.
_PLOTTED_TOLERANCES = 1.9


class Passage(NamedTuple):
    """Numbered lines of a manuscript: those that lead up to some steps, and those that hold them."""

    file: str
    before: list[tuple[int, str]]
    lines: list[tuple[int, str]]
    steps: list[Step]


def page(results: Sequence[Result], errors: Mapping[str, str]) -> str:
    """The whole report."""
    converter = LatexToMathML(allow_unreliable_rendering=True)

    def mathml(latex: str, style: str = r"\displaystyle ") -> Markup:
        try:
            return Markup(converter.convert_with_local_state(style + latex, displaystyle=False))
        except LatexError:
            return Markup("<code>{}</code>").format(latex)

    def prose(sentence: str) -> Markup:
        return Markup("").join(
            mathml(finished(text), "") if is_formula else text for is_formula, text in segments(sentence, UNBROKEN)
        )

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("symreject.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"mathml": mathml, "prose": prose, "by_kind": by_kind}
    templates.filters |= {"counted": counted, "tally": tally, "miss": _miss, "passages": _passages}
    return templates.get_template("report.html").render(results=results, errors=errors, summary=summary(results))


def _miss(point: Point) -> float:
    """How far the estimate is from the result, in tolerances."""
    gap = point.estimate - point.value
    miss = gap / point.tolerance if point.tolerance > 0 else math.copysign(math.inf, gap) if gap else 0.0
    return _PLOTTED_TOLERANCES if math.isnan(miss) else max(-_PLOTTED_TOLERANCES, min(_PLOTTED_TOLERANCES, miss))


def _passages(result: Result) -> Iterator[Passage]:
    groups: list[list[Step]] = []
    for step in result.steps:
        if groups and groups[-1][-1].file == step.file and 0 <= step.line - groups[-1][-1].line <= _NEAR_LINES:
            groups[-1].append(step)
        else:
            groups.append([step])
    numbered = {file: list(enumerate(text.split("\n"), 1)) for file, text in result.sources.items()}
    shown = dict.fromkeys(numbered, 0)
    for steps in groups:
        file, first = steps[0].file, steps[0].line - 1
        start, end = max(first - _CONTEXT_LINES, min(shown[file], first)), steps[-1].line + _CONTEXT_LINES
        yield Passage(file, numbered[file][shown[file] : start], numbered[file][start:end], steps)
        shown[file] = end
