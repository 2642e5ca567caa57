"""Text whose author may have meant something else. A verdict on it stands only if it does under both readings.

Only names that nobody declared are in doubt, so a declaration settles it.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import permutations
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.checker.conventions import for_every_index, subscripts_of
from symreject.checker.core.theorem import Problem
from symreject.checker.readings import Change, of_extent, other_readings
from symreject.checker.verdict import Verdict
from symreject.formula.abstract import Abstract
from symreject.formula.domains import OPERATORS
from symreject.formula.expectation import random_variables
from symreject.formula.reading import Formula, as_list, declarations
from symreject.formula.trees import conjuncts

_PREMISE = "a premise is about one point, entry or outcome, so pass it as an assumption or in where= if it is about all"


def declared_names(formulas: Iterable[Formula], symbols: Any) -> set[str]:
    """The names in `symbols`, and in the formulas that did not come as text."""
    listed = as_list(symbols, split=True)
    objects = [*(f.expr for f in formulas if f.text is None), *(s for s in listed if not isinstance(s, str))]
    return {*declarations(objects), *(s for s in listed if isinstance(s, str))}


def unless_ambiguous(
    verdict: Verdict, problem: Problem, declared: set[str], decide: Callable[[Problem], Verdict]
) -> Verdict:
    """The verdict, or "undecided" if another likely reading does not share it."""
    if verdict.status not in ("proved", "refuted"):
        return verdict
    rivals = list(_with_premise_assumed(problem, declared))
    if verdict and not all(unless_ambiguous(verdict, rival, declared, decide) for rival in rivals):
        return _held_back(verdict, _PREMISE)
    answers = (unless_ambiguous(decide(rival), rival, declared, decide).status for rival in rivals)
    if rivals and not verdict and "refuted" not in answers:
        return _held_back(verdict, _PREMISE)
    readings = [r for r in other_readings(problem, declared) if not (verdict and r.is_narrower)]
    changes = [reading.change for reading in readings if reading.change]
    if len(changes) == len(readings) and (not changes or decide(_reread(problem, changes)).status == verdict.status):
        return verdict
    return _held_back(verdict, "; ".join(dict.fromkeys(reading.advice for reading in readings)))


def unless_about_every_point(verdict: Verdict, as_written: Problem) -> Verdict:
    """For a step with its named functions folded: once g is written out, g(x) >= 0 no longer shows its doubt."""
    doubt = next(of_extent(as_written, set()), None) if verdict.status == "refuted" else None
    return verdict if doubt is None else _held_back(verdict, doubt.advice)


def _held_back(verdict: Verdict, advice: str) -> Verdict:
    literally = "it holds" if verdict else f"it is {verdict.reason}"
    return Verdict("undecided", f"this can be read in two ways: {advice}. Taken literally, {literally}")


def _with_premise_assumed(problem: Problem, declared: set[str]) -> Iterator[Problem]:
    """Each direction of an implication with its premise as an assumption, if that changes what one of them means."""
    claim = problem.claim
    pairs = [claim.args] if isinstance(claim, sp.Implies) else permutations(claim.args, 2)
    if isinstance(claim, sp.Implies | sp.Equivalent) and claim.has(*OPERATORS, Abstract, AppliedUndef, sp.Indexed):
        rivals = [
            Problem(then, for_every_index([*problem.assumptions, *conjuncts(premise)], [then]), problem.domain)
            for premise, then in pairs
        ]
        if subscripts_of(claim) or random_variables(claim) or any(any(other_readings(r, declared)) for r in rivals):
            yield from rivals


def _reread(problem: Problem, changes: list[Change]) -> Problem:
    for change in changes:
        problem = Problem(change(problem.claim), (*map(change, problem.assumptions),), (*map(change, problem.domain),))
    return replace(problem, assumptions=for_every_index(problem.assumptions, [problem.claim]))
