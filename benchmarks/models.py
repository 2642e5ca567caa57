"""Deriving TPR, FPR and the ROC slope of a symbolic pair of laws: symreject against plain SymPy.

Each derivation runs in a fresh process, after the imports, and is timed in CPU seconds. Plain SymPy is told which
side of the boundary the region lies on, and gets 12 CPU seconds.
"""

import multiprocessing
import signal
import time

import sympy as sp
from sympy import stats

u, p = sp.symbols("u p", positive=True)
d, s, k = sp.symbols("d s k", positive=True)
PAIRS = {
    "normal": lambda: (stats.Normal("X", 0, s), stats.Normal("Y", d, s)),
    "exponential": lambda: (stats.Exponential("X", k + d), stats.Exponential("Y", k)),
    "Cauchy": lambda: (stats.Cauchy("X", 0, 1), stats.Cauchy("Y", d, 1)),
    "normal, unequal variances": lambda: (stats.Normal("X", 0, s), stats.Normal("Y", d, 1)),
    "lognormal": lambda: (stats.LogNormal("X", 0, s), stats.LogNormal("Y", d, s)),
    "gamma": lambda: (stats.Gamma("X", k, s), stats.Gamma("Y", k + d, s)),
    "logistic": lambda: (stats.Logistic("X", 0, s), stats.Logistic("Y", d, s)),
    "Laplace": lambda: (stats.Laplace("X", 0, s), stats.Laplace("Y", d, s)),
}
LIMIT = 12


def ours():
    from symreject import Model

    def derive(laws):
        model = Model(laws, priors=[p, 1 - p])
        return model.tpr(u).result, model.fpr(u).result, model.roc_slope(u).result

    return derive


def plain_sympy():
    def derive(laws):
        y = sp.Symbol("y", real=True)
        f1, f2 = (stats.density(law)(y) for law in laws)
        roots = sp.solve(p * f1 / (p * f1 + (1 - p) * f2) - u, y)
        ends = roots if len(roots) == 2 else (laws[0].pspace.distribution.set.inf, roots[0])
        tpr, fpr = (sp.integrate(f, (y, *ends)) for f in (f1, f2))
        return tpr, fpr, sp.simplify(tpr.diff(u) / fpr.diff(u))

    return derive


def run(tool, name, seconds):
    derive, laws = tool(), PAIRS[name]()
    # The signal ends the process.
    signal.setitimer(signal.ITIMER_PROF, LIMIT)
    start = time.process_time()
    try:
        slope = derive(laws)[2]
    except (NotImplementedError, IndexError):
        return
    spent = time.process_time() - start
    if abs(sp.N(slope.subs({p: 0.4, u: 0.45, d: 1, s: 1.5, k: 2})) - 27 / 22) < 1e-9:
        seconds.value = spent


def timed(tool, name):
    """The CPU seconds, or None if the tool fails, is wrong or runs out of time."""
    context = multiprocessing.get_context("spawn")
    seconds = context.Value("d", -1.0)
    process = context.Process(target=run, args=(tool, name, seconds))
    process.start()
    process.join()
    return seconds.value if seconds.value >= 0 else None


def large_models():
    from symreject import Mixture, Model

    bumps = [stats.Normal(f"X{i}", 2 * i, 1) for i in range(10)]
    yield "regions of Chow's rule for ten normal classes", lambda: Model(bumps).chow_rule(0.2).regions
    yield "a rate of a ten-part mixture", lambda: sp.N(Model([Mixture(bumps), stats.Normal("Y", 8, 3)]).tpr(0.5).result)


if __name__ == "__main__":
    print("| pair | symreject | plain SymPy | ratio |\n| --- | --- | --- | --- |")
    for name in PAIRS:
        mine, theirs = timed(ours, name), timed(plain_sympy, name)
        comparison = "no answer | " if theirs is None else f"{theirs:.2f} | {theirs / mine:.0f}×"
        print(f"| {name} | {mine:.2f} | {comparison} |", flush=True)
    for name, job in large_models():
        start = time.process_time()
        job()
        print(f"{name}: {time.process_time() - start:.1f}")
