"""The search for one small change after which a failing step holds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, takewhile, tee

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.judging import slips
from symreject.documents.judging.change import Change
from symreject.documents.judging.links import Link
from symreject.documents.judging.substitution import Form
from symreject.documents.judging.telling import is_of_a_parameter, is_telling
from symreject.documents.judging.trial import Outcome
from symreject.formula.nodes import Integral

_MOST_CHANGES = 600
#: What is added to the rank of a change to a side that has been shown to be right.
_OTHER_SIDE_LAST = 8.5


@dataclass(frozen=True)
class Mend:
    """A change to the left (0) or right (1) side after which a step holds."""

    side: int
    change: Change
    text: str | None
    #: Whether the step could hardly be one change away from an identity for any other reason than a slip.
    telling: bool
    #: Whether it only changes the power of a parameter, which no property of the other names can make up for.
    is_of_a_parameter: bool


def mend(link: Link, suspects: list[Outcome], faulty: int | None) -> tuple[Outcome, Mend] | None:
    """A suspect form and a small change that makes it hold, a telling one if any is. The simplest form comes first.

    `faulty` is the side with the slip, if that is known. A change to the other is still evidence, but no advice.
    """
    simplest = sorted(suspects, key=lambda each: (bool(each.form.imbalance), len(each.form.rules)))[:1]
    tried = {each.form: each for each in simplest + suspects[:3]}
    for suspect, changed in zip(tried.values(), tee(_changed(link, faulty), len(tried)), strict=True):
        mends = _mends_of(link, suspect.form, changed)
        if first := next(mends, None):
            best = next((each for each in chain([first], mends) if each.telling), first)
            return suspect, best if faulty in (None, best.side) else replace(best, text=None)
    return None


def _mends_of(link: Link, wrong: Form, changed: Iterator[tuple[int, Change, Form]]) -> Iterator[Mend]:
    trial, provisos = link.trial, link.trial.customary(wrong)
    original, at_a_glance = link.written(), trial.glance(wrong)
    # Where the failure itself shows at a glance, a change that cannot be evaluated is no mend.
    blind = at_a_glance is None and not sp.Tuple(wrong.left, wrong.right).has(Integral, sp.Sum, sp.Limit)
    for side, change, written in takewhile(lambda _: trial.has_time, changed):
        form = _following(written, wrong)
        if form.imbalance > wrong.imbalance + 1 or _loses_a_variable(link, original, written):
            continue
        looks_true = trial.glance(form, provisos)
        if not (looks_true or (blind and looks_true is None)):
            continue
        # Agreement to many digits is no chance, so the checker need not finish its proof.
        inexact = sp.Tuple(form.left, form.right).has(Integral, sp.Limit, sp.oo)
        precise = looks_true and at_a_glance is False and not inexact
        outcome = trial.under(form, "==", provisos, share=0.25 if precise else 1.0)
        if outcome.holds or (precise and outcome.timed_out):
            # A letter that is gone after a step may have been replaced by its equal.
            telling = (side == 1 or change.kind != "letter") and is_telling(link, side, change, wrong, form)
            yield Mend(
                side, change, change.described(link.tokens[side]), telling, is_of_a_parameter(link, side, change)
            )


def _loses_a_variable(link: Link, before: Form, after: Form) -> bool:
    """Whether a change has broken up a name such as Y(1), which is then no small change."""
    return any(map(link.chain.view.notation.is_labelled, before.names - after.names))


def _changed(link: Link, faulty: int | None) -> Iterator[tuple[int, Change, Form]]:
    """Each small change that gives another step which can be read."""
    seen = {link.written()}
    for side, change in _changes(link, faulty):
        sides = list(link.tokens)
        sides[side] = change.applied(sides[side])
        if (form := link.read(sides, link.other_way)) is not None and form not in seen:
            seen.add(form)
            yield side, change, form


def _changes(link: Link, faulty: int | None) -> Iterator[tuple[int, Change]]:
    written = link.written()
    matrices = written.left.has(sp.MatrixSymbol) or written.right.has(sp.MatrixSymbol)
    ranked = [
        (rank + (0 if side else 0.5 if faulty is None else _OTHER_SIDE_LAST), side, change)
        for side in ((1,) if isinstance(written.left, AppliedUndef) else (0, 1))
        for rank, change in slips.changes(link.tokens[side], link.tokens[1 - side], matrices=matrices)
    ]
    return ((side, change) for _, side, change in sorted(ranked, key=lambda each: each[0])[:_MOST_CHANGES])


def _following(form: Form, model: Form) -> Form:
    """A form after the rules that led to another."""
    for rule in model.rules:
        form = form.using(rule) or form
    return form


def mends_neighbour(link: Link, mend: Mend, neighbour: Link) -> bool:
    """Whether a change to the line that two failing steps share also makes the other of them hold."""
    sides = list(neighbour.tokens)
    sides[1 - mend.side] = mend.change.applied(link.tokens[mend.side])
    changed = neighbour.read(sides)
    return changed is not None and Link(neighbour.chain, neighbour.place, link.timeout).attempt(changed) is not None
