"""Whole papers: each slip is found at its line, and nothing else is called wrong."""

import json
from functools import cache
from pathlib import Path

import pytest

from symreject.documents.check import check_document
from symreject.documents.results import DECIDED

PAPERS = Path(__file__).parents[1] / "data" / "papers"
ANSWERS = json.loads((PAPERS / "answers.json").read_text())


@cache
def checked(name):
    return check_document(PAPERS / name, timeout=20)


def outline(result):
    return [(step.line, step.status) for step in result.steps]


@pytest.mark.parametrize("name", ANSWERS)
def test_a_paper_is_flagged_where_it_is_wrong_and_nowhere_else(name):
    alarms = {step.line for step in checked(name).steps if step.status == "refuted"}
    wrong = set(ANSWERS[name]["wrong_lines"])
    assert alarms <= wrong
    assert bool(alarms) == bool(wrong)


@pytest.mark.parametrize("name", ANSWERS)
def test_every_relation_sign_is_a_step_and_most_claims_are_decided(name):
    counts = checked(name).counts
    assert sum(counts.values()) == ANSWERS[name]["steps"]
    assert sum(counts[status] for status in DECIDED) >= 3 * (counts["undecided"] + counts["unread"])


def test_a_refuted_step_has_a_counterexample_and_a_mend_in_the_authors_notation():
    step = next(step for step in checked("reject_rule.tex").steps if step.status == "refuted")
    assert step.line == 46
    assert {r"\mu", r"\tau"} <= set(step.counterexample)
    assert r"2\mu\tau" in step.mend


def test_windows_line_ends_a_byte_order_mark_and_greek_letters_change_nothing(tmp_path):
    text = (PAPERS / "reject_rule.tex").read_text()
    for command, letter in ((r"\mu", "μ"), (r"\tau", "τ"), (r"\Phi", "Φ"), (r"\varphi", "φ")):
        text = text.replace(command, letter)
    path = tmp_path / "saved.tex"
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert outline(check_document(path, timeout=20)) == outline(checked("reject_rule.tex"))


def test_two_workers_agree_with_one_and_report_their_progress():
    calls = []
    shared = check_document(PAPERS / "influence.tex", timeout=20, jobs=2, progress=lambda *at: calls.append(at))
    assert outline(shared) == outline(checked("influence.tex"))
    assert calls == [(done, 7) for done in range(8)]
