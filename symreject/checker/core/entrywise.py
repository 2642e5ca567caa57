"""Matrices that are written out, entry by entry. Nothing is divided by what may be zero."""

from functools import reduce
from itertools import combinations
from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.ring import Ratio
from symreject.checker.core.rule import Unproved
from symreject.formula.domains import domain
from symreject.formula.records import is_integer
from symreject.formula.trees import all_of, relation

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

Rows = list[list[Ratio]]
_LARGEST, _LARGEST_SEMIDEFINITE, _HIGHEST_POWER = 40, 6, 64


def _product(left: Rows, right: Rows) -> Rows:
    columns = list(zip(*right, strict=True))
    return [[reduce(Ratio.__add__, map(Ratio.__mul__, row, column)) for column in columns] for row in left]


def trace(rows: Rows) -> Ratio:
    return reduce(Ratio.__add__, (row[i] for i, row in enumerate(rows)))


def determinant_and_adjugate(rows: Rows) -> tuple[Ratio, Rows]:
    """By the Faddeev-LeVerrier recurrence."""
    size, coefficient = len(rows), rows[0][0].ring.number(1)
    product = adjugate = [[coefficient * 0] * size] * size
    for step in range(1, size + 1):
        adjugate = [[a + coefficient if i == j else a for j, a in enumerate(row)] for i, row in enumerate(product)]
        product = _product(rows, adjugate)
        coefficient = -trace(product) / step
    turn = (-1) ** size
    return coefficient * turn, [[a * -turn for a in row] for row in adjugate]


def rows_of(matrix: sp.MatrixExpr, context: "Context") -> Rows:
    return context.remembered(("rows", matrix), lambda: _rows_of(matrix, context))


def _rows_of(matrix: sp.MatrixExpr, context: "Context") -> Rows:
    if not all(0 < size <= _LARGEST for size in matrix.shape):
        raise Unproved("a matrix is empty or too large")
    algebra = context.algebra
    if isinstance(matrix, sp.MatrixBase):
        return [[algebra(context.reduce(entry)) for entry in row] for row in matrix.tolist()]
    if isinstance(matrix, sp.MatrixSymbol | sp.Identity | sp.ZeroMatrix | sp.OneMatrix):
        return [[algebra(matrix[i, j]) for j in range(matrix.cols)] for i in range(matrix.rows)]
    parts = [rows_of(arg, context) for arg in matrix.args if arg.is_Matrix]
    if isinstance(matrix, sp.MatAdd | sp.HadamardProduct):
        join = Ratio.__add__ if matrix.is_MatAdd else Ratio.__mul__
        return [[reduce(join, entries) for entries in zip(*rows, strict=True)] for rows in zip(*parts, strict=True)]
    if isinstance(matrix, sp.MatMul):
        scale = algebra(context.reduce(sp.Mul(*(arg for arg in matrix.args if not arg.is_Matrix))))
        return [[entry * scale for entry in row] for row in reduce(_product, parts)]
    if isinstance(matrix, sp.Transpose):
        return [list(column) for column in zip(*parts[0], strict=True)]
    if isinstance(matrix, sp.MatPow) and matrix.exp.is_Integer and abs(matrix.exp) <= _HIGHEST_POWER:
        base = parts[0]
        if matrix.exp < 0:
            determinant, adjugate = determinant_and_adjugate(base)
            base = [[entry / determinant for entry in row] for row in adjugate]
        return reduce(_product, [base] * abs(matrix.exp)) if matrix.exp else rows_of(sp.Identity(matrix.rows), context)
    if isinstance(matrix, sp.MatPow) and algebra.decides(all_of(is_integer(matrix.exp), relation(matrix.exp, ">="))):
        return _power(parts[0], matrix.exp, context)
    raise Unproved(f"no rule works out {type(matrix).__name__}")


def _shifted(rows: Rows, value: Ratio) -> Rows:
    return [[a - value if i == j else a for j, a in enumerate(row)] for i, row in enumerate(rows)]


def _power(rows: Rows, n: sp.Expr, context: "Context") -> Rows:
    """Sylvester's formula, for a matrix whose eigenvalues are distinct and rational in its entries."""
    algebra, t = context.algebra, context.algebra(sp.Dummy(real=True))
    factors = determinant_and_adjugate(_shifted(rows, t))[0].factors()[1]
    roots = [t - factor / slope for factor, _ in factors if (slope := algebra.coefficient(factor, t.atoms[0]))]
    if len(roots) != len(rows) or not all(algebra.shows(a - b, "!=") for a, b in combinations(roots, 2)):
        raise Unproved("the eigenvalues are not known to be distinct")
    context.require_in_turn(need for root in roots for need in domain(root.expression()))
    total = [[t * 0] * len(rows)] * len(rows)
    for root in roots:
        term = _shifted([[t * 0] * len(rows)] * len(rows), -algebra(sp.Pow(root.expression(), n, evaluate=False)))
        for other in (other for other in roots if other is not root):
            term = _product(term, [[a / (root - other) for a in row] for row in _shifted(rows, other)])
        total = [list(map(Ratio.__add__, *pair)) for pair in zip(total, term, strict=True)]
    return total


def compared(rows: Rows, sign: str) -> sp.Basic:
    """The statement that the matrix is 0 ("=="), positive semidefinite (">=") or positive definite (">")."""
    if sign == "==":
        return all_of(*(relation(entry.expression(), "==") for row in rows for entry in row))
    size = len(rows)
    if size != len(rows[0]) or size > _LARGEST_SEMIDEFINITE:
        raise Unproved("only small square matrices are ordered")
    symmetry = (relation((rows[i][j] - rows[j][i]).expression(), "==") for i, j in combinations(range(size), 2))
    # Sylvester's criteria: the leading minors for definiteness, and all principal ones for semidefiniteness.
    chosen = [c for n in range(1, size + 1) for c in combinations(range(size), n) if sign == ">=" or c[-1] == n - 1]
    minors = (determinant_and_adjugate([[rows[i][j] for j in c] for i in c])[0] for c in chosen)
    return all_of(*symmetry, *(relation(minor.expression(), sign) for minor in minors))
