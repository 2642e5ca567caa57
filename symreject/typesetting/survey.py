"""What a group of expressions holds: its names, and the size of each part."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.errors import LimitError
from symreject.formula.abstract import Abstract
from symreject.formula.expectation import Random
from symreject.formula.nodes import Binder
from symreject.formula.sizes import MOST_DIGITS
from symreject.formula.solution import Solution
from symreject.formula.trees import scope_of
from symreject.typesetting.names import spelled
from symreject.typesetting.order import is_subtracted, stem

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
        self.uses: dict[sp.Basic, int] = defaultdict(int)
        self._sizes: dict[sp.Basic, int] = {}
        self._tall: dict[sp.Basic, bool] = {}
        self._symbols: dict[sp.Basic, str] = {}
        self._in_scope: dict[sp.Basic, str] = {}
        self.largest = 0
        for expr in exprs:
            self.largest = max(self.largest, self.size(expr))
            self.uses[expr] += 1

    def size(self, node: sp.Basic) -> int:
        """The number of letters, numbers and function names in the node when it is written out."""
        size = self._sizes.get(node)
        if size is None:
            is_arithmetic = node.is_Add or node.is_Mul or node.is_Pow
            parts = node.args if is_arithmetic else self._note(node)
            size = 0 if is_arithmetic else 1
            for part in parts:
                size += self.size(part)
                self.uses[part] += 1
            if not is_arithmetic and _is_primed(node):
                size = 1 + sum(map(self.size, node.point if isinstance(node, sp.Subs) else node.expr.args))
            self._sizes[node] = size
        return size

    def _note(self, node: sp.Basic) -> Sequence[sp.Basic]:
        """Record what the node names and binds, and give the parts of it that are printed."""
        self.heads.add(type(node))
        if node.is_Rational:
            if max(node.p.bit_length(), node.q.bit_length()) > 3.3 * MOST_DIGITS:
                raise LimitError(f"the formula holds a number of more than {MOST_DIGITS:,} digits")
        elif isinstance(node, _NAMED) and not node.is_Dummy:
            self.names.add(node.name)
            if not node.is_Symbol:
                self.functions.add(node.name)
            elif isinstance(node, Random):
                self.bound.add(node)
            else:
                self._symbols[node] = node.name
        elif isinstance(node, Solution):
            self.bound.update(node.unknowns)
            return node.goal, node.region
        elif scope := isinstance(node, _OPERATORS) and scope_of(node):
            self.bound.update(scope.variables)
        elif isinstance(node, sp.Derivative | sp.Integral):
            self.bound.update(mark[0] for mark in node.args[1:])
        return node.arguments if isinstance(node, Abstract) else node.args

    def is_tall(self, node: sp.Basic) -> bool:
        """Whether it holds a fraction or a large operator."""
        if node not in self._tall:
            divides = node.is_Mul and any(map(_is_divisor, node.args))
            self._tall[node] = divides or isinstance(node, _TALL) or any(map(self.is_tall, node.args))
        return self._tall[node]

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


def _is_primed(node: sp.Basic) -> bool:
    """Whether it is printed as f'(x), whatever SymPy needs to say so."""
    derivative = node.expr if isinstance(node, sp.Subs) else node
    return isinstance(derivative, sp.Derivative) and isinstance(derivative.expr, AppliedUndef)


def _is_divisor(factor: sp.Basic) -> bool:
    if factor.is_Pow:
        return bool(factor.exp.is_Number and is_subtracted(factor.exp))
    return bool(factor.is_Rational and factor.q != 1)
