"""Estimates from the definitions alone, to cross-check what a model derives."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import sympy as sp
from flint import ctx

from symreject.derivation.estimators import Estimate, Estimator
from symreject.formula.abstract import instantiate
from symreject.formula.balls import Evaluator
from symreject.formula.trees import comparisons, relation, substitute, transform
from symreject.laws.abstract import AbstractLaw
from symreject.laws.events import IntegralWhere, Slope, SpaceWhere, holds_at
from symreject.laws.law import Law
from symreject.laws.named import normal
from symreject.laws.numbers import as_float
from symreject.models.spaces import Question, Space

SAMPLE_SIZE = 20_000
# Doubles that agree this closely count as tied, as they must along a flat stretch of the posterior.
_TIE = 1e-13
# The shell around a threshold reaches this far on the logit scale.
_SHELL = 0.1
_FEWEST_IN_SHELL = 30

Point = dict[sp.Symbol, sp.Expr]


class Simulation:
    """Draws from the classes of a space. An abstract law is played by a normal one, each of a different spread."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.laws: list[Law] = [
            normal(j, sp.Rational(2 + j, 2)) if isinstance(law, AbstractLaw) else law
            for j, law in enumerate(space.laws)
        ]

    def instance(self, expr: sp.Basic) -> sp.Basic:
        """The formula for the concrete laws."""
        played = {
            old.name: new.pdf
            for old, new in zip(self.space.laws, self.laws, strict=True)
            if isinstance(old, AbstractLaw)
        }

        def on_the_line(node: sp.Basic) -> sp.Basic:
            return IntegralWhere(*node.args, -sp.oo, sp.oo) if isinstance(node, SpaceWhere) else node

        return transform(instantiate(expr, played), on_the_line) if played else expr

    def draws(self, index: int, point: Point, rng: Any, size: int) -> Any:
        return self.laws[index].subs(point).sample(rng, size)

    def values(self, expr: sp.Expr, point: Point, draws: Any) -> Any:
        """A formula in the observation, at each draw."""
        import numpy as np

        expr, coordinates = self.instance(expr), self.space.coordinates
        if self.laws[0].discrete:
            outcomes, which = np.unique(draws, return_inverse=True)
            exact = (substitute(expr, {**point, coordinates[0]: sp.Rational(str(k))}) for k in outcomes)
            return np.array([*map(as_float, exact)])[which]
        program = _program(expr, (*coordinates, *point))
        (found,) = program(*draws.reshape(len(draws), -1).T, *map(as_float, point.values()))
        return np.broadcast_to(found, len(draws))

    def hits(self, event: sp.Basic, point: Point, draws: Any) -> Any:
        """At which draws the event holds; None if doubles cannot tell."""
        import numpy as np

        if self.laws[0].discrete:
            (outcomes, which), there = np.unique(draws, return_inverse=True), substitute(event, point)
            return np.array([holds_at(there, self.space.point, sp.Rational(str(k))) for k in outcomes])[which]
        gaps = {}
        for part in dict.fromkeys(comparisons(event)):
            left, right = (self.values(side, point, draws) for side in part.args)
            gaps[part] = np.where(np.abs(left - right) <= _TIE * np.abs(right), 0, left - right)
        if not all(np.isfinite(gap).all() for gap in gaps.values()):
            return None
        slots = sp.symbols(f"gap:{len(gaps)}", real=True)
        plain = substitute(event, {part: relation(slot, part.rel_op) for part, slot in zip(gaps, slots, strict=True)})
        return np.broadcast_to(_program(plain, slots)(*gaps.values())[0], len(draws))

    def total(self, question: Question, point: Point, rng: Any, size: int) -> Estimate | None:
        """The sum of the question's terms, from `size` draws of each class."""
        value, variance = 0.0, 0.0
        for index in dict.fromkeys(term.law for term in question.terms):
            draws = self.draws(index, point, rng, size)
            terms = [term for term in question.terms if term.law == index]
            weights = [as_float(substitute(term.weight, point)) for term in terms]
            hits = [self.hits(term.event, point, draws) for term in terms]
            if any(hit is None for hit in hits):
                return None
            scores: Any = sum(weight * hit for weight, hit in zip(weights, hits, strict=True))
            value += scores.mean()
            # An event that no draw met may still have a probability of a few in `size`.
            variance += scores.var() / size + (sum(map(abs, weights)) / size) ** 2
        return Estimate(float(value), float(variance**0.5))

    def monte_carlo(self, estimate: Callable[[Point, Any, int], Estimate | None]) -> Estimator:
        return Estimator(
            "monte-carlo", lambda point, rng, effort: estimate(point, rng, SAMPLE_SIZE * effort), self.instance
        )

    def of_total(self, question: Question) -> Estimator:
        return self.monte_carlo(lambda point, rng, size: self.total(question, point, rng, size))

    def _scores(self, score: sp.Expr, point: Point, rng: Any, size: int) -> Sequence[Any]:
        return [self.values(score, point, self.draws(index, point, rng, size)) for index in (0, 1)]

    def of_slope(self, slope: Slope, posterior: sp.Expr) -> list[Estimator]:
        """A central difference of the two rates as integrals, and the ratio of the draws in a thin shell."""

        def difference(point: Point, rng: Any, effort: int) -> Estimate:
            with ctx.workprec(72):
                ball = Evaluator({}, rigorous=False).ball(substitute(self.instance(slope), point))
            return Estimate(float(ball.mid()), float(ball.rad()) + 1e-9 * abs(float(ball.mid())))

        def shell(point: Point, rng: Any, size: int) -> Estimate | None:
            from scipy.special import logit

            centre = logit(as_float(substitute(slope.point, point)))
            counts = [int((abs(logit(p) - centre) < _SHELL).sum()) for p in self._scores(posterior, point, rng, size)]
            if min(counts) < _FEWEST_IN_SHELL:
                return None
            ratio = counts[0] / counts[1]
            return Estimate(ratio, ratio * ((1 / counts[0] + 1 / counts[1]) ** 0.5 + _SHELL / 5))

        return [Estimator("finite-difference", difference, self.instance, examples=4), self.monte_carlo(shell)]

    def of_roc(self, score: sp.Expr, rate: sp.Expr, order: int) -> Estimator:
        """The height or the area of the empirical curve of the score, with ties broken at random, in 20 batches."""

        def empirical(point: Point, rng: Any, size: int) -> Estimate | None:
            import numpy as np

            scores, a = np.array(self._scores(score, point, rng, size)), as_float(substitute(rate, point))
            if not np.isfinite(scores).all():
                return None
            ranks = np.lexsort((rng.random(2 * size), scores.astype(np.float32).ravel())).argsort().reshape(2, size)
            # For each draw of group 1, the share of group 2 that scores above it.
            found = []
            for first, second in zip(*(np.split(group, 20) for group in ranks), strict=True):
                above = 1 - np.searchsorted(np.sort(second), first) / len(second)
                found.append(np.maximum(a - above, 0).mean() if order else (above <= a).mean())
            return Estimate(np.mean(found), np.std(found, ddof=1) / 20**0.5 + (10 if order == 0 else 1) / size)

        return self.monte_carlo(empirical)


@lru_cache(maxsize=256)
def _program(expr: sp.Basic, inputs: tuple[sp.Symbol, ...]) -> Any:
    from symreject.formula.doubles import Program

    return Program([expr], inputs)
