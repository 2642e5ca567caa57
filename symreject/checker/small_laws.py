"""Joint laws on a few outcomes. Variables that must be independent depend on different coordinates of the outcome."""

from itertools import product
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

_MOST_COORDINATES = 8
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


class FiniteLaw:
    """Variant 0 has fixed probabilities, 2 an open one, and 1 independent variables of given mean and variance."""

    def __init__(self, claim: sp.Basic, hypotheses: tuple[sp.Basic, ...], variant: int) -> None:
        stated = [part for whole in hypotheses for part in conjuncts(whole)]
        self.defined, stated = _definitions(stated)
        claim = substitute(claim, self.defined)
        groups = [list(map(random_variables, h.args)) for h in stated if isinstance(h, Independent)]
        stated = [h for h in stated if not isinstance(h, Independent)]
        if sp.Tuple(claim, *stated).has(Independent):
            raise NoInstance
        variables = sorted(sp.Tuple(claim, *hypotheses).atoms(Random) - self.defined.keys(), key=str)
        apart = {(u, v) for group in groups for a in group for b in group if a is not b for u in a for v in b}
        if any(u == v for u, v in apart) or any(len(set(map(tuple, group))) < len(group) for group in groups):
            raise NoInstance
        self.coordinate: dict[sp.Expr, int] = {}
        in_pairs = variant == 2 and all(sum(map(len, group)) <= 2 for group in groups)
        all_apart = variant == 1 or (in_pairs and len(variables) == 3 and len(groups) > 1)
        for variable in variables:
            taken = {c for other, c in self.coordinate.items() if all_apart or (variable, other) in apart}
            self.coordinate[variable] = min(set(range(len(variables))) - taken)
        self.count = max(self.coordinate.values(), default=0) + 1
        if self.count > _MOST_COORDINATES:
            raise NoInstance
        # A third coordinate that is the parity of two fair ones is independent of each, but not of both.
        self.has_parity = in_pairs and self.count == 3
        self.needs: list[sp.Basic] = []
        self.masses = self._masses(variant)
        self.values = {v: self._values(v, stated if variant == 1 else []) for v in variables}
        self.claim = self._at(self._averaged(claim), (0,) * self.count)
        self.hypotheses = (*(all_of(*(value for value, _ in self._table(h))) for h in stated), *self.needs)

    def _masses(self, variant: int) -> tuple[sp.Expr, ...]:
        if self.has_parity:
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

    def _at(self, expr: sp.Basic, outcome: dict[int, int] | tuple[int, ...]) -> sp.Basic:
        if self.has_parity and random_variables(expr):
            outcome = (outcome[0], outcome[1], outcome[0] ^ outcome[1])
        return substitute(expr, {v: self.values[v][outcome[self.coordinate[v]]] for v in random_variables(expr)})

    def _table(self, expr: sp.Basic) -> list[tuple[sp.Basic, sp.Expr]]:
        """The values that it takes, with their probabilities."""
        expr = self._averaged(expr)
        used = sorted({self.coordinate[variable] for variable in random_variables(expr)})
        used = [0, 1] if self.has_parity else used
        outcomes = [dict(zip(used, o, strict=True)) for o in product(range(len(self.masses)), repeat=len(used))]
        self.needs += (self._at(need, outcome) for need in domain(expr) for outcome in outcomes)
        return [(self._at(expr, o), sp.S(prod(self.masses[i] for i in o.values()))) for o in outcomes]

    def _averaged(self, node: sp.Basic) -> sp.Basic:
        if not isinstance(node, Moment):
            return map_children(node, self._averaged)
        if node.args[0].is_Matrix:
            raise NoInstance
        return in_means(node, lambda body: sp.Add(*(value * mass for value, mass in self._table(body))))

    def listed(self) -> tuple[list[sp.Expr], dict[sp.Expr, list[sp.Expr]]]:
        """The probability of each outcome, and each variable's value there."""
        outcomes = list(product(range(len(self.masses)), repeat=self.count))
        masses = [prod(self.masses[i] for i in outcome) for outcome in outcomes]
        meanings = {variable: variable for variable in self.values} | self.defined
        return masses, {name: [self._at(value, outcome) for outcome in outcomes] for name, value in meanings.items()}
