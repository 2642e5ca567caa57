"""`symreject verify`."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from symreject.cli.app import BAD_INPUT
from symreject.cli.jobs import Failure, on_each
from symreject.cli.output import check_output, complain, deliver
from symreject.cli.progress import Progress
from symreject.cli.targets import Target, resolved
from symreject.errors import InputError
from symreject.report import terminal
from symreject.report.results import Result


@dataclass(frozen=True)
class _Options:
    assume: list[str]
    timeout: float | None
    cross_check: bool
    typeset: bool
    jobs: int | None

    @property
    def limit(self) -> dict[str, Any]:
        """The time limit as a keyword, or none, since derivations and documents have their own defaults."""
        return {} if self.timeout is None else {"timeout": self.timeout}


def verify(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME|FILE", help="Named proofs, or .py, .tex or .md files. Default: all proofs."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of text.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on anything short of proved.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="OUT.html", help="Also write a page for readers.")] = None,
    steps: Annotated[
        bool, typer.Option("--steps", "-v", help="Show every step, and how a manuscript's were read.")
    ] = False,
    assume: Annotated[
        list[str] | None,
        typer.Option(
            metavar="STATEMENT", help="An assumption for a whole manuscript, in text or LaTeX. Repeat for more."
        ),
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The limit on a step. Default: 10, or 2 in a manuscript.")
    ] = None,
    cross_check: Annotated[bool, typer.Option(help="Compare results with estimates from their definitions.")] = True,
    jobs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Processes to use. Default: one a core.")] = None,
) -> None:
    """Check derivations, or the displayed steps of a manuscript.

    The exit status is 1 if anything is refuted or a cross-check fails, and 2 for bad input or nothing to check.
    """
    targets = resolved(names)
    if timeout is not None and not 0 < timeout < math.inf:
        raise InputError(f"--timeout must be a positive number of seconds, not {timeout:g}")
    if assume and all(target.is_python for target in targets):
        raise InputError("--assume is for .tex and .md files; in Python, give assume= to derive or verify")
    check_output(report, [target.path for target in targets], (".html", ".htm"))

    options = _Options(assume or [], timeout, cross_check, report is not None, jobs)
    outcomes = dict(zip(targets, on_each(partial(_check, options), targets, jobs), strict=True))
    results = [outcome for outcome in outcomes.values() if isinstance(outcome, Result)]
    errors = {target.name: outcome.message for target, outcome in outcomes.items() if isinstance(outcome, Failure)}
    _print(results, errors, as_json=as_json, every_step=steps)
    if report is not None and results:
        from symreject.report.page import page

        deliver(page(results, errors), report)
    raise typer.Exit(BAD_INPUT if errors else int(any(result.fails(strict=strict) for result in results)))


def _print(results: list[Result], errors: dict[str, str], *, as_json: bool, every_step: bool) -> None:
    if as_json:
        from symreject.report import as_json as json_report

        deliver(json_report.as_json(results, errors))
    else:
        blocks = [terminal.result_text(result, every_step=every_step) for result in results]
        if blocks:
            deliver("\n\n".join(blocks + [terminal.summary(results)] * (len(results) > 1)))
    for message in errors.values():
        complain(message)


def _check(options: _Options, target: Target, progress: Progress | None) -> Result:
    return (_check_python if target.is_python else _check_manuscript)(options, target, progress)


def _check_python(options: _Options, target: Target, progress: Progress | None) -> Result:
    from symreject.checker.verdict import Verdict
    from symreject.cli.proof_files import load
    from symreject.report import findings

    file = load(target)
    style = findings.PAGE_STYLE._replace(notation=file.notation) if options.typeset else None
    claims = []
    for done, (name, found) in enumerate(file.contents.items()):
        if progress:
            progress(done, len(file.contents))
        if isinstance(found, Verdict):
            claims.append(findings.of_verdict(name, found, style))
        elif found.steps:
            verdict = found.verify(cross_check=options.cross_check, **options.limit)
            claims.append(findings.of_derivation(name, found, verdict, style))
    if not claims:
        advice = 'give derivations and verdicts names at the top level, as in square = sr.derive("x*x").equals("x^2")'
        raise InputError(f"{target.name} has nothing to check: {advice}")
    return Result(target.name, claims, file.title)


def _check_manuscript(options: _Options, target: Target, progress: Progress | None) -> Result:
    from symreject.documents.check import LATEX_SUFFIXES, MARKDOWN_SUFFIXES, check_document
    from symreject.report import findings

    if target.path.suffix.lower() not in LATEX_SUFFIXES + MARKDOWN_SUFFIXES:
        raise InputError(f"cannot check {target.name}: give a .py, .tex or .md file")
    jobs = options.jobs if progress else 1
    document = check_document(target.name, assume=options.assume, progress=progress, jobs=jobs, **options.limit)
    if not document.steps:
        lines = [f"{target.name} has nothing to check: it displays no equation or inequality", *document.notes]
        raise InputError("\n  ".join(lines))
    return findings.of_document(document)
