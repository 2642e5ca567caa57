"""Statements about every entry of indexed data."""

from collections.abc import Iterable, Iterator
from typing import Any

import sympy as sp

from symreject.formula.trees import Scope, build, scope_of, shown


class Always(sp.Expr):
    """`Always(statement, indices)` is 1 if the statement holds for all whole indices, almost surely, and else 0."""

    is_commutative = True
    is_integer = True
    is_nonnegative = True
    is_number = False

    def __new__(cls, statement: sp.Basic, indices: Iterable[sp.Symbol]) -> "Always":
        return super().__new__(cls, statement, sp.Tuple(*indices))

    @property
    def indices(self) -> tuple[sp.Symbol, ...]:
        return tuple(self.args[1])

    @property
    def parts(self) -> tuple[sp.Basic, sp.Basic]:
        """The condition on the indices, and what holds under it."""
        statement = self.args[0]
        return statement.args if isinstance(statement, sp.Implies) else (sp.true, statement)

    @property
    def scope(self) -> Scope:
        return Scope(self.indices, self.args[0], (), lambda indices, statement, _: Always(statement, indices))

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return {symbol for symbol in self.args[0].free_symbols if not symbol.has(*self.indices)}

    def _sympystr(self, printer: Any) -> str:
        guard, statement = self.parts
        extent = f"for all {', '.join(map(printer._print, self.indices))}" if self.indices else "almost surely"
        return f"[{shown(statement)} {extent}{'' if guard is sp.true else f' with {shown(guard)}'}]"

    def _latex(self, printer: Any) -> str:
        extent = rf"\forall {', '.join(map(printer._print, self.indices))}" if self.indices else r"\text{a.s.}"
        return rf"\left[{printer._print(self.args[0])} \quad {extent}\right]"


def always(statement: sp.Basic, indices: Iterable[sp.Symbol] = (), guard: sp.Basic = sp.true) -> sp.Basic:
    """The statement that another holds almost surely, at all whole values of the indices that meet the guard."""
    guarded = statement if guard is sp.true else build(sp.Implies, guard, statement)
    return guarded if guarded is sp.true else sp.Eq(Always(guarded, indices), 1, evaluate=False)


def as_always(statement: sp.Basic) -> Always | None:
    """The node of a statement that `always` made."""
    is_one = isinstance(statement, sp.Eq) and isinstance(statement.lhs, Always) and statement.rhs == 1
    return statement.lhs if is_one else None


def taken_apart(node: sp.Sum | sp.Product) -> tuple[sp.Symbol, sp.Expr, tuple[sp.Expr, sp.Expr]]:
    """The outermost index, the term and the two ends."""
    *inner, (index, low, high) = node.limits
    return index, build(node.func, node.function, *inner) if inner else node.function, (low, high)


def entries(expr: sp.Basic, bound: tuple[sp.Symbol, ...] = ()) -> Iterator[sp.Indexed]:
    """The entries of data whose subscripts hold no bound variable."""
    if isinstance(expr, sp.Indexed) and not expr.has(*bound):
        yield expr
    scope = scope_of(expr)
    for part in scope.outside if scope else expr.args:
        yield from entries(part, bound)
    if scope:
        yield from entries(scope.inside, (*bound, *scope.variables))
