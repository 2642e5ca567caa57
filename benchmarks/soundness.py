"""Verdicts on generated claims, judged in mpmath. Usage: python benchmarks/soundness.py [COUNT [FIRST_SEED]]."""

import sys
from collections import Counter
from pathlib import Path

import symreject as sr

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from generated_claims import fault


def verify(claim, assume):
    try:
        return sr.verify(claim, assume, timeout=0.5, suggest=False)
    except sr.InputError as error:
        return sr.Verdict("undecided", str(error))


def main(count=2000, first=0):
    tally = Counter()
    for seed in range(first, first + count):
        status, wrong = fault(seed, verify)
        tally["wrong" if wrong else status] += 1
        if wrong:
            print(wrong, flush=True)
        if tally.total() % 1000 == 0:
            print(f"after seed {seed}: {dict(tally)}", file=sys.stderr, flush=True)
    columns = ("proved", "refuted", "unjudged", "supported", "undecided", "wrong")
    print("| claims | " + " | ".join(columns) + " |\n" + "| --- " * 7 + "|")
    print(f"| {count} | " + " | ".join(str(tally[column]) for column in columns) + " |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
