"""Values of sums and products, against closed forms that mpmath evaluates."""

import mpmath as mp
import pytest
from flint import arb, ctx, fmpq

from symreject.formula.balls import Evaluator, NoValue, Undefined
from symreject.formula.reading import read


def ball(text, *, rigorous=True):
    with ctx.workprec(128):
        return Evaluator({}, rigorous=rigorous)(read(text).expr)


def is_around(found, expected):
    with mp.workdps(60), ctx.workprec(200):
        return found.overlaps(arb(str(expected()), "1e-55"))


def test_a_finite_sum_of_fractions_is_exact():
    assert ball("Sum(Sum(i/j, (j, 1, i)), (i, 1, 3))") == fmpq(19, 2)
    assert ball("Product(1 + 1/k, (k, 1, 9))") == 10


def test_an_empty_range_gives_the_neutral_element():
    assert (ball("Sum(1/k, (k, 1, 0))"), ball("Product(k, (k, 5, 4))")) == (0, 1)


@pytest.mark.parametrize("text", ["Sum(k, (k, 3, 1))", "Sum(k, (k, 1, 5/2))", "Sum(1/(k - 2), (k, 1, 3))"])
def test_a_backward_or_fractional_range_or_a_pole_has_no_value(text):
    with pytest.raises(Undefined):
        ball(text)


@pytest.mark.parametrize(
    ("text", "expected", "bits"),
    [
        ("Sum(k^2/2^k, (k, 0, oo))", lambda: mp.mpf(6), 100),
        ("Sum(100^k/k!, (k, 0, oo))", lambda: mp.exp(100), 100),
        ("Sum((-3)^k/factorial(2*k), (k, 0, oo))", lambda: mp.cos(mp.sqrt(3)), 100),
        ("Sum(binomial(2*k, k)/5^k, (k, 0, oo))", lambda: mp.sqrt(5), 100),
        ("Sum(binomial(1/2, k)/3^k, (k, 0, oo))", lambda: 2 / mp.sqrt(3), 100),
        ("Sum(sin(k)/2^k, (k, 0, oo))", lambda: mp.im(1 / (1 - mp.expj(1) / 2)), 100),
        ("Sum(exp(-k^2), (k, -oo, oo))", lambda: mp.jtheta(3, 0, mp.exp(-1)), 100),
        ("Sum(Indicator(k > 500)/2^k, (k, 0, oo))", lambda: mp.mpf(2) ** -500, None),
        ("Product(1 - 1/2^k, (k, 1, oo))", lambda: mp.qp(mp.mpf(1) / 2), 100),
        ("Product(1 - 1/(4*k^2), (k, 1, oo))", lambda: 2 / mp.pi, 7),
        ("Sum(1/(k^2 + 1), (k, 0, oo))", lambda: (1 + mp.pi * mp.coth(mp.pi)) / 2, 15),
        ("Sum(k^(-3/2), (k, 1, oo))", lambda: mp.zeta(1.5), 100),
        ("Sum(log(k)/k^2, (k, 1, oo))", lambda: -mp.zeta(2, derivative=1), 4),
        ("Sum((-1)^k/(2*k + 1), (k, 0, oo))", lambda: mp.pi / 4, 7),
    ],
)
@pytest.mark.parametrize("rigorous", [True, False])
def test_the_ball_of_a_series_holds_its_value(text, expected, bits, rigorous):
    found = ball(text, rigorous=rigorous)
    assert is_around(found, expected)
    assert bits is None or found.rel_accuracy_bits() >= bits


def test_extrapolation_sharpens_a_slow_series_when_estimates_are_allowed():
    assert ball("Sum(1/(k^2 + 1), (k, 0, oo))", rigorous=False).rel_accuracy_bits() > 90


@pytest.mark.parametrize(
    "term", ["1/k", "2^k", "(-1)^k", "k!/1000^k", "1/(k*log(k + 1))", "sin(k)", "1/2^k + 1/(10^30*k)", "1/(k - 9999)^2"]
)
@pytest.mark.parametrize("rigorous", [True, False])
def test_a_series_that_diverges_or_has_a_pole_gets_no_number(term, rigorous):
    with pytest.raises(NoValue):
        ball(f"Sum({term}, (k, 1, oo))", rigorous=rigorous)
