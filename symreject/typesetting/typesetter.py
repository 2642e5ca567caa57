"""Typesetting several formulas together, so that they share their names and their "where" clause."""

import math
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import sympy as sp

from symreject.errors import LimitError
from symreject.formula.reading import Formula
from symreject.formula.records import RECORDS
from symreject.formula.syntax import Form, walk
from symreject.formula.trees import all_of, conjuncts
from symreject.formula.vocabulary import CONSTANTS
from symreject.typesetting.arrangement import Arranger
from symreject.typesetting.calls import with_operators
from symreject.typesetting.conditions import not_implied
from symreject.typesetting.lines import TIMES, fits
from symreject.typesetting.names import Names
from symreject.typesetting.normal import hides_phi, in_normal_terms
from symreject.typesetting.parts import Folder, Part, has_parts
from symreject.typesetting.printer import Printer, Usage
from symreject.typesetting.signs import Signs
from symreject.typesetting.survey import Survey

# The width of the text in LaTeX's article class at 10 pt.
ARTICLE_WIDTH = 345.0
MOST_SIZE = 50_000
# What a relation sign, an indentation and a sign of continuation take from a line.
_MARGIN = 60.0
_LONG_INLINE = 150.0
# Letters that have their fixed meaning where these heads occur, which no name may then take.
_RESERVED = {head: record.latex for head, record in RECORDS.items()} | {type(sp.pi): r"\pi"}


class Style(NamedTuple):
    """The choices of `latex` that reach every formula."""

    notation: Mapping[str, str] = MappingProxyType({})
    width: float = ARTICLE_WIDTH
    fold: bool = True


UNBROKEN = Style(width=math.inf)


def finished(latex: str) -> str:
    """Without the marks of where a line may break."""
    return latex.replace(TIMES, " ")


def inline(latex: str) -> str:
    """The formula between dollars. TeX breaks lines at signs by itself, and between long factors if it is told to."""
    return "$" + latex.replace(TIMES, " " if fits(latex, _LONG_INLINE) else r"\allowbreak ") + "$"


class Typesetter:
    """Prints the `formulas` that it is given, which may be `Formula`s, parsed text or SymPy objects."""

    def __init__(
        self,
        formulas: Iterable[Any],
        style: Style,
        assumptions: Iterable[sp.Basic] = (),
        definitions: Mapping[sp.Symbol, Formula] | None = None,
    ) -> None:
        self.style, self._definitions = style, definitions or {}
        computed, texts = [], []
        names: set[str] = set()
        functions: set[str] = set()
        for formula in (*formulas, *self._definitions, *self._definitions.values()):
            if form := _form_of(formula):
                names.update(part.text for part in walk(form) if part.kind in ("name", "call", "index"))
                functions.update(part.text for part in walk(form) if part.kind == "call")
                texts += [formula.expr] if isinstance(formula, Formula) else []
            else:
                computed.append(_expr_of(formula))
        survey = Survey(computed, names)
        self._normal: dict[sp.Basic, sp.Basic] = {}
        if hides_phi(survey.heads):
            self._normal = dict(zip(computed, in_normal_terms(computed), strict=True))
            survey = Survey([self._normal[expr] for expr in computed], names)
        # Read text says which of its names were declared, so that a prior named pi is not the constant.
        self._declared = Survey(texts) if texts else None
        if self._declared:
            survey.bound |= self._declared.bound
            survey.functions |= self._declared.functions
            survey.heads |= self._declared.heads
        self._survey = survey
        self._folder = Folder(survey, self._definitions) if style.fold and has_parts(survey) else None
        self._arranger = Arranger(survey, Signs(assumptions))
        usage = Usage(functions | survey.functions, _letters_of(self._definitions))
        reserved = filter(None, map(_RESERVED.get, survey.heads))
        self._printer = Printer(Names(style.notation, reserved), style.width - _MARGIN, usage)

    def __call__(self, formula: Any) -> str:
        """One of the formulas, or a statement about them, on one line."""
        form = _form_of(formula)
        if form:
            return self._printer(with_operators(self._as_declared(form)))
        return self._arranged(self._shortened(_expr_of(formula)))

    def _shortened(self, expr: sp.Basic) -> sp.Basic:
        if self._normal:
            expr = self._normal.get(expr, expr)
        return self._folder.folded(expr) if self._folder else expr

    def _arranged(self, expr: sp.Basic) -> str:
        term = self._survey.term(expr)
        if term.size > MOST_SIZE:
            raise LimitError(f"the formula has {term.size:,} symbols when written out, and the limit is {MOST_SIZE:,}")
        return self._printer(self._arranger.written(term))

    def _as_declared(self, form: Form) -> Form:
        if not self._declared:
            return form
        kind = form.kind
        if kind == "name" and form.text in CONSTANTS and form.text in self._declared.names:
            kind = "symbol"
        elif kind == "call" and form.text.rstrip("'") in self._declared.functions:
            kind = "apply"
        return Form(kind, form.text, tuple(map(self._as_declared, form.children)))

    def conditions(self, statements: Sequence[Any]) -> list[str]:
        """Statements that all hold. Computed comparisons are turned and joined, as in 0 < u < 1."""
        computed = [_expr_of(s) for s in statements if not _form_of(s)]
        written = [s.expr for s in statements if isinstance(s, Formula) and s.form]
        parts = [*map(self._shortened, not_implied(conjuncts(all_of(*computed)), conjuncts(all_of(*written))))]
        return [self(s) for s in statements if _form_of(s)] + [*map(self._printer, self._arranger.conditions(parts))]

    def where(self, *, distributions: bool = False) -> list[tuple[str, str]]:
        """The definitions, and the names that printing has brought in so far, each with the rest of its sentence."""
        if not (self._definitions or self._folder):
            return []
        defined = [(name, self(name), self(value)) for name, value in self._definitions.items()]
        parts = self._folder.sentences(distributions=distributions) if self._folder else []
        sentences: list[tuple[str, str]] = []
        for symbol, name, value in defined:
            # A root that the author named is described in the place of its definition.
            own = [part for part in parts if symbol in part.names]
            parts = [part for part in parts if part not in own]
            sentences += [(name, f"= {value}")] if value != name else map(self._sentence, own)
        return [*sentences, *map(self._sentence, parts)]

    def _sentence(self, part: Part) -> tuple[str, str]:
        names = ", ".join(map(self._arranged, part.names))
        formulas = r" \text{ and } ".join(map(self._arranged, part.formulas))
        if part.verb == "equal":
            return names, f"= {formulas}"
        verb = part.verb + "s" * (len(part.names) == 1)
        bounds = ", ".join(map(self._printer, self._arranger.conditions(part.bounds)))
        return names, rf"\text{{ {verb} }} {formulas}" + (rf" \text{{ with }} {bounds}" if bounds else "")


def _letters_of(definitions: Mapping[sp.Symbol, Formula]) -> dict[str, set[str]]:
    letters: dict[str, set[str]] = {}
    for name, value in definitions.items():
        own = [str(symbol) for symbol in value.expr.free_symbols]
        letters[str(name)] = {letter for part in own for letter in letters.get(part, (part,))}
    return letters


def _form_of(formula: Any) -> Form | None:
    return formula if isinstance(formula, Form) else formula.form if isinstance(formula, Formula) else None


def _expr_of(formula: Any) -> sp.Basic:
    return formula.expr if isinstance(formula, Formula) else formula
