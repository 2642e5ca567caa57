"""The values of a functional's parts at a given law."""

from copy import copy
from dataclasses import replace

import sympy as sp

from symreject.checker.core.functional.cells import ordered, resolved, signs
from symreject.checker.core.functional.integration import Guide, Integration
from symreject.checker.core.functional.motion import Calculus
from symreject.checker.core.functional.parts import Need, System
from symreject.checker.core.functional.prover import Prover, unfolded
from symreject.checker.core.functional.symmetry import centre_of, mirror_of
from symreject.checker.core.functional.terms import expanded, monomials, shortest, size
from symreject.checker.core.rule import Unproved
from symreject.formula.expectation import Expectation
from symreject.formula.nodes import Binder, Root
from symreject.formula.observations import DensityAt, Prior
from symreject.formula.pieces import BRANCHING
from symreject.formula.populations import Contaminated, Population
from symreject.formula.slopes import slope
from symreject.formula.solution import Solution
from symreject.formula.trees import conjuncts, substitute, transform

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
        if isinstance(goal, sp.Tuple):
            values = self._explicit(list(goal), system.unknowns, region) or self._guessed(system, goal)
        else:
            values = self._least(goal, system.unknowns, region)
        values = values or self._mirrored(system, nodes)
        for unknown, value in reversed(list(zip(system.unknowns, values or nodes, strict=True))):
            self._keep(unknown, substitute(value, {u: self._values[u] for u in system.unknowns if u in self._values}))
        self.integration.proves = self.proves.assuming(self(system.region))

    def _explicit(self, equations: list[sp.Expr], unknowns: tuple, region: sp.Basic) -> list[sp.Expr] | None:
        """The only solution, if the equations are linear or can be solved one at a time."""
        known: dict[sp.Symbol, sp.Expr] = {}
        for _ in unknowns:
            for equation in (substitute(equation, known) for equation in equations):
                left = [unknown for unknown in unknowns if unknown in equation.free_symbols]
                if len(left) == 1 and (value := self._only_zero(equation, left[0], region, unknowns)) is not None:
                    known[left[0]] = value
                    break
        if len(known) == len(unknowns):
            values = [known[unknown] for unknown in unknowns]
        elif (linear := _linear(equations, unknowns)) and not ordered(linear[0].det("laplace"), "==", 0, self.proves):
            values = [
                shortest(top) / shortest(linear[0].det("laplace")) for top in linear[0].adjugate("laplace") * linear[1]
            ]
        else:
            return None
        inside = substitute(region, dict(zip(unknowns, values, strict=True)))
        return values if all(map(self.proves, conjuncts(inside))) else None

    def _only_zero(self, equation: sp.Expr, unknown: sp.Symbol, region: sp.Basic, unknowns: tuple) -> sp.Expr | None:
        try:
            stretches = [cell for _, cell in signs(self._cleared(equation, unknown), unknown, self.proves)]
        except Unproved:
            return None
        own = [fact for fact in conjuncts(region) if fact.free_symbols & {*unknowns} == {unknown}]
        zeros = {end for cell in stretches for end in cell.highs}
        zeros = {z for z in zeros if not any(self.proves(substitute(fact.negated, {unknown: z})) for fact in own)}
        return zeros.pop() if len(zeros) == 1 and all(cell.value == 1 for cell in stretches) else None

    @staticmethod
    def _cleared(equation: sp.Expr, unknown: sp.Symbol) -> sp.Expr:
        """Multiplied by the power of the unknown that it divides by."""
        powers = (term.as_coeff_exponent(unknown)[1] for term in monomials(equation, [unknown]))
        return equation * unknown ** -min(0, *(power for power in powers if power.is_Integer), 0)

    def _guessed(self, system: System, goal: sp.Tuple) -> list[sp.Expr] | None:
        (node, *_), (unknown, *_) = system.nodes, system.unknowns
        for guess in self.guide.roots(node) if isinstance(node, Root) else ():
            there = self._decided_at(goal[0], {unknown: guess})
            inside = conjuncts(self(substitute(system.region, {unknown: guess})))
            if not there.has(sp.nan, sp.zoo) and ordered(there, "==", 0, self.proves) and all(map(self.proves, inside)):
                return [guess]
        return None

    def _decided_at(self, expr: sp.Expr, values: dict) -> sp.Expr:
        return resolved(substitute(expr, values), self.proves)

    def _least(self, objective: sp.Expr, unknowns: tuple, region: sp.Basic) -> list[sp.Expr] | None:
        """The minimiser of a strictly convex quadratic."""
        if objective.has(Binder, *BRANCHING):
            return None
        gradient = [slope(objective, unknown) for unknown in unknowns]
        linear = _linear(gradient, unknowns)
        minors = (linear[0][:n, :n].det("laplace") for n in range(1, len(unknowns) + 1)) if linear else [sp.S.Zero]
        return (
            self._explicit(gradient, unknowns, region) if all(ordered(m, ">", 0, self.proves) for m in minors) else None
        )

    def _mirrored(self, system: System, nodes: tuple) -> list[sp.Expr] | None:
        unknowns = system.unknowns
        centre = centre_of(self.integration.law, self.parts) if len(unknowns) <= 2 else None
        mirror = None if centre is None else mirror_of(system, centre, self.parts)
        if centre is None or mirror is None:
            return None
        # Without a unique solution the symmetric point may be no solution at all.
        is_possible = len(unknowns) > 1 or self.guide.agree(centre, unfolded(nodes[0], self.definitions))
        self.calculus.rules["symmetry of a unique solution"] = None
        if len(unknowns) == 1:
            return [centre] if is_possible else None
        first, last = unknowns
        inner = self._within(system)
        equation = shortest(inner._decided_at(inner(self.calculus.equations(system)[1]), {first: mirror[first]}))
        variable = nodes[1].unknowns[1]
        value = self._only_zero(equation, last, sp.true, unknowns)
        value = Root(substitute(equation, {last: variable}), variable, centre, sp.oo) if value is None else value
        if (
            size(value) > _MOST_IN_A_ROOT
            or value.has(sp.Piecewise)
            or not self.guide.agree(*(unfolded(v, self.definitions) for v in (value, nodes[1])))
        ):
            value = nodes[1]
        return [mirror[first], value]


def _linear(equations: list[sp.Expr], unknowns: tuple) -> tuple[sp.Matrix, sp.Matrix] | None:
    """M and v, if the equations are M·unknowns = v."""
    forms = [{t: c for t, c in monomials(equation, unknowns).items() if expanded(c) != 0} for equation in equations]
    if any(form.keys() - {*unknowns, sp.S.One} for form in forms):
        return None
    matrix = sp.Matrix([[form.get(unknown, 0) for unknown in unknowns] for form in forms])
    return matrix, sp.Matrix([-form.get(sp.S.One, 0) for form in forms])
