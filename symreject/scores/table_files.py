"""Reading the cells of a CSV, TSV, Parquet or spreadsheet file, with the number of each row."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from symreject.errors import InputError, LimitError
from symreject.scores.arguments import Floats, Indices
from symreject.scores.labels import folded

# How far down the header may lie, under titles and notes.
HEADER_ROWS = 200
# Arrow's text columns address 2**31 bytes.
MOST_BYTES = 2 * 10**9
_SMALL_TABLE, _CELLS_TO_A_BYTE = 10**6, 10
_STRAY_CELL = "Delete the stray cells that lie far from the table."
_DELIMITERS = ",;\t| "
_PARQUET, _ZIP, _OLD_EXCEL = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


@dataclass(frozen=True)
class Cells:
    """The part of a file under its header."""

    names: list[str]
    columns: list[Any]
    """An Arrow array for each name: of text, unless the file keeps types."""
    rows: Indices
    """Each row's number as a spreadsheet would show it."""
    header_row: int = 0
    delimiter: str | None = None
    numbers: Floats | None = None
    """For a workbook: the cells that it holds as numbers, by row and column, and NaN for the others."""


def read_cells(path: Path, wanted: Sequence[str], sheet: str | None, encoding: str | None) -> Cells:
    """Read the file. Its header is the first row that has all the `wanted` names."""
    try:
        if path.is_char_device():
            raise InputError("is a device, not a file")
        if path.stat().st_size > MOST_BYTES:
            raise LimitError(f"is larger than {MOST_BYTES // 10**9} GB; pass its columns to fit_thresholds")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    if data.startswith((_ZIP, _OLD_EXCEL)):
        return _read_workbook(data, wanted, sheet)
    if sheet is not None:
        raise InputError(f"is not a workbook, so it has no sheet {sheet!r}")
    if data.startswith(_PARQUET):
        return _read_parquet(data, wanted)
    return _read_delimited(_decode(data, encoding), wanted)


def _find_header(readings: dict[Any, list[list[str]]], wanted: Sequence[str]) -> list[tuple[Any, int]]:
    """Each way of reading the file in which some row has the wanted names, with the first such row."""
    needed = {folded(name) for name in wanted}
    found, nearest, best = [], [], (-1, 0)
    for reading, rows in readings.items():
        for index, row in enumerate(rows):
            names = [name.strip() for name in row if name.strip()]
            hits = needed.intersection(map(folded, names))
            if hits == needed and len(names) > 1:
                found.append((reading, index))
                break
            if names and (likeness := (len(hits), len(names) * (reading != " "))) > best:
                nearest, best = names, likeness
    if found:
        return found
    if not nearest:
        raise InputError("is empty")
    missing = next((name for name in wanted if folded(name) not in map(folded, nearest)), None)
    if missing is None:
        raise InputError(f"has no column besides {nearest[0]!r}")
    close = get_close_matches(missing, nearest, 1)
    listed = ", ".join(f"{name!r:.40}" for name in nearest[:20]) + (", ..." if len(nearest) > 20 else "")
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(f"has no column {missing!r}. Its header seems to be: {listed}.{hint}")


def _read_parquet(data: bytes, wanted: Sequence[str]) -> Cells:
    from pyarrow.parquet import ParquetFile

    try:
        table = ParquetFile(pa.BufferReader(data)).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"is not a readable Parquet file: {error}") from error
    _find_header({None: [table.column_names]}, wanted)
    return Cells(table.column_names, table.columns, np.arange(1, len(table) + 1))


def _read_workbook(data: bytes, wanted: Sequence[str], sheet: str | None) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [name for name in book.sheet_names if sheet is None or folded(name) == folded(sheet)]
        if not names:
            raise InputError(f"has no sheet {sheet!r}; its sheets are {book.sheet_names}")
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise LimitError(f"has a sheet whose cells lie too far apart. {_STRAY_CELL}") from error
        raise InputError(f"is not a readable workbook: {error}") from error
    tops = {name: _as_text(_values(found, HEADER_ROWS)) for name, found in sheets.items()}
    (name, header), *others = _find_header(tops, wanted)
    if others:
        raise InputError(f"has these columns on the sheets {name!r} and {others[0][0]!r}; pick one with --sheet")
    height, width = (last + 1 for last in sheets[name].end or (0, 0))
    if _is_nearly_empty(height * width, data):
        raise LimitError(
            f"reaches to row {height} and column {width} of sheet {name!r}, and is nearly empty. {_STRAY_CELL}"
        )
    names, body = tops[name][header], _values(sheets[name])[header + 1 :]
    numeric = np.array([[cell if type(cell) is float else np.nan for cell in row] for row in body])
    columns = _transposed(_as_text(body), len(names))
    rows = header + 2 + np.arange(len(body))
    return Cells(names, columns, rows, header + 1, numbers=numeric.reshape(-1, len(names)))


def _is_nearly_empty(cells: int, data: bytes) -> bool:
    """A table is read as a full rectangle, which one stray cell can make enormous. Filled cells take room in a file."""
    return cells > _SMALL_TABLE + _CELLS_TO_A_BYTE * len(data)


def _values(sheet: Any, rows: int | None = None) -> list[list[Any]]:
    return sheet.to_python(skip_empty_area=False, nrows=rows, preserve_errors=True)


def _as_text(rows: list[list[Any]]) -> list[list[str]]:
    def text(cell: Any) -> str:
        # An error such as #DIV/0! has its text in `value`.
        return repr(cell).removesuffix(".0") if type(cell) is float else str(getattr(cell, "value", cell))

    return [[text(cell) for cell in row] for row in rows]


def _transposed(rows: list[list[str]], width: int) -> list[Any]:
    return [pa.array([row[i] if i < len(row) else "" for row in rows], pa.string()) for i in range(width)]


def _decode(data: bytes, encoding: str | None) -> str:
    if encoding is None and data.isascii() and b"\0" not in data:
        encoding = "ascii"
    if encoding is not None:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise InputError(f"cannot be read as {encoding}: {error}") from error
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=np.inf, preemptive_behaviour=False).best()
    if match is None or "\0" in str(match)[:8]:
        raise InputError("is not text in Unicode or Windows-1252; if it is a table, name its --encoding")
    return str(match)


def _records(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _lines(data: bytes) -> Iterable[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _read_delimited(text: str, wanted: Sequence[str]) -> Cells:
    data = text.encode()
    top = list(islice(_lines(data), HEADER_ROWS))
    try:
        readings = {delimiter: list(_records(top, delimiter)) for delimiter in _DELIMITERS}
        found = _find_header(readings, wanted)
        # Words of a title are easily taken for names between spaces, so spaces come last.
        delimiter, header = min(found, key=lambda pair: (pair[0] == " ", pair[1]))
        reader = _records(top, delimiter)
        names = next(islice(reader, header, None))
        body = data[len("".join(top[: reader.line_num]).encode()) :]
        columns = _regular_columns(body, delimiter, len(names))
        if columns is None:
            columns = _irregular_columns(body, delimiter, names, header + 2)
    except csv.Error as error:
        raise InputError(f"is not a readable table: {error}") from error
    return Cells(names, columns, header + 2 + np.arange(len(columns[0])), header + 1, delimiter)


def _regular_columns(body: bytes, delimiter: str, width: int) -> list[Any] | None:
    """The columns, fast, if every row is one line of the right width. Otherwise None."""
    # Arrow does not skip the spaces before a cell.
    if delimiter == " " or f'{delimiter} "'.encode() in body:
        return None
    names = [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    # A stray quote swallows the rows after it into one cell.
    if b'"' in body and any(pc.any(pc.match_substring_regex(c, r"[\r\n]")).as_py() for c in table.columns):
        return None
    return table.columns


def _irregular_columns(body: bytes, delimiter: str, names: list[str], first_row: int) -> list[Any]:
    """The columns of a file with short rows, cells of several lines, or faults that need naming."""
    width = len(names)
    rows: list[list[str]] = []
    try:
        for row in _records(_lines(body), delimiter, strict=True):
            if len(row) > width and "".join(row[width:]).strip():
                raise InputError(
                    f"row {first_row + len(rows)} has {len(row)} cells, but the header has {width}: "
                    f"{delimiter.join(row)!r:.80}. Name each column; quote cells that hold {delimiter!r}."
                )
            rows.append(row)
    except csv.Error as error:
        raise InputError(f"row {first_row + len(rows)} has a quote that is not closed ({error})") from error
    if _is_nearly_empty(len(rows) * width, body):
        raise LimitError(f"has {width} columns in its header, and nearly all are empty. {_STRAY_CELL}")
    return _transposed(rows, width)
