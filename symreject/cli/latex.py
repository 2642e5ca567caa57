"""`symreject latex`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from symreject.cli.jobs import all_values, on_each
from symreject.cli.output import check_output, deliver
from symreject.cli.progress import Progress
from symreject.cli.targets import Target, resolved
from symreject.errors import InputError
from symreject.typesetting.paper import PAGE_WIDTH, paper, section
from symreject.typesetting.text import escaped

_TITLE = "Reject rules, ROC curves and the influence functions of generalized 2-means"


def latex(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME|FILE.py", help="Named proofs or Python files. Default: all proofs."),
    ] = None,
    document: Annotated[
        bool, typer.Option("--document", help="A complete file, with each derivation checked and set as a proposition.")
    ] = False,
    proposition: Annotated[bool, typer.Option("--proposition", help="Those propositions without the file.")] = False,
    notation: Annotated[
        list[str] | None, typer.Option(metavar="NAME=LATEX", help=r"Your notation, such as u=\tau. Repeat for more.")
    ] = None,
    preamble: Annotated[str, typer.Option(metavar="LATEX", help=r"For the document's, such as \input{macros}.")] = "",
    width: Annotated[
        float | None, typer.Option(metavar="POINTS", help="Where lines break, for 10 pt type. Default: 345.")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The limit on checking a step. Default: 10.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")] = None,
) -> None:
    """Typeset derivations as align blocks, or as a whole paper."""
    targets = resolved(names)
    check_output(output, [target.path for target in targets])
    if preamble and not document:
        raise InputError("--preamble needs --document")
    options: dict[str, Any] = {"proposition": document or proposition, "width": width, "timeout": timeout}
    if document and width is None:
        options["width"] = PAGE_WIDTH
    job = partial(_typeset, _parse_notation(notation or []), options)
    files = all_values(on_each(job, targets))
    if not document:
        deliver("\n\n".join(body for _, body in files), output)
        return
    title, body = files[0] if len(files) == 1 else (_TITLE * (not names), "\n\n".join(section(*file) for file in files))
    deliver(paper(body, title=title, preamble=preamble), output)


def _parse_notation(pairs: list[str]) -> dict[str, str]:
    notation = {}
    for pair in pairs:
        name, _, spelling = map(str.strip, pair.partition("="))
        if not name or not spelling:
            raise InputError(rf"--notation is written like 'u=\tau', not {pair!r}")
        notation[name] = spelling
    return notation


def _typeset(notation: dict[str, str], options: dict[str, Any], target: Target, _: Progress | None) -> tuple[str, str]:
    """The title of the file, and its derivations and verdicts."""
    from symreject.cli.proof_files import load
    from symreject.typesetting.latex import latex

    file = load(target)
    options = options | {"notation": file.notation | notation}
    blocks = [f"% {escaped(name)}\n{latex(source, **options)}" for name, source in file.contents.items()]
    if not blocks:
        raise InputError(f"{target.name} has nothing to typeset: give its derivations names at the top level")
    return file.title or target.path.stem, "\n\n".join(blocks)
