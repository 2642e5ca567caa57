"""The ROC curve and both reject thresholds, against scikit-learn's roc_curve alone.

python benchmarks/scores.py [ROWS]
"""

import sys
import time
import timeit
import tracemalloc
from functools import partial

import numpy as np
from sklearn.metrics import roc_curve

from symreject.reject.costs import Costs
from symreject.scores.thresholds import fit_thresholds

COSTS = Costs(fn=200, fp=100, tn=-25, tp=-50, reject=12.5)


def cases(rows):
    rng = np.random.default_rng(0)
    labels = (rng.random(rows) < 0.35).astype(np.int64)
    scores = 1 / (1 + np.exp(1 - 2 * labels - rng.normal(size=rows)))
    yield "distinct scores", labels, scores, 1, None
    yield "scores rounded to 3 decimals", labels, scores.round(3), 1, None
    yield "labels as text", np.array(["no", "yes"])[labels], scores, "yes", None
    yield "sample weights", labels, scores, 1, rng.random(rows)


def ours(labels, scores, positive, weights):
    fit = fit_thresholds(labels, scores, COSTS, positive=positive, sample_weight=weights)
    return fit.lower, fit.upper, fit.roc.fpr, fit.roc.tpr, fit.roc.thresholds


def theirs(labels, scores, positive, weights):
    return roc_curve(labels, scores, pos_label=positive, sample_weight=weights)


def measure(function, *arguments):
    """The least CPU seconds of two runs, and the peak of allocated megabytes in a third."""
    seconds = []
    for _ in range(2):
        start = time.process_time()
        function(*arguments)
        seconds.append(time.process_time() - start)
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(seconds), peak / 1e6


def main(rows):
    print(f"| {rows:,} rows | symreject | roc_curve | ratio | symreject, peak | roc_curve, peak |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, *arguments in cases(rows):
        (mine, my_peak), (peer, peer_peak) = measure(ours, *arguments), measure(theirs, *arguments)
        print(
            f"| {name} | {mine:.2f} s | {peer:.2f} s | {peer / mine:.1f}x | {my_peak:.0f} MB | {peer_peak:.0f} MB |",
            flush=True,
        )

    print("\n| the curve and both thresholds | symreject | roc_curve | ratio |\n| --- | --- | --- | --- |")
    for few in (100, 10_000):
        _, *arguments = next(cases(few))
        mine, peer = (
            min(timeit.repeat(partial(function, *arguments), timer=time.process_time, number=20)) / 20
            for function in (ours, theirs)
        )
        print(f"| {few:,} rows | {mine * 1e3:.2f} ms | {peer * 1e3:.2f} ms | {peer / mine:.1f}x |")


if __name__ == "__main__":
    main(int(float(sys.argv[1])) if len(sys.argv) > 1 else 10_000_000)
