"""Slower arithmetic for the rare arguments at which doubles fail a form."""

from collections.abc import Iterable

import numpy as np
import sympy as sp

from symreject.kernels.arithmetics.doubled import Doubled
from symreject.kernels.arithmetics.wide import Wide
from symreject.kernels.encoding import Routine
from symreject.kernels.graph import (
    TESTS,
    Node,
    argument,
    call,
    fallback,
    ordered,
    patch,
    rebuilt,
    select,
    some,
    substituted,
)
from symreject.kernels.stable import alarms
from symreject.kernels.stable.reference import ACCURATE, UNDERFLOW
from symreject.kernels.stable.samples import Sampler
from symreject.kernels.stable.screening import Screening

# The most operations in a form that gets each kind of rescue.
MOST_WIDENED, MOST_DOUBLED = 1500, 600
_WIDE = "The same, with a power of two kept apart from each number, so that none leaves the range."
_PRECISE = "The same, with each number as the sum of two doubles, for more digits."
_GIVEN = argument("value so far")


def rescued(screening: Screening, formula: sp.Basic, usual: Node) -> Node:
    """The graph of a formula, with each rescue that is seen to mend some of its values."""
    nodes = list(ordered([usual]))
    if any(node.op == "scaled" and not node.free for node in nodes):
        return Wide.lifted(usual)  # a constant is out of range
    graph = _with_more_digits(screening, formula, usual) if len(nodes) <= MOST_DOUBLED else usual
    return with_more_range(screening.sampler, usual, graph)


def _with_more_digits(screening: Screening, formula: sp.Basic, usual: Node) -> Node:
    sampler, errors = screening.sampler, screening.errors(formula, usual)
    if not np.any(errors > ACCURATE):
        return usual
    precise, wrong = Doubled.lifted(usual), np.flatnonzero(errors > ACCURATE / 2)
    mended = screening.rows[wrong[screening.errors_at(wrong, formula, precise) < errors[wrong] / 4]]
    # A smaller result may be all rounding error, and then an alarm does right to sound.
    alarm = _alarm(sampler, usual, alarms.for_digits(usual, sampler.at(mended)), share=0.002, least=1e-13)
    branch = patch if np.any(sampler.at_ordinary.value(alarm)) else fallback
    return branch(~alarm, usual, _called(sampler, "precise", _PRECISE, precise))


def with_more_range(sampler: Sampler, usual: Node, better: Node | None = None) -> Node:
    """The usual form, or a `better` one, with exponents of any size where those are seen to change its value."""
    graph = better or usual
    if not usual.free or sum(1 for _ in ordered([usual])) > MOST_WIDENED:
        return graph
    wide, rows = Wide.lifted(usual), sampler.wild_points()
    wild = sampler.at(rows)
    (exported,) = rebuilt([usual], lambda node: node.args[2] if node.op == "shortcut" else None)
    wrong = _differs(wild.value(usual), wild.value(wide)) | _differs(wild.value(exported), wild.value(wide))
    failing, lost = sampler.at(rows[wrong]), call("isnan", usual) & ~call("isnan", sampler.nodes[0])
    alarm = _alarm(sampler, usual, [*alarms.for_range(usual, failing), (lost, failing.value(lost))], share=0.1, least=0)
    missed = sampler.at(rows[wrong & ~wild.value(alarm)])
    alarm |= _alarm(sampler, usual, alarms.for_tails(usual, missed), share=0.1, least=0)
    overflows, has_patch = abs(usual).equals(np.inf), any(node.op == "patch" for node in ordered([usual]))
    if has_patch and failing.value(overflows).any() and not sampler.at_ordinary.value(overflows).any():
        alarm |= overflows  # no other test sees into the rare side of a patch
    if graph is not usual:
        # Alarms sound early, and where the two agree the value with more digits is the better.
        wide = select(abs(_GIVEN - wide) < 1e-11 * abs(wide), _GIVEN, wide)
    return fallback(~alarm, graph, substituted(_called(sampler, "wide", _WIDE, wide), {_GIVEN: graph}))


def _alarm(sampler: Sampler, usual: Node, candidates: Iterable[alarms.Alarm], share: float, least: float) -> Node:
    """No test may sound at more than a share of ordinary rows, nor just because an argument is a round number.

    Only rows whose result is at least `least` in size count for the second.
    """

    def varies(test: Node) -> bool:
        return sampler.nodes[0] in test.free

    size, caught, costs = abs(sampler.at_round.value(usual)), {}, {}
    sound = (size >= least) & (size < np.inf)
    for test, rows in (candidate for candidate in candidates if candidate[1].any()):
        often = np.mean(sampler.at_ordinary.value(test))
        if often <= share and np.mean(sampler.at_round.value(test) & sound) <= 2 * often:
            steps = sum(1 for _ in ordered([test], lambda node: node.args if node.op in TESTS else ()))
            # Data outside the domain would set off a test for NaN.
            work = steps * (6 if varies(test) else 1) * (3 if test.args[0].op == "isnan" else 1)
            caught[test], costs[test] = rows, work + 6000 * float(often)
    return some(sorted(alarms.cheapest_cover(caught, costs), key=varies))


def _called(sampler: Sampler, name: str, summary: str, body: Node) -> Node:
    return Routine(name, summary, [node for node in (*sampler.nodes, _GIVEN) if node in body.free], body).called()


def _differs(value: np.ndarray, true: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return ~np.isnan(true) & (value != true) & ~(abs(value - true) < np.maximum(ACCURATE * abs(true), UNDERFLOW))
