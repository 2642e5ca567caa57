"""Start-up times, and the time and memory of whole commands, each in a new process.

python benchmarks/commands.py [start] [thresholds] [verify]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

SYMREJECT = ["-m", "symreject"]
FIRST_VERDICT = "import symreject as sr; assert sr.verify('(x + 1)^2 = x^2 + 2*x + 1')"
ROC_CURVE = """
import sys, pandas, sklearn.metrics
table = pandas.read_csv(sys.argv[1])
sklearn.metrics.roc_curve(table.y, table.p, pos_label="yes")
"""
# The least risk, then ten-fold cross-validation and 400 resamples of it, as the command gives.
SAME_JOB = """
import sys, numpy as np, pandas, sklearn.metrics, sklearn.model_selection
table = pandas.read_csv(sys.argv[1])
y, p = (table.y == "yes").to_numpy(), table.p.to_numpy()
def fit(rows):
    fpr, tpr, cuts = sklearn.metrics.roc_curve(y[rows], p[rows])
    share = y[rows].mean()
    return [cuts[np.argmax(share * (1 - u) * tpr - (1 - share) * u * fpr)] for u in (0.3, 0.375)]
fit(np.arange(len(y)))
for train, test in sklearn.model_selection.StratifiedKFold(10).split(p, y):
    np.digitize(p[test], sorted(fit(train)))
rng = np.random.default_rng(0)
np.quantile([fit(rng.integers(len(y), size=len(y))) for _ in range(400)], [0.025, 0.975], axis=0)
"""


def children_seconds():
    return os.times().children_user + os.times().children_system


def seconds(*commands, rounds):
    """The median processor time of each command. They take turns, after one run each to fill Python's caches."""
    times = [[] for _ in commands]
    for _ in range(rounds + 1):
        for own, words in zip(times, commands, strict=True):
            start = children_seconds()
            subprocess.run([sys.executable, *words], check=True, capture_output=True)
            own.append(children_seconds() - start)
    return [statistics.median(own[1:]) for own in times]


def start():
    usage, verdict, sympy = seconds([*SYMREJECT, "--help"], ["-c", FIRST_VERDICT], ["-c", "import sympy"], rounds=5)
    yield "`symreject --help`", f"{usage:.2f} s", "target 0.3 s"
    yield "import and a first verdict", f"{verdict:.2f} s", f"{verdict / sympy:.1f} times `import sympy`; target 3"


def thresholds():
    rng = np.random.default_rng(0)
    for rows in (10**3, 10**5, 10**6):
        labels = rng.random(rows) < 0.35
        scores = 1 / (1 + np.exp(1 - 2 * labels - rng.normal(size=rows)))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "scores.csv")
            lines = map("{},{}\n".format, scores.tolist(), np.where(labels, "yes", "no").tolist())
            path.write_text("p,y\n" + "".join(lines))
            options = ["--score=p", "--label=y", "--positive=yes", "--costs=fn=100,fp=50,tn=-25,tp=-50,reject=12.5"]
            # On a million rows the same job takes scikit-learn minutes.
            peers = {"`roc_curve` alone": ROC_CURVE} | ({"the same job": SAME_JOB} if rows < 10**6 else {})
            scripts = (["-c", script, path] for script in peers.values())
            ours, *others = seconds([*SYMREJECT, "thresholds", path, *options], *scripts, rounds=2)
        pairs = zip(peers, others, strict=True)
        compared = "; ".join(f"{name}: {theirs:.2f} s, ratio {theirs / ours:.1f}" for name, theirs in pairs)
        yield f"`symreject thresholds`, {rows:,} rows", f"{ours:.2f} s", compared


def verify():
    began, peak = time.perf_counter(), 0
    words = [sys.executable, *SYMREJECT, "verify", "--jobs=2"]
    with psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.1)
    if process.returncode:
        sys.exit(f"symreject verify ended with status {process.returncode}")
    yield "`symreject verify`, two processes, elapsed", f"{time.perf_counter() - began:.0f} s", "target 45 s"
    yield "its peak memory, all processes", f"{peak / 1e6:.0f} MB", "target 1 GB"


if __name__ == "__main__":
    print("| what | measured | against |\n| --- | ---: | --- |")
    for part in (start, thresholds, verify):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            for row in part():
                print(f"| {' | '.join(row)} |", flush=True)
