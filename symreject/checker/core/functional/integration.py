"""Expectations and densities under a given law."""

from collections import Counter

import sympy as sp

from symreject.checker.core.functional.cells import cells, holds, jumps, ordered
from symreject.checker.core.functional.parts import Need
from symreject.checker.core.functional.prover import Prover
from symreject.checker.core.functional.terms import NO_VALUE, expanded, monomials, numbered
from symreject.checker.core.functional.variates import END, Guide, OneVariate, on_support, outside
from symreject.checker.core.rule import Unproved
from symreject.formula.nodes import Indicator, Integral
from symreject.formula.observations import DensityAt, Draw, Observation, draws_in, observations_in
from symreject.formula.populations import Component, Population, Variate
from symreject.formula.slopes import slope
from symreject.formula.trees import any_of, relation, shown, substitute


class Integration(OneVariate):
    """Works out expectations under `law`, and under `model` for clean draws."""

    def __init__(self, law: Population, model: Population, guide: Guide, proves: Prover) -> None:
        super().__init__(guide, proves)
        self.law, self.model = law, model
        self.needs: dict[Need, None] = {}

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
        for draw in draws_in(body)[:-1]:
            own = [observation for observation in observations_in(body) if observation.source == draw]
            # A factor of mean 0 may remove the others from the result.
            for power in _powers(body, own):
                self.require(self.expectation(power))
        # A draw that links others goes last, so that they are integrated apart.
        uses = Counter(node.source for node in sp.preorder_traversal(body) if isinstance(node, Observation))
        draws = sorted(draws_in(body), key=lambda draw: -uses[draw] * (len(uses) > 2))
        for depth, draw in reversed(list(enumerate(draws))):
            body = sp.Add(*(part.weight * self._under(body, draw, part, depth) for part in self._components(draw)))
        return body

    def holds_throughout(self, statement: sp.Basic, depth: int = 0) -> bool:
        """Whether a statement about observations can be shown on the support, with its ends."""
        for draw in draws_in(statement)[:1]:
            own = [observation for observation in observations_in(statement) if observation.source == draw]
            for part in self._components(draw):
                variables = _variables(part, depth)
                there = substitute(statement, {o: _coordinate(o, part, variables) for o in own})
                beyond = (
                    way for pair in zip(variables, part.variates, strict=True) for way in outside(*pair, closed=True)
                )
                if not self.holds_throughout(any_of(there, *beyond), depth + 1):
                    return False
            return True
        return self.proves(statement)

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
        # An indicator of 0 removes its term, also one with no value there, such as log(X) at an atom at 0.
        steps = {} if variables else {step: substitute(step, values) for step in body.atoms(Indicator)}
        return self._integrated(substitute(substitute(body, steps), values), part, variables)

    def _integrated(self, body: sp.Expr, part: Component, variables: list[sp.Symbol]) -> sp.Expr:
        pairs = list(zip(variables, part.variates, strict=True))
        for variable, variate in pairs if len(body.free_symbols & {*variables}) > 1 else ():
            for power in _powers(body, [variable]):
                self.require(self._over(power, variable, variate))
        for variable, variate in reversed(pairs):
            body = self._over(body, variable, variate) if variable in body.free_symbols else body
        return body

    def _conditional(self, node: DensityAt, part: Component, variables: list[sp.Symbol]) -> sp.Expr:
        """The density given all variables but one, whose expectation over the others is what the node stands for."""
        value = _coordinate(node.observation, part, variables)
        if not variables and any(other.variates for other in self.model.args):
            return sp.S.Zero
        taken = sp.Tuple(*(_coordinate(other, part, variables) for other in node.given))
        for variable, variate in reversed(list(zip(variables, part.variates, strict=True))):
            scale = slope(value, variable)
            is_linear = not (scale.has(*variables) or expanded(value - scale * variable).has(variable))
            if is_linear and not (scale == 0 or taken.has(variable) or variate.is_discrete):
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

    def _require_smooth(self, node: DensityAt, variate: Variate, point: sp.Expr, variables: list[sp.Symbol]) -> None:
        """A fixed point must be off the density's jumps; a random one allows jumps in the last derivative only."""
        random = observations_in(point) or point.has(*variables)
        for edge, jump in jumps(cells(on_support(variate.density(END), variate), END, self.proves)).items():
            for order in range(node.order + (not random)):
                height = substitute(jump, {END: edge})
                if height.has(*NO_VALUE) or not ordered(height, "==", 0, self.proves):
                    text = "the density" + "'s slope" * bool(order) + " has no jump at {0}"
                    apart = sp.false if random else relation(point, "!=", edge)
                    self.needs[Need("continuity", text, (node.point,), apart)] = None
                    break
                jump = slope(jump, END)


class WholeIntegration(Integration):
    """Takes an integrand in one piece, for one that cancels the density."""

    def _integral(self, body: sp.Expr, variable: sp.Symbol, variate: Variate) -> sp.Expr:
        return self._closed(Integral(body * variate.density(variable), variable, variate.lower, variate.upper))


def _powers(body: sp.Expr, variables: list[sp.Symbol]) -> list[sp.Expr]:
    """The products of the variables in the body, if it is a polynomial in them."""
    terms = [term for term in monomials(body, variables) if term != 1]
    bases = (factor.as_base_exp() for term in terms for factor in sp.Mul.make_args(term))
    return terms if all(base in variables and power.is_Integer for base, power in bases) else []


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
