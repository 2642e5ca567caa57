"""A law that is named in words, as in "let X be uniform on (0, 1)", written out as X ~ U(0, 1)."""

import re
from collections.abc import Sequence

from symreject.documents.source.clauses import Clause
from symreject.documents.source.passages import FORMULA
from symreject.documents.source.tidy import tidy
from symreject.documents.source.tokens import Token, letters, tokenise

# Only words that are known to leave the law as it is may stand around its name.
_LEAD = re.compile(
    r" (be(?! the)|is(?! the)|are(?! the)|has|have|follows?)(,? (an?|the|independent(ly)?|and|identically|distributed|"
    r"i\.?i\.?d\.?|random|sample|of size §|variables?|from|drawn|according to|as|observations|draws|each))*,? "
)
_NOUN = r"(ly distributed| distributed| (random )?variables?| observations| trials|(?P<law> distribution| law))?,?"
_END = r"(?=[.;:]|,?\s*$|,? (and|where|with §|for (some )?§|then|so|independent(ly)? of|§))"
_WITH = rf"{_NOUN} with (a )?(common |unknown |known )*"
_WORDINGS = {
    "Uniform": rf"uniform{_NOUN} (on|over) (the interval )?§",
    "Poisson": rf"poisson{_WITH}(mean|parameter|rate|intensity) §",
    "Exp": rf"exponential{_WITH}rate (parameter )?§",
    "Bernoulli": rf"bernoulli{_WITH}(success probability|probability of success|parameter) §",
    "Binomial": rf"binomial{_WITH}parameters § and §",
    "Beta": rf"beta{_WITH}parameters § and §",
    "Gamma": rf"gamma{_WITH}shape § and rate §",
    "Normal": rf"(normal|gaussian){_WITH}mean § and (unknown |known )?variance §|standard (normal|gaussian)"
    + _NOUN.replace("law>", "also>"),
}
_NAMES = "|".join(_WORDINGS)
_PATTERNS = {name: re.compile(rf"(?:{words}){_END}", re.I) for name, words in _WORDINGS.items()}
_BRACKETED = re.compile(rf"(?P<name>{_NAMES})? ?§{_NOUN}{_END}")
_WRITTEN = re.compile(rf"(\\[a-z]+)?\{{?(N|U|Unif|Bern|Bin|Pois|{_NAMES})\}}?\(.*\)")
_OF_ANOTHER = re.compile(r"\b((of|on|to) §§|given|conditional\w*|truncat\w+)", re.I)


def worded_law(before: str, after: str, formulas: Sequence[list[Clause]]) -> list[Clause]:
    """The clause X ~ Law(...) that a sentence amounts to, if any. The `formulas` are X and those after it."""
    lead, subject = _LEAD.match(after), formulas[0]
    if not lead or len(subject) != 1 or subject[0].signs or _OF_ANOTHER.search(f"{before}§§{after}"):
        return []
    later = [each[0].sides[0] if each else [] for each in formulas[1 + lead[0].count(FORMULA) :]]
    name, found = _named(after[lead.end() :])
    if not found or not all(values := later[: found[0].count(FORMULA)]):
        return []
    # In "F is a normal distribution", F is no variable.
    if any(found.groupdict().get(noun) for noun in ("law", "also")) and not re.search("ha|follow|from", lead[0]):
        return []
    place = subject[0].sides[0][0]
    law = _law(name, values, place, is_bracketed=found.re is _BRACKETED)
    return [Clause("row", [subject[0].sides[0], law], place.spelled(r"\sim"))] if law else []


def _named(words: str) -> tuple[str, re.Match[str] | None]:
    if found := _BRACKETED.match(words):
        return found["name"] or "", found
    return next(((name, found) for name, pattern in _PATTERNS.items() if (found := pattern.match(words))), ("", None))


def _law(name: str, values: list[list[Token]], place: Token, *, is_bracketed: bool) -> list[Token]:
    if not name:
        return values[0] if _WRITTEN.fullmatch(letters(values[0])) else []
    if is_bracketed or name == "Uniform":
        if values[0][0].text not in ("(", "[") or values[0][-1].text not in (")", "]"):
            return []
        values = [values[0][1:-1]]
    parameters = [token for value in values or map(place.spelled, "01") for token in (*place.spelled(","), *value)]
    head = place.spelled(*(token.text for token in tidy(tokenise(rf"\mathrm{{{name}}}"))), "(")
    return [*head, *parameters[1:], *place.spelled(")")]
