"""Numbers as people and spreadsheets write them: decimal commas, grouped thousands, percentages."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from symreject.errors import InputError
from symreject.scores.arguments import Floats

_SPACES = r"\s\x{a0}\x{202f}\x{2009}"
_TIDYING = [
    (rf"^[{_SPACES}\x{{200b}}\x{{feff}}']+|[{_SPACES}\x{{200b}}]+$", ""),
    (r"[−–]", "-"),
    (r"^\((.*)\)$", r"-\1"),
    (r"∞", "inf"),
    (rf"[{_SPACES}]*%$", "e-2"),
]
# 1,234 and 1.234 are numbers under either decimal mark, and different ones.
_AMBIGUOUS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}(e-2)?$"


def _grammar(mark: str) -> str:
    group = rf"[{'.' if mark == ',' else ','}'’{_SPACES}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    return rf"(?i)^[+-]?(({whole}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?|inf|infinity)$"


def as_array(column: Any) -> NDArray[Any]:
    """Arrow's numbers, of which none is null, for NumPy. Arrow's own `to_numpy` would import pandas, slowly."""
    return np.from_dlpack(column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column)


def _first(flags: Any) -> int | None:
    index = pc.index(flags, True).as_py()
    return None if index < 0 else index


def read_numbers(cells: Any, place: Callable[[int], str], decimal: str | None, usual: str | None) -> Floats:
    """The numbers in a column of text, which must all use one decimal mark.

    That is `decimal` if given, and otherwise what the cells show. If they leave it open and it matters,
    only a `usual` point is assumed.
    """
    plain = _plain_numbers(cells) if decimal == "." or (decimal is None and usual == ".") else None
    if plain is not None:
        return plain
    # Only full-width digits are normalised: NFKC would also turn 10² into 102.
    text = pc.if_else(pc.match_substring_regex(cells, "^[％＋-９]+$"), pc.utf8_normalize(cells, "NFKC"), cells)
    for pattern, replacement in _TIDYING:
        text = pc.replace_substring_regex(text, pattern, replacement)
    misfits = {mark: pc.invert(pc.match_substring_regex(text, _grammar(mark))) for mark in decimal or ".,"}

    def shown(index: int) -> str:
        return f"{place(index)}: {cells[index].as_py()!r:.60}"

    firsts = {mark: _first(flags) for mark, flags in misfits.items()}
    marks = [mark for mark, first in firsts.items() if first is None]
    if not marks:
        bad = _first(pc.and_(*misfits.values()) if decimal is None else misfits[decimal])
        if bad is not None:
            with_mark = f" with the decimal mark {decimal!r}" if decimal else ""
            raise InputError(f"{shown(bad)} is not a number{with_mark}")
        earlier, later = sorted(index for index in firsts.values() if index is not None)
        raise InputError(f"{shown(later)} has another decimal mark than {shown(earlier)}")
    if len(marks) == 2:
        doubtful = _first(pc.match_substring_regex(text, _AMBIGUOUS))
        if doubtful is not None and not (usual == "." and not pc.any(pc.match_substring(text, ",")).as_py()):
            raise InputError(
                f"{shown(doubtful)} could hold a decimal mark or a thousands mark; "
                "say which is decimal with --decimal point or --decimal comma"
            )
    digits = pc.replace_substring_regex(text, rf"[^\w+{marks[0]}-]", "")
    return as_array(pc.cast(pc.replace_substring(digits, ",", "."), pa.float64()))


def _plain_numbers(cells: Any) -> Floats | None:
    try:
        values = pc.cast(cells, pa.float64())
    except pa.ArrowInvalid:
        return None
    return None if pc.any(pc.is_nan(values)).as_py() else as_array(values)
