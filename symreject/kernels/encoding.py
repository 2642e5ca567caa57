"""Graphs as text, for the cache and for subroutines."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from symreject.kernels.graph import TESTS, Node, argument, constant, make, ordered, replaced, state


def encoded(roots: Sequence[Node]) -> bytes:
    """Graphs as JSON: each node with the places of its parts, then the places of the roots."""
    places: dict[Node, int] = {}
    rows: list[list[Any]] = []
    for node in ordered(roots, lambda node: (*node.value, *node.args) if node.op == "loop" else node.args):
        places[node] = len(rows)
        value = node.value[0] if node.op == "state" else node.value
        rows.append(
            [node.op, [places[arg] for arg in node.args], [*map(places.get, value)] if node.op == "loop" else value]
        )
    return json.dumps([rows, [places[root] for root in roots]]).encode()


def decoded(text: bytes) -> list[Node]:
    """The inverse of `encoded`."""
    rows, roots = json.loads(text)
    nodes: list[Node] = []
    for op, args, value in rows:
        parts = tuple(nodes[place] for place in args)
        nodes.append(
            state(value)
            if op == "state"
            else make(op, parts, tuple(nodes[i] for i in value) if op == "loop" else value)
        )
    return [nodes[place] for place in roots]


class Form(NamedTuple):
    """A stable graph, and the relative error that its quick test allows."""

    graph: Node
    tolerance: float


def packed(forms: Sequence[Form]) -> bytes:
    """Forms as JSON."""
    return encoded([node for form in forms for node in (form.graph, constant(form.tolerance))])


def unpacked(text: bytes) -> list[Form]:
    """The inverse of `packed`."""
    nodes = decoded(text)
    return [Form(graph, tolerance.value) for graph, tolerance in zip(nodes[::2], nodes[1::2], strict=True)]


class Routine(NamedTuple):
    """A graph that back ends write as a function of its own."""

    name: str
    summary: str
    parameters: Sequence[Node]
    body: Node

    def called(self) -> Node:
        """A node that applies it to its own parameters. No rewriting of that node reaches the body."""
        text = encoded([*self.parameters, self.body]).decode()
        return make("subroutine", tuple(self.parameters), f"{self.name}\n{self.summary}\n{text}")


def routine_of(node: Node, definitions: Mapping[str, Callable[..., Node]]) -> Routine:
    """The routine that a node holds, or the definition of another node's operation."""
    if node.value:
        name, summary, text = node.value.split("\n")
        *parameters, body = decoded(text.encode())
        return Routine(name, summary, parameters, body)
    definition = definitions[node.op]
    parameters = [*map(argument, inspect.signature(definition).parameters)]
    return Routine(node.op, (definition.__doc__ or "").partition("\n")[0], parameters, definition(*parameters))


def shared(graph: Node, variables: frozenset[Node]) -> Node:
    """A call of the graph, so that its code is written once. What is free of the variables stays outside."""

    def is_outside(node: Node) -> bool:
        return node.free.isdisjoint(variables) and node.free <= graph.free and node.op not in TESTS

    parts = ordered([graph], lambda node: () if is_outside(node) else node.args)
    given = [node for node in parts if node in variables or (node.free and is_outside(node))]
    places = {node: argument(f"part {i}") for i, node in enumerate(given)}
    call = Routine("part", "What a loop computes at each point.", [*places.values()], replaced(graph, places))
    return make("shared", tuple(places), call.called().value)
