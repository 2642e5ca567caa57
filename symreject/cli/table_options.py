"""Options shared by the commands that read a table."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from symreject.errors import InputError

if TYPE_CHECKING:
    from symreject.scores.table import Table

_READING = "Reading the table"


class DecimalMark(StrEnum):
    point = "point"
    comma = "comma"


Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook.", rich_help_panel=_READING)]
Encoding = Annotated[
    str | None,
    typer.Option(help="The text encoding, if not Unicode or Windows-1252.", rich_help_panel=_READING),
]
Decimal = Annotated[
    DecimalMark | None,
    typer.Option(help="The decimal mark, where the cells leave it open.", rich_help_panel=_READING),
]
Positive = Annotated[str | None, typer.Option(metavar="VALUE", help="The label of the positive class.")]
Prior = Annotated[float | None, typer.Option(help="The share of positives in the population, if not the table's.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]


def open_table(
    path: Path,
    wanted: list[str],
    sheet: Sheet,
    encoding: Encoding,
    decimal: Decimal,
    outputs: list[Path | None],
) -> "Table":
    """Read the table, once it is clear that each of `outputs` can be written and none would replace it."""
    from symreject.scores.table import Table

    for output in filter(None, outputs):
        if not output.parent.is_dir():
            raise InputError(f"cannot write {output}: there is no folder {output.parent}")
        if output.exists() and path.exists() and output.samefile(path):
            raise InputError(f"cannot write {output}: it is the table being read")
    mark = {None: None, DecimalMark.point: ".", DecimalMark.comma: ","}[decimal]
    return Table(path, wanted, sheet=sheet, encoding=encoding, decimal=mark)
