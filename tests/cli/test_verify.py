"""`symreject verify` on users' files."""

import json
from fractions import Fraction
from functools import partial
from pathlib import Path

import pytest
from commands import run

RIGHT = 'import symreject as sr\nsquare = sr.derive("(x + d)^2 - x^2").equals("d*(2*x + d)")\n'
WRONG = """import symreject as sr
square = (
    sr.derive("(x + d)^2")
    .equals("x^2 + 2*x*d + d^2")
    .equals("x^2 + d*(x + d)")
)
"""
MANUSCRIPT = "For all real $x$,\n\\begin{align}\n(x + 1)^2 &= x^2 + 2x + 1 \\\\\n&= x^2 + 3x + 1.\n\\end{align}\n"


@pytest.fixture
def symreject(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return partial(run, capfd)


def saved(text, name="mine.py", encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return name


def test_a_wrong_step_gets_its_file_line_counterexample_and_both_sides(symreject):
    ran = symreject("verify", saved(WRONG), "--json")
    (result,) = json.loads(ran.out)["results"]
    good, bad = result["steps"]
    assert (ran.status, result["status"], good["status"], good["counterexample"]) == (1, "refuted", "proved", None)
    assert (bad["file"], bad["line"], bad["status"]) == ("mine.py", 5, "refuted")
    x, d = (Fraction(bad["counterexample"][name]) for name in "xd")
    assert [*map(Fraction, bad["sides"])] == [(x + d) ** 2, x * x + d * (x + d)]
    text = symreject("verify", "mine.py").out
    assert "mine.py:5: refuted" in text
    assert all(f"is {value}" in text for value in bad["sides"])
    assert f"x = {x}" in text


def test_json_has_the_documented_fields(symreject):
    ran = symreject("verify", saved('import symreject as sr\ns = sr.derive("diff(x^3, x)").equals("3*x^2")'), "--json")
    (result,) = json.loads(ran.out)["results"]
    assert (ran.status, result["name"], result["status"]) == (0, "mine.py", "proved")
    assert {"file", "line", "status", "conditions", "rules", "counterexample"} <= set(result["steps"][0])
    (check,) = result["cross_checks"]
    assert (check["method"], check["passed"]) == ("finite-difference", True)
    assert check["examples"] > 0


def test_a_failed_cross_check_gives_status_1(symreject):
    planted = RIGHT + (
        "from symreject.derivation.estimators import Estimate, Estimator\n"
        "square = square.checked_by(Estimator('monte-carlo', lambda point, rng, effort: Estimate(1e9, 1e-3)))\n"
    )
    ran = symreject("verify", saved(planted))
    assert ran.status == 1
    assert "monte-carlo cross-check failed" in ran.out
    assert symreject("verify", "mine.py", "--no-cross-check").status == 0


def test_only_strict_fails_on_what_is_undecided(symreject):
    saved('import symreject as sr\nclaim = sr.verify("x = x + 1", assume=["x > 1", "x < 0"])\n')
    assert [symreject("verify", "mine.py", *flags).status for flags in ([], ["--strict"])] == [0, 1]


def test_a_chain_that_fails_only_from_end_to_end_still_gets_a_counterexample(symreject):
    ran = symreject(
        "verify", saved('import symreject as sr\nd = sr.derive("|x|").equals("sqrt(x)^2").equals("x")'), "--json"
    )
    last = json.loads(ran.out)["results"][0]["steps"][-1]
    assert (ran.status, last["status"], last["line"]) == (1, "refuted", 2)
    assert Fraction(last["counterexample"]["x"]) < 0


def test_a_false_step_is_refuted_even_if_the_chain_ends_in_the_right_place(symreject):
    ran = symreject("verify", saved('import symreject as sr\nd = sr.derive("x").equals("2*x").equals("x")'))
    assert (ran.status, ran.out.split()[0]) == (1, "refuted")


def test_lists_and_dicts_are_searched_and_each_derivation_is_checked_once(symreject):
    extra = (
        'again = square\nown = square.verify()\nmore = {"a": [sr.verify("x^2 >= 0")]}\n_hidden = sr.verify("1 < x")\n'
    )
    ran = symreject("verify", saved(RIGHT + extra + "more['loop'] = more\n"), "--json")
    assert [claim["name"] for claim in json.loads(ran.out)["results"][0]["claims"]] == ["square", "more['a'][0]"]


def test_what_a_file_prints_or_changes_does_not_reach_the_results(symreject):
    noisy = "import os, sys\nprint('one')\nos.system('echo two')\nos.chdir('..')\n"
    here = Path.cwd()
    ran = symreject("verify", saved(noisy + RIGHT + "sys.exit(0)\n"), "--json")
    assert (ran.status, Path.cwd()) == (0, here)
    assert json.loads(ran.out)["results"][0]["status"] == "proved"
    assert "one" in ran.err and "two" in ran.err


def test_files_in_different_folders_import_their_own_neighbours(symreject):
    for folder, line in (("a", "x*x"), ("b", "2*x")):
        saved(f"LINE = {line!r}\n", f"{folder}/neighbour.py")
        saved('import symreject as sr, neighbour\nd = sr.derive("x^2").equals(neighbour.LINE)\n', f"{folder}/main.py")
    assert [symreject("verify", f"{folder}/main.py").status for folder in "ab"] == [0, 1]


def test_a_file_saved_on_windows_gives_the_same_result(symreject):
    clean = symreject("verify", saved(WRONG))
    assert symreject("verify", saved(WRONG.replace("\n", "\r\n"), encoding="utf-8-sig")) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1\ny = x / 0\n", "mine.py:2: ZeroDivisionError"),
        ("def f():\n    return unknown\n\nf()\n", "mine.py:2: NameError"),
        ("x = (1 +\n", "mine.py:1: SyntaxError"),
        ('import symreject as sr\n\nsr.derive("x +")\n', "mine.py:3: expected a number"),
        ("import sys\nsys.exit('no data')\n", "mine.py:2: SystemExit: no data"),
        ("x = 1\n", "mine.py has nothing to check"),
        ("", "mine.py has nothing to check"),
        ("\0\1", "mine.py"),
    ],
)
def test_a_file_that_cannot_be_checked_gives_a_message_and_status_2(symreject, text, message):
    ran = symreject("verify", saved(text))
    assert (ran.status, ran.out) == (2, "")
    assert f"error: {message}" in ran.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["missing.py"], "there is no file missing.py"),
        (["nonsense"], "neither a file nor the name of a proof"),
        (["."], "is a folder"),
        (["notes.txt"], "give a .py, .tex or .md file"),
        (["prose.tex"], "nothing to check"),
        (["mine.py", "--timeout", "nan"], "--timeout must be"),
        (["mine.py", "--assume", "x > 0"], "--assume is for"),
        (["mine.py", "--report", "no/folder.html"], "there is no folder no"),
        (["mine.py", "--report", "prose.tex"], "must end in .html"),
        (["mine.py", "--jobs", "0"], "--jobs"),
    ],
)
def test_bad_arguments_are_refused(symreject, words, message):
    saved(RIGHT), saved("words", "notes.txt"), saved("Only words.", "prose.tex")
    ran = symreject("verify", *words)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


def test_a_manuscript_gets_the_line_of_its_wrong_sign(symreject):
    ran = symreject("verify", saved(MANUSCRIPT, "paper.tex"), "--json")
    steps = json.loads(ran.out)["results"][0]["steps"]
    assert (ran.status, [(step["line"], step["status"]) for step in steps]) == (1, [(3, "proved"), (4, "refuted")])
    assert "paper.tex:3" not in symreject("verify", "paper.tex").out
    assert symreject("verify", "paper.tex", "--steps").out.count("read as") == 2


def test_assumptions_reach_a_manuscript(symreject):
    saved("We have\n$$ \\sqrt{x^2} + 1 = x + 1 = 1 + x. $$\n", "note.md")
    assert symreject("verify", "note.md", "--strict").status == 1
    assert symreject("verify", "note.md", "--strict", "--assume", "x > 0").status == 0


def test_one_bad_file_does_not_cost_the_results_of_the_others(symreject):
    ran = symreject("verify", saved(WRONG, "a.py"), saved("1/0", "b.py"), saved(RIGHT, "c.py"), "./a.py", "--json")
    found = json.loads(ran.out)
    assert [result["status"] for result in found["results"]] == ["refuted", "proved"]
    assert (ran.status, [error["name"] for error in found["errors"]]) == (2, ["b.py"])
    assert "[3/3]" in ran.err


def test_a_title_cannot_steer_the_terminal(symreject):
    assert "\x1b" not in symreject("verify", saved('"\\x1b]0;title\\x07"\n' + RIGHT)).out
