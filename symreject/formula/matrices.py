"""Sums and products as they are written on paper, where a 1×1 matrix is also a number."""

import sympy as sp


def _is_single(term: sp.Expr) -> bool:
    return bool(term.is_Matrix) and term.shape == (1, 1)


def as_number(term: sp.Expr) -> sp.Expr:
    """A 1×1 matrix as its entry, and anything else as it is."""
    if isinstance(term, sp.Inverse) and _is_single(term):
        return 1 / sp.Trace(term.arg)
    return sp.Trace(term) if _is_single(term) else term


def check_shapes(sides: list[sp.Expr], *, is_order: bool) -> None:
    """Refuse to compare matrices whose sizes are different numbers, or a matrix with a number other than 0."""
    shapes = [side.shape for side in sides if side.is_Matrix]
    if any(len({size for size in map(sp.S, sizes) if size.is_Integer}) > 1 for sizes in zip(*shapes, strict=True)):
        raise ValueError(f"the sides have the shapes {' and '.join(map(str, shapes))}")
    if any(shape != (1, 1) for shape in shapes) and any(not side.is_Matrix and side != 0 for side in sides):
        raise ValueError("a matrix is compared with a number (write the identity as eye(n))")
    if is_order and any(rows != columns for rows, columns in shapes):
        raise ValueError("only square matrices are ordered, and not by their entries")


def added(*terms: sp.Expr) -> sp.Expr:
    """The sum of numbers or of matrices."""
    if all(term.is_Matrix for term in terms):
        return sp.MatAdd(*terms)
    numbers = list(map(as_number, terms))
    if any(term.is_Matrix for term in numbers):
        raise ValueError("a number is added to a matrix (write the identity as eye(n))")
    return sp.Add(*numbers)


def multiplied(*factors: sp.Expr) -> sp.Expr:
    """The product, in which a 1×1 factor or run of factors is a number wherever the shapes would not fit."""
    numbers, matrices = [], list[sp.Expr]()
    for factor in factors:
        if not factor.is_Matrix:
            numbers.append(factor)
        elif not matrices or matrices[-1].cols == factor.rows:
            matrices.append(factor)
        elif _is_single(factor):
            numbers.append(as_number(factor))
        else:
            starts = [i for i, matrix in enumerate(matrices) if matrix.rows == 1 == matrices[-1].cols]
            if starts:
                numbers.append(as_number(multiplied(*matrices[starts[0] :])))
            matrices[starts[0] if starts else len(matrices) :] = [factor]
    if not matrices:
        return sp.Mul(*numbers)
    return sp.MatMul(*numbers, *matrices) if numbers or matrices[1:] else matrices[0]
