import json

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from symreject.errors import InputError
from symreject.reject.costs import Costs
from symreject.scores.experiment import run_experiment


def table(rows, share=0.35):
    rng = np.random.default_rng(0)
    labels = np.arange(rows) < share * rows
    return rng.normal(size=(rows, 3)) + 0.7 * labels[:, None], labels


def test_the_cost_cases_are_table_1(data):
    printed = json.loads((data / "reference" / "tables.json").read_text())[0]["expected"]["rows"]
    expected = {row["case"]: [float(row[key]) for key in ("cfn", "cfp", "ctn", "ctp", "cr")] for row in printed}
    found = {case: [float(x) for x in (c.fn, c.fp, c.tn, c.tp, c.reject)] for case, c in Costs.diabetes_cases().items()}
    assert found == expected


def test_each_split_follows_the_protocol():
    X, y = table(768)
    result = run_experiment(X, y, positive=True, priors=0.35, classifiers="LDA", splits=8, seed=3, jobs=1)
    assert result.sizes == (614, 77, 77)
    grid = np.arange(11) / 10
    for split in range(8):
        train, tune, test = np.split(np.random.default_rng(3 + split).permutation(768), [614, 691])
        p = LinearDiscriminantAnalysis().fit(X[train], y[train]).predict_proba(X)[:, 1]
        tpr, fpr = ((p[tune][y[tune] == truth, None] > grid).mean(axis=0) for truth in (True, False))
        touched = [grid[np.argmax((tpr - slope * fpr).round(12))] for slope in (13 / 35, 13 / 5)]
        for method, (lower, upper) in {
            "none": (1 / 3, 1 / 3),
            "chow": (1 / 6, 7 / 12),
            "roc": touched,
        }.items():
            positives, negatives = p[test][y[test]], p[test][~y[test]]
            risk = 0.35 * np.select([positives >= upper, positives <= lower], [-50, 200], 12.5).mean()
            risk += 0.65 * np.select([negatives >= upper, negatives <= lower], [100, -25], 12.5).mean()
            outcome = result.outcomes["LDA", "f", method]
            assert outcome.thresholds[split] == pytest.approx([lower, upper])
            assert outcome.risks[split] == pytest.approx(risk)
    assert {case for _, case, method in result.outcomes if method == "chow"} == set("efg")


def test_a_split_that_lacks_a_class_is_drawn_again_with_a_note():
    result = run_experiment(*table(60, 0.1), positive=True, classifiers=["LD"], splits=5, jobs=1)
    assert np.isfinite(result.outcomes["LD", "g", "roc"].rates).all()
    assert "permuted again" in result.notes[-1]


@pytest.mark.parametrize(
    ("rows", "change", "options", "message"),
    [
        (20, 1, {}, "needs 30 rows"),
        (50, np.nan, {}, r"features\[0, 0\] is nan"),
        (50, 0, {"splits": 2}, "no feature varies"),
        (50, 1, {"splits": 0}, "splits must be"),
        (50, 1, {"classifiers": ["SVM"]}, "'LDA', 'LD', 'MLP'"),
    ],
)
def test_bad_input_is_named(rows, change, options, message):
    X, y = table(rows)
    with pytest.raises(InputError, match=message):
        run_experiment(X * change, y, positive=True, **options)
