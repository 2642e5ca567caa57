"""The status of each step of one display."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.checker.deadline import latest_within
from symreject.documents import evidence, inexact, substitution, wording
from symreject.documents import vocabulary as known
from symreject.documents.evidence import Mend
from symreject.documents.facts import is_name
from symreject.documents.links import Link, premises, rearranged
from symreject.documents.plan import Chain
from symreject.documents.results import DocumentStep
from symreject.documents.tokens import UnreadableError
from symreject.documents.trial import Outcome
from symreject.formula.expectation import Moment
from symreject.formula.nodes import Integral

_CONDITIONAL = re.compile(
    r"\b(set(ting)?|solv\w+|equat(e|ing)|if|iff|when(ever)?|such that|so that|satisf\w+|requir\w+|must|conditions?|"
    r"constraints?|subject to|suppos\w+|assum\w+|root|zero|until|hypothesis|find|need|want)\b",
    re.IGNORECASE,
)
_NEW_CASE = re.compile(
    r"\b(if|when|case|instead|alternativ\w+|similar\w*|likewise|analog\w+|suppos\w+|assum\w+|let|defin\w+|under|"
    r"other\w*|second|while|whereas|for|or|replac\w+|consider|approximat\w+|wrong|incorrect\w*|not)\b",
    re.IGNORECASE,
)
#: A formula with this many operations is not one change away from another by chance.
_DISTINCTIVE = 5
#: Work on a step is stopped at this many times the limit on one call of the checker.
_HARD_LIMIT = 20


@dataclass(frozen=True)
class Judged:
    """A step, and the equation that it is part of, as later steps cite it."""

    step: DocumentStep
    equation: str


def judge(chains: list[Chain], timeout: float) -> list[Judged]:
    """The steps of one display."""
    links = [
        Link(chain, place, timeout)
        for chain in chains
        for place, sign in enumerate(chain.clause.signs)
        if sign.text in known.STEP_SIGNS
    ]
    looks = [_guarded(link, partial(_first_look, link)) for link in links]
    court = _Court(links, [step is None for step in looks])
    steps = [step or _guarded(links[n], partial(court.verdict, n)) for n, step in enumerate(looks)]
    return [Judged(step, str(link.chain.origin)) for step, link in zip(steps, links, strict=True) if step]


def _guarded(link: Link, work: Callable[[], DocumentStep | None]) -> DocumentStep | None:
    """SymPy may fail or never finish on an unusual formula. That must cost one step, not the whole report."""
    try:
        step, finished = latest_within(_HARD_LIMIT * link.timeout, (each() for each in [work]))
    except Exception as error:
        return wording.step(link, "undecided", f"it could not be handled ({type(error).__name__}: {error})")
    return step if finished else wording.step(link, "undecided", "the time ran out; a longer timeout may settle it")


def _first_look(link: Link) -> DocumentStep | None:
    """The step if it is unread, holds or is inexact; None if it does not hold as an exact relation."""
    try:
        written = link.written()
    except UnreadableError as error:
        return wording.step(link, "unread", str(error))
    link.trial.renew()
    if link.sign.text == r"\propto":
        link.success = inexact.proportional(link)
        return wording.holding(link) if link.success else _left_open(link, "proportionality was not shown")
    if link.sign.text in (r"\coloneqq", r"\eqqcolon"):
        return wording.step(link, "definition", "")
    link.success = link.attempt(written)
    if link.success is None and (link.sign.text == r"\approx" or inexact.has_decimals(link)):
        return _rounded(link)
    return wording.holding(link) if link.success else None


def _rounded(link: Link) -> DocumentStep | None:
    outcome = inexact.within_rounding(link) if link.relation == "==" else None
    if outcome is not None and outcome.holds:
        return wording.step(link, "supported", "it holds to the digits shown", outcome)
    if outcome is not None and outcome.fails and link.sign.text == "=" and not outcome.form.rules:
        if not any(re.search(r"\.\d", "".join(t.text for t in side)) for side in link.tokens[:1]):
            return wording.refuted(link, outcome, "the value differs in the digits shown", None)
    return _left_open(link, "an approximate or rounded relation is never refuted")


def _left_open(link: Link, reason: str) -> DocumentStep:
    """A step that was neither shown nor refuted. It may claim nothing."""
    chain, written = link.chain, link.written()
    lone, last = len(chain.clause.signs) == 1, link.place == len(chain.clause.signs) - 1
    if chain.is_goal and link.place == 0:
        return wording.step(link, "condition", "this is the statement to be proved")
    if link.relation == "==" and (
        (_opens(link) and _is_new(link, written.left, written.right))
        or (
            last
            and not lone
            and isinstance(written.right, sp.Symbol | sp.MatrixSymbol)
            and _is_new(link, written.right, written.left)
        )
    ):
        return wording.step(link, "definition", "")
    if lone and chain.clause.role != "consequence" and not (link.relation == "==" and is_name(written.left)):
        return wording.step(link, "condition", "it is taken as given")
    if last and written.right.is_number and link.relation == "==" and _CONDITIONAL.search(chain.cue):
        return wording.step(link, "condition", "this is an equation to be solved")
    return wording.undecided(link, reason)


def _opens(link: Link) -> bool:
    """Whether a step is the first of its chain, or the first to give a formula after names, as in y = g(x) = 2x."""
    before = [link.chain.expr(place) for place in range(link.place)]
    only_names = all(side is not None and is_name(side) for side in before)
    return not before or (only_names and not link.written().right.has(AppliedUndef, Moment))


def _is_new(link: Link, side: sp.Basic, other: sp.Basic) -> bool:
    """Whether a side is a name that has no formula yet in this section."""
    view = link.chain.view
    if not is_name(side) or (isinstance(side, Moment) and other.has(Moment) and not side.args[0].is_Atom):
        return False
    name = side.base if side.is_Pow else side
    return not other.has(name) and not any(rule.origin.section == view.section for rule in view.definitions(name))


class _Court:
    """Weighs the evidence against those steps of a display that do not hold."""

    def __init__(self, links: list[Link], failing: list[bool]) -> None:
        self.links, self.failing = links, failing
        self.mends: dict[int, Mend | None] = {}

    def verdict(self, n: int) -> DocumentStep:
        link = self.links[n]
        link.trial.renew()
        suspects = evidence.suspects(link)
        if (converse := self._converse(link)) is not None:
            return wording.step(link, "supported", "it is one solution of the equation above", converse)
        if not suspects and self._is_chained(link) and (outcome := evidence.nowhere_defined(link)):
            found = evidence.mend(link, replace(outcome, form=link.written()))
            if found or evidence.is_plain(link, link.written()):
                return wording.refuted(
                    link, outcome, "the right side has no value: a logarithm's argument is never positive", found
                )
        if self._holds_otherwise(link, suspects):
            return wording.holding(link)
        link.trial.renew()
        restricted = link.chain.is_restricted and not (self._is_chained(link) and link.place > 0)
        if suspects and not restricted and (ground := self._ground(n, suspects)):
            return wording.refuted(link, suspects[0], ground, self.mends.get(n))
        return _left_open(link, wording.why_open(link, suspects, self.mends.get(n)))

    def _converse(self, link: Link) -> Outcome | None:
        """The verdict that the equation above follows from this one, as x^2 = 4 does from x = 2."""
        above = link.above
        if (
            above is None
            or not (link.chain.adjoins or link.chain.clause.role == "consequence")
            or is_name(above.expr(0) or sp.S.One)
        ):
            return None
        forms = (
            f
            for premise in premises(above)
            for f in substitution.consequences(link.written(), link.chain.origin, premise)
        )
        outcomes = (link.trial.decide(form, "==") for form in list(forms)[:2])
        return next((outcome for outcome in outcomes if outcome.holds), None)

    def _holds_otherwise(self, link: Link, suspects: list[Outcome]) -> bool:
        """Whether a step holds in another reading, or in a range that the text does not rule out."""
        failures = list(link.failures)
        for other_way, written in link.other_readings() if any(outcome.fails for outcome in failures) else ():
            if success := link.attempt(written, most=1):
                link.success, link.other_way = success, other_way
                return True
        link.failures = failures
        link.success = evidence.other_range(link, suspects[0]) if suspects and link.trial.has_time else None
        if not link.trial.has_time:
            suspects.clear()
        return link.success is not None

    def _is_chained(self, link: Link) -> bool:
        return len(link.chain.clause.signs) > 1 and link.relation == "=="

    def _ground(self, n: int, suspects: list[Outcome]) -> str | None:
        """Why the step is wrong, or None if it may be right after all."""
        link, suspect = self.links[n], suspects[0]
        if not any(suspect.form.unknowns) and re.search("contradict|absurd", link.chain.view.notation.words):
            return None
        if link.relation != "==":
            return self._against_inequality(link, suspects)
        written, chain = link.written(), link.chain
        conditional = bool(_CONDITIONAL.search(chain.cue))
        restated = link.place == 0 and is_name(written.left) and not written.right.has(written.left)
        distinctive = sp.count_ops(written.left) + sp.count_ops(written.right) >= _DISTINCTIVE
        same_name = restated and link.above is not None and link.above.expr(0) == written.left
        if rows := [each for each in suspects if link.rests_on_above(each) and not same_name]:
            if ground := self._against_row(n, rows, distinctive):
                suspects[:] = rows
                return ground
            suspects[:] = [each for each in suspects if each not in rows]
            return self._ground(n, suspects) if suspects else None
        if restated and suspect.form.rules:
            same_case = chain.is_goal or not (_NEW_CASE.search(chain.cue) or chain.clause.role == "beside")
            local = all(rule.origin.section in (chain.view.section, -1) for rule in suspect.form.rules)
            named = any(rule.origin.stamp >= 0 and rule.at(written.left) is not None for rule in suspect.form.rules)
            eligible = local and (not named or (same_case and sp.count_ops(written.right) >= _DISTINCTIVE - 2))
            return (
                "it differs from the earlier formula by one small change"
                if eligible and self._mended(n, suspects)
                else None
            )
        if not self._is_chained(link):
            operator = written.left.has(Integral, sp.Derivative, sp.Sum, sp.Limit) and not written.right.has(
                Integral, sp.Sum
            )
            closed = not (written.unknowns[0] | written.unknowns[1])
            if conditional and not closed:
                return None
            if (distinctive or operator) and self._mended(n, suspects):
                return "one small change makes it an identity"
            return "the two sides differ" if (operator or closed) and evidence.is_plain(link, suspect.form) else None
        if self._mended(n, suspects):
            return "one small change makes it an identity"
        solved_for = chain.is_restricted or (conditional and link.place == len(chain.clause.signs) - 1)
        if (
            not solved_for
            and not any(rule.origin.section not in (chain.view.section, -1) for rule in suspect.form.rules)
            and evidence.is_plain(link, suspect.form)
        ):
            return "the two sides differ"
        link.trial.renew()
        return "the lines on either side of the faulty one agree" if self._is_sandwiched(n) else None

    def _mended(self, n: int, suspects: list[Outcome]) -> bool:
        found = (evidence.mend(self.links[n], suspect) for suspect in suspects[:2])
        self.mends[n] = mend = next(filter(None, found), None)
        return mend is not None and mend.telling

    def _is_sandwiched(self, n: int) -> bool:
        for first in (n - 1, n):
            if first >= 0 and self.failing[first : first + 2] == [True, True]:
                before, after = self.links[first : first + 2]
                both = before.chain is after.chain and before.relation == after.relation == "=="
                if (
                    both
                    and evidence.suspects(before)
                    and evidence.suspects(after)
                    and evidence.neighbours_agree(before, after)
                ):
                    return True
        return False

    def _against_row(self, n: int, suspects: list[Outcome], distinctive: bool) -> str | None:
        """Rows may be separate equations of a system, so there must be a sign that they are a derivation."""
        link = self.links[n]
        if not link.chain.adjoins and sp.S.Zero in (link.written().left, link.written().right):
            return None
        beside = [other for other in self.links[max(n - 1, 0) : n + 2] if other.chain is not link.chain]
        derived = link.chain.clause.role == "consequence" or any(
            each.chain.adjoins and each.rests_on_above(each.success) for each in beside
        )
        skips = any(_follows_from(after, link.above) for after in self.links[n + 1 : n + 2])
        skips = skips or (n > 0 and self.failing[n - 1] and _follows_from(link, self.links[n - 1].above))
        if (derived or skips or (distinctive and not _NEW_CASE.search(link.chain.cue))) and self._mended(n, suspects):
            return "it does not follow from the equation above, but would after one small change"
        written = link.written()
        above = next(premises(link.above)) if link.above else written
        same_names = written.unknowns[0] | written.unknowns[1] == above.unknowns[0] | above.unknowns[1]
        shared = {written.left, written.right} & {above.left, above.right}
        kept = any(sp.count_ops(side) >= _DISTINCTIVE for side in shared)
        if link.chain.adjoins and same_names and (skips or (derived and kept)) and not is_name(above.left):
            return "it does not follow from the equation above"
        return None

    def _against_inequality(self, link: Link, suspects: list[Outcome]) -> str | None:
        """An inequality mostly rests on its context, so the text must give the range of every symbol."""
        form, chain = link.written(), link.chain
        unknowns = form.unknowns[0] | form.unknowns[1]
        bounds = [
            a for a in chain.view.assumptions(unknowns) if a.origin.section == chain.view.section and a.origin.text
        ]
        ranged = {each for bound in bounds if bound.statements for each in bound.about}
        hedged = _CONDITIONAL.search(chain.cue) or re.search(r"large|small|enough|probability|eventually", chain.cue)
        if link.place == 0 or hedged or not (unknowns <= ranged and form.unknowns[1] <= form.unknowns[0]):
            return None
        # Failing only where the sides are equal, at the edge of a range, is too fine a point.
        suspects[:] = [link.trial.under(form, link.relation[0] + "=", link.trial.customary(form))]
        plain = evidence.is_plain(link, replace(form, right=form.left))
        return "it fails within the stated ranges" if suspects[0].fails and plain else None


def _follows_from(link: Link, chain: Chain | None) -> bool:
    """Whether a row follows from the one two rows above it."""
    if (
        chain is None
        or link.above is None
        or not link.chain.adjoins
        or None in (link.chain.expr(0), link.chain.expr(1))
    ):
        return False
    return any(link.trial.decide(form, "==").holds for form in rearranged(chain, link.written())[:3])
