"""Closed forms for the solutions of estimating equations. They are proposals, which the core puts to the equations."""

import sympy as sp

from symreject.checker.core.functional.cells import only_zeros, ordered
from symreject.checker.core.functional.prover import Prover
from symreject.checker.core.functional.terms import linear_system, monomials, shortest
from symreject.formula.trees import conjuncts, substitute


def explicit_solution(
    equations: list[sp.Expr], unknowns: tuple, region: sp.Basic, proves: Prover
) -> list[sp.Expr] | None:
    """The only solution, if the equations can be solved one at a time or are linear."""
    known: dict[sp.Symbol, sp.Expr] = {}
    for _ in unknowns:
        for equation in (substitute(equation, known) for equation in equations):
            left = [unknown for unknown in unknowns if unknown in equation.free_symbols]
            zeros = _zeros_inside(equation, left[0], region, unknowns, proves) if len(left) == 1 else []
            if len(zeros) == 1:
                known[left[0]] = zeros[0]
                break
    if len(known) == len(unknowns):
        return [known[unknown] for unknown in unknowns]
    linear = linear_system(equations, unknowns)
    if linear is None or ordered(determinant := linear[0].det("laplace"), "==", 0, proves):
        return None
    return [shortest(top) / shortest(determinant) for top in linear[0].adjugate("laplace") * linear[1]]


def _zeros_inside(
    equation: sp.Expr, unknown: sp.Symbol, region: sp.Basic, unknowns: tuple, proves: Prover
) -> list[sp.Expr]:
    powers = (term.as_coeff_exponent(unknown)[1] for term in monomials(equation, [unknown]))
    cleared = equation * unknown ** -min([0, *(power for power in powers if power.is_Integer)])
    own = [fact for fact in conjuncts(region) if fact.free_symbols & {*unknowns} == {unknown}]
    zeros = only_zeros(cleared, unknown, proves)
    return [zero for zero in zeros if not any(proves(substitute(fact.negated, {unknown: zero})) for fact in own)]
