"""Ranges of an index, and hypotheses about every entry of data."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import count, islice, product
from typing import TYPE_CHECKING, NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.checker.core.ring import Ratio
from symreject.checker.core.rule import Unproved
from symreject.formula.abstract import Abstract
from symreject.formula.domains import domain
from symreject.formula.expectation import Moment
from symreject.formula.indexed import Always, always, as_always, entries, taken_apart
from symreject.formula.matrices import as_number
from symreject.formula.trees import all_of, build, negation, relation, scope_of, substitute, subterms

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

_MOST_INSTANCES = 64
UNSPECIFIED = (sp.Indexed, Abstract, AppliedUndef, Moment)


@cache
def index(number: int) -> sp.Dummy:
    return sp.Dummy("k" + "'" * number, integer=True)


@lru_cache(maxsize=16384)
def free(expr: sp.Basic) -> frozenset[sp.Basic]:
    """`free_symbols`, which SymPy is slow to find for a sum."""
    if isinstance(expr, sp.Sum | sp.Product):
        k, term, ends = taken_apart(expr)
        return frozenset(symbol for symbol in free(term) if not symbol.has(k)).union(*map(free, ends))
    if expr.is_Add or expr.is_Mul or expr.is_Pow or expr.is_Relational or isinstance(expr, sp.Tuple):
        return frozenset().union(*map(free, expr.args))
    return frozenset(expr.free_symbols)


def symbols_in_use(context: "Context", *exprs: sp.Basic) -> frozenset[sp.Basic]:
    return frozenset().union(*map(free, (*context.hypotheses, *exprs)))


def unused_indices(context: "Context", *exprs: sp.Basic) -> Iterator[sp.Dummy]:
    """Whole numbers of which neither the hypotheses nor the expressions say anything."""
    used = symbols_in_use(context, *exprs)
    return (k for k in map(index, count()) if k not in used)


def holds(statement: sp.Basic, context: "Context") -> bool:
    """A quick test, which also draws on what is assumed of every entry."""
    if statement is sp.true or statement in context.hypotheses:
        return True
    known = with_instances(context, statement)
    return known.algebra.decides(known.reduce(statement))


class Span(NamedTuple):
    """The whole numbers from `low` to `high`, which `k` runs through."""

    k: sp.Dummy
    low: sp.Expr
    high: sp.Expr

    @property
    def size(self) -> sp.Expr:
        return self.high - self.low + 1

    @property
    def is_endless(self) -> bool:
        return self.high is sp.oo or self.low is -sp.oo

    @property
    def is_empty(self) -> sp.Basic:
        return sp.false if self.is_endless else relation(self.high, "<", self.low)

    def contains(self, value: sp.Expr) -> sp.Basic:
        sides = ((self.low, value), (value, self.high))
        return all_of(*(relation(a, "<=", b) for a, b in sides if a is not -sp.oo and b is not sp.oo))

    def inside(self, context: "Context", *terms: sp.Basic) -> "Context":
        """What is known at any one index, and of the entries in the terms."""
        return with_instances(context.assuming(self.contains(self.k)), *terms, subscripts=[self.k])

    def throughout(self, need: sp.Basic) -> sp.Basic:
        if self.k in free(need):
            return always(need, [self.k], self.contains(self.k))
        return build(sp.Or, self.is_empty, need)


def opened(node: sp.Sum | sp.Product, context: "Context", *others: sp.Basic) -> tuple[sp.Expr, Span]:
    """The term and the outermost range, with an index that is new."""
    variable, term, ends = taken_apart(node)
    term, (low, high) = as_number(term), map(context.reduce, ends)
    if term.is_Matrix or low is sp.oo or high is -sp.oo:
        raise Unproved("not a sum of numbers over a range")
    k = next(unused_indices(context, node, *others))
    return substitute(term, {variable: k}), Span(k, low, high)


def entry_needs(expr: sp.Basic) -> Iterator[sp.Basic]:
    """What the sums and products of data in a formula need of their terms, which `domain` leaves out."""
    if isinstance(expr, sp.Sum | sp.Product) and expr.has(*UNSPECIFIED):
        variable, term, ends = taken_apart(expr)
        span = Span(next(k for k in map(index, count()) if not expr.has(k)), *ends)
        term = substitute(term, {variable: span.k})
        for need in (*entry_needs(term), *domain(term)):
            yield span.throughout(need) if span.k in free(need) else need
    elif scope_of(expr) is None and not isinstance(expr, sp.Piecewise | Moment):
        for arg in expr.args:
            yield from entry_needs(arg)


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
    # An instance may hold a sum, and working that out must not call for further instances.
    nested = [statement for statement in found if statement.has(sp.Sum, sp.Product, Always)]
    plain = context.assuming(*(statement for statement in found if statement not in nested))
    return plain.with_only([*plain.hypotheses, *nested])


def reduce(node: Always, context: "Context") -> sp.Expr:
    """1, if the statement can be shown for arbitrary indices."""
    fresh = dict(zip(node.indices, unused_indices(context, node), strict=False))
    guard, statement = (substitute(part, fresh) for part in node.parts)
    if sp.Eq(node, 1, evaluate=False) not in context.hypotheses:
        inside = with_instances(context.assuming(guard), statement, subscripts=fresh.values())
        if not all(holds(need, inside) for need in (*domain(statement), statement)):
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


def where_defined(term: sp.Expr, context: "Context") -> tuple[sp.Expr, list[sp.Basic], "Context"]:
    """The term worked out, what it needs that is not known to hold, and the context in which that holds too."""
    needs = []
    # Working out the inner operators may bring more of the domain to light.
    for _ in range(2):
        for need in domain(term):
            is_known = holds(need, context)
            # A need may be known only because it was assumed, so it is also looked at by itself.
            if (context.with_only(()).algebra.clause(need) is False) if is_known else holds(negation(need), context):
                return sp.nan, [sp.false], context
            if not is_known:
                needs.append(context.reduce(need))
                context = context.assuming(need)
        while isinstance(term, sp.Piecewise) and len(term.args) == 1:
            term = term.args[0].expr
        term = context.reduce(with_definitions(term, context))
    return term, needs, context


def linear_parts(value: Ratio, varies: Callable[[sp.Expr], bool]) -> dict[sp.Expr, sp.Expr]:
    """The value as Σ coefficient × piece. No coefficient varies, and a piece is a monomial over varying factors."""
    ring = value.ring
    varying = {atom for atom in value.atoms if varies(atom.expr)}
    steady = ring.number(1)
    for factor, power in Ratio(ring, value.bottom).factors()[1]:
        steady *= factor**power if varying.isdisjoint(factor.atoms) else 1
    value *= steady
    groups: dict[sp.Expr, Ratio] = {}
    whole, rest = divmod(value.top, value.bottom)
    for polynomial, below in ((whole, None), (rest, value.bottom)):
        for exponents, number in polynomial.terms():
            own = tuple(k and k * (ring.atoms[len(exponents) - 1 - i] in varying) for i, k in enumerate(exponents))
            monomial = ring.layout.variables.term(1, own)
            piece = Ratio(ring, monomial, below).expression()
            coefficient = Ratio(ring, ring.layout.variables.term(number, exponents) / monomial)
            groups[piece] = coefficient + groups.get(piece, 0)
    return {piece: (coefficient / steady).expression() for piece, coefficient in groups.items()}


def mentions(expr: sp.Basic, k: sp.Symbol, kinds: tuple[type, ...]) -> bool:
    """Whether a node of one of the kinds depends on the index."""
    return any(isinstance(node, kinds) and k in free(node) for node in subterms(expr))
