"""How wide LaTeX will set a formula, and where to break one that is too wide.

Widths are in points, for Computer Modern at 10 pt, and err on the wide side.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

# The printer puts this between factors, so that a line may break there.
TIMES = "\N{INVISIBLE TIMES}"

_TOKEN = re.compile(r"\\(?:begin|end)\{[a-z]+\}|\\[A-Za-z]+|\\.|.", re.DOTALL)
_COMMAND = re.compile(r"\\(?:text\{[^{}\\]*\}|(?:begin|end)\{[a-z]+\}|[A-Za-z]+|.)", re.DOTALL)
_RELATIONS = {"=", "<", ">", r"\le", r"\ge", r"\ne", r"\to"}
_NESTING = {"{": 1, "}": -1, r"\left": 1, r"\right": -1}
_BRACKETS = {"(": 1, "[": 1, r"\{": 1, ")": -1, "]": -1, r"\}": -1}
_ARROWS = {r"\implies", r"\iff"}
_SIZES = {"l": 3.4, "i": 3.6, "t": 3.7, "c": 4.4, "e": 4.7, "s": 4.7, "r": 4.8, "z": 5.1, "b": 4.4, "f": 6.0}
_SIZES |= {"m": 8.8, "w": 7.5, "n": 6.1, "M": 10.8, "W": 10.9, "N": 9.2, "X": 9.1, "H": 9.2, "K": 9.3}
_SIZES |= dict.fromkeys("0123456789/", 5.0) | dict.fromkeys("()", 3.9) | dict.fromkeys("[]|.!'", 2.9)
_SIZES |= dict.fromkeys(_RELATIONS, 13.4) | dict.fromkeys(_ARROWS, 31.0) | {",": 4.5, r"\to": 15.6}
_SIZES |= dict.fromkeys(("+", "-", r"\times"), 12.3) | {r"\cdot": 7.3, r"\infty": 10.0, r"\sqrt": 10.0}
_SIZES |= dict.fromkeys((r"\left", r"\right", r"\biggl", r"\biggr"), 4.9) | {r"\bigl": 1.5, r"\bigr": 1.5}
_SIZES |= {r"\,": 1.7, r"\;": 2.8, r"\ ": 3.4, r"\quad": 10.0, r"\qquad": 20.0, r"\{": 5.0, r"\}": 5.0}
_SIZES |= {r"\int": 11.7, r"\sum": 16.2, r"\prod": 14.5, r"\operatorname": 1.7}
_SIZES |= dict.fromkeys((" ", TIMES, "$", "&", r"\mathrm", r"\mathbf", r"\hat", r"\bar", r"\tilde"), 0.0)
_SIZES |= {rf"\{word}": 4.9 * len(word) + 1.7 for word in ("log", "ln", "exp", "sin", "cos", "tan", "det")}
_SIZES |= {rf"\{word}": 21.0 for word in ("min", "max", "lim", "sinh", "cosh", "tanh", "coth")}
_SIZES |= {rf"\arc{word}": 30.0 for word in ("sin", "cos", "tan")}
_SIZES |= {r"\frac": 2.4, r"\binom": 15.0, "{": 0.0, "}": 0.0, "_": 0.5, "^": 0.5}
# Signs have no space around them in a script.
_IN_SCRIPT = 7.8
_SCRIPT_SCALE = 0.8
_WIDEST_CHARACTER = 13.4
# What a table adds to its cells and the gaps between them, at most.
_AROUND_TABLE = 25.0
# About the width of + (1 - p).
_ALWAYS_SHORT = 50.0


@lru_cache(maxsize=1024)
def width(latex: str) -> float:
    """The width of a formula in display style."""
    return _row(iter(_TOKEN.findall(latex)), "", script=False)


def text_width(words: str) -> float:
    """The width of words in text mode."""
    return sum(7.8 if c.isupper() or c in "mw" else 3.6 if c in " fijlrt.,()" else 5.3 for c in words)


def fits(latex: str, room: float) -> bool:
    """Whether the formula is at most `room` wide."""
    return len(latex) * _WIDEST_CHARACTER <= room or _flat_width(latex) <= room or width(latex) <= room


def fit_in_columns(columns: Sequence[Sequence[str]], room: float) -> bool:
    """Whether the widest cells of the columns are at most `room` wide together."""
    return any(sum(max(map(size, column)) for column in columns) <= room for size in (_flat_width, width))


def _flat_width(latex: str) -> float:
    """The width with all on one level, which is quick to add up and no less than the truth."""
    return sum(latex.encode().translate(_TENTHS)) / 10 + sum(map(_beyond_its_bytes, _COMMAND.findall(latex)))


@lru_cache(maxsize=1024)
def _beyond_its_bytes(command: str) -> float:
    size = math.inf if command == r"\text" else _AROUND_TABLE if command.startswith(r"\begin") else width(command)
    return size - sum(command.encode().translate(_TENTHS)) / 10


@lru_cache(maxsize=1024)
def _size(token: str) -> float:
    return _SIZES.get(token, 8.4 if token.lstrip("\\")[:1].isupper() else 6.5 if len(token) > 1 else 5.8)


# The size of each byte, in tenths of a point. An & stands for the gap between two columns.
_TENTHS = bytes(100 if byte == ord("&") else round(10 * _size(chr(byte))) for byte in range(128)) + bytes(128)
# Those that are as wide wherever they stand, and take no argument.
_PLAIN = {chr(byte): _size(chr(byte)) for byte in range(128) if chr(byte) not in "_^{}+-= "}


def _row(tokens: Iterator[str], closing: str, *, script: bool) -> float:
    total = last_script = 0.0
    for token in tokens:
        if token in _PLAIN:
            total, last_script = total + _PLAIN[token], 0.0
        elif token == closing:
            break
        elif token in "_^":
            # A subscript and a superscript share their room.
            size = _SCRIPT_SCALE * _item(next(tokens, ""), tokens, script=True) + _SIZES[token]
            if size > last_script:
                total += size - last_script
            last_script = size
        elif token != " ":
            total, last_script = total + _item(token, tokens, script=script), 0.0
    return total


def _item(token: str, tokens: Iterator[str], *, script: bool) -> float:
    if token == "{":
        return _row(tokens, "}", script=script)
    if len(token) == 1:
        return _IN_SCRIPT if script and token in "+-=" else _size(token)
    if token in (r"\frac", r"\binom"):
        above, below = _item(next(tokens, ""), tokens, script=script), _item(next(tokens, ""), tokens, script=script)
        return max(above, below) + _size(token)
    if token == r"\text":
        return _words(tokens)
    return _table(tokens, token.replace("begin", "end", 1)) if token.startswith(r"\begin") else _size(token)


def _words(tokens: Iterator[str]) -> float:
    total, depth = 0.0, 0
    for token in tokens:
        depth += (token == "{") - (token == "}")
        if not depth:
            break
        total += 0 if token in "{}$" else text_width(token) if len(token) == 1 else 8.4
    return total


def _table(tokens: Iterator[str], closing: str) -> float:
    columns: dict[int, float] = {}
    column, cell = 0, []
    for token in tokens:
        if token.startswith(r"\begin"):
            cell += [" "] + ["0"] * int(_item(token, tokens, script=False) / _SIZES["0"] + 1)
        elif token in ("&", r"\\", closing):
            columns[column] = max(columns.get(column, 0), _row(iter(cell), "", script=False))
            column, cell = (column + 1) * (token == "&"), []
            if token == closing:
                break
        else:
            cell.append(token)
    return sum(columns.values()) + 10 * len(columns) + 10


class _Piece(NamedTuple):
    """A stretch between two places where a line may break."""

    latex: str
    width: float
    # What it costs to start a line with this piece.
    penalty: float
    # Whether it starts inside a product or a bracket.
    is_inner: bool


def broken(latex: str, room: float, indent: float = 20.0) -> list[str]:
    """The formula in lines of at most `room`, less `indent` after the first, as far as it can be broken."""
    if fits(latex, room):
        return [latex]
    pieces = _joined(_pieces(latex), max(room / 4, _ALWAYS_SHORT))
    # The cheapest way to set the first n pieces, and the piece with which its last line starts.
    best = [(0.0, 0)]
    for end in range(1, len(pieces) + 1):
        options: list[tuple[float, int]] = []
        used = 0.0
        for start in reversed(range(end)):
            used += pieces[start].width
            opening = (indent + _SIZES[r"\times"] * pieces[start].latex.startswith(TIMES)) if start else 0
            slack = room - used - opening
            if slack >= 0 or not options:
                ragged = (slack / room) ** 2 * (1 if end == len(pieces) else 2)
                options.append((best[start][0] + pieces[start].penalty + 3 + ragged, start))
            if used > room:
                break
        best.append(min(options))
    lines, end = [], len(pieces)
    while end:
        start = best[end][1]
        line = "".join(piece.latex for piece in pieces[start:end]).strip(" ")
        lines.append(r"\times " + line[1:].removeprefix(r"\,").lstrip() if line[0] == TIMES else line)
        end = start
    return lines[::-1]


def _joined(pieces: Iterator[_Piece], short: float) -> list[_Piece]:
    """A short product or bracket is never worth breaking."""
    kept = [next(pieces)]
    for piece in pieces:
        if piece.is_inner and kept[-1].width + piece.width <= short:
            kept[-1] = kept[-1]._replace(latex=kept[-1].latex + piece.latex, width=kept[-1].width + piece.width)
        else:
            kept.append(piece)
    return kept


def _pieces(latex: str) -> Iterator[_Piece]:
    """Lines break outside braces, at best outside brackets too, and before the sign that binds least."""
    tokens = _TOKEN.findall(latex)
    start = sealed = depth = 0
    penalty, is_inner = 0.0, False
    for i, token in enumerate(tokens):
        if token.isalnum():
            continue
        if token in _NESTING or token.startswith((r"\begin", r"\end")):
            sealed += _NESTING.get(token, 1 if "begin" in token else -1)
        depth += _BRACKETS.get(token, 0)
        cost = None if sealed or not i else _cost_of_break(tokens[i - 1], token)
        if cost is not None:
            piece = "".join(tokens[start:i])
            yield _Piece(piece, width(piece), penalty, is_inner)
            start, penalty, is_inner = i, cost + 4 * depth, depth > 0 or token == TIMES
    piece = "".join(tokens[start:])
    yield _Piece(piece, width(piece), penalty, is_inner)


def _cost_of_break(before: str, token: str) -> float | None:
    if token == TIMES:
        return 4
    if before == "," and token == " ":
        return 1
    if before != " ":
        return None
    return 0 if token in _ARROWS or token == r"\text" else 1 if token in _RELATIONS else 2 if token in "+-" else None
