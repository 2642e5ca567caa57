"""What the checker answers."""

from dataclasses import dataclass, field
from typing import Any, Literal

import sympy as sp

Status = Literal["proved", "refuted", "supported", "undecided"]


class Counterexample(dict):
    """An exact point: symbols to numbers, data to lists, functions to `Lambda`s. Names work as keys too."""

    def __missing__(self, key: Any) -> Any:
        for known, value in self.items():
            if str(known) == str(key):
                return value
        raise KeyError(key)

    def __str__(self) -> str:
        return ", ".join(f"{name} = {value}" for name, value in self.items())


@dataclass(frozen=True)
class Comparison:
    """One point of a cross-check: the result's value beside an estimate from the definition alone."""

    point: dict[str, float]
    value: float
    estimate: float
    tolerance: float


@dataclass(frozen=True)
class CrossCheck:
    """How a result fared against one method: "finite-difference" or "monte-carlo"."""

    method: str
    comparisons: list[Comparison]
    # The smallest failing point that was found.
    failure: Comparison | None = None

    @property
    def examples(self) -> int:
        return len(self.comparisons)

    @property
    def passed(self) -> bool:
        return self.failure is None


@dataclass(frozen=True)
class Verdict:
    """The answer to a claim or a derivation. It is true only when the status is "proved"."""

    status: Status
    reason: str = ""
    # What the proof needs beyond the assumptions. Each is text with a `.kind`, and a `.statement` if it has one.
    conditions: list[Any] = field(default_factory=list)
    # The names of the theorems that the proof cites.
    rules: list[str] = field(default_factory=list)
    counterexample: Counterexample | None = None
    # The two sides at the counterexample, to as many digits as tell them apart.
    sides: tuple[str, str] | None = None
    # A further assumption under which a refuted claim has been proved.
    mend: sp.Basic | None = None
    # The claim and its assumptions as `Formula`s, and the place in the user's code that made it.
    claim: Any = field(default=None, compare=False, repr=False)
    assumptions: tuple[Any, ...] = field(default=(), compare=False, repr=False)
    file: str | None = field(default=None, compare=False, repr=False)
    line: int | None = field(default=None, compare=False, repr=False)
    # The core's certificate, with which a later proof can cite this one.
    theorem: Any = field(default=None, compare=False, repr=False)
    # For a derivation: the verdict on each step, and its cross-checks.
    steps: list["Verdict"] = field(default_factory=list, repr=False)
    cross_checks: list[CrossCheck] = field(default_factory=list, repr=False)

    def __bool__(self) -> bool:
        return self.status == "proved"

    def __str__(self) -> str:
        lines = [f"{self.status}: {self.reason}" if self.reason else self.status]
        lines += [f"  needs {condition}" for condition in self.conditions]
        return "\n".join(lines + ([f"  by {', '.join(self.rules)}"] if self.rules else []))

    __repr__ = __str__

    def _repr_latex_(self) -> str:
        from symreject.typesetting.notebook import display_verdict

        return display_verdict(self)
