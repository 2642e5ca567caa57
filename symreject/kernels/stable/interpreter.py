"""Graphs evaluated with NumPy, by the same code that the NumPy export prints."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from scipy import special

from symreject.kernels.definitions import DEFINITIONS
from symreject.kernels.encoding import routine_of
from symreject.kernels.graph import Node, loop_parts, make
from symreject.kernels.languages.numpy import NumPy
from symreject.kernels.schedule import Schedule

# A trial form that needs more rounds than this at some point counts as failing there.
_MOST_ROUNDS = 400
_LOOPED = ("gamma_factor", "gamma_rest", "beta_factor")


@cache
def _function(op: str) -> Callable[..., Any]:
    if op in NumPy.code:
        source = NumPy.code[op].format(*(f"x[{i}]" for i in range(4)))
        return eval(f"lambda *x: {source}", {"np": np, "special": special})
    routine = routine_of(make(op), DEFINITIONS)
    scope: dict[str, Any] = {}
    exec(NumPy("f", routine.parameters, [routine.body]).file([], several=False), scope)
    return scope["f"]


class Interpreter(Schedule):
    """The values of nodes at rows of arguments."""

    def __init__(self, arguments: Sequence[Node], rows: np.ndarray) -> None:
        super().__init__(dict(zip(arguments, rows.T, strict=True)))

    def value(self, root: Node) -> Any:
        with np.errstate(all="ignore"):
            return super().value(root)

    def operation(self, node: Node) -> Any:
        if node.op == "constant":
            return np.float64(node.value)
        if node.op not in _LOOPED:
            return _function(node.op)(*(self.known[arg] for arg in node.args))
        return self.value(DEFINITIONS[node.op](*node.args))

    def loop(self, node: Node) -> list[Any]:
        start, steps, going = loop_parts(node)
        values = [self.known[first] for first in start]
        steady = {part: self.known[part] for part in self.prerequisites(node)}
        for _ in range(_MOST_ROUNDS):
            inner = Interpreter([], np.empty(0))
            inner.known = steady | dict(zip(node.value, values, strict=True))
            if not np.any(active := inner.value(going)):
                break
            values = [np.where(active, inner.value(step), old) for step, old in zip(steps, values, strict=True)]
        return [np.where(active, np.nan, value) for value in values]
