"""Kernels against the fastest of six peers, on one core, with NumPy arrays in and out.

    python benchmarks/kernels.py [--list cases|more-cases|fresh-cases] [NAME ...]

Each figure is processor time, the best of several interleaved rounds. The lists are in tests/data/kernels.
"""

import argparse
import json
import os
import statistics
import sys
import time
import warnings
from pathlib import Path

if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import jax
import numba
import numexpr
import numpy as np
import scipy.special
import symengine
import sympy as sp

import symreject as sr
from symreject.formula.reading import read
from symreject.formula.special import GammaP

DATA = Path(__file__).parents[1] / "tests" / "data" / "kernels"
SIZES = (10_000, 1_000_000)


def cases(name):
    return [json.loads(line) for line in (DATA / f"{name}.jsonl").read_text().splitlines()]


def with_numexpr(symbols, expr):
    return sp.lambdify(symbols, expr, "numexpr")


def with_numba(symbols, expr):
    return numba.vectorize([numba.float64(*[numba.float64] * len(symbols))], fastmath=True)(
        sp.lambdify(symbols, expr, "math", cse=True)
    )


def with_jax(symbols, expr):
    special = {name: getattr(jax.scipy.special, name) for name in ("erf", "erfc", "gamma", "gammainc")}
    special["loggamma"] = jax.scipy.special.gammaln
    compiled = jax.jit(sp.lambdify(symbols, expr, [special, "jax"], cse=True))
    return lambda *args: np.asarray(compiled(*args))


def with_symengine(symbols, expr):
    """Its input is one row for each point, so the scalars are put into the formula instead."""
    made = {}

    def call(x, *scalars):
        if scalars not in made:
            fixed = expr.subs(dict(zip(symbols[1:], scalars, strict=True)))
            made[scalars] = symengine.Lambdify(symbols[:1], [fixed], backend="llvm", cse=True)
        return made[scalars](x).ravel()

    return call


def peers(case, names):
    """Those that can express the formula, by name."""
    ours = read(case["formula"], names).expr
    symbols = [sp.Symbol(name, real=True) for name in names]

    def written(normal_cdf):
        expr = ours.replace(sr.phi, lambda z: sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi))
        return expr.replace(sr.Phi, normal_cdf).replace(GammaP, sp.Function("gammainc"))

    plain, named = written(lambda z: (1 + sp.erf(z / sp.sqrt(2))) / 2), written(sp.Function("ndtr"))
    special = {"ndtr": scipy.special.ndtr, "gammainc": scipy.special.gammainc, "loggamma": scipy.special.gammaln}
    makers = {
        "lambdify": lambda: sp.lambdify(symbols, plain, [special, "scipy", "numpy"], cse=True),
        "lambdify, ndtr": lambda: sp.lambdify(symbols, named, [special, "scipy", "numpy"], cse=True),
        "Numba": lambda: with_numba(symbols, plain),
        "numexpr": lambda: with_numexpr(symbols, plain),
        "JAX": lambda: with_jax(symbols, plain),
        "SymEngine": lambda: with_symengine(symbols, plain),
    }
    for name, make in makers.items():
        try:
            function = make()
            function(np.array(case["body"], dtype=float), *case["scalars"].values())
        except Exception as error:
            print(f"{case['name']}: {name} cannot run it ({type(error).__name__})", file=sys.stderr)
        else:
            yield name, function


def nanoseconds(functions, args):
    """For each function, the least time for one element."""
    size = len(args[0])
    best = dict.fromkeys(functions, float("inf"))
    for round_number in range(7 if size > 100_000 else 25):
        for name, function in functions.items():
            fastest_peer = min(spent for other, spent in best.items() if other != "kernel")
            if round_number > 1 and best[name] > 1.5 * fastest_peer and name != "kernel":
                continue
            for _ in range(1 if size > 100_000 else 4):
                start = time.process_time()
                function(*args)
                best[name] = min(best[name], (time.process_time() - start) / size * 1e9)
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--list", default="cases", choices=["cases", "more-cases", "fresh-cases"])
    options = parser.parse_args()
    jax.config.update("jax_enable_x64", True)
    numexpr.set_num_threads(1)
    warnings.simplefilter("ignore")
    print("| formula |", " | ".join(f"ns at {size:.0e} | fastest peer | ratio" for size in SIZES), "|")
    print("| --- " * 7 + "|")
    ratios = {size: [] for size in SIZES}
    for case in cases(options.list):
        if options.names and case["name"] not in options.names:
            continue
        names = [case["array"], *case["scalars"]]
        functions = {"kernel": sr.compile(case["formula"], names, threads=1), **dict(peers(case, names))}
        cells = []
        for size in SIZES:
            x = np.random.default_rng(0).uniform(*case["body"], size)
            spent = nanoseconds(functions, (x, *case["scalars"].values()))
            ours, peer = spent.pop("kernel"), min(spent, key=spent.get)
            ratios[size].append(spent[peer] / ours)
            cells.append(f"{ours:.2f} | {spent[peer]:.2f} ({peer}) | {spent[peer] / ours:.1f}")
        print(f"| {case['name']} |", " | ".join(cells), "|", flush=True)
    means = (f"| | {statistics.geometric_mean(found):.1f}" for found in ratios.values())
    print("| geometric mean |", " | ".join(means), "|")


if __name__ == "__main__":
    main()
