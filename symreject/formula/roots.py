"""A certified ball around an implicit root: the body has opposite signs at its two ends."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from math import prod
from typing import Any

import sympy as sp
from flint import arb, ctx

from symreject.formula.balls import Evaluator, Imprecise, NoValue, Number, Undefined, Unsupported, sign
from symreject.formula.nodes import Binder, Root
from symreject.formula.records import RECORDS
from symreject.formula.slopes import slopes_in

Function = Callable[[arb], arb]
# The search for a sign change goes out to 2**±65536, squaring the distance as it goes.
_REACHES = (1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128, 512, 2048, 8192, 65536)
# A second crossing is sought at these shares of the way to a finite end, or these distances towards an infinite one.
_SHARES = sorted({*(j / 16 for j in range(1, 16)), *(s for k in (5, 7, 10, 20) for s in (2.0**-k, 1 - 2.0**-k))})
_DISTANCES = [2.0**k for k in (-20, -10, *(j / 2 for j in range(-12, 13)), 8, 12, 20, 40)]
_MOST_DIPS, _NARROWINGS = 3, 24


class SeveralCrossings(Undefined):
    """The body of a root changes sign more than once."""


class WholeFormula(Evaluator):
    """For formulas that a user may have written: a root that is under no binder must be the only crossing."""

    def at(self, changes: Mapping[Any, Number]) -> Evaluator:
        return Evaluator({**self.point, **changes}, rigorous=self.rigorous)

    def _of_binder(self, node: Binder) -> Number:
        value = node.enclose(self) if node.free_symbols else self.at({})(node)
        if isinstance(node, Root):
            with ctx.workprec(64):
                _refuse_a_second_crossing(node, value.mid(), self)
        return value


def _refuse_a_second_crossing(root: Root, place: arb, evaluator: Evaluator) -> None:
    is_slow = any(root.variable in node.free_symbols for node in root.body.atoms(Binder, sp.Sum, sp.Product))
    if is_slow or _directions(root.body, root.variable, evaluator) != {-1, 1}:
        return
    fixed = evaluator.at({p: evaluator(p) for p in _fixed_roots(root.body, root.variable)})
    for end in map(evaluator.ball, (root.lower, root.upper)):
        reach = end.mid() - place if end.is_finite() else (1 + abs(place)) * (1 if end > 0 else -1)

        def body(step: float, reach: arb = reach) -> arb:
            return fixed.at({root.variable: (place + reach * step).mid()}).ball(root.body)

        if _has_both_signs(body, _SHARES if end.is_finite() else _DISTANCES):
            raise SeveralCrossings(f"{root.body} changes sign more than once, so give Root a narrower interval")


def _has_both_signs(body: Callable[[float], arb], steps: list[float]) -> bool:
    """At the steps, or at the bottom of a dip towards 0 between them."""
    values = {}
    for step in steps:
        with suppress(NoValue):
            values[step] = body(step)
    size = {step: abs(value).mid() for step, value in values.items()}
    dips = [(a, c) for a, b, c in zip(size, [*size][1:], [*size][2:], strict=False) if size[a] > size[b] < size[c]]
    for low, high in dips[:_MOST_DIPS]:
        with suppress(NoValue):
            for _ in range(_NARROWINGS):
                left, right = 0.55 * low + 0.45 * high, 0.45 * low + 0.55 * high
                values |= {left: body(left), right: body(right)}
                low, high = (low, right) if abs(values[left]).mid() < abs(values[right]).mid() else (left, high)
    return any(value > 0 for value in values.values()) and any(value < 0 for value in values.values())


def _directions(expr: sp.Expr, x: sp.Symbol, evaluator: Evaluator) -> set[int]:
    """Whether it may rise (1) and fall (-1) with x, as far as its form shows."""
    moving = [arg for arg in expr.args if x in arg.free_symbols]
    if not moving or expr.is_Add:
        return {1} if expr == x else set().union(*(_directions(term, x, evaluator) for term in moving))
    turn = 0
    if len(moving) == 1 and expr.is_Mul:
        with suppress(NoValue):
            turn = prod(sign(evaluator(factor)) for factor in expr.args if factor not in moving)
    elif expr.func in RECORDS and moving == [expr.args[-1]] and expr.args.count(moving[0]) == 1:
        turn = RECORDS[expr.func].monotone
    return {turn * direction for direction in _directions(moving[0], x, evaluator)} if turn else {-1, 1}


def enclose_root(root: Root, evaluator: Evaluator) -> arb:
    """The value of `root` at the evaluator's point."""
    lower, upper = evaluator.ball(root.lower), evaluator.ball(root.upper)
    if lower >= upper:
        raise Undefined("a root is sought in an empty interval")
    if not lower < upper:
        raise Imprecise("the ends of a root's interval could not be told apart")
    # Parts that do not move with the variable, such as inner roots, are evaluated once.
    fixed = evaluator.at({p: evaluator(p) for p in _fixed_roots(root.body, root.variable)})

    def body(point: arb) -> arb:
        return fixed.at({root.variable: point}).ball(root.body)

    def crosses(zero: arb) -> bool:
        """The body may only touch 0 here, unless it has a slope that no kink interrupts."""
        slopes = slopes_in(root.variable)
        with suppress(NoValue):
            needs = [slopes(root.body), *slopes.switches]
            return all(sign(fixed.at({root.variable: zero})(need)) for need in needs)
        return False

    return narrow(body, *_bracket(body, lower, upper), crosses)


def _fixed_roots(expr: sp.Basic, variable: sp.Symbol) -> Iterator[sp.Expr]:
    for arg in expr.args if expr.is_Add or expr.is_Mul or expr.is_Pow or expr.is_Function else ():
        if isinstance(expr, sp.Piecewise):
            return
        if variable in arg.free_symbols:
            yield from _fixed_roots(arg, variable)
        elif arg.args:
            yield arg


def _bracket(body: Function, lower: arb, upper: arb) -> tuple[arb, arb]:
    finite = [end for end in (lower, upper) if end.is_finite()]
    if len(finite) == 2:
        start = ((lower + upper) / 2).mid()
    else:
        start = (lower + 1 + abs(lower) if lower.is_finite() else upper - 1 - abs(upper)).mid() if finite else arb(0)
    last: dict[int, arb] = {}
    doubtful = False
    for point in (start, *(_towards(end, start, reach) for reach in _REACHES for end in (lower, upper))):
        if not lower < point < upper:
            continue
        try:
            found = sign(body(point))
        except Unsupported:
            raise
        except NoValue:
            doubtful = doubtful or point is not start
            continue
        if found and -found in last:
            ends = sorted([point, last[-found]])
            return ends[0], ends[1]
        if found:
            last[found] = point
    # A root closer to an end than the precision resolves cannot be ruled out by sampling.
    if doubtful or any(_may_cross(body, end, last) for end in finite):
        raise Imprecise("no change of sign was found")
    raise Undefined("the equation has no root in its interval")


def _may_cross(body: Function, end: arb, seen: dict[int, arb]) -> bool:
    try:
        return -sign(body(end)) in seen
    except NoValue:
        return not end.is_zero()


def _towards(end: arb, start: arb, reach: int) -> arb:
    if end.is_finite():
        return (end + (start - end) / arb(2) ** reach).mid()
    return (start + (1 if end > 0 else -1) * arb(2) ** (reach - 1)).mid()


def narrow(body: Function, left: arb, right: arb, crosses: Callable[[arb], bool] = lambda zero: True) -> arb:
    """Shrink a bracket of a sign change as far as the precision allows, by the Illinois method and bisection.

    A point at which the body is exactly 0 is the answer if the body `crosses` there.
    """
    at_left, at_right = body(left), body(right)
    left_sign, kept = sign(at_left), 0
    for step in range(6 * ctx.prec + 200):
        width = right - left
        if width < min(abs(left), abs(right)) * arb(2) ** (4 - ctx.prec):
            break
        secant = (left - at_left.mid() * width / (at_right.mid() - at_left.mid())).mid()
        point = secant if step % 4 != 3 and left < secant < right else _middle(left, right)
        value = body(point)
        if value.is_zero():
            if crosses(point):
                return point
            point = ((2 * point + right) / 3).mid()
            value = body(point)
        if value.contains(0):
            return _around(body, point, left, right, left_sign)
        # Halving the value at an end that stays put twice keeps the convergence fast.
        if sign(value) == left_sign:
            left, at_left, at_right, kept = point, value, at_right / (2 if kept > 0 else 1), 1
        else:
            right, at_right, at_left, kept = point, value, at_left / (2 if kept < 0 else 1), -1
    return left.union(right)


def _middle(left: arb, right: arb) -> arb:
    if left < 0 < right:
        return arb(0)
    near, far = sorted([abs(left), abs(right)])
    if near > 0 and far > 16 * near:
        return ((left * right).sqrt() * (1 if left > 0 else -1)).mid()
    return ((left + right) / 2).mid()


def _around(body: Function, point: arb, left: arb, right: arb, left_sign: int) -> arb:
    """The sign at `point` is lost in rounding: step out on both sides until it is clear again."""
    radius = (abs(point) if not point.is_zero() else right - left) * arb(2) ** (2 - ctx.prec)
    while True:
        low, high = max(left, (point - radius).mid()), min(right, (point + radius).mid())
        if (low is left or body(low) * left_sign > 0) and (high is right or body(high) * left_sign < 0):
            return low.union(high)
        radius *= 64
