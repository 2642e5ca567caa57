"""Reading what a caller gives to a model, so that its names mean the model's own symbols."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

import sympy as sp

from symreject.checker.search import context_for
from symreject.errors import InputError, brief
from symreject.formula.reading import read_all
from symreject.formula.trees import relation, shown
from symreject.laws.numbers import truth

if TYPE_CHECKING:
    from symreject.models.model import Model


def read_for(model: "Model", *sources: Any) -> list[sp.Basic]:
    own = sorted(model.free_symbols | sp.Tuple(*model.assumptions).free_symbols, key=str)
    return [formula.expr for formula in read_all([*own, *sources])[len(own) :]]


def read_number(model: "Model", source: Any, name: str) -> sp.Expr:
    """A finite real number, or a formula for one."""
    (value,) = read_for(model, source)
    if not isinstance(value, sp.Expr) or value.is_Matrix or value.is_infinite or value.has(sp.nan, sp.zoo, sp.I):
        raise InputError(f"{name} must be a finite number or a formula, not {brief(source)}")
    return value


def read_share(
    model: "Model", source: Any, name: str, *, strictly: bool = False
) -> tuple[sp.Expr, tuple[sp.Basic, ...]]:
    """An argument that must lie between 0 and 1, with the assumptions that say so if it has symbols."""
    value = read_number(model, source, name)
    bounds = [relation(value, sign + ("" if strictly else "="), end) for sign, end in ((">", 0), ("<", 1))]
    if not value.free_symbols and not all(map(truth, bounds)):
        raise InputError(f"{name} must lie {'strictly ' * strictly}between 0 and 1, but is {brief(source)}")
    facts = tuple(bounds) if value.free_symbols else ()
    if value.free_symbols & sp.Tuple(*model.assumptions).free_symbols or False in map(_as_declared, facts):
        refuse_contradictions((*model.assumptions, *facts))
    return value, facts


def _as_declared(bound: sp.Basic) -> sp.Basic:
    return bound.func(*bound.args)


def group_index(model: "Model", group: Any, name: str = "group") -> int:
    """The place, counted from 0, of a group."""
    if isinstance(group, bool) or not isinstance(group, Integral) or not 1 <= int(group) <= len(model.laws):
        raise InputError(f"{name} is a number from 1 to {len(model.laws)}, not {brief(group)}")
    return int(group) - 1


def refuse_contradictions(facts: Sequence[sp.Basic]) -> None:
    if any(truth(fact) is False for fact in facts) or (facts and context_for(facts).algebra.decides(sp.false, "full")):
        raise InputError(f"the assumptions are false or contradict each other: {', '.join(map(shown, facts))}")


def names_in(model: "Model", *formulas: sp.Basic) -> frozenset[str]:
    return frozenset(map(str, model.free_symbols | sp.Tuple(*model.assumptions, *formulas).free_symbols))


def unused_symbol(name: str, taken: Iterable[str]) -> sp.Symbol:
    """A real symbol of this name, or of a name like it if that is taken."""
    names = set(taken)
    candidates = (name if number == 0 else f"{name}_{number - 1}" for number in range(len(names) + 1))
    return sp.Symbol(next(candidate for candidate in candidates if candidate not in names), real=True)
