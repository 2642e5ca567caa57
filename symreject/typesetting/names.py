r"""Names as authors write them: `mu1` is \mu_{1}, `theta_hat` is \hat{\theta} and `TPR` is upright."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain, count

from symreject.typesetting.text import GREEK, escaped, greek_name

_LETTERS = {name: "\\" + name for name in (*GREEK, "ell")}
_LETTERS |= {"eps": r"\varepsilon", "epsilon": r"\varepsilon", "lam": r"\lambda", "lamda": r"\lambda"}
_ACCENTS = ("hat", "bar", "tilde", "dot", "ddot", "check", "vec")
_MARKS = ("prime", "star", "circ")
_COMMANDS = {*_ACCENTS, "widehat", "widetilde", "overline", "boldsymbol"}
_COMMANDS |= {"mathrm", "mathbf", "mathit", "mathcal", "mathbb", "mathsf", "text", "operatorname"}
_SIGNS = {"prime", "ast", "star", "infty", "min", "max", "circ", "mid"}

# Most names are a letter with or without a number, and need none of the rest.
_USUAL = re.compile("([A-Za-z]+)(?:_?([0-9]+))?")
_PLAIN = re.compile(r"([A-Za-z]+)([0-9]*)((?:_[A-Za-z0-9]+)*)('*)(?:\^([A-Za-z0-9*+-]+|\([A-Za-z0-9]+\)))?(°?)")
_LOWERED = str.maketrans("₀₁₂₃₄₅₆₇₈₉′", "0123456789'")
_LONE_LETTER = re.compile(r"(?<![^\W\d_])[^\x00-\x7f](?![^\W\d_])")
_COMMAND = re.compile(r"\\([A-Za-z]+)")
_SCRIPT = r"(?:[A-Za-z0-9*+@-]|\{\})"
# LaTeX in which "@" stands for a command without arguments, "!" for one with one, and "{}" for a checked group.
_ITEMS = re.compile(
    rf"(?:(?:[A-Za-z0-9@,|()*+ -]|!\{{\}}|! *[A-Za-z@]|\{{\}})"
    rf"(?:'+(?:_{_SCRIPT})?|_{_SCRIPT}(?:\^{_SCRIPT}|'+)?|\^{_SCRIPT}(?:_{_SCRIPT})?)?(?! *[_^']))+"
)
_MOST_SPELLED = 200


@lru_cache(maxsize=4096)
def spelled(name: str) -> str:
    """The LaTeX for a name. One that is LaTeX already is kept, if it holds only letters, accents and scripts."""
    usual = _USUAL.fullmatch(name)
    if usual and (len(usual[1]) == 1 or usual[1] in _LETTERS):
        return _word(usual[1]) + (f"_{{{usual[2]}}}" if usual[2] else "")
    if len(name) <= _MOST_SPELLED:
        in_ascii = _LONE_LETTER.sub(lambda letter: greek_name(letter[0]) or letter[0], name.translate(_LOWERED))
        if match := _PLAIN.fullmatch(in_ascii):
            return _from_words(*match.groups())
        if set(name) & set("\\{") and _is_harmless(name):
            return name
    return literal(name)


def literal(name: str) -> str:
    """The name character by character."""
    return rf"\text{{{escaped(name)}}}"


def _from_words(stem: str, digits: str, below: str, primes: str, above: str | None, ring: str) -> str:
    words = [word for word in (digits, *below.split("_")) if word]
    stem, decorations = _undecorated(stem)
    decorations += [word for word in words if word in _ACCENTS or word in _MARKS]
    indices = [_index(word) for word in words if word not in decorations]
    letter = _word(stem)
    for accent in (word for word in decorations if word in _ACCENTS):
        letter = rf"\{'widehat' if accent == 'hat' and 'mathrm' in letter else accent}{{{letter}}}"
    raised = (
        ["*"] * decorations.count("star")
        + ([_index(above)] if above else [])
        + [r"\circ"] * (len(ring) + decorations.count("circ"))
    )
    return (
        letter
        + (f"_{{{','.join(indices)}}}" if indices else "")
        + "'" * (len(primes) + decorations.count("prime"))
        + (f"^{{{' '.join(raised)}}}" if raised else "")
    )


def _undecorated(stem: str) -> tuple[str, list[str]]:
    """`xbar` is a letter with a bar, but `radar` and `start` are words."""
    for ending in (*_ACCENTS, *_MARKS):
        letter = stem.removesuffix(ending)
        if letter != stem and (len(letter) == 1 or letter in _LETTERS):
            return letter, [ending]
    return stem, []


def _word(word: str) -> str:
    return word if len(word) == 1 else _LETTERS.get(word, rf"\mathrm{{{word}}}")


def _index(word: str) -> str:
    in_italics = word not in _LETTERS and re.fullmatch(r"[^A-Za-z]*[A-Za-z]?[^A-Za-z]*|[ijklxyz]{2}", word)
    return word if in_italics else _word(word)


def _is_harmless(name: str) -> bool:
    def role(command: re.Match) -> str:
        return "!" if command[1] in _COMMANDS else "@" if command[1] in {*GREEK, *_SIGNS, "ell"} else "?"

    if set(name) & set("@!<>") or re.search(r"\\text(?!\{[A-Za-z0-9 ]+\})", name):
        return False
    outline = _COMMAND.sub(role, name)
    while group := re.search(r"\{([^{}]*)\}", outline):
        if not _ITEMS.fullmatch(group[1].replace("<>", "{}")):
            return False
        outline = f"{outline[: group.start()]}<>{outline[group.end() :]}"
    return "{" not in outline and bool(_ITEMS.fullmatch(outline.replace("<>", "{}")))


class Names(dict[str, str]):
    """The spellings in one piece of output, where different names never look alike."""

    def __init__(self, notation: Mapping[str, str], reserved: Iterable[str] = ()) -> None:
        super().__init__(notation)
        self.notation = notation
        self._taken = {*reserved, *notation.values()}

    def __missing__(self, name: str) -> str:
        usual = spelled(name)
        if usual in self._taken:
            others = (rf"{{{{}}{usual}}}^{{({number})}}" for number in count(2))
            candidates = chain([literal(name)] if len(name) > 1 else [], others)
            usual = next(candidate for candidate in candidates if candidate not in self._taken)
        self[name] = usual
        self._taken.add(usual)
        return usual
