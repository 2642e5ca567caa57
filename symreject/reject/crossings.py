"""The thresholds on p = P(G1|x) that follow from the costs of two classes.

Every threshold is found where two conditional risks cross; none is typed in. SymPy is not loaded here, as that takes
longer than fitting thresholds to a thousand scores.
"""

import math
from abc import ABC, abstractmethod
from fractions import Fraction
from functools import cached_property
from typing import Any

from symreject.errors import InputError

_GROUP_1, _GROUP_2, REJECT = range(3)


def error_is_too_cheap(error_name: str, error: Any, correct_name: str, correct: Any) -> InputError:
    """The refusal of costs under which an error is no worse than the correct decision."""
    return InputError(
        f"an error must cost more than the correct decision, but {error_name} is {error} "
        f"and {correct_name} is {correct}. Write gains as negative costs."
    )


class Crossings(ABC):
    """For costs that are fractions or, with the subclass's own arithmetic, formulas."""

    reject: Any
    table: Any
    _INFINITY: Any = math.inf
    _larger: Any = staticmethod(max)
    _smaller: Any = staticmethod(min)
    _simplified: Any = staticmethod(Fraction)

    @abstractmethod
    def _cell(self, decided: int, true: int) -> Any:
        """The cost of a decision, given the truth."""

    @abstractmethod
    def _truth(self, relation: Any) -> bool | None:
        """Whether a comparison of costs holds; None if that is not known."""

    tp = property(lambda self: self._cell(0, 0), doc="The cost of a true positive.")
    fp = property(lambda self: self._cell(0, 1), doc="The cost of a false positive.")
    fn = property(lambda self: self._cell(1, 0), doc="The cost of a false negative.")
    tn = property(lambda self: self._cell(1, 1), doc="The cost of a true negative.")

    def _crossing(self, first: int, second: int) -> Any:
        """The p above which `second` stops being cheaper than `first`: the root of a linear equation."""
        at_one, at_zero = (self._cell(first, true) - self._cell(second, true) for true in (0, 1))
        if at_one == at_zero:
            return self._INFINITY if self._truth(at_zero > 0) else -self._INFINITY
        return at_zero / (at_zero - at_one)

    @cached_property
    def u_star(self) -> Any:
        """The threshold without rejection: decide group 1 if p >= u*."""
        return self._crossing(_GROUP_1, _GROUP_2)

    @cached_property
    def u1(self) -> Any:
        """Where deciding group 2 costs as much as rejecting. It may lie outside [0, 1], or above u2."""
        if self.fn == self.tn and self._truth(self.fn <= self._cell(REJECT, 0)):
            return self._INFINITY
        return self._crossing(REJECT, _GROUP_2)

    @cached_property
    def u2(self) -> Any:
        """Where deciding group 1 costs as much as rejecting. It may lie outside [0, 1], or below u1."""
        return self._crossing(_GROUP_1, REJECT)

    @cached_property
    def critical_reject_cost(self) -> Any:
        """The conditional risk at u*, which rejecting must undercut to be of any use."""
        return self._simplified(self.tp * self.u_star + self.fp * (1 - self.u_star))

    @cached_property
    def _activation(self) -> Any:
        """Whether some posterior is rejected or, if that is not known, the condition for it."""
        if self.reject is None:
            return False
        # The least conditional risk is concave in p, so it peaks at u* or, if it is monotone, at an end.
        peak = self.critical_reject_cost if self._peaks_at_u_star else self._larger(self.tp, self.tn)
        known = self._truth(condition := self.reject < peak)
        return condition if known is None else known

    @cached_property
    def _peaks_at_u_star(self) -> bool:
        return not (self._truth(self.tp > self.fp) or self._truth(self.tn > self.fn))

    @cached_property
    def thresholds(self) -> tuple[Any, Any]:
        """(lower, upper): decide group 1 if p >= upper, else group 2 if p <= lower, else reject.

        Both are u* if nothing is rejected. One outside [0, 1] marks a decision that never pays.
        """
        if self._activation is False:
            return self.u_star, self.u_star
        if not self._peaks_at_u_star:
            raise InputError(
                f"{self} would reject the surest cases, which no pair of thresholds does. "
                "Rejecting between two thresholds needs tp <= fp and tn <= fn."
            )
        if self._activation is True:
            return self.u1, self.u2
        return self._smaller(self.u1, self.u_star), self._larger(self.u2, self.u_star)


class PlainCosts(Crossings):
    """Costs that are fractions."""

    def __init__(self, *, fn: Any, fp: Any, tn: Any = 0, tp: Any = 0, reject: Any = None) -> None:
        self.reject = None if reject is None else Fraction(reject)
        rows = [(tp, fp), (fn, tn)] + [(reject, reject)] * (reject is not None)
        self.table = tuple(tuple(map(Fraction, row)) for row in rows)
        if self.fp <= self.tn:
            raise error_is_too_cheap("fp", self.fp, "tn", self.tn)
        if self.fn <= self.tp:
            raise error_is_too_cheap("fn", self.fn, "tp", self.tp)

    def __str__(self) -> str:
        return "these costs"

    def _cell(self, decided: int, true: int) -> Fraction:
        return self.table[decided][true]

    def _truth(self, relation: bool) -> bool:
        return relation
