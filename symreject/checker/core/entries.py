"""Hypotheses about every entry of data, and what they say of the entries at hand."""

from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.ring import Ratio
from symreject.checker.core.rule import Unproved
from symreject.checker.core.variables import unused_indices
from symreject.formula.domains import domain
from symreject.formula.expectation import Moment, is_random_name
from symreject.formula.indexed import Always, as_always, entries
from symreject.formula.trees import build, negation, substitute

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

_MOST_INSTANCES = 64


def is_known(statement: sp.Basic, context: "Context") -> bool:
    """A quick test, which also draws on what is assumed of every entry."""
    if statement is sp.true or statement in context.hypotheses:
        return True
    known = with_instances(context, statement)
    return known.algebra.decides(known.reduce(statement))


def _assignments(node: Always, subscripts: Iterable[sp.Expr]) -> Iterator[dict[sp.Symbol, sp.Expr]]:
    choices = product(dict.fromkeys(subscripts), repeat=len(node.indices))
    return (dict(zip(node.indices, choice, strict=True)) for choice in islice(choices, _MOST_INSTANCES))


def with_instances(context: "Context", *terms: sp.Basic, subscripts: Iterable[sp.Expr] = ()) -> "Context":
    """The context with its hypotheses about all entries restated for those in the terms, which are defined."""
    general = [node for node in map(as_always, context.hypotheses) if node is not None and node.indices]
    if not general:
        return context
    subscripts = [*subscripts, *(s for term in terms for entry in entries(term) for s in entry.indices)]
    names = {atom.base for term in terms for atom in term.atoms(sp.Indexed)}
    found = []
    for node in general:
        is_relevant = not node.has(sp.Indexed) or node.has(*names)
        if is_relevant and _as_definition(node, context) is None:
            for assignment in _assignments(node, subscripts):
                guard, statement = (substitute(part, assignment) for part in node.parts)
                found += [statement] if statement not in context.hypotheses and context.algebra.decides(guard) else []
    nested = list(filter(_calls_for_instances, found))
    plain = context.assuming(*(statement for statement in found if statement not in nested))
    return plain.with_only([*plain.hypotheses, *nested])


def _calls_for_instances(statement: sp.Basic) -> bool:
    """Whether working it out would draw on the same hypotheses again, as a sum or a moment of fixed data does."""
    averaged = sp.Tuple(*statement.atoms(Moment)).atoms(sp.Indexed)
    return statement.has(sp.Sum, sp.Product, Always) or not all(map(is_random_name, averaged))


def reduce(node: Always, context: "Context") -> sp.Expr:
    """1, if the statement can be shown for arbitrary indices."""
    fresh = dict(zip(node.indices, unused_indices(context, node), strict=False))
    guard, statement = (substitute(part, fresh) for part in node.parts)
    if sp.Eq(node, 1, evaluate=False) not in context.hypotheses:
        inside = with_instances(context.assuming(guard), statement, subscripts=fresh.values())
        if not all(is_known(need, inside) for need in (*domain(statement), statement)):
            raise Unproved("a statement is not known of every entry")
    return sp.S.One


def _as_definition(node: Always, context: "Context") -> tuple[sp.Expr, sp.Expr] | None:
    """An equation for all indices, solved for its most intricate entry or moment."""
    statement, bare = node.parts[1], context.with_only(())
    if not isinstance(statement, sp.Eq) or statement.has(Always, sp.floor):
        return None

    def solved() -> tuple[sp.Expr, sp.Expr] | None:
        gap = bare.algebra(bare.reduce(statement.lhs - statement.rhs))
        for atom in sorted(gap.atoms, key=lambda a: (a.expr.has(Moment), sp.default_sort_key(a.expr)), reverse=True):
            slope = bare.algebra.coefficient(gap, atom)
            is_general = isinstance(atom.expr, Moment | sp.Indexed) and atom.expr.free_symbols >= {*node.indices}
            if is_general and slope is not None and (slope := slope / Ratio(gap.ring, gap.bottom)).constant:
                return atom.expr, (gap.ring.value(atom) - gap / slope).expression()
        return None

    return bare.remembered(("definition", node), solved)


def by_definitions(target: sp.Expr, context: "Context") -> sp.Expr:
    """An entry or a moment, replaced by what an equation for all indices makes it."""
    for hypothesis in context.hypotheses:
        node = as_always(hypothesis)
        definition = _as_definition(node, context) if node is not None and node.indices else None
        if node is None or definition is None:
            continue
        for assignment in _assignments(node, (s for entry in entries(target) for s in entry.indices)):
            guard = substitute(node.parts[0], assignment)
            if substitute(definition[0], assignment) == target and not context.algebra.decides(negation(guard)):
                # Each equation is used once on the way down, so this ends.
                others = context.with_only(h for h in context.hypotheses if h != hypothesis).assuming(guard)
                value = others.reduce(with_definitions(substitute(definition[1], assignment), others))
                return (
                    value if context.algebra.decides(guard) else build(sp.Piecewise, (value, guard), (target, sp.true))
                )
    return target


def with_definitions(expr: sp.Expr, context: "Context") -> sp.Expr:
    """`by_definitions` applied to each entry."""
    if not any(map(as_always, context.hypotheses)):
        return expr
    values = {entry: by_definitions(entry, context) for entry in set(entries(expr))}
    return substitute(expr, {entry: value for entry, value in values.items() if value != entry})


def worked_out(term: sp.Expr, context: "Context") -> tuple[sp.Expr, list[sp.Basic], "Context"]:
    """The term worked out, what it needs that is not known to hold, and the context in which that holds too."""
    needs = []
    # Working out the inner operators may bring more of the domain to light.
    for _ in range(2):
        for need in domain(term):
            known = is_known(need, context)
            # A need may be known only because it was assumed, so it is also looked at by itself.
            if (context.with_only(()).algebra.clause(need) is False) if known else is_known(negation(need), context):
                return sp.nan, [sp.false], context
            if not known:
                needs.append(context.reduce(need))
                context = context.assuming(need)
        while isinstance(term, sp.Piecewise) and len(term.args) == 1:
            term = term.args[0].expr
        term = context.reduce(with_definitions(term, context))
    return term, needs, context
