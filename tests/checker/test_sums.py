"""Sums and products. The true claims are textbook identities; each false one names a case at which it fails."""

from functools import partial

import pytest
import sympy as sp
from claim_lists import labelled, verdict_on

import symreject as sr
from symreject.checker.core.averages import CauchySchwarz, Pointwise
from symreject.checker.core.rule import Unproved
from symreject.checker.core.summation import Induction, StandardSeries, Telescoping
from symreject.checker.search import context_for

SYMBOLS = [
    *sp.symbols("n m", positive=True, integer=True),
    sp.Symbol("N", nonnegative=True, integer=True),
    *sp.symbols("i j k", integer=True),
    *sp.symbols("lam s", positive=True),
    *(sp.IndexedBase(name, positive=True) for name in "wv"),
    sp.IndexedBase("c", positive=True, integer=True),
]


def total(term, index="i", high="n", low=1):
    return f"Sum({term}, ({index}, {low}, {high}))"


def prod(term, high="n"):
    return f"Product({term}, (i, 1, {high}))"


def series(term, low=0):
    return total(term, "k", "oo", low)


XBAR, YBAR = (f"({total(name + '[j]', 'j')}/n)" for name in "xy")
SXX, SYY = total(f"(x[i] - {XBAR})^2"), total(f"(y[i] - {YBAR})^2")
SXY = total(f"(x[i] - {XBAR})*(y[i] - {YBAR})")
GROUP = f"({total('z[i, k]', 'k', 'c[i]')}/c[i])"
PMF = "binomial(n, k)*p^k*(1 - p)^(n - k)"
UNIT, CLOSED_UNIT, INSIDE = "0 < p < 1", "0 <= p <= 1", "1 <= j <= n"
LAWS = f"p[i] > 0; q[i] > 0; {total('p[i]')} = 1; {total('q[i]')} = 1"


def within(term):
    return total(total(term, "j", "c[i]"), "i", "m")


TRUE = [
    f"{SXX} = {total('x[i]^2')} - n*{XBAR}^2",
    f"{total('(x[i] - a)^2')} = {SXX} + n*({XBAR} - a)^2",
    f"{total(total('(x[i] - x[j])^2', 'j'))} = 2*n*{SXX}",
    f"{total(f'(y[i] - {YBAR} - {SXY}/{SXX}*(x[i] - {XBAR}))^2')} = {SYY} - {SXY}^2/{SXX}",
    f"{total(total('z[i, j]', 'j', 'm'))} = {total(total('z[i, j]'), 'j', 'm')}",
    f"{within('(z[i, j] - a)^2')} = {within(f'(z[i, j] - {GROUP})^2')} + {total(f'c[i]*({GROUP} - a)^2', 'i', 'm')}",
    f"{total('x[i + 1] - x[i]')} = x[n + 1] - x[1]",
    f"{total('x[n + 1 - i]')} = {total('x[i]')}",
    f"{total('x[i]', high='n + m')} = {total('x[i]')} + {total('x[i]', high='n + m', low='n + 1')}",
    f"{total('x[i]', low=0)} = x[0] + {total('x[i]', high='n - 1')} + x[n]",
    f"{total('x[i]')}^2 = {total('x[i]^2')} + 2*{total(total('x[i]*x[j]', 'j', 'i - 1'))}",
    f"{total(total('x[j]', 'j', 'i'))} = {total('(n - i + 1)*x[i]')}",
    f"{total(total('x[i]*x[j]*Indicator(i != j)', 'j'))} = {total('x[i]')}^2 - {total('x[i]^2')}",
    f"{total('KroneckerDelta(i, j)*x[i]')} = x[j]; {INSIDE}",
    f"diff({SXX}, x[k]) = 2*(x[k] - {XBAR}); 1 <= k <= n",
    f"diff(log({total('exp(x[i])')}), x[j]) = exp(x[j])/{total('exp(x[i])')}; {INSIDE}",
    f"diff({total('y[i]*b*x[i] - log(1 + exp(b*x[i]))')}, b) = {total('x[i]*(y[i] - 1/(1 + exp(-b*x[i])))')}",
    f"{total('w[i]/(w[i] + v[i])')} + {total('v[i]/(w[i] + v[i])')} = n",
    f"{total('1/(w[i]*(w[i] + 1))')} = {total('1/w[i]')} - {total('1/(w[i] + 1)')}",
    f"{total('p[i]*(x[i] - a)')} = {total('p[i]*x[i]')} - a; {total('p[i]')} = 1",
    f"{total('y[i]')} = n*a + b*{total('x[i]')}; y[i] = a + b*x[i]",
    f"log({prod('x[i]')}) = {total('log(x[i])')}",
    f"{total('log(x[i]/y[i])')} = {total('log(x[i])')} - {total('log(y[i])')}",
    f"{prod('lam*exp(-lam*x[i])')} = lam^n*exp(-lam*{total('x[i]')})",
    f"{prod('p^x[i]*(1 - p)^(1 - x[i])')} = p^{total('x[i]')}*(1 - p)^(n - {total('x[i]')}); {UNIT}",
    f"log({prod('phi((x[i] - a)/s)/s')}) = -n/2*log(2*pi*s^2) - {total('(x[i] - a)^2')}/(2*s^2)",
    f"{prod('exp(-lam)*lam^c[i]/factorial(c[i])')} = exp(-n*lam)*lam^{total('c[i]')}/{prod('factorial(c[i])')}",
    f"{prod('a*x[i]*y[i]')} = a^n*{prod('x[i]')}*{prod('y[i]')}",
    f"{prod('x[i]', 'n + 1')} = x[n + 1]*{prod('x[i]')}",
    f"{prod('s + i - 1')} = gamma(s + n)/gamma(s)",
    f"{prod('1 + 1/i')} = n + 1",
    f"{total('f(i + 1) - f(i)')} = f(n + 1) - f(1)",
    f"{SXX} >= 0",
    f"{total('(y[i] - a - b*x[i])^2')} >= 0",
    f"{total('(x[i] - a)^2')} >= {SXX}",
    f"{total('x[i]*y[i]')}^2 <= {total('x[i]^2')}*{total('y[i]^2')}",
    f"{SXY}^2 <= {SXX}*{SYY}",
    f"{total('w[i]')}*{total('1/w[i]')} >= n^2",
    f"{total('w[i]*x[i]')}^2 <= {total('w[i]')}*{total('w[i]*x[i]^2')}",
    f"abs({total('x[i]')}) <= {total('abs(x[i])')}",
    f"{total('log(w[i])')}/n <= log({total('w[i]')}/n)",
    f"{prod('w[i]')}^(1/n) <= {total('w[i]')}/n",
    f"exp({XBAR}) <= {total('exp(x[i])')}/n",
    f"{total('p[i]*log(p[i]/q[i])')} >= 0; {LAWS}",
    f"-{total('p[i]*log(p[i])')} <= log(n); p[i] > 0; {total('p[i]')} = 1",
    f"{total('x[i]')} > 0; x[i] > 0",
    f"w[j] <= {total('w[i]')}; {INSIDE}",
    f"{total('w[i]^2')} <= {total('w[i]')}^2",
    f"{total('i^3')} = (n*(n + 1)/2)^2",
    f"{total('r^i', low=0, high='N')} = (1 - r^(N + 1))/(1 - r)",
    f"{total('i*2^i')} = (n - 1)*2^(n + 1) + 2",
    f"{total('1/(i*(i + 1))')} = n/(n + 1)",
    f"{total('i*factorial(i)')} = factorial(n + 1) - 1",
    f"{total('1/i')} = harmonic(n)",
    f"{total('log(i)')} = log(factorial(n))",
    f"{total('binomial(m + i, m)', low=0)} = binomial(m + n + 1, m + 1)",
    f"{total('binomial(N, k)*a^k*b^(N - k)', 'k', 'N', 0)} = (a + b)^N",
    f"{total(f'(k - n*p)^2*{PMF}', 'k', low=0)} = n*p*(1 - p); {CLOSED_UNIT}",
    f"{total(f'k*{PMF}', 'k')} = n*p; {UNIT}",
    f"{total(f'exp(t*k)*{PMF}', 'k', low=0)} = (1 - p + p*exp(t))^n; {UNIT}",
    f"{total(f'{PMF}/(k + 1)', 'k', low=0)} = (1 - (1 - p)^(n + 1))/((n + 1)*p); {UNIT}",
    f"{total('(-1)^k*k^2*binomial(n, k)', 'k', low=0)} = 0; n >= 3",
    f"{total('binomial(n, k)*binomial(m, N - k)', 'k', 'N', 0)} = binomial(n + m, N)",
    f"{total('binomial(n, k)^2', 'k', low=0)} = binomial(2*n, n)",
    f"{total('k*binomial(m, k)*binomial(N, n - k)/binomial(m + N, n)', 'k', low=0)} = n*m/(m + N); n <= m + N",
    f"{total('binomial(n, k)*beta(k + s, n - k + lam)/beta(s, lam)', 'k', low=0)} = 1",
    f"{series('k^3*exp(-lam)*lam^k/factorial(k)')} = lam^3 + 3*lam^2 + lam",
    f"{series('t^k/factorial(k)')} = exp(t)",
    f"{series('lam^k/factorial(k - 1)', 1)} = lam*exp(lam)",
    f"{series('lam^k/factorial(k + 1)')} = (exp(lam) - 1)/lam",
    f"{series('r^k')} = 1/(1 - r)",
    f"{series('k^2*p*(1 - p)^(k - 1)', 1)} = (2 - p)/p^2; 0 < p <= 1",
    f"{series('p*(1 - p)^(k - 1)', 'n + 1')} = (1 - p)^n; {UNIT}",
    f"{series('k*binomial(k - 1, n - 1)*p^n*(1 - p)^(k - n)', 'n')} = n/p; {UNIT}",
    f"{series('k*gamma(k + s)/(gamma(s)*factorial(k))*p^s*(1 - p)^k')} = s*(1 - p)/p; {UNIT}",
    f"{series('p^k/k', 1)} = -log(1 - p); {UNIT}",
    f"{series('(-1)^(k + 1)/k', 1)} = log(2)",
    f"{series('1/k^2', 1)} = pi^2/6",
    f"{series('1/(2*k + 1)^2')} = pi^2/8",
    f"{series('1/k^s', 1)} = zeta(s)",
    f"{series('1/(k*(k + 1))', 1)} = 1",
    f"{series('1/2^k + 1/3^k')} = 7/2",
    f"{series('(x[k] - a)*p[k]')} = {series('x[k]*p[k]')} - a; {series('p[k]')} = 1",
    f"{series('(-1)^k/(2*k + 1)')} = pi/4",
    f"{series('(-1)^(k + 1)/k^2', 1)} = pi^2/12",
    f"diff({total('y[i]*log(p[i])')}, p[j]) = y[j]/p[j]; {INSIDE}",
    f"diff({total('log(a + x[i])')}, a, 2) = -{total('1/(a + x[i])^2')}",
    f"{prod('x[i]^y[i]')}*{prod('x[i]^a')} = {prod('x[i]^(y[i] + a)')}",
    f"{total('1/i^2')} <= 2 - 1/n",
    "2^n > n",
    "factorial(n) >= 2^(n - 1)",
    "(1 + t)^n >= 1 + n*t; t > -1",
]
FALSE = [
    f"{SXX} = {total('x[i]^2')} - {XBAR}^2",
    f"{total('x[i]^2')} = {total('x[i]')}^2",
    f"{SXX} > 0; n >= 2",  # equal data
    f"{total('w[i]', high='N')} > 0",  # N = 0
    f"{total('x[i]*abs(N - 1)', high='N')} + abs(N - 1) = (N - 1)*({total('x[i]', high='N')} + 1)",  # N = 0
    f"{total('w[i]^2')} < {total('w[i]')}^2",  # n = 1
    f"{total('x[i]^2')} <= {total('x[i]')}^2",
    f"{total('x[i + 1] - x[i]')} = x[n] - x[1]",
    f"{total(total('z[i, j]', 'j', 'i'))} = {total(total('z[j, i]', 'j', 'i'))}",
    f"{within('z[i, j]')} = {total(GROUP, 'i', 'm')}",
    f"{total('sqrt(x[i]^2)')} = {total('x[i]')}",
    f"{total('p[i]*log(p[i]/q[i])')} >= 0; p[i] > 0; q[i] > 0",
    f"{total('p[i]*log(p[i]/q[i])')} = {total('q[i]*log(q[i]/p[i])')}; {LAWS}",
    f"diff({SXX}, x[k]) = 2*(x[k] - {XBAR})*(1 - 1/n); 1 <= k <= n",
    f"{prod('a*x[i]')} = a*{prod('x[i]')}",
    f"{prod('x[i]')} >= 0",
    f"{total('x[i]')} >= 0; x[n] > 0",
    f"{total('x[i]')} >= 0; x[1] > 0",
    f"{total('f(i)^2')} = {total('f(i)')}^2",
    f"{SXX} = {total('x[i]^2')}; n >= 30",
    f"{series('k*x[k]')} = {series('x[k]')}",
    f"{total('r^i', low=0)} = (1 - r^n)/(1 - r)",
    f"{total('(-1)^k*binomial(N, k)', 'k', 'N', 0)} = 0",  # N = 0
    f"{total('(-1)^k*k*binomial(n, k)', 'k', low=0)} = 0",  # n = 1
    f"{series('p*(1 - p)^k')} = 1; {CLOSED_UNIT}",  # p = 0
    f"{series('k*p^k')} = 1/(1 - p)^2; {UNIT}",
    f"{series('1/k^3', 1)} = pi^3/26",
    f"{series('log(k)/2^k', 1)} = 1/2",
    "2^n >= n^2",  # n = 3
]
# None may be proved, and most have a side without a value or a reading under which they are true.
NEITHER = [
    f"{prod('w[i]', 'oo')} > 0",  # false, but not for any finite list of data
    f"{total('log(w[i]*N^2)', high='N')} + Indicator(N > 0) = {total('log(w[i]*N^2)', high='N')} + 1",
    f"{series('2^k')} = -1",
    f"{series('(-1)^k')} = 1/2",
    f"{series('k', 1)} = -1/12",
    f"{series('1/k', 1)} = {series('1/k', 1)}",
    f"{series('1/sqrt(k)', 1)} = zeta(1/2)",
    f"{total('1/(i - 2) - 1/(i - 1)', high='n + 3')} = -1 - 1/(n + 2)",
    f"{total('log(-1 - x[i]^2)')} = 0",
    f"{total('x[i]')} > 0; x[j] > 0",
    f"{total('KroneckerDelta(i, j)*x[i]')} = x[j]",
]


verdict = partial(verdict_on, symbols=SYMBOLS)


@pytest.mark.parametrize(("text", "status"), labelled(proved=TRUE, refuted=FALSE))
def test_a_claim_about_sums_is_decided_rightly(text, status):
    assert verdict(text).status == status


@pytest.mark.parametrize("text", NEITHER)
def test_an_empty_or_ambiguous_claim_is_not_decided(text):
    assert verdict(text).status in ("supported", "undecided")


def test_assumptions_on_every_entry_reach_entries_that_only_another_assumption_names():
    claim = f"{total(total('z[i, j]', 'j'))} > 0; u[i, j] > 0; z[i, j] > u[i, j]"
    assert verdict(claim, timeout=4).status != "refuted"


def test_a_counterexample_lists_the_data():
    found = verdict(f"{total('x[i]^2')} = {total('x[i]')}^2; x[i] > 1").counterexample
    assert len(found["x"]) == found["n"]
    assert min(found["x"]) > 1
    assert sum(x**2 for x in found["x"]) != sum(found["x"]) ** 2


def test_what_every_entry_must_meet_is_listed_unless_it_is_assumed():
    claim = f"{total('log(2*x[i])')} = n*log(2) + {total('log(x[i])')}"
    assert {condition.kind for condition in verdict(claim).conditions} == {"definedness"}
    assert verdict(f"{claim}; x[i] > 0").conditions == []


def test_a_middle_line_may_not_narrow_the_data():
    chain = sr.derive(total("abs(x[i])"), symbols=SYMBOLS).equals(total("sqrt(x[i])^2")).equals(total("x[i]"))
    assert chain.verify(cross_check=False).status == "refuted"


def test_a_range_is_not_widened_to_terms_that_may_be_undefined():
    rest = total(total("log(z[i, j])", "j"), low=2)
    assert verdict(f"{rest} + abs(z[1, 1]) = {rest} + z[1, 1]").status == "refuted"


def test_a_derivative_that_cannot_be_worked_out_leaves_a_plain_verdict():
    found = verdict(f"diff({total('abs(x[i])')}, x[j]) = sign(x[j]); {INSIDE}")
    assert found.status in ("proved", "supported")


def test_a_case_stays_inside_the_sum_that_binds_its_index():
    inner = total("Piecewise((x[j], j <= i), (0, True))", "j")
    assert verdict(f"{total(f'{inner}^2')} = {total(total('x[j]', 'j', 'i') + '^2')}").status == "proved"


K, SIZE = sp.Symbol("k", integer=True), SYMBOLS[0]


@pytest.mark.parametrize(
    "rule",
    [
        Telescoping(sp.Sum(K, (K, 1, SIZE)), K**2 / 2),
        Telescoping(sp.Sum(1 / ((K - 3) * (K - 2)), (K, 1, SIZE)), -1 / (K - 3)),
        StandardSeries(sp.Sum(2**-K, (K, 0, sp.oo)), "the exponential series", (sp.S.Half,), sp.S.Zero, (sp.S.One,)),
        Induction(2**SIZE >= SIZE**2, SIZE, sp.S.One),
        Pointwise(sp.Sum(K, (K, 1, SIZE)), (sp.S.One,), (K - 2,), ">="),
        CauchySchwarz(sp.Sum(K, (K, 1, SIZE)), K - 2, (sp.S.One, K)),
    ],
    ids=lambda rule: rule.name,
)
def test_the_core_refuses_a_wrong_proposal(rule):
    with pytest.raises(Unproved):
        context_for().apply(rule)


@pytest.mark.parametrize(
    ("claim", "assumption", "status"),
    [
        ("Sum(x[i], (i, 1, n)) >= 0", "x[k] > 0 for all k", "proved"),
        ("Sum(x[i], (i, 1, n)) >= 0", "x[k] > 0 for all k with k >= 2", "refuted"),
        ("x[2] > 0", "x[k] > 0 for all k with k >= 2", "proved"),
        ("x[1] > 0", "x[k] > 0 for all k with k >= 2", "refuted"),
        ("x[1] != 0", "x[k]/x[k] = 1 for all k", "proved"),
        ("x[1] != 0", "x[k] = 0 or 1/x[k] > 0 for all k", "refuted"),
        ("Sum(x[i], (i, 1, n)) <= n*x[m]", "x[k] <= x[m] for all k", "proved"),
        ("Cov(X[1], X[2]) = 0", "Cov(X[s], X[t]) = 0 for all s, t with s != t", "proved"),
        ("Cov(X[1], X[2]) = 0", "Cov(X[s], X[t]) = 0 for all s, t with s > t + 1", "refuted"),
    ],
)
def test_an_assumption_may_state_its_extent(claim, assumption, status):
    assert sr.verify(claim, assumption, suggest=False).status == status


@pytest.mark.parametrize("assumption", ["f(x) > 1 for all x", "x[i] > 0 for all i > 0", "Independent(X[i]) for all i"])
def test_an_extent_that_is_not_understood_is_refused(assumption):
    with pytest.raises(sr.InputError, match="all"):
        sr.verify("1 > 0", assumption)


def test_an_extent_is_typeset():
    assert sr.latex("x[k] > 0 for all k with k > 1") == r"x_{k} > 0 \text{ for all } k \text{ with } k > 1"
