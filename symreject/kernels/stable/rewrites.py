"""The rewritings that the search tries. Each takes an expression and its best form so far, and offers others."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product

import sympy as sp

from symreject.formula.pieces import branches
from symreject.formula.special import BetaI, GammaP, GammaQ, Phi, PhiInv, phi
from symreject.formula.trees import build, substitute, subterms
from symreject.kernels.graph import Node, call, every, fallback, patch, select
from symreject.kernels.lowering import is_algebraic, meaning
from symreject.kernels.special import log_near_one
from symreject.kernels.stable import limits
from symreject.kernels.stable.algebra import Options
from symreject.kernels.stable.exponents import Exponents
from symreject.kernels.stable.identities import (
    by_angles,
    by_factors,
    by_poles,
    by_recurrence,
    by_reflection,
    by_tangents,
)
from symreject.kernels.stable.measuring import Measuring
from symreject.kernels.stable.near_limits import by_limits, by_series
from symreject.kernels.stable.polynomials import TooLarge
from symreject.kernels.stable.scaling import Scaling

Rewrite = Callable[[Measuring, sp.Expr, Node], Iterator[Node]]
_GAMMAS = (sp.gamma, sp.loggamma, sp.binomial, GammaP, GammaQ, BetaI)
_TAILS = (Phi, sp.erf, sp.erfc, *_GAMMAS)
_MOST_CASES = 16


def _scaled(
    search: Measuring, expr: sp.Expr, options: Options, forms: Callable[[Scaling], Iterable[Node]], otherwise: Node
) -> list[Node]:
    """Forms of the expression as a product of sums of exponentials, each used only where it applies."""
    algebra, found = search.algebra(options), []
    has_logs = expr.has(sp.log, *_GAMMAS) or any(not power.exp.is_Integer for power in expr.atoms(sp.Pow))
    # Large gammas cancel most at the mode of a law, which a sample would miss, so they are always paired.
    for paired in {expr.has(*_GAMMAS), has_logs}:
        with suppress(TooLarge):
            scaling = Scaling(algebra.product(expr), Exponents(algebra, paired))
            for node in forms(scaling):
                found.append(fallback(scaling.needs(), node, otherwise))
    return found


def _usual(search: Measuring, expr: sp.Expr, options: Options, otherwise: Node) -> list[Node]:
    if expr.func is sp.log:
        return _scaled(search, expr.args[0], options, Scaling.logarithms, otherwise)
    return _scaled(search, expr, options, Scaling.values, otherwise)


def signs(search: Measuring, expr: sp.Expr) -> Iterator[Node]:
    """Forms that have the sign of the expression, if not its size."""
    yield (value := search.node(expr))
    for deep in (False, True):
        yield from _scaled(search, expr, Options(deep), lambda scaling: [scaling.mantissa()], value)


def by_cases(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """Inside each case of a piecewise part, the other rewritings can see what cancels."""
    parts = [p for p in subterms(*expr.args) if isinstance(p, sp.Piecewise | sp.Max | sp.Min | sp.Abs)]
    parts = [p for p in parts if p.func is not sp.Abs or not is_algebraic(p.args[0])]
    if parts and math.prod(len(branches(part)) for part in parts[:_MOST_CASES]) <= _MOST_CASES:
        cases = [(substitute(expr, {parts[0]: value}), test) for value, test in branches(parts[0])]
        yield search.node(build(sp.Piecewise, *cases))


def by_function(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """log1p; a quantile, or the density there, from the nearer tail; an inverse function by its definition."""
    if expr.func is sp.log and expr.args[0].as_coeff_Add()[0] == 1:
        yield call("log1p", search.node(expr.args[0] - 1))
    if expr.func is PhiInv:
        (level,) = expr.args
        upper = search.node(level) > 0.5
        smaller = call("PhiInv", select(upper, search.node(1 - level), search.node(level)))
        yield (mirrored := select(upper, -smaller, smaller))
        centred = search.node(2 * level - 1)
        yield patch(~(abs(centred) < 1 / 16), mirrored, math.sqrt(2) * call("erfinv", centred))
    if expr.func is phi and (z := expr.args[0]).func is PhiInv:
        tail = call("min", search.node(z.args[0]), search.node(1 - z.args[0]))
        density = tail * (1 / math.sqrt(2 * math.pi)) / call("scaled_tail", abs(search.node(z)))
        yield fallback(tail > 0, density, best)
    if expr.func in (sp.erfinv, sp.atanh, sp.acosh):
        yield search.node(meaning(expr))


def by_exponentials(search: Measuring, expr: sp.Expr, best: Node, *, deep: bool) -> Iterator[Node]:
    """Exponents and the limits of distribution functions cancel exactly, and sums are scaled by their largest term."""
    found = [n for scaled in {True, not expr.has(*_TAILS)} for n in _usual(search, expr, Options(deep, scaled), best)]
    yield from found
    parts = [part.base if part.is_Pow and part.exp.is_Integer else part for part in expr.args]
    if sizes := [abs(search.node(part)) for part in parts if not is_algebraic(part)]:
        # The form so far, except where its parts are far out in their tails.
        partial_forms = [node for node in found if not search.is_no_worse(expr, node, best)]
        for branch, limit in ((fallback, 1e35), (patch, 1e7)):
            moderate = every((size > 1 / limit) & (size < limit) for size in sizes)
            yield from (branch(moderate, best, node) for node in partial_forms)


def by_excess(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """The logarithm of a value near 1, from the stable form of that value less 1."""
    if expr.func is sp.log:
        (inside,) = expr.args
        excess = search.node(inside - 1)
        yield log_near_one(search.node(inside), excess)
        yield patch(~(abs(best) < 1 / 16), best, call("log1p", excess))
        yield from _scaled(search, inside, Options(), lambda scaling: [scaling.logarithm_near_one(excess)], best)


def by_close_exponents(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """expm1 for all the terms of a sum, where their exponents are close."""
    if expr.func is not sp.log:
        options = Options(deep=True, scaled=False)
        yield from _scaled(search, expr, options, lambda scaling: [select(*scaling.near(), best)], best)


def by_pairs(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """Roots, squares, logarithms and log-gammas of a sum, taken together with the terms that they cancel."""
    if not expr.is_Add:
        return
    yield from limits.conjugates(expr, search, best)
    for deep, paired in product((False, True), repeat=2):
        with suppress(TooLarge):
            algebra = search.algebra(Options(deep))
            polynomial, needs = algebra.exponent(expr)
            yield fallback(every(needs), Exponents(algebra, paired).node(polynomial), best)
    logs = [term for term in expr.args if term.as_coeff_Mul()[1].func is sp.log]
    if logs and expr.has(sp.exp, Phi, phi, sp.cosh, sp.sinh):
        scale = logs[0].as_coeff_Mul()[0]
        joint = sp.log(sp.Mul(*(sp.exp(term / scale) for term in expr.args)), evaluate=False)
        defined = every(~call("isnan", search.node(term)) for term in logs)
        yield fallback(defined, search.node(scale) * search.node(joint), best)


def by_hazard(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """Truncated moments of the normal and gamma laws, whose leading terms cancel in the tails."""
    if expr.is_Add and expr.has(Phi, GammaQ) and expr.has(phi, sp.exp):
        for node in _usual(search, expr, Options(deep=True, excess=True), best):
            yield patch(~search.cancels(expr, best), best, node)


def sparing(search: Measuring, expr: sp.Expr, best: Node, cheaper: Node) -> Iterator[Node]:
    """A cheaper form, with the best one kept for where a sum cancels, or a logarithm has no safe argument."""
    if expr.is_Add:
        finite = abs(cheaper) < 1e300
        yield from (patch(~search.cancels(expr, cheaper, factor) & finite, cheaper, best) for factor in (12, 40))
    elif cheaper.op == "log1p":
        yield patch((cheaper.args[0] > -0.97) & (cheaper.args[0] < 1e30), cheaper, best)


# The safer ones come first. Later ones are tried only while errors remain.
ESSENTIAL: list[Rewrite] = [by_cases, by_function, by_tangents, by_factors, partial(by_exponentials, deep=False)]
FURTHER: list[Rewrite] = [
    partial(by_exponentials, deep=True),
    by_excess,
    by_close_exponents,
    by_poles,
    by_angles,
    by_pairs,
    by_limits,
    by_recurrence,
    by_hazard,
    by_reflection,
    by_series,
]
