"""Where a command's words go: results to standard output or a file, and all else to standard error."""

import os
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import BrokenExecutor
from pathlib import Path
from tempfile import TemporaryFile

import typer

from symreject.errors import InputError
from symreject.files import replacing
from symreject.report.terminal import plain

FIGURE_SUFFIXES = (".png", ".pdf", ".svg")


def check_output(output: Path | None, inputs: Iterable[Path | None], suffixes: Sequence[str] = ()) -> None:
    """Refuse a place that cannot take the output, before any work is spent on it."""
    if output is not None and (fault := _fault(output, filter(None, inputs), suffixes)):
        raise InputError(f"cannot write {output}: {fault}")


def _fault(output: Path, inputs: Iterable[Path], suffixes: Sequence[str]) -> str | None:
    if output.exists() and not output.is_file():
        return "it is a folder" if output.is_dir() else "it is not an ordinary file"
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        return "it is one of the files being read"
    if suffixes and output.suffix.lower() not in suffixes:
        return f"the name must end in {', '.join(suffixes[:-1])} or {suffixes[-1]}"
    if not output.parent.is_dir():
        return f"there is no folder {output.parent}"
    if output.exists() and not os.access(output, os.W_OK):
        return "it is read-only"
    try:
        TemporaryFile(dir=output.resolve().parent).close()
    except OSError as error:
        return f"its folder takes no new file ({error.strerror})"
    return None


def deliver(text: str, output: Path | None = None) -> None:
    """Write a result to the file, whole or not at all, or else to standard output."""
    text = text.removesuffix("\n")
    if output is None:
        _echo(text, err=False)
    else:
        with replacing(output) as scratch:
            scratch.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")


def remark(message: str) -> None:
    """Print something that is no result."""
    _echo(plain(message), err=True)


def complain(message: str) -> None:
    """Print an error."""
    remark(f"error: {message}")


def _echo(text: str, *, err: bool) -> None:
    try:
        typer.echo(text, err=err)
    except OSError as error:
        # Or Python would fail again, as it flushes the stream at exit.
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), (sys.stderr if err else sys.stdout).fileno())
        # A reader such as `head` may leave early. The files and the exit status are still owed.
        if not err and not isinstance(error, BrokenPipeError):
            raise InputError(f"cannot write to standard output: {error.strerror}") from error


def explained(error: Exception) -> str:
    """The message for an error. One that symreject did not raise on purpose says where it arose."""
    if isinstance(error, InputError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    if isinstance(error, BrokenExecutor):
        return "a worker process ended abruptly, perhaps for want of memory"
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"symreject itself failed, at {frame.filename}:{frame.lineno}: {type(error).__name__}: {error}"
