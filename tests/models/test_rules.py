import pytest
import sympy as sp
from scipy.stats import poisson
from sympy import stats
from sympy.stats import Normal

import symreject as sr

x, c = sp.symbols("x c", real=True)
R = sp.Rational
STANDARD = sr.Model([Normal("X1", 0, 1), Normal("X2", 2, 1)])
STEPS = sr.Model([stats.FiniteRV("X", {0: 0.5, 1: 0.3, 2: 0.2}), stats.FiniteRV("Y", {0: 0.1, 1: 0.3, 2: 0.6})])


def test_a_band_that_does_not_contain_one_half():
    # Here the posterior is x itself.
    model = sr.Model([sr.Density(2 * x, x, (0, 1)), sr.Density(2 - 2 * x, x, (0, 1))])
    regions = model.reject_rule(sr.Costs(fp=1, fn=9, reject=0.6)).regions
    assert regions == [(0, R(1, 15), 2), (R(1, 15), R(2, 5), "reject"), (R(2, 5), 1, 1)]
    assert model.reject_rule(sr.Costs(fp=1, fn=9, reject=0.95)).regions == [(0, R(1, 10), 2), (R(1, 10), 1, 1)]


@pytest.mark.parametrize("cost", [R(-1), R(0), R(1, 5), R(2, 3), R(3)])
def test_symbolic_costs_give_the_risk_of_each_value_whether_or_not_it_rejects(cost):
    symbolic = STANDARD.reject_rule(sr.Costs(fp=1, fn=2, reject=c)).risk().result
    rule = STANDARD.reject_rule(sr.Costs(fp=1, fn=2, reject=cost))
    estimate = rule.simulate(draws=50_000)
    assert float(symbolic.subs(c, cost)) == pytest.approx(float(rule.risk().result), abs=1e-14)
    assert float(rule.risk().result) == pytest.approx(estimate.value, abs=5 * estimate.error)


def test_costs_that_reject_the_surest_cases_are_honoured():
    # Deciding group 1 costs 5 or 2, deciding group 2 costs 6 or 0, so only doubtless group 2 beats rejecting at 1.
    rule = STANDARD.reject_rule(sr.Costs(tp=5, fp=2, fn=6, tn=0, reject=1))
    assert [stretch.action for stretch in rule.regions] == ["reject", 2]
    assert float(rule.regions[0].upper) == pytest.approx(1 + float(sp.log(5)) / 2)


def test_counts_on_a_threshold_are_accepted():
    # The posterior is 3/4 at 1, 3/10 at 2, and less than 1/4 beyond.
    model = sr.Model([stats.Geometric("X", 0.9), stats.Geometric("Y", 0.3)])
    assert model.chow_rule(0.25).regions == [(1, 1, 1), (2, 2, "reject"), (3, sp.oo, 2)]
    assert model.tpr(0.75).result == 0
    assert model.atom(0.75).result == R(9, 10)


def test_three_classes_of_counts():
    posteriors = [poisson.pmf(k, [1, 4, 9]) / poisson.pmf(k, [1, 4, 9]).sum() for k in range(20)]
    expected = [p.argmax() + 1 if p.max() >= 0.7 else "reject" for p in posteriors]
    regions = sr.Model([stats.Poisson("X", rate) for rate in (1, 4, 9)]).chow_rule(0.3).regions
    assert [action for lower, upper, action in regions for _ in range(lower, min(upper, 19) + 1)] == expected


def test_rules_are_proved_and_cross_checked():
    rule = sr.Model([Normal("X", mean, 1) for mean in (-2, 0, 3)]).chow_rule(0.3)
    for derivation in (rule.rate(2, true=1), STANDARD.chow_rule(0.2).region("reject"), STEPS.chow_rule(0.25).risk()):
        assert derivation.verify(timeout=120).status == "proved"


def test_the_best_rule_for_a_reject_rate_or_an_error_rate():
    assert float(STANDARD.best_rule(reject=0.334264).costs.reject) == pytest.approx(0.2, abs=1e-6)
    rule = STANDARD.best_rule(error=0.05)
    assert 0 <= R(1, 20) - sp.N(rule.error().result, 40) < 1e-25
    assert STANDARD.best_rule(error=0.3).rate("reject").result == 0


def test_where_the_reject_rate_jumps_the_best_rule_stays_within_its_limit():
    assert STEPS.best_rule(reject=0.5).rate("reject").result == R(3, 10)
    assert STEPS.best_rule(reject=0.3).rate("reject").result == R(3, 10)
    assert STEPS.best_rule(error=0.1).error().result == R(1, 20)


def test_the_density_level_for_a_share_of_atypical_cases():
    assert float(STANDARD.density_level(0.0072053)) == pytest.approx(0.01, rel=1e-4)


def test_three_classes_in_the_plane_are_simulated():
    model = sr.Model([Normal("X", [mean, 0], sp.eye(2)) for mean in (-2, 0, 2)])
    estimate = model.reject_rule(sr.Costs.zero_one(3)).simulate(2, true=2, draws=50_000)
    assert estimate.value == pytest.approx(0.682689, abs=5 * estimate.error)


def test_a_rule_is_shown_by_its_regions():
    assert "reject if" in STANDARD.chow_rule(0.2)._repr_latex_()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: STANDARD.reject_rule({"fn": 1}), "needs Costs"),
        (lambda: STANDARD.reject_rule(sr.Costs.zero_one(3)), "for 3 classes"),
        (lambda: STANDARD.chow_rule(-0.1), "t must lie between"),
        (lambda: STANDARD.chow_rule(0.2, density_level=0), "must be a positive"),
        (lambda: STANDARD.chow_rule(0.2).rate("atypical"), "one of 1, 2, 'reject'"),
        (lambda: STANDARD.chow_rule(0.2).rate(1, true=3), "true is a number from 1 to 2"),
        (lambda: STANDARD.chow_rule("t").simulate(), "give values to t"),
        (lambda: STANDARD.chow_rule(0.2).simulate(draws=0), "draws must be"),
        (lambda: STANDARD.best_rule(), "either reject= or error="),
        (lambda: STANDARD.best_rule(reject=10), "between 0 and 1"),
    ],
)
def test_bad_input_is_refused_with_the_reason(build, message):
    with pytest.raises(sr.InputError, match=message):
        build()
