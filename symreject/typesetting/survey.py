"""What a group of expressions holds: its names, and the size of each part."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.formula.abstract import Abstract
from symreject.formula.expectation import Random
from symreject.formula.nodes import Binder
from symreject.formula.trees import scope_of
from symreject.typesetting.names import spelled
from symreject.typesetting.order import stem

_OPERATORS = (Binder, sp.Sum, sp.Product, sp.Limit, sp.Subs, sp.Lambda)
_TALL = (*_OPERATORS, sp.Integral, sp.Derivative, sp.Piecewise, sp.binomial)
_NAMED = (sp.Symbol, AppliedUndef, Abstract)
_BOUND_LETTERS = "yztsvw"


class Survey:
    """One walk over the expressions, in time that grows with their distinct parts only."""

    def __init__(self, exprs: Iterable[sp.Basic], names: Iterable[str] = ()) -> None:
        self.names = set(names)
        self.functions: set[str] = set()
        self.heads: set[type] = set()
        # Variables of integration, summation and differentiation.
        self.bound: set[sp.Basic] = set()
        # The number of distinct parents of each part.
        self.uses: Counter[sp.Basic] = Counter()
        self._sizes: dict[sp.Basic, int] = {}
        self._tall: set[sp.Basic] = set()
        self._symbols: dict[sp.Basic, str] = {}
        self._in_scope: dict[sp.Basic, str] = {}
        for expr in exprs:
            self.size(expr)
            self.uses[expr] += 1

    def size(self, node: sp.Basic) -> int:
        """The number of letters, numbers and function names in the node when it is written out."""
        if node not in self._sizes:
            self._note(node)
            parts = node.arguments if isinstance(node, Abstract) else node.args
            size = sum(map(self.size, parts)) + (not (node.is_Add or node.is_Mul or node.is_Pow))
            self.uses.update(parts)
            self._sizes[node] = size
            divides = node.is_Mul and any(map(_is_divisor, parts))
            if divides or isinstance(node, _TALL) or not self._tall.isdisjoint(parts):
                self._tall.add(node)
        return self._sizes[node]

    def _note(self, node: sp.Basic) -> None:
        self.heads.add(type(node))
        if isinstance(node, _NAMED) and not node.is_Dummy:
            self.names.add(node.name)
            if not node.is_Symbol:
                self.functions.add(node.name)
            elif type(node) is sp.Symbol:
                self._symbols[node] = node.name
        if scope := isinstance(node, _OPERATORS) and scope_of(node):
            self.bound.update(scope.variables)
        elif isinstance(node, sp.Derivative | sp.Integral | Random):
            self.bound.update(getattr(node, "variables", [node]))

    def is_tall(self, node: sp.Basic) -> bool:
        """Whether it holds a fraction or a large operator."""
        self.size(node)
        return node in self._tall

    def fresh(self, *wishes: str) -> str:
        """The first of the wishes that looks like no name in use, or else the first with a number."""
        name = _unlike(self.names, wishes, stem(wishes[0]))
        self.names.add(name)
        return name

    def name_of(self, symbol: sp.Basic) -> str:
        """The name to print. A dummy or a random variable gets another if a plain symbol has its own."""
        if symbol in self._in_scope:
            return self._in_scope[symbol]
        if type(symbol) is sp.Symbol or not isinstance(symbol, sp.Symbol):
            return symbol.name
        if symbol not in self._symbols:
            wish = "z" if symbol.name.startswith("Dummy_") else symbol.name
            clashes = symbol.is_Dummy or wish in self._symbols.values()
            self._symbols[symbol] = self.fresh(wish, wish + "_tilde") if clashes else wish
        return self._symbols[symbol]

    @contextmanager
    def binding(self, variables: Sequence[sp.Symbol]) -> Iterator[None]:
        """Give bound dummies names that capture nothing. Separate scopes may use the same one."""
        outer = dict(self._in_scope)
        for variable in (v for v in variables if v.is_Dummy):
            wishes = [variable.name] * (not variable.name.startswith(("Dummy_", "xi_"))) + [*_BOUND_LETTERS]
            self._in_scope[variable] = _unlike(chain(self.names, self._in_scope.values()), wishes, "y")
        yield
        self._in_scope = outer


def _unlike(names: Iterable[str], wishes: Iterable[str], letter: str) -> str:
    taken = set(map(spelled, names))
    numbered = (f"{letter}_{number}" for number in count(1))
    return next(name for name in chain(wishes, numbered) if spelled(name) not in taken)


def _is_divisor(factor: sp.Basic) -> bool:
    if factor.is_Pow:
        return bool(factor.exp.is_Number and factor.exp.is_negative)
    return bool(factor.is_Rational and factor.q != 1)
