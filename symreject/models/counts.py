"""The count from which a comparison of mass functions keeps one answer, where its boundaries have no formula."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sympy as sp

from symreject.checker.search import context_for
from symreject.errors import LimitError
from symreject.formula.trees import relation
from symreject.laws.law import Law
from symreject.laws.numbers import truth
from symreject.models.solving import Contest

MOST_COUNTS = 4096
_K = sp.Dummy("k", real=True)


def settled_from(laws: Sequence[Law], contest: Contest) -> sp.Integer:
    """From there on, one term outweighs all those on the other side, and none of them falls more slowly."""
    threshold, odds = contest.level[:2]
    above, below = (1, threshold) if odds is None else (odds * (1 - threshold), threshold)
    # The key None stands for the constant.
    weights: dict[Any, sp.Expr] = defaultdict(lambda: sp.S.Zero, {None: -below * contest.floor})
    for weight, law in zip(contest.weights, laws, strict=True):
        for share, part in law.components:
            weights[part] += share * weight * (above if truth(relation(weight, ">")) else below)
    ends = [end for part in weights if part for end in part.support if not end.is_infinite]
    lasting = {p: w for p, w in weights.items() if w != 0 and (p is None or p.support[1].is_infinite)}
    reach = 1
    while (start := max(ends) + reach) - min(ends) <= MOST_COUNTS:
        if not lasting or any(_leads(part, lasting, start) for part in lasting):
            return start
        reach *= 2
    raise LimitError(f"the action still changes after {MOST_COUNTS} counts; region() gives the region as a statement")


def _leads(leader: Any, weights: dict[Any, sp.Expr], start: sp.Integer) -> bool:
    def size(part: Any) -> sp.Expr:
        return abs(weights[part]) * (1 if part is None else part.density(start))

    rivals = [part for part in weights if truth(relation(weights[part] * weights[leader], "<"))]
    if not truth(relation(size(leader), ">", sp.Add(*map(size, rivals)))):
        return False
    later = context_for([relation(_K, ">", start)])
    return all(later.proves(relation(_step(part), "<=", _step(leader))) for part in rivals)


def _step(law: Any) -> sp.Expr:
    """The mass at k over that at k - 1."""
    if law is None:
        return sp.S.One
    a, b = law.family.recurrence(*law.shapes)
    return a + b / (_K - law.location)
