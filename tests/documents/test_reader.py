"""One formula is read as its author means it, or refused."""

import random

import pytest
import sympy as sp

from symreject.documents.reader import read_latex
from symreject.errors import InputError
from symreject.formula.expectation import Covariance, Expectation, Random, Variance
from symreject.formula.nodes import Indicator, Integral
from symreject.formula.special import Phi, phi

a, b, c, i, k, n, p, q, t, u, x, y, mu, sigma = sp.symbols("a b c i k n p q t u x y mu sigma", real=True)
X, Y = Random("X"), Random("Y")
data = sp.IndexedBase(sp.Symbol("x", real=True))


def real(name):
    return sp.Symbol(name, real=True)


READINGS = {
    r"p(1-p)": p * (1 - p),
    r"\frac{c}{q(1-c)}": c / (q * (1 - c)),
    r"\frac12 x": x / 2,
    r"x^23": 3 * x**2,
    r"\sigma^2_1": real("sigma_1") ** 2,
    r"\hat\beta_1 - \hat{\beta_1}": 0,
    r"\bar{x} x": real("xbar") * x,
    r"X - x": real("X") - x,
    r"\exp[a] \cdot b": sp.exp(a) * b,
    r"\exp(x) y": sp.exp(x) * y,
    r"e^{-x^2/2\sigma^2}": sp.exp(-(x**2) / (2 * sigma**2)),
    r"1/2 x": x / 2,
    r"\log 2\pi": sp.log(2 * sp.pi),
    r"\log x \log y": sp.log(x) * sp.log(y),
    r"\ln x \cdot y": sp.log(x) * y,
    r"\log_2 x": sp.log(x) / sp.log(2),
    r"\sin^2 x + \sin^{-1} x": sp.sin(x) ** 2 + sp.asin(x),
    r"\log n!": sp.log(sp.factorial(n)),
    r"\sqrt[3]{8}": 2,
    r"\sqrt[3]{-8}": -2,
    r"{n \choose k} - \binom{n}{k}": 0,
    r"{a \over b}": a / b,
    r"|a| \, |b|": abs(a) * abs(b),
    r"\left| a - |b| \right|": sp.Abs(a - abs(b), evaluate=False),
    r"\Bigl\{ a \Bigr\}^2": a**2,
    r"0.35 + 1{,}000 + 5\%": sp.Rational(10004, 10),
    r"[x^2]_a^b": b**2 - a**2,
    r"\left. x^2 + x \right|_{x=a}": a**2 + a,
    r"\int_0^1 x + a \, \mathrm{d}x + b": Integral(x + a, x, 0, 1) + b,
    r"\int_1^a \frac{dx}{x}": Integral(1 / x, x, 1, a),
    r"\frac{d^2}{dx^2} \log x": sp.Derivative(sp.log(x), (x, 2)),
    r"\frac{d}{1-d}": real("d") / (1 - real("d")),
    r"\sum_{i=1}^n x_i + a": sp.Sum(data[i], (i, 1, n)) + a,
    r"\prod_{i=1}^n x_i \prod_{i=1}^k x_i": sp.Product(data[i], (i, 1, n)) * sp.Product(data[i], (i, 1, k)),
    r"\lim_{x \to 0^+} x \log x": sp.Limit(x * sp.log(x), x, 0, "+"),
    r"\mathrm{E}\left[ X \right]^2": Expectation(X) ** 2,
    r"E(X - \mu)^2": Expectation((X - mu) ** 2),
    r"Var(X) + \operatorname{Cov}(X, Y)": Variance(X) + Covariance(X, Y),
    r"\mathbb{1}\{x > a\}": Indicator(x > a),
    r"\Phi(x) \varphi(x)": Phi(x) * phi(x),
    r"f(x + a)": sp.Function("f")(x + a),
    r"\underbrace{a + b}_{=c} x": (a + b) * x,
    r"μ − σ²": mu - sigma**2,
    r"\newcommand{\sq}[1]{#1^2} $\sq{x}$": x**2,
}


@pytest.mark.parametrize("text", READINGS)
def test_formula_is_read_as_written(text):
    assert read_latex(text) == READINGS[text]


def test_inverse_of_the_normal_distribution_function_is_its_quantile():
    value = read_latex(r"\Phi^{-1}(u)").subs(u, sp.Rational(9, 10))
    assert float(value) == pytest.approx(1.2815515655446005, rel=1e-15)


def test_relation_is_left_unevaluated():
    assert read_latex("1 + 1 = 3") == sp.Eq(2, 3, evaluate=False)


def test_matrices_do_not_commute():
    assert read_latex(r"A^T B - B A^T") != 0


def test_dots_stand_for_a_sum():
    assert read_latex(r"1^2 + 2^2 + \dots + n^2").subs(n, 4).doit() == 30


def test_error_points_at_a_stray_bracket():
    with pytest.raises(InputError, match="closes nothing") as error:
        read_latex("1 - c )+ 5")
    formula, pointer = str(error.value).splitlines()[1:]
    assert formula[pointer.index("^")] == ")"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (r"\foo x", "foo"),
        (r"a \pm b", "pm"),
        (r"(a + b]", "does not match"),
        (r"\frac{a}", "nothing follows"),
        (r"x \, \mathrm{d}x", "mathrm{d}"),
        (r"n!!", "!"),
        (r"a \sim b", "sim"),
        ("", "empty"),
        (None, "needs text"),
    ],
)
def test_what_is_not_understood_is_named(text, named):
    with pytest.raises(InputError, match=named):
        read_latex(text)


@pytest.mark.parametrize(
    "text",
    [
        "(" * 500 + "x" + ")" * 500,
        r"\hat{" * 300 + "x" + "}" * 300,
        r"\log" * 900 + " x",
        "9" * 5000,
        "10^{10^{10}}",
        "(10^{9})!",
        r"\exp(10^{12} \log 2)",
        r"\def\a{\a\a}\a",
    ],
    ids=lambda text: text[:12],
)
def test_deep_and_huge_formulas_meet_a_limit(text):
    with pytest.raises(InputError, match="limit"):
        read_latex(text)


ALPHABET = r"""x y i n d e E T 1 2 0.5 + - / ^ _ { } { } ( ) ( ) [ ] | , ; ' ! = < & \\ \, \frac \sqrt \sum \prod \int
    \lim \to \log \exp \left \right . \hat \bar \mathrm \mathbb \text \dots \cdot \Phi \infty \partial \choose \| \{ \}
    \begin{matrix} \end{matrix} \begin{cases} \end{cases} \max \underbrace \overset \in \Pr \def \let # $ %"""
PIECES = ALPHABET.split()


def test_random_tokens_are_read_or_refused_and_nothing_else():
    generator, read = random.Random(1), 0
    for _ in range(4000):
        text = " ".join(generator.choices(PIECES, k=generator.randint(1, 7)))
        try:
            read += isinstance(read_latex(text), sp.Basic)
        except InputError:
            continue
    assert read > 100


def test_damaged_formulas_are_read_or_refused_and_nothing_else():
    generator, read = random.Random(2), 0
    for text in generator.choices(list(READINGS), k=2000):
        start = generator.randrange(len(text))
        try:
            damaged = f"{text[:start]}{generator.choice(PIECES)} {text[start + generator.randint(0, 2) :]}"
            read += isinstance(read_latex(damaged), sp.Basic)
        except InputError:
            continue
    assert read > 100
