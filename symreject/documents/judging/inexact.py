"""Steps that give a rounded value."""

import re
from decimal import Decimal
from itertools import permutations

import sympy as sp

from symreject.documents.judging import substitution
from symreject.documents.judging.links import Link
from symreject.documents.judging.substitution import Form
from symreject.documents.judging.trial import Outcome
from symreject.documents.meaning import algebra
from symreject.documents.source.tokens import letters


def may_be_rounded(link: Link) -> bool:
    """Whether a step has decimals, or gives a whole number of two or more digits for one that is not whole."""
    written = link.written()
    whole = written.right.is_Integer and abs(written.right) >= 10 and written.left.is_number
    decimals = any(re.search(r"\.\d|\d\\%", letters(side)) for side in link.tokens)
    return link.sign.text == r"\approx" or decimals or bool(whole and not written.left.is_Integer)


def is_beyond_rounding(link: Link) -> bool:
    """Whether a result is further off than the rounding of the decimals in the calculation can explain."""
    written = link.written()
    if link.sign.text != "=" or written.names or algebra.is_matrix(written.left):
        return False
    if re.search(r"\d\(\d*\.\d+\)$", letters(link.tokens[1])):
        return False  # An estimate with its standard error.
    if any(
        abs(sp.N(share * 100 - other)) < abs(other) / 50 for share, other in permutations([written.left, written.right])
    ):
        # One of the sides is a percentage.
        return False
    slack = sp.S.Zero
    for side, tokens in enumerate(link.tokens):
        text = "".join(token.text[0] for token in tokens)
        for found in () if side and re.fullmatch(r"[-\d.]+", text) else re.finditer(r"\d*\.(\d+)", text):
            value, sides = Decimal(found[0]), list(link.tokens)
            # A decimal such as 0.01 is seldom the rounding of 0.014.
            nudged = value + min(Decimal(5).scaleb(-len(found[1]) - 1), value / 10)
            sides[side] = [*tokens[: found.start()], *tokens[0].spelled(*f"{nudged:f}"), *tokens[found.end() :]]
            if (other := link.read(sides)) is None:
                return False
            slack += abs(sp.N(other.left - other.right - written.left + written.right))
    return bool(slack == 0 or abs(sp.N(written.left - written.right)) > 1.5 * slack + abs(written.right) / 50)


def within_rounding(link: Link, written: Form) -> Outcome | None:
    """The verdict on whether the sides agree to the last digit shown."""
    shown = [re.fullmatch(r"-?\d*(?:\.(\d+))?(\\%)?", letters(side)) for side in link.tokens]
    digits = [len(m[1] or "") + 2 * bool(m[2]) for m in shown if m and (m[1] or m[2] or m is shown[1])]
    form = substitution.unfolded(written, link.chain.view, cases=True)
    if form.names or algebra.is_matrix(form.left):
        return None
    if not digits and link.sign.text != "=":
        return None
    if not digits:  # Each side is a calculation, so the bound is the last digit of their most precise decimal.
        digits = [
            max((len(found) for side in link.tokens for found in re.findall(r"\.(\d+)", letters(side))), default=0)
        ]
    gap = Form(sp.Abs(form.left - form.right, evaluate=False), sp.Rational(1, 10 ** min(digits)), form.rules)
    return link.trial.under(gap, "<")
