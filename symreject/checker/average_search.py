"""Proposing comparisons term by term, Cauchy-Schwarz inequalities and induction, for goals with sums or moments."""

from collections.abc import Iterator
from itertools import combinations, islice, product

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.averages import CauchySchwarz, EqualProducts, Pointwise, average
from symreject.checker.core.context import Context
from symreject.checker.core.rule import Rule, Unproved
from symreject.checker.core.summation import Induction
from symreject.formula.expectation import Expectation, Moment, random_variables
from symreject.formula.indexed import Always, as_always, entries, taken_apart
from symreject.formula.trees import build, relation, scope_of, substitute, subterms

_MOST_DEPTH, _MOST_VECTORS, _MOST_GRAMS, _LATEST_START = 2, 6, 14, 12
_INDEX = sp.Dummy("k", integer=True)
# What is averaged, by the node that averages it, for each range or law.
Family = dict[sp.Expr, sp.Expr]


def _outermost(expr: sp.Basic, kinds: tuple[type, ...]) -> list[sp.Expr]:
    if isinstance(expr, kinds):
        return [expr]
    if scope_of(expr) or isinstance(expr, Moment):
        return []
    return list(dict.fromkeys(node for arg in expr.args for node in _outermost(arg, kinds)))


def _families(*statements: sp.Basic) -> dict[sp.Expr, Family]:
    found: dict[sp.Expr, Family] = {}
    for node in _outermost(sp.Tuple(*statements), (sp.Sum, Expectation)):
        if isinstance(node, sp.Sum):
            variable, term, ends = taken_apart(node)
            like, term = build(sp.Sum, _INDEX, (_INDEX, *ends)), substitute(term, {variable: _INDEX})
        else:
            like, term = average(node, sp.S.One), node.args[0]
        found.setdefault(like, {})[node] = term
    return found


def _varies(like: sp.Expr, expr: sp.Expr) -> bool:
    return _INDEX in expr.free_symbols if isinstance(like, sp.Sum) else bool(random_variables(expr))


def _mass(like: sp.Expr) -> sp.Expr:
    return like.limits[0][2] - like.limits[0][1] + 1 if isinstance(like, sp.Sum) else sp.S.One


def _tangent(gap: sp.Expr, like: sp.Expr, family: Family, context: Context) -> dict[sp.Expr, sp.Expr] | None:
    """Coefficients by term, of the function whose average is the gap and that is tangent to it in the averages."""
    slots = {node: sp.Dummy(real=True) for node in family}
    plain, back = gap.xreplace(slots), {slot: node for node, slot in slots.items()}
    slopes = {node: plain.diff(slot).xreplace(back) for node, slot in slots.items()}
    if any(slope.has(sp.Derivative, sp.DiracDelta, sp.Subs) for slope in slopes.values()):
        return None
    rest = context.simplified(gap - sp.Add(*(slope * node for node, slope in slopes.items())))
    found = {family[node]: slope for node, slope in slopes.items() if slope != 0}
    if rest != 0 and _mass(like) is not sp.oo:
        found[sp.S.One] = context.simplified(rest / _mass(like))
    return found


def _gaps(goal: Relational, context: Context) -> Iterator[sp.Expr]:
    """The gap, and the same with assumed equations between averages added or subtracted."""
    gap = goal.lhs - goal.rhs if goal.rel_op in ("==", "!=", ">", ">=") else goal.rhs - goal.lhs
    equations = [h for h in context.hypotheses if isinstance(h, sp.Eq) and not h.has(Always) and _families(h)]
    zeros = [h.lhs - h.rhs for h in equations if not any(side.is_Matrix for side in h.args)][:2]
    if zeros:
        yield context.simplified(gap)
    for weights in product((0, 1, -1), repeat=len(zeros)):
        yield gap + sp.Add(*map(sp.Mul, weights, zeros))


def _lemma(like: sp.Expr, term: sp.Expr) -> Rule:
    return Pointwise(like, (sp.S.One,), (term,), ">=")


def _below_tangent(weight: sp.Expr, u: sp.Expr) -> sp.Expr:
    return weight * (u - 1 - sp.log(u, evaluate=False))


def _lemmas(like: sp.Expr, family: Family, goal: Relational) -> Iterator[Rule]:
    """Tangents of log and exp, bounds by absolute values, and one term against the whole sum."""
    logs: dict[sp.Expr, list[sp.Expr]] = {}
    for node, term in family.items():
        for call in (factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.log)):
            weight, (z,) = term / call, call.args
            logs.setdefault(weight, []).append(z)
            mass = _mass(like) if weight == 1 else average(like, weight)
            for centre in (average(like, weight * z) / mass, sp.exp(node / mass)):
                yield from (_lemma(like, _below_tangent(weight, u)) for u in (z / centre, centre / z))
            yield _lemma(like, _below_tangent(weight, 1 / (z * _mass(like))))
        if isinstance(term, sp.exp):
            shifted = term.args[0] - average(like, term.args[0]) / _mass(like)
            yield _lemma(like, sp.exp(shifted, evaluate=False) - 1 - shifted)
    for weight, arguments in logs.items():
        for a, b in combinations(arguments, 2):
            yield from (_lemma(like, _below_tangent(weight, u)) for u in (a / b, b / a))
            if weight in (a, b):
                ratio = a * b / weight**2
                yield _lemma(
                    like, _below_tangent(weight, ratio * average(like, weight) / average(like, weight * ratio))
                )
    if isinstance(like, sp.Sum):
        for place in dict.fromkeys(subscript for entry in entries(goal) for subscript in entry.indices):
            others = build(sp.Piecewise, (sp.S.Zero, relation(_INDEX, "==", place)), (sp.S.One, sp.true))
            yield from (_lemma(like, term * others) for term in family.values())


def _between_bounds(like: sp.Expr, context: Context) -> Iterator[Rule]:
    """The product of the distances to two bounds, as in (X - a)(b - X) >= 0."""
    bounds = []
    for hypothesis in context.hypotheses:
        node = as_always(hypothesis)
        if node is not None and len(node.indices) == isinstance(like, sp.Sum):
            hypothesis = substitute(node.parts[1], dict.fromkeys(node.indices, _INDEX))
        if isinstance(hypothesis, Relational) and hypothesis.rel_op not in ("==", "!=") and _varies(like, hypothesis):
            bounds.append(hypothesis.gts - hypothesis.lts)
    return (_lemma(like, a * b) for a, b in combinations(list(dict.fromkeys(bounds))[:_MOST_VECTORS], 2))


def _half(quotient: sp.Expr) -> sp.Expr | None:
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(quotient) if factor != 1]
    if all(base is sp.E or (power / 2).is_Integer for base, power in powers):
        return sp.Mul(*(base ** (power / 2) for base, power in powers))
    return None


def _grams(like: sp.Expr, family: Family) -> Iterator[Rule]:
    """Sets of functions whose weighted products are all, or nearly all, among the terms."""
    terms = {*family.values(), *[sp.S.One] * (_mass(like) is not sp.oo)}
    ranked: list[tuple[int, sp.Expr, tuple, set]] = []
    for weight in sorted(terms, key=sp.default_sort_key):
        halves = [half for term in sorted(terms, key=sp.default_sort_key) if (half := _half(term / weight)) is not None]
        halves += [build(sp.Abs, h) for h in halves if weight * sp.Abs(h) in terms and sp.Abs(h) != h]
        for vectors in (v for size in (2, 3) for v in combinations(halves[:_MOST_VECTORS], size)):
            used = {weight * u * v for u in vectors for v in vectors}
            if len(used - terms) < len(vectors) - 1 and not any(used == other for *_, other in ranked):
                ranked.append((len(terms - used) + len(used - terms), weight, vectors, used))
    ranked.sort(key=lambda entry: entry[0])
    return (CauchySchwarz(like, weight, vectors) for _, weight, vectors, _ in ranked[:_MOST_GRAMS])


def _matrix_grams(goal: sp.Basic) -> Iterator[Rule]:
    """The ends of the traced products as vectors, with the identity or a middle factor as the weight."""
    words = [t.arg.args if t.arg.is_MatMul else (t.arg,) for t in _outermost(goal, (sp.Trace,))]
    words += [tuple(factor.T for factor in reversed(word)) for word in words]
    tails = sorted({word[i:] for word in words for i in range(len(word))}, key=lambda w: (len(w), str(w)))
    middles = {word[len(word) // 2] for word in words if len(word) % 2 and word[len(word) // 2].is_square}
    for shape in dict.fromkeys((tail[0].rows, tail[-1].cols) for tail in tails):
        vectors = [sp.MatMul(*t) if len(t) > 1 else t[0] for t in tails if (t[0].rows, t[-1].cols) == shape]
        for weight in (sp.Identity(shape[0]), *sorted((m for m in middles if m.rows == shape[0]), key=str)):
            chosen = (c for size in (2, 3) for c in combinations(vectors[:_MOST_VECTORS], size))
            yield from (CauchySchwarz(None, weight, c) for c in islice(chosen, _MOST_GRAMS) if shape[0] != 1)


def _equal_products(goal: Relational) -> Iterator[Rule]:
    sides = [[f for f in sp.Mul.make_args(side) if isinstance(f, sp.Product)] for side in goal.args]
    if all(sides):
        yield EqualProducts(*map(tuple, sides))


def _inductions(goal: sp.Basic, context: Context) -> Iterator[Rule]:
    growing = [node.limits[-1] for node in _outermost(goal, (sp.Sum, sp.Product))]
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
    for like, own in _families(goal).items():
        family = own | _families(*linked).get(like, {})
        if sign != "==":
            yield from _grams(like, own)
        for gap in _gaps(goal, context):
            found = _tangent(gap, like, family, context)
            if found and not any(_varies(like, c) for c in found.values()):
                for attempt in dict.fromkeys((sign, sign.replace(">=", ">").replace(">", ">="))):
                    yield Pointwise(like, tuple(found.values()), tuple(found), attempt)
                if sign != "==" and sp.S.One in found and len(found) > 1:
                    del found[sp.S.One]
                    yield Pointwise(like, tuple(found.values()), tuple(found), ">=")
        if sign != "==":
            yield from (rule for rule in _lemmas(like, own, goal) if not sp.Tuple(*rule.terms).has(sp.oo, sp.nan))  # type: ignore[attr-defined]
            yield from _between_bounds(like, context)
            yield from _grams(like, family) if family != own else ()


def propose(context: Context, goal: sp.Basic) -> Iterator[Rule]:
    """Rules that may establish a goal with sums, expectations or traces, or one about all whole numbers."""
    if not isinstance(goal, Relational) or any(side.is_Matrix for side in goal.args) or goal.has(Always):
        return
    if len(context.session.goals) <= _MOST_DEPTH:
        try:
            yield from _for_comparison(goal, context)
        except Unproved:
            return
        if goal.rel_op != "==":
            yield from _matrix_grams(goal)
        else:
            yield from _equal_products(goal)
    if len(context.session.goals) == 1:
        yield from _inductions(goal, context)
