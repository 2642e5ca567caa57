"""Expectations, variances and probabilities. The true claims are textbook results."""

from functools import partial

import pytest
import sympy as sp
from claim_lists import labelled, verdict_on
from sympy import stats
from sympy.stats.rv import RandomSymbol

import symreject as sr
from symreject.formula.expectation import Expectation

SYMBOLS = [sp.Symbol("n", positive=True, integer=True), *sp.symbols("i j", integer=True), sp.Symbol("s", positive=True)]
TOTAL = "Sum(X[i], (i, 1, n))"
MEAN = "(Sum(X[j], (j, 1, n))/n)"
MOMENTS = "E(X[i]) = mu; Var(X[i]) = s^2"
SAMPLE = f"{MOMENTS}; Independent(X[i])"

TRUE = [
    "Var(X) = E(X^2) - E(X)^2",
    "Var(a*X + b*Y + c) = a^2*Var(X) + b^2*Var(Y) + 2*a*b*Cov(X, Y)",
    "Cov(X + Y, X - Y) = Var(X) - Var(Y)",
    "E((X - t)^2) = Var(X) + (E(X) - t)^2",
    "E((X - mu)^3) = E(X^3) - 3*mu*s^2 - mu^3; E(X) = mu; Var(X) = s^2",
    "Var((X - E(X))/sqrt(Var(X))) = 1",
    "Var(X + Y) = Var(X) + Var(Y); Independent(X, Y)",
    "Var(X*Y) = Var(X)*Var(Y) + Var(X)*E(Y)^2 + Var(Y)*E(X)^2; Independent(X, Y)",
    "E(exp(t*(X + Y))) = E(exp(t*X))*E(exp(t*Y)); Independent(X, Y)",
    "Cov(f(X), g(Y)) = 0; Independent(X, Y)",
    "Cov(X, Y) = b*Var(X); Y = a + b*X + U; Cov(X, U) = 0",
    "E(log(X*Y)) = E(log(X)) + E(log(Y)); X > 0; Y > 0",
    "E(abs(X)) = E(X); X >= 0",
    "E(X) = E(Max(X, 0)) - E(Max(-X, 0))",
    "P(X > t) = 1 - P(X <= t)",
    "P(X > 0 or Y > 0) = P(X > 0) + P(Y > 0) - P(X > 0 and Y > 0)",
    "P(X <= a and Y <= b) = P(X <= a)*P(Y <= b); Independent(X, Y)",
    "P(a < X <= b) = P(X <= b) - P(X <= a); a < b",
    "Var(Indicator(X > t)) = P(X > t)*(1 - P(X > t))",
    "0 <= P(X > t) <= 1",
    "P(X > 0 or Y > 0) <= P(X > 0) + P(Y > 0)",
    "Var(X) >= 0",
    "Var(X + Y) <= 2*Var(X) + 2*Var(Y)",
    "Cov(X, Y)^2 <= Var(X)*Var(Y)",
    "abs(Cov(X, Y))/sqrt(Var(X)*Var(Y)) <= 1",
    "E(X^2)^2 <= E(X^4)",
    "abs(E(X)) <= E(abs(X))",
    "E(abs(X))^2 <= E(X^2)",
    "E(exp(X)) >= exp(E(X))",
    "E(log(X)) <= log(E(X)); X > 0",
    "E(1/X) >= 1/E(X); X > 0",
    "E(X) <= E(Y); X <= Y",
    "Var(X) <= 1/4; 0 <= X <= 1",
    "P(X >= s) <= E(X)/s; X >= 0",
    "P(abs(X - E(X)) >= s) <= Var(X)/s^2",
    f"E({TOTAL}) = Sum(E(X[i]), (i, 1, n))",
    f"Var({TOTAL}) = Sum(Sum(Cov(X[i], X[j]), (j, 1, n)), (i, 1, n))",
    "Var(Sum(a[i]*X[i], (i, 1, n))) = Sum(a[i]^2*Var(X[i]), (i, 1, n)); Independent(X[i])",
    f"E({MEAN}) = mu; E(X[j]) = mu",
    f"Var({TOTAL}/n) = s^2/n; {SAMPLE}",
    f"Var({TOTAL}/n) = s^2/n; Var(X[i]) = s^2; Cov(X[i], X[j]) = 0; i != j",
    f"Var({TOTAL}) = n*s^2*(1 + (n - 1)*r); Var(X[i]) = s^2; Cov(X[i], X[j]) = r*s^2",
    f"E(Sum((X[i] - {MEAN})^2, (i, 1, n))/(n - 1)) = s^2; {SAMPLE}",
    f"Cov(X[1] - {TOTAL}/n, {TOTAL}/n) = 0; {SAMPLE}",
    f"E({TOTAL}^3) = n*g; E(X[i]) = 0; E(X[i]^3) = g; Independent(X[i])",
]
FALSE = [
    "Var(X + Y) = Var(X) + Var(Y)",
    "Var(X - Y) = Var(X) - Var(Y); Independent(X, Y)",
    "Var(X*Y) = Var(X)*Var(Y); Independent(X, Y)",
    "Cov(X, Z) = 0; Independent(X, Y); Independent(Y, Z)",
    "E(X^2*Y) = E(X^2)*E(Y); Cov(X, Y) = 0",
    "E(1/X) = 1/E(X); X > 0",
    "E(X/Y) = E(X)/E(Y); Independent(X, Y)",
    "E(f(X)) = f(E(X))",
    "Var(X) > 0",
    "Cov(X, Y)^2 < Var(X)*Var(Y); Var(X) > 0; Var(Y) > 0",
    "P(X >= t) = 1 - P(X <= t)",
    "P(X >= s) <= E(X)/s",
    "X > 0 => E(X) > 1",
    "Indicator(X >= 0)*(E(abs(X)) - E(X)) = 0",
    f"Var({TOTAL}/n) = s^2/n; {MOMENTS}",
    f"E(Sum((X[i] - {MEAN})^2, (i, 1, n))/n) = s^2; {SAMPLE}",
    "E(X[i]*X[j]) = E(X[i])*E(X[j]); Independent(X[i])",
]
# The assumptions contradict each other, or the subscript may depend on the variables.
UNPROVABLE = ["E(2*X) = 2*E(X); Var(X) < 0", "E(2*X) = 2*E(X); P(X > 0) = 2", f"E(X[N]) = E({TOTAL})/n; E(X[i]) = mu"]


verdict = partial(verdict_on, symbols=SYMBOLS)


@pytest.mark.parametrize(("text", "status"), labelled(proved=TRUE, refuted=FALSE))
def test_a_claim_about_moments_is_decided_rightly(text, status):
    assert verdict(text).status == status


@pytest.mark.parametrize("text", UNPROVABLE)
def test_an_empty_or_unwarranted_claim_is_not_proved(text):
    assert verdict(text).status != "proved"


def test_the_moments_that_a_proof_needs_are_listed():
    conditions = verdict("Var(X) = E(X^2) - E(X)^2").conditions
    assert {str(c) for c in conditions} == {f"integrability: Expectation({z}) exists" for z in ("X", "X**2")}
    assert not verdict("P(X > t) = 1 - P(X <= t)").conditions


def test_a_counterexample_is_a_law_that_meets_the_assumptions():
    found = verdict("Var(X - Y) = Var(X) - Var(Y); Independent(X, Y)").counterexample
    table = list(zip(found["probabilities"], found["X"], found["Y"], strict=True))

    def mean(function):
        return sum(mass * function(x, y) for mass, x, y in table)

    assert mean(lambda x, y: 1) == 1
    for _, u, v in table:
        margins = mean(lambda x, y, u=u: int(x == u)) * mean(lambda x, y, v=v: int(y == v))
        assert mean(lambda x, y, u=u, v=v: int((x, y) == (u, v))) == margins
    assert mean(lambda x, y: y**2) != mean(lambda x, y: y) ** 2


def test_a_middle_line_may_not_narrow_the_laws():
    chain = sr.derive("E(abs(X))").equals("E(X + log(X^2) - 2*log(X))").equals("E(X)")
    assert chain.verify(cross_check=False).status != "proved"


def test_a_claim_about_independent_draws_is_not_refuted_with_dependent_ones():
    claim = sp.Eq(Expectation(sr.X * sr.X.draw(2)), Expectation(sr.X) ** 2)
    assert sr.verify(claim).status != "refuted"


def stats_claims():
    mu, sigma, rate = sp.symbols("mu sigma rate", real=True)
    z, count, die = stats.Normal("Z", mu, sigma), stats.Poisson("K", rate), stats.Die("D")
    u, v = RandomSymbol(sp.Symbol("U")), RandomSymbol(sp.Symbol("V"))
    return [
        (stats.Variance(z), sigma**2, "proved"),
        (stats.Expectation(z**2), sigma**2, "refuted"),
        (stats.Expectation(z * count), mu * rate, "proved"),
        (stats.Probability(z > mu), sp.S.Half, "proved"),
        (stats.Variance(2 * count), 4 * rate, "proved"),
        (stats.Expectation(die, die > 3), 5, "proved"),
        (stats.Expectation(stats.Cauchy("C", 0, 1)), 0, "undecided"),
        (stats.Variance(u + v), stats.Variance(u) + stats.Variance(v) + 2 * stats.Covariance(u, v), "proved"),
        (stats.Variance(u + v), stats.Variance(u) + stats.Variance(v), "refuted"),
    ]


@pytest.mark.parametrize(("left", "right", "status"), stats_claims(), ids=str)
def test_the_moments_of_sympy_stats_are_understood(left, right, status):
    assert sr.verify(sp.Eq(left, right, evaluate=False), suggest=False, timeout=120).status == status


def test_a_derivation_may_start_from_a_moment_of_sympy_stats():
    rate = sp.Symbol("rate", positive=True)
    chain = sr.derive(stats.Expectation(stats.Exponential("T", rate))).equals(1 / rate)
    assert chain.verify(cross_check=False, timeout=120).status == "proved"


def test_assumptions_on_every_entry_hold_in_each_step_of_a_derivation():
    chain = sr.derive(f"Var({TOTAL})", SAMPLE.split(";"), symbols=SYMBOLS).equals("Sum(Var(X[i]), (i, 1, n))")
    assert chain.equals("n*s^2").verify(cross_check=False, timeout=120).status == "proved"
