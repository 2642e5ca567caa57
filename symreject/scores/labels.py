"""Telling positive rows from negative ones, however the labels are spelled."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symreject.errors import InputError, brief
from symreject.scores.arguments import Mask, column

_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "?"}
_TRUTH_VALUES = {"true": "1", "false": "0"}
_DECIMAL = re.compile(r"[+-]?\d+([.,]\d+)?")


@dataclass(frozen=True)
class Labels:
    """Two classes: which rows are positive, what each class is called, and the spellings that were merged."""

    is_positive: Mask
    positive: str
    negative: str
    notes: tuple[str, ...] = ()


def folded(text: str) -> str:
    """`text` without differences of case, spacing or Unicode form."""
    if text.isascii():
        return " ".join(text.lower().split())
    visible = (char for char in unicodedata.normalize("NFKC", text) if unicodedata.category(char) != "Cf")
    return " ".join("".join(visible).replace("−", "-").casefold().split())


def _meaning(label: Any) -> str | Decimal:
    """A value shared by all spellings of a label: Yes and "yes ", or 1, "1.0" and True."""
    try:
        text = folded(label.decode(errors="replace") if isinstance(label, bytes) else str(label))
    except (RecursionError, ValueError) as error:
        raise InputError(f"a label is text or a number, not {brief(label)}") from error
    text = _TRUTH_VALUES.get(text, text)
    return Decimal(text.replace(",", ".")) if _DECIMAL.fullmatch(text) else text


def split_labels(labels: Any, positive: Any) -> Labels:
    """Sort `labels` into the class named `positive` and one other."""
    spellings, codes = _encode(column(labels, "labels"))
    return split_encoded(spellings, codes, positive, lambda index: f"labels[{index}]")


def _encode(labels: NDArray[Any]) -> tuple[list[Any], NDArray[Any]]:
    """The distinct labels, and each row's index among them."""
    if labels.size and labels.dtype.kind in "biufUS":
        # Nearly always there are just two, which two comparisons find far sooner than a sort.
        differs = labels != labels[0]
        other = labels[np.argmax(differs)]
        if differs.any() and np.array_equal(differs, labels == other):
            return [labels[0].item(), other.item()], differs.view(np.uint8)
    listed = labels.tolist()
    try:
        index = {label: code for code, label in enumerate(dict.fromkeys(listed))}
    except TypeError as error:
        raise InputError(f"labels must be numbers or text: {error}") from error
    return list(index), np.fromiter(map(index.__getitem__, listed), np.intp, len(listed))


def split_encoded(spellings: Sequence[Any], codes: NDArray[Any], positive: Any, place: Callable[[int], str]) -> Labels:
    """Like `split_labels` for the labels `spellings[codes]`. `place` names a row in messages."""

    def first_place(code: int) -> str:
        return place(int(np.argmax(codes == code)))

    if not len(codes):
        raise InputError("there are no rows")
    classes: dict[str | Decimal, list[int]] = {}
    for code, label in enumerate(spellings):
        meaning = _meaning(label)
        if label is None or meaning in _MISSING:
            raise InputError(f"{first_place(code)}: the label is missing ({brief(label)})")
        classes.setdefault(meaning, []).append(code)
    names = [spellings[members[0]] for members in classes.values()]
    if positive is None:
        raise InputError(f"name the positive label, the one that high scores point to; the labels are {_listed(names)}")
    wanted = classes.pop(_meaning(positive), None)
    if wanted is None:
        raise InputError(f"the positive label {brief(positive)} does not occur; the labels are {_listed(names)}")
    if not classes:
        raise InputError(f"every row has the label {_listed(names)}, and both classes are needed")
    if len(classes) > 1:
        sizes = np.bincount(codes)
        stray = sorted(classes.values(), key=lambda members: -sizes[members].sum())[1][0]
        raise InputError(
            f"{first_place(stray)}: a third label, {brief(spellings[stray])}; the labels are {_listed(names)}"
        )
    (others,) = classes.values()
    notes = tuple(
        f"Read {', '.join(repr(spellings[code]) for code in members)} as one label."
        for members in (wanted, others)
        if len(members) > 1
    )
    is_positive = codes == wanted[0] if len(wanted) == 1 else np.isin(codes, wanted)
    return Labels(is_positive, str(spellings[wanted[0]]).strip(), str(spellings[others[0]]).strip(), notes)


def _listed(names: list[Any]) -> str:
    return ", ".join(map(brief, names[:6])) + (f" and {len(names) - 6} more" if len(names) > 6 else "")
