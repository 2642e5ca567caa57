"""A root has a value only if its body changes sign once."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from math import prod
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq, fmpz

from symreject.formula.balls import Evaluator, NoValue, Number, Undefined, sign
from symreject.formula.nodes import Binder, Root
from symreject.formula.records import RECORDS
from symreject.formula.roots import fixed_parts

# A second crossing is sought at these shares of the way to a finite end, or these distances towards an infinite one.
_SHARES = sorted({*(j / 16 for j in range(1, 16)), *(s for k in (5, 7, 10, 20) for s in (2.0**-k, 1 - 2.0**-k))})
_DISTANCES = [2.0**k for k in (-20, -10, *(j / 2 for j in range(-12, 13)), 8, 12, 20, 40)]
_MOST_DIPS, _NARROWINGS, _BITS = 3, 24, 64


class SeveralCrossings(Undefined):
    """The body of a root changes sign more than once."""


class WholeFormula(Evaluator):
    """For formulas that a user may have written: a root that is under no binder must be the only crossing."""

    def at(self, changes: Mapping[Any, Number]) -> Evaluator:
        return Evaluator({**self.point, **changes}, rigorous=self.rigorous)

    def _of_binder(self, node: Binder) -> Number:
        value = node.enclose(self) if node.free_symbols else self.at({})(node)
        if isinstance(node, Root):
            point = tuple(self.point.items()) if node.free_symbols else ()
            # Balls cannot be hashed.
            search = _crosses_again if all(isinstance(v, fmpq) for _, v in point) else _crosses_again.__wrapped__
            with ctx.workprec(_BITS):
                if search(node, (+arb(value).mid()).mid().man_exp(), point):
                    raise SeveralCrossings(f"{node.body} changes sign more than once, so give Root a narrower interval")
        return value


@lru_cache(maxsize=1024)
def _crosses_again(root: Root, first: tuple[fmpz, fmpz], point: tuple[tuple[sp.Basic, Number], ...]) -> bool:
    """The `first` crossing is given by its mantissa and exponent."""
    evaluator, place = Evaluator(dict(point), rigorous=False), arb(first)
    is_slow = any(root.variable in node.free_symbols for node in root.body.atoms(Binder, sp.Sum, sp.Product))
    if is_slow or _directions(root.body, root.variable, evaluator) != {-1, 1}:
        return False
    fixed = evaluator.at({p: evaluator(p) for p in fixed_parts(root.body, root.variable)})

    def changes_sign_towards(end: arb) -> bool:
        reach = end.mid() - place if end.is_finite() else (1 + abs(place)) * (1 if end > 0 else -1)
        # Nearer points may lie on either side of the first crossing, whose place has been rounded.
        steps = [s for s in (_SHARES if end.is_finite() else _DISTANCES) if abs(reach * s) > abs(place) * 2.0**-40]
        return _has_both_signs(lambda s: fixed.at({root.variable: (place + reach * s).mid()}).ball(root.body), steps)

    return any(changes_sign_towards(evaluator.ball(end)) for end in (root.lower, root.upper))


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
