import pickle

import numpy as np
import pytest
import sympy as sp
from sympy import stats
from sympy.stats import Exponential, Laplace, Normal, Poisson, Uniform

import symreject as sr

x, u, p, d, t, m = sp.symbols("x u p d t m", real=True)
s, s0 = sp.symbols("s s0", positive=True)
R = sp.Rational
BINORMAL = sr.Model([Normal("X1", 0, 1), Normal("X2", d, 1)], priors=[p, 1 - p], assume=[d > 0])
STANDARD = BINORMAL.subs({"d": 2, p: 0.5})


def close(value, expected, digits=15):
    return abs(sp.N(value, 25) / sp.N(expected, 25) - 1) <= 10.0**-digits


def test_the_binormal_rate_is_one_short_formula_that_serves_at_both_ends():
    tpr = BINORMAL.tpr(u).result
    assert sp.count_ops(tpr) <= sp.count_ops(sr.Phi(d / 2 - sp.log((1 - p) / p * u / (1 - u)) / d))
    assert [tpr.subs({d: 2, p: R(1, 3)}).subs(u, end) for end in (0, 1)] == [1, 0]
    thresholds, expected = np.array([0, 0.5, 1]), pytest.approx([1, 0.8413447460685429, 0], rel=1e-14)
    assert sp.lambdify([u, p, d], tpr)(thresholds, 0.5, 2.0) == expected
    assert sr.compile(BINORMAL.tpr(u), [u, p, d])(thresholds, 0.5, 2.0) == expected


def test_the_slope_is_derived_from_the_rates_and_cross_checked_both_ways():
    slope = BINORMAL.roc_slope(u)
    verdict = slope.verify(timeout=120)
    assert sp.cancel(slope.result - (1 - p) / p * u / (1 - u)) == 0
    assert verdict.status == "proved"
    assert {(c.method, c.passed) for c in verdict.cross_checks} == {("finite-difference", True), ("monte-carlo", True)}


def test_the_slope_of_the_bivariate_example():
    model = sr.Model([Normal("X1", [0, 0], sp.eye(2)), Normal("X2", [2, 0], sp.eye(2))], priors=[p, 1 - p])
    verdict = model.roc_slope(u).verify(timeout=120)
    assert verdict.status == "proved"
    assert {check.method for check in verdict.cross_checks} == {"finite-difference", "monte-carlo"}


def test_the_slope_for_abstract_densities_lists_the_hypothesis_that_the_paper_omits():
    model = sr.Model([sr.AbstractLaw("f_1", dim=3), sr.AbstractLaw("f_2", dim=3)], priors=[p, 1 - p])
    verdict = model.roc_slope(u).verify(timeout=120, cross_check=False)
    assert verdict.status == "proved"
    assert "positive mass" in [condition.kind for condition in verdict.conditions]


def test_there_is_no_slope_in_a_gap():
    gapped = sr.Density(sp.Piecewise((x, x < R(1, 2)), (x + 1, True)), x, (0, 1))
    slope = sr.Model([gapped, Uniform("X", 0, 1)]).roc_slope(u).result
    assert [slope.subs(u, R(k, 16)) for k in (4, 8, 10, 12)] == [R(1, 3), sp.nan, R(5, 3), sp.nan]


def test_a_posterior_far_from_both_means_is_right_in_plain_lambdify():
    posterior = sr.Model([Normal("X1", 2, 1), Normal("X2", 0, 1)], priors=[0.3, 0.7]).posterior(x).result
    expected = pytest.approx([4.7525957970520131e-41, 0.054821162438825928, 1], rel=1e-13, abs=0)
    assert sp.lambdify(x, posterior)(np.array([-45.0, 0, 45])) == expected


def test_rates_of_normal_scores():
    model = sr.Model([Normal("X", m, s), Normal("Y", 0, s0)])
    assert model.probability("x > t").result == sr.Phi((m - t) / s)
    assert close(model.concordance().result.subs({m: R(3, 2), s: 2, s0: 1}), "0.74883252281974896")
    assert model.concordance().verify(timeout=60).status == "proved"
    assert model.probability("a < x <= t", group=2).verify(timeout=60).status == "proved"


@pytest.mark.parametrize(
    ("spread", "mean", "inside", "outside"),
    [
        (2, 1, [-0.1809, 2.8476], [-0.1808, 2.8475]),
        (R(1, 2), 1, [0], [-2, 2]),
        (1, 3, [1.49], [1.5]),
        (1, -3, [-1.49], [-1.5]),
        (1, 0, [], [-1, 0, 1]),
    ],
)
def test_a_region_whose_shape_depends_on_a_parameter(spread, mean, inside, outside):
    region = sr.Model([Normal("X1", 0, s), Normal("X2", m, 1)]).region(0.5).result.subs({s: spread, m: mean})
    assert [bool(region.subs(x, point)) for point in inside + outside] == [True] * len(inside) + [False] * len(outside)


def test_the_range_of_the_posterior():
    model = sr.Model([Normal("X1", 0, 1), Normal("X2", 1, 2)])
    greatest = 2 * sp.exp(R(1, 6))
    assert model.u_min == 0
    assert close(model.u_max, greatest / (1 + greatest))
    assert close(sr.Model([Poisson("X1", 6), Poisson("X2", 2)]).u_min, 1 / (1 + sp.exp(4)))


@pytest.mark.parametrize(
    ("laws", "height", "area"),
    [
        # TPR = FPR^(1/4).
        ((Exponential("X", 0.5), Exponential("Y", 2)), R(1, 5) ** R(1, 4), R(4, 5) * R(1, 5) ** R(5, 4)),
        # The curve rises to (0, 1/2), then runs straight to (1/3, 1).
        ((Uniform("X", 0, 2), Uniform("Y", 1, 4)), R(4, 5), R(13, 100)),
        # Corners at (0.1, 0.5) and (0.4, 0.8).
        (
            (stats.FiniteRV("X", {0: 0.5, 1: 0.3, 2: 0.2}), stats.FiniteRV("Y", {0: 0.1, 1: 0.3, 2: 0.6})),
            R(3, 5),
            R(2, 25),
        ),
        # A two-sided region: TPR = 1 - (1 - FPR)².
        ((sr.Density("1 - abs(x)", "x", (-1, 1)), Uniform("Y", -1, 1)), R(9, 25), R(14, 375)),
    ],
)
def test_the_curve_and_the_partial_area_at_a_false_positive_rate(laws, height, area):
    assert close(sr.Model(laws).roc(0.2).result, height)
    assert close(sr.Model(laws).auc(max_fpr=0.2).result, area)


def test_the_area_of_a_two_sided_curve():
    # The region is |x| < c, so the area is P(|X1| < |X2|), from the Cauchy law of their ratio.
    assert close(sr.Model([Normal("X1", 0, 1), Normal("X2", 0, 2)]).auc().result, 2 * sp.atan(2) / sp.pi, 20)


def test_an_implicit_boundary_compiles():
    model = sr.Model([stats.Beta("X1", 2, 2), stats.Beta("X2", 5, 4)])
    exact = [float(model.tpr(threshold).result) for threshold in (0.2, 0.5, 0.9)]
    assert sr.compile(model.tpr(u), [u])(np.array([0.2, 0.5, 0.9])) == pytest.approx(exact, rel=1e-10)


def test_a_parameter_or_threshold_may_be_named_x():
    model = sr.Model([Normal("X1", 0, 1), Normal("X2", x, 1)], assume=["x > 0"])
    assert model.tpr(0.5).result == sr.Phi(x / 2)
    assert close(STANDARD.tpr("x").result.subs(x, R(1, 2)), sr.Phi(1))


def test_float_priors_that_nearly_sum_to_one_are_normalised():
    assert sr.Model([Normal("X", k, 1) for k in range(3)], priors=[1 / 3] * 3).priors == (R(1, 3),) * 3


def test_models_are_shown_and_pickled():
    assert r"\varphi" in BINORMAL._repr_latex_()
    assert r"\Phi" in sr.latex(BINORMAL.tpr(u))
    assert pickle.loads(pickle.dumps(STANDARD)).tpr(0.5).result == sr.Phi(1)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: sr.Model([Normal("X", 0, 1)]), "two classes or more"),
        (lambda: sr.Model(["normal", "normal"]), "a law is"),
        (lambda: sr.Model(STANDARD.laws, priors=[0.5, 0.6]), "must sum to 1"),
        (lambda: sr.Model(STANDARD.laws, priors=[p, 2 - p]), "must sum to 1"),
        (lambda: sr.Model(STANDARD.laws, priors=[1, 0]), "must be positive"),
        (lambda: sr.Model(STANDARD.laws, priors=[0.5]), "one value for each of 2"),
        (lambda: sr.Model(STANDARD.laws, priors=[float("nan"), 0.5]), "NaN"),
        (lambda: sr.Model(BINORMAL.laws, assume=[d > 1, d < 0]), "contradict"),
        (lambda: sr.Model(BINORMAL.laws, assume=[d]), "must be a statement"),
        (lambda: sr.Model([Normal("X", 0, d), Normal("Y", 0, -d)]), "contradict"),
        (lambda: sr.Model([Normal("X", 0, 1), Poisson("Y", 1)]), "both discrete"),
        (lambda: sr.Model([Normal("X", 0, 1), Normal("Y", [0, 0], sp.eye(2))]), "one dimension"),
        (lambda: BINORMAL.subs({d: -1}), "breaks the assumption d > 0"),
        (lambda: BINORMAL.subs({"q": 1}), "q is not a parameter"),
        (lambda: STANDARD.tpr(1.2), "u must lie between 0 and 1"),
        (lambda: STANDARD.tpr(np.array([0.1, 0.2])), "a formula is"),
        (lambda: STANDARD.tpr("u > 0"), "number or a formula"),
        (lambda: STANDARD.roc_slope(1), "strictly between"),
        (lambda: STANDARD.posterior(x, group=0), "from 1 to 2"),
        (lambda: STANDARD.posterior([1, 2]), "an observation of this model is"),
        (lambda: STANDARD.probability("t > 0"), "statement about x"),
        (lambda: sr.Model([Exponential("X", 1), Exponential("Y", 2)]).posterior(-1), "no class can give"),
        (lambda: sr.Model([Normal("X", k, 1) for k in range(3)]).tpr(u), "needs two classes"),
        (lambda: sr.Model([Laplace("X", 0, 1), Laplace("Y", d, 1)]).atoms(), "depend on the parameters"),
        (lambda: sr.Model(BINORMAL.laws).intervals(0.5), "depends on the symbols"),
    ],
)
def test_bad_input_is_refused_with_the_reason(build, message):
    with pytest.raises(sr.InputError, match=message):
        build()
