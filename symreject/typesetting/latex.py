"""The public door to typesetting."""

import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp

from symreject.errors import InputError, LimitError, brief
from symreject.formula.reading import as_list, read, read_all, statements
from symreject.formula.syntax import parse
from symreject.typesetting.blocks import Row, align, aligned
from symreject.typesetting.derivations import TypesetDerivation, as_derivation
from symreject.typesetting.lines import fits
from symreject.typesetting.notebook import fact_rows
from symreject.typesetting.paper import PAGE_WIDTH, paper
from symreject.typesetting.propositions import as_proposition
from symreject.typesetting.typesetter import ARTICLE_WIDTH, Style, Typesetter, finished

_LEAST_WIDTH = 150


def latex(
    source: Any,
    *,
    assume: Any = (),
    notation: Mapping[Any, str] | None = None,
    fold: bool = True,
    width: float | None = None,
    proposition: bool = False,
    document: bool = False,
    preamble: str = "",
    timeout: float | None = None,
) -> str:
    r"""LaTeX for a formula, to go inside mathematics, or an `align` block for a derivation, model, rule or costs.

    Text keeps the order and grouping that it was written in. A SymPy expression is put as people write it.

    - `assume`: statements under which brackets are turned to be positive. A derivation brings its own.
    - `notation`: your LaTeX for symbols and functions, by name. `#1`, `#2`, ... stand for a function's arguments.
    - `fold`: whether implicit roots, and the repeated parts of a large result, go into a "where" clause.
    - `width`: where lines break, in points for 10 pt type. `math.inf` never breaks them.
    - `proposition`: check the derivation, and give its statement, assumptions and proof.
    - `timeout`: the limit in seconds on checking one step, if not that of `verify`.
    - `document`: give a complete file, with `preamble` added to its own. A derivation becomes a proposition.

    >>> print(latex("(x - mu)/sigma"))
    \frac{x - \mu}{\sigma}
    """
    style = Style(checked_notation(notation), _checked_width(width, PAGE_WIDTH if document else ARTICLE_WIDTH), fold)
    if not isinstance(preamble, str):
        raise InputError(f"preamble must be LaTeX text, not {brief(preamble)}")
    assume = as_list(assume)
    try:
        if assume and hasattr(source, "assuming"):
            source = source.assuming(*assume)
        derivation = as_derivation(source)
        if derivation is not None and (proposition or document):
            body = as_proposition(derivation, style, timeout)
        elif derivation is not None:
            typeset = TypesetDerivation(derivation, style, assuming=False)
            body = typeset.display(typeset.chain, typeset.where)
        elif proposition:
            raise InputError(f"only a derivation makes a proposition, and this is a {type(source).__name__}")
        elif hasattr(source, "_tabulated"):
            blocks = fact_rows(source._tabulated(), source.assumptions, style)
            body = "\n".join(align(rows, style.width) for rows in blocks if rows)
        else:
            body = formula_latex(source, style, assume)
            body = f"\\[\n{body}\n\\]" if document else body
    except RecursionError:
        raise LimitError("the formula is nested too deeply to print") from None
    return paper(body, preamble=preamble) if document else body


def formula_latex(source: Any, style: Style, assume: Sequence[Any] = ()) -> str:
    """One formula with its "where" clause, on as many lines as it needs."""
    formula = _formula(source)
    known = list(getattr(formula, "assumptions", ()))
    if assume:
        symbols = formula.free_symbols if isinstance(formula, sp.Basic) else ()
        known += statements(read_all(assume, symbols), "an assumption")
    typeset = Typesetter([formula], style, known)
    line = main = typeset(formula)
    if where := typeset.where():
        line += r" \quad \text{where } " + r", \quad ".join(map(" ".join, where))
    if fits(line, style.width):
        return finished(line)
    rows = [Row("", rf"\text{{{'and' if i else 'where'} }} {name} {rest}") for i, (name, rest) in enumerate(where)]
    return aligned([Row("", main), *rows], style.width)


def _formula(source: Any) -> Any:
    """Text is only parsed, and SymPy is left as it is, so that floats and forms print as they were given."""
    if isinstance(source, str):
        return parse(source)
    if isinstance(source, (list, tuple)):
        return sp.Tuple(*(item if isinstance(item, sp.Basic) else read(item).expr for item in source))
    if isinstance(source, float) and math.isfinite(source):
        return parse(repr(float(source)))
    return source if isinstance(source, sp.Basic) else read(source)


def checked_notation(notation: Any) -> dict[str, str]:
    """The user's notation by name."""
    if notation is None:
        return {}
    if not isinstance(notation, Mapping):
        raise InputError(f"notation must map names to LaTeX, as in {{'u': r'\\tau'}}, not {brief(notation)}")
    for name, spelling in notation.items():
        if not isinstance(spelling, str) or not spelling.strip():
            raise InputError(f"the notation for {name} must be LaTeX text, not {brief(spelling)}")
    return {getattr(name, "__name__", str(name)): spelling for name, spelling in notation.items()}


def _checked_width(width: Any, default: float) -> float:
    if width is None:
        return default
    try:
        points = float(width) if isinstance(width, numbers.Real) else math.nan
    except OverflowError:
        points = math.nan
    if not points >= _LEAST_WIDTH:
        raise InputError(f"width is in points and must be at least {_LEAST_WIDTH}, not {brief(width)}")
    return points
