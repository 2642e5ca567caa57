"""Concrete laws and functions to put in the place of unspecified ones, so that a result can be cross-checked."""

from dataclasses import replace
from functools import cached_property

import sympy as sp
from sympy.logic.boolalg import Boolean

from symreject.checker.core.functional.moments import any_point
from symreject.checker.core.functional.terms import unfolded
from symreject.checker.core.smoothness import is_abstract
from symreject.formula.abstract import Abstract, as_abstract, instantiate
from symreject.formula.domains import domain
from symreject.formula.expectation import Moment
from symreject.formula.nodes import Integral
from symreject.formula.observations import DensityAt, Observation
from symreject.formula.populations import At, OfLaw
from symreject.formula.trees import comparisons, subterms, transform
from symreject.functionals.deriving import Request
from symreject.functionals.setting import Ingredient, Setting, slot
from symreject.laws.law import Law
from symreject.laws.named import normal

_HALF = sp.S.Half


def _skewed(dimension: int, groups: int, positive: bool) -> Setting:
    """A mixture of normal laws with no symmetry, or its exponential, whose coordinates depend on one another."""
    count = max(groups, 2)
    parts = []
    for j in range(count):
        coordinates = [sp.Rational(1 + 5 * j, 2 + i) + (1 + j * _HALF) * slot(i) for i in range(max(dimension, 1))]
        coordinates = [value + sp.Add(*coordinates[:i]) / (2 + j) for i, value in enumerate(coordinates)]
        coordinates = [sp.exp(value / 4) if positive else value for value in coordinates]
        weight = sp.Rational(2 * (2 * count - j), count * (3 * count + 1))
        parts.append(Ingredient(weight, tuple(coordinates), (normal(0, 1),) * len(coordinates), j + 1))
    return Setting(tuple(parts), is_stand_in=True)


def _needs_positive_data(functionals: tuple[sp.Expr, ...]) -> bool:
    """Whether an observation stands under a logarithm, a root or a fraction bar."""
    needs = (need for node in subterms(*functionals) if isinstance(node, Moment) for need in domain(node.args[0]))
    sides = (test.lhs for need in needs for test in comparisons(need))
    return any(isinstance(factor, Observation) for side in sides for factor in sp.Mul.make_args(side))


class Instance:
    """A request made concrete. Calling it does the same to a result."""

    def __init__(self, request: Request, dimension: int = 0, groups: int = 0) -> None:
        self._original, self._least = request, (dimension, groups)
        self._laws: dict[Law, Law] = {
            law: normal(sp.Rational(1 + 5 * j, 2), 1 + j * _HALF) for j, law in enumerate(request.setting.abstract_laws)
        }
        self._results: dict[sp.Basic, sp.Basic] = {}
        calls = [call for call in map(as_abstract, subterms(*request.functionals)) if type(call) is Abstract]
        anywhere = {call.name for call in calls if not all(argument.is_nonnegative for argument in call.arguments)}
        self._functions = {call.name: _score if call.name in anywhere else _penalty for call in calls}

    @cached_property
    def request(self) -> Request:
        original, (dimension, groups) = self._original, self._least
        if original.setting.ingredients:
            setting = original.setting.mapped({}, self._laws) if self._laws else original.setting
        else:
            groups = max([groups, *any_point(*original.functionals).shares])
            setting = _skewed(max(dimension, original.dimension), groups, _needs_positive_data(original.functionals))
        functionals = tuple(instantiate(functional, self._functions) for functional in original.functionals)
        return replace(original, functionals=functionals, setting=setting)

    def __call__(self, expr: sp.Basic) -> sp.Basic:
        if expr.has(OfLaw):
            return expr
        if isinstance(expr, Boolean) and not expr.is_Symbol:
            # A condition at the unspecified law holds at almost every point of its stand-in.
            return sp.true if is_abstract(expr) else expr
        if expr not in self._results:
            self._results[expr] = self._concrete(expr)
        return self._results[expr]

    def _concrete(self, expr: sp.Basic) -> sp.Basic:
        densities = {law.name: concrete.density for law, concrete in self._laws.items()}  # type: ignore[attr-defined]
        expr = instantiate(transform(expr, self._closed), self._functions | densities)
        if not expr.has(Moment, DensityAt):
            return expr
        working = self.request.working(At.of([expr], self.request.setting.population))
        return unfolded(working.result, working.definitions)

    def _closed(self, node: sp.Basic) -> sp.Basic:
        """A partial moment of an abstract law as that of its stand-in, which is far quicker than quadrature."""
        for law, concrete in self._laws.items() if isinstance(node, Integral) else ():
            factor, order = (node.body / law.density(node.variable)).as_coeff_exponent(node.variable)
            if factor == 1 and order.is_Integer and order >= 0:
                return concrete.partial_moment(int(order), node.lower, node.upper)
        return node


def _penalty(*arguments: sp.Expr) -> sp.Expr:
    """Increasing and convex for positive arguments."""
    return sp.Add(*((z + z**2) / (i + 1) for i, z in enumerate(arguments)))


def _score(*arguments: sp.Expr) -> sp.Expr:
    """Increasing everywhere."""
    return _penalty(*arguments) + sp.Add(*(z**3 for z in arguments))
