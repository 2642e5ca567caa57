"""Which evidence is enough to call a failing step wrong, by the kind of step that it is."""

from dataclasses import replace
from itertools import islice

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.context.facts import Reframing, is_name
from symreject.documents.context.plan import Chain
from symreject.documents.judging import cues, evidence, excuses, mending
from symreject.documents.judging.links import Link, premises, rearranged, with_hats
from symreject.documents.judging.mending import Mend
from symreject.documents.judging.substitution import Form
from symreject.documents.judging.trial import Outcome
from symreject.documents.meaning.sides import is_primed
from symreject.formula.expectation import Moment
from symreject.formula.nodes import Integral

#: The refuted form that shows a step to be wrong, and why it is believed.
Charge = tuple[Outcome, str]

#: A number of operations.
_DISTINCTIVE = 5
_MENDABLE = "one small change makes it an identity"
_DIFFERENT = "the two sides differ"


class Court:
    """Weighs the evidence against those steps of a display that do not hold."""

    def __init__(self, links: list[Link], failing: list[bool]) -> None:
        self.links, self.failing = links, failing
        self.mends: dict[int, Mend] = {}

    def charge(self, n: int, suspects: list[Outcome]) -> Charge | None:
        """Why the step numbered n is wrong, or None if it may be right after all."""
        link = self.links[n]
        link.trial.renew()
        written, chain = link.written(), link.chain
        chained = len(chain.clause.signs) > 1
        if excuses.is_excused(link):
            return None
        if link.relation != "==":
            return _against_inequality(link) if suspects else None
        if not suspects:
            return (self._against_undefined(n) or self._mended_in_another_reading(n)) if chained else None
        reframed = [each for each in suspects if any(isinstance(rule, Reframing) for rule in each.form.rules)]
        if reframed and (charge := self._mended(n, reframed, "it fails, but would hold after one small change")):
            return charge
        if not (suspects := [each for each in suspects if each not in reframed]):
            return None
        restated = link.place == 0 and is_name(written.left) and not written.right.has(written.left)
        same_name = restated and link.above is not None and link.above.expr(0) == written.left
        rows = [each for each in suspects if link.rests_on_above(each) and not same_name]
        others = [each for each in suspects if each not in rows]
        charge = self._against_row(n, rows) if rows else None
        if charge or not others:
            return charge
        if restated:
            return self._against_restatement(n, others)
        return self._against_link(n, others) if chained else self._against_lone(n, others)

    def _mended(self, n: int, suspects: list[Outcome], why: str) -> Charge | None:
        if (found := mending.mend(self.links[n], suspects, self._likelier_side(n))) is None:
            return None
        suspect, self.mends[n] = found
        link, mend = self.links[n], self.mends[n]
        if mend.is_of_a_parameter:
            excused = cues.is_special_case(link.chain)
        else:
            excused = excuses.has_unread_property(
                link, suspect.form, drops_a_term=mend.change.kind in ("zero", "letter")
            )
        telling = mend.telling and not excused
        return (suspect, why) if telling or self._mends_both(n) else None

    def _likelier_side(self, n: int) -> int | None:
        """The side with the slip, if the step before has shown the left one to be right."""
        before = self.links[n - 1]
        return 1 if n and before.chain is self.links[n].chain and before.success else None

    def _mends_both(self, n: int) -> bool:
        link, mend = self.links[n], self.mends[n]
        other = n + 1 if mend.side else n - 1
        shares_line = 0 <= other < len(self.links) and self.failing[other] and self.links[other].chain is link.chain
        return shares_line and mending.mends_neighbour(link, mend, self.links[other])

    def _against_link(self, n: int, suspects: list[Outcome]) -> Charge | None:
        link, form = self.links[n], suspects[0].form
        if charge := self._mended(n, suspects, _MENDABLE):
            return charge
        if charge := self._mended_in_another_reading(n):
            return charge
        if cues.may_be_approximate(link.chain) or link.sign.text != "=":
            return None
        link.trial.renew()
        last = link.place == len(link.chain.clause.signs) - 1
        solved_for = link.chain.is_restricted or (last and cues.is_conditional(link.chain))
        if not solved_for and (
            plain := next((each for each in suspects[:3] if excuses.has_no_excuse(link, each.form)), None)
        ):
            return plain, _DIFFERENT
        # Nobody drops a term that is 0 only to bring it back in the next line.
        excused = excuses.has_unread_property(link, form, drops_a_term=False) or cues.is_loose(link.chain)
        if excused or not self._is_sandwiched(n):
            return None
        return suspects[0], "the lines on either side of the faulty one agree"

    def _mended_in_another_reading(self, n: int) -> Charge | None:
        """The step fails however it is read, but may be close to an identity in only one of its readings."""
        link = self.links[n]
        if (
            not link.doubts
            or (link.place == 0 and is_name(link.written().left))
            or excuses.has_unread_property(link, link.written())
        ):
            return None
        # A letter that only ever stands before a bracket is not taken for a factor in order to accuse.
        factors = link.chain.view.notation.grammar.variables
        functions = {text for kind, text in link.doubts if kind == "function" and text.lstrip("\\") not in factors}
        readings = (each for each in link.other_readings() if not any(kind.startswith("base") for kind, _ in each[0]))
        for other_way, written in islice(readings, 2):
            if any(kind == "function" and text in functions for kind, text in other_way):
                continue
            other = Link(link.chain, link.place, link.timeout, other_way=other_way)
            suspects = [] if other.attempt(written, most=1) else evidence.suspects(other)[:1]
            if (found := mending.mend(other, suspects, self._likelier_side(n))) and found[1].telling:
                self.mends[n], link.other_way = found[1], other_way
                return found[0], _MENDABLE
        return None

    def _against_lone(self, n: int, suspects: list[Outcome]) -> Charge | None:
        """An equation that stands alone is a condition, unless it looks like the result of a calculation."""
        link, written = self.links[n], self.links[n].written()
        summed = written.left.has(Integral, sp.Sum, sp.Limit) and not written.right.has(Integral, sp.Sum)
        slope = written.left.has(sp.Derivative) or any(map(is_primed, written.left.atoms(AppliedUndef)))
        computes = summed or (slope and not written.right.has(Integral, sp.Derivative))
        closed = not written.names and not all(len(side) == 1 for side in link.tokens)
        if cues.is_conditional(link.chain) and not closed and not (computes and slope and written.right.free_symbols):
            return None
        evident = computes or _is_distinctive(written, led=cues.goes_on(link.chain))
        if evident and (charge := self._mended(n, suspects, _MENDABLE)):
            return charge
        return (suspects[0], _DIFFERENT) if (computes or closed) and excuses.is_plain(link, suspects[0].form) else None

    def _against_restatement(self, n: int, suspects: list[Outcome]) -> Charge | None:
        """A second formula for a name may belong to another case, or overrule what is customary."""
        link, form = self.links[n], suspects[0].form
        chain, written = link.chain, link.written()
        origins = [rule.origin for rule in form.rules if rule.at(written.left) is not None]
        same_case = chain.is_goal or cues.goes_on(chain)
        if any(origin.stamp >= 0 for origin in origins):
            comparable = same_case and _is_distinctive(Form(sp.S.Zero, written.right), led=True)
        elif form.right.has(written.left):  # The definitions lead back to the name, so one of them was solved for it.
            comparable = cues.inverts(chain) and _is_distinctive(written, led=True)
        else:
            comparable = isinstance(written.left, AppliedUndef | Moment) and not any(o.guessed for o in origins)
        if not comparable:
            return None
        if charge := self._mended(n, suspects, "it differs from the earlier formula by one small change"):
            return charge
        # A derivative is worked out, and not defined.
        worked_out = (each for each in suspects[:3] if is_primed(written.left) and not written.right.is_number)
        return next(((each, _DIFFERENT) for each in worked_out if excuses.is_plain(link, each.form)), None)

    def _against_undefined(self, n: int) -> Charge | None:
        link = self.links[n]
        outcome = evidence.nowhere_defined(link)
        if outcome is None:
            return None
        why = "the right side has no value: the argument of a logarithm is never positive"
        mendable = self._mended(n, [replace(outcome, form=link.written())], why)
        return (outcome, why) if mendable or excuses.is_plain(link, link.written()) else None

    def _is_sandwiched(self, n: int) -> bool:
        pairs = (self.links[first : first + 2] for first in (n - 1, n) if self.failing[first : first + 2] == [True] * 2)
        return any(
            before.chain is after.chain
            and all(each.relation == "==" and evidence.suspects(each) for each in (before, after))
            and evidence.neighbours_agree(before, after)
            for before, after in pairs
        )

    def _against_row(self, n: int, suspects: list[Outcome]) -> Charge | None:
        """Rows may be separate equations of a system, so there must be a sign that they are a derivation."""
        link, written = self.links[n], self.links[n].written()
        chain = link.chain
        if link.above is None or (not chain.adjoins and sp.S.Zero in (written.left, written.right)):
            return None
        beside = [other for other in self.links[max(n - 1, 0) : n + 2] if other.chain is not chain]
        derived = chain.clause.role == "consequence" or any(
            e.chain.adjoins and e.rests_on_above(e.success) for e in beside
        )
        skips = any(_follows_from(after, link.above) for after in self.links[n + 1 : n + 2])
        skips = skips or (n > 0 and self.failing[n - 1] and _follows_from(link, self.links[n - 1].above))
        why = "it does not follow from the equation above"
        evident = derived or skips or (_is_distinctive(written) and cues.goes_on(chain)) or is_solution(link)
        if evident and (charge := self._mended(n, suspects, f"{why}, but would after one small change")):
            return charge
        above = next(premises(link.above))
        same_names = written.names == above.names
        shared = {written.left, written.right} & {above.left, above.right}
        kept = any(sp.count_ops(side) >= _DISTINCTIVE for side in shared)
        if chain.adjoins and same_names and (skips or (derived and kept)) and not is_name(above.left):
            return suspects[0], why
        return None


def is_solution(link: Link) -> bool:
    """Whether a step says what the equation above, in the very same names, comes to for one of them."""
    written, above = link.written(), link.above
    premise = next(premises(above), None) if above and len(link.chain.clause.signs) == 1 else None
    if premise is None or not is_name(written.left) or is_name(premise.left) or written.right.has(written.left):
        return False
    return len(written.names) > 1 and with_hats(premise, written).names == written.names and cues.goes_on(link.chain)


def _is_distinctive(form: Form, *, led: bool = False) -> bool:
    """Whether a step is not one change from an identity by chance. It may be shorter if it is `led` into by "hence"."""
    return sp.count_ops(form.left) + sp.count_ops(form.right) >= _DISTINCTIVE - 2 * led


def _against_inequality(link: Link) -> Charge | None:
    """An inequality mostly rests on its context, so the text must give the range of every symbol."""
    form, view = link.written(), link.chain.view
    present = form.names
    bounds = [each for each in view.assumptions(present) if view.vouches_for(each.origin) and each.origin.text]
    ranged = {name for bound in bounds if bound.statements for name in bound.about}
    hedged = cues.is_hedged(link.chain)
    if link.place == 0 or hedged or link.chain.is_restricted or not form.unknowns[1] <= form.unknowns[0] <= ranged:
        return None
    # Failing only where the sides are equal, at the edge of a range, is too fine a point.
    outcome = link.trial.under(form, link.relation[0] + "=", link.trial.customary(form))
    plain = outcome.fails and excuses.is_plain(link, replace(form, right=form.left))
    return (outcome, "it fails within the stated ranges") if plain else None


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
