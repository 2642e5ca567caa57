"""What a group of expressions holds: its names, and each distinct part as a `Term`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.errors import LimitError
from symreject.formula.abstract import Abstract
from symreject.formula.expectation import Random
from symreject.formula.nodes import Binder
from symreject.formula.sizes import MOST_DIGITS
from symreject.formula.solution import Solution
from symreject.formula.trees import scope_of
from symreject.typesetting.arithmetic import is_subtracted
from symreject.typesetting.dispatch import by_class
from symreject.typesetting.names import spelled
from symreject.typesetting.order import stem
from symreject.typesetting.terms import E, Term, number, opposite, power_of, product_of, sum_of

_TOO_LONG = 2 ** int(3.3 * MOST_DIGITS)
_BOUND_LETTERS = "yztsvw"


class Survey:
    """One walk over the expressions, in time that grows with their distinct parts only."""

    def __init__(self, exprs: Iterable[sp.Basic], names: Iterable[str] = ()) -> None:
        self.names = set(names)
        self.functions: set[str] = set()
        self.heads: set[type] = set()
        # Variables of integration, summation and differentiation.
        self.bound: set[sp.Basic] = set()
        # The names of the bound dummies around the place that is being written.
        self.in_scope: dict[sp.Basic, str] = {}
        self._terms: dict[sp.Basic, Term] = {}
        self._symbols: dict[sp.Basic, str] = {}
        self.largest = 0
        self._counts_uses = True
        for expr in exprs:
            term = self.term(expr)
            term.uses += 1
            self.largest = max(self.largest, term.size)
        # What is made from the expressions later shares their parts without repeating them.
        self._counts_uses = False

    def term(self, node: sp.Basic) -> Term:
        """The one term for all expressions that equal the node."""
        if node.is_Rational:
            if abs(node.p) >= _TOO_LONG or node.q >= _TOO_LONG:
                raise LimitError(f"the formula holds a number of more than {MOST_DIGITS:,} digits")
            return number(node.p, node.q)
        term = self._terms.get(node)
        if term is None:
            term = self._terms[node] = _reader(type(node))(self, node)
            self.heads.add(term.head)
        return term

    def size(self, node: sp.Basic) -> int:
        """The number of letters, numbers and function names in the node when it is written out."""
        return self.term(node).size

    def _parts(self, nodes: Iterable[sp.Basic]) -> list[Term]:
        parts = []
        for node in nodes:
            part = self.term(node)
            part.uses += self._counts_uses
            parts.append(part)
        return parts

    def _plain(self, node: sp.Basic) -> Term:
        return Term(node, self._parts(node.args))

    def _sum(self, node: sp.Add) -> Term:
        return sum_of(self._parts(node.args), node)

    def _product(self, node: sp.Mul) -> Term:
        if node.is_commutative:
            return product_of(self._parts(node.args), node)
        # The factors whose order matters stay together as one.
        ordered = [factor for factor in node.args if not factor.is_commutative]
        whole = Term(sp.Mul._from_args(ordered), self._parts(ordered), True)
        return product_of([*self._parts(factor for factor in node.args if factor.is_commutative), whole], node)

    def _power(self, node: sp.Pow | sp.exp) -> Term:
        return power_of(self._parts(node.args), node)

    def _matrix_arithmetic(self, node: sp.Basic) -> Term:
        return Term(node, self._parts(node.args), True)

    def _inexact(self, node: sp.Number) -> Term:
        term = opposite(self.term(-node)) if is_subtracted(node) else Term(node)
        term.size, term.is_number = 1, True
        return term

    def _symbol(self, node: sp.Symbol) -> Term:
        term = Term(node)
        term.name = node.name
        if not node.is_Dummy:
            self.names.add(node.name)
            if isinstance(node, Random):
                self.bound.add(node)
            else:
                self._symbols[node] = node.name
        return term

    def _entry(self, node: sp.Indexed) -> Term:
        term = self._plain(node)
        term.name = node.base.name
        return term

    def _function(self, node: AppliedUndef | Abstract) -> Term:
        self.names.add(node.name)
        self.functions.add(node.name)
        if not isinstance(node, Abstract):
            return self._plain(node)
        term = Term(node, self._parts(node.arguments))
        term.name = node.name
        return term

    def _tall(self, node: sp.Basic, parts: Iterable[sp.Basic] = ()) -> Term:
        term = Term(node, self._parts(parts or node.args))
        term.is_tall = True
        return term

    def _solution(self, node: Solution) -> Term:
        self.bound.update(node.unknowns)
        return self._tall(node, (node.goal, node.region))

    def _operator(self, node: Any) -> Term:
        if scope := scope_of(node):
            self.bound.update(scope.variables)
        elif isinstance(node, sp.Derivative | sp.Integral):
            self.bound.update(mark[0] for mark in node.args[1:])
        term = self._tall(node)
        if _is_primed(node):
            term.size = 1 + sum(map(self.size, node.point if isinstance(node, sp.Subs) else node.expr.args))
        return term

    def fresh(self, *wishes: str) -> str:
        """The first of the wishes that looks like no name in use, or else the first with a number."""
        name = _unlike(self.names, wishes, stem(wishes[0]))
        self.names.add(name)
        return name

    def name_of(self, symbol: sp.Basic) -> str:
        """The name to print. A dummy or a random variable gets another if a plain symbol has its own."""
        if type(symbol) is sp.Symbol or not isinstance(symbol, sp.Symbol):
            return symbol.name
        if symbol in self.in_scope:
            return self.in_scope[symbol]
        if symbol not in self._symbols:
            wish = "z" if symbol.name.startswith("Dummy_") else symbol.name
            clashes = symbol.is_Dummy or wish in self._symbols.values()
            self._symbols[symbol] = self.fresh(wish, wish + "_tilde") if clashes else wish
        return self._symbols[symbol]

    @contextmanager
    def binding(self, variables: Sequence[sp.Symbol]) -> Iterator[None]:
        """Give bound dummies names that capture nothing. Separate scopes may use the same one."""
        outer = dict(self.in_scope)
        for variable in (v for v in variables if v.is_Dummy):
            wishes = [variable.name] * (not variable.name.startswith(("Dummy_", "xi_"))) + [*_BOUND_LETTERS]
            self.in_scope[variable] = _unlike(chain(self.names, self.in_scope.values()), wishes, "y")
        yield
        self.in_scope = outer


_reader = by_class(
    (sp.Symbol, Survey._symbol),
    (sp.MatAdd | sp.MatMul, Survey._matrix_arithmetic),
    (sp.Add, Survey._sum),
    (sp.Mul, Survey._product),
    (sp.Pow | sp.exp, Survey._power),
    (type(sp.E), lambda survey, node: E),
    (sp.Number, Survey._inexact),
    (sp.Indexed, Survey._entry),
    (AppliedUndef | Abstract, Survey._function),
    (Solution, Survey._solution),
    (Binder | sp.Sum | sp.Product | sp.Limit | sp.Subs | sp.Lambda | sp.Derivative | sp.Integral, Survey._operator),
    (sp.Piecewise | sp.binomial, Survey._tall),
    (object, Survey._plain),
)


def _unlike(names: Iterable[str], wishes: Iterable[str], letter: str) -> str:
    taken = set(map(spelled, names))
    numbered = (f"{letter}_{number}" for number in count(1))
    return next(name for name in chain(wishes, numbered) if spelled(name) not in taken)


def _is_primed(node: sp.Basic) -> bool:
    """Whether it is printed as f'(x), whatever SymPy needs to say so."""
    derivative = node.expr if isinstance(node, sp.Subs) else node
    return isinstance(derivative, sp.Derivative) and isinstance(derivative.expr, AppliedUndef)
