"""The experiment's Tables 2 and 3, as JSON and on the terminal."""

from typing import TYPE_CHECKING

from symreject.report.scores import METHODS, Summary, table_text
from symreject.scores.arguments import Floats
from symreject.scores.rule import Rates

if TYPE_CHECKING:
    from symreject.scores.experiment import Experiment

_COMPARISONS = [("chow", "none"), ("roc", "none"), ("chow", "roc")]
_NAMES = {"none": "none", **METHODS}
# The order of the paper's columns.
_TABLE_2 = ["fpr", "tpr", "fnr", "tnr", "rp", "rn", "lower", "upper"]


def _spread(values: Floats) -> dict[str, float | None]:
    return {"mean": float(values.mean()), "sd": float(values.std(ddof=1)) if len(values) > 1 else None}


def summarise_experiment(experiment: "Experiment") -> Summary:
    """The mean and standard deviation, over the splits, of every threshold, rate and risk."""
    results = [
        {
            "classifier": classifier,
            "case": case,
            "method": method,
            "risk": _spread(outcome.risks),
            **dict(zip(("lower", "upper"), map(_spread, outcome.thresholds.T), strict=True)),
            **dict(zip(Rates._fields, map(_spread, outcome.rates.T), strict=True)),
            "beats": {
                other: experiment.wins(classifier, case, method, other)
                for first, other in _COMPARISONS
                if first == method
            },
        }
        for (classifier, case, method), outcome in experiment.outcomes.items()
    ]
    return {
        "rows": sum(experiment.sizes),
        "sizes": dict(zip(("train", "roc", "test"), experiment.sizes, strict=True)),
        "splits": experiment.splits,
        "priors": [experiment.prior, 1 - experiment.prior],
        "results": results,
        "notes": list(experiment.notes),
    }


def experiment_text(summary: Summary) -> str:
    """The rates (Table 2) and the risks (Table 3)."""
    sizes = summary["sizes"]
    return "\n".join(
        [
            f"{summary['splits']} splits of {summary['rows']} rows: {sizes['train']} to train, "
            f"{sizes['roc']} for ROC curves, {sizes['test']} to test; prior {summary['priors'][0]:.4g}\n",
            _rates_table(summary["results"]),
            _risks_table(summary["results"]),
            "A dash marks costs under which rejecting never pays.",
            "The splits share their rows, so their spread is no confidence interval for the population.",
            *(f"Note: {note}" for note in summary["notes"]),
        ]
    )


def _rates_table(results: list[Summary]) -> str:
    # All cases share u*, so one row serves for no rejection.
    distinct = [row for row in results if row["method"] != "none" or row["case"] == "a"]
    return table_text(
        "Table 2. Rates on the test rows, and thresholds, in percent: mean(sd)",
        ["rule", *(name.upper() for name in _TABLE_2[:6]), "u1", "u2"],
        ([_rule_name(row), *(_mean_and_sd(row[name], 0, 100) for name in _TABLE_2)] for row in distinct),
    )


def _risks_table(results: list[Summary]) -> str:
    cases: dict[str, Summary] = {}
    for row in results:
        cases.setdefault(f"{row['classifier']} {row['case']}", {})[row["method"]] = row
    return table_text(
        "Table 3. Risk: mean(sd), and the share of splits in which one rule beats another",
        ["case", *_NAMES.values(), *(f"{_NAMES[a]}<{_NAMES[b]}" for a, b in _COMPARISONS)],
        ([name, *_risk_cells(methods)] for name, methods in cases.items()),
    )


def _rule_name(row: Summary) -> str:
    case = "" if row["method"] == "none" else f" {row['case']}"
    return f"{row['classifier']} {_NAMES[row['method']]}{case}"


def _mean_and_sd(spread: Summary, digits: int, scale: int = 1) -> str:
    sd = "" if spread["sd"] is None else f"({scale * spread['sd']:.{digits}f})"
    return f"{scale * spread['mean']:.{digits}f}{sd}"


def _risk_cells(methods: Summary) -> list[str]:
    risks = [_mean_and_sd(methods[name]["risk"], 1) if name in methods else "-" for name in _NAMES]
    return risks + [f"{methods[a]['beats'][b]:.2f}" if a in methods else "-" for a, b in _COMPARISONS]
