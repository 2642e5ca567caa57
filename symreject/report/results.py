"""What `symreject verify` found, as plain data that travels between processes and needs no SymPy."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

# From the weakest.
VERDICTS = ("refuted", "undecided", "supported", "proved")
_CLAIMED = ("proved", "refuted", "supported", "undecided", "unread")
# What a manuscript sets, rather than claims.
GIVEN = ("definition", "condition")


class Side(NamedTuple):
    """One side of a refuted step, with its value at the counterexample."""

    name: str
    text: str
    value: str


class Point(NamedTuple):
    """One point of a cross-check."""

    at: str
    value: float
    estimate: float
    tolerance: float


@dataclass(frozen=True)
class Check:
    """One cross-check. `failure` is the smallest point at which it failed."""

    method: str
    points: list[Point]
    failure: Point | None = None


@dataclass(frozen=True)
class Step:
    """One step with its verdict. `text` is for the terminal, and `latex` for the page."""

    file: str
    line: int
    status: str
    text: str
    latex: str = ""
    reason: str = ""
    # The author's own words on the step.
    remark: str = ""
    conditions: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)
    counterexample: dict[str, str] | None = None
    sides: list[Side] = field(default_factory=list)
    mend: str = ""
    # In a document: the claim as it was understood, and the equations that were put into it.
    reading: str = ""
    uses: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Claim:
    """A derivation, a lone verdict or a whole document."""

    name: str
    status: str
    steps: list[Step]
    title: str = ""
    reason: str = ""
    conditions: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    # In LaTeX, for the page.
    first_line: str = ""
    assumptions: list[str] = field(default_factory=list)
    where: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Result:
    """All that was found in one named proof or file. `sources` holds the text of a document's files."""

    name: str
    claims: list[Claim]
    title: str = ""
    notes: list[str] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)

    @property
    def steps(self) -> list[Step]:
        return [step for claim in self.claims for step in claim.steps]

    @property
    def checks(self) -> list[Check]:
        return [check for claim in self.claims for check in claim.checks]

    @property
    def status(self) -> str:
        """The weakest of its claims. A false step makes it refuted, even if the derivation ends in the right place."""
        found = {claim.status for claim in self.claims} | ({step.status for step in self.steps} & {"refuted"})
        return next(status for status in VERDICTS if status in found)

    def fails(self, *, strict: bool) -> bool:
        """Whether it calls for exit status 1."""
        if strict and self.status != "proved":
            return True
        return self.status == "refuted" or any(check.failure for check in self.checks)


def tally(statuses: Iterable[str]) -> str:
    """How often each status occurs: 3 proved, 2 definitions."""
    found = Counter(statuses)
    counts = [f"{found[status]:,} {status}" for status in _CLAIMED if found[status]]
    return ", ".join(counts + [counted(found[status], status) for status in GIVEN if found[status]])


def by_kind(conditions: Iterable[str]) -> dict[str, list[str]]:
    """Conditions, each written "kind: text", gathered by their kind."""
    kinds: dict[str, list[str]] = {}
    for kind, _, text in (condition.partition(": ") for condition in conditions):
        kinds.setdefault(kind, []).append(text)
    return kinds


def counted(number: int, noun: str) -> str:
    """1 step, 2 steps."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
