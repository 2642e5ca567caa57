import mpmath
import pytest
import scipy.stats
import sympy as sp

import symreject as sr
from symreject.laws.events import IntegralWhere, SpaceWhere
from symreject.laws.zeros import sign_changes

x, y, z, u = sp.symbols("x y z u", real=True)
R = sp.Rational


@pytest.mark.parametrize(
    ("function", "zeros"),
    [
        ((x - 1) * (x - 1 - R(1, 10**9)) * sp.exp(-x), [1, 1 + 1e-9]),
        (sr.phi(x - 10**6) - sr.phi(1), [10**6 - 1, 10**6 + 1]),
        (sp.exp(x) - 1 - x - x**2 / 2, [0]),
        ((x - 2) ** 2, []),
        (sp.exp(x / 1000) - x**4, [-0.99975, 1.00025, 42644]),
    ],
)
def test_close_remote_and_multiple_changes_of_sign_are_all_found(function, zeros):
    found = [float(zero) for zero in sign_changes(function, x, -sp.oo, sp.oo)]
    assert found == pytest.approx(zeros, rel=1e-4)
    assert found == sorted(set(found))


def test_an_integral_over_an_event_has_its_digits_and_its_derivatives():
    within = IntegralWhere((sr.phi(x), x**2 < u), x, -sp.oo, sp.oo)
    closed = 2 * sr.Phi(sp.sqrt(u)) - 1
    for order in range(3):
        assert abs(sp.N((within.diff(u, order) - closed.diff(u, order)).subs(u, 2) + 1, 25) - 1) < 1e-22


@pytest.mark.parametrize("level", [R(1, 100), 400])
def test_a_quadratic_in_a_normal_vector_has_its_chi_squared_tails(level):
    density, square = sr.phi(x) * sr.phi(y) * sr.phi(z), (x - 1) ** 2 + y**2 + z**2
    density, law = density.rewrite(sp.exp), scipy.stats.ncx2(3, 1)
    for event, expected in ((square > level, law.sf(float(level))), (square <= level, law.cdf(float(level)))):
        assert float(SpaceWhere((density, event), sp.Tuple(x, y, z))) == pytest.approx(expected, rel=1e-9, abs=0)


def test_a_parabolic_region_agrees_with_plain_quadrature():
    density = (sr.phi(x) * sr.phi(y)).rewrite(sp.exp)
    expected = mpmath.quad(lambda t: mpmath.npdf(t) * mpmath.ncdf(1 - t**2), [-9, -2, 0, 2, 9])
    assert float(SpaceWhere((density, y - x**2 > -1), sp.Tuple(x, y))) == pytest.approx(float(expected), rel=1e-12)
