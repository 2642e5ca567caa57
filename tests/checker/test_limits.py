import pytest
import sympy as sp
from claim_lists import listed
from flint import arb, ctx, fmpq

import symreject as sr
from symreject.checker.core.asymptotics import BOUNDED, near_an_edge
from symreject.checker.core.expansions import Near
from symreject.checker.search import context_for
from symreject.formula.abstract import abstract
from symreject.formula.balls import Evaluator, exact
from symreject.formula.nodes import Integral
from symreject.formula.special import BetaI, GammaP, Phi, PhiInv

x, y, a = sp.symbols("x y a", real=True)
n = sp.Symbol("n", positive=True, integer=True)
oo, half = sp.oo, sp.S.Half


@pytest.mark.parametrize(("claim", "assume", "status"), listed("limit_claims.txt"))
def test_a_claim_about_limits_gets_its_verdict(claim, assume, status):
    assert sr.verify(claim, assume, timeout=120, suggest=False).status == status


@pytest.mark.parametrize(
    ("limit", "values"),
    [
        (sp.Limit(x**a / (1 + x**a), x, oo), {-1: 0, 0: half, 1: 1}),
        (sp.Limit(a / (a + x), x, 0), {0: 0, 1: 1, -1: 1}),
        (sp.Limit(sp.floor(a - x), x, 0), {1: 0, half: 0, -1: -2}),
        (sp.Limit(sp.ceiling(a + x), x, 0), {1: 2, half: 1}),
        (sp.Limit(Phi(a / x), x, 0, "-"), {1: 0, 0: half, -1: 1}),
        (sp.Limit(sp.sign(x - a), x, 0), {0: 1, 1: -1}),
    ],
)
def test_a_limit_is_right_in_every_case_of_its_parameter(limit, values):
    result = context_for().reduce(limit)
    assert {point: Evaluator({a: exact(point)}).ball(result) for point in values} == {
        point: arb(exact(value)) for point, value in values.items()
    }


@pytest.mark.parametrize(
    "limit",
    [sp.Limit(1 / x, x, 0, "+-"), sp.Limit(sp.log(-x), x, oo), sp.Limit(sp.floor(x), x, 1, "+-")],
)
def test_a_limit_that_certainly_fails_to_exist_has_no_value(limit):
    assert context_for().reduce(limit) is sp.nan


@pytest.mark.parametrize(
    "limit",
    [
        sp.Limit((-1) ** n, n, oo),
        sp.Limit(x - sp.floor(x), x, oo),
        sp.Limit(x * sp.sin(x), x, oo),
        sp.Limit(sp.sqrt(sp.sin(x)) / x, x, oo),
        sp.Limit(sp.exp(-x) / sp.sin(x), x, oo),
    ],
)
def test_oscillation_is_never_taken_for_a_limit(limit):
    assert context_for().reduce(limit) == limit


def test_a_function_of_an_undefined_argument_has_no_limit():
    assert context_for().reduce(sp.Limit(sp.tanh(sp.log(sp.log(x))), x, 1, "-")) != -1


def test_an_alternating_sequence_is_squeezed():
    assert context_for().reduce(sp.Limit(1 + (-1) ** n / n, n, oo)) == 1


def test_a_distribution_function_runs_from_0_to_1():
    cdf = Integral(abstract("f", y, kind="density"), y, -oo, x)
    assert [context_for().reduce(sp.Limit(cdf, x, end)) for end in (-oo, oo)] == [0, 1]
    assert context_for().reduce(sp.Limit(x * (1 - cdf), x, oo)).has(sp.Limit)


def test_hypotheses_do_not_speak_of_the_variable_of_a_limit():
    assert context_for([x > 0]).reduce(sp.Limit(sp.Abs(x) / x, x, 0, "-")) == -1


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize(
    ("call", "point"),
    [
        (Phi(-x), oo),
        (sp.loggamma(x), oo),
        (sp.polygamma(0, x), oo),
        (sp.polygamma(2, x), oo),
        (sp.uppergamma(sp.Rational(1, 3), x), oo),
        (sp.zeta(x), oo),
        (GammaP(sp.Rational(5, 2), x), 0),
        (BetaI(half, sp.Rational(7, 3), x), 0),
        (PhiInv(x), 0),
    ],
)
def test_the_remainder_of_each_asymptotic_formula_is_bounded(call, point, order):
    formula = near_an_edge(call, Near(context_for(), x, sp.S(point), 1, order))
    for place in (fmpq(200), fmpq(900)) if point is oo else (fmpq(1, 10**20), fmpq(1, 10**90)):
        with ctx.workprec(1500):
            low, high = (Evaluator({x: place, BOUNDED: fmpq(bound)}).ball(formula) for bound in (-20, 20))
            value = Evaluator({x: place}).ball(call)
            assert (value - low) * (high - value) > 0
