"""Formulas in fewer kinds of node."""

from collections.abc import Callable

import sympy as sp

from symreject.formula.nodes import Indicator, Integral, OverInterval, Root
from symreject.formula.populations import Total
from symreject.formula.rare import IN_COMMON_TERMS
from symreject.formula.special import BetaI, GammaP, GammaQ, Phi, PhiInv, logit
from symreject.formula.trees import all_of, any_of, build, relation, scope_of, substitute, subterms, transform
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


def is_complement(expr: sp.Basic) -> bool:
    """Whether it is a number less a sum that ends at a variable, as a tail probability often is."""
    if not (expr.is_Add and len(expr.args) == 2 and expr.args[0].is_Rational):
        return False
    weight, head = expr.args[1].as_coeff_Mul()
    scope = scope_of(head) if isinstance(head, Summation | sp.Sum) and weight * expr.args[0] < 0 else None
    return bool(scope and scope.outside[1].free_symbols and not has_loops(scope.inside))


def outermost_loops(*exprs: sp.Basic, also: Callable[[sp.Basic], bool] = lambda _: False) -> list[sp.Basic]:
    """The roots, integrals and sums that are within no other; and likewise any parts that pass a test."""

    def is_loop(part: sp.Basic) -> bool:
        return bool(scope_of(part)) or also(part)

    return [*filter(is_loop, subterms(*exprs, closed=is_loop))]


def has_loops(expr: sp.Basic) -> bool:
    """Whether a root, an integral or a sum is part of it."""
    return any(map(scope_of, subterms(expr)))


def prepared(expr: sp.Basic) -> sp.Basic:
    """The same value, in the nodes that the search and the loops know."""
    return transform(expr, lambda part: _other_tail(_plain_function(_from_singular_ends(_plain_binder(part)))))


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


def _from_singular_ends(expr: sp.Basic) -> sp.Basic:
    """An integral in the distance from each end at which it may be infinite, since doubles come closest to 0."""
    if not isinstance(expr, Integral):
        return expr
    (y,), body, (lower, upper), _ = expr.scope
    powers = (part for part in subterms(body) if part.func is sp.log or (part.is_Pow and not part.exp.is_nonnegative))
    bases = [part.args[0] for part in powers if y in part.args[0].free_symbols and part.args[0].is_polynomial(y)]

    def vanishing(end: sp.Expr) -> list[sp.Expr]:
        return [] if end.is_infinite or end == 0 else [b for b in bases if sp.expand(substitute(b, {y: end})) == 0]

    def outwards(end: sp.Expr, other: sp.Expr, sign: int) -> sp.Expr:
        """From one end to the middle, or all the way if the other is infinite."""
        start, w = end if vanishing(end) else sp.S.Zero, sp.Dummy("distance", real=True)
        moved = {base: sp.factor(substitute(base, {y: start + sign * w})) for base in vanishing(end)}
        stop = other if other.is_infinite else (end + other) / 2
        return Integral(
            substitute(body, {**moved, y: start + sign * w}), w, sign * (end - start), sign * (stop - start)
        )

    if not (vanishing(lower) or vanishing(upper)):
        return expr
    halves = (lower, upper, 1), (upper, lower, -1)
    return sp.Add(*(outwards(*half) for half in halves if not half[0].is_infinite))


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
