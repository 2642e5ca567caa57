"""Where a result does not exist, or the input makes no sense, the answer is an error that says why."""

import pytest
import sympy as sp
from sympy.stats import Binomial, Cauchy, Die, Exponential, Gamma, Laplace, Normal, Pareto, Poisson, StudentT, Uniform

import symreject as sr
from symreject import E, X
from symreject.functionals import gallery

x, t, a = sp.symbols("x t a", real=True)
Z = Normal("Z", 0, 1)
MODEL = sr.Model([Normal("A", -1, 1), Normal("B", 1, 1)])
THREE_BUMPS = sr.Mixture([Normal("L", -6, 1), Z, Normal("R", 6, 1)])
MEANS = sr.TwoMeans()

MISSING = {
    "singular": lambda: sr.influence(MEANS.cutoff, x, at=Laplace("L", 0, 1)),
    "diverges": lambda: sr.influence(gallery.mean, x, at=Cauchy("C", 0, 1)),
    "Expectation.*has no value": lambda: sr.asymptotic_variance(gallery.mean, at=sr.Density("2/x^3", "x", (1, sp.oo))),
    "on a jump": lambda: sr.influence(gallery.median, 0, at=Z),
    "slope has no jump": lambda: sr.influence(gallery.median, x, at=Laplace("L", 0, 1), order=2),
    "needs the density": lambda: sr.influence(gallery.median, x, at=Poisson("P", 3)),
    "no atom": lambda: sr.influence(E(abs(X - E(X))), x, at=Poisson("P", 3)),
    "divides by zero": lambda: sr.influence(gallery.gini, x, at=Z),
    "jump or a kink": lambda: sr.influence(abs(gallery.mean), x, at=Z),
    "not unique": lambda: sr.value(MEANS.cutoff, at=THREE_BUMPS),
    "another root": lambda: sr.value(sr.root(E((X - t) * sr.Indicator(abs(X - t) < 2)), t), at=THREE_BUMPS),
    "another root between .*e\\+": lambda: sr.value(sr.root((E(X) - t) * (t - 10**6), t), at=Z),
    "lower far off": lambda: sr.value(sr.argmin(E((X - t) ** 2 - (X - t) ** 4 / 10**8), t), at=Z),
    "at a pole": lambda: sr.value(sr.root(1 / (E(X) - t), t), at=Exponential("W", sp.Rational(7, 3))),
    "no root on this sample": lambda: sr.estimate(sr.root(1 / (E(X) - t), t), [0.1, 0.5, 0.7]),
    "on an edge": lambda: sr.estimate(sr.argmin(E((X - t) ** 2), t, where=t > 5), [0.1, 0.5, 0.7]),
    "too heavily tied": lambda: sr.estimate(sr.cdf(E(X)), [0, 1, 1, 2, 3] * 200),
    "undefined inside its range": lambda: sr.value(E(sp.log(X) < 0), at=Z),
    "the law gives none": lambda: sr.value(sr.density(1), at=[Z + sr.Indicator(Z > 0)]),
    "has no atom": lambda: sr.influence(gallery.huber_location(1), x, at=Binomial("B", 4, 0.5)),
    "has no value": lambda: sr.value(sr.root(E(X**2) + t**2, t), at=Z),
    "an expectation in it": lambda: sr.value(E(X[1] * X[2]), at=[Cauchy("C", 0, 1), Z]),
    "no atom at X": lambda: sr.influence(E(abs(X - X.draw(2) - E(X))), x, at=Die("D", 5)),
    "X has no atom at m": lambda: sr.influence(E(sp.Eq(X, E(X))), x, at=Die("D", 5)),
    "q has no value": lambda: sr.value(gallery.median, at=sr.Mixture([Uniform("A", 0, 1), Uniform("B", 2, 3)])),
    "more slowly": lambda: sr.asymptotic_variance(sr.density(0), at=Z),
    "rests on an estimate": lambda: sr.asymptotic_variance(
        sr.argmin(sr.cdf(t, group=2) - sr.cdf(t, group=1), t), at=MODEL
    ),
    "of the density": lambda: sr.asymptotic_variance(sr.argmin(-E(abs(X - t) < 1), t), at=Z),
    "which converges": lambda: sr.asymptotic_variance(
        sr.argmin(sr.quantile(t + 0.5) - sr.quantile(t), t, where=[t > 0, t < 0.5]), at=Z
    ),
    "gives no variance": lambda: sr.estimate(sr.density(0), [0.1, 0.5, 0.7]),
    "varies with t": lambda: sr.value(sp.Integral(sr.cdf(t), (t, 0, 1)), at=Z),
    "integrand may jump": lambda: sr.influence(E(sp.atan(1 / (X - E(X)))), x, at=Z),
    "no rule differentiates acot": lambda: sr.influence(E(sp.acot(X - E(X))), x, at=Z),
    "density has no jump": lambda: sr.influence(sr.cdf(2 * E(X)), x, at=Uniform("U", 0, 1)),
}

NONSENSE = {
    "must not be random": lambda: sr.influence(X**2, x),
    "observation is sr.X": lambda: E(sp.Symbol("X") ** 2),
    "give the law as `at`": lambda: E(Z**2),
    "second draw": lambda: E(X * sr.cdf(X)),
    "between 0 and 1": lambda: sr.quantile(90),
    "NaN": lambda: sr.influence(gallery.mean, float("nan")),
    "finite number": lambda: sr.influence(gallery.mean, sp.oo),
    "order is 1 or 2": lambda: sr.influence(gallery.mean, x, order=3),
    "class of the added point": lambda: sr.influence(MEANS.empirical_error, x, at=MODEL),
    "groups 1 to 2": lambda: sr.influence(MEANS.empirical_error, x, at=MODEL, group=3),
    "counted from 1, not 0": lambda: sr.influence(MEANS.empirical_error, x, at=MODEL, group=0),
    "give a Model": lambda: sr.value(MEANS.theoretical_error, at=Z),
    "2 coordinate": lambda: sr.influence(gallery.slope, x),
    "law has 1 coordinate": lambda: sr.value(gallery.slope, at=Z),
    "coordinate of X": lambda: X[0],
    "not of both": lambda: sr.influence(E(X * X[1]), x),
    "one functional at a time": lambda: sr.influence(MEANS.centres, x),
    "a law is": lambda: sr.value(gallery.mean, at="normal"),
    "epsilon must lie": lambda: sr.value(gallery.mean, at=Z, epsilon=10, x=1),
    "needs both": lambda: sr.value(gallery.mean, at=Z, epsilon=0.1),
    "one group": lambda: sr.influence(gallery.auc, x, within=True),
    "does not occur": lambda: sr.root(E(X - a), t),
    "one equation for each": lambda: sr.root([E(X - a - t)], [a, t]),
    "penalty is a function": lambda: sr.TwoMeans(t**2),
    "must grow": lambda: sr.TwoMeans(sp.Lambda(t, sp.exp(-t))),
    "contradict": lambda: sr.influence(sr.quantile(a), x, assume=[a > 2]),
    "needs classes": lambda: sr.influence(gallery.mean, x, at=Z, group=7),
    "Huber's k must be a number": lambda: sr.TwoMeans.huber("x > 0"),
    "could not solve": lambda: sr.influence(E(sp.sin(X) > E(X)), x),
}


@pytest.mark.parametrize(("message", "call"), [*MISSING.items(), *NONSENSE.items()], ids=[*MISSING, *NONSENSE])
def test_the_error_names_the_cause(message, call):
    with pytest.raises(sr.InputError, match=message):
        call()


def test_a_quantile_lists_its_conditions():
    verdict = sr.influence(sr.quantile(a), x).verify(cross_check=False)
    assert {"uniqueness", "off a jump", "nonsingular Jacobian"} <= {condition.kind for condition in verdict.conditions}
    assert {"Leibniz's rule", "the implicit function theorem"} <= {*verdict.rules}


def test_at_a_concrete_law_only_uniqueness_and_the_jump_stay():
    verdict = sr.influence(gallery.median, x, at=Exponential("W", 2)).verify(cross_check=False)
    assert {condition.kind for condition in verdict.conditions} == {"uniqueness", "off a jump"}


def test_a_pole_inside_a_function_is_harmless_off_the_support():
    found = sr.influence(E(sp.atan(1 / (X + E(X)))), x, at=Uniform("U", 0, 1))
    # The mean of the derivative in E(X) is atan(2/3) - atan(2), and the point moves E(X) by x - 1/2.
    expected = sp.atan(sp.Rational(2, 3)) - sp.atan(2)
    assert float(found.result.subs(x, 1) - found.result.subs(x, 0)) == pytest.approx(float(2 * expected))


def test_what_a_functional_needs_of_its_moments_is_discharged_at_a_law():
    verdict = sr.influence(sp.log(E(X**2)) / E(X), x, at=Exponential("W", 1)).verify(cross_check=False)
    assert (verdict.status, list(verdict.conditions)) == ("proved", [])


def test_a_moment_that_exists_for_some_parameters_brings_an_assumption():
    nu = sp.Symbol("nu", positive=True)
    found = sr.asymptotic_variance(gallery.mean, at=StudentT("T", nu))
    assert found.result == nu / (nu - 2)
    assert (nu > 2) in found.assumptions


CAUCHY = Cauchy("C", 0, 1)
HUBER_LOSS = sp.Piecewise(((X - t) ** 2 / 2, abs(X - t) <= a), (a * abs(X - t) - a**2 / 2, True))
INFINITE = {
    "a closed form": lambda: sr.value(sr.argmin(E(abs(X - t)), t), at=CAUCHY),
    "its influence": lambda: sr.influence(sr.argmin(E(abs(X - t)), t), x, at=CAUCHY),
    "a search": lambda: sr.value(sr.argmin(E((X - t) * (0.3 - sr.Indicator(X < t))), t), at=Pareto("P", 1, 1)),
    "a symbol": lambda: sr.value(sr.argmin(E(HUBER_LOSS), t), at=CAUCHY, assume=[a > 0]),
    "a difference": lambda: sr.value(E(X) - E(X - 1), at=CAUCHY),
    "a ratio": lambda: sr.efficiency(gallery.mean, gallery.mean, at=StudentT("T", 2)),
}


@pytest.mark.parametrize("hidden_by", INFINITE)
def test_an_infinite_expectation_is_an_error_though_the_result_would_not_show_it(hidden_by):
    with pytest.raises(sr.InputError, match="diverges"):
        INFINITE[hidden_by]()


def test_an_objective_that_is_finite_for_some_parameters_brings_an_assumption():
    nu = sp.Symbol("nu", positive=True)
    assert sr.value(sr.argmin(E(abs(X - t)), t), at=StudentT("T", nu)).assumptions == (nu > 1,)
    assert sr.value(sr.argmin(E(abs(X - t) - abs(X)), t), at=CAUCHY).result == 0


def test_a_functional_of_positive_data_is_cross_checked_at_an_unspecified_law():
    checks = sr.influence(E(sp.log(X)), x).verify(timeout=120).cross_checks
    assert checks
    assert all(check.passed and check.examples for check in checks)


def test_a_root_that_is_real_on_one_side_of_a_moving_kink_has_a_derivative(differences):
    found = sr.influence(E(sp.Max(E(X) - X, 0) ** sp.Rational(3, 2)), x, at=Gamma("G", 3, 1))

    def shortfall(law):
        mean = law.mean(lambda z: z)
        return law.mean(lambda z: max(mean - z, 0) ** 1.5, mean)

    assert float(found.result.subs(x, 1)) == pytest.approx(differences(shortfall, 1.0)[0], rel=1e-6)


def test_the_gross_error_sensitivity_sees_poles_and_distant_peaks():
    assert sr.gross_error_sensitivity(E(1 / (X + 1)), at=Uniform("U", 0, 1)) == sp.oo
    # With z = x - μ the influence is √8 z exp(-z²/2), which is greatest at z = 1.
    welsch = sr.argmin(-E(sp.exp(-((X - t) ** 2) / 2)), t)
    assert float(sr.gross_error_sensitivity(welsch, at=Normal("N", 10**5, 1))) == pytest.approx(float(8 / sp.E) ** 0.5)


def test_a_compiled_quantile_does_not_fall_below_its_atom():
    reached = sr.compile(sr.value(sr.cdf(sr.quantile(a)), at=Binomial("B", 4, sp.S.Half)), [a])
    assert reached([0.1, 0.5, 0.8]) == pytest.approx([5 / 16, 11 / 16, 15 / 16])


def test_a_moment_under_a_sum_is_not_taken_for_a_constant():
    k, n = sp.symbols("k n", integer=True, positive=True)
    start = sr.value(n * E(X**k))
    assert not start.equals(sp.Sum(E(X**k), (k, 1, n))).verify(cross_check=False, timeout=2)
    assert sr.value(sp.Sum(E(X**k), (k, 1, 4)), at=Z).result == 4


def test_what_the_value_needs_is_assumed_by_its_influence_function():
    found = sr.influence(sp.log(gallery.mean), x, at=Normal("N", a, 1))
    assert found.assumptions == (a > 0,)


def test_a_wrong_proposal_for_a_root_is_not_taken(monkeypatch):
    monkeypatch.setattr("symreject.functionals.setting.explicit_solution", lambda *problem: [sp.Integer(5)])
    assert float(sr.value(sr.root(E(X**2) - 7 * t, t), at=Exponential("W", 1)).result) == pytest.approx(2 / 7)


def test_an_integral_of_quantiles_is_the_trimmed_mean_and_exists_without_a_mean():
    trimmed = 2 * sp.Integral(sr.quantile(a), (a, sp.Rational(1, 4), sp.Rational(3, 4)))
    # At the Cauchy law the quartiles are -1 and 1, and the variance is 4 E[min(X², 1)] = 8/π.
    for functional in (trimmed, gallery.trimmed_mean(0.25)):
        variance = sr.asymptotic_variance(functional, at=Cauchy("C", 0, 1))
        assert float(variance.result) == pytest.approx(float(8 / sp.pi))


def test_the_variance_of_the_interquartile_range_is_the_textbook_formula():
    low, high = (sr.density(sr.quantile(level)) for level in (0.25, 0.75))
    found = sr.asymptotic_variance(sr.quantile(0.75) - sr.quantile(0.25))
    assert not found.lines[-1].expr.has(sr.Indicator)
    assert found.equals((3 / low**2 - 2 / (low * high) + 3 / high**2) / 16).verify(cross_check=False)


def test_the_observation_is_not_a_users_x():
    mine = sp.Symbol("X", positive=True)
    assert sr.influence(E((X - mine) ** 2), x, at=Z).equals((x - mine) ** 2 - 1 - mine**2).verify(cross_check=False)
