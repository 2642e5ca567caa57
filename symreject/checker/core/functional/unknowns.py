"""The theorems that give a root or a minimiser a closed form at a given law."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.functional.cells import only_zeros, ordered, resolved
from symreject.checker.core.functional.integration import WholeIntegration
from symreject.checker.core.functional.parts import System, quantile_form
from symreject.checker.core.functional.symmetry import SymmetricLaw, X
from symreject.checker.core.functional.terms import NO_VALUE, linear_system, masked, monomials, shortest, size, unfolded
from symreject.checker.core.functional.variates import operators_in
from symreject.formula.domains import domain
from symreject.formula.expectation import Expectation
from symreject.formula.nodes import Indicator, Root
from symreject.formula.observations import DensityAt, draws_in, observations_in
from symreject.formula.pieces import BRANCHING
from symreject.formula.populations import Total
from symreject.formula.slopes import slope
from symreject.formula.trees import conjuncts, relation, substitute

if TYPE_CHECKING:
    from symreject.checker.core.functional.evaluation import Evaluation

# A longer equation is no help to a reader, and unlike a `Solution` it is walked through wherever it is used.
_MOST_IN_A_ROOT = 120


class Unknowns:
    """Those of one system. Its goal and region are given at the law, and `nodes` are its implicit solutions there."""

    def __init__(self, at_law: "Evaluation", system: System, goal: sp.Basic, region: sp.Basic, nodes: tuple) -> None:
        self.at_law, self.system, self.goal, self.region, self.nodes = at_law, system, goal, region, nodes
        self.parts, self.guide, self.symbols = at_law.parts, at_law.guide, system.unknowns
        self.minimised = not isinstance(goal, sp.Tuple)

    proves = property(lambda self: self.at_law.proves)

    def closed_form(self) -> list[sp.Expr] | None:
        """Their values, by the first theorem that applies. That the solution is unique is a condition of each."""
        return self._by_equations() or self._on_an_atom() or self._mirrored() or self._true_parameters()

    def _at(self, values: list[sp.Expr], expr: sp.Basic) -> sp.Basic:
        return substitute(expr, dict(zip(self.symbols, values, strict=True)))

    def _is_inside(self, values: list[sp.Expr]) -> bool:
        is_point = not sp.Tuple(*values).has(*NO_VALUE, *self.symbols)
        return is_point and all(map(self.proves, conjuncts(self._at(values, self.region))))

    def _by_equations(self) -> list[sp.Expr] | None:
        equations = self._gradient_if_convex() if self.minimised else list(self.goal)
        if not equations:
            return None
        for values in self.guide.solutions(self.system.nodes[0], equations, self.symbols, self.region, self.proves):
            gaps = (resolved(self._at(values, equation), self.proves) for equation in equations)
            if self._is_inside(values) and all(map(self._is_zero, gaps)):
                return values
        return None

    def _is_zero(self, gap: sp.Expr) -> bool:
        return not gap.has(*NO_VALUE) and (ordered(gap, "==", 0, self.proves) or masked(sp.cancel, gap) == 0)

    def _gradient_if_convex(self) -> list[sp.Expr]:
        """The equations of the minimiser of a strictly convex quadratic; none for any other objective."""
        if not self.goal.is_polynomial(*self.symbols):
            return []
        gradient = [slope(self.goal, symbol) for symbol in self.symbols]
        linear = linear_system(gradient, self.symbols)
        minors = (linear[0][:n, :n].det("laplace") for n in range(1, len(gradient) + 1)) if linear else [sp.S.Zero]
        return gradient if all(ordered(minor, ">", 0, self.proves) for minor in minors) else []

    def _on_an_atom(self) -> list[sp.Expr] | None:
        """A quantile where the distribution function jumps past its level."""
        form = quantile_form(self.system.nodes[0])
        if not (form and self.goal.has(sp.floor, Total, Indicator, sp.Piecewise)):
            return None
        atom = self.guide.jump(unfolded(self.goal[0], self.at_law.definitions), self.symbols[0])
        if atom is None or not self._is_inside([atom]):
            return None
        excesses = (Expectation(Indicator(relation(form[0], sign, atom))) - form[1] for sign in ("<", "<="))
        below, upto = (self.at_law(self.parts.fold(excess)) for excess in excesses)
        return [atom] if self.proves(relation(below, "<")) and self.proves(relation(upto, ">")) else None

    @cached_property
    def _pointwise(self) -> sp.Expr | None:
        """A function of one draw and the unknowns whose expectation is the goal, if the goal is of that kind."""
        parts, goal = self.parts, self.system.goal if self.minimised else self.system.goal[0]
        moving = [s for s in parts.among(goal) if parts.depends(s, self.symbols) and s not in self.symbols]
        definitions = {symbol: parts.definitions[symbol] for symbol in moving}
        bodies = {s: d.args[0] for s, d in definitions.items() if isinstance(d, Expectation) and not d.has(DensityAt)}
        if len(bodies) < len(moving) or monomials(goal, moving).keys() - {sp.S.One, *moving}:
            return None
        goal = substitute(goal, bodies)
        others = [symbol for symbol in parts.among(goal) if symbol not in self.symbols]
        if draws_in(goal) != [X.source] or any(parts.depends(symbol, self.symbols) for symbol in others):
            return None
        return substitute(goal, {symbol: self.at_law.value(symbol) for symbol in others})

    def _mirrored(self) -> list[sp.Expr] | None:
        """At a symmetric law: its centre, or two points that are equally far from it."""
        law = SymmetricLaw.of(self.at_law.integration.law, self.parts.proves) if len(self.symbols) <= 2 else None
        if law is None or self._pointwise is None or observations_in(self._pointwise) != [X]:
            return None
        theorem = replace(law, proves=self.proves).theorem(self._pointwise, self.symbols, self.region, self.minimised)
        if theorem is None:
            return None
        self.at_law.calculus.rules[theorem] = None
        if len(self.symbols) == 1:
            return [law.centre]
        last, variable = self.symbols[1], self.nodes[1].unknowns[1]
        values = [2 * law.centre - last, last]
        equation = self.at_law.within(self.system)(self.at_law.calculus.equations(self.system)[1])
        equation = shortest(resolved(self._at(values, equation), self.proves))
        zeros, body = only_zeros(equation, last, self.proves), substitute(equation, {last: variable})
        value = zeros.pop() if len(zeros) == 1 else Root(body, variable, law.centre, sp.oo)
        return [values[0], value if size(value) <= _MOST_IN_A_ROOT and not value.has(sp.Piecewise) else self.nodes[1]]

    def _true_parameters(self) -> list[sp.Expr] | None:
        """Those of a likelihood at its own model.

        By Jensen's inequality, a point is a minimiser if E exp(its loss - the loss) = 1 throughout the region.
        """
        integration = self.at_law.integration
        is_plain = self.minimised and not self.at_law.is_nested and integration.law == integration.model
        loss = self._pointwise if is_plain else None
        if loss is None or loss.has(*BRANCHING):
            return None
        nodes = tuple(unfolded(node, self.at_law.definitions) for node in self.nodes)
        values = self.guide.parameters(nodes, self.proves.hypotheses)
        if values is None or not self._is_inside(values):
            return None
        # Apart from the others, since a restriction on the unknowns would have to hold all over the region.
        trial = WholeIntegration(integration.law, integration.law, self.guide, self.proves)
        mean = trial.expectation(sp.exp(self._at(values, loss) - loss))
        if trial.bounds or operators_in(mean) or not all(map(self.proves, (*domain(mean), relation(mean, "==", 1)))):
            return None
        integration.borrowed |= trial.borrowed
        integration.uses_the_table |= trial.uses_the_table
        self.at_law.calculus.rules["Gibbs' inequality"] = None
        return values
