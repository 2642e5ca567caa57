"""The table of commands."""

from typing import Annotated

import typer

from symreject.cli.experiment import experiment
from symreject.cli.export import export
from symreject.cli.figure import figure
from symreject.cli.latex import latex
from symreject.cli.output import deliver
from symreject.cli.targets import named_proofs
from symreject.cli.thresholds import thresholds
from symreject.cli.verify import verify

# Plain help, since loading Rich for it would take longer than all the rest.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        deliver(f"symreject {version('symreject')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Verify statistical derivations, generate LaTeX and export fast numeric functions."""


def list_proofs() -> None:
    """List the proofs that come with symreject."""
    proofs = named_proofs()
    deliver("\n".join(f"{name:{max(map(len, proofs))}}  {target.title}" for name, target in proofs.items()))


app.command()(verify)
app.command("list")(list_proofs)
for _command in (latex, export, figure, thresholds, experiment):
    app.command()(_command)
