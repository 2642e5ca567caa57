"""What is certainly true at one exact point. Counterexamples and witnesses are confirmed here."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import sympy as sp
from flint import ctx

from symreject.checker.core.context import Context
from symreject.checker.core.signs import DECLARED_SIGNS
from symreject.formula.balls import Evaluator, Imprecise, NoValue
from symreject.formula.domains import exists
from symreject.formula.nodes import Root
from symreject.formula.second_crossings import WholeFormula
from symreject.formula.trees import comparisons, negation, relation, substitute

PRECISIONS = (128, 640, 4000)


class Point:
    """Exact values of symbols: rationals, or expressions without symbols."""

    def __init__(self, values: Mapping[sp.Expr, sp.Expr], *, rigorous: bool = True) -> None:
        self.values, self.rigorous = dict(values), rigorous
        self._evaluators: dict[int, Evaluator] = {}

    @cached_property
    def is_as_declared(self) -> bool:
        """Whether each value is one that its symbol may take."""
        return all(
            getattr(value, f"is_{fact}") is true or (true and fact in DECLARED_SIGNS and self._has_sign(symbol, fact))
            for symbol, value in self.values.items()
            for fact, true in symbol._assumptions_orig.items()
            if true is not None
        )

    def _has_sign(self, symbol: sp.Expr, kind: str) -> bool:
        return self.truth(relation(symbol, DECLARED_SIGNS[kind]))

    def evaluator(self, bits: int) -> Evaluator:
        """The evaluator to use while FLINT's precision is `bits`."""
        if bits not in self._evaluators:
            constants = Evaluator({}, rigorous=self.rigorous)
            point = {symbol: constants(value) for symbol, value in self.values.items()}
            self._evaluators[bits] = WholeFormula(point, rigorous=self.rigorous)
        return self._evaluators[bits]

    def truth(self, statement: sp.Basic, precisions: Iterable[int] = PRECISIONS[:1]) -> bool:
        """Whether the statement holds. Raises `NoValue` if it is undefined here or the balls cannot tell."""
        for bits in precisions:
            try:
                with ctx.workprec(bits):
                    return self.evaluator(bits).holds(statement)
            except Imprecise:
                continue
        raise Imprecise("the balls overlap")

    def exact_truth(self, statement: sp.Basic) -> bool:
        """Like `truth`, with exact algebra for the ties that balls can never settle, such as (√2)² = 2."""
        try:
            return self.truth(statement)
        except Imprecise:
            try:
                here = substitute(statement, self.values)
            except OverflowError:
                return self.truth(statement, PRECISIONS[1:])
            # Algebra speaks only of what is defined.
            if not all(self.has_value(side) for part in comparisons(statement) for side in part.args):
                raise
            roots = (value for value in self.values.values() if isinstance(value, Root) and self.has_value(value))
            context = Context().assuming(*(fact for root in roots for fact in exists(root))).where_defined(here)
            for answer, reading in ((True, here), (False, negation(here))):
                if context.algebra.decides(reading):
                    return answer
            return self.truth(statement, PRECISIONS[1:])

    def has_value(self, expr: sp.Expr) -> bool:
        for bits in PRECISIONS[:2]:
            try:
                with ctx.workprec(bits):
                    self.evaluator(bits)(expr)
                return True
            except Imprecise:
                continue
            except NoValue:
                break
        return False

    def meets(self, hypotheses: Iterable[sp.Basic]) -> bool:
        try:
            return self.is_as_declared and all(map(self.exact_truth, hypotheses))
        except NoValue:
            return False

    def refutes(self, claim: sp.Basic, hypotheses: Iterable[sp.Basic]) -> bool:
        """Whether the hypotheses hold here, every side of the claim has a value, and the claim is false."""
        try:
            return self._is_covered(claim, hypotheses) and not self.exact_truth(claim)
        except NoValue:
            return False

    def refutes_by_proof(self, claim: sp.Basic, context: Context) -> bool:
        """Like `refutes`, where the claim is proved to be false under the context's hypotheses."""
        ledger, mark = context.session.ledger, len(context.session.ledger)
        is_false = self._is_covered(claim, context.hypotheses) and context.establishes(negation(claim))
        return is_false and not (ledger.conditions(mark) or ledger.unsettled(mark))

    def _is_covered(self, claim: sp.Basic, hypotheses: Iterable[sp.Basic]) -> bool:
        sides = (side for comparison in comparisons(claim) for side in comparison.args)
        return self.rigorous and self.meets(hypotheses) and all(map(self.has_value, sides))
