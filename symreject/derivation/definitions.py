"""Named parts of a derivation, and writing them out."""

from collections.abc import Mapping
from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.checker.core.signs import declared_comparisons
from symreject.errors import InputError
from symreject.formula.abstract import Abstract, instantiate
from symreject.formula.domains import domain
from symreject.formula.reading import Formula
from symreject.formula.trees import substitute, subterms


def _mentions(expr: sp.Basic, name: sp.Expr) -> bool:
    if name.is_Symbol:
        return name in expr.free_symbols
    return any(isinstance(node, Abstract | AppliedUndef) and node.name == name.name for node in subterms(expr))


def check_definitions(definitions: list[tuple[Formula, Formula]]) -> None:
    """Each name is a symbol or a function of symbols, is defined once, and uses only the names before it."""
    for position, (name, meaning) in enumerate(definitions):
        is_function = isinstance(name.expr, AppliedUndef) and all(arg.is_Symbol for arg in name.expr.args)
        if not (name.expr.is_Symbol or is_function):
            raise InputError(f"a definition names a symbol, or a function such as f(x), not {name}")
        if any(earlier.expr.name == name.expr.name for earlier, _ in definitions[:position]):
            raise InputError(f"{name} is defined twice")
        for later, _ in definitions[position:]:
            if _mentions(meaning.expr, later.expr):
                raise InputError(f"the definition of {name} uses {later}, which must be defined before it")


def unfolded(formula: Formula, definitions: Mapping[sp.Expr, Formula]) -> Formula:
    """The formula with each name replaced by its meaning, and defined only where those are."""
    parts = [formula.expr, *formula.domain]
    for name, meaning in reversed(list(definitions.items())):
        if not any(_mentions(part, name) for part in parts):
            continue
        if name.is_Symbol:
            # What SymPy has simplified on the strength of the name's declaration must be true of its meaning.
            parts += [*declared_comparisons(name), *(n for n in meaning.domain if n not in domain(meaning.expr))]
            parts = [substitute(part, {name: meaning.expr}, capture=True) for part in parts]
        else:
            parts = [instantiate(part, {name.name: sp.Lambda(name.args, meaning.expr)}) for part in parts]
    if parts[0] is formula.expr:
        return formula
    needs = dict.fromkeys(need for need in (*parts[1:], *domain(parts[0])) if need is not sp.true)
    return replace(formula, expr=parts[0], domain=tuple(needs), form=None, text=None)
