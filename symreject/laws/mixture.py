"""Finite mixtures."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symreject.errors import InputError
from symreject.formula.pieces import Proves, extreme, known_to_sympy
from symreject.formula.reading import as_list
from symreject.laws.convert import read_laws
from symreject.laws.law import Law, Piece
from symreject.laws.numbers import as_float
from symreject.laws.weights import positive, summing_to_one


@dataclass(frozen=True, init=False, repr=False)
class Mixture(Law):
    """The law of a draw from `laws[i]` with probability `weights[i]`. The weights are equal unless given.

    >>> from sympy.stats import Normal
    >>> Mixture([Normal("A", -1, 1), Normal("B", 1, 1)], [0.3, 0.7]).cdf(1)
    3*Phi(2)/10 + 7/20
    """

    laws: tuple[Law, ...]
    weights: tuple[sp.Expr, ...]

    def __init__(self, laws: Iterable[Any], weights: Iterable[Any] | None = None) -> None:
        parts = as_list(laws)
        shares = [sp.Rational(1, len(parts)) for _ in parts] if weights is None else as_list(weights)
        if not parts or len(shares) != len(parts):
            raise InputError(f"a mixture needs one weight for each law, not {len(shares)} for {len(parts)}")
        read, formulas = read_laws(parts, shares)
        exact, _ = summing_to_one([formula.expr for formula in formulas], "weights")
        positive(exact, "weights")
        vars(self).update(laws=read, weights=exact)

    def __repr__(self) -> str:
        return f"Mixture({list(self.laws)}, {list(self.weights)})"

    @property
    def dim(self) -> Any:
        return self.laws[0].dim

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return self.laws[0].discrete

    @property
    def assumptions(self) -> tuple[sp.Basic, ...]:
        own = (*positive(self.weights, "weights"), *summing_to_one(self.weights, "weights")[1])
        return tuple(dict.fromkeys([*(fact for law in self.laws for fact in law.assumptions), *own]))

    @property
    def support(self) -> tuple[sp.Expr, sp.Expr]:
        lowers, uppers = zip(*(law.support for law in self.laws), strict=True)
        return extreme(sp.Min, list(lowers)), extreme(sp.Max, list(uppers))

    @property
    def components(self) -> list[tuple[sp.Expr, Law]]:
        pairs = zip(self.weights, self.laws, strict=True)
        return [(weight * share, part) for weight, law in pairs for share, part in law.components]

    def _mixed(self, value: Callable[[Law], sp.Expr]) -> sp.Expr:
        return sp.Add(*(weight * value(law) for weight, law in zip(self.weights, self.laws, strict=True)))

    def density(self, x: Any) -> sp.Expr:
        x = self._number(x) if self.dim == 1 else x
        return self._mixed(lambda law: law.density(x) if law.support == self.support else law.pdf(x))

    def pdf(self, x: Any, proves: Proves = known_to_sympy) -> sp.Expr:
        return self._mixed(lambda law: law.pdf(x, proves))

    def pieces(self, x: sp.Symbol) -> tuple[Piece, ...]:
        return tuple(p._replace(value=weight * p.value) for weight, law in self.components for p in law.pieces(x))

    def cdf(self, x: Any, proves: Proves = known_to_sympy) -> sp.Expr:
        return self._mixed(lambda law: law.cdf(x, proves))

    def sf(self, x: Any, proves: Proves = known_to_sympy) -> sp.Expr:
        return self._mixed(lambda law: law.sf(x, proves))

    _cdf = cdf

    def _probability(self, lower: sp.Expr, upper: sp.Expr, proves: Proves) -> sp.Expr:
        return self._mixed(lambda law: law.probability(lower, upper, proves))

    def _partial_moment(self, order: int, lower: sp.Expr, upper: sp.Expr, proves: Proves) -> sp.Expr:
        return self._mixed(lambda law: law.partial_moment(order, lower, upper, proves))

    def _sample(self, rng: Any, size: int) -> Any:
        import numpy as np

        counts = rng.multinomial(size, [*map(as_float, self.weights)])
        draws = [law.sample(rng, count) for law, count in zip(self.laws, counts, strict=True)]
        return rng.permutation(np.concatenate(draws))
