"""What the contexts of one proof share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import sympy as sp

from symreject.checker.core.rule import Condition, Rule

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

# Untrusted: given a goal or an operator node, it proposes rules to try.
Advisor = Callable[["Context", sp.Basic], Iterable[Rule]]


class Ledger(list[str | sp.Basic]):
    """All that a proof has drawn on, in order. Its length marks a place, to read from or to go back to."""

    def rules(self) -> list[str]:
        """The names of the cited rules."""
        return [entry for entry in dict.fromkeys(self) if type(entry) is str and entry]

    def conditions(self, since: int = 0) -> list[Condition]:
        return [entry for entry in dict.fromkeys(self[since:]) if isinstance(entry, Condition)]

    def unsettled(self, since: int = 0) -> list[sp.Basic]:
        """The operators that were left as they are, and may have no value."""
        return [entry for entry in dict.fromkeys(self[since:]) if isinstance(entry, sp.Basic)]


@dataclass
class Session:
    """The state of one proof."""

    advisor: Advisor = lambda context, target: ()
    ledger: Ledger = field(default_factory=Ledger)
    contexts: dict[frozenset, "Context"] = field(default_factory=dict)
    # The claim with its operators worked out, which has a value wherever the proof speaks.
    claim: sp.Basic = sp.true
    # What is being searched for, the innermost last.
    goals: list[sp.Basic] = field(default_factory=list)
    integrals: list[tuple[sp.Expr, "Context"]] = field(default_factory=list)
    # Operators that could not be worked out, each with the hypotheses about its symbols.
    irreducible: set[Any] = field(default_factory=set)
    # Integrals in normal form, each with hypotheses under which it converges.
    convergent: dict[sp.Expr, set[sp.Basic]] = field(default_factory=dict)
    # The integrals that the search was asked about, and the matrices whose determinants were taken.
    met: dict[sp.Expr, None] = field(default_factory=dict)
