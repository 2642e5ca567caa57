"""Claims that are built to slip through a gap between SymPy's conventions and ours."""

import pytest
import sympy as sp
from claim_files import declared

import symreject as sr

x, y = sp.symbols("x y", real=True)
f = sp.Function("f", real=True)
ROOT = "Root(y^2 - x, (y, 0, oo))"


def status(claim, assume=(), **options):
    return sr.verify(claim, assume, timeout=60, suggest=False, **options).status


def chain_status(first, *lines, **options):
    derivation = sr.derive(first, **options)
    for line in lines:
        derivation = derivation.equals(line)
    return derivation.verify(timeout=60, cross_check=False).status


@pytest.mark.parametrize(
    "claim",
    [
        "Subs(Derivative(f(x, y), x), (x, y), (0, 0)) = Subs(Derivative(f(x, y), y), (x, y), (0, 0))",
        "Subs(Derivative(x + 2*y, x), (x, y), (0, 0)) = Subs(Derivative(x + 2*y, y), (x, y), (0, 0))",
        "Subs(Subs(Derivative(x + 2*y, x), x, 0) + 1, y, 0) = Subs(Subs(Derivative(x + 2*y, y), x, 0) + 1, y, 0)",
        sp.Eq(*(sp.Subs(f(x, y).diff(v), (x, y), (0, 0)) for v in (x, y)), evaluate=False),
    ],
    ids=str,
)
def test_partial_derivatives_differ_at_a_point_with_equal_coordinates(claim):
    assert status(claim) == "refuted"


@pytest.mark.parametrize(
    ("nested", "right", "wrong"),
    [("Subs(Subs(x + y, x, y), y, 1)", "2", "y + 1"), ("Subs(Subs(Derivative(x^2*y, x), x, y), y, 1)", "2", "2*y")],
)
def test_nested_substitutions_are_made_in_turn(nested, right, wrong):
    assert (status(f"{nested} = {right}"), status(f"{nested} = {wrong}")) == ("proved", "refuted")


@pytest.mark.parametrize(
    ("quantity", "right", "wrong", "facts"),
    [
        ("Integral(sqrt(x^2), (x, -1, 1))", "1", "0", "positive"),
        ("Integral(sin(pi*x), (x, 0, 1))", "2/pi", "0", "integer"),
        ("Derivative(sin(pi*x), x)", "pi*(-1)^x", "0", "integer"),
        ("sqrt(Sum(x, (x, -3, 1))^2)", "5", "-5", "positive integer"),
        ("Sum(0^x, (x, 0, 3))", "1", "0", "positive integer"),
        ("Limit(sqrt(x^2)/x, x, 0, '-')", "-1", "1", "positive"),
        ("Subs(sqrt(x^2), x, -1)", "1", "-1", "positive"),
    ],
)
def test_a_bound_variable_is_not_held_to_the_declaration_of_its_name(quantity, right, wrong, facts):
    statuses = [status(f"{quantity} = {value}", symbols=[declared("x", facts)]) for value in (right, wrong)]
    assert statuses == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("claim", "assume", "symbols"),
    [
        ("Sum(k/k, (k, 0, 3)) = 4", [], [declared("k", "positive integer")]),
        ("Limit(1/x, x, 0) - Limit(1/x, x, 0) = 0", [], []),
        ("LambertW(x, 1) <= -1", [], []),
        ("E(X) + E(Y) = E(X + Y)", ["Var(X) < 0"], []),
    ],
)
def test_a_claim_about_nothing_is_undecided(claim, assume, symbols):
    assert status(claim, assume, symbols=symbols) == "undecided"


@pytest.mark.parametrize(
    "claim",
    [
        "Piecewise((0*Integral(x^a, (x, 0, 1)), a > 0), (a, True)) > -1",
        "Piecewise((Integral(x^a, (x, 0, 1)), 1 > 2), (a, True)) > -1",
        "Piecewise((1, log(1 + 1e-60) > 0), (0, True))^2 = 0",
        "1/(2*Piecewise((1, log(1 + 1e-60) > 0), (2, True))) = 1/4",
        "LambertW(x, k) <= -1",
    ],
)
def test_one_case_does_not_speak_for_the_others(claim):
    assert status(claim) == "refuted"


def test_a_binomial_coefficient_has_a_slope_where_it_vanishes():
    # It is n(n - 1)/2, whose slope at n = 1 is 1/2.
    assert status("Derivative(binomial(n, 2), n) != 1/2", "n > 0") != "proved"


@pytest.mark.parametrize(
    "claim", ["E(sqrt(X)^2) >= 0", "E(exp(log(X))) > 0", "E(X/X) = P(X != 0)", "P(sqrt(X)^2 < 0) = 0"]
)
def test_an_expectation_keeps_its_written_domain(claim):
    assert status(claim) == "proved"


def test_steps_that_move_under_an_expectation_have_a_slope():
    # With f(X) uniform on (0, 1) the expectation is t.
    assert status("Derivative(E(floor(f(X) + t)), t) = 0") != "proved"


def test_a_random_subscript_is_not_any_subscript():
    # N may be the place of the largest entry.
    assert status("E(X[N]) = m", "E(X[i]) = m") != "proved"


@pytest.mark.parametrize("matrix", ["A", "Matrix([[x, 0], [0, y]])"])
def test_matrices_are_only_partly_ordered(matrix):
    n = declared("n", "positive integer")
    assert status(f"{matrix} > 0 or {matrix} <= 0", symbols=[sp.MatrixSymbol("A", n, n)]) == "refuted"


def test_a_counterexample_keeps_to_the_declaration_of_a_function():
    whole, nonzero = sp.Function("g", integer=True)(x), sp.Function("g", nonzero=True)(x)
    assert status(sp.Eq(sp.floor(whole, evaluate=False), whole, evaluate=False)) != "refuted"
    assert status(sp.Ne(nonzero, 0, evaluate=False)) != "refuted"


@pytest.mark.parametrize(
    ("lemma", "claim", "assume"),
    [
        ("a^2 >= 0", "x^3 >= 0", ["x > -1e-30"]),
        ("a^2 >= 0", "x^3 >= -f(x)^2", []),
        (f"{ROOT}^2 = x", f"Piecewise(({ROOT}^2, x > 0), (x, True)) >= -f(x)^2", []),
    ],
)
def test_a_result_is_cited_only_where_it_is_defined(lemma, claim, assume):
    cited = sr.verify(lemma, timeout=60)
    assert (cited.status, status(claim, assume, by=cited)) == ("proved", "refuted")


@pytest.mark.parametrize(
    ("first", "middle"),
    [
        ("abs(x)", f"{ROOT}^2"),
        (f"Piecewise(({ROOT}^2, x > 0), (-x, True))", f"{ROOT}^2"),
        ("abs(x)", f"x + 0*{ROOT}"),
        ("abs(x)", "x + 0*Integral(exp(-x*t), (t, 0, oo))"),
        ("abs(x)", "x + 0*Sum(exp(-x*k), (k, 1, oo))"),
    ],
)
def test_a_middle_line_must_exist_wherever_the_ends_do(first, middle):
    assert chain_status(first, middle, "x") == "refuted"
    assert chain_status(first, middle, "x", assume="x > 0") == "proved"


@pytest.mark.parametrize(
    ("left", "right", "where", "expected"),
    [
        ("Integral(log(m), (u, 1, 2)) + abs(u)", "2*log(2) - 1 + u", {"m": "u"}, "refuted"),
        ("Piecewise((m, u > 0), (u, True))", "abs(u)", {"m": "sqrt(u)^2"}, "refuted"),
        ("exp(m)", "abs(u)", {"m": "log(u)"}, "proved"),
        ("g(x)", "abs(x)", {"g(t)": "sqrt(t)^2"}, "proved"),
        ("g'(x)", "1/abs(x)", {"g(t)": "log(t)"}, "proved"),
        ("g'(x)^2", "1", {"g(t)": "abs(t)"}, "proved"),
    ],
)
def test_a_named_part_has_the_domain_that_it_would_have_if_written_out(left, right, where, expected):
    assert chain_status(left, right, where=where) == expected


def test_a_logarithm_keeps_its_base():
    assert status(sp.Eq(sp.log(8, 2, evaluate=False), 3, evaluate=False)) == "proved"


@pytest.mark.parametrize("claim", ["Limit(x, x, x^2) = x", sp.Eq(sp.zeta(2, x), 1), "(10^3000 + 1)^(1/7) = 1"], ids=str)
def test_what_cannot_be_read_in_good_time_is_refused(claim):
    with pytest.raises(sr.InputError):
        sr.verify(claim)


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("Sum(x[i], (i, 1, n))^2 > 0", "Sum(x[i], (i, 1, n))^2 > n*Sum(x[i]^2, (i, 1, n))"),
        ("E(X)^2 > 1", "E(X)^2 > E(X^2) + 1"),
        ("Integral(f(x)^2 + 1, (x, 0, oo)) > 0", ()),
        ("Sum(x[i]^2 + 1, (i, 1, oo)) > 0", ()),
        ("sign(y) = 1", "sign(y*(x - x)/(x - x)) >= y"),
    ],
)
def test_a_claim_about_no_data_function_or_law_is_not_proved(claim, assume):
    assert "says nothing" in sr.verify(claim, assume, timeout=60).reason


def test_a_capital_that_may_be_random_or_constant_is_asked_about():
    assert "Y is taken as a constant" in sr.verify("Var(X) = 0", "X = Y").reason
    assert sr.verify("Var(X) = 0", "X = Y", symbols=["Y"])
    assert sr.verify("Var(X) = 0", "X = Y", symbols=[sr.Random("X"), sr.Random("Y")]).status == "refuted"


@pytest.mark.parametrize(("integrand", "where"), [("m", {"m": "sqrt(t)^2"}), ("g(t)", {"g(s)": "exp(log(s))"})])
def test_a_named_part_keeps_its_domain_under_an_integral(integrand, where):
    assert not sr.derive(f"Integral({integrand}, (t, -1, 1))", where=where).equals("0").verify(timeout=60)
    assert sr.derive(f"Integral({integrand}, (t, 1, 2))", where=where).equals("3/2").verify(timeout=60)


@pytest.mark.parametrize("node", ["Phi", "phi", "PhiInv", "logit", "Indicator"])
def test_text_given_to_a_node_is_never_run(node, tmp_path):
    with pytest.raises(sr.InputError, match="SymPy expressions"):
        getattr(sr, node)(f"open({str(tmp_path / 'made')!r}, 'w')")
    assert not list(tmp_path.iterdir())


def test_sides_that_no_precision_tells_apart_are_not_shown_as_numbers():
    verdict = sr.verify("Phi(x) = 1", "x > 1000", timeout=60)
    assert (verdict.status, verdict.sides) == ("refuted", None)


def test_a_derivative_is_not_taken_under_an_integral_whose_slope_diverges():
    # The integral is pi/2 for every positive t, while the integral of its slope, cos(t x), has no value.
    verdict = sr.verify("Derivative(Integral(sin(t*x)/x, (x, 0, oo)), t) = 0", "t > 0", timeout=60)
    assert verdict and "dominated convergence" not in verdict.rules


@pytest.mark.parametrize(
    "claim",
    [
        "Sum(x[i]*A, (i, 1, n))^2 >= 0",
        "E(Z*A)*B = B*E(Z*A)",
        "E(Z*A)*E(Z*B) - E(Z*B)*E(Z*A) = 0",
        "Integral(f(t)*A, (t, 0, 1))*B = B*Integral(f(t)*A, (t, 0, 1))",
    ],
)
def test_a_sum_or_mean_of_matrices_is_no_number(claim):
    size = sp.Symbol("n", integer=True, positive=True)
    symbols = [size, sr.Random("Z"), *(sp.MatrixSymbol(name, size, size) for name in "AB")]
    assert sr.verify(claim, symbols=symbols, timeout=5, suggest=False).status != "proved"


def test_a_sum_that_runs_backwards_has_no_limit():
    assert sr.verify("Limit(Sum(k, (k, n, 5))/n^2, n, oo) = -1/2").status == "undecided"


@pytest.mark.parametrize(
    ("claim", "fact"), [("f(x) != 0", "zero"), ("f(x) <= 0", "positive"), ("f(x) != 1", "integer")]
)
def test_a_counterexample_keeps_what_is_declared_of_a_function(claim, fact):
    assert sr.verify(claim, symbols=[sp.Function("f", **{fact: False})]).status != "refuted"


def test_a_root_is_where_the_sign_changes_and_not_where_the_body_touches_zero():
    y = sp.Symbol("y", real=True)
    assert abs(sp.N(sr.Root(y**2 * (sp.exp(y) - 2), y)) - sp.log(2)) < 1e-14
    assert sr.verify("Root(y^2*(y - a), (y, -oo, oo)) = a", timeout=3).status != "refuted"


@pytest.mark.parametrize("assume", [["Independent(X[2*i])"], ["Independent(X[i])", "1 <= i <= n"]])
def test_independence_of_some_entries_does_not_reach_the_others(assume):
    with pytest.raises(sr.InputError, match="all the entries"):
        sr.verify("Cov(X[1], X[n + 1]) = 0", assume)


def test_a_middle_line_may_not_narrow_an_event():
    chain = sr.derive("P(X^2 > 1)").equals("P(log(X) > 0)").equals("P(X > 1)")
    assert chain.verify(timeout=60).status == "refuted"


def test_an_expectation_does_not_capture_a_random_argument():
    assert sr.verify("E(Subs(P(X <= t), t, X)) = 1", suggest=False).status != "proved"
    with pytest.raises(sr.InputError, match="random"):
        sr.derive("E(F(X))", where={"F(t)": "P(X <= t)"}).equals("1").verify()


def test_a_parameter_reaches_into_earlier_named_parts():
    assert sr.derive("g(2)", where={"m": "t^2", "g(t)": "m"}).equals("4").verify().status == "proved"


def test_outcomes_may_crowd_at_the_point_of_a_derivative():
    assert sr.verify("Derivative(P(X <= t) + P(Y <= t), t) = 0", ["Y < t", "t < X"], timeout=3).status != "proved"


def test_a_narrow_step_in_a_normal_score_is_integrated():
    u = sp.Symbol("u", real=True)
    step = sr.Indicator((sr.PhiInv(u) - 1) ** 2 < sp.Rational(1, 10_000))
    mass = (sp.erf(sp.Rational(101, 100) / sp.sqrt(2)) - sp.erf(sp.Rational(99, 100) / sp.sqrt(2))) / 2
    assert abs(sp.N(sr.Integral(step, u, 0, 1)) - mass) < 1e-14


def test_a_counterexample_meets_an_assumption_that_links_entries():
    assert sr.verify("x[5] >= x[1]", "x[k] <= x[k + 1]", timeout=3).status != "refuted"


@pytest.mark.parametrize(
    "claim",
    [
        "Root(x^3 - x, (x, -2, 2)) = 1",
        "Root(x^3 - x, (x, -2, 2))^3 = Root(x^3 - x, (x, -2, 2))",
        "Root(sin(x), (x, 1, 10)) = pi",
        "Root(x^2 - a, (x, -oo, oo)) = sqrt(a)",
    ],
)
def test_a_root_with_several_crossings_decides_nothing(claim):
    verdict = sr.verify(claim)
    assert verdict.status == "undecided"
    assert "more than once" in verdict.reason


@pytest.mark.parametrize(("body", "kinds"), [("x^3 - a*x - 1", ["uniqueness"]), ("x^3 + a^2*x - 1", [])])
def test_a_single_crossing_is_a_condition_unless_the_body_is_monotone(body, kinds):
    verdict = sr.verify(f"Subs({body}, x, Root({body}, (x, -oo, oo))) = 0")
    assert verdict
    assert [condition.kind for condition in verdict.conditions] == kinds


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("Sum(r[t], (t, 1, n)) >= -n", ["r[t] = p[t]/p[t - 1] - 1", "p[t] > 0"]),
        ("m = c/(1 - a)", ["x[t] = m for all t", "x[t] = c + a*x[t - 1] for all t"]),
        ("x[1] > 0", ["x[i + 1] > 0 for all i"]),
        ("abs(r) <= 1", ["Cov(X[i], X[j]) = r for all i, j with i != j", "Var(X[i]) = 1 for all i"]),
        ("r > 0", ["a[i, j] = r for all i, j", "a[i, j] > 0 for all i, j"]),
        ("x[2] > 0", [f"{a}[i] = {b}[i + 1] for all i" for a, b in ("xy", "yz", "zw")] + ["w[i] > 0 for all i"]),
        ("S[n] = Sum(x[k], (k, 1, n))", ["S[n] = S[n - 1] + x[n]", "S[0] = 0"]),
        ("Independent(X_1, X_2)", ["Independent(X_i, X_j)"]),
        ("Root((x - 1)*(x - 1.01)*(x + 300), (x, -oo, oo)) = 1", []),
    ],
)
def test_a_counterexample_meets_the_assumptions_at_every_entry_and_crossing(claim, assume):
    assert sr.verify(claim, assume, timeout=1.5, suggest=False).status != "refuted"


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("Independent(x, z)", ["Independent(x, y)", "Independent(y, z)"]),
        ("Independent(X + e, Y + e)", ["Independent(X, Y, e)"]),
        ("Integral(F(x + a) - F(x), (x, -oo, oo)) = 0", ["Limit(F(x), x, oo) = 1", "Limit(F(x), x, -oo) = 0"]),
        ("x[0] > 0", ["x[i] > 0 for all i with i/i = 1"]),
        ("a > 0", ["x[i] > log(a) for all i with 1 <= i <= n", "n = 0"]),
        ("Limit(Sum(k^(-s), (k, 1, n)), n, oo) < oo", ["s > 0"]),
        ("Limit(Integral(f(u)*Indicator(h > 0), (u, 0, 1)), h, 0) = 0", []),
    ],
)
def test_a_proof_takes_nothing_for_constant_or_integrable_that_the_assumptions_rule_out(claim, assume):
    assert not sr.verify(claim, assume, timeout=3, suggest=False)
