"""Checking the displayed steps of a LaTeX or Markdown document."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from numbers import Real
from pathlib import Path

import loky

from symreject.documents.context.plan import Chain, Planner
from symreject.documents.judging.appeal import upheld
from symreject.documents.judging.judge import Judged, judge
from symreject.documents.results import DocumentResult
from symreject.documents.source.macros import Expander, read_file
from symreject.documents.source.markdown import as_tex
from symreject.documents.source.passages import sections
from symreject.documents.source.tokens import Token, tokenise
from symreject.errors import InputError, brief, whole_number
from symreject.formula.reading import as_list
from symreject.workers import submitted

LATEX_SUFFIXES = (".tex", ".ltx", ".latex")
MARKDOWN_SUFFIXES = (".md", ".markdown", ".qmd", ".rmd")
#: A worker takes a second or two to start, which this many steps repay.
_STEPS_PER_WORKER = 60
_MOST_JOBS = 256
_LONGEST_TIMEOUT = 86_400


@dataclass(frozen=True)
class _Document:
    """All that is needed to read a document, which a worker does for itself."""

    tokens: tuple[Token, ...]
    assumptions: tuple[Token, ...]

    def displays(self) -> list[list[Chain]]:
        return Planner(self.assumptions).run(sections(self.tokens))


def check_document(
    path: str | os.PathLike[str],
    *,
    assume: str | Iterable[str] = (),
    timeout: float = 2.0,
    progress: Callable[[int, int], object] | None = None,
    jobs: int | None = None,
) -> DocumentResult:
    """Check every relation sign in the displayed mathematics of a .tex or .md file.

    `assume` holds statements about the whole document, in LaTeX or plain text. `timeout` is the limit in seconds
    on one call of the checker. `progress(done, total)` is called as displays are finished. A long document is
    shared among the processor's cores, unless `jobs` says how many processes to use.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a document is given by its path, not as {brief(path)}")
    if not isinstance(timeout, Real) or not 0 < timeout <= _LONGEST_TIMEOUT:
        raise InputError(f"timeout must be a positive number of seconds, a day at most, not {brief(timeout)}")
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function of two counts, not {brief(progress)}")
    jobs = None if jobs is None else whole_number(jobs, "jobs", 1, _MOST_JOBS)
    assumptions = tuple(Token(_text(each), "assumption", n) for n, each in enumerate(as_list(assume), 1))
    expander = Expander(Path(path))
    tokens = _tokens(Path(path), expander)
    document = _Document(tokens, assumptions)
    skipped = [d.tokens[0].place for section in sections(tokens) for d in section.displays if d.skipped]
    displays = document.displays()
    report = progress or (lambda done, total: None)
    report(0, len(displays))
    judged: list[Judged] = []
    for done, found in enumerate(_judged(document, displays, timeout, jobs), 1):
        judged += found
        report(done, len(displays))
    notes = [*expander.notes, *(f"{place}: this display is skipped, as a comment asks" for place in skipped)]
    return DocumentResult(str(path), upheld(judged), expander.sources, tuple(notes))


def _text(assumption: object) -> str:
    if not isinstance(assumption, str):
        raise InputError(f"an assumption about a document is text, such as 'sigma > 0', not {brief(assumption)}")
    return assumption


def _tokens(path: Path, expander: Expander) -> tuple[Token, ...]:
    suffix = path.suffix.lower()
    if suffix not in LATEX_SUFFIXES + MARKDOWN_SUFFIXES:
        raise InputError(f"{brief(str(path))} is neither LaTeX (.tex) nor Markdown (.md)")
    text = expander.sources[str(path)] = read_file(path)
    return tuple(expander.expand(tokenise(as_tex(text) if suffix in MARKDOWN_SUFFIXES else text, str(path))))


def _judged(
    document: _Document, displays: list[list[Chain]], timeout: float, jobs: int | None
) -> Iterator[list[Judged]]:
    steps = sum(len(chain.clause.signs) for chains in displays for chain in chains)
    jobs = jobs or min(loky.cpu_count(), steps // _STEPS_PER_WORKER)
    if jobs < 2:
        yield from (judge(chains, timeout) for chains in displays)
        return
    calls = [partial(_judge_in_worker, display, timeout) for display in range(len(displays))]
    with submitted(calls, jobs, initializer=_load, initargs=(document,)) as futures:
        yield from (future.result() for future in futures)


#: In a worker process, the displays of the document that it was started for.
_LOADED: list[list[Chain]] = []


def _load(document: _Document) -> None:
    _LOADED[:] = document.displays()


def _judge_in_worker(display: int, timeout: float) -> list[Judged]:
    return judge(_LOADED[display], timeout)
