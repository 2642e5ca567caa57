"""Leibniz's rule for an expectation whose jumps move with a parameter."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations, product
from typing import NamedTuple

import sympy as sp

from symreject.checker.core.functional.cells import (
    Cell,
    all_cells,
    branching_nodes,
    holds,
    is_step,
    ordered,
    resolved,
    switches,
)
from symreject.checker.core.functional.parts import Parts
from symreject.checker.core.functional.terms import NO_VALUE, expanded, masked, shortest
from symreject.checker.core.rule import Unproved
from symreject.checker.core.smoothness import is_continuous
from symreject.formula.abstract import Abstract
from symreject.formula.domains import domain
from symreject.formula.nodes import Indicator
from symreject.formula.observations import DensityAt, Observation, observations_in
from symreject.formula.pieces import BRANCHING, Proves
from symreject.formula.records import RECORDS
from symreject.formula.slopes import slope, slopes_in
from symreject.formula.trees import any_of, build, conjuncts, negation, relation, shown, substitute, subterms, transform

# A smooth value on a cell of one observation, and the indicator of the cells of any others.
Piece = tuple[Cell, Observation | None, sp.Expr]


class Cut(NamedTuple):
    """A place where the integrand may jump, with the limits of the cells that end (1) and start (-1) there."""

    variable: Observation
    place: sp.Expr
    limits: list[tuple[int, sp.Expr, Cell]]


class Integrand:
    """The body of an expectation, taken apart at the jumps and kinks that depend on other parts."""

    def __init__(self, body: sp.Expr, parts: Parts) -> None:
        self.body, self.parts, self.moving = body, parts, tuple(parts.among(body))
        self._pieces: list[Piece] = []
        self._cuts: list[Cut] = []
        # The cut at which the value of a piece is infinite.
        self._poles: dict[sp.Expr, Cut] = {}
        self._split((Cell(body), None, sp.S.One))
        self.jumps = [(cut, self._jump(cut, cut.limits)) for cut in self._cuts]

    @property
    def has_poles(self) -> bool:
        return bool(self._poles)

    def _split(self, piece: Piece) -> None:
        body, frame = piece[0].value, piece[0].indicator(piece[1]) * piece[2]
        variable = self._variable(body)
        if variable is None:
            self._pieces += [piece] * (body != 0)
            return
        limits = defaultdict(list)
        for cell in all_cells(Cell(body), variable, self.parts.proves, self.moving):
            self._split((cell, variable, frame))
            for side, ends in ((1, cell.highs), (-1, cell.lows)):
                for end in ends:
                    limits[end].append((side, frame, cell))
        self._cuts += [Cut(variable, place, found) for place, found in limits.items()]

    def _variable(self, body: sp.Expr) -> Observation | None:
        """An observation in an innermost switch that moves, if possible one in which it has a constant slope."""
        for observation in observations_in(body) if self.moving else ():
            for switch in (switch for node in branching_nodes(body, observation) for switch in switches(node)):
                if switch.has(observation) and switch.has(*self.moving):
                    choices = observations_in(switch)[::-1]
                    own = next((o for o in choices if _has_constant_slope(switch, o)), choices[0])
                    return self._variable(switch) or own
        return None

    def _jump(self, cut: Cut, limits: list[tuple[int, sp.Expr, Cell]]) -> sp.Expr:
        """The limit from below less the limit from above."""
        total = sp.S.Zero
        for side, frame, cell in limits:
            limit = expanded(resolved(substitute(cell.value, {cut.variable: cut.place}), self.parts.proves))
            if limit.has(*NO_VALUE):
                if self._poles.setdefault(cell.value, cut).place != cut.place or frame != 1:
                    raise Unproved(f"{shown(cell.value)} is infinite at moving limits")
                continue
            others = [(cut.place - low) for low in cell.lows] + [(high - cut.place) for high in cell.highs]
            inside = sp.Mul(*(self._positive(expanded(gap)) for gap in others if gap != 0))
            total += side * limit * inside * substitute(frame, {cut.variable: cut.place})
        return expanded(total)

    def _positive(self, gap: sp.Expr) -> sp.Expr:
        """1{gap > 0}, written so that it cancels against its opposite. A tie is ruled out by `_apart`."""
        if gap.could_extract_minus_sign():
            return 1 - self._positive(-gap)
        return 1 - holds(relation(gap, "<="), self.parts.proves)

    def derivative(self, symbol: sp.Symbol) -> sp.Expr:
        """The derivative of the expectation in one part, at a fixed law."""
        for cell, variable, frame in self._pieces:
            for need in _against_hidden_jumps(cell.value, symbol):
                self.parts.throughout(any_of(need, *_outside(cell.indicator(variable) * frame)))
        slopes = [(cell._replace(value=self._inside(cell.value, symbol)), y, frame) for cell, y, frame in self._pieces]
        inside = sp.Add(
            *(
                _defined_off(cell) * cell.indicator(variable) * frame
                for cell, variable, frame in _joined(slopes, self.parts.proves)
            )
        )
        total = self.parts.expectation(self.parts.fold(inside))
        for cut, jump in self.jumps:
            flow = self._slope(cut.place, symbol) * jump - self._frame_flow(cut, symbol)
            if flow != 0:
                self._apart(flow)
                total += self._on_cut(shortest(flow), cut)
            # The cells give a point on a cut the formula on its left, which at a jump need not be its own.
            elif cut.place.has(symbol) or not is_continuous(self.body, cut.variable):
                self.parts.no_atom(cut.variable, cut.place)
        return total

    def _slope(self, expr: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
        slopes = slopes_in(symbol)
        found = slopes(expr)
        if any(map(observations_in, slopes.switches)) and not is_continuous(expr, symbol):
            raise Unproved(f"the place of a jump, {shown(expr)}, jumps itself")
        self.parts.require_smooth(slopes)
        return found

    def _inside(self, value: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
        plain, pole = self._slope(value, symbol), self._poles.get(value)
        if pole is None or not pole.place.has(symbol):
            return plain
        # Measured from its pole the value stays integrable, and it is the density that moves.
        y, speed = pole.variable, slope(pole.place, symbol)
        if observations_in(value) != [y]:
            raise Unproved(f"{shown(value)} is infinite at a moving limit")
        score = DensityAt.of(y, y, order=1) / DensityAt.of(y, y)
        return expanded(plain + speed * slope(value, y)) + speed * value * score

    def _frame_flow(self, cut: Cut, symbol: sp.Symbol) -> sp.Expr:
        """What measuring from a pole takes off the speed of the other ends of its cell."""
        poles = ((self._poles.get(limit[2].value), limit) for limit in cut.limits)
        return sp.Add(*(slope(pole.place, symbol) * self._jump(cut, [limit]) for pole, limit in poles if pole))

    def _apart(self, flow: sp.Expr) -> None:
        for step in (node for node in subterms(flow) if is_step(node) and not observations_in(node)):
            for switch in switches(step):
                self.parts.off_a_jump(switch.lhs - switch.rhs)

    def _on_cut(self, flow: sp.Expr, cut: Cut) -> sp.Expr:
        source = cut.variable.source
        given = [other for other in observations_in(sp.Tuple(flow, cut.place)) if other.source == source]
        if any(node.given and node.observation.source == source for node in flow.atoms(DensityAt)):
            raise Unproved("jumps move in two coordinates of one observation")
        density = DensityAt.of(cut.variable, cut.place, *given)
        return self.parts.expectation(self.parts.fold(flow * density))


def _against_hidden_jumps(value: sp.Expr, symbol: sp.Symbol) -> Iterator[sp.Basic]:
    """A bare pole makes the derivative's integral diverge, but one inside a function, as in atan(1/z), is a jump."""
    for node in subterms(value):
        is_call = node.is_Function and not isinstance(node, (*BRANCHING, Abstract, DensityAt))
        if symbol in node.free_symbols and (is_call or (node.is_Pow and not node.exp.is_Integer)):
            if is_call and node.func not in RECORDS:
                raise Unproved(f"no rule differentiates {node.func.__name__}")
            is_pole = node.is_Pow and node.exp.is_negative
            for need in domain(node if is_pole else sp.Tuple(*node.args)):
                factors = masked(sp.factor_terms, need.lhs - need.rhs) if isinstance(need, sp.Ne | sp.Gt) else sp.S.One
                # A pole that stands still, as that of s/X, moves no mass.
                moving = (f for f in sp.Mul.make_args(factors) if f.has(symbol) and observations_in(f))
                yield from (relation(factor.base if factor.is_Pow else factor, "!=") for factor in moving)


def _outside(steps: sp.Expr) -> list[sp.Basic]:
    """The ways not to be strictly inside a product of cells."""
    return [negation(test.strict) for step in steps.atoms(Indicator) for test in conjuncts(step.args[0])]


def _defined_off(cell: Cell) -> sp.Expr:
    """The same value on the cell, with no root of a negative number outside it, where an indicator makes it 0."""

    def guarded(node: sp.Basic) -> sp.Basic:
        is_root = node.is_Pow and node.exp.is_Rational and not node.exp.is_Integer
        return build(sp.Abs, node.base) ** node.exp if is_root and node.base.is_Add and observations_in(node) else node

    return transform(cell.value, guarded) if cell.lows or cell.highs else cell.value


def _joined(pieces: list[Piece], proves: Proves) -> list[Piece]:
    """With neighbouring cells of one value made into one, if neither can be empty."""
    for first, second in permutations(pieces, 2):
        left, right = first[0], second[0]
        if first[1:] == second[1:] and len(left.highs) == 1 and left.highs == right.lows and left.value == right.value:
            pairs = [*product(left.lows, left.highs), *product(right.lows, right.highs)]
            if all(ordered(low, "<=", high, proves) for low, high in pairs):
                kept = [piece for piece in pieces if piece not in (first, second)]
                return _joined([(Cell(left.value, left.lows, right.highs), *first[1:]), *kept], proves)
    return pieces


def _has_constant_slope(switch: sp.Basic, observation: Observation) -> bool:
    return not observations_in(slope(switch.lhs - switch.rhs, observation))
