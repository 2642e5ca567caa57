"""Shorter ways to say the same thing: F(c) for the integral of f, and names for roots and repeated parts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import sympy as sp

from symreject.formula.abstract import Abstract, abstract
from symreject.formula.nodes import Binder, Integral, Root
from symreject.formula.reading import Formula
from symreject.formula.solution import Solution
from symreject.formula.trees import comparisons, relation, substitute
from symreject.laws.events import OverEvent
from symreject.typesetting.arithmetic import is_subtracted, rebuilt, times
from symreject.typesetting.dispatch import by_class
from symreject.typesetting.order import alphabetical, is_observation
from symreject.typesetting.setting import HIDING
from symreject.typesetting.survey import Survey

# Sizes count letters, numbers and function names.
LARGE_FORMULA = 45
_LARGE_PART = 10
_PART_NAMES = "ABDGHJKLMQSUVW"
_binds = by_class((Binder, True), (object, False))


@dataclass(frozen=True)
class Part:
    """Names that were brought in, for the sentence: `names` `verb` `formulas` with `bounds`."""

    names: tuple[sp.Expr, ...]
    verb: Literal["equal", "solve", "minimise"]
    formulas: tuple[sp.Basic, ...]
    bounds: tuple[sp.Basic, ...] = ()


def has_parts(survey: Survey) -> bool:
    """Whether there may be something to name."""
    return survey.largest > LARGE_FORMULA or any(map(_binds, survey.heads))


class Folder:
    """Replaces parts of the surveyed expressions by names, and keeps the list of what they stand for.

    A root among the `definitions` keeps the name that the author gave it.
    """

    def __init__(self, survey: Survey, definitions: Mapping[sp.Symbol, Formula]) -> None:
        self.survey = survey
        self.chosen = {value.expr: name for name, value in reversed([*definitions.items()])}
        self._is_large = survey.largest > LARGE_FORMULA
        self._has_binders = any(map(_binds, survey.heads))
        self.parts: list[Part] = []
        # Each distribution function that was used, beside its integral.
        self.distributions: dict[str, Part] = {}
        self._done: dict[sp.Basic, sp.Basic] = {}
        self._named: dict[sp.Basic, sp.Expr] = {}

    def folded(self, expr: sp.Basic) -> sp.Basic:
        return self._visit(expr, is_whole=True)

    def sentences(self, *, distributions: bool) -> list[Part]:
        """What the names that were brought in so far stand for."""
        return [*self.parts, *(self.distributions.values() if distributions else ())]

    def _visit(self, node: sp.Basic, *, is_whole: bool = False) -> sp.Basic:
        if not node.args:
            return node
        term = self.survey.term(node)
        if (term.size < _LARGE_PART and not self._has_binders) or isinstance(node, HIDING):
            return node
        if isinstance(node, Solution) and node not in self._named:
            self._name_solution(node)
        if isinstance(node, OverEvent) and node not in self._done:
            self._name_sides(node)
        if node not in self._named and node not in self._done:
            is_shared = self._is_large and not is_whole and term.uses > 1
            short = self._shortened(rebuilt(node, self._visit))
            self._done[node] = short
            if isinstance(short, Root):
                self._name_root(node, short)
            elif is_shared and _is_quantity(short) and self.survey.size(short) >= _LARGE_PART:
                self._name_part(node, short)
        return self._named[node] if node in self._named else self._done[node]

    def _name_part(self, node: sp.Expr, short: sp.Expr) -> None:
        """A minus sign stays outside the name, where it shows."""
        name = self._name_for(node, short, _PART_NAMES)
        keeps_sign = is_subtracted(short) and node not in self.chosen
        self._named[node] = times(sp.S.NegativeOne, name) if keeps_sign else name
        self.parts.append(Part((name,), "equal", (times(sp.S.NegativeOne, short) if keeps_sign else short,)))

    def _name_for(self, part: sp.Expr, short: sp.Expr, wishes: Sequence[str]) -> sp.Expr:
        """A name shows the bound variables that its part depends on."""
        if part in self.chosen:
            return self.chosen[part]
        bound = self.survey.bound and short.free_symbols & self.survey.bound
        arguments = sorted(bound, key=lambda symbol: alphabetical(self.survey.term(symbol)))
        name = self.survey.fresh(*wishes)
        return abstract(name, *arguments) if arguments else sp.Symbol(name, real=True)

    def _name_sides(self, node: OverEvent) -> None:
        """An event is printed in a subscript, where there is no room for the formula of a posterior."""
        for side in (side for comparison in comparisons(node.event) for side in comparison.args):
            if side not in self._named and self.survey.size(side) >= _LARGE_PART:
                short = self._visit(side, is_whole=True)
                if side not in self._named:
                    varies = side.has(*node.bound_symbols)
                    self._named[side] = self._name_for(side, short, "prs" if varies else "c")
                    self.parts.append(Part((self._named[side],), "equal", (short,)))

    def _name_root(self, node: Root, short: Root) -> None:
        name = self._named[node] = self._name_for(node, short, _wishes_for(short.variable))
        ends = ((short.lower, name), (name, short.upper))
        bounds = tuple(relation(low, "<", high) for low, high in ends if not (low.is_infinite or high.is_infinite))
        self.parts.append(Part((name,), "solve", (sp.Eq(short.at(name), 0, evaluate=False),), bounds))

    def _name_solution(self, node: Solution) -> None:
        names = {}
        for sibling, unknown in zip(node.siblings, node.unknowns, strict=True):
            names[unknown] = self._named[sibling] = self._name_for(sibling, node, _wishes_for(unknown))
        goal, region = (self.folded(substitute(part, names)) for part in (node.goal, node.region))
        formulas = (goal,) if node.minimises else tuple(sp.Eq(side, 0, evaluate=False) for side in goal)
        self.parts.append(Part(tuple(names.values()), "minimise" if node.minimises else "solve", formulas, (region,)))

    def _shortened(self, node: sp.Basic) -> sp.Basic:
        """The integral of a density, in its distribution function."""
        density = node.body if isinstance(node, Integral) else None
        if not isinstance(density, Abstract) or density != abstract(density.name, node.variable, kind="density"):
            return node
        name = density.name[:1].upper() + density.name[1:]
        if name in self.survey.functions or (node.lower.is_infinite and node.upper.is_infinite):
            return node

        def up_to(end: sp.Expr) -> sp.Expr:
            return sp.Integer(end is sp.oo) if end.is_infinite else abstract(name, end, kind="distribution")

        if name not in self.distributions:
            point, variable = sp.Symbol("t", real=True), sp.Dummy("y", real=True)
            self.distributions[name] = Part(
                (up_to(point),), "equal", (Integral(node.at(variable), variable, -sp.oo, point),)
            )
        return up_to(node.upper) - up_to(node.lower)


def _wishes_for(unknown: sp.Symbol) -> list[str]:
    """The root of an equation in t is t or t*. One in x, or in a nameless variable, is a cut c."""
    if is_observation(unknown.name) or unknown.name.startswith("Dummy_"):
        return ["c"]
    return [unknown.name, f"{unknown.name}_star"]


def _is_quantity(node: sp.Basic) -> bool:
    return isinstance(node, sp.Expr) and node.is_commutative and not isinstance(node, sp.Lambda)
