"""A few points at which to try a statement before z3 is asked. They can only spare a hopeless question."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from random import Random

import sympy as sp
from flint import arb, ctx, fmpq

from symreject.checker.core.ring import Atom
from symreject.checker.core.script import Clause, Comparison
from symreject.formula.balls import Evaluator, NoValue, Unsupported, power, sign
from symreject.formula.domains import OPERATORS
from symreject.formula.indexed import Always

_PROBES, _MOST_TRIED, _BITS = 16, 4, 64
_CONNECTIVES: dict[str, Callable[[list[bool]], bool]] = {
    "and": all,
    "or": any,
    "not": lambda parts: not parts[0],
    "=>": lambda parts: not parts[0] or parts[1],
    "=": lambda parts: len(set(parts)) == 1,
    "ite": lambda parts: parts[1] if parts[0] else parts[2],
}


class _Probe(Evaluator):
    """A point that is drawn as it is needed. An operator or an unknown function is one more free number."""

    def __init__(self, seed: int, atoms: list[Atom]) -> None:
        super().__init__({})
        self.seed, self.atoms, self.clauses_met = seed, atoms, 0

    def _compute(self, expr: sp.Basic) -> fmpq | arb:
        if not isinstance(expr, (Always, *OPERATORS)):
            with suppress(Unsupported):
                return super()._compute(expr)
        atom = next((atom for atom in self.atoms if atom.expr == expr), None)
        if atom is None or not expr.free_symbols:
            raise NoValue
        draw = Random(self.seed * 1000 + atom.index)
        # Most assumptions ask for positive numbers, many of them below 1.
        side = draw.choice([s for s in ((1, 1, 1, -1) if self.seed % 2 else (1, -1)) if s in atom.signs] or [0])
        if atom.is_integer:
            return fmpq(side * draw.randint(1, 9))
        return fmpq(side * draw.randint(1, draw.choice((1020, 1020, 5000))), 1021)

    def assumes(self, clause: Clause) -> bool:
        """Like `meets`. An equation that gives a free number a rational value is made true."""
        if isinstance(clause, Comparison) and clause.signs == {0} and len(atoms := clause.value.atoms) == 1:
            top, node = clause.value.top, atoms[0].expr
            if top.total_degree() == atoms[0].scale == 1 and isinstance(node, (Always, *OPERATORS)):
                self._known.setdefault(node, -sum(top.coeffs()[1:]) / top.coeffs()[0])
        return clause is None or self.meets(clause)

    def meets(self, clause: Clause) -> bool:
        if clause is None:
            raise NoValue
        if isinstance(clause, list):
            return _CONNECTIVES[clause[0]]([self.meets(part) for part in clause[1:]])
        return self._has_sign(clause) if isinstance(clause, Comparison) else clause

    def _has_sign(self, comparison: Comparison) -> bool:
        total = fmpq(0)
        for exponents, term in comparison.value.top.terms():
            for atom, k in comparison.value.ring.powers(exponents):
                if sign(self(atom.expr)) not in atom.signs:
                    raise NoValue
                term *= power(self(atom.expr), fmpq(k, atom.scale))
            total += term
        return sign(total) in comparison.signs


class Probes:
    """The points that meet a growing list of clauses."""

    def __init__(self, atoms: list[Atom], clauses: list[Clause]) -> None:
        self.atoms, self.clauses = atoms, clauses
        self._points: dict[int, _Probe | None] = {}

    def contradict(self, goal: Clause) -> bool:
        """Whether the goal fails at a point that meets the clauses."""
        with ctx.workprec(_BITS):
            for point in islice(filter(None, map(self._admitted, range(_PROBES))), _MOST_TRIED):
                with suppress(NoValue):
                    if not point.meets(goal):
                        return True
        return False

    def _admitted(self, seed: int) -> _Probe | None:
        point = self._points[seed] if seed in self._points else _Probe(seed, self.atoms)
        self._points[seed] = None
        with suppress(NoValue):
            if point and all(map(point.assumes, self.clauses[point.clauses_met :])):
                self._points[seed], point.clauses_met = point, len(self.clauses)
        return self._points[seed]
