import random

import mpmath
import pytest
import sympy as sp
from claim_files import DATA, load
from claim_lists import listed
from flint import ctx, fmpq

import symreject as sr
from symreject.checker.core.integral_rules import (
    Combination,
    Cut,
    Fubini,
    Monotonicity,
    Parts,
    Standard,
    Substitution,
    Terms,
)
from symreject.checker.core.rule import Unproved
from symreject.checker.core.standard_integrals import TABLE, standard
from symreject.checker.search import context_for
from symreject.formula.abstract import abstract
from symreject.formula.balls import Evaluator, NoValue, Undefined, exact
from symreject.formula.nodes import Indicator, Integral
from symreject.formula.special import Phi, phi

x, y, a, t = sp.symbols("x y a t", real=True)
oo, half = sp.oo, sp.S.Half


def density(z, name="f"):
    return abstract(name, z, kind="density")


def cdf(z, name="f"):
    return Integral(density(y, name), y, -oo, z)


def equal(left, right):
    return sp.Eq(left, right, evaluate=False)


@pytest.mark.parametrize(("claim", "assume", "status"), listed("integral_claims.txt"))
def test_a_claim_about_integrals_gets_its_verdict(claim, assume, status):
    assert sr.verify(claim, assume, timeout=120, suggest=False).status == status


@pytest.mark.parametrize("row", load(DATA / "fresh_claims_analysis.jsonl"), ids=lambda row: row["id"])
def test_a_statistician_s_claim_is_decided(row):
    verdict = sr.verify(row["claim"], row["assume"], symbols=row["symbols"], timeout=120, suggest=False)
    assert verdict.status == ("proved" if row["truth"] else "refuted")


def test_square_roots_that_cancel_keep_their_sign():
    assert context_for().reduce(Integral(sp.sqrt(3 - x) * sp.sqrt(4 / (3 - x)), x, 0, 2)) == 4


@pytest.mark.parametrize(
    ("integral", "converges", "diverges"),
    [
        (Integral(x**a, x, 0, 1), {-half: 2, 0: 1}, [-1, -2]),
        (Integral(sp.exp(a * x), x, 0, oo), {-2: half}, [0, 1]),
        (Integral((x - a) ** -2, x, 0, 1), {-1: half, 2: half}, [0, half, 1]),
        (Integral(x * (1 + x**2) ** -a, x), {2: 0}, [1, half]),
        (Integral(1 / x, x, a, 1), {1: 0}, [0, -1]),
        (Integral(a / x, x, 1, oo), {0: 0}, [1]),
    ],
)
def test_the_result_is_defined_exactly_where_the_integral_converges(integral, converges, diverges):
    result = context_for().reduce(integral)
    assert not result.has(Integral)
    for point, value in converges.items():
        assert Evaluator({a: exact(point)}).ball(result).overlaps(Evaluator({}).ball(sp.S(value)))
    for point in diverges:
        with pytest.raises(Undefined):
            Evaluator({a: exact(point)})(result)


@pytest.mark.parametrize("body", [sp.sin(x), x**2 * sp.sin(x**2), x * sp.cos(x)])
def test_an_oscillating_integral_is_not_taken_to_converge(body):
    context = context_for()
    integral = Integral(body, x, 0, oo)
    assert context.reduce(integral) == integral
    assert integral in context.session.ledger.unsettled()


def test_an_inner_integral_that_blows_up_at_an_end_is_not_taken_to_be_integrable():
    context, integral = context_for(), Integral(Integral(sp.exp(y) / y**3, y, 1, x), x, 0, 1)
    assert context.reduce(integral) is sp.nan or integral in context.session.ledger.unsettled()


@pytest.mark.parametrize(
    "rule",
    [
        Parts(Integral(1 / (1 + x**2), x, -1, 1), -sp.atan(1 / x)),
        Parts(Integral(x**-2, x, -1, 1), -1 / x),
        Parts(Integral(sp.exp(x**2), x, 0, 1), sp.exp(x**2)),
        Terms(Integral(x, x, 0, 1), ((sp.S(2), x),)),
        Terms(Integral(x**2, x, 0, 1), ((x, x),)),
        Cut(Integral(x, x, 0, 1), sp.S(2)),
        Substitution(Integral(x, x, 1, 4), x**2, sp.S(-1), sp.S(2)),
        Substitution(Integral(x, x, 0, 1), 2 * x, sp.S(0), sp.S(1)),
        Substitution(Integral(1 / (1 + x**2), x, -1, 1), 1 / x, sp.S(-1), sp.S(1)),
        Standard(Integral(sp.exp(-x) * x**-2, x, 0, oo), "gamma", (sp.S(-1), sp.S(1), sp.S(1))),
        Standard(Integral(sp.exp(-x), x, 1, oo), "gamma", (sp.S(1), sp.S(1), sp.S(1))),
        Standard(Integral(sp.exp(-2 * x), x, 0, oo), "gamma", (sp.S(1), sp.S(1), sp.S(1))),
        Standard(Integral(sp.cos(x), x, 0, oo), "Dirichlet", (sp.S(1),), (1,)),
        Monotonicity((Integral(x, x, -1, 1),)),
        Monotonicity((Integral(x**2, x, 1, 0),)),
        Monotonicity((Integral(1 / x, x, 1, oo),)),
        Combination(((sp.S(1), Integral(x, x, 0, 1)), (sp.S(1), Integral(x, x, 0, 2)))),
        Fubini(Integral(Integral(abstract("h", x, y), y, 0, x), x, 0, 1)),
    ],
)
def test_a_wrong_proposal_is_refused(rule):
    with pytest.raises(Unproved):
        context_for().apply(rule)


@pytest.mark.parametrize(
    ("name", "orders"),
    [(name, orders) for name, entry in TABLE.items() for orders in [(), (2,), (1, 1)][: entry.smooth + 1]],
)
def test_the_table_agrees_with_quadrature(name, orders):
    parameters = [sp.Rational(n, 4) for n in (7, 9, 5, 6)]
    body, low, high, needs, value = standard(name, x, parameters, orders)
    low, high = mpmath.mpf(float(low)), mpmath.mpf(float(high))
    function = sp.lambdify(x, body.rewrite(sp.erfc), "mpmath")
    if name in ("Dirichlet", "Cauchy wave"):
        expected = mpmath.quadosc(function, [low, high], omega=1.75)
    else:
        expected = mpmath.quad(function, sorted({low, high, *(z for z in (-5, 0, 1, 5) if low < z < high)}))
    assert all(needs)
    assert float(value) == pytest.approx(float(expected), rel=1e-7)


@pytest.mark.parametrize(
    "claim",
    [
        equal(Integral(density((x - a) / 2) / 2, x), 1),
        equal(Integral(density(x), x, t, oo), 1 - cdf(t)),
        equal(Integral(density(x) * cdf(x), x), half),
        equal(Integral(density(x) * cdf(x, "g"), x) + Integral(density(x, "g") * cdf(x), x), 1),
        equal(Integral(sp.Abs(x - t) * density(x), x), Integral((t - x) * density(x) * (2 * Indicator(x < t) - 1), x)),
        sp.Le(cdf(t), cdf(t + 1), evaluate=False),
        sp.Le(cdf(t), 1, evaluate=False),
        sp.Le(Integral(x * density(x), x) ** 2, Integral(x**2 * density(x), x), evaluate=False),
    ],
)
def test_what_holds_of_any_density_is_proved(claim):
    assert context_for().establishes(claim)


def test_a_moment_of_an_unspecified_density_is_stated_to_exist():
    verdict = sr.verify(equal(Integral((x - a) * density(x), x), Integral(x * density(x), x) - a), timeout=120)
    assert verdict.status == "proved"
    assert [condition.kind for condition in verdict.conditions] == ["integrability"]


def test_a_survival_function_is_not_split_into_divergent_terms():
    result = context_for().reduce(Integral(1 - cdf(x), x, 0, oo))
    assert isinstance(result.as_coeff_Mul()[1], Integral)


def _random_integral(rng):
    def line():
        return rng.choice([x, -x, x - a, a * x, 1 - x, 2 * x + 1])

    def factor():
        z, k = line(), rng.choice([a, half, -half, sp.S(2), sp.S(-1)])
        return rng.choice([z**k, sp.exp(z), phi(z), Phi(z), sp.log(z), sp.Abs(z), 1 / (x**2 + k), Indicator(z > 0)])

    ends = rng.choice([(0, 1), (0, oo), (-oo, oo), (-1, 1), (a, oo), (0, a), (2, -1)])
    return Integral(factor() * factor(), x, *ends)


def _value(expr, point):
    try:
        with ctx.workprec(48):
            return Evaluator({a: point}).ball(expr)
    except Undefined:
        return "undefined"
    except NoValue:
        return None


def test_closed_forms_agree_with_certified_quadrature():
    rng, compared = random.Random(3), 0
    for integral in (_random_integral(rng) for _ in range(25)):
        result = context_for().reduce(integral)
        for point in map(fmpq, (-2, 0, 1)) if not result.has(Integral) else ():
            closed, numerical = _value(result, point), _value(integral, point)
            if closed is not None and numerical is not None:
                compared += 1
                assert isinstance(closed, str) == isinstance(numerical, str), (integral, point)
                assert isinstance(closed, str) or closed.overlaps(numerical), (integral, point)
    assert compared > 30


def test_a_sign_for_all_arguments_can_be_assumed_but_not_claimed():
    assumptions = ["a < b", "f(x) > 0 for all x"]
    assert sr.verify("Integral(f(t), (t, a, b)) > 0", assumptions)
    assert sr.derive("Integral(f(t), (t, a, b))").greater_than(0).assuming(*assumptions).verify()
    assert sr.verify("Integral(f(t), (t, a, b)) > 1", assumptions).status == "refuted"
    with pytest.raises(sr.InputError, match="not claimed"):
        sr.verify("f(x) > 0 for all x")


def test_a_pole_that_moves_with_the_parameter_is_not_differentiated_under_the_integral():
    # The slope at 0 is ±π f(0)/2.
    assert not sr.verify("Subs(Derivative(Integral(f(x)*t^2/(t^2 + x^2), (x, 0, 1)), t), t, 0) = 0")
