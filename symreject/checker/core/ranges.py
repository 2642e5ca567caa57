"""The ranges of sums and products."""

from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.checker.core.entries import with_instances
from symreject.checker.core.rule import Unproved
from symreject.checker.core.variables import free, index, unused_indices
from symreject.formula.abstract import Abstract
from symreject.formula.domains import domain
from symreject.formula.expectation import Moment
from symreject.formula.indexed import always, taken_apart
from symreject.formula.matrices import as_number
from symreject.formula.trees import all_of, build, relation, scope_of, substitute, subterms

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

UNSPECIFIED = (sp.Indexed, Abstract, AppliedUndef, Moment)


class Range(NamedTuple):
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


def opened(node: sp.Sum | sp.Product, context: "Context", *others: sp.Basic) -> tuple[sp.Expr, Range]:
    """The term and the outermost range, with an index that is new."""
    variable, term, ends = taken_apart(node)
    term, (low, high) = as_number(term), map(context.reduce, ends)
    if term.is_Matrix or low is sp.oo or high is -sp.oo:
        raise Unproved("not a sum of numbers over a range")
    k = next(unused_indices(context, node, *others))
    return substitute(term, {variable: k}), Range(k, low, high)


def entry_needs(expr: sp.Basic) -> Iterator[sp.Basic]:
    """What the sums and products of data in a formula need of their terms, which `domain` leaves out."""
    if isinstance(expr, sp.Sum | sp.Product) and expr.has(*UNSPECIFIED):
        variable, term, ends = taken_apart(expr)
        span = Range(next(k for k in map(index, count()) if not expr.has(k)), *ends)
        term = substitute(term, {variable: span.k})
        for need in (*entry_needs(term), *domain(term)):
            yield span.throughout(need) if span.k in free(need) else need
    elif scope_of(expr) is None and not isinstance(expr, sp.Piecewise | Moment):
        for arg in expr.args:
            yield from entry_needs(arg)


def mentions(expr: sp.Basic, k: sp.Symbol, kinds: tuple[type, ...]) -> bool:
    """Whether a node of one of the kinds depends on the index."""
    return any(isinstance(node, kinds) and k in free(node) for node in subterms(expr))
