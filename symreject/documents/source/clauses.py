"""A display divided into clauses, each a chain of sides with relation signs between them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from symreject.documents.source import vocabulary as known
from symreject.documents.source.tidy import WORDS, tidy
from symreject.documents.source.tokens import CLOSERS, OPENERS, Token, letters, outermost, split

#: How a clause is introduced: as a new row, by an arrow, next to another, as a definition or as a restriction.
Role = Literal["row", "consequence", "beside", "where", "restriction"]

_SEPARATORS = frozenset([",", ";", ":", r"\quad", r"\forall"]) | known.ARROWS
# A longer row is a table of data, and is left in one piece, which the parser refuses.
_LONGEST_ROW = 5000
_FILLERS = frozenset([r"\,", r"\quad", "&"])
_RESTRICTING = re.compile(r"\b(if|for|when|whenever|as|provided|unless|under|at|on|otherwise|given|s\.t)\b", re.I)
_DEFINING = re.compile(r"\b(where|with|since|because|using|by|substituting|setting|let)\b", re.I)
_CONCLUDING = re.compile(r"\b(so|hence|thus|whence|therefore|gives|implies|then|i\.e)\b", re.I)


@dataclass
class Clause:
    """Sides, one more than there are signs."""

    role: Role
    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    signs: list[Token] = field(default_factory=list)
    #: The words that come before it in the display.
    words: str = ""
    is_model_formula: bool = False

    def extend(self, tokens: Sequence[Token]) -> None:
        (first, *others), signs = split(tokens, known.RELATIONS)
        last = self.sides[-1]
        if last and first and last[-1].text == first[0].text and last[-1].text in known.OPERATIONS:
            last.pop()  # Some authors repeat the sign at which they break a line.
        if not last and not first and self.signs and signs:
            signs, first, others = signs[1:], others[0], others[1:]
        last += first
        self.sides += others
        self.signs += signs


def clauses(tokens: Sequence[Token], *, one_line: bool = False) -> list[Clause]:
    """The clauses of a display or of an inline formula."""
    found: list[Clause] = []
    main: Clause | None = None
    for row in _rows(tidy(tokens)):
        for place, (role, words, piece) in enumerate(_pieces(row)):
            text = _trimmed(piece)
            if not text:
                continue
            if main is not None and role == "row" and _continues(main, piece, text, one_line):
                main.extend(text)
            elif place and found and text[0].text in known.STEP_SIGNS and role == "beside":
                found[-1].extend(text)
            else:
                found.append(Clause(role, words=words))
                found[-1].extend(text)
                if role in ("row", "consequence") or main is None or (role == "beside" and not main.signs):
                    main = found[-1]
    return _with_lists(found)


def _rows(tokens: list[Token]) -> list[list[Token]]:
    """The rows. A break inside brackets is no end of a row, unless the brackets never close."""
    if [t.text for t in tokens[:2]] == [r"\begin", "array"] and _trimmed(tokens)[-1].text == r"\end":
        tokens = _trimmed(tokens)[2:-1]
    balanced = sum((token.text in OPENERS) - (token.text in CLOSERS) for token in tokens) == 0
    rows: list[list[Token]] = [[]]
    depth = environments = 0
    for token in tokens:
        depth += (token.text in OPENERS) - (token.text in CLOSERS)
        environments += (token.text == r"\begin") - (token.text == r"\end")
        if environments > 0 or token.text not in ("\\\\", "&"):
            rows[-1].append(token)
        elif token.text == "\\\\" and (depth <= 0 or not balanced):
            rows.append([])
            depth = 0
        elif depth <= 0:
            rows[-1].append(token)
        elif token.text == "\\\\" and rows[-1] and rows[-1][-1].text not in known.OPERATIONS:
            rows[-1] += token.spelled(r"\,")
    return rows


def _pieces(row: list[Token]) -> list[tuple[Role, str, list[Token]]]:
    """The parts of a row between punctuation, wide spaces, words and columns."""
    pieces: list[tuple[Role, str, list[Token]]] = []
    role: Role = "row"
    words, start = "", 0
    for position, token in outermost(row if len(row) <= _LONGEST_ROW else ()):
        if not (token.text in _SEPARATORS or token.text == "&" or token.text.startswith(WORDS)):
            continue
        before, after = _trimmed(row[start:position]), _trimmed(row[position + 1 :])
        if token.text in ("&", r"\quad") and not _is_gap(token, before, after, row[position + 1 :]):
            continue
        if token.text == "," and _is_thousands_mark(row, position):
            continue
        if before and not (token.text == ":" and not pieces and not _has_relation(before)):
            pieces.append((role, words, row[start:position]))
            role, words = role if role in ("where", "restriction") else "beside", ""
        start = position + 1
        words += " " + token.text.removeprefix(WORDS) if token.text.startswith(WORDS) else ""
        if token.text in known.ARROWS or _CONCLUDING.search(words):
            role = "consequence"
        elif token.text == r"\forall" or _RESTRICTING.search(words):
            role = "restriction"
        elif _DEFINING.search(words):
            role = "where"
    return [*pieces, (role, words, row[start:])]


def _is_thousands_mark(row: list[Token], position: int) -> bool:
    around = "".join(token.text[0] for token in row[max(position - 1, 0) : position + 5])
    return bool(re.fullmatch(r"\d,\d{3}\D?", around))


def _is_gap(mark: Token, before: list[Token], after: list[Token], raw_after: list[Token]) -> bool:
    """Whether a wide space or an alignment mark parts two statements."""
    if not before or not after:
        return False
    joining = known.OPERATIONS | known.RELATIONS
    if before[-1].text in joining or after[0].text in joining - {"-"}:
        return False
    if mark.text == r"\quad":
        return _has_relation(before) and (after[0].text != "-" or _has_relation(after))
    return _has_relation(before) and (_has_relation(after) or raw_after[0].text == "&")


def _has_relation(tokens: Sequence[Token]) -> bool:
    return any(token.text in known.RELATIONS for _, token in outermost(tokens))


def _trimmed(tokens: Sequence[Token]) -> list[Token]:
    """A piece without alignment marks, and without the spaces and full stop at its ends."""
    marks = {position for position, token in outermost(tokens) if token.text == "&"}
    kept = [token for position, token in enumerate(tokens) if position not in marks]
    while kept and (kept[-1].text in _FILLERS or kept[-1].text == "."):
        kept.pop()
    return kept[next((i for i, token in enumerate(kept) if token.text not in _FILLERS), len(kept)) :]


def _continues(main: Clause, piece: list[Token], text: list[Token], one_line: bool) -> bool:
    """Whether a row goes on with the clause above, and does not begin its own."""
    last, first = main.sides[-1], text[0].text
    dangling = not last or (last[-1].text in known.OPERATIONS and letters(last[-2:]) not in ("_*", "^*"))
    if first in known.RELATIONS or not _has_relation(text) or dangling:
        return True
    indented = piece[0].text in _FILLERS and not any(t.text == "&" for t in piece[len(piece) - len(text) :])
    return first in known.OPERATIONS and (first != "-" or indented or one_line or not main.signs)


def _with_lists(found: list[Clause]) -> list[Clause]:
    """Join "a, b > 0" and "i = 1, ..., n", which commas have taken apart, and mark restrictions."""
    joined: list[Clause] = []
    for clause in found:
        clause.sides = [_trimmed(side) for side in clause.sides]
        previous = joined[-1] if joined else None
        listed = previous is not None and clause.role != "row" and not clause.words and bool(clause.sides[0])
        if previous and listed and _is_short(previous.sides[-1]) and not (previous.signs and clause.signs):
            previous.sides[-1] += [*clause.sides[0][0].spelled(","), *clause.sides[0]]
            previous.sides += clause.sides[1:]
            previous.signs += clause.signs
        else:
            joined.append(clause)
    for clause in joined[1:]:
        is_range = any(token.text == r"\dots" for token in clause.sides[-1]) and len(clause.sides[0]) == 1
        if clause.role == "beside" and (is_range or not any(s.text in known.EQUALS for s in clause.signs)):
            clause.role = "restriction"
    return [clause for clause in joined if any(clause.sides)]


def _is_short(side: list[Token]) -> bool:
    return bool(side) and not any(token.text in known.OPERATIONS for _, token in outermost(side))
