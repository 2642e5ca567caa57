"""Steps that do not claim an exact equality: rounded values and proportionality."""

import re

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.judging import substitution
from symreject.documents.judging.links import Link
from symreject.documents.judging.substitution import Form
from symreject.documents.judging.trial import Outcome
from symreject.documents.meaning import algebra
from symreject.documents.source.tokens import letters


def has_decimals(link: Link) -> bool:
    return any(re.search(r"\.\d|\d\\%", letters(side)) for side in link.tokens)


def is_exact_but_for_result(link: Link) -> bool:
    """Whether an equals sign gives the value of a formula in which nothing has been rounded."""
    return link.sign.text == "=" and not any(link.written().unknowns) and "." not in letters(link.tokens[0])


def within_rounding(link: Link, written: Form) -> Outcome | None:
    """The verdict on whether a side that is one decimal number is right to within its last digit."""
    shown = [re.fullmatch(r"-?\d*(?:\.(\d+))?(\\%)?", letters(side)) for side in link.tokens]
    digits = [len(m[1] or "") + 2 * bool(m[2]) for m in shown if m and (m[1] or m[2] or link.sign.text == r"\approx")]
    form = substitution.unfolded(written, link.chain.view, cases=True)
    if not digits or form.unknowns[0] | form.unknowns[1] or algebra.is_matrix(form.left):
        return None
    gap = Form(sp.Abs(form.left - form.right, evaluate=False), sp.Rational(1, 10 ** min(digits)), form.rules)
    return link.trial.under(gap, "<")


def proportional(link: Link) -> Outcome | None:
    """The verdict on whether the ratio of the sides is free of the variable, as v in p(v | y), if it is known."""
    head = link.chain.expr(0)
    if not isinstance(head, AppliedUndef) or algebra.is_matrix(link.written().left):
        return None
    count = head.name.partition("(")[2].partition("|")[0].count(",") + 1
    variables = {s for arg in head.args[:count] for s in arg.free_symbols}
    if not variables or any(type(variable) is not sp.Symbol for variable in variables):
        return None
    moved = {variable: sp.Symbol(f"{variable} moved", real=True) for variable in variables}
    for form in substitution.forms(link.written(), link.chain.view, 2):
        # A name whose definition was not substituted could hide the variable.
        form = substitution.unfolded(form, link.chain.view)
        if variables <= form.unknowns[0] & form.unknowns[1]:
            left, right = (algebra.put(side, moved) for side in (form.left, form.right))
            outcome = link.trial.decide(Form(form.left * right, left * form.right, form.rules), "==")
            if outcome.holds:
                return outcome
    return None
