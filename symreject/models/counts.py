"""What the recurrences of mass functions tell about their ratio, where its boundaries have no formula."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sympy as sp

from symreject.checker.search import context_for
from symreject.errors import LimitError
from symreject.formula.trees import relation
from symreject.laws.categorical import Categorical
from symreject.laws.law import Law
from symreject.laws.named import NamedLaw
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


def extreme_ratios(first: Law, second: Law) -> list[sp.Expr] | None:
    """Values and limits of the likelihood ratio that include its infimum and supremum; None if they are not known."""
    laws = first, second
    if not all(isinstance(law, NamedLaw | Categorical) and not law.free_symbols for law in laws):
        return None
    marks = [k for law in laws for k in getattr(law, "outcomes", law.support) if not k.is_infinite]
    limits = []
    if isinstance(first, NamedLaw) and isinstance(second, NamedLaw):
        # The ratio turns where the two masses change by the same factor.
        gap = sp.Poly(sp.cancel((_step(first) - _step(second)) * (_K - first.location) * (_K - second.location)), _K)
        marks += [sp.floor(sp.re(k)) for k in gap.nroots(30)]
        if first.support[1].is_infinite and second.support[1].is_infinite:
            (a, b), other = map(_recurrence, laws)
            if gap.is_zero or (a != 0 and (a, b) == other):
                return None
            limits = [sp.oo if truth(relation(gap.LC(), ">")) else sp.S.Zero]
    masses = ([law.pdf(k) for law in laws] for k in sorted({mark + step for mark in marks for step in (-1, 0, 1)}))
    return limits + [sp.oo if f2 == 0 else f1 / f2 for f1, f2 in masses if (f1, f2) != (0, 0)]


def _step(law: Any) -> sp.Expr:
    """The mass at k over that at k - 1."""
    if law is None:
        return sp.S.One
    a, b = _recurrence(law)
    return a + b / (_K - law.location)


def _recurrence(law: Any) -> tuple[sp.Expr, sp.Expr]:
    return law.family.recurrence(*law.shapes)
