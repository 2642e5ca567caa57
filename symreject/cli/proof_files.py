"""Running a Python file, and collecting the derivations and verdicts that it makes."""

import atexit
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from symreject.checker.verdict import Verdict
from symreject.cli.targets import Target, first_line
from symreject.derivation.chain import Derivation
from symreject.errors import InputError, LimitError, brief
from symreject.typesetting.latex import checked_notation

_SEARCHED = (Derivation, Verdict, list, tuple, dict)
_MOST_DEPTH = 100


class ProofFile(NamedTuple):
    """What a file holds, by the names that it gave."""

    title: str
    contents: dict[str, Derivation | Verdict]
    notation: dict[str, str]

    @property
    def derivations(self) -> dict[str, Derivation]:
        return {name: value for name, value in self.contents.items() if isinstance(value, Derivation)}


def load(target: Target) -> ProofFile:
    """Run the file. What it prints goes to standard error, and what it raises becomes an `InputError`."""
    if not target.is_python:
        raise InputError(f"{target.name} is not a .py file")
    names = vars(import_module(target.module)) if target.module else _run(target)
    seen: set[int] = set()
    found = dict(
        pair for name, value in names.items() if not name.startswith("_") for pair in _collected(name, value, seen)
    )
    # A verdict on one of the file's derivations says nothing new.
    chains = [(d.claim, d.given, _places(d)) for d in found.values() if isinstance(d, Derivation)]
    contents = {
        name: value
        for name, value in found.items()
        if isinstance(value, Derivation)
        or not value.steps
        or (value.claim.expr, value.assumptions, _places(value)) not in chains
    }
    return ProofFile(first_line(names.get("__doc__")), contents, checked_notation(names.get("NOTATION")))


def _places(chain: Derivation | Verdict) -> list[tuple[str | None, int | None]]:
    return [(step.file, step.line) for step in chain.steps]


def _collected(name: str, value: Any, seen: set[int], depth: int = 0) -> Iterator[tuple[str, Derivation | Verdict]]:
    if not isinstance(value, _SEARCHED) or id(value) in seen:
        return
    seen.add(id(value))
    if isinstance(value, Derivation | Verdict):
        yield name, value
    elif depth == _MOST_DEPTH:
        raise LimitError(f"{name.partition('[')[0]} is nested more than {depth} deep; start its name with _ to skip it")
    else:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(item, _SEARCHED):
                yield from _collected(f"{name}[{brief(key)}]", item, seen, depth + 1)


def _run(target: Target) -> dict[str, Any]:
    try:
        source = target.path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {target.name}: {error.strerror}") from error
    # Not runpy, which does not promise that the file's functions, such as its estimators, still work afterwards.
    script = ModuleType("__main__")
    script.__file__ = os.path.abspath(target.path)
    # As Python does for a script. It closes the files that were left open, with all that was written to them.
    atexit.register(vars(script).clear)
    try:
        with _as_main(script, target.path), _printing_to_stderr():
            exec(compile(source, target.name, "exec"), vars(script))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        if not isinstance(error, SystemExit) or error.code:
            raise InputError(_failure(error, target)) from error
    return vars(script)


def _failure(error: BaseException, target: Target) -> str:
    """The error at the last line of the user's file that led to it."""
    if isinstance(error, SyntaxError) and error.filename == target.name:
        line, code, message = error.lineno, error.text, f"{type(error).__name__}: {error.msg}"
    else:
        own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == target.name]
        line, code = (own[-1].lineno, own[-1].line) if own else (None, None)
        message = str(error) if isinstance(error, InputError) else traceback.format_exception_only(error)[-1].strip()
    return f"{target.name}{f':{line}' if line else ''}: {message}" + (f"\n    {code.strip():.200}" if code else "")


@contextmanager
def _as_main(script: ModuleType, path: Path) -> Iterator[None]:
    """The file sees what `python FILE` would show it, and leaves no folder or neighbouring module to the next."""
    folder = path.resolve().parent
    arguments, search, modules = sys.argv, list(sys.path), dict(sys.modules)
    sys.argv, sys.modules["__main__"] = [str(path)], script
    sys.path.insert(0, str(folder))
    try:
        with chdir(Path.cwd()):
            yield
    finally:
        sys.argv, sys.path[:], sys.modules["__main__"] = arguments, search, modules["__main__"]
        for name in sys.modules.keys() - modules.keys():
            top, file = name.partition(".")[0], Path(getattr(sys.modules[name], "__file__", None) or "")
            if top != "symreject" and (file == folder / f"{top}.py" or file.is_relative_to(folder / top)):
                del sys.modules[name]


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Standard output is kept for results, also from the programs that the file starts."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)
