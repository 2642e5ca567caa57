"""Formulas print as their authors wrote them, or as an author would."""

import math

import pytest
import sympy as sp
from sympy.stats import Normal, cdf, quantile
from typesetting.random_formulas import formulas

import symreject as sr
from symreject.formula.abstract import abstract
from symreject.formula.expectation import Expectation
from symreject.formula.solution import Solution
from symreject.typesetting import lines

a, b, c, m, n, p, t, u, x, C, F = sp.symbols("a b c m n p t u x C F", real=True)
alpha, beta, delta, eps, mu, mu1, mu2, pi1, pi2, tau = sp.symbols("alpha beta delta eps mu mu1 mu2 pi1 pi2 tau")
sigma, Delta = sp.symbols("sigma Delta", positive=True)
CR, CTN, CFN, CFP, CTP = sp.symbols("CR CTN CFN CFP CTP")
f, y, X = sp.Function("f"), sp.Dummy("y", real=True), sr.Random("X")

# The left sides are from the two sources.
WRITTEN = {
    "(pi2/pi1)*u/(1 - u)": r"\frac{\pi_{2}}{\pi_{1}} \, \frac{u}{1 - u}",
    "(C_r - C_c)/(C_e - C_c)": r"\frac{C_{r} - C_{c}}{C_{e} - C_{c}}",
    "(CR - CTN)/(CFN - CTN)": r"\frac{\mathrm{CR} - \mathrm{CTN}}{\mathrm{CFN} - \mathrm{CTN}}",
    "(1 - eps)*F + eps*Delta_x": r"(1 - \varepsilon) F + \varepsilon \Delta_{x}",
    "C = (T1 + T2)/2": r"C = \frac{T_{1} + T_{2}}{2}",
    "exp(-z^2/2)/sqrt(2*pi)": r"\frac{\exp\left(-\frac{z^{2}}{2}\right)}{\sqrt{2 \pi}}",
    "Phi((mu1 - mu2)/(2*sigma))": r"\Phi\left(\frac{\mu_{1} - \mu_{2}}{2 \sigma}\right)",
    "Phi(Delta/2 - ln(m)/Delta)": r"\Phi\left(\frac{\Delta}{2} - \frac{\ln m}{\Delta}\right)",
    "TPR = Phi(PhiInv(FPR) + Delta)": r"\mathrm{TPR} = \Phi(\Phi^{-1}(\mathrm{FPR}) + \Delta)",
    "pi1/(pi1 + pi2*exp(2*x1 - 2))": r"\frac{\pi_{1}}{\pi_{1} + \pi_{2} \exp(2 x_{1} - 2)}",
    "Indicator(x <= C)*(1 - 2*delta1(x))": r"\mathbf{1}\{x \le C\} (1 - 2 \delta_{1}(x))",
    "pi2*f2'(C) - pi1*f1'(C)": r"\pi_{2} f_{2}'(C) - \pi_{1} f_{1}'(C)",
    "δ*(2*Φ(δ) − 1) + 2*φ(δ)": r"\delta (2 \Phi(\delta) - 1) + 2 \varphi(\delta)",
    "((a2 - kappa)*v1 + kappa*v2)/D": r"\frac{(a_{2} - \kappa) v_{1} + \kappa v_{2}}{D}",
    "Integral(R(s), (s, 0, t)) - t*R(t)": r"\int_{0}^{t} R(s) \, ds - t R(t)",
    "u1 < u_star < u2": r"u_{1} < u^{*} < u_{2}",
    "E[Z*Indicator(Z <= t)]": r"\operatorname{E}[Z \, \mathbf{1}\{Z \le t\}]",
}
OTHER_TEXT = {
    "x/x": r"\frac{x}{x}",
    "2*3*x + 0.50": r"2 \cdot 3 x + 0.50",
    "a - -b*c": "a - (-b c)",
    "2*(1/2)": r"2 \cdot \frac{1}{2}",
    "e^(-x^2/2)": "e^{-x^{2}/2}",
    "log(x)*y - log(x)^2": r"\log(x) y - (\log x)^{2}",
    "loggamma(x)!": r"(\log\Gamma(x))!",
    "1.5e-8*x": r"1.5 \times 10^{-8} x",
    "Sum((x[i] - xbar)^2, (i, 1, n))*b": r"\left(\sum_{i = 1}^{n} (x_{i} - \bar{x})^{2}\right) b",
    "Limit(g(h)/h, h, 0, '+-')": r"\lim_{h \to 0} \frac{g(h)}{h}",
    "Derivative(TPR, u)": r"\frac{d \mathrm{TPR}}{d u}",
    "theta_hat_n + Var(X)": r"\hat{\theta}_{n} + \operatorname{Var}(X)",
    "Eq(Rational(1, 2), Pow(x, 2))": r"\frac{1}{2} = x^{2}",
}
COMPUTED = [
    ((x - mu) / sigma, r"\frac{x - \mu}{\sigma}"),
    (1 - alpha - beta, r"1 - \alpha - \beta"),
    (c / (b - a), r"\frac{c}{b - a}"),
    (cdf(Normal("N", m, sigma))(t), r"\Phi\left(\frac{t - m}{\sigma}\right)"),
    (1 - cdf(Normal("N", 0, 1))(t), r"1 - \Phi(t)"),
    (quantile(Normal("N", mu, sigma))(p), r"\mu + \sigma \Phi^{-1}(p)"),
    (sp.erf(x), r"\operatorname{erf}(x)"),
    (sp.simplify(pi2 / pi1 * u / (1 - u)), r"\frac{\pi_{2}}{\pi_{1}} \, \frac{u}{1 - u}"),
    (u * (p - 1) / (p * (u - 1)), r"\frac{1 - p}{p} \, \frac{u}{1 - u}"),
    (n * (n - 1), "n (n - 1)"),
    (-p * (1 - p), "-p (1 - p)"),
    ((mu - x) ** 2, r"(x - \mu)^{2}"),
    ((1 - eps) * F + eps * Delta, r"(1 - \varepsilon) F + \varepsilon \Delta"),
    ((mu1 + mu2) / 2, r"\frac{\mu_{1} + \mu_{2}}{2}"),
    (x - (mu1 + mu2) / 2, r"x - \frac{\mu_{1} + \mu_{2}}{2}"),
    (1 / sp.sqrt(2 * sp.pi), r"\frac{1}{\sqrt{2 \pi}}"),
    (sp.exp(-(x**2) / 2) / sp.sqrt(2 * sp.pi), r"\frac{1}{\sqrt{2 \pi}} e^{-x^{2}/2}"),
    (sr.Phi(Delta / sp.sqrt(2)), r"\Phi\left(\frac{\Delta}{\sqrt{2}}\right)"),
    (sr.Phi(-Delta / 2 - sp.log(m) / Delta), r"\Phi\left(-\frac{\Delta}{2} - \frac{\log m}{\Delta}\right)"),
    (delta * (2 * sr.Phi(delta) - 1) + 2 * sr.phi(delta), r"\delta (2 \Phi(\delta) - 1) + 2 \varphi(\delta)"),
    (1 + delta**2 - tau**2, r"1 + \delta^{2} - \tau^{2}"),
    (sp.expand((x - a) ** 2), "x^{2} - 2 a x + a^{2}"),
    (1 / (1 + sp.exp(-x)), r"\frac{1}{1 + e^{-x}}"),
    (sr.Indicator(x <= C), r"\mathbf{1}\{x \le C\}"),
    (sp.Piecewise((1, x <= C), (0, True)), r"\mathbf{1}\{x \le C\}"),
    (sp.And(u > 0, u < 1), "0 < u < 1"),
    (f(2 * x).diff(x), "2 f'(2 x)"),
    (f(x).diff(x, 2).subs(x, C), "f''(C)"),
    (Expectation((X - Expectation(X)) ** 2), r"\operatorname{E}[(X - \operatorname{E}[X])^{2}]"),
    (Expectation(sr.Indicator(t < X)), r"\operatorname{P}(X > t)"),
    (pi1 * sr.Integral(abstract("f_1", y, kind="density"), y, C, sp.oo), r"\pi_{1} (1 - F_{1}(C))"),
    (sr.Integral(y * f(y), y, 0, 1), r"\int_{0}^{1} y f(y) \, dy"),
    (sp.binomial(n, m) * p**m * (1 - p) ** (n - m), r"\binom{n}{m} p^{m} (1 - p)^{n - m}"),
    (p * sp.log(p) + (1 - p) * sp.log(1 - p), r"p \log p + (1 - p) \log(1 - p)"),
    (x ** (a - 1) * b**-a / sp.gamma(a), r"\frac{x^{a - 1}}{b^{a} \Gamma(a)}"),
    (x / 2 / (a / 2 + b / 2), r"\frac{x}{a + b}"),
    (sp.Mul(x, 25 * (1 - p)), "25 x (1 - p)"),
    (sp.Symbol("f") * (1 + x**2), r"f \cdot (1 + x^{2})"),
    (sp.Symbol("f") ** 2 * (1 + x**2), r"f^{2} \cdot (1 + x^{2})"),
    (sp.Symbol("w") * (x + 1) * sp.Function("w")(x), r"w \cdot (x + 1) w(x)"),
    (x ** sp.Symbol("T"), "x^{+T}"),
    ((1 + x) ** sp.Symbol("T"), "(x + 1)^{T}"),
    (a * sp.Mod(x, 2), r"a (x \bmod 2)"),
    (sp.Derivative(x**2, (x, n)), r"\frac{d^{n}}{d x^{n}} x^{2}"),
    (0.35 * x, "0.35 x"),
    (sp.besselj(0, mu - x), r"J_{0}\left(\mu - x\right)"),
]


@pytest.mark.parametrize(("text", "expected"), [*WRITTEN.items(), *OTHER_TEXT.items()])
def test_text_keeps_its_order_and_grouping(text, expected):
    assert sr.latex(text) == expected


@pytest.mark.parametrize(("expr", "expected"), COMPUTED, ids=[expected for _, expected in COMPUTED])
def test_computed_results_are_put_as_people_write_them(expr, expected):
    assert sr.latex(expr) == expected


def test_brackets_are_turned_to_be_positive_under_the_assumptions():
    assert sr.latex((a - b) / (a - c), assume=["a < b < c"]) == r"\frac{b - a}{c - a}"
    assert sr.latex((b - a) / (c - a), assume=["c < b", "b < a"]) == r"\frac{a - b}{a - c}"
    assert sr.latex(x / (n - 1), assume=[n < 1]) == r"-\frac{x}{1 - n}"
    threshold = (CTN - CFP) / (CTN - CFP + CTP - CFN)
    assert sr.latex(threshold, assume=[CFP > CTN, CFN > CTP]).startswith(
        r"\frac{\mathrm{CFP} - \mathrm{CTN}}{\mathrm{CF"
    )


def test_the_definition_of_phi_is_not_printed_as_a_tautology():
    assert "erf" in sr.latex(sp.Eq(sr.Phi(x), (1 + sp.erf(x / sp.sqrt(2))) / 2))


def test_an_implicit_root_gets_a_name_and_its_equation():
    root = sr.Root(sr.Phi(y) + y - u, y, 0, sp.oo)
    assert (
        sr.latex(sr.Phi(root))
        == r"\Phi(c) \quad \text{where } c \text{ solves } c + \Phi(c) - u = 0 \text{ with } c > 0"
    )
    assert sr.latex(c * root).startswith(r"c c_{1} \quad \text{where } c_{1} \text{ solves }")
    assert sr.latex(sr.Integral(root, u, 0, 1)).startswith(r"\int_{0}^{1} c(u) \, du \quad \text{where } c(u) \text")
    assert "where" not in sr.latex(root, fold=False)


def test_the_unknowns_of_a_system_share_one_sentence():
    s1, s2 = sp.Dummy("T_1"), sp.Dummy("T_2")
    first, second = Solution.of(sp.Tuple(s1 + s2 - a, s1 * s2 - b), [s1, s2], s1 < s2)
    assert sr.latex(second - first, width=math.inf) == (
        r"T_{2} - T_{1} \quad \text{where } T_{1}, T_{2} \text{ solve } T_{1} + T_{2} - a = 0"
        r" \text{ and } T_{1} T_{2} - b = 0 \text{ with } T_{1} < T_{2}"
    )


@pytest.mark.parametrize(
    "pair",
    [
        (sp.Symbol("mu1"), sp.Symbol("mu_1")),
        (sp.Symbol("pi"), sp.pi),
        (sp.Symbol("e"), sp.E),
        (sp.Symbol("x"), sp.Dummy("x")),
        (sp.Symbol("X"), X),
        (sp.Symbol("eps"), sp.Symbol("ε")),
        (sp.Function("Phi")(x), sr.Phi(x)),
    ],
)
def test_different_things_never_look_alike(pair):
    left, right = sr.latex(sp.Eq(*pair, evaluate=False)).split(" = ")
    assert left != right


def test_a_bound_variable_does_not_capture_a_free_one():
    assert sr.latex(sr.Integral(f(y - sp.Symbol("y")), y, 0, 1)).endswith(r"\, dz")


def test_notation_replaces_symbols_and_functions():
    notation = {u: r"\tau", "Phi": r"\ncdf{#1}", f: r"\dens", "Indicator": r"\mathbb{I}", "log": r"\ln"}
    expr = sr.Phi(u) * f(x) * sp.log(x) * sr.Indicator(x > u)
    assert sr.latex(expr, notation=notation) == r"\ncdf{\tau} \dens(x) \ln(x) \mathbb{I}\{x > \tau\}"


def test_names_in_latex_are_kept_only_if_they_are_harmless():
    assert sr.latex(sp.Symbol(r"\hat{\theta}_n")) == r"\hat{\theta}_n"
    assert sr.latex(sp.Symbol(r"\input{x}")) == r"\text{$\backslash$input\{x\}}"


def test_a_result_with_shared_parts_stays_small_however_large_it_is_written_out():
    expr = x
    for _ in range(40):
        expr = sp.Add(sp.Function("f")(expr), sp.Function("g")(expr), evaluate=False)
        hash(expr)
    assert len(sr.latex(expr)) < 5000
    with pytest.raises(sr.LimitError, match="symbols when written out"):
        sr.latex(expr, fold=False)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("", {}, "empty"),
        ("1 - c )+ 5", {}, "character 7"),
        ("Integral(x)", {}, "arguments of Integral"),
        (sp.Integer(10) ** 5000, {}, "digits"),
        (None, {}, "not NoneType"),
        (math.nan, {}, "NaN"),
        ("x", {"notation": ["x"]}, "notation must map"),
        ("x", {"notation": {"x": 3}}, "notation for x"),
        ("x", {"width": "wide"}, "width is in points"),
        ("x", {"width": math.nan}, "width is in points"),
        ("x", {"proposition": True}, "only a derivation"),
        ("x", {"assume": ["x + 1"]}, "must be a statement"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_bad_input_is_named(source, options, message):
    with pytest.raises(sr.InputError, match=message):
        sr.latex(source, **options)


def test_very_deep_nesting_is_refused():
    expr = x
    for _ in range(3000):
        expr = sp.sin(expr, evaluate=False)
        hash(expr)
    with pytest.raises(sr.LimitError, match="nested"):
        sr.latex(expr)


def test_a_named_part_leaves_its_minus_sign_outside():
    a, b, c, d, e = sp.symbols("a b c d x", real=True)
    part = -sp.exp((sp.log(a) + sp.log(b) - sp.log(c) - sp.log(d)) / (e + 1))
    printed = sr.latex(sum(sp.Function("g")(k * a * b * c + part) for k in (2, 3, 5)), width=float("inf"))
    assert (printed.count(" - A"), r"A = \exp" in printed) == (3, True)


def test_no_line_breaks_inside_a_short_bracket():
    text = " + ".join(f"(1 - p)*exp(-(x - m{k})^2/s{k})" for k in range(8))
    for width in range(150, 400, 7):
        assert all(line.count("(") == line.count(")") for line in sr.latex(text, width=width).splitlines())


def test_factors_that_do_not_commute_keep_their_order_in_a_sum():
    a, b = sp.symbols("A B", commutative=False)
    assert sr.latex(a * b - 2 * sp.Symbol("x") * b * a) == "A B - 2 x B A"


def test_the_quick_width_is_never_less_than_the_true_one():
    printed = [sr.latex(expr, width=math.inf) for _, expr in formulas(40, 3)]
    printed += [
        sr.latex("Piecewise((a, x < 0 <=> WIDE > 1), (Matrix([[1, m], [2, 3]]), True))"),
        sr.latex(sp.Symbol("a b_")),
    ]
    for latex in printed:
        assert not lines.fits(latex, lines.width(latex) - 0.01), latex


@pytest.mark.parametrize("printed", [sp.latex, sp.pretty])
def test_sympy_prints_our_integral_as_its_own(printed):
    assert printed(sr.Integral(sp.sin(x), x, a, b)) == printed(sp.Integral(sp.sin(x), (x, a, b)))
