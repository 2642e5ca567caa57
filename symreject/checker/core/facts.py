"""True statements about the terms of a problem, which is all that z3 is told about them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import sympy as sp

from symreject.formula.domains import domain
from symreject.formula.pieces import BRANCHING, exclusive_branches
from symreject.formula.records import RECORDS, same_sign
from symreject.formula.special import Phi, PhiInv
from symreject.formula.trees import all_of, any_of, negation, relation


def _guarded(guards: Iterable[sp.Basic], fact: sp.Basic) -> sp.Basic:
    return any_of(*map(negation, guards), fact)


@lru_cache(maxsize=4096)
def facts_of(call: sp.Expr) -> tuple[sp.Basic, ...]:
    """Each holds everywhere, whatever value the call is given outside its domain."""
    if isinstance(call, sp.floor):
        facts = [relation(call, "<=", call.args[0]), relation(call.args[0], "<", call + 1)]
    elif isinstance(call, BRANCHING):
        facts = [_guarded([when], relation(call, "==", value)) for value, when in exclusive_branches(call)]
    else:
        facts = list(RECORDS[call.func].facts(call, *call.args))
    return (_guarded(domain(call), all_of(*facts)),)


def _graph_points(call: sp.Expr) -> Iterator[tuple[type, tuple[sp.Expr, ...], sp.Expr]]:
    """The points (function, arguments, value) that a call puts on the graphs of monotone functions."""
    if isinstance(call, sp.log | PhiInv):
        yield sp.exp if isinstance(call, sp.log) else Phi, (call,), call.args[0]
    elif call.func in RECORDS and RECORDS[call.func].monotone:
        yield call.func, call.args, call


def _gamma_ratio(low: sp.Expr, high: sp.Expr) -> Iterator[sp.Basic]:
    if isinstance(low, sp.gamma) and isinstance(high, sp.gamma):
        x, s = low.args[0], high.args[0] - low.args[0]
        if s.is_Rational and 0 < s < 1:
            bounds = relation(x * (x + s) ** (s - 1) * low, "<", high), relation(high, "<", x**s * low)
            yield _guarded([relation(x, ">")], all_of(*bounds))


@lru_cache(maxsize=8192)
def facts_of_pair(first: sp.Expr, second: sp.Expr) -> tuple[sp.Basic, ...]:
    """Monotonicity between two calls, and Wendel's bounds on a ratio of gamma functions."""
    found = [fact for pair in ((first, second), (second, first)) for fact in _gamma_ratio(*pair)]
    for head, (*fixed, x), y in _graph_points(first):
        for other, (*other_fixed, u), v in _graph_points(second):
            if head is other:
                guards = [*domain(first), *domain(second), *map(relation, fixed, ["=="] * len(fixed), other_fixed)]
                found.append(_guarded(guards, same_sign(RECORDS[head].monotone * (x - u), y - v)))
                if head is Phi:
                    found.append(_guarded(guards, same_sign(x + u, y + v - 1)))
    return tuple(found)
