"""The node for systems of equations and global minimisers."""

import mpmath
import pytest
import sympy as sp
from flint import ctx

from symreject.formula.balls import Evaluator, Imprecise
from symreject.formula.solution import Solution

a, b, d = sp.symbols("a b d", real=True)


def test_a_system_has_many_digits_a_certified_ball_and_a_derivative():
    first, _ = Solution.of(sp.Tuple(a**2 + b**2 - d, sp.exp(a) - b), [a, b], a > 0)
    with mpmath.workdps(60), ctx.workprec(128):
        exact = mpmath.findroot(lambda z: z**2 + mpmath.exp(2 * z) - 4, 1)
        ball = Evaluator({}).ball(first.subs(d, 4))
        assert abs(sp.N(first.subs(d, 4), 50) - exact) < 1e-48
        assert ball.rad() < 1e-30
        assert ball.contains(type(ball)(str(exact), 1e-55))
        assert abs(sp.N(first.diff(d).subs(d, 4), 30) - 1 / (2 * exact + 2 * mpmath.exp(2 * exact))) < 1e-28


def test_the_lower_of_two_close_minima_wins():
    (least,) = Solution.of((a**2 - 1) ** 2 + d * a, [a])
    assert [round(sp.N(least.subs(d, side * sp.Rational(1, 10**20)))) for side in (1, -1)] == [-1, 1]


def test_equal_minima_give_no_value():
    (least,) = Solution.of(a**4 - 2 * a**2, [a])
    with pytest.raises(Imprecise, match="not unique"):
        Evaluator({}).ball(least)


def test_a_minimum_on_an_oblique_kink_is_found():
    nodes = Solution.of((a - 1) ** 2 + 2 * b**2 + 5 * sp.Abs(a + b - 3), [a, b])
    assert all(abs(sp.N(node, 30) - sp.Rational(top, 3)) < 1e-28 for node, top in zip(nodes, (7, 2), strict=True))
