"""What the kinds of arithmetic share: the walk through a graph, its tests and its choices."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from symreject.kernels import special
from symreject.kernels.graph import BRANCHES, Node, call, make, select
from symreject.kernels.schedule import Schedule

Pair = tuple[Node, Node]
Rules = Mapping[str, Callable[..., Node]]
COMMON_RULES: Rules = {
    "fma": lambda a, b, c: a * b + c,
    "log_sum": special.log_sum,
    "exp_rest": special.exp_rest,
    "log_rest": special.log_rest,
    "max": special.maximum,
    "min": special.minimum,
}


def plain(op: str, *args: Node) -> Node:
    """Within a rule, a function that is left to doubles."""
    return call(f"plain {op}", *args)


class Lifting(Schedule):
    """The value of a number is a pair of nodes, whose first is NaN if the number is. That of a test is a test."""

    # Operations in terms of others.
    rules: ClassVar[Rules]

    @abstractmethod
    def pair(self, x: Node) -> Pair:
        """A double as a pair."""

    @abstractmethod
    def double(self, x: Pair) -> Node:
        """The double nearest to a pair."""

    @abstractmethod
    def sides(self, a: Pair, b: Pair) -> Pair:
        """Two doubles that compare as the pairs do."""

    @abstractmethod
    def arithmetic(self, op: str, *args: Pair) -> Pair | None:
        """The value of an operation, or None if it is left to doubles."""

    @classmethod
    def lifted(cls, root: Node) -> Node:
        """A graph on doubles that works in this arithmetic within."""
        lifting = cls({})
        return lifting.double(lifting.value(root))

    def prerequisites(self, node: Node) -> Sequence[Node]:
        return () if node.op == "loop" else node.args[2:] if node.op == "shortcut" else node.args

    def loop(self, node: Node) -> Sequence[Pair]:
        """A loop within a special function is left to doubles."""
        return [self.pair(make("result", (node,), index)) for index in range(len(node.value))]

    def operation(self, node: Node) -> Any:
        op, args = node.op, [self.known[arg] for arg in self.prerequisites(node)]
        if op in self.rules:
            return self.value(self.rules[op](*node.args))
        if not args:
            return node if op in ("true", "false") else self.pair(node)
        if op == "shortcut":
            return args[0]
        if op in ("and", "or", "not"):
            return call(op, *args)
        if op == "isnan":
            return call(op, args[0][0])
        if op in ("lt", "le", "eq"):
            return call(op, *self.sides(*args))
        if op in BRANCHES:
            return tuple(select(args[0], *parts) for parts in zip(*args[1:], strict=True))
        return self.arithmetic(op, *args) or self.pair(call(op.removeprefix("plain "), *map(self.double, args)))
