"""A density tabulated in doubles, to check its sign and to draw from it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import sympy as sp

from symreject.laws.law import Piece
from symreject.laws.numbers import as_float

_POINTS = 40_001
_REFINEMENTS = 4


class Table(NamedTuple):
    """Short intervals, and the integral of the density over each."""

    lefts: Any
    widths: Any
    masses: Any
    # Why the function is no density, if that shows.
    fault: str = ""

    @property
    def mass(self) -> float:
        return float(self.masses.sum())

    def sample(self, rng: Any, size: int) -> Any:
        chosen = rng.choice(len(self.masses), size, p=self.masses / self.mass)
        return self.lefts[chosen] + self.widths[chosen] * rng.random(size)


def tabulate(pieces: Sequence[Piece], x: sp.Symbol) -> Table:
    """The table of a density whose parameters are numbers."""
    import numpy as np

    lefts, widths, heights = [np.empty(0)], [np.empty(0)], [np.empty(0)]
    for value, lower, upper in pieces:
        with np.errstate(all="ignore"):
            edges = _edges(_on_arrays(_logarithm(value), x), as_float(lower), as_float(upper))
            lefts.append(edges[:-1])
            widths.append(np.diff(edges))
            heights.append(_on_arrays(value, x)(lefts[-1] + widths[-1] / 2))
    left, width, height = map(np.concatenate, (lefts, widths, heights))
    # Far out, overflow leaves NaN where the density is as good as 0.
    masses = np.where(np.isfinite(height), height, 0) * width
    negative = masses < -1e-12
    fault = f"it is negative near {x.name} = {left[masses.argmin()]:.4g}" if negative.any() else ""
    return Table(left, width, masses.clip(0), fault)


def _logarithm(value: sp.Expr) -> sp.Expr:
    return sp.expand_log(sp.log(value.rewrite(sp.exp)), force=True).xreplace({sp.I: sp.S.Zero})


def _on_arrays(expr: sp.Expr, x: sp.Symbol) -> Callable[[Any], Any]:
    import numpy as np

    from symreject.formula.doubles import Program

    program = Program([expr], [x])
    return lambda points: np.broadcast_to(program(points)[0], points.shape)


def _edges(log_density: Callable[[Any], Any], lower: float, upper: float) -> Any:
    """Points that crowd towards the ends, and towards each peak however narrow or remote it is."""
    import numpy as np

    steps = np.linspace(-1, 1, _POINTS)
    spread = np.sinh(36 * steps) * 1e-3
    if np.isfinite(upper - lower):
        edges = lower + (upper - lower) / (1 + np.exp(-np.sinh(4.5 * steps)))
    elif np.isfinite(lower) or np.isfinite(upper):
        distances = np.exp(np.sinh(4.5 * steps))
        edges = np.unique(lower + distances if np.isfinite(lower) else upper - distances)
    else:
        edges = spread
    for _ in range(_REFINEMENTS):
        values = np.nan_to_num(log_density(edges), nan=-np.inf)
        rise, fall = values[1:-1] - values[:-2], values[1:-1] - values[2:]
        peaks = np.flatnonzero((rise > 0) & (fall >= 0) & (rise + fall > 1e-4))[:8] + 1
        around = [edges[i] + (edges[i + 1] - edges[i - 1]) * np.sinh(8 * steps[::10]) / 4 for i in peaks]
        edges = np.unique(np.concatenate([edges, *around]).clip(lower, upper))
    return edges
