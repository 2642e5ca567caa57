"""The labelled claims and the generated ones: never a wrong verdict, and nearly always a verdict."""

import pytest
from claim_files import DATA, load
from generated_claims import fault

import symreject as sr

# The claims about matrices need declarations of their own, and test_fresh_algebra.py checks them.
PATHS = [path for path in sorted(DATA.glob("*claims*.jsonl")) if path.stem != "fresh_claims_algebra"]


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_labelled_claims_are_decided_rightly(path):
    outcomes = {True: [], False: []}
    for row in load(path):
        verdict = sr.verify(row["claim"], row["assume"], symbols=row["symbols"], timeout=15, suggest=False)
        assert verdict.status != ("refuted" if row["truth"] else "proved"), row["id"]
        assert "could not handle" not in verdict.reason, row["id"]
        outcomes[row["truth"]].append(verdict.status)
    assert outcomes[True].count("proved") >= 0.9 * len(outcomes[True])
    assert outcomes[False].count("refuted") >= 0.97 * len(outcomes[False])


def quickly(claim, assume):
    return sr.verify(claim, assume, timeout=1, suggest=False)


def test_generated_claims_get_no_wrong_verdict():
    statuses, faults = zip(*(fault(seed, quickly) for seed in range(300)), strict=True)
    assert not any(faults)
    assert statuses.count("proved") > 100 and statuses.count("refuted") > 50


def test_the_judge_catches_a_checker_that_proves_everything():
    assert sum(bool(fault(seed, lambda *_: sr.Verdict("proved"))[1]) for seed in range(60)) > 10
