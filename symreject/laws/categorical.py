"""Laws on finitely many numbers."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from symreject.formula.nodes import Indicator
from symreject.formula.pieces import Proves, known_to_sympy
from symreject.formula.trees import all_of, build, relation
from symreject.laws.law import Law, open_conditions, settled
from symreject.laws.numbers import as_float


@dataclass(frozen=True, repr=False)
class Categorical(Law):
    """The law that gives `masses[i]` to `outcomes[i]`. The outcomes are rational and in rising order."""

    outcomes: tuple[sp.Expr, ...]
    masses: tuple[sp.Expr, ...]
    discrete = True

    def __repr__(self) -> str:
        return f"Categorical({dict(zip(self.outcomes, self.masses, strict=True))})"

    @property
    def assumptions(self) -> tuple[sp.Basic, ...]:
        return open_conditions(self, [relation(mass, ">=" if mass.is_number else ">") for mass in self.masses])

    @property
    def support(self) -> tuple[sp.Expr, sp.Expr]:
        return self.outcomes[0], self.outcomes[-1]

    def density(self, x: Any) -> sp.Expr:
        cases = [(mass, relation(x, "==", k)) for k, mass in zip(self.outcomes, self.masses, strict=True)]
        return build(sp.Piecewise, *cases, (sp.S.Zero, sp.true))

    def pdf(self, x: Any, proves: Proves = known_to_sympy) -> sp.Expr:
        return self.density(x)

    def cdf(self, x: Any, proves: Proves = known_to_sympy) -> sp.Expr:
        return self.probability(-sp.oo, x, proves)

    def sf(self, x: Any, proves: Proves = known_to_sympy) -> sp.Expr:
        return self.probability(x, sp.oo, proves)

    def _probability(self, lower: sp.Expr, upper: sp.Expr, proves: Proves) -> sp.Expr:
        return self._partial_moment(0, lower, upper, proves)

    def _partial_moment(self, order: int, lower: sp.Expr, upper: sp.Expr, proves: Proves) -> sp.Expr:
        def counted(k: sp.Expr) -> sp.Expr:
            sides = (relation(k, ">", lower), relation(k, "<=", upper))
            return Indicator(all_of(*(settled(side, proves) for side in sides)))

        return sp.Add(*(k**order * mass * counted(k) for k, mass in zip(self.outcomes, self.masses, strict=True)))

    def _quantile(self, p: sp.Expr) -> sp.Expr:
        return build(sp.Piecewise, *((k, relation(p, "<=", self.cdf(k))) for k in self.outcomes))

    def _sample(self, rng: Any, size: int) -> Any:
        return rng.choice([*map(as_float, self.outcomes)], size, p=[*map(as_float, self.masses)])
