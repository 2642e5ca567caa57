"""Using an earlier theorem: its assumptions must hold here, and its operators must have values."""

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.context import Context
from symreject.checker.core.implicit import require_crossing
from symreject.checker.core.rule import Condition, Unproved
from symreject.checker.core.signs import DECLARED_SIGNS, declared_comparisons
from symreject.checker.core.smoothness import is_concrete
from symreject.formula.domains import domain
from symreject.formula.expectation import Expectation, Moment, random_variables
from symreject.formula.nodes import Binder, Indicator, Integral, Root
from symreject.formula.records import is_integer
from symreject.formula.trees import all_of, shown, substitute, subterms

if TYPE_CHECKING:
    from symreject.checker.core.theorem import Theorem

_LONGEST_SHOWN = 20  # subexpressions
_TRANSFERABLE = {"real", "integer", "commutative", *DECLARED_SIGNS}


def is_long(expr: sp.Basic) -> bool:
    return next(islice(subterms(expr), _LONGEST_SHOWN, None), None) is not None


def is_routine(need: sp.Basic) -> bool:
    return isinstance(need, sp.Eq) and need.lhs == need.rhs


def existence(node: sp.Expr) -> Condition | None:
    """The condition that an operator has a value, if that is in question."""
    if isinstance(node, sp.Sum | sp.Product) and not node.limits[-1].has(sp.oo, -sp.oo):
        return None
    if isinstance(node, Binder) and not isinstance(node, Integral):
        return None if is_concrete(node) or node.existence is None else Condition(*node.existence)
    if (is_concrete(node) and not node.free_symbols) or (
        isinstance(node, Expectation) and isinstance(node.args[0], Indicator)
    ):
        return None
    head = sp.Derivative if isinstance(node, sp.Subs) else node.func
    kind = {sp.Derivative: "differentiability", sp.Limit: "definedness"}.get(head, "integrability")
    return Condition(kind, f"each {head.__name__.lower()} in the claim exists" if is_long(node) else f"{node} exists")


def _require_a_value(statement: sp.Basic, context: Context, existing: Sequence[sp.Basic]) -> None:
    """The statement is defined, and so are its operators, given that the claim and its `existing` ones are."""
    ledger, claim = context.session.ledger, context.session.claim
    mark = len(ledger)
    reduced = context.reduce(statement)
    context.require_in_turn([*domain(statement), *domain(reduced)])
    # What the claim needs in one of its cases only is not known to exist in the others.
    certain = set(subterms(claim, closed=lambda node: isinstance(node, sp.Piecewise)))
    doubtful = {*subterms(reduced, closed=certain.__contains__)} & {*subterms(claim)} - certain
    for node in ledger.unsettled(mark):
        if node in existing and node not in doubtful:
            continue
        if isinstance(node, Root) and is_concrete(node) and node.free_symbols:
            require_crossing(node, context)
        condition = existence(node)
        if condition and is_concrete(node):
            raise Unproved(f"could not show that {node} exists")
        ledger += [condition] if condition else []


def meet_premises(theorem: "Theorem", instance: dict, context: Context, existing: Sequence[sp.Basic] = ()) -> sp.Basic:
    """The theorem's claim at `instance`, once its assumptions hold in the context and it is defined there."""
    problem = theorem.problem
    for symbol, value in instance.items():
        if not symbol._assumptions_orig.keys() <= _TRANSFERABLE:
            raise Unproved(f"cannot put a value in the place of {symbol}")
        is_averaged = random_variables(value) and sp.Tuple(problem.claim, *problem.assumptions).has(Moment)
        if value.is_Matrix or value.is_infinite or is_averaged:
            raise Unproved(f"{symbol} stands for a fixed number")
        # Once it is put in, SymPy may erase its domain: a² is x³ at a = x^(3/2).
        context.require_in_turn(domain(value))
        context.require(all_of(*(substitute(fact, instance) for fact in declared_comparisons(symbol))))
        context.require(is_integer(value) if symbol.is_integer else sp.true)
    claim = substitute(problem.claim, instance)
    for assumption in problem.assumptions:
        context.require(substitute(assumption, instance))
    context.require_in_turn(substitute(need, instance) for need in problem.domain if not is_routine(need))
    for statement in (claim, *(substitute(need, instance) for need in problem.domain if is_routine(need))):
        _require_a_value(statement, context, existing)
    for condition in theorem.conditions:
        if condition.kind != "definedness":
            statement = None if condition.statement is None else substitute(condition.statement, instance)
            context.state(
                condition.kind, shown(statement) if instance and statement is not None else condition.text, statement
            )
    context.session.ledger += theorem.rules
    return claim
