"""`symreject.latex` beside `sympy.latex`.

Each call gets a formula that neither library has seen, with new symbols, so no cache helps. Times are CPU times.
"""

import json
import statistics
import time
from bisect import bisect
from collections import defaultdict
from pathlib import Path

import sympy as sp

import symreject as sr
from symreject.formula.reading import read
from symreject.typesetting.survey import Survey

ROUNDS = 15
CLAIMS = Path(__file__).parents[1] / "tests/data/held_out_claims.jsonl"
SIZES = {1: "1 or 2", 3: "3 to 5", 6: "6 to 10", 11: "11 to 20", 21: "more"}


def normal_cdf(z):
    return sp.erfc(-z / sp.sqrt(2)) / 2


def posterior(x, p, a, b, s):
    first, second = (sr.phi((x - mean) / s) for mean in (a, b))
    return p * first / (p * first + (1 - p) * second)


CASES = {
    "one symbol": lambda x, p, a, b, s: x,
    "1 − p": lambda x, p, a, b, s: 1 - p,
    "(x − a)/s": lambda x, p, a, b, s: (x - a) / s,
    "ROC slope": lambda x, p, a, b, s: (1 - p) / p * x / (1 - x),
    "threshold from costs": lambda x, p, a, b, s: (a - b) / (a - b + s - p),
    "binormal TPR, with Φ": lambda x, p, a, b, s: sr.Phi(s / 2 - sp.log((1 - p) * x / (p * (1 - x))) / s),
    "normal error rate, with erfc": lambda x, p, a, b, s: (
        p * normal_cdf((a - x) / s) + (1 - p) * normal_cdf((x - b) / s)
    ),
    "two cases": lambda x, p, a, b, s: sp.Piecewise((1 - sp.exp(-a * x), x >= 0), (0, True)),
    "an integral": lambda x, p, a, b, s: sp.Integral(x * sp.exp(-((x - a) ** 2) / s), (x, b, sp.oo)),
    "gamma density": lambda x, p, a, b, s: x ** (a - 1) * sp.exp(-x / s) / (sp.gamma(a) * s**a),
    "a fitted logistic curve": lambda x, p, a, b, s: 1 / (1 + sp.exp(1.25 - 0.4 * x - 2.5 * a)),
    "an inverse matrix": lambda x, p, a, b, s: sp.ImmutableMatrix([[a, p], [p, b]]).inv(),
    "posterior": posterior,
    "its second derivative": lambda *symbols: posterior(*symbols).diff(symbols[0], 2),
    "polynomial of 126 terms": lambda *symbols: sp.expand(sum(symbols) ** 5),
    "polynomial of 1,365 terms": lambda *symbols: sp.expand(sum(symbols) ** 11),
}
TEXT = "{p}*Phi(({a} - {x})/{s}) + (1 - {p})*exp(-({x} - {b})**2/2)"


def seconds(function, argument):
    start = time.process_time()
    function(argument)
    return time.process_time() - start


def row(name, make, theirs=sp.latex):
    ours, others = [], []
    for number in range(ROUNDS):
        for tag, function, times in (("1", sr.latex, ours), ("2", theirs, others)):
            times.append(
                seconds(function, make(*sp.symbols([f"{c}_{number}{tag}{len(name)}" for c in "xpabs"], real=True)))
            )
    mine, other = statistics.median(ours), statistics.median(others)
    print(f"| {name} | {mine * 1e3:.2f} | {other * 1e3:.2f} | {other / mine:.1f} |")


def rows_by_size():
    """The sides of some claims, each printed once by either library."""
    claims = (read(json.loads(line)["claim"]).expr for line in CLAIMS.read_text(encoding="utf-8").splitlines())
    ratios = defaultdict(list)
    for side in dict.fromkeys(side for claim in claims if claim.is_Relational for side in claim.args):
        ours, theirs = seconds(sr.latex, side), seconds(sp.latex, side)
        ratios[list(SIZES)[bisect(list(SIZES), Survey([side]).largest) - 1]].append(theirs / ours)
    for size, found in sorted(ratios.items()):
        share = sum(ratio >= 2 for ratio in found) / len(found)
        print(f"| {SIZES[size]} | {len(found)} | {statistics.median(found):.1f} | {share:.0%} |")


if __name__ == "__main__":
    print("| formula | symreject, ms | SymPy, ms | ratio |\n| --- | ---: | ---: | ---: |")
    for title, build in CASES.items():
        row(title, build)
    row(
        "an error rate given as text",
        lambda *symbols: TEXT.format(**dict(zip("xpabs", symbols, strict=True))),
        lambda text: sp.latex(sp.parse_expr(text, evaluate=False)),
    )
    print("\n| symbols and numbers | formulas | median ratio | at least 2 |\n| --- | ---: | ---: | ---: |")
    rows_by_size()
