"""What notebooks show: each function gives the value of a `_repr_latex_`."""

from collections.abc import Iterable
from typing import Any

import sympy as sp

from symreject.formula.reading import read
from symreject.typesetting.blocks import Row, aligned
from symreject.typesetting.derivations import TypesetDerivation
from symreject.typesetting.prose import segments, spaced
from symreject.typesetting.setting import Setting
from symreject.typesetting.text import escaped
from symreject.typesetting.typesetter import Style, Typesetter

_STYLE = Style(width=520.0)


def display_derivation(derivation: Any) -> str:
    """The steps, then the named parts and the assumptions. Showing a derivation does not check it."""
    typeset = TypesetDerivation(derivation, _STYLE)
    blocks = [[_words(derivation.title)]] if derivation.title else []
    blocks += [typeset.chain, _where(typeset.where) + _listed("for", typeset.assumptions)]
    return _display(*blocks)


def display_verdict(verdict: Any) -> str:
    """The status and the claim, with the counterexample or with what the proof needs."""
    claims = [] if verdict.claim is None else [verdict.claim]
    point = verdict.counterexample or {}
    values = [sp.Tuple(*value) if isinstance(value, list) else sp.S(value) for value in point.values()]
    setting = Setting(claims, verdict.assumptions)
    typeset = Typesetter([*claims, *setting.formulas, *values], _STYLE)
    rows = [Row("", rf"\textbf{{{verdict.status}}}"), *(Row("", typeset(claim)) for claim in claims)]
    rows += _listed("for", setting.assumptions(typeset))
    pairs = zip(point, values, strict=True)
    rows += _listed("fails at", [f"{typeset(sp.Symbol(str(name)))} = {typeset(value)}" for name, value in pairs])
    laws = setting.laws(typeset)
    rows += _where([Row(*sentence) for sentence in (*typeset.where(), *laws)])
    if point and verdict.sides:
        rows.append(_words("where the sides are {} and {}".format(*verdict.sides)))
    elif verdict.reason:
        rows.append(_words(verdict.reason))
    rows += _listed("holds if", typeset.conditions([] if verdict.mend is None else [verdict.mend]))
    rows += [_sentence(f"needs {condition}") for condition in verdict.conditions]
    return _display(rows + [_words(f"by {', '.join(verdict.rules)}")] * bool(verdict.rules))


def display_facts(facts: Iterable[tuple[str, Any]], assumptions: Iterable[sp.Basic] = ()) -> str:
    """A table with words on the left and a formula on the right, as for a model or a rule."""
    return _display(*fact_rows(facts, assumptions, _STYLE))


def fact_rows(
    facts: Iterable[tuple[str, Any]], assumptions: Iterable[sp.Basic], style: Style
) -> tuple[list[Row], list[Row]]:
    """The rows of that table, and those of its named parts and assumptions."""
    labelled, assumptions = [(words, read(formula)) for words, formula in facts], list(assumptions)
    typeset = Typesetter([*(formula for _, formula in labelled), *assumptions], style, assumptions)
    rows = [Row(rf"\text{{{escaped(words)}}}", r"\quad " + typeset(formula)) for words, formula in labelled]
    given = _listed("for", typeset.conditions(assumptions))
    return rows, _where([Row(*sentence) for sentence in typeset.where()]) + given


def _words(words: str) -> Row:
    return Row("", rf"\text{{{escaped(words)}}}")


def _sentence(words: str) -> Row:
    parts = (text if is_formula else rf"\text{{{spaced(text)}}}" for is_formula, text in segments(words, _STYLE))
    return Row("", " ".join(parts))


def _listed(words: str, formulas: list[str]) -> list[Row]:
    return [Row("", rf"\text{{{words} }} " + r", \; ".join(formulas))] if formulas else []


def _where(rows: list[Row]) -> list[Row]:
    return [Row("", rf"\text{{{'and' if i else 'where'} }} {row.left} {row.right}") for i, row in enumerate(rows)]


def _display(*blocks: list[Row]) -> str:
    body = " \\\\\n".join("&" + aligned(rows, _STYLE.width) for rows in blocks if rows)
    return f"$\\displaystyle \\begin{{aligned}}\n{body}\n\\end{{aligned}}$"
