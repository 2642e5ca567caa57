"""Withdrawing the alarms that the rest of the document does not bear out."""

from collections.abc import Sequence
from dataclasses import replace

from symreject.documents.judging.judge import Judged
from symreject.documents.results import DocumentStep


def upheld(judged: Sequence[Judged]) -> tuple[DocumentStep, ...]:
    """The steps, with a doubtful alarm as an undecided step."""
    return _without_echoes(_without_stale_definitions(judged))


def _without_stale_definitions(judged: Sequence[Judged]) -> list[Judged]:
    """A name may mean something else in a new section or model, unless a step there holds by its old definition."""
    holding = (each for each in judged if each.step.status in ("proved", "supported"))
    in_force = {(each.setting, used) for each in holding for used in each.borrowed}
    kept = []
    for each in judged:
        stale = [used for used in each.borrowed if (each.setting, used) not in in_force]
        if each.step.status == "refuted" and stale:
            reason = f"it fails if this equation of an earlier section or model still applies: {stale[0]}"
            each = replace(each, step=_withdrawn(each.step, reason))
        kept.append(each)
    return kept


def _without_echoes(judged: Sequence[Judged]) -> tuple[DocumentStep, ...]:
    """A step is not wrong for disagreeing with a wrong equation."""
    doubted: dict[str, DocumentStep] = {}
    for each in judged:
        causes = [doubted[used] for used in each.step.uses if used in doubted]
        if each.step.status == "refuted" or causes:
            doubted.setdefault(each.equation, causes[0] if causes else each.step)
    steps = []
    for step in (each.step for each in judged):
        causes = [doubted[used] for used in step.uses if used in doubted and doubted[used] is not step]
        if step.status == "refuted" and causes:
            reason = f"it disagrees with the result of {causes[0].file}:{causes[0].line}, which is refuted"
            step = _withdrawn(step, reason)
        steps.append(step)
    return tuple(steps)


def _withdrawn(step: DocumentStep, reason: str) -> DocumentStep:
    return replace(step, status="undecided", reason=reason, verdict=None, counterexample=None, mend=None)
