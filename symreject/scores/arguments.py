"""Checks on the arrays and numbers that callers pass in."""

import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symreject.errors import InputError, brief

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

_LARGEST_EXACT_INTEGER = 2**53
# Fraction would work out 1e-999999999 in full.
_SHARE = re.compile(r"[\d./]+([eE][+-]?\d{1,3})?")


def column(values: Any, name: str) -> NDArray[Any]:
    """`values` as a one-dimensional array."""
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        raise InputError(f"{name}[{np.argmax(values.mask)}] is masked; remove such rows first")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must hold one value for each row, but is ragged") from error
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim == 0:
        raise InputError(f"{name} must be a list or an array, not {brief(values)}")
    if array.ndim > 1:
        raise InputError(f"{name} must hold one value for each row, not shape {array.shape}: pick one column")
    return array


def numbers(values: Any, name: str) -> Floats:
    """`values` as doubles. Infinities pass; NaN, text, and integers that a double would merge do not."""
    array = column(values, name)
    if array.dtype.kind not in "biuf":
        for index, value in enumerate(array.tolist() if array.dtype.kind not in "mM" else array):
            if not isinstance(value, Real | Decimal | np.bool_) or isinstance(value, np.timedelta64):
                raise InputError(f"{name}[{index}] is {brief(value)}, which is not a real number")
    if array.dtype.kind in "iuO":
        long = (array > _LARGEST_EXACT_INTEGER) | (array < -_LARGEST_EXACT_INTEGER)
        for index in np.flatnonzero(long).tolist():
            if isinstance(array[index], int | np.integer):
                raise InputError(
                    f"{name}[{index}] is {brief(array.item(index))}, too long for a double; rescale or rank"
                )
    doubles = array.astype(np.float64, copy=False)
    if doubles.size and np.isnan(doubles.min()):
        raise InputError(f"{name}[{np.argmax(np.isnan(doubles))}] is NaN; remove or fill in such rows first")
    return doubles


def require_length(array: NDArray[Any], name: str, rows: int, of: str) -> None:
    """Refuse an `array` that does not have one value for each of `rows`."""
    if len(array) != rows:
        raise InputError(f"there are {rows} {of} but {len(array)} {name}")


def weights(values: Any, rows: int) -> Floats:
    """Finite, nonnegative weights for `rows` rows, scaled without rounding so that sums cannot overflow."""
    array = numbers(values, "sample_weight")
    require_length(array, "weights", rows, "rows")
    bad = np.flatnonzero((array < 0) | np.isinf(array))
    if bad.size:
        raise InputError(f"sample_weight[{bad[0]}] is {array[bad[0]]}; weights are finite and not negative")
    if not array.any():
        raise InputError("every sample_weight is zero")
    return np.ldexp(array, -np.frexp(array.max())[1])


def share(value: Any, name: str, *, closed: bool = False) -> Fraction:
    """A number between 0 and 1, exactly; a float means its shortest decimal. `closed` allows 0 and 1."""
    try:
        exact = Fraction(text) if _SHARE.fullmatch(text := str(value).strip()) else Fraction(-1)
    except (ValueError, ZeroDivisionError, RecursionError):
        exact = Fraction(-1)
    if not (0 <= exact <= 1 if closed else 0 < exact < 1):
        ends = "" if closed else "strictly "
        raise InputError(f"{name} must be a number {ends}between 0 and 1, not {brief(value)}")
    return exact


def positive_prior(priors: Any) -> Fraction | None:
    """The prior of the positive class, from itself or from (positive, negative)."""
    if priors is None:
        return None
    if isinstance(priors, str) or not isinstance(priors, Iterable):
        return share(priors, "the prior of the positive class")
    shares = [share(prior, "each prior") for prior in column(priors, "priors")]
    if len(shares) != 2 or abs(shares[0] + shares[1] - 1) > 1e-12:
        raise InputError(f"priors are those of (positive, negative) and sum to 1; got {brief(priors)}")
    return shares[0] / sum(shares)


def choice(value: Any, name: str, options: tuple[str | None, ...]) -> None:
    """Refuse a `value` that is not among `options`."""
    if not isinstance(value, str | None) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(map(repr, options))}, not {brief(value)}")
