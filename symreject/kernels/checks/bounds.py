"""A running bound on the rounding error of a graph, as a graph itself (Wilkinson, 1963).

The true value of a node v is (v ± A u) exp(± R u), where u is one rounding. Products pass on R without any work at run
time, so code is needed only where terms may cancel or a function may magnify an error.
"""

from __future__ import annotations

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import product, starmap

from symreject.kernels.checks.gains import EFFECTS, MILD, Effect, Gain, over
from symreject.kernels.graph import (
    BRANCHES,
    ONE,
    RARE_BRANCHES,
    TESTS,
    TRUE,
    ZERO,
    Node,
    Operand,
    constant,
    every,
    ordered,
    select,
)
from symreject.kernels.special import fma

ROUNDING = 2.0**-53
# A form may hold doubled arithmetic, in which the error of a high part is in the low one.
_HIGH, _LOW = "rounded", ("sum_error", "product_error", "quotient_error")
_ARITHMETIC: dict[str, Callable[..., float]] = {op: getattr(operator, op) for op in ("add", "sub", "mul", "neg")}


@dataclass(frozen=True)
class Terms:
    """A sum of positive multiples of nodes that are not negative."""

    weights: Mapping[Node, float] = field(default_factory=dict)

    @staticmethod
    def of(value: Operand) -> Terms:
        """One number or node."""
        node = constant(value)
        return Terms({} if node is ZERO else {ONE: node.value} if node.op == "constant" else {node: 1})

    def __bool__(self) -> bool:
        return bool(self.weights)

    def __add__(self, other: Terms) -> Terms:
        return Terms({n: self.weights.get(n, 0) + other.weights.get(n, 0) for n in {**self.weights, **other.weights}})

    def __or__(self, other: Terms) -> Terms:
        """At least the larger of the two."""
        nodes = {**self.weights, **other.weights}
        return Terms({n: max(self.weights.get(n, 0), other.weights.get(n, 0)) for n in nodes})


@dataclass(frozen=True)
class Error:
    """R and A, and the tests without which they say nothing."""

    relative: Terms = field(default_factory=Terms)
    absolute: Terms = field(default_factory=Terms)
    needs: tuple[Node, ...] = ()
    # The value is a small whole number.
    is_whole: bool = False

    @property
    def is_exact(self) -> bool:
        """Whether no rounding has touched the value."""
        return not (self.relative or self.absolute)


def joined(*needs: Iterable[Node]) -> tuple[Node, ...]:
    """Each test once."""
    return tuple(dict.fromkeys(test for tests in needs for test in tests))


class Bounds(ABC):
    """The rules that the quick bound and the tight one share. Work on `scalars` alone is kept together."""

    def __init__(self, scalars: frozenset[Node] = frozenset()) -> None:
        self.scalars, self.errors = scalars, dict[Node, Error]()
        # The needs that the rule for the current node has added.
        self.wanted: list[Node] = []

    @abstractmethod
    def size(self, x: Node) -> Node:
        """|x|."""

    @abstractmethod
    def absolute(self, x: Node) -> Terms:
        """The whole error of a node as an absolute one."""

    @abstractmethod
    def relative(self, x: Node) -> Terms:
        """The whole error of a node as a relative one."""

    @abstractmethod
    def sum(self, node: Node) -> Error:
        """The error of a sum or a difference, before its own rounding."""

    def own(self, node: Node, roundings: float) -> Terms:
        """The error that an operation adds."""
        return Terms.of(roundings)

    def error(self, root: Node) -> Error:
        """The error of a node; for a test, only its needs."""
        for node in ordered([root], lambda n: () if n in self.errors else n.args):
            if node not in self.errors:
                self.wanted = []
                error = self.operation(node)
                parts = () if node.op in (*BRANCHES, "isnan") else node.args
                needs = joined(*(self.errors[part].needs for part in parts), error.needs, self.wanted)
                self.errors[node] = replace(error, needs=needs)
        return self.errors[root]

    def total(self, terms: Terms) -> Node:
        """The sum as a node."""
        result = ZERO
        for node, weight in sorted(terms.weights.items(), key=lambda term: self.varies(term[0])):
            plain = result is ZERO or node is ONE or weight == 1
            result = result + weight * node if plain else fma(weight, node, result)
        return result

    def times(self, terms: Terms, factor: Operand) -> Terms:
        """The product with a factor that is not negative."""
        factor = constant(factor)
        if not terms or factor is ZERO:
            return Terms()
        if factor.op == "constant":
            return Terms({node: weight * factor.value for node, weight in terms.weights.items()})
        if len(terms.weights) > 1:
            return Terms.of(self.total(terms) * factor)
        return Terms({node * factor: weight for node, weight in terms.weights.items()})

    def operation(self, node: Node) -> Error:
        """The error of a node whose parts are known."""
        op, errors = node.op, [self.errors[arg] for arg in node.args]
        if op == "constant":
            return _of_constant(node.value)
        if op == "eq" and node.args[1] is ZERO and errors[0].absolute:
            # A term that is taken to be absent no longer passes its error on.
            self.wanted.append(~(node & (self.total(errors[0].absolute) > 0)))
        if op in TESTS or op in ("argument", _HIGH):
            return Error()
        if op == "div" and node.args[0] is node.args[1]:
            return Error()
        if op in ("neg", "abs"):
            return errors[0]
        if op in BRANCHES:
            return self.choice(node)
        if op in ("add", "sub", "mul") and all(error.is_whole for error in errors):
            return Error(is_whole=True)
        if op in ("add", "sub") and _are_alike(source := _source(node.args[0]), _source(node.args[1])):
            # The terms have one and the same error, so that max(d, 0) - d is exact where it is 0.
            return Error(self.errors[source].relative, self.times(self.errors[source].absolute, 2))
        if op in ("add", "sub", "mul", "div", "fma"):
            error = self.sum(node) if op in ("add", "sub") else self._product(node)
            is_exact = op in ("mul", "div") and any(map(_is_power_of_two, node.args[op == "div" :]))
            return error if is_exact else replace(error, relative=error.relative + self.own(node, 1))
        if op in ("max", "min"):
            return self._extreme(node)
        if op in _LOW:
            return Error(Terms.of(2))
        if op in MILD:
            return self.mild(node, MILD[op])
        return self.function(node, EFFECTS[op](node, *node.args))

    def _product(self, node: Node) -> Error:
        (a, b), (first, second) = node.args[:2], (self.errors[arg] for arg in node.args[:2])
        if node.op == "div":
            inverse = over(b)
            return Error(first.relative + self.relative(b), self.times(first.absolute, inverse))
        most = fma(ROUNDING, self.total(second.absolute), self.size(b)) if second.absolute else self.size(b)
        absolute = self.times(first.absolute, most) + self.times(second.absolute, self.size(a))
        if node.op == "fma":
            # Only polynomials are made of these, and they were fitted so that their terms do not cancel.
            last = self.errors[node.args[2]]
            return Error(self.times(first.relative + second.relative, 0.5) | last.relative, absolute + last.absolute)
        return Error(first.relative + second.relative, absolute)

    def _extreme(self, node: Node) -> Error:
        """The error of a number counts as far as it could make that number the chosen one."""
        reaches = (
            self.total(self.absolute(arg)) - self.size(node - arg) * (1 / ROUNDING)
            for arg in node.args
            if not self.errors[arg].is_exact
        )
        return Error(absolute=sum((Terms.of(select(reach > 0, reach, 0)) for reach in reaches), Terms()))

    def mild(self, node: Node, own: float) -> Error:
        """A function that magnifies neither kind of error."""
        error = self.errors[node.args[-1]]
        return Error(error.relative + self.own(node, own), error.absolute)

    def function(self, node: Node, effect: Effect) -> Error:
        """Any other function."""
        pairs = zip(node.args, effect.gains, strict=True)
        passed = sum((self.passed(arg, gain) for arg, gain in pairs if not self.errors[arg].is_exact), Terms())
        own, own_absolute = self.own(node, effect.own), Terms.of(effect.own_absolute)
        return Error(passed + own, own_absolute) if effect.is_relative else Error(own, passed + own_absolute)

    def passed(self, x: Node, gain: Gain) -> Terms:
        """What the error of one argument adds."""
        return self.times(self.relative(x) if gain.of_relative else self.absolute(x), gain.factor)

    def unless_within(self, x: Node, distance: Node | None, terms: Terms) -> Terms:
        """The terms, but nothing where the error of x is less than a distance."""
        if distance is None:
            return terms
        return self.either(ROUNDING * self.total(self.absolute(x)) < distance, Terms(), terms)

    def choice(self, node: Node) -> Error:
        """The error, and the needs, of the side that is chosen."""
        (test, *sides), (yes, no) = node.args, (self.errors[arg] for arg in node.args[1:])
        if any(self.errors[side].is_whole and side is not ZERO for side in sides):
            relative = self.either(test, yes.relative, no.relative)  # since the logarithm of 1 must stay exact
        else:
            relative = self.steady(yes.relative) | self.steady(no.relative)
            relative += self.either(test, self.moving(yes.relative), self.moving(no.relative))
        absolute = self.either(test, yes.absolute, no.absolute)
        return Error(relative, absolute, self.conditional(node, yes, no), yes.is_whole and no.is_whole)

    def conditional(self, node: Node, yes: Error, no: Error) -> tuple[Node, ...]:
        """What each side needs, where it is chosen. A rare side is right even if it is chosen by mistake."""
        test = node.args[0]
        first, second = (joined(self.errors[test].needs, side.needs) for side in (yes, no))
        second = no.needs if node.op in RARE_BRANCHES else second
        needs = [need for need in first if need in second]
        for chosen, side in ((test, first), (~test, second)):
            needs.append(~chosen | every(need for need in side if need not in needs))
        return tuple(need for need in needs if need is not TRUE)

    def either(self, test: Node, yes: Terms, no: Terms) -> Terms:
        """The terms of one side or the other."""
        return yes if yes == no else Terms.of(select(test, self.total(yes), self.total(no)))

    def varies(self, node: Node) -> bool:
        """Whether it depends on more than scalars."""
        return not node.free <= self.scalars

    def moving(self, terms: Terms) -> Terms:
        """The terms that vary."""
        return Terms({node: weight for node, weight in terms.weights.items() if self.varies(node)})

    def steady(self, terms: Terms) -> Terms:
        """The other terms."""
        return Terms({node: weight for node, weight in terms.weights.items() if not self.varies(node)})


def _are_alike(one: Node, other: Node) -> bool:
    """Whether they are the same but for their sign, roundings included."""
    return one is other or (one.op == other.op == "sub" and one.args == other.args[::-1])


@lru_cache(maxsize=4096)
def _source(node: Node) -> Node:
    """The number of which a node is always 1, 0 or -1 times."""
    parts = [part for part in node.args[node.op == "select" :] if part is not ZERO]
    if node.op == "mul":
        parts = [part for part in node.args if not (_values(part) or {2}) <= {-1, 0, 1}]
    elif node.op not in ("neg", "abs", "max", "min", "select"):
        return node
    sources = set(map(_source, parts))
    return sources.pop() if len(sources) == 1 and (node.op != "mul" or len(parts) == 1) else node


@lru_cache(maxsize=4096)
def _values(node: Node) -> frozenset[float]:
    """The values that arithmetic on choices among whole constants can have; none for any other node."""
    if node.op == "constant":
        return frozenset([node.value] * _of_constant(node.value).is_whole)
    parts = [*map(_values, node.args[node.op == "select" :])] if node.op in (*_ARITHMETIC, "select") else []
    if not (parts and all(parts)):
        return frozenset()
    return parts[0] | parts[1] if node.op == "select" else frozenset(starmap(_ARITHMETIC[node.op], product(*parts)))


def _of_constant(value: float) -> Error:
    """A constant with few bits is taken to be exact."""
    if not math.isfinite(value) or (math.frexp(value)[0] * 2**40).is_integer():
        return Error(is_whole=math.isfinite(value) and value.is_integer() and abs(value) < 1000)
    return Error(Terms.of(1))


def _is_power_of_two(node: Node) -> bool:
    return node.op == "constant" and abs(math.frexp(node.value)[0]) == 0.5
