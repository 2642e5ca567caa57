"""Running a procedure in every case that its questions about symbolic parameters create."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symreject.checker.core.context import Context
from symreject.checker.core.layouts import Fork
from symreject.formula.nodes import Root
from symreject.formula.trees import build, negation, relation
from symreject.laws.numbers import approximate, truth

MOST_CASES = 160


class NoClosedForm(Exception):
    """The region has no description by formulas that this package can find."""


@dataclass
class Oracle:
    """Answers questions under the assumptions. An open question gets the next of `choices`, or else yes."""

    context: Context
    choices: tuple[bool, ...] = ()

    def __post_init__(self) -> None:
        self.decided: list[tuple[sp.Basic, bool]] = []

    def proves(self, statement: sp.Basic) -> bool:
        """Whether the statement is known to hold. This never opens a case."""
        if statement is sp.true or statement is sp.false:
            return bool(statement)
        if not statement.free_symbols:
            return bool(truth(statement))
        return self.context.algebra.decides(statement)

    def holds(self, statement: sp.Basic) -> bool:
        """Whether the statement holds in the case at hand."""
        if not statement.free_symbols:
            known = bool(statement) if statement in (sp.true, sp.false) else truth(statement)
            if known is None:
                raise NoClosedForm(f"could not tell whether {statement}")
            return known
        bounded = self._from_bounds(statement)
        if bounded is not None:
            return bounded
        if_true, if_false = _weakened(statement), _weakened(negation(statement))
        for answer, opposite in ((True, if_false), (False, if_true)):
            if self.proves(negation(opposite)):
                return answer
        answer = self.choices[len(self.decided)] if len(self.decided) < len(self.choices) else True
        self.decided.append((statement, answer))
        self.context = self.context.assuming(if_true if answer else if_false)
        return answer

    def _from_bounds(self, statement: sp.Basic) -> bool | None:
        """The answer that follows from an earlier comparison of the same formula with a number."""
        for earlier, answer in self.decided:
            if earlier == statement:
                return answer
            if earlier.lhs == statement.lhs and not (earlier.rhs - statement.rhs).free_symbols:
                fact = earlier if answer else negation(earlier)
                for candidate in (statement, negation(statement)):
                    if fact.rel_op[0] == candidate.rel_op[0] in "<>":
                        sign = fact.rel_op[0] + "=" * (len(fact.rel_op) <= len(candidate.rel_op))
                        if truth(relation(fact.rhs - candidate.rhs, sign)):
                            return candidate is statement
        return None

    def sign(self, value: sp.Expr) -> int:
        """The sign of a formula. A case is opened only on the factors whose sign is in doubt."""
        if value.is_infinite or value.is_Rational:
            return int(sp.sign(value))
        if not value.free_symbols:
            return 1 if self.holds(relation(value, ">")) else -1 if self.holds(relation(value, "<")) else 0
        total = 1
        for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(_factored(value))):
            if base is not sp.E and not base.is_positive:
                sign = self._sign_of_factor(base)
                total *= sign ** abs(int(power)) if power.is_Integer else sign
        return total

    def _sign_of_factor(self, factor: sp.Expr) -> int:
        if not factor.free_symbols:
            return self.sign(factor)
        left = sp.Add(*(term for term in sp.Add.make_args(factor) if not term.could_extract_minus_sign()))
        right = left - factor
        if not left.free_symbols:
            return -self._sign_of_factor(-factor)
        if isinstance(left, sp.log) and (isinstance(right, sp.log) or right == 0):
            return self.sign(left.args[0] - sp.exp(right))
        if (
            left.is_Pow
            and left.base.is_positive
            and left.exp.is_positive
            and (right == 1 or right.as_base_exp()[1] == left.exp)
        ):
            return self.sign(left.base - right.as_base_exp()[0])
        for sign, comparison in ((1, ">"), (-1, "<")):
            if self.holds(relation(left, comparison, right)):
                return sign
        self.context = self.context.assuming(relation(left, "==", right))
        return 0

    def less(self, first: sp.Expr, second: sp.Expr) -> bool:
        """Whether first < second, for formulas that may be infinite."""
        if first == second or first.is_infinite or second.is_infinite:
            return first != second and (first == -sp.oo or second == sp.oo)
        return self.sign(second - first) > 0


def _weakened(statement: sp.Basic) -> sp.Basic:
    """A bound by an implicit number as one by a fraction just beyond it, which the prover reads far sooner."""
    if statement.rhs.free_symbols or not statement.rhs.has(Root) or statement.rel_op[0] not in "<>":
        return statement
    bound, side = approximate(statement.rhs, 40), 1 if "<" in statement.rel_op else -1
    return relation(statement.lhs, statement.rel_op, bound + side * abs(bound) / 2**36)


def _factored(value: sp.Expr) -> sp.Expr:
    return value if value.is_Atom else sp.factor(value)


def explore(context: Context, procedure: Callable[[Oracle], Any]) -> Any:
    """The procedure's result, or a tree of `Fork`s with its result in each case at the leaves."""
    runs = iter(range(MOST_CASES))

    def grow(choices: tuple[bool, ...]) -> Any:
        if next(runs, None) is None:
            raise NoClosedForm(f"there are more than {MOST_CASES} cases")
        oracle = Oracle(context, choices)
        tree = procedure(oracle)
        answers = tuple(answer for _, answer in oracle.decided)
        for depth in reversed(range(len(choices), len(answers))):
            tree = Fork(oracle.decided[depth][0], tree, grow((*answers[:depth], False)))
        return tree

    return grow(())


def leaves(tree: Any, conditions: tuple[sp.Basic, ...] = ()) -> Iterator[tuple[tuple[sp.Basic, ...], Any]]:
    """Each case's conditions, with its result."""
    if isinstance(tree, Fork):
        yield from leaves(tree.if_true, (*conditions, tree.condition))
        yield from leaves(tree.if_false, (*conditions, negation(tree.condition)))
    else:
        yield conditions, tree


def by_cases(tree: Any, value: Callable[[Any], sp.Expr] = lambda leaf: leaf) -> sp.Expr:
    """One formula for all the cases. Nesting keeps a condition from being read where it is undefined."""
    if not isinstance(tree, Fork):
        return value(tree)
    condition, first, second = tree.condition, by_cases(tree.if_true, value), by_cases(tree.if_false, value)
    if first == second:
        return first
    nested = isinstance(first, sp.Piecewise) and not isinstance(second, sp.Piecewise)
    if nested or (isinstance(first, sp.Piecewise) and _about(first, condition) and ">" in condition.rel_op):
        condition, first, second = negation(condition), second, first
    later = [tuple(pair) for pair in second.args] if isinstance(second, sp.Piecewise) else [(second, sp.true)]
    return build(sp.Piecewise, (first, condition), *later)


def _about(cases: sp.Piecewise, condition: sp.Basic) -> bool:
    return getattr(cases.args[0].cond, "lhs", None) == condition.lhs
