"""Traces, determinants and comparisons of matrices. A 1×1 matrix is a number, and A > 0 means positive definite.

A matrix has at least one row and one column. An inverse is only worked out in a context that assumes it to exist.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.relational import Relational
from sympy.matrices.expressions.matexpr import MatrixElement

from symreject.checker.core import entrywise
from symreject.checker.core.entrywise import rows_of
from symreject.checker.core.letters import Letters, as_difference
from symreject.checker.core.rule import Rule, Unproved
from symreject.formula.trees import map_children, negation, relation, subterms

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

_LARGEST_WRITTEN_OUT = 2


def _is_written_out(*matrices: sp.Basic) -> bool:
    nodes = [node for node in subterms(*matrices) if node.is_Matrix]
    if not all(size.is_Integer for node in nodes for size in map(sp.S, node.shape)):
        return False
    return any(isinstance(n, sp.MatrixBase) for n in nodes) or max(max(n.shape) for n in nodes) <= _LARGEST_WRITTEN_OUT


def reduce(node: sp.Basic, context: "Context") -> sp.Basic:
    matrices = [arg for arg in node.args if arg.is_Matrix]
    if node.is_Matrix:
        raise Unproved("a matrix is not a number")
    if not isinstance(node, sp.Trace | sp.Determinant | MatrixElement) and all(m.shape == (1, 1) for m in matrices):
        return map_children(node, lambda arg: context.reduce(sp.Trace(arg) if arg.is_Matrix else arg))
    if isinstance(node, Relational):
        return _compared(node, context)
    if isinstance(node, MatrixElement):
        return _entry(node, context)
    if not isinstance(node, sp.Trace | sp.Determinant):
        raise Unproved(f"no rule works out {node.func.__name__} of a matrix")
    (matrix,) = matrices
    if _is_written_out(matrix):
        rows = rows_of(matrix, context)
        value = entrywise.trace(rows) if isinstance(node, sp.Trace) else entrywise.determinant_and_adjugate(rows)[0]
        return value.expression()
    letters = Letters.of(context, matrix)
    if isinstance(node, sp.Determinant):
        context.session.met[matrix] = None
        return letters.determinant(letters(matrix), matrix.rows).expression()
    polynomial = letters(matrix)
    letters.complete()
    terms = (letters.trace(word, matrix.rows) * c for word, c in letters.reduced(polynomial).items())
    return sum(terms, letters.one * 0).expression()


def _entry(node: MatrixElement, context: "Context") -> sp.Expr:
    matrix, i, j = node.args
    if matrix.shape == (1, 1) and i == j == 0 and not isinstance(matrix, sp.MatrixSymbol):
        return context.reduce(sp.Trace(matrix))
    if not (_is_written_out(matrix) and i in range(matrix.rows) and j in range(matrix.cols)):
        raise Unproved("an entry of a matrix that is not written out")
    return rows_of(matrix, context)[i][j].expression()


def _compared(comparison: Relational, context: "Context") -> sp.Basic:
    gap, sign = as_difference(comparison)
    if sign == "!=":
        return negation(_compared(negation(comparison), context))
    if _is_written_out(gap):
        return entrywise.compared(rows_of(gap, context), sign)
    letters = Letters.of(context, gap)
    if sign == "==" and letters.is_zero(letters(gap), *gap.shape):
        return sp.true
    if sign != "==" and gap.is_square and letters.definiteness(letters(gap)) in (">", sign):
        return sp.true
    if sign == ">" and is_semidefinite(-gap, context):
        return sp.false
    raise Unproved("two matrices were not shown to compare so")


def is_semidefinite(matrix: sp.MatrixExpr, context: "Context") -> bool:
    letters = Letters.of(context, matrix)
    return matrix.rows == matrix.cols and bool(letters.definiteness(letters(matrix)))


@dataclass(frozen=True)
class Congruence(Rule):
    """A matrix Dᵀ W D is semidefinite if W is."""

    name = "a square of matrices is semidefinite"
    goal: Relational
    weight: sp.MatrixExpr
    root: sp.MatrixExpr

    def conclude(self, context: "Context") -> sp.Basic:
        gap, sign = as_difference(self.goal)
        context.require_defined(self.weight, self.root)
        if sign != ">=" or not is_semidefinite(self.weight, context):
            raise Unproved("the weight may not be positive semidefinite")
        context.require(relation(gap, "==", sp.MatMul(sp.Transpose(self.root), self.weight, self.root)))
        return self.goal


def facts(node: sp.Expr, context: "Context") -> Iterator[sp.Basic]:
    """The signs of the trace and determinant of a semidefinite matrix, and the determinants of equal matrices."""
    if not isinstance(node, sp.Trace | sp.Determinant) or _is_written_out(node.arg):
        return
    try:
        letters = Letters.of(context, node.arg)
        whole = letters(node.arg)
        names = {matrix: letter for letter, matrix in letters.letters.items()}
        turns = [whole] if node.arg.rows != 1 else []
        factors = node.arg.args if node.arg.is_MatMul else (node.arg,)
        if isinstance(node, sp.Trace) and all(factor in names for factor in factors):
            word = tuple(names[factor] for factor in factors)
            turns += [{word[i:] + word[:i]: letters.one} for i in range(len(word))]
        found = [relation(node, sign) for sign in map(letters.definiteness, turns) if sign]
        for lead, value in list(letters.rules.items()) if isinstance(node, sp.Determinant) else ():
            size = node.arg.rows
            if len(letters.cuts(lead, size)) == len(lead) + 1 and len(value) == 1:
                sides = (letters.determinant(side, size).expression() for side in ({lead: letters.one}, value))
                found.append(relation(next(sides), "==", next(sides)))
    except Unproved:
        return
    yield from found
