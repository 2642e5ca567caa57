"""Random vectors, numbered vectors, gradients and blocks, which are checked entry by entry at one small size."""

from collections.abc import Callable, Container
from typing import Any

import sympy as sp

from symreject.formula.expectation import Covariance, Expectation, Moment, Random
from symreject.formula.trees import Scope, subterms

#: The number of rows or columns that stands for any.
SIZE = 2


class VectorTerm(sp.MatrixExpr):
    """A matrix that the checker knows only by its entries. It has the shape of its first argument."""

    def __new__(cls, *args: Any) -> "VectorTerm":
        return sp.Basic.__new__(cls, *args)

    @property
    def shape(self) -> tuple[sp.Basic, sp.Basic]:
        return self.args[0].shape

    def doit(self, **hints: Any) -> "VectorTerm":
        return self


class Numbered(VectorTerm):
    """One of a family of matrices, followed by its indices."""


class Mean(VectorTerm):
    """The expectation of a matrix."""


class CrossCovariance(VectorTerm):
    """The covariances of the entries of one column with those of another."""

    @property
    def shape(self) -> tuple[sp.Basic, sp.Basic]:
        return self.args[0].rows, self.args[1].rows


class Total(VectorTerm):
    """A sum of matrices: the term, the index and its first and last value."""

    @property
    def scope(self) -> Scope:
        return Scope(self.args[1:2], self.args[0], self.args[2:], lambda v, b, o: Total(b, *v, *o))


class Gradient(VectorTerm):
    """A matrix of variables, and a number that is differentiated by each."""


class Blocks(VectorTerm):
    """A matrix of matrices: its numbers of rows and columns, and its rows of blocks."""

    @property
    def shape(self) -> tuple[sp.Basic, sp.Basic]:
        return self.args[0], self.args[1]


def needs_entries(*exprs: sp.Basic) -> bool:
    return any(
        isinstance(n, VectorTerm) or (isinstance(n, Moment) and n.has(sp.MatrixSymbol)) for n in subterms(*exprs)
    )


def sizes(*exprs: sp.Basic) -> dict[sp.Basic, sp.Basic]:
    """`SIZE` for each symbol that counts rows or columns."""
    shapes = (node.shape for node in subterms(*exprs) if isinstance(node, sp.MatrixSymbol | sp.Identity))
    return {size: sp.Integer(SIZE) for shape in shapes for size in shape if size.is_Symbol}


def lengths(*exprs: sp.Basic) -> dict[sp.Basic, sp.Basic]:
    """`SIZE` for each name at which a sum or product ends."""
    ends = (limit[2] for node in subterms(*exprs) if isinstance(node, sp.Sum | sp.Product) for limit in node.limits)
    return {end: sp.Integer(SIZE) for end in ends if isinstance(end, sp.Symbol | sp.Indexed)}


class Entries:
    """Rewrites expressions with an explicit matrix of symbols for each named one."""

    def __init__(
        self, counts: dict[sp.Basic, sp.Basic], is_random: Callable[[str], bool], symmetric: Container[str]
    ) -> None:
        self.counts, self.is_random, self.symmetric = counts, is_random, symmetric

    def __call__(self, expr: sp.Basic) -> sp.Basic:
        if isinstance(expr, sp.MatrixSymbol):
            return self._named(expr, ())
        if isinstance(expr, Numbered):
            return self._named(expr.args[0], tuple(map(self, expr.args[1:])))
        if isinstance(expr, sp.MatrixBase):
            return expr.applyfunc(self)
        if expr in self.counts or not expr.args or isinstance(expr, sp.IndexedBase):
            return self.counts.get(expr, expr)
        args = [self(arg) for arg in expr.args]
        for kind, make in _EXPLICIT.items():
            if isinstance(expr, kind):
                return make(*args)
        return expr.func(*args)

    def _named(self, matrix: sp.MatrixSymbol, indices: tuple[sp.Basic, ...]) -> sp.Basic:
        def entry(row: int, column: int) -> sp.Basic:
            place = sorted((row, column)) if matrix.name in self.symmetric else (row, column)
            name = f"{matrix.name}[{','.join(str(at + 1) for at in place[: 1 + (matrix.cols != 1)])}]"
            symbol = Random(name) if self.is_random(matrix.name) else sp.Symbol(name, real=True)
            return sp.IndexedBase(symbol)[indices] if indices else symbol

        rows, columns = map(self, matrix.shape)
        if rows * columns > 36:
            raise ValueError(f"{matrix.name} is too large to be written out")
        return sp.ImmutableMatrix(rows, columns, entry)


def _product(first: sp.Basic, *others: sp.Basic) -> sp.Basic:
    return first * _product(*others) if others else first


def _inverse(matrix: sp.Basic, _exponent: sp.Basic = sp.S.NegativeOne) -> sp.Basic:
    return matrix.adjugate(method="laplace") / matrix.det(method="laplace")


def _power(matrix: sp.Basic, exponent: sp.Basic) -> sp.Basic:
    if not (exponent.is_Integer and 0 < abs(exponent) <= 4):
        raise ValueError(f"a matrix to the power {exponent} cannot be written out")
    return _product(*[matrix if exponent > 0 else _inverse(matrix)] * int(abs(exponent)))


_EXPLICIT: dict[type, Callable[..., sp.Basic]] = {
    sp.MatMul: _product,
    sp.MatAdd: lambda first, *others: sum(others, first),
    sp.Inverse: _inverse,
    sp.MatPow: _power,
    sp.Transpose: lambda matrix: matrix.T,
    sp.Trace: lambda matrix: matrix.trace(),
    sp.Determinant: lambda matrix: matrix.det(method="laplace"),
    sp.Identity: sp.ImmutableMatrix.eye,
    sp.ZeroMatrix: sp.ImmutableMatrix.zeros,
    Mean: lambda matrix: matrix.applyfunc(Expectation),
    CrossCovariance: lambda a, b: sp.ImmutableMatrix(a.rows, b.rows, lambda i, j: Covariance(a[i], b[j])),
    Total: lambda term, *limits: term.applyfunc(lambda entry: sp.Sum(entry, limits)),
    Gradient: lambda variables, value: variables.applyfunc(lambda variable: sp.Derivative(value, variable)),
    Blocks: lambda _rows, _columns, *rows: sp.ImmutableMatrix.vstack(
        *(sp.ImmutableMatrix.hstack(*row) for row in rows)
    ),
}
