"""Φ and its inverse, for the error functions that stand for them."""

from collections.abc import Sequence, Set
from functools import cache

import sympy as sp

from symreject.formula.special import Phi, PhiInv
from symreject.typesetting.arithmetic import plus, rebuilt, times

_ERROR_FUNCTIONS = (sp.erf, sp.erfc, sp.erfinv, sp.erfcinv)
_ROOT_TWO = sp.sqrt(2)
_TWO, _MINUS = sp.Integer(2), sp.S.NegativeOne


def hides_phi(heads: Set[type]) -> bool:
    """Whether error functions are among the heads. Beside Φ itself they stay, as that may be the point."""
    return not heads.isdisjoint(_ERROR_FUNCTIONS) and heads.isdisjoint((Phi, PhiInv))


def in_normal_terms(exprs: Sequence[sp.Basic]) -> list[sp.Basic]:
    """With Φ wherever that takes a √2 away."""

    @cache
    def visit(node: sp.Basic) -> sp.Basic:
        return _with_phi(rebuilt(node, visit)) if node.args else node

    return [*map(visit, exprs)]


def _with_phi(node: sp.Basic) -> sp.Basic:
    head = type(node)
    if head is sp.erf or head is sp.erfc:
        terms = [_times_root_two(term) for term in sp.Add.make_args(node.args[0])]
        if None not in terms and not (z := plus(terms)).has(_ROOT_TWO):
            if head is sp.erfc:
                return times(_TWO, Phi(times(_MINUS, z), evaluate=False))
            return plus([times(_TWO, Phi(z, evaluate=False)), _MINUS])
    elif head is sp.Mul:
        for place, factor in enumerate(node.args):
            if isinstance(factor, sp.erfinv | sp.erfcinv) and _ROOT_TWO in node.args:
                others = [*node.args[:place], *node.args[place + 1 :]]
                others.remove(_ROOT_TWO)
                return times(*others, _quantile(factor))
    return node


def _times_root_two(term: sp.Expr) -> sp.Expr | None:
    """None unless √2 is a factor of the term."""
    factors = list(sp.Mul.make_args(term))
    if _ROOT_TWO not in factors:
        return None
    factors.remove(_ROOT_TWO)
    return times(_TWO, *factors)


def _quantile(call: sp.erfinv | sp.erfcinv) -> sp.Expr:
    """√2 times the call."""
    half = times(sp.S.Half, call.args[0])
    if isinstance(call, sp.erfinv):
        return PhiInv(plus([half, sp.S.Half]), evaluate=False)
    return times(_MINUS, PhiInv(half, evaluate=False))
