"""Text that has a second likely reading gets a verdict only if both readings share it."""

import pytest
import sympy as sp

import symreject as sr

SPLIT_PRODUCT = "Sum(x_i*y_i, (i, 1, n)) = Sum(x_i, (i, 1, n))*Sum(y_i, (i, 1, n))/n"
SQUARE = sp.MatrixSymbol("A", *[sp.Symbol("n", integer=True, positive=True)] * 2)


@pytest.mark.parametrize(
    ("claim", "assume", "advice"),
    [
        ("log(e^x) = x", [], "exp(x)"),
        (SPLIT_PRODUCT, [], "x[i]"),
        ("Derivative(x*z, x) = z", ["z = x^2"], "where="),
        ("Integral(y, (x, 0, 1)) = 1/3", ["y = x^2"], "where="),
        ("Var(b*X + u) = b^2*Var(X) + 5*Var(u)", [], "u is taken as a constant"),
        ("E(X/N) = E(X)/N", [], "N is taken as random"),
        ("E(x + y) = E(x) + E(y)", [], "capital"),
        ("Integral(f(x), (x, 0, 1)) >= 0", ["f(x) >= 0"], "not every x"),
        ("Derivative(f(x), x) = 2*x", ["f(x) = x^2"], "not every x"),
        ("f(2) = 4", ["f(x) = x^2"], "not every x"),
        ("Derivative(Sum(r[i]^2, (i, 1, n)), b) = 0", ["r[i] = y[i] - b*x[i]"], "where="),
        ("Derivative(Var(X), p) = 1 - 2*p", ["Var(X) = p*(1 - p)"], "where="),
        ("Cov(X, Y) = b*Var(X)", ["Y = b*X + U", "-1 < U < 1"], "U is taken as a constant"),
        ("L(a) <= L(m)", ["L(theta) <= L(m)"], "not every theta"),
        ("X >= 0 => E(X) >= 0", [], "premise"),
        ("x[i] > 0 => Sum(x[i], (i, 1, n)) >= 0", [], "premise"),
        ("y = x^2 => Derivative(y, x) = 0", [], "premise"),
        ("V(X) = E(X^2) - E(X)^2", [], "with Var"),
        ("psi(x + 1) = psi(x) + 1/x", [], "digamma"),
        ("Derivative(F(x)^2, x) = 2*F(x)*f(x)", [], "derivative of F"),
        ("Var(Y + e[1]) = Var(Y)", [], "e is taken as a constant"),
        ("Var(b*X + u) = b^2*Var(X)", [], "u is taken as a constant"),
        ("Var(Y - y_hat) = Var(Y)", [], "y_hat is taken as a constant"),
        ("Var(A*X + B) = A^2*Var(X)", [], "B is taken as random"),
        ("E(R*X) = R*E(X)", [], "R is taken as random"),
        ("Sum(xi*yi, (i, 1, n)) = n*xi*yi", [], "x[i]"),
        ("E(X_1 + X_2) = 2*mu", ["E(X_i) = mu"], "X[1]"),
        ("Limit(a_n, n, oo) = a_n", [], "a[n]"),
        ("Derivative(y^2, x) = y*Derivative(y, x)", [], "y(x)"),
        ("Integral(f*g, (x, 0, 1)) = Integral(f, (x, 0, 1))*Integral(g, (x, 0, 1))", [], "f(x)"),
        ("Integral(abs(a*x + b), (x, 0, 1)) = a/2 + b", ["a*x + b >= 0"], "not every x"),
        ("Integral(abs(x), (x, a, b)) = (b^2 - a^2)/2", ["x > 0"], "not every x"),
        ("h(p) = h(1 - p)", ["h(p) = p*(1 - p)"], "not every p"),
        ("Limit((1 + 1/n)^n, n, oo) = e", [], "exp(x)"),
        ("exp(x) = 1 + x + O(x^2)", [], "state an order"),
        ("Derivative(w^2, x) = 0", ["w = z + 1", "z = x^2"], "where="),
        ("Derivative(m^2, x[1]) = 0", ["m = Sum(x[i], (i, 1, n))/n", "n >= 1"], "where="),
        ("Sum(r^2, (i, 1, n)) = n*r^2", ["r = y[i] - b*x[i]"], "where="),
        ("Limit((1 - p)^n, n, oo) = 0", ["n*p = lam", "0 < p < 1"], "not every n"),
        ("Var(X - m) = Var(X)", ["m = (X + Y)/2"], "m is taken as a constant"),
        ("Var(Y) = b^2*Var(X)", ["Y = a + b*X + e"], "e is taken as a constant"),
        ("x[1] > 0", ["x[k] > 0"], "about one k"),
    ],
)
def test_readings_that_disagree_give_advice(claim, assume, advice):
    verdict = sr.verify(claim, assume, timeout=60, suggest=False)
    assert verdict.status == "undecided" and advice in verdict.reason


@pytest.mark.parametrize(
    ("claim", "assume", "status"),
    [
        ("e^(-50) = e^(-60)", [], "refuted"),
        ("e^x*e^y = e^(x + y)", ["e > 0"], "proved"),
        ("Sum(x_i - m, (i, 1, n)) = 0", ["m = Sum(x_i, (i, 1, n))/n"], "proved"),
        ("Var(b*X + u) = b^2*Var(X) + Var(u)", ["Cov(X, u) = 0"], "proved"),
        ("E(X + epsilon) = E(X)", ["E(epsilon) = 0"], "proved"),
        ("X >= 0 => E(X) >= 1", [], "refuted"),
        ("Cov(X, c) = 0", [], "proved"),
        ("E(N*X) = N^2*E(X)", [], "refuted"),
        ("Derivative(log(f(x)), x) = f'(x)", ["f(x) > 0"], "refuted"),
        ("Var(Y + mu) = Var(Y)", [], "proved"),
        ("P(abs(X) > epsilon) = 1 - P(abs(X) <= epsilon)", [], "proved"),
        ("E(exp(u*(X + Y))) = E(exp(u*X))*E(exp(u*Y))", ["Independent(X, Y)"], "proved"),
        ("E((1 - epsilon)*X + epsilon*Y) = E(X)", ["E(X) = E(Y)"], "proved"),
        ("Sum(xi*y[i], (i, 1, n)) = xi*Sum(y[i], (i, 1, n))", [], "proved"),
        ("Limit(Phi(x - mu_x), x, oo) = 1", [], "proved"),
        ("Derivative(n/s^2, mu) = 0", [], "proved"),
        ("Integral(1/theta, (x, 0, theta)) = 2", ["0 < x < theta"], "refuted"),
    ],
)
def test_readings_that_agree_give_their_verdict(claim, assume, status):
    assert sr.verify(claim, assume, timeout=60, suggest=False).status == status


def test_a_declaration_settles_the_doubt():
    assert sr.verify("log(e) = 1", symbols="e").status == "refuted"
    assert sr.verify("E(X/N) = E(X)/N", symbols="N").status == "proved"
    x, z = sp.symbols("x z", real=True)
    assert sr.verify(sp.Eq(sp.Derivative(x * z, x), z), sp.Eq(z, x**2)).status == "proved"


def test_declaring_one_random_name_does_not_make_the_others_constant_in_silence():
    assert sr.verify("Var(X + e) = Var(e)", symbols=[sr.Random("e")], timeout=60).status == "undecided"


def test_a_step_of_a_derivation_is_doubted_too():
    assert sr.derive("Derivative(x*z, x)", "z = x^2").equals("z").verify().status == "undecided"
    assert sr.derive("Derivative(x*z, x)", where={"z": "x^2"}).equals("z").verify().status == "refuted"


@pytest.mark.parametrize(("first", "given"), [("g(0)", "g(x) >= 0"), ("Integral(m, (x, 0, 1))", "m >= 0")])
def test_an_assumption_about_a_named_part_may_be_about_every_point(first, given):
    chain = sr.derive(first, given, where={"g(t)": "a*t^2 + b", "m": "g(x)"}).at_least("0")
    assert "not every x" in chain.verify(timeout=60).reason
    assert chain.equals("0*a").verify(timeout=60).status == "undecided"


@pytest.mark.parametrize(("claim", "advice"), [("A*B = B*A", "declare it"), ("A*I = A", "eye(n)")])
def test_a_capital_beside_a_matrix_may_be_one(claim, advice):
    verdict = sr.verify(claim, symbols=[SQUARE], timeout=60)
    assert verdict.status == "undecided" and advice in verdict.reason


def test_a_matrix_that_an_assumption_defines_may_follow_its_variable():
    verdict = sr.verify("Derivative(tr(A), t) = 0", "A = t*eye(n)", symbols=[SQUARE, SQUARE.rows], timeout=60)
    assert verdict.status == "undecided" and "where=" in verdict.reason


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("A'*A = A*A'", "transpose"),
        ("A^T*A = A*A^T", "transpose"),
        ("|A + A| <= 2*|A|", "det"),
        ("A*inv(A) = 1", "identity"),
        ("log(A*A) = 2*log(A)", "takes numbers"),
        ("A*ones(n, 1) >= 0", "square"),
        ("Limit(Sum(x[i], (i, 1, n)), x[1], 0) = Sum(x[i], (i, 1, n))", "name of a variable"),
        ("5!! = 15", "factorial2"),
        ("(n + 1)!=n*n!", "space"),
    ],
)
def test_notation_that_would_be_misread_is_refused(text, advice):
    with pytest.raises(sr.InputError, match=advice):
        sr.verify(text, symbols=[SQUARE, SQUARE.rows])


@pytest.mark.parametrize("text", ["Derivative(exp(a*x), x, n)", "Derivative(x^m, x, m)"])
def test_a_bare_order_is_not_taken_for_a_variable(text):
    with pytest.raises(sr.InputError, match="may be the order"):
        sr.verify(f"{text} = 0", symbols=[sp.Symbol("m", integer=True)])


@pytest.mark.parametrize(
    "claim", ["Integral(Sum(k, (k, 1, x)), (x, 0, 1)) = 5/12", "Derivative(Sum(k, (k, 1, x)), x) = x + 1/2"]
)
def test_a_sum_has_no_value_between_whole_ends(claim):
    assert sr.verify(claim).status == "undecided"


@pytest.mark.parametrize(
    ("claim", "assume", "wrong"),
    [
        ("Sum(Sum(p[i, j], (j, 1, m)), (i, 1, n)) = n", ["Sum(p[i, j], (j, 1, m)) = 1"], "refuted"),
        ("m[n + 1] = m[n] + (x[n + 1] - m[n])/(n + 1)", ["m[k] = Sum(x[j], (j, 1, k))/k", "n >= 1"], "refuted"),
        ("E(X[t + 1]) = m", ["E(X[t]) = m", "X[t + 1] = X[t] + c"], "proved"),
        ("Var(X[t]) = s^2", ["Cov(X[t], X[t + h]) = s^2*r^abs(h)"], "refuted"),
        ("Sum(x[i], (i, 0, n)) >= 0", ["x[i] >= 0", "w[i] = 1/i"], "refuted"),
        ("Sum(x[i], (i, 1, n)) = 0", ["x[i] = 0", "i != k", "y[i] <= y[k]"], "proved"),
        ("Sum(Cov(X[i], Y[i]), (i, 1, n)) = 0", ["Cov(X[i], Y[j]) = 0", "Cov(X[i], Y[i]) = c"], "proved"),
    ],
)
def test_the_extent_of_an_indexed_assumption_gives_no_wrong_verdict(claim, assume, wrong):
    assert sr.verify(claim, assume, timeout=2, suggest=False).status != wrong


@pytest.mark.parametrize("text", ["E(max(X[i])) = mu", "P((X > 0) | (Y > 0)) = 1", "P(X > 0 or Y > 0 | Z > 0) = 1"])
def test_notation_with_no_sure_meaning_is_refused(text):
    with pytest.raises(sr.InputError, match=r"two or more|given"):
        sr.verify(text)


def test_a_name_like_a_declared_random_one_may_be_random_too():
    x = sr.Random("x")
    assert sr.verify("Var(x + y) = Var(x)", symbols=[x]).status == "undecided"
    assert sr.verify("Var(x + c) = Var(x)", symbols=[x])
    assert sr.verify("Var(x + y) = Var(x)", symbols=[x, "y"])


def test_what_is_subtracted_from_one_variable_is_its_centre():
    assert sr.verify("E((X - u)^2) >= Var(X)")
    assert sr.verify("Var(X + u) = Var(X)").status == "undecided"


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("E(Y(1) | T = 1) = E(Y(1))", []),
        ("Var(X + W(t)) = Var(X)", []),
        ("Var(b + U) = Var(U)", ["Var(b) = tau^2"]),
        ("Var(X + e[t]) = Var(X)", ["Var(e[t]) = s^2"]),
        ("E(X) = 1/lam", ["P(X > t) = exp(-lam*t)", "lam > 0"]),
        ("Var(X) = 1", ["E(X^k) = k!"]),
        ("Integral(Derivative(f(x, t), t), (x, -oo, oo)) = 0", ["Integral(f(x, t), (x, -oo, oo)) = 1"]),
        ("Sum(x[i] - x_bar, (i, 1, n)) = 0", []),
        ("E(Xbar) = mu", ["E(X[i]) = mu"]),
    ],
)
def test_customary_notation_does_not_get_the_verdict_of_its_literal_reading(claim, assume):
    assert "two ways" in sr.verify(claim, assume, suggest=False).reason
