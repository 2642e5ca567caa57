"""A test, cheap enough for every element, that a value is accurate. It may fail where the value is so all the same."""

import math

from symreject.kernels.checks.bounds import ROUNDING, Bounds, Error, Terms
from symreject.kernels.checks.gains import GREATEST, Effect, Gain, over
from symreject.kernels.checks.ranges import Ranges, Span
from symreject.kernels.graph import (
    BRANCHES,
    ONE,
    RARE_BRANCHES,
    TESTS,
    TRUE,
    ZERO,
    Node,
    arguments_of,
    call,
    constant,
    every,
    ordered,
    select,
)

# The relative error that a value may have.
TOLERANCE = 1e-11
# Arguments are taken to be 0 or between these powers of ten, so that short products need no test of their range.
REACH, _NEAR_REACH = 30, 4
# The bound is of first order, so a relative error must be below this many roundings before something may damp it.
_LINEAR = 1e12
# The roundings of the doubled arithmetic, as shares of those of doubles.
_DOUBLED = dict.fromkeys(("add", "sub", "mul", "div", "fma", "sqrt"), 1e-14)
_DOUBLED |= dict.fromkeys(("exp", "expm1", "times_exp", "log", "log1p", "log_sum"), 1e-8)
_DOUBLED["pow"] = 1e-6
_ALGEBRAIC = {"argument", "constant", "add", "sub", "mul", "div", "neg", "abs", "sqrt", *TESTS, *BRANCHES}


def moderate(x: Node, reach: int) -> Node:
    """The test that a number is 0, or within 10^±reach in size."""
    return (abs(x) < float(f"1e{reach}")) & ((abs(x) > float(f"1e-{reach}")) | x.equals(0))


def in_reach(root: Node, reach: int = REACH) -> tuple[Node, Ranges]:
    """The test that the arguments are moderate, and the ranges there."""
    arguments = arguments_of(root)
    return every(moderate(x, reach) for x in arguments), Ranges(root, dict.fromkeys(arguments, Span(-reach, reach)))


class Quick(Bounds):
    """Its needs take in those for range."""

    def __init__(self, ranges: Ranges, scalars: frozenset[Node] = frozenset()) -> None:
        super().__init__(scalars)
        self.root, self.ranges = ranges.root, ranges

    def holds(self, tolerance: float) -> Node:
        """The test that the root has no larger relative error. NaN passes, unless an overflow may have made it."""
        error = self.error(self.root)
        left = tolerance / ROUNDING - self.total(self.steady(error.relative))
        moving = self.total(self.moving(error.relative))
        if error.absolute:
            # At a value of 0 the second test would pass any relative error.
            is_linear = ~(moving > _LINEAR) if self.most(self.moving(error.relative)) > _LINEAR else TRUE
            return self.in_range() & is_linear & ~(self.total(error.absolute) > (left - moving) * self.size(self.root))
        return self.in_range() & ~(moving > left)

    def in_range(self) -> Node:
        """The test that no overflow or underflow has changed the root, and that no part of it is all error."""
        return every(sorted([*self.error(self.root).needs, *self.ranges.of_result], key=self.varies))

    def is_steady(self, tolerance: float) -> bool:
        """Whether the root is within a tolerance wherever its parts are in range, with no test of its digits."""
        error, ops = self.error(self.root), {node.op for node in ordered([self.root])}
        is_fixed = not error.absolute and error.relative.weights.keys() <= {ONE}
        return is_fixed and ops <= _ALGEBRAIC and self.most(error.relative) * ROUNDING < tolerance

    def radius(self) -> Node:
        """A bound on the absolute error of the root."""
        error = self.error(self.root)
        whole = self.times(error.relative, self.size(self.root)) + error.absolute
        return select(self.in_range() & ~(self.total(error.relative) > _LINEAR), ROUNDING * self.total(whole), math.inf)

    def most(self, terms: Terms) -> float:
        """The most that a sum can be."""
        spans = ((self.ranges.span(node), weight) for node, weight in terms.weights.items())
        return sum(math.inf if span.overflow else weight * 10 ** min(span.high, 99) for span, weight in spans)

    def operation(self, node: Node) -> Error:
        self.wanted += self.ranges.needs[node]
        return super().operation(node)

    def size(self, x: Node) -> Node:
        return x if self.ranges.span(x).sign > 0 else abs(x)

    def _linear(self, relative: Terms) -> Terms:
        for terms in (self.steady(relative), self.moving(relative)):
            if self.most(terms) > _LINEAR:
                self.wanted.append(~(self.total(terms) > _LINEAR))
        return relative

    def absolute(self, x: Node) -> Terms:
        return self.times(self._linear(self.errors[x].relative), self.size(x)) + self.errors[x].absolute

    def relative(self, x: Node) -> Terms:
        return self.errors[x].relative + self.times(self.errors[x].absolute, over(x))

    def passed(self, x: Node, gain: Gain) -> Terms:
        if gain.of_relative and constant(gain.factor).op != "constant":
            self._linear(self.relative(x))
        return self.unless_within(x, gain.vanishing, self.unless_within(x, gain.flat, super().passed(x, gain)))

    def sum(self, node: Node) -> Error:
        (a, b), (first, second) = node.args, (self.errors[arg] for arg in node.args)
        is_alike = self.ranges.spans[a].sign * self.ranges.spans[b].sign == (1 if node.op == "add" else -1)
        # The relative error of a term that is far the smaller may be large, and yet do no harm.
        if is_alike and not self.moving(first.relative + second.relative):
            return Error(first.relative | second.relative, first.absolute + second.absolute)
        return Error(absolute=self.absolute(a) + self.absolute(b))

    def function(self, node: Node, effect: Effect) -> Error:
        error, sign = self.errors[node.args[-1]], self.ranges.spans[node.args[-1]].sign
        if (node.op, sign) in (("expm1", -1), ("log1p", 1)) or (node.op, node.args[0], sign) == ("log_sum", ONE, 1):
            return self.mild(node, effect.own)
        if not self.ranges.known and node.op in GREATEST and not error.absolute:
            return Error(self.times(error.relative, GREATEST[node.op]) + self.own(node, effect.own))
        return super().function(node, effect)

    def choice(self, node: Node) -> Error:
        """What a rare side needs, and its error, are computed only when it is."""
        if node.op not in RARE_BRANCHES:
            return super().choice(node)
        test, usual, rare = node.args
        first, second = self.errors[usual], self.errors[rare]
        known = {*first.needs}
        inner = [need for need in second.needs if need not in known]
        # Nothing of the rare side is computed beforehand, so its relative error is kept only if that is a constant.
        is_fixed = not second.absolute and second.relative.weights.keys() <= {ONE}
        outer, self.wanted = self.wanted, inner
        whole = ZERO if is_fixed else self.total(self.absolute(rare))
        self.wanted = outer
        absolute = call(node.op, test, self.total(first.absolute), select(every(inner), whole, math.inf))
        if inner:
            self.wanted.append(~absolute.equals(math.inf))
        relative = self.steady(first.relative) | (second.relative if is_fixed else Terms())
        relative += self.either(test, self.moving(first.relative), Terms())
        needs = self.conditional(node, first, Error(needs=tuple(need for need in second.needs if need in known)))
        return Error(relative, Terms() if is_fixed and not first.absolute else Terms.of(absolute), needs)


class QuickDoubled(Quick):
    """For the same graph in the doubled arithmetic."""

    def own(self, node: Node, roundings: float) -> Terms:
        return Terms.of(roundings * _DOUBLED.get(node.op, 1))

    def function(self, node: Node, effect: Effect) -> Error:
        is_log = node.op in ("log", "log_sum")
        return super().function(node, effect._replace(own_absolute=constant(1e-15)) if is_log else effect)


def is_sure(root: Node, scalars: frozenset[Node], tolerance: float) -> Node:
    """The test that a value is within the tolerance; TRUE itself for a form that is so at any arguments."""
    if Quick(Ranges(root, {})).holds(TOLERANCE) is TRUE:
        return TRUE
    is_moderate, ranges = in_reach(root)
    sure = is_moderate & Quick(ranges, scalars).holds(tolerance)
    # An underflow, as of a density far out, may do harm if it is divided by 1e-30, and none if by 1e-4.
    is_near, near = in_reach(root, _NEAR_REACH)
    return sure | (is_near & Quick(near, scalars).holds(tolerance)) if ranges.underflows > near.underflows else sure
