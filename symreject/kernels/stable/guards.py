"""Tests that make a result NaN: outside the assumptions, outside the domain, or for a NaN argument."""

from collections.abc import Iterable, Sequence

import sympy as sp
from sympy.core.relational import Relational

from symreject.formula.domains import domain
from symreject.formula.trees import all_of, any_of, build, relation
from symreject.kernels.graph import (
    BRANCHES,
    NAN,
    TESTS,
    Node,
    call,
    every,
    fallback,
    is_finite,
    is_rescue,
    ordered,
    rebuilt,
    select,
    some,
)
from symreject.kernels.lowering import is_algebraic

# Priors such as 0.1, 0.2 and 0.7 do not add up to exactly 1 in doubles.
_EQUALITY_TOLERANCE = sp.Rational(1, 10**12)
_TOTAL_ERROR = 1e-15


def is_equation(statement: sp.Basic) -> bool:
    """Whether it equates two quantities, other than to say that one is whole."""
    return isinstance(statement, sp.Eq) and not statement.has(sp.floor)


def within_rounding(statement: sp.Basic) -> sp.Basic:
    """An assumption, with an equation allowed to miss by rounding."""
    if not is_equation(statement):
        return statement
    size = sum(sp.Abs(term, evaluate=False) for side in statement.args for term in sp.Add.make_args(side))
    return relation(sp.Abs(statement.lhs - statement.rhs, evaluate=False), "<=", _EQUALITY_TOLERANCE * size)


def breach(need: sp.Basic) -> sp.Basic:
    """Where a condition of a domain fails by more than its boundary, on which the value may be a limit."""
    if isinstance(need, sp.And | sp.Or):
        return (any_of if isinstance(need, sp.And) else all_of)(*map(breach, need.args))
    if isinstance(need, Relational) and need.rel_op != "!=":
        return relation(need.lhs, {"<": ">", ">": "<", "=": "!="}[need.rel_op[0]], need.rhs)
    return sp.false


def loose_domain(formula: sp.Basic) -> list[sp.Basic]:
    """The parts of a domain, with their boundaries, that take only arithmetic to test."""
    breaches = [breach(need) for need in domain(formula) if is_algebraic(need)]
    return [build(sp.Not, outside) for outside in breaches if outside is not sp.false]


def nan_out_of_range(graph: Node, totals: Sequence[Node]) -> Node:
    """The graph, made NaN where it depends on what one of the `totals` lost to underflow or overflow, as a log does."""
    nudged = {total: call("min", call("max", total + 1e-305, -1e308), 1e308) for total in totals}
    (moved,) = rebuilt([graph], nudged.get, lambda node: node.op in TESTS)
    steady = (abs(moved - graph) < 1e-12 * abs(moved) + 1e-100) | (~is_finite(graph) & (abs(moved) > 1e290))
    in_range = every((abs(total) > 1e-290) & is_finite(total) for total in totals)
    return fallback(in_range, graph, select(steady, graph, NAN))


def nan_if_magnified(graph: Node, totals: Sequence[Node]) -> Node:
    """The graph, made NaN where a rounding of the `totals` would spoil both its sixth digit and its sixth decimal."""

    def is_steady(sign: int) -> Node:
        nudged = {total: total * (1 + sign * (i + 1) * _TOTAL_ERROR) for i, total in enumerate(totals)}
        (moved,) = rebuilt([graph], nudged.get, lambda node: node.op in TESTS)
        return (abs(moved - graph) < 1e-6 * (1 + abs(moved))) | moved.equals(graph)

    return select(is_steady(1) | is_steady(-1), graph, NAN) if totals else graph


def nan_for_nan(graph: Node, arguments: Iterable[Node]) -> Node:
    """The graph, made NaN where one of the arguments is, if it is not sure to be already."""
    sure = _passing_on_nan(graph)
    return select(some(call("isnan", node) for node in arguments if node not in sure), NAN, graph)


def _passing_on_nan(root: Node) -> frozenset[Node]:
    """The arguments that, when NaN, are sure to make a value NaN or a test false."""
    found: dict[Node, frozenset[Node]] = {}
    for node in ordered([root]):
        parts = [found[arg] for arg in node.args]
        if node.op == "argument" or node is NAN:
            found[node] = root.free if node is NAN else node.free
        elif is_rescue(node):
            found[node] = parts[1]
        elif node.op in BRANCHES:
            found[node] = (parts[0] | parts[1]) & parts[2]
        elif node.op in ("pow", "loop") or node.op in TESTS - {"lt", "le", "eq", "and"}:
            found[node] = frozenset()
        else:
            found[node] = frozenset().union(*parts)
    return found[root]
