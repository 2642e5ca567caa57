"""The ranges that a document gives to its names, in formulas and in words."""

import re
from collections.abc import Iterator

import sympy as sp

from symreject.documents.context.facts import family_of
from symreject.documents.context.vouching import is_qualified
from symreject.documents.meaning.algebra import number
from symreject.documents.meaning.notation import Notation
from symreject.documents.meaning.sides import read_side
from symreject.documents.source import vocabulary as known
from symreject.documents.source.clauses import Clause
from symreject.documents.source.outline import Mention
from symreject.documents.source.tokens import Token, letters, split
from symreject.formula.expectation import Independent, Random
from symreject.formula.records import is_integer
from symreject.formula.trees import any_of, relation

#: Values, and what is stated of them. No statement at all means "any real number".
Range = tuple[list[sp.Basic], list[sp.Basic]]

_WORDS = {
    r"non-?negative": lambda x: [relation(x, ">=")],
    r"(?<!non-)\bpositive(?![- ](?:semi|def|class|rate|label|case|part))": lambda x: [relation(x, ">")],
    r"(?<!non-)\bnegative(?![- ](?:semi|def|class|rate|label|case|part|binom|log))": lambda x: [relation(x, "<")],
    r"\binteger": lambda x: [is_integer(x)],
    r"sample size|number of \w+|natural number": lambda x: [is_integer(x), relation(x, ">=")],
    r"\breal\b(?!-)": lambda x: [],
}
_QUALITY = r"(?:\S*(?:positive|negative)|real|integers?|sample size)"
_DESCRIBED_AFTER = re.compile(
    r"^[§,\s]*(?:and § )?(?:is|are|(?:must )?(?:also )?be)"
    rf"((?: (?:an?|the|any|strictly|fixed|number of \w+|{_QUALITY}))+)\b"
)
_DESCRIBED_BEFORE = re.compile(rf"((?:{_QUALITY} )+)(?:(?:number|constant|parameter|scalar)s? )?(?:§,? (?:and )?)*$")
_SAMPLE = re.compile(
    r"^ (are|be|is)( (an?|the|all|mutually|jointly|statistically|assumed|to|be|now|also|n))* "
    r"(independent(?! of)|i\.?i\.?d|random sample)"
)
_PAIR = re.compile(r" and § (are|be)( two)?( mutually| statistically)? independent(?! of)")


def listed(side: list[Token], notation: Notation) -> list[sp.Basic]:
    """The formulas in a side such as "a, b" or "x_1, ..., x_n"."""
    parts = [part for part in split(side, [","])[0] if letters(part) != r"\dots"]
    return [read_side(part, notation).expr for part in parts]


def stated(clause: Clause, notation: Notation) -> Iterator[Range]:
    """What a clause of inequalities and memberships states. It raises if it cannot be read."""
    if [sign.text for sign in clause.signs] == [r"\in"]:
        for value in listed(clause.sides[0], notation):
            if (statements := _membership(number(value), clause.sides[1], notation)) is not None:
                yield [value], statements
    elif all(sign.text in known.ORDERS or sign.text == r"\ne" for sign in clause.signs):
        sides = [list(map(number, listed(side, notation))) for side in clause.sides]
        links = list(zip(sides, clause.signs, sides[1:], strict=False))
        longest = max(sides, key=len)
        for chosen in longest:
            pairs = [(a, sign, b) for left, sign, right in links for a in left for b in right]
            pairs = [pair for pair in pairs if chosen in pair or len(longest) == 1]
            yield (
                [end for a, _, b in pairs for end in (a, b)],
                [relation(a, known.SIGNS[s.text], b) for a, s, b in pairs],
            )


def _membership(value: sp.Basic, tokens: list[Token], notation: Notation) -> list[sp.Basic] | None:
    text = letters(tokens)
    if match := re.fullmatch(r"\\mathbb([RNZ])(?:[_^](\+|>0|\\ge0|0))?", text):
        sign = {"+": ">=", ">0": ">", r"\ge0": ">=", "0": ">=", None: ">=" if match[1] == "N" else ""}[match[2]]
        return [is_integer(value)] * (match[1] != "R") + ([relation(value, sign)] if sign else [])
    if len(tokens) < 3:
        return None
    opening, *inside, closing = tokens
    parts = split(inside, [","])[0]
    if opening.text in ("(", "[") and closing.text in (")", "]") and len(parts) == 2:
        low, high = map(number, listed(inside, notation))
        bounds = [(low, ">" if opening.text == "(" else ">="), (high, "<" if closing.text == ")" else "<=")]
        return [relation(value, sign, end) for end, sign in bounds if not end.is_infinite]
    if (opening.text, closing.text) != (r"\{", r"\}"):
        return None
    members = list(map(number, listed(inside, notation)))
    if len(members) == len(parts):
        return [any_of(*(relation(value, "==", member) for member in members))]
    return [is_integer(value), relation(value, ">=", members[0])] if members and members[0].is_Integer else None


def independent(mention: Mention, following: Mention | None, notation: Notation) -> Iterator[Range]:
    """That the members of a sample, or two variables, are independent."""
    in_passing = re.search(r"\b(if|when)\b", mention.before, re.I) and not mention.beside_display
    if in_passing or is_qualified(mention.before[-60:] + mention.after[:70]):
        return
    named = {family_of(each) for each in listed(mention.clauses[0].sides[0], notation)}
    if _SAMPLE.search(mention.after):
        sample = [each for each in named if isinstance(each, sp.IndexedBase) and each.has(Random)]
        yield from [(sample, [Independent(*sample)])] if len(sample) == 1 else []
    elif following is not None and following.clauses and _PAIR.match(mention.after):
        pair = sorted(named | set(listed(following.clauses[0].sides[0], notation)), key=str)
        yield from [(pair, [Independent(*pair)])] if [isinstance(each, Random) for each in pair] == [True] * 2 else []


def described(mention: Mention, notation: Notation) -> Iterator[Range]:
    """What words such as "positive" or "integer" say of the names beside them."""
    found = _DESCRIBED_AFTER.search(mention.after) or _DESCRIBED_BEFORE.search(mention.before)
    if not found or len(mention.clauses) != 1 or mention.clauses[0].signs:
        return
    for value in listed(mention.clauses[0].sides[0], notation):
        meanings = [
            make(value) for words, make in _WORDS.items() if isinstance(value, sp.Symbol) and re.search(words, found[1])
        ]
        if meanings:
            yield [value], [statement for each in meanings for statement in each]
