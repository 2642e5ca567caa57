"""Code that cannot vouch for its value computes it again or gives NaN: it never returns a wrong one."""

import numpy as np
import pytest
from kernels.running import Job, results
from kernels.truth import inaccurate, true_value

import symreject as sr
from symreject.kernels import arrays
from symreject.kernels.checks import exact
from symreject.kernels.checks.quick import Quick, in_reach
from symreject.kernels.lowering import Lowering
from symreject.kernels.request import read_request
from symreject.kernels.stable.interpreter import Interpreter

# No rewriting mends these. In doubles each is wholly wrong.
TWICE = Job("Phi(a - z) + Phi(-a - z) - 2*Phi(-z)", ["a", "z"], [[3e-30, 1e-5], [2e-81, 4e-19]])
BEYOND_REWRITING = [
    TWICE,
    Job("k*c*x**(c - 1)/(1 + x**c)**(k + 1)", ["x", "c", "k"], [[3.8], [7e20], [6e-22]]),
    Job("x*(2*Phi(x) - 1) + 2*phi(x) - 1/2 - Abs(x)", ["x"], [[1e17, 1e114]]),
    Job("1 - BetaI(a, b, x/(1 + x))", ["x", "a", "b"], [[1.9e-14], [1e-60], [5.9]]),
    Job("log(GammaQ(k, x))", ["k", "x"], [[1e-134] * 3, [0.5, 1, 3]]),
    Job("(x + y)**3 - x**3 - 3*x**2*y + sin(x + y) - sin(x) - y*cos(x)", ["x", "y"], [[0.7, 2], [1e-40, 1e-9]]),
]


@pytest.mark.parametrize("job", BEYOND_REWRITING, ids=lambda job: job.formula)
def test_a_kernel_computes_again_what_doubles_lose(job):
    assert inaccurate(*job[:3], sr.compile(job.formula, job.arguments)(*job.values)) == []


@pytest.mark.parametrize("language", ["numpy", "c"])
def test_an_export_gives_nan_for_what_it_cannot_mend(language, tmp_path):
    found = results(language, BEYOND_REWRITING, tmp_path)
    wrong = [w for job, values in zip(BEYOND_REWRITING, found, strict=True) for w in inaccurate(*job[:3], values)]
    assert wrong
    assert [w for w in wrong if not np.isnan(w[2])] == []


@pytest.mark.parametrize("language", ["native", "numpy", "c"])
def test_zeros_poles_and_far_tails_are_not_taken_for_lost_digits(language, tmp_path):
    table = [
        (Job("a*x - b", ["x", "a", "b"], [[0.5, 1.5], 2, 1]), [0, 2]),
        (Job("log(1 - u*v)", ["u", "v"], [[1, 0], 1]), [-np.inf, 0]),
        (Job("sqrt(1 - x*y/3)", ["x", "y"], [[1.5], 2]), [0]),
        (Job("1/(1 + exp(-a*x))", ["x", "a"], [[-1e20, 1e20, 1e300], 0.3]), [0, 1, 1]),
        (Job("phi(x/s)/s", ["x", "s"], [[50, 1e200], 0.7]), [0, 0]),
    ]
    for (job, expected), values in zip(table, results(language, [job for job, _ in table], tmp_path), strict=True):
        assert values.tolist() == expected, job


FUNCTIONS = """
exp(z) log(z) sqrt(z) z**y 2**z 1/z z*z Phi(z) phi(z) erf(z) erfc(z) erfinv(z) PhiInv(z) sin(z) cos(z) tan(z) asin(z)
acos(z) atan(z) sinh(z) cosh(z) tanh(z) asinh(z) acosh(z) atanh(z) gamma(z) loggamma(z) digamma(z) zeta(z) Min(z,1)
GammaP(z,2) GammaQ(3,z) BetaI(2,3,z) BetaI(z,3,1/4)
"""


@pytest.mark.parametrize("call", FUNCTIONS.split())
def test_the_bound_holds_for_a_function_of_a_sum_that_cancels(call):
    formula, random = call.replace("z)", "(z))").replace("zeta", "ZETA"), np.random.default_rng(0)
    formula = formula.replace("z", "(x/3 - y)").replace("ZETA", "zeta")
    request = read_request(formula, "x y", ())
    graph = Lowering(dict(zip(request.symbols, request.arguments, strict=True)), frozenset()).node(*request.formulas)
    y = 10 ** random.uniform(-1, 2, 24) * np.resize([1, 1e4] if "**y" not in call else [1], 24)
    rows = np.column_stack([3 * (y + np.resize([0.02, 0.3, 0.97, 1.1, 4, 20], 24) * random.uniform(1, 1.02, 24)), y])
    at = Interpreter(request.arguments, rows)
    values, radii = at.value(graph), at.value(Quick(in_reach(graph)[1]).radius())
    known = np.isfinite(values) & np.isfinite(radii)
    true = [true_value(formula, ("x", "y"), tuple(row))[0] for row in rows[known].tolist()]
    errors = np.array([float(abs(value - wanted)) for value, wanted in zip(values[known].tolist(), true, strict=True)])
    assert 1e-3 < np.max(errors / np.maximum(radii[known], 1e-300)) <= 1


def test_elements_are_computed_again_in_place_and_on_threads():
    kernel, (a, z) = sr.compile(TWICE.formula, TWICE.arguments, threads=2), np.transpose(TWICE.values)[0]
    data = np.ones(arrays.LEAST_FOR_THREADS * 2)
    data[[5, -5]] = a
    kernel(data, np.where(data == 1, 1, z), out=data)
    assert inaccurate(TWICE.formula, TWICE.arguments, [[a, a, 1], [z, z, 1]], data[[5, -5, 0]]) == []


@pytest.mark.parametrize("a", [3e-30, [3e-30] * 100], ids=["number", "array"])
def test_an_interruption_of_ball_arithmetic_ends_the_call(a, monkeypatch):
    kernel, calls = sr.compile(TWICE.formula, TWICE.arguments), []
    kernel(a, 2e-81)

    def interrupted(*_):
        calls.append(1)
        raise KeyboardInterrupt

    monkeypatch.setattr(exact, "exact_value", interrupted)
    with pytest.raises(KeyboardInterrupt):
        kernel(a, 2e-81)
    assert calls == [1]


def test_ball_arithmetic_keeps_a_tiny_distance_from_one():
    # The hazard of the exponentiated exponential law tends to 1.
    hazard = sr.compile("a*exp(-x)*(1 - exp(-x))**(a - 1)/(1 - (1 - exp(-x))**a)", "x a")
    assert hazard([1e5, 1e20, 1e200], 2.2) == pytest.approx(1, rel=1e-14)
