"""Hypotheses, and what can be proved from them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core import operators
from symreject.checker.core.algebra import Algebra
from symreject.checker.core.elimination import algebra_under
from symreject.checker.core.ring import Atom
from symreject.checker.core.rule import Condition, Rule, Unproved
from symreject.checker.core.script import SIGNS_OF, atoms_in
from symreject.checker.core.session import Session
from symreject.formula.domains import domain
from symreject.formula.trees import conjuncts, negation, relation, shown

_MOST_SPLITS = 14


class Context:
    """A set of hypotheses about real symbols. Make one empty, and add hypotheses with `assuming`."""

    def __init__(self, hypotheses: Iterable[sp.Basic] = (), session: Session | None = None) -> None:
        self.hypotheses = tuple(dict.fromkeys(part for whole in hypotheses for part in conjuncts(whole)))
        self.session = session or Session()
        self._results: dict[Any, tuple[Any, list[Any]]] = {}

    def assuming(self, *statements: sp.Basic) -> "Context":
        """This context with further hypotheses, which are taken to be true and so to be defined."""
        parts = [part for whole in statements for part in conjuncts(whole) if part not in self.hypotheses]
        context = self.with_only([*self.hypotheses, *(part for part in parts if not operators.needs_work(part))])
        for part in filter(operators.needs_work, parts):
            reduced = context.reduce(part)
            known = [*domain(reduced), *operators.facts(reduced, context)] if isinstance(reduced, Relational) else []
            context = self.with_only([*context.hypotheses, *known, reduced])
        return context

    def with_only(self, hypotheses: Iterable[sp.Basic]) -> "Context":
        """A context of the same proof with just these hypotheses."""
        context = Context(hypotheses, self.session)
        return self.session.contexts.setdefault(frozenset(context.hypotheses), context)

    def cite(self, name: str) -> None:
        self.session.ledger.append(name)

    def state(self, kind: str, text: str, statement: sp.Basic | None = None) -> None:
        """List a condition with the verdict, unless it can be proved. One that is false here ends the argument."""
        if statement is not None:
            if self.proves(statement):
                return
            if self.proves(negation(statement)):
                raise Unproved(f"the condition {shown(statement)} fails")
        self.session.ledger.append(Condition(kind, text, statement))

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Forget what the block cited and stated if it raises."""
        size = len(self.session.ledger)
        try:
            yield
        except Unproved:
            del self.session.ledger[size:]
            raise

    def apply(self, rule: Rule) -> sp.Basic:
        """The conclusion of a named rule."""
        if not isinstance(rule, Rule):
            raise TypeError(f"{rule!r} is not a rule")
        with self.attempt():
            conclusion = rule.conclude(self)
        self.cite(rule.name)
        return conclusion

    def remembered(self, key: Any, compute: Callable[[], Any]) -> Any:
        """A result, computed once. What it cited is cited again at each use; a failure cites nothing."""
        ledger = self.session.ledger
        if key not in self._results:
            size = len(ledger)
            result = compute()
            self._results[key] = result, [] if result is False else list(dict.fromkeys(ledger[size:]))
            del ledger[size:]
        ledger += self._results[key][1]
        return self._results[key][0]

    def reduce(self, expr: sp.Basic) -> sp.Basic:
        """The same value or statement, with derivatives, integrals and other operators worked out where possible."""
        if not operators.needs_work(expr):
            return expr
        return self.remembered(("reduce", expr), lambda: operators.reduce(expr, self))

    def simplified(self, expr: sp.Expr) -> sp.Expr:
        """The normal form, factored."""
        reduced = self.reduce(expr)
        try:
            return self.algebra.settled(reduced).factored()
        except Unproved:
            return reduced

    def proves(self, statement: sp.Basic) -> bool:
        """Whether it holds wherever the hypotheses do and it is defined: by normal forms, z3 and case splits."""
        if statement is sp.true or statement in self.hypotheses:
            return True
        return self.remembered(("proves", statement), lambda: self._proves(statement))

    def establishes(self, statement: sp.Basic) -> bool:
        """Like `proves`, also trying the rules that the search proposes."""
        return self.proves(statement) or self.remembered(("search", statement), lambda: self._search(statement))

    def require(self, statement: sp.Basic) -> None:
        """Establish that the statement is defined and true, or raise `Unproved`."""
        if statement not in self.hypotheses:
            self.require_in_turn([*domain(statement), *domain(self.reduce(statement)), statement])

    def require_in_turn(self, needs: Iterable[sp.Basic]) -> None:
        """Establish statements each of which is defined once those before it hold, as the parts of a domain are."""
        for need in dict.fromkeys(needs):
            if not self.establishes(need):
                raise Unproved(f"could not show that {shown(need)}")

    def require_defined(self, *parts: sp.Basic) -> None:
        for need in domain(sp.Tuple(*parts)):
            self.require(need)

    def require_value(self, *parts: sp.Basic) -> None:
        """Like `require_defined`, and the sums, integrals and other operators in them exist too."""
        self.require_defined(*parts)
        mark = len(self.session.ledger)
        self.require_defined(*map(self.reduce, parts))
        if self.session.ledger.unsettled(mark):
            raise Unproved("a part may have no value")

    def where_defined(self, goal: sp.Basic) -> "Context":
        """This context, narrowed to where a relation without reducible operators is defined."""
        if not isinstance(goal, Relational):
            return self
        needs = [need for need in domain(goal) if need not in self.hypotheses and self.algebra.clause(need) is not True]
        context = self.with_only([*self.hypotheses, *needs])
        return self.with_only([*context.hypotheses, *operators.facts(goal, context)])

    def _proves(self, statement: sp.Basic) -> bool:
        if isinstance(statement, sp.Implies):
            return self.assuming(statement.args[0]).proves(statement.args[1])
        goal = self.reduce(statement)
        if isinstance(goal, sp.And):
            return all(map(self.proves, goal.args))
        return self.where_defined(goal)._by_cases(goal, _MOST_SPLITS)

    def _by_cases(self, goal: sp.Basic, splits: int) -> bool:
        clause = self.algebra.clause(goal)
        if clause is True:
            return True
        doubt = _first_doubt(atoms_in(clause), self.hypotheses) if splits else None
        if self.algebra.follows(clause, "quick" if doubt is not None and clause else "full"):
            return True
        if doubt is None:
            return False

        def holds_if(case: sp.Basic) -> bool:
            if self.algebra.decides(negation(case)):
                return True
            inner = self.assuming(case)
            reduced = inner.reduce(goal)
            return inner.where_defined(reduced)._by_cases(reduced, splits - 1)

        def holds_in_parts(case: sp.Basic) -> bool:
            # An equation lets a symbol be replaced, and a strict inequality lets logs come apart.
            parts = [relation(case.lhs, s, case.rhs) for s in ("<", "==", ">") if SIGNS_OF[s] < SIGNS_OF[case.rel_op]]
            if parts and splits < _MOST_SPLITS - 2:
                return all(map(holds_if, parts))
            return holds_if(case) or (bool(parts) and all(map(holds_if, parts)))

        return holds_in_parts(doubt) and holds_in_parts(negation(doubt))

    def _search(self, statement: sp.Basic) -> bool:
        if isinstance(statement, sp.And):
            return all(map(self.establishes, statement.args))
        if isinstance(statement, sp.Implies):
            return self.assuming(statement.args[0]).establishes(statement.args[1])
        if self._by_advice(statement):
            return True
        if isinstance(statement, sp.Equivalent):
            parts = statement.args
            return all(self.assuming(a).establishes(b) for a, b in zip(parts, (*parts[1:], parts[0]), strict=True))
        if isinstance(statement, sp.Or):
            return any(
                self.assuming(*(negation(b) for b in statement.args if b != a)).establishes(a) for a in statement.args
            )
        return False

    def _by_advice(self, statement: sp.Basic) -> bool:
        self.session.goals.append(statement)
        try:
            goal = self.reduce(statement)
            context = self.where_defined(goal)
            for rule in self.session.advisor(context, goal):
                try:
                    with self.attempt():
                        conclusion = context.apply(rule)
                        if conclusion == goal or context.assuming(conclusion).proves(goal):
                            return True
                        raise Unproved("the rule's conclusion is not enough")
                except Unproved:
                    continue
            return False
        finally:
            self.session.goals.pop()

    @cached_property
    def algebra(self) -> Algebra:
        """Normal forms under the hypotheses."""
        return algebra_under(self.hypotheses)


def _first_doubt(atoms: list[Atom], hypotheses: tuple[sp.Basic, ...]) -> sp.Basic | None:
    """The innermost comparison on which the atoms depend. Atoms under a binder are out of reach."""
    for atom in atoms:
        inner = _first_doubt([inner for arg in atom.args for inner in arg.atoms], hypotheses)
        for doubt in (inner, atom.doubt):
            is_of_numbers = isinstance(doubt, Relational) and not any(side.is_Matrix for side in doubt.args)
            if is_of_numbers and doubt not in hypotheses and negation(doubt) not in hypotheses:
                return doubt
    return None
