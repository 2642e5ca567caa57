"""The law at which a functional is taken, with the closed forms and the random draws that its families offer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, NamedTuple

import sympy as sp

from symreject.checker.core.functional.cells import resolved
from symreject.checker.core.functional.parts import quantile_form
from symreject.checker.core.functional.prover import Prover
from symreject.checker.core.functional.terms import numbered, size
from symreject.checker.core.functional.variates import partial_moment, variate_of
from symreject.checker.core.smoothness import is_abstract
from symreject.checker.deadline import latest_within
from symreject.checker.search import context_for
from symreject.errors import InputError
from symreject.formula.balls import NoValue
from symreject.formula.domains import OPERATORS
from symreject.formula.nodes import Binder
from symreject.formula.observations import Observation
from symreject.formula.populations import Component, Population, Variate
from symreject.formula.reading import read
from symreject.formula.special import BetaI
from symreject.formula.trees import all_of, substitute, subterms
from symreject.functionals.solutions import explicit_solution, matching_parameters
from symreject.laws.abstract import AbstractLaw
from symreject.laws.categorical import Categorical
from symreject.laws.convert import as_law, stats_variables
from symreject.laws.law import Law
from symreject.laws.mixture import Mixture
from symreject.laws.multinormal import MultiNormal
from symreject.laws.named import NamedLaw, normal
from symreject.laws.numbers import as_float

# To find one integral in closed form.
_MOST_SECONDS = 5
_FARTHEST_ATOM = 1e9
_SPREAD = tuple(sp.Rational(n, 4) for n in (-12, -6, -3, 0, 3, 6, 12))


class Ingredient(NamedTuple):
    """One part of a mixture: coordinates as formulas in `slot(0)`, `slot(1)`, ..., which have the laws."""

    weight: sp.Expr
    coordinates: tuple[sp.Expr, ...]
    laws: tuple[Law, ...] = ()
    group: int = 0


def slot(position: int) -> sp.Dummy:
    return numbered("z", 70 + position)


def _ingredients(law: Law) -> list[Ingredient]:
    one = sp.S.One
    if isinstance(law, Mixture):
        return [part._replace(weight=w * part.weight) for w, each in law.components for part in _ingredients(each)]
    if isinstance(law, Categorical):
        return [Ingredient(mass, (k,)) for k, mass in zip(law.outcomes, law.masses, strict=True)]
    if isinstance(law, MultiNormal):
        values = law.mean + law.covariance.cholesky(hermitian=False) * sp.Matrix([*map(slot, range(law.dim))])
        return [Ingredient(one, tuple(values), (normal(0, 1),) * law.dim)]
    if isinstance(law, NamedLaw):
        standard = replace(law, location=sp.S.Zero, scale=one)
        return [Ingredient(one, (law.location + law.scale * slot(0),), (standard,))]
    if law.dim != 1:
        raise InputError(f"for a law of vectors that is not specified, leave `at` out in place of {law}")
    return [Ingredient(one, (slot(0),), (law,))]


def _joint(coordinates: list[Any]) -> tuple[list[Ingredient], list[Law]]:
    """For coordinates that are laws, or formulas in independent `sympy.stats` variables."""
    sources: dict[Any, sp.Dummy] = {}
    formulas = []
    for position, entry in enumerate(coordinates):
        found = stats_variables(entry)
        names = {key: sources.setdefault(key, sp.Dummy(real=True)) for key in found or [(position, as_law(entry))]}
        formulas.append(read(entry.xreplace(names)).expr if found else names.popitem()[1])
    laws = [key[1] if isinstance(key, tuple) else as_law(key) for key in sources]
    if any(law.dim != 1 for law in laws):
        raise InputError(f"each coordinate in `at` must be a scalar, not {coordinates}")
    ingredients = []
    for chosen in product(*map(_ingredients, laws)):
        values: dict[sp.Dummy, sp.Expr] = {}
        used: list[Law] = []
        for name, part in zip(sources.values(), chosen, strict=True):
            values[name] = substitute(part.coordinates[0], {slot(0): slot(len(used))})
            used += part.laws
        weight = sp.Mul(*(part.weight for part in chosen))
        ingredients.append(Ingredient(weight, tuple(substitute(f, values) for f in formulas), tuple(used)))
    return ingredients, laws


@dataclass(frozen=True)
class Setting:
    """A law as a mixture, and the core's guide to it. With no ingredients it is any law F."""

    ingredients: tuple[Ingredient, ...] = ()
    assumptions: tuple[sp.Basic, ...] = ()
    # The law of a scalar observation in each group, with the pooled one first.
    laws: tuple[Law, ...] = ()
    # A stand-in is wanted for its numbers only, which quadrature gives sooner than a search for closed forms.
    is_stand_in: bool = False

    @classmethod
    def of(cls, at: Any) -> "Setting":
        """From a `Model`, one law, a list of coordinates, or None."""
        if at is None or isinstance(at, Setting):
            return at or cls()
        if hasattr(at, "priors"):
            parts = [
                part._replace(weight=prior * part.weight, group=group)
                for group, (law, prior) in enumerate(zip(at.laws, at.priors, strict=True), 1)
                for part in _ingredients(law)
            ]
            return cls(tuple(parts), tuple(at.assumptions), (at.mixture, *at.laws))
        if isinstance(at, list | tuple):
            if not at:
                raise InputError("`at` is an empty list; give a law for each coordinate")
            parts, laws = _joint(list(at))
            return cls(tuple(parts), tuple(dict.fromkeys(fact for law in laws for fact in law.assumptions)))
        law = as_law(at)
        return cls(tuple(_ingredients(law)), tuple(law.assumptions), (law,))

    @cached_property
    def population(self) -> Population:
        def component(part: Ingredient) -> Component:
            coordinates = sp.Lambda(tuple(map(slot, range(len(part.laws)))), sp.Tuple(*part.coordinates))
            return Component(part.weight, sp.Integer(part.group), coordinates, *map(variate_of, part.laws))

        return Population(*map(component, self.ingredients))

    @property
    def groups(self) -> list[int]:
        return sorted({part.group for part in self.ingredients} - {0})

    @property
    def abstract_laws(self) -> list[AbstractLaw]:
        found = (law for part in self.ingredients for law in part.laws if isinstance(law, AbstractLaw))
        return list(dict.fromkeys(found))

    def mapped(self, values: dict[sp.Symbol, sp.Expr], laws: dict[Law, Law] | None = None) -> "Setting":
        """With other values for parameters, and other laws for the variates."""

        def changed(part: Ingredient) -> Ingredient:
            weight, *coordinates = (substitute(expr, values) for expr in (part.weight, *part.coordinates))
            own = tuple((laws or {}).get(law, law).subs(values) for law in part.laws)
            return Ingredient(weight, tuple(coordinates), own, part.group)

        facts = (substitute(fact, values) for fact in self.assumptions)
        named = () if laws else tuple(law.subs(values) for law in self.laws)
        open_facts = tuple(fact for fact in facts if fact is not sp.true)
        return Setting(tuple(map(changed, self.ingredients)), open_facts, named, self.is_stand_in)

    @cached_property
    def landmarks(self) -> tuple[sp.Expr, ...]:
        """Typical values of the observations."""
        marks: dict[sp.Expr, None] = {}
        for part in self.ingredients:
            for typical in zip(*map(_typical, part.laws), strict=True) if part.laws else [()]:
                values = dict(zip(map(slot, range(len(typical))), typical, strict=True))
                marks |= dict.fromkeys(substitute(coordinate, values) for coordinate in part.coordinates)
        return tuple(marks)

    def law(self, variate: Variate) -> Law:
        return next(law for part in self.ingredients for law in part.laws if variate_of(law) == variate)

    def closed_form(self, operator: sp.Expr, hypotheses: tuple[sp.Basic, ...]) -> sp.Expr | None:
        # Under an integral Student's distribution function has no closed form, and a search uses up all its time.
        is_hopeless = any(
            call.args[-1].has(sp.asinh) for call in operator.atoms(BetaI) if call.free_symbols - operator.free_symbols
        )
        if is_hopeless or (self.is_stand_in and not operator.free_symbols):
            return None
        return _closed_form(operator, hypotheses)

    def jump(self, equation: sp.Expr, unknown: sp.Symbol) -> sp.Expr | None:
        from scipy.optimize import bisect

        from symreject.formula.doubles import Program

        if equation.free_symbols != {unknown} or is_abstract(equation):
            return None
        constants = [node for node in subterms(equation) if isinstance(node, Binder) and not node.free_symbols]
        try:
            program, known = Program([equation], [unknown, *constants]), [*map(as_float, constants)]
            place = bisect(lambda q: program(q, *known)[0], -_FARTHEST_ATOM, _FARTHEST_ATOM, maxiter=200)
        except (NoValue, ValueError):  # ValueError: no change of sign
            return None
        return sp.Rational(place).limit_denominator(10**6)

    def parameters(self, nodes: tuple[Binder, ...], hypotheses: tuple[sp.Basic, ...]) -> list[sp.Expr] | None:
        return None if self.is_stand_in else matching_parameters(nodes, self.population, hypotheses)

    def solutions(
        self, node: Binder, equations: list[sp.Expr], unknowns: tuple, region: sp.Basic, proves: Prover
    ) -> Iterator[list[sp.Expr]]:
        if explicit := explicit_solution(equations, unknowns, region, proves):
            yield explicit
        form = quantile_form(node)
        if form and isinstance(form[0], Observation) and not form[0].coordinate and not form[1].has(*OPERATORS):
            for law in self.laws[form[0].source.group :][:1]:
                if isinstance(law, NamedLaw) and law.family.quantile:
                    yield [law.quantile(form[1])]

    def draw(self, rng: Any, rows: int) -> tuple[Any, Any]:
        """Random rows and their groups. The parameters must be numbers."""
        import numpy as np

        from symreject.formula.doubles import Program

        counts = rng.multinomial(rows, [float(part.weight) for part in self.ingredients])
        blocks = []
        for part, count in zip(self.ingredients, counts, strict=True):
            program = Program(part.coordinates, [*map(slot, range(len(part.laws)))])
            columns = program(*(law.sample(rng, count) for law in part.laws))
            blocks.append(np.column_stack([np.broadcast_to(column, count) for column in columns]))
        return np.concatenate(blocks), np.repeat([part.group for part in self.ingredients], counts)


@lru_cache(maxsize=4096)
def _closed_form(operator: sp.Expr, assumptions: tuple[sp.Basic, ...]) -> sp.Expr | None:
    found, _ = latest_within(_MOST_SECONDS, (context_for(assumptions).reduce(operator) for _ in range(1)))
    if found is None or found.has(*OPERATORS, sp.nan, sp.zoo, sp.oo, -sp.oo):
        return None
    found = resolved(found, Prover().assuming(all_of(*assumptions)))
    # A finite sum comes written out term by term.
    return min(found, sp.expand(found), key=size) if found.is_polynomial() else found


def _typical(law: Law) -> list[sp.Expr]:
    lower, upper = map(sp.S, law.support)
    if lower.is_infinite and upper.is_infinite:
        return list(_SPREAD)
    if not (lower.is_infinite or upper.is_infinite):
        return [lower + (upper - lower) * (z + 4) / 8 for z in _SPREAD]
    mean = partial_moment(law, 1, lower, upper)
    end = upper if lower.is_infinite else lower
    step = (-1 if lower.is_infinite else 1) if mean is None else mean - end
    return [end + step * sp.Rational(n, 8) for n in (1, 3, 6, 8, 11, 18, 36)]
