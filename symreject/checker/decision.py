"""The order in which a problem is attacked. Cheap evidence comes first, and each finding is yielded at once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from symreject.checker.core.rule import Rule, Unproved
from symreject.checker.core.theorem import Attempt, Problem, Theorem, is_concrete
from symreject.checker.counterexamples import Hunt
from symreject.checker.instances import instances
from symreject.checker.mends import likely_mends
from symreject.checker.points import witnesses
from symreject.checker.search import advise
from symreject.checker.verdict import Verdict
from symreject.formula.domains import OPERATORS
from symreject.formula.trees import shown

_FIRST_POINTS, _MORE_POINTS, _LAST_POINTS = 3, 24, 250
_FEWEST_SUPPORTING = 5
_FIRST_INSTANCES, _SOLVED_INSTANCES, _MOST_INSTANCES, _MOST_MENDS = 5, 2, 10, 3
_DESCENT_STEPS = 120


def proved(theorem: Theorem) -> Verdict:
    return Verdict("proved", conditions=list(theorem.conditions), rules=list(theorem.rules), theorem=theorem)


class Decision:
    """One problem on its way to a verdict."""

    def __init__(self, problem: Problem, rules: Sequence[Rule], *, suggest: bool) -> None:
        self.problem, self.rules, self.suggest = problem, rules, suggest
        self.hunts: list[Hunt] = []
        self.obstacle = ""

    def verdicts(self) -> Iterator[Verdict]:
        """Better and better verdicts; the last stands."""
        attempt = Attempt(self.problem, advise)
        # Quadrature and series are slow, so with those a proof is tried before any point.
        slow = attempt.goal.has(*OPERATORS)
        if all(map(is_concrete, (self.problem.claim, *self.problem.assumptions, *self.problem.domain))):
            self.hunts.append(Hunt(attempt))
            if not slow and self.hunts[0].sample(_FIRST_POINTS):
                yield from self._refuted(self.hunts[0])
                return
        if theorem := self._theorem(attempt, search=False):
            yield proved(theorem)
            return
        if attempt.is_vacuous():
            contradictory = attempt.given.algebra.decides(sp.false, "full")
            why = "the assumptions contradict each other" if contradictory else "a side is nowhere defined"
            yield Verdict("undecided", f"{why}, so the claim says nothing")
            return
        hunts = self._hunts()
        if not self.hunts:
            # Small cases are many, so each gets only a glance before the search for a proof.
            for count, hunt in enumerate(islice(hunts, _FIRST_INSTANCES)):
                may_be_thin = count < _SOLVED_INSTANCES and not isinstance(hunt.claim, sp.Eq)
                if hunt.sample(2 * _FIRST_POINTS) or (may_be_thin and hunt.ask_solver()):
                    yield from self._refuted(hunt)
                    return
                yield self._unproved()
            if theorem := self._theorem(attempt, search=True):
                yield proved(theorem)
                return
            hunts = chain(self.hunts.copy(), hunts)
        for hunt in hunts:
            if hunt.sample(_MORE_POINTS // (6 if slow else 1)) or hunt.look_closer() or hunt.ask_solver():
                yield from self._refuted(hunt)
                return
            yield self._unproved()
        # A search for a proof can be long, so a little of the search for narrow failures comes first.
        for hunt in self.hunts if isinstance(attempt.goal, Relational) and not slow else ():
            if hunt.look_far() or hunt.descend(_DESCENT_STEPS // 3 // len(self.hunts)):
                yield from self._refuted(hunt)
                return
        if theorem := self._theorem(attempt, search=True):
            yield proved(theorem)
            return
        for hunt in self.hunts:
            effort = (12 if hunt.claim.has(*OPERATORS) else 1) * len(self.hunts)
            if (
                hunt.on_thin_sets()
                or hunt.sample(_LAST_POINTS // effort, precise=True)
                or hunt.descend(_DESCENT_STEPS // effort)
            ):
                yield from self._refuted(hunt)
                return
        yield self._unproved()

    def _theorem(self, attempt: Attempt, *, search: bool) -> Theorem | None:
        try:
            return attempt.prove(witnesses, self.rules, search=search)
        except Unproved as error:
            self.obstacle = str(error)
        return None

    def _hunts(self) -> Iterator[Hunt]:
        if self.hunts:
            yield self.hunts[0]
            return
        calls = sp.Tuple(self.problem.claim, *self.problem.assumptions).atoms(AppliedUndef)
        # The functions that are tried keep a declared sign, but nothing else that is declared.
        if any(call.is_rational or (call.is_nonzero and call.is_positive is None) for call in calls):
            return
        cases = instances(self.problem.claim, (*self.problem.assumptions, *self.problem.domain))
        for case in islice(cases, _MOST_INSTANCES):
            self.hunts.append(Hunt(Attempt(Problem(case.claim, case.hypotheses), advise), case.choices))
            yield self.hunts[-1]

    def _refuted(self, hunt: Hunt) -> Iterator[Verdict]:
        point, sides = hunt.counterexample(), hunt.sides()
        reason = f"false at {point}" if point else "false"
        reason += f", where the left side is {sides[0]} and the right side is {sides[1]}" if sides else ""
        reason += f", where {parts}" if (parts := hunt.parts()) else ""
        if "e" in map(str, point):
            reason += " (e is an ordinary symbol; write exp(x) for the exponential)"
        verdict = Verdict("refuted", reason, counterexample=point, sides=sides)
        yield verdict
        for mend in islice(likely_mends(hunt), _MOST_MENDS) if self.suggest and point else ():
            if not any(symbol.is_Dummy for symbol in mend.free_symbols):
                mended = replace(self.problem, assumptions=(*self.problem.assumptions, mend))
                if self._theorem(Attempt(mended, advise), search=True):
                    yield replace(verdict, mend=mend, reason=f"{reason}; it holds if {shown(mend)}")
                    return

    def _unproved(self) -> Verdict:
        suspect = next((hunt.suspect[0] for hunt in self.hunts if hunt.suspect), None)
        if suspect:
            where = ", ".join(f"{s} = {value}" for s, value in suspect.values.items() if not s.is_Dummy)
            return Verdict("undecided", f"it seems to fail{where and ' at '}{where}, but that could not be certified")
        held = sum(len(hunt.held) for hunt in self.hunts)
        if held >= _FEWEST_SUPPORTING or any(hunt.held and not hunt.sampler.free for hunt in self.hunts):
            count = f"all {held} points" if held > 1 else "the one point"
            return Verdict("supported", f"{self.obstacle}, but it held at {count} tried")
        numeric = next((hunt.obstacle for hunt in self.hunts if hunt.obstacle), "too few points could be evaluated")
        return Verdict("undecided", f"{self.obstacle}, and {numeric}; try smaller steps or more assumptions")
