"""Claims about variables of `sympy.stats` that have a given law."""

import pytest
import sympy as sp
from sympy import stats

import symreject as sr

p, s = sp.Symbol("p", real=True), sp.Symbol("s", positive=True)
A, Z = stats.Normal("A", 0, 1), stats.Normal("Z", 0, 1)


def status(left, right, assume=()):
    return sr.verify(sp.Eq(left, right, evaluate=False), assume, timeout=60, suggest=False).status


def test_a_ratio_of_normals_has_no_mean_whatever_their_names():
    assert status(stats.Expectation(A / Z), 0) == status(stats.Expectation(Z / A), 0) == "undecided"


def test_independent_variables_are_averaged_apart():
    assert status(stats.Variance(A * (Z + 2)), 5) == "proved"


@pytest.mark.parametrize("variable", [stats.Bernoulli("B", p), stats.Binomial("B", 3, p)])
def test_a_probability_may_be_0_or_1(variable):
    claim = sp.Gt(stats.Variance(variable), 0, evaluate=False)
    assert sr.verify(claim, timeout=60, suggest=False).counterexample[p] in (0, 1)


def test_the_range_of_a_parameter_is_listed():
    n = sp.Symbol("n", integer=True, positive=True)
    verdict = sr.verify(sp.Eq(stats.Expectation(stats.Binomial("B", n, p)), n * p, evaluate=False), timeout=60)
    assert verdict and any("p <= 1" in condition for condition in verdict.conditions)


def test_a_conditional_mean_needs_a_value_on_its_event_only():
    X = stats.rv.RandomSymbol("X")
    mean = stats.Expectation(sp.log(X), X > 0)
    assert status(mean * stats.Probability(X > 0), mean) != "proved"


@pytest.mark.parametrize("body", [lambda W: W(1) * W(2), lambda W: sp.Integral(W(s), (s, 0, 1)) ** 2])
def test_a_process_is_not_independent_of_its_past(body):
    with pytest.raises(sr.InputError, match=r"joint law|changes along|depends on"):
        status(stats.Expectation(body(stats.WienerProcess("W"))), 0)


def test_floats_are_exact_before_any_arithmetic():
    assert status(stats.Variance(0.1 * Z), 0.01) == "proved"
    assert status(stats.Expectation(stats.Bernoulli("C", 0.7)), 0.7) == "proved"
    assert status(stats.Probability(0.1 * stats.Die("D") <= 0.3), sp.S.Half) == "proved"


def test_text_may_name_a_variable_that_has_a_law():
    assert sr.verify("E(Z | Z > 0) = sqrt(2/pi)", symbols=[Z], timeout=60).status == "proved"
    chain = sr.derive(stats.Expectation(Z**2)).equals("Var(Z) + E(Z)^2").equals("1")
    assert chain.verify(timeout=60).status == "proved"


def test_a_bar_in_a_moment_is_typeset_as_given():
    assert sr.latex("E(X | Y > 0)") == r"\operatorname{E}[X \mid Y > 0]"


def test_text_that_moves_a_parameter_moves_the_law():
    law = [stats.Normal("X", sp.Symbol("mu", real=True), 1)]
    assert sr.verify("Derivative(E(X^2), mu) = 2*mu", symbols=law, timeout=60)
    assert sr.verify("Integral(E(X), (mu, 0, 1)) = 1/2", symbols=law, timeout=60)
    assert sr.derive("Derivative(E(X), a)", where={"mu": "3*a + b"}, symbols=law).equals("3").verify(timeout=60)
