"""Claims that the calculus of functionals would prove if it skipped a premise."""

import math
from dataclasses import replace

import pytest
import scipy.stats
import sympy as sp
from scipy.integrate import quad
from sympy.stats import Exponential, Gamma, Normal, Poisson

import symreject as sr
from symreject import E, Indicator, X
from symreject.checker.core.functional.restating import Restatement
from symreject.checker.core.rule import Unproved
from symreject.checker.search import context_for
from symreject.formula.expectation import Expectation, Random, Variance
from symreject.formula.populations import InfluenceMoment
from symreject.formula.solution import Solution
from symreject.functionals import gallery

x, t = sp.symbols("x t", real=True)
Z, MEAN = Normal("Z", 0, 1), E(X)
IS_ZERO = Indicator(sp.Eq(X, 0))


@pytest.mark.parametrize(
    "functional",
    [
        E((X + 1 + abs(MEAN)) ** 2),
        E(sp.exp(X * Indicator(MEAN > 0))),
        E(X > abs(MEAN)),
        E(MEAN * X > 0),
        E(sp.sign(X) * Indicator(X > MEAN)),
    ],
    ids=["a kink", "a jump", "in the place of a cut", "in the side of a cut", "in the height of a jump"],
)
def test_a_corner_inside_an_expectation_counts_as_it_does_outside(functional):
    with pytest.raises(sr.InputError, match="jump or a kink"):
        sr.influence(functional, x, at=Z)
    assert sr.influence(functional, x, at=Normal("N", 1, 1)).verify(cross_check=False)


@pytest.mark.parametrize("body", [abs(Indicator(X >= 1) - MEAN / 6), sp.Max(IS_ZERO - E(IS_ZERO), 0)])
def test_an_atom_on_a_fixed_jump_is_not_given_to_its_neighbours(body):
    with pytest.raises(sr.InputError, match="no atom"):
        sr.influence(E(body), x, at=Poisson("P", 3))


@pytest.mark.parametrize("name", ["y", "t"])
def test_an_unknown_may_have_the_name_of_a_variable_of_integration(name):
    unknown, law = sp.Symbol(name, real=True), scipy.stats.gamma(3)
    found = sr.influence(sr.root(sr.cdf(unknown) - 0.3, unknown), 1, at=Gamma("G", 3, 1))
    assert float(found.result) == pytest.approx(-0.7 / law.pdf(law.ppf(0.3)))


def test_a_jump_may_lie_inside_the_place_of_a_kink():
    # With g the gain in the loss above the cut, the influence is that of the row, less g f(0) times the cut's.
    loss = E(abs(X[2] - Indicator(X[1] > E(X[1]))))
    below, above = (scipy.stats.foldnorm(mean).mean() for mean in (2, 1))
    expected = 4 - (below + above) / 2 - 3 * (above - below) * scipy.stats.norm.pdf(0)
    assert float(sr.influence(loss, [3, 5], at=[Z, Normal("W", 2, 1)]).result) == pytest.approx(expected)


def test_a_pole_on_the_edge_of_the_support_may_move_into_it():
    with pytest.raises(sr.InputError, match="may jump"):
        sr.influence(E(sp.atan(1 / (X - MEAN + 1))), x, at=Exponential("W", 1))
    assert sr.influence(E(sp.exp(-MEAN / X)), x, at=Gamma("G", 3, 1)).verify(cross_check=False)


def test_a_limit_at_a_cut_is_not_taken_by_substitution():
    value, slope = (quad(lambda z, n=n: z**n * math.atan(1 / z) * scipy.stats.norm.pdf(z), 0, 12)[0] for n in (0, 1))
    found = sr.influence(E(Indicator(X > MEAN) * sp.atan(1 / (X - MEAN))), 3, at=Z)
    assert float(found.result) == pytest.approx(math.atan(1 / 3) - value - 3 * slope)


def test_a_minimiser_has_no_closed_form_from_a_gradient_that_misses_jumps():
    assert sr.value(sr.argmin(E((X - t) ** 2) + 3 * sp.floor(t), t), at=Normal("N", 0.5, 1)).result.has(Solution)


def test_symmetry_needs_a_symmetric_region():
    loss = E(sp.Function("h")((X - t) ** 2))
    assert sr.value(sr.argmin(loss, t), at=Z).result == 0
    assert sr.value(sr.argmin(loss, t, where=t > -1), at=Z).result.has(Solution)


@pytest.mark.parametrize("other", [MEAN + Variance(Random("Y")), Expectation(X, t)])
def test_other_variables_and_laws_are_not_taken_for_constants_or_for_f(other):
    with pytest.raises(Unproved):
        context_for([]).apply(Restatement(sp.Eq(MEAN, other, evaluate=False), ()))


def test_in_the_text_of_a_step_x_is_the_observation():
    found = sr.influence(gallery.variance, x)
    assert found.equals("(x - E[X])^2 - Var[X]").verify(cross_check=False).status == "proved"
    assert found.equals("(x - E[X])^2 - E[X^2]").verify(cross_check=False).status == "refuted"


def test_the_rule_concludes_only_what_it_worked_out():
    (rule,) = sr.influence(gallery.variance, x, order=2).steps[0].by
    context_for([]).apply(rule)
    for change in ({"order": 3}, {"order": 0}, {"node": InfluenceMoment.of(rule.node.functionals, rule.node.law)}):
        with pytest.raises(Unproved, match=r"derivative in the share|must be specified"):
            context_for([]).apply(replace(rule, **change))


def test_a_wrong_proposal_for_the_true_parameter_is_not_taken(monkeypatch):
    monkeypatch.setattr("symreject.functionals.setting.matching_parameters", lambda *problem: [sp.Integer(5)])
    rate = gallery.maximum_likelihood(sp.log(t) - t * X, t, where=t > 0)
    assert float(sr.value(rate, at=Exponential("W", 7)).result) == pytest.approx(7)
