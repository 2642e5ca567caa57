"""A form of a step as a claim that the checker takes."""

from collections.abc import Sequence

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.context.facts import TERMS, outer_terms
from symreject.documents.judging.substitution import Form
from symreject.documents.meaning import algebra, vectors
from symreject.documents.meaning.notation import Notation
from symreject.formula.nodes import Integral
from symreject.formula.trees import all_of


def claim_of(
    form: Form, sign: str, assumptions: Sequence[sp.Basic], notation: Notation
) -> tuple[sp.Basic, list[sp.Basic]]:
    """The claim and its assumptions, with matrices written out if the checker needs their entries."""
    sides = sp.Tuple(form.left, form.right)
    variables = {str(v): v for derivative in sides.atoms(sp.Derivative) for v in derivative.variables}
    functions = {
        symbol: sp.Function(f"{symbol} as a function")(variables[notation.dependent[str(symbol)]])
        for symbol in (sides.atoms(sp.Symbol) if variables else ())
        if notation.dependent.get(str(symbol)) in variables and str(symbol) not in variables
    }
    left, right = (checkable(algebra.rewritten(side, functions.get)) for side in sides)
    if not vectors.needs_entries(left, right):
        return sp.Rel(left, right, sign, evaluate=False), list(assumptions)
    symmetric = {each.rhs.name for each in assumptions if isinstance(each, sp.Eq) and each.rhs.is_MatrixExpr}
    # A gradient treats the entries as free, which those of a symmetric matrix are not.
    if any(node.args[0].name in symmetric for node in (left.atoms(vectors.Gradient) | right.atoms(vectors.Gradient))):
        raise ValueError("the gradient by a symmetric matrix has two meanings")
    written_out = vectors.Entries(
        vectors.sizes(left, right), lambda name: notation.is_random(notation.given[name][1]), symmetric
    )
    left, right = written_out(left), written_out(right)
    pairs = zip(left, right, strict=True) if algebra.is_matrix(left) else [(left, right)]
    claim = all_of(*(sp.Rel(a, b, sign, evaluate=False) for a, b in pairs))
    return claim, [each for each in assumptions if not each.has(sp.MatrixSymbol, *written_out.counts)]


def with_sums_named(claim: sp.Basic) -> sp.Basic | None:
    """A more general and cheaper claim, with symbols for the sums, products and derivatives that both sides share."""
    if not isinstance(claim, sp.Eq) or algebra.is_matrix(claim.lhs):
        return None
    costly = (sp.Sum, sp.Product, sp.Derivative)
    left, right = ({term for term in outer_terms(side) if isinstance(term, costly)} for side in claim.args)
    if not left or left != right or claim.has(sp.oo, Integral):
        return None
    names = {term: sp.Symbol(f"sum {n}", real=True) for n, term in enumerate(sorted(left, key=sp.default_sort_key))}
    return algebra.rewritten(claim, lambda node: names.get(node, node) if isinstance(node, TERMS) else None)


def checkable(expr: sp.Basic) -> sp.Basic:
    """An expression in which functions take numbers only, and dy/dx is not 0 for want of an x in y."""

    def change(node: sp.Basic) -> sp.Basic | None:
        if isinstance(node, AppliedUndef) and any(map(algebra.is_matrix, node.args)):
            matrices = ", ".join(str(arg) for arg in node.args if algebra.is_matrix(arg))
            numbers = [checkable(arg) for arg in node.args if not algebra.is_matrix(arg)]
            return sp.Function(f"{node.name} at {matrices}")(*numbers or [0])
        if isinstance(node, vectors.Gradient) and node.args[1].has(AppliedUndef):
            raise ValueError("an unspecified function of a vector has no gradient here")
        if (
            isinstance(node, sp.Derivative)
            and not set(node.variables) & node.expr.free_symbols
            and not node.expr.has(sp.Indexed)
        ):
            names = {s: sp.Function(f"{s} as a function")(*node.variables[:1]) for s in node.expr.free_symbols}
            return sp.Derivative(checkable(node.expr).xreplace(names), *node.variable_count)
        return None

    return algebra.rewritten(expr, change)
