"""Branches, names, constants, assumptions, roots and integrals mean the same in kernels and in every export."""

import math

import numpy as np
import pytest
import scipy.stats
import sympy as sp
from kernels.running import LANGUAGES, Job, results

import symreject as sr
from symreject.formula.nodes import Integral, Root
from symreject.formula.solution import Solution

nan, inf = math.nan, math.inf
x, y, u, m, s = sp.symbols("x y u m s", real=True)
normal = scipy.stats.norm


def awkward(*names):
    """A weighted sum, in which a name that clashed with anything would change the value."""
    symbols = [sp.Symbol(name) for name in names]
    total = sum(i * sp.exp(symbol) for i, symbol in enumerate(symbols, 1))
    values = [i / 8 for i in range(len(names))]
    return Job(total, symbols, values), sum(i * math.exp(v) for i, v in enumerate(values, 1))


CLOSED_FORMS = [
    (Job("Phi(x)", ["x"], [[-8, -9, -20]]), [6.2209605742717841e-16, 1.1285884059538406e-19, 2.7536241186062337e-89]),
    (
        Job("3*phi(x - 2)/(3*phi(x - 2) + 7*phi(x))", ["x"], [[-45, 0, 45]]),
        [4.7525957970520131e-41, 0.054821162438825928, 1],
    ),
    (Job("1 - 3*phi(x - 2)/(3*phi(x - 2) + 7*phi(x))", ["x"], [45]), 1.4127404422602767e-38),
    (Job("Piecewise((0, c <= 0), (p/c, True))", ["c", "p"], [0, 0.25]), 0),
    (Job("Piecewise((0, p == 0), (-p*log(p), True))", ["p"], [[0, 0.5, -1]]), [0, 0.34657359027997265, nan]),
    (Job("Piecewise((1, (x > a) & (c < 0.5)), (0, True))", ["x", "a", "c"], [[-1, 1], 0, 0.2]), [0, 1]),
    (Job("Indicator(x > 0.5)", ["x"], [[nan, inf, -inf]]), [nan, 1, 0]),
    (Job("Indicator(log(x) > 0)", ["x"], [[-1, 2]]), [nan, 1]),
    (Job("Max(log(x), 0) + sign(x)", ["x"], [[-1, 0.5, nan]]), [nan, 1, nan]),
    (Job(sp.Piecewise((1, x >= 2 / 3), (0, True)), [x], [[2 / 3, math.nextafter(2 / 3, 0)]]), [1, 0]),
    (Job("Piecewise((x, x > 0))", ["x"], [[-1, 1]]), [nan, 1]),
    (Job((m * x - m**2 / 2).diff(x), [x, m], [[0, 1, 2], 1.5]), [1.5, 1.5, 1.5]),
    (Job("-1", ["x"], [[0, 1]]), [-1, -1]),
    (Job("pi*phi(x)", ["x", "pi"], [0, 0.25]), 0.099735570100358169),
    (Job(sp.Symbol("e") * sp.E, ["e"], [0.1]), 0.27182818284590452),
    (Job("(x + 1)**2*x0 + exp(x + 1)", ["x", "x0"], [1, 3]), 19.389056098930650),
    (Job(sp.factorial(22) * x, [x], [1]), 1.12400072777760768e21),
    (Job("k/n + 3/n", ["k", "n"], [3, 8]), 0.75),
    (Job("Min(p, 1 - p, 1/4)", ["p"], [[0.1, 0.6, 0.8]]), [0.1, 0.25, 0.2]),
    (Job("Piecewise((x, a > 0), (-x, True))", ["x", "a"], [[1, 2, 3], 1]), [1, 2, 3]),
    (Job("erfc(x/sqrt(2))/2", ["x"], [9]), 1.1285884059538406e-19),
    (Job("1/(1 + exp(-x))", ["x"], [[-1, 2]]), [0.26894142136999512, 0.88079707797788244]),
    (Job("Max(x, 1 - x)", ["x"], [[0.2, 0.7]]), [0.8, 0.7]),
    (Job("(-x)**y - (-2)**y", ["x", "y"], [3, [2, 3, 0.5]]), [5, -19, nan]),
    (Job("a + b*c", ["a", "b", "c"], [0.7, 0.2, [0.1, 0.2]], ("a + b + c = 1",)), [0.72, nan]),
    (Job("μ*x/x", ["x", "μ"], [[0, 2], 3]), [nan, 3]),
    (Job("sqrt(x)**2", ["x"], [[-1, 4]]), [nan, 4]),
    (Job("x/s", ["x", "s"], [1, [2, 0, -2]], ("s > 0",)), [0.5, nan, nan]),
    (Job(sp.Symbol("n", integer=True, positive=True) + 1, ["n"], [[2, 2.5, 0]]), [3, nan, nan]),
    (Job("exp(-(1 + x*z)**(-1/x))", ["z", "x"], [1, [0, 1]]), [nan, math.exp(-0.5)]),
    (Job("(1 + (a - b)/2)**(1/(a - b))", ["a", "b"], [3, [3, 2]]), [nan, 1.5]),
    (Job("(1 + 1/n)**n", ["n"], [[2, inf]]), [2.25, nan]),
    (Job("GammaP(a, x**3)", ["x", "a"], [1e-120, 0.5]), 2e-180 / math.sqrt(math.pi)),
    (Job("BetaI(1/2, 1/2, 1/(1 + x**2))", ["x"], [1e200]), 2e-200 / math.pi),
    (Job("binomial(n, k)", ["n", "k"], [[5, 5, 5, -5], [2, 6, -1, 3]]), [10, 0, 0, -35]),
    (Job(sp.rf(x, 3) + sp.Mod(x, 2) + sp.sinc(x - 3), [x], [3]), 62),
    awkward("lambda", "exp", "np", "double", "function", "end", "NAN", "Inf", "T", "t1", "zeros", "shape", "jax"),
    awkward("μ", "mu", "σ²", "1st", "x.y", "x_y", "_", "a\nb", "*/ #= \\", "α'", "f0"),
]

# Its two minima tie at m = 0. At m = 1.5 the lower is at x = 1.5, where 4x³ - 4x = 5m.
DOUBLE_WELL = (x**2 - 1) ** 2 - 5 * m * x + (y - 2 * x) ** 2
LOOPS = [
    (
        Job(Root(sr.Phi(y) - u, y), [u], [[1e-200, 0.3, 0.5, 2, nan]]),
        [normal.ppf(1e-200), normal.ppf(0.3), 0, nan, nan],
    ),
    (Job(Root(sp.log(y) - x, y, 0, sp.oo), [x], [[-300, 0, 300]]), np.exp([-300, 0, 300])),
    (Job(Root(sp.log(y / (1 - y)) - x, y, 0, 1), [x], [[-40, 3]]), scipy.stats.logistic.cdf([-40, 3])),
    (Job(Integral(y * sr.phi((y - m) / s) / s, y), [m, s], [[100, -3], [1, 1e-2]]), [100, -3]),
    (Job(Integral(sr.Indicator(y > x) * sr.phi(y), y), [x], [[-1, 20]]), normal.sf([-1, 20])),
    (Job(Integral(1 / sp.sqrt(y), y, 0, x), [x], [[4, 0, -1]]), [4, 0, nan]),
    (Job(Integral(sp.exp(y), y, 1, x), [x], [[0, -inf]]), [1 - math.e, -math.e]),
    (Job(Integral(y**x, y, 1, sp.oo), [x], [[-3, -1]]), [0.5, nan]),
    (Job(Root(Integral(sp.exp(-y), y, 0, x) - u, x, 0, sp.oo), [u], [0.25]), -math.log(0.75)),
    (Job("Sum(k*exp(-m)*m**k/factorial(k), (k, 0, oo))", ["m"], [[0.5, 30]]), [0.5, 30]),
    (Job(Integral(sr.Indicator(sr.phi(y - 3) > u) * sr.phi(y - 3), y), [u], [normal.pdf(1)]), math.erf(0.5**0.5)),
    (Job(Solution.of(sp.Tuple(x * y - m, x - y - 1), [x, y], y > 0)[0], [m], [[6, -6]]), [3, nan]),
    (Job(Solution.of(sp.Tuple(x * y - m, x - y - 1), [x, y])[0], [m], [6]), nan),
    (Job(Solution.of(DOUBLE_WELL, [x, y])[1], [m], [[1.5, -1.5, 0]]), [3, -3, nan]),
    (Job("Sum(x**k, (k, 0, n))", ["x", "n"], [0.5, [3, -2, 2.5]]), [1.875, nan, nan]),
    (Job(Root(1 / (y - m), y), [m], [[1, 0.3]]), [nan, nan]),
    (Job(Root(sp.Max(y - 1, 0) + sp.Min(y + 1, 0) - m, y), [m], [[0, 1]]), [nan, 2]),
    (Job(Root(y * (y - m) * (y - m - 1), y), [m], [1000]), nan),
    (Job(sr.Indicator(Root(sr.Indicator(y > m) - u, y) <= m), [m, u], [[0.1, 0.7, -3.3, 0], 0.5]), [1] * 4),
    (Job(Integral(y / (1 + (y - m) ** 2), y), [m], [2]), nan),
    (Job("log(Sum(exp(k*x), (k, 1, 2)))", ["x"], [[0, -740, -800, 800]]), [math.log(2), nan, nan, nan]),
    (Job("Sum(log(x - k), (k, 1, 2))/2", ["x"], [[3, 2, 1.5]]), [math.log(2) / 2, -inf, nan]),
    (Job("Sum((-x)**k/factorial(k), (k, 0, oo))", ["x"], [[1, 50]]), [1 / math.e, nan]),
    (Job("Product(2**(x*(3 - 2*k)), (k, 0, 3))", ["x"], [300]), 1),
]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("table", [CLOSED_FORMS, LOOPS], ids=["closed forms", "roots, integrals and sums"])
@pytest.mark.parametrize("language", ["native", *LANGUAGES])
def test_values_are_the_formulas(language, table, tmp_path):
    found = results(language, [job for job, _ in table], tmp_path)
    for (job, expected), values in zip(table, found, strict=True):
        assert np.size(values) == np.size(expected), job
        np.testing.assert_allclose(values, expected, rtol=2e-13, atol=1e-300, err_msg=str(job))


@pytest.mark.parametrize(
    ("formula", "limit"),
    [("sqrt(2/x)*gamma((x + 1)/2)/gamma(x/2)", 1), ("log(sinh(x)/x)", inf), ("(2**x + 1)**(1/x)", 2)],
)
def test_the_value_at_infinity_is_the_limit_or_nan(formula, limit):
    assert sr.compile(formula, "x")(inf) in (limit, pytest.approx(nan, nan_ok=True))
