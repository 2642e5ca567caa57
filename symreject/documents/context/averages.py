"""Linearity and the tower rule, for the averages that the checker sees as unspecified functions.

These are conditional moments, and means under a law that a subscript names, as in E_q[...] and <...>_p(x).
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import prod

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.context.facts import Origin, Rule
from symreject.documents.meaning import algebra
from symreject.documents.meaning.notation import Conditional, Notation
from symreject.formula.expectation import Expectation, Moment, is_random_name, random_variables

_MOST_TERMS = 200


@dataclass(frozen=True)
class Linearity(Rule):
    """Writes each average as a sum of averages of products. The `parameters` are constants for all of them."""

    notation: Notation = field(default_factory=Notation, compare=False)

    def applied(self, expr: sp.Basic) -> sp.Basic:
        return algebra.rewritten(expr, self._expanded)

    def restated(self, assumption: sp.Basic) -> sp.Basic:
        return assumption

    def _expanded(self, node: sp.Basic) -> sp.Basic | None:
        notation = self.notation
        if isinstance(node, Moment) and any(call.func in notation.conditional for call in node.atoms(AppliedUndef)):
            if isinstance(node, Expectation):
                return self._towered(node)
            first, last = node.args[0], node.args[-1]
            return self.applied(Expectation(first * last) - Expectation(first) * Expectation(last))
        if node.func in notation.conditional:
            return self._conditional(node)
        if node.func in notation.means:
            return self._mean(node)
        return None

    def _mean(self, call: sp.Basic) -> sp.Basic:
        *law, body = call.args
        variables = self.notation.means[call.func]

        def is_fixed(factor: sp.Basic) -> bool:
            names = set(algebra.unknowns(factor))
            if variables:
                return not {self.notation.name_of(name).letter for name in names} & variables
            return names <= self.parameters

        return _linear(self.applied(body), is_fixed, lambda product: call.func(*law, product))

    def _actual(self, call: sp.Basic) -> Conditional:
        """The moment that a call stands for, after whatever has been substituted in its arguments."""
        moment = self.notation.conditional[call.func]
        values = dict(zip(moment.arguments, call.args, strict=True))
        if moment.signs == "(=)":
            values[moment.conditions[0]] = call.args[1]
        subjects = tuple(algebra.put(subject, values) for subject in moment.subjects)
        return moment._replace(subjects=subjects, conditions=call.args[: len(moment.conditions)])

    def _conditional(self, call: sp.Basic) -> sp.Basic:
        moment, name = self._actual(call), self.notation.name_of(call.func)

        def is_fixed(factor: sp.Basic) -> bool:
            return set(random_variables(factor)) <= _given(moment)

        def atom(product: sp.Basic) -> sp.Basic:
            return self.notation.conditional_moment(moment._replace(kind="E", subjects=(product,)), name)

        first, last = self.applied(moment.subjects[0]), self.applied(moment.subjects[-1])
        means = [
            _linear(body, is_fixed, atom) for body in ([first] if moment.kind == "E" else [first * last, first, last])
        ]
        return means[0] if moment.kind == "E" else means[0] - means[1] * means[2]

    def _towered(self, mean: Expectation) -> sp.Basic:
        """E[g(X) E[Y | X]] is E[g(X) Y]."""
        terms = []
        for term in _terms(self.applied(mean.args[0])):
            calls = [factor for factor in sp.Mul.make_args(term) if factor.func in self.notation.conditional]
            inner = self._actual(calls[0]) if len(calls) == len(mean.args) == 1 else None
            applies = inner and set(random_variables(term / calls[0])) <= _given(inner) == set(inner.conditions)
            terms.append(term / calls[0] * inner.subjects[0] if inner and applies else term)
        return Expectation(sp.Add(*terms), *mean.args[1:])


def _given(moment: Conditional) -> set[sp.Basic]:
    """The random variables whose values are given. An event such as X > c gives none."""
    return set() if moment.signs.strip("(,)") else {each for each in moment.conditions if is_random_name(each)}


def linearity(left: sp.Basic, right: sp.Basic, notation: Notation) -> Linearity | None:
    """The rule for a step, if it has such averages. Where no variable is named, what stands outside is constant."""
    sides = sp.Tuple(left, right)
    means = [call for call in sides.atoms(AppliedUndef) if call.func in notation.means]
    if not means and not any(call.func in notation.conditional for call in sides.atoms(AppliedUndef)):
        return None
    unnamed = [call for call in means if not notation.means[call.func]]
    outside = algebra.rewritten(sides, lambda node: sp.Dummy() if node in means else None)
    constants = frozenset(algebra.unknowns(outside)) & frozenset(algebra.unknowns(sp.Tuple(*unnamed)))
    text = f"the averages keep {', '.join(sorted(map(str, constants)))} fixed" if constants else "averages are linear"
    return Linearity(
        sp.S.NaN, sp.S.NaN, Origin("by custom", text, guessed=bool(constants)), constants, notation=notation
    )


def _terms(body: sp.Basic) -> tuple[sp.Basic, ...]:
    if _count_of_terms(body) > _MOST_TERMS:
        raise OverflowError("an average that is too large to expand")
    split = sp.expand_log(body, force=True)
    return sp.Add.make_args(sp.expand(split, power_exp=False, power_base=False, log=False))


def _count_of_terms(expr: sp.Basic) -> int:
    """A bound on the number of terms that expanding gives, at any depth. It stops counting past the limit."""
    counts = [_count_of_terms(arg) for arg in expr.args]
    if expr.is_Pow and expr.exp.is_Rational:
        count = counts[0] ** min(int(abs(expr.exp)) or 1, _MOST_TERMS)
    else:
        count = sum(counts) if expr.is_Add else prod(counts)
    return min(count, _MOST_TERMS + 1)


def _linear(body: sp.Basic, is_fixed: Callable[[sp.Basic], bool], average: Callable[[sp.Basic], sp.Basic]) -> sp.Basic:
    total = sp.S.Zero
    for term in _terms(algebra.number(body)):
        fixed, varying = sp.sift(sp.Mul.make_args(term), is_fixed, binary=True)
        total += sp.Mul(*fixed) * (average(sp.Mul(*varying)) if varying else 1)
    return total
