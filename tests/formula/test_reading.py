from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

import symreject as sr
from symreject.formula.reading import read, read_all

x, y = sp.symbols("x y", real=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2^3^2", 512),
        ("-x^2", -(x**2)),
        ("x/y/2", x / (2 * y)),
        ("x - y - 1", x - y - 1),
        ("2**-x", 2**-x),
        ("0.35*x + 1e-3", sp.Rational(7, 20) * x + sp.Rational(1, 1000)),
        ("x² − 2·y⁻¹", x**2 - 2 / y),
        ("√(x + 1)*π", sp.sqrt(x + 1) * sp.pi),
        ("Φ(σ)", sr.Phi(sp.Symbol("sigma", real=True))),
        ("4! + log(8, 2)", 24 + sp.log(8) / sp.log(2)),
        ("||x| - 1|", sp.Abs(sp.Abs(x) - 1)),
    ],
)
def test_text_reads_as_in_mathematics(text, expected):
    assert read(text).expr == expected


def test_names_that_sympy_reserves_are_plain_symbols():
    assert {s.name for s in read("E*I*N*beta*lambda*gamma*e").expr.free_symbols} == {*"EINe", "beta", "lambda", "gamma"}


def test_pi_is_the_constant_unless_declared():
    assert read("pi").expr is sp.pi
    assert read("pi", symbols="pi").expr.is_Symbol


@pytest.mark.parametrize(("text", "need"), [("x/x", "Ne(x, 0)"), ("sqrt(x)^2", "x >= 0"), ("exp(log(x))", "x > 0")])
def test_the_domain_that_sympy_erases_is_kept(text, need):
    assert list(map(str, read(text).domain)) == [need]


def test_text_takes_its_symbols_from_the_other_formulas():
    positive = sp.Symbol("x", positive=True)
    assert read_all(["sqrt(x^2)", positive + 1])[0].expr == positive


def test_two_declarations_of_one_name_are_refused():
    with pytest.raises(sr.InputError, match="x is declared twice: as real and as positive"):
        read(x + sp.Symbol("x", positive=True))


@pytest.mark.parametrize("number", [0.35, np.float32(0.35), np.float64(0.35), sp.Float(0.35), Fraction(7, 20)])
def test_a_float_means_its_shortest_decimal(number):
    assert read(number).expr == sp.Rational(7, 20)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "empty"),
        ("2x", r"write \* for a product"),
        ("(x + 1", r"expected '\)', found the end"),
        ("1 - c )+ 5", "at character 7"),
        ("p*p(1 - p)", "two roles"),
        ("pnorm(x)", "unknown function pnorm"),
        ("Exp(x)", "unknown function Exp"),
        ("sin(x, y)", "arguments of sin"),
        ("(x > 0) + 1", "expected a quantity"),
        (r"\frac{1}{2}", "read_latex"),
        ("Var(a*x)", "nothing in Var is random"),
        ("open('f')", "unexpected"),
        (float("nan"), "NaN"),
        (None, "not NoneType"),
    ],
)
def test_bad_input_is_named(source, message):
    with pytest.raises(sr.InputError, match=message):
        read(source)


@pytest.mark.parametrize(
    "text",
    ["9**9**9", "(2*x)^(10^9)", "exp(10^9*log(3))", "factorial(10^9)", "1e999999999", "(" * 10_000, "-" * 10_000 + "x"],
    ids=lambda text: text[:20],
)
def test_input_past_a_limit_is_refused(text):
    with pytest.raises(sr.LimitError):
        read(text)


def test_a_deep_sympy_expression_is_refused():
    deep = x
    for _ in range(10_000):
        deep = sp.Basic.__new__(sp.Pow, deep, y)
    with pytest.raises(sr.LimitError, match="nested"):
        read(deep)


def test_a_long_sum_is_not_deep():
    assert read(" + ".join(["x"] * 5000)).expr == 5000 * x
