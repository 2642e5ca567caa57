"""The checker's own sentences, such as "F has no atom at T_1/2", with their formulas typeset."""

import re
from collections.abc import Iterator
from itertools import groupby

from symreject.errors import InputError
from symreject.formula.syntax import parse
from symreject.typesetting.text import GREEK, escaped
from symreject.typesetting.typesetter import Style, Typesetter, inline

_LONGEST_FORMULA = 160
_WORD = re.compile(r"a|[A-Za-z]{2,}(?:['-][A-Za-z]+)*")
_DUMMY_MARK = re.compile(r"\b_(?=[A-Za-z])")


def segments(sentence: str, style: Style) -> Iterator[tuple[bool, str]]:
    """The sentence in stretches: (False, words) or (True, LaTeX with its marks of where lines may break).

    What does not parse as a formula stays words.
    """
    for is_formula, run in groupby(_marked(sentence), key=lambda pair: pair[0]):
        text = "".join(word for _, word in run)
        formula = text.rstrip(" ,;:.")
        if len(formula) > _LONGEST_FORMULA and is_formula:
            yield False, "(a formula too long to print)" + text[len(formula) :]
            continue
        try:
            form = parse(_DUMMY_MARK.sub("", formula).replace("°", "_circ")) if is_formula else None
            latex = form and Typesetter([form], style)(form)
        except InputError:
            latex = None
        yield from [(True, latex), (False, text[len(formula) :])] if latex else [(False, text)]


def in_text(sentence: str, style: Style) -> str:
    """The sentence for LaTeX's text mode."""
    pieces = [inline(text) if is_formula else spaced(text) for is_formula, text in segments(sentence, style)]
    return "".join(pieces)


def spaced(words: str) -> str:
    """The words as LaTeX text, with the spaces at their ends kept."""
    return " ".join(map(escaped, words.split(" ")))


def _marked(sentence: str) -> Iterator[tuple[bool, str]]:
    """Each word with its space, and whether it belongs to a formula."""
    depth = 0
    for word in re.findall(r"\S+\s*", sentence):
        bare = word.strip().rstrip(",;:.")
        is_word = _WORD.fullmatch(bare) and bare not in GREEK and not bare.isupper()
        yield depth > 0 or not is_word, word
        depth += word.count("(") - word.count(")")
