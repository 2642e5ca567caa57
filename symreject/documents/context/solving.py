"""Solving an equation for one of its terms."""

from functools import lru_cache

import sympy as sp

from symreject.documents.context.facts import TERMS, Origin, Solved
from symreject.documents.meaning.algebra import REFUSALS, is_matrix, rewritten, unknowns
from symreject.formula.special import Phi, PhiInv
from symreject.formula.trees import subterms

_INVERSES = {sp.exp: sp.log, sp.erf: sp.erfinv, Phi: PhiInv, sp.tanh: sp.atanh, sp.sinh: sp.asinh}
_INVERSES |= {inverse: function for function, inverse in _INVERSES.items()}


def solved(left: sp.Basic, right: sp.Basic, term: sp.Basic, origin: Origin) -> Solved | None:
    """The one value that `left = right` allows a term, where the equation is linear in it or can be undone."""
    value, divisor = _solution(left, right, term) or (None, None)
    return None if value is None else Solved(term, value, origin, divisor=divisor)


@lru_cache(maxsize=2048)
def _solution(left: sp.Basic, right: sp.Basic, term: sp.Basic) -> tuple[sp.Basic | None, sp.Basic] | None:
    if is_matrix(left) or is_matrix(term):
        return (_solved_matrix(left - right, term), sp.S.One) if is_matrix(left) else None
    unknown = sp.Dummy(real=True)
    difference = rewritten(
        left - right, lambda node: unknown if node == term else node if isinstance(node, TERMS) else None
    )
    if isinstance(term, sp.Symbol) and term in unknowns(difference):
        return None
    # A product is 0 if any factor is. Only a single name, such as n, is taken to be the one that is not.
    factors = [
        f for f in sp.Mul.make_args(difference.as_numer_denom()[0] if difference.is_Mul else sp.S.One) if f.free_symbols
    ]
    others = [factor for factor in factors if not factor.has(unknown)]
    if any(factor.is_Add for factor in others) or (others and any(f.as_base_exp()[0] == unknown for f in factors)):
        return None
    try:
        value = _undone(difference, sp.S.Zero, unknown)
    except REFUSALS:
        return None
    slopes = [part.as_independent(unknown, as_Add=False) for part in sp.Add.make_args(difference) if part.has(unknown)]
    divisor = sp.Add(*(slope for slope, _ in slopes)) if len({rest for _, rest in slopes}) == 1 else sp.S.One
    return None if value == 0 and difference.is_Add else (value, divisor)


def _undone(expr: sp.Basic, value: sp.Basic, unknown: sp.Symbol) -> sp.Basic | None:
    """The solution of `expr = value`."""
    if expr == unknown:
        return None if value.has(sp.nan, sp.zoo) else value
    holders = [arg for arg in expr.args if arg.has(unknown)]
    if len(holders) != 1:
        return _linear(expr - value, unknown)
    (inner,) = holders
    if isinstance(expr, sp.Add | sp.Mul):
        rest = expr.func(*(arg for arg in expr.args if arg != inner))
        return _undone(inner, value - rest if expr.is_Add else value / rest, unknown)
    if isinstance(expr, sp.Pow) and inner == expr.exp:
        return _undone(inner, sp.log(value) / sp.log(expr.base), unknown)
    if isinstance(expr, sp.Pow) and (expr.exp == -1 or not expr.exp.is_integer):
        return _undone(inner, value ** (1 / expr.exp), unknown)
    return _undone(inner, _INVERSES[expr.func](value), unknown) if expr.func in _INVERSES else None


def _linear(expr: sp.Basic, unknown: sp.Symbol) -> sp.Basic | None:
    if not expr.has(unknown) or sum(1 for _ in subterms(expr)) > 150:
        return None
    # An unknown that is only ever inside one function, as in exp(u)/(1 + exp(u)), is found through it.
    inner = {n for n in subterms(expr) if isinstance(n, sp.Function) and n.has(unknown)}
    if inner:
        through = sp.Dummy(real=True)
        simpler = expr.xreplace(dict.fromkeys(inner, through))
        value = None if len(inner) > 1 or simpler.has(unknown) else _linear(simpler, through)
        return None if value is None else _undone(inner.pop(), value, unknown)
    above = expr.as_numer_denom()[0]
    slope = above.diff(unknown)
    if slope == 0 or slope.has(unknown):
        return None
    return -above.xreplace({unknown: sp.S.Zero}) / slope


def _solved_matrix(difference: sp.Basic, term: sp.Basic) -> sp.Basic | None:
    """The solution of A U + B = 0 for U, where A is square."""
    if not isinstance(term, sp.MatrixSymbol):
        return None
    zero = sp.ZeroMatrix(*term.shape)
    slopes, rest = [], sp.ZeroMatrix(*difference.shape)
    expanded = difference.expand()
    for part in expanded.args if isinstance(expanded, sp.MatAdd) else (expanded,):
        *front, last = part.args if isinstance(part, sp.MatMul) else (part,)
        if not part.has(term):
            rest += part
        elif last != term or any(factor.has(term) for factor in front) or difference.shape != zero.shape:
            return None
        else:
            slopes.append(sp.MatMul(*front, sp.Identity(term.rows)).doit(deep=False))
    return -sp.Inverse(sum(slopes[1:], slopes[0])) * rest if slopes else None
