"""The checker against SymPy's `simplify` and `equals`, on labelled claims.

Usage: python benchmarks/checker.py [CLAIMS.jsonl ...]. It needs SIGALRM, to cut SymPy's longest calls short.
"""

import signal
import statistics
import sys
import time
from pathlib import Path

import sympy as sp
from sympy.core.cache import clear_cache

import symreject as sr
from symreject.formula.reading import read_all
from symreject.formula.trees import transform

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from claim_files import DATA, load

SYMPY_SECONDS = 3


class TooLong(BaseException):
    pass


def in_plain_sympy(node):
    if isinstance(node, sr.Integral):
        return sp.Integral(node.body, node.args[1:])
    return node.rewrite(sp.erf) if isinstance(node, sr.Phi | sr.phi | sr.PhiInv) else node


def with_sympy(claim):
    """What a SymPy user would do; True, False or None."""
    if isinstance(claim, sp.Eq):
        gap = sp.simplify((claim.lhs - claim.rhs).doit())
        return gap.is_zero_matrix if gap.is_Matrix else True if gap == 0 else gap.equals(0)
    return {sp.true: True, sp.false: False}.get(sp.simplify(claim.doit()))


def cut_short(*_):
    raise TooLong


def timed(call, *args, **options):
    clear_cache()
    start = time.perf_counter()
    try:
        return call(*args, **options), time.perf_counter() - start
    except (Exception, TooLong):
        return None, time.perf_counter() - start


def measure(row):
    claim, *assume = (f.expr for f in read_all([row["claim"], *row["assume"]], row["symbols"]))
    plain = transform(claim, in_plain_sympy)
    verdict, ours = timed(sr.verify, claim if claim.args else row["claim"], assume)
    signal.setitimer(signal.ITIMER_REAL, SYMPY_SECONDS)
    answer, theirs = timed(with_sympy, plain)
    signal.setitimer(signal.ITIMER_REAL, 0)
    return ({"proved": True, "refuted": False}.get(verdict.status), ours), (answer, theirs)


def main(paths):
    signal.signal(signal.SIGALRM, cut_short)
    # Both sides import parts of themselves on first use.
    measure({"claim": "Integral(exp(-x), (x, 0, oo)) = Limit(sin(x)/x, x, 0)", "assume": [], "symbols": []})
    print("| claims | tool | true, proved | false, refuted | wrong | median time |\n" + "| --- " * 6 + "|")
    for path in paths:
        rows = load(path)
        truths = [row["truth"] for row in rows]
        for tool, results in zip(("symreject", "SymPy"), zip(*map(measure, rows), strict=True), strict=True):
            pairs = [(truth, answer) for truth, (answer, _) in zip(truths, results, strict=True)]
            right = [f"{pairs.count((truth, truth))} of {truths.count(truth)}" for truth in (True, False)]
            wrong = pairs.count((True, False)) + pairs.count((False, True))
            median = statistics.median(seconds for _, seconds in results)
            print(f"| {Path(path).stem} | {tool} | {' | '.join(right)} | {wrong} | {1000 * median:.1f} ms |")


if __name__ == "__main__":
    main(sys.argv[1:] or [DATA / "claims.jsonl"])
