"""Expectations of products of influence functions."""

from collections.abc import Sequence
from itertools import product

import sympy as sp

from symreject.checker.core.functional.motion import Calculus, Point
from symreject.checker.core.functional.terms import monomials, numbered, unfolded
from symreject.checker.core.rule import Unproved
from symreject.formula.expectation import Expectation
from symreject.formula.nodes import Indicator
from symreject.formula.observations import DensityAt, Draw, Observation, Prior, draws_in, observations_in, redrawn
from symreject.formula.trees import substitute


def any_point(*functionals: sp.Expr) -> Point:
    """A point that stands for an observation, with a symbol for the indicator of each group."""
    whole = sp.Tuple(*functionals)
    seen = [*whole.atoms(Observation), *(node.observation for node in whole.atoms(DensityAt))]
    groups = sorted({*(o.source.group for o in seen), *(node.group for node in whole.atoms(Prior))} - {0})
    count = max([1, *(o.coordinate for o in seen)])
    return Point(tuple(numbered("x", 10 + i) for i in range(count)), {j: numbered("delta", 50 + j) for j in groups})


def influence_moment(calculus: Calculus, functionals: Sequence[sp.Expr]) -> sp.Expr:
    """E[IF(X; T)·IF(X; S)···], folded. The expectation is over the point and its group."""
    parts, point = calculus.parts, any_point(*functionals)
    is_vector = any(
        observation.coordinate for functional in functionals for observation in functional.atoms(Observation)
    )
    found = calculus.influences([*map(parts.fold, functionals)], point)
    varying = [*point.coordinates, *point.shares.values()]
    local: dict[sp.Symbol, sp.Expr] = {}
    for symbol, definition in parts.definitions.items():
        if definition.free_symbols & {*varying, *local}:
            local[symbol] = definition
    # Almost every point is off the jumps.
    parts.needs = {need: None for need in parts.needs if not sp.Tuple(*need.terms).free_symbols & {*varying, *local}}
    inner = {symbol: value for symbol, value in local.items() if isinstance(value, Expectation | DensityAt)}
    written = {symbol: value for symbol, value in local.items() if symbol not in inner}
    factors = [_terms(unfolded(formula, written), varying, inner).items() for formula in found]
    total = sp.S.Zero
    for chosen in product(*factors):
        terms, coefficients = zip(*chosen, strict=True)
        shares = [group for group, share in point.shares.items() if sp.Mul(*terms).has(share)]
        if len(shares) < 2:
            draw = Draw(shares[0] if shares else 0)
            values = {x: draw.observation((i + 1) * is_vector) for i, x in enumerate(point.coordinates)}
            body = substitute(_with_fresh_draws(terms, inner), values | dict.fromkeys(point.shares.values(), 1))
            weight = parts.fold(Prior(*shares, 0)) if shares else 1
            if not _is_empty(body, calculus):
                total += weight * sp.Mul(*coefficients) * parts.expectation(body, by_any_part=True)
    return substitute(total, parts.settled)


def _terms(expr: sp.Expr, varying: list[sp.Symbol], inner: dict) -> dict[sp.Expr, sp.Expr]:
    """As {term: coefficient}, multiplied out no further than is needed, so that (x - μ)² stays whole."""
    symbols = [*varying, *inner]
    units: dict[sp.Expr, sp.Dummy] = {}
    shares = [symbol for symbol in varying if symbol.name == "delta"]

    def hide(node: sp.Expr) -> sp.Expr:
        if not node.has(*symbols) or node in symbols:
            return node
        is_shift = node.is_Add and all(
            term.as_coeff_Mul()[1] in varying or not term.has(*symbols) for term in node.args
        )
        is_whole = not node.has(*shares, *inner) and (node.is_Pow or is_shift)
        if (node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer)) and not is_whole:
            return node.func(*map(hide, node.args))
        return units.setdefault(node, numbered("unit", len(units)))

    terms = monomials(hide(expr), [*symbols, *units.values()])
    shown = {unit: node for node, unit in units.items()}
    merged: dict[sp.Expr, sp.Expr] = {}
    for term, coefficient in terms.items():
        merged[term.xreplace(shown)] = merged.get(term.xreplace(shown), 0) + coefficient
    return merged


def _with_fresh_draws(terms: Sequence[sp.Expr], inner: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    """The product of the terms, with each expectation in it replaced by its body at draws of its own."""
    factors, used = [], 1
    for factor in (factor for term in terms for factor in sp.Mul.make_args(term)):
        if isinstance(inner.get(factor), Expectation):
            body = inner[factor].args[0]
            draws = draws_in(body)
            factor = redrawn(body, {draw: draw._replace(copy=used + i) for i, draw in enumerate(draws)})
            used += len(draws)
        factors.append(substitute(factor, {s: value for s, value in inner.items() if isinstance(value, DensityAt)}))
    whole = sp.Mul(*factors)
    if whole.free_symbols & inner.keys():
        raise Unproved("the influence function is not linear in an expectation that depends on the point")
    return whole


def _is_empty(body: sp.Expr, calculus: Calculus) -> bool:
    """Whether its indicators exclude one another."""
    steps = [factor for factor in sp.Mul.make_args(body) if isinstance(factor, Indicator)]
    observations = observations_in(sp.Mul(*steps))
    if len(steps) < 2 or len(observations) != 1:
        return False
    return calculus.parts.proves(sp.Not(sp.And(*(step.args[0] for step in steps), evaluate=False), evaluate=False))
