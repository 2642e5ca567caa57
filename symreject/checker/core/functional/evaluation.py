"""The values of a functional's parts at a given law."""

from copy import copy
from dataclasses import replace

import sympy as sp

from symreject.checker.core.functional.cells import only_zeros, ordered, resolved
from symreject.checker.core.functional.integration import Guide, Integration
from symreject.checker.core.functional.motion import Calculus
from symreject.checker.core.functional.parts import Need, System
from symreject.checker.core.functional.prover import Prover, unfolded
from symreject.checker.core.functional.symmetry import centre_of, mirror_of
from symreject.checker.core.functional.terms import linear_system, masked, shortest, size
from symreject.formula.expectation import Expectation
from symreject.formula.nodes import Binder, Root
from symreject.formula.observations import DensityAt, Prior
from symreject.formula.pieces import BRANCHING
from symreject.formula.populations import Contaminated, Population
from symreject.formula.slopes import slope
from symreject.formula.solution import Solution
from symreject.formula.trees import conjuncts, relation, substitute, transform

# A longer value keeps its symbol.
_MOST_SIZE = 9
# A longer equation is no help to a reader, and unlike a `Solution` it is walked through wherever it is used.
_MOST_IN_A_ROOT = 120


class Evaluation:
    """Gives each part a closed form, an integral or an implicit value. Calling it evaluates an expression."""

    def __init__(self, calculus: Calculus, law: Population | Contaminated, guide: Guide) -> None:
        self.calculus, self.parts, self.guide = calculus, calculus.parts, guide
        # The values of the parts that keep their symbols.
        self.definitions: dict[sp.Symbol, sp.Expr] = {}
        self.needs: dict[Need, None] = {}
        laws = (law.as_population(), law.law) if isinstance(law, Contaminated) else (law, law)
        self.integration = Integration(laws[0], laws[1], guide, self.parts.proves)
        self.integration.needs = self.needs
        self._values: dict[sp.Symbol, sp.Expr] = {}
        self._open: set[sp.Symbol] = set()
        self._outer: Evaluation | None = None

    @property
    def proves(self) -> Prover:
        return self.integration.proves

    def __call__(self, expr: sp.Basic) -> sp.Basic:
        expr = substitute(expr, {symbol: self._value(symbol) for symbol in self.parts.among(expr)})
        return resolved(transform(expr, self._integrated), self.proves)

    def _integrated(self, node: sp.Basic) -> sp.Basic:
        if isinstance(node, Expectation):
            return self.integration.expectation(node.args[0])
        return self.integration.prior(node.group, node.clean) if isinstance(node, Prior) else node

    def _value(self, symbol: sp.Symbol) -> sp.Expr:
        if symbol not in self._values:
            if self._outer and not self.parts.depends(symbol, self._open):
                return self._outer._value(symbol)
            definition = self.parts.definitions[symbol]
            if symbol in self.parts.systems:
                self._solve(self.parts.systems[symbol])
            elif isinstance(definition, DensityAt):
                self._keep(
                    symbol,
                    self(self.integration.density(definition.func(*definition.args[:3], self(definition.point)))),
                )
            else:
                self._keep(symbol, self(definition))
        return self._values[symbol]

    def _keep(self, symbol: sp.Symbol, value: sp.Expr) -> None:
        value = value if isinstance(value, Binder) else shortest(value)
        if self._outer is None and (size(value) > _MOST_SIZE or value.has(Binder)) and value != symbol:
            alike = next((other for other, known in self.definitions.items() if known == value), symbol)
            self.definitions[alike], value = value, alike
            self.integration.proves = replace(self.proves, values=tuple(self.definitions.items()))
        self._values[symbol] = value

    def _within(self, system: System) -> "Evaluation":
        """An evaluation in which the unknowns are free, and whatever depends on them is written out."""
        inner = copy(self)
        inner._outer, inner._open = self, set(system.unknowns)
        inner._values = {unknown: unknown for unknown in system.unknowns}
        return inner

    def _solve(self, system: System) -> None:
        inner = self._within(system)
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
        equations = list(goal) if isinstance(goal, sp.Tuple) else self._gradient_if_convex(goal, system.unknowns)
        proposals = self.guide.solutions(first, equations, system.unknowns, region, self.proves) if equations else ()
        values = next((each for each in proposals if self._solves(each, equations, system.unknowns, region)), None)
        values = values or self._mirrored(system, nodes)
        for unknown, value in reversed(list(zip(system.unknowns, values or nodes, strict=True))):
            self._keep(unknown, substitute(value, {u: self._values[u] for u in system.unknowns if u in self._values}))
        self.integration.proves = self.proves.assuming(self(system.region))

    def _solves(self, values: list[sp.Expr], equations: list[sp.Expr], unknowns: tuple, region: sp.Basic) -> bool:
        """Whether the values solve the equations inside the region, and so are the unique solution."""
        point = dict(zip(unknowns, values, strict=True))
        gaps = [resolved(substitute(equation, point), self.proves) for equation in equations]
        if sp.Tuple(*values, *gaps).has(sp.nan, sp.zoo) or sp.Tuple(*values).has(*unknowns):
            return False
        are_zero = all(ordered(gap, "==", 0, self.proves) or masked(sp.cancel, gap) == 0 for gap in gaps)
        return are_zero and all(map(self.proves, conjuncts(substitute(region, point))))

    def _gradient_if_convex(self, objective: sp.Expr, unknowns: tuple) -> list[sp.Expr]:
        """The equations of the minimiser of a strictly convex quadratic; none for any other objective."""
        if objective.has(Binder, *BRANCHING):
            return []
        gradient = [slope(objective, unknown) for unknown in unknowns]
        linear = linear_system(gradient, unknowns)
        minors = (linear[0][:n, :n].det("laplace") for n in range(1, len(unknowns) + 1)) if linear else [sp.S.Zero]
        return gradient if all(ordered(minor, ">", 0, self.proves) for minor in minors) else []

    def _mirrored(self, system: System, nodes: tuple) -> list[sp.Expr] | None:
        unknowns = system.unknowns
        centre = centre_of(self.integration.law, self.parts) if len(unknowns) <= 2 else None
        mirror = None if centre is None else mirror_of(system, centre, self.parts)
        # Without a unique solution the symmetric point may be no solution at all.
        if (
            centre is None
            or mirror is None
            or not self.guide.is_symmetric(unfolded(nodes[0], self.definitions), centre)
        ):
            return None
        self.calculus.rules["symmetry of a unique solution"] = None
        if len(unknowns) == 1:
            return [centre]
        first, last = unknowns
        inner, variable = self._within(system), nodes[1].unknowns[1]
        equation = substitute(inner(self.calculus.equations(system)[1]), {first: mirror[first]})
        equation = shortest(resolved(equation, self.proves))
        zeros, body = only_zeros(equation, last, self.proves), substitute(equation, {last: variable})
        value = zeros.pop() if len(zeros) == 1 else Root(body, variable, centre, sp.oo)
        is_useful = (
            self.parts.proves(relation(first, "<", last))
            and size(value) <= _MOST_IN_A_ROOT
            and not value.has(sp.Piecewise)
            and self.guide.agree(*(unfolded(v, self.definitions) for v in (value, nodes[1])))
        )
        return [mirror[first], value if is_useful else nodes[1]]
