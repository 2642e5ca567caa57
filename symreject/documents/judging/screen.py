"""A quick look at one point, which spares the checker most of the guesses that are plainly false.

It decides nothing: a claim that it turns away is only not tried.
"""

import random
from collections.abc import Sequence

import sympy as sp
from flint import ctx, fmpq

from symreject.checker.instances import instances
from symreject.documents.meaning.algebra import REFUSALS
from symreject.documents.meaning.vectors import Entries
from symreject.formula.balls import Evaluator, NoValue, Unsupported
from symreject.formula.nodes import Integral
from symreject.formula.trees import conjuncts

_POINTS = 12


def plainly_false(claim: sp.Basic, assumptions: Sequence[sp.Basic]) -> bool:
    """Whether an equation, or one of several, fails at the first point found that meets the assumptions."""
    if claim.has(Integral, sp.Limit, sp.oo):
        return False
    try:
        case = next(instances(claim, tuple(assumptions)), None)
        return case is not None and _fails(_in_numbers(case.claim), list(map(_in_numbers, case.hypotheses)))
    except REFUSALS:
        return False


def _in_numbers(statement: sp.Basic) -> sp.Basic:
    """A statement with its derivatives and its products of explicit matrices worked out."""
    if statement.has(sp.ImmutableMatrix):
        statement = Entries({}, lambda _: False, ())(statement)
    return statement.replace(lambda node: isinstance(node, sp.Derivative | sp.Subs), lambda node: node.doit())


def _fails(claim: sp.Basic, hypotheses: Sequence[sp.Basic]) -> bool:
    symbols = sorted(sp.Tuple(claim, *hypotheses).free_symbols, key=sp.default_sort_key)
    whole = {call.args[0] for call in sp.Tuple(*hypotheses).atoms(sp.floor)}
    generator = random.Random(0)
    for attempt in range(_POINTS):
        values = {
            s: generator.randint(2, 9) * 97 if s in whole else generator.randint(9, 96 + 200 * (attempt % 2))
            for s in symbols
        }
        evaluator = Evaluator({symbol: fmpq(value, 97) for symbol, value in values.items()}, rigorous=False)
        try:
            with ctx.workprec(128):
                if all(map(evaluator.holds, hypotheses)):
                    sides = (map(evaluator.ball, each.args) for each in conjuncts(claim) if isinstance(each, sp.Eq))
                    return claim is sp.false or any(not left.overlaps(right) for left, right in sides)
        except Unsupported:
            return False
        except NoValue:
            continue
    return False
