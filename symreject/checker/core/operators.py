"""Working out derivatives, integrals, sums and the other operators, each by the module that knows it.

Such a module has `reduce(node, context)`. Its result equals the node wherever the node is defined and is
undefined elsewhere, or it raises `Unproved`. Operator nodes that it leaves in its result are taken as they are,
so it must have established or stated that they exist. It may also have `facts(node, context)`: statements that
hold wherever a node that stays is defined.
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from symreject.checker.core.rule import Unproved
from symreject.checker.core.variables import free
from symreject.formula.abstract import as_abstract
from symreject.formula.domains import OPERATORS, domain
from symreject.formula.expectation import Moment
from symreject.formula.indexed import Always
from symreject.formula.nodes import Binder, Integral
from symreject.formula.populations import OfLaw
from symreject.formula.rare import IN_COMMON_TERMS
from symreject.formula.trees import all_of, build, map_children, negation

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

_MODULES = {
    sp.Derivative: "derivatives",
    sp.Subs: "derivatives",
    Integral: "integrals",
    Binder: "implicit",
    sp.Limit: "limits",
    sp.Sum: "sums",
    sp.Product: "sums",
    Moment: "moments",
    Always: "entries",
}


def _module(node: sp.Basic) -> ModuleType | None:
    name = next((name for kind, name in _MODULES.items() if isinstance(node, kind)), None)
    if isinstance(node, sp.Derivative) and any(isinstance(v, sp.Indexed) for v, _ in node.variable_count):
        name = "sums"
    if name is None and any(arg.is_Matrix for arg in node.args):
        name = "matrices"
    return import_module(f"{__package__}.{name}") if name else None


@lru_cache(maxsize=16384)
def needs_work(expr: sp.Basic) -> bool:
    return (
        isinstance(expr, (*_MODULES, *IN_COMMON_TERMS, AppliedUndef))
        or expr.is_Matrix
        or any(map(needs_work, expr.args))
    )


def reduce(expr: sp.Basic, context: "Context") -> sp.Basic:
    """The work of `Context.reduce`."""
    if isinstance(expr, sp.Piecewise):
        return _in_each_case(expr, context)
    if expr.func in IN_COMMON_TERMS:
        return context.reduce(IN_COMMON_TERMS[expr.func](*expr.args))
    module = _module(expr)
    if module is None:
        return as_abstract(map_children(expr, context.reduce))
    # Only hypotheses about the node's own symbols are likely to help, so a failure is not repeated for others.
    relevant = frozenset(h for h in context.hypotheses if free(h) & free(expr) or h.has(Moment))
    if (expr, relevant) not in context.session.irreducible:
        try:
            with context.attempt():
                return module.reduce(expr, context)
        except Unproved:
            context.session.irreducible.add((expr, relevant))
    # The rule for an influence function proves or states all that its derivative needs.
    if isinstance(expr, OPERATORS) or (isinstance(expr, sp.Subs) and not expr.has(OfLaw)):
        context.session.ledger.append(expr)
    return expr


def _in_each_case(node: sp.Piecewise, context: "Context") -> sp.Expr:
    cases: list[tuple[sp.Expr, sp.Basic]] = []
    for value, condition in node.args:
        test = context.reduce(condition)
        if context.algebra.decides(test):
            return build(sp.Piecewise, *cases, (context.reduce(value), sp.true))
        if not context.algebra.decides(negation(test)):
            cases.append((context.assuming(*domain(test), test).reduce(value), test))
            context = context.assuming(negation(test))
    return build(sp.Piecewise, *cases)


def facts(comparison: Relational, context: "Context") -> Iterator[sp.Basic]:
    """What is known of the operator nodes that must have values if the comparison has."""
    waiting, seen = list(comparison.args), set()
    while waiting:
        node = waiting.pop()
        if node in seen or not needs_work(node) or isinstance(node, sp.Piecewise):
            continue
        seen.add(node)
        module = _module(node)
        if module is None:
            waiting += node.args
        elif hasattr(module, "facts"):
            yield context.remembered(("facts", node), partial(_facts_of, module, node, context))


def _facts_of(module: ModuleType, node: sp.Expr, context: "Context") -> sp.Basic:
    return all_of(*module.facts(node, context))
