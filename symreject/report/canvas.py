"""What all figures share: their axes and their files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from symreject.errors import InputError, brief
from symreject.files import replacing


@contextmanager
def saved_figure(path: Path, size: tuple[float, float], dpi: int = 150) -> Iterator[Figure]:
    """A figure that is saved to `path` after the block. No window system is needed."""
    figure = Figure(figsize=size, layout="constrained")
    yield figure
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=dpi)


def axes(ax: Axes | None, **settings: Any) -> Axes:
    """The given axes or new ones, with the settings applied."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure().add_subplot()
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be one Matplotlib Axes, not {brief(ax)}")
    ax.set(**settings)
    return ax


def roc_axes(ax: Axes | None) -> Axes:
    """The unit square of an ROC curve."""
    limits = (-0.02, 1.02)
    labels = {"xlabel": "False positive rate", "ylabel": "True positive rate"}
    return axes(ax, xlim=limits, ylim=limits, aspect="equal", **labels)
