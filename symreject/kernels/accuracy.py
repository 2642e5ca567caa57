"""A kernel's error, measured against ball arithmetic on the formula itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from symreject.errors import InputError, LimitError
from symreject.kernels import arrays
from symreject.kernels.request import Request
from symreject.kernels.stable.preparing import has_loops
from symreject.kernels.stable.reference import ACCURATE, Reference, thorough
from symreject.kernels.stable.samples import Sampler

MOST_POINTS = 100_000
# A root or an integral takes thousands of times as long to enclose as a closed form.
_POINTS_WITH_LOOPS = 12


@dataclass(frozen=True)
class Accuracy:
    """The worst of the points measured.

    `error` is the relative error there over 1 + `condition`. The condition number is how much the formula magnifies
    relative changes in its arguments, so no method could do much better than an `error` of 1e-16.
    """

    error: float
    worst: dict[str, float]
    computed: float
    true: float
    condition: float
    # How many values were compared, and how many of them have an error above 1e-14.
    points: int
    inaccurate: int

    def __str__(self) -> str:
        where = ", ".join(f"{name} = {value!r}" for name, value in self.worst.items())
        return (
            f"{self.points - self.inaccurate} of {self.points} values are accurate. "
            f"The worst error is {self.error:.1e}, at {where}: {self.computed!r} for {self.true!r}."
        )


def measured(kernel: Callable[..., Any], request: Request, given: Sequence[Any] | None) -> Accuracy:
    """Compare at the given arguments, or on a sample other than the one that chose the form."""
    names = [symbol.name for symbol in request.symbols]
    looped = any(map(has_loops, request.formulas))
    rows = _sample(request, looped) if given is None else _rows(names, given)
    results = kernel(*rows.T)
    reference = Reference(request.symbols, rows, (160,)) if looped else thorough(request.symbols, rows)
    pairs = list(zip(request.formulas, results if request.several else [results], strict=True))
    errors = np.array([reference.errors(formula, np.broadcast_to(values, len(rows))) for formula, values in pairs])
    known = ~np.isnan([reference.values(formula) for formula in request.formulas])
    if not known.any():
        raise InputError("the formula has no value that could be computed at any of the points")
    output, row = np.unravel_index(np.argmax(np.where(known, errors, -1)), errors.shape)
    formula, values = pairs[output]
    return Accuracy(
        float(errors[output, row]),
        dict(zip(names, rows[row].tolist(), strict=True)),
        float(np.broadcast_to(values, len(rows))[row]),
        float(reference.values(formula)[row]),
        reference.condition(formula, int(row)),
        int(known.sum()),
        int((errors > ACCURATE).sum()),
    )


def _sample(request: Request, looped: bool) -> np.ndarray:
    if not request.symbols:
        return np.empty((1, 0))
    variables = dict(zip(request.symbols, request.arguments, strict=True))
    rows = Sampler(request.formulas, variables, request.conditions, seed=1).points()
    return rows[:_POINTS_WITH_LOOPS] if looped else rows


def _rows(names: Sequence[str], given: Sequence[Any]) -> np.ndarray:
    values = [np.asarray(arrays.numeric(name, value), dtype=float) for name, value in zip(names, given, strict=True)]
    try:
        columns = np.broadcast_arrays(*values)
    except ValueError as error:
        raise InputError(f"the arguments do not broadcast: {error}") from error
    if columns[0].size > MOST_POINTS:
        raise LimitError(f"accuracy is measured at up to {MOST_POINTS} points, not {columns[0].size}")
    rows = np.column_stack([column.ravel() for column in columns])
    return rows[np.isfinite(rows).all(axis=1)]
