"""What a statement rests on though its notation does not show it: the laws behind F and AUC, and declared symbols."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import sympy as sp

from symreject.formula.populations import Component, Contaminated, Population, Variate
from symreject.formula.reading import Formula, declarations
from symreject.formula.trees import all_of, relation, substitute, subterms
from symreject.laws.events import Roc, Slope

if TYPE_CHECKING:
    from symreject.typesetting.typesetter import Typesetter

# A subject and what is said of it. The strings are LaTeX, and the rest are formulas to typeset.
Sentence = tuple[str | sp.Basic, ...]
# Their parts are not printed where they stand.
HIDING = (Population, Roc, Slope)

_SIGNS = {"positive": ">", "negative": "<", "nonnegative": ">=", "nonpositive": "<=", "nonzero": "!="}
_KINDS = {"prime": "prime", "even": "even", "odd": "odd", "integer": "an integer"}
_KINDS |= {"rational": "rational", "irrational": "irrational"}


class Setting:
    """All that the `written` formulas assume. Its `formulas` must be among those of the typesetter that prints it."""

    def __init__(self, written: Sequence[Formula], given: Sequence[Formula]) -> None:
        inherited = [fact for formula in written for fact in formula.assumptions]
        signs, self._kinds = _declared([*written, *given])
        self._given = [*given, *inherited, *signs]
        self._laws = _laws_in([formula.expr for formula in written])
        mentioned = (part for sentence in (*self._kinds, *self._laws) for part in sentence)
        self.formulas = [*self._given, *(part for part in mentioned if not isinstance(part, str))]

    def assumptions(self, typeset: "Typesetter") -> list[str]:
        """Those that were given, those that the formulas brought along, and the declarations of their names."""
        return [*typeset.conditions(self._given), *(" ".join(_halves(kind, typeset)) for kind in self._kinds)]

    def laws(self, typeset: "Typesetter") -> list[tuple[str, str]]:
        """The name of each law, with the rest of its sentence."""
        return [_halves(law, typeset) for law in self._laws]


def _halves(sentence: Sentence, typeset: "Typesetter") -> tuple[str, str]:
    subject, *rest = (part if isinstance(part, str) else typeset(part) for part in sentence)
    return subject, "".join(rest).strip()


def _declared(formulas: Sequence[Formula]) -> tuple[list[sp.Basic], list[Sentence]]:
    """What the names are declared to be: comparisons such as s > 0, and the rest."""
    comparisons: list[sp.Basic] = []
    sentences: list[Sentence] = []
    for name, value in _values_by_name(formulas):
        sign, kind = _first_true(value, _SIGNS), _KINDS.get(_first_true(value, _KINDS))
        if sign and value.is_Symbol:
            comparisons.append(relation(value, _SIGNS[sign]))
        if words := " and ".join(filter(None, [sign * (not value.is_Symbol), kind])):
            sentences.append((value if value.is_Symbol else sp.Symbol(name), rf"\text{{ is {words}}}"))
    return comparisons, sentences


def _values_by_name(formulas: Sequence[Formula]) -> Iterator[tuple[str, sp.Expr]]:
    """Each free symbol, and a value of each function and each list of data."""
    exprs = [formula.expr for formula in formulas]
    free = {symbol for expr in exprs for symbol in expr.free_symbols}
    bound = {node for node in subterms(*exprs) if node.is_Symbol} - free
    names = {found.name: found for formula in formulas for found in formula.named} | declarations(exprs)
    for name, found in sorted(names.items()):
        if isinstance(found, sp.FunctionClass):
            yield name, found(sp.Dummy())
        elif isinstance(found, sp.IndexedBase):
            yield name, sp.Indexed(found, *(sp.S.One for _ in found.shape or [1]))
        elif isinstance(found, sp.Symbol) and found not in bound:
            yield name, found


def _first_true(node: sp.Basic, facts: dict[str, str]) -> str:
    return next((fact for fact in facts if getattr(node, f"is_{fact}")), "")


def _laws_in(exprs: Sequence[sp.Basic]) -> list[Sentence]:
    """The laws that the expressions print only as F, ROC or TPR."""
    return list(dict.fromkeys(sentence for node in subterms(*exprs) for sentence in _hidden_in(node)))


def _hidden_in(node: sp.Basic) -> Iterator[Sentence]:
    if isinstance(node, Population):
        yield from _mixture(node.args)
    elif isinstance(node, Contaminated):
        point = node.point[0] if len(node.point) == 1 else sp.Tuple(*node.point)
        for group, share in node.shares.items():
            chance = () if share == 1 else (_text("with probability"), share)
            yield point, _text("is from group"), str(group), *chance
    elif isinstance(node, Roc):
        for group, density in enumerate(node.parts, 1):
            yield rf"\text{{group {group}}}", *_density(density, sp.true, is_discrete=len(node.args) > 4)
    elif isinstance(node, Slope):
        for name, rate in zip(("TPR", "FPR"), node.parts, strict=True):
            yield rf"\operatorname{{{name}}}", "= ", substitute(rate, {node.variable: node.point})


def _mixture(parts: Sequence[Component]) -> Iterator[Sentence]:
    if len(parts) == 1:
        yield from _component("F", parts[0])
    elif parts:
        sizes, seen = Counter(part.group for part in parts), Counter[int]()
        terms: list[str | sp.Basic] = []
        sentences: list[Sentence] = []
        for part in parts:
            seen[part.group] += 1
            indices = [part.group] * bool(part.group) + [seen[part.group]] * (sizes[part.group] > 1 or not part.group)
            name = f"F_{{{','.join(map(str, indices))}}}"
            weight = (r"\left(", part.weight, r"\right)") if part.weight.is_Add else (part.weight,)
            terms += [" + " if terms else "= ", *weight, rf" \, {name}"]
            sentences += _component(name + rf" \text{{ (group {part.group})}}" * bool(part.group), part)
        yield from [("F", *terms), *sentences]


def _component(name: str, part: Component) -> Iterator[Sentence]:
    variables, coordinates = part.coordinates.variables, part.coordinates.expr
    if len(variables) == 1 and tuple(coordinates) == variables:
        yield name, *_variate(part.variates[0], variables[0])
        return
    observed = coordinates[0] if len(coordinates) == 1 else coordinates
    if not variables:
        yield name, _text("is the point mass at"), observed
        return
    sentence: Sentence = name, _text("is the law of"), observed
    for place, (variable, variate) in enumerate(zip(variables, part.variates, strict=True)):
        sentence += _text("and, independently," if place else "if"), variable, *_variate(variate, variable)
    yield sentence


def _variate(variate: Variate, point: sp.Symbol) -> Sentence:
    above, below = (">=", "<=") if variate.is_discrete else (">", "<")
    ends = (above, variate.lower), (below, variate.upper)
    support = all_of(*(relation(point, sign, end) for sign, end in ends if not end.is_infinite))
    formula = substitute(variate.density.expr, {variate.density.variables[0]: point})
    return _density(formula, support, is_discrete=variate.is_discrete)


def _density(formula: sp.Expr, support: sp.Basic, *, is_discrete: bool) -> Sentence:
    if isinstance(formula, sp.Piecewise) and [tuple(case) for case in formula.args[1:]] == [(0, sp.true)]:
        formula, support = formula.args[0].expr, all_of(support, formula.args[0].cond)
    where = () if support is sp.true else (_text("for"), support)
    return _text("has the mass function" if is_discrete else "has the density"), formula, *where


def _text(words: str) -> str:
    return rf" \text{{ {words} }} "
