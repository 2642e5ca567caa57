"""Inequalities between sums or expectations that are often the one step that a proof lacks."""

from collections.abc import Iterable, Iterator
from itertools import combinations, permutations, product

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.averages import CauchySchwarz, Pointwise, average
from symreject.checker.core.context import Context
from symreject.checker.core.inequalities import Together
from symreject.checker.core.rule import Rule
from symreject.checker.families import INDEX, Family, mass_of, varies
from symreject.formula.indexed import as_always, entries
from symreject.formula.nodes import Indicator
from symreject.formula.trees import build, relation, substitute

_MOST_VECTORS, _MOST_GRAMS = 6, 14


def _lemma(like: sp.Expr, term: sp.Expr) -> Pointwise:
    return Pointwise(like, (sp.S.One,), (term,), ">=")


def _below_tangent(weight: sp.Expr, u: sp.Expr) -> sp.Expr:
    return weight * (u - 1 - sp.log(u, evaluate=False))


def lemmas(like: sp.Expr, family: Family, goal: Relational) -> Iterator[Pointwise]:
    """Tangents of log and exp, bounds by absolute values, and one term against the whole sum."""
    logs: dict[sp.Expr, list[sp.Expr]] = {}
    for node, term in family.items():
        for call in (factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.log)):
            weight, (z,) = term / call, call.args
            logs.setdefault(weight, []).append(z)
            mass = mass_of(like) if weight == 1 else average(like, weight)
            for centre in (average(like, weight * z) / mass, sp.exp(node / mass)):
                yield from (_lemma(like, _below_tangent(weight, u)) for u in (z / centre, centre / z))
            yield _lemma(like, _below_tangent(weight, 1 / (z * mass_of(like))))
        if isinstance(term, sp.exp):
            shifted = term.args[0] - average(like, term.args[0]) / mass_of(like)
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
            others = build(sp.Piecewise, (sp.S.Zero, relation(INDEX, "==", place)), (sp.S.One, sp.true))
            yield from (_lemma(like, term * others) for term in family.values())


def _constraints(like: sp.Expr, context: Context) -> Iterator[Relational]:
    """What is assumed at every index or outcome."""
    for hypothesis in context.hypotheses:
        node = as_always(hypothesis)
        if node is not None and len(node.indices) == isinstance(like, sp.Sum):
            hypothesis = substitute(node.parts[1], dict.fromkeys(node.indices, INDEX))
        if isinstance(hypothesis, Relational) and varies(like, hypothesis):
            yield hypothesis


def _slacks(comparisons: Iterable[Relational]) -> list[sp.Expr]:
    return list(dict.fromkeys(c.gts - c.lts for c in comparisons if c.rel_op not in ("==", "!=")))[:_MOST_VECTORS]


def between_bounds(like: sp.Expr, context: Context) -> Iterator[Rule]:
    """The product of the distances to two bounds, as in (X - a)(b - X) >= 0."""
    return (_lemma(like, a * b) for a, b in combinations(_slacks(_constraints(like, context)), 2))


def associations(like: sp.Expr, family: Family) -> Iterator[Rule]:
    """(X - m)(g(X) - g(m)) has one sign if g is monotone, and with m the mean its average is a covariance."""
    terms = list(family.values())
    for x, g in permutations(terms, 2):
        if (x.is_Symbol or isinstance(x, sp.Indexed)) and x * g in terms and g.has(x) and mass_of(like) is not sp.oo:
            mean = average(like, x) / mass_of(like)
            yield from (_lemma(like, turn * (x - mean) * (g - substitute(g, {x: mean}))) for turn in (1, -1))


def with_constraints(like: sp.Expr, family: Family, context: Context) -> Iterator[Rule]:
    """All at once: each bound on and off each event, and each assumed equation. This gives bounds on tails."""
    terms, stated = {sp.S.One, *family.values()}, list(_constraints(like, context))
    events = [f for term in family.values() for f in sp.Mul.make_args(term) if isinstance(f, Indicator)]
    found: list[Rule] = []
    for event in list(dict.fromkeys(e for e in events if isinstance(e.args[0], Relational)))[:2]:
        own = _slacks(event.args)
        found += [_lemma(like, slack * side) for slack in own for side in (event, event - 1)]
        found += [_lemma(like, slack * side) for slack in _slacks(stated) for side in (event, 1 - event)]
        found += [CauchySchwarz(like, sp.S.One, (sp.S.One, x, event)) for x in _sorted(terms - {1}) if x**2 in terms]
    for zero, factor in product([s.lhs - s.rhs for s in stated if s.rel_op == "=="], _sorted(terms)):
        pieces = (sp.Mul.make_args(piece) for piece in sp.Add.make_args(sp.expand_mul(zero * factor)))
        if terms >= {sp.Mul(*(f for f in piece if varies(like, f))) for piece in pieces}:
            found.append(Pointwise(like, (sp.S.One,), (zero * factor,), "=="))
    if found:
        yield Together(tuple(found))


def _sorted(terms: Iterable[sp.Expr]) -> list[sp.Expr]:
    return sorted(terms, key=lambda term: (sp.count_ops(term), sp.default_sort_key(term)))


def _half(quotient: sp.Expr) -> sp.Expr | None:
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(quotient) if factor != 1]
    if all(base is sp.E or (power / 2).is_Integer for base, power in powers):
        return sp.Mul(*(base ** (power / 2) for base, power in powers))
    return None


def grams(like: sp.Expr, family: Family) -> Iterator[Rule]:
    """Sets of functions whose weighted products are all, or nearly all, among the terms."""
    terms = {*family.values(), *[sp.S.One] * (mass_of(like) is not sp.oo)}
    ranked: list[tuple[int, sp.Expr, tuple, set]] = []
    for weight in _sorted(terms):
        halves = [half for term in _sorted(terms) if (half := _half(term / weight)) is not None]
        halves += [build(sp.Abs, h) for h in halves if weight * sp.Abs(h) in terms and sp.Abs(h) != h]
        for vectors in (v for size in (2, 3) for v in combinations(halves[:_MOST_VECTORS], size)):
            used = {weight * u * v for u in vectors for v in vectors}
            if len(used - terms) < len(vectors) - 1 and not any(used == other for *_, other in ranked):
                ranked.append((len(terms - used) + len(used - terms), weight, vectors, used))
    ranked.sort(key=lambda entry: entry[0])
    return (CauchySchwarz(like, weight, vectors) for _, weight, vectors, _ in ranked[:_MOST_GRAMS])
