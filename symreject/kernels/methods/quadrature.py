"""Integrals by the double exponential rule of Takahasi and Mori (1974), piece by piece."""

import math
from collections.abc import Sequence

from symreject.kernels.graph import NAN, ZERO, Node, call, is_finite, iterate, select, state
from symreject.kernels.methods.scanning import Function, abscissa, next_cut


def _sums(f: Function, lower: Node, upper: Node, cuts: Sequence[Node], first: Node, gap: Node) -> list[Node]:
    """At t = first, first + gap, ... in all the pieces: the sums of the terms, of their sizes, and of the outermost."""
    left, t, terms, sizes, head, tail = map(state, ("left", "t", "terms", "sizes", "head", "tail"))
    right = next_cut(left, upper, cuts)
    x, speed = abscissa(left, right, t)
    counts = (left < x) & (x < right) & (is_finite(f(x) * speed) | (abs(t) < 2))
    term = select(counts, f(x) * speed, 0)
    # Terms that stop before |t| = 4 have met the spacing of doubles, and are allowed more.
    edge = abs(term) * select(abs(t) > 4, 1 / 16, 1e-5)
    piece = iterate(
        {t: first, terms: 0, sizes: 0, head: -1, tail: 0},
        (t <= 6) & (left < upper),
        {t: t + gap, terms: terms + term, sizes: sizes + abs(term)}
        | {head: select(counts & (head < 0), edge, head), tail: select(counts, edge, tail)},
    )
    parts = piece[terms], piece[sizes], call("max", piece[head], piece[tail])
    totals = {state(name): part for name, part in zip(("all_terms", "all_sizes", "edges"), parts, strict=True)}
    last = iterate(
        {left: lower, **dict.fromkeys(totals, 0)},
        left < upper,
        {left: right, **{total: total + part for total, part in totals.items()}},
    )
    return [last[total] for total in totals]


def ends(lower: Node, upper: Node) -> tuple[Node, Node]:
    """The smaller end and the larger."""
    return call("min", lower, upper), call("max", lower, upper)


def integral(f: Function, lower: Node, upper: Node, cuts: Sequence[Node]) -> Node:
    """The integral, or NaN if halving the step does not settle it or the terms do not die away at the ends.

    f may jump or peak at the `cuts`.
    """
    (low, high), cuts = ends(lower, upper), [ZERO, *cuts]
    gap, value, size, change, beyond = map(state, ("gap", "value", "size", "change", "beyond"))
    unsettled = (gap > 1 / 32) | (change > 1e-12 * size) | (size.equals(0) & (gap > 1 / 256))
    diverges = (gap < 1 / 32) & (beyond > 1e-3 * size)
    going, is_first = unsettled & ~diverges & (gap > 1 / 4096), gap.equals(0.25)
    first = select(going, select(is_first, -6, gap - 6), math.inf)
    more, more_size, edges = _sums(f, low, high, cuts, first, select(is_first, gap, 2 * gap))
    finer = 0.5 * value + gap * more
    last = iterate(
        {gap: 0.25, value: 0, size: 0, change: 0, beyond: 0},
        going,
        {gap: 0.5 * gap, value: finer, size: 0.5 * size + gap * more_size, change: abs(finer - value), beyond: edges},
    )
    signed = select(lower <= upper, last[value], select(upper < lower, -last[value], NAN))
    return select((last[change] + last[beyond] <= 1e-9 * last[size]) & is_finite(last[size]), signed, NAN)
