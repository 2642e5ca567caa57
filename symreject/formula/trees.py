"""Rebuilding and substituting in expressions without capture, and without SymPy deciding anything.

SymPy settles comparisons of numbers in low precision when it builds a relation, `Max` or `Piecewise`, and can
be wrong: it finds log(1 + 1e-60) <= 0. These functions leave such nodes as they stand.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.relational import Relational
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.functions.elementary.trigonometric import TrigonometricFunction
from sympy.logic.boolalg import BooleanFunction

from symreject.errors import InputError, brief
from symreject.formula.sizes import refuse_huge

_COMPARING = (sp.Max, sp.Min, sp.Abs, sp.sign, sp.floor, sp.ceiling, sp.Heaviside, Relational)
# SymPy would rewrite these, and Γ(0, x), slowly or in functions that have no record, such as Catalan numbers.
_UNEVALUATED = {
    sp.beta,
    sp.Mod,
    sp.frac,
    sp.RisingFactorial,
    sp.FallingFactorial,
    sp.expint,
    sp.acot,
    sp.acoth,
    sp.sinc,
    sp.atan2,
}
_MOST_COMPARED = 12
OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


class Scope(NamedTuple):
    """A node that binds `variables` in `inside` but not in `outside`; `build` takes the three in order."""

    variables: tuple[sp.Symbol, ...]
    inside: sp.Basic
    outside: tuple[sp.Basic, ...]
    build: Callable[..., sp.Basic]


class Subs(sp.Subs):
    """For the cases that SymPy's own gets wrong.

    It takes the slopes of f(x, y) in x and in y for the same at (0, 0), and makes nested substitutions simultaneous.
    """

    def __new__(cls, body: sp.Basic, variables: sp.Tuple, point: sp.Tuple) -> "Subs":
        return sp.Expr.__new__(cls, body, sp.Tuple(*variables), sp.Tuple(*point))

    def _hashable_content(self) -> tuple[sp.Basic, ...]:
        return self.args


def misleads_sympy(body: sp.Basic, point: Sequence[sp.Basic]) -> bool:
    """Whether `sympy.Subs` could confuse this substitution with another."""
    return len(set(point)) < len(point) or body.has(sp.Subs)


def at_point(body: sp.Basic, variables: Sequence[sp.Basic], point: Sequence[sp.Basic]) -> sp.Subs:
    """The node for the body with the variables at the point."""
    return (Subs if misleads_sympy(body, point) else sp.Subs)(body, variables, point)


def as_arguments(head: type, values: Iterable[Any]) -> list[sp.Basic]:
    """What a caller gave to one of our nodes. Text is refused, since SymPy would run it as Python."""
    try:
        return [sp.sympify(value, strict=True) for value in values]
    except sp.SympifyError as error:
        raise InputError(f"{head.__name__} takes numbers and SymPy expressions, not {brief(error.expr)}") from None


def scope_of(node: sp.Basic) -> Scope | None:
    """Take a binding node apart, ours or SymPy's; None for any other node."""
    if isinstance(node, sp.Sum | sp.Product):
        *inner, (index, *ends) = node.limits
        body = _over_ranges(node.func, node.function, *inner) if inner else node.function
        return Scope((index,), body, tuple(ends), lambda v, b, o: _over_ranges(node.func, b, (*v, *o)))
    if isinstance(node, sp.Limit):
        body, variable, target, side = node.args
        return Scope((variable,), body, (target,), lambda v, b, o: sp.Limit(b, *v, *o, str(side)))
    if isinstance(node, sp.Subs):
        return Scope(tuple(node.variables), node.expr, tuple(node.point), lambda v, b, o: at_point(b, v, o))
    if isinstance(node, sp.Lambda):
        return Scope(node.variables, node.expr, (), lambda v, b, _: sp.Lambda(v, b))
    return getattr(node, "scope", None)


def moved_by(node: sp.Basic) -> Iterator[tuple[sp.Basic, set[sp.Basic]]]:
    """The body of a derivative or a binder, with its variables; nothing for any other node."""
    if isinstance(node, sp.Derivative):
        yield node.expr, set(dict(node.variable_count))
    elif scope := scope_of(node):
        yield scope.inside, set(scope.variables)


def build(head: Callable[..., sp.Basic], *args: sp.Basic) -> sp.Basic:
    """`head(*args)`, except that comparisons are made only between rational numbers."""
    if not isinstance(head, type):
        return head(*args)
    if issubclass(head, sp.Max | sp.Min) and len(set(args)) == 1:
        return args[0]
    if issubclass(head, _COMPARING):
        return head(*args) if all(arg.is_Rational for arg in args) else head(*args, evaluate=False)
    if head is ExprCondPair:
        return sp.Basic.__new__(head, *args)
    if head is sp.Piecewise:
        return _cases(args)
    if head is sp.Pow and isinstance(args[0], sp.Piecewise):
        # As SymPy does, but it would also decide the conditions.
        return _cases(tuple((build(head, value, args[1]), condition) for value, condition in args[0].args))
    if head is sp.Subs:
        return at_point(*args)
    if head in (sp.Sum, sp.Product):
        return _over_ranges(head, *args)
    if issubclass(head, BooleanFunction):
        return _connective(head, args)
    refuse_huge(head, args)
    is_kept = head in _UNEVALUATED or (head is sp.uppergamma and args[0].is_Integer and args[0].p <= 0)
    # SymPy's formulas for cos(acot x) and the like hold for x > 0 only.
    is_kept |= issubclass(head, TrigonometricFunction | HyperbolicFunction) and args[0].has(sp.acot, sp.acoth)
    return head(*args, evaluate=False) if is_kept else head(*args)


def _over_ranges(head: Any, term: sp.Expr, *limits: tuple[sp.Expr, ...]) -> sp.Expr:
    """SymPy's own constructor lifts a `Piecewise` out of an inner sum or expectation, variables and all."""
    if type(term) is head:
        term, *inner = term.args
        limits = (*inner, *limits)
    node = sp.Expr.__new__(head, term, *(sp.Tuple(*limit) for limit in limits))
    node.is_commutative = term.is_commutative
    return node


def _cases(pairs: tuple[sp.Basic, ...]) -> sp.Expr:
    live = []
    for value, condition in ((value, sp.S(condition)) for value, condition in pairs):
        if condition is not sp.false:
            live.append(build(ExprCondPair, sp.S(value), condition))
        if condition is sp.true:
            break
    if not live:
        return sp.nan
    # The constructors would rewrite a condition that itself holds cases.
    return live[0].expr if live[0].cond is sp.true else sp.Basic.__new__(sp.Piecewise, *live)


def _connective(head: type, args: tuple[sp.Basic, ...]) -> sp.Basic:
    if head in (sp.And, sp.Or):
        neutral, absorbing = (sp.true, sp.false) if head is sp.And else (sp.false, sp.true)
        if any(arg is absorbing for arg in args):
            return absorbing
        args = tuple(dict.fromkeys(arg for arg in args if arg is not neutral))
        if len(args) < 2:
            return args[0] if args else neutral
        # Even unevaluated, the constructor compares every pair, and takes A > 0 and A <= 0 for opposites.
        if len(args) > _MOST_COMPARED or any(_orders_matrices(part) for arg in args for part in comparisons(arg)):
            node = sp.Basic.__new__(head, *args)
            node._argset = frozenset(args)
            return node
    if head is sp.Equivalent and len(set(args)) == 1:
        return sp.true
    if all(arg is sp.true or arg is sp.false for arg in args):
        return head(*args)
    return head(*args, evaluate=False)


def all_of(*statements: sp.Basic) -> sp.Basic:
    """The conjunction, unsimplified."""
    return _connective(sp.And, statements)


def any_of(*statements: sp.Basic) -> sp.Basic:
    """The disjunction, unsimplified."""
    return _connective(sp.Or, statements)


def _orders_matrices(comparison: Relational) -> bool:
    """Such an order is partial: a matrix that is not positive definite need not be negative semidefinite."""
    return any(side.is_Matrix for side in comparison.args) and comparison.rel_op not in ("==", "!=")


def negation(statement: sp.Basic) -> sp.Basic:
    """The opposite statement."""
    if isinstance(statement, Relational) and not _orders_matrices(statement):
        return build(Relational.ValidRelationOperator[OPPOSITES[statement.rel_op]], *statement.args)
    return build(sp.Not, statement)


def relation(left: sp.Expr | int, sign: str, right: sp.Expr | int = 0) -> sp.Basic:
    """`left sign right` for a sign such as "<=" or "==", decided only if both sides are rational."""
    return build(Relational.ValidRelationOperator[sign], sp.S(left), sp.S(right))


def link(left: sp.Basic, sign: str, right: sp.Basic) -> sp.Basic:
    """The statement made by one step of a chain, whose sign is one of = <= < >= > => <=>."""
    if sign in ("=>", "<=>"):
        return build(sp.Implies if sign == "=>" else sp.Equivalent, left, right)
    return Relational.ValidRelationOperator["==" if sign == "=" else sign](left, right, evaluate=False)


def chained(signs: Iterable[str]) -> str:
    """The sign that holds between the two ends of a chain."""
    present = set(signs)
    for family in (("=", "<=", "<"), ("=", ">=", ">"), ("<=>", "=>")):
        if present <= set(family):
            return max(present, key=family.index, default="=")
    raise InputError(
        f"a chain that mixes {' and '.join(sorted(present - {'='} or present))} says nothing of its two ends"
    )


def conjuncts(statement: sp.Basic) -> Iterator[sp.Basic]:
    """The parts of a conjunction, or the statement itself."""
    if isinstance(statement, sp.And):
        for part in statement.args:
            yield from conjuncts(part)
    elif statement is not sp.true:
        yield statement


def comparisons(statement: sp.Basic) -> Iterator[Relational]:
    """The relations that the statement's connectives join."""
    if isinstance(statement, Relational):
        yield statement
    elif isinstance(statement, BooleanFunction):
        for part in statement.args:
            yield from comparisons(part)


def subterms(*roots: sp.Basic, closed: Callable[[sp.Basic], bool] | None = None) -> Iterator[sp.Basic]:
    """Each distinct subexpression once, however often it is shared, without entering those that are `closed`."""
    seen: set[sp.Basic] = set()
    waiting = list(reversed(roots))
    while waiting:
        node = waiting.pop()
        if node not in seen:
            seen.add(node)
            yield node
            waiting.extend(() if closed and closed(node) else reversed(node.args))


def map_children(node: sp.Basic, change: Callable[[sp.Basic], sp.Basic]) -> sp.Basic:
    """`node` with `change` applied to each argument."""
    if not node.args or isinstance(node, sp.IndexedBase):
        return node
    args = [change(arg) for arg in node.args]
    if all(new is old for new, old in zip(args, node.args, strict=True)):
        return node
    return build(node.func, *args)


def transform(expr: sp.Basic, change: Callable[[sp.Basic], sp.Basic]) -> sp.Basic:
    """Apply `change` to every distinct node, children first. Bound variables get no special care."""
    done: dict[sp.Basic, sp.Basic] = {}

    def visit(node: sp.Basic) -> sp.Basic:
        if node not in done:
            done[node] = change(map_children(node, visit))
        return done[node]

    return visit(expr)


def entering(scope: Scope, mapping: Mapping[sp.Basic, sp.Basic]) -> dict[sp.Basic, sp.Basic]:
    """What `mapping` becomes inside a scope: shadowed keys go, and variables that would capture are renamed."""
    bound = set(scope.variables)
    inner = {old: sp.S(new) for old, new in mapping.items() if not bound & getattr(old, "free_symbols", set())}
    arriving = {symbol for new in inner.values() if isinstance(new, sp.Basic) for symbol in new.free_symbols}
    return inner | {v: sp.Dummy(v.name, **v.assumptions0) for v in bound & arriving}


def substitute(expr: sp.Basic, mapping: Mapping[sp.Basic, sp.Basic], *, capture: bool = False) -> sp.Basic:
    """Replace the free occurrences of the keys, all at once.

    With `capture` the keys are abbreviations: if m stands for 2u, then the derivative of m in u becomes that of 2u.
    """
    done = {old: sp.S(new) for old, new in mapping.items()}
    arriving = [] if capture else list(done.values())

    def visit(node: sp.Basic) -> sp.Basic:
        if node not in done:
            done[node] = replace(node)
        return done[node]

    def replace(node: sp.Basic) -> sp.Basic:
        if isinstance(node, sp.Derivative):
            variables = tuple(dict(node.variable_count))
            if any(v in mapping for v in variables) or any(new.has(*variables) for new in arriving):
                fresh = {v: sp.Dummy(str(v), real=True) for v in variables}
                inner = substitute(node.expr, {**mapping, **fresh}, capture=capture)
                counts = [(fresh[v], visit(count)) for v, count in node.variable_count]
                return at_point(sp.Derivative(inner, *counts), list(fresh.values()), [*map(visit, variables)])
        scope = scope_of(node)
        if scope is None:
            return map_children(node, visit)
        inner = entering(scope, mapping)
        if capture:
            inner = {old: new for old, new in inner.items() if old not in scope.variables}
        variables = tuple(inner.get(v, v) for v in scope.variables)
        inside = substitute(scope.inside, inner, capture=capture)
        return scope.build(variables, inside, tuple(map(visit, scope.outside)))

    return visit(expr) if mapping else expr


def shown(expr: sp.Basic) -> str:
    """Plain text for a message, with = and != for SymPy's Eq and Ne."""
    if isinstance(expr, Relational):
        return f"{expr.lhs} {expr.rel_op.replace('==', '=')} {expr.rhs}"
    if isinstance(expr, sp.And | sp.Or):
        parts = (f"({shown(part)})" if isinstance(part, BooleanFunction) else shown(part) for part in expr.args)
        return f" {expr.func.__name__.lower()} ".join(parts)
    return str(expr)
