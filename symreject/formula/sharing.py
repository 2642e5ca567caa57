"""Sums for formulas whose parts are used many times over."""

from collections.abc import Mapping
from functools import cached_property

import sympy as sp

from symreject.formula.trees import map_children

# Counted with repetition. SymPy handles anything smaller at once.
_MOST_NODES = 300


class SharedSum(sp.Add):
    """An ordinary sum, except that its digits come from ball arithmetic, which visits each shared part once.

    `sympy.N` evaluates each factor of a product twice, so its time doubles with every level of nesting.
    """

    @cached_property
    def _symbols(self) -> frozenset[sp.Basic]:
        return frozenset().union(*(term.free_symbols for term in self.args))

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return set(self._symbols)

    @cached_property
    def is_number(self) -> bool:
        return all(term.is_number for term in self.args)

    def _eval_evalf(self, precision: int) -> sp.Expr | None:
        from symreject.formula.values import to_precision

        return to_precision(self, precision) if self.is_number else super()._eval_evalf(precision)


def with_shared_sums(definitions: Mapping[sp.Symbol, sp.Expr]) -> dict[sp.Symbol, sp.Expr]:
    """The same definitions, with a `SharedSum` for each sum that would be large if the others were written out."""
    sizes: dict[sp.Basic, int] = {}

    def size(node: sp.Basic) -> int:
        if node not in sizes:
            sizes[node] = size(definitions[node]) if node in definitions else 1 + sum(map(size, node.args))
        return sizes[node]

    def shared(node: sp.Basic) -> sp.Basic:
        if not (node.is_Add or node.is_Mul or node.is_Pow) or size(node) <= _MOST_NODES:
            return node
        return SharedSum(*map(shared, node.args)) if node.is_Add else map_children(node, shared)

    return {symbol: shared(value) for symbol, value in definitions.items()}
