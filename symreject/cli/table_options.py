"""Options shared by the commands that read a table."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from symreject.scores.table import Table


class DecimalMark(StrEnum):
    point = "point"
    comma = "comma"


Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="The encoding, if not Unicode or Windows-1252.")]
Decimal = Annotated[DecimalMark | None, typer.Option(help="The decimal mark, where the cells leave it open.")]
# Typer does not demand it, since our own message can list the labels.
Positive = Annotated[
    str | None, typer.Option(metavar="VALUE", help="The label of the positive class, which is never guessed.")
]
Prior = Annotated[
    float | None, typer.Option(metavar="P", help="The share of positives in the population, if not the table's.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]


def open_table(path: Path, wanted: list[str], sheet: Sheet, encoding: Encoding, decimal: Decimal) -> "Table":
    """Read the table as the options say."""
    from symreject.scores.table import Table

    mark = {None: None, DecimalMark.point: ".", DecimalMark.comma: ","}[decimal]
    return Table(path, wanted, sheet=sheet, encoding=encoding, decimal=mark)
