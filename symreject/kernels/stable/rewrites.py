"""The rewritings that the search tries. Each takes an expression and its best form so far, and offers others."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product

import numpy as np
import sympy as sp

from symreject.formula.pieces import branches
from symreject.formula.special import BetaI, GammaP, GammaQ, Phi, PhiInv, phi
from symreject.formula.trees import build, substitute, subterms
from symreject.kernels.graph import TRUE, Node, call, every, fallback, patch, select, some, total
from symreject.kernels.lowering import is_algebraic, meaning
from symreject.kernels.special import log_near_one
from symreject.kernels.stable import limits
from symreject.kernels.stable.algebra import Options
from symreject.kernels.stable.expansions import Expansion, Limit, limits_of
from symreject.kernels.stable.exponents import Exponents
from symreject.kernels.stable.measuring import WORTHWHILE, Measuring
from symreject.kernels.stable.polynomials import TooLarge
from symreject.kernels.stable.scaling import Scaling

Rewrite = Callable[[Measuring, sp.Expr, Node], Iterator[Node]]
_GAMMAS = (sp.gamma, sp.loggamma, sp.binomial, GammaP, GammaQ, BetaI)
_TAILS = (Phi, sp.erf, sp.erfc, *_GAMMAS)
_MOST_LIMITS, _LONGEST_SERIES, _MOST_TERMS, _MOST_CASES = 12, 5, 9, 16
# A cosine less 1, from half its argument.
_VERSINES = {"cos": lambda half: -2 * sp.sin(half) ** 2, "cosh": lambda half: 2 * sp.sinh(half) ** 2}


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


def _cancels(search: Measuring, expr: sp.Add, value: Node | None = None, factor: float = 12) -> Node:
    """The test that a sum, whose graph may be given, is smaller than its terms by this factor."""
    *others, _ = sorted((search.node(term) for term in expr.args), key=search.varies)
    return factor * abs(value or search.node(expr)) < total(map(abs, others)) * (2 if len(others) == 1 else 1.5)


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


def by_tangents(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """An exponential, logarithm or cosine in a sum, less the constant or tangent that other terms take from it."""
    for term in expr.args if expr.is_Add and len(expr.args) <= _MOST_TERMS else ():
        for op, inside, weight, tangent in _tangents(term):
            others = sp.expand_mul(expr - term)
            rest = others + sp.expand_mul(weight * sp.together(tangent))
            if op in _VERSINES:
                yield search.node(weight * _VERSINES[op](inside / 2)) + search.node(sp.factor(rest))
            elif len(sp.Add.make_args(rest)) - (rest == 0) < len(sp.Add.make_args(others)):
                parts = (inside, inside - 1) if op == "log_rest" else (inside,)
                value = search.node(weight) * call(op, *map(search.node, parts)) + search.node(rest)
                # A power of a negative number has no logarithm.
                yield fallback(~call("isnan", value), value, best) if inside.has(sp.log) else value
            elif op == "expm1" and others.is_number:
                change = call(op, search.node(inside) + search.node(sp.log(-weight / others, evaluate=False)))
                yield fallback(~call("isnan", change), search.node(-others) * change, best)


def _tangents(term: sp.Expr) -> Iterator[tuple[str, sp.Expr, sp.Expr, sp.Expr]]:
    """Ways to write a term as weight (operation(inside) + tangent)."""
    for factor in sp.Mul.make_args(term):
        base, exponent = factor.as_base_exp()
        if exponent.free_symbols:
            inside = exponent if base is sp.E else exponent * sp.log(base, evaluate=False)
            yield from (("expm1", inside, term / factor, sp.S.One), ("exp_rest", inside, term / factor, 1 + inside))
        elif factor.func in (sp.cos, sp.cosh):
            yield factor.func.__name__, factor.args[0], term / factor, sp.S.One
        elif factor.func is sp.log and is_algebraic(inside := factor.args[0]):
            yield from (("log_rest", inside**n, term / factor / n, inside**n - 1) for n in (1, -1, 2, -2))


def by_factors(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """A sum that is a product, or 1 less a product, as the chance of one of several independent events is."""
    if not expr.is_Add or not 2 < len(expr.args) <= _MOST_TERMS:
        return
    powers = (f.args if f.is_Pow and f.exp.is_Integer else (f, 1) for t in expr.args for f in sp.Mul.make_args(t))
    parts = [(base, n) for base, n in powers if not base.is_Rational]
    names = {base: sp.Dummy() for base, _ in parts}
    if len(names) == len(parts) or len(names) > _MOST_TERMS or any(not 0 < n <= 4 for _, n in parts):
        return
    for shift in (0, 1):
        factored = sp.factor(expr.xreplace(names) - shift)
        if factored.count(lambda part: part.is_Add) > 1 or any(power.base.is_Add for power in factored.atoms(sp.Pow)):
            yield search.node(factored.xreplace({name: base for base, name in names.items()}) + shift)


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


def by_limits(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """Close arguments of one function, and polynomials for a function of one quantity near 0 or infinity."""
    if expr.is_Add:
        yield from limits.close_differences(expr, search, best)
    for quantity, function, t in limits.sole_quantities(expr):
        node, mended = search.node(quantity), best
        for region in limits.REGIONS:
            lost = search.lost_bits(expr, mended)[region.has(search.computed.value(node), 0.5)]
            if lost.sum() > WORTHWHILE and (fit := limits.fitted_limit(function, t, node, region)):
                # Ordinary data come near 0 so often that a branch would be mispredicted.
                trial = patch(~fit[0], mended, fit[1]) if region.far else select(*fit, mended)
                mended = trial if search.is_no_worse(expr, trial, mended) else mended
        yield mended


def by_hazard(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """Truncated moments of the normal and gamma laws, whose leading terms cancel in the tails."""
    if expr.is_Add and expr.has(Phi, GammaQ) and expr.has(phi, sp.exp):
        for node in _usual(search, expr, Options(deep=True, excess=True), best):
            yield patch(~_cancels(search, expr, best), best, node)


def by_recurrence(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """Partial moments of the gamma and Weibull laws, with a shape lowered by 1 (DLMF 8.8.6) so that terms cancel."""
    tails = [part for part in subterms(expr) if part.func is GammaQ and part.args[0].as_coeff_Add()[0] >= 1]
    if expr.is_Add and len(tails) == 1:
        shape, x = tails[0].args[0] - 1, tails[0].args[1]
        base, exponent = x.as_base_exp()
        step = base ** (exponent * shape) * sp.exp(-x) / sp.gamma(shape + 1)
        lowered = sp.expand_mul(substitute(expr, {tails[0]: GammaQ(shape, x) + step}))
        value = search.node(lowered.xreplace({sp.gamma(shape + 1): shape * sp.gamma(shape)}))
        yield patch(~(_cancels(search, expr, best) & (search.node(base) > 0) & (search.node(shape) > 0)), best, value)


def sparing(search: Measuring, expr: sp.Expr, best: Node, cheaper: Node) -> Iterator[Node]:
    """A cheaper form, with the best one kept for where a sum cancels, or a logarithm has no safe argument."""
    if expr.is_Add:
        finite = abs(cheaper) < 1e300
        yield from (patch(~_cancels(search, expr, cheaper, factor) & finite, cheaper, best) for factor in (12, 40))
    elif cheaper.op == "log1p":
        yield patch((cheaper.args[0] > -0.97) & (cheaper.args[0] < 1e30), cheaper, best)


def by_series(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """Terms that cancel where an argument is near 0, 1, infinity or another argument, dropped from a power series."""
    if search.depth > 2 or not expr.has(sp.Add):
        return

    def near(limit: Limit) -> np.ndarray:
        distances = np.array([search.computed.value(search.plain.node(part)) for part in limit.distances])
        return ((distances > 0) & (distances < 0.1)).all(axis=0)

    def lost(limit: Limit, node: Node) -> float:
        return search.lost_bits(expr, node)[near(limit)].sum()

    def mended(before: Node, expansion: Expansion) -> list[Node]:
        """Used wherever a sum cancels; or, for less work, only where one cancels much, or only close to the limit."""
        value, sums = expansion.value(expansion.series(expr)), expansion.cancelling
        usable, close = every(expansion.needs), every(search.plain.node(d) < 0.25 for d in expansion.limit.distances)
        tests = [some(_cancels(search, s, before if s is expr else None, n) for s in sums) for n in (12, 50)]
        if expr in sums:
            tests += [_cancels(search, expr, before, n) for n in (12, 50)]
        other = select(usable & ~call("isnan", value), value, before)
        return [patch(~(test & also), before, other) for test in tests for also in (TRUE, close)]

    symbols = [symbol for symbol in search.reference.symbols if symbol in expr.free_symbols]
    limits_left = [*limits_of(expr, symbols)]
    for _ in range(min(_MOST_LIMITS, len(limits_left))):
        before, losses = best, search.lost_bits(expr, best)
        limit = limits_left.pop(int(np.argmax([losses[near(limit)].sum() for limit in limits_left])))
        for length in range(1, _LONGEST_SERIES + 1):
            if lost(limit, best) < WORTHWHILE or search.is_spent:
                break
            rough = Expansion(search, limit, length, rough=True)
            has_terms = bool(rough.series(expr).terms)
            if rough.cancelling and (has_terms or lost(limit, mended(before, rough)[0]) < 0.9 * lost(limit, best)):
                trial = search.chosen(expr, mended(before, Expansion(search, limit, length)))
                gain = lost(limit, best) - lost(limit, trial)
                if gain > WORTHWHILE and search.is_no_worse(expr, trial, before, gain / 5):
                    yield (best := trial)
            if has_terms:
                break


# The safer ones come first. Later ones are tried only while errors remain.
ESSENTIAL: list[Rewrite] = [by_cases, by_function, by_tangents, by_factors, partial(by_exponentials, deep=False)]
FURTHER: list[Rewrite] = [
    partial(by_exponentials, deep=True),
    by_excess,
    by_close_exponents,
    by_pairs,
    by_limits,
    by_recurrence,
    by_hazard,
    by_series,
]
