"""Where a result does not exist, or the input makes no sense, the answer is an error that says why."""

import pytest
import sympy as sp
from sympy.stats import Cauchy, Exponential, Laplace, Normal, Poisson, Uniform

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
    "has no value": lambda: sr.value(sr.root(E(X**2) + t**2, t), at=Z),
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


def test_the_observation_is_not_a_users_x():
    mine = sp.Symbol("X", positive=True)
    assert sr.influence(E((X - mine) ** 2), x, at=Z).equals((x - mine) ** 2 - 1 - mine**2).verify(cross_check=False)
