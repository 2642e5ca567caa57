"""The values of a functional's parts at a given law."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace

import sympy as sp

from symreject.checker.core.functional.cells import resolved
from symreject.checker.core.functional.integration import Integration
from symreject.checker.core.functional.motion import Calculus
from symreject.checker.core.functional.parts import System
from symreject.checker.core.functional.prover import Prover
from symreject.checker.core.functional.terms import shortest, size
from symreject.checker.core.functional.unknowns import Unknowns
from symreject.checker.core.functional.variates import Guide, operators_in
from symreject.formula.expectation import Expectation
from symreject.formula.nodes import Binder, Root
from symreject.formula.observations import DensityAt, Prior
from symreject.formula.populations import Contaminated, Population
from symreject.formula.solution import Solution
from symreject.formula.trees import substitute, transform

# A longer value keeps its symbol.
_MOST_SIZE = 9


class Evaluation:
    """Gives each part a closed form, an integral or an implicit value. Calling it evaluates an expression."""

    def __init__(self, calculus: Calculus, law: Population | Contaminated, guide: Guide) -> None:
        self.calculus, self.parts, self.guide = calculus, calculus.parts, guide
        # The values of the parts that keep their symbols.
        self.definitions: dict[sp.Symbol, sp.Expr] = {}
        laws = (law.as_population(), law.law) if isinstance(law, Contaminated) else (law, law)
        self.integration = Integration(laws[0], laws[1], guide, self.parts.proves)
        self._values: dict[sp.Symbol, sp.Expr] = {}
        self._open: set[sp.Symbol] = set()
        self._outer: Evaluation | None = None
        # Parts that exist if the solution of their system has a value.
        self._implied: set[sp.Symbol] = set()

    @property
    def proves(self) -> Prover:
        return self.integration.proves

    @property
    def is_nested(self) -> bool:
        """Whether the unknowns of another system are free here."""
        return self._outer is not None

    def __call__(self, expr: sp.Basic) -> sp.Basic:
        expr = substitute(expr, {symbol: self.value(symbol) for symbol in self.parts.among(expr)})
        return resolved(transform(expr, self._integrated), self.proves)

    def require(self, symbols: Iterable[sp.Symbol]) -> None:
        """Ask that these expectations exist, where they have cancelled or a closed form has replaced their system."""
        for symbol in symbols:
            definition = self.parts.definitions[symbol]
            if isinstance(definition, Expectation) and symbol not in self._implied and symbol not in self._values:
                self.integration.require(self(definition))

    def _integrated(self, node: sp.Basic) -> sp.Basic:
        if isinstance(node, Expectation):
            return self.integration.expectation(node.args[0])
        return self.integration.prior(node.group, node.clean) if isinstance(node, Prior) else node

    def value(self, symbol: sp.Symbol) -> sp.Expr:
        if symbol not in self._values:
            if self._outer and not self.parts.depends(symbol, self._open):
                return self._outer.value(symbol)
            definition = self.parts.definitions[symbol]
            if symbol in self.parts.systems:
                self._solve(self.parts.systems[symbol])
            elif isinstance(definition, DensityAt):
                self._keep(symbol, self(self.integration.density(definition.at(self(definition.point)))))
            else:
                self._keep(symbol, self(definition))
        return self._values[symbol]

    def _keep(self, symbol: sp.Symbol, value: sp.Expr) -> None:
        value = value if isinstance(value, Binder) else shortest(value)
        if not self.is_nested and (size(value) > _MOST_SIZE or value.has(Binder)) and value != symbol:
            alike = next((other for other, known in self.definitions.items() if known == value), symbol)
            self.definitions[alike], value = value, alike
            self.integration.proves = replace(self.proves, values=tuple(self.definitions.items()))
        self._values[symbol] = value

    def within(self, system: System) -> "Evaluation":
        """An evaluation in which the unknowns are free, and whatever depends on them is written out."""
        inner = copy(self)
        inner._outer, inner._open = self, set(system.unknowns)
        inner._values = {unknown: unknown for unknown in system.unknowns}
        return inner

    def _solve(self, system: System) -> None:
        inner = self.within(system)
        goal, region = inner(system.goal), inner(system.region)
        first = system.nodes[0]
        bound = dict(zip(system.unknowns, first.bound_symbols, strict=True))
        # SymPy would lift a `Piecewise` out of a `Root` that stands in a condition, unbinding its variable.
        if isinstance(first, Root) and not goal.has(sp.Piecewise):
            ends = (self(self.parts.fold(end)) for end in (first.lower, first.upper))
            nodes: tuple[sp.Expr, ...] = (Root(substitute(goal[0], bound), first.variable, *ends),)
        else:
            marks = (*getattr(first, "landmarks", ()), *self.guide.landmarks)
            nodes = Solution.of(substitute(goal, bound), bound.values(), substitute(region, bound), marks)
        values = Unknowns(self, system, goal, region, nodes).closed_form()
        self._implied |= {s for s, value in inner._values.items() if not (values and operators_in(value))}
        for unknown, value in reversed(list(zip(system.unknowns, values or nodes, strict=True))):
            self._keep(unknown, substitute(value, {u: self._values[u] for u in system.unknowns if u in self._values}))
        self.integration.proves = self.proves.assuming(self(system.region))
