"""The choice of a form for each subexpression, from the inside out, by its measured error."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations, product

import numpy as np
import sympy as sp

from symreject.formula.domains import domain
from symreject.formula.pieces import BRANCHING, STEPPED
from symreject.formula.special import BetaI, GammaP, GammaQ, Phi, PhiInv, phi
from symreject.formula.trees import build, substitute, subterms
from symreject.kernels.graph import NAN, Node, call, every, fallback, ordered, select, total
from symreject.kernels.lowering import Lowering, is_algebraic
from symreject.kernels.special import log_near_one
from symreject.kernels.stable import limits
from symreject.kernels.stable.algebra import Algebra, Options
from symreject.kernels.stable.exponents import Exponents
from symreject.kernels.stable.guards import breach
from symreject.kernels.stable.interpreter import Interpreter
from symreject.kernels.stable.polynomials import TooLarge
from symreject.kernels.stable.reference import Reference
from symreject.kernels.stable.samples import Sampler
from symreject.kernels.stable.scaling import Scaling

# The error, over one plus the condition number, that a form may have without penalty.
TOLERANCE = 4e-15
# Penalties count lost bits, up to this many at one point. Fewer than `_WORTHWHILE` in all are left alone.
_ALL_LOST, _WORTHWHILE = 24, 2
# The bits that one more instruction for each element must save.
_PRICE = 0.08
_MOST_VALUES = 30_000
# After this many subexpressions have been worked on, the rest keep their form.
MOST_REPAIRS = 150
_CHEAP = {"constant": 0, "argument": 0, "div": 4, "sqrt": 5}
_CHEAP |= dict.fromkeys(("add", "sub", "mul", "neg", "abs", "fma", "lt", "le", "eq", "isnan", "and", "or", "not"), 1)
_CHEAP |= dict.fromkeys(("select", "fallback", "shortcut", "min", "max"), 1)
_DEAR = {"Phi": 70, "pow": 60, "scaled_tail": 40, "lgamma": 90, "log_sum": 30, "times_exp": 28}
_DEAR |= dict.fromkeys(("GammaP", "GammaQ", "BetaI", "gamma_factor", "beta_factor"), 800)
_TAILED = (Phi, GammaP, GammaQ, BetaI, sp.erf, sp.erfc, sp.gamma)

Stage = Callable[[sp.Expr, Node], Iterator[Node]]


class Search(Lowering):
    """A lowering that tries other forms wherever the plain one loses digits."""

    def __init__(self, sampler: Sampler, size: int) -> None:
        """`size` is the number of subexpressions. A long formula is measured at fewer points."""
        super().__init__(dict(zip(sampler.symbols, sampler.nodes, strict=True)), frozenset(sampler.nodes[:1]))
        rows = sampler.points()
        rows = rows[:: min(7, 1 + len(rows) * size // _MOST_VALUES)]
        self.reference = Reference(sampler.symbols, rows)
        self.computed = Interpreter(sampler.nodes, rows)
        self.special = Interpreter(sampler.nodes, sampler.special_points())
        self.anywhere = Interpreter(sampler.nodes, sampler.unrestricted)
        self.algebras: dict[Options, Algebra] = {}
        self.repairs = self.depth = 0

    def whole(self, expr: sp.Basic) -> Node:
        """With a test for each part of the domain that the chosen form was seen to have lost."""
        node = self.node(expr)
        for need in domain(expr) if self.repairs else ():
            outside = self.test(breach(need))
            if np.any(self.anywhere.value(outside) & ~np.isnan(self.anywhere.value(node))):
                node = select(outside, NAN, node)
        return node

    def form(self, expr: sp.Basic) -> Node:
        best = plain = super().form(expr)
        if not _may_lose_digits(expr) or self.repairs >= MOST_REPAIRS or self.depth > 4:
            return plain
        if self.penalty(expr, plain) < _WORTHWHILE:
            return plain
        # A rewriting that leads back to this expression finds its plain form.
        self.nodes[expr] = plain
        self.repairs += 1
        self.depth += 1
        for stage in self._stages():
            best = self._improved(expr, best, stage)
        self.depth -= 1
        lost = np.isnan(self.special.value(best)) & ~np.isnan(self.special.value(plain))
        return fallback(~call("isnan", best), best, plain) if np.any(lost) else best

    def _lost_bits(self, expr: sp.Expr, node: Node) -> np.ndarray:
        errors = self.reference.errors(expr, self.computed.value(node), TOLERANCE)
        return np.log2(np.clip(errors, TOLERANCE, TOLERANCE * 2**_ALL_LOST) / TOLERANCE)

    def penalty(self, expr: sp.Expr, node: Node) -> float:
        """The bits that a form loses beyond the tolerance, summed over the sample."""
        return float(self._lost_bits(expr, node).sum())

    def cost(self, node: Node) -> float:
        """Roughly the instructions for each element, and a little for the length of the code."""
        usual = ordered([node], lambda n: n.args[:2] if n.op in ("fallback", "shortcut") else n.args)
        work = sum(_CHEAP.get(n.op, _DEAR.get(n.op, 25)) for n in usual if self.varies(n))
        return work + sum(0.05 for _ in ordered([node]))

    def _improved(self, expr: sp.Expr, best: Node, stage: Stage) -> Node:
        lost = {best: self._lost_bits(expr, best)}
        if lost[best].sum() < _WORTHWHILE:
            return best
        lost |= {node: self._lost_bits(expr, node) for node in stage(expr, best)}
        least = np.min([*lost.values()], axis=0)
        # Where no form is accurate, a few bits more or less are chance.
        bar = np.where(least > 1, least + 6, least)
        return min(lost, key=lambda node: np.maximum(lost[node] - bar, 0).sum() + _PRICE * self.cost(node))

    def _algebra(self, options: Options) -> Algebra:
        return self.algebras.setdefault(options, Algebra(self, options))

    def _stages(self) -> list[Stage]:
        """Safer rewritings come first. Later ones are tried only while errors remain."""
        shallow, deep = (partial(self._by_exponentials, deep) for deep in (False, True))
        later = (
            self._by_excess,
            self._by_close_exponents,
            self._by_pairs,
            self._by_limits,
            self._by_hazard,
            self._by_slopes,
            self._by_sizes,
        )
        return [self._by_cases, self._by_log1p, self._by_other_tail, shallow, deep, *later]

    def _scaled(
        self, expr: sp.Expr, options: Options, forms: Callable[[Scaling], Iterable[Node]], otherwise: Node
    ) -> list[Node]:
        """Forms of the expression, or of the inside of a logarithm, each used only where it applies."""
        algebra, found = self._algebra(options), []
        has_logs = expr.has(sp.log, sp.gamma, sp.loggamma) or any(not p.exp.is_Integer for p in expr.atoms(sp.Pow))
        # Large gammas cancel most at the mode of a law, which a sample would miss, so they are always paired.
        for paired in {expr.has(sp.gamma, sp.loggamma, GammaP, GammaQ, BetaI), has_logs and not options.logarithmic}:
            with suppress(TooLarge):
                scaling = Scaling(
                    algebra.product(expr.args[0] if expr.func is sp.log else expr), Exponents(algebra, paired)
                )
                for node in forms(scaling):
                    found.append(fallback(scaling.needs(), node, otherwise))
        return found

    def _by_log1p(self, expr: sp.Expr, best: Node) -> Iterator[Node]:
        if expr.func is sp.log and expr.args[0].as_coeff_Add()[0] == 1:
            yield call("log1p", self.node(expr.args[0] - 1))

    def _by_other_tail(self, expr: sp.Expr, best: Node) -> Iterator[Node]:
        """A quantile, from the stable form of the distance from its level to 1, or to 1/2."""
        if expr.func is PhiInv:
            (level,) = expr.args
            upper = self.node(level) > 0.5
            smaller = call("PhiInv", select(upper, self.node(1 - level), self.node(level)))
            yield (mirrored := select(upper, -smaller, smaller))
            centred = self.node(2 * level - 1)
            yield fallback(~(abs(centred) < 1 / 16), mirrored, math.sqrt(2) * call("erfinv", centred))

    def _by_exponentials(self, deep: bool, expr: sp.Expr, best: Node) -> Iterator[Node]:
        forms = partial(_usual_forms, expr)
        found = [
            n
            for scaled in {True, not expr.has(*_TAILED)}
            for n in self._scaled(expr, Options(deep, scaled), forms, best)
        ]
        yield from found
        parts = [f.base if f.is_Pow and f.exp.is_Integer else f for f in expr.args]
        if found and (sizes := [abs(self.node(part)) for part in parts if not is_algebraic(part)]):
            # The form so far, except where its parts leave the range of doubles.
            moderate = every((size > 1e-100) & (size < 1e100) for size in sizes)
            yield from (fallback(moderate, best, node) for node in found if not self._gains(expr, node, best))

    def _gains(self, expr: sp.Expr, node: Node, best: Node) -> bool:
        """Whether a form is nowhere much worse than the best so far."""
        return bool(np.maximum(self._lost_bits(expr, node) - self._lost_bits(expr, best), 0).sum() < _WORTHWHILE)

    def _by_excess(self, expr: sp.Expr, best: Node) -> Iterator[Node]:
        """The logarithm of a value near 1, from the stable form of that value less 1."""
        if expr.func is sp.log:
            excess = self.node(expr.args[0] - 1)
            yield log_near_one(self.node(expr.args[0]), excess)
            yield fallback(~(abs(excess) < 1 / 16), best, call("log1p", excess))
            yield from self._scaled(expr, Options(), lambda scaling: scaling.logarithms(excess), best)

    def _by_close_exponents(self, expr: sp.Expr, best: Node) -> Iterator[Node]:
        def forms(scaling: Scaling) -> Iterator[Node]:
            close, value = scaling.near()
            yield select(close, value, best)

        if expr.func is not sp.log:
            yield from self._scaled(expr, Options(deep=True, scaled=False), forms, best)

    def _by_cases(self, expr: sp.Expr, best: Node) -> Iterator[Node]:
        """Inside each case of a piecewise part, the other rewritings can see what cancels."""
        for part in [p for p in subterms(*expr.args) if isinstance(p, sp.Piecewise)][:1]:
            cases = [(substitute(expr, {part: value}), test) for value, test in part.args]
            yield self.node(build(sp.Piecewise, *cases))

    def _by_pairs(self, expr: sp.Expr, best: Node) -> Iterator[Node]:
        if not expr.is_Add:
            return
        yield from limits.conjugates(expr, self, best)
        for deep, paired in product((False, True), repeat=2):
            with suppress(TooLarge):
                algebra = self._algebra(Options(deep))
                polynomial, needs = algebra.exponent(expr)
                yield fallback(every(needs), Exponents(algebra, paired).node(polynomial), best)
        logs = [term for term in expr.args if term.as_coeff_Mul()[1].func is sp.log]
        if logs and expr.has(sp.exp, Phi, phi, sp.cosh, sp.sinh):
            scale = logs[0].as_coeff_Mul()[0]
            joint = sp.Mul(*(sp.exp(term / scale) for term in expr.args))
            defined = every(~call("isnan", self.node(term)) for term in logs)
            yield fallback(defined, self.node(scale) * self.node(sp.log(joint, evaluate=False)), best)

    def _by_limits(self, expr: sp.Expr, best: Node) -> Iterator[Node]:
        if expr.is_Add:
            yield from limits.close_differences(expr, self, best)
        for quantity, function, t in limits.sole_quantities(expr):
            node, patched = self.node(quantity), best
            for region in limits.REGIONS:
                before = self._lost_bits(expr, patched)
                there = before[region.has(self.computed.value(node), 0.5)].sum()
                if there > _WORTHWHILE and (fit := limits.fitted_limit(function, t, node, region)):
                    trial = fallback(~fit[0], patched, fit[1])
                    patched = trial if self._gains(expr, trial, patched) else patched
            yield patched

    def _by_hazard(self, expr: sp.Expr, best: Node) -> Iterator[Node]:
        """Truncated normal moments, whose leading terms cancel in the tails."""
        if expr.is_Add and expr.has(Phi):
            for node in self._scaled(expr, Options(deep=True, excess=True), partial(_usual_forms, expr), best):
                yield self._where_cancelling(expr, best, node)

    def _where_cancelling(self, expr: sp.Add, best: Node, other: Node) -> Node:
        size = total(abs(self.node(term)) for term in expr.args)
        return fallback(~(16 * abs(best) < size), best, other)

    def _by_slopes(self, expr: sp.Expr, best: Node) -> Iterator[Node]:
        """A sum that vanishes where an argument is 0, or equals another, as the integral of its slope from there."""
        if not expr.is_Add or is_algebraic(expr) or self.depth > 2 or expr.has(*BRANCHING, *STEPPED):
            return
        lost = self._lost_bits(expr, best)
        symbols = [symbol for symbol in self.reference.symbols if symbol in expr.free_symbols]
        for symbol, start in [*product(symbols, [sp.S.Zero]), *combinations(symbols, 2)]:
            here, there = self.computed.value(self.node(symbol)), self.computed.value(self.node(start))
            close = abs(here - there) < 0.02 * (abs(there) if start.is_Symbol else 1)
            if lost[close].sum() > 2 * _WORTHWHILE and self.reference.vanishes(expr, symbol, start):
                if (slope := expr.diff(symbol)).has(sp.Derivative, sp.Subs):
                    continue
                smooth, value = limits.short_integral(self.node(slope), self.node(symbol), self.node(start))
                yield self._where_cancelling(expr, best, select(smooth, value, best))
                return

    def _by_sizes(self, expr: sp.Expr, best: Node) -> Iterator[Node]:
        """Where a power of an array would overflow or underflow, its logarithm takes its place."""
        options = Options(deep=True, logarithmic=True)
        for node in self._scaled(expr, options, partial(_usual_forms, expr), best):
            used = set(ordered([node]))
            sizes = [abs(x) for x in self._algebra(options).sizes.values() if x in used]
            large, small = every(x < 1e30 for x in sizes), every(x > 1e-30 for x in sizes)
            yield from (fallback(moderate, best, node) for moderate in (large, small, large & small))


def _usual_forms(expr: sp.Expr, scaling: Scaling) -> Iterator[Node]:
    if expr.func is sp.log:
        yield from scaling.logarithms(None)
    else:
        yield scaling.direct()
        yield scaling.careful()


def _may_lose_digits(expr: sp.Basic) -> bool:
    """One rounding of exact inputs is always accurate, and so is any function of an accurate value but these."""
    if not expr.free_symbols or not (expr.is_Add or expr.is_Mul or expr.is_Pow or expr.func in (sp.log, PhiInv)):
        return False
    if expr.is_Mul and len(expr.args) == 2 and expr.args[0].is_Rational and 1e-3 < abs(expr.args[0]) < 1e3:
        return False
    return not all(arg.is_Atom for arg in expr.args)
