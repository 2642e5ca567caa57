"""Standard errors on a million rows beside delicatessen's, and the time to derive influence functions.

Run: python benchmarks/influence.py [ROWS]
"""

import sys
import time
import warnings

import numpy as np
import sympy as sp
from delicatessen import MEstimator
from delicatessen import estimating_equations as ee
from scipy import special, stats

import symreject as sr
from symreject import E, X
from symreject.functionals import gallery

a, b, c, x, y, p = sp.symbols("a b c x y p", real=True)


def timed(call):
    """The result and the processor time, which other jobs on the machine disturb less than the clock."""
    start = time.process_time()
    return call(), time.process_time() - start


def peer(equations, start):
    estimator = MEstimator(lambda theta: equations(theta), init=start)
    with warnings.catch_warnings(action="ignore"):
        estimator.estimate()
    return np.sqrt(np.diag(estimator.variance))


def regression(link):
    residual = X[3] - link(a + b * X[1] + c * X[2])
    return sr.root([E(residual), E(X[1] * residual), E(X[2] * residual)], [a, b, c])


def cases(rows):
    """For each: our functionals and data, then delicatessen's equations and start."""
    rng = np.random.default_rng(0)
    skewed, z = rng.gamma(3, size=rows), rng.normal(size=(rows, 2))
    design, index = np.column_stack([np.ones(rows), z]), 0.5 + z @ [0.6, -0.3]
    yield (
        "mean and variance",
        [gallery.mean, gallery.variance],
        skewed,
        lambda t: ee.ee_mean_variance(t, skewed),
        [0, 1],
    )
    yield "Huber location", [gallery.huber_location(1.345)], skewed, lambda t: ee.ee_mean_robust(t, skewed, 1.345), [2]
    for model, link, outcome in (
        ("linear", lambda eta: eta, index + rng.normal(size=rows) * (1 + abs(z[:, 0]))),
        ("logistic", lambda eta: 1 / (1 + sp.exp(-eta)), (rng.random(rows) < special.expit(index)) * 1.0),
        ("poisson", sp.exp, rng.poisson(np.exp(index)) * 1.0),
    ):

        def equations(theta, model=model, outcome=outcome):
            return ee.ee_regression(theta, design, outcome, model)

        yield f"{model} regression", regression(link), np.column_stack([z, outcome]), equations, [0, 0, 0]


def standard_errors(rows):
    print(f"| {rows} rows | first call (s) | later (s) | delicatessen (s) | ratio, first | ratio, later | SE gap |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    sr.estimate(sr.root([E(X - a), E(X**2 - b)], [a, b]), [1, 2, 4])  # Imports are not timed, on either side.
    for name, functionals, data, equations, start in cases(rows):
        runs = [timed(lambda: sr.estimate(functionals, data).standard_error) for _ in range(3)]  # noqa: B023
        theirs, slow = min((timed(lambda: peer(equations, start)) for _ in range(2)), key=lambda run: run[1])  # noqa: B023
        first, later, gap = runs[0][1], min(run[1] for run in runs[1:]), np.abs(runs[0][0] / theirs - 1).max()
        print(
            f"| {name} | {first:.3f} | {later:.3f} | {slow:.3f} | {slow / first:.1f} | {slow / later:.1f} | {gap:.0e} |"
        )


def quantiles(rows):
    law = stats.gamma(3)
    data = law.rvs(rows, random_state=1)
    print("\n| quantile of Gamma(3) | exact SE | ours | delicatessen |\n| --- | --- | --- | --- |")
    for level in (0.5, 0.9):
        exact = np.sqrt(level * (1 - level) / rows) / law.pdf(law.ppf(level))
        try:
            theirs = f"{peer(lambda t, q=level: q - (data <= t), [np.quantile(data, level)])[0]:.3g}"
        except (RuntimeError, np.linalg.LinAlgError) as error:
            theirs = type(error).__name__
        print(f"| {level} | {exact:.5f} | {sr.estimate(sr.quantile(level), data).standard_error:.5f} | {theirs} |")


def derivations():
    width = sp.Symbol("k", positive=True)
    penalties = {"square": sr.TwoMeans(), "absolute": sr.TwoMeans("absolute"), "Huber": sr.TwoMeans.huber(width)}
    entries = {name: getattr(gallery, name) for name in ("variance", "mad", "gini", "correlation", "auc")}
    entries |= {name: getattr(gallery, name)(p) for name in ("trimmed_mean", "expected_shortfall", "tpr_at_fpr")}
    entries["huber_location"] = gallery.huber_location(width)
    for name, means in (penalties | {"any": sr.TwoMeans(sp.Function("Omega"))}).items():
        entries[f"2-means error, {name} penalty"] = means.theoretical_error
    print("\n| functional, at any law | first order (s) | second order (s) |\n| --- | --- | --- |")
    for name, functional in entries.items():
        point = [x, y] if name == "correlation" else x
        times = [timed(lambda: sr.influence(functional, point, order=n, group=1))[1] for n in (1, 2)]  # noqa: B023
        print(f"| {name} | {times[0]:.2f} | {times[1]:.2f} |")


if __name__ == "__main__":
    size = int(float(sys.argv[1])) if sys.argv[1:] else 10**6
    standard_errors(size)
    quantiles(size)
    derivations()
