import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy as sp

import symreject as sr
from symreject.checker.core.rule import Rule
from symreject.checker.core.theorem import Problem, Theorem

x = sp.Symbol("x", real=True)


def test_a_verdict_is_true_only_when_proved():
    assert sr.verify(sp.Eq(sr.Phi(-x), 1 - sr.Phi(x)))
    assert not sr.verify("x > 0")
    assert not sr.verify("zeta(x) > 1", ["x > 1"])


def test_a_counterexample_is_exact_and_is_found_by_symbol_or_name():
    verdict = sr.verify("abs(x - 50) = 50 - x")
    assert verdict.status == "refuted"
    assert verdict.counterexample[x] is verdict.counterexample["x"]
    assert verdict.counterexample[x].is_Rational and verdict.counterexample[x] > 50


def test_both_sides_are_shown_to_the_digits_that_differ():
    left, right = sr.verify("exp(1) = exp(1) + 1e-20").sides
    assert left.startswith("2.71828182845904523536") and right.startswith("2.71828182845904523537")


@pytest.mark.parametrize(
    "claim", ["exp(-50) = exp(-60)", "exp(-50) = 2*exp(-50)", "0.0000003 = 0.00000004", "C + 1 = c + 1"]
)
def test_small_is_not_equal(claim):
    assert sr.verify(claim).status == "refuted"


def test_the_floor_of_a_constant_is_known_inside_a_function():
    assert sr.verify("GammaP(floor(log(30)), x) = GammaP(3, x)")


def test_a_cancelled_factor_is_stated_as_a_condition():
    claim = "(x^2 - 1)/(x - 1) = x + 1"
    assert sr.verify(claim).conditions == ["definedness: x - 1 != 0"]
    assert sr.verify(claim, ["x > 1"]).conditions == []


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("x = x + 1", ["x > 1", "x < 0"]),
        ("x = 7", ["exp(x) < x^2", "x > 0"]),
        ("x = 7", ["Phi(x) > 1"]),
        ("sqrt(-1 - x^2) = sqrt(-1 - x^2)", []),
        ("log(x) + log(-x) = 0", []),
        ("1/(x - x) = 5", []),
        ("Integral(1/t, (t, 0, 1)) = Integral(1/t, (t, 0, 1))", []),
        ("Integral(1/t, (t, 0, 1)) - Integral(1/t, (t, 0, 1)) = 0", []),
        ("Integral(sqrt(t)^2, (t, -1, 1)) = 0", []),
        ("Sum(1/k, (k, 1, oo)) >= 0", []),
        ("Derivative(abs(x), x) = 0", ["x = 0"]),
        (sp.Ge(sp.asec(x) ** 2, 0, evaluate=False), ["0 < x < 1/2"]),
        ("f(x) = 3", ["f(x) > 1", "f(x) < 0"]),
    ],
)
def test_a_claim_about_nothing_is_neither_proved_nor_refuted(claim, assume):
    assert sr.verify(claim, assume, timeout=5).status == "undecided"


@pytest.mark.parametrize("claim", [True, sp.false, sp.log(1 + sp.Rational(1, 10**60)) <= 0])
def test_a_claim_that_sympy_collapsed_is_undecided(claim):
    verdict = sr.verify(claim)
    assert verdict.status == "undecided" and "evaluate=False" in verdict.reason


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("Piecewise((exp(-1/x^2), x != 0), (5, True)) < 1", []),
        ("Derivative(x^2, x) = 0", ["x >= 0", "x <= 1"]),
        ("Derivative(abs(x), x) = 1", []),
        ("Derivative(f(x), x) = 0", ["f(x) = 0"]),
        ("Derivative(Integral(Indicator(t <= c)*f(t), (t, 0, 1)), c) = 0", ["0 < c < 1"]),
        ("(x^a)^b = x^(a*b)", []),
        ("x^2 != 2", []),
        ("exp(x) != 3", []),
        ("x^(1/x) <= 1.444667", ["x > 0"]),
        ("log(x) < x^(1/100)", ["x > 3"]),
    ],
)
def test_a_claim_that_fails_in_a_corner_is_refuted(claim, assume):
    assert sr.verify(claim, assume, timeout=60, suggest=False).status == "refuted"


@pytest.mark.parametrize(
    ("claim", "mend"),
    [("sqrt(s^2) = s", "s >= 0"), ("x/s > 0 <=> x > 0", "s > 0"), ("max(a, b) = a", "a >= b")],
)
def test_a_missing_assumption_is_named_and_proved(claim, mend):
    verdict = sr.verify(claim)
    assert verdict.status == "refuted" and "it holds if" in verdict.reason
    assert sr.verify(f"{verdict.mend} <=> {mend}", ["s != 0"])


def test_an_earlier_result_is_cited_at_other_values():
    lemma = sr.verify("cosh(x) <= exp(x^2/2)", timeout=60)
    verdict = sr.verify("cosh(a*b) <= exp((a*b)^2/2)", by=lemma)
    assert verdict and "an earlier result" in verdict.rules


def test_an_earlier_result_is_not_cited_outside_its_assumptions():
    lemma = sr.verify("sqrt(x^2) = x", ["x >= 0"])
    assert sr.verify("sqrt(x^2) = x", by=lemma).status == "refuted"


def test_only_the_core_makes_theorems_and_rules():
    with pytest.raises(TypeError, match="only the core"):
        Theorem(Problem(sp.false), (), ())
    with pytest.raises(TypeError, match="must be defined in"):
        type("Admit", (Rule,), {"__module__": __name__})


def test_the_guards_survive_optimised_python():
    program = "import symreject as sr; print(sr.verify('x = 1', ['x > 1', 'x < 0']).status, sr.verify('x = 1').status)"
    done = subprocess.run([sys.executable, "-O", "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["undecided", "refuted"]


def test_a_time_limit_ends_the_work_in_any_thread():
    hard = "abs(Phi(x) - 1/(1 + exp(-1.702*x))) < 0.01"
    with ThreadPoolExecutor(3) as pool:
        verdicts = list(pool.map(lambda _: sr.verify(hard, timeout=0.05), range(3)))
    assert all("time limit" in verdict.reason for verdict in verdicts)
    for thread in threading.enumerate():
        if thread.name.startswith("symreject"):
            thread.join(30)
            assert not thread.is_alive()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("x + 1",), {}, "not the quantity"),
        (("x > 0", ["x"]), {}, "an assumption must be a statement"),
        (("x > 0",), {"timeout": 0}, "timeout"),
        (("x > 0",), {"timeout": float("nan")}, "timeout"),
        (("x > 0",), {"by": "it is obvious"}, "words go in reason="),
        (([1, 2],), {}, "not list"),
    ],
)
def test_bad_arguments_are_named(arguments, options, message):
    with pytest.raises(sr.InputError, match=message):
        sr.verify(*arguments, **options)


def test_a_refutation_points_to_a_float_that_was_rounded():
    x = sp.Symbol("x", real=True)
    assert "is taken as exact" in sr.verify(sp.Eq(1 / 3 * x, x / 3, evaluate=False), suggest=False).reason
    assert "is taken as exact" not in sr.verify(sp.Eq(0.35 * x, x / 3), suggest=False).reason
