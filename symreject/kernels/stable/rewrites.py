"""The rewritings that the search tries. Each takes an expression and its best form so far, and offers others."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations, product

import sympy as sp

from symreject.formula.pieces import BRANCHING, STEPPED, branches
from symreject.formula.special import BetaI, GammaP, GammaQ, Phi, PhiInv, phi
from symreject.formula.trees import build, substitute, subterms
from symreject.kernels.graph import Node, call, every, fallback, ordered, select, total
from symreject.kernels.lowering import is_algebraic, meaning
from symreject.kernels.special import log_near_one
from symreject.kernels.stable import limits
from symreject.kernels.stable.algebra import Options
from symreject.kernels.stable.exponents import Exponents
from symreject.kernels.stable.measuring import WORTHWHILE, Measuring
from symreject.kernels.stable.polynomials import TooLarge
from symreject.kernels.stable.scaling import Scaling

Rewrite = Callable[[Measuring, sp.Expr, Node], Iterator[Node]]
_GAMMAS = (sp.gamma, sp.loggamma, sp.binomial, GammaP, GammaQ, BetaI)
_TAILS = (Phi, sp.erf, sp.erfc, *_GAMMAS)


def _scaled(
    search: Measuring, expr: sp.Expr, options: Options, forms: Callable[[Scaling], Iterable[Node]], otherwise: Node
) -> list[Node]:
    """Forms of the expression as a product of sums of exponentials, each used only where it applies."""
    algebra, found = search.algebra(options), []
    has_logs = expr.has(sp.log, *_GAMMAS) or any(not power.exp.is_Integer for power in expr.atoms(sp.Pow))
    # Large gammas cancel most at the mode of a law, which a sample would miss, so they are always paired.
    for paired in {expr.has(*_GAMMAS), has_logs and not options.logarithmic}:
        with suppress(TooLarge):
            scaling = Scaling(algebra.product(expr), Exponents(algebra, paired))
            for node in forms(scaling):
                found.append(fallback(scaling.needs(), node, otherwise))
    return found


def _usual(search: Measuring, expr: sp.Expr, options: Options, otherwise: Node) -> list[Node]:
    if expr.func is sp.log:
        return _scaled(search, expr.args[0], options, Scaling.logarithms, otherwise)
    return _scaled(search, expr, options, Scaling.values, otherwise)


def _where_cancelling(search: Measuring, expr: sp.Add, best: Node, other: Node) -> Node:
    size = total(abs(search.node(term)) for term in expr.args)
    return fallback(~(16 * abs(best) < size), best, other)


def signs(search: Measuring, expr: sp.Expr) -> Iterator[Node]:
    """Forms that have the sign of the expression, if not its size."""
    yield (value := search.node(expr))
    for deep in (False, True):
        yield from _scaled(search, expr, Options(deep), lambda scaling: [scaling.mantissa()], value)


def by_cases(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """Inside each case of a piecewise part, the other rewritings can see what cancels."""
    parts = (p for p in subterms(*expr.args) if isinstance(p, sp.Piecewise | sp.Max | sp.Min | sp.Abs))
    if part := next((p for p in parts if p.func is not sp.Abs or not is_algebraic(p.args[0])), None):
        cases = [(substitute(expr, {part: value}), test) for value, test in branches(part)]
        yield search.node(build(sp.Piecewise, *cases))


def by_function(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """log1p; a quantile from the distance of its level to 1 or to 1/2; an inverse function by its definition."""
    if expr.func is sp.log and expr.args[0].as_coeff_Add()[0] == 1:
        yield call("log1p", search.node(expr.args[0] - 1))
    if expr.func is PhiInv:
        (level,) = expr.args
        upper = search.node(level) > 0.5
        smaller = call("PhiInv", select(upper, search.node(1 - level), search.node(level)))
        yield (mirrored := select(upper, -smaller, smaller))
        centred = search.node(2 * level - 1)
        yield fallback(~(abs(centred) < 1 / 16), mirrored, math.sqrt(2) * call("erfinv", centred))
    if expr.func in (sp.erfinv, sp.atanh, sp.acosh):
        yield search.node(meaning(expr))


def by_exponentials(search: Measuring, expr: sp.Expr, best: Node, *, deep: bool) -> Iterator[Node]:
    """Exponents and the limits of distribution functions cancel exactly, and sums are scaled by their largest term."""
    found = [n for scaled in {True, not expr.has(*_TAILS)} for n in _usual(search, expr, Options(deep, scaled), best)]
    yield from found
    parts = [part.base if part.is_Pow and part.exp.is_Integer else part for part in expr.args]
    if sizes := [abs(search.node(part)) for part in parts if not is_algebraic(part)]:
        # The form so far, except where its parts leave the range of doubles.
        moderate = every((size > 1e-100) & (size < 1e100) for size in sizes)
        yield from (fallback(moderate, best, node) for node in found if not search.is_no_worse(expr, node, best))


def by_excess(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """The logarithm of a value near 1, from the stable form of that value less 1."""
    if expr.func is sp.log:
        (inside,) = expr.args
        excess = search.node(inside - 1)
        yield log_near_one(search.node(inside), excess)
        yield fallback(~(abs(excess) < 1 / 16), best, call("log1p", excess))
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


def by_limits(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """Close arguments of one function, and polynomials for a function of one quantity near 0 or infinity."""
    if expr.is_Add:
        yield from limits.close_differences(expr, search, best)
    for quantity, function, t in limits.sole_quantities(expr):
        node, patched = search.node(quantity), best
        for region in limits.REGIONS:
            lost = search.lost_bits(expr, patched)[region.has(search.computed.value(node), 0.5)]
            if lost.sum() > WORTHWHILE and (fit := limits.fitted_limit(function, t, node, region)):
                # Ordinary data come near 0 so often that a branch would be mispredicted.
                trial = fallback(~fit[0], patched, fit[1]) if region.far else select(*fit, patched)
                patched = trial if search.is_no_worse(expr, trial, patched) else patched
        yield patched


def by_hazard(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """Truncated normal moments, whose leading terms cancel in the tails."""
    if expr.is_Add and expr.has(Phi) and expr.has(phi, sp.exp):
        for node in _usual(search, expr, Options(deep=True, excess=True), best):
            yield _where_cancelling(search, expr, best, node)


def by_slope(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """A sum that vanishes where an argument is 0, or equals another, as the integral of its slope from there."""
    if not expr.is_Add or is_algebraic(expr) or search.depth > 2 or expr.has(*BRANCHING, *STEPPED, *_GAMMAS):
        return
    lost = search.lost_bits(expr, best)
    symbols = [symbol for symbol in search.reference.symbols if symbol in expr.free_symbols]
    for symbol, start in [*product(symbols, [sp.S.Zero]), *combinations(symbols, 2)]:
        here, there = (search.computed.value(search.node(end)) for end in (symbol, start))
        close = abs(here - there) < 0.02 * (abs(there) if start.is_Symbol else 1)
        if lost[close].sum() > 2 * WORTHWHILE and search.reference.vanishes(expr, symbol, start):
            if (slope := expr.diff(symbol)).has(sp.Derivative, sp.Subs, sp.meijerg):
                continue
            smooth, value = limits.short_integral(*map(search.node, (slope, symbol, start)))
            yield _where_cancelling(search, expr, best, select(smooth, value, best))
            return


def by_first_order(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """exp(u) is 1 + u, and log(1 + u) is u, where u is so small that it may have underflowed."""
    parts = [part for part in subterms(*expr.args) if part.func in (sp.exp, sp.log) and not is_algebraic(part.args[0])]
    for part in parts[:3]:
        small = part.args[0] if part.func is sp.exp else part.args[0] - 1
        tiny = abs(search.node(small)) < 1e-100
        if (search.lost_bits(expr, best) * search.computed.value(tiny)).sum() > WORTHWHILE:
            linear = substitute(expr, {part: 1 + small if part.func is sp.exp else small})
            yield fallback(~tiny, best, search.node(linear))


def by_sizes(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """Where a power of an array would overflow or underflow, its logarithm takes its place."""
    options = Options(deep=True, logarithmic=True)
    for node in _usual(search, expr, options, best):
        used = set(ordered([node]))
        sizes = [abs(x) for x in search.algebra(options).sizes.values() if x in used]
        large, small = every(x < 1e30 for x in sizes), every(x > 1e-30 for x in sizes)
        yield from (fallback(moderate, best, node) for moderate in (large, small, large & small))


# The safer ones come first. Later ones are tried only while errors remain.
ESSENTIAL: list[Rewrite] = [by_cases, by_function, partial(by_exponentials, deep=False)]
FURTHER: list[Rewrite] = [
    partial(by_exponentials, deep=True),
    by_excess,
    by_close_exponents,
    by_pairs,
    by_limits,
    by_hazard,
    by_slope,
    by_first_order,
    by_sizes,
]
