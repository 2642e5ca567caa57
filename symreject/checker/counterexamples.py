"""Looking for a point at which a claim fails, and keeping count of the points at which it holds."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq
from sympy.core.relational import Relational

from symreject.checker.core.evidence import PRECISIONS, Point
from symreject.checker.core.theorem import Attempt, is_concrete
from symreject.checker.points import Sampler, Values
from symreject.checker.verdict import Counterexample
from symreject.formula.balls import Imprecise, NoValue, Unsupported, as_rational
from symreject.formula.domains import OPERATORS
from symreject.formula.trees import comparisons, relation, shown, substitute

# Two sides agree if this many bits of them do.
_AGREEING_BITS = 80
_FAR_DIGITS, _MOST_SENT_FAR = (1, 2, 3, 5, 8, 15, 30, 100, 400), 4
_MOST_THIN_SETS, _POINTS_ON_A_THIN_SET = 4, 6


class Hunt:
    """The search on one concrete problem."""

    def __init__(self, attempt: Attempt, choices: dict | None = None) -> None:
        self.claim, self.context, self.choices = attempt.goal, attempt.context, choices or {}
        symbols = attempt.problem.claim.free_symbols | self.claim.free_symbols
        symbols |= {s for choice in sp.flatten(self.choices.values()) for s in choice.free_symbols}
        self.sampler = Sampler(self.context, symbols, [self.claim])
        self.can_run = all(map(is_concrete, (self.claim, *self.context.hypotheses)))
        self._points = self.sampler.points()
        self._precisions = PRECISIONS[:2] if self.claim.has(*OPERATORS) or self.sampler.free else PRECISIONS
        self.held: list[Point] = []
        self.failed: list[Point] = []
        # Points at which estimates say that the claim fails, but which could not be confirmed.
        self.suspect: list[Point] = []
        self.obstacle = ""

    def sample(self, count: int, *, precise: bool = False, until_failure: bool = True) -> bool:
        """Try further points; whether the claim has been seen to fail."""
        for point in islice(self._points, count if self.can_run else 0):
            if self.test(point, precise=precise) and until_failure:
                break
            if not self.can_run:
                break
        return bool(self.failed)

    def test(self, point: Point, *, precise: bool = False) -> bool:
        """Whether the claim fails at this point."""
        is_weak = isinstance(self.claim, sp.Eq | sp.Le | sp.Ge)
        try:
            try:
                holds = point.truth(self.claim, self._precisions if precise and is_weak else PRECISIONS[:1])
            except Imprecise:
                holds = self._agree(point) if is_weak else point.exact_truth(self.claim)
        except Unsupported as error:
            self.obstacle = str(error)
            self.can_run = bool(self.held)
            return False
        except NoValue:
            return False
        if holds:
            self.held.append(point)
        elif Point(point.values).refutes(self.claim, self.context.hypotheses):
            self.failed.append(point)
            return True
        else:
            self.suspect.append(point)
        return False

    def _agree(self, point: Point) -> bool:
        for bits in PRECISIONS[:2]:
            with ctx.workprec(bits):
                left, right = map(point.evaluator(bits).ball, self.claim.args)
                if not left.overlaps(right):
                    return point.evaluator(bits).holds(self.claim)
                size = abs(left.mid()) if not left.contains(0) else arb(1)
                if (left - right).rad() <= size * arb(2) ** -_AGREEING_BITS:
                    return True
        raise Imprecise("the sides are not known well enough")

    def look_closer(self) -> bool:
        """Try the first points again with many more digits, for differences that are tiny."""
        points, self.held = self.held[:2], self.held[2:]
        return any(self.test(point, precise=True) for point in points)

    def look_far(self) -> bool:
        """Send one symbol at a time far out, and close to zero and to its bounds."""
        for start in self.held[:1]:
            for symbol in self.sampler.free[:_MOST_SENT_FAR]:
                others = {s: value for s, value in start.values.items() if s != symbol}
                ends = {sp.S.Zero, *(end for end in self.sampler.range(symbol, others) if end is not None)}
                for size in (sign * sp.Integer(10) ** digits for digits in _FAR_DIGITS for sign in (1, -1)):
                    near = [] if symbol in self.sampler.whole else [end + 1 / size for end in ends]
                    points = (self.sampler.admit(others | {symbol: value}) for value in (size, *near))
                    if any(self.test(point) for point in points if point):
                        return True
        return False

    def ask_solver(self) -> bool:
        """Try z3's solution of the negated claim, which finds thin sets and far regions."""
        if self.can_run:
            values = self.sampler.from_solver(["not", self.context.algebra.clause(self.claim)])
            return any(self._try(candidate) for candidate in ([*_rounded(values), values] if values else []))
        return False

    def on_thin_sets(self) -> bool:
        """Try points on the equations that the claim turns on, which random points never meet."""
        parts = [self.claim.args[0]] if isinstance(self.claim, sp.Implies) else []
        parts += [
            relation(c.lhs, "==", c.rhs) for c in comparisons(self.claim) if c is not self.claim or c.rel_op == "!="
        ]
        for part in (
            list(dict.fromkeys(parts))[:_MOST_THIN_SETS] if self.can_run and not self.claim.has(*OPERATORS) else ()
        ):
            sampler = Sampler(self.context.assuming(part), self.sampler.symbols, [self.claim])
            if any(self.test(point) for point in islice(sampler.points(), _POINTS_ON_A_THIN_SET)):
                return True
        return False

    def _try(self, values: Values) -> bool:
        point = self.sampler.admit(values)
        return point is not None and self.test(point, precise=True)

    def descend(self, steps: int) -> bool:
        """From the points where an inequality comes closest to failing, move to where it comes closer."""
        for comparison in comparisons(self.claim):
            if comparison.rel_op != "==" and self.sampler.free:
                ranked = sorted(self.held[:200], key=partial(_margin, comparison))
                if any(self._descend(comparison, point, steps) for point in ranked[:2]):
                    return True
        return False

    def _descend(self, comparison: Relational, point: Point, steps: int) -> bool:
        free, best = self.sampler.free, _margin(comparison, point)
        strides = {s: sp.S.One if s in self.sampler.whole else (abs(point.values[s]) or sp.S.One) / 4 for s in free}
        for step in range(steps):
            symbol = free[step % len(free)]
            moved = self.sampler.admit(point.values | {symbol: point.values[symbol] + strides[symbol]})
            margin = _margin(comparison, moved) if moved else best
            if moved and margin < best:
                if self.test(moved):
                    return True
                point, best, strides[symbol] = moved, margin, 2 * strides[symbol]
            else:
                strides[symbol] = -sp.sign(strides[symbol]) if symbol in self.sampler.whole else -strides[symbol] / 2
        return any(map(self._try, _rounded(point.values)))

    def counterexample(self) -> Counterexample:
        values = self.failed[0].values
        plain = {symbol: value for symbol, value in values.items() if not symbol.is_Dummy}
        return Counterexample(plain | {key: _filled(choice, values) for key, choice in self.choices.items()})

    def parts(self) -> str:
        """What is true and what is false at the counterexample, for an implication or an equivalence."""
        if not isinstance(self.claim, sp.Implies | sp.Equivalent):
            return ""
        return " and ".join(
            f"{shown(part)} is {str(self.failed[0].exact_truth(part)).lower()}" for part in self.claim.args
        )

    def sides(self) -> tuple[str, str] | None:
        """Both sides at the counterexample, to as many digits as tell them apart."""
        point = self.failed[0]
        if not isinstance(self.claim, Relational):
            return None
        for bits, digits in ((PRECISIONS[0], 8), (PRECISIONS[0], 30), (PRECISIONS[1], 70), (PRECISIONS[1], 180)):
            try:
                with ctx.workprec(bits):
                    left, right = (_decimal(point.evaluator(bits)(side), digits) for side in self.claim.args)
            except NoValue:
                left = right = "?"
            if left != right or (left != "?" and not isinstance(self.claim, sp.Eq | sp.Le | sp.Ge)):
                break
        return left, right


def _decimal(number: Any, digits: int) -> str:
    if isinstance(number, fmpq) and number.height_bits() < 40:
        return str(number)
    return "0" if arb(number).contains(0) else arb(number).str(digits, radius=False)


def _filled(choice: Any, values: Values) -> Any:
    return [_filled(entry, values) for entry in choice] if isinstance(choice, list) else substitute(choice, values)


def _margin(comparison: Relational, point: Point) -> Any:
    """How far the two sides are apart, relative to their size."""
    try:
        with ctx.workprec(PRECISIONS[0]):
            left, right = map(point.evaluator(PRECISIONS[0]).ball, comparison.args)
            return (abs(left - right) / (abs(left) + abs(right) + (left * right == 0))).mid()
    except NoValue:
        return arb(2)


def _rounded(values: Values) -> Iterator[Values]:
    """The point with simpler and simpler fractions near it."""
    try:
        near = {symbol: as_rational(Point({}).evaluator(53)(value)) for symbol, value in values.items()}
    except NoValue:
        return
    seen = [values]
    for largest in (1, 4, 20, 1000):
        simple = {symbol: value.limit_denominator(largest) for symbol, value in near.items()}
        if simple not in seen:
            seen.append(simple)
            yield simple
