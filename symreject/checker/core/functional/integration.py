"""Expectations and densities under a given law."""

from collections.abc import Iterable
from typing import Protocol

import sympy as sp

from symreject.checker.core.functional.cells import Cell, cells, holds, ordered
from symreject.checker.core.functional.parts import Need
from symreject.checker.core.functional.prover import Prover
from symreject.checker.core.functional.terms import expanded, monomials, numbered
from symreject.checker.core.rule import Unproved
from symreject.formula.abstract import Abstract
from symreject.formula.nodes import Integral, Root
from symreject.formula.observations import DensityAt, Draw, Observation, draws_in, observations_in
from symreject.formula.pieces import extreme
from symreject.formula.populations import Component, Population, Total, Variate
from symreject.formula.slopes import slope
from symreject.formula.trees import all_of, build, relation, shown, substitute

# Where a generic interval ends.
END = numbered("c", 1)


class Guide(Protocol):
    """Untrusted knowledge of a law. What it proposes is checked."""

    @property
    def landmarks(self) -> tuple[sp.Expr, ...]:
        """Typical values of the observations."""

    def __hash__(self) -> int:
        """Workings are cached by their guide."""

    def moment(self, variate: Variate, order: int, lower: sp.Expr, upper: sp.Expr) -> sp.Expr | None:
        """A partial moment in closed form. Each limit is an end of the support or `END`, which lies inside it."""

    def closed_form(self, operator: sp.Expr) -> sp.Expr | None:
        """Of any other integral or sum."""

    def roots(self, node: Root) -> Iterable[sp.Expr]:
        """Likely values of a root."""

    def agree(self, first: sp.Expr, second: sp.Expr) -> bool:
        """A numerical test, for steps that rest on a solution being unique."""


class Integration:
    """Works out expectations under `law`, and under `model` for clean draws."""

    def __init__(self, law: Population, model: Population, guide: Guide, proves: Prover) -> None:
        self.law, self.model, self.guide, self.proves = law, model, guide, proves
        self.needs: dict[Need, None] = {}
        # The closed forms that were taken from the guide, as (hypotheses, identity).
        self.borrowed: dict[tuple[tuple[sp.Basic, ...], sp.Basic], None] = {}

    def prior(self, group: int, clean: bool) -> sp.Expr:
        return sp.Add(*(part.weight for part in self._group(group, clean)))

    def _group(self, group: int, clean: bool) -> list[Component]:
        parts = [part for part in (self.model if clean else self.law).args if group in (0, part.group)]
        if not any(group in (0, part.group) for part in self.model.args):
            raise Unproved(f"the functional speaks of group {group}, which the law lacks: give a Model as `at`")
        return parts

    def _components(self, draw: Draw) -> list[Component]:
        total = self.prior(draw.group, draw.clean) if draw.group else sp.S.One
        return [part.scaled(1 / total) for part in self._group(draw.group, draw.clean)]

    def expectation(self, body: sp.Expr) -> sp.Expr:
        densities = [node for node in body.atoms(DensityAt) if not node.given]
        body = substitute(body, {node: self.density(node) for node in densities})
        for depth, draw in reversed(list(enumerate(draws_in(body)))):
            body = sp.Add(*(part.weight * self._under(body, draw, part, depth) for part in self._components(draw)))
        return body

    def density(self, node: DensityAt) -> sp.Expr:
        """One that is not conditional."""
        total = sp.S.Zero
        for part in self._components(node.observation.source):
            variables = _variables(part, 9)
            total += part.weight * self._integrated(self._conditional(node, part, variables), part, variables)
        return total

    def _under(self, body: sp.Expr, draw: Draw, part: Component, depth: int) -> sp.Expr:
        variables = _variables(part, depth)
        own = [node for node in body.atoms(DensityAt) if node.observation.source == draw]
        body = substitute(body, {node: self._conditional(node, part, variables) for node in own})
        values = {o: _coordinate(o, part, variables) for o in observations_in(body) if o.source == draw}
        return self._integrated(substitute(body, values), part, variables)

    def _integrated(self, body: sp.Expr, part: Component, variables: list[sp.Symbol]) -> sp.Expr:
        for variable, variate in reversed(list(zip(variables, part.variates, strict=True))):
            if variable in body.free_symbols:
                body = (self._sum if variate.is_discrete else self._integral)(body, variable, variate)
        return body

    def _conditional(self, node: DensityAt, part: Component, variables: list[sp.Symbol]) -> sp.Expr:
        """The density given all variables but one, whose expectation over the others is what the node stands for."""
        value = _coordinate(node.observation, part, variables)
        if not variables and any(other.variates for other in self.model.args):
            return sp.S.Zero
        taken = sp.Tuple(*(_coordinate(other, part, variables) for other in node.given))
        for variable, variate in reversed(list(zip(variables, part.variates, strict=True))):
            scale = slope(value, variable)
            if not (scale == 0 or scale.has(*variables) or taken.has(variable) or variate.is_discrete):
                point = (node.point - substitute(value, {variable: 0})) / scale
                self._require_smooth(node, variate, point, variables)
                sign = 2 * holds(relation(scale, ">"), self.proves) - 1
                return sign * self._derivative(variate, node.order, point) / scale ** (node.order + 1)
        given = f" given {', '.join(map(str, node.given))}" * bool(node.given)
        raise Unproved(f"this needs the density of {node.observation}{given}, and the law gives none")

    def _derivative(self, variate: Variate, order: int, point: sp.Expr) -> sp.Expr:
        value = variate.density(END)
        for _ in range(order):
            value = slope(value, END)
        return self._by_place(variate, point, sp.S.Zero, substitute(value, {END: point}), sp.S.Zero)

    def _by_place(self, variate: Variate, point: sp.Expr, before: sp.Expr, inside: sp.Expr, after: sp.Expr) -> sp.Expr:
        sides = [(before, "<=", variate.lower), (after, ">=", variate.upper)]
        tests = [(v, holds(relation(point, sign, end), self.proves)) for v, sign, end in sides if not end.is_infinite]
        cases = [(value, test.args[0] if test.args else sp.S(bool(test))) for value, test in tests]
        return build(sp.Piecewise, *cases, (inside, sp.true))

    def _require_smooth(self, node: DensityAt, variate: Variate, point: sp.Expr, variables: list[sp.Symbol]) -> None:
        """A fixed point must be off the density's jumps; a random one allows jumps in the last derivative only."""
        random = observations_in(point) or point.has(*variables)
        pieces = cells(_on_support(variate.density(END), variate), END, self.proves)
        for edge in dict.fromkeys(end for piece in pieces for end in (*piece.lows, *piece.highs)):
            sides = [(edge in piece.highs) - (edge in piece.lows) for piece in pieces]
            jump = sp.Add(*(side * piece.value for side, piece in zip(sides, pieces, strict=True)))
            for order in range(node.order + (not random)):
                height = substitute(jump, {END: edge})
                if height.has(sp.zoo, sp.nan) or not ordered(height, "==", 0, self.proves):
                    text = "the density" + "'s slope" * bool(order) + " has no jump at {0}"
                    apart = sp.false if random else relation(point, "!=", edge)
                    self.needs[Need("continuity", text, (node.point,), apart)] = None
                    break
                jump = slope(jump, END)

    def _integral(self, body: sp.Expr, variable: sp.Symbol, variate: Variate) -> sp.Expr:
        try:
            pieces = cells(_on_support(body, variate), variable, self.proves)
        except Unproved:
            return Integral(body * variate.density(variable), variable, variate.lower, variate.upper)
        total = sp.S.Zero
        for value, lows, highs in pieces:
            lower = extreme(sp.Max, [low for low in lows if low != variate.lower], self._decides)
            upper = extreme(sp.Min, [high for high in highs if high != variate.upper], self._decides)
            ends = (lower, extreme(sp.Max, [upper, lower], self._decides))
            for term, coefficient in monomials(value, [variable]).items():
                total += coefficient * self._term(term, variable, variate, *ends)
        return total

    def _decides(self, statement: sp.Basic) -> bool:
        if statement.has(sp.oo, -sp.oo) and statement.args and {sp.oo, -sp.oo} & {*statement.args}:
            return bool(statement.func(*(sp.sign(side) if side.is_infinite else 0 for side in statement.args)))
        return statement is sp.true or (bool(statement.args) and holds(statement, self.proves) == 1)

    def _term(self, term: sp.Expr, variable: sp.Symbol, variate: Variate, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
        """E[term; lower < variable < upper]. The ends may lie outside the support."""
        base, order = (variable, sp.S.Zero) if term == 1 else term.as_base_exp()
        if term == 1 and lower.is_infinite and upper.is_infinite:
            return term
        if base == variable and order.is_Integer and order >= 0:
            closed = self._partial_moment(variate, int(order), lower, upper)
            if closed is not None:
                return closed
        ends = (self._clamped(end, variate) for end in (lower, upper))
        integral = Integral(term * variate.density(variable), variable, *ends)
        # Between other limits a closed form is rare, and slow to rule out.
        return self._closed(integral) if lower.is_infinite and upper.is_infinite else integral

    def _clamped(self, point: sp.Expr, variate: Variate) -> sp.Expr:
        return extreme(sp.Max, [extreme(sp.Min, [point, variate.upper], self._decides), variate.lower], self._decides)

    def _partial_moment(self, variate: Variate, order: int, lower: sp.Expr, upper: sp.Expr) -> sp.Expr | None:
        whole = self._borrow(variate, order, variate.lower, variate.upper)
        if whole is None or (lower.is_infinite and upper.is_infinite):
            return whole
        zero, from_above = sp.S.Zero, upper.is_infinite
        part = self._borrow(variate, order, *((END, variate.upper) if from_above else (variate.lower, END)))
        if part is None:
            return None

        before, after = (whole, zero) if from_above else (zero, whole)
        ends = [(end, value) for end, value in ((variate.lower, before), (variate.upper, after)) if not end.is_infinite]
        holds_at_ends = all(_is_zero(substitute(part, {END: end}) - value) for end, value in ends)

        def at(end: sp.Expr) -> sp.Expr:
            if end.is_infinite:
                return zero
            if holds_at_ends:
                return substitute(part, {END: self._clamped(end, variate)})
            return self._by_place(variate, end, before, substitute(part, {END: end}), after)

        return at(lower) if from_above else at(upper) - at(lower)

    def _borrow(self, variate: Variate, order: int, lower: sp.Expr, upper: sp.Expr) -> sp.Expr | None:
        value = self.guide.moment(variate, order, lower, upper)
        if value is not None:
            y = numbered("y", 0)
            integral = Integral(y**order * variate.density(y), y, lower, upper)
            inside = _on_support(sp.S.One, variate)
            bounds = [
                relation(END, sign, end) for sign, ends in ((">", inside.lows), ("<", inside.highs)) for end in ends
            ]
            self.borrowed[(all_of(*bounds),), relation(integral, "==", value)] = None
        return value

    def _closed(self, operator: sp.Expr) -> sp.Expr:
        meaning = operator.as_sum if isinstance(operator, Total) else operator
        value = None if operator == 0 or operator.has(Abstract) else self.guide.closed_form(meaning)
        if value is None:
            return operator
        self.borrowed[(), relation(meaning, "==", value)] = None
        return value

    def _sum(self, body: sp.Expr, variable: sp.Symbol, variate: Variate) -> sp.Expr:
        def total(term: sp.Expr) -> sp.Expr:
            return self._closed(Total(term * variate.density(variable), variable, variate.lower, variate.upper))

        terms = monomials(expanded(body), [variable])
        return sp.Add(*(coefficient * (term if term == 1 else total(term)) for term, coefficient in terms.items()))


def _variables(part: Component, depth: int) -> list[sp.Symbol]:
    names = ("k" if variate.is_discrete else "yzwuv"[(depth + i) % 9 % 5] for i, variate in enumerate(part.variates))
    return [
        numbered(name, 100 + 100 * depth + i, **({"integer": True} if name == "k" else {}))
        for i, name in enumerate(names)
    ]


def _coordinate(observation: Observation, part: Component, variables: list[sp.Symbol]) -> sp.Expr:
    values = substitute(part.coordinates.expr, dict(zip(part.coordinates.variables, variables, strict=True)))
    if observation.coordinate > len(values) or (not observation.coordinate and len(values) > 1):
        raise Unproved(f"the functional speaks of {shown(observation)}, but the law has {len(values)} coordinate(s)")
    return values[max(observation.coordinate, 1) - 1]


def _is_zero(expr: sp.Expr) -> bool:
    return not expr.has(sp.nan, sp.zoo) and expanded(expr) == 0


def _on_support(value: sp.Expr, variate: Variate) -> Cell:
    return Cell(value, *((() if end.is_infinite else (end,)) for end in (variate.lower, variate.upper)))
