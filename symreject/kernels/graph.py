"""Computations on doubles, as graphs in which equal parts are one node.

Every back end reads this form. Besides arithmetic and named functions it has:

- `select(test, a, b)`, which is `a` where the test holds and `b` elsewhere;
- `fallback(test, a, b)`, the same, where `b` is rarely needed and native code computes it only then;
- `shortcut(test, a, b)`, a fallback in which `b` is right everywhere, so that exports keep `b` alone;
- `patch(test, a, b)`, a fallback whose `b` ordinary data do need here and there;
- `subroutine` and `shared`, which call a graph of their own: one that is seldom run, or one that is run often;
- `later`, which hands its parts on to the next of a kernel's loops;
- `loop`, whose states are read by `result` nodes.
"""

from __future__ import annotations

import itertools
import math
import operator
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any
from weakref import WeakValueDictionary

TESTS = frozenset({"lt", "le", "eq", "isnan", "and", "or", "not", "true", "false"})
RARE_BRANCHES = frozenset({"fallback", "shortcut", "patch"})
BRANCHES = RARE_BRANCHES | {"select"}


class Node:
    """One operation. Nodes come from `make`, so equal nodes are identical."""

    __slots__ = ("__weakref__", "args", "free", "op", "rank", "value")

    def __init__(self, op: str, args: tuple[Node, ...], value: Any) -> None:
        self.op, self.args, self.value = op, args, value
        self.free: frozenset[Node] = frozenset().union(*(arg.free for arg in args))
        if op in ("argument", "state"):
            self.free = frozenset({self})
        elif op == "loop":
            self.free -= set(value)
        # An order of nodes that is the same in every process.
        label = value[0] if op == "state" else None if op == "loop" else value
        self.rank: int = hash((zlib.crc32(f"{op}{label}".encode()), *(arg.rank for arg in args)))

    def __repr__(self) -> str:
        return f"{self.op}({', '.join(map(repr, self.args))})" if self.args else str(self.value or self.op)

    def __add__(self, other: Operand) -> Node:
        return call("add", self, other)

    def __radd__(self, other: float) -> Node:
        return call("add", other, self)

    def __sub__(self, other: Operand) -> Node:
        return call("sub", self, other)

    def __rsub__(self, other: float) -> Node:
        return call("sub", other, self)

    def __mul__(self, other: Operand) -> Node:
        return call("mul", self, other)

    def __rmul__(self, other: float) -> Node:
        return call("mul", other, self)

    def __truediv__(self, other: Operand) -> Node:
        return call("div", self, other)

    def __rtruediv__(self, other: float) -> Node:
        return call("div", other, self)

    def __neg__(self) -> Node:
        return call("neg", self)

    def __abs__(self) -> Node:
        return call("abs", self)

    def __lt__(self, other: Operand) -> Node:
        return call("lt", self, other)

    def __le__(self, other: Operand) -> Node:
        return call("le", self, other)

    def __gt__(self, other: Operand) -> Node:
        return call("lt", other, self)

    def __ge__(self, other: Operand) -> Node:
        return call("le", other, self)

    def __and__(self, other: Node) -> Node:
        return call("and", self, other)

    def __or__(self, other: Node) -> Node:
        return call("or", self, other)

    def __invert__(self) -> Node:
        return call("not", self)

    def equals(self, other: Operand) -> Node:
        """The test that two values are equal; `==` compares the nodes themselves."""
        return call("eq", self, other)


Operand = Node | float
_nodes: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()
_serials = itertools.count()


def make(op: str, args: tuple[Node, ...] = (), value: Any = None) -> Node:
    """The one node with these parts."""
    key = (op, args, value.hex() if op == "constant" else value)
    return _nodes.get(key) or _nodes.setdefault(key, Node(op, args, value))


def constant(value: Operand) -> Node:
    """A number as a node."""
    return value if isinstance(value, Node) else make("constant", value=float(value))


def argument(name: str) -> Node:
    """An input of the computation."""
    return make("argument", value=name)


def state(name: str) -> Node:
    """A new variable for a loop."""
    return make("state", value=(name, next(_serials)))


ZERO, ONE, MINUS_ONE, NAN = map(constant, (0, 1, -1, math.nan))
TRUE, FALSE = make("true"), make("false")
_FOLDED: dict[str, Callable[..., Any]] = {
    **{op: getattr(operator, op) for op in ("add", "sub", "mul", "neg", "abs", "lt", "le", "eq")},
    "isnan": math.isnan,
}


def call(op: str, *operands: Operand) -> Node:
    """An operation on nodes or numbers, less any step that changes nothing."""
    args = tuple(map(constant, operands))
    if op in _FOLDED and all(arg.op == "constant" for arg in args):
        value = _FOLDED[op](*(arg.value for arg in args))
        return (TRUE if value else FALSE) if op in TESTS else constant(value)
    return _shortened(op, args) or make(op, args)


def _shortened(op: str, args: tuple[Node, ...]) -> Node | None:
    first, last = args[0], args[-1]
    neutral = {"add": ZERO, "mul": ONE, "and": TRUE, "or": FALSE}.get(op)
    if neutral in args:
        return last if first is neutral else first
    match op:
        case "sub" if last is ZERO:
            return first
        case "div" if last is ONE:
            return first
        case "mul" if MINUS_ONE in args:
            return -(last if first is MINUS_ONE else first)
        case "add" | "sub" if last.op == "neg":
            return call("sub" if op == "add" else "add", first, last.args[0])
        case "add" if first.op == "neg":
            return last - first.args[0]
        case "neg" | "not" if first.op == op:
            return first.args[0]
        case "abs" if first.op in ("neg", "abs"):
            return abs(first.args[0])
        case "not" if first in (TRUE, FALSE):
            return FALSE if first is TRUE else TRUE
        case "and" | "or" if first is last or first in (TRUE, FALSE):
            return first
        case "and" | "or" if last in (TRUE, FALSE):
            return last
        case "exp" if first is ZERO:
            return ONE
        case "div" if first.op == last.op == "constant" and last.value:
            return constant(first.value / last.value)
        case "log" if first is ONE:
            return ZERO
        case _ if op in BRANCHES and (first in (TRUE, FALSE) or args[1] is last):
            return args[1] if first is TRUE else last
    return None


def select(test: Node, yes: Operand, no: Operand) -> Node:
    """`yes` where the test holds and `no` elsewhere."""
    return call("select", test, yes, no)


def fallback(test: Node, usual: Operand, rare: Operand) -> Node:
    """`usual` where the test holds and `rare` elsewhere."""
    return call("fallback", test, usual, rare)


def patch(test: Node, usual: Operand, other: Operand) -> Node:
    """`usual` where the test holds and `other` elsewhere."""
    return call("patch", test, usual, other)


def is_finite(x: Node) -> Node:
    """The test that a number is neither infinite nor NaN."""
    return abs(x) < math.inf


def is_normal(x: Node) -> Node:
    """The test that a number is positive, finite and not subnormal."""
    return (x >= sys.float_info.min) & (x < math.inf)


def is_whole(x: Node) -> Node:
    """The test that a number has no fractional part."""
    return call("floor", x).equals(x)


def is_rescue(node: Node) -> bool:
    """Whether it is a branch whose rare side is a subroutine."""
    return node.op in BRANCHES and node.args[2].op == "subroutine"


def first_of(tests: Sequence[Node], values: Sequence[Node]) -> Node:
    """The value of the first test that holds; the last value if none does."""
    pairs = reversed(list(zip(tests[:-1], values[:-1], strict=True)))
    return reduce(lambda otherwise, pair: select(pair[0], pair[1], otherwise), pairs, values[-1])


def every(tests: Iterable[Node]) -> Node:
    """The test that all the tests hold."""
    return reduce(operator.and_, dict.fromkeys(tests), TRUE)


def some(tests: Iterable[Node]) -> Node:
    """The test that at least one of the tests holds."""
    return reduce(operator.or_, dict.fromkeys(tests), FALSE)


def total(terms: Iterable[Node]) -> Node:
    """The sum, from left to right."""
    return reduce(operator.add, terms, ZERO)


def power(base: Node, exponent: int) -> Node:
    """A whole power, by repeated squaring."""
    if exponent < 0:
        return 1 / power(base, -exponent)
    if exponent < 2:
        return base if exponent else ONE
    half = power(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half


def iterate(start: Mapping[Node, Operand], going: Node, step: Mapping[Node, Node]) -> dict[Node, Node]:
    """The last values of the states: from `start`, all take their `step` at once while `going` holds."""
    states = tuple(start)
    loop = make("loop", (*map(constant, start.values()), *(step[s] for s in states), going), states)
    return {s: make("result", (loop,), index) for index, s in enumerate(states)}


def loop_parts(loop: Node) -> tuple[tuple[Node, ...], tuple[Node, ...], Node]:
    """The start values, the steps and the test of a loop."""
    size = len(loop.value)
    return loop.args[:size], loop.args[size:-1], loop.args[-1]


def ordered(
    roots: Iterable[Node], parts: Callable[[Node], Sequence[Node]] = operator.attrgetter("args")
) -> Iterator[Node]:
    """Each node once, after its parts."""
    seen: set[Node] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        node, ready = stack.pop()
        if ready:
            yield node
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack.extend((part, False) for part in reversed(parts(node)))


def length(root: Node) -> int:
    """The number of nodes."""
    return sum(1 for _ in ordered([root]))


def arguments_of(root: Node) -> list[Node]:
    """Those that it depends on, by name."""
    return sorted(root.free, key=lambda node: node.value)


def with_parts(node: Node, args: tuple[Node, ...]) -> Node:
    """The same operation on other parts."""
    if args == node.args:
        return node
    return call(node.op, *args) if node.value is None else make(node.op, args, node.value)


def rebuilt(
    roots: Sequence[Node], change: Callable[[Node], Node | None], keep: Callable[[Node], bool] = lambda _: False
) -> list[Node]:
    """The graph after `change`, which sees each node with its parts already changed, except the parts to `keep`."""
    new: dict[Node, Node] = {}
    for node in ordered(roots, lambda node: () if keep(node) else node.args):
        if not keep(node):
            same = with_parts(node, tuple(new.get(arg, arg) for arg in node.args))
            new[node] = change(same) or same
    return [new.get(root, root) for root in roots]


def without_shortcuts(root: Node) -> Node:
    """The graph with the long way of each shortcut."""
    return rebuilt([root], lambda node: node.args[2] if node.op == "shortcut" else None)[0]


def substituted(root: Node, values: Mapping[Node, Node]) -> Node:
    """The graph with some variables replaced."""
    return rebuilt([root], lambda node: values.get(node), lambda node: node.free.isdisjoint(values))[0]


def replaced(root: Node, values: Mapping[Node, Node]) -> Node:
    """The graph with any nodes replaced, all at once."""
    new = dict(values)
    for node in ordered([root], lambda node: () if node in values else node.args):
        new[node] = values.get(node) or with_parts(node, tuple(new[arg] for arg in node.args))
    return new[root]


def invariants(roots: Iterable[Node], steady: frozenset[Node]) -> list[Node]:
    """The largest parts of a graph that depend only on the `steady` variables."""
    nodes = ordered(roots, lambda node: () if node.free <= steady else node.args)
    return [node for node in nodes if node.free <= steady]
