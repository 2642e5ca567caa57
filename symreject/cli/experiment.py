"""`symreject experiment`: the comparison of reject rules by Santos-Pereira and Pires, on a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from symreject.cli.output import FIGURE_SUFFIXES, check_output, deliver
from symreject.cli.progress import progress_of
from symreject.cli.table_options import AsJson, Decimal, Encoding, Positive, Prior, Sheet, open_table
from symreject.errors import InputError

if TYPE_CHECKING:
    from symreject.scores.arguments import Floats
    from symreject.scores.table import Table


def experiment(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE", help="A table of features and labels. Default: scikit-learn's breast cancer data."
        ),
    ] = None,
    label: Annotated[str | None, typer.Option(metavar="COL", help="The true labels.")] = None,
    positive: Positive = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="A column that is no feature. Repeat for more.")
    ] = None,
    prior: Prior = None,
    classifiers: Annotated[str, typer.Option(help="Any of LDA, LD and MLP.")] = "LDA,LD,MLP",
    splits: Annotated[int, typer.Option(help="The number of random splits.")] = 200,
    seed: Annotated[int, typer.Option(help="The seed of the first split.")] = 0,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Processes to use. Default: one a core.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="OUT", help="Draw Figure 2 (.png, .pdf, .svg).")] = None,
    as_json: AsJson = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
) -> None:
    """Compare reject rules on three classifiers.

    No rejection, Chow's rule and the ROC rule are tried over many random splits of a table. It needs scikit-learn.
    """
    check_output(plot, [file], FIGURE_SUFFIXES)
    from symreject.report import scores as report
    from symreject.report.scores_experiment import experiment_text, summarise_experiment
    from symreject.scores.experiment import breast_cancer, run_experiment

    if file is None:
        if label or positive or ignore:
            raise InputError("--label, --positive and --ignore describe a table, but no table is given")
        features, labels = breast_cancer()
        notes = ["The data are scikit-learn's breast cancer set; 'malignant' is positive."]
    elif label is None:
        raise InputError(f"name the column of labels in {file} with --label")
    else:
        table = open_table(file, [label], sheet, encoding, decimal)
        labels = table.labels(table.index(label), positive)
        features, notes = _features(table, [label, *(ignore or [])])

    with progress_of("the splits") as show:
        result = run_experiment(
            features,
            labels,
            priors=prior,
            classifiers=classifiers.upper().replace(",", " ").split(),
            splits=splits,
            seed=seed,
            jobs=jobs,
            progress=lambda done, total: show(done, total, "splits" if done % max(1, total // 10) == 0 else ""),
        )
    summary = summarise_experiment(result)
    summary["notes"][:0] = notes
    if plot is not None:
        from symreject.report import canvas, scores_figures

        with canvas.saved_figure(plot, scores_figures.SQUARE) as figure:
            scores_figures.plot_experiment(result, ax=figure.add_subplot())
    deliver(report.as_json(summary) if as_json else experiment_text(summary))


def _features(table: "Table", others: list[str]) -> tuple["Floats", list[str]]:
    """Every named column apart from `others`, and notes on what was used."""
    import numpy as np

    skipped = {table.index(name) for name in others}
    # A column without a name is a row number that pandas or R wrote, or is empty.
    used = [index for index, name in enumerate(table.names) if name and index not in skipped]
    if not used:
        raise InputError(f"{table.path} has no column left to serve as a feature")
    try:
        features = np.column_stack([table.finite_numbers(index) for index in used])
    except InputError as error:
        raise InputError(f"{error}. If the column is no feature, leave it out with --ignore.") from error
    return features, [*table.notes, f"The features are {', '.join(repr(table.names[i]) for i in used)}."]
