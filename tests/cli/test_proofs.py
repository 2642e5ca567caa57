"""The proofs that come with symreject, through the command line."""

import json

from commands import run
from pdflatex import complaints, needs_pdflatex

import symreject as sr
from symreject.cli.proof_files import load
from symreject.cli.targets import named_proofs
from symreject.typesetting.paper import PAGE_WIDTH, paper


def test_list_names_the_central_results_with_their_titles(capfd):
    titles = dict(line.split(maxsplit=1) for line in run(capfd, "list").out.splitlines())
    assert {"roc-binormal", "roc-slope", "if-centres", "if-theoretical-error", "if-empirical-error"} <= set(titles)
    assert "ROC" in titles["roc-slope"]


def test_a_mistyped_name_gets_the_nearest(capfd):
    assert "did you mean roc-slope?" in run(capfd, "verify", "roc-slop").err


def test_a_proof_is_verified_by_its_name(capfd):
    ran = run(capfd, "verify", "roc-slope", "--json", "--strict", "--timeout", 300)
    (result,) = json.loads(ran.out)["results"]
    assert (ran.status, result["name"], result["status"]) == (0, "roc-slope", "proved")
    assert all(step["file"].endswith("roc_slope.py") and step["line"] > 0 for step in result["steps"])
    assert {check["method"] for check in result["cross_checks"]} == {"finite-difference", "monte-carlo"}


def test_results_at_an_abstract_law_are_left_out_of_an_export(capfd):
    ran = run(capfd, "export", "if-empirical-error", "--to", "c")
    assert (ran.status, "left out proposition" in ran.err, "double at_normal" in ran.out) == (0, True, True)


@needs_pdflatex
def test_every_proof_compiles_and_stays_on_the_page(tmp_path):
    blocks = [
        sr.latex(source, notation=file.notation, width=PAGE_WIDTH)
        for file in map(load, named_proofs().values())
        for source in file.contents.values()
    ]
    assert len(blocks) >= len(named_proofs()) >= 5
    assert complaints(paper("\n\n".join(blocks)), tmp_path) == []


@needs_pdflatex
def test_a_proof_makes_a_document(capfd, tmp_path):
    source = run(capfd, "latex", "roc-slope", "--document", "--timeout", 300).out
    assert (r"\begin{proof}" in source, "Not proved" in source) == (True, False)
    assert complaints(source, tmp_path) == []
