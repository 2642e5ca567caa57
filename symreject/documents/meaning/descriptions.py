"""What the prose says that a name is: random, constant, a matrix of some size, or something out of the ordinary."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from symreject.documents.meaning.shapes import Size, is_capital
from symreject.documents.source.outline import Mention
from symreject.documents.source.tokens import letters
from symreject.documents.syntax.tree import Name

if TYPE_CHECKING:
    from symreject.documents.meaning.notation import Notation

#: Properties that are not read, and that make identities of equations which otherwise are none.
PECULIAR = (
    r"(skew|anti)-?\w*symmetric|odd function|even function|(is|are) (odd|even)|orthogonal|orthonormal|unitary|"
    r"idempotent|projection|involution|nilpotent|unit (vector|circle|sphere|norm|length)|roots? of unity|"
    r"(hat|cent[er]+ing|annihilator|all.ones|residual.maker|permutation) matrix|generali[sz]ed inverse|alias\w*|"
    r"golden|brownian|imaginary|rademacher|dummy|zero or one"
)
#: Properties that let a term be left out.
CENTRED = r"standardi[sz]ed|cent[er]+d|zero.mean|mean (of )?(zero|nought)"

_LIST = r"(?:§,? (?:and )?)*$"
_BEFORE = re.compile(rf"((?:[\w-]+ ){{1,3}}){_LIST}")
_AFTER = re.compile(
    r"[§,\s]*(?:and § )?((?:is|are|be|denotes?|stands?|for(?= the)|an?|the|depends?|varies)\b[^.;§]{0,70})"
)
_OTHER_MEAN = (
    r"(weighted|population|trimmed|geometric|harmonic|moving|true) (mean|average)|conjugate|complement|"
    r"mean of the (first|last|other|remaining)"
)
_RANDOM_AFTER = re.compile(
    r"^[§,\s]*(?:and § )?(?:is|are|be|denotes?)\b"
    r"(?:[^§]{0,40}\brandom (?:variable|vector)|(?: an?)? (?:random\b|i\.?i\.?d))"
)
_RANDOM_BEFORE = re.compile(rf"\brandom (?:variable|vector|weight|effect|number|quantit)\w* {_LIST}")
_CONSTANT_AFTER = re.compile(
    r"^[§,\s]*(?:and § )?(?:is|are|be)(?: an?)? (?:constant|fixed|known|non-?random|scalar|real number)"
)
_CONSTANT_BEFORE = re.compile(rf"\b(?:(?:constant|scalar)s?(?: matrix| vector)?|(?<!or )fixed(?: \w+)?) {_LIST}")
_MATRIX_AFTER = re.compile(
    r"(?:(?:is|are|be|denotes?) )?(?:(?!of |in |for )[\w-]+ ){0,4}(?:matri[xc]|operator|Hessian|Jacobian)"
)
_OF_A_MATRIX = r"\b(invertible|(non-?)?singular|(semi-?)?definite|full.rank|diagonal|triangular|idempotent)\b"
_PART_OF_A_MATRIX = re.compile(r"\b(eigen\w+|rank|trace|determinant|rows?|columns?|diagonal|entries) of $")
_JOINED = r"§(?:,| and|, and) "
_SIZED_BEFORE = re.compile(r"^(?:-dimensional)?[a-z -]{0,40}\b(?:matrix|matrices|vectors?|coefficients) $")
_SIZED_AFTER = re.compile(r"^,? (?:(?:is|are|be|denotes?) |an? |the )(?:(?!(?:of|in|by|for|with|on) )[a-z-]+,? ){0,4}$")
_SYMMETRIC = (
    r"(?<![\w-])(?:symmetric|(?:variance-)?covariance|precision|correlation|positive[- ](?:semi-?)?definite)"
    r"(?!(?: matrix)? (?:between|of § and))"
)
_SYMMETRIC_BEFORE = re.compile(rf"{_SYMMETRIC}[a-z -]{{0,22}} $")
_SYMMETRIC_AFTER = re.compile(rf"^ (?:is|be) (?:(?!not |of |no )(?:[a-z]+,?|§) ){{0,4}}{_SYMMETRIC}")
#: The letters of known functions, and words that a description of such a function has.
_USUAL_MEANINGS = {
    "Phi": "^(?!.*hazard).*(normal|gauss|probit|distribut|cdf|c\\.d|increasing|monoton|continu|symmetric|invertib)",
    "Gamma": "gamma|euler|convex|increasing",
    "zeta": "zeta|riemann",
    "phi": "^(?!.*characteristic).*(normal|gauss|density|pdf|p\\.d)",
    "B": "beta (function|integral)",
    "e": "euler|base|exponential",
}


def _words_beside(mention: Mention) -> tuple[str, str]:
    before, after = _BEFORE.search(mention.before), _AFTER.match(mention.after)
    return before[1] if before else "", after[1] if after else ""


def describe_function(notation: Notation, name: Name, mentions: list[Mention], place: int) -> None:
    """Note what the words around a formula such as A(t) say of the function."""
    before, after = _words_beside(mentions[place])
    if _is_redefined(name, before, after):
        notation.redefined.add(name.key)
    if _size_beside(mentions, place) or _is_called_matrix(name, before, after):
        notation.called_matrices.add(name.key)


def _is_redefined(name: Name, before: str, after: str) -> bool:
    is_explained = re.match(r"(is|be|denotes?|stands? for|for) (an?|the) |an? ", after) or "hazard" in before
    return bool(is_explained) and not re.search(_USUAL_MEANINGS.get(name.key, ""), f"{before} {after}".lower())


def _is_called_matrix(name: Name, before: str, after: str) -> bool:
    return is_capital(name) and bool(_MATRIX_AFTER.match(after) or re.search(r"(matri(x|ces)|operators?) $", before))


def describe(notation: Notation, name: Name, mentions: list[Mention], place: int) -> None:
    """Note what the words around one of a passage's formulas say of a name in it."""
    mention = mentions[place]
    before, after = _words_beside(mention)
    words = f"{before} {after}".lower()
    if _RANDOM_AFTER.search(mention.after) or _RANDOM_BEFORE.search(mention.before):
        notation.random |= {name.key, name.stem}
    if _CONSTANT_AFTER.search(mention.after) or _CONSTANT_BEFORE.search(mention.before):
        notation.constants |= {name.key} | ({name.stem} if notation.family(name)[1] else set())
    if _SYMMETRIC_BEFORE.search(mention.before) or _SYMMETRIC_AFTER.search(mention.after):
        notation.symmetric.add(name.key)
    if re.search(r"(probability|proportion|prior|prevalence|error) $", mention.before):
        notation.redefined |= {name.key} & {"e", "pi"}
    if _is_bare(mention) and _is_redefined(name, before, after):
        notation.redefined.add(name.key)
    if "white noise" in words or is_sample_spread(mention):
        notation.random |= {name.key, name.stem}
    if re.search(rf"\b({PECULIAR}|binary|indicator|status|sign of|projects)\b", words) or (
        "bar" in name.marks and re.search(_OTHER_MEAN, words)
    ):
        notation.peculiar.add(name.stem)
    if re.search(rf"\b({CENTRED})\b", words):
        notation.centred.add(name.stem)
    if re.search(r"\bcomplex\b", words):
        notation.complex.add(name.stem)
    if re.match(r"depends? on $|varies (with|over|in) |(is|are|be) (an? )?(\w+ )?functions? of $", after):
        notation.varying.add(name.stem)
    if size := _size_beside(mentions, place):
        notation.shapes.declare(name, *sizes(size))
    elif _is_called_matrix(name, before, after):
        notation.called_matrices.add(name.key)
    elif re.search(_OF_A_MATRIX, words) or _PART_OF_A_MATRIX.search(mention.before):
        notation.possible_matrices.add(name.key)


def is_sample_spread(mention: Mention) -> bool:
    """Whether it is called the sample variance or standard deviation, and so is random though in lower case."""
    spread = "sample (variance|standard deviation)"
    return bool(re.search(f"{spread} $", mention.before) or re.match(rf" (is|be|denotes?) \w+ {spread}", mention.after))


def sizes(text: str) -> list[Size]:
    """The rows and columns in "n\\timesp", or in "n"."""
    found = [*text.split(r"\times"), "1"][:2]
    return [int(size) if size.isdecimal() and len(size) < 4 else size.replace("\\", "") for size in found]


def _size_beside(mentions: list[Mention], place: int) -> str | None:
    """The size in "the n by p matrices X and Z" or "X and Z are n by p"."""
    first = last = place
    while first and re.search(_JOINED + "$", mentions[first].before) and _is_bare(mentions[first - 1]):
        first -= 1
    while last + 1 < len(mentions) and re.match(_JOINED + "§", "§" + mentions[last].after):
        last += 1
    between, following = mentions[first].before.rpartition("§"), mentions[last].after.partition("§")
    # In "the matrix X, and Z is ..." the second name has a description of its own.
    if first != place and _SIZED_AFTER.search(following[0]):
        between = ("", "", "")
    if last != place and not re.match(r" (are|be)\b", following[0]):
        following = ("", "", "")
    if first and between[1] and _SIZED_BEFORE.search(between[2]):
        other, dimensional = mentions[first - 1], between[2].startswith("-dim")
    elif following[1] and _SIZED_AFTER.search(following[0]) and last + 1 < len(mentions):
        other, dimensional = mentions[last + 1], bool(re.match("-dimensional [a-z ]*vector", following[2]))
    else:
        return None
    tokens = other.clauses[0].sides[0] if other.clauses else []
    return letters(tokens) if tokens and (dimensional or r"\times" in letters(tokens)) else None


def _is_bare(mention: Mention) -> bool:
    """Whether a formula is a name alone, and so may be one of a list."""
    return len(mention.clauses) == 1 and not mention.clauses[0].signs
