"""Quick questions about signs and order, whose answers are kept: the same ones come up in every derivation."""

from dataclasses import dataclass, replace
from functools import lru_cache

import sympy as sp

from symreject.checker.core.constants import certain
from symreject.checker.core.context import Context
from symreject.checker.core.functional.terms import size, unfolded
from symreject.formula.domains import OPERATORS
from symreject.formula.trees import conjuncts

# A longer statement is left undecided, since nothing limits the time of a proof here.
_MOST_SIZE = 90


@dataclass(frozen=True)
class Prover:
    """Calling it tells whether a statement follows from the hypotheses, or from the values of its symbols."""

    hypotheses: tuple[sp.Basic, ...] = ()
    values: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()

    def __call__(self, statement: sp.Basic) -> bool:
        written = unfolded(statement, dict(self.values)) if self.values else statement
        known = certain(written)
        if known is not None:
            return known
        return any(_follows(self.hypotheses, form) for form in dict.fromkeys([statement, written]))

    def assuming(self, statement: sp.Basic) -> "Prover":
        facts = (fact for fact in conjuncts(statement) if fact.free_symbols and not fact.has(*OPERATORS))
        return replace(self, hypotheses=tuple(dict.fromkeys([*self.hypotheses, *facts])))


@lru_cache(maxsize=16384)
def _follows(hypotheses: tuple[sp.Basic, ...], statement: sp.Basic) -> bool:
    if statement is sp.false or statement.has(*OPERATORS) or size(statement) > _MOST_SIZE:
        return False
    return Context().assuming(*hypotheses).proves(statement)
