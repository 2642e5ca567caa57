import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.lines import AxLine
from typer.testing import CliRunner

from symreject.cli.commands import app
from symreject.errors import InputError
from symreject.reject.costs import Costs
from symreject.report.scores_figures import plot_risk_coverage, plot_roc
from symreject.scores.thresholds import fit_thresholds

SCORES = "id,p,truth\na,0.05,no\nb,0.2,yes\nc,0.3,no\nd,0.35,no\ne,0.45,yes\nf,0.9,yes\n"
THRESHOLDS = "thresholds scores.csv --score p --label truth --positive yes"
COSTS = "--costs fn=9,fp=1,reject=0.6"


@pytest.fixture(autouse=True)
def scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scores.csv").write_text(SCORES)
    return tmp_path / "scores.csv"


def run(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False).stdout


def run_json(command):
    return json.loads(run(f"{command} --json"), parse_constant=pytest.fail)


def test_json_holds_both_rules_beside_no_rejection():
    result = run_json(f"{THRESHOLDS} {COSTS}")
    assert (result["rows"], result["auc"]) == (6, pytest.approx(7 / 9))
    for rule, expected in [
        (result["chow"], [1 / 15, 2 / 5, 3 * 0.6 / 6]),
        (result["roc"], [0.125, 0.4, 3 * 0.6 / 6]),
        (result["chow"]["no_rejection"], [0.1, 0.1, 2 / 6]),
    ]:
        assert [rule["lower"], rule["upper"], rule["risk"]] == pytest.approx(expected)
    assert result["roc"]["honest_risk"] > result["roc"]["risk"]


def test_scores_that_are_no_probabilities_get_no_chow_rule_and_infinity_stays_strict_json(scores):
    scores.write_text("p,truth\ninf,no\n3,yes\n-2,no\n")
    result = run_json(f"{THRESHOLDS} --costs fn=1,fp=50")
    assert result["chow"] is None
    assert result["roc"]["upper"] == "Infinity"
    assert any("needs probabilities" in note for note in result["notes"])


def test_printed_thresholds_have_the_digits_that_separate_the_rows(scores):
    scores.write_text("p,truth\n0.99999991,no\n0.99999993,yes\n")
    assert "0.99999992" in run(f"{THRESHOLDS} {COSTS}")


def test_decisions_and_the_figure_are_written(scores):
    scores.write_text(SCORES.replace("no", "reject"))
    run(f"{THRESHOLDS} {COSTS} --decisions out.csv --plot roc.svg")
    rows = list(csv.DictReader(scores.with_name("out.csv").read_text().splitlines()))
    assert [row["id"] for row in rows] == list("abcdef")
    assert [row["decision_roc"] for row in rows] == ["reject", *["abstain"] * 3, "yes", "yes"]
    assert "convex hull" in scores.with_name("roc.svg").read_text()


def test_the_tangents_have_the_derived_slopes_and_no_point_lies_above_them():
    rng = np.random.default_rng(0)
    labels = rng.random(300) < 0.5
    costs = Costs(fn=200, fp=100, tn=-25, tp=-50, reject=12.5)
    fit = fit_thresholds(labels, rng.normal(size=300) + labels, costs, positive=True, priors=0.35)
    lines = [line for line in plot_roc(fit, ax=Figure().add_subplot()).lines if isinstance(line, AxLine)]
    for line, slope in zip(lines, [13 / 35, 13 / 5], strict=True):
        (x, y), (x2, y2) = line.get_xy1(), line.get_xy2()
        assert (y2 - y) / (x2 - x) == pytest.approx(slope)
        assert max(fit.roc.tpr - slope * fit.roc.fpr) == pytest.approx(y - slope * x)
    end = plot_risk_coverage(fit, ax=Figure().add_subplot()).lines[0].get_xydata()[-1]
    assert end == pytest.approx([1, fit.without_rejection().risk])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "exactly one of --costs"),
        ("--costs fn=9", "needs fn and fp"),
        ("--costs fn=9,fp=1,fn=2", "fn is given twice"),
        ("--costs fn=9,fp=1,rejekt=2", "no cost 'rejekt'"),
        ("--costs fn=1,000,fp=1", "fn is '1,000'"),
        (f"{COSTS} --grid 0:1:0", "--grid is a list"),
        (f"{COSTS} --weight id", "row 2, column 'id'"),
        (f"{COSTS} --decisions scores.csv", "one of the files being read"),
        (f"{COSTS} --decisions nowhere/out.csv", "no folder"),
        (f"{COSTS} --decisions out.csv --plot roc.bmp", "must end in"),
    ],
)
def test_bad_options_are_named_and_nothing_is_written(scores, options, message):
    with pytest.raises(InputError, match=message):
        run(f"{THRESHOLDS} {options}")
    assert list(scores.parent.iterdir()) == [scores]
    assert scores.read_text() == SCORES


def test_the_experiment_runs_on_the_bundled_data(scores):
    result = run_json("experiment --splits 2 --jobs 1 --plot figure.png")
    assert result["sizes"] == {"train": 455, "roc": 57, "test": 57}
    assert result["priors"][0] == pytest.approx(212 / 569)
    assert len(result["results"]) == 3 * (7 + 2 * 3)
    assert all(row["fpr"]["mean"] < 0.2 for row in result["results"] if row["method"] == "none")
    assert scores.with_name("figure.png").read_bytes().startswith(b"\x89PNG")


def test_the_experiment_names_a_column_that_is_no_feature(scores):
    rows = (f"{i},r{i},{i % 7 + i % 2},{['no', 'yes'][i % 2]}\n" for i in range(40))
    scores.write_text(",name,x,truth\n" + "".join(rows))
    command = "experiment scores.csv --label truth --positive yes --splits 2 --jobs 1 --classifiers lda"
    with pytest.raises(InputError, match=r"row 2, column 'name'.*--ignore"):
        run(command)
    printed = run(f"{command} --ignore name")
    assert "Table 3" in printed
    assert "The features are 'x'." in printed


@pytest.mark.parametrize(("command", "status"), [(f"{THRESHOLDS} {COSTS}", 0), ("experiment", 2)])
def test_only_the_experiment_needs_scikit_learn(command, status):
    program = "import sys; sys.modules['sklearn'] = None; from symreject.cli.app import main; main()"
    done = subprocess.run([sys.executable, "-c", program, *command.split()], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert ("pip install scikit-learn" in done.stderr) == bool(status)


def test_thresholds_are_fitted_without_loading_sympy():
    words = [sys.executable, "-X", "importtime", "-m", "symreject", *f"{THRESHOLDS} {COSTS}".split()]
    imports = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    assert "numpy" in imports
    assert "sympy" not in imports
