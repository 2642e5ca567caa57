"""How many values of a kernel are inaccurate, for formulas that statisticians write, at random hard points.

    python benchmarks/kernels_accuracy.py [--list survey|fresh-survey] [--export]

The truth is ball arithmetic on the formula as written. The points are drawn here, apart from the kernels' own samples.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np

import symreject as sr
from symreject.kernels.request import read_request
from symreject.kernels.stable.reference import thorough

DATA = Path(__file__).parents[1] / "tests" / "data" / "kernels"
# How far out an argument may be, as a power of ten, and the number of points.
REACHES = {0: 30, 12: 250, 300: 120}
ORDINARY = {"real": (-4, 4), "positive": (0.1, 6), "chance": (0.03, 0.97), "correlation": (-0.9, 0.9)}
ORDINARY |= {"above one": (1.1, 9), "count": (0, 20)}


def drawn(kind, reach, random):
    if not reach:
        value = random.uniform(*ORDINARY[kind])
        return int(value) if kind == "count" else value
    size, sign = random.uniform(0, reach) / random.choice([1, 1, 3]), random.choice([-1, 1])
    anywhere, near_one = 10 ** (size * random.choice([-1, 1])), 1 - 10 ** -(0.1 + size % 15)
    chance = random.choice([10**-size, near_one])
    return {
        "real": sign * anywhere,
        "positive": near_one if random.random() < 0.1 else anywhere,
        "chance": chance,
        "correlation": sign * chance,
        "above one": 1 + max(anywhere, 1e-14),
        "count": int(10 ** (size % 15)),
    }[kind]


def point(kinds, reach, random):
    """Some arguments are far out, and at times two of a kind are close."""
    far = random.random(len(kinds)) < random.choice([0.2, 0.5, 1])
    far[random.integers(len(kinds))] = True
    row = [drawn(kind, reach * is_far, random) for kind, is_far in zip(kinds, far, strict=True)]
    i, j = random.integers(len(kinds), size=2)
    if kinds[i] == kinds[j] and kinds[i] not in ("count", "above one") and random.random() < 0.4:
        row[i] = row[j] * (1 - 10 ** -random.uniform(1, 12))
    return row


def function(case, is_exported):
    if not is_exported:
        return sr.compile(case["formula"], [*case["arguments"]])
    scope = {}
    exec(sr.export(case["formula"], [*case["arguments"]]), scope)
    return scope["f"]


def counts(case, rows, values):
    """The points with a known value; the NaNs among them; the numbers that are inaccurate, and badly so."""
    request = read_request(case["formula"], [*case["arguments"]], ())
    (formula,), truth = request.formulas, thorough(request.symbols, rows)
    known, errors = ~np.isnan(truth.values(formula)), np.where(np.isnan(values), 0, truth.errors(formula, values))
    if errors.max() > 1e-12:
        print(f"{case['formula']} at {rows[errors.argmax()].tolist()}: an error of {errors.max():.1e}", flush=True)
    return known.sum(), (known & np.isnan(values)).sum(), (errors > 1e-14).sum(), (errors > 1e-11).sum(), errors.max()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--list", default="fresh-survey", choices=["survey", "fresh-survey"])
    parser.add_argument("--export", action="store_true", help="measure the NumPy export instead of the kernel")
    options = parser.parse_args()
    random, found, seconds = np.random.default_rng(0), {reach: [] for reach in REACHES}, []
    for case in map(json.loads, (DATA / f"{options.list}.jsonl").read_text().splitlines()):
        start = time.process_time()
        kernel = function(case, options.export)
        seconds.append(time.process_time() - start)
        for reach, count in REACHES.items():
            rows = np.array([point([*case["arguments"].values()], reach, random) for _ in range(count)], dtype=float)
            found[reach].append(counts(case, rows, kernel(*rows.T)))
    print("| arguments to | points | NaN | error above 1e-14 | above 1e-11 | worst error |")
    print("| --- " * 6 + "|")
    for reach, table in found.items():
        totals, worst = np.sum(table, axis=0)[:-1].astype(int), np.max(table, axis=0)[-1]
        print(f"| 1e±{reach} |", " | ".join(map(str, totals)), f"| {worst:.1e} |")
    print(f"Seconds to compile, if the cache was empty: median {np.median(seconds):.2f}, longest {max(seconds):.1f};")
    print(f"{sum(spent > 1.5 for spent in seconds)} of {len(seconds)} above 1.5.")


if __name__ == "__main__":
    main()
