"""A kernel's arguments: conversion, threads for large arrays, and Dask collections."""

import numbers
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from symreject.errors import InputError, brief

# Below this many elements, starting a thread costs more than it saves.
LEAST_FOR_THREADS = 2**19
MOST_THREADS = 4096


def is_lazy(value: Any) -> bool:
    """Whether a value is a Dask array, series or frame."""
    return type(value).__module__.startswith("dask.")


def numeric(name: str, value: Any) -> Any:
    """A value that a ufunc on doubles accepts. Arrays are not copied if NumPy can convert them as it goes."""
    if not isinstance(value, np.ndarray | np.generic) and hasattr(value, "__array_ufunc__"):
        if not is_lazy(value) and getattr(value, "dtype", None) == np.dtype(object):
            numeric(name, np.asarray(value))  # since `astype` would read text as numbers
            return value.astype(float)
        return value
    try:
        array = np.asanyarray(value)
        if np.can_cast(array.dtype, float):
            return array
        is_real = array.dtype == object and all(map(_is_real_number, array.flat))
        if is_real or array.dtype.kind == "f":
            return array.astype(float)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} must be a real number or an array of them, not {brief(value)}")


def _is_real_number(value: Any) -> bool:
    return isinstance(value, numbers.Real | Decimal) or getattr(value, "is_number", False) is True


def default_threads() -> int:
    """OMP_NUM_THREADS, which Dask's and joblib's workers set; otherwise the cores that the process may use."""
    if (setting := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(1, int(setting))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run(loop: np.ufunc, values: Mapping[str, Any], out: Any, threads: int | None) -> Any:
    """Call the ufunc, in pieces on several threads if the arrays are plain and large."""
    inputs = list(values.values())
    outs: tuple[Any, ...] = (None,) * loop.nout if out is None else out if isinstance(out, tuple) else (out,)
    try:
        if all(type(x) is np.ndarray for x in (*inputs, *(() if out is None else outs))) and len(outs) == loop.nout:
            whole = np.broadcast(*inputs)
            if whole.size >= LEAST_FOR_THREADS and (count := threads or default_threads()) > 1:
                outs = tuple(np.empty(whole.shape) if x is None else x for x in outs)
                if _can_be_split(inputs, outs, whole.shape):
                    return _on_threads(loop, inputs, outs, min(count, 2 * whole.size // LEAST_FOR_THREADS))
        return loop(*inputs) if out is None else loop(*inputs, out=outs)
    except (TypeError, ValueError, NotImplementedError) as error:
        shapes = ", ".join(f"{name} has shape {np.shape(value)}" for name, value in values.items())
        raise InputError(f"cannot apply the kernel ({shapes}): {error}") from error


def _can_be_split(inputs: Sequence[np.ndarray], outs: Sequence[np.ndarray], shape: tuple[int, ...]) -> bool:
    """Pieces must not write where other pieces read."""
    return all(out.shape == shape and (x is out or not np.may_share_memory(x, out)) for out in outs for x in inputs)


def _on_threads(loop: np.ufunc, inputs: Sequence[np.ndarray], outs: tuple[np.ndarray, ...], threads: int) -> Any:
    shape = outs[0].shape
    axis = next((i for i, size in enumerate(shape) if size >= 8 * threads), int(np.argmax(shape)))
    operands = [*(np.broadcast_to(x, shape) for x in inputs), *outs]
    first, *others = zip(*(np.array_split(x, threads, axis) for x in operands), strict=True)
    with ThreadPoolExecutor(threads - 1) as pool:
        running = [pool.submit(loop, *piece) for piece in others]
        loop(*first)
    for piece in running:
        piece.result()
    return outs if len(outs) > 1 else outs[0]


def lazily(kernel: Callable[..., Any], values: Sequence[Any], outputs: int | None) -> Any:
    """The kernel mapped over Dask collections. `outputs` is the length of its tuple of results, if it has one."""
    if outputs is not None:
        return tuple(lazily(partial(_output, kernel, index), values, None) for index in range(outputs))
    frames = [value for value in values if hasattr(value, "map_partitions")]
    if frames:
        from dask.dataframe import map_partitions

        return map_partitions(kernel, *(x[()] if isinstance(x, np.ndarray) else x for x in values))
    from dask.array.core import elemwise

    return elemwise(kernel, *values, dtype=float)


def _output(kernel: Callable[..., Any], index: int, *values: Any) -> Any:
    return kernel(*values)[index]
