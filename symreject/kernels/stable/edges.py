"""Arguments on the edge of the domain, where arithmetic with infinities can give a number that is not the limit."""

import numpy as np
import sympy as sp

from symreject.kernels.graph import Node, some
from symreject.kernels.stable.reference import Reference
from symreject.kernels.stable.samples import Sampler

# For each edge, the ways to approach it: a point near it and one much nearer.
_APPROACHES = {
    np.inf: [(1e6, 1e30)],
    -np.inf: [(-1e6, -1e30)],
    0.0: [(1e-6, 1e-30), (-1e-6, -1e-30)],
    **{edge: [(edge + side * 1e-3, edge + side * 1e-15) for side in (1, -1)] for edge in (1.0, -1.0)},
}
_ROWS, _MOST_ARGUMENTS = 2, 12


def false_limits(formula: sp.Basic, form: Node, sampler: Sampler) -> Node:
    """The test that an argument is at an edge where the form is seen to give a value that the formula keeps off."""
    columns = [i for i, symbol in enumerate(sampler.symbols) if symbol in formula.free_symbols][:_MOST_ARGUMENTS]
    edges = [(column, edge) for column in columns for edge in _APPROACHES for _ in range(_ROWS)]
    rows = np.resize(sampler.typical_points(), (len(edges), len(sampler.nodes)))
    for row, (column, edge) in zip(rows, edges, strict=True):
        row[column] = edge
    values = np.broadcast_to(sampler.at(rows).value(form), len(rows))

    def truth(row: np.ndarray, column: int, places: list[float]) -> list[float]:
        moved = np.where(np.arange(len(row)) == column, np.c_[places], row)
        return Reference(sampler.symbols, moved, (192, 1024)).values(formula).tolist()

    def is_false(row: np.ndarray, column: int, edge: float, value: float) -> bool:
        if np.isnan(value) or (np.isfinite(edge) and not np.isnan(truth(row, column, [edge])[0])):
            return False
        approaches = [pair for way in _APPROACHES[edge] if not np.isnan(pair := truth(row, column, [*way])).any()]
        return bool(approaches) and not any(_tends_to(value, *pair) for pair in approaches)

    found = (edge for row, edge, value in zip(rows, edges, values.tolist(), strict=True) if is_false(row, *edge, value))
    return some(sampler.nodes[column].equals(edge) for column, edge in found)


def _tends_to(value: float, near: float, nearer: float) -> bool:
    if np.isinf(value):
        return nearer == value or (nearer - near) * value > 0
    return abs(nearer - value) <= 0.9 * abs(near - value) + 1e-9 * abs(value) + 1e-15
