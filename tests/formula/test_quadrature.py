import mpmath
import pytest
import sympy as sp
from flint import arb, ctx
from sympy import cos, exp, log, oo, pi, sin, sqrt

from symreject.formula.balls import Evaluator, NoValue, Undefined, Unsupported
from symreject.formula.estimates import estimate_integral
from symreject.formula.nodes import Indicator, Integral, Root
from symreject.formula.special import BetaI, GammaP, Phi, PhiInv, phi

x, y, t = sp.symbols("x y t", real=True)
R = sp.Rational

SMOOTH_INSIDE = [
    (Integral(phi(x - 100), x), 1),
    (Integral(phi(x) + 1000 * phi(1000 * (x - 10**6)), x), 2),
    (Integral(phi(x), x, 40, oo), Phi(-40)),
    (Integral(1 / (1 + x**2), x), pi),
    (Integral(1 / sqrt(1 - x**2), x, -1, 1), pi),
    (Integral(log(x) ** 2 * exp(-x), x, 0, oo), sp.EulerGamma**2 + pi**2 / 6),
    (Integral(log(x) * log(1 - x), x, 0, 1), 2 - pi**2 / 6),
    (Integral(sqrt(x), x, 4, 1), R(-14, 3)),
    (Integral(sqrt(3 - x) * sqrt(4 / (3 - x)), x, 0, 2), 4),
    (Integral(x**2 * exp(-x) / (1 + exp(-x)) ** 2, x), pi**2 / 3),
    (Integral(x * exp(-x - exp(-x)), x), sp.EulerGamma),
    (Integral(phi(log(x)), x, 0, oo), exp(R(1, 2))),
    (Integral(x / (exp(x) - 1), x, 0, oo), pi**2 / 6),
    (Integral(cos(x) * exp(-x), x, 0, oo), R(1, 2)),
    (Integral(phi(x) * log(Phi(x)), x), -1),
    (Integral(1 - GammaP(R(5, 2), x), x, 0, oo), R(5, 2)),
    (Integral(BetaI(R(1, 2), R(3, 2), x), x, 0, 1), R(3, 4)),
    (Integral(exp(x) / sqrt(sqrt(2) - x), x, -oo, sqrt(2)), sqrt(pi) * exp(sqrt(2))),
]
KINKED = [
    (Integral(exp(-sp.Abs(x - 3)), x), 2),
    (Integral(sp.Max(sin(x), 0), x, 0, 4 * pi), 4),
    (Integral(Indicator(x**2 < 2) * phi(x), x), 2 * Phi(sqrt(2)) - 1),
    (Integral(Indicator((x - 5) ** 2 < R(1, 10**8)), x, 0, 9), R(2, 10**4)),
    (Integral(sp.floor(x), x, 0, 4), 6),
]
DIVERGENT = [
    Integral(x / (1 + x**2), x),
    Integral(x**-2, x, -1, 1),
    Integral(1 / (x * log(x)), x, 2, oo),
    Integral(1 / (x - R(1, 3)), x, 0, 1),
    Integral(sin(x), x, 0, oo),
    Integral(sqrt(x), x, -1, 1),
    Integral(exp(x / 10**6) / (1 + x**4), x, 0, oo),
    Integral(phi(x) + R(1, 10**60), x),
]


def encloses(ball, value, bits):
    return ball.overlaps(Evaluator({}).ball(sp.S(value))) and ball.rel_accuracy_bits() >= bits


@pytest.mark.parametrize(
    ("integral", "value"),
    [*SMOOTH_INSIDE, *KINKED, (Integral(x ** R(-99, 100) * exp(-x), x, 0, oo), sp.gamma(R(1, 100)))],
)
def test_a_certified_ball_is_tight_and_holds_the_value(integral, value):
    with ctx.workprec(128):
        assert encloses(Evaluator({})(integral), value, 80)


@pytest.mark.parametrize(("integral", "value"), [*SMOOTH_INSIDE[:-1], *KINKED])
def test_an_estimated_ball_holds_the_value(integral, value):
    with ctx.workprec(90):
        assert encloses(estimate_integral(integral, Evaluator({}, rigorous=False)), value, 45)


@pytest.mark.parametrize("rigorous", [True, False])
@pytest.mark.parametrize("integral", DIVERGENT)
def test_a_divergent_integral_gets_no_number(integral, rigorous):
    with ctx.workprec(64), pytest.raises(NoValue):
        Evaluator({}, rigorous=rigorous)(integral)


def test_the_cauchy_mean_is_known_not_to_exist():
    with pytest.raises(Undefined):
        Evaluator({})(DIVERGENT[0])
    assert sp.N(DIVERGENT[0]) is sp.nan


@pytest.mark.parametrize(
    ("integral", "value"),
    [
        (Integral(PhiInv(x / 2) ** 2, x, 0, 2), 2),
        (Integral(Root(y**3 + y - x, y), x, 0, 2), 1.25),
        (Integral(Integral(exp(-x - y), y, 0, x), x, 0, oo), 0.5),
    ],
)
def test_roots_and_inner_integrals_are_estimated_but_never_certified(integral, value):
    assert float(sp.N(integral)) == pytest.approx(value, rel=1e-14)
    with pytest.raises(Unsupported):
        Evaluator({})(integral)


def test_any_number_of_digits_can_be_had():
    with mpmath.workdps(130):
        expected = mpmath.sqrt(mpmath.pi / 2) * mpmath.exp(0.5) * mpmath.erfc(1 / mpmath.sqrt(2))
        assert abs(mpmath.mpf(sp.N(Integral(phi(x) / (1 + x**2), x), 120)) - expected) < mpmath.mpf(10) ** -118


def test_lambdify_keeps_the_digits_of_a_far_tail():
    tail = sp.lambdify(t, Integral(phi(x), x, t, oo))
    assert tail(30.0) == pytest.approx(float(mpmath.ncdf(-30)), rel=1e-14, abs=0)


def test_a_ball_for_a_parameter_gives_a_ball_for_all_its_values():
    ball = Evaluator({t: arb(2, 1e-6)})(Integral(exp(-t * x), x, 0, oo))
    assert ball.contains(1 / arb(2 - 9e-7)) and ball.contains(1 / arb(2 + 9e-7))
