"""A lowering that can tell how accurate, and how dear, a form is."""

from collections.abc import Sequence

import numpy as np
import sympy as sp

from symreject.kernels.graph import BRANCHES, RARE_BRANCHES, TESTS, Node, ordered, total
from symreject.kernels.lowering import Lowering
from symreject.kernels.stable.algebra import Algebra, Options
from symreject.kernels.stable.interpreter import Interpreter
from symreject.kernels.stable.reference import Reference
from symreject.kernels.stable.samples import Sampler

# The error, over one plus the condition number, that counts as no loss.
TOLERANCE = 4e-15
# Bits lost at one point count up to the first of these. Fewer than the second, over all points, are left alone.
_ALL_LOST, WORTHWHILE = 24, 2
# A long formula is measured at fewer points, to keep near this many values in all.
_MOST_VALUES = 30_000
_INSTRUCTIONS = {
    **dict.fromkeys(("add", "sub", "mul", "neg", "abs", "fma", "min", "max", *TESTS, *BRANCHES), 1),
    **dict.fromkeys(("Phi", "lgamma", "gamma"), 75),
    **dict.fromkeys(("GammaP", "GammaQ", "BetaI", "gamma_factor", "gamma_rest", "beta_factor"), 800),
} | {
    "argument": 0,
    "div": 4,
    "sqrt": 5,
    "times_exp": 28,
    "log_sum": 32,
    "patch": 5,
    "moderate_exp": 21,
    "scaled_tail": 40,
    "pow": 60,
}
_OTHER_FUNCTIONS = 25
# The bits that one more instruction for each element must save.
_PRICE = 0.08


def bits(errors: np.ndarray) -> np.ndarray:
    """Errors as the bits that are lost beyond the tolerance."""
    return np.log2(np.clip(errors, TOLERANCE, TOLERANCE * 2**_ALL_LOST) / TOLERANCE)


def _regret(lost: np.ndarray, least: np.ndarray) -> float:
    """The bits lost beyond the least at each point. Where that is inaccurate too, a few more or less are chance."""
    return float(np.maximum(lost - np.where(least > 1, least + 6, least), 0).sum())


class Measuring(Lowering):
    """The first argument is taken to be the array. `size` is the number of subexpressions to be measured."""

    def __init__(self, sampler: Sampler, size: int, budget: int) -> None:
        super().__init__(dict(zip(sampler.symbols, sampler.nodes, strict=True)), frozenset(sampler.nodes[:1]))
        self.plain, self.budget = Lowering(self.nodes, self.data), budget
        rows = sampler.points()
        rows = rows[:: min(7, 1 + len(rows) * size // min(budget, _MOST_VALUES))]
        self.reference, self.computed = Reference(sampler.symbols, rows), sampler.at(rows)
        self._ordinary = Reference(sampler.symbols, sampler.ordinary[:8], (1200,))
        self._typical = sampler.at(sampler.typical_points())
        self._algebras: dict[Options, Algebra] = {}
        self._costs: dict[Node, float] = {}
        # How many rewritings are under way, one within another.
        self.depth = 0
        # The parts of the subexpressions that rewritings were given, each time counted anew.
        self.handled = 0

    def restart(self, rows: np.ndarray) -> None:
        """Forget the forms that were chosen, and from now on measure at these rows too."""
        self.reference.rows = rows = np.concatenate([self.reference.rows, rows])
        self.reference.evaluations, self.handled, self._algebras = 0, 0, {}
        self.nodes = {symbol: self.nodes[symbol] for symbol in self.reference.symbols}
        self.computed = Interpreter([*self.nodes.values()], rows)

    @property
    def effort(self) -> int:
        """The work so far. Unlike time, it is the same in every run, and so is the form that is chosen."""
        return 4 * len(self.computed.known) + self.reference.evaluations + self.handled

    @property
    def is_spent(self) -> bool:
        """Whether the effort is past its budget."""
        return self.effort > self.budget

    def algebra(self, options: Options) -> Algebra:
        """The one algebra with these options."""
        return self._algebras.setdefault(options, Algebra(self, options))

    def vanishes(self, expr: sp.Expr) -> bool:
        """Whether an expression is 0 to 300 digits at some ordinary points, and not seen to differ from 0 at any."""
        zeros = 0
        for row in range(len(self._ordinary.rows)):
            if (ball := self._ordinary.ball(expr, row)) is not None and not ball.contains(0):
                return False
            zeros += ball is not None
        return zeros > 2

    def cancels(self, expr: sp.Add, value: Node | None = None, factor: float = 12) -> Node:
        """The test that a sum, whose graph may be given, is smaller than its terms by this factor."""
        *others, _ = sorted((self.node(term) for term in expr.args), key=self.varies)
        return factor * abs(value or self.node(expr)) < total(map(abs, others)) * (2 if len(others) == 1 else 1.5)

    def lost_bits(self, expr: sp.Expr, node: Node) -> np.ndarray:
        """At each point, the bits that a form of the expression loses beyond the tolerance."""
        return bits(self.reference.errors(expr, self.computed.value(node), TOLERANCE))

    def is_no_worse(self, expr: sp.Expr, node: Node, other: Node, allowed: float = 0) -> bool:
        """Whether a form is nowhere much less accurate than another, but for some bits that are allowed."""
        return _regret(self.lost_bits(expr, node), self.lost_bits(expr, other)) < WORTHWHILE + allowed

    def chosen(self, expr: sp.Expr, forms: Sequence[Node]) -> Node:
        """The form whose accuracy is best for its cost; the first of equals."""
        if len(set(forms)) == 1:
            return forms[0]
        lost = {node: self.lost_bits(expr, node) for node in dict.fromkeys(forms)}
        least = np.min([*lost.values()], axis=0)
        regrets = {node: _regret(losses, least) for node, losses in lost.items()}
        enough = min(regrets.values()) + _PRICE * self.cost(min(regrets, key=regrets.__getitem__))
        return min((n for n in regrets if regrets[n] <= enough), key=lambda n: regrets[n] + _PRICE * self.cost(n))

    def cost(self, node: Node) -> float:
        """Roughly the instructions for each element of ordinary data, and a little for the length of the code."""
        if node not in self._costs:
            self._costs[node] = self._work(node, set()) + sum(0.05 for _ in ordered([node]))
        return self._costs[node]

    def _work(self, root: Node, done: set[Node]) -> float:
        def parts(node: Node) -> Sequence[Node]:
            return () if node in done or not self.varies(node) else node.args[: 2 if node.op in RARE_BRANCHES else None]

        usual = [node for node in ordered([root], parts) if node not in done and self.varies(node)]
        work = sum(_INSTRUCTIONS.get(node.op, _OTHER_FUNCTIONS) for node in usual)
        for node in usual:
            if node.op in ("fallback", "patch") and (share := 1 - np.mean(self._typical.value(node.args[0]))) > 0.01:
                # One element is enough to take a whole vector down a fallback.
                times = 4 if node.op == "fallback" and self.varies(node.args[0]) else 1.5
                work += (1 - (1 - share) ** times) * self._work(node.args[2], done | {*usual})
        return work
