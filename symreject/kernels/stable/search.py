"""The choice of a form for each subexpression, from the inside out, by its measured error."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import product

import numpy as np
import sympy as sp

from symreject.formula.special import BetaI, GammaP, GammaQ, Phi, phi
from symreject.formula.trees import build, substitute, subterms
from symreject.kernels.graph import TRUE, Node, call, every, fallback, ordered
from symreject.kernels.lowering import Lowering, is_algebraic
from symreject.kernels.special import log_near_one
from symreject.kernels.stable import limits
from symreject.kernels.stable.algebra import Algebra, Options
from symreject.kernels.stable.exponents import Exponents
from symreject.kernels.stable.interpreter import Interpreter
from symreject.kernels.stable.polynomials import TooLarge
from symreject.kernels.stable.reference import Reference
from symreject.kernels.stable.samples import Sampler
from symreject.kernels.stable.scaling import Scaling

# The error, over one plus the condition number, that a form may have without penalty.
TOLERANCE = 4e-15
# Penalties count lost bits, up to this many at one point. A dearer form must save at least `_WORTHWHILE`.
_ALL_LOST, _WORTHWHILE = 24, 2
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

    def __init__(self, symbols: Sequence[sp.Symbol], nodes: Sequence[Node], sampler: Sampler) -> None:
        super().__init__(dict(zip(symbols, nodes, strict=True)), frozenset(nodes[:1]))
        rows = sampler.points()
        self.reference = Reference(symbols, rows)
        self.computed, self.special = Interpreter(nodes, rows), Interpreter(nodes, sampler.special_points())
        self.algebras: dict[Options, Algebra] = {}
        self.repairs = self.depth = 0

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
        stages = (self._by_cases, self._by_exponentials, self._by_pairs, self._by_limits, self._by_sizes)
        for stage in stages:
            best = self._improved(expr, best, stage)
        self.depth -= 1
        lost = np.isnan(self.special.value(best)) & ~np.isnan(self.special.value(plain))
        return fallback(~call("isnan", best), best, plain) if np.any(lost) else best

    def _lost_bits(self, expr: sp.Expr, node: Node) -> np.ndarray:
        errors = self.reference.errors(expr, self.computed.value(node), TOLERANCE)
        return np.log2(np.clip(errors / TOLERANCE, 1, 2**_ALL_LOST))

    def penalty(self, expr: sp.Expr, node: Node) -> float:
        """The bits that a form loses beyond the tolerance, summed over the sample."""
        return float(self._lost_bits(expr, node).sum())

    def cost(self, node: Node) -> float:
        """Roughly the instructions for each element, and a little for the length of the code."""
        usual = ordered([node], lambda n: n.args[:2] if n.op in ("fallback", "shortcut") else n.args)
        work = sum(_CHEAP.get(n.op, _DEAR.get(n.op, 25)) for n in usual if self.varies(n))
        return work + sum(0.05 for _ in ordered([node]))

    def _improved(self, expr: sp.Expr, best: Node, stage: Stage) -> Node:
        penalties = {best: self.penalty(expr, best)}
        if penalties[best] < _WORTHWHILE:
            return best
        for node in stage(expr, best):
            penalties[node] = self.penalty(expr, node)
        least = min(penalties.values())
        return min((node for node, p in penalties.items() if p < least + _WORTHWHILE), key=self.cost)

    def _algebra(self, options: Options) -> Algebra:
        return self.algebras.setdefault(options, Algebra(self, options))

    def _scalings(self, expr: sp.Expr, options: Options, paired: bool, near: bool) -> Iterator[tuple[Node, Node]]:
        """Forms, each with the test for where it applies."""
        algebra = self._algebra(options)
        with suppress(TooLarge):
            inside = algebra.product(expr.args[0] if expr.func is sp.log else expr)
            if near and not any(len(s.groups()) > 1 for s in inside.sums):
                return
            scaling = Scaling(inside, Exponents(algebra, paired), near)
            if expr.func is sp.log:
                yield from product([scaling.needs()], scaling.logarithms(lambda: self.node(expr.args[0] - 1)))
            else:
                yield scaling.needs(), scaling.direct()
                yield scaling.needs(), scaling.careful()

    def _by_exponentials(self, expr: sp.Expr, best: Node) -> Iterator[Node]:
        if expr.func is sp.log:
            constant, rest = expr.args[0].as_coeff_Add()
            yield call("log1p", self.node(rest)) if constant == 1 else best
            yield log_near_one(self.node(expr.args[0]), self.node(expr.args[0] - 1))
        has_logs = expr.has(sp.log, sp.gamma, sp.loggamma) or any(not p.exp.is_Integer for p in expr.atoms(sp.Pow))
        choices = product((False, True), {True, not expr.has(*_TAILED)}, {False, has_logs}, (False, True))
        found = [
            fallback(needs, node, best)
            for deep, scaled, paired, near in choices
            for needs, node in self._scalings(expr, Options(deep, scaled), paired, near)
        ]
        yield from found
        if found:
            yield from self._where_needed(expr, best, min(found, key=lambda node: self.penalty(expr, node)))

    def _where_needed(self, expr: sp.Expr, best: Node, other: Node) -> Iterator[Node]:
        """The form so far, except where its transcendental parts leave the range of doubles."""
        parts = [f.base if f.is_Pow and f.exp.is_Integer else f for f in expr.args]
        sizes = [abs(self.node(part)) for part in parts if not is_algebraic(part) and part.free_symbols]
        yield fallback(every((size > 1e-100) & (size < 1e100) for size in sizes) if sizes else TRUE, best, other)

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
            for side, far in product((1, -1), (False, True)):
                value = side * self.computed.value(node)
                there = value > 2 if far else (value > 0) & (value < 0.5)
                before = self._lost_bits(expr, patched)
                if before[there].sum() > _WORTHWHILE and (fit := limits.fitted_limit(function, t, node, side, far)):
                    trial = fallback(~fit[0], patched, fit[1])
                    patched = trial if self.penalty(expr, trial) < before.sum() else patched
            yield patched

    def _by_sizes(self, expr: sp.Expr, best: Node) -> Iterator[Node]:
        """Where a power of an array would overflow or underflow, its logarithm takes its place."""
        for paired in (False,):
            options = Options(deep=True, logarithmic=True)
            for needs, node in self._scalings(expr, options, paired, near=False):
                sizes = [abs(x) for x in self._algebra(options).sizes.values() if x in set(ordered([node]))]
                large, small = every(x < 1e30 for x in sizes), every(x > 1e-30 for x in sizes)
                for moderate in (large, small, large & small):
                    yield fallback(moderate, best, fallback(needs, node, best))


def _may_lose_digits(expr: sp.Basic) -> bool:
    """One rounding of exact inputs is always accurate, and so is a function other than log of an accurate value."""
    if not expr.free_symbols or not (expr.is_Add or expr.is_Mul or expr.is_Pow or expr.func is sp.log):
        return False
    if expr.is_Mul and len(expr.args) == 2 and expr.args[0].is_Rational and 1e-3 < abs(expr.args[0]) < 1e3:
        return False
    return not all(arg.is_Atom for arg in expr.args)
