"""`symreject thresholds`: the best reject rule for a file of scores."""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from symreject.cli.output import FIGURE_SUFFIXES, check_output, deliver
from symreject.cli.table_options import AsJson, Decimal, Encoding, Positive, Prior, Sheet, open_table
from symreject.errors import InputError, LimitError, brief

if TYPE_CHECKING:
    from fractions import Fraction

    from symreject.reject.crossings import PlainCosts
    from symreject.scores.labels import Labels
    from symreject.scores.thresholds import FittedThresholds

_EXAMPLE = "fn=100,fp=50,tn=-25,tp=-50,reject=12.5"
_DECIMAL = r"(?:[0-9]{1,400}(?:\.[0-9]{0,400})?|\.[0-9]{1,400})"
_MOST_GRID_STEPS = 100_000


def thresholds(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV, TSV, Parquet or xlsx file with a header.")],
    score: Annotated[str, typer.Option(metavar="COL", help="The scores; high ones speak for the positive.")],
    label: Annotated[str, typer.Option(metavar="COL", help="The true labels.")],
    positive: Positive = None,
    costs: Annotated[str | None, typer.Option(help=f"Such as {_EXAMPLE}; tn and tp default to 0.")] = None,
    max_reject: Annotated[float | None, typer.Option(help="In place of costs: the most to reject.")] = None,
    max_error: Annotated[float | None, typer.Option(help="In place of costs: the most to get wrong.")] = None,
    weight: Annotated[str | None, typer.Option(metavar="COL", help="The sampling weights.")] = None,
    prior: Prior = None,
    score_prior: Annotated[
        float | None, typer.Option(help="The share of positives for which the probabilities were made.")
    ] = None,
    grid: Annotated[
        str | None, typer.Option(help="The ROC rule's allowed thresholds: 0.2,0.5,0.8 or START:STOP:STEP.")
    ] = None,
    level: Annotated[float, typer.Option(help="The level of the confidence intervals.")] = 0.95,
    seed: Annotated[int, typer.Option(help="For cross-validation and intervals.")] = 0,
    decisions: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write the rows with their decisions (.csv, .tsv, .parquet).")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="OUT", help="Draw the ROC curve (.png, .pdf, .svg).")] = None,
    as_json: AsJson = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
) -> None:
    """Fit reject thresholds to a classifier's scores.

    Chow's method and the ROC rule are compared, each beside no rejection.
    """
    check_output(decisions, [file], (".csv", ".tsv", ".parquet"))
    check_output(plot, [file], FIGURE_SUFFIXES)
    # There are no matrices to multiply here, and OpenBLAS's idle threads would spin for a tenth of a second.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from symreject.report import scores as report
    from symreject.scores.roc import EmpiricalROC
    from symreject.scores.sample import Sample
    from symreject.scores.thresholds import FittedThresholds, plan_search

    if [costs, max_reject, max_error].count(None) != 2:
        raise InputError(f"give exactly one of --costs (such as {_EXAMPLE}), --max-reject and --max-error")
    prices = None if costs is None else _parse_costs(costs)
    goal: dict[str, Any] = {"priors": prior, "max_reject": max_reject, "max_error": max_error}
    roc_search = plan_search(prices, "roc", grid=None if grid is None else _parse_grid(grid), **goal)
    chow_search = plan_search(prices, "chow", score_prior=score_prior, **goal)

    names = [score, label] if weight is None else [score, label, weight]
    table = open_table(file, names, sheet, encoding, decimal)
    if table.index(score) == table.index(label):
        raise InputError(f"--score and --label both name the column {score!r}")
    scores = table.numbers(table.index(score))
    labels = table.labels(table.index(label), positive)
    weights = None if weight is None else table.finite_numbers(table.index(weight), least=0)
    curve = EmpiricalROC(Sample.of(labels, scores, weights), labels.notes)

    fits = {"roc": FittedThresholds(curve, roc_search, seed)}
    notes = [*table.notes, *_notes_on_costs(prices)]
    if curve.sample.are_probabilities:
        fits["chow"] = FittedThresholds(curve, chow_search, seed)
    else:
        notes.append("Chow's rule is left out: it needs probabilities, and some scores lie outside [0, 1].")
    summary = report.summarise(labels, fits["roc"], fits.get("chow"), notes, level)

    if decisions is not None:
        table.write_with(_decision_columns(fits, labels, scores), decisions)
    if plot is not None:
        from symreject.report import canvas, scores_figures

        with canvas.saved_figure(plot, scores_figures.SQUARE) as figure:
            scores_figures.plot_roc(*fits.values(), ax=figure.add_subplot())
    deliver(report.as_json(summary) if as_json else report.thresholds_text(summary, curve))


def _parse_costs(text: str) -> "PlainCosts":
    from symreject.reject.crossings import PlainCosts

    before, *pieces = re.split(r"(\w+)\s*[=:]", text)
    given: dict[str, Any] = {}
    for name, piece in zip(map(str.lower, pieces[::2]), pieces[1::2], strict=True):
        value = piece.strip().rstrip(",;").strip()
        if name not in ("fn", "fp", "tn", "tp", "reject"):
            raise InputError(f"--costs: there is no cost {name!r}; write them like {_EXAMPLE}")
        if name in given:
            raise InputError(f"--costs: {name} is given twice")
        given[name] = _parse_cost(name, value)
    if before.strip() or not {"fn", "fp"} <= set(given):
        raise InputError(f"--costs needs fn and fp, written like {_EXAMPLE}; got {brief(text)}")
    return PlainCosts(**given)


def _parse_cost(name: str, text: str) -> "Fraction":
    from fractions import Fraction

    written = re.fullmatch(rf"([+-]?{_DECIMAL}(?:[eE][+-]?[0-9]{{1,3}})?)(?:/({_DECIMAL}))?", text.replace("−", "-"))
    if not written or not Fraction(written[2] or 1):
        raise InputError(f"--costs: {name} is {brief(text)}; write a number like 1200, -12.5 or 1/3")
    cost = Fraction(written[1]) / Fraction(written[2] or 1)
    if abs(cost) > sys.float_info.max:
        raise InputError(f"--costs: {name} is too large for a double; divide all costs by the same number")
    return cost


def _parse_grid(text: str) -> list[float]:
    from decimal import Decimal

    try:
        if ":" not in text:
            return [float(value) for value in text.split(",")]
        start, stop, step = map(Decimal, text.split(":"))
        steps = int((stop - start) // step)
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"--grid is a list like 0.2,0.5,0.8 or a range like 0:1:0.1, not {brief(text)}") from error
    if not 0 <= steps <= _MOST_GRID_STEPS:
        raise LimitError(f"--grid {text} must take between 0 and {_MOST_GRID_STEPS:,} steps")
    return [float(start + index * step) for index in range(steps + 1)]


def _notes_on_costs(costs: "PlainCosts | None") -> list[str]:
    if costs is None:
        return ["With a target in place of costs, risk is the error rate: errors as a share of all rows."]
    if costs.reject is None:
        return ["Nothing is rejected, as --costs has no reject=."]
    if not costs.thresholds[0] < costs.thresholds[1]:
        worst = float(max(costs.critical_reject_cost, costs.tp, costs.tn))
        return [f"Rejecting never pays: it would have to cost less than {worst:.6g}."]
    return []


def _decision_columns(fits: dict[str, "FittedThresholds"], labels: "Labels", scores: Any) -> dict[str, Any]:
    import pyarrow as pa

    classes = [labels.positive, labels.negative]
    taken = [name.casefold() for name in classes]
    declined = next(word for word in ("reject", "abstain", "undecided") if word not in taken)
    words = pa.array([*classes, declined])
    return {f"decision_{method}": words.take(fit.rule.actions(scores)) for method, fit in fits.items()}
