"""The order in which a problem is attacked. Cheap evidence comes first, and each finding is yielded at once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from symreject.checker.conventions import indices_in_doubt
from symreject.checker.core.context import Context
from symreject.checker.core.rule import Rule, Unproved
from symreject.checker.core.session import Session
from symreject.checker.core.smoothness import is_concrete
from symreject.checker.core.theorem import Attempt, Problem, Theorem
from symreject.checker.counterexamples import Hunt
from symreject.checker.deadline import result_within
from symreject.checker.instances import instances, with_orders
from symreject.checker.mends import likely_mends
from symreject.checker.narrow_failures import at_turning_points, by_descent, far_out, on_thin_sets
from symreject.checker.points import Values, witnesses
from symreject.checker.search import advise
from symreject.checker.verdict import Verdict
from symreject.formula.abstract import as_abstract
from symreject.formula.domains import OPERATORS
from symreject.formula.expectation import Independent
from symreject.formula.trees import negation, shown

_FIRST_POINTS, _MORE_POINTS, _LAST_POINTS = 3, 24, 250
_FEWEST_SUPPORTING = 5
_FIRST_INSTANCES, _SOLVED_INSTANCES, _MOST_INSTANCES, _MOST_MENDS = 5, 2, 11, 3
_DESCENT_STEPS = 120
# The verdict is known by then, and should not wait long for a hint.
_MEND_SECONDS = 3
# What a stage has to show: a search that may have found a failure, a proof, a final verdict, or nothing.
Finding = Hunt | Theorem | Verdict | None


def proved(theorem: Theorem) -> Verdict:
    return Verdict("proved", conditions=list(theorem.conditions), rules=list(theorem.rules), theorem=theorem)


def _empty(*, contradictory: bool) -> Verdict:
    why = "the assumptions contradict each other" if contradictory else "a side is nowhere defined"
    return Verdict("undecided", f"{why}, so the claim says nothing")


def _declares_more_than_a_sign(call: AppliedUndef) -> bool:
    signed = sp.Symbol("f", real=True, **({kind: True} if (kind := as_abstract(call).kind) else {}))
    return any(getattr(signed, f"is_{fact}") != true for fact, true in call.func._kwargs.items() if true is not None)


class Decision:
    """One problem on its way to a verdict."""

    def __init__(self, problem: Problem, rules: Sequence[Rule], *, suggest: bool) -> None:
        self.problem, self.rules, self.suggest = problem, rules, suggest
        self.hunts: list[Hunt] = []
        self.obstacle = ""

    def verdicts(self, *, doubted: bool = False) -> Iterator[Verdict]:
        """Better and better verdicts; the last stands. A `doubted` claim has its small cases tried before all else."""
        if sp.false in self.problem.assumptions or sp.false in self.problem.domain:
            yield _empty(contradictory=sp.false in self.problem.assumptions)
            return
        for finding in self._findings(doubted):
            if isinstance(finding, Hunt) and finding.failed:
                yield from self._refuted(finding)
                return
            if isinstance(finding, Theorem | Verdict):
                yield self._unless_empty(finding) if isinstance(finding, Theorem) else finding
                return
            yield self._unproved()

    def _findings(self, doubted: bool) -> Iterator[Finding]:
        statements = (self.problem.claim, *self.problem.assumptions, *self.problem.domain)
        has_values = all(map(is_concrete, statements)) and not any(with_orders(self.problem.claim, ()))
        if doubted and not has_values:
            yield from (hunt for hunt in islice(self._small_cases(), _FIRST_INSTANCES) if hunt.sample(_FIRST_POINTS))
            self.hunts.clear()
        attempt = Attempt(self.problem, advise)
        yield from self._at_a_glance(attempt, has_values)
        yield from self._in_depth(attempt)

    def _at_a_glance(self, attempt: Attempt, has_values: bool) -> Iterator[Finding]:
        if has_values:
            self.hunts.append(Hunt(attempt))
            # Quadrature and series are slow, so with those a proof is tried before any point.
            if not attempt.goal.has(*OPERATORS) and self.hunts[0].sample(_FIRST_POINTS):
                yield self.hunts[0]
        yield self._theorem(attempt, search=False)
        if attempt.is_vacuous():
            yield _empty(contradictory=attempt.given.algebra.decides(sp.false, "full"))

    def _in_depth(self, attempt: Attempt) -> Iterator[Finding]:
        slow = attempt.goal.has(*OPERATORS)
        hunts = iter(self.hunts.copy()) if self.hunts else self._small_cases()
        # Small cases are many and quadrature is slow, so these get only a glance before the search for a proof.
        if is_proof_first := slow or not self.hunts:
            for count, hunt in enumerate(islice(hunts, _FIRST_INSTANCES)):
                may_be_thin = count < _SOLVED_INSTANCES and not isinstance(hunt.claim, sp.Eq)
                if not hunt.sample(_FIRST_POINTS * (1 if hunt.claim.has(*OPERATORS) else 2)) and may_be_thin:
                    hunt.ask_solver()
                yield hunt
            yield self._theorem(attempt, search=True)
            hunts = chain(self.hunts.copy(), hunts)
        for hunt in hunts:
            if not (hunt.sample(_MORE_POINTS // (6 if slow else 1)) or hunt.look_closer()):
                hunt.ask_solver()
            yield hunt
        # A search for a proof can be long, so a little of the search for narrow failures comes first.
        for hunt in self.hunts if not slow else ():
            if isinstance(hunt.claim, Relational) and not (far_out(hunt) or at_turning_points(hunt, slice(1))):
                by_descent(hunt, _DESCENT_STEPS // 3 // len(self.hunts))
            if hunt.failed or (len(self.hunts) == 1 and on_thin_sets(hunt)):
                yield hunt
        yield None if is_proof_first else self._theorem(attempt, search=True)
        for hunt in self.hunts:
            effort = (12 if hunt.claim.has(*OPERATORS) else 1) * len(self.hunts)
            is_found = (len(self.hunts) > 1 and on_thin_sets(hunt)) or hunt.sample(_LAST_POINTS // effort, precise=True)
            if not (is_found or at_turning_points(hunt, slice(1, 4 if effort == 1 else 1))):
                by_descent(hunt, _DESCENT_STEPS // effort)
            yield hunt
        for hunt in self.hunts[:1]:
            hunt.fails_throughout()
            yield hunt

    def _theorem(self, attempt: Attempt, *, search: bool) -> Theorem | None:
        try:
            return attempt.prove(self._witnesses, self.rules, search=search)
        except Unproved as error:
            self.obstacle = str(error)
        return None

    def _witnesses(self, context: Context, symbols: set[sp.Expr]) -> Iterator[Values]:
        for example in dict.fromkeys([*(rule.example for rule in self.rules if rule.example is not sp.true), sp.true]):
            yield from witnesses(context.assuming(example), symbols)

    def _unless_empty(self, theorem: Theorem) -> Verdict:
        """Assumptions about sums, moments or integrals may clash in a way that only a theorem about those shows."""
        assumptions = self.problem.assumptions
        averaged = [a for a in assumptions if isinstance(a, Relational) and a.has(*OPERATORS) and not is_concrete(a)]
        averaged = [a for a in averaged if a.rel_op != "!="]
        if averaged and not any(next(hunt.sampler.points(), None) for hunt in self._witnessing_cases()):
            for doubted in averaged:
                others = Context((), Session(advise)).assuming(*(a for a in assumptions if a != doubted))
                if others.establishes(negation(doubted)):
                    return _empty(contradictory=True)
        return proved(theorem)

    def _witnessing_cases(self) -> Iterator[Hunt]:
        return (hunt for hunt in islice(self._small_cases(), _SOLVED_INSTANCES) if hunt.can_run)

    def _small_cases(self) -> Iterator[Hunt]:
        calls = sp.Tuple(self.problem.claim, *self.problem.assumptions).atoms(AppliedUndef)
        # The functions that are tried keep a declared sign, but nothing else that is declared.
        if any(_declares_more_than_a_sign(call) for call in calls):
            return
        cases = instances(self.problem.claim, (*self.problem.assumptions, *self.problem.domain))
        for case in islice(cases, _MOST_INSTANCES):
            self.hunts.append(Hunt(Attempt(Problem(case.claim, case.hypotheses), advise), case.choices))
            yield self.hunts[-1]

    def _refuted(self, hunt: Hunt) -> Iterator[Verdict]:
        # In a small case independence is spelled out in moments, which the user did not write.
        is_as_written = not self.problem.claim.has(Independent)
        point, sides = hunt.counterexample(), hunt.sides() if is_as_written else None
        reason = f"false at {point}" if point else "false"
        reason += f", where the left side is {sides[0]} and the right side is {sides[1]}" if sides else ""
        is_close = is_as_written and sides is None and isinstance(hunt.claim, Relational)
        reason += ", by less than 180 digits show" * is_close
        reason += f", where {parts}" if is_as_written and (parts := hunt.parts()) else ""
        for name in {"e", "E"}.intersection(symbol.name for symbol in point if isinstance(symbol, sp.Symbol)):
            reason += f" ({name} is an ordinary symbol; write exp(x) for the exponential)"
        verdict = Verdict("refuted", reason, counterexample=point, sides=sides)
        yield verdict
        if self.suggest and point and (mend := result_within(_MEND_SECONDS, self._mend, hunt)) is not None:
            yield replace(verdict, mend=mend, reason=f"{reason}; it holds if {shown(mend)}")

    def _mend(self, hunt: Hunt) -> sp.Basic | None:
        for mend in islice(likely_mends(hunt), _MOST_MENDS):
            if not any(symbol.is_Dummy for symbol in mend.free_symbols):
                mended = replace(self.problem, assumptions=(*self.problem.assumptions, mend))
                if self._theorem(Attempt(mended, advise), search=True):
                    return mend
        return None

    def _unproved(self) -> Verdict:
        suspect = next((hunt.suspect[0] for hunt in self.hunts if hunt.suspect), None)
        if suspect:
            where = ", ".join(f"{s} = {value}" for s, value in suspect.values.items() if not s.is_Dummy)
            return Verdict("undecided", f"it seems to fail{where and ' at '}{where}, but that could not be certified")
        held = sum(len(hunt.held) for hunt in self.hunts)
        if held >= _FEWEST_SUPPORTING or any(hunt.held and not hunt.sampler.free for hunt in self.hunts):
            if doubted := ", ".join(indices_in_doubt(self.problem.claim, self.problem.assumptions)):
                advice = f"end it with 'for all {doubted}'"
                why = f"an assumption is about one {doubted}, and the claim was tried only as if it were about all"
                return Verdict("undecided", f"{self.obstacle}; {why}: if it is, {advice}")
            count = f"all {held} points" if held > 1 else "the one point"
            return Verdict("supported", f"{self.obstacle}, but it held at {count} tried")
        numeric = next((hunt.obstacle for hunt in self.hunts if hunt.obstacle), "too few points could be evaluated")
        return Verdict("undecided", f"{self.obstacle}, and {numeric}; try smaller steps or more assumptions")
