"""Theorems. A verdict is "proved" exactly when it holds one, and only this file makes them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.matrices.expressions.matexpr import MatrixElement

from symreject.checker.core.context import Advisor, Context, Session
from symreject.checker.core.evidence import Point
from symreject.checker.core.implicit import require_crossing
from symreject.checker.core.moments import at_a_draw
from symreject.checker.core.ranges import entry_needs
from symreject.checker.core.rule import Condition, Rule, Unproved
from symreject.checker.core.signs import declared_comparisons
from symreject.checker.core.smoothness import is_abstract
from symreject.formula.domains import OPERATORS, domain
from symreject.formula.expectation import Expectation, Independent, Moment, Random, random_variables
from symreject.formula.nodes import Binder, Indicator, Integral, Root
from symreject.formula.pieces import BRANCHING, STEPPED
from symreject.formula.records import RECORDS, is_integer
from symreject.formula.trees import all_of, chained, comparisons, conjuncts, link, shown, substitute, subterms

_KEY = object()
_LONGEST_SHOWN = 20  # subexpressions
# Untrusted: proposes values of the symbols that meet a context's hypotheses.
Witnesses = Callable[[Context, set[sp.Expr]], Iterable[dict[sp.Expr, sp.Expr]]]


@dataclass(frozen=True)
class Problem:
    """The claim must hold wherever the assumptions do and it is defined, which includes its written `domain`."""

    claim: sp.Basic
    assumptions: tuple[sp.Basic, ...] = ()
    domain: tuple[sp.Basic, ...] = ()


@dataclass(frozen=True)
class Theorem:
    """A proved problem, with the conditions that it needs and the rules that it cites."""

    problem: Problem
    conditions: tuple[Condition, ...]
    rules: tuple[str, ...]
    key: Any = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.key is not _KEY:
            raise TypeError("only the core can make a theorem")
        object.__setattr__(self, "key", None)


def is_concrete(expr: sp.Basic) -> bool:
    """Whether values for its symbols would give it a value."""
    kinds = (sp.Indexed, sp.MatrixSymbol, Independent, Random)
    is_open = (isinstance(n, kinds) or (n.is_Matrix and not all(map(_is_fixed, n.shape))) for n in subterms(expr))
    return not is_abstract(expr) and not any(is_open)


def _is_fixed(size: sp.Expr | int) -> bool:
    return sp.S(size).is_Integer


class Attempt:
    """One problem, with its operators worked out."""

    def __init__(self, problem: Problem, advisor: Advisor) -> None:
        self.problem, self.session = problem, Session(advisor)
        given = Context((), self.session).assuming(*problem.assumptions)
        implied = (*entry_needs(problem.claim), *problem.domain, *domain(problem.claim))
        self.given, (claim, *needs) = at_a_draw(given, problem.claim, *implied)
        written = self.given.assuming(*needs)
        self.goal = self.session.claim = written.reduce(claim)
        self.context = written.assuming(*domain(self.goal))
        wanted = {part for need in (*needs, *domain(self.goal)) for part in conjuncts(need)}
        self.needs = [need for need in self.context.hypotheses if need in wanted]
        self.unsettled = [note for note in dict.fromkeys(self.session.notes) if isinstance(note, sp.Basic)]
        self._notes = list(self.session.notes)

    def prove(self, witnesses: Witnesses, rules: Sequence[Rule] = (), *, search: bool = True) -> Theorem:
        """The theorem, or `Unproved`."""
        self.session.notes[:] = self._notes
        context, obstacle = self.context, "no proof was found"
        for rule in rules:
            try:
                conclusion = context.apply(rule)
            except Unproved as error:
                obstacle = f"{rule.name} does not apply: {error}"
                continue
            if conclusion == self.problem.claim:
                return self._theorem(witnesses, converges=rule.converges)
            context = context.assuming(conclusion)
        if not (context.establishes if search else context.proves)(self.goal):
            raise Unproved(obstacle)
        return self._theorem(witnesses)

    def chain(
        self, witnesses: Witnesses, steps: Sequence[Theorem], lines: Sequence[sp.Basic], signs: Sequence[str]
    ) -> Theorem:
        """Transitivity, which needs every middle line to be defined wherever the two ends are."""
        self.session.notes[:] = self._notes
        links = [link(a, sign, b) for a, sign, b in zip(lines, signs, lines[1:], strict=False)]
        if links != [step.problem.claim for step in steps] or self.problem.claim != link(
            lines[0], chained(signs), lines[-1]
        ):
            raise Unproved("the steps do not make up this chain")
        for step in steps:
            _meet_premises(step, {}, self.context, self.unsettled)
        return self._theorem(witnesses)

    def _theorem(self, witnesses: Witnesses, *, converges: bool = False) -> Theorem:
        _refuse_matrices_as_numbers(self.problem)
        notes = list(dict.fromkeys(self.session.notes))
        stated = [note for note in notes if isinstance(note, Condition)]
        doubtful = [] if converges else [n for n in self.unsettled if not getattr(n, "always_defined", False)]
        self._confirm_not_vacuous(witnesses, stated, doubtful)
        unmet = [need for need in self.needs if not _is_routine(need)]
        unmet = [
            need
            for need in unmet
            if (_is_long(need) and isinstance(need, sp.Or)) or not self.given.algebra.decides(need)
        ]
        conditions = [Condition("definedness", _briefly(need), need) for need in unmet] + stated
        existence = [condition for node in doubtful if (condition := _existence(node))]
        is_unique = any(condition.kind == "uniqueness" for condition in stated)
        conditions += [condition for condition in existence if not (is_unique and condition.kind == "uniqueness")]
        rules = tuple(note for note in notes if type(note) is str and note)
        return Theorem(self.problem, tuple(dict.fromkeys(conditions)), rules, _KEY)

    def is_vacuous(self) -> bool:
        """Whether it is certain that no point meets the assumptions with both sides defined."""
        return self.context.algebra.decides(sp.false, "full")

    def _confirm_not_vacuous(self, witnesses: Witnesses, stated: list[Condition], doubtful: list[sp.Basic]) -> None:
        """Anything holds on an empty set, so find a point of it. Of abstract parts, only consistency is asked."""
        context = self.context.assuming(*(c.statement for c in stated if c.statement is not None))
        for call in subterms(self.goal, *context.hypotheses):
            is_known = call.func in RECORDS or isinstance(call, (AppliedUndef, *BRANCHING, *STEPPED))
            if isinstance(call, sp.Function) and not is_known:
                raise Unproved(f"it is not known where {call.func.__name__} has a real value")
        concrete = context.with_only(filter(is_concrete, context.hypotheses))
        if concrete is not context and context.algebra.decides(sp.false, "full"):
            raise Unproved("the assumptions and conditions contradict each other")
        sides = [s for part in comparisons(self.goal) for s in part.args if s not in (sp.oo, -sp.oo)]
        sides = [side for side in sides if is_concrete(side) and side.has(*OPERATORS)]
        if self.unsettled and not doubtful:
            sides = []
        valued = sides + [n for n in doubtful if is_concrete(n) and not any(side.has(n) for side in sides)]
        symbols = {symbol for part in (*valued, *concrete.hypotheses) for symbol in part.free_symbols}
        # Estimates are good enough to show that a root exists, but not that an integral or a series converges.
        strict = any(isinstance(n, (Integral, *OPERATORS[1:])) and is_concrete(n) for n in doubtful)
        for values in witnesses(concrete, symbols):
            point = Point(values, rigorous=strict)
            if point.meets(concrete.hypotheses) and all(map(point.has_value, valued)):
                return
        raise Unproved("no point was found at which the assumptions hold and both sides are defined")


def _refuse_matrices_as_numbers(problem: Problem) -> None:
    """SymPy and the normal forms take a sum, mean or function of matrices for a number, which commutes."""
    for node in subterms(problem.claim, *problem.assumptions, *problem.domain):
        takes_matrices = node.is_Matrix or isinstance(node, Relational | sp.Trace | sp.Determinant | MatrixElement)
        if not takes_matrices and any(arg.is_Matrix and arg.shape != (1, 1) for arg in node.args):
            raise Unproved(f"no rule works out {node.func.__name__} of a matrix")


def _briefly(need: sp.Basic) -> str:
    return "each side has a value" if need.has(sp.Piecewise) or len(need.atoms(Relational)) > 2 else shown(need)


def _is_long(expr: sp.Basic) -> bool:
    return next(islice(subterms(expr), _LONGEST_SHOWN, None), None) is not None


def _is_routine(need: sp.Basic) -> bool:
    return isinstance(need, sp.Eq) and need.lhs == need.rhs


def _existence(node: sp.Expr) -> Condition | None:
    """The condition that an operator has a value, if that is in question."""
    if isinstance(node, sp.Sum | sp.Product) and not node.limits[-1].has(sp.oo, -sp.oo):
        return None
    if isinstance(node, Binder) and not isinstance(node, Integral):
        return None if is_concrete(node) or node.existence is None else Condition(*node.existence)
    if (is_concrete(node) and not node.free_symbols) or (
        isinstance(node, Expectation) and isinstance(node.args[0], Indicator)
    ):
        return None
    kind = {sp.Derivative: "differentiability", sp.Limit: "definedness"}.get(node.func, "integrability")
    return Condition(
        kind, f"each {node.func.__name__.lower()} in the claim exists" if _is_long(node) else f"{node} exists"
    )


def _require_a_value(statement: sp.Basic, context: Context, existing: Sequence[sp.Basic]) -> None:
    """The statement is defined, and so are its operators, given that the claim and its `existing` ones are."""
    size, claim = len(context.session.notes), context.session.claim
    reduced = context.reduce(statement)
    context.require_in_turn([*domain(statement), *domain(reduced)])
    # What the claim needs in one of its cases only is not known to exist in the others.
    certain = set(subterms(claim, closed=lambda node: isinstance(node, sp.Piecewise)))
    doubtful = {*subterms(reduced, closed=certain.__contains__)} & {*subterms(claim)} - certain
    for node in [note for note in context.session.notes[size:] if isinstance(note, sp.Basic)]:
        if node in existing and node not in doubtful:
            continue
        if isinstance(node, Root) and is_concrete(node) and node.free_symbols:
            require_crossing(node, context)
        condition = _existence(node)
        if condition and is_concrete(node):
            raise Unproved(f"could not show that {node} exists")
        context.session.notes += [condition] if condition else []


def _meet_premises(theorem: Theorem, instance: dict, context: Context, existing: Sequence[sp.Basic] = ()) -> sp.Basic:
    """The theorem's claim at `instance`, once its assumptions hold in the context and it is defined there."""
    problem = theorem.problem
    for symbol, value in instance.items():
        if not set(symbol._assumptions_orig) <= {
            "real",
            "integer",
            "positive",
            "negative",
            "nonnegative",
            "nonpositive",
            "nonzero",
            "commutative",
        }:
            raise Unproved(f"cannot put a value in the place of {symbol}")
        is_averaged = random_variables(value) and sp.Tuple(problem.claim, *problem.assumptions).has(Moment)
        if value.is_Matrix or value.is_infinite or is_averaged:
            raise Unproved(f"{symbol} stands for a fixed number")
        # Once it is put in, SymPy may erase its domain: a² is x³ at a = x^(3/2).
        context.require_in_turn(domain(value))
        context.require(all_of(*(substitute(fact, instance) for fact in declared_comparisons(symbol))))
        context.require(is_integer(value) if symbol.is_integer else sp.true)
    claim = substitute(problem.claim, instance)
    for assumption in problem.assumptions:
        context.require(substitute(assumption, instance))
    context.require_in_turn(substitute(need, instance) for need in problem.domain if not _is_routine(need))
    for statement in (claim, *(substitute(need, instance) for need in problem.domain if _is_routine(need))):
        _require_a_value(statement, context, existing)
    for condition in theorem.conditions:
        if condition.kind != "definedness":
            statement = None if condition.statement is None else substitute(condition.statement, instance)
            context.state(
                condition.kind, shown(statement) if instance and statement is not None else condition.text, statement
            )
    context.session.notes += theorem.rules
    return claim


@dataclass(frozen=True)
class Cited(Rule):
    """An earlier theorem, with values put in the place of some of its symbols."""

    name = "an earlier result"
    theorem: Theorem
    instance: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()

    def conclude(self, context: Context) -> sp.Basic:
        if not isinstance(self.theorem, Theorem):
            raise Unproved("only a theorem can be cited")
        existing = [note for note in context.session.notes if isinstance(note, sp.Basic)]
        return _meet_premises(self.theorem, dict(self.instance), context, existing)
