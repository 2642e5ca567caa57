"""The labelled claims and the generated ones: never a wrong verdict, and nearly always a verdict."""

import pytest
from claim_files import DATA, load
from generated_claims import fault

import symreject as sr

FILES = sorted(DATA.glob("*claims*.jsonl"))


@pytest.mark.parametrize("row", [pytest.param(r, id=f"{path.stem}-{r['id']}") for path in FILES for r in load(path)])
def test_a_labelled_claim_is_decided_rightly(row):
    verdict = sr.verify(row["claim"], row["assume"], symbols=row["symbols"], timeout=120, suggest=False)
    assert verdict.status == ("proved" if row["truth"] else "refuted")


def quickly(claim, assume):
    return sr.verify(claim, assume, timeout=1, suggest=False)


def test_generated_claims_get_no_wrong_verdict():
    statuses, faults = zip(*(fault(seed, quickly) for seed in range(300)), strict=True)
    assert not any(faults)
    assert statuses.count("proved") > 100 and statuses.count("refuted") > 50


def test_the_judge_catches_a_checker_that_proves_everything():
    assert sum(bool(fault(seed, lambda *_: sr.Verdict("proved"))[1]) for seed in range(60)) > 10
