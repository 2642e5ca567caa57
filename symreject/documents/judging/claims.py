"""A form of a step as a claim that the checker takes, and the checker's answer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.matrices import dotprodsimp

from symreject.checker.verdict import Verdict
from symreject.checker.verify import verify
from symreject.documents.context.facts import TERMS, family_of, outer_terms
from symreject.documents.judging.screen import idle, seems_true
from symreject.documents.judging.substitution import Form
from symreject.documents.judging.termwise import termwise
from symreject.documents.meaning import algebra, vectors
from symreject.documents.meaning.notation import Notation
from symreject.errors import InputError
from symreject.formula.expectation import Expectation, Moment, Random
from symreject.formula.nodes import Indicator, Integral
from symreject.formula.trees import all_of, conjuncts

#: What takes different branches in different ranges of its arguments.
BRANCHING = (sp.Min, sp.Max, sp.Piecewise, Indicator, sp.floor, sp.ceiling, sp.sign)


def glance(form: Form, sign: str, assumptions: Sequence[sp.Basic], notation: Notation) -> bool | None:
    """Whether a form seems to hold at one point. None if that cannot be told."""
    try:
        claim, kept = _claim_of(form, sign, assumptions, notation)
        inner = termwise(claim)
    except algebra.REFUSALS:
        return None
    return (inner and seems_true(inner[0], (*kept, *inner[1]))) or seems_true(claim, kept)


def involved(form: Form, assumptions: Sequence[sp.Basic], notation: Notation) -> frozenset[sp.Basic]:
    """The names on which the difference between the sides may depend. No fact about the others can remove it."""
    if sp.Tuple(form.left, form.right).has(*BRANCHING, sp.Abs):
        return form.names  # One point shows only one branch.
    try:
        claim, kept = _claim_of(form, "==", assumptions, notation)
    except algebra.REFUSALS:
        return form.names
    # A name that `_claim_of` has made a function of is no longer there to be moved.
    present = {str(name).partition("[")[0] for name in algebra.unknowns(claim)}
    still = idle(claim, kept, present & set(map(str, form.names)))
    return frozenset(name for name in form.names if str(name) not in still)


def ask(
    form: Form, sign: str, assumptions: Sequence[sp.Basic], notation: Notation, timeout: float, *, small: bool = False
) -> Verdict:
    """The checker's verdict on a form or, if `small`, on its case with short sums and vectors."""
    try:
        verdict = _verdict(*_claim_of(form, sign, assumptions, notation, small=small), timeout)
    except InputError as error:
        return Verdict("undecided", str(error))
    except algebra.REFUSALS as error:
        return Verdict("undecided", f"the checker has no way to state it ({error})")
    if verdict and small:
        return replace(verdict, status="supported", reason=f"it is proved for sums and vectors of {vectors.SIZE} terms")
    if verdict and vectors.needs_entries(form.left, form.right):
        return replace(verdict, status="supported", reason=f"it is proved for vectors of {vectors.SIZE} entries")
    return verdict


def _verdict(claim: sp.Basic, assumptions: tuple[sp.Basic, ...], timeout: float) -> Verdict:
    """The verdict on a claim, with the help of cheaper claims that imply it."""
    doubt = all(isinstance(each, sp.Eq) for each in conjuncts(claim)) and seems_true(claim, assumptions) is False
    check = partial(verify, timeout=timeout, suggest=False, doubt=doubt)
    if claim.is_Relational and claim.lhs.is_Rational and claim.rhs.is_Rational:
        return check(f"{claim.lhs} {claim.rel_op} {claim.rhs}")  # As SymPy objects they would collapse to a truth.
    outline = None if doubt else _with_sums_named(claim)
    if outline is not None and (verdict := check(outline, assumptions)):
        return verdict
    if (of_series := _of_series_of_moments(claim, assumptions, timeout)) is not None:
        return of_series
    if (inner := termwise(claim)) is None:
        return check(claim, assumptions)
    inside, ranged = inner[0], (*assumptions, *inner[1])
    agrees = seems_true(inside, ranged)
    if agrees and (part := check(inside, ranged)).status in ("proved", "supported"):
        whole = check(claim, assumptions, timeout=timeout / 4)
        return whole or replace(part, status="supported", reason="it holds term by term, under the integral or sum")
    whole = check(claim, assumptions)
    if whole.status == "undecided" and agrees is False and not seems_true(claim, assumptions):
        return part if (part := check(inside, ranged)).status == "refuted" else whole
    return whole


def _claim_of(
    form: Form, sign: str, assumptions: Sequence[sp.Basic], notation: Notation, *, small: bool = False
) -> tuple[sp.Basic, tuple[sp.Basic, ...]]:
    """The claim and its assumptions, with matrices written out if the checker needs their entries."""
    left, right = map(checkable, _with_dependents(sp.Tuple(form.left, form.right), notation))
    if not (small or vectors.needs_entries(left, right)):
        return sp.Rel(left, right, sign, evaluate=False), tuple(assumptions)
    symmetric = {each.rhs.name for each in assumptions if isinstance(each, sp.Eq) and each.rhs.is_MatrixExpr}
    # A gradient treats the entries as free, which those of a symmetric matrix are not.
    if any(str(node.args[0]) in symmetric for node in (left.atoms(vectors.Gradient) | right.atoms(vectors.Gradient))):
        raise ValueError("the gradient by a symmetric matrix has two meanings")
    counts = vectors.sizes(left, right) | (vectors.lengths(left, right) if small else {})
    written_out = vectors.Entries(counts, lambda name: notation.is_random(notation.given[name].name), symmetric)
    with dotprodsimp(False):  # SymPy would simplify each determinant, which can take minutes.
        left, right = written_out(left), written_out(right)
    pairs = zip(left, right, strict=True) if algebra.is_matrix(left) else [(left, right)]
    claim = all_of(*(sp.Rel(a, b, sign, evaluate=False) for a, b in pairs))
    return claim, tuple(each for each in assumptions if not each.has(sp.MatrixSymbol, *written_out.counts))


def _with_sums_named(claim: sp.Basic) -> sp.Basic | None:
    """A more general and cheaper claim, with symbols for the sums, products and derivatives that both sides share."""
    if not isinstance(claim, sp.Eq) or algebra.is_matrix(claim.lhs):
        return None
    costly = (sp.Sum, sp.Product, sp.Derivative)
    left, right = ({term for term in outer_terms(side) if isinstance(term, costly)} for side in claim.args)
    if not left or left != right or claim.has(sp.oo, Integral):
        return None
    names = {term: sp.Symbol(f"sum {n}", real=True) for n, term in enumerate(sorted(left, key=sp.default_sort_key))}
    return algebra.rewritten(claim, lambda node: names.get(node, node) if isinstance(node, TERMS) else None)


def _of_series_of_moments(claim: sp.Basic, assumptions: tuple[sp.Basic, ...], timeout: float) -> Verdict | None:
    """The checker cannot evaluate such a series, but it can where the random variables have one value each."""
    if not any(each.has(sp.oo) and each.has(Moment) for each in claim.atoms(sp.Sum)):
        return None
    if any(each.has(Random) for each in (*assumptions, *claim.atoms(sp.Indexed))):
        return None
    verdict = verify(_at_a_point_mass(claim), assumptions, timeout=timeout, suggest=False)
    if verdict.status in ("proved", "supported") and seems_true(claim, assumptions):
        return Verdict("supported", "it holds for a variable with one value, and for the other law that was tried")
    return verdict if verdict.status == "refuted" else None


def _at_a_point_mass(claim: sp.Basic) -> sp.Basic:
    """The special case in which each random variable has only one value."""

    def change(node: sp.Basic) -> sp.Basic | None:
        if isinstance(node, Moment):
            return _at_a_point_mass(node.args[0]) if isinstance(node, Expectation) else sp.S.Zero
        return sp.Symbol(node.name, real=True) if isinstance(node, Random) else None

    return algebra.rewritten(claim, change)


def _with_dependents(sides: sp.Tuple, notation: Notation) -> sp.Tuple:
    """The sides with a function for each name that the section differentiates, as the y of dy/dx."""
    variables = sorted(
        {v for derivative in sides.atoms(sp.Derivative) for v in algebra.differentiated_by(derivative)}, key=str
    )

    def change(node: sp.Basic) -> sp.Basic | None:
        if not isinstance(node, sp.Symbol | sp.Indexed):
            return None
        indices = node.indices if isinstance(node, sp.Indexed) else ()
        text = str(node.base if indices else node)
        if text not in notation.given or notation.family(notation.given[text].name)[0] not in notation.dependent:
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
        if isinstance(node, sp.Derivative) and not node.expr.has(*map(family_of, algebra.differentiated_by(node))):
            unknown = sp.Function(f"{node.expr} as a function")(*dict.fromkeys(algebra.differentiated_by(node)))
            return None if node.expr.is_number else sp.Derivative(unknown, *node.variable_count)
        return None

    return algebra.rewritten(expr, change)
