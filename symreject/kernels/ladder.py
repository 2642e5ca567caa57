"""A kernel's native loop, and the slower ones behind it, each of which is compiled when an element first needs it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np
import sympy as sp

from symreject.kernels import cache
from symreject.kernels.encoding import packed, unpacked
from symreject.kernels.graph import Node, argument
from symreject.kernels.native import machine

# 1 in the lanes of a vector that are in doubt, and 0 in the others.
_WANTED = argument("is wanted")


def _code(
    key: str, inputs: Sequence[Node], varying: Sequence[bool], outputs: Callable[[], list[Node]], level: int
) -> bytes:
    key = f"code {machine.processor()} {inputs} {varying} {key}"
    return cache.remembered(key, lambda: machine.object_code(inputs, outputs(), varying, level))


@lru_cache(maxsize=256)
def first_loop(
    forms: bytes, formulas: tuple[sp.Expr, ...], symbols: tuple[sp.Symbol, ...], varying: tuple[bool, ...]
) -> np.ufunc:
    """The loop for one choice of which arguments are arrays. With no arguments it takes one and ignores it."""
    inputs = [argument(symbol.name) for symbol in symbols] or [argument("")]
    scalars = frozenset(node for node, is_array in zip(inputs, varying, strict=True) if not is_array)

    def outputs() -> list[Node]:
        from symreject.kernels.checks import stages

        return stages.first_graphs(unpacked(forms), formulas, dict(zip(symbols, inputs, strict=False)), scalars)

    def behind(slot: int) -> machine.Loaded | machine.Rows:
        return _later(packed([unpacked(forms)[slot]]), formulas[slot], symbols, 0)

    code = _code(forms.decode(), inputs, varying, outputs, 2)
    return machine.Loaded(code, len(inputs) + 1, behind).ufunc(len(inputs), len(formulas))


@lru_cache(maxsize=256)
def _later(text: bytes, formula: sp.Expr, symbols: tuple[sp.Symbol, ...], depth: int) -> machine.Loaded | machine.Rows:
    from symreject.kernels.checks import stages

    (form,), inputs = unpacked(text), [argument(symbol.name) for symbol in symbols]
    if depth == len(later := stages.later_stages(form)):
        return partial(_in_balls, formula, symbols)

    def outputs() -> list[Node]:
        return [stages.handed_on(later[depth](form), _WANTED.equals(0), inputs)]

    # Such code is mostly calls, and optimising it would take ten times as long for little.
    code = _code(f"{depth} {text.decode()}", [_WANTED, *inputs], [True] * (len(inputs) + 1), outputs, 0)
    return machine.Loaded(code, len(inputs) + 1, lambda _: _later(text, formula, symbols, depth + 1))


def _in_balls(formula: sp.Expr, symbols: tuple[sp.Symbol, ...], rows: np.ndarray) -> None:
    from symreject.kernels.checks.exact import exact_value

    for lane in np.flatnonzero(rows[0]):
        rows[-1, lane] = exact_value(formula, symbols, tuple(rows[1:-1, lane].tolist()))
