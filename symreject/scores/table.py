"""A user's table of labels and scores or features. No row is dropped in silence."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from symreject.errors import InputError
from symreject.files import replacing
from symreject.scores.arguments import Floats
from symreject.scores.labels import Labels, folded, split_encoded
from symreject.scores.numerals import as_array, read_numbers
from symreject.scores.table_files import read_cells


class Table:
    """A CSV, TSV, Parquet or spreadsheet file that has the `wanted` columns.

    Names match whatever their case and spacing. Titles above the header and blank rows are passed over,
    and `notes` says so. `decimal` is "." or ","; by default each column's cells decide.
    """

    def __init__(
        self,
        path: str | Path,
        wanted: Sequence[str],
        *,
        sheet: str | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> None:
        self.path = Path(path)
        try:
            cells = read_cells(self.path, wanted, sheet, encoding)
        except InputError as error:
            raise type(error)(f"{path} {error}") from error
        self.names = [name.strip() for name in cells.names]
        self.columns, self.rows = cells.columns, cells.rows
        self.notes = [f"The header is row {cells.header_row}."] if cells.header_row > 1 else []
        self._delimiter, self._typed, self._decimal = cells.delimiter, cells.numbers, decimal
        if cells.header_row:
            self._drop_blank_rows()
        if not len(self.rows):
            raise InputError(f"{path} has no rows under its header")

    def _drop_blank_rows(self) -> None:
        blank = np.arange(len(self.rows))
        for column in self.columns:
            if len(blank):
                cells = column if len(blank) == len(column) else column.take(blank)
                blank = blank[as_array(pc.binary_length(pc.utf8_trim_whitespace(cells))) == 0]
        if len(blank):
            kept = np.delete(np.arange(len(self.rows)), blank)
            self.columns, self.rows = [column.take(kept) for column in self.columns], self.rows[kept]
            self._typed = None if self._typed is None else self._typed[kept]
            self.notes.append(f"Passed over {len(blank)} blank row{'s' * (len(blank) > 1)}.")

    def index(self, name: str) -> int:
        """The position of the one column called `name`. An exact match comes before one of other case."""
        exact = [i for i, known in enumerate(self.names) if known == name.strip()]
        matches = exact or [i for i, known in enumerate(self.names) if folded(known) == folded(name)]
        if not matches:
            raise InputError(f"{self.path} has no column {name!r}")
        if len(matches) > 1:
            raise InputError(f"{self.path} has {len(matches)} columns called {name!r}; rename all but one")
        return matches[0]

    def place(self, row: int, column: int) -> str:
        """Where a cell is, for a message."""
        return f"{self.path}, row {self.rows[row]}, column {self.names[column]!r}"

    def _text(self, column: int) -> Any:
        try:
            text = pc.cast(self.columns[column], pa.string())
        except pa.ArrowException as error:
            kind = self.columns[column].type
            raise InputError(f"{self.path}, column {self.names[column]!r} holds {kind}, not single values") from error
        return pc.fill_null(text, "") if text.null_count else text

    def numbers(self, column: int) -> Floats:
        """The column as doubles. Infinities pass; an empty cell or NaN is named."""
        cells = self.columns[column]
        if pa.types.is_float64(cells.type) and not np.isnan(values := np.asarray(cells)).any():
            return values
        # Semicolons are what a spreadsheet writes where the comma is the decimal mark.
        usual = None if self._delimiter == ";" else "."
        if self._typed is None:
            return read_numbers(self._text(column), lambda row: self.place(row, column), self._decimal, usual)
        values = self._typed[:, column].copy()
        rest = np.flatnonzero(np.isnan(values))
        values[rest] = read_numbers(cells.take(rest), lambda i: self.place(rest[i], column), self._decimal, None)
        return values

    def finite_numbers(self, column: int, least: float = -np.inf) -> Floats:
        """The column as finite doubles, none below `least`."""
        values = self.numbers(column)
        bad = np.flatnonzero(np.isinf(values) | (values < least))
        if bad.size:
            fault = "infinite" if np.isinf(values[bad[0]]) else f"below {least:g}"
            raise InputError(f"{self.place(bad[0], column)}: {values[bad[0]]:g} must not be {fault}")
        return values

    def labels(self, column: int, positive: str | None) -> Labels:
        """The column as two classes."""
        text = self._text(column)
        spellings = pc.unique(text)
        codes = as_array(pc.index_in(text, spellings))
        return split_encoded(spellings.to_pylist(), codes, positive, lambda row: self.place(row, column))

    def write_with(self, added: Mapping[str, Any], path: Path) -> None:
        """Write every row, with the `added` Arrow columns, as CSV, TSV or Parquet by the suffix of `path`."""
        import pyarrow.csv
        import pyarrow.parquet

        names = [*self.names, *added]
        columns = [*self.columns, *added.values()]
        suffix = path.suffix.lower()
        if clash := set(added).intersection(self.names):
            raise InputError(f"cannot write {path}: {self.path} already has a column {min(clash)!r}")
        with replacing(path) as scratch:
            if suffix == ".parquet":
                pyarrow.parquet.write_table(pa.table(columns, names), scratch)
                return
            columns[: len(self.names)] = map(self._text, range(len(self.names)))
            table = pa.table([_inert(column) for column in columns], _inert(pa.array(names)).to_pylist())
            delimiter = "\t" if suffix == ".tsv" else ";" if self._delimiter == ";" else ","
            pyarrow.csv.write_csv(table, scratch, pyarrow.csv.WriteOptions(delimiter=delimiter))


def _inert(cells: Any) -> Any:
    """Text that a spreadsheet will show rather than run."""
    is_formula = pc.and_not(
        pc.match_substring_regex(cells, r"^\s*[=@+-]"),
        pc.match_substring_regex(cells, r"(?i)^\s*[+-]([\d.,\s]*(e[+-]?\d+)?%?|inf|infinity)$"),
    )
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", cells, ""), cells)
