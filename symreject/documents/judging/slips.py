"""The small changes that undo the slips which authors really make."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher

from symreject.documents.judging.change import CONTEXT, MARKS, Change, names_in, outside_names
from symreject.documents.source import vocabulary as known
from symreject.documents.source.tokens import CLOSERS, OPENERS, Token, UnreadableError, letters, split
from symreject.documents.source.vocabulary import is_letter
from symreject.documents.syntax.cursor import Cursor

#: The likelier come first.
_KINDS = (
    *("inverse", "sign", "number", "exponent", "function", "fraction", "factor", "square"),
    *("bracket", "whole", "complement", "shift", "limit", "zero", "letter", "transpose", "order"),
)
_LONGEST_FACTOR = 14
_MOST_FACTORS = 14


def changes(side: Sequence[Token], other: Sequence[Token], *, matrices: bool = False) -> list[tuple[int, Change]]:
    """Changes to one side of a step, each with a rank. Those where it differs from the other side come first."""
    texts, other_texts = [token.text for token in side], [token.text for token in other]
    differing = {
        position
        for action, start, end, _, _ in SequenceMatcher(None, texts, other_texts, autojunk=False).get_opcodes()
        if action != "equal"
        for position in range(start - 1, end + 1)
    }
    numbers = {int(text) for text in other_texts if text in set("0123456789")}
    alphabet = sorted({text for text in texts + other_texts if is_letter(text)})
    factors = _factors(other_texts, texts)
    local = (
        replace(change, kind="limit") if in_limits else change
        for at, in_limits in outside_names(texts)
        for change in (*_changes_at(side, at, numbers, alphabet), *_lost_factors(texts, at, factors))
    )
    found = [*_inverses(texts, other_texts), *local, *_other_names(texts, other_texts), *_of_the_whole(side)]
    found += of_matrices(side) if matrices else []
    return [
        (_KINDS.index(c.kind) + 3 * (c.start not in differing), c)
        for c in found
        if c.kind != "letter" or c.start == c.end or differing.intersection(range(c.start, c.end + 1))
    ]


def is_one_change(side: Sequence[Token], other: Sequence[Token]) -> bool:
    """Whether one of the changes turns a side into the other."""
    close = abs(len(side) - len(other)) <= CONTEXT
    return close and any(letters(change.applied(side)) == letters(other) for _, change in changes(side, other))


def _factors(*sides: list[str]) -> list[tuple[str, ...]]:
    """The names, roots, short brackets and counts that may have been lost as factors, the likelier first."""
    found: dict[tuple[str, ...], None] = {}
    for texts in sides:
        found |= {(texts[at + 1],): None for at, text in enumerate(texts[:-1]) if text == "^" and texts[at + 1] in "nN"}
        found |= {tuple(texts[start:end]): None for start, end in names_in(texts)}
    for texts in sides:
        cursor = Cursor([Token(text) for text in texts])
        for start in (at for at, text in enumerate(texts) if text in (r"\sqrt", "(")):
            is_root = texts[start] != "("
            cursor.at = start + is_root
            with suppress(UnreadableError):
                inside = {token.text for token in (cursor.argument() if is_root else cursor.bracketed())}
                if cursor.at - start <= _LONGEST_FACTOR and (is_root or {"+", "-"} & inside):
                    found[tuple(texts[start : cursor.at])] = None
    return list(found)


def _lost_factors(texts: list[str], at: int, factors: list[tuple[str, ...]]) -> Iterator[Change]:
    """Each factor at the start of a term, or after the number that starts it."""
    before = texts[at - 1] if at else "("
    starts = (before in OPENERS or before in ("+", "-")) and before != r"\begin" and texts[at] not in ("+", "-")
    if starts and texts[max(at - 2, 0)] != "^":
        place = next((end for end in range(at, len(texts)) if not texts[end].isdigit()), len(texts))
        yield from (Change("letter", place, place, (*factor, r"\,")) for factor in factors[:_MOST_FACTORS])


def _of_the_whole(side: Sequence[Token]) -> Iterator[Change]:
    """A sign or a factor of 2 for all the terms of a side."""
    if len(split(side[1:], ["+", "-"])[0]) > 1:
        whole = ("(", *(token.text for token in side), ")")
        yield from (Change("whole", 0, len(side), (*factor, *whole)) for factor in ("-", "2", (r"\frac", "1", "2")))


def of_matrices(side: Sequence[Token]) -> Iterator[Change]:
    """A transpose or an inverse that is lost or too many, and two factors in the wrong order."""
    cursor, ends = Cursor(side), dict[int, int]()
    for start, _ in outside_names([token.text for token in side]):
        cursor.at = start
        with suppress(UnreadableError):
            if cursor.peek() == "(":
                cursor.bracketed()
            elif is_letter(cursor.peek()) or cursor.peek() in MARKS:
                cursor.at += cursor.peek() in MARKS
                cursor.argument()
                if cursor.accept("_"):
                    cursor.argument()
            else:
                continue
            bare, scripts = cursor.at, cursor.scripts()
            ends[start] = cursor.at
            if bare == cursor.at:
                yield Change("transpose", bare, bare, ("^", r"\top"))
                yield Change("transpose", bare, bare, ("^", "{", "-", "1", "}"))
            elif scripts.primes or letters(scripts.above or []) in ("T", r"\top", r"\mathrm{T}"):
                yield Change("transpose", bare, cursor.at, ())
    for start, middle in ends.items():
        if end := ends.get(middle):
            yield Change("order", start, end, tuple(token.text for token in (*side[middle:end], *side[start:middle])))


def _other_names(texts: list[str], other_texts: list[str]) -> Iterator[Change]:
    """A name in place of one with the same letter but another accent or subscript."""
    spellings = dict.fromkeys(tuple(each[a:b]) for each in (other_texts, texts) for a, b in names_in(each))
    for start, end in names_in(texts):
        letter = next(filter(is_letter, texts[start:end]), "")
        for spelling in spellings:
            if spelling != tuple(texts[start:end]) and next(filter(is_letter, spelling), None) == letter:
                yield Change("letter", start, end, spelling)


def _inverses(texts: list[str], other_texts: list[str]) -> Iterator[Change]:
    """The inverse of a function in place of a signed power of it, or of the function if the other side inverts it."""
    inverse = ["^", "{", "-", "1", "}"]
    inverted = [each[a:b] for each in (texts, other_texts) for a, b in names_in(each) if each[b : b + 5] == inverse]
    for start, end in names_in(texts):
        after = "".join(texts[end : end + 6])
        if after.startswith("(") and texts[start:end] in inverted:
            yield Change("inverse", end, end, tuple(inverse))
        elif re.fullmatch(r"\^\{(-[02-9]|\+1)\}\(", after):
            yield Change("inverse", end, end + len(inverse), tuple(inverse))


def _changes_at(side: Sequence[Token], at: int, numbers: set[int], alphabet: list[str]) -> Iterator[Change]:
    text, before = side[at].text, side[at - 1].text if at else "("
    alone = before in ("^", "_") or r"\frac" in [token.text for token in side[max(at - 2, 0) : at] if before != "{"]
    if text in ("+", "-"):
        yield Change("sign", at, at + 1, ("-" if text == "+" else "+",) if before not in OPENERS or text == "+" else ())
    elif before in OPENERS and before != r"\begin" and text not in CLOSERS:
        yield Change("sign", at, at, ("-",))
    if (before in OPENERS or before in ("+", "-")) and text not in ("+", "-") and before != r"\begin":
        for factor in (("2",), (r"\frac", "1", "2")) if not text.isdigit() else ():
            yield Change("factor", at, at, factor)
    following = [token.text for token in side[at + 1 : at + 3]]
    ends_in_one = following[:1] == ["1"] and set(following[1:]) <= {*CLOSERS, ","}
    if text in ("+", "-") and before not in OPENERS and ends_in_one:
        yield Change("shift", at, at + 2, ())
    elif is_letter(text) and before in (*OPENERS, "+", "-") and following[:1] and following[0] in CLOSERS:
        yield from (Change("shift", at + 1, at + 1, (sign, "1")) for sign in "-+")
    elif is_letter(text) and not alone and following[:1] not in (["^"], ["_"], ["("]):
        kind, terms = ("shift", (text, "-", "1")) if text in "kmnNT" else ("complement", ("1", "-", text))
        yield Change(kind, at, at + 1, ("(", *terms, ")"))
    if text.isdecimal() and (alone or not (before.isdigit() or before == ".")):
        yield from _other_numbers(side, at, numbers, alone)
        if text == "1" and before in ("+", "-"):
            yield from (Change("letter", at, at + 1, (letter,)) for letter in alphabet)
    if is_letter(text):
        if not alone and side[at + 1 : at + 2] and side[at + 1].text not in ("^", "_"):
            yield Change("letter", at, at + 1, ("1", r"\,") if side[at + 1].text in CLOSERS else ())
        yield from (Change("letter", at, at + 1, (letter,)) for letter in alphabet if letter != text)
    try:
        yield from _structural(Cursor(side), at, alone)
    except UnreadableError:
        return


def _other_numbers(side: Sequence[Token], at: int, numbers: set[int], alone: bool) -> Iterator[Change]:
    end = at + 1
    while not alone and end < len(side) and side[end].text.isdecimal():
        end += 1
    value = int("".join(token.text for token in side[at:end]))
    around = [token.text for token in side[max(at - 2, 0) : at]]
    is_exponent = around[-1:] == ["^"] or around == ["^", "{"]
    kind = "exponent" if is_exponent else "limit" if {"=", "_"} & set(around) else "number"
    for other in dict.fromkeys(
        [value - 1, value + 1, 2 * value, value // 2, min(value**2, 100), 1, 2, value - 2, value + 2, *sorted(numbers)]
    ):
        # A 0 removes a term, which seldom is the slip unless a 1 stands there.
        if other != value and (other > 0 or (other == 0 and (value == 1 or kind == "limit"))):
            yield Change(
                "zero" if other == 0 and kind == "number" else kind,
                at,
                end,
                ("{", *str(other), "}") if alone and other > 9 else tuple(str(other)),
            )


def _structural(cursor: Cursor, at: int, alone: bool) -> Iterator[Change]:
    cursor.at = at
    text = cursor.take().text
    if text == "^":
        exponent = [token.text for token in cursor.argument()]
        if len(exponent) <= 2 and exponent[-1:] != [r"\mathrm{T}"] and exponent[-1:] != [r"\top"]:
            yield Change("exponent", at, cursor.at, ())
    elif text == r"\frac":
        above, under = ([token.text for token in cursor.argument()] for _ in range(2))
        yield Change("fraction", at + 1, cursor.at, ("{", *under, "}", "{", *above, "}"))
        if {"+", "-"} & set(under) or len(under) > 2:
            for kind, texts in (("square", ("(", *under, ")", "^", "2")), ("function", (r"\sqrt", "{", *under, "}"))):
                yield Change(kind, at + 1, cursor.at, ("{", *above, "}", "{", *texts, "}"))
    elif text == r"\sqrt" or (text[1:] in known.ELEMENTARY and cursor.peek() == text):
        yield Change("function", at, at + 1, ())
    elif text in "([" and (inside := [token.text for token in Cursor(cursor.tokens[at:]).bracketed()]):
        end = at + len(inside) + 2
        closer, *after = (token.text for token in cursor.tokens[end - 1 : end + 2])
        if after == ["^", "2"] and "^" not in inside[-4:]:
            yield Change("bracket", end - 1, end + 2, ("^", "2", closer))
        elif inside[-2:] == ["^", "2"] and after[:1] != ["^"]:
            yield Change("bracket", end - 3, end, (closer, "^", "2"))
        elif inside[:2] == ["1", "-"] and not {"+", "-"} & set(inside[2:]):
            yield Change("complement", at + 1, at + 3, ())
    elif not alone and (is_letter(text) or text in MARKS or text in CLOSERS or text.isdigit() or text == "|"):
        if text in MARKS:
            cursor.argument()
        if cursor.scripts().above is None:
            yield Change("square", cursor.at, cursor.at, ("^", "2"))
