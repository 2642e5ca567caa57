"""Deciding whether a step that fails is wrong, or only uses something that the reader has missed.

A counterexample is not enough, since it may break a constraint that is stated in words or in another paper. One of
these must be true as well:

- one small change, such as a sign, turns the step into an identity;
- the lines on either side of it agree with each other;
- no fact about its names could make it right, which `freedom` decides.
"""

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.context.facts import Solved, is_name
from symreject.documents.judging import cues, slips
from symreject.documents.judging.links import Link
from symreject.documents.judging.substitution import Form, unfolded
from symreject.documents.judging.trial import Outcome
from symreject.documents.meaning.algebra import differentiated_by
from symreject.documents.meaning.invented import is_inexact
from symreject.documents.source.tokens import letters
from symreject.documents.source.vocabulary import ORDERS
from symreject.formula.domains import domain
from symreject.formula.expectation import Moment, Random, Variance
from symreject.formula.nodes import Integral
from symreject.formula.trees import subterms


def suspects(link: Link) -> list[Outcome]:
    """The refuted forms in which a step looks most like an attempt at an identity."""
    failing = [outcome for outcome in link.failures if outcome.fails and _may_accuse(link, outcome)]
    # Among equals, the form with most spelled out leaves the least that could explain the failure.
    return sorted(failing, key=lambda each: (each.form.imbalance, _liberties(each.form), -len(each.form.rules)))


def _may_accuse(link: Link, outcome: Outcome) -> bool:
    form, written = outcome.form, link.written()
    if not _is_near_identity(form) or _may_hold_by_custom(link, outcome) or _has_loose_constant(link, form):
        return False
    # What a derivative holds fixed is lost when its variable is replaced.
    variables = {v for d in sp.Tuple(written.left, written.right).atoms(sp.Derivative) for v in differentiated_by(d)}
    if any(rule.is_in_passing or rule.head in variables for rule in form.rules):
        return False
    if _fixed_moments(form) > _fixed_moments(written):
        return False  # A definition that makes a constant of what was random has been misread.
    return not (cues.changes_setting(link.chain) and rests_on_setting(form))


def _fixed_moments(form: Form) -> int:
    return sum(not moment.has(Random) for moment in sp.Tuple(form.left, form.right).atoms(Moment))


def _may_hold_by_custom(link: Link, outcome: Outcome) -> bool:
    """Whether a form was refuted only without the customary provisos, and looks true with them."""
    unprovided = not outcome.screened and not outcome.provisos and link.trial.customary(outcome.form)
    return bool(unprovided and link.trial.glance(outcome.form))


def rests_on_setting(form: Form) -> bool:
    """Whether a form takes a moment from a named law, or a number for a name. The text may have moved on from both."""
    customs = [rule for rule in form.rules if rule.origin.stamp < 0]
    from_law = any(isinstance(rule.head, Moment) or (rule.origin.guessed and rule.parameters) for rule in customs)
    return from_law or any(rule.formula.is_number and rule.origin.until is None for rule in form.rules)


def _liberties(form: Form) -> int:
    """How many of a form's rules are not plain definitions."""
    return sum(isinstance(rule, Solved) or rule.origin.until is not None for rule in form.rules)


def _has_loose_constant(link: Link, form: Form) -> bool:
    """Whether a letter may stand for a different constant at each place."""
    names = set(map(str, form.names))
    bounds = any(sign.text in ORDERS for sign in link.chain.clause.signs)
    generic = names & set("cCK") and cues.has_generic_constants(link.chain.view.notation)
    return any(name.startswith("const") for name in names) or (bounds and "C" in names) or bool(generic)


def _is_near_identity(form: Form) -> bool:
    left, right = form.unknowns
    functions = [{each for each in side if isinstance(each, sp.FunctionClass)} for side in form.unknowns]
    if any(not moment.has(Random) for side in (form.left, form.right) for moment in side.atoms(Variance)):
        return False
    inexact = any(map(is_inexact, left | right))
    if form.may_lack_inverse or form.is_linearised:
        return not inexact
    return functions[0] == functions[1] and (left <= right or right <= left or len(left ^ right) <= 2) and not inexact


def other_range(link: Link, suspect: Outcome) -> Outcome | None:
    """A verdict under a range that the author may mean, unless the step fails in all of them."""
    trial, form = link.trial, suspect.form
    ranges = (each for each in trial.other_ranges(form) if each and (link.relation != "==" or trial.glance(form, each)))
    outcomes = (trial.under(form, link.relation, each) for each in ranges)
    return next((outcome for outcome in outcomes if outcome.holds), None)


def is_deliberate(link: Link) -> bool:
    """Whether one small change is all that parts the two sides, or a row from the row above it.

    Nobody writes a step that does nothing, so the change is what the author means to show: a property of a
    function, a law or data, or a condition. Between free numbers it could show nothing.
    """
    left, right = link.tokens
    of_numbers = all(type(name) is sp.Symbol for name in link.written().names) and not cues.is_conditional(link.chain)
    pairs = [(left, right)] if min(len(left), len(right)) > 2 and not of_numbers else []
    if link.above is not None and link.chain.adjoins and len(link.above.clause.signs) == 1:
        rows = list(zip(link.above.clause.sides, link.tokens, strict=True))
        differing = [pair for pair in rows if letters(pair[0]) != letters(pair[1])]
        pairs += differing if len(differing) == 1 else []
    return any(slips.is_one_change(one, other) or slips.is_one_change(other, one) for one, other in pairs)


def neighbours_agree(before: Link, after: Link) -> bool:
    """Whether two steps that both fail have a line between them that brings in nothing new, and can be left out."""
    first, second = before.written(), after.written()
    if is_name(first.right):
        return False
    ends = Form(first.left, second.right)
    calls = ends.left.atoms(AppliedUndef) | ends.right.atoms(AppliedUndef)
    middle, outer = (unfolded(each, before.chain.view) for each in (Form(first.right, sp.S.Zero), ends))
    has_old_names = first.unknowns[1] <= ends.names or middle.names <= outer.names
    if not (has_old_names and first.right.atoms(AppliedUndef) <= calls):
        return False
    if len((ends.unknowns[0] & ends.unknowns[1]) - first.unknowns[1] - middle.names) > 1:
        return False  # Names that go and come back may cancel each other.
    agreement = Link(before.chain, max(before.place, 1), before.timeout).attempt(ends)
    # Ends that agree through a constraint, or by being 0, say nothing of the line between them.
    return agreement is not None and not _liberties(agreement.form) and not _is_constant(agreement.form)


def _is_constant(form: Form) -> bool:
    return not all(form.unknowns) or any(rule.formula.is_number for rule in form.rules)


def nowhere_defined(link: Link) -> Outcome | None:
    """A counterexample to the right side's having a value, if it has none wherever the left side has one."""
    written = link.written()
    if written.imbalance or any(side.has(Integral, sp.Sum, sp.MatrixSymbol) for side in (written.left, written.right)):
        return None
    defined = list(domain(written.left))
    for node in subterms(written.right):
        if isinstance(node, sp.log) and not written.left.has(node):
            argument = Form(node.args[0], sp.S.Zero)
            if link.trial.under(argument, "<=", defined).verdict.status == "proved":
                outcome = link.trial.under(argument, ">", defined)
                return outcome if outcome.fails else None
    return None
