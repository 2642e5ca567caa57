"""A graph as short passes over a block of numbers.

One long loop waits on its own results, since the processor looks only so far ahead. A loop that holds a single
exponential or logarithm has several rounds under way at once, and the block stays in the fastest cache.
A pass also ends at a `patch`, so that the numbers which need its other side can be gathered into whole vectors.
"""

from collections.abc import Sequence
from typing import NamedTuple

from symreject.kernels.graph import TESTS, Node, call, fallback, ordered, rebuilt
from symreject.kernels.native.expanding import DEFINED, expanded
from symreject.kernels.native.instructions import eager_parts
from symreject.kernels.special import fma

_LEAST_OPERATIONS = 12
# Bounds the stack that the buffers take.
_MOST_KEPT = 64
# The other operations that a processor can do while its divider does one of these.
_DIVIDER = {"div": 13, "sqrt": 25}


class Plan(NamedTuple):
    """What each pass but the last keeps for later ones, and the outputs of the last. A patch comes last in its pass."""

    kept: list[list[Node]]
    outputs: list[Node]


def is_gathered(node: Node, scalars: frozenset[Node]) -> bool:
    """Whether it is a patch that may be needed for some elements and not for others."""
    return node.op == "patch" and not node.args[0].free <= scalars


def planned(outputs: Sequence[Node], scalars: frozenset[Node]) -> Plan:
    """Replace functions by their definitions, and end a pass after each."""
    outputs = _with_fewer_divisions(rebuilt(outputs, lambda node: _lazy_on_scalars(node, scalars)), scalars)
    outputs, ends = expanded(outputs, scalars)
    work = _usual_work(outputs, scalars)
    passes: list[list[Node]] = [[]]
    for place, node in enumerate(work):
        passes[-1].append(node)
        is_full = node in ends and len(passes[-1]) >= _LEAST_OPERATIONS and _is_long(work[place + 1 :])
        if is_full or is_gathered(node, scalars):
            passes.append([])
    kept = _crossing(passes, outputs) if len(passes) <= _MOST_KEPT else []
    return Plan([nodes for nodes in kept if nodes] if sum(map(len, kept)) <= _MOST_KEPT else [], outputs)


def _is_long(work: Sequence[Node]) -> bool:
    return len(work) > _LEAST_OPERATIONS or any(node.op in ("div", "sqrt") for node in work)


def _with_fewer_divisions(outputs: Sequence[Node], scalars: frozenset[Node]) -> Sequence[Node]:
    """Where all else would wait for the divider, a quotient by a scalar is a product, corrected as Markstein does."""

    def corrected(node: Node) -> Node | None:
        if node.op != "div" or node.free <= scalars or not node.args[1].free <= scalars:
            return None
        x, divisor = node.args
        guess = x * (1 / divisor)
        quotient = fma(fma(guess, divisor, -x), -(1 / divisor), guess)
        return fallback(~call("isnan", quotient), quotient, node)

    work = _usual_work(expanded(outputs, scalars)[0], scalars)
    waiting = sum(_DIVIDER.get(node.op, 0) for node in work)
    return rebuilt(outputs, corrected) if waiting > max(len(work), 2 * _DIVIDER["div"] - 1) else outputs


def _usual_work(outputs: Sequence[Node], scalars: frozenset[Node]) -> list[Node]:
    nodes = ordered(outputs, lambda node: () if node.free <= scalars else eager_parts(node))
    return [node for node in nodes if not node.free <= scalars]


def _lazy_on_scalars(node: Node, scalars: frozenset[Node]) -> Node | None:
    """A choice that is the same for all elements need not compute both sides."""
    if node.op != "select" or not node.args[0].free <= scalars:
        return None
    dear = [
        [n for n in ordered([side]) if n.op in (*DEFINED, "loop") and not n.free <= scalars] for side in node.args[1:]
    ]
    return call("either", *node.args) if all(dear) and set(dear[0]) != set(dear[1]) else None


def _crossing(passes: list[list[Node]], outputs: Sequence[Node]) -> list[list[Node]]:
    """For each pass but the last, the numbers that a later one is sure to read. Tests are made again."""
    kept: list[list[Node]] = []
    read = set(outputs)
    for later, earlier in zip(passes[:0:-1], passes[-2::-1], strict=True):
        read.update(part for node in later for part in eager_parts(node))
        for node in reversed(earlier):
            if node in read and node.op in TESTS:
                read.update(node.args)
        kept.append([node for node in earlier if node in read and node.args and node.op not in (*TESTS, "loop")])
    return kept[::-1]
