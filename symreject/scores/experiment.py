"""The experiment of Santos-Pereira and Pires (2005), on any labelled table and over many splits."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from symreject.errors import InputError, brief, whole_number
from symreject.reject.costs import Costs
from symreject.scores import arguments
from symreject.scores.arguments import Floats, Indices, Mask
from symreject.scores.extras import needing_scikit_learn
from symreject.scores.labels import Labels, split_labels
from symreject.scores.roc import EmpiricalROC
from symreject.scores.sample import Sample
from symreject.scores.search import Search
from symreject.scores.thresholds import plan_search
from symreject.workers import submitted

with needing_scikit_learn("the experiment"):
    from sklearn.datasets import load_breast_cancer
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

# scikit-learn 1.10 replaces C by its inverse.
_NO_PENALTY = {"alpha": 0.0} if "alpha" in LogisticRegression().get_params() else {"C": np.inf}
CLASSIFIERS: dict[str, Callable[[int], Any]] = {
    "LDA": lambda seed: LinearDiscriminantAnalysis(),
    "LD": lambda seed: LogisticRegression(max_iter=1000, **_NO_PENALTY),
    "MLP": lambda seed: MLPClassifier(
        (4,), activation="logistic", solver="lbfgs", alpha=0.02, max_iter=20_000, random_state=seed
    ),
}
GRID = np.arange(11) / 10
# Each class must reach three parts, two of which hold a tenth of the rows.
_FEWEST_ROWS, _FEWEST_IN_A_CLASS = 30, 5
_LARGEST_FEATURE = 1e150
_MOST_SPLITS = 100_000


@dataclass(frozen=True)
class Outcome:
    """How one rule did on the test rows. The first axis of each array runs over the splits."""

    thresholds: Floats
    """(lower, upper)."""
    rates: Floats
    """The fields of `Rates`."""
    risks: Floats


@dataclass(frozen=True)
class Experiment:
    """The results of `run_experiment`."""

    outcomes: dict[tuple[str, str, str], Outcome]
    """By (classifier, case, method). Methods are "none" and, if the costs can reject, "chow" and "roc"."""
    curves: dict[str, Floats]
    """For each classifier, the (fpr, tpr) of the grid's thresholds on the first split's second part."""
    sizes: tuple[int, int, int]
    """The rows that train, that give the ROC curves, and that test."""
    splits: int
    prior: float
    notes: tuple[str, ...]

    def wins(self, classifier: str, case: str, method: str, other: str) -> float:
        """The share of splits in which `method` has a lower risk than `other`."""
        first, second = (self.outcomes[classifier, case, name].risks for name in (method, other))
        return float(np.mean((first < second) & ~np.isclose(first, second, rtol=1e-12)))


def breast_cancer() -> tuple[Floats, Labels]:
    """The Wisconsin diagnostic data that scikit-learn bundles, with the malignant tumours as positives."""
    data = load_breast_cancer()
    return data.data, split_labels(data.target_names[data.target], "malignant")


def run_experiment(
    features: Any,
    labels: Any,
    *,
    positive: Any = None,
    priors: Any = None,
    classifiers: Sequence[str] = tuple(CLASSIFIERS),
    splits: int = 200,
    seed: int = 0,
    jobs: int | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Experiment:
    """Compare no rejection, Chow's rule and the ROC rule under the paper's seven cases of costs.

    Split s permutes the rows by `default_rng(seed + s)`: 80% train each classifier, 10% give its ROC
    curve on the thresholds 0, 0.1, ..., 1, and 10% test. `priors` default to the classes' shares of all
    rows. `jobs` processes, by default one per core, share the splits. `progress` is called after each, with
    the number done and the number in all.
    """
    classes = labels if isinstance(labels, Labels) else split_labels(labels, positive)
    matrix, truth = _checked_features(features, classes), classes.is_positive
    names = _checked_names(classifiers)
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function, not {brief(progress)}")
    first = whole_number(seed, "seed", 0)
    seeds = range(first, first + whole_number(splits, "splits", 1, _MOST_SPLITS))
    prior = float(arguments.positive_prior(priors) or truth.mean())
    searches = _searches(prior)
    calls = [partial(_run_split, matrix, truth, names, searches, s) for s in seeds]
    runs = _run_all(calls, None if jobs is None else whole_number(jobs, "jobs", 1), progress)
    outcomes = {}
    for name, case, method in runs[0].results:
        results = np.array([run.results[name, case, method] for run in runs])
        costs = searches[case, method].losses * [prior, 1 - prior]
        outcomes[name, case, method] = Outcome(results[:, :2], results[:, 2:], results[:, 2:] @ costs.ravel())
    notes = (*classes.notes, *_notes(runs, names))
    return Experiment(outcomes, runs[0].curves, _sizes(len(truth)), len(seeds), prior, notes)


def _run_all(
    calls: Sequence[Callable[[], "_Split"]], jobs: int | None, progress: Callable[[int, int], object] | None
) -> list["_Split"]:
    runs = []
    with ExitStack() as stack:
        if jobs != 1 and len(calls) > 1:
            calls = [future.result for future in stack.enter_context(submitted(calls, jobs))]
        for call in calls:
            runs.append(call())
            if progress is not None:
                progress(len(runs), len(calls))
    return runs


def _checked_names(classifiers: Any) -> list[str]:
    names = list(classifiers) if isinstance(classifiers, list | tuple) else [classifiers]
    for name in names or [""]:
        arguments.choice(name, "a classifier", tuple(CLASSIFIERS))
    return list(dict.fromkeys(names))


def _checked_features(features: Any, classes: Labels) -> Floats:
    try:
        matrix = np.asarray(features, dtype=np.float64)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"the features must be a table of numbers: {error!s:.200}") from error
    rows = len(classes.is_positive)
    if matrix.ndim != 2 or len(matrix) != rows or not matrix.size:
        raise InputError(f"the features need a row for each of {rows} labels, but have shape {matrix.shape}")
    if len(bad := np.argwhere(~(abs(matrix) < _LARGEST_FEATURE))):
        row, column = bad[0]
        raise InputError(f"features[{row}, {column}] is {matrix[row, column]}, which has no finite square")
    smaller = min(classes.is_positive.sum(), (~classes.is_positive).sum())
    if rows < _FEWEST_ROWS or smaller < _FEWEST_IN_A_CLASS:
        raise InputError(
            f"the experiment needs {_FEWEST_ROWS} rows, and {_FEWEST_IN_A_CLASS} in each class; "
            f"there are {rows}, with {smaller} in the smaller class"
        )
    return matrix


def _searches(prior: float) -> dict[tuple[str, str], Search]:
    searches = {}
    for case, costs in Costs.diabetes_cases().items():
        chow = plan_search(costs, "chow", priors=prior)
        searches[case, "none"] = chow.without_rejection()
        if chow.may_reject:
            searches[case, "chow"], searches[case, "roc"] = chow, replace(chow, method="roc", grid=GRID)
    return searches


def _sizes(rows: int) -> tuple[int, int, int]:
    tenth = (rows + 5) // 10
    return rows - 2 * tenth, tenth, tenth


def _draw_parts(truth: Mask, seed: int) -> tuple[list[Indices], bool]:
    """The three parts, each with both classes, and whether that took more than one draw."""
    rng = np.random.default_rng(seed)
    redrawn = False
    while True:
        parts = np.split(rng.permutation(len(truth)), np.cumsum(_sizes(len(truth)))[:2])
        if all(0 < truth[part].sum() < len(part) for part in parts):
            return parts, redrawn
        redrawn = True


@dataclass(frozen=True)
class _Split:
    results: dict[tuple[str, str, str], tuple[float, ...]]
    curves: dict[str, Floats]
    unconverged: list[str]
    redrawn: bool


def _run_split(
    matrix: Floats, truth: Mask, names: list[str], searches: dict[tuple[str, str], Search], seed: int
) -> _Split:
    (train, *others), redrawn = _draw_parts(truth, seed)
    if not any(np.ptp(matrix[train[truth[train] == label]], axis=0).any() for label in (True, False)):
        raise InputError(f"no feature varies within a class among the training rows of seed {seed}")
    split = _Split({}, {}, [], redrawn)
    for name in names:
        model = make_pipeline(StandardScaler(), CLASSIFIERS[name](seed % 2**32))
        with warnings.catch_warnings(record=True, action="always") as caught:
            model.fit(matrix[train], truth[train])
        if any(issubclass(warning.category, ConvergenceWarning) for warning in caught):
            split.unconverged.append(name)
        tuning, test = (
            EmpiricalROC(Sample.of(Labels(truth[part], "1", "0"), model.predict_proba(matrix[part])[:, 1]))
            for part in others
        )
        split.curves[name] = tuning.rates_at(tuning.point_of(GRID[::-1]))[::-1].T
        for (case, method), search in searches.items():
            rule = search.run(tuning)
            split.results[name, case, method] = (rule.lower, rule.upper, *rule.rates_on(test))
    return split


def _notes(runs: list[_Split], names: list[str]) -> list[str]:
    counts = {f"{name} did not converge": sum(name in run.unconverged for run in runs) for name in names}
    counts["A part lacked a class, and the rows were permuted again,"] = sum(run.redrawn for run in runs)
    return [f"{what} in {count} of {len(runs)} splits." for what, count in counts.items() if count]
