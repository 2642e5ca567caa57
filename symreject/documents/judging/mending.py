"""The search for one small change after which a failing step holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, takewhile, tee

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.judging import cues, slips
from symreject.documents.judging.freedom import is_tied
from symreject.documents.judging.links import Link
from symreject.documents.judging.substitution import Form
from symreject.documents.judging.trial import Outcome
from symreject.documents.source.vocabulary import NEVER_BINARY, is_letter
from symreject.formula.expectation import Moment, Random
from symreject.formula.nodes import Integral

_MOST_CHANGES = 600
#: What is added to the rank of a change to a side that has been shown to be right.
_OTHER_SIDE_LAST = 8.5
_COMMUTING = re.compile(r"commut|diagonal|eigen|spectral|identity matrix|square root|orthogonal|projection")
_OFTEN_BINARY = {*"ABDIRTWZ", "delta", "Delta"}
_BINARY = re.compile(r"bernoulli|binary|indicator|idempotent|dummy|projection")


@dataclass(frozen=True)
class Mend:
    """A change to the left (0) or right (1) side after which a step holds."""

    side: int
    change: slips.Change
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


def _mends_of(link: Link, wrong: Form, changed: Iterator[tuple[int, slips.Change, Form]]) -> Iterator[Mend]:
    trial, provisos = link.trial, link.trial.customary(wrong)
    # Where the failure itself shows at a glance, a change that cannot be evaluated is no mend.
    blind = trial.glance(wrong) is None and not sp.Tuple(wrong.left, wrong.right).has(Integral, sp.Sum, sp.Limit)
    for side, change, written in takewhile(lambda _: trial.has_time, changed):
        form = _following(written, wrong)
        if form.imbalance > wrong.imbalance + 1:
            continue
        looks_true = trial.glance(form, provisos)
        if not (looks_true or (blind and looks_true is None)):
            continue
        # Agreement to many digits is no chance, so the checker need not finish its proof.
        precise = looks_true and trial.glance(wrong) is False
        precise = precise and not sp.Tuple(form.left, form.right).has(Integral, sp.Limit, sp.oo)
        outcome = trial.under(form, "==", provisos, share=0.25 if precise else 1.0)
        if outcome.holds or (precise and outcome.timed_out):
            # A letter that is gone after a step may have been replaced by its equal.
            telling = (side == 1 or change.kind != "letter") and _is_telling(link, side, change, wrong, form)
            yield Mend(
                side, change, change.described(link.tokens[side]), telling, _is_of_a_parameter(link, side, change)
            )


def _changed(link: Link, faulty: int | None) -> Iterator[tuple[int, slips.Change, Form]]:
    """Each small change that gives another step which can be read."""
    seen = {link.written()}
    for side, change in _changes(link, faulty):
        sides = list(link.tokens)
        sides[side] = change.applied(sides[side])
        if (form := link.read(sides, link.other_way)) is not None and form not in seen:
            seen.add(form)
            yield side, change, form


def _changes(link: Link, faulty: int | None) -> Iterator[tuple[int, slips.Change]]:
    written = link.written()
    matrices = written.left.has(sp.MatrixSymbol) or written.right.has(sp.MatrixSymbol)
    ranked = [
        (rank + (0 if side else 0.5 if faulty is None else _OTHER_SIDE_LAST), side, change)
        for side in (0, 1)
        for rank, change in slips.changes(link.tokens[side], link.tokens[1 - side], matrices=matrices)
    ]
    return ((side, change) for _, side, change in sorted(ranked, key=lambda each: each[0])[:_MOST_CHANGES])


def _following(form: Form, model: Form) -> Form:
    """A form after the rules that led to another."""
    for rule in model.rules:
        form = form.using(rule) or form
    return form


def _has_square_matrix(form: Form) -> bool:
    """Whether a matrix is multiplied by itself, or by its transpose, in a form that has no inverse."""
    products = sp.Tuple(form.left, form.right).atoms(sp.MatMul, sp.MatPow)
    squares = (each for each in form.names if isinstance(each, sp.MatrixSymbol) and each.rows == each.cols)
    repeated = any(each.count(matrix) > 1 or isinstance(each, sp.MatPow) for matrix in squares for each in products)
    return repeated and not any(each.has(sp.Inverse) for each in products)


def _is_of_a_parameter(link: Link, side: int, change: slips.Change) -> bool:
    if change.kind in ("exponent", "square"):
        changed = {slips.raised_letter(link.tokens[side], change)}
    else:
        changed = (
            set(filter(is_letter, change.texts)) if change.kind == "letter" and change.start == change.end else {""}
        )
    return {text.lstrip("\\") for text in changed} <= NEVER_BINARY - link.chain.view.notation.peculiar


def _is_number(name: sp.Basic) -> bool:
    return isinstance(name, sp.Basic) and not name.has(Random, sp.MatrixSymbol)


def _is_telling(link: Link, side: int, change: slips.Change, wrong: Form, mended: Form) -> bool:
    def applications(form: Form) -> set[sp.Basic]:
        return form.left.atoms(AppliedUndef) | form.right.atoms(AppliedUndef)

    if change.kind == "zero" and cues.is_loose(link.chain):
        return False
    if change.kind == "complement":  # A chance may be a half, or the other of two.
        return not wrong.imbalance and not is_tied(link, wrong)
    if change.kind == "whole":  # What is 0, or wanted up to a constant, may be scaled at will.
        return not (link.chain.has_zero or cues.is_conditional(link.chain) or cues.may_be_approximate(link.chain))
    if change.kind in ("order", "transpose"):  # Matrices may commute, or be their own inverses.
        commuting = change.kind == "order" and _COMMUTING.search(link.chain.view.notation.words)
        return not (wrong.imbalance or commuting or is_tied(link, wrong))
    if change.kind in ("exponent", "square", "letter") and _has_square_matrix(wrong):
        return False  # It may be idempotent, or a generalised inverse.
    if wrong.may_lack_inverse:
        return not re.search(r"involut|own inverse|self.inverse", link.chain.view.notation.words)
    averages = {*link.chain.view.notation.means, *link.chain.view.notation.conditional}
    if changed := {call for call in applications(wrong) ^ applications(mended) if call.func not in averages}:
        # f(-x) = f(x) may be a symmetry, and p(1) = p(0) a fact.
        arguments = {argument for call in applications(wrong) for argument in call.args}
        mirrored = any(-argument in arguments for call in changed for argument in call.args)
        symmetric = re.search(r"symmetr|\beven\b|periodic", link.chain.view.notation.words)
        return change.kind == "sign" and not (mirrored or symmetric)
    if change.kind == "limit":  # The term that is left out may be 0.
        general = applications(wrong) or any(side.has(sp.Indexed) for side in (wrong.left, wrong.right))
        return not general and link.trial.glance(wrong) is False
    if change.kind == "letter":  # The two letters may be equal, or one may be 1.
        # A substitution would have replaced the letter everywhere, and left it on one side only.
        partial = mended.imbalance == 0 and mended.unknowns[0] <= wrong.unknowns[0] & wrong.unknowns[1]
        old = [token.text for token in link.tokens[side][change.start : change.end]]
        letters = {text.lstrip("\\") for text in (*old, *change.texts) if is_letter(text)}
        others = {link.chain.view.notation.name_of(name).letter for name in wrong.names if not _is_number(name)}
        renames = change.end > change.start and bool(change.texts) and not wrong.right.has(Moment)
        plain = renames or not letters & others or not sp.Tuple(wrong.left, wrong.right).has(Moment, sp.MatrixSymbol)
        replaces = (change.end > change.start and bool(change.texts)) or wrong.imbalance == 0
        vanishes = any(side.is_number for side in (mended.left, mended.right))
        return partial and plain and replaces and not vanishes and not is_tied(link, wrong)
    if change.kind in ("exponent", "square"):  # x^2 = x for a variable that is 0 or 1.
        letter = slips.raised_letter(link.tokens[side], change).lstrip("\\")
        if letter in NEVER_BINARY:
            return True
        if letter in _OFTEN_BINARY and sp.Tuple(wrong.left, wrong.right).has(Moment):
            return False
        statements = [s for a in link.chain.view.assumptions(wrong.names) for s in a.statements]
        if any(side.has(Moment) for side in (wrong.left, wrong.right)) and not all(wrong.unknowns):
            return False  # Odd moments may vanish.
        binary = _BINARY.search(link.chain.view.notation.words) or any(isinstance(s, sp.Or) for s in statements)
        return not (binary and any(side.has(Moment, sp.Indexed, sp.MatrixSymbol) for side in (wrong.left, wrong.right)))
    return True


def mends_neighbour(link: Link, mend: Mend, neighbour: Link) -> bool:
    """Whether a change to the line that two failing steps share also makes the other of them hold."""
    sides = list(neighbour.tokens)
    sides[1 - mend.side] = mend.change.applied(link.tokens[mend.side])
    changed = neighbour.read(sides)
    return changed is not None and Link(neighbour.chain, neighbour.place, link.timeout).attempt(changed) is not None
