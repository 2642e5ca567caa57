"""Values that depend on the signs of parameters, worked out case by case."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.rule import Unproved
from symreject.formula.domains import domain, restricted
from symreject.formula.nodes import Binder
from symreject.formula.trees import all_of, build, negation, relation, shown

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

INFINITE = (sp.oo, -sp.oo)
_MOST_SPLITS = 24


class Doubt(Unproved):
    """The argument depends on a statement about parameters that the hypotheses leave open."""

    def __init__(self, statement: sp.Basic) -> None:
        super().__init__(f"it depends on whether {shown(statement)}")
        self.statement = statement


class Nonexistent(Unproved):
    """The limit or integral has no value anywhere under the hypotheses."""


@contextmanager
def auxiliary() -> Iterator[None]:
    """For work on something else than the node itself, whose lack of a value says nothing of the node."""
    try:
        yield
    except Nonexistent as error:
        raise Unproved(str(error)) from None


def holds(context: "Context", statement: sp.Basic) -> bool:
    """Whether it is true throughout or false throughout. Raises `Doubt` otherwise."""
    for answer, reading in ((True, statement), (False, negation(statement))):
        if reading is sp.true or reading in context.hypotheses or context.algebra.decides(reading):
            return answer
    raise Doubt(statement)


def sign_of(context: "Context", value: sp.Expr) -> int:
    if value.is_Rational:
        return (value.p > 0) - (value.p < 0)
    return 1 if holds(context, relation(value, ">")) else -int(holds(context, relation(value, "<")))


def ordered(left: sp.Expr, sign: str, right: sp.Expr) -> sp.Basic:
    """A comparison of two values, each of which is either finite or plainly ∞ or −∞."""
    ranks = [(side is sp.oo) - (side is -sp.oo) for side in (left, right)]
    return relation(ranks[0], sign, ranks[1]) if any(ranks) else relation(left, sign, right)


def may_be_infinite(expr: sp.Basic) -> bool:
    finite = isinstance(expr, Binder | sp.Sum | sp.Product)
    return expr in INFINITE or isinstance(expr, sp.Limit) or (not finite and any(map(may_be_infinite, expr.args)))


def agree(context: "Context", left: sp.Expr, right: sp.Expr) -> bool:
    """Whether two values, finite or not, are the same wherever both are defined."""
    return left == right or (sp.nan not in (left, right) and context.algebra.decides(ordered(left, "==", right)))


def adds_to(whole: sp.Expr, part: sp.Expr, context: "Context") -> bool:
    """Whether the part keeps one sign, and the whole lies beyond it on that side."""
    orders = (all_of(relation(part, sign), relation(whole, sign, part)) for sign in (">=", "<="))
    return any(map(context.algebra.decides, orders))


def _narrowed(context: "Context", test: sp.Basic) -> "Context":
    """Where two weak inequalities leave only a tie, the normal form needs it as an equation."""
    case = context.assuming(test)
    is_tie = isinstance(test, sp.Le | sp.Ge) and case.algebra.decides(relation(test.lhs, "==", test.rhs))
    return case.assuming(relation(test.lhs, "==", test.rhs)) if is_tie else case


def by_cases(node: sp.Expr, context: "Context", work: Callable[["Context"], sp.Expr]) -> sp.Expr:
    """The node's value from `work`, which may raise `Doubt`. In a case where that fails, the node stays."""
    splits = iter(range(_MOST_SPLITS))

    def value(case: "Context") -> sp.Expr:
        try:
            with case.attempt():
                return work(case)
        except Nonexistent:
            return sp.nan
        except Doubt as doubt:
            if next(splits, None) is None or not all(map(case.proves, domain(doubt.statement))):
                raise Unproved("there are too many cases") from None
            return split(case, doubt.statement)

    def split(case: "Context", statement: sp.Basic) -> sp.Expr:
        found = []
        for test in (statement, negation(statement)):
            try:
                found.append((value(_narrowed(case, test)), test))
            except Unproved:
                if case.proves(negation(test)):
                    return value(case.assuming(negation(test)))
        for (one, _), (other, test) in zip(found, found[::-1], strict=True) if len(found) == 2 else ():
            there, both = _narrowed(case, test), domain(one) + domain(other)
            if one == other or (all(map(there.algebra.decides, both)) and agree(there, one, other)):
                return one
        existing = [pair for pair in found if pair[0] is not sp.nan]
        if len(found) == 2:
            return build(sp.Piecewise, *existing[:1], *((other, sp.true) for other, _ in existing[1:]))
        if not existing:
            raise Unproved("no case could be worked out")
        case.session.ledger.append(node)
        return build(sp.Piecewise, *existing, (node, sp.true))

    needs = [need for need in domain(node) if need not in context.hypotheses and not context.algebra.decides(need)]
    return restricted(value(context.assuming(*needs)), needs)
