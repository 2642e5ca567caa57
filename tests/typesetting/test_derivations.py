"""Derivations and verdicts as blocks, as propositions and in notebooks."""

import pytest
import sympy as sp
from math_core import LatexToMathML
from sympy.stats import Exponential, Normal, Poisson

import symreject as sr
from symreject.report.findings import of_verdict
from symreject.typesetting.notebook import display_facts
from symreject.typesetting.prose import in_text
from symreject.typesetting.typesetter import Style

SQUARE = sr.derive("(x + d)^2 - x^2").equals("2*x*d + d^2", reason="expand").equals("d*(2*x + d)")
CLASSES = sr.Model([Normal("X1", 0, 1), Normal("X2", 2, 1)], priors=[0.25, 0.75])


def test_a_derivation_is_an_align_block_with_its_reasons():
    assert sr.latex(SQUARE).splitlines() == [
        r"\begin{align*}",
        r"(x + d)^{2} - x^{2} &= 2 x d + d^{2} && \text{(expand)} \\",
        r"&= d (2 x + d)",
        r"\end{align*}",
    ]


def test_a_restatement_that_prints_alike_is_not_repeated():
    assert sr.latex(SQUARE.equals("d * (2*x+d)")) == sr.latex(SQUARE)


def test_only_labelled_steps_are_numbered():
    lines = sr.latex(sr.derive("a").less_than("b").at_most("c", label="eq:bound")).splitlines()
    assert lines == [r"\begin{align}", r"a &< b \notag \\", r"&\le c \label{eq:bound}", r"\end{align}"]


def test_named_parts_follow_in_a_where_clause():
    block = sr.latex(sr.derive("m*(1 - u)", where={"m": "u/(1 - u)"}).equals("u"))
    assert block.partition("where")[2].split("\n")[2] == r"m &= \frac{u}{1 - u}"


def test_a_root_that_the_author_named_keeps_that_name():
    t, u = sp.symbols("t u", real=True)
    block = sr.latex(sr.derive("Phi(q)", where={"q": sr.Root(sr.Phi(t) - u, t)}).equals("u"))
    assert block.partition("where")[2].split("\n")[2:-1] == [r"q &\text{ solves } \Phi(q) - u = 0"]


def test_a_derivation_turns_brackets_by_its_own_assumptions():
    a, b, c = sp.symbols("a b c", real=True)
    assert r"\frac{b - a}{c - a}" in sr.latex(sr.derive((a - b) / (a - c), assume=["a < b < c"]))


def test_a_proposition_states_all_that_its_proof_needs():
    chain = sr.derive("(x^2 - 1)/(x - 1)", assume=["x > 0"], title="A bound").equals("x + 1").greater_than("1")
    statement, _, proof = sr.latex(chain, proposition=True).partition(r"\end{proposition}")
    assert statement.startswith("\\begin{proposition}[{A bound}]\nAssume $x > 0$.")
    assert r"x - 1 \ne 0" in statement or r"x \ne 1" in statement
    assert r"\frac{x^{2} - 1}{x - 1} &> 1." in statement
    assert "&= x + 1" in proof


def test_a_name_that_only_the_proof_uses_is_defined_there():
    chain = sr.derive("2*m", where={"h": "u/2", "m": "h + 1", "k": "u + 2"}).equals("k").equals("u + 2")
    statement, _, proof = sr.latex(chain, proposition=True).partition(r"\begin{proof}")
    assert [f"\n{name} &=" in statement for name in "hmk"] == [True, True, False]
    assert [f"\n{name} &=" in proof for name in "hmk"] == [False, False, True]


def test_a_computed_part_is_written_in_the_names_before_it():
    a, b = sp.symbols("a b", real=True)
    chain = sr.derive("w", where={"C": (a + b) / 2, "w": sr.phi((a + b) / 2)})
    assert r"w &= \varphi(C)" in sr.latex(chain)


def test_an_assumption_is_not_repeated_in_a_weaker_form():
    u, a = sp.symbols("u a", real=True)
    chain = sr.derive("u*u", assume=["0 < u < 1", u >= 0, 1 - u > 0, u < 2, u > -1, u < a, a > 2]).equals("u^2")
    assert "Assume $0 < u < 1$, $a > 2$ and $u < a$." in sr.latex(chain, proposition=True)


def test_the_posterior_under_an_integral_sign_gets_a_name():
    block = sr.latex(sr.Model([Normal("X1", 0, 1), Normal("X2", 2, 1)]).tpr("u"))
    assert r"\{p(x) > u\right\}" in block
    assert r"p(x) &= \frac{\varphi(x)}" in block


def statement(source):
    return sr.latex(source, proposition=True).partition(r"\end{proposition}")[0]


@pytest.mark.parametrize(
    ("claim", "declared", "stated"),
    [
        ("sqrt(s^2) = s", sp.Symbol("s", positive=True), "$s > 0$"),
        ("abs(s) = -s", sp.Symbol("s", nonpositive=True), r"$s \le 0$"),
        ("cos(2*pi*n) = 1", sp.Symbol("n", integer=True), r"$n \text{ is an integer}$"),
        ("(-1)^n = -1", sp.Symbol("n", odd=True), r"$n \ne 0$ and $n \text{ is odd}$"),
        ("sign(f(x)) = 1", sp.Function("f", positive=True), r"$f \text{ is positive}$"),
        ("abs(y[1]) = y[1]", sp.IndexedBase("y", positive=True), r"$y \text{ is positive}$"),
    ],
)
def test_a_proposition_states_the_declarations_that_make_it_true(claim, declared, stated):
    verdict = sr.verify(claim, symbols=[declared])
    assert f"Assume {stated}." in statement(verdict)
    last = stated.split("$")[-2]
    assert (last in verdict._repr_latex_(), of_verdict("v", verdict, Style()).assumptions[-1]) == (True, last)


def test_a_proposition_states_what_its_lines_bring_with_them():
    root = sr.derive("sqrt(s^2)", assume="s > 1")
    assert "Assume $s > 1$." in statement(sr.derive(root).equals("s"))


@pytest.mark.parametrize(
    ("derived", "stated"),
    [
        (
            lambda: sr.value(sr.E(sr.X), at=Poisson("P", 3)),
            r"F &\text{ has the mass function } \frac{3^{z} e^{-3}}{z!}",
        ),
        (lambda: sr.asymptotic_variance(sr.E(sr.X), at=Exponential("W", 1)), r"e^{-z} \text{ for } z > 0"),
        (lambda: sr.influence(sr.E(sr.X, group=2), "x", at=CLASSES, group=2), r"x &\text{ is from group } 2"),
        (lambda: sr.value(sr.E(sr.X), at=CLASSES), r"F &= \frac{1}{4} \, F_{1} + \frac{3}{4} \, F_{2}"),
        (lambda: CLASSES.auc(), r"\text{group 2} &\text{ has the density } \varphi(x - 2)"),
        (lambda: CLASSES.roc_slope("u"), r"\operatorname{FPR} &= \int"),
    ],
)
def test_a_proposition_states_the_laws_that_it_is_about(derived, stated):
    assert stated in statement(derived())


def test_a_variance_is_the_mean_of_a_square():
    assert r"\operatorname{IF}(X; T, F)^{2}" in sr.latex(sr.asymptotic_variance(sr.E(sr.X), at=Normal("N", 0, 1)))


def test_what_is_not_proved_gets_no_proof():
    source = sr.latex(sr.derive("x + x").equals("x^2"), proposition=True)
    assert ("proposition" in source, "{proof}" in source, "Not proved: refuted" in source) == (False, False, True)


@pytest.mark.parametrize(
    ("shown", "parts"),
    [
        (lambda: SQUARE.assuming("d > 0")._repr_latex_(), ["d (2 x + d)", "(expand)", "d > 0"]),
        (lambda: SQUARE.verify()._repr_latex_(), ["proved"]),
        (lambda: sr.verify("sqrt(mu^2) = mu")._repr_latex_(), ["refuted", r"\text{fails at } \mu = -", r"\mu \ge 0"]),
        (lambda: sr.verify("mu/mu = 1")._repr_latex_(), [r"\text{needs definedness: } \mu \ne 0"]),
        (lambda: sr.verify("f(x) = f(-x)")._repr_latex_(), ["refuted", r"\mapsto"]),
        (lambda: display_facts([("50% & more", "x/2")]), [r"\text{50\% \& more}", r"\frac{x}{2}"]),
    ],
)
def test_notebooks_get_one_valid_formula(shown, parts):
    latex = shown()
    assert all(part in latex for part in parts), latex
    assert "<mtable" in LatexToMathML().convert_with_local_state(latex[1:-1], displaystyle=True)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("F has no atom at T_1/2, nor a jump", r"$F$ has no atom at $\frac{T_{1}}{2}$, nor a jump"),
        ("integrability: Expectation(X**2) exists", r"integrability: $\operatorname{E}[X^{2}]$ exists"),
        (
            "the minimiser (_T_1, mu) is unique (checked numerically)",
            r"the minimiser $(T_{1}, \mu)$ is unique (checked numerically)",
        ),
    ],
)
def test_formulas_in_the_checkers_sentences_are_typeset(sentence, expected):
    assert in_text(sentence, Style()) == expected


def test_a_part_that_only_an_unprinted_assumption_needs_gets_no_name():
    x = sp.symbols("x:12", real=True)
    long, part = sum(v**3 * sp.sin(v) for v in x), sp.Add(*x)
    chain = sr.derive(long, assume=[sp.exp(part) > sp.sin(part)]).equals(long)
    assert "where" not in sr.latex(chain)
