import pickle

import mpmath as mp
import numpy as np
import pytest
import sympy as sp
from flint import ctx, fmpq

import symreject as sr
from symreject.formula.abstract import abstract
from symreject.formula.balls import Evaluator, Undefined
from symreject.formula.records import RECORDS
from symreject.formula.trees import all_of

x, y, u = sp.symbols("x y u", real=True)
POINTS = [sp.Rational(n, 10) for n in (-23, -4, 3, 7, 19, 52)]
# The arguments before the last, for functions that have them.
LEADING = {sp.binomial: [5], sp.beta: [sp.Rational(7, 3)], sp.polygamma: [1], sr.BetaI: [sp.Rational(5, 2), 3]}
LEADING |= dict.fromkeys((sr.GammaP, sr.GammaQ, sp.lowergamma, sp.uppergamma), (sp.Rational(7, 3),))


def calls(record):
    """The function at each of the points that lie in its domain."""
    here = Evaluator({})
    every = [record.head(*map(sp.S, LEADING.get(record.head, [])), z, evaluate=False) for z in POINTS]
    return [call for call in every if here.holds(all_of(*record.domain(*call.args)))]


def value(expr):
    with ctx.workprec(120):
        return float(Evaluator({}).ball(expr))


@pytest.mark.parametrize("record", RECORDS.values(), ids=lambda record: record.head.__name__)
def test_every_record_agrees_with_mpmath(record):
    assert calls(record)
    for call in calls(record):
        plain = record.in_sympy(*call.args) if record.in_sympy else call
        assert value(call) == pytest.approx(float(plain.rewrite(sp.erfinv).evalf(30)), rel=1e-13)
        if record.meaning:
            assert value(record.meaning(*call.args)) == pytest.approx(value(call), rel=1e-13)
        if record.derivative:
            step = sp.Rational(1, 10**6)
            above, below = (value(call.func(*call.args[:-1], call.args[-1] + h)) for h in (step, -step))
            assert value(record.derivative(*call.args)) == pytest.approx((above - below) / 2e-6, rel=1e-6, abs=1e-9)
        for fact in record.facts(call, *call.args):
            assert isinstance(fact, sp.Eq) or Evaluator({}).holds(fact), fact
    if record.monotone:
        values = [record.monotone * value(call) for call in calls(record)]
        assert values == sorted(values)


@pytest.mark.parametrize("z", [-8, -9, -20, -300])
def test_the_normal_cdf_keeps_its_digits_in_the_lower_tail(z):
    with mp.workdps(50):
        assert abs(sp.N(sr.Phi(z), 40) / mp.ncdf(z) - 1) < 1e-38


def test_a_root_has_any_number_of_digits():
    root = sr.Root(y * sp.exp(y) - u, y, -1, sp.oo)
    with mp.workdps(70):
        assert abs(sp.N(root.subs(u, 3), 60) - mp.lambertw(3)) < 1e-58


def test_a_root_that_does_not_exist_has_no_value():
    assert sp.N(sr.Root(sr.Phi(y) - 2, y)) is sp.nan


def test_substitution_does_not_capture_a_bound_variable():
    moved = sr.Integral(x * y, y, 0, 1).subs(x, y)
    assert moved.free_symbols == {y}
    assert sp.N(moved.subs(y, 6)) == pytest.approx(3)


def test_a_moving_jump_contributes_to_the_derivative_of_an_integral():
    density = abstract("f", y, kind="density")
    assert sr.Integral(sr.Indicator(y <= x) * density, y).diff(x) == density.subs(y, x)


def test_nodes_work_in_plain_lambdify():
    function = sp.lambdify(u, sr.Root(y**3 - u, y) + sr.Indicator(u > 2) + sr.Phi(0 * u) + sr.Integral(y, y, 0, u))
    assert function(np.array([1.0, 8.0])) == pytest.approx([1 + 0 + 0.5 + 0.5, 2 + 1 + 0.5 + 32])


def test_nodes_survive_pickling():
    expr = sr.Root(sr.Phi(y) - u, y) * sr.Indicator(x > 0) + abstract("f", x).diff(x)
    assert pickle.loads(pickle.dumps(expr)) == expr


@pytest.mark.parametrize("expr", [sp.log(x - 2), 1 / (x - 1), sp.sqrt(-x), sp.gamma(x - 1), (-x) ** y])
def test_a_point_outside_the_domain_is_undefined(expr):
    with pytest.raises(Undefined):
        Evaluator({x: fmpq(1), y: fmpq(1, 2)})(expr)


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (sp.log(sr.Phi(12)), lambda: -mp.ncdf(-12)),
        (sp.log(sr.Phi(100)), lambda: -mp.ncdf(-100)),
        (sp.acos(sr.Phi(12)), lambda: mp.sqrt(2 * mp.ncdf(-12))),
        (sp.log(sr.Integral(sr.phi(sp.Symbol("t")), sp.Symbol("t"), -sp.oo, 12)), lambda: -mp.ncdf(-12)),
        (sp.sqrt(1 - sr.Phi(40)), lambda: mp.sqrt(mp.ncdf(-40))),
        (sr.PhiInv(sp.S.Half + sp.exp(-2000)), lambda: mp.exp(-2000) / mp.npdf(0)),
    ],
)
def test_a_tiny_value_keeps_its_digits(number, expected):
    assert abs(mp.mpf(sp.N(number)) / expected() - 1) < 1e-12


def test_a_root_with_a_second_crossing_has_no_value():
    root = sr.Root(y**3 - y - u, y)
    assert sp.N(root.subs(u, sp.Rational(1, 10))) is sp.nan
    assert sp.lambdify(u, root)([0.1, 6]).tolist() == pytest.approx([float("nan"), 2], nan_ok=True)


def test_a_sum_with_an_integral_keeps_its_digits_when_it_cancels():
    assert abs(sp.N(1 - sr.Integral(sr.phi(y), y, -sp.oo, 24)) / mp.ncdf(-24) - 1) < 1e-14


def test_the_root_of_a_staircase_is_its_jump():
    halves = sr.Root(sp.floor(2 * x + 1) + sr.Indicator(x >= sp.Rational(1, 3)) - u, x)
    assert [halves.subs(u, level) for level in (1.5, 2.5)] == [sp.Rational(1, 3), sp.S.Half]
    assert sp.lambdify(u, sr.Indicator(halves < sp.S.Half))(2.5) == 0
    assert isinstance(halves.subs(u, 2), sr.Root)


def test_the_gamma_distribution_function_keeps_its_digits_below_a_large_shape():
    with ctx.workprec(64):
        found = Evaluator({}).ball(sr.GammaP(600, 520))
    assert found.rel_accuracy_bits() > 55
    assert float(found) == pytest.approx(float(mp.gammainc(600, 0, 520, regularized=True)), rel=1e-14)


def test_sympy_can_typeset_an_unspecified_function():
    assert sp.latex(abstract("f", x).diff(x) ** 2) == r"f'\left(x\right)^{2}"


@pytest.mark.parametrize("gap", [sp.Rational(k, 2**66) for k in (3, 5, 7, 9, 11)])
def test_a_root_within_a_rounding_of_its_end_is_not_taken_for_two(gap):
    assert abs(sp.N(sr.Root((1 + y**2) * sp.log((1 - y) / gap), y, 0, 1), 40) - (1 - gap)) < 1e-35
