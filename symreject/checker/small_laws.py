"""Joint laws on a few outcomes. Variables that must be independent depend on different coordinates of the outcome."""

from collections.abc import Iterable
from functools import reduce
from itertools import chain, count, permutations, product
from math import prod

import sympy as sp

from symreject.checker.small_data import NoInstance
from symreject.formula.conditioning import in_means
from symreject.formula.domains import domain
from symreject.formula.expectation import (
    Covariance,
    Expectation,
    Independent,
    Moment,
    Random,
    Variance,
    random_variables,
)
from symreject.formula.nodes import Binder, Integral
from symreject.formula.observations import DensityAt, Draw, Observation
from symreject.formula.trees import all_of, conjuncts, map_children, relation, substitute, subterms

PARITIES = 3
_MOST_COORDINATES, _MOST_BITS, _MOST_MOMENTS = 8, 3, 27
# The variables in each slot of an `Independent`.
Group = list[list[sp.Expr]]
# Two values with mean 0 and variance 1, and their probabilities.
_STANDARD, _STANDARD_MASSES = (sp.Integer(2), -sp.S.Half), (sp.Rational(1, 5), sp.Rational(4, 5))


def _is_understood(node: sp.Basic) -> bool:
    if isinstance(node, Moment):
        return len(node.args) == {Expectation: 1, Variance: 1, Covariance: 2}.get(type(node))
    if isinstance(node, Binder) and not isinstance(node, Integral):
        # A quantile or an estimating equation is meant at a law that has a density.
        return not node.has(Moment)
    if isinstance(node, Observation):
        return node.source == Draw()
    return not isinstance(node, DensityAt) and not (isinstance(node, sp.MatrixSymbol) and node.has(Random))


def is_understood(*statements: sp.Basic) -> bool:
    """Whether any joint law of the random variables is a fair case of the statements."""
    return all(map(_is_understood, subterms(*statements)))


def _definitions(stated: list[sp.Basic]) -> tuple[dict[sp.Expr, sp.Expr], list[sp.Basic]]:
    """The variables that equations such as Y = b X + U give in terms of others, and the rest without them."""
    defined: dict[sp.Expr, sp.Expr] = {}
    for position in range(len(stated)):
        if not isinstance(stated[position], sp.Eq):
            continue
        name, value = stated[position].args
        is_plain = isinstance(name, Random) and name == Random(name.name) and not value.has(name, Moment)
        if is_plain and not any(isinstance(other, Independent) and other.has(name) for other in stated):
            defined = {other: substitute(known, {name: value}) for other, known in defined.items()} | {name: value}
            stated = [substitute(other, {name: value}) for other in stated]
            stated[position] = all_of(*domain(value))
    return defined, [other for other in stated if other is not sp.true]


def _parities(variables: list[sp.Expr], groups: list[Group]) -> dict[sp.Expr, int]:
    """For each variable, the fair bits whose parity it depends on: too few bits for all to be independent."""

    def span(masks: Iterable[int]) -> int:
        return len(reduce(lambda found, mask: found | {mask ^ other for other in found}, masks, {0}))

    for bits in range(2, min(len(variables), _MOST_BITS + 1)):
        for masks in permutations(range(1, 2**bits), len(variables)):
            chosen = dict(zip(variables, masks, strict=True))
            slots = ([[chosen[v] for v in slot] for slot in group] for group in groups)
            if all(prod(map(span, group)) == span(chain(*group)) for group in slots):
                return chosen
    raise NoInstance


def _coordinates(variables: list[sp.Expr], groups: list[Group], *, all_apart: bool) -> dict[sp.Expr, int]:
    """For each variable, one coordinate as a mask. Those that must be independent get different ones."""
    apart = {(u, v) for group in groups for a, b in permutations(group, 2) for u in a for v in b}
    masks: dict[sp.Expr, int] = {}
    for variable in variables:
        taken = {mask for other, mask in masks.items() if all_apart or (variable, other) in apart}
        masks[variable] = next(1 << c for c in count() if 1 << c not in taken)
    return masks


def _is_built_in(statement: sp.Basic, variant: int) -> bool:
    """Whether it is an independence that is met by keeping the variables of its slots apart."""
    if not isinstance(statement, Independent):
        return False
    variables = [variable for slot in statement.args for variable in random_variables(slot)]
    is_plain = all(isinstance(slot, Random) for slot in statement.args)
    return len(set(variables)) == len(variables) and (is_plain or variant != 2)


class FiniteLaw:
    """Variant 0 has fixed probabilities, 2 an open one, 1 independent variables of given mean and variance, and 3
    parities of fair bits, which are independent only as far as they must be."""

    def __init__(self, claim: sp.Basic, hypotheses: tuple[sp.Basic, ...], variant: int) -> None:
        stated = [part for whole in hypotheses for part in conjuncts(whole)]
        self.defined, stated = _definitions(stated)
        claim = substitute(claim, self.defined)
        groups = [list(map(random_variables, h.args)) for h in stated if _is_built_in(h, variant)]
        stated = [h for h in stated if not _is_built_in(h, variant)]
        variables = sorted(sp.Tuple(claim, *hypotheses).atoms(Random) - self.defined.keys(), key=str)
        if variant == PARITIES:
            self.masks = _parities(variables, groups)
        else:
            self.masks = _coordinates(variables, groups, all_apart=variant == 1)
        self.count = max(self.masks.values(), default=1).bit_length()
        if self.count > _MOST_COORDINATES:
            raise NoInstance
        self.needs: list[sp.Basic] = []
        self.masses = self._masses(variant)
        self.values = {v: self._values(v, stated if variant == 1 else []) for v in variables}
        self.claim = self._at(self._averaged(claim), (0,) * self.count)
        self.hypotheses = (*(all_of(*(value for value, _ in self._table(h))) for h in stated), *self.needs)

    def _masses(self, variant: int) -> tuple[sp.Expr, ...]:
        if variant == PARITIES:
            return sp.S.Half, sp.S.Half
        if variant == 2:
            p = sp.Dummy("p", positive=True)
            self.needs.append(relation(p, "<", 1))
            return p, 1 - p
        if variant == 1 or self.count > 2:
            return _STANDARD_MASSES
        return sp.Rational(1, 2), sp.Rational(1, 3), sp.Rational(1, 6)

    def _values(self, variable: sp.Expr, stated: list[sp.Basic]) -> list[sp.Expr]:
        given = {a: b for h in stated if isinstance(h, sp.Eq) for a, b in (h.args, h.args[::-1]) if not b.has(Random)}
        mean, variance = given.get(Expectation(variable)), given.get(Variance(variable))
        if (mean is None and variance is None) or variable._assumptions_orig.keys() - {"real", "commutative"}:
            return [sp.Dummy(variable.name, **variable._assumptions_orig) for _ in self.masses]
        self.needs += [] if variance is None else [relation(variance, ">=")]
        spread = sp.Dummy("s", real=True) if variance is None else sp.powdenest(sp.sqrt(variance), force=True)
        centre = sp.Dummy("m", real=True) if mean is None else mean
        return [centre + spread * z for z in _STANDARD]

    def _used(self, *variables: sp.Expr) -> list[int]:
        return [c for c in range(self.count) if any(self.masks[variable] >> c & 1 for variable in variables)]

    def _at(self, expr: sp.Basic, outcome: dict[int, int] | tuple[int, ...]) -> sp.Basic:
        places = {v: sum(outcome[c] for c in self._used(v)) % len(self.masses) for v in random_variables(expr)}
        return substitute(expr, {variable: self.values[variable][place] for variable, place in places.items()})

    def _table(self, expr: sp.Basic) -> list[tuple[sp.Basic, sp.Expr]]:
        """The values that it takes, with their probabilities."""
        expr = self._averaged(expr)
        used = self._used(*random_variables(expr))
        outcomes = [dict(zip(used, o, strict=True)) for o in product(range(len(self.masses)), repeat=len(used))]
        self.needs += (self._at(need, outcome) for need in domain(expr) for outcome in outcomes)
        return [(self._at(expr, o), sp.S(prod(self.masses[i] for i in o.values()))) for o in outcomes]

    def _averaged(self, node: sp.Basic) -> sp.Basic:
        if isinstance(node, Independent):
            return self._averaged(self._in_moments(node))
        if not isinstance(node, Moment):
            return map_children(node, self._averaged)
        if node.args[0].is_Matrix:
            raise NoInstance
        return in_means(node, lambda body: sp.Add(*(value * mass for value, mass in self._table(body))))

    def _in_moments(self, node: Independent) -> sp.Basic:
        """Variables with at most m values are independent exactly if all their powers below m are uncorrelated."""
        sizes = [len({value for value, _ in self._table(slot)}) for slot in node.args]
        if len(sizes) < 2 or prod(sizes) > _MOST_MOMENTS:
            raise NoInstance
        products = ([z**k for z, k in zip(node.args, ks, strict=True) if k] for ks in product(*map(range, sizes)))
        return all_of(
            *(relation(Expectation(sp.Mul(*zs)), "==", sp.Mul(*map(Expectation, zs))) for zs in products if len(zs) > 1)
        )

    def listed(self) -> tuple[list[sp.Expr], dict[sp.Expr, list[sp.Expr]]]:
        """The probability of each outcome, and each variable's value there."""
        outcomes = list(product(range(len(self.masses)), repeat=self.count))
        masses = [prod(self.masses[i] for i in outcome) for outcome in outcomes]
        meanings = {variable: variable for variable in self.values} | self.defined
        return masses, {name: [self._at(value, outcome) for outcome in outcomes] for name, value in meanings.items()}
