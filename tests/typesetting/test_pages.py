"""The output compiles with pdflatex and stays on the page."""

import pytest
import sympy as sp
from pdflatex import complaints, needs_pdflatex
from sympy.stats import Rayleigh
from typesetting.random_formulas import formulas

import symreject as sr

pytestmark = needs_pdflatex

ODD_NAMES = [
    *[
        "a_b_c",
        "x^2",
        "x^(1)",
        "x'",
        "f''",
        "σ²",
        "Ω_ñ",
        "名前",
        "50%",
        "a&b",
        "#1",
        "a b",
        "$x$",
        "~",
        "x_",
        "_x",
        "",
        "2x",
    ],
    *["}", "{", "x}{", r"\input{paper}", r"\end{document}", r"\hat", r"\hat{", r"\hat{x}_{i}_{j}", "x^{a}^{b}", "\\\\"],
    *[
        r"\hat{\theta}_n",
        r"\bar x",
        "C_{1|2}",
        r"x^{\prime}",
        r"\text{a_b}",
        "^^5cinput",
        "a\n\nb",
        "x_{a}'",
        "x'_{a}^{b}",
    ],
    *["u_star_prime", "theta_hat_bar_1", "TPR_hat", "omicron", "Alpha", "\x07\x1b", "x_star^2", r"\mathrm{\text{x}}"],
]


def article(*displays):
    body = "\n\n".join(displays)
    return f"\\documentclass{{article}}\\usepackage{{amsmath}}\\begin{{document}}\n{body}\n\\end{{document}}\n"


def test_long_formulas_fit_the_article_class(tmp_path):
    sources = [source for pair in formulas(25, 4, seed=5) + formulas(40, 3, seed=5) for source in pair]
    assert complaints(article(*(rf"\[{sr.latex(source)}\]" for source in sources)), tmp_path) == []


def test_odd_names_compile_in_every_position(tmp_path):
    x = sp.Symbol("x")
    uses = [
        lambda name: sp.Symbol(name) ** 2 / (1 + sp.Symbol(name)) ** sp.Symbol(name),
        lambda name: sp.Function(name)(x).diff(x) ** 2 + sp.Function(name)(x) + sp.besselj(1, sp.Symbol(name)),
        lambda name: sp.IndexedBase(sp.Symbol(name))[1] ** 2 + sp.Limit(x, x, sp.Symbol(name + "a")),
    ]
    displays = [rf"\[{sr.latex(use(name))}\]" for name in ODD_NAMES for use in uses]
    assert complaints(article(*displays), tmp_path) == []


def test_every_function_and_operator_of_formula_text_compiles(tmp_path):
    from symreject.formula.vocabulary import HEADS, OF_STATEMENTS, SHORTHANDS

    displays = []
    for name in (*HEADS, *SHORTHANDS, *OF_STATEMENTS):
        for arguments in ("x", "x/2", "x, y/2", "a, b, x"):
            try:
                displays.append(rf"\[{sr.latex(f'{name}({arguments})^2 - {name}({arguments})*y')}\]")
            except sr.InputError as error:
                assert "do not fit" in str(error)
    assert len(displays) > 300
    assert complaints(article(*displays), tmp_path) == []


@pytest.mark.parametrize(
    "words", [r"100% of $x_1$ & {y} #2 \input{paper} ] ^^5c ~ <|>", "Şé ß ≤ π² 名\n\n\\end{align}"]
)
def test_titles_reasons_and_labels_stay_text(words, tmp_path):
    derivation = sr.derive("x*x", title=words).equals("x^2", reason=words, label=words).equals("x^2 + 0", reason=words)
    source = sr.latex(derivation, document=True)
    assert r"\input" not in source
    assert complaints(source, tmp_path) == []


def test_long_derivations_with_reasons_and_labels_fit_the_article_class(tmp_path):
    texts = [text for text, _ in formulas(30, 3, seed=6)]
    blocks = []
    for i, first in enumerate(["y", *texts[:8]]):
        derivation = sr.derive(first).equals(texts[8 + i], reason="by the rule of the chain, and then " * i)
        blocks.append(sr.latex(derivation.at_most(texts[-i], label=f"eq:{i}" * (i % 2), reason="as before")))
    assert complaints(article(*blocks), tmp_path) == []


def test_a_model_its_rule_and_the_statements_of_its_laws_fit_the_article_class(tmp_path):
    model = sr.Model([Rayleigh("A", 2), Rayleigh("B", 1)], priors=["p", "1 - p"])
    costs, vector = sr.Costs(fn=8, fp=3, reject=1), [Rayleigh("A", 2), Rayleigh("B", 1)]
    sources = [model, costs, model.reject_rule(costs), model.auc(), sr.value(sr.E(sr.X[1] * sr.X[2]), at=vector)]
    assert complaints(article(*map(sr.latex, sources)), tmp_path) == []
