"""A named part is what it stands for: a matrix, or a random variable."""

import pytest
import sympy as sp

import symreject as sr

n, p = sp.symbols("n p", integer=True, positive=True)
MATRICES = [sp.MatrixSymbol("X", n, p), sp.MatrixSymbol("S", n, n), n, p]
PROJECTIONS = {"H": "X*inv(X.T*X)*X.T", "M": "eye(n) - H"}


@pytest.mark.parametrize(
    ("first", "last", "status"),
    [("H*S", "S*H", "refuted"), ("H*S*H", "H*S", "refuted"), ("M.T*M", "M", "proved"), ("tr(M)", "n - p", "proved")],
)
def test_a_named_matrix_does_not_commute(first, last, status):
    chain = sr.derive(first, where=PROJECTIONS, symbols=MATRICES).equals(last)
    assert chain.verify(timeout=60).status == status


def test_a_matrix_may_be_named_after_its_lines():
    chain = sr.derive("H*S*H", symbols=MATRICES).equals("H*H*S").where(PROJECTIONS)
    assert chain.verify(timeout=60).status == "refuted"
    assert r"\operatorname{tr}" in sr.latex(sr.derive("tr(H)", where=PROJECTIONS, symbols=MATRICES).equals("p"))


@pytest.mark.parametrize(
    ("first", "where", "last", "status"),
    [
        ("E(Y)", {"Y": "a + b*X"}, "a + b*E(X)", "proved"),
        ("E(Z*X)", {"m": "E(X)", "Z": "X - m"}, "Var(X)", "proved"),
        ("Var(Y)", {"Y": "a + b*X"}, "b*Var(X)", "refuted"),
        ("Var(X + u)", {"u": "b*Z"}, "Var(X)", "undecided"),
    ],
)
def test_a_name_is_written_out_inside_a_moment(first, where, last, status):
    assert sr.derive(first, where=where).equals(last).verify(timeout=60).status == status


def test_a_named_random_value_is_not_captured():
    chain = sr.derive("E(F(y))", where={"y": "X", "F(t)": "P(X <= t)"}).equals("1")
    with pytest.raises(sr.InputError, match="random"):
        chain.verify()


def test_a_named_function_takes_no_matrices():
    with pytest.raises(sr.InputError, match="takes numbers"):
        sr.derive("g(S, S.T)", where={"g(a, b)": "a*b*a"}, symbols=MATRICES).equals("S*S*S.T").verify()


def test_a_later_line_may_show_that_a_name_is_random():
    chain = sr.derive("P(Y <= y)", "b > 0", where={"Y": "a + b*X"}).equals("P(a + b*X <= y)")
    assert chain.verify(timeout=60).status == "proved"


@pytest.mark.parametrize(
    ("first", "meaning", "declared", "right", "wrong"),
    [
        ("Integral(m, (x, -1, 1))", "sqrt(x^2)", "positive", "1", "0"),
        ("Integral(sqrt(m^2), (x, -1, 1))", "x", "positive", "1", "0"),
        ("Integral(sqrt(x^2)*m, (x, -1, 1))", "x", "positive", "0", "x"),
        ("Integral(m, (x, -1, 1)) + m", "sqrt(x^2)", "positive", "1 + x", "x"),
        ("Integral(m, (x, 0, 1))", "sin(pi*x)", "integer", "2/pi", "0"),
        ("Derivative(m, x)", "sin(pi*x)", "integer", "pi*cos(pi*x)", "0"),
    ],
)
def test_a_declaration_does_not_reach_a_bound_variable_through_a_name(first, meaning, declared, right, wrong):
    start = sr.derive(first, where={"m": meaning}, symbols=[sp.Symbol("x", **{declared: True})])
    statuses = [start.equals(last).verify(timeout=60, cross_check=False).status for last in (right, wrong)]
    assert statuses == ["proved", "refuted"]


def test_what_is_declared_of_a_name_must_hold_throughout_an_integral():
    start = sr.derive("Integral(sqrt(m^2), (x, -1, 1))", where={"m": "x"}, symbols=[sp.Symbol("m", positive=True)])
    assert start.equals("0").verify(timeout=60, cross_check=False).status == "undecided"


def test_earlier_lines_are_not_read_again_for_a_moment_that_brings_nothing_new():
    start = sr.derive("E(X + Y)")
    assert start.equals("E(X) + E(Y) + c - c").first is start.first
