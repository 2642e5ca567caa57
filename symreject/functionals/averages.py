"""Expectations under a sample, for one value of the other symbols or for an array of values."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import sympy as sp

from symreject.checker.core.functional.cells import Cell, cells
from symreject.checker.core.functional.terms import monomials, numbered
from symreject.checker.core.rule import Unproved
from symreject.errors import InputError, LimitError
from symreject.formula.doubles import Program
from symreject.formula.nodes import Indicator
from symreject.formula.observations import DensityAt, Draw, Observation, draws_in, observations_in
from symreject.formula.pieces import known_to_sympy
from symreject.formula.trees import substitute
from symreject.functionals.samples import Array, Sample, window

MOST_PAIRS = 10**9
# So many values at a time stay in the processor's cache.
_BLOCK = 2**16
Values = Mapping[sp.Basic, Array]


@lru_cache(maxsize=1024)
def _inputs(exprs: tuple[sp.Basic, ...]) -> list[sp.Basic]:
    whole = sp.Tuple(*exprs)
    return sorted({*whole.free_symbols, *whole.atoms(DensityAt)}, key=sp.default_sort_key)


@lru_cache(maxsize=1024)
def _program(exprs: tuple[sp.Basic, ...]) -> tuple[Program, list[sp.Basic]]:
    return Program(exprs, _inputs(exprs)), _inputs(exprs)


def evaluate(exprs: Sequence[sp.Basic], values: Values, sample: Sample) -> list[Array]:
    """Formulas without expectations. Their densities are estimated from the sample."""
    program, inputs = _program(tuple(exprs))
    return program(*(values[node] if node in values else _density(node, values, sample) for node in inputs))


def at_each_row(exprs: Sequence[sp.Basic], values: Values, sample: Sample) -> Array:
    """A row of results for each formula, where some of the values have an entry for each row of the sample."""
    found = np.empty((len(exprs), len(sample)))
    for start in range(0, len(sample), _BLOCK):
        block = slice(start, start + _BLOCK)
        here = {node: value[block] if np.ndim(value) else value for node, value in values.items()}
        for row, result in zip(found, evaluate(exprs, here, sample), strict=True):
            row[block] = result
    return found


def _density(node: DensityAt, values: Values, sample: Sample) -> Array:
    if node.order:
        raise InputError("this needs the slope of the density, which is not estimated from a sample")
    column = sample.of(node.observation.source).column(node.observation.coordinate)
    low, high, share = window(column, np.asarray(evaluate([node.point], values, sample)[0]))
    return share / (high - low)


def averages(bodies: Sequence[sp.Expr], values: Values, sample: Sample) -> list[Array]:
    """The expectation of each body. The values are numbers, or arrays of one length, as the results then are."""
    found: dict[sp.Expr, Array] = {}
    together: dict[Draw, list[sp.Expr]] = {}
    for body in bodies:
        inputs = _inputs((body,))
        used = {symbol: values[symbol] for symbol in inputs if symbol in values}
        count = max((np.size(value) for value in used.values()), default=1)
        first, *others = draws_in(body)
        rows = sample.of(first)
        if any(isinstance(node, DensityAt) and node.given for node in inputs):
            found[body] = _on_a_cut(body, used, sample)
        elif others:
            found[body] = _over_several(body, used, count, sample)
        elif count * len(rows) > 25 * _BLOCK and (quick := _by_sorting(body, used, sample)) is not None:
            found[body] = quick
        else:
            together.setdefault(first, []).append(body)
    for draw, alike in together.items():
        found |= dict(zip(alike, _row_by_row(alike, draw, values, sample), strict=True))
    return [found[body] for body in bodies]


def _columns(expr: sp.Basic, draw: Draw, sample: Sample) -> dict[Observation, Array]:
    return {o: sample.of(draw).column(o.coordinate) for o in observations_in(expr) if o.source == draw}


def _row_by_row(bodies: list[sp.Expr], draw: Draw, values: Values, sample: Sample) -> list[Array]:
    forms = [*map(_terms, bodies)]
    terms = tuple(dict.fromkeys(term for form in forms for term in form))
    rows, inputs = sample.of(draw), _inputs(terms)
    used = {node: np.asarray(values[node]) for node in inputs if node in values}
    count = max((value.size for value in used.values()), default=1)
    if count * len(rows) > MOST_PAIRS:
        raise LimitError(f"averaging {bodies[0]} takes more than {MOST_PAIRS:.0e} pairs of rows")
    fixed = {node: value[..., None] if value.ndim else value for node, value in used.items()}
    columns = {
        node: rows.column(node.coordinate) for node in inputs if isinstance(node, Observation) and node not in used
    }
    step = len(rows) if any(isinstance(node, DensityAt) for node in inputs) else max(_BLOCK // count, 8)
    totals: dict[sp.Basic, Array] = dict.fromkeys(terms, 0.0)
    with np.errstate(all="ignore"):
        for start in range(0, len(rows), step):
            block = slice(start, start + step)
            found = evaluate(terms, fixed | {node: column[block] for node, column in columns.items()}, sample)
            totals = {t: totals[t] + rows.share_of_mean(each, block) for t, each in zip(terms, found, strict=True)}
        return [sum(weight * totals[term] for term, weight in form.items()) for form in forms]


@lru_cache(maxsize=1024)
def _terms(body: sp.Expr) -> dict[sp.Basic, float]:
    """What to average, with weights. A sum of indicators becomes its statements, as counting is quicker than adding."""
    weights = body.as_coefficients_dict()
    if all(isinstance(term, Indicator) and observations_in(term) for term in weights):
        return {term.args[0]: float(weight) for term, weight in weights.items()}
    return {body: 1.0}


def _one_at_a_time(values: Values, count: int) -> list[dict[sp.Basic, Array]]:
    return [{s: value[i] if np.ndim(value) else value for s, value in values.items()} for i in range(count)]


def _over_several(body: sp.Expr, values: Values, count: int, sample: Sample) -> Array:
    """The first draw becomes an array of values for the average over the others."""
    if any(map(np.ndim, values.values())):
        if count * len(sample) ** len(draws_in(body)) > MOST_PAIRS * 10:
            raise LimitError(f"averaging {body} takes more than {MOST_PAIRS:.0e} pairs of rows")
        return np.array([_over_several(body, one, 1, sample) for one in _one_at_a_time(values, count)])
    first = draws_in(body)[0]
    columns = _columns(body, first, sample)
    slots = {o: numbered("row", 1000 * len(draws_in(body)) + o.coordinate) for o in columns}
    (inner,) = averages([substitute(body, slots)], {**values, **{slots[o]: c for o, c in columns.items()}}, sample)
    return sample.of(first).share_of_mean(inner, slice(None))


def _on_a_cut(body: sp.Expr, values: Values, sample: Sample) -> Array:
    """Powell's estimate of E[g·(a conditional density)]: the mean of g over the rows near the cut, by its width."""
    density = next(node for node in body.atoms(DensityAt) if node.given)
    draw, *others = draws_in(body)
    if density.order or others or any(map(np.ndim, values.values())):
        raise InputError(f"{density} is not estimated from a sample")
    columns = _columns(sp.Tuple(body, density.observation), draw, sample)
    rest, gap = evaluate(
        [substitute(body, {density: 1}), density.observation - density.point], {**values, **columns}, sample
    )
    low, high, share = window(gap, np.zeros(()))
    return np.mean(np.broadcast_to(rest, gap.shape)[(low <= gap) & (gap <= high)]) * share / (high - low)


def _by_sorting(body: sp.Expr, values: Values, sample: Sample) -> Array | None:
    """Running sums over the sorted rows, if between its jumps the body is a sum of products that separate."""
    (draw,), varying = draws_in(body), [symbol for symbol, value in values.items() if np.ndim(value)]
    columns, rows = _columns(body, draw, sample), sample.of(draw)
    variable = next(iter(columns))
    try:
        pieces = cells(Cell(body), variable, known_to_sympy, tuple(varying)) if varying else None
    except Unproved:
        return None
    forms = [monomials(piece.value, [*columns]) for piece in pieces or ()]
    cuts = [*dict.fromkeys(end for piece in pieces or () for end in (*piece.lows, *piece.highs))]
    if pieces is None or any(term.has(*varying) for form in forms for term in form) or (cuts and len(columns) > 1):
        return None
    order = np.argsort(columns[variable])
    columns, weights = {o: column[order] for o, column in columns.items()}, rows.weights[order]
    # Measured from the middle, the terms of a polynomial do not cancel.
    middle = {o: numbered("middle", o.coordinate) for o in columns}
    values = {**values, **{middle[o]: column[len(column) // 2] for o, column in columns.items()}}
    centred = {o: column - values[middle[o]] for o, column in columns.items()}
    places = dict(zip(cuts, evaluate(cuts, values, sample), strict=True))
    ranks = {cut: _ranks(columns[variable], place) for cut, place in places.items()}
    total = 0.0
    for piece in pieces:
        start = np.maximum.reduce(np.broadcast_arrays(0, *(ranks[low][1] for low in piece.lows)))
        stop = np.maximum(start, np.minimum.reduce(np.broadcast_arrays(len(rows), *(ranks[h][0] for h in piece.highs))))
        shifted = substitute(piece.value, {o: o + middle[o] for o in columns})
        for term, coefficient in monomials(shifted, [*columns]).items():
            heights, factor = evaluate([term], {**values, **centred}, sample) + evaluate([coefficient], values, sample)
            running = np.concatenate([[0], np.cumsum(heights * weights)])
            total = total + factor * (running[stop] - running[start])
    running = np.concatenate([[0], np.cumsum(weights)])
    earlier: list[Array] = []
    for cut, (start, stop) in ranks.items():
        tied = (stop > start) & ~np.any([places[cut] == other for other in earlier], axis=0)
        (height,) = evaluate([body], {**values, variable: places[cut]}, sample)
        total = total + np.where(tied, height, 0) * (running[stop] - running[start])
        earlier.append(np.broadcast_to(places[cut], np.shape(total)))
    return total if np.isfinite(total).all() else None


def _ranks(ordered: Array, points: Array) -> tuple[Array, Array]:
    """How many of the ordered values are below each point, and how many are at most that point."""
    points = np.atleast_1d(points)
    # Searching in order is several times faster than searching at random.
    order = np.argsort(points)
    found = np.empty((2, len(points)), dtype=int)
    found[:, order] = [np.searchsorted(ordered, points[order], side) for side in ("left", "right")]
    return found[0], found[1]
