"""Markdown turned into the TeX that says the same, line for line."""

import re

_HIDDEN = re.compile(
    r"""\A---[ \t]*\n.*?\n(?:---|\.\.\.)[ \t]*$
    |^[ \t]*(?P<fence>`{3,}|~{3,})(?P<language>[^\n`]*)(?P<code>\n.*?)(?:^[ \t]*(?P=fence)[`~]*[ \t]*$|\Z)
    |<!--(?P<comment>.*?)(?:-->|\Z)
    |\$`(?P<inline>[^`\n]+)`\$
    |(?P<ticks>`{1,2})[^`\n]+(?P=ticks)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# Inline mathematics follows Pandoc's rule that no digit comes after the closing dollar, so prices stay prose.
_MATHEMATICS = re.compile(
    r"""(\$\$.*?\$\$
    |\\begin\{(?:equation|align|gather|multline|eqnarray)\*?\}.*?(?:\\end\{(?:equation|align|gather|multline|eqnarray)\*?\}|\Z)
    |(?<!\\)\$(?:[^$\n]|\n(?!\s*\n))+?\$(?!\d)
    |%symreject:[^\n]*)""",
    re.VERBOSE | re.DOTALL,
)
_STATEMENT = r"Theorem|Lemma|Proposition|Corollary|Claim"
_PROSE = [
    (r"(?<!\\)([%$])", r"\\\1"),
    (r"\[([^\[\]]*)\]\([^()\s]*\)", r"\1"),
    (r"</?[a-z]+ ?/?>", " "),
    (r"(?<=\n)#{1,2} +", r"\\section{}"),
    (r"(?<=\n)#{3,6} +", r"\\subsection{}"),
    (rf"(?<=\n)[*_]+(?:{_STATEMENT})\b[^*_\n]*[*_]+", r"\\begin{theorem}"),
    (r"(?<=\n)[*_]+Proof\b[^*_\n]*[*_]+", r"\\end{theorem}\\begin{proof}"),
]


def as_tex(text: str) -> str:
    """The prose and mathematics of a Markdown page, without front matter, code and comments."""
    visible = re.sub(r"(?m)^(?:> ?)+(?=.*\$|\s*[&\\]|$)", "", _HIDDEN.sub(_uncovered, text))
    parts = _MATHEMATICS.split("\n" + visible)
    for pattern, replacement in _PROSE:
        parts[::2] = [re.sub(pattern, replacement, prose) for prose in parts[::2]]
    return "".join(parts)[1:]


def _uncovered(match: re.Match[str]) -> str:
    if match["inline"]:
        return f"${match['inline']}$"
    if (match["language"] or "").strip() in ("math", "{math}"):
        return f"$${match['code']}$$"
    comment = " ".join((match["comment"] or "").split())
    return (f"%{comment}" if comment.startswith("symreject:") else "") + "\n" * match.group().count("\n")
