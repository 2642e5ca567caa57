"""Formulas in fewer kinds of node, and what an integrand shows of where it changes."""

from collections.abc import Callable, Iterator
from itertools import combinations

import sympy as sp
from sympy.core.relational import Relational

from symreject.formula.nodes import Indicator, Integral, OverInterval, Root
from symreject.formula.populations import Total
from symreject.formula.rare import IN_COMMON_TERMS
from symreject.formula.special import BetaI, GammaP, GammaQ, Phi, PhiInv, logit
from symreject.formula.trees import all_of, any_of, build, relation, substitute, subterms, transform
from symreject.kernels.lowering import OPERATIONS, meaning
from symreject.laws.events import IntegralWhere, ListedWhere, RocOfCounts, SumWhere

_COMPLEMENTS: dict[type, Callable[..., sp.Expr]] = {
    Phi: lambda z: Phi(-z),
    GammaP: GammaQ,
    GammaQ: GammaP,
    BetaI: lambda a, b, x: BetaI(b, a, 1 - x),
    sp.erf: sp.erfc,
}
# Slopes within this factor of each other may differ by rounding alone.
_TIE = 1 + sp.Rational(1, 10**11)


class Summation(OverInterval):
    """A sum. SymPy's own rearranges the cases in its terms, and fails on some."""


def prepared(expr: sp.Basic) -> sp.Basic:
    """The same value, in the nodes that the search and the loops know."""
    return transform(expr, lambda part: _other_tail(_plain_function(_plain_binder(part))))


def _plain_binder(expr: sp.Basic) -> sp.Basic:
    if isinstance(expr, Total):
        return expr.as_sum
    if isinstance(expr, ListedWhere):
        return sp.Add(*(build(sp.Piecewise, term, (sp.S.Zero, sp.true)) for term in expr.terms()))
    if isinstance(expr, IntegralWhere | SumWhere):
        body = expr.parts[0] * Indicator(expr.parts[1])
        return Integral(body, *expr.args[1:]) if isinstance(expr, IntegralWhere) else Summation(body, *expr.args[1:])
    if isinstance(expr, RocOfCounts):
        return _roc_by_sums(expr)
    if isinstance(expr, sp.Derivative | sp.Subs) and (done := expr.doit(deep=False)).func is not expr.func:
        return prepared(done)
    return expr


def _roc_by_sums(roc: RocOfCounts) -> sp.Expr:
    """Each outcome is an edge of the curve, and starts after those that are steeper, or as steep and earlier."""
    k, j, first = roc.variable, sp.Dummy("j", integer=True), roc.args[4]
    rise, run = roc.parts
    ahead, behind = substitute(rise, {k: j}) * run, rise * substitute(run, {k: j})
    tied = all_of(relation(ahead * _TIE, ">=", behind), relation(j, "<", k))
    earlier = any_of(relation(ahead, ">", behind * _TIE), tied)
    room = roc.rate - Summation(substitute(run, {k: j}) * Indicator(earlier), j, first, sp.oo)
    whole, part = (room - run / 2, room**2 / (2 * run)) if roc.order else (sp.S.One, room / run)
    cases = (whole, relation(room, ">=", run)), (part, relation(room, ">")), (sp.S.Zero, sp.true)
    return Summation(rise * build(sp.Piecewise, *cases), k, first, sp.oo)


def _plain_function(expr: sp.Basic) -> sp.Basic:
    if expr.func in IN_COMMON_TERMS and expr.func not in OPERATIONS:
        return prepared(IN_COMMON_TERMS[expr.func](*expr.args))
    if expr.func in (sp.factorial, sp.beta, sp.lowergamma, sp.erfcinv, logit):
        return meaning(expr)
    if expr.func is PhiInv and expr.args[0].func is Phi:
        return expr.args[0].args[0]
    if expr.func is sp.uppergamma:
        return sp.gamma(expr.args[0]) * GammaQ(*expr.args)
    if expr.func is sp.LambertW:
        w, upper_branch = sp.Dummy("w", real=True), expr.args[1:] in ((), (0,))
        return Root(w * sp.exp(w) - expr.args[0], w, *((-1, sp.oo) if upper_branch else (-sp.oo, -1)))
    if expr.func is sp.binomial and expr.args[1].is_Integer and 0 <= expr.args[1] <= 12:
        return sp.Mul(*((expr.args[0] - i) / (i + 1) for i in range(expr.args[1])))
    return expr


def _other_tail(expr: sp.Basic) -> sp.Basic:
    """c - c F as c times the other tail of the distribution function F."""
    for term in expr.args if expr.is_Add else ():
        for factor in sp.Mul.make_args(term):
            if factor.func in _COMPLEMENTS and (weight := -term / factor) in expr.args:
                return _other_tail(expr - term - weight + weight * _COMPLEMENTS[factor.func](*factor.args))
    return expr


def _zeros(expr: sp.Expr, variable: sp.Symbol) -> list[sp.Expr] | None:
    """Those of a linear or quadratic expression, with the vertex; None for any other."""
    if not expr.is_polynomial(variable):
        return None
    slope = expr.diff(variable)
    a, b, c = slope.diff(variable) / 2, *(substitute(e, {variable: 0}) for e in (slope, expr))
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


def cuts_and_switches(body: sp.Expr, variable: sp.Symbol, known: set[sp.Symbol]) -> tuple[list[sp.Expr], list[sp.Expr]]:
    """Where an integrand may jump, kink or peak: the points that algebra finds, and what must be scanned for more."""

    def moves(expr: sp.Basic) -> bool:
        return isinstance(expr, sp.Expr) and variable in expr.free_symbols and expr.free_symbols <= {variable, *known}

    switches = list(dict.fromkeys(filter(moves, _switches(body))))
    inner = [arg for part in subterms(body) if part.is_Pow or part.is_Function for arg in part.args if moves(arg)]
    zeros = {expr: _zeros(expr, variable) for expr in (*switches, *inner)}
    cuts = dict.fromkeys(sp.factor_terms(zero) for found in zeros.values() for zero in found or ())
    return [cut for cut in cuts if cut != 0 and not cut.has(sp.I)], [s for s in switches if zeros[s] is None]
