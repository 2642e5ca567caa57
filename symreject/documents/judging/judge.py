"""The status of each step of one display."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.checker.deadline import latest_within
from symreject.documents.context.facts import is_name
from symreject.documents.context.plan import Chain
from symreject.documents.judging import cues, evidence, freedom, inexact, misfits, wording
from symreject.documents.judging.court import Court, is_solution
from symreject.documents.judging.links import Link, premises
from symreject.documents.judging.substitution import Form, consequences, unfolded
from symreject.documents.judging.trial import OUT_OF_TIME, Outcome
from symreject.documents.meaning.algebra import unknowns
from symreject.documents.meaning.sides import is_primed
from symreject.documents.results import DocumentStep
from symreject.documents.source import vocabulary as known
from symreject.documents.source.tokens import UnreadableError
from symreject.formula.expectation import Moment

#: Work on a step is stopped at this many times the limit on one call of the checker.
_HARD_LIMIT = 20


@dataclass(frozen=True)
class Judged:
    """A step, and the equation that it is part of, as later steps cite it."""

    step: DocumentStep
    equation: str
    #: Its section, and the last change of model in it.
    setting: tuple[int, int]
    #: Those of its `uses` that stand before the start of that setting.
    borrowed: tuple[str, ...]


def judge(chains: list[Chain], timeout: float) -> list[Judged]:
    """The steps of one display."""
    links = [
        Link(chain, place, timeout)
        for chain in chains
        for place, sign in enumerate(chain.clause.signs)
        if sign.text in known.STEP_SIGNS
    ]
    looks = [_guarded(link, partial(_first_look, link)) for link in links]
    court = Court(links, [step is None for step in looks])
    steps = [step or _guarded(links[n], partial(_second_look, court, n)) for n, step in enumerate(looks)]
    return [_judged(step, link) for step, link in zip(steps, links, strict=True) if step]


def _judged(step: DocumentStep, link: Link) -> Judged:
    section, changed = link.chain.view.section, link.chain.changed
    origins = (rule.origin for each in (link.success, link.charge) if each for rule in each.form.rules)
    borrowed = tuple(str(origin) for origin in origins if 0 <= origin.section < section or 0 <= origin.stamp <= changed)
    return Judged(step, str(link.chain.origin), (section, changed), borrowed)


def _guarded(link: Link, work: Callable[[], DocumentStep | None]) -> DocumentStep | None:
    """SymPy may fail or never finish on an unusual formula. That must cost one step, not the whole report."""
    try:
        step, finished = latest_within(_HARD_LIMIT * link.timeout, (each() for each in [work]))
    except Exception as error:
        return wording.step(link, "undecided", f"it could not be handled ({type(error).__name__}: {error})")
    return step if finished else wording.step(link, "undecided", OUT_OF_TIME)


def _first_look(link: Link) -> DocumentStep | None:
    """The step if it is unread, holds or is inexact; None if it does not hold as an exact relation."""
    link.trial.renew()
    try:
        written = link.written()
    except UnreadableError as error:
        return misfits.refuted_by_sizes(link) or wording.step(link, "unread", str(error))
    if link.place in link.chain.elided:
        return wording.step(link, "condition", "the dots stand for what is left out")
    names_result = link.sign.text == r"\equiv" and link.place > 0 and _is_new(link, written.right, written.left)
    if names_result or link.sign.text in (r"\coloneqq", r"\eqqcolon"):
        return wording.step(link, "definition", "")
    link.success = link.attempt(written)
    if link.success is None and inexact.may_be_rounded(link) and not _names_a_value(link, written):
        return _rounded(link)
    return wording.holding(link) if link.success else None


def _names_a_value(link: Link, written: Form) -> bool:
    return link.sign.text == "=" and link.place == 0 and _is_new(link, written.left, written.right)


def _rounded(link: Link) -> DocumentStep:
    outcome = inexact.within_rounding(link, link.written()) if link.relation == "==" else None
    if outcome is not None and outcome.holds:
        return wording.step(link, "supported", "it holds to the digits shown", outcome)
    if outcome is not None and outcome.fails and inexact.is_beyond_rounding(link) and not cues.has_units(link.chain):
        if _holds_in_another_reading(link, inexact.within_rounding):
            return wording.holding(link)
        return wording.refuted(link, outcome, "the value differs in the digits shown", None)
    return _left_open(link, "an approximate or rounded relation is never refuted")


def _second_look(court: Court, n: int) -> DocumentStep:
    """The step, if it does not hold as it was first read."""
    link = court.links[n]
    if link.trial.plausible:
        return _left_open(link, wording.why_open(link, [], None))
    link.trial.renew()
    if (converse := _converse(link)) is not None:
        return wording.step(link, "supported", "it is one solution of the equation above", converse)
    suspects, failures = evidence.suspects(link), list(link.failures)
    if any(each.fails for each in failures) and _holds_in_another_reading(link, partial(Link.attempt, most=1)):
        return wording.holding(link)
    link.failures = failures
    link.success = evidence.other_range(link, suspects[0]) if suspects else None
    if link.success:
        return wording.holding(link)
    # A step that has not had all its chances is not accused.
    if link.trial.has_time and not link.trial.plausible and (charge := court.charge(n, suspects)):
        outcome, why = charge
        link.trial.renew()
        outcome = link.trial.counterexample(outcome.form) if outcome.screened else outcome
        special_cases = (freedom.holds_for_shares, freedom.holds_if_orthogonal)
        if outcome.fails and not any(holds(link, outcome.form) for holds in special_cases):
            link.charge = outcome
            return wording.refuted(link, outcome, why, court.mends.get(n))
    return _left_open(link, wording.why_open(link, suspects, court.mends.get(n)))


def _holds_in_another_reading(link: Link, attempt: Callable[[Link, Form], Outcome | None]) -> bool:
    for other_way, written in link.other_readings():
        if (outcome := attempt(link, written)) and outcome.holds:
            link.success, link.other_way = outcome, other_way
            return True
    return False


def _converse(link: Link) -> Outcome | None:
    """The verdict that the equation above follows from this one, as x^2 = 4 does from x = 2."""
    above, chain = link.above, link.chain
    if above is None or not (chain.adjoins or chain.clause.role == "consequence") or is_name(above.expr(0)):
        return None
    forms = [form for each in premises(above) for form in consequences(link.written(), chain.origin, each)]
    outcomes = (link.trial.decide(form, "==") for form in forms[:2])
    return next((outcome for outcome in outcomes if outcome.holds), None)


def _left_open(link: Link, reason: str) -> DocumentStep:
    """A step that was neither shown nor refuted. It may claim nothing."""
    chain, written = link.chain, link.written()
    lone, last = len(chain.clause.signs) == 1, link.place == len(chain.clause.signs) - 1
    if chain.is_goal and link.place == 0:
        return wording.step(link, "condition", "this is the statement to be proved")
    if is_solution(link):
        return wording.undecided(link, "it was not shown to follow from the equation above")
    if link.relation == "==" and (
        (_opens(link) and _is_new(link, written.left, written.right))
        or (
            last
            and not lone
            and not written.right.has(AppliedUndef, Moment, sp.Indexed)
            and _is_new(link, written.right, written.left)
        )
    ):
        return wording.step(link, "definition", "")
    names_function = link.place == 0 and isinstance(written.left, sp.Symbol) and isinstance(written.right, AppliedUndef)
    if names_function and not lone and _is_new(link, written.right, written.left):
        return wording.step(link, "definition", "")
    restates = link.relation == "==" and is_name(written.left) and not written.right.has(written.left)
    if lone and chain.clause.role != "consequence" and not restates and written.names:
        return wording.step(link, "condition", "it is taken as given")
    head = chain.expr(0)
    is_slope = isinstance(head, sp.Derivative) or is_primed(head)
    solved = cues.is_conditional(chain) or (written.right == 0 and is_slope)
    if last and written.right.is_number and link.relation == "==" and solved and written.names:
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
    lone = set(unknowns(side)) - set(unknowns(other))
    if side.is_Mul and len(lone) == 1 and lone <= set(side.args) and sp.count_ops(side) <= 2 and not other.is_number:
        side = lone.pop()  # As in S / n = ..., which defines S.
    if not is_name(side) or (isinstance(side, Moment) and other.has(Moment) and not side.args[0].is_Atom):
        return False
    if is_primed(side) and not unfolded(Form(side, sp.S.Zero), view).left.has(AppliedUndef):
        return False  # The derivative of a function that has a formula.
    name = side.base if side.is_Pow else side
    return not other.has(name) and not any(rule.origin.section == view.section for rule in view.definitions(name))
