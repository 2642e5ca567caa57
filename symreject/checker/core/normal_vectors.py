"""Rules for events about a point in several dimensions."""

from dataclasses import dataclass

import sympy as sp

from symreject.checker.core.context import Context
from symreject.checker.core.crossings import require_margin
from symreject.checker.core.rule import Rule, Unproved
from symreject.formula.domains import domain
from symreject.formula.meaning import is_statement
from symreject.formula.trees import all_of, comparisons, link, negation, relation, substitute, transform
from symreject.laws.events import IntegralWhere, Roc, SpaceWhere
from symreject.laws.multinormal import MultiNormal
from symreject.laws.named import NamedLaw, normal

Pairs = tuple[tuple[sp.Basic, sp.Basic], ...]


def _with_opposites(pairs: Pairs) -> dict[sp.Basic, sp.Basic]:
    return dict(pairs) | {negation(old): negation(new) for old, new in pairs}


@dataclass(frozen=True)
class ByMargins(Rule):
    """Each comparison p > u in `whole` may be replaced by one of the log-odds, or by its constant truth."""

    name = "monotonicity of the exponential"
    whole: sp.Basic
    point: tuple[sp.Symbol, ...]
    replacements: Pairs

    @property
    def rewritten(self) -> sp.Basic:
        known = _with_opposites(self.replacements)
        return transform(self.whole, lambda node: known.get(node, node))

    def conclude(self, context: Context) -> sp.Basic:
        # Inside an integral the point is any point, whatever the hypotheses say of symbols with its names.
        anywhere = {v: sp.Dummy(v.name, real=True) for v in self.point}
        if any(set(node.bound_symbols) != set(self.point) for node in self.whole.atoms(SpaceWhere)):
            raise Unproved("an integral is over another point")
        for old, new in ((substitute(side, anywhere) for side in pair) for pair in self.replacements):
            if new is sp.true or new is sp.false:
                context.require(old if new else negation(old))
            elif new.rel_op == (">=" if "=" in old.rel_op else ">"):
                require_margin(context, old, new.lhs - new.rhs, old.lts * (1 - old.gts))
            else:
                raise Unproved("the comparisons treat a tie differently")
        return link(self.whole, "<=>" if is_statement(self.whole) else "=", self.rewritten)


@dataclass(frozen=True)
class Projection(Rule):
    """A linear `score` of a normal vector is normal, so an event about the score is one about a normal number z.

    `laws` pairs each law of the vector with that of its score, and `events` each comparison with one about z.
    """

    name = "a linear function of a normal vector is normal"
    whole: sp.Expr
    point: tuple[sp.Symbol, ...]
    score: sp.Expr
    z: sp.Symbol
    laws: tuple[tuple[MultiNormal, NamedLaw], ...]
    events: Pairs = ()

    @property
    def rewritten(self) -> sp.Expr:
        events = _with_opposites(self.events)
        bodies = {vector.density(self.point): number.density(self.z) for vector, number in self.laws}

        def project(node: sp.Basic) -> sp.Basic:
            if not isinstance(node, SpaceWhere | Roc):
                return node
            densities, tests = (node.parts, ()) if isinstance(node, Roc) else ([node.body], comparisons(node.event))
            if tuple(node.bound_symbols) != self.point or not ({*densities} <= {*bodies} and {*tests} <= {*events}):
                raise Unproved(f"{node} is not about the score")
            if isinstance(node, Roc):
                return Roc([bodies[part] for part in node.parts], self.z, *node.args[2:])
            return IntegralWhere((bodies[node.body], substitute(node.event, events)), self.z, -sp.oo, sp.oo)

        return transform(self.whole, project)

    def conclude(self, context: Context) -> sp.Basic:
        anywhere = {v: sp.Dummy(v.name, real=True) for v in self.point}
        score = substitute(self.score, anywhere)
        weights = sp.Matrix([self.score.diff(v) for v in self.point])
        fixed = sp.Tuple(*weights, *(part for pair in self.laws for law in pair for part in law.free_symbols))
        if fixed.has(self.z, *self.point) or not self.score.is_polynomial(*self.point) or self.whole.has(self.z):
            raise Unproved("the score is not linear")
        for vector, number in self.laws:
            if type(vector) is not MultiNormal or number != normal(number.location, number.scale):
                raise Unproved("the laws are not normal")
            mean = substitute(self.score, dict(zip(self.point, vector.mean, strict=True)))
            moments = (mean, number.location), ((weights.T * vector.covariance * weights)[0], number.scale**2)
            context.require(
                all_of(*vector.assumptions, *number.assumptions, *(relation(a, "==", b) for a, b in moments))
            )
        for old, new in self.events:
            if old.func is not new.func or new.has(*self.point):
                raise Unproved("the comparisons differ")
            for before, after in zip(old.args, new.args, strict=True):
                context.require(relation(substitute(before, anywhere), "==", substitute(after, {self.z: score})))
        if self.whole.has(Roc):
            # The curve depends on the likelihood ratio alone, which must be the same for the score.
            (one, one_score), (two, two_score) = self.laws
            ratio = substitute(one.density(self.point) / two.density(self.point), anywhere)
            context.require(relation(ratio, "==", one_score.density(score) / two_score.density(score)))
        context.require(all_of(*domain(self.rewritten)))
        return link(self.whole, "=", self.rewritten)
