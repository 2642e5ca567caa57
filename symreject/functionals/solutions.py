"""Closed forms for the solutions of estimating equations. They are proposals, which the core checks."""

import sympy as sp
from flint import ctx

from symreject.checker.core.functional.cells import only_zeros, ordered
from symreject.checker.core.functional.prover import Prover
from symreject.checker.core.functional.terms import linear_system, monomials, shortest
from symreject.checker.core.smoothness import is_abstract
from symreject.formula.balls import Evaluator, NoValue, as_rational, exact
from symreject.formula.estimates import surely
from symreject.formula.populations import Population
from symreject.formula.trees import conjuncts, substitute, subterms

# Parameters are told apart at values that are unlike one another and unlike any constant of a formula.
_STARTS, _STEP = (sp.Rational(2311, 1009), sp.Rational(233, 1009), sp.Rational(7309, 1009)), sp.Rational(107, 1013)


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


def matching_parameters(nodes: tuple, law: Population, hypotheses: tuple[sp.Basic, ...]) -> list[sp.Expr] | None:
    """The constants of the law, or short fractions, that the solutions equal at one value of the symbols."""
    symbols = sorted(sp.Tuple(*nodes, law).free_symbols, key=sp.default_sort_key)
    given = [fact for fact in hypotheses if fact.free_symbols <= {*symbols}]
    points = (
        {s: exact(7 + 4 * i if s.is_integer else start + _STEP * i) for i, s in enumerate(symbols)} for start in _STARTS
    )
    constants = [part for part in subterms(law) if isinstance(part, sp.Expr) and not part.has(sp.Dummy, sp.oo, -sp.oo)]
    with ctx.workprec(128):
        evaluators = (Evaluator(point, rigorous=False) for point in points)
        there = next((each for each in evaluators if all(surely(each, fact) for fact in given)), None)
        if there is None or is_abstract(sp.Tuple(*nodes)):
            return None
        found = []
        for node in nodes:
            try:
                value = there.ball(node)
                guesses = [
                    as_rational(value).limit_denominator(1000),
                    *(c**n for n in (1, -1, 2) for c in constants if c != 0),
                ]
                found += [next(g for g in guesses if abs(there.ball(g) - value) < 1e-20 * (1 + abs(value)))]
            except (NoValue, StopIteration):
                return None
    return found


def _zeros_inside(
    equation: sp.Expr, unknown: sp.Symbol, region: sp.Basic, unknowns: tuple, proves: Prover
) -> list[sp.Expr]:
    powers = (term.as_coeff_exponent(unknown)[1] for term in monomials(equation, [unknown]))
    cleared = equation * unknown ** -min([0, *(power for power in powers if power.is_Integer)])
    own = [fact for fact in conjuncts(region) if fact.free_symbols & {*unknowns} == {unknown}]
    zeros = only_zeros(cleared, unknown, proves)
    return [zero for zero in zeros if not any(proves(substitute(fact.negated, {unknown: zero})) for fact in own)]
