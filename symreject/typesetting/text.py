"""Users' words as LaTeX text: nothing in them acts as markup, and pdflatex can set all of it."""

import unicodedata

# fmt: off
GREEK = {
    "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu", "nu",
    "xi", "pi", "rho", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega", "varepsilon", "vartheta",
    "varpi", "varrho", "varsigma", "varphi", "Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma",
    "Upsilon", "Phi", "Psi", "Omega",
}
_IN_MATHEMATICS = {
    "\\": r"\backslash", "^": r"\hat{\ }", "~": r"\sim", "<": "<", ">": ">", "|": "|", "≤": r"\le", "≥": r"\ge",
    "≠": r"\ne", "−": "-", "×": r"\times", "·": r"\cdot", "±": r"\pm", "∓": r"\mp", "∞": r"\infty", "→": r"\to",
    "⇒": r"\Rightarrow", "⇔": r"\Leftrightarrow", "∈": r"\in", "≈": r"\approx", "√": r"\surd", "∫": r"\int",
    "∂": r"\partial", "∑": r"\sum", "′": "'", "″": "''", "ℓ": r"\ell", "ε": r"\varepsilon", "φ": r"\varphi",
    "½": r"\frac{1}{2}", "°": r"{}^\circ",
}
_IN_TEXT = {
    "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", '"': "''", "…": "...", "ß": r"\ss{}",
    "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "æ": r"\ae{}", "œ": r"\oe{}", "§": r"\S{}",
    # In braces, a bracket neither opens nor closes an optional argument.
    "[": "{[}", "]": "{]}", **{special: "\\" + special for special in "#$%&_{}"},
}
_ACCENTS = {
    "GRAVE ACCENT": "`", "ACUTE ACCENT": "'", "CIRCUMFLEX ACCENT": "^", "TILDE": "~", "MACRON": "=",
    "BREVE": "u", "DOT ABOVE": ".", "DIAERESIS": '"', "RING ABOVE": "r", "DOUBLE ACUTE ACCENT": "H",
    "CARON": "v", "CEDILLA": "c",
}
# fmt: on


def greek_name(character: str) -> str:
    """The name of LaTeX's command for a Greek letter, or "" if it has none."""
    words = unicodedata.name(character, "").replace("LAMDA", "LAMBDA").split()
    if words[:1] != ["GREEK"]:
        return ""
    name = words[-1].capitalize() if "CAPITAL" in words else words[-1].lower()
    return name if name in GREEK else ""


def escaped(words: str) -> str:
    """The words on one line, for text mode. A character that pdflatex has no glyph for shows its code."""
    line = " ".join(words.split()).replace(" <= ", " ≤ ").replace(" >= ", " ≥ ").replace(" != ", " ≠ ")
    return "".join(map(_character, unicodedata.normalize("NFC", line)))


def _character(character: str) -> str:
    if character in _IN_TEXT:
        return _IN_TEXT[character]
    if character in _IN_MATHEMATICS:
        return f"${_IN_MATHEMATICS[character]}$"
    if " " <= character <= "~":
        return character
    style, *plain = unicodedata.decomposition(character).split() or [""]
    if style in ("<super>", "<sub>"):
        inner = escaped(unicodedata.normalize("NFKC", character))
        return rf"${{}}{'^' if style == '<super>' else '_'}{{\text{{{inner}}}}}$"
    if name := greek_name(character):
        return f"$\\{name}$"
    if len(plain) == 1 and not style.startswith("<"):
        letter, mark = chr(int(style, 16)), unicodedata.name(chr(int(plain[0], 16)))
        if accent := letter.isascii() and _ACCENTS.get(mark.removeprefix("COMBINING ")):
            return f"\\{accent}{{{letter}}}"
    return f"(U+{ord(character):04X})"
