"""Estimates of a derivation's first line that use its definition alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import sympy as sp

from symreject.errors import InputError, brief, whole_number

_MOST_EXAMPLES = 100_000
Method = Literal["finite-difference", "monte-carlo"]


class Estimate(NamedTuple):
    """A value, with its standard error for Monte Carlo or a bound on its error for finite differences."""

    value: float
    error: float


def _unchanged(expr: sp.Basic) -> sp.Basic:
    """By default nothing is abstract."""
    return expr


@dataclass(frozen=True)
class Estimator:
    """One cross-check.

    `estimate(point, rng, effort)` gives a value and its error, or None to skip the point. `point` maps symbols to
    rationals, `rng` is a NumPy generator, and `effort` multiplies the sample size. `instance` puts concrete laws and
    functions in the place of abstract ones, `assume` narrows the points, and `examples` is how many to draw.
    """

    method: Method
    estimate: Callable[[dict[sp.Symbol, sp.Rational], Any, int], tuple[float, float] | None]
    instance: Callable[[sp.Basic], sp.Basic] = _unchanged
    assume: Sequence[Any] = ()
    examples: int = 20

    def __post_init__(self) -> None:
        if self.method not in ("finite-difference", "monte-carlo"):
            raise InputError(f'the method is "finite-difference" or "monte-carlo", not {brief(self.method)}')
        for name in ("estimate", "instance"):
            if not callable(getattr(self, name)):
                raise InputError(f"{name} must be a function, not {brief(getattr(self, name))}")
        whole_number(self.examples, "examples", 1, _MOST_EXAMPLES)
