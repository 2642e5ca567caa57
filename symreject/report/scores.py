"""Fitted thresholds as JSON and on the terminal."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from symreject.scores.calibration import disagreements
from symreject.scores.labels import Labels
from symreject.scores.roc import EmpiricalROC
from symreject.scores.rule import Rates, json_number
from symreject.scores.thresholds import FittedThresholds

Summary = dict[str, Any]
METHODS = {"chow": "Chow", "roc": "ROC"}


def summarise(
    labels: Labels, roc: FittedThresholds, chow: FittedThresholds | None, notes: Sequence[str], level: float
) -> Summary:
    """All that `symreject thresholds` reports. `chow` is None if the scores are not probabilities."""
    curve = roc.roc
    return {
        "rows": len(labels.is_positive),
        "positive": {"label": labels.positive, "rows": int(labels.is_positive.sum())},
        "negative": {"label": labels.negative, "rows": int((~labels.is_positive).sum())},
        "priors": roc.priors.tolist(),
        "level": level,
        "auc": curve.auc,
        "auc_interval": curve.auc_interval(level),
        "chow": chow and _method_summary(chow, level),
        "roc": _method_summary(roc, level),
        "calibration": [asdict(part) for part in disagreements(chow, roc, level)] if chow else [],
        "notes": list(dict.fromkeys([*notes, *roc.notes, *(chow.notes if chow else ())])),
    }


def _method_summary(fit: FittedThresholds, level: float) -> Summary:
    lower, upper = fit.threshold_intervals(level)
    summary = _rule_summary(fit, level)
    return {
        **summary,
        "lower_interval": lower,
        "upper_interval": upper,
        "risk_coverage_area": fit.risk_coverage().area,
        "no_rejection": _rule_summary(fit.without_rejection(), level) if fit.search.may_reject else summary,
    }


def _rule_summary(fit: FittedThresholds, level: float) -> Summary:
    return {
        "lower": fit.lower,
        "upper": fit.upper,
        "risk": fit.risk,
        "honest_risk": fit.honest_risk,
        "risk_interval": fit.risk_interval(level),
        "reject_rate": fit.reject_rate,
        "error_rate": fit.error_rate,
        "rates": fit.rates._asdict(),
    }


def as_json(summary: Summary) -> str:
    """Strict JSON, in which an infinity is the text "Infinity" or "-Infinity"."""

    def strict(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: strict(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [strict(item) for item in value]
        return json_number(value) if isinstance(value, float) else value

    return json.dumps(strict(summary), indent=2, allow_nan=False)


def table_text(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Plain text in columns, between a title and a blank line. A narrow terminal never cuts a number short."""
    table = Table(box=None, pad_edge=False, header_style="underline")
    for index, name in enumerate(header):
        table.add_column(Text(name), justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console()
    with console.capture() as printed:
        console.print(Text(title, "bold"), soft_wrap=True)
        console.print(table)
    return printed.get()


def thresholds_text(summary: Summary, curve: EmpiricalROC) -> str:
    """Both rules beside no rejection, their rates, and the calibration where they disagree."""
    positive, negative, level = summary["positive"], summary["negative"], f"{100 * summary['level']:g}%"
    methods = {name: summary[key] for key, name in METHODS.items() if summary[key]}
    rules: dict[str, Summary] = {}
    for name, method in methods.items():
        rules |= {name: method, f"{name}, no rejection": method["no_rejection"]}
    areas = ", ".join(f"{name} {method['risk_coverage_area']:.4g}" for name, method in methods.items())
    lower, upper = (_span(summary["roc"][f"{end}_interval"]) for end in ("lower", "upper"))
    return "\n".join(
        [
            f"{summary['rows']} rows: {positive['rows']} positive ({positive['label']!r}), "
            f"{negative['rows']} negative ({negative['label']!r}); prior {summary['priors'][0]:.4g}",
            f"AUC {summary['auc']:.4f} ({level} interval {_span(summary['auc_interval'])})\n",
            _risks_table(rules, curve, level),
            _rates_table(rules),
            *([_calibration_table(summary["calibration"], level)] if summary["calibration"] else []),
            "Risk is measured on these rows; honest risk is cross-validated where they chose the thresholds.",
            f"ROC thresholds, {level} intervals: lower {lower}, upper {upper}",
            f"Area under the risk-coverage curve: {areas}",
            *(f"Note: {note}" for note in summary["notes"]),
        ]
    )


def _risks_table(rules: dict[str, Summary], curve: EmpiricalROC, level: str) -> str:
    return table_text(
        "Positive if score >= upper, else negative if score <= lower, else reject",
        ["rule", "lower", "upper", "risk", "honest risk", f"{level} interval"],
        ([name, *_thresholds(rule, curve), *_risks(rule)] for name, rule in rules.items()),
    )


def _rates_table(rules: dict[str, Summary]) -> str:
    return table_text(
        "Rates (RP and RN: rejected positives and negatives)",
        ["rule", *map(str.upper, Rates._fields), "rejected"],
        (
            [name, *(f"{rate:.3f}" for rate in (*rule["rates"].values(), rule["reject_rate"]))]
            for name, rule in rules.items()
        ),
    )


def _calibration_table(parts: list[Summary], level: str) -> str:
    return table_text(
        "Where the rules disagree: the share of positives",
        ["scores", "rows", "Chow", "ROC", "predicted", "observed", f"{level} interval"],
        (
            [
                _span((part["lowest"], part["highest"]), 3),
                *(str(part[key]) for key in ("rows", "chow", "roc")),
                *(f"{part[key]:.3f}" for key in ("predicted", "observed")),
                _span(part["interval"], 3),
            ]
            for part in parts
        ),
    )


def _span(interval: Sequence[float] | None, digits: int = 4) -> str:
    return "-" if interval is None else f"{interval[0]:.{digits}g} to {interval[1]:.{digits}g}"


def _risks(rule: Summary) -> list[str]:
    honest = "-" if rule["honest_risk"] is None else f"{rule['honest_risk']:.4g}"
    return [f"{rule['risk']:.4g}", honest, _span(rule["risk_interval"], 3)]


def _thresholds(rule: Summary, curve: EmpiricalROC) -> list[str]:
    """Both thresholds, with enough digits that a reader who applies them decides every row alike."""

    def shortest(value: float) -> str:
        def points(cut: float) -> tuple[int, int]:
            return int(curve.point_of(cut)), int(curve.point_of(cut, strict=True))

        texts = (f"{value:.{digits}g}" for digits in range(4, 18))
        return next(text for text in texts if points(float(text)) == points(value))

    return [shortest(rule["lower"]), shortest(rule["upper"])]
