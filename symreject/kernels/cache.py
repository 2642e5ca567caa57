"""Stable forms and machine code, kept on disk between runs.

An entry is written whole or not at all, and starts with a checksum. One that fails it is made again.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import sympy
from platformdirs import user_cache_path

from symreject.errors import InputError
from symreject.files import replacing

MOST_ENTRIES = 4096


def folder() -> Path:
    """Where the entries are: SYMREJECT_CACHE, or the user's folder for caches."""
    return Path(os.environ.get("SYMREJECT_CACHE") or user_cache_path("symreject")) / "kernels"


@cache
def _version() -> bytes:
    """Changes with any of the code that an entry depends on."""
    here = Path(__file__).parent
    sources = sorted(
        [*here.rglob("*.py"), *here.glob("*.json"), *here.parent.glob("formula/*.py"), *here.parent.glob("laws/*.py")]
    )
    libraries = f"{sympy.__version__} {llvmlite.__version__}".encode()
    return hashlib.sha256(b"".join([libraries, *map(Path.read_bytes, sources)])).digest()


def digest_of(expr: sympy.Basic) -> str:
    """A hash of all that SymPy compares, the same in any process. Bound variables count by order of appearance."""
    digests: dict[sympy.Basic, str] = {}

    def digest(part: Any) -> str:
        if isinstance(part, tuple):
            return f"({' '.join(map(digest, part))})"
        if not isinstance(part, sympy.Basic):
            return hex(part) if isinstance(part, int) else repr(part)
        if part not in digests:
            content = part._hashable_content()
            if isinstance(part, sympy.Dummy):
                content = (len(digests), part.name, *sorted(part.assumptions0.items()))
            text = f"{type(part).__module__}.{type(part).__name__} {digest(content)}"
            digests[part] = hashlib.sha256(text.encode()).hexdigest()
        return digests[part]

    return digest(expr)


def remembered(key: str, make: Callable[[], bytes]) -> bytes:
    """The entry for a key, made and stored if there is none. A folder that cannot be used only costs time."""
    name = hashlib.sha256(_version() + key.encode())
    path = folder() / name.hexdigest()

    def checksum(content: bytes) -> bytes:
        return hashlib.sha256(name.digest() + content).digest()

    with suppress(OSError):
        stored = path.read_bytes()
        if stored[: name.digest_size] == checksum(content := stored[name.digest_size :]):
            return content
    content = make()
    with suppress(OSError, InputError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as scratch:
            scratch.write_bytes(checksum(content) + content)
        _drop_oldest(path.parent)
    return content


def _drop_oldest(place: Path) -> None:
    entries = [entry for entry in os.scandir(place) if entry.is_file()]
    if len(entries) > MOST_ENTRIES:
        for entry in sorted(entries, key=lambda entry: entry.stat().st_mtime)[: len(entries) // 2]:
            os.unlink(entry)
