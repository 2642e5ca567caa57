"""The multivariate normal law."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from symreject.errors import InputError
from symreject.formula.pieces import Proves, known_to_sympy
from symreject.formula.trees import relation
from symreject.laws.law import Law, open_conditions
from symreject.laws.numbers import as_float


@dataclass(frozen=True, repr=False)
class MultiNormal(Law):
    """The normal law with a column of means and a covariance matrix. A point is a sequence of coordinates."""

    mean: sp.ImmutableMatrix
    covariance: sp.ImmutableMatrix

    def __repr__(self) -> str:
        return f"MultivariateNormal({list(self.mean)}, {self.covariance.tolist()})"

    @property
    def dim(self) -> int:
        return self.mean.rows

    @property
    def assumptions(self) -> tuple[sp.Basic, ...]:
        if not self.covariance.is_symmetric():
            raise InputError(f"the covariance matrix of {self} is not symmetric")
        minors = (self.covariance[:size, :size].det() for size in range(1, self.dim + 1))
        return open_conditions(self, [relation(minor, ">") for minor in minors])

    @property
    def precision(self) -> sp.ImmutableMatrix:
        """The inverse of the covariance matrix."""
        return self.covariance.inv(method="DM")

    def exponent(self, x: Any) -> sp.Expr:
        """The logarithm of the density, less its constant."""
        centred = sp.Matrix(list(x)) - self.mean
        terms = (self.precision.multiply_elementwise(centred * centred.T)).values()
        return -sp.Add(*terms) / 2

    def density(self, x: Any) -> sp.Expr:
        return sp.exp(self.exponent(x)) / sp.sqrt((2 * sp.pi) ** self.dim * self.covariance.det())

    def pdf(self, x: Any, proves: Proves = known_to_sympy) -> sp.Expr:
        return self.density(x)

    def _cdf(self, x: sp.Expr) -> sp.Expr:
        raise InputError(f"{self} has {self.dim} dimensions, and this needs a law on the line")

    _sf = _cdf

    def _sample(self, rng: Any, size: int) -> Any:
        covariance = [[*map(as_float, row)] for row in self.covariance.tolist()]
        return rng.multivariate_normal([*map(as_float, self.mean)], covariance, size, method="cholesky")
