"""Points at which to measure a formula: ordinary ones, and ones with an argument far out or close to another."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import permutations

import numpy as np
import sympy as sp

from symreject.formula.trees import relation, subterms
from symreject.kernels.graph import Node, every
from symreject.kernels.lowering import Lowering, is_algebraic
from symreject.kernels.stable.guards import is_equation, loose_domain
from symreject.kernels.stable.interpreter import Interpreter
from symreject.kernels.stable.preparing import has_loops

_DRAWS, _CORNER_DRAWS = 4000, 2400
_SPECIAL = (0.0, 1.0, -1.0, np.inf, -np.inf)


def _likely_conditions(formula: sp.Expr) -> Iterator[sp.Basic]:
    """What a sample should meet: the domain, gammas of positive numbers, and mixture weights between 0 and 1."""
    yield from loose_domain(formula)
    for part in subterms(formula):
        if part.func in (sp.gamma, sp.binomial) and is_algebraic(sp.Tuple(*part.args)):
            sizes = part.args if part.func is sp.gamma else (part.args[1], part.args[0] - part.args[1])
            yield from (relation(size, ">=") for size in sizes)
        factors = [factor for term in part.args for factor in sp.Mul.make_args(term)] if part.is_Add else []
        for rest in (factor for factor in factors if factor.is_Add and factor.as_coeff_Add()[0] == 1):
            weights = sp.Add.make_args(1 - rest)
            others = [factor for factor in factors if factor not in (*weights, rest)]
            if all(w.is_Symbol and w in factors and not any(other.has(w) for other in others) for w in weights):
                yield from (relation(weight, ">=") for weight in (*weights, rest))


def poles_of(formula: sp.Basic) -> dict[sp.Symbol, list[sp.Rational]]:
    """For each symbol, the numbers other than 0 at which a linear factor of a denominator is 0."""
    found: dict[sp.Symbol, list[sp.Rational]] = {}
    for part in subterms(formula):
        if part.is_Pow and part.exp.is_negative and part.base.is_Add:
            number, rest = part.base.as_coeff_Add(rational=True)
            slope, symbol = rest.as_coeff_Mul(rational=True)
            if symbol.is_Symbol and number != 0:
                found.setdefault(symbol, []).append(-number / slope)
    return found


class Sampler:
    """Draws rows of arguments that meet the conditions. The first argument is tried at more, and wilder, values."""

    def __init__(
        self,
        formulas: Sequence[sp.Basic],
        variables: Mapping[sp.Symbol, Node],
        conditions: Iterable[sp.Basic],
        seed: int = 0,
    ) -> None:
        self.symbols, self.nodes = symbols, nodes = list(variables), list(variables.values())
        wanted = [condition for condition in conditions if not (has_loops(condition) or is_equation(condition))]
        wanted += [need for formula in formulas for need in _likely_conditions(formula)]
        self.test, self.poles = every(map(Lowering(variables, frozenset()).test, wanted)), poles_of(sp.Tuple(*formulas))
        self.whole = np.array([bool(symbol.is_integer) for symbol in symbols])
        self.random = np.random.default_rng(seed)
        shape = (_DRAWS, len(nodes))
        unit, larger = self.random.uniform(0.02, 0.98, shape), self.random.uniform(1, 7, shape)
        # Rows differ in their mix, since a formula may need all its parameters positive, or below 1.
        kind = self.random.random(shape) * self.random.choice([0.45, 0.85, 0.85, 1.0], (_DRAWS, 1))
        drawn = np.where((kind < 0.45) & ~self.whole, unit, np.where(kind < 0.85, larger, 1 - larger))
        wide = drawn * 10 ** self.random.uniform(-4, 5, shape)
        self.unrestricted = np.concatenate([drawn[:200], -drawn[200:300], wide[:100]])
        self.ordinary = next((rows for rows in map(self.kept, (drawn, wide)) if len(rows)), drawn)

    def at(self, rows: np.ndarray) -> Interpreter:
        """Values at some rows."""
        return Interpreter(self.nodes, rows)

    def kept(self, rows: np.ndarray) -> np.ndarray:
        """The rows that pass the test, once whole numbers are rounded."""
        rows = np.where(self.whole, np.rint(rows), rows)
        return rows[self._passes(rows)]

    def _passes(self, rows: np.ndarray) -> np.ndarray:
        return np.broadcast_to(self.at(rows).value(self.test), len(rows))

    def _rows(self, count: int) -> np.ndarray:
        return self.ordinary[self.random.integers(len(self.ordinary), size=count)]

    def _signed_rows(self, count: int) -> np.ndarray:
        """With more negative arguments, where the domain allows them."""
        rows = self._rows(count)
        flipped = rows * self.random.choice([1, 1, 1, -1], rows.shape)
        return np.where(self._passes(flipped)[:, None], flipped, rows)

    def _moved(self, column: int, exponents: np.ndarray, both_signs: bool = True) -> np.ndarray:
        rows = self._rows(len(exponents))
        signs = np.resize([1, -1] if both_signs else [1], len(rows))
        rows[:, column] = signs * 10 ** (exponents + self.random.uniform(-0.03, 0.03, len(rows)))
        return rows

    def _close(self, column: int, count: int) -> np.ndarray:
        """Near 1, and near another argument, with both large or not."""
        rows = self._rows(3 * count)
        rows[:count, column] = 1 - np.resize([1, 1, -1], count) * 10 ** -np.linspace(2, 15, count)
        for row, size in zip(rows[count : 2 * count], 10 ** np.linspace(1.5, 7, count), strict=True):
            row[[column, self.random.integers(len(row))]] += size
        for row, gap in zip(rows[2 * count :], 10 ** -np.linspace(3, 9, count), strict=True):
            row[column] = row[(column + self.random.integers(1, max(2, len(row)))) % len(row)] * (1 + gap)
        return rows

    def _together(self, count: int) -> np.ndarray:
        """Several arguments far out at once: shifted alike, as locations are, or scaled alike, as counts are."""
        rows = self._rows(count)
        chosen = self.random.random(rows.shape) < self.random.choice([0.5, 0.8, 1.0], (count, 1))
        shift = self.random.choice([-300, -45, -12, 12, 45, 45, 300, 900, 1e5], (count, 1))
        scale = self.random.choice([1e-12, 1e-4, 15, 60, 60, 300, 300, 1e4], (count, 1))
        shifted = np.arange(count)[:, None] % 2 == 0
        moved = np.where(shifted, rows + shift, np.where((scale > 1) & (abs(rows) < 1), rows, rows * scale))
        return np.where(chosen, moved, rows)

    def _paired(self, count: int) -> np.ndarray:
        """Several pairs of arguments close or equal at once, as the parameters of two similar laws are."""
        rows = self._rows(count)
        for row, gap in zip(rows, 10 ** -np.linspace(2, 9, count), strict=True):
            pairs = self.random.permutation(len(row))[: len(row) // 2 * 2].reshape(-1, 2)
            row[pairs[:, 0]] = row[pairs[:, 1]] * (1 + gap * self.random.choice([-1, 0, 1], len(pairs)))
        return rows

    def points(self) -> np.ndarray:
        """Rows to measure at, the same ones in every run. A narrow domain gets more draws."""
        kept = self.kept(drawn := self._drawn())
        for _ in range(min(3, len(drawn) // (len(kept) + 1) - 1)):
            kept = np.concatenate([kept, self.kept(self._drawn())])
        return kept if len(kept) else drawn

    def _drawn(self) -> np.ndarray:
        tails = np.log10([7, 9, 12, 16, 21, 28, 36, 41, 48, 60, 90, 200, 500, 730, 900, 3000])
        powers = np.array([-70, -40, -20, -13, -9, -6, -4, -3, -2, -1.5, 4, 6, 8, 11, 15, 20, 40, 70])
        parts = [self._rows(24), self._moved(0, np.repeat([*tails, *tails, *powers], 2)), self._close(0, 8)]
        few = np.array([-14, -9, -5, -2.5, 1.1, 1.6, 2, 2.5, 3, 5, 9, 13])
        for column in range(1, len(self.nodes)):
            chosen = few if len(self.nodes) < 9 else self.random.choice(few, 4)
            parts += [self._moved(column, chosen, False), self._moved(column, chosen[::2]), self._close(column, 2)]
        for column, symbol in enumerate(self.symbols):
            for pole in self.poles.get(symbol, [])[:4]:
                parts.append(self._rows(6))
                parts[-1][:, column] = float(pole) * (1 + np.array([1e-2, -1e-3, 1e-5, -1e-7, 1e-10, -1e-13]))
        parts.append(self._paired(40 * (len(self.nodes) > 3)))
        return np.concatenate([*parts, self._together(min(160, 50 * (len(self.nodes) - 1)))])

    def corner_points(self) -> np.ndarray:
        """Rows in which each argument may be at a hard place of its own: near 0, 1 or another argument, or large."""
        rows, random = self._signed_rows(_CORNER_DRAWS // (1 if len(self.nodes) > 1 else 4)), self.random
        digits = random.uniform(0.1, 1, rows.shape) * random.choice([4, 4, 15, 15, 15, 15, 70, 280], rows.shape)
        near_one = 1 + random.choice([-1, -1, 1], rows.shape) * 10 ** -(digits % 15.5)
        kinds = random.choice(5, rows.shape, p=[0.27, 0.27, 0.19, 0.19, 0.08])
        rows = np.choose(kinds, [rows, rows * 10**-digits, rows * 10**digits, near_one, rows])
        others = random.permuted(rows, axis=1) * random.choice([1, 1, -1], rows.shape)
        return self.kept(np.where(kinds == 4, others * near_one, rows))

    def typical_points(self) -> np.ndarray:
        """Ordinary rows with no argument near 0, since a small scale would put most data far out in a tail."""
        return self.ordinary[np.argsort(-abs(self.ordinary[:, 1:]).min(axis=1, initial=0.25), kind="stable")[:100]]

    def special_points(self) -> np.ndarray:
        """Rows with one argument at 0, 1, -1 or an infinity, or with two at opposite infinities."""
        columns = range(len(self.nodes))
        changes = [{column: value} for column in columns for value in _SPECIAL] * 4
        changes += [{low: -np.inf, high: np.inf} for low, high in permutations(columns[:12], 2)]
        rows = self._rows(len(changes))
        for row, change in zip(rows, changes, strict=True):
            row[list(change)] = list(change.values())
        return self.kept(rows)
