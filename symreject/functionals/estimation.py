"""A functional on a user's sample: the estimate, the influence of each row, and a standard error."""

import numbers
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp
from scipy.special import ndtri

from symreject.checker.core.functional.moments import any_point
from symreject.checker.core.functional.motion import Calculus, Point
from symreject.checker.core.functional.parts import Parts
from symreject.checker.core.rule import Unproved
from symreject.errors import InputError, brief
from symreject.formula.abstract import Abstract
from symreject.formula.solution import Solution
from symreject.formula.trees import subterms
from symreject.functionals.deriving import Request
from symreject.functionals.fitting import Fit
from symreject.functionals.linear import SampleCalculus
from symreject.functionals.samples import Array, Sample

# In standard errors: how far from the estimate its own equations may point.
_MOST_OFF = 3


@dataclass(frozen=True)
class SampleEstimate:
    """For one functional the fields are numbers and `influence` has one entry a row; a list of k adds an axis."""

    value: Any
    standard_error: Any
    covariance: Any = field(repr=False)
    influence: Any = field(repr=False)
    """Dropping row i changes the estimate by about -influence[i]/n."""

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """The normal confidence interval."""
        if not (isinstance(level, numbers.Real) and 0 < level < 1):
            raise InputError(f"the level must lie between 0 and 1, not {brief(level)}")
        reach = float(ndtri((1 + level) / 2)) * self.standard_error
        return self.value - reach, self.value + reach


def estimate(functional: Any, data: Any, *, groups: Any = None) -> SampleEstimate:
    """The functional, or each of a list, at the empirical law of independent rows.

    `data` has one value for each row, or one column for each of X[1], X[2], ... `groups` holds each row's class,
    numbered from 1. The covariance is that of the rows' influences, divided by their number.
    """
    several = isinstance(functional, list | tuple)
    request = Request.read(list(functional) if several else [functional], None, ())
    whole = sp.Tuple(*request.functionals)
    unknown = {*map(str, whole.free_symbols), *(str(n) for n in subterms(whole) if _is_unspecified(n))}
    if not request.functionals:
        raise InputError("the list of functionals is empty")
    if unknown:
        raise InputError(f"to estimate a functional, give values to {', '.join(sorted(unknown))}")
    request.require_root_n()
    columns = _columns(data, request.dimension)
    sample = Sample(columns, None if groups is None else _groups(groups, columns.shape[1]))
    calculus, point, folded, formulas = _influences(request.functionals)
    at_rows = dict(zip(point.coordinates, columns, strict=False))
    for group, share in point.shares.items():
        sample.prior(group, False)
        at_rows[share] = np.asarray(sample.groups == group, dtype=float)
    fit = Fit(calculus, sample, at_rows)
    values = np.array(fit(folded), dtype=float)
    influence = fit.at_each_row(formulas)
    with np.errstate(all="ignore"):
        means = sample.share_of_mean(influence, slice(None))
    for name, found in (("the functional", values), ("the influence function", means)):
        if not np.isfinite(found).all():
            raise InputError(f"{name} has no finite value on this sample, as after a division by 0 or a log of it")
    # The means are 0 but for rounding and ties, so taking them off afterwards loses nothing.
    covariance = (np.einsum("in,jn->ij", influence, influence) / len(sample) - np.outer(means, means)) / len(sample)
    np.fill_diagonal(covariance, covariance.diagonal().clip(0))
    if whole.has(Solution) and (np.abs(means) > _MOST_OFF * np.sqrt(covariance.diagonal()) + 1e-9 * abs(values)).any():
        raise InputError(
            "the best point found on this sample is no smooth optimum: it is on an edge, a kink or far off"
        )
    if several:
        return SampleEstimate(values, np.sqrt(covariance.diagonal()), covariance, influence.T)
    return SampleEstimate(values.item(), covariance.item() ** 0.5, covariance.item(), influence[0])


def _is_unspecified(node: sp.Basic) -> bool:
    return type(node) is Abstract or isinstance(node, sp.core.function.AppliedUndef)


@lru_cache(maxsize=64)
def _influences(functionals: tuple[sp.Expr, ...]) -> tuple[Calculus, Point, list[sp.Expr], list[sp.Expr]]:
    calculus, point = SampleCalculus(Parts()), any_point(*functionals)
    try:
        folded = [calculus.parts.fold(functional) for functional in functionals]
        return calculus, point, folded, calculus.influences(folded, point)
    except Unproved as error:
        raise InputError(f"cannot derive the influence function: {error}") from error


def _columns(data: Any, dimension: int) -> Array:
    if np.ma.is_masked(data):
        raise InputError("data has masked entries; drop or fill those rows")
    try:
        table = np.asarray(data)
        if table.dtype.kind in "cmM":
            raise TypeError(f"it has the type {table.dtype}")
        table = table.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"data must be an array of real numbers: {error!s:.80}") from error
    table = table[:, None] if table.ndim == 1 else table
    if table.ndim != 2 or table.shape[1] < max(dimension, 1) or (not dimension and table.shape[1] > 1):
        wanted = f"rows of at least {dimension} numbers" if dimension else "one number for each row"
        raise InputError(f"this functional needs {wanted}, but data has the shape {np.shape(data)}")
    if len(table) < 2:
        raise InputError(f"a standard error needs at least 2 rows, and data has {len(table)}")
    columns = np.ascontiguousarray(table[:, : max(dimension, 1)].T)
    if not np.isfinite(columns).all():
        row, column = np.argwhere(~np.isfinite(columns.T))[0]
        raise InputError(
            f"data[{row}{f', {column}' * bool(dimension)}] is {columns[column, row]}; drop or fill that row"
        )
    return columns


def _groups(groups: Any, count: int) -> Array:
    labels = np.asarray(groups)
    if labels.shape != (count,):
        raise InputError(f"groups needs one entry for each of the {count} rows, but has the shape {labels.shape}")
    valid = (
        (labels >= 1) & (labels <= count) & (labels % 1 == 0) if labels.dtype.kind in "iuf" else np.zeros(count, bool)
    )
    if not valid.all():
        row = np.argmin(valid)
        raise InputError(f"groups are numbered from 1, the positive class, but groups[{row}] is {labels[row]}")
    return labels.astype(int)
