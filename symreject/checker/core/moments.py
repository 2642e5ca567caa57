"""Expectations: linearity and independence. Variances and covariances are written in expectations.

The algebra inside an expectation is done on a draw, which has plain symbols in the place of the random ones.
So a case that is split off there says nothing about other expectations.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations, count
from typing import TYPE_CHECKING, NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.entries import by_definitions, with_instances, worked_out
from symreject.checker.core.linearity import linear_parts
from symreject.checker.core.ranges import opened
from symreject.checker.core.rule import Unproved
from symreject.checker.core.variables import symbols_in_use
from symreject.formula.conditioning import in_means
from symreject.formula.domains import domain, restricted
from symreject.formula.expectation import (
    Covariance,
    Expectation,
    Independent,
    Moment,
    Random,
    Variance,
    is_random_name,
    name_of,
    random_variables,
)
from symreject.formula.indexed import Always, always, as_always
from symreject.formula.matrices import as_number
from symreject.formula.nodes import Indicator
from symreject.formula.solution import Solution
from symreject.formula.trees import all_of, build, map_children, negation, relation, substitute, subterms, transform

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

_EXTREMES = (sp.Max, sp.Min)


@cache
def _value_of(variable: sp.Symbol, level: int) -> sp.Dummy:
    return sp.Dummy(variable.name, **variable._assumptions_orig)


def _renamed(expr: sp.Basic, names: dict[sp.Basic, sp.Basic], closed: tuple[type, ...] = ()) -> sp.Basic:
    if isinstance(expr, sp.IndexedBase):
        return sp.IndexedBase(names[expr.label]) if expr.label in names else expr
    if expr in names or isinstance(expr, closed):
        return names.get(expr, expr)
    return map_children(expr, lambda child: _renamed(child, names, closed))


class Draw(NamedTuple):
    """Names for the values of the random variables at one outcome, and what holds there almost surely."""

    names: dict[sp.Basic, sp.Basic]
    context: "Context"

    def of(self, expr: sp.Basic) -> sp.Basic:
        return _renamed(expr, self.names, (Moment, Independent, Always))

    def undone(self, expr: sp.Basic) -> sp.Basic:
        if any(map(self.is_in, expr.atoms(Moment))):
            raise Unproved("a random value would be averaged over by the expectation that it is put into")
        return _renamed(expr, {value: variable for variable, value in self.names.items()})

    def is_in(self, expr: sp.Basic) -> bool:
        return expr.has(*self.names.values())


def draw(context: "Context", *exprs: sp.Basic) -> Draw:
    """A draw that differs from any that the hypotheses or the expressions mention."""
    stated = [h if (node := as_always(h)) is None else node.args[0] for h in context.hypotheses]
    variables = {name_of(variable) for part in (*exprs, *stated) for variable in random_variables(part)}
    for node in subterms(*exprs, *stated):
        if isinstance(node, sp.MatrixSymbol) and node.has(Random):
            raise Unproved("a matrix is random")
        if isinstance(node, sp.Indexed) and is_random_name(node) and sp.Tuple(*node.indices).has(Random):
            raise Unproved("a random variable has a random subscript")
    used = symbols_in_use(context, *exprs)
    level = next(level for level in count() if used.isdisjoint(_value_of(v, level) for v in variables))
    found = Draw({variable: _value_of(variable, level) for variable in variables}, context)
    hypotheses = []
    for hypothesis, statement in zip(context.hypotheses, stated, strict=True):
        node = as_always(hypothesis)
        if node is None and random_variables(statement):
            # It stays true of the variable, for the expectations within.
            hypotheses += [found.of(statement), always(statement)]
        elif node is not None and random_variables(statement):
            drawn = found.of(statement)
            hypotheses += [always(drawn, node.indices) if node.indices else drawn, hypothesis]
        else:
            hypotheses.append(hypothesis)
    return found._replace(context=with_instances(context.with_only(hypotheses), *map(found.of, exprs)))


def at_a_draw(context: "Context", *statements: sp.Basic) -> tuple["Context", tuple[sp.Basic, ...]]:
    """Statements with random variables outside any expectation speak of one outcome, not of almost all."""
    if not any(map(random_variables, statements)) or not sp.Tuple(*statements, *context.hypotheses).has(Moment):
        return context, statements
    outcome = draw(context, *statements)
    return outcome.context, tuple(map(outcome.of, statements))


def reduce(node: Moment, context: "Context") -> sp.Expr:
    if node.has(Solution):
        raise Unproved("the solution of a system is left to its own rules")
    node = map_children(node, as_number)
    if type(node) in (Variance, Covariance) and len(node.args) == 1 + (type(node) is Covariance):
        return context.reduce(in_means(node, Expectation))
    if type(node) is not Expectation or node.args[0].is_Matrix:
        raise Unproved("not the expectation of a number")
    outcome = draw(context.assuming(*domain(node)), node.args[0])
    body, needs, inside = worked_out(transform(outcome.of(node.args[0]), _in_simple_events), outcome.context)
    if body is sp.nan:
        return body
    needs = list(map(outcome.undone, needs))
    total, pieces = sp.S.Zero, []
    for drawn, coefficient in linear_parts(inside.algebra.settled(body), outcome.is_in).items():
        pieces.append(outcome.undone(drawn))
        total += coefficient * (1 if drawn == 1 else _of_product(pieces[-1], node.args[1:], context))
    # A piece that stays is said to exist, which covers its own domain. Nothing is said of a probability.
    kept = domain(sp.Tuple(*(piece for piece in pieces if not _is_event(piece))))
    return restricted(total, [always(n) if random_variables(n) else n for n in needs if n not in kept])


def _is_event(piece: sp.Expr) -> bool:
    return all(isinstance(factor, Indicator) for factor in sp.Mul.make_args(piece))


def _in_simple_events(node: sp.Basic) -> sp.Basic:
    """An indicator as a polynomial in those of single comparisons, of which one of each opposite pair is used."""
    if not isinstance(node, Indicator) or domain(node):
        return node
    event = node.args[0]
    if isinstance(event, Relational) and event.rel_op in ("<", "<="):
        if isinstance(event.lhs, sp.Max) or isinstance(event.rhs, sp.Min):
            lows, highs = (
                side.args if type(side) is head else [side] for side, head in zip(event.args, _EXTREMES, strict=True)
            )
            return sp.Mul(*(_in_simple_events(Indicator(relation(a, event.rel_op, b))) for a in lows for b in highs))
        if isinstance(event.lhs, sp.Min) or isinstance(event.rhs, sp.Max):
            return 1 - _in_simple_events(
                Indicator(relation(event.rhs, "<=" if event.rel_op == "<" else "<", event.lhs))
            )
    if isinstance(event, Relational):
        return 1 - _in_simple_events(Indicator(negation(event))) if event.rel_op in (">", ">=", "!=") else node
    parts = [_in_simple_events(Indicator(part)) for part in event.args if isinstance(event, sp.And | sp.Or | sp.Not)]
    if isinstance(event, sp.And):
        return sp.Mul(*parts)
    return 1 - sp.Mul(*(1 - part for part in parts)) if isinstance(event, sp.Or) else 1 - parts[0] if parts else node


def _of_product(piece: sp.Expr, law: tuple[sp.Basic, ...], context: "Context") -> sp.Expr:
    factors = list(sp.Mul.make_args(piece))
    for factor in factors:
        base, power = factor.as_base_exp()
        is_finite_sum = isinstance(base, sp.Sum) and not sp.Tuple(*base.limits[-1]).has(sp.oo, -sp.oo)
        if is_finite_sum and power.is_Integer and power > 0 and not random_variables(base.limits[-1]):
            term, span = opened(base, context, piece)
            return context.reduce(build(sp.Sum, Expectation(term * (piece / base), *law), span))
    moment = Expectation(piece, *law)
    if not law and (factored := _over_a_sample(factors, context)) is not None:
        return factored
    if not law and (factored := _by_independence(piece, context)) is not None:
        return factored
    value = by_definitions(moment, context)
    if value.has(moment) and not _is_event(piece):
        context.state("integrability", f"{moment} exists")
    return value


def _are_independent(variables: list[sp.Expr], context: "Context") -> bool:
    """Whether those of them that are different variables are mutually independent."""
    stated = (h.args for h in with_instances(context, *variables).hypotheses if isinstance(h, Independent))
    return any(all(v in slots or getattr(v, "base", None) in slots for v in variables) for slots in stated)


def _over_a_sample(factors: list[sp.Expr], context: "Context") -> sp.Expr | None:
    """E Π g(X[k]) = Π E g(X[k]), where the product may be written as exp(c Σ h(X[k]))."""
    terms, spans = [], set()
    for factor in factors:
        scale, node = factor.args[0].as_independent(Random, as_Add=False) if isinstance(factor, sp.exp) else (1, factor)
        if not isinstance(node, sp.Sum if isinstance(factor, sp.exp) else sp.Product):
            return None
        term, span = opened(node, context, *factors)
        terms.append(sp.exp(scale * term) if isinstance(factor, sp.exp) else term)
        spans.add(span)
    variables = random_variables(sp.Tuple(*terms))
    if (
        len(spans) > 1
        or span.is_endless
        or random_variables(sp.Tuple(*span))
        or sp.Tuple(*terms).has(sp.Sum, sp.Product)
    ):
        return None
    if all(v.args[1:] == (span.k,) for v in variables) and _are_independent([v.base for v in variables], context):
        return context.reduce(build(sp.Product, Expectation(sp.Mul(*terms)), span))
    return None


def _by_independence(piece: sp.Expr, context: "Context") -> sp.Expr | None:
    variables = random_variables(piece)
    if len(variables) < 2 or not piece.is_Mul or not all(v in piece.free_symbols for v in variables):
        return None
    if piece.has(sp.Sum, sp.Product):
        return None
    groups: list[tuple[set[sp.Expr], sp.Expr]] = []
    for factor in piece.args:
        own = set(random_variables(factor))
        linked = [group for group in groups if group[0] & own]
        groups = [group for group in groups if group not in linked]
        groups.append((own.union(*(group[0] for group in linked)), sp.Mul(factor, *(group[1] for group in linked))))
    if len(groups) > 1 and _are_independent(variables, context):
        return _if_distinct(piece, variables, context, lambda: sp.Mul(*(Expectation(g[1]) for g in groups)))
    return None


def _if_distinct(piece: sp.Expr, variables: list[sp.Expr], context: "Context", value: Callable[[], sp.Expr]) -> sp.Expr:
    """The value if no two of the entries are the same one, and otherwise the expectation with the two merged."""
    for one, other in combinations(variables, 2):
        if name_of(one) == name_of(other):
            if len(one.args) != len(other.args):
                raise Unproved("data have two shapes")
            same = all_of(*(relation(a, "==", b) for a, b in zip(one.indices, other.indices, strict=True)))
            if not context.algebra.decides(negation(same)) and negation(same) not in context.hypotheses:
                merged = Expectation(substitute(piece, {other: one}))
                apart = _if_distinct(piece, variables, context.assuming(negation(same)), value)
                return build(sp.Piecewise, (context.assuming(same).reduce(merged), same), (apart, sp.true))
    return context.reduce(value())


def facts(node: Moment, context: "Context") -> Iterator[sp.Basic]:
    """The sign of what is averaged, the bounds on a probability, that a variance is not negative, and the domain."""
    if type(node) is not Expectation:
        return
    try:
        outcome = draw(context, node.args[0])
        signs = outcome.context.algebra.evident_signs(outcome.context.algebra(outcome.of(node.args[0])))
    except Unproved:
        return
    if len(node.args) == 1:
        yield from (always(need) for need in domain(node.args[0]) if random_variables(need))
    for turn in (1, -1):
        if -turn not in signs:
            yield relation(turn * node, ">=" if 0 in signs else ">")
    if _is_event(node.args[0]):
        yield all_of(relation(node, ">="), relation(node, "<=", 1))
    base, power = node.args[0].as_base_exp()
    if power == 2 and random_variables(base) == [base]:
        yield relation(context.reduce(Expectation(base, *node.args[1:])) ** 2, "<=", node)
