"""Theorems that put a root or a minimiser at the centre of a symmetric law.

Symmetry alone is not enough: between two distant bumps, the centre maximises a bounded loss.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from symreject.checker.core.functional.cells import Cell, all_cells, cells, jumps, resolved
from symreject.checker.core.functional.prover import Prover
from symreject.checker.core.functional.terms import NO_VALUE, expanded, numbered
from symreject.checker.core.functional.variates import variate_of
from symreject.checker.core.rule import Unproved
from symreject.formula.abstract import Abstract
from symreject.formula.domains import domain
from symreject.formula.nodes import Indicator
from symreject.formula.observations import Draw
from symreject.formula.populations import Population, Variate
from symreject.formula.slopes import slope
from symreject.formula.trees import all_of, build, relation, substitute
from symreject.laws.families import FAMILIES
from symreject.laws.named import NamedLaw

X = Draw().observation()
# A distance, and the half-width of a pair of centres.
_Z, _H = numbered("z", 60), numbered("h", 61, positive=True)
# By the number of shifted copies in the mixture: the families for which |X - centre| has a rising hazard.
RISING_HAZARD = {1: ("Normal", "Logistic", "Laplace", "Uniform"), 2: ("Normal", "Logistic", "Laplace")}
# For an unspecified loss, uniqueness is a condition on that function.
_IF_UNIQUE = "symmetry of a unique solution"


class _Bump(NamedTuple):
    """A component: the law of place + scale × (variate - middle)."""

    place: sp.Expr
    weight: sp.Expr
    scale: sp.Expr
    variate: Variate
    middle: sp.Expr


@dataclass(frozen=True)
class SymmetricLaw:
    """A continuous scalar law whose components mirror one another."""

    centre: sp.Expr
    bumps: tuple[_Bump, ...]
    proves: Prover

    @classmethod
    def of(cls, law: Population, proves: Prover) -> "SymmetricLaw | None":
        bumps = []
        for part in law.args:
            if len(part.variates) != 1 or len(part.coordinates.expr) != 1:
                return None
            (variable,), (value,), (variate,) = part.coordinates.variables, part.coordinates.expr, part.variates
            middle, scale = _middle(variate, proves), slope(value, variable)
            if middle is None or expanded(value - scale * variable).has(variable) or scale.has(variable):
                return None
            bumps.append(_Bump(substitute(value, {variable: middle}), part.weight, scale, variate, middle))
        centre = expanded(sp.Add(*(bump.place * bump.weight for bump in bumps)))
        left, right = ([b._replace(place=expanded(side * (b.place - centre))) for b in bumps] for side in (-1, 1))
        return cls(centre, tuple(right), proves) if Counter(left) == Counter(right) else None

    def theorem(self, goal: sp.Expr, unknowns: tuple[sp.Symbol, ...], region: sp.Basic, minimised: bool) -> str | None:
        """The name of one by which E[goal] is least, or is 0, where the mean of the unknowns is the centre."""
        try:
            if len(unknowns) == 2 and minimised and region == relation(unknowns[0], "<", unknowns[1]):
                return self._for_two_centres(goal, *unknowns)
            if len(unknowns) == 1 and self.proves(substitute(region, {unknowns[0]: self.centre})):
                theorem = self._for_a_location(goal, unknowns[0], minimised)
                # The mirror image of a solution is another one only if the region holds it.
                return None if theorem == _IF_UNIQUE and region is not sp.true else theorem
        except Unproved:
            pass
        return None

    def _for_a_location(self, goal: sp.Expr, t: sp.Symbol, minimised: bool) -> str | None:
        """For an even loss, or an odd score, of X - t."""
        # A term without t does not move a minimiser.
        forms = [goal, goal.as_independent(t, as_Add=True)[1]] if minimised else [goal]
        shape = next((f for form in forms if not (f := expanded(substitute(form, {X: t + _Z}))).has(t)), None)
        if shape is None or not self._vanishes(shape + (-1 if minimised else 1) * substitute(shape, {_Z: -_Z})):
            return None
        if shape.has(Abstract):
            return _IF_UNIQUE
        for form in [shape] if minimised else [shape, -shape]:
            pieces = self._pieces(form)
            if self._has_mass_around_its_centre() and (self._is_convex if minimised else self._is_a_score)(pieces):
                return "symmetry, with a monotone score"
            if self._is_unimodal() and (self._rises(pieces) if minimised else self._throughout(pieces, ">=")):
                return "Anderson's inequality"
        return None

    def _for_two_centres(self, goal: sp.Expr, left: sp.Symbol, right: sp.Symbol) -> str | None:
        """For a convex penalty of the distance to the nearer centre.

        Cut the line at c beyond the law's centre. If |X - centre| has a rising hazard, the distance from c is
        stochastically smaller on the right than on the left. So the two best centres are not equally far from c,
        as they must be at a minimum.
        """
        c = numbered("c", 62)
        sides = [expanded(substitute(goal, {left: c - _H, right: c + _H, X: c + side * _Z})) for side in (1, -1)]
        penalty = expanded(resolved(expanded(substitute(sides[0], {_Z: _H + _Z})), self.proves.assuming(_Z > 0)))
        nearer = substitute(penalty, {_Z: build(sp.Abs, _Z - _H)})
        if penalty.has(c, _H) or not all(self._vanishes(side - nearer) for side in sides):
            return None
        if penalty.has(Abstract):
            return _IF_UNIQUE
        if self._has_a_rising_hazard() and self._is_convex(self._pieces(penalty)):
            return "symmetry of 2-means under a rising hazard"
        return None

    # The shape of the law

    def _has_a_rising_hazard(self) -> bool:
        known = {variate_of(NamedLaw(FAMILIES[name])) for name in RISING_HAZARD.get(len(self.bumps), ())}
        return len({(b.weight, b.scale, b.variate) for b in self.bumps}) == 1 and self.bumps[0].variate in known

    def _has_mass_around_its_centre(self) -> bool:
        reaching = (b for b in self.bumps if b.place == 0 or b.variate.upper.is_infinite)
        return any(self._throughout(self._right_half(bump), ">") for bump in reaching)

    def _is_unimodal(self) -> bool:
        """With a density that falls strictly, for ever."""
        if not all(bump.place == 0 and bump.variate.upper.is_infinite for bump in self.bumps):
            return False
        halves = map(self._right_half, self.bumps)
        return all(len(half) == 1 and self._throughout(_slopes(half), "<") for half in halves)

    def _right_half(self, bump: _Bump) -> list[Cell]:
        return self._pieces(bump.variate.density(bump.middle + _Z), bump.variate.upper - bump.middle)

    # The shapes of functions of a positive distance

    def _pieces(self, expr: sp.Expr, end: sp.Expr = sp.oo) -> list[Cell]:
        """Smooth values on intervals that cover the distances up to the end."""
        pieces = all_cells(Cell(expr, (sp.S.Zero,), () if end.is_infinite else (end,)), _Z, self.proves)
        for cell in pieces:
            is_plain = len(cell.lows) == 1 and len(cell.highs) < 2 and not cell.value.has(Indicator)
            if not (is_plain and all(map(self._inside(cell), domain(cell.value)))):
                raise Unproved("the function could not be taken apart")
        return pieces

    def _inside(self, cell: Cell) -> Prover:
        sides = ((">", cell.lows), ("<", cell.highs))
        return self.proves.assuming(all_of(*(relation(_Z, sign, end) for sign, ends in sides for end in ends)))

    def _throughout(self, pieces: list[Cell], sign: str) -> bool:
        return all(self._inside(cell)(relation(cell.value, sign)) for cell in pieces)

    def _vanishes(self, expr: sp.Expr) -> bool:
        found = cells(Cell(expr, (sp.S.Zero,)), _Z, self.proves)
        return self._throughout([cell for cell in found if expanded(cell.value) != 0], "==")

    def _steps(self, pieces: list[Cell], sign: str) -> Iterator[bool]:
        heights = (substitute(jump, {_Z: edge}) for edge, jump in jumps(pieces).items() if edge != 0)
        return (not h.has(*NO_VALUE) and self.proves(relation(expanded(h), sign)) for h in heights)

    def _rises(self, pieces: list[Cell]) -> bool:
        return self._throughout(_slopes(pieces), ">=") and all(self._steps(pieces, ">="))

    def _is_a_score(self, pieces: list[Cell]) -> bool:
        return self._throughout(pieces, ">") and self._rises(pieces)

    def _is_convex(self, pieces: list[Cell]) -> bool:
        """And strictly increasing."""
        return all(self._steps(pieces, "==")) and self._is_a_score(_slopes(pieces))


def _slopes(pieces: list[Cell]) -> list[Cell]:
    return [cell._replace(value=slope(cell.value, _Z)) for cell in pieces]


def _middle(variate: Variate, proves: Prover) -> sp.Expr | None:
    if variate.is_discrete or variate.lower.is_infinite != variate.upper.is_infinite or variate.has(Abstract):
        return None
    middle, y = sp.S.Zero if variate.lower.is_infinite else (variate.lower + variate.upper) / 2, numbered("y", 0)
    return middle if proves(relation(variate.density(2 * middle - y), "==", variate.density(y))) else None
