"""Sums and products written with dots."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from symreject.documents.source.tokens import Token, UnreadableError, letters, outermost, split

#: The index of such a sum, a letter that no author uses.
INDEX = r"\imath"


def without_dots(tokens: Sequence[Token]) -> list[Token]:
    """Rewrite x_1 + x_2 + ... + x_n with a sum sign, and likewise a product."""
    dots = [token for _, token in outermost(tokens) if token.text == r"\dots"]
    if not dots:
        return list(tokens)
    tokens = [token for token in tokens if token.text != r"\,"]
    for marks, operator in ((["+"], r"\sum"), ([r"\cdot", r"\times"], r"\prod")):
        terms, signs = split(tokens, marks)
        is_endless = len(terms) > 2 and letters(terms[-1]) == r"\dots"
        if is_endless and (series := _series(terms[-3:-2], terms[-2], operator, endless=True)):
            return [token for term in (*terms[:-3], series) for token in (signs[0], *term)][1:]
        place = next((i for i, term in enumerate(terms[1:-1], 1) if letters(term) == r"\dots"), None)
        if place is None:
            continue
        for first in range(max(place - 3, 0), place):
            if series := _series(terms[first:place], terms[place + 1], operator):
                kept = [*terms[:first], series, *terms[place + 2 :]]
                return without_dots([token for term in kept for token in (signs[0], *term)][1:])
    raise UnreadableError("cannot tell what the dots leave out", dots[0])


def _series(
    firsts: list[list[Token]], last: list[Token], operator: str, *, endless: bool = False
) -> list[Token] | None:
    """The sum whose terms begin with `firsts` and end or go on with `last`, if they differ by counting alone."""
    start = firsts[0]
    matcher = SequenceMatcher(None, [t.text for t in start], [t.text for t in last], autojunk=False)
    changes = [change[1:] for change in matcher.get_opcodes() if change[0] != "equal"]
    ends = {(letters(start[a:b]), letters(last[c:d])) for a, b, c, d in changes}
    if len(ends) != 1 or not (low := min(ends)[0]).isdecimal() or len(low) > 2 or not min(ends)[1]:
        return None

    def term(*counter: str) -> list[Token]:
        made = list(start)
        for a, b, _, _ in reversed(changes):
            made[a:b] = start[0].spelled(*counter)
        return made

    shown = [*firsts, last] if endless else firsts
    if any(letters(each) != letters(term(str(int(low) + n))) for n, each in enumerate(shown)):
        return None
    here, high = start[0].spelled, last[changes[0][2] : changes[0][3]]
    return [
        *here("(", operator, "_", "{", INDEX, "=", *low, "}", "^", "{"),
        *(here(r"\infty") if endless else high),
        *here("}", "("),
        *term(INDEX),
        *here(")", ")"),
    ]
