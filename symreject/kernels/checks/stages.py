"""What a kernel or an export does for an element that the quick test leaves in doubt.

It asks whether the formula itself magnifies roundings as much, then tries more digits, then exponents of any size.
After that a kernel turns to ball arithmetic, and an export gives NaN.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from symreject.kernels.arithmetics.doubled import Doubled
from symreject.kernels.arithmetics.wide import Wide
from symreject.kernels.checks.glance import glance
from symreject.kernels.checks.quick import TOLERANCE, Quick, QuickDoubled, in_reach, is_sure
from symreject.kernels.checks.ranges import Ranges
from symreject.kernels.checks.tight import enclosure
from symreject.kernels.encoding import Form, Routine
from symreject.kernels.graph import (
    NAN,
    TESTS,
    TRUE,
    Node,
    argument,
    arguments_of,
    call,
    constant,
    every,
    fallback,
    is_finite,
    iterate,
    length,
    make,
    ordered,
    patch,
    replaced,
    select,
    state,
    substituted,
    without_shortcuts,
)
from symreject.kernels.stable.preparing import has_loops
from symreject.kernels.stable.reference import UNDERFLOW
from symreject.kernels.stable.samples import Sampler

# The most operations in a form that gets each kind of arithmetic.
MOST_DOUBLED, MOST_WIDENED = 600, 1500
# An export has nothing further to turn to, so its last stage allows more.
EXPORT_TOLERANCE = 1e-10
# The later stages allow this relative error, or the effect of this relative change in an argument.
_STEP = 2e-13
# A change is made this many times larger, so that noise beyond the bound is not taken for a slope.
_LEVER = 100
# For a longer form it pays to gather the elements that are in doubt into whole vectors.
_LEAST_GATHERED = 60
_WANTS_BOUND = argument("wants bound")
_SUMMARIES = {
    "bounded": "The value, or else a bound on its error.",
    "steep": "1 if a change of one argument in its last digits moves the value by more than its error.",
    "sensitive": "The value, if its error is no more than the arguments' own roundings could cause.",
    "precise": "The same, with each number as the sum of two doubles, for more digits.",
    "wide": "The value with a power of two kept apart from each number, or else a bound on its error.",
    "careful": "The value with exponents of any size, if it is seen to be accurate, and otherwise NaN.",
    "ranging": "The same, with a power of two kept apart from each number, so that none leaves the range.",
}


class Stage(NamedTuple):
    """A value, and the test that it can be trusted."""

    is_sure: Node
    value: Node


def _called(name: str, body: Node) -> Node:
    return Routine(name, _SUMMARIES[name], arguments_of(body), body).called()


def _both(name: str, value: Node, radius: Node) -> list[Node]:
    """Calls of one subroutine, since the bound needs all the work of the value."""
    either = _called(name, select(_WANTS_BOUND > 0, radius, value))
    return [substituted(either, {_WANTS_BOUND: constant(wanted)}) for wanted in (0, 1)]


def _is_steep(value: Node, radius: Node, step: float) -> Node:
    """Each argument is moved up and then down. At a pole there is no bound, but just beside it there is one."""
    turn, found, arguments = state("turn"), state("found"), arguments_of(value)
    place = call("floor", 0.5 * turn)
    factor = select(turn > 2 * place, 1 - _LEVER * step, 1 + _LEVER * step)
    moved = {x: select(place.equals(i), x * factor, x) for i, x in enumerate(arguments)}
    there, radius_there = substituted(value, moved), substituted(radius, moved)
    is_pole = (value.equals(0) | ~is_finite(value)) & (radius_there > 1e-21 / step * abs(there))
    is_moved = (abs(there - value) > 3 * _LEVER * radius_there) & ((abs(there - value) > 3 * _LEVER * radius) | is_pole)
    last = iterate(
        {turn: 0, found: 0},
        (turn < 2 * len(arguments)) & found.equals(0) & every(map(is_finite, arguments)),
        {turn: turn + 1, found: select(is_moved, 1, 0)},
    )
    return _called("steep", last[found])


def where_steep(form: Form) -> Stage:
    """Near a zero, for one, no method in doubles has a small relative error."""
    is_moderate, ranges = in_reach(graph := without_shortcuts(form.graph))
    value, radius = _both("bounded", graph, select(is_moderate, Quick(ranges).radius(), math.inf))
    step = _STEP if length(form.graph) <= MOST_DOUBLED else form.tolerance
    return Stage(fallback(~is_finite(radius), 0, _is_steep(value, radius, step)) > 0, value)


def with_more_digits(form: Form) -> Stage:
    """The bound is that of the quick test, with smaller roundings and the better values."""
    graph, doubled = without_shortcuts(form.graph), Doubled({})
    is_moderate, ranges = in_reach(graph)
    test = is_moderate & QuickDoubled(ranges).holds(_STEP)
    value = doubled.double(doubled.value(graph))
    parts = set(ordered([graph])) & set(ordered([test]))
    better = {node: doubled.value(node) if node.op in TESTS else doubled.double(doubled.value(node)) for node in parts}
    return Stage(replaced(test, better) & ~call("isnan", value), value)


def with_more_range(form: Form, tolerance: float = _STEP) -> Stage:
    """The bound holds for errors of any size."""
    if Quick(Ranges(form.graph, {})).is_steady(tolerance):
        return Stage(TRUE, Wide.lifted(form.graph))
    value, radius = _both("wide", *enclosure(form.graph))
    is_small = ((radius <= tolerance * abs(value)) & is_finite(radius)) | (radius < UNDERFLOW)
    return Stage(fallback(is_small, 1, _is_steep(value, radius, tolerance)) > 0, value)


def later_stages(form: Form) -> list[Callable[[Form], Stage]]:
    """Those that can help, in their order."""
    size, may_cancel = length(form.graph), bool(Quick(in_reach(form.graph)[1]).error(form.graph).absolute)
    wanted = {where_steep: may_cancel, with_more_digits: size <= MOST_DOUBLED, with_more_range: size <= MOST_WIDENED}
    return [stage for stage, is_wanted in wanted.items() if is_wanted]


def _at_edge(graph: Node) -> Node:
    """At an infinite argument no stage could do better than doubles."""
    return ~every(map(is_finite, arguments_of(graph)))


def _quick_test(form: Form, scalars: frozenset[Node]) -> Node:
    is_checked = form.graph.free and not any(node.op == "loop" for node in ordered([form.graph]))
    return is_sure(form.graph, scalars, form.tolerance) if is_checked else TRUE


def handed_on(stage: Stage, is_spared: Node, inputs: Sequence[Node], slot: int = 0) -> Node:
    """The value of a stage in native code, or that of the next loop where it is in doubt."""
    is_done = stage.is_sure | is_spared
    return fallback(is_done, stage.value, make("later", (select(is_done, 0, 1), *inputs), slot))


def first_graphs(
    forms: Sequence[Form], formulas: Sequence[sp.Expr], arguments: Mapping[sp.Symbol, Node], scalars: frozenset[Node]
) -> list[Node]:
    """The outputs of a kernel's own loop."""
    tests = [_quick_test(form, scalars) for form in forms]
    if all(test is TRUE for test in tests):
        return [form.graph for form in forms]
    sampler = Sampler([formula for formula in formulas if not has_loops(formula)], arguments, ())
    return [_first(*pair, scalars, sampler, slot) for slot, pair in enumerate(zip(forms, tests, strict=True))]


def _first(form: Form, sure: Node, scalars: frozenset[Node], sampler: Sampler, slot: int) -> Node:
    if sure is TRUE:
        return form.graph
    checked = handed_on(Stage(sure, form.graph), _at_edge(form.graph), sampler.nodes, slot)
    is_usual, value = glance(form.graph, scalars, form.tolerance, sampler.at(sampler.ordinary[:100]))
    return (patch if length(value) > _LEAST_GATHERED else fallback)(is_usual, value, checked)


@lru_cache(maxsize=128)
def exported(form: Form, scalars: frozenset[Node]) -> Node:
    """The form with its test and subroutines. That for more digits is only for a form that was seen to lose some."""
    form, later = form._replace(graph=without_shortcuts(form.graph)), NAN
    if (sure := _quick_test(form, scalars)) is TRUE:
        return form.graph
    stages = later_stages(form)
    if with_more_range in stages:
        later = _called("careful", select(*with_more_range(form, EXPORT_TOLERANCE), NAN))
    if with_more_digits in stages and form.tolerance < TOLERANCE:
        later = _called("precise", fallback(*with_more_digits(form), later))
    if where_steep in stages:
        later = _called("sensitive", fallback(*where_steep(form), later))
    return fallback(sure | _at_edge(form.graph), form.graph, later)


def in_range(graph: Node) -> Node:
    """The graph, with exponents of any size where doubles may not hold its parts. Its digits are not checked."""
    if length(graph) > MOST_WIDENED or Quick(Ranges(graph, {})).in_range() is TRUE:
        return graph
    is_moderate, ranges = in_reach(graph)
    sure = (is_moderate & Quick(ranges).in_range()) | _at_edge(graph)
    return fallback(sure, graph, _called("ranging", Wide.lifted(graph)))
