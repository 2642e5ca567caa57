"""Doing one job on each of several targets, on all the cores, with progress on standard error."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, TypeVar

from symreject.cli.targets import Target
from symreject.errors import InputError
from symreject.report.terminal import plain

Value = TypeVar("Value")
# Called with the parts done and the parts in all. A job that shares the cores with others gets None.
Progress = Callable[[int, int], object]


class Failure(NamedTuple):
    """Why a target has no result."""

    message: str


def explained(error: Exception) -> str:
    """The message for an error. One that symreject did not raise on purpose says where it arose."""
    if isinstance(error, InputError | OSError):
        return str(error)
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"symreject itself failed, at {frame.filename}:{frame.lineno}: {type(error).__name__}: {error}"


def complain(message: str) -> None:
    """Print an error."""
    print(f"error: {plain(message)}", file=sys.stderr)


def on_each(
    job: Callable[[Target, Progress | None], Value], targets: Sequence[Target], workers: int | None = None
) -> list[Value | Failure]:
    """What the job gives for each target, in their order."""
    if len(targets) == 1:
        with _progress(targets[0].name) as show:
            return [_attempt(job, targets[0], lambda done, total: show(done, total, ""))]
    from concurrent.futures import BrokenExecutor, as_completed

    from loky import cpu_count

    from symreject.workers import submitted

    calls = [partial(_attempt, job, target, None) for target in targets]
    found: dict[Target, Value | Failure] = {}
    with _progress(f"{len(calls)} files") as show, submitted(calls, min(len(calls), workers or cpu_count())) as futures:
        show(0, len(targets), "")
        for future in as_completed(futures):
            target = targets[futures.index(future)]
            try:
                found[target] = future.result()
            except BrokenExecutor:
                found[target] = Failure(f"{target.name} was not finished, as a process ended abruptly: try it alone")
            show(len(found), len(targets), target.name)
    return [found[target] for target in targets]


def _attempt(
    job: Callable[[Target, Progress | None], Value], target: Target, progress: Progress | None
) -> Value | Failure:
    try:
        return job(target, progress)
    except Exception as error:
        message = explained(error)
        return Failure(message if target.name in message else f"{target.name}: {message}")


@contextmanager
def _progress(title: str) -> Iterator[Callable[[int, int, str], object]]:
    """A bar on a terminal. Elsewhere a line at the start, and one for each file that is finished."""
    if not sys.stderr.isatty():
        print(f"working on {plain(title)}", file=sys.stderr)
        yield lambda done, total, name: name and print(f"[{done}/{total}] {plain(name)}", file=sys.stderr)
        return
    from rich import progress
    from rich.console import Console

    name = progress.TextColumn("{task.description}", markup=False)
    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn(), name)
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(plain(title), total=None)
        yield lambda done, total, name: bar.update(task, completed=done, total=total, description=plain(name or title))


def all_values(outcomes: Sequence[Value | Failure]) -> list[Value]:
    """The values, for a command that has no use for some without the others."""
    if failures := [outcome.message for outcome in outcomes if isinstance(outcome, Failure)]:
        raise InputError("\n".join(failures))
    return [outcome for outcome in outcomes if not isinstance(outcome, Failure)]
