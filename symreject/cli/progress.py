"""Progress on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from symreject.cli.output import remark
from symreject.report.terminal import plain


class Progress(Protocol):
    """Takes the parts that are done, the parts in all, and the name of the last if it is worth a line in a log."""

    def __call__(self, done: int, total: int, name: str = "") -> None: ...


@contextmanager
def progress_of(title: str) -> Iterator[Progress]:
    """A bar on a terminal. Elsewhere a line at the start, and one for each named part."""
    if not sys.stderr.isatty():
        remark(f"working on {title}")
        yield _log
        return
    from rich import progress
    from rich.console import Console

    description = progress.TextColumn("{task.description}", markup=False)
    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn(), description)
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(plain(title), total=None)

        def move(done: int, total: int, name: str = "") -> None:
            bar.update(task, completed=done, total=total, description=plain(name or title))

        yield move


def _log(done: int, total: int, name: str = "") -> None:
    if name:
        remark(f"[{done}/{total}] {name}")
