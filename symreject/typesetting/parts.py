"""Shorter ways to say the same thing: Φ for erf, F(c) for the integral of f, and names for roots and repeated parts."""

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from symreject.formula.abstract import Abstract, abstract
from symreject.formula.nodes import Integral, Root
from symreject.formula.records import RECORDS
from symreject.formula.special import Phi, PhiInv
from symreject.formula.trees import map_children, relation, transform
from symreject.typesetting.order import alphabetical
from symreject.typesetting.survey import Survey

# Sizes count letters, numbers and function names.
LARGE_FORMULA = 45
_LARGE_PART = 7
_PART_NAMES = "ABDGHJKLMQSUVW"
_ERROR_FUNCTIONS = (sp.erf, sp.erfc, sp.erfinv, sp.erfcinv)
_ROOT_TWO = sp.sqrt(2)


@dataclass(frozen=True)
class Part:
    """Names that were brought in. Either each is defined by its value, or together they solve the equations."""

    names: tuple[sp.Expr, ...]
    value: sp.Expr | None = None
    equations: tuple[sp.Basic, ...] = ()
    bounds: tuple[sp.Basic, ...] = ()


def in_normal_terms(exprs: Sequence[sp.Basic], survey: Survey) -> list[sp.Basic]:
    """With Φ for the error functions that stand for it. Beside Φ itself they stay, as that may be the point."""
    if survey.heads.isdisjoint(_ERROR_FUNCTIONS) or not survey.heads.isdisjoint((Phi, PhiInv)):
        return list(exprs)
    return [transform(expr, _with_phi) for expr in exprs]


def _with_phi(node: sp.Basic) -> sp.Basic:
    if isinstance(node, sp.erf | sp.erfc):
        standardised = sp.Add(*(_ROOT_TWO * term for term in sp.Add.make_args(node.args[0])))
        if node.args[0].has(_ROOT_TWO) and not standardised.has(_ROOT_TWO):
            return 2 * Phi(standardised) - 1 if isinstance(node, sp.erf) else 2 * Phi(-standardised)
    elif node.is_Mul and _ROOT_TWO in node.args and node.has(sp.erfinv, sp.erfcinv):
        return sp.Mul(*(_meaning(f) if isinstance(f, sp.erfinv | sp.erfcinv) else f for f in node.args))
    elif node.is_Add and node.has(Phi):
        return min(node, sp.expand_mul(node, deep=False), key=sp.count_ops)
    return node


def _meaning(call: sp.Expr) -> sp.Expr:
    meaning = RECORDS[call.func].meaning
    return meaning(*call.args) if meaning else call


class Folder:
    """Replaces parts of the surveyed expressions by names, and keeps the list of what they stand for."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.parts: list[Part] = []
        # Each distribution function that was used, beside its integral.
        self.distributions: dict[str, Part] = {}
        self._done: dict[tuple[sp.Basic, bool], sp.Basic] = {}
        self._named: dict[sp.Basic, sp.Expr] = {}
        self._crowded = sum(n > 1 and survey.size(node) >= _LARGE_PART for node, n in survey.uses.items()) > 10

    def folded(self, expr: sp.Basic) -> sp.Basic:
        is_large = self.survey.size(expr) > LARGE_FORMULA
        if not is_large and self.survey.heads.isdisjoint((Integral, Root)):
            return expr
        return self._visit(expr, is_large, is_whole=True)

    def _visit(self, node: sp.Basic, is_large: bool, *, is_whole: bool = False) -> sp.Basic:
        if node in self._named:
            return self._named[node]
        if (node, is_large) not in self._done:
            is_shared = is_large and not is_whole and self.survey.uses[node] > 1
            short = self._shortened(map_children(node, lambda child: self._visit(child, is_large)))
            if isinstance(short, Root):
                short = self._named[node] = self._named_root(short)
            elif is_shared and _is_quantity(short) and self.survey.size(short) >= _LARGE_PART:
                name = self._name_for(short, *(["A_1"] if self._crowded else _PART_NAMES))
                self.parts.append(Part((name,), short))
                short = self._named[node] = name
            self._done[node, is_large] = short
        return self._done[node, is_large]

    def _name_for(self, part: sp.Expr, *wishes: str) -> sp.Expr:
        """A name shows the bound variables that its part depends on."""
        arguments = sorted(part.free_symbols & self.survey.bound, key=alphabetical)
        name = self.survey.fresh(*wishes)
        return abstract(name, *arguments) if arguments else sp.Symbol(name, real=True)

    def _named_root(self, root: Root) -> sp.Expr:
        letter = root.variable.name
        is_free = root.variable.is_Dummy and not letter.startswith("Dummy_") and letter not in "xyz"
        name = self._name_for(root, *[letter] * is_free, "c", "t_star")
        bounds = [relation(a, "<", b) for a, b in ((root.lower, name), (name, root.upper)) if not (a + b).is_infinite]
        self.parts.append(Part((name,), equations=(sp.Eq(root.at(name), 0, evaluate=False),), bounds=tuple(bounds)))
        return name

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
            self.distributions[name] = Part((up_to(point),), Integral(node.at(variable), variable, -sp.oo, point))
        return up_to(node.upper) - up_to(node.lower)


def _is_quantity(node: sp.Basic) -> bool:
    return isinstance(node, sp.Expr) and node.is_commutative and not isinstance(node, sp.Lambda)
