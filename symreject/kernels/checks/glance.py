"""The first test of native code, which costs next to nothing and passes ordinary data alone.

It takes for granted what is usual: that no rare branch is needed, that exponents are moderate, and that scalars are of
ordinary size and have their usual signs. Each of these is tested, and most of the bound is then a constant.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from symreject.kernels.checks.bounds import Error, Terms, joined
from symreject.kernels.checks.gains import Gain
from symreject.kernels.checks.quick import Quick, in_reach
from symreject.kernels.checks.ranges import Ranges, Span
from symreject.kernels.graph import (
    FALSE,
    NAN,
    RARE_BRANCHES,
    TESTS,
    Node,
    arguments_of,
    call,
    every,
    invariants,
    length,
    ordered,
    total,
    with_parts,
)
from symreject.kernels.native.instructions import eager_parts
from symreject.kernels.stable.interpreter import Interpreter

_LARGEST_EXPONENT, _REACH = 600, 15
# A term of the bound that can be no more than this is taken at its most, if nothing cancels after it.
_SMALL = 2000
# The nodes that may be visited in all, in trying to do without assumptions.
_MOST_WORK, _LONGEST_TUNED = 800, 200


class _Glance(Quick):
    """A need holds for all elements, whichever side of a choice has it."""

    def __init__(self, ranges: Ranges, scalars: frozenset[Node], at_most: bool) -> None:
        super().__init__(ranges, scalars)
        self.at_most = at_most

    def passed(self, x: Node, gain: Gain) -> Terms:
        terms = super().passed(x, gain._replace(flat=None, vanishing=None))
        parts = (Terms({node: weight}) for node, weight in terms.weights.items())
        return sum((Terms.of(self.most(t)) if self.at_most and self.most(t) < _SMALL else t for t in parts), Terms())

    def conditional(self, node: Node, yes: Error, no: Error) -> tuple[Node, ...]:
        return joined(self.errors[node.args[0]].needs, yes.needs, no.needs)


def _usual_path(form: Node, scalars: frozenset[Node]) -> tuple[Node, list[Node]]:
    """The form less its rare branches, and the tests that none of them is needed."""
    new: dict[Node, Node] = {}
    tests: list[Node] = []

    def is_dropped(node: Node) -> bool:
        is_steady = node.op in (*RARE_BRANCHES, "select") and node.args[0].free <= scalars
        return (
            NAN in node.args if node.op == "select" and is_steady else is_steady or node.op in ("fallback", "shortcut")
        )

    for node in ordered([form], lambda node: () if node.free <= scalars else eager_parts(node)):
        if node.free <= scalars:
            continue
        args = tuple(new.get(arg, arg) for arg in node.args)
        if is_dropped(node):
            tests.append(~args[0] if args[1] is NAN else args[0])
            new[node] = args[2] if args[1] is NAN else args[1]
        elif node.op in ("exp", "times_exp"):
            tests.append(abs(args[-1]) < _LARGEST_EXPONENT)
            new[node] = math.prod(args[:-1], start=call("moderate_exp", args[-1]))
        else:
            new[node] = with_parts(node, args)
    return new.get(form, form), [*_conjuncts(tests)]


def _conjuncts(tests: Sequence[Node]) -> Iterator[Node]:
    return (node for node in ordered(tests, lambda node: node.args if node.op == "and" else ()) if node.op != "and")


def _limits(tests: Sequence[Node]) -> list[tuple[Node, Span]]:
    """What tests of the form |x| < c say of x."""
    found = [test.args for test in tests if test.op == "lt" and test.args[0].op == "abs" and not test.args[1].args]
    limits = [(size, limit.value) for size, limit in found if not limit.free and limit.value > 0]
    return [(size.args[0], Span(high=math.log10(most))) for size, most in limits]


class _Assumption(NamedTuple):
    """A test, and what it says of a node."""

    test: Node
    node: Node
    span: Span


def _assumptions(value: Node, scalars: frozenset[Node], ordinary: Interpreter) -> list[_Assumption]:
    """All that may be worth making. The first are likeliest to be false, or dearest to test."""
    steady = [node for node in invariants([value], scalars) if node.free and node.op not in TESTS]
    arrays = [node for node in arguments_of(value) if node not in scalars]
    signs = {x: Span(sign=sign) for x in steady for sign in (1, -1) if np.mean(sign * ordinary.value(x) > 0) > 0.75}
    spans = Ranges(value, signs).spans
    telling = {part for node, span in spans.items() if span.sign and not node.free <= scalars for part in node.args}
    return [
        *(_Assumption(span.sign * x >= 0, x, span) for x, span in signs.items() if x in telling),
        *(_Assumption((abs(x) > 10.0**-_REACH) | x.equals(0), x, Span(-_REACH)) for x in (*arrays, *steady)),
        *(_Assumption(abs(x) < 10.0**_REACH, x, Span(high=_REACH)) for x in (*arrays, *steady)),
    ]


def glance(form: Node, scalars: frozenset[Node], tolerance: float, ordinary: Interpreter) -> tuple[Node, Node]:
    """A test, and a graph that has the value of the form, to within the tolerance, where the test holds."""
    value, tests = _usual_path(form, scalars)
    is_moderate, inner = in_reach(total(node for node in arguments_of(value) if node in scalars))

    def test(assumed: Sequence[_Assumption], at_most: bool) -> Node:
        known = {**inner.known}
        for node, span in (*_limits(tests), *((one.node, one.span) for one in assumed)):
            known[node] = known.get(node, Span()) & span
        bound = _Glance(Ranges(value, known), scalars, at_most)
        if at_most and bound.error(value).absolute:
            return FALSE
        parts = [is_moderate, *tests, *(one.test for one in assumed), bound.holds(tolerance)]
        return every(sorted(_conjuncts(parts), key=bound.varies))

    def work(test: Node) -> float:
        nodes = ordered([test, value], lambda node: () if node.free <= scalars else eager_parts(node))
        return math.inf if test is FALSE else sum(not node.free <= scalars and node.op != "not" for node in nodes)

    assumed = _assumptions(value, scalars, ordinary)
    if length(value) > _LONGEST_TUNED:
        return test([one for one in assumed if not one.span.sign], False), value
    at_most = work(test(assumed, True)) < work(test(assumed, False))
    best = test(assumed, at_most)
    signs = [one for one in assumed if one.span.sign]
    for dropped in [signs, *([one] for one in assumed[: _MOST_WORK // length(value)])]:
        others = [one for one in assumed if one not in dropped]
        # An assumption on scalars costs nothing to test, and yet may fail for a whole array.
        is_risky = all(one.node.free <= scalars and one.span.high > _REACH for one in dropped)
        if work(trial := test(others, at_most)) <= work(best) * (1.1 if dropped is signs else 1) + 2 * is_risky:
            assumed, best = others, trial
    return best, value
