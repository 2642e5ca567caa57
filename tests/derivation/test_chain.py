import pickle
import sys

import pytest
import sympy as sp

import symreject as sr

x, d = sp.symbols("x d", real=True)


def test_a_chain_of_true_steps_is_proved():
    chain = sr.derive("(x + d)**2 - x**2").equals("2*x*d + d**2").equals("d*(2*x + d)")
    assert chain.result == d * (2 * x + d)
    assert [step.status for step in chain.verify().steps] == ["proved", "proved"]
    assert chain.verify() and sr.verify(chain)


def test_a_false_step_is_reported_with_its_place_and_never_raises():
    start = sr.derive("(x + 1)^2").equals("x^2 + 2*x + 1")
    wrong, line = start.equals("x*(x + 2)"), sys._getframe().f_lineno
    verdict = wrong.verify()
    assert verdict.status == "refuted" and verdict.reason.startswith("step 2: false at x = ")
    assert (verdict.steps[1].file, verdict.steps[1].line) == (__file__, line)
    assert start.verify()


def test_two_false_steps_do_not_cancel():
    assert sr.derive("x").equals("x + 1").equals("x").verify().status == "refuted"


def test_a_middle_line_may_not_narrow_the_domain():
    verdict = sr.derive("abs(x)").equals("sqrt(x)^2").equals("x").verify()
    assert all(verdict.steps)
    assert verdict.status == "refuted" and verdict.counterexample["x"] < 0


def test_a_true_claim_through_a_narrower_line_is_checked_itself():
    assert sr.derive("x + x").equals("2*x^2/x").equals("2*x").verify()


def test_signs_combine_along_a_chain():
    chain = sr.derive("2*a*b").at_most("a^2 + b^2").equals("b^2 + a^2").less_than("a^2 + b^2 + 1")
    assert chain.relation == "<" and chain.verify()


def test_statements_chain_by_implication():
    chain = sr.derive("log(u/(1 - u)) > 0", assume="0 < u < 1").iff("u > 1 - u").implies("u > 1/3")
    assert chain.relation == "=>" and chain.verify()
    assert sr.derive("x > 1").iff("x^2 > 1").verify().status == "refuted"


def test_a_named_part_moves_with_the_variable_of_a_derivative():
    start = sr.derive("Derivative(m^2, u)", where={"m": "3*u"})
    assert start.equals("6*m").verify()
    assert start.equals("6*m").result == 18 * sp.Symbol("u", real=True)
    assert start.equals("0").verify().status == "refuted"


def test_a_named_function_is_written_out():
    assert sr.derive("g'(2*x) + g(1)", where={"g(t)": "t^3"}).equals("12*x^2 + 1").verify()


def test_a_later_declaration_reaches_earlier_text():
    positive = sp.Symbol("x", positive=True)
    assert sr.derive("sqrt(x^2)").equals(positive).verify()


def test_a_reason_in_words_proves_nothing():
    assert sr.derive("x").equals("2*x", reason="by symmetry").verify().status == "refuted"


def test_a_derivation_used_as_a_formula_brings_its_assumptions():
    root = sr.derive("sqrt(x^2)", assume="x > 0").equals("x")
    assert sr.derive(root).equals("abs(x)").verify()


def test_a_checked_derivation_pickles():
    chain = sr.derive("x/x").equals("1")
    chain.verify()
    assert pickle.loads(pickle.dumps(chain)).verify().conditions == ["definedness: x != 0"]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: sr.derive("x").at_most("y").at_least("z"), "says nothing of its two ends"),
        (lambda: sr.derive("x").implies("y > 0"), "joins statements"),
        (lambda: sr.derive("x").equals("y = 1"), "joins quantities"),
        (lambda: sr.derive("m", where={"m": "m + 1"}), "must be defined before"),
        (lambda: sr.derive("m", where={"m + 1": "2"}), "a definition names a symbol"),
        (lambda: sr.derive("g(-1)", where={"g(t)": "t"}, symbols=[sp.Symbol("t", positive=True)]), "only as real"),
        (lambda: sr.derive("x", assume=["x + 1"]), "must be a statement"),
    ],
)
def test_a_malformed_chain_is_refused_at_once(build, message):
    with pytest.raises(sr.InputError, match=message):
        build()
