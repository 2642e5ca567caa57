"""Proposing rules for the core to try. Nothing here is trusted."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any

import sympy as sp

from symreject.checker.core.context import Context
from symreject.checker.core.rule import Rule
from symreject.checker.core.session import Session
from symreject.formula.meaning import is_statement
from symreject.formula.nodes import Integral
from symreject.formula.reading import as_list, read_all, statements

# Each module has `propose(context, target)`, and is imported when it is first needed.
_FOR_OPERATORS: dict[type, str] = {sp.Sum: "sum_search", Integral: "integration.search"}
_FOR_GOALS = ["average_search", "matrix_search", "integration.signs", "inequality_search"]


def advise(context: Context, target: sp.Basic) -> Iterator[Rule]:
    """Rules that may establish a goal, or work out an operator node."""
    modules = _FOR_GOALS if is_statement(target) else [m for k, m in _FOR_OPERATORS.items() if isinstance(target, k)]
    for module in modules:
        yield from import_module(f"{__package__}.{module}").propose(context, target)


def context_for(assumptions: Iterable[Any] = ()) -> Context:
    """A context with the search attached, for questions about signs and normal forms."""
    return Context((), Session(advise)).assuming(*statements(read_all(as_list(assumptions)), "an assumption"))
