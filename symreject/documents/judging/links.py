"""One relation sign with its two sides, and the search for a form in which it holds."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import sympy as sp

from symreject.documents.context.facts import NAMES, Solved, WholeSide, is_name
from symreject.documents.context.plan import Chain
from symreject.documents.judging import reframed, substitution
from symreject.documents.judging.claims import checkable
from symreject.documents.judging.substitution import Form
from symreject.documents.judging.trial import Outcome, Trial
from symreject.documents.meaning import algebra
from symreject.documents.meaning.sides import Side, read_side
from symreject.documents.meaning.vectors import Gradient
from symreject.documents.source import vocabulary as known
from symreject.documents.source.tokens import Token, UnreadableError, source
from symreject.documents.syntax.grammar import Choices, Doubt
from symreject.formula.trees import subterms

_MOST_READINGS = 12


@dataclass
class Link:
    """The step at the sign numbered `place` of a chain."""

    chain: Chain
    place: int
    timeout: float
    #: The form and verdict that show it to hold, and every one that was tried in vain.
    success: Outcome | None = None
    failures: list[Outcome] = field(default_factory=list)
    #: The failure for which it is refuted.
    charge: Outcome | None = None
    #: The ambiguities that had to be settled the less likely way.
    other_way: frozenset[Doubt] = frozenset()
    _readings: dict[frozenset[Doubt], Choices] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.trial = Trial(self.chain.view, self.timeout, self._inequality_above())

    @property
    def sign(self) -> Token:
        return self.chain.clause.signs[self.place]

    @property
    def relation(self) -> str:
        return known.SIGNS.get(self.sign.text, "==")

    @property
    def tokens(self) -> list[list[Token]]:
        return self.chain.clause.sides[self.place : self.place + 2]

    @property
    def source(self) -> str:
        return source([*self.tokens[0], self.sign, *self.tokens[1]])

    @property
    def above(self) -> Chain | None:
        """The equation that this one may have been rearranged from."""
        above = self.chain.above
        is_equation = above and all(sign.text in known.EQUALS for sign in above.clause.signs)
        return above if is_equation and self.place == 0 and self.sign.text in known.EQUALS else None

    @property
    def doubts(self) -> list[Doubt]:
        sides = self.chain.sides[self.place : self.place + 2]
        return list(dict.fromkeys(doubt for side in sides if isinstance(side, Side) for doubt in side.doubts))

    def rests_on_above(self, outcome: Outcome | None) -> bool:
        """Whether a form was reached by solving the equation above."""
        rules = outcome.form.rules if outcome else ()
        return any(isinstance(rule, Solved) and self.above and rule.origin == self.above.origin for rule in rules)

    def doubtful_divisors(self, form: Form) -> Iterator[sp.Basic]:
        """The factors that solving for a form divided by, unless the step does so itself or they cannot be 0."""
        written = self.written()
        nodes = list(subterms(written.left, written.right))
        counts = {node.limits[0][2] for node in nodes if isinstance(node, sp.Sum | sp.Product)}
        below = [node.base for node in nodes if node.is_Pow and node.exp.is_negative]
        safe = counts | {factor.as_base_exp()[0] for each in below for factor in sp.Mul.make_args(each)}
        for factor in (factor for rule in form.rules for factor in sp.Mul.make_args(rule.divisor)):
            base, exponent = factor.as_base_exp()
            if not (base.is_number or exponent.is_negative or {base, -base} & safe):
                self.trial.renew()
                if self.trial.under(Form(base, sp.S.Zero), "!=", share=0.1).verdict.status != "proved":
                    yield base

    def written(self) -> Form:
        """The sides as they stand. It raises `UnreadableError` if they cannot be read."""
        sides = self.chain.sides[self.place : self.place + 2]
        for side in sides:
            if isinstance(side, UnreadableError):
                raise side
        other = self.read(self.tokens, self.other_way) if self.other_way else None
        return other or Form(*algebra.conform([side.expr for side in sides if isinstance(side, Side)]))

    def read(self, sides: Sequence[Sequence[Token]], other_way: frozenset[Doubt] = frozenset()) -> Form | None:
        """Other tokens, or another reading, in this step's place."""
        choices, notation = self._readings.setdefault(other_way, Choices(other_way)), self.chain.view.notation
        try:
            return Form(*algebra.conform([read_side(side, notation, choices).expr for side in sides]))
        except UnreadableError:
            return None

    def attempt(self, written: Form, *, most: int = 3) -> Outcome | None:
        """The first form of a reading that holds. The failures are kept."""
        view = self.chain.view
        start = substitution.with_dependence(written, view)
        for form in itertools.chain(self._candidates(start, most), substitution.held_fixed(written, start, view)):
            if self.relation == "==" and cannot_be_identity(form) and not (form.may_lack_inverse or form.is_linearised):
                continue
            if self._is_emptied(written, form):
                continue
            outcome = self.trial.decide(form, self.relation)
            if not outcome.holds and self.relation in ("<=", ">=") and form.imbalance == 0:
                equal = self.trial.decide(form, "==")
                outcome = equal if equal.holds else outcome
            if outcome.holds:
                return outcome
            self.failures.append(outcome)
            # A form that was too hard for the checker only gets harder with more spelled out.
            if outcome.timed_out and (self.trial.plausible or not form.imbalance):
                break
        return None

    def _is_emptied(self, written: Form, form: Form) -> bool:
        """Whether a substitution has made a derivative 0, as the model y = Xb + e does to that of |y - Xb|^2."""
        if not (form.rules and written.right.has(sp.Derivative, Gradient)):
            return False
        before, after = (Form(each.left, 0 * each.left) for each in (written, form))
        return self.trial.glance(before) is not True and bool(self.trial.glance(after))

    def _candidates(self, start: Form, most: int) -> Iterator[Form]:
        view = self.chain.view
        if self.sign.text == r"\propto":
            yield from reframed.as_ratios(self.chain, start)
            return
        yield start
        if isinstance(start.left, NAMES) and not (view.definitions(start.left) or any(view.solutions(start.left))):
            yield substitution.unfolded(start, view)
            yield from substitution.linearised(start, view)
        else:
            likely, others = substitution.forms(start, view, most)
            yield from likely[1:]
            yield from substitution.standardised(start, view)
            yield from substitution.linearised(start, view)
            if self.relation == "==" and most > 1:
                yield from (form for form in others if form.imbalance < 2 and self.trial.glance(form))
        if self.above is not None and (
            len(self.chain.clause.signs) == 1 or self.chain.clause.role == "consequence" or is_name(start.left)
        ):
            for form in rearranged(self.above, start):
                yield from substitution.distinct([form, *substitution.forms(form, view, 1)[0][1:]])
        if self.place == 0 and self.relation == "==":
            yield from reframed.as_roots(self.chain, start)

    def other_readings(self) -> Iterator[tuple[frozenset[Doubt], Form]]:
        """The readings with one ambiguity, or all of one kind, settled the other way."""
        doubts = self.doubts
        kinds = [frozenset(doubt for doubt in doubts if doubt[0] == kind) for kind in dict(doubts)]
        seen = {self.written()}
        for other_way in list(dict.fromkeys([*kinds, *(frozenset([doubt]) for doubt in doubts)]))[:_MOST_READINGS]:
            form = self.read(self.tokens, other_way)
            if form is not None and form not in seen:
                seen.add(form)
                yield other_way, form

    def _inequality_above(self) -> tuple[sp.Basic, ...]:
        above = self.chain.above
        if above is None or self.sign.text not in known.ORDERS or len(self.chain.clause.signs) > 1:
            return ()
        signs, left, right = above.clause.signs, above.expr(0), above.expr(-1)
        if len(signs) > 1 or signs[0].text not in known.ORDERS or left is None or right is None:
            return ()
        if algebra.is_matrix(left) or algebra.is_matrix(right):
            return ()
        return (sp.Rel(checkable(left), checkable(right), known.SIGNS[signs[0].text], evaluate=False),)


def cannot_be_identity(form: Form) -> bool:
    """Whether one side has a name that nothing can cancel: it is the whole side, or a function that occurs once."""
    for side, lone in (
        (form.left, form.unknowns[0] - form.unknowns[1]),
        (form.right, form.unknowns[1] - form.unknowns[0]),
    ):
        if isinstance(side, NAMES) and next(algebra.unknowns(side)) in lone:
            return True
        calls = [node.func for node in sp.preorder_traversal(side) if node.func in lone]
        if any(calls.count(function) == 1 for function in calls) and not side.has(sp.Derivative, sp.Limit):
            return True
    return False


def premises(above: Chain) -> Iterator[Form]:
    """The equations that a chain states: its first side against its last, and its last link."""
    for first, last in dict.fromkeys([(above.expr(-2), above.expr(-1)), (above.expr(0), above.expr(-1))]):
        if first is not None and last is not None:
            try:
                yield Form(*algebra.conform([first, last]))
            except UnreadableError:
                continue


def rearranged(above: Chain, step: Form) -> list[Form]:
    """Forms of an equation that are identities if it follows from the one above."""
    view, found = above.view, []
    for written in premises(above):
        premise = with_hats(written, step)
        for shared, other in ((premise.left, premise.right), (premise.right, premise.left)):
            if shared in (step.left, step.right):
                found.append(step.using(WholeSide(shared, other, above.origin)))
        found += substitution.consequences(premise, above.origin, step)
        whole = substitution.unfolded(premise, view)
        if whole.rules:
            found += substitution.consequences(whole, above.origin, substitution.unfolded(step, view))
    return substitution.distinct(filter(None, found))[:6]


def with_hats(premise: Form, step: Form) -> Form:
    """The equation above, with the hat that its unknown gains when it has been solved for."""
    before, now = ({str(u): u for u in form.names} for form in (premise, step))
    bare = {name: name.replace("hat", "", 1) for name in now.keys() - before.keys()}
    hats = {before[old]: now[name] for name, old in bare.items() if old in before.keys() - now.keys()}
    hats = {old: new for old, new in hats.items() if type(old) is type(new) is sp.Symbol}
    return Form(algebra.put(premise.left, hats), algebra.put(premise.right, hats))
