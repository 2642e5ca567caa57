"""R's notation for models, in which + and * are no arithmetic: y ~ (a + b)^2 is y ~ a + b + a:b."""

import re
from collections.abc import Iterable, Sequence

from symreject.documents.source.clauses import Clause
from symreject.documents.source.tokens import Token, letters, outermost

_NAMED = re.compile(
    r"\b(R(['’]s)?|S-PLUS|Wilkinson\S*|lme4|patsy|formula)[ -](formula|notation|syntax)|"
    r"\bmodel formula|\b(g?lm(er)?|aov)\(|\b(to|of|in|with|for) (g?lm(er)?|aov)\b"
)
_TERMS = re.compile(r"(?:[A-Za-z0-9_+*:^/|().,{}=-]|\\(?:sim|ast|log|mathrm|equiv|quad))*")


def is_model_formula(display: Sequence[Clause], beside: Iterable[Clause], words: str) -> bool:
    """Whether a display has only what such a formula has, and it or what is `beside` it shows the notation."""
    is_shown = _NAMED.search(words) or any(c.is_model_formula or _has_terms_after_tilde(c) for c in (*display, *beside))
    return bool(is_shown) and all(_is_of_terms(side) for clause in display for side in clause.sides)


def _is_of_terms(side: Sequence[Token]) -> bool:
    return bool(_TERMS.fullmatch(letters(side)))


def _has_terms_after_tilde(clause: Clause) -> bool:
    """A law is one name with its arguments, and the left side of an asymptotic equality has an index or an argument."""
    if not clause.signs or clause.signs[0].text != r"\sim":
        return False
    response, terms = clause.sides[:2]
    is_response = len(response) == 1 or letters(response).startswith(r"\log")
    is_joined = any(token.text in ("+", "*", r"\ast") for _, token in outermost(terms))
    return is_response and (is_joined or bool(re.search(r"^\(|-1$", letters(terms)))) and _is_of_terms(terms)
