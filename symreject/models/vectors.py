"""Normal classes in several dimensions."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import sympy as sp

from symreject.checker.core.context import Context
from symreject.checker.core.normal_vectors import ByMargins, Projection
from symreject.formula.trees import relation, substitute
from symreject.laws.multinormal import MultiNormal
from symreject.laws.named import NamedLaw, normal
from symreject.models.solving import Contest
from symreject.models.spaces import Line, Move, Question, Space

TWO_CLASSES = (1, -1)


class NormalPair(Space):
    """Two normal laws of a vector. The logarithm of their ratio is a quadratic."""

    laws: tuple[MultiNormal, ...]

    def __init__(self, laws: Sequence[Any], point: sp.Tuple, context: Context, z: sp.Symbol) -> None:
        super().__init__(laws, point, context)
        self.z = z

    @cached_property
    def score(self) -> sp.Expr:
        """The logarithm of the likelihood ratio."""
        first, second = self.laws
        terms = sp.Poly(first.exponent(self.point) - second.exponent(self.point), *self.point).terms()
        polynomial = sp.Add(*(sp.factor(c) * sp.Mul(*map(sp.Pow, self.point, powers)) for powers, c in terms))
        return polynomial + sp.log(sp.factor(second.covariance.det() / first.covariance.det())) / 2

    @cached_property
    def distance(self) -> Any:
        """The Mahalanobis distance between the means, if the covariance is common and they may differ; else None."""
        first, second = self.laws
        gap = second.mean - first.mean
        if first.covariance != second.covariance or gap.is_zero_matrix:
            return None
        distance = sp.sqrt(sp.factor((gap.T * first.precision * gap)[0]))
        return distance.replace(sp.Abs, lambda z: z if self.context.proves(relation(z, ">")) else sp.Abs(z))

    @cached_property
    def _score_laws(self) -> list[NamedLaw]:
        return [normal(0, 1), normal(self.distance, 1)]

    @cached_property
    def line(self) -> Line:
        """The laws of the discriminant score, scaled to N(0, 1) and N(distance, 1)."""
        return Line(self._score_laws, self.z, self.context)

    def projection(self, whole: sp.Expr, contests: Sequence[Contest] = ()) -> Projection:
        """The rule that rewrites `whole` for the score."""
        score = sp.expand((self.distance**2 / 2 - self.score) / self.distance)
        events = tuple((contest.comparison, self.projected(contest).comparison) for contest in contests)
        return Projection(
            whole, tuple(self.point), score, self.z, tuple(zip(self.laws, self._score_laws, strict=True)), events
        )

    def projected(self, contest: Contest) -> Contest:
        """The same contest about the score."""
        (first, second), (threshold, odds) = self.line.densities, contest.level[:2]
        posterior = odds * first / (odds * first + second)
        return contest._replace(
            comparison=relation(posterior, contest.sign, threshold), scale=threshold * (1 - posterior)
        )

    def moves(self, question: Question) -> list[Move]:
        first = self.definition(question)
        if not all(map(_is_on_the_posterior, question.contests)) or not first.args:
            return []
        if self.distance is None:
            return self.region(first, question)
        rule = self.projection(first, question.contests)
        known = {old: new for pair in rule.events for old, new in (pair, [side.negated for side in pair])}
        terms = tuple(term._replace(event=substitute(term.event, known)) for term in question.terms)
        on_line = Question(terms, tuple(map(self.projected, question.contests)), question.assumptions)
        return [Move(rule.rewritten, rule, "projecting on the discriminant direction"), *self.line.moves(on_line)]

    def region(self, event: sp.Basic, question: Question) -> list[Move]:
        if not all(map(_is_on_the_posterior, question.contests)):
            return []
        constant, form = self.score.as_independent(*self.point, as_Add=True)

        def solved(contest: Contest) -> sp.Basic:
            if contest.level.threshold in (0, 1):
                return sp.S(contest.level.threshold == 0)
            return relation(form, contest.sign, contest.level.log - constant)

        rule = ByMargins(event, tuple(self.point), tuple((c.comparison, solved(c)) for c in question.contests))
        return [Move(rule.rewritten, rule, "taking logarithms")]


def _is_on_the_posterior(contest: Contest) -> bool:
    return contest.weights == TWO_CLASSES and contest.level.odds is not None
