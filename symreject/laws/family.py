"""What a row of the table holds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sympy import oo

from symreject.formula.trees import relation

Function = Callable[..., Any]


@dataclass(frozen=True, repr=False, eq=False)
class Family:
    """A family of laws in standard form. Each function takes the shape parameters last."""

    name: str
    # (z, *shapes), inside the support.
    density: Function
    cdf: Function
    # (rng, size, *shapes) with floats.
    sampler: Function
    # Left out for a law that is symmetric about 0.
    sf: Function | None = None
    support: Function = lambda *shapes: (-oo, oo)
    valid: Function = lambda *shapes: [relation(shape, ">") for shape in shapes]
    quantile: Function | None = None
    # (k, z, *shapes): an antiderivative of z**k * density that has the right limits at the ends of the support,
    # or None if there is no closed form.
    moment: Function = lambda k, z, *shapes: None
    # Whether the density has a kink at 0.
    kinked: bool = False
    # For counts, (*shapes): the a and b of k p(k) = (a k + b) p(k - 1).
    recurrence: Function | None = None

    @property
    def discrete(self) -> bool:
        return self.recurrence is not None

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        from symreject.laws.families import family_named

        return family_named, (self.name,)


def positive_axis(*shapes: Any) -> tuple[Any, Any]:
    return 0, oo
