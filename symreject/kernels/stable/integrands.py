"""What an integrand shows of where it may jump, kink or peak."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from symreject.formula.nodes import Integral
from symreject.formula.slopes import slope
from symreject.formula.special import phi
from symreject.formula.trees import substitute, subterms
from symreject.kernels.lowering import size_of
from symreject.kernels.stable.preparing import has_loops, outermost_loops

_MOST_PEAKS, _LONGEST_SLOPE = 6, 80


class Landmarks(NamedTuple):
    """The points that algebra finds, and the expressions whose changes of sign must be searched for."""

    cuts: list[sp.Expr]
    switches: list[sp.Expr]
    # Slopes of the logarithms of densities.
    peaks: list[sp.Expr]


def landmarks(body: sp.Expr, variable: sp.Symbol, known: set[sp.Symbol]) -> Landmarks:
    """Those of an integrand, in terms of the `known` symbols."""

    def moves(expr: sp.Basic) -> bool:
        return isinstance(expr, sp.Expr) and variable in expr.free_symbols and expr.free_symbols <= {variable, *known}

    switches = list(dict.fromkeys(filter(moves, _switches(body))))
    peaks = list(dict.fromkeys(filter(moves, _log_slopes(body, variable))))[:_MOST_PEAKS]
    outer = (part for part in subterms(body) if part.is_Mul or part.is_Pow or part.is_Function)
    inner = [arg for part in outer for arg in part.args if moves(arg)]
    zeros = {expr: _zeros(expr, variable) for expr in (*switches, *inner)}
    zeros |= {peak: _zeros(peak.as_numer_denom()[0], variable) for peak in peaks}
    cuts = dict.fromkeys(sp.factor_terms(zero) for found in zeros.values() for zero in found or ())
    return Landmarks(
        [cut for cut in cuts if cut != 0 and not cut.has(sp.I)],
        *([expr for expr in exprs if zeros[expr] is None] for exprs in (switches, peaks)),
    )


def levels(body: sp.Expr, variable: sp.Symbol, known: set[sp.Symbol]) -> Iterator[tuple[Integral, sp.Expr]]:
    """Each inner integral that compares some g with the variable, and g. The body has kinks at its extreme values."""
    for inner in (part for part in outermost_loops(body) if isinstance(part, Integral)):
        if set().union(*(end.free_symbols for end in inner.args[2:])) <= known:
            for switch in _switches(inner.args[0]):
                level = variable - switch * (sign := slope(switch, variable))
                if sign in (1, -1) and level.free_symbols - known == {inner.variable}:
                    yield inner, level


def _zeros(expr: sp.Expr, variable: sp.Symbol) -> list[sp.Expr] | None:
    """Those of a linear or quadratic expression, with the vertex; None for any other."""
    if not expr.is_polynomial(variable):
        return None
    rise = expr.diff(variable)
    a, b, c = rise.diff(variable) / 2, *(substitute(e, {variable: 0}) for e in (rise, expr))
    if variable in a.free_symbols:
        return None
    if a == 0:
        return [-c / b] if b != 0 else []
    return [(-b + sign * sp.sqrt(b**2 - 4 * a * c)) / (2 * a) for sign in (-1, 0, 1)]


def _switches(body: sp.Expr) -> Iterator[sp.Expr]:
    for part in subterms(body):
        if isinstance(part, Relational):
            yield part.lhs - part.rhs
        elif isinstance(part, sp.Max | sp.Min):
            yield from (a - b for a, b in combinations(part.args, 2))
        elif isinstance(part, sp.Abs | sp.sign | sp.Heaviside):
            yield part.args[0]


def _log_slopes(body: sp.Expr, variable: sp.Symbol) -> Iterator[sp.Expr]:
    """For each product of exponentials and powers, the slope of its logarithm, which does not underflow as it does."""

    def logarithm(factor: sp.Expr) -> sp.Expr:
        base, exponent = factor.as_base_exp()
        if base.func is phi:
            return -exponent * base.args[0] ** 2 / 2
        is_steep = not exponent.is_Rational or abs(exponent) > 20
        return exponent * sp.log(base) if is_steep else sp.S.Zero

    parts = [*subterms(body, closed=lambda part: not (part.is_Add or part.is_Mul or part.is_Pow))]
    factors = {factor for part in parts if part.is_Mul for factor in part.args}
    for part in (part for part in parts if part.is_Mul or part not in factors):
        log = sp.Add(*(logarithm(f) for f in sp.Mul.make_args(part) if variable in f.free_symbols))
        if size_of(log) < _LONGEST_SLOPE and not has_loops(log):
            yield slope(log, variable)
