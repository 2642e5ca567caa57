"""Cheap tests that tell when a form is about to lose its value, chosen to catch the rows at which it is seen to."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from symreject.kernels.graph import RARE_BRANCHES, TESTS, Node, every, ordered
from symreject.kernels.stable.interpreter import Interpreter

# A test is chosen for what it catches at the first size, and then made at the second, since a sample has gaps.
Levels = Sequence[tuple[float, float]]
_EXTREME = ((1e300, 1e270), (1e150, 1e120))
_EXTREME_ARGUMENTS = (*_EXTREME, (1e95, 1e70), (1e45, 1e30))
_LARGE, _EXPONENTS = ((1e45, 1e30), (1e20, 1e15), (1e12, 1e9)), ((400, 300), (130, 100))
_CANCELLED = ((2e5, 1e5), (2e4, 1e4), (2e3, 2e3))
# A test, and which of the failing rows it catches.
Alarm = tuple[Node, np.ndarray]


def for_range(root: Node, failing: Interpreter) -> Iterator[Alarm]:
    """Those that may foretell an overflow or an underflow."""
    for node in _always_computed(root):
        yield from _of_size(node, failing, _EXTREME if node.args else _EXTREME_ARGUMENTS)


def for_tails(root: Node, failing: Interpreter) -> Iterator[Alarm]:
    """That a shortcut is not taken. No other test sees into its long way, but this one sounds in any far tail."""
    tests = (~node.args[0] for node in _always_computed(root) if node.op == "shortcut")
    yield from ((test, failing.value(test)) for test in tests)


def for_digits(root: Node, failing: Interpreter) -> Iterator[Alarm]:
    """Those that may foretell a loss of digits. A sum of exact terms loses none."""
    for node in _always_computed(root):
        yield from _of_size(node, failing, _LARGE)
        if node.op in ("exp", "times_exp", "expm1"):
            size = abs(node.args[-1])
            yield from ((size > tested, failing.value(size > seen)) for seen, tested in _EXPONENTS)
        if node.op in ("add", "sub") and any(arg.args for arg in node.args):
            yield from _of_cancelling(node, failing)


def cheapest_cover(caught: Mapping[Node, np.ndarray], costs: Mapping[Node, float]) -> list[Node]:
    """Some of the tests that catch all that any does: the best value first, and in the end none that is spare."""
    tests, table, prices = list(caught), np.array([*caught.values()]), np.array([costs[test] for test in caught])
    chosen: list[int] = []
    while tests and (gains := table[:, ~table[chosen].any(axis=0)].sum(axis=1)).any():
        chosen.append(int(np.argmax(gains / prices)))
    for index in sorted(chosen, key=lambda index: -prices[index]):
        others = [other for other in chosen if other != index]
        if not np.any(table[index] & ~table[others].any(axis=0)):
            chosen = others
    return [tests[index] for index in chosen]


def _of_size(node: Node, failing: Interpreter, levels: Levels) -> Iterator[Alarm]:
    size = np.abs(failing.value(node))
    for seen, tested in levels:
        if (large := size > seen).any():
            yield abs(node) > tested, large
        if (small := size < 1 / seen).any():
            yield (tiny := abs(node) < float(f"{1 / tested:.0e}")), small
            yield from ((tiny & test, small & failing.value(test)) for test in _not_truly_zero(node))


def _not_truly_zero(node: Node) -> Iterator[Node]:
    """Tests that may tell an underflow from an exact 0."""
    yield abs(node) > 0
    if node.op in ("exp", "times_exp"):
        yield node.args[-1] < -600
    elif node.op == "pow":
        yield abs(node.args[0]) > 0
    elif node.args:
        yield every(abs(argument) > 0 for argument in _arguments(node))


def _of_cancelling(node: Node, failing: Interpreter) -> Iterator[Alarm]:
    term = abs(min(node.args, key=lambda arg: len(arg.free)))
    for seen, tested in _CANCELLED:
        test, caught = abs(node) < 1 / tested * term, failing.value(abs(node) < 1 / seen * term)
        yield test, caught
        yield test & (abs(node) > 0), caught & (failing.value(node) != 0)


def _arguments(node: Node) -> list[Node]:
    return sorted(node.free, key=lambda argument: argument.value)


def _always_computed(root: Node) -> list[Node]:
    """The arguments, and the numbers that native code and exports both compute in any case."""

    def parts(node: Node) -> Sequence[Node]:
        return () if node.op == "shortcut" else node.args[:2] if node.op in RARE_BRANCHES else node.args

    nodes = dict.fromkeys([*_arguments(root), *ordered([root], parts)])
    return [node for node in nodes if node.free and node.op not in (*TESTS, "neg", "abs")]
