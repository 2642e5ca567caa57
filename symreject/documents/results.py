"""What checking a document finds."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    from symreject.checker.verdict import Verdict

StepStatus = Literal["proved", "refuted", "supported", "undecided", "definition", "condition", "unread"]
DECIDED = ("proved", "refuted", "supported")


@dataclass(frozen=True)
class DocumentStep:
    """One relation sign in displayed mathematics, and what became of it.

    `status` is the one to show. It can be more cautious than the status of `verdict`, which is the checker's
    answer for one reading of the step.
    """

    file: str
    line: int
    #: The step in LaTeX, with the author's macros expanded.
    source: str
    status: StepStatus
    reason: str = ""
    #: The claim that went to the checker, as plain text.
    reading: str = ""
    verdict: Verdict | None = None
    #: The document's equations that were substituted, each as "file:line: LaTeX".
    uses: tuple[str, ...] = ()
    #: For a refuted step, each name in LaTeX with its value.
    counterexample: dict[str, str] | None = None
    #: For a refuted step, a sentence that gives one small change after which it holds.
    mend: str | None = None
    #: Whether the step is a link in a chain of two or more, as in a = b = c.
    in_chain: bool = False


@dataclass(frozen=True)
class DocumentResult:
    """The steps of a document in reading order."""

    path: str
    steps: tuple[DocumentStep, ...]
    #: The text of every file read, by the name that the steps use, with "\n" for line ends.
    sources: dict[str, str] = field(default_factory=dict, repr=False)
    #: What was left out, such as a missing \input or a skipped display, each as "file:line: message".
    notes: tuple[str, ...] = ()

    @property
    def counts(self) -> dict[str, int]:
        """The number of steps of each status."""
        found = Counter(step.status for step in self.steps)
        return {status: found[status] for status in get_args(StepStatus)}

    @property
    def status(self) -> str:
        """The weakest verdict among the steps that claim something. An unread step is undecided."""
        found = {"undecided" if step.status == "unread" else step.status for step in self.steps}
        return next((s for s in ("refuted", "undecided", "supported", "proved") if s in found), "undecided")
