"""The rule that compares two ways of writing a result at an unspecified law."""

from dataclasses import dataclass

import sympy as sp

from symreject.checker.core.context import Context
from symreject.checker.core.functional.cells import Cell, branching_nodes, cells, ordered
from symreject.checker.core.functional.motion import Calculus
from symreject.checker.core.functional.parts import Parts
from symreject.checker.core.functional.terms import expanded, monomials
from symreject.checker.core.rule import Rule, Unproved
from symreject.formula.expectation import Expectation
from symreject.formula.observations import DensityAt, observations_in, renumbered
from symreject.formula.trees import relation, shown


class _Basis(Parts):
    """A table whose expectations are all of one product, up to one cut at most, so that equal sums look alike."""

    has_cuts = False

    def fold(self, expr: sp.Basic) -> sp.Basic:
        if isinstance(expr, DensityAt) and not observations_in(expr):
            return self.define("f", expanded(expr.at(self.fold(expr.point))))
        return super().fold(expr)

    def expectation(self, body: sp.Expr, *, by_any_part: bool = False) -> sp.Expr:
        body = renumbered(body)
        observations = observations_in(body)
        try:
            pieces = cells(Cell(body), observations[-1], self.proves) if observations else [Cell(body)]
        except Unproved:
            pieces = [Cell(body)]
        self.has_cuts |= any(list(branching_nodes(body, observation)) for observation in observations)
        total = sp.S.Zero
        for sign, cell in (pair for piece in pieces for pair in self._from_below(piece)):
            frame = cell.indicator(observations[-1]) if observations else sp.S.One
            for term, coefficient in monomials(expanded(cell.value), observations).items():
                product = renumbered(term * frame)
                total += sign * coefficient * (self.define("m", Expectation(product)) if product != 1 else 1)
        return total

    def _from_below(self, cell: Cell) -> list[tuple[int, Cell]]:
        """A cell as the difference of two that have no lower end, if its ends are in order."""
        if len(cell.lows) == 1 and all(ordered(cell.lows[0], "<=", high, self.proves) for high in cell.highs):
            return [(1, cell._replace(lows=())), (-1, Cell(cell.value, (), cell.lows))]
        return [(1, cell)]


@dataclass(frozen=True)
class Restatement(Rule):
    """The claim, once both sides are written in the same parts and the estimating equations are known."""

    name = "linearity of the expectation"
    claim: sp.Basic
    assumptions: tuple[sp.Basic, ...]

    def conclude(self, context: Context) -> sp.Basic:
        if not all(map(context.proves, self.assumptions)):
            raise Unproved("the assumptions of the restatement do not hold")
        parts = _Basis(self.assumptions)
        goal, *given = (parts.fold(part) for part in (self.claim, *self.assumptions))
        known = context.with_only(()).assuming(*parts.proves.hypotheses, *given)
        if not known.proves(goal):
            calculus = Calculus(parts)
            equations = [e for system in dict.fromkeys(parts.systems.values()) for e in calculus.equations(system)]
            if not (equations and known.assuming(*(relation(e, "==") for e in equations)).proves(goal)):
                raise Unproved(f"in their parts, the two sides differ: {shown(goal)[:200]}")
            context.state("continuity", "the estimating equations hold exactly at their solution")
        context.state("integrability", "each term under an expectation has one of its own")
        if parts.has_cuts:
            context.state("continuity", "F has no atom where an integrand jumps")
        return self.claim
