"""Doing one job on each of several targets, on all the cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from functools import partial
from typing import NamedTuple, TypeVar

from symreject.cli.output import explained
from symreject.cli.progress import Progress, progress_of
from symreject.cli.targets import Target
from symreject.errors import InputError

Value = TypeVar("Value")
# A job that shares the cores with others gets no Progress.
Job = Callable[[Target, Progress | None], Value]


class Failure(NamedTuple):
    """Why a target has no result."""

    message: str


def on_each(job: Job[Value], targets: Sequence[Target], workers: int | None = None) -> list[Value | Failure]:
    """What the job gives for each target, in their order."""
    if len(targets) == 1:
        with progress_of(targets[0].name) as show:
            return [_attempt(job, targets[0], show)]
    from symreject.workers import submitted

    calls = [partial(_attempt, job, target, None) for target in targets]
    found: dict[Target, Value | Failure] = {}
    with progress_of(f"{len(calls)} files") as show, submitted(calls, workers) as futures:
        show(0, len(targets))
        for future in as_completed(futures):
            target = targets[futures.index(future)]
            try:
                found[target] = future.result()
            except BrokenExecutor:
                found[target] = Failure(f"{target.name} was not finished, as a process ended abruptly: try it alone")
            show(len(found), len(targets), target.name)
    return [found[target] for target in targets]


def _attempt(job: Job[Value], target: Target, progress: Progress | None) -> Value | Failure:
    try:
        return job(target, progress)
    except Exception as error:
        message = explained(error)
        return Failure(message if target.name in message else f"{target.name}: {message}")


def all_values(outcomes: Sequence[Value | Failure]) -> list[Value]:
    """The values, for a command that has no use for some without the others."""
    if failures := [outcome.message for outcome in outcomes if isinstance(outcome, Failure)]:
        raise InputError("\n".join(failures))
    return [outcome for outcome in outcomes if not isinstance(outcome, Failure)]
