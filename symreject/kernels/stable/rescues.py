"""Slower arithmetic for the rare arguments at which doubles fail a form, and cheap tests that tell when they do."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sympy as sp

from symreject.kernels.arithmetics.doubled import Doubled
from symreject.kernels.arithmetics.wide import Wide
from symreject.kernels.encoding import Routine
from symreject.kernels.graph import TESTS, Node, call, every, ordered, rebuilt, some
from symreject.kernels.stable.interpreter import Interpreter
from symreject.kernels.stable.reference import ACCURATE, UNDERFLOW, Reference
from symreject.kernels.stable.samples import Sampler

MOST_WIDENED, MOST_DOUBLED = 1500, 600
# A test is chosen for what it catches at the first size, and then made at the second, since a sample has gaps.
_EXTREME = ((1e300, 1e270), (1e150, 1e120), (1e95, 1e70), (1e45, 1e30))
_LARGE, _EXPONENTS = ((1e45, 1e30), (1e20, 1e15), (1e12, 1e9)), ((400, 300), (130, 100))
_CANCELLED = ((2e5, 1e5), (2e4, 1e4), (2e3, 2e3))
# A test that says that a rescue is needed, and the wrong rows that it catches.
Alarm = tuple[Node, np.ndarray]


class Kind(NamedTuple):
    """A kind of rescue, with the share of ordinary points at which one of its alarms may sound."""

    name: str
    summary: str
    share: float
    # A smaller result at round arguments may be the rounding error of a true 0, so an alarm may sound there too.
    least_result: float


_WIDE = Kind(
    "wide", "The same, with a power of two kept apart from each number, so that none leaves the range.", 0.1, 0
)
_DOUBLED = Kind("precise", "The same, with each number as the sum of two doubles, for more digits.", 0.002, 1e-13)


class Rescues:
    """The first argument is taken to be the array."""

    def __init__(self, sampler: Sampler) -> None:
        self.sampler = sampler

    def _at(self, rows: np.ndarray) -> Interpreter:
        return Interpreter(self.sampler.nodes, rows)

    @cached_property
    def _wild_rows(self) -> np.ndarray:
        return self.sampler.wild_points()

    @cached_property
    def _reference(self) -> Reference:
        """At other points than those that chose the form."""
        rows = np.concatenate([self.sampler.points(), self.sampler.kept(self._wild_rows)[:60]])
        return Reference(self.sampler.symbols, rows, (192, 1024))

    @cached_property
    def _usual(self) -> tuple[Interpreter, Interpreter]:
        return self._at(self.sampler.ordinary[:1500]), self._at(self.sampler.round_points())

    def added(self, formula: sp.Basic, usual: Node) -> Node:
        """The graph of a formula, with each rescue that is seen to mend some of its values."""
        size = sum(1 for _ in ordered([usual]))
        graph = self._with_more_digits(formula, usual) if size <= MOST_DOUBLED else usual
        return self._with_more_range(usual, graph) if size <= MOST_WIDENED else graph

    def _with_more_range(self, usual: Node, graph: Node) -> Node:
        wide, wild = Wide.lifted(usual), self._at(self._wild_rows)
        (exported,) = rebuilt([usual], lambda node: node.args[2] if node.op == "shortcut" else None)
        wrong = _differs(wild.value(usual), wild.value(wide)) | _differs(wild.value(exported), wild.value(wide))
        failing = self._at(self._wild_rows[wrong])
        nodes = _always_computed(usual) if wrong.any() else []
        alarms = [alarm for node in nodes for alarm in _size_alarms(node, failing, _EXTREME)]
        lost = call("isnan", usual) & ~call("isnan", self.sampler.nodes[0])
        alarms.append((lost, failing.value(lost)))
        return self._rescued(graph, self._alarm(usual, alarms, _WIDE), _WIDE, wide)

    def _with_more_digits(self, formula: sp.Basic, usual: Node) -> Node:
        rows = self._reference.rows
        errors = self._reference.errors(formula, self._at(rows).value(usual), ACCURATE / 2)
        wrong = (errors > ACCURATE / 2) & (errors < np.inf)
        if not np.any(wrong & (errors > ACCURATE)):
            return usual
        precise = Doubled.lifted(usual)
        wrong &= self._reference.errors(formula, self._at(rows).value(precise), ACCURATE / 8) < errors / 4
        failing, nodes = self._at(rows[wrong]), _always_computed(usual)
        alarms = [alarm for node in nodes for alarm in _size_alarms(node, failing, _LARGE)]
        exponents = [node.args[-1] for node in nodes if node.op in ("exp", "times_exp", "expm1")]
        alarms += [(abs(x) > tested, abs(failing.value(x)) > seen) for x in exponents for seen, tested in _EXPONENTS]
        alarms += [alarm for node in nodes if node.op in ("add", "sub") for alarm in _sum_alarms(node, failing)]
        return self._rescued(usual, self._alarm(usual, alarms, _DOUBLED), _DOUBLED, precise)

    def _alarm(self, usual: Node, alarms: Iterable[Alarm], kind: Kind) -> Node:
        """Those alarms are passed over that sound often, or just because an argument is a round number."""
        ordinary, rounded = self._usual
        size, caught, costs = abs(rounded.value(usual)), {}, {}
        sound = (size >= kind.least_result) & (size < np.inf)
        for test, rows in alarms:
            often = np.mean(ordinary.value(test))
            if rows.any() and often <= kind.share and np.mean(rounded.value(test) & sound) <= 2 * often:
                steps = sum(1 for _ in ordered([test], lambda node: node.args if node.op in TESTS else ()))
                work = steps * (6 if self._varies(test) else 1) * (3 if test.args[0].op == "isnan" else 1)
                caught[test], costs[test] = rows, work + 6000 * often
        return some(sorted(_cover(caught, costs), key=self._varies))

    def _rescued(self, graph: Node, alarm: Node, kind: Kind, body: Node) -> Node:
        parameters = [node for node in self.sampler.nodes if node in body.free]
        return call("rescue", ~alarm, graph, Routine(kind.name, kind.summary, parameters, body).called())

    def _varies(self, node: Node) -> bool:
        return self.sampler.nodes[0] in node.free


def _size_alarms(node: Node, failing: Interpreter, sizes: Sequence[tuple[float, float]]) -> Iterator[Alarm]:
    """Tests that a value is very large or very small."""
    size = np.abs(failing.value(node))
    for seen, tested in sizes:
        large, small = size > seen, size < 1 / seen
        if large.any():
            yield abs(node) > tested, large
        if small.any():
            tiny = abs(node) < float(f"{1 / tested:.0e}")
            yield tiny, small
            yield from ((tiny & test, small & failing.value(test)) for test in _not_truly_zero(node))


def _not_truly_zero(node: Node) -> Iterator[Node]:
    """Tests that may tell an underflow from an exact 0."""
    yield abs(node) > 0
    if node.op in ("exp", "times_exp"):
        yield node.args[-1] < -600
    elif node.op == "pow":
        yield abs(node.args[0]) > 0
    elif node.args:
        yield every(abs(argument) > 0 for argument in sorted(node.free, key=lambda argument: argument.value))


def _sum_alarms(node: Node, failing: Interpreter) -> Iterator[Alarm]:
    """Tests that a sum is much smaller than its terms. Those of exact terms lose nothing."""
    if any(arg.args for arg in node.args):
        term = min(node.args, key=lambda arg: len(arg.free))
        for seen, tested in _CANCELLED:
            caught = failing.value(abs(node) < 1 / seen * abs(term))
            yield (test := abs(node) < 1 / tested * abs(term)), caught
            yield test & (abs(node) > 0), caught & (failing.value(node) != 0)


def _cover(caught: dict[Node, np.ndarray], costs: dict[Node, float]) -> list[Node]:
    """A cheap choice of the tests that catches all that they can: the best value first, then none that is spare."""
    tests, table, prices = list(caught), np.array([*caught.values()]), np.array([*costs.values()])
    chosen: list[int] = []
    while tests and (gains := table[:, ~table[chosen].any(axis=0)].sum(axis=1)).any():
        chosen.append(int(np.argmax(gains / prices)))
    for index in sorted(chosen, key=lambda index: -prices[index]):
        others = [other for other in chosen if other != index]
        if table[others].any(axis=0)[table[index]].all():
            chosen = others
    return [tests[index] for index in chosen]


def _differs(value: np.ndarray, true: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return ~np.isnan(true) & (value != true) & ~(abs(value - true) < np.maximum(ACCURATE * abs(true), UNDERFLOW))


def _always_computed(root: Node) -> list[Node]:
    """The arguments, and the numbers that native code and exports both compute in any case."""

    def parts(node: Node) -> Sequence[Node]:
        return () if node.op in ("shortcut", "result") else node.args[:2] if node.op == "fallback" else node.args

    nodes = dict.fromkeys([*sorted(root.free, key=lambda node: node.value), *ordered([root], parts)])
    return [node for node in nodes if node.free and node.op not in (*TESTS, "neg", "abs")]
