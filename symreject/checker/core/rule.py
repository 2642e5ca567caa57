"""Named theorems, and the conditions that a proof may leave to the reader."""

from typing import TYPE_CHECKING, Any, ClassVar

import sympy as sp

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

CONDITION_KINDS = (
    "definedness",
    "continuity",
    "differentiability",
    "integrability",
    "positive mass",
    "nonsingular Jacobian",
    "off a jump",
    "uniqueness",
)


class Unproved(Exception):
    """An argument does not go through. This says nothing about whether the claim is true."""


class Condition(str):
    """What a proof needs beyond its assumptions, as text that also has a `kind` and perhaps a `statement`."""

    kind: str
    text: str
    statement: sp.Basic | None

    def __new__(cls, kind: str, text: str, statement: sp.Basic | None = None) -> "Condition":
        if kind not in CONDITION_KINDS:
            raise ValueError(f"{kind!r} is not one of the conditions that a proof may state: {CONDITION_KINDS}")
        condition = super().__new__(cls, f"{kind}: {text}")
        condition.kind, condition.text, condition.statement = kind, text, statement
        return condition

    def __getnewargs__(self) -> Any:
        return self.kind, self.text, self.statement


class Rule:
    """A theorem. Its fields are proposals; it proves its premises and computes its conclusion from them."""

    # What a verdict cites; empty for a step of plain logic.
    name: ClassVar[str]
    # Whether the theorem also shows that the integrals in its conclusion exist.
    converges: ClassVar[bool] = False
    # Untrusted: it only narrows the search for a point at which the conclusion is defined.
    example: sp.Basic = sp.true

    def __init_subclass__(cls) -> None:
        if not cls.__module__.startswith(f"{__package__}."):
            raise TypeError(f"a rule is trusted, so it must be defined in {__package__}")

    def conclude(self, context: "Context") -> sp.Basic:
        """A statement that is true under the context's hypotheses. Raises `Unproved` if a premise is not."""
        raise NotImplementedError
