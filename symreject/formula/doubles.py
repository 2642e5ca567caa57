"""Rough values in doubles on whole arrays, without compiling: for searches, and for averages over samples."""

import operator
from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from symreject.formula.balls import Evaluator, NoValue, Unsupported, exact
from symreject.formula.nodes import Binder, Indicator, Integral
from symreject.formula.pieces import BRANCHING, branches
from symreject.formula.records import RECORDS

Operation = Callable[..., Any]
_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_COMPARISONS |= {"==": np.equal, "!=": np.not_equal}
_FOLDED: dict[type, Operation] = {sp.Add: operator.add, sp.Mul: operator.mul, sp.Max: np.maximum, sp.Min: np.minimum}
_FOLDED |= {sp.And: np.logical_and, sp.Or: np.logical_or, sp.Xor: np.logical_xor}
_PLAIN: dict[type, Operation] = {
    sp.Abs: np.abs,
    sp.sign: np.sign,
    sp.floor: np.floor,
    sp.ceiling: np.ceil,
    sp.Not: np.logical_not,
}
_PLAIN |= {Indicator: lambda truth: np.asarray(truth, dtype=float), sp.ITE: np.where, sp.Pow: operator.pow}
# The double exponential rules of Takahasi and Mori, with a fixed step.
_STEP = 1 / 40
_TIMES = np.arange(-3.1, 3.1, _STEP)
_SPREAD, _SPEED = np.pi / 2 * np.sinh(_TIMES), np.pi / 2 * np.cosh(_TIMES) * _STEP


class Program:
    """Several formulas as one function of `inputs`, which are symbols or any other subexpressions."""

    def __init__(self, outputs: Sequence[sp.Basic], inputs: Sequence[sp.Basic]) -> None:
        self._slots = {node: i for i, node in enumerate(inputs)}
        self._steps: list[tuple[Operation, list[int]]] = []
        self._first = len(inputs)
        self._outputs = [self._slot(output) for output in outputs]
        last_use = {slot: step for step, (_, slots) in enumerate(self._steps) for slot in slots}
        self._spent = [
            {slot for slot in slots if last_use[slot] == step} - {*self._outputs}
            for step, (_, slots) in enumerate(self._steps)
        ]

    def __call__(self, *values: Any) -> list[Any]:
        """The outputs; NaN where they are undefined."""
        known: list[Any] = [np.asarray(value, dtype=float)[()] for value in values]
        with np.errstate(all="ignore"):
            for (operation, slots), spent in zip(self._steps, self._spent, strict=True):
                known.append(operation(*(known[slot] for slot in slots)))
                for slot in spent:
                    known[slot] = None
        return [known[slot] for slot in self._outputs]

    def _slot(self, node: sp.Basic) -> int:
        if node not in self._slots:
            operation, args = self._operation(node)
            self._steps.append((operation, [self._slot(arg) for arg in args]))
            self._slots[node] = self._first + len(self._steps) - 1
        return self._slots[node]

    def _operation(self, node: sp.Basic) -> tuple[Operation, Sequence[sp.Basic]]:
        if node is sp.true or node is sp.false or (node.is_Atom and node.is_number):
            constant = np.bool_(bool(node)) if node.is_Boolean else np.float64(node if node.is_extended_real else "nan")
            return lambda: constant, ()
        if node.func is sp.Max and (bounds := _clipped(node)):
            return lambda value, low, high: np.clip(value, low, np.maximum(low, high)), bounds
        if fold := _FOLDED.get(sp.Add if node.is_Add else node.func):
            return lambda *values: reduce(fold, values), node.args
        if node.func in _PLAIN:
            return _PLAIN[node.func], node.args
        if isinstance(node, Relational):
            return _COMPARISONS[node.rel_op], node.args
        if isinstance(node, BRANCHING):
            return _first_case, [part for case in branches(node) for part in case]
        if node.func in RECORDS:
            return _in_scipy(node.func, len(node.args)), node.args
        if not isinstance(node, Binder | sp.Sum):
            raise Unsupported(f"{node} has no numerical value")
        symbols = sorted(node.free_symbols, key=sp.default_sort_key)
        if isinstance(node, Integral):
            return _quadrature(Program([node.body], [*symbols, node.variable])), [node.lower, node.upper, *symbols]
        return _pointwise(node, symbols), symbols


def _clipped(node: sp.Max) -> tuple[sp.Expr, ...]:
    """(z, a, b) for Max(a, Min(b, z)) with numbers a and b, which NumPy does in one pass."""
    low, inner, *rest = node.args
    is_clip = not rest and low.is_number and inner.func is sp.Min and len(inner.args) == 2 and inner.args[0].is_number
    return (inner.args[1], low, inner.args[0]) if is_clip else ()


def _first_case(*cases: Any) -> Any:
    return np.select(np.broadcast_arrays(*cases[1::2]), cases[::2], np.nan)


@lru_cache(maxsize=256)
def _in_scipy(head: type, count: int) -> Operation:
    args = sp.symbols(f"z:{count}", real=True)
    function = sp.lambdify(args, head(*args), ["scipy", "numpy"])
    return lambda *values: np.real(function(*values))


def _pointwise(node: sp.Expr, symbols: list[sp.Symbol]) -> Operation:
    def value(*point: float) -> float:
        if not np.isfinite(point).all():
            return np.nan
        try:
            return float(Evaluator(dict(zip(symbols, map(exact, point), strict=True)), rigorous=False).ball(node))
        except NoValue:
            return np.nan

    return np.vectorize(value, otypes=[float]) if symbols else value


def _quadrature(body: Program) -> Operation:
    def integral(*args: Any) -> Any:
        low, high, *values = (np.asarray(arg)[..., None] for arg in args)
        if np.isinf(low).all() and np.isinf(high).all():
            points, weights = np.sinh(_SPREAD), np.cosh(_SPREAD) * _SPEED
        elif np.isinf(low).all() or np.isinf(high).all():
            points = high - np.exp(_SPREAD) if np.isinf(low).all() else low + np.exp(_SPREAD)
            weights = np.exp(_SPREAD) * _SPEED
        else:
            points = (low + high) / 2 + (high - low) / 2 * np.tanh(_SPREAD)
            weights = (high - low) / 2 * _SPEED / np.cosh(_SPREAD) ** 2
        terms = body(*values, points)[0] * weights
        # Near an end the body may be 0 times infinity, or be met at its singularity.
        return np.where(np.isfinite(terms) | (np.abs(_TIMES) < 0.8), terms, 0).sum(axis=-1)

    return integral
