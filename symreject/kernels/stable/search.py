"""The choice of a form for each subexpression, from the inside out, by its measured error."""

from collections.abc import Sequence

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from symreject.formula.domains import domain
from symreject.formula.special import PhiInv, phi
from symreject.formula.trees import negation
from symreject.kernels.graph import NAN, ZERO, Node, call, fallback, select
from symreject.kernels.lowering import is_algebraic, size_of
from symreject.kernels.stable import rewrites
from symreject.kernels.stable.guards import breach
from symreject.kernels.stable.measuring import WORTHWHILE, Measuring, bits
from symreject.kernels.stable.samples import Sampler
from symreject.kernels.stable.screening import Screening

# Only the essential rewritings are tried on a longer subexpression.
THOROUGH_SIZE = 80
# How deeply rewritings may nest in each successive budget of effort. After the first, only essential ones are tried.
_DEPTHS = (5, 2, 1, 1)
# The error for which a search is made again, and with how many more rows.
_GRAVE, _MOST_ADDED = 1e-12, 30
# These have zeros or poles away from 0, near which the rounding of their argument matters.
_SENSITIVE = {sp.log, PhiInv, sp.erfinv, sp.atanh, sp.acosh, sp.loggamma, sp.binomial, sp.sin, sp.cos, sp.tan, sp.acos}


class Search(Measuring):
    """A lowering that tries other forms wherever the plain one loses digits."""

    def __init__(self, sampler: Sampler, formulas: Sequence[sp.Basic], budget: int) -> None:
        super().__init__(sampler, size_of(*formulas), budget)
        for formula in formulas:
            self.plain.node(formula)  # refuses what has no numeric code before any search
        self.special = sampler.at(sampler.special_points())
        self.anywhere = sampler.at(sampler.unrestricted)
        self.is_rewritten = False
        self._sides: dict[tuple[sp.Basic, ...], tuple[Node, Node]] = {}

    def screened(self, expr: sp.Basic, screening: Screening) -> Node:
        """The whole graph, from a second search if screening finds rows at which the first choice is far out."""
        first = self.whole(expr)
        failing = np.flatnonzero(screening.errors(expr, first) > _GRAVE)
        if not len(failing) or self.is_spent:
            return first
        self.restart(screening.rows[failing[:_MOST_ADDED]])
        second = self.whole(expr)
        seen = np.flatnonzero(screening.errors(expr, first) + screening.errors(expr, second))
        return min(first, second, key=lambda form: bits(screening.errors_at(seen, expr, form)).sum())

    def whole(self, expr: sp.Basic) -> Node:
        """With a test for each part of the domain that the chosen form is seen to have lost."""
        node = self.node(expr)
        for need in domain(expr) if self.is_rewritten else ():
            outside = self.test(breach(need))
            if np.any(self.anywhere.value(outside) & ~np.isnan(self.anywhere.value(node))):
                guarded, inside = select(outside, NAN, node), self.plain.test(breach(negation(need)))
                # Where the plain test shows a point to be strictly inside, the stable one is spared.
                node = min(guarded, fallback(inside, node, guarded), key=self.cost)
        return node

    def form(self, expr: sp.Basic) -> Node:
        best = plain = super().form(expr)
        spent = self.effort // self.budget
        if not _may_lose_digits(expr) or spent >= len(_DEPTHS) or self.depth >= _DEPTHS[spent]:
            return plain
        if self.lost_bits(expr, plain).sum() < WORTHWHILE:
            return plain
        # A rewriting that leads back to this expression finds its plain form.
        self.nodes[expr] = plain
        self.depth += 1
        size, found = size_of(expr), [plain]
        self.handled += size * len(expr.args)
        for rewrite in (*rewrites.ESSENTIAL, *rewrites.FURTHER):
            if rewrite in rewrites.ESSENTIAL or (size <= THOROUGH_SIZE and not self.is_spent):
                found.append(best := self._improved(expr, best, rewrite))
        cheaper = [node for node in dict.fromkeys(found) if node is not best and self.cost(node) < self.cost(best) - 20]
        if cheaper:
            best = self.chosen(expr, [best, *(n for node in cheaper for n in rewrites.sparing(self, expr, best, node))])
        self.depth -= 1
        self.is_rewritten |= best is not plain
        lost = np.isnan(self.special.value(best)) & ~np.isnan(self.special.value(plain))
        return fallback(~call("isnan", best), best, plain) if np.any(lost) else best

    def _improved(self, expr: sp.Expr, best: Node, rewrite: rewrites.Rewrite) -> Node:
        is_good = self.lost_bits(expr, best).sum() < WORTHWHILE
        return best if is_good else self.chosen(expr, [best, *rewrite(self, expr, best)])

    def sides(self, comparison: Relational) -> tuple[Node, Node]:
        """Where both sides may underflow or round to one number, a form with the sign of their difference, and 0."""
        if comparison.args not in self._sides:
            left, right = self._sides[comparison.args] = super().sides(comparison)
            gap = comparison.lhs - comparison.rhs
            if gap.free_symbols and not is_algebraic(gap) and (wrong := self._wrong_signs(gap, left - right)):
                best = min(rewrites.signs(self, gap), key=lambda node: self._wrong_signs(gap, node))
                if self._wrong_signs(gap, best) < wrong:
                    self._sides[comparison.args] = fallback(~call("isnan", best), best, left - right), ZERO
        return self._sides[comparison.args]

    def _wrong_signs(self, expr: sp.Expr, node: Node) -> int:
        true = self.reference.signs(expr)
        return int(((true != 0) & (np.sign(self.computed.value(node)) != true)).sum())


def _may_lose_digits(expr: sp.Basic) -> bool:
    """One operation on exact inputs is accurate, and so is most any function of an accurate value."""
    if expr.func is phi:
        return expr.has(PhiInv)
    if not expr.free_symbols or not (expr.is_Add or expr.is_Mul or expr.is_Pow or expr.func in _SENSITIVE):
        return False
    if expr.is_Mul and len(expr.args) == 2 and expr.args[0].is_Rational and 1e-3 < abs(expr.args[0]) < 1e3:
        return False
    return expr.func is sp.binomial or not all(arg.is_Atom for arg in expr.args)
