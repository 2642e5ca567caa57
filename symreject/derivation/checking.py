"""The verdict on a derivation: each step, then the first line against the last, then the cross-checks."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import sympy as sp

from symreject.checker.ambiguities import declared_names, unless_about_every_point
from symreject.checker.conventions import for_every_index
from symreject.checker.core.rule import Unproved
from symreject.checker.core.theorem import Attempt, Problem
from symreject.checker.decision import proved
from symreject.checker.points import witnesses
from symreject.checker.search import advise
from symreject.checker.verdict import Verdict
from symreject.checker.verify import decide, within
from symreject.derivation.chain import Derivation
from symreject.formula.reading import Formula, signed_functions
from symreject.formula.trees import conjuncts, link

_WEAKEST_FIRST = ("refuted", "undecided", "supported", "proved")


def check_chain(derivation: Derivation, timeout: float) -> Verdict:
    lines = [derivation.unfold(line) for line in derivation.lines]
    assumptions = for_every_index(derivation.assumptions, [line.expr for line in lines])

    written = (*derivation.lines, *derivation.given, *derivation.definitions.values())
    # A sign says nothing of what else a function's name may mean.
    signed = signed_functions(formula.text for formula in derivation.given)
    declared = declared_names(written, derivation.symbols) - {function.name for function in signed}

    def as_written(verdict: Verdict, claim: sp.Basic) -> Verdict:
        given = tuple(part for formula in derivation.given for part in conjuncts(formula.expr))
        return unless_about_every_point(verdict, Problem(claim, given)) if derivation.named else verdict

    def problem(before: Formula, relation: str, after: Formula) -> Problem:
        needs = tuple(dict.fromkeys((*before.domain, *after.domain)))
        return Problem(link(before.expr, relation, after.expr), assumptions, needs)

    steps = []
    for step, pair, folded in zip(derivation.steps, pairwise(lines), pairwise(derivation.lines), strict=True):
        verdict = decide(problem(pair[0], step.relation, pair[1]), step.by, timeout, declared)
        claim = Formula(link(folded[0].expr, step.relation, folded[1].expr))
        verdict = as_written(verdict, claim.expr)
        steps.append(replace(verdict, claim=claim, assumptions=derivation.given, file=step.file, line=step.line))
    whole = _overall(derivation, problem(lines[0], derivation.relation, lines[-1]), lines, steps, timeout, declared)
    if all(step.status != "refuted" for step in steps):
        whole = as_written(whole, link(derivation.first.expr, derivation.relation, derivation.lines[-1].expr))
    place: dict = {"file": derivation.file, "line": derivation.line}
    return replace(whole, steps=steps, claim=Formula(derivation.claim), assumptions=derivation.given, **place)


def _overall(
    derivation: Derivation,
    whole: Problem,
    lines: list[Formula],
    steps: list[Verdict],
    timeout: float,
    declared: set[str],
) -> Verdict:
    if not steps:
        return decide(whole, (), timeout, declared)
    number, weakest = min(enumerate(steps, 1), key=lambda pair: _WEAKEST_FIRST.index(pair[1].status))
    blamed = weakest or replace(weakest, reason=f"step {number}: {weakest.reason}")
    if sum(not step for step in steps) > 1:
        # It would mend only that step.
        blamed = replace(blamed, mend=None)
    if len(steps) == 1 or weakest.status == "refuted":
        return blamed

    def by_transitivity() -> Iterator[Verdict]:
        theorems, signs = [step.theorem for step in steps], [step.relation for step in derivation.steps]
        try:
            yield proved(Attempt(whole, advise).chain(witnesses, theorems, [line.expr for line in lines], signs))
        except Unproved as error:
            yield Verdict("undecided", str(error))

    gap = within(timeout, by_transitivity()) if weakest else None
    if gap:
        return gap
    direct = decide(whole, (), timeout, declared)
    if direct.status == "refuted" or (weakest and not direct):
        lead = (
            "" if gap is None else f"each step holds where it is defined, but a middle line may not be ({gap.reason}); "
        )
        return replace(direct, reason=f"{lead}the first line against the last: {direct.reason}")
    return direct if weakest else blamed


def cross_checked(derivation: Derivation, verdict: Verdict, timeout: float) -> Verdict:
    """The verdict with its cross-checks. One that fails overrides a proof."""
    from symreject.derivation.crosschecks import cross_checks

    checks = cross_checks(derivation, timeout)
    for check in checks:
        if check.failure and verdict.status != "refuted":
            failure = check.failure
            where = ", ".join(f"{name} = {value:g}" for name, value in failure.point.items())
            reason = (
                f"the {check.method} cross-check fails{where and ' at '}{where}: the result is {failure.value:.10g}, "
                f"but the definition gives {failure.estimate:.10g} ± {failure.tolerance:.2g}"
            )
            reason += f"; {verdict.reason}" * (verdict.status == "undecided")
            return replace(verdict, status="undecided", reason=reason, theorem=None, cross_checks=checks)
    return replace(verdict, cross_checks=checks)
