"""A form of a step as a claim that the checker takes."""

from collections.abc import Sequence

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.context.facts import TERMS, family_of, outer_terms
from symreject.documents.judging.substitution import Form
from symreject.documents.meaning import algebra, vectors
from symreject.documents.meaning.notation import Notation
from symreject.formula.nodes import Integral
from symreject.formula.trees import all_of


def claim_of(
    form: Form, sign: str, assumptions: Sequence[sp.Basic], notation: Notation
) -> tuple[sp.Basic, list[sp.Basic]]:
    """The claim and its assumptions, with matrices written out if the checker needs their entries."""
    left, right = map(checkable, _with_dependents(sp.Tuple(form.left, form.right), notation))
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


def _with_dependents(sides: sp.Tuple, notation: Notation) -> sp.Tuple:
    """The sides with a function for each name that the section differentiates, as the y of dy/dx."""
    variables = sorted({v for derivative in sides.atoms(sp.Derivative) for v in derivative.variables}, key=str)

    def change(node: sp.Basic) -> sp.Basic | None:
        if not isinstance(node, sp.Symbol | sp.Indexed):
            return None
        indices = node.indices if isinstance(node, sp.Indexed) else ()
        text = str(node.base if indices else node)
        if text not in notation.given or notation.family(notation.given[text][1])[0] not in notation.dependent:
            return node
        if variables == [node]:
            return node
        if node in variables:
            raise ValueError(f"{text} is both a variable and a function")
        return sp.Function(f"{text} as a function")(*indices, *variables)

    return algebra.rewritten(sides, change) if variables else sides


def checkable(expr: sp.Basic) -> sp.Basic:
    """An expression in which functions take numbers only, and no derivative is 0 for want of its variable."""

    def change(node: sp.Basic) -> sp.Basic | None:
        if isinstance(node, AppliedUndef) and any(map(algebra.is_matrix, node.args)):
            matrices = ", ".join(str(arg) for arg in node.args if algebra.is_matrix(arg))
            numbers = [checkable(arg) for arg in node.args if not algebra.is_matrix(arg)]
            return sp.Function(f"{node.name} at {matrices}")(*numbers or [0])
        if isinstance(node, vectors.Gradient) and (
            node.args[1].has(AppliedUndef) or not node.args[1].has(node.args[0])
        ):
            raise ValueError("the gradient is of an unspecified function")
        if isinstance(node, sp.Derivative) and not node.expr.has(*map(family_of, node.variables)):
            unknown = sp.Function(f"{node.expr} as a function")(*dict.fromkeys(node.variables))
            return None if node.expr.is_number else sp.Derivative(unknown, *node.variable_count)
        return None

    return algebra.rewritten(expr, change)
