"""The order in which a back end works through a graph."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from symreject.kernels.graph import Node, invariants, loop_parts, ordered


def needed_first(node: Node) -> Sequence[Node]:
    """The parts of a node; for a loop, its start values and all that does not change in it."""
    if node.op != "loop":
        return node.args
    start, steps, going = loop_parts(node)
    return [*start, *invariants([*steps, going], node.free)]


class Schedule(ABC):
    """Computes each node once, and before a loop whatever does not change in it."""

    def __init__(self, known: dict[Node, Any]) -> None:
        self.known = known

    @abstractmethod
    def operation(self, node: Node) -> Any:
        """The back end's value for a node whose `prerequisites` are known."""

    @abstractmethod
    def loop(self, node: Node) -> Sequence[Any]:
        """The last values of the states of a loop whose `prerequisites` are known."""

    def prerequisites(self, node: Node) -> Sequence[Node]:
        """What must be computed before a node."""
        return needed_first(node)

    def value(self, root: Node) -> Any:
        """The back end's value for a node."""
        for node in ordered([root], lambda n: () if n in self.known else self.prerequisites(n)):
            if node in self.known:
                continue
            if node.op == "result" and node.args[0] in self.known:
                self.known[node] = self.known[node.args[0]][node.value]
            else:
                self.known[node] = self.loop(node) if node.op == "loop" else self.operation(node)
        return self.known[root]

    @contextmanager
    def scope(self, states: Sequence[Node] = (), values: Sequence[Any] = ()) -> Iterator[None]:
        """Within it, states have these values; what is computed there is forgotten afterwards."""
        outer = self.known
        self.known = {node: value for node, value in outer.items() if node.free.isdisjoint(states)}
        self.known.update(zip(states, values, strict=True))
        yield
        self.known = outer
