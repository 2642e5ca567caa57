"""Slower arithmetic for the rare arguments at which doubles fail a form."""

from collections.abc import Callable, Iterable

import numpy as np
import sympy as sp

from symreject.kernels.arithmetics.doubled import Doubled
from symreject.kernels.arithmetics.wide import Wide
from symreject.kernels.encoding import Routine
from symreject.kernels.graph import (
    TESTS,
    Node,
    argument,
    call,
    fallback,
    ordered,
    patch,
    rebuilt,
    select,
    some,
    substituted,
)
from symreject.kernels.stable import alarms
from symreject.kernels.stable.interpreter import Interpreter
from symreject.kernels.stable.reference import ACCURATE, UNDERFLOW
from symreject.kernels.stable.samples import Sampler
from symreject.kernels.stable.screening import Screening

# The most operations in a form that gets each kind of rescue.
MOST_WIDENED, MOST_DOUBLED = 1500, 600
_WIDE = "The same, with a power of two kept apart from each number, so that none leaves the range."
_PRECISE = "The same, with each number as the sum of two doubles, for more digits."
_GIVEN = argument("value so far")


class Rescues:
    """The first argument is taken to be the array."""

    def __init__(self, sampler: Sampler) -> None:
        self.sampler, self.wild = sampler, sampler.wild_points()
        self.ordinary, self.round = self._at(sampler.ordinary[:1500]), self._at(sampler.round_points())
        self.screening = Screening(sampler)

    def added(self, formula: sp.Basic, usual: Node) -> Node:
        """The graph of a formula, with each rescue that is seen to mend some of its values."""
        nodes = list(ordered([usual]))
        if any(node.op == "scaled" and not node.free for node in nodes):
            return Wide.lifted(usual)  # a constant is out of range
        graph = self._with_more_digits(formula, usual) if len(nodes) <= MOST_DOUBLED else usual
        return self.with_more_range(usual, graph)

    def _with_more_digits(self, formula: sp.Basic, usual: Node) -> Node:
        errors = self.screening.errors(formula, usual)
        if not np.any(errors > ACCURATE):
            return usual
        precise, wrong = Doubled.lifted(usual), np.flatnonzero(errors > ACCURATE / 2)
        mended = self.screening.rows[wrong[self.screening.errors_at(wrong, formula, precise) < errors[wrong] / 4]]
        # A smaller result may be all rounding error, and then an alarm does right to sound.
        alarm = self._alarm(usual, alarms.for_digits(usual, self._at(mended)), share=0.002, least=1e-13)
        branch = patch if np.any(self.ordinary.value(alarm)) else fallback
        return self._rescued(branch, alarm, usual, "precise", _PRECISE, precise)

    def with_more_range(self, usual: Node, graph: Node) -> Node:
        """The graph, but the usual form with exponents of any size where that is seen to differ."""
        if not usual.free or sum(1 for _ in ordered([usual])) > MOST_WIDENED:
            return graph
        wide, wild = Wide.lifted(usual), self._at(self.wild)
        (exported,) = rebuilt([usual], lambda node: node.args[2] if node.op == "shortcut" else None)
        wrong = _differs(wild.value(usual), wild.value(wide)) | _differs(wild.value(exported), wild.value(wide))
        failing, lost = self._at(self.wild[wrong]), call("isnan", usual) & ~call("isnan", self.sampler.nodes[0])
        candidates = [*alarms.for_range(usual, failing), (lost, failing.value(lost))]
        alarm = self._alarm(usual, candidates, share=0.1, least=0)
        missed = self._at(self.wild[wrong & ~wild.value(alarm)])
        alarm |= self._alarm(usual, alarms.for_tails(usual, missed), share=0.1, least=0)
        if graph is not usual:
            # Alarms sound early, and where the two agree the value with more digits is the better.
            wide = select(abs(_GIVEN - wide) < 1e-11 * abs(wide), _GIVEN, wide)
        return self._rescued(fallback, alarm, graph, "wide", _WIDE, wide)

    def _alarm(self, usual: Node, candidates: Iterable[alarms.Alarm], share: float, least: float) -> Node:
        """No test may sound at more than a share of ordinary rows, nor just because an argument is a round number.

        Only rows whose result is at least `least` in size count for the second.
        """
        size, caught, costs = abs(self.round.value(usual)), {}, {}
        sound = (size >= least) & (size < np.inf)
        for test, rows in (candidate for candidate in candidates if candidate[1].any()):
            often = np.mean(self.ordinary.value(test))
            if often <= share and np.mean(self.round.value(test) & sound) <= 2 * often:
                steps = sum(1 for _ in ordered([test], lambda node: node.args if node.op in TESTS else ()))
                # Data outside the domain would set off a test for NaN.
                work = steps * (6 if self._varies(test) else 1) * (3 if test.args[0].op == "isnan" else 1)
                caught[test], costs[test] = rows, work + 6000 * float(often)
        return some(sorted(alarms.cheapest_cover(caught, costs), key=self._varies))

    def _rescued(
        self, branch: Callable[..., Node], alarm: Node, graph: Node, name: str, summary: str, body: Node
    ) -> Node:
        parameters = [node for node in (*self.sampler.nodes, _GIVEN) if node in body.free]
        return branch(~alarm, graph, substituted(Routine(name, summary, parameters, body).called(), {_GIVEN: graph}))

    def _at(self, rows: np.ndarray) -> Interpreter:
        return Interpreter(self.sampler.nodes, rows)

    def _varies(self, node: Node) -> bool:
        return self.sampler.nodes[0] in node.free


def _differs(value: np.ndarray, true: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return ~np.isnan(true) & (value != true) & ~(abs(value - true) < np.maximum(ACCURATE * abs(true), UNDERFLOW))
