"""Small matrices with the structure that the hypotheses ask for. Whether they meet them is checked later."""

from collections.abc import Callable
from random import Random

import sympy as sp
from sympy.core.relational import Relational

from symreject.errors import LimitError

_LARGEST = 12


def _kind(hypothesis: sp.Basic, matrix: sp.MatrixSymbol) -> str:
    """What a hypothesis says of the matrix alone, in a word; "other" if it is none of the usual things."""
    if isinstance(hypothesis, sp.Ne) or not hypothesis.has(matrix):
        return ""
    if not isinstance(hypothesis, Relational) or hypothesis.atoms(sp.MatrixSymbol) != {matrix}:
        return "other"
    if not isinstance(hypothesis, sp.Eq):
        is_definite = hypothesis.gts == matrix and (hypothesis.lts == 0 or isinstance(hypothesis.lts, sp.ZeroMatrix))
        return "definite" if is_definite else "other"
    sides = {side.doit() for side in hypothesis.args}
    kinds = {
        "orthogonal": [{matrix.T * matrix, sp.Identity(matrix.cols)}, {matrix * matrix.T, sp.Identity(matrix.rows)}]
    }
    if matrix.is_square:
        kinds["orthogonal"].append({matrix.T, matrix.inverse()})
        kinds |= {"symmetric": [{matrix, matrix.T}], "idempotent": [{matrix, matrix**2}]}
    return next((kind for kind, forms in kinds.items() if sides in forms), "other")


def _unknown(equation: sp.Eq) -> sp.MatrixSymbol:
    """An equation is easy to solve for the matrix that it defines, or else for its narrowest one."""
    return min(equation.atoms(sp.MatrixSymbol), key=lambda m: (m not in equation.args, m.cols, m.name))


def _rotation(size: int, entry: Callable[[], sp.Expr], reflections: int) -> sp.Matrix:
    """A product of reflections, which is orthogonal and rational."""
    total = sp.eye(size)
    for _ in range(reflections):
        normal = sp.Matrix(size, 1, lambda i, j: entry())
        total -= 2 * total * normal * normal.T / normal.dot(normal)
    return total


def small_matrix(
    matrix: sp.MatrixSymbol, hypotheses: list[sp.Basic], generator: Random, variant: int
) -> sp.ImmutableMatrix:
    """Whole entries, or symbols where a hypothesis has to be solved or a thin set may have to be found."""
    rows, columns = map(int, matrix.shape)
    if not 0 < min(rows, columns) <= max(rows, columns) <= _LARGEST:
        raise LimitError(f"{matrix} is empty, or too large to try")
    kinds = {_kind(hypothesis, matrix) for hypothesis in hypotheses}
    equations = [h for h in hypotheses if isinstance(h, sp.Eq) and _kind(h, matrix) == "other"]
    is_small = rows * columns <= 4
    is_open = matrix in map(_unknown, equations) or (
        is_small and (variant == 2 or ("other" in kinds and not equations))
    )

    def number() -> sp.Expr:
        return sp.Integer(generator.choice((-3, -2, -1, 1, 2, 3, 4, 5)))

    values = sp.Matrix(
        rows, columns, [sp.Dummy(matrix.name, real=True) if is_open else number() for _ in range(rows * columns)]
    )
    if kinds & {"orthogonal", "idempotent"}:
        values = _rotation(max(rows, columns), number, 2 + variant % 2)
        if "idempotent" in kinds:
            part = values[:, : max(1, rows - 1 - variant % 2)]
            projection = part * part.T
            slant = sp.Matrix(rows, rows, lambda i, j: 0 if kinds & {"symmetric", "definite"} else number())
            values = projection + projection * slant * (sp.eye(rows) - projection)
    elif "definite" in kinds:
        values = values * values.T
    elif "symmetric" in kinds:
        values = sp.Matrix(rows, rows, lambda i, j: values[min(i, j), max(i, j)])
    return sp.ImmutableMatrix(values[:rows, :columns])
