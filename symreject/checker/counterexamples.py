"""Looking for a point at which a claim fails, and keeping count of the points at which it holds."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq
from sympy.core.relational import Relational

from symreject.checker.core.evidence import PRECISIONS, Point
from symreject.checker.core.smoothness import is_concrete
from symreject.checker.core.theorem import Attempt
from symreject.checker.points import Sampler, Values
from symreject.checker.verdict import Counterexample
from symreject.formula.balls import Imprecise, NoValue, Unsupported, as_rational
from symreject.formula.domains import OPERATORS
from symreject.formula.second_crossings import SeveralCrossings
from symreject.formula.trees import shown, substitute

# Two sides agree if this many bits of them do.
_AGREEING_BITS = 80
_MOST_TIES = 3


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
        except NoValue as error:
            self.obstacle = str(error) if isinstance(error, SeveralCrossings) else self.obstacle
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

    def ask_solver(self) -> bool:
        """Try z3's solution of the negated claim, which finds thin sets and far regions."""
        if self.can_run:
            values = self.sampler.from_solver(["not", self.context.algebra.clause(self.claim)])
            return bool(values) and any(self.tries(near, precise=True) for near in (*rounded(values), values))
        return False

    def tries(self, values: Values, *, precise: bool = False) -> bool:
        """Whether these values meet the hypotheses and the claim fails there."""
        point = self.sampler.admit(values)
        return point is not None and self.test(point, precise=precise)

    def fails_exactly(self, point: Point) -> bool:
        """Like `test`, for a point at which ties are expected, which only exact algebra can settle."""
        if Point(point.values).refutes(self.claim, self.context.hypotheses):
            self.failed.append(point)
        return bool(self.failed)

    def fails_throughout(self) -> bool:
        """Far in a tail, two sides can differ by less than any precision shows. Then try to prove that they do."""
        ties = [point for point in self.held[:_MOST_TIES] if not _is_clear(self.claim, point)]
        if ties and Point(ties[0].values).refutes_by_proof(self.claim, self.context):
            self.failed.append(ties[0])
        return bool(self.failed)

    def simplified_failure(self) -> bool:
        """Put first a failing point with simpler fractions, if there is one near."""
        if any(self.tries(values, precise=True) for values in rounded(self.failed[0].values)):
            self.failed.reverse()
        return True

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
        may_tie = not isinstance(self.claim, sp.Eq | sp.Le | sp.Ge)
        for bits, digits in ((PRECISIONS[0], 8), (PRECISIONS[0], 30), (PRECISIONS[1], 70), (PRECISIONS[1], 180)):
            with suppress(NoValue), ctx.workprec(bits):
                values = [point.evaluator(bits)(side) for side in self.claim.args]
                left, right = (_decimal(value, digits) for value in values)
                one, other = map(arb, values)
                is_apart = abs(one - other) > (abs(one) + abs(other)) * arb(10) ** (1 - digits)
                if is_apart or (left != right and all(map(_is_short, values))) or (may_tie):
                    return left, right
        return None


def _is_short(number: Any) -> bool:
    return isinstance(number, fmpq) and number.height_bits() < 40


def _decimal(number: Any, digits: int) -> str:
    if _is_short(number):
        return str(number)
    return "0" if arb(number).contains(0) else arb(number).str(digits, radius=False)


def _filled(choice: Any, values: Values) -> Any:
    return [_filled(entry, values) for entry in choice] if isinstance(choice, list) else substitute(choice, values)


def _is_clear(claim: sp.Basic, point: Point) -> bool:
    try:
        return point.truth(claim)
    except NoValue:
        return False


def rounded(values: Values) -> Iterator[Values]:
    """The point with simpler and simpler fractions near it."""
    try:
        near = {symbol: as_rational(Point({}).evaluator(53)(value)) for symbol, value in values.items()}
    except NoValue:
        return
    seen = [values]
    for largest in (1, 4, 20, 1000, 10**6, 10**12):
        simple = {symbol: value.limit_denominator(largest) for symbol, value in near.items()}
        if simple not in seen:
            seen.append(simple)
            yield simple
