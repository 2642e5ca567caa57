"""A member of one of the families in the table."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from symreject.formula.pieces import Proves, known_to_sympy
from symreject.formula.records import is_integer
from symreject.formula.trees import build, relation, substitute, transform
from symreject.laws.families import FAMILIES
from symreject.laws.family import Family
from symreject.laws.law import Law, Piece, open_conditions, settled
from symreject.laws.numbers import as_float


@dataclass(frozen=True, repr=False)
class NamedLaw(Law):
    """The law of location + scale * Z, where Z has the standard form of `family`."""

    family: Family
    shapes: tuple[sp.Expr, ...] = ()
    location: sp.Expr = sp.S.Zero
    scale: sp.Expr = sp.S.One

    def __repr__(self) -> str:
        placed = [f"location={self.location}"] * (self.location != 0) + [f"scale={self.scale}"] * (self.scale != 1)
        return f"{self.family}({', '.join([*map(str, self.shapes), *placed])})"

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return self.family.discrete

    @property
    def assumptions(self) -> tuple[sp.Basic, ...]:
        above, below = self.scale.as_numer_denom()
        whole = [is_integer(end) for end in self.support if self.discrete and not end.is_infinite]
        spread = below if above.is_positive else self.scale
        constant, varying = spread.as_independent(*spread.free_symbols, as_Add=False)
        spread = varying if constant.is_positive else spread
        return open_conditions(self, [relation(spread, ">"), *self.family.valid(*self.shapes), *whole])

    @property
    def support(self) -> tuple[sp.Expr, sp.Expr]:
        lower, upper = (self._placed(sp.S(end)) for end in self.family.support(*self.shapes))
        return lower, upper

    def _placed(self, z: sp.Expr) -> sp.Expr:
        return z if z.is_infinite else self.location + self.scale * z

    def _standard(self, x: Any) -> sp.Expr:
        return (x - self.location) / self.scale

    def density(self, x: Any) -> sp.Expr:
        return self.family.density(self._standard(x), *self.shapes) / self.scale

    def pieces(self, x: sp.Symbol) -> tuple[Piece, ...]:
        if not self.family.kinked:
            return super().pieces(x)
        density, z = self.density(x), self._standard(x)
        left, right = (substitute(density, {build(sp.Abs, z): side}) for side in (-z, z))
        return Piece(left, -sp.oo, self.location), Piece(right, self.location, sp.oo)

    def cdf(self, x: Any, proves: Proves = known_to_sympy) -> sp.Expr:
        return self._on_one_side(super().cdf(x, proves), x, proves)

    def sf(self, x: Any, proves: Proves = known_to_sympy) -> sp.Expr:
        return self._on_one_side(super().sf(x, proves), x, proves)

    def _on_one_side(self, value: sp.Expr, x: Any, proves: Proves) -> sp.Expr:
        """Choose the branch of a formula that changes at the location, if the side of x is known."""
        if not value.has(sp.Piecewise) or self.support != (-sp.oo, sp.oo):
            return value
        x = self._number(x)
        z = self._standard(x)
        for near, far in ((z, "<="), (-z, ">=")):
            if settled(relation(x, far, self.location), proves) is sp.true:
                known = {relation(near, "<"): sp.true, relation(-near, "<"): sp.false}
                return transform(value, lambda node, known=known: known.get(node, node))  # type: ignore[misc]
        return value

    def _cdf(self, x: sp.Expr) -> sp.Expr:
        return self.family.cdf(self._standard(x), *self.shapes)

    def _sf(self, x: sp.Expr) -> sp.Expr:
        z = self._standard(x)
        if self.family.sf is None:
            return self.family.cdf(-z, *self.shapes)
        return self.family.sf(z, *self.shapes)

    def _quantile(self, p: sp.Expr) -> sp.Expr:
        if self.family.quantile is None:
            return super()._quantile(p)
        return self._placed(self.family.quantile(p, *self.shapes))

    def _partial_moment(self, order: int, lower: sp.Expr, upper: sp.Expr, proves: Proves) -> sp.Expr:
        total = self.location**order * self.probability(lower, upper, proves)
        for k in range(1, order + 1):
            weight = sp.binomial(order, k) * self.location ** (order - k) * self.scale**k
            if weight != 0:
                low, high = (self._moment_up_to(k, x, proves) for x in (lower, upper))
                if low is None or high is None:
                    return super()._partial_moment(order, lower, upper, proves)
                total += weight * (high - low)
        return total

    def _moment_up_to(self, k: int, x: sp.Expr, proves: Proves) -> sp.Expr | None:
        """The family's antiderivative of z**k * density, held constant outside the support."""

        def moment(z: sp.Expr) -> sp.Expr | None:
            return self.family.moment(k, z, *self.shapes)

        first, last = map(sp.S, self.family.support(*self.shapes))
        before, after = sp.S.Zero if self.discrete else moment(first), moment(last)
        if before is None or after is None or (not x.is_infinite and moment(sp.Dummy(positive=True)) is None):
            return None
        return self._clipped(lambda y: moment(self._standard(y)), x, before, after, proves)

    def _sample(self, rng: Any, size: int) -> Any:
        standard = self.family.sampler(rng, size, *map(as_float, self.shapes))
        return as_float(self.location) + as_float(self.scale) * standard


def normal(mean: Any, deviation: Any) -> NamedLaw:
    """The normal law with this mean and standard deviation, which are exact numbers or SymPy expressions."""
    return NamedLaw(FAMILIES["Normal"], (), sp.S(mean), sp.S(deviation))
