"""`symreject latex`, `export` and `list`."""

import math
import os
from functools import partial
from pathlib import Path

import pytest
from commands import run
from pdflatex import complaints, needs_pdflatex

from symreject.cli.export import Language
from symreject.kernels.export import LANGUAGES

FILE = r'''"""Odds & ends."""
import symreject as sr
NOTATION = {"u": r"\tau"}
odds = sr.derive("1/(1 - u) - 1", assume=["0 < u < 1"]).equals("u/(1 - u)", reason="one fraction", label="eq:odds")
tail = sr.derive("1 - Phi(a*x)").equals("Phi(-a*x)")
general = sr.derive("diff(f(x)^2, x)").equals("2*f(x)*f'(x)")
bound = sr.verify("exp(x) >= 1 + x")
'''


@pytest.fixture
def symreject(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(FILE)
    Path("wrong.py").write_text('import symreject as sr\nslip = sr.derive("x + x").equals("x^2")\n')
    return partial(run, capfd)


def test_latex_prints_blocks_in_the_notation_of_the_file_and_the_command(symreject):
    ran = symreject("latex", "mine.py", "--notation", r"Phi=\ncdf{#1}")
    assert r"\frac{1}{1 - \tau} - 1 &= \frac{\tau}{1 - \tau} && \text{(one fraction)} \label{eq:odds}" in ran.out
    assert r"1 - \ncdf{a x} &= \ncdf{-a x}" in ran.out
    assert (ran.status, ran.out.count(r"\begin{align"), "documentclass" in ran.out) == (0, 4, False)


@needs_pdflatex
def test_a_document_compiles_and_calls_only_what_is_proved_a_proposition(symreject, tmp_path):
    macro = ["--notation", r"Phi=\ncdf", "--preamble", r"\newcommand{\ncdf}{N}"]
    assert symreject("latex", "mine.py", "wrong.py", "--document", "-o", "all.tex", *macro)[:2] == (0, "")
    source = Path("all.tex").read_text()
    assert (source.count(r"\begin{proposition}"), source.count(r"\begin{proof}")) == (4, 4)
    assert r"Assume $0 < \tau < 1$." in source
    assert r"\section{Odds \& ends}" in source
    assert "Not proved: refuted" in source.partition(r"\begin{claim}")[2]
    assert complaints(source, tmp_path) == []


def test_export_gives_a_function_for_each_result_that_has_numbers(symreject):
    ran, names = symreject("export", "mine.py", "--to", "numpy"), {}
    exec(ran.out, names)
    assert (names["odds"](0.2), names["tail"](2.0, 0.5)) == pytest.approx((0.25, math.erfc(2**-0.5) / 2))
    assert math.isnan(names["odds"](1.5))
    assert (ran.status, "general" in names, "left out general" in ran.err) == (0, False, True)


def test_a_solved_equation_is_exported_as_its_solution(symreject):
    Path("solved.py").write_text(
        'import symreject as sr\nequation = sr.derive("exp(-r*m) = q", assume=["m > 0", "r > 0", "q > 0"])\n'
        'time = equation.iff("m = -log(q)/r")\n'
    )
    ran, names = symreject("export", "solved.py"), {}
    exec(ran.out, names)
    assert (names["time"](0.5, 2.0), "left out equation" in ran.err) == (pytest.approx(math.log(2) / 2), True)
    assert math.isnan(names["time"](3.0, 2.0))


def test_export_takes_the_arguments_in_the_order_given(symreject):
    assert (
        "double tail(double x, double a)"
        in symreject("export", "mine.py", "--to", "c", "--only", "tail", "--args", "x,a").out
    )


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_output_never_replaces_a_pipe_or_a_device(symreject):
    os.mkfifo("pipe")
    assert (symreject("latex", "mine.py", "-o", "pipe").status, Path("pipe").is_fifo()) == (2, True)


def test_a_refuted_derivation_is_not_exported(symreject):
    ran = symreject("export", "wrong.py", "-o", "out.py")
    assert (ran.status, "slip is refuted" in ran.err, Path("out.py").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("export mine.py --to fortran", "'numpy', 'c', 'r', 'jax', 'julia'"),
        ("export mine.py --only nothing", "it has odds, tail, general"),
        ("export mine.py --only tail --args x", "a must be among the arguments"),
        ("export mine.py --only general", "general: "),
        ("export mine.py -o mine.py", "one of the files being read"),
        ("latex mine.py -o .", "it is a folder"),
        ("latex mine.py --notation u", "--notation is written like"),
        ("latex mine.py --width 3", "width is in points"),
        ("latex mine.py --preamble x", "needs --document"),
    ],
)
def test_bad_arguments_are_refused(symreject, words, message):
    ran = symreject(*words.split())
    assert (ran.status, ran.out, Path("mine.py").read_text()) == (2, "", FILE)
    assert message in ran.err


def test_the_command_offers_every_language():
    assert [language.value for language in Language] == list(LANGUAGES)


def test_export_can_leave_out_the_code_for_extreme_arguments(symreject):
    Path("long.py").write_text('import symreject as sr\nratio = sr.derive("a*b*c/(d*x + a*b)")\n')
    whole, short = (symreject("export", "long.py", *options).out for options in ([], ["--no-rescues"]))
    assert (len(short) < len(whole) / 2, "can be wrong" in short, "can be wrong" in whole) == (True, True, False)
