"""Textbook formulas, the other uses of a result, and checks that can fail."""

import pickle
import random
from dataclasses import replace

import numpy as np
import pytest
import sympy as sp
from scipy.optimize import brentq
from scipy.stats import norm
from sympy.stats import Exponential, Gamma, MultivariateNormal, Normal, Poisson

import symreject as sr
from symreject import E, Indicator, Phi, X, phi
from symreject.derivation.crosschecks import cross_checks
from symreject.formula.reading import read
from symreject.functionals import gallery

x, y, m, p, t, a, b = sp.symbols("x y m p t a b", real=True)
s, k = sp.symbols("s k", positive=True)
N, Z = Normal("N", m, s), Normal("Z", 0, 1)
UNEQUAL = sr.Model([Normal("A", -1, 1), Normal("B", 1, 1)], priors=[0.3, 0.7])
Q = sr.quantile(p)
SHORTFALL = E(X * Indicator(X > Q)) / (1 - p)

TEXTBOOK = {
    "variance": lambda: (sr.influence(gallery.variance, x), (x - E(X)) ** 2 - gallery.variance),
    "second order": lambda: (sr.influence(gallery.variance, x, order=2), -2 * (x - E(X)) ** 2),
    "quantile": lambda: (sr.influence(Q, x), (p - Indicator(x < Q)) / sr.density(Q)),
    "shortfall": lambda: (sr.influence(SHORTFALL, x), Q + sp.Max(x - Q, 0) / (1 - p) - SHORTFALL),
    "median": lambda: (sr.influence(gallery.median, x, at=N), s * sp.sign(x - m) * sp.sqrt(sp.pi / 2)),
    "huber": lambda: (
        sr.influence(gallery.huber_location(k), x, at=N),
        sp.Max(-k, sp.Min(k, x - m)) / (2 * Phi(k / s) - 1),
    ),
    "poisson": lambda: (sr.influence(gallery.variance, x, at=Poisson("P", s)), (x - s) ** 2 - s),
    "correlation": lambda: (
        sr.influence(gallery.correlation, [x, y], at=MultivariateNormal("V", [0, 0], [[1, a], [a, 1]])),
        x * y - a * (x**2 + y**2) / 2,
    ),
    "system": lambda: (sr.influence(sr.root([E(X - a), E((X - a) ** 2 - b)], [a, b])[1], x, at=N), (x - m) ** 2 - s**2),
    "variance of a quantile": lambda: (sr.asymptotic_variance(Q), p * (1 - p) / sr.density(Q) ** 2),
    "variance of gini": lambda: (sr.asymptotic_variance(gallery.gini, at=Exponential("W", k)), sp.Rational(1, 12)),
    "efficiency": lambda: (sr.efficiency(gallery.median, gallery.mean, at=N), 2 / sp.pi),
    "finite contamination": lambda: (sr.value(gallery.variance, at=Z, epsilon=a, x=x), 1 - a + a * (1 - a) * x**2),
}


@pytest.mark.parametrize("name", TEXTBOOK)
def test_the_textbook_formula_is_proved_and_twice_it_is_not(name):
    derived, formula = TEXTBOOK[name]()
    assert derived.equals(formula).verify(cross_check=False, timeout=60)
    assert not derived.equals(2 * formula).verify(cross_check=False, timeout=1.5)


def test_contaminating_the_negatives_moves_the_tpr_through_their_quantile():
    model, tpr = sr.Model([Normal("P", 1.5, 1), Z]), gallery.tpr_at_fpr(0.1)
    influence = sr.influence(tpr, x, at=model, group=2, within=True).result
    found = [sr.value(tpr, at=model).result, influence.subs(x, 0), influence.subs(x, 2)]
    found.append(sr.asymptotic_variance(sr.quantile(0.9), at=Z).result)
    expected = [0.58646013430614634, 0.22196007743015834, -1.9976406968714251, 2.922109751150292]
    assert [float(sp.N(value, 20)) for value in found] == pytest.approx(expected, rel=1e-15)


def test_median_regression_has_the_conditional_density_in_its_jacobian():
    sign = sp.S.Half - Indicator(X[2] <= a + b * X[1])
    _, slope = sr.root([E(sign), E(X[1] * sign)], [a, b])
    found = sr.influence(slope, [3, 1], at=[Z, 2 * Z + Normal("W", 1, 1)]).result
    assert float(sp.N(found)) == pytest.approx(-3 / 2 / float(phi(0)))


def test_gross_error_sensitivities():
    found = [sr.gross_error_sensitivity(f, Z) for f in (gallery.median, gallery.mad, E(X / (1 + X**2)))]
    expected = [1 / (2 * norm.pdf(0)), 1 / (4 * norm.pdf(norm.ppf(0.75))), 0.5]
    assert [float(sp.N(value)) for value in found] == pytest.approx(expected)
    assert sr.gross_error_sensitivity(gallery.mean, N) == sp.oo
    assert sr.gross_error_sensitivity(gallery.huber_location(k), N) == k / (2 * Phi(k / s) - 1)


def test_a_result_with_a_minimiser_works_in_lambdify_kernels_latex_and_pickle():
    derived = sr.influence(sr.TwoMeans().cutoff, x, at=UNEQUAL)
    points, expected = np.array([-2, 0.5, 3]), [-3.313692509443016, -1.8140243538847, 3.610343]
    assert sp.lambdify(x, derived.result)(points) == pytest.approx(expected, rel=1e-7)
    assert sr.compile(derived, [x])(points) == pytest.approx(expected, rel=1e-7)
    assert r"\varepsilon" in sr.latex(derived) or r"\epsilon" in sr.latex(derived)
    assert pickle.loads(pickle.dumps(derived.result)) == derived.result


def test_the_derivative_of_a_minimiser_in_the_contamination_is_the_influence_function():
    cutoff = sr.value(sr.TwoMeans().cutoff, at=UNEQUAL, epsilon=a, x=3).result
    assert float(sp.N(cutoff.diff(a).subs(a, 0))) == pytest.approx(3.610343, rel=1e-7)


def planted(derived, wrong):
    """The derivation with another last line in the place of the derived one."""
    return replace(derived, steps=(replace(derived.steps[0], formula=read(wrong)),))


@pytest.mark.parametrize("at", [None, UNEQUAL], ids=["any law", "a model"])
def test_each_cross_check_alone_passes_the_result_and_catches_a_wrong_sign(at):
    derived = sr.influence(sr.PluginRule(E(X), E(X), sr.Costs(fn=1, fp=1)).empirical_risk, x, at=at, group=1)
    wrong = planted(derived, -derived.lines[-1].expr)
    for estimator in derived.estimators:
        right_check, wrong_check = (cross_checks(replace(d, estimators=(estimator,)), 120) for d in (derived, wrong))
        assert [check.passed for check in (*right_check, *wrong_check)] == [True, False], estimator.method


def test_the_rule_proves_only_what_it_computes():
    derived = sr.influence(gallery.variance, x, at=N)
    (rule,) = derived.steps[0].by
    lying = replace(derived.steps[0], formula=read(x**2), by=(replace(rule, proposal=x**2),))
    assert not planted(derived, x**2).verify(cross_check=False, timeout=3)
    assert not replace(derived, steps=(lying,)).verify(cross_check=False, timeout=3)


def composed(rng, depth):
    """A random functional, and the same as a function of a law that has `mean` and `quantile`."""
    if depth == 0:
        level = rng.choice([0.2, 0.5, 0.7])
        return rng.choice([(E(X), lambda F: F.mean(lambda z: z)), (sr.quantile(level), lambda F: F.quantile(level))])
    (c, inner), (d, other) = composed(rng, depth - 1), composed(rng, 0)

    def average(g):
        return lambda F: (lambda u, v: F.mean(lambda z: g(z, u, v), u, v, u + 1))(inner(F), other(F))

    return rng.choice(
        [
            (E(abs(X - c)) + d, lambda F: average(lambda z, u, v: abs(z - u))(F) + other(F)),
            (E(sp.Min(X, c + 1) * d), average(lambda z, u, v: min(z, u + 1) * v)),
            (E(X * Indicator(X > c + 1)), average(lambda z, u, v: z * (z > u + 1))),
            (E(sp.Piecewise((X**2 / 4, X < c + 1), (d, True))), average(lambda z, u, v: z * z / 4 if z < u + 1 else v)),
            (sp.sqrt(c * d), lambda F: (inner(F) * other(F)) ** 0.5),
            (sr.root(E(sp.Max(X, c)) - t * d, t), lambda F: average(lambda z, u, v: max(z, u))(F) / other(F)),
        ]
    )


@pytest.mark.parametrize("seed", range(8))
def test_functionals_composed_at_random_agree_with_differences_at_both_orders(seed, differences):
    functional, direct = composed(random.Random(seed), 2)
    found = [sr.influence(functional, x, at=Gamma("G", 3, 1), order=order).result for order in (1, 2)]
    for point in (0.37, 8.9):
        values = [float(sp.N(result.subs(x, point))) for result in found]
        assert values == pytest.approx(differences(direct, point), rel=1e-5, abs=1e-5)


def test_a_score_with_an_infinite_slope_still_has_a_second_order(differences):
    location = sr.root(E(sp.sign(X - t) * sp.sqrt(abs(X - t))), t, where=[t > 1, t < 5])

    def direct(F):
        return brentq(lambda c: F.mean(lambda z: np.sign(z - c) * abs(z - c) ** 0.5, c), 2, 4, xtol=1e-14)

    found = [float(sp.N(sr.influence(location, 7, at=Gamma("G", 3, 1), order=order).result)) for order in (1, 2)]
    assert found == pytest.approx(differences(direct, 7), rel=1e-5)


@pytest.mark.parametrize(("first", "second"), [(0.2, 0.8), (0.8, 0.2)])
def test_cuts_of_unknown_order_may_fall_either_way(first, second, differences):
    low, high = sr.quantile(first), sr.quantile(second)
    functional = E((X - E(X)) ** 2 * Indicator(X > low) + Indicator(X > high) * Indicator(X > low))

    def direct(F):
        mean, u, v = F.mean(lambda z: z), F.quantile(first), F.quantile(second)
        return F.mean(lambda z: ((z - mean) ** 2 + (z > v)) * (z > u), u, v)

    found = [float(sp.N(sr.influence(functional, 7, at=Gamma("G", 3, 1), order=order).result)) for order in (1, 2)]
    assert found == pytest.approx(differences(direct, 7), rel=1e-5)


@pytest.mark.parametrize("means", [sr.TwoMeans.huber(1), sr.TwoMeans(sp.Lambda(t, t**3))], ids=["huber", "cube"])
def test_a_far_point_captures_a_centre_that_ends_just_beside_its_kink(means):
    model = sr.Model([Normal("A", -1, 1), Normal("B", 1, 1)])
    left, right = (sp.N(sr.value(centre, at=model, epsilon=0.1, x=50).result, 25) for centre in means.centres)
    assert abs(left) < 1e-100
    assert abs(right - 50) < 1e-22
