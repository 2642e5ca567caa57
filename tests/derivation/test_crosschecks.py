import numpy as np
import pytest

import symreject as sr
from symreject.derivation.crosschecks import cross_checks

CASES = [
    ("finite-difference", "Derivative(Phi(a*x), x)", "a*phi(a*x)", "phi(a*x)"),
    ("finite-difference", "Derivative(f(x)^2, x, 2)", "2*f'(x)^2 + 2*f(x)*f''(x)", "2*f(x)*f''(x)"),
    ("finite-difference", "Derivative(exp(x), x)", "exp(x)", "exp(x)*1.00001"),
    ("monte-carlo", "Integral(x*phi(x - m), (x, -oo, t))", "m*Phi(t - m) - phi(t - m)", "m*Phi(t - m) + phi(t - m)"),
    ("monte-carlo", "Integral(1/sqrt(x), (x, 0, 1))", "2", "2.1"),
    ("monte-carlo", "Integral(Integral(exp(-x - y), (y, 0, x)), (x, 0, oo))", "1/2", "1"),
]


@pytest.mark.parametrize(("method", "definition", "right", "wrong"), CASES)
def test_each_method_catches_a_planted_result_without_the_prover(method, definition, right, wrong):
    (good,), (bad,) = (cross_checks(sr.derive(definition).equals(result), 60) for result in (right, wrong))
    assert (good.method, good.passed, bad.passed) == (method, True, False)
    assert good.examples >= 1


def test_pure_algebra_has_no_cross_check():
    assert sr.derive("x + x").equals("2*x").verify().cross_checks == []


def test_an_integral_whose_mass_is_not_found_is_skipped_rather_than_failed():
    assert cross_checks(sr.derive("Integral(phi(x - 10^6), (x, -oo, oo))").equals("1"), 60) == []


def test_a_failed_cross_check_overrides_a_proof_and_is_shrunk():
    def estimate(point, rng, effort):
        (x,) = map(float, point.values())
        return 2 * x + (x > 1), 1e-9

    verdict = sr.derive("x + x").equals("2*x").checked_by(sr.Estimator("finite-difference", estimate)).verify()
    assert verdict.status == "undecided" and "cross-check fails" in verdict.reason
    assert 1 < verdict.cross_checks[0].failure.point["x"] < 1.7


def test_a_monte_carlo_failure_counts_only_if_it_repeats():
    def unlucky_once(point, rng, effort):
        return 1.0 if effort > 1 else 9.0, 0.01

    assert sr.derive("2/2").equals("1").checked_by(sr.Estimator("monte-carlo", unlucky_once)).verify()


def test_an_honest_estimator_raises_no_alarm_and_leaves_no_file(tmp_path, monkeypatch):
    def sample_mean(point, rng, effort):
        draws = rng.exponential(float(*point.values()), 500 * effort)
        return draws.mean(), draws.std() / np.sqrt(draws.size)

    monkeypatch.chdir(tmp_path)
    chain = sr.derive("m^2/m", assume="m > 0").equals("m + 0")
    verdict = chain.checked_by(sr.Estimator("monte-carlo", sample_mean, examples=100)).verify()
    assert verdict and verdict.cross_checks[0].examples > 50
    assert not list(tmp_path.iterdir())
