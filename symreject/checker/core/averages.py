"""Inequalities that hold for every sum and expectation."""

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.matrices import is_semidefinite
from symreject.checker.core.moments import draw
from symreject.checker.core.ranges import Range, opened
from symreject.checker.core.rule import Rule, Unproved
from symreject.formula.expectation import Expectation, random_variables
from symreject.formula.trees import all_of, any_of, build, relation, substitute

if TYPE_CHECKING:
    from symreject.checker.core.context import Context


def average(like: sp.Expr, term: sp.Expr) -> sp.Expr:
    """The sum over the same ranges as `like`, or the expectation under the same law."""
    return build(like.func, term, *like.args[1:])


def _at_one_point(like: sp.Expr, context: "Context", terms: sp.Tuple, steady: sp.Tuple) -> tuple[sp.Tuple, "Context"]:
    """The terms at an arbitrary index or outcome, and what is known there. The `steady` values do not vary."""
    context.require_defined(steady)
    if type(like) is Expectation and not random_variables(steady):
        outcome = draw(context, terms, steady)
        return outcome.of(terms), outcome.context
    if not isinstance(like, sp.Sum) or len(like.limits) > 1:
        raise Unproved("neither a single sum nor an expectation")
    context.require_defined(average(like, sp.S.One))
    _, span = opened(like, context, terms, steady)
    terms = substitute(terms, {like.variables[0]: span.k})
    return terms, span.inside(context, terms)


@dataclass(frozen=True)
class Pointwise(Rule):
    """If Σ coefficient × term compares with 0 at each index or outcome, so does Σ coefficient × average of the term."""

    name = "comparison term by term"
    like: sp.Expr
    coefficients: tuple[sp.Expr, ...]
    terms: tuple[sp.Expr, ...]
    sign: str

    def conclude(self, context: "Context") -> sp.Basic:
        if self.sign not in ("==", ">=", ">") or len(self.terms) != len(self.coefficients):
            raise Unproved("not a comparison that survives averaging")
        terms, inside = _at_one_point(self.like, context, sp.Tuple(*self.terms), sp.Tuple(*self.coefficients))
        inside.require_defined(terms)
        # Unevaluated, so that the prover meets the calls as they were proposed.
        parts = (sp.Mul(c, term, evaluate=False) for c, term in zip(self.coefficients, terms, strict=True))
        inside.require(relation(sp.Add(*parts, evaluate=False), self.sign))
        averages = [average(self.like, term) for term in self.terms]
        context.require_value(*averages)
        total = sp.Add(*map(sp.Mul, self.coefficients, averages))
        if self.sign == ">" and isinstance(self.like, sp.Sum):
            return all_of(relation(total, ">="), any_of(Range(*self.like.limits[0]).is_empty, relation(total, ">")))
        return relation(total, self.sign)


@dataclass(frozen=True)
class EqualProducts(Rule):
    """Finite products over one range are equal if their terms are."""

    name = "comparison term by term"
    left: tuple[sp.Product, ...]
    right: tuple[sp.Product, ...]

    def conclude(self, context: "Context") -> sp.Basic:
        claim = relation(sp.Mul(*self.left), "==", sp.Mul(*self.right))
        context.require_value(claim)
        terms, spans = zip(*(opened(node, context, claim) for node in (*self.left, *self.right)), strict=True)
        if (
            len(set(spans)) > 1
            or spans[0].is_endless
            or {type(node) for node in self.left + self.right} != {sp.Product}
        ):
            raise Unproved("not products over one finite range")
        inside = spans[0].inside(context, *terms)
        inside.require_defined(*terms)
        inside.require(relation(sp.Mul(*terms[: len(self.left)]), "==", sp.Mul(*terms[len(self.left) :])))
        return claim


@dataclass(frozen=True)
class CauchySchwarz(Rule):
    """The inner products of up to three functions, or of matrices, form a positive semidefinite matrix."""

    name = "the Cauchy-Schwarz inequality"
    # None for matrices, whose inner product is tr(Uᵀ weight V).
    like: sp.Expr | None
    weight: sp.Expr
    vectors: tuple[sp.Expr, ...]

    def conclude(self, context: "Context") -> sp.Basic:
        like, weight = self.like, self.weight
        if like is None:
            context.require_defined(weight, *self.vectors)
            if not is_semidefinite(weight, context):
                raise Unproved("the weight may not be positive semidefinite")
            gram = [[sp.Trace(sp.MatMul(sp.Transpose(u), weight, v)) for v in self.vectors] for u in self.vectors]
        else:
            terms, inside = _at_one_point(like, context, sp.Tuple(weight, *self.vectors), sp.Tuple())
            inside.require_defined(terms)
            inside.require(relation(terms[0], ">="))
            gram = [[average(like, weight * u * v) for v in self.vectors] for u in self.vectors]
        context.require_value(*(entry for row in gram for entry in row))
        minors = []
        for rows in (rows for size in (1, 2, 3) for rows in combinations(range(len(gram)), size)):
            minors.append(_determinant([[gram[i][j] for j in rows] for i in rows]))
        return all_of(*(relation(minor, ">=") for minor in minors))


def _determinant(rows: list[list[sp.Expr]]) -> sp.Expr:
    if len(rows) == 1:
        return rows[0][0]
    minors = ([row[:j] + row[j + 1 :] for row in rows[1:]] for j in range(len(rows)))
    return sp.Add(*((-1) ** j * rows[0][j] * _determinant(minor) for j, minor in enumerate(minors)))
