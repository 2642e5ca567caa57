"""A complete LaTeX file."""

from symreject.typesetting.text import escaped

# The text is as wide as the margins below leave on A4, in points.
PAGE_WIDTH = 455.0

_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=25mm]{geometry}
\usepackage{amsmath,amssymb,amsthm}
\newtheorem{proposition}{Proposition}
\newtheorem{claim}[proposition]{Claim}
\setcounter{MaxMatrixCols}{40}
\allowdisplaybreaks
\sloppy"""


def section(title: str, body: str) -> str:
    """A numbered section."""
    return f"\\section{{{escaped(title)}}}\n\n{body}"


def paper(body: str, *, title: str = "", preamble: str = "") -> str:
    """A file that pdflatex compiles with its basic packages alone. `body` and `preamble` are LaTeX."""
    heading = [rf"\title{{{escaped(title)}}}\author{{}}\date{{}}\maketitle"] if title else []
    return "\n".join(
        [_PREAMBLE, *filter(None, [preamble]), r"\begin{document}", *heading, "", body, "", "\\end{document}\n"]
    )
