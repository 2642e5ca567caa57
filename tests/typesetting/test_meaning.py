"""What is printed, read back by the reader of manuscripts, has the value of what was given."""

import math
import re

import mpmath
import pytest
import sympy as sp
from typesetting.random_formulas import NAMES, formulas

import symreject as sr

POINT = {name: mpmath.mpf(2 * i + 3) / (23 + i * i) for i, name in enumerate(NAMES)}
FUNCTIONS = {sr.Phi: mpmath.ncdf, sr.phi: mpmath.npdf, sp.exp: mpmath.exp, sp.log: mpmath.log, sp.Pow: mpmath.power}
FUNCTIONS |= {sp.sin: mpmath.sin, sp.cos: mpmath.cos, sp.erf: mpmath.erf, sp.erfc: mpmath.erfc}
FUNCTIONS |= {sp.Add: lambda *terms: mpmath.fsum(terms), sp.Mul: lambda *factors: mpmath.fprod(factors)}


def value(expr, point):
    if expr.is_Symbol:
        return mpmath.e if expr.name == "e" else point[expr.name]
    if not expr.args:
        return mpmath.mpf(sp.N(expr, 70))
    return (mpmath.power if str(expr.func).startswith("pow") else FUNCTIONS[expr.func])(
        *(value(arg, point) for arg in expr.args)
    )


def value_as_printed(latex):
    one_line = re.sub(r"\\(begin|end)\{aligned\}|\\\\\n|&|, \\quad(?! \\text)", lambda m: "@" * (m[0][0] == ","), latex)
    main, *parts = re.split(r"@|\\text\{(?:where|and) \}", re.sub(r"\\q?quad", " ", one_line))
    point = dict(POINT)
    for part in parts:
        name, _, definition = part.partition("=")
        point[sr.read_latex(name).name] = value(read(definition), point)
    return value(read(main), point)


def read(latex):
    # The printer's space between two factors says what a reader must otherwise guess: a (b + c) is a product.
    return sr.read_latex(re.sub(r"([A-Za-z}]) (?=\(|\\left\(|\\bigg?l\()", _times_unless_command(latex), latex))


def _times_unless_command(latex):
    return lambda m: m[0] if re.search(r"\\(times|cdot)$", latex[: m.end(1)]) else rf"{m[1]} \cdot "


def assert_same(expr, latex):
    with mpmath.workdps(60):
        assert mpmath.almosteq(value_as_printed(latex), value(expr, POINT), 1e-30, 1e-40), latex


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_reordering_and_turning_brackets_keep_the_value(depth):
    assume = ["0 < u < 1", "a < b", "mu_1 < mu_2"]
    for _, expr in formulas(80, depth):
        assert_same(expr, sr.latex(expr, width=math.inf, fold=False, assume=assume if depth == 2 else ()))


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_text_is_printed_with_the_brackets_that_its_value_needs(depth):
    for text, expr in formulas(60, depth, seed=1):
        assert_same(expr, sr.latex(text, width=math.inf))


def test_unevaluated_expressions_keep_their_value():
    for text, expr in formulas(80, 2, seed=4):
        literal = sp.parse_expr(text.replace("^", "**"), {"Phi": sr.Phi, "phi": sr.phi}, evaluate=False)
        assert_same(expr, sr.latex(literal, width=math.inf))


def test_folding_and_breaking_lines_keep_the_value():
    printed = [(expr, sr.latex(expr, width=220)) for _, expr in formulas(45, 4)]
    for expr, latex in printed:
        assert_same(expr, latex)
    assert sum("where" in latex for _, latex in printed) >= 5
    assert sum(r"\times" in latex for _, latex in printed) >= 5


def test_phi_for_error_functions_keeps_the_value():
    for (_, z), (_, weight) in zip(formulas(25, 1, seed=2), formulas(25, 1, seed=3), strict=False):
        for expr in (weight * sp.erf(z / sp.sqrt(2)) / 2 + weight / 2, 1 - sp.erfc(sp.sqrt(2) * z) * weight):
            assert_same(expr, sr.latex(expr))
