"""`symreject figure`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from symreject.cli.output import FIGURE_SUFFIXES, check_output, deliver


class Name(StrEnum):
    """Each is a function of `report.gallery`."""

    roc = "roc"
    regions = "regions"
    error_reject = "error-reject"
    influence = "influence"
    contamination = "contamination"


# In inches.
_SIZES = {Name.roc: (4.8, 4.8), Name.influence: (11.0, 3.4), Name.contamination: (9.0, 6.2)}
_USUAL_SIZE = (6.4, 4.0)


def figure(
    name: Annotated[
        Name, typer.Argument(help="roc is the paper's Figure 1; contamination is the poster's four panels.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="A .png, .pdf or .svg. Default: NAME.png.")
    ] = None,
    dpi: Annotated[int, typer.Option(min=20, max=1200, help="The resolution of a .png.")] = 150,
) -> None:
    """Draw a figure of the two sources."""
    output = output or Path(f"{name.value}.png")
    check_output(output, [], FIGURE_SUFFIXES)
    from symreject.report import canvas, gallery

    with canvas.saved_figure(output, _SIZES.get(name, _USUAL_SIZE), dpi) as sheet:
        getattr(gallery, name.name)(sheet)
    deliver(str(output))
