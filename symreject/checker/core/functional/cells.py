"""A function of one variable with jumps and kinks, as smooth values on disjoint intervals."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.functional.terms import expanded, monomials
from symreject.checker.core.rule import Unproved
from symreject.formula.nodes import Binder, Indicator
from symreject.formula.pieces import BRANCHING, STEPPED, Proves, branches
from symreject.formula.special import Phi, PhiInv, phi
from symreject.formula.trees import (
    all_of,
    any_of,
    build,
    comparisons,
    map_children,
    negation,
    relation,
    shown,
    substitute,
    transform,
)
from symreject.laws.chart import last_whole
from symreject.laws.law import is_whole

# Increasing functions, with the inverse and the ends of the range.
_INVERSES = {sp.log: (sp.exp, ()), sp.exp: (sp.log, (0,)), Phi: (PhiInv, (0, 1)), sp.tanh: (sp.atanh, (-1, 1))}


class Cell(NamedTuple):
    """The value where the variable is above all the `lows` and below all the `highs`."""

    value: sp.Expr
    lows: tuple[sp.Expr, ...] = ()
    highs: tuple[sp.Expr, ...] = ()

    def indicator(self, variable: sp.Symbol) -> sp.Expr:
        # Half open, so that neighbouring cells leave no point out.
        above = (relation(variable, ">", low) for low in self.lows)
        return Indicator(all_of(*above, *(relation(variable, "<=", high) for high in self.highs)))


def branching_nodes(expr: sp.Basic, variable: sp.Symbol) -> Iterator[sp.Expr]:
    """The jumps and kinks whose place depends on the variable, the outer ones first."""
    if isinstance(expr, BRANCHING + STEPPED) and any(switch.has(variable) for switch in switches(expr)):
        yield expr
    for arg in expr.scope.outside if isinstance(expr, Binder) else expr.args:
        yield from branching_nodes(arg, variable)


def switches(node: sp.Expr) -> list[Relational]:
    """The comparisons that choose between the branches of a node."""
    if isinstance(node, STEPPED):
        return [relation(node, "==", node.args[0])]
    return [switch for _, condition in branches(node) for switch in comparisons(condition)]


def is_step(node: sp.Basic) -> bool:
    """Whether the node may jump. At a kink the formulas on both sides agree."""
    return isinstance(node, BRANCHING + STEPPED) and not isinstance(node, sp.Abs | sp.Max | sp.Min)


def cells(whole: Cell, variable: sp.Symbol, proves: Proves, moving: tuple[sp.Basic, ...] = ()) -> list[Cell]:
    """Those of `all_cells` on which the value is not 0."""
    return [cell for cell in all_cells(whole, variable, proves, moving) if cell.value != 0]


@lru_cache(maxsize=4096)
def all_cells(whole: Cell, variable: sp.Symbol, proves: Proves, moving: tuple[sp.Basic, ...] = ()) -> list[Cell]:
    """Split a cell, off finitely many points, at every switch; or just at those that hold a `moving` symbol."""
    switch = _next_switch(whole.value, variable, moving or [variable])
    if switch is None:
        return [whole._replace(value=resolved(whole.value, proves)) if whole.value.has(*BRANCHING) else whole]
    found = []
    for sign, stretch in signs(switch.lhs - switch.rhs, variable, proves):
        both = _intersection(whole, stretch, proves) if stretch.value != 0 else None
        if both is not None:
            value = stretch.value * _decided(whole.value, switch, sign)
            found += all_cells(both._replace(value=value), variable, proves, moving)
    return found


def cells_of_counts(expr: sp.Expr, variable: sp.Symbol, proves: Proves) -> list[Cell]:
    """Cells that are right at every whole number, once each has its upper end and not its lower one."""

    def half_open(test: Relational) -> sp.Basic:
        terms = monomials(test.lhs - test.rhs, [variable])
        constant, scale = terms.pop(sp.S.One, sp.S.Zero), terms.pop(variable, sp.S.Zero)
        side = next((side for side in (1, -1) if not terms and ordered(side * scale, ">", 0, proves)), None)
        if side is None:
            raise Unproved(f"{shown(test)} is not linear")
        below, upto = (last_whole(expanded(-constant / scale), included) for included in (False, True))
        at = all_of(relation(variable, ">", below), relation(variable, "<=", upto))
        stretches = ((-side, relation(variable, "<=", below)), (0, at), (side, relation(variable, ">", upto)))
        true = [sign for sign, _ in stretches if test.func(sign, 0)]
        if len(true) == 2 and 0 in true:
            return negation(next(stretch for sign, stretch in stretches if sign not in true))
        return any_of(*(stretch for sign, stretch in stretches if sign in true))

    def exact(node: sp.Basic) -> sp.Basic:
        if isinstance(node, STEPPED) and is_whole(node.args[0]):
            return node.args[0]
        if not is_step(node) or isinstance(node, STEPPED) or not node.has(variable):
            return node
        tests = {test: half_open(test) for test in switches(node) if test.has(variable)}
        return build(sp.Piecewise, *((value, substitute(condition, tests)) for value, condition in branches(node)))

    try:
        return cells(Cell(transform(expr, exact)), variable, proves)
    except Unproved:
        return [Cell(expr)]


def jumps(pieces: list[Cell]) -> dict[sp.Expr, sp.Expr]:
    """For each end of a cell, the formula on its right less that on its left."""
    edges = dict.fromkeys(end for piece in pieces for end in (*piece.lows, *piece.highs))
    return {edge: sp.Add(*(((edge in p.lows) - (edge in p.highs)) * p.value for p in pieces)) for edge in edges}


def _next_switch(expr: sp.Basic, variable: sp.Symbol, moving: Collection[sp.Basic]) -> Relational | None:
    def is_plain_step(node: sp.Expr) -> bool:
        return isinstance(node, Indicator) and not node.args[0].has(*BRANCHING)

    # A plain step often removes the other switches on one side, which saves many cells.
    for node in sorted(branching_nodes(expr, variable), key=is_plain_step, reverse=True):
        for switch in switches(node):
            if switch.has(variable) and switch.has(*moving):
                if isinstance(node, STEPPED):
                    raise Unproved(f"{shown(node)} has infinitely many jumps")
                inner = _next_switch(switch, variable, [variable])
                return switch if inner is None else inner
    return None


def _decided(expr: sp.Basic, switch: Relational, sign: int) -> sp.Basic:
    """With the sides of the switch known to differ by this sign."""
    if isinstance(expr, BRANCHING) and switch in switches(expr):
        truth = {other: other.func(sign, 0) for other in switches(expr) if other.args == switch.args}
        if not isinstance(expr, Indicator):
            cases = [(_decided(value, switch, sign), substitute(test, truth)) for value, test in branches(expr)]
            return build(sp.Piecewise, *((value, _decided(test, switch, sign)) for value, test in cases))
        expr = Indicator(substitute(expr.args[0], truth))
    return map_children(expr, lambda child: _decided(child, switch, sign))


def _intersection(first: Cell, second: Cell, proves: Proves) -> Cell | None:
    def tightest(ends: tuple[sp.Expr, ...], sign: str) -> tuple[sp.Expr, ...]:
        kept: list[sp.Expr] = []
        for end in ends:
            if not any(ordered(other, sign, end, proves) for other in kept):
                kept = [*(other for other in kept if not ordered(end, sign, other, proves)), end]
        return tuple(kept)

    lows, highs = tightest(first.lows + second.lows, ">="), tightest(first.highs + second.highs, "<=")
    empty = any(ordered(low, ">=", high, proves) for low in lows for high in highs)
    return None if empty else Cell(first.value, lows, highs)


@lru_cache(maxsize=16384)
def ordered(left: sp.Expr | int, sign: str, right: sp.Expr | int, proves: Proves) -> bool:
    """Whether `left sign right` can be shown."""
    statement = relation(expanded(sp.S(left) - right), sign)
    return statement is sp.true or (statement is not sp.false and proves(statement))


def signs(gap: sp.Expr, variable: sp.Symbol, proves: Proves) -> list[tuple[int, Cell]]:
    """The intervals on which the gap has each sign. A cell's value says when it applies."""
    one = sp.S.One
    terms = {term: c for term, c in monomials(gap, [variable]).items() if expanded(c) != 0}
    constant = terms.pop(one, sp.S.Zero)
    if not terms:
        orders = ((1, ">"), (-1, "<"), (0, "=="))
        return [(sign, Cell(holds(relation(constant, order), proves))) for sign, order in orders]
    leading = variable**2 if variable**2 in terms else next(iter(terms))
    scale = terms.pop(leading)
    if terms and (leading, *terms) != (variable**2, variable):
        raise Unproved(f"could not solve {shown(gap)} = 0 for {shown(variable)}")
    if leading == variable**2:
        shape = _parabola(-terms.get(variable, 0) / (2 * scale), constant / scale, proves)
    else:
        shape = _crossing(leading, -constant / scale, variable, proves)
    cases = [(side, holds(relation(scale, order), proves)) for side, order in ((1, ">"), (-1, "<"))]
    found = [(side * sign, cell._replace(value=when * cell.value)) for side, when in cases for sign, cell in shape]
    if not ordered(scale, "!=", 0, proves):
        flat, rest = Indicator(relation(scale, "==")), constant + terms.get(variable, 0) * variable
        found += [(sign, cell._replace(value=flat * cell.value)) for sign, cell in signs(rest, variable, proves)]
    return [(sign, cell) for sign, cell in found if cell.value != 0]


def holds(statement: sp.Basic, proves: Proves) -> sp.Expr:
    """The indicator of a comparison, as 0 or 1 if it can be decided."""
    if not isinstance(statement, Relational):
        return Indicator(statement)
    gap = statement.lhs - statement.rhs
    for truth, sign in ((sp.S.One, statement.rel_op), (sp.S.Zero, statement.negated.rel_op)):
        if ordered(gap, sign, 0, proves):
            return truth
    return Indicator(statement)


@lru_cache(maxsize=4096)
def resolved(expr: sp.Basic, proves: Proves) -> sp.Basic:
    """With the branches chosen wherever that can be done, and Φ undone by its inverse."""

    def choose(node: sp.Basic) -> sp.Basic:
        if isinstance(node, Phi | phi):
            node = expanded(node)
            side, inner = node.args[0].as_coeff_Mul() if isinstance(node, Phi) else (0, None)
            return (1 - side) / 2 + side * inner.args[0] if isinstance(inner, PhiInv) and abs(side) == 1 else node
        if not isinstance(node, BRANCHING):
            return node
        tests = dict.fromkeys(switches(node))
        known = {test: truth == 1 for test in tests if (truth := holds(test, proves)).is_Integer}
        if not known or isinstance(node, Indicator):
            return substitute(node, known)
        cases = [(value, substitute(condition, known)) for value, condition in branches(node)]
        return build(sp.Piecewise, *cases) if len(known) == len(tests) or isinstance(node, sp.Piecewise) else node

    return transform(expr, choose)


def _parabola(centre: sp.Expr, constant: sp.Expr, proves: Proves) -> list[tuple[int, Cell]]:
    square, one = expanded(centre**2 - constant), sp.S.One
    if ordered(square, "<=", 0, proves):
        return [(1, Cell(one))]
    reach = sp.sqrt(square if ordered(square, ">=", 0, proves) else build(sp.Max, square, sp.S.Zero))
    low, high = expanded(centre - reach), expanded(centre + reach)
    return [(1, Cell(one, (), (low,))), (-1, Cell(one, (low,), (high,))), (1, Cell(one, (high,)))]


def _crossing(term: sp.Expr, level: sp.Expr, variable: sp.Symbol, proves: Proves) -> list[tuple[int, Cell]]:
    """The signs of term - level, for an increasing function of something that `signs` can solve."""
    if term == variable:
        cut = expanded(level)
        return [(-1, Cell(sp.S.One, (), (cut,))), (1, Cell(sp.S.One, (cut,)))]
    if term.func in _INVERSES:
        inverse, ends = _INVERSES[term.func]
        if all(ordered(level, sign, end, proves) for sign, end in zip("><", ends, strict=False)):
            return signs(term.args[0] - inverse(level), variable, proves)
    increases = term.is_Pow and term.exp.is_Rational and term.exp > 0 and (term.exp.p % 2 or not term.exp.is_Integer)
    if increases and ordered(level, ">=", 0, proves):
        return signs(term.base - level ** (1 / term.exp), variable, proves)
    raise Unproved(f"could not solve {shown(term)} = {shown(level)} for {shown(variable)}")


def only_zeros(gap: sp.Expr, variable: sp.Symbol, proves: Proves) -> set[sp.Expr]:
    """The points at which the gap changes sign; none if they cannot be told for certain."""
    try:
        stretches = [cell for _, cell in signs(gap, variable, proves)]
    except Unproved:
        return set()
    return {end for cell in stretches for end in cell.highs} if all(cell.value == 1 for cell in stretches) else set()
