"""Writing a file whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from symreject.errors import InputError


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Give a scratch path to write to, which replaces `path` only if the block succeeds."""
    target = Path(path).resolve()
    try:
        with TemporaryDirectory(dir=target.parent, prefix=".symreject-") as folder:
            scratch = Path(folder, target.name)
            yield scratch
            if target.is_file():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
