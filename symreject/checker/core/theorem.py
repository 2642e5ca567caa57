"""Theorems. A verdict is "proved" exactly when it holds one, and only this file makes them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.matrices.expressions.matexpr import MatrixElement

from symreject.checker.core.constants import certain
from symreject.checker.core.context import Context
from symreject.checker.core.evidence import Point
from symreject.checker.core.implicit import is_only_crossing
from symreject.checker.core.moments import at_a_draw
from symreject.checker.core.premises import existence, is_long, is_routine, meet_premises
from symreject.checker.core.ranges import entry_needs
from symreject.checker.core.rule import Condition, Rule, Unproved
from symreject.checker.core.session import Advisor, Session
from symreject.checker.core.smoothness import is_concrete
from symreject.formula.domains import OPERATORS, domain
from symreject.formula.nodes import Integral, Root
from symreject.formula.pieces import BRANCHING, STEPPED
from symreject.formula.records import RECORDS
from symreject.formula.trees import chained, comparisons, conjuncts, link, shown, subterms

_KEY = object()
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
        self.unsettled = self.session.ledger.unsettled()
        self._opening = list(self.session.ledger)

    def prove(self, witnesses: Witnesses, rules: Sequence[Rule] = (), *, search: bool = True) -> Theorem:
        """The theorem, or `Unproved`."""
        self.session.ledger[:] = self._opening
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
        # A rule that brings in a root answers for it.
        for root in () if rules else (node for node in self.unsettled if isinstance(node, Root) and is_concrete(node)):
            if not is_only_crossing(root, context):
                context.state(
                    "uniqueness", f"{'the body of each root' if is_long(root) else root.body} changes sign once"
                )
        return self._theorem(witnesses)

    def chain(
        self, witnesses: Witnesses, steps: Sequence[Theorem], lines: Sequence[sp.Basic], signs: Sequence[str]
    ) -> Theorem:
        """Transitivity, which needs every middle line to be defined wherever the two ends are."""
        self.session.ledger[:] = self._opening
        links = [link(a, sign, b) for a, sign, b in zip(lines, signs, lines[1:], strict=False)]
        if links != [step.problem.claim for step in steps] or self.problem.claim != link(
            lines[0], chained(signs), lines[-1]
        ):
            raise Unproved("the steps do not make up this chain")
        for step in steps:
            meet_premises(step, {}, self.context, self.unsettled)
        return self._theorem(witnesses)

    def _theorem(self, witnesses: Witnesses, *, converges: bool = False) -> Theorem:
        _refuse_matrices_as_numbers(self.problem)
        stated, rules = self.session.ledger.conditions(), tuple(self.session.ledger.rules())
        doubtful = [] if converges else [n for n in self.unsettled if not getattr(n, "always_defined", False)]
        self._confirm_not_vacuous(witnesses, stated, doubtful)
        unmet = [need for need in self.needs if not is_routine(need) and not self._is_assumed(need)]
        conditions = [Condition("definedness", _briefly(need), need) for need in unmet] + stated
        of_operators = [condition for node in doubtful if (condition := existence(node))]
        is_unique = any(condition.kind == "uniqueness" for condition in stated)
        conditions += [condition for condition in of_operators if not (is_unique and condition.kind == "uniqueness")]
        return Theorem(self.problem, tuple(dict.fromkeys(conditions)), rules, _KEY)

    def _is_assumed(self, need: sp.Basic) -> bool:
        """A long list of cases is slow to decide, so only those between numbers are looked at."""
        if is_long(need) and isinstance(need, sp.Or):
            return any(map(certain, need.args))
        return self.given.algebra.decides(need)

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


@dataclass(frozen=True)
class Cited(Rule):
    """An earlier theorem, with values put in the place of some of its symbols."""

    name = "an earlier result"
    theorem: Theorem
    instance: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()

    def conclude(self, context: Context) -> sp.Basic:
        if not isinstance(self.theorem, Theorem):
            raise Unproved("only a theorem can be cited")
        return meet_premises(self.theorem, dict(self.instance), context, context.session.ledger.unsettled())
