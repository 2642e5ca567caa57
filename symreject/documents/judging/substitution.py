"""Finding which of a document's equations a step uses.

Substituting an equation that the step does not need is harmless, so the search only has to be economical. It
prefers the forms in which the two sides speak of the same things.
"""

import heapq
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count, islice

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.context.averages import Linearity, linearity
from symreject.documents.context.facts import NAMES, TERMS, Origin, Rule, Solved, family_of, outer_terms
from symreject.documents.context.knowledge import View
from symreject.documents.context.solving import solved
from symreject.documents.meaning.algebra import REFUSALS, differentiated_by, unknowns
from symreject.documents.meaning.vectors import lengths
from symreject.formula.expectation import Moment
from symreject.formula.trees import scope_of, subterms

_MOST_FORMS = 40
_MOST_RULES = 14
_MOST_NODES = 600


@dataclass(frozen=True)
class Form:
    """The two sides of a step after some rules have been applied."""

    left: sp.Basic
    right: sp.Basic
    rules: tuple[Rule, ...] = ()

    @cached_property
    def unknowns(self) -> tuple[frozenset[sp.Basic], frozenset[sp.Basic]]:
        return _unknowns(self.left), _unknowns(self.right)

    @property
    def names(self) -> frozenset[sp.Basic]:
        """The unknowns of both sides."""
        return self.unknowns[0] | self.unknowns[1]

    @cached_property
    def imbalance(self) -> int:
        """How much one side speaks of that the other does not. An unspecified function seldom cancels."""
        lone = self.unknowns[0] ^ self.unknowns[1]
        moments = self.left.has(Moment) != self.right.has(Moment)
        return sum(3 if isinstance(each, sp.FunctionClass) else 1 for each in lone) + 2 * moments

    @property
    def is_linearised(self) -> bool:
        return any(isinstance(rule, Linearity) for rule in self.rules)

    @property
    def may_lack_inverse(self) -> bool:
        """Whether the sides have the same functions, but for one that the other side has inverted."""
        left, right = ({each.name for each in side if isinstance(each, sp.FunctionClass)} for side in self.unknowns)
        return left != right and {n.replace("^-1", "") for n in left} == {n.replace("^-1", "") for n in right}

    def terms(self) -> list[sp.Basic]:
        """The terms that a rule could be about, those of one side alone first."""
        left, right = _terms(self.left), _terms(self.right)
        free = self.names
        terms = [term for term in left | right if not isinstance(term, sp.Symbol) or term in free]
        return sorted(terms, key=lambda term: term in left and term in right)

    def is_lone(self, term: sp.Basic) -> bool:
        return (term in _terms(self.left)) != (term in _terms(self.right))

    def using(self, rule: Rule) -> "Form | None":
        """The form after a rule, or None if that leads nowhere."""
        if isinstance(rule, Solved) and rule.head in lengths(self.left, self.right):
            return None  # A formula for the length of a sum is seldom a whole number.
        with suppress(*REFUSALS):
            form = Form(_applied(rule, self.left), _applied(rule, self.right), (*self.rules, rule))
            small = _size(form.left) + _size(form.right) <= _MOST_NODES
            return form if small and (form.left, form.right) != (self.left, self.right) else None
        return None

    def keeps(self, rule: Rule) -> bool:
        """Whether the result has a name to which a rule gives a value. An author who used it would not keep it."""
        is_value = isinstance(rule.head, sp.Symbol | sp.Indexed) and rule.formula.is_number and rule.origin.stamp >= 0
        kept = self.right.has(rule.head) and self.right != rule.head
        return kept and (is_value or (rule.is_in_passing and self.left.has(rule.head)))

    def may_use(self, rule: Rule) -> bool:
        """Whether a rule neither repeats an earlier one nor brings back the name that one removed."""
        undone = any(rule.formula.has(used.head) and used.formula.has(rule.head) for used in self.rules)
        return len(self.rules) < _MOST_RULES and self.rules.count(rule) < 2 and not (undone or self.keeps(rule))


@lru_cache(maxsize=4096)
def _terms(side: sp.Basic) -> dict[sp.Basic, None]:
    return {node: None for node in subterms(side) if isinstance(node, TERMS)}


@lru_cache(maxsize=4096)
def _unknowns(side: sp.Basic) -> frozenset[sp.Basic]:
    return frozenset(unknowns(side))


@lru_cache(maxsize=4096)
def _size(side: sp.Basic) -> int:
    """The number of nodes, or more than is allowed if the side has no value."""
    return _MOST_NODES + 1 if side.has(sp.nan, sp.zoo) else sum(1 for _ in subterms(side))


@lru_cache(maxsize=4096)
def _applied(rule: Rule, side: sp.Basic) -> sp.Basic:
    return rule.applied(side)


def with_dependence(form: Form, view: View) -> Form:
    """Spell out the names that depend on the variable of an operator around them, unseen by the checker."""
    for _ in range(4):
        rules = (
            rule
            for variables, body in _operands(form)
            for name in sorted(body.free_symbols - variables, key=str)
            for rule in view.definitions(name)[:1]
            if isinstance(name, sp.Symbol) and rule.origin.stamp >= 0 and _depends(rule, variables, view)
        )
        following = next(filter(None, map(form.using, rules)), None)
        if following is None:
            break
        form = following
    return form


def held_fixed(written: Form, spelled_out: Form, view: View) -> Iterator[Form]:
    """The step as it is written, if it has names that depend on such a variable, which a partial derivative ignores."""
    if names := [rule.head for rule in spelled_out.rules]:
        origin = Origin("by custom", f"{', '.join(map(str, names))} is held fixed", guessed=True)
        form = Form(written.left, written.right, tuple(Rule(name, name, origin) for name in names))
        yield form
        calls = (term for term in form.terms() if isinstance(term, AppliedUndef))
        yield from filter(None, (form.using(rule) for call in calls for rule in view.definitions(call)[:1]))


def _operands(form: Form) -> Iterator[tuple[set[sp.Basic], sp.Basic]]:
    """The variables and the body of each derivative, integral, sum and limit."""
    for node in subterms(form.left, form.right):
        if isinstance(node, sp.Derivative):
            yield set(differentiated_by(node)), node.expr
        elif scope := scope_of(node):
            yield set(scope.variables), scope.inside


def _depends(rule: Rule, variables: set[sp.Basic], view: View) -> bool:
    return bool(unfolded(Form(rule.formula, sp.S.Zero, (rule,)), view).unknowns[0] & variables)


def unfolded(form: Form, view: View, *, cases: bool = False) -> Form:
    """The form with every defined name replaced by its latest formula."""
    while True:
        rules = (
            rule
            for term in form.terms()
            if isinstance(term, NAMES)
            for rule in islice(_usable(form, view.definitions(term), cases), 1)
        )
        following = next(filter(None, map(form.using, rules)), None)
        if following is None:
            return form
        form = following


def _usable(form: Form, rules: list[Rule], cases: bool) -> Iterator[Rule]:
    for rule in rules:
        circular = any(
            rule.formula.has(family_of(used.head)) for used in form.rules if not isinstance(used.head, AppliedUndef)
        )
        if (
            form.may_use(rule)
            and not circular
            and not isinstance(rule, Solved)
            and (cases or rule.origin.until is None)
        ):
            yield rule


def forms(start: Form, view: View, most: int) -> tuple[list[Form], list[Form]]:
    """The step as it stands, the best `most` forms that the search finds and the fully unfolded ones; and the rest."""
    order = count()
    waiting = [(0, 0, start)]
    seen = {(start.left, start.right): start}
    while waiting and len(seen) < _MOST_FORMS:
        _, _, form = heapq.heappop(waiting)
        for following in islice(_neighbours(form, view), 10):
            if seen.setdefault((following.left, following.right), following) is following:
                if following.left == following.right:
                    return [start, following], []
                heapq.heappush(waiting, (_cost(following), next(order), following))
    found = sorted(list(seen.values())[1:], key=_cost)
    best = found[:most]
    ends = [unfolded(form, view, cases=True) for form in (*best[:1], start)]
    return distinct([start, *best, *ends]), found[most:]


def standardised(start: Form, view: View) -> list[Form]:
    """The step with each sample whose moments are known written in variables of mean 0, if it has such a one."""
    if not (start.left.has(Moment) or start.right.has(Moment)):
        return []
    form = whole = unfolded(start, view)
    for family in sorted((name for name in form.names if isinstance(name, sp.IndexedBase)), key=str):
        if rule := view.conventions.standardised(family):
            form = form.using(rule) or form
    return [] if form is whole else [form]


def linearised(start: Form, view: View) -> list[Form]:
    """The step with its averages expanded, as it stands and with its definitions spelled out."""
    if linearity(start.left, start.right, view.notation) is None:
        return []
    found, whole = [], unfolded(start, view)
    # A name with a definition may depend on what is averaged over.
    hides_variable = any(isinstance(rule.head, sp.Symbol | sp.Indexed) for rule in whole.rules)
    for form in distinct([whole] if hides_variable else [start, whole]):
        if (rule := linearity(form.left, form.right, view.notation)) and (expanded := form.using(rule)):
            found += [expanded, unfolded(expanded, view)]
    return distinct(found)


def distinct(candidates: Iterable[Form]) -> list[Form]:
    """The first of each set of forms with the same sides."""
    found: dict[tuple[sp.Basic, sp.Basic], Form] = {}
    for form in candidates:
        found.setdefault((form.left, form.right), form)
    return list(found.values())


def _cost(form: Form) -> int:
    lone = sum(form.is_lone(term) for term in form.terms() if isinstance(term, AppliedUndef | Moment))
    return 4 * form.imbalance + 2 * lone + len(form.rules)


def _neighbours(form: Form, view: View) -> Iterator[Form]:
    lone = [term for term in form.terms() if form.is_lone(term)]
    found = [view.definitions(term) for term in lone]
    rules = [rule for rank in range(4) for each in found for rule in each[rank : rank + 1]]
    solutions = (rule for term in lone if len(form.rules) < 3 for rule in view.solutions(term))
    for source in (rules, solutions):
        yield from filter(None, (form.using(rule) for rule in source if form.may_use(rule)))


def consequences(premise: Form, origin: Origin, step: Form) -> Iterator[Form]:
    """A step with one of its terms replaced by the value that an equation above gives it."""
    shared = [
        term
        for term in dict.fromkeys(outer_terms(premise.left - premise.right))
        if step.left.has(term) or step.right.has(term)
    ]
    # The unknown is most likely the term that the step has isolated, or an estimate.
    shared.sort(key=lambda term: (term not in (step.left, step.right), "hat" not in str(term)))
    for term in shared[:6]:
        if (rule := solved(premise.left, premise.right, term, origin)) and (form := step.using(rule)):
            yield form
