"""What a kernel costs besides its arithmetic: compiling, a small call, and a second core.

python benchmarks/kernels_overheads.py
"""

import json
import os
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np

import symreject as sr

CASES = Path(__file__).parents[1] / "tests" / "data" / "kernels" / "cases.jsonl"
COMPILING = """
import gc, sys, time
import symreject.kernels.kernel, symreject.kernels.stable.forms
symreject.kernels.stable.forms.sp.Symbol("a") + 1  # SymPy finishes importing itself at its first sum
gc.collect()
start = time.process_time()
symreject.compile(sys.argv[1], sys.argv[2:])(*[0.5] * len(sys.argv[2:]))
print(time.process_time() - start)
"""


def seconds_to_compile(formula, names):
    """In a new process with an empty cache, then in another with that cache. Imports are left out."""
    with tempfile.TemporaryDirectory() as folder:
        command, environment = (
            [sys.executable, "-c", COMPILING, formula, *names],
            os.environ | {"SYMREJECT_CACHE": folder},
        )
        return [float(subprocess.check_output(command, env=environment)) for _ in range(2)]


def seconds(kernel, args, number, repeat):
    return min(timeit.repeat("kernel(*args)", globals=locals(), number=number, repeat=repeat)) / number


def main():
    print("| formula | first compile, s | cached, s | numbers, µs | 100 points, µs | two threads on 1e7 points |")
    print("| --- " * 6 + "|")
    for case in map(json.loads, CASES.read_text().splitlines()):
        names, scalars = [case["array"], *case["scalars"]], list(case["scalars"].values())
        first, cached = seconds_to_compile(case["formula"], names)
        one, two = (sr.compile(case["formula"], names, threads=threads) for threads in (1, 2))
        x = np.random.default_rng(0).uniform(*case["body"], 10_000_000)
        small = [1e6 * seconds(one, (given, *scalars), 500, 20) for given in (float(x[0]), x[:100])]
        gain = seconds(one, (x, *scalars), 1, 7) / seconds(two, (x, *scalars), 1, 7)
        print(
            f"| {case['name']} | {first:.2f} | {cached:.3f} | {small[0]:.1f} | {small[1]:.1f} | {gain:.2f}x |",
            flush=True,
        )


if __name__ == "__main__":
    main()
