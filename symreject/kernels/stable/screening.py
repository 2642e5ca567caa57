"""Finds the few rows, among thousands, at which a form loses digits.

Ball arithmetic is too slow for so many. The form is run again with a random error in each rounding, and only the rows
whose value then moves more than their arguments could move it are compared with the truth.
"""

from typing import Any

import numpy as np
import sympy as sp

from symreject.kernels.graph import BRANCHES, TESTS, Node
from symreject.kernels.stable.interpreter import Interpreter
from symreject.kernels.stable.reference import ACCURATE, UNDERFLOW, Reference
from symreject.kernels.stable.samples import Sampler

_EXACT = {"constant", "neg", "abs", "max", "min", "floor", "ceil", "rounded", "scaled", *TESTS, *BRANCHES}
_ROUNDING, _STEP = 2.0**-52, 2.0**-30
# How many rows are compared with the truth: of those that move, and of the others.
_SUSPECTS, _OTHERS = 90, 40
_MOST_NUDGED = 8


class _Noisy(Interpreter):
    """Each result that may have been rounded is off by one unit in its last place, or by two."""

    def __init__(self, sampler: Sampler, rows: np.ndarray) -> None:
        super().__init__(sampler.nodes, rows)
        self._factors = 1 + _ROUNDING * sampler.random.choice([-1, -0.5, 1], (61, len(rows)))

    def operation(self, node: Node) -> Any:
        value = super().operation(node)
        if node.op in _EXACT or not node.free:
            return value
        noisy = value * self._factors[node.rank % len(self._factors)]
        if node.op not in ("add", "sub", "mul", "div"):
            return noisy
        a, b = (self.known[arg] for arg in node.args)
        if node.op in ("mul", "div"):
            return np.where((abs(np.frexp(a)[0]) == 0.5) | (abs(np.frexp(b)[0]) == 0.5), value, noisy)
        b = b if node.op == "add" else -b
        return np.where((value - a == b) & (value - b == a), value, noisy)


class Screening:
    """Rows that the search has not seen, with several arguments at hard places at once."""

    def __init__(self, sampler: Sampler) -> None:
        self.sampler = sampler
        self.rows = sampler.random.permutation(np.concatenate([sampler.points(), sampler.corner_points()]))
        self.reference = Reference(sampler.symbols, self.rows, (192, 1024))
        self._plain, self._noisy = sampler.at(self.rows), _Noisy(sampler, self.rows)
        # A rewriting may be wrong and yet steady. Further out, a form may overflow and be left to a rescue.
        self._moderate = np.flatnonzero(((abs(self.rows) > 1e-16) & (abs(self.rows) < 1e16)).all(axis=1))[:_OTHERS]
        self._errors: dict[tuple[sp.Basic, Node], np.ndarray] = {}

    def errors(self, formula: sp.Basic, form: Node) -> np.ndarray:
        """The error of a form at each row. It is taken to be 0 where it was not measured."""
        if (formula, form) not in self._errors:
            checked = np.union1d(self._suspects(form), self._moderate)
            self._errors[formula, form] = errors = np.zeros(len(self.rows))
            errors[checked] = self.errors_at(checked, formula, form)
        return self._errors[formula, form]

    def errors_at(self, places: np.ndarray, formula: sp.Basic, form: Node) -> np.ndarray:
        """The error of a form at some of the rows."""
        values = self.sampler.at(self.rows[places]).value(form)
        return self.reference.errors(formula, values, ACCURATE / 8, places)

    def _suspects(self, form: Node) -> np.ndarray:
        value = np.broadcast_to(self._plain.value(form), len(self.rows))
        with np.errstate(all="ignore"):
            noise = abs(self._noisy.value(form) - value)
            moving = np.flatnonzero(~(noise < np.maximum(ACCURATE * abs(value), UNDERFLOW)) & ~np.isnan(noise))
            if not len(moving):
                return moving
            rows, size = self.rows[moving], abs(value[moving])
            columns = [i for i, node in enumerate(self.sampler.nodes) if node in form.free][:_MOST_NUDGED]
            nudged = np.concatenate([rows * (1 - _STEP * (np.arange(rows.shape[1]) == i)) for i in columns])
            changes = self.sampler.at(nudged).value(form).reshape(len(columns), -1) - value[moving]
            allowed = ACCURATE * (size + np.nansum(abs(changes), axis=0) / _STEP)
            grave = noise[moving] > 30 * allowed
            slight = (noise[moving] > 1.5 * allowed) & ~grave
        return np.concatenate([moving[grave], moving[slight][: _SUSPECTS // 3]])[:_SUSPECTS]
