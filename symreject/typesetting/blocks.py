"""Rows of displayed mathematics, broken to the page."""

from collections.abc import Sequence
from dataclasses import dataclass

from symreject.typesetting.lines import broken, fits, text_width, width
from symreject.typesetting.text import escaped
from symreject.typesetting.typesetter import finished

_INDENT = 20.0
# How a line that holds only a reason starts.
_REASON = r"&\qquad\qquad \text{"
# An equation number, and the gap before it or before a reason.
_NUMBER, _GAP = 35.0, 25.0


@dataclass(frozen=True)
class Row:
    """`left`, then the column of alignment, then `right`, which starts with its relation sign."""

    left: str
    right: str
    reason: str = ""
    label: str = ""


def on_lines(rows: Sequence[Row], room: float) -> str:
    """The rows for use inside mathematics, with no environment around one that fits on a line."""
    line = f"{rows[0].left} {rows[0].right}".strip()
    return finished(line) if len(rows) == 1 and fits(line, room) else aligned(rows, room)


def aligned(rows: Sequence[Row], room: float) -> str:
    """The rows for use inside mathematics."""
    body = " \\\\\n".join(line for row in _laid_out(rows, room) for line in row)
    return f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"


def align(rows: Sequence[Row], room: float) -> str:
    """The rows as a display. Those with a label are numbered."""
    is_numbered = any(row.label for row in rows)
    lines = []
    for row, own in zip(rows, _laid_out(rows, room - _NUMBER * is_numbered), strict=True):
        last = max(i for i, line in enumerate(own) if not line.startswith(_REASON))
        marks = [r" \notag" * is_numbered] * len(own)
        marks[last] = rf" \label{{{row.label}}}" if row.label else marks[last]
        lines += [line + mark for line, mark in zip(own, marks, strict=True)]
    name, body = "align" if is_numbered else "align*", " \\\\\n".join(lines)
    # No page may break between a step and its reason.
    body = body.replace(f"\\\\\n{_REASON}", f"\\\\*\n{_REASON}")
    return f"\\begin{{{name}}}\n{body}\n\\end{{{name}}}"


def _laid_out(rows: Sequence[Row], room: float) -> list[list[str]]:
    """The lines of each row. Left sides get a column of their own if that leaves the rest enough room."""
    column = max(width(row.left) for row in rows)
    lines = [_continued(row.left, row.right, room - column) for row in rows]
    if not column and not any(row.reason for row in rows):
        return [[finished(line) for line in own] for own in lines]
    widest = max(width(line.partition("&")[2]) for own in lines for line in own)
    is_broken = any(len(own) > 1 for own in lines)
    if column + widest > room or (is_broken and column > room / 4):
        column, lines = 0.0, [_stacked(row, room, r"\quad " * bool(rows[0].left)) for row in rows]
        widest = max(width(line) for own in lines for line in own)
    beside = column + widest + _GAP + max(text_width(f"({row.reason})") for row in rows) <= room
    for row, own in zip(rows, lines, strict=True):
        if row.reason and beside:
            own[-1] += rf" && \text{{({escaped(row.reason)})}}"
        elif row.reason:
            own += [f"{_REASON}{escaped(line)}}}" for line in _wrapped(f"({row.reason})", room - column - 2 * _INDENT)]
    return [[finished(line) for line in own] for own in lines]


def _continued(left: str, right: str, room: float, indent: str = "") -> list[str]:
    first, *rest = broken(right, room - _INDENT / 2 * bool(indent), _INDENT)
    return [f"{left} &{indent}{first}".lstrip(), *(rf"&{indent}\qquad {line}" for line in rest)]


def _stacked(row: Row, room: float, indent: str) -> list[str]:
    if row.left and width(f"{row.left} {row.right}") <= room / 2:
        return [f"&{row.left} {row.right}"]
    above = _continued("", row.left, room) if row.left else []
    return above + (_continued("", row.right, room, indent) if row.right else [])


def _wrapped(words: str, room: float) -> list[str]:
    lines = [""]
    for word in words.split():
        if lines[-1] and text_width(f"{lines[-1]} {word}") > room:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
    return lines
