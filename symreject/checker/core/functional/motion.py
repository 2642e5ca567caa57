"""How the parts of a functional move when its law is contaminated, or when an unknown is varied."""

from collections.abc import Mapping
from typing import NamedTuple

import sympy as sp

from symreject.checker.core.functional.boundaries import Integrand
from symreject.checker.core.functional.parts import Parts, System
from symreject.checker.core.functional.terms import numbered, shortest, size
from symreject.checker.core.rule import Unproved
from symreject.formula.expectation import Expectation
from symreject.formula.nodes import Binder
from symreject.formula.observations import DensityAt, Draw, Prior, draws_in, observations_in, redrawn
from symreject.formula.slopes import Slopes, slope
from symreject.formula.trees import relation, substitute, transform

# A longer derivative gets a symbol of its own.
_MOST_SIZE = 60
# The terms of Cramer's rule grow factorially.
MOST_UNKNOWNS = 5


class Point(NamedTuple):
    """The contaminating point, as in `Contaminated`. Without shares it has no label."""

    coordinates: tuple[sp.Expr, ...]
    shares: Mapping[int, sp.Expr]
    within: bool = False

    def share(self, group: int) -> sp.Expr:
        if not self.shares:
            raise Unproved("the result depends on the group of the added point: give it, as in group=1")
        return self.shares.get(group, sp.S.Zero)

    def weight(self, draw: Draw, parts: Parts) -> tuple[sp.Expr, Draw]:
        """The rate at which the law of a draw gains the point, and the draw whose law gives way to it."""
        if draw.clean:
            return sp.S.Zero, draw
        if self.within:
            (group,) = self.shares
            weight = sp.Integer(draw.group == group) if draw.group else parts.fold(Prior(group, 0))
            return weight, draw._replace(group=group)
        return (self.share(draw.group) / parts.fold(Prior(draw.group, 0)) if draw.group else sp.S.One), draw

    def in_place_of(self, draw: Draw, body: sp.Expr) -> sp.Expr:
        # A conditional density stands for the mass on a cut, of which the point has none.
        on_cuts = {node: 0 for node in body.atoms(DensityAt) if node.given and node.observation.source == draw}
        values = {o: self.coordinates[max(o.coordinate, 1) - 1] for o in observations_in(body) if o.source == draw}
        return substitute(substitute(body, on_cuts), values)


class Calculus:
    """Derivatives of folded functionals."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.rules: dict[str, None] = {}
        # The symbols of each linear system M·s = v that was solved, with M and v.
        self.solved: dict[sp.Symbol, tuple[list[sp.Symbol], sp.Matrix, sp.Matrix]] = {}
        self._integrands: dict[sp.Symbol, Integrand] = {}
        self.with_poles: set[sp.Symbol] = set()

    def influences(self, functionals: list[sp.Expr], point: Point, order: int = 1) -> list[sp.Expr]:
        """The first or second derivatives in ε at 0."""
        self.parts.separate_quantiles()
        motion = Motion(self, point)
        firsts = [motion.settled(functional) for functional in functionals]
        # At F_ε the path heads for the point at 1/(1 - ε) times the unit speed: d/dε T(F_ε) = IF(F_ε)/(1 - ε).
        return firsts if order == 1 else [motion.settled(first) + first for first in firsts]

    def integrand(self, symbol: sp.Symbol) -> Integrand:
        if symbol not in self._integrands:
            self._integrands[symbol] = Integrand(self.parts.definitions[symbol].args[0], self.parts)
        return self._integrands[symbol]

    def equations(self, system: System) -> list[sp.Expr]:
        """What is 0 at the solution."""
        if system.equations is None:
            minimised = not isinstance(system.goal, sp.Tuple)
            system.equations = self._gradients(system, [system.goal])[0] if minimised else list(system.goal)
            self.parts.settle(system, system.equations)
        return system.equations

    def jacobian(self, system: System) -> sp.Matrix:
        if system.jacobian is None:
            jacobian = sp.Matrix(self._gradients(system, self.equations(system)))
            system.jacobian = jacobian.applyfunc(lambda entry: shortest(substitute(entry, self.parts.settled)))
        return system.jacobian

    def _gradients(self, system: System, exprs: list[sp.Expr]) -> list[list[sp.Expr]]:
        units = ({other: sp.Integer(other == unknown) for other in system.unknowns} for unknown in system.unknowns)
        motions = [Motion(self, None, unit) for unit in units]
        return [[shortest(motion(expr)) for motion in motions] for expr in exprs]

    def abbreviated(self, name: str, expr: sp.Expr, most: int = _MOST_SIZE) -> sp.Expr:
        """A symbol for the expression, unless it is short. A numerical factor stays outside."""
        factor, rest = expr.as_coeff_Mul()
        return expr if size(expr) <= most else factor * self.parts.define(name, rest)

    def solve(self, matrix: sp.Matrix, right: sp.Matrix, names: list[str]) -> list[sp.Expr]:
        """The solution of a linear system, whose determinant must not be 0."""
        if len(names) > MOST_UNKNOWNS:
            raise Unproved(f"a formula for more than {MOST_UNKNOWNS} joint unknowns is too long; estimate() takes more")
        self.rules["the implicit function theorem"] = None
        if len(names) > 1:
            matrix = matrix.applyfunc(lambda entry: self.abbreviated("M", entry, 6))
            right = right.applyfunc(lambda entry: self.abbreviated("v", entry, 4))
        determinant = self.abbreviated("D", shortest(matrix.det("laplace")), _MOST_SIZE if len(names) == 1 else 4)
        regular = relation(determinant.as_coeff_Mul()[1] if determinant != 0 else 0, "!=")
        self.parts.need("nonsingular Jacobian", "{0}", regular, statement=regular)
        if determinant == 0:
            raise Unproved("the Jacobian of the equations is singular")
        if len(names) == 1:
            return [self.abbreviated(names[0], shortest(right[0] / determinant))]
        values = [shortest(top / determinant) for top in matrix.adjugate("laplace") * right]
        symbols = [v if v.is_Atom else self.parts.define(name, v) for name, v in zip(names, values, strict=True)]
        if len({*symbols} - self.solved.keys()) == len(names) and not any(value.is_Atom for value in values):
            self.solved |= dict.fromkeys(symbols, (symbols, matrix, right))
        return symbols


class Motion:
    """One direction of change: towards a point mass, along `speeds` given to unknowns, or both.

    Parts that do not depend on those unknowns move as they do in the `outer` motion.
    """

    def __init__(
        self, calculus: Calculus, point: Point | None, speeds: Mapping | None = None, outer: "Motion | None" = None
    ) -> None:
        self.calculus, self.parts, self.point, self.outer = calculus, calculus.parts, point, outer
        self._unknowns = set(speeds or ())
        self._speeds = dict(speeds or {})

    def __call__(self, expr: sp.Expr) -> sp.Expr:
        slopes = Slopes(self._known)
        result = slopes(expr)
        self.parts.require_smooth(slopes)
        return result

    def settled(self, expr: sp.Expr) -> sp.Expr:
        """The derivative, simplified by the estimating equations."""
        return substitute(self(expr), self.parts.settled)

    def _known(self, node: sp.Expr) -> sp.Expr | None:
        if isinstance(node, Binder | sp.Sum) and self.parts.among(node):
            raise Unproved(f"no rule differentiates {type(node).__name__} in a functional")
        if node not in self.parts.definitions:
            return sp.S.Zero if node.is_Atom or isinstance(node, Binder | sp.Sum) else None
        if node not in self._speeds:
            if self._unknowns and not self.parts.depends(node, self._unknowns):
                return self.outer(node) if self.outer else sp.S.Zero
            self._speeds[node] = self._of_part(node, self.parts.definitions[node])
        return self._speeds[node]

    def _of_part(self, symbol: sp.Symbol, definition: sp.Expr) -> sp.Expr:
        if symbol in self.parts.systems:
            return self._of_unknown(symbol, self.parts.systems[symbol])
        if symbol in self.calculus.solved:
            return self._of_solved(symbol, *self.calculus.solved[symbol])
        if isinstance(definition, Prior):
            if self.point is None or self.point.within or definition.clean:
                return sp.S.Zero
            return self.point.share(definition.group) - symbol
        if isinstance(definition, DensityAt):
            along = self(definition.point)
            return self._thinning(definition) + (self.parts.fold(definition.partial(0)) * along if along != 0 else 0)
        speed = (
            self._of_expectation(symbol, definition.args[0])
            if isinstance(definition, Expectation)
            else self(definition)
        )
        return self.calculus.abbreviated(_dotted(symbol), speed, 2 * _MOST_SIZE)

    def _of_unknown(self, symbol: sp.Symbol, system: System) -> sp.Expr:
        held = Motion(self.calculus, self.point, dict.fromkeys(system.unknowns, sp.S.Zero), self)
        right = sp.Matrix([-shortest(held.settled(equation)) for equation in self.calculus.equations(system)])
        speeds = self.calculus.solve(self.calculus.jacobian(system), right, [*map(_dotted, system.unknowns)])
        self._speeds |= dict(zip(system.unknowns, speeds, strict=True))
        return self._speeds[symbol]

    def _of_solved(self, symbol: sp.Symbol, symbols: list[sp.Symbol], matrix: sp.Matrix, right: sp.Matrix) -> sp.Expr:
        moved = right.applyfunc(self.settled) - matrix.applyfunc(self.settled) * sp.Matrix(symbols)
        self._speeds |= dict(zip(symbols, self.calculus.solve(matrix, moved, [*map(_dotted, symbols)]), strict=True))
        return self._speeds[symbol]

    def _of_expectation(self, symbol: sp.Symbol, body: sp.Expr) -> sp.Expr:
        if symbol in self.calculus.with_poles:
            raise Unproved("an integrand is infinite at a moving limit")
        total = sp.S.Zero
        speeds = {part: speed for part in self.parts.among(body) if (speed := self(part)) != 0}
        if speeds:
            self.calculus.rules["Leibniz's rule"] = None
            self.parts.need("integrability", "derivatives may be taken under the expectation")
            integrand, before = self.calculus.integrand(symbol), set(self.parts.definitions)
            total += sp.Add(*(integrand.derivative(part) * speed for part, speed in speeds.items()))
            if integrand.has_poles:
                scores = (s for s in self.parts.definitions.keys() - before if self.parts.definitions[s].has(DensityAt))
                self.calculus.with_poles |= {s for s in scores if isinstance(self.parts.definitions[s], Expectation)}
        if self.point is None:
            return total
        for draw in draws_in(body):
            weight, source = self.point.weight(draw, self.parts)
            if weight != 0:
                lost = (
                    symbol if source == draw else self.parts.expectation(redrawn(body, {draw: _unused(source, body)}))
                )
                total += weight * (self.parts.expectation(self.parts.fold(self.point.in_place_of(draw, body))) - lost)
                self._off_jumps(symbol, self.point, draw)
        densities = sorted((node for node in body.atoms(DensityAt) if not node.given), key=sp.default_sort_key)
        for density in densities:
            mask = numbered("density", 0)
            rate = substitute(slope(substitute(body, {density: mask}), mask), {mask: density})
            total += self.parts.expectation(rate * self._thinning(density))
        return total

    def _off_jumps(self, symbol: sp.Symbol, point: Point, draw: Draw) -> None:
        """The point must stay on its side of each jump that may move."""
        for cut, jump in self.calculus.integrand(symbol).jumps:
            gap = point.in_place_of(draw, cut.variable - cut.place)
            if jump != 0 and self.parts.among(cut.place) and not observations_in(gap):
                self.parts.off_a_jump(gap)

    def _thinning(self, density: DensityAt) -> sp.Expr:
        """The point has no density, so the law's only shrinks."""
        if self.point is None:
            return sp.S.Zero
        weight, source = self.point.weight(density.observation.source, self.parts)
        lost = DensityAt.of(source.observation(density.observation.coordinate), density.point, order=density.order)
        return weight if weight == 0 else -weight * self.parts.fold(lost)


def _unused(draw: Draw, body: sp.Expr) -> Draw:
    return draw._replace(copy=1 + max(other.copy for other in draws_in(body)))


def _dotted(symbol: sp.Symbol) -> str:
    stem, _, index = symbol.name.partition("_")
    return (stem[:-3] + "ddot" if stem.endswith("dot") else stem + "dot") + f"_{index}" * bool(index)


def at_the_model(definition: sp.Expr) -> sp.Expr:
    """At ε = 0 a clean draw is like any other."""

    def plain(node: sp.Basic) -> sp.Basic:
        if isinstance(node, Prior):
            return Prior(node.group, 0)
        if isinstance(node, DensityAt) and not node.given:
            source = node.observation.source._replace(clean=False)
            return DensityAt.of(source.observation(node.observation.coordinate), node.point, order=node.order)
        if isinstance(node, Expectation):
            draws = draws_in(node.args[0])
            copies = {d: Draw(d.group, False, sum(e.group == d.group for e in draws[:i])) for i, d in enumerate(draws)}
            return Expectation(redrawn(node.args[0], copies))
        return node

    return transform(definition, plain)
