"""Results as text for a terminal."""

import re
from collections.abc import Iterator, Sequence

from typer import style

from symreject.report.results import GIVEN, Check, Claim, Result, Step, by_kind, counted, tally

_COLOURS = {"proved": "green", "refuted": "red", "supported": "cyan", "undecided": "yellow", "unread": "yellow"}
_SETTLED = ("proved", *GIVEN)
_LONGEST_FORMULA = 200


def plain(text: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text)


def result_text(result: Result, *, every_step: bool = False) -> str:
    """One result with its conditions and rules, and each step that needs attention or else `every_step`."""
    lines = [f"{_status(result.status)}  {style(plain(result.name), bold=True)}  {plain(result.title)}".rstrip()]
    for claim in result.claims:
        shown = [step for step in claim.steps if every_step or step.status not in _SETTLED]
        if not result.sources:
            lines += [f"  {line}" for line in _claim_lines(claim)]
        indent = "  " if result.sources else "    "
        lines += [indent + line for step in shown for line in _step_lines(step, every_step)]
    lines += [f"  note: {plain(note)}" for note in result.notes]
    if result.sources:
        lines.append(f"  {counted(len(result.steps), 'step')}: {tally(step.status for step in result.steps)}")
    return "\n".join(lines)


def summary(results: Sequence[Result]) -> str:
    """The totals, on one line."""
    checks = [check for result in results for check in result.checks]
    failed = sum(check.failure is not None for check in checks)
    parts = [f"{counted(len(results), 'result')}: {tally(result.status for result in results)}"]
    parts.append(counted(sum(len(result.steps) for result in results), "step"))
    if checks:
        parts.append(f"{counted(len(checks), 'cross-check')}, {f'{failed} failed' if failed else 'all passed'}")
    return "; ".join(parts)


def _status(status: str) -> str:
    return style(status, fg=_COLOURS.get(status), bold=status == "refuted")


def _claim_lines(claim: Claim) -> Iterator[str]:
    yield f"{plain(claim.name)}: {_status(claim.status)}, {counted(len(claim.steps), 'step')}"
    if claim.status != "proved" and all(step.status != claim.status for step in claim.steps):
        yield f"  {plain(claim.reason)}"
    yield from _support(claim)
    yield from (f"  {line}" for check in claim.checks for line in _check_lines(check))


def _support(found: Claim | Step) -> Iterator[str]:
    for kind, texts in by_kind(found.conditions).items():
        yield f"  needs {kind}: {'; '.join(map(_short, texts))}"
    if found.rules:
        yield f"  by {', '.join(found.rules)}"


def _check_lines(check: Check) -> Iterator[str]:
    if check.failure is None:
        yield f"{check.method} cross-check passed at {counted(len(check.points), 'point')}"
    else:
        at, value, estimate, tolerance = check.failure
        yield f"{check.method} cross-check {style('failed', fg='red', bold=True)}{plain(f' at {at}') * bool(at)}"
        yield f"  the result is {value:.8g}, and the definition gives {estimate:.8g} within {tolerance:.2g}"


def _step_lines(step: Step, in_full: bool) -> Iterator[str]:
    yield f"{plain(step.file)}:{step.line}: {_status(step.status)}: {_short(step.text)}"
    details = [f"read as {_short(step.reading)}"] if step.reading and (in_full or step.status == "refuted") else []
    details += [f"using {_short(used)}" for used in step.uses if in_full or step.status == "refuted"]
    if step.counterexample:
        details.append("counterexample: " + ", ".join(f"{name} = {v}" for name, v in step.counterexample.items()))
    elif step.reason and not step.sides:
        details.append(step.reason)
    details += [
        f"{f'{name:13}  {_short(text)} ' if text else f'{name:10}'} is {value}" for name, text, value in step.sides
    ]
    yield from (f"  {plain(detail)}" for detail in [*details, *filter(None, [step.mend])])
    if in_full:
        yield from _support(step)


def _short(formula: str) -> str:
    line = plain(" ".join(formula.split()))
    return line if len(line) <= _LONGEST_FORMULA else line[:_LONGEST_FORMULA] + " ..."
