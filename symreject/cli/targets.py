"""What a command is pointed at: a named proof, a Python file or a manuscript."""

import ast
import difflib
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from symreject.errors import InputError


class Target(NamedTuple):
    """`name` is what the user typed. Only a proof that comes with symreject has a `module`."""

    name: str
    path: Path
    module: str = ""

    @property
    def is_python(self) -> bool:
        return self.path.suffix.lower() == ".py"

    @property
    def title(self) -> str:
        """The first line of a named proof's docstring, read without running it."""
        return first_line(ast.get_docstring(ast.parse(self.path.read_bytes())))


def first_line(docstring: object) -> str:
    """The title that a docstring gives its file."""
    return str(docstring or "").strip().partition("\n")[0].removesuffix(".")


def named_proofs() -> dict[str, Target]:
    """The proofs that come with symreject, by name."""
    package = import_module("symreject.proofs")
    paths = sorted(Path(package.__path__[0]).glob("[!_]*.py"))
    targets = [Target(path.stem.replace("_", "-"), path, f"{package.__name__}.{path.stem}") for path in paths]
    found = {target.name: target for target in targets}
    return {name: found[name] for name in getattr(package, "READING_ORDER", ())} | found


def resolved(words: Iterable[str] | None) -> list[Target]:
    """The targets that the words name, each once. No words mean all the named proofs."""
    proofs = named_proofs()
    targets = [proofs.get(word.replace("_", "-")) or _file(word, proofs) for word in words or proofs]
    return list({target.path.resolve(): target for target in targets}.values())


def _file(word: str, proofs: Iterable[str]) -> Target:
    path = Path(word)
    if path.is_file():
        return Target(word, path)
    if word and path.is_dir():
        raise InputError(f"{word} is a folder: name the files in it")
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"there is no file {word}")
    close = difflib.get_close_matches(word, proofs, n=1)
    advice = f"did you mean {close[0]}?" if close else "`symreject list` shows the proofs"
    raise InputError(f"{word!r} is neither a file nor the name of a proof; {advice}")
