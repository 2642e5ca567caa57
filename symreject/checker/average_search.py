"""Proposing comparisons term by term, Cauchy-Schwarz inequalities and induction, for goals with sums or moments."""

from collections.abc import Iterator
from itertools import combinations, product

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.average_lemmas import associations, between_bounds, grams, lemmas, with_constraints
from symreject.checker.core.averages import EqualProducts, Pointwise
from symreject.checker.core.context import Context
from symreject.checker.core.independence import Grouping, Uncorrelated
from symreject.checker.core.inequalities import Lemma, Logarithms, Together
from symreject.checker.core.rule import Rule, Unproved
from symreject.checker.core.script import Comparison
from symreject.checker.core.summation import Induction
from symreject.checker.families import Family, families, mass_of, outermost, varies
from symreject.formula.expectation import Independent, Moment, random_variables
from symreject.formula.indexed import Always
from symreject.formula.pieces import BRANCHING, exclusive_branches
from symreject.formula.trees import all_of, build, relation, scope_of, substitute, subterms

_MOST_DEPTH, _LATEST_START = 2, 12


def _linearised(gap: sp.Expr, like: sp.Expr, family: Family, context: Context) -> Iterator[dict[sp.Expr, sp.Expr]]:
    """Coefficients by term, of functions whose average is the gap: its tangent in the averages, and a secant."""
    slots = {node: sp.Dummy(real=True) for node in family}
    plain, back = gap.xreplace(slots), {slot: node for node, slot in slots.items()}
    tangent = {node: plain.diff(slot) for node, slot in slots.items()}
    if plain.has(*BRANCHING) and any(slope.has(sp.Derivative, sp.DiracDelta, sp.Subs) for slope in tangent.values()):
        return
    candidates = [tangent]
    if plain.is_polynomial(*back) and any(slope.has(*back) for slope in tangent.values()):
        # By Euler's theorem on homogeneous functions, these leave no rest but the constant term.
        parts = [(sp.Poly(term, *back).total_degree(), term) for term in sp.Add.make_args(sp.expand_mul(plain))]
        evened = sp.Add(*(term / degree for degree, term in parts if degree))
        candidates.append({node: evened.diff(slot) for node, slot in slots.items()})
    for candidate in candidates:
        slopes = {node: slope.xreplace(back) for node, slope in candidate.items()}
        rest = context.simplified(gap - sp.Add(*(slope * node for node, slope in slopes.items())))
        found = {family[node]: slope for node, slope in slopes.items() if slope != 0}
        if rest != 0 and mass_of(like) is not sp.oo:
            found[sp.S.One] = context.simplified(rest / mass_of(like))
        if found and not any(varies(like, c) for c in found.values()):
            yield found


def _gaps(goal: Relational, context: Context) -> Iterator[sp.Expr]:
    """The gap, and the same with assumed equations between averages added or subtracted."""
    gap = goal.lhs - goal.rhs if goal.rel_op in ("==", "!=", ">", ">=") else goal.rhs - goal.lhs
    equations = [h for h in context.hypotheses if isinstance(h, sp.Eq) and not h.has(Always) and families(h)]
    zeros = [h.lhs - h.rhs for h in equations if not any(side.is_Matrix for side in h.args)][:2]
    if zeros:
        yield context.simplified(gap)
    for weights in product((0, 1, -1), repeat=len(zeros)):
        yield gap + sp.Add(*map(sp.Mul, weights, zeros))
    divides = any(node.is_Pow and node.exp.is_negative and families(node) for node in subterms(gap))
    if divides and isinstance(clause := context.algebra.clause(relation(gap, ">=")), Comparison):
        yield clause.value.expression()


def _restated(goal: Relational, context: Context) -> Iterator[Rule]:
    """The goal without an absolute value or a maximum of averages, or without their exponential."""
    outer = subterms(goal, closed=lambda node: bool(scope_of(node)) or isinstance(node, Moment))
    node = next((n for n in outer if isinstance(n, (sp.exp, *BRANCHING)) and families(n)), None)
    if isinstance(node, sp.Abs | sp.Max | sp.Min):
        cases = (build(sp.Implies, when, substitute(goal, {node: value})) for value, when in exclusive_branches(node))
        yield Lemma(all_of(*cases))
    elif isinstance(node, sp.exp) and all(context.algebra.decides(relation(side, ">")) for side in goal.args):
        logs = (context.simplified(sp.log(side, evaluate=False)) for side in goal.args)
        yield Logarithms((goal.args,), relation(next(logs), goal.rel_op, next(logs)))


def _by_independence(context: Context) -> Iterator[Rule]:
    """For assumptions about formulas, as in Independent(X, Y - X), which the normal form does not use."""
    stated = (h for h in context.hypotheses if isinstance(h, Independent))
    pairs = (pair for h in stated for pair in combinations(h.args, 2) if any(random_variables(z) != [z] for z in pair))
    if rules := tuple(Uncorrelated(*pair) for pair in pairs):
        yield Together(rules)


def _equal_products(goal: Relational) -> Iterator[Rule]:
    sides = [[f for f in sp.Mul.make_args(side) if isinstance(f, sp.Product)] for side in goal.args]
    if all(sides):
        yield EqualProducts(*map(tuple, sides))


def _inductions(goal: sp.Basic, context: Context) -> Iterator[Rule]:
    growing = [node.limits[-1] for node in outermost(goal, (sp.Sum, sp.Product))]
    growing += [node.exp for node in subterms(goal) if node.is_Pow]
    growing += [node for node in subterms(goal) if isinstance(node, sp.factorial | sp.binomial | sp.exp | sp.harmonic)]
    for n in sorted({s for node in growing for s in node.free_symbols if type(s) is sp.Symbol}, key=str):
        if n.is_integer or relation(build(sp.floor, n), "==", n) in context.hypotheses:
            starts = [s for s in range(_LATEST_START) if context.algebra.decides(relation(n, ">=", s))]
            if starts:
                yield Induction(goal, n, sp.Integer(starts[-1]))


def _for_comparison(goal: Relational, context: Context) -> Iterator[Rule]:
    sign = {"<": ">", "<=": ">=", "!=": ">"}.get(goal.rel_op, goal.rel_op)
    linked = [h for h in context.hypotheses if not h.has(Always)]
    for like, own in families(goal).items():
        family = own | families(*linked).get(like, {})
        if sign != "==":
            yield from grams(like, own)
        for found in (found for gap in _gaps(goal, context) for found in _linearised(gap, like, family, context)):
            for attempt in dict.fromkeys((sign, sign.replace(">=", ">").replace(">", ">="))):
                yield Pointwise(like, tuple(found.values()), tuple(found), attempt)
            if sign != "==" and sp.S.One in found and len(found) > 1:
                del found[sp.S.One]
                yield Pointwise(like, tuple(found.values()), tuple(found), ">=")
        if sign != "==":
            yield from (rule for rule in lemmas(like, own, goal) if not sp.Tuple(*rule.terms).has(sp.oo, sp.nan))
            yield from between_bounds(like, context)
            yield from grams(like, family) if family != own else ()
        if len(context.session.goals) == 1:
            yield from associations(like, own) if sign != "==" else ()
            yield from with_constraints(like, family, context)


def propose(context: Context, goal: sp.Basic) -> Iterator[Rule]:
    """Rules that may establish a goal with sums or expectations, or one about all whole numbers."""
    if isinstance(goal, Independent):
        yield Grouping(goal)
    if not isinstance(goal, Relational) or any(side.is_Matrix for side in goal.args) or goal.has(Always):
        return
    if len(context.session.goals) <= _MOST_DEPTH:
        try:
            yield from _for_comparison(goal, context)
        except Unproved:
            return
        yield from _equal_products(goal) if goal.rel_op == "==" else ()
    if len(context.session.goals) == 1:
        yield from _by_independence(context)
        yield from _restated(goal, context)
        yield from _inductions(goal, context)
