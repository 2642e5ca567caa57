"""The values of a functional's parts at a given law."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace

import sympy as sp

from symreject.checker.core.functional.cells import only_zeros, ordered, resolved
from symreject.checker.core.functional.integration import Integration, WholeIntegration
from symreject.checker.core.functional.motion import Calculus
from symreject.checker.core.functional.parts import System, quantile_form
from symreject.checker.core.functional.prover import Prover
from symreject.checker.core.functional.symmetry import SymmetricLaw, X
from symreject.checker.core.functional.terms import NO_VALUE, linear_system, masked, monomials, shortest, size, unfolded
from symreject.checker.core.functional.variates import Guide, operators_in
from symreject.formula.domains import domain
from symreject.formula.expectation import Expectation
from symreject.formula.nodes import Binder, Indicator, Root
from symreject.formula.observations import DensityAt, Prior, draws_in, observations_in
from symreject.formula.pieces import BRANCHING
from symreject.formula.populations import Contaminated, Population, Total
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

    def __call__(self, expr: sp.Basic) -> sp.Basic:
        expr = substitute(expr, {symbol: self._value(symbol) for symbol in self.parts.among(expr)})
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

    def _value(self, symbol: sp.Symbol) -> sp.Expr:
        if symbol not in self._values:
            if self._outer and not self.parts.depends(symbol, self._open):
                return self._outer._value(symbol)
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
        values = values or self._on_an_atom(system, goal, region) or self._mirrored(system, region, nodes)
        values = values or self._true_parameters(system, region, nodes)
        self._implied |= {s for s, value in inner._values.items() if not (values and operators_in(value))}
        for unknown, value in reversed(list(zip(system.unknowns, values or nodes, strict=True))):
            self._keep(unknown, substitute(value, {u: self._values[u] for u in system.unknowns if u in self._values}))
        self.integration.proves = self.proves.assuming(self(system.region))

    def _solves(self, values: list[sp.Expr], equations: list[sp.Expr], unknowns: tuple, region: sp.Basic) -> bool:
        """Whether the values solve the equations inside the region, and so are the unique solution."""
        point = dict(zip(unknowns, values, strict=True))
        gaps = [resolved(substitute(equation, point), self.proves) for equation in equations]
        if sp.Tuple(*values, *gaps).has(*NO_VALUE) or sp.Tuple(*values).has(*unknowns):
            return False
        are_zero = all(ordered(gap, "==", 0, self.proves) or masked(sp.cancel, gap) == 0 for gap in gaps)
        return are_zero and all(map(self.proves, conjuncts(substitute(region, point))))

    def _on_an_atom(self, system: System, goal: sp.Basic, region: sp.Basic) -> list[sp.Expr] | None:
        """A quantile where the distribution function jumps. A ball around it could not tell X < q from X <= q."""
        form = quantile_form(system.nodes[0])
        if not (form and goal.has(sp.floor, Total, Indicator, sp.Piecewise)):
            return None
        atom = self.guide.jump(unfolded(goal[0], self.definitions), system.unknowns[0])
        if atom is None or not self.proves(substitute(region, {system.unknowns[0]: atom})):
            return None
        below, upto = (
            self(self.parts.fold(Expectation(Indicator(relation(form[0], s, atom))) - form[1])) for s in ("<", "<=")
        )
        return [atom] if self.proves(relation(below, "<")) and self.proves(relation(upto, ">")) else None

    def _gradient_if_convex(self, objective: sp.Expr, unknowns: tuple) -> list[sp.Expr]:
        """The equations of the minimiser of a strictly convex quadratic; none for any other objective."""
        if not objective.is_polynomial(*unknowns):
            return []
        gradient = [slope(objective, unknown) for unknown in unknowns]
        linear = linear_system(gradient, unknowns)
        minors = (linear[0][:n, :n].det("laplace") for n in range(1, len(unknowns) + 1)) if linear else [sp.S.Zero]
        return gradient if all(ordered(minor, ">", 0, self.proves) for minor in minors) else []

    def _pointwise(self, system: System) -> sp.Expr | None:
        """A function of one draw and the unknowns whose expectation is the goal, if the goal is of that kind."""
        goal = system.goal[0] if isinstance(system.goal, sp.Tuple) else system.goal
        moving = [
            s for s in self.parts.among(goal) if self.parts.depends(s, system.unknowns) and s not in system.unknowns
        ]
        definitions = {symbol: self.parts.definitions[symbol] for symbol in moving}
        bodies = {s: d.args[0] for s, d in definitions.items() if isinstance(d, Expectation) and not d.has(DensityAt)}
        if len(bodies) < len(moving) or monomials(goal, moving).keys() - {sp.S.One, *moving}:
            return None
        goal = substitute(goal, bodies)
        others = [symbol for symbol in self.parts.among(goal) if symbol not in system.unknowns]
        if draws_in(goal) != [X.source] or any(self.parts.depends(symbol, system.unknowns) for symbol in others):
            return None
        return substitute(goal, {symbol: self._value(symbol) for symbol in others})

    def _true_parameters(self, system: System, region: sp.Basic, nodes: tuple) -> list[sp.Expr] | None:
        """Those of a likelihood at its own model.

        By Jensen's inequality, a point is a minimiser if E exp(its loss - the loss) = 1 throughout the region.
        """
        law = self.integration.law
        is_plain = not (isinstance(system.goal, sp.Tuple) or self._outer or law != self.integration.model)
        loss = self._pointwise(system) if is_plain else None
        if loss is None or loss.has(*BRANCHING):
            return None
        values = self.guide.parameters(tuple(unfolded(n, self.definitions) for n in nodes), self.proves.hypotheses)
        if values is None:
            return None
        point = dict(zip(system.unknowns, values, strict=True))
        if sp.Tuple(*values).has(*point) or not all(map(self.proves, conjuncts(substitute(region, point)))):
            return None
        # Apart from the others, since a restriction on the unknowns would have to hold all over the region.
        trial = WholeIntegration(law, law, self.guide, self.proves)
        mean = trial.expectation(sp.exp(substitute(loss, point) - loss))
        if trial.bounds or operators_in(mean) or not all(map(self.proves, (*domain(mean), relation(mean, "==", 1)))):
            return None
        self.integration.borrowed |= trial.borrowed
        self.calculus.rules["Gibbs' inequality"] = None
        return values

    def _mirrored(self, system: System, region: sp.Basic, nodes: tuple) -> list[sp.Expr] | None:
        law = SymmetricLaw.of(self.integration.law, self.parts.proves) if len(system.unknowns) <= 2 else None
        goal = law and self._pointwise(system)
        if law is None or goal is None or observations_in(goal) != [X]:
            return None
        minimised = not isinstance(system.goal, sp.Tuple)
        theorem = replace(law, proves=self.proves).theorem(goal, system.unknowns, region, minimised)
        if theorem is None:
            return None
        self.calculus.rules[theorem] = None
        if len(system.unknowns) == 1:
            return [law.centre]
        first, last = system.unknowns
        inner, variable, mirror = self._within(system), nodes[1].unknowns[1], 2 * law.centre - last
        equation = substitute(inner(self.calculus.equations(system)[1]), {first: mirror})
        equation = shortest(resolved(equation, self.proves))
        zeros, body = only_zeros(equation, last, self.proves), substitute(equation, {last: variable})
        value = zeros.pop() if len(zeros) == 1 else Root(body, variable, law.centre, sp.oo)
        return [mirror, value if size(value) <= _MOST_IN_A_ROOT and not value.has(sp.Piecewise) else nodes[1]]
