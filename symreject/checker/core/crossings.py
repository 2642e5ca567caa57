"""The truth of one comparison along an interval, from a margin that has its sign and is monotone."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.context import Context
from symreject.checker.core.rule import Unproved
from symreject.checker.core.smoothness import is_continuous
from symreject.formula.balls import NoValue
from symreject.formula.domains import domain
from symreject.formula.trees import all_of, negation, relation, substitute
from symreject.laws.numbers import truth
from symreject.laws.zeros import point_between, sign_changes


class Run(NamedTuple):
    """A proposal that a comparison holds, or fails, at all points strictly between `lower` and `upper`.

    If there is a `margin`, the comparison has its sign on the whole `cell`, where it rises (`direction` 1) or falls.
    exp(`power` × margin) may be simpler than the margin itself.
    """

    lower: sp.Expr
    upper: sp.Expr
    holds: bool
    margin: sp.Expr | None = None
    cell: tuple[sp.Expr, ...] = ()
    direction: int = 0
    power: sp.Expr = sp.S.One

    def moved(self, mapping: Mapping[sp.Basic, sp.Basic]) -> "Run":
        return self if self.margin is None else self._replace(margin=substitute(self.margin, mapping))

    def meets(self, other: "Run") -> bool:
        """Whether `other` goes on from this run, in the same cell, with the opposite truth."""
        return self.margin is not None and self[3:] == other[3:] and self.holds != other.holds


def between(context: Context, t: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> Context:
    """The context for lower < t < upper."""
    return context.assuming(
        *(relation(t, sign, end) for sign, end in ((">", lower), ("<", upper)) if not end.is_infinite)
    )


def require_margin(context: Context, comparison: Relational, margin: sp.Expr) -> None:
    """Show that the comparison holds exactly when the margin is positive, or zero if it allows equality."""
    if comparison.rel_op not in ("<", "<=", ">", ">="):
        raise Unproved("only an inequality has a margin")
    gap, excess = comparison.gts - comparison.lts, sp.exp(margin, evaluate=False) - 1
    context.require(all_of(*domain(comparison), *domain(margin)))
    factor = context.simplified(gap / excess)
    context.require(all_of(relation(factor, ">"), relation(gap, "==", factor * excess)))


def prove_run(context: Context, comparison: Relational, run: Run, t: sp.Symbol) -> bool:
    """Prove the run, and tell whether that went by the sign of the margin at one of its ends."""
    claim = comparison if run.holds else negation(comparison)
    if run.margin is None:
        between(context, t, run.lower, run.upper).require(claim)
        return False
    everywhere = True
    for need in domain(run.margin):
        # At u = 0 and u = 1 the margin has no value.
        if not need.has(t) and not context.proves(need):
            between(context.assuming(negation(need)), t, run.lower, run.upper).require(claim)
            context, everywhere = context.assuming(need), False
    if not (everywhere or not context.algebra.decides(sp.false)):
        return False
    (start, end), side = run.cell, 1 if run.holds else -1
    for pair in ((start, run.lower), (run.upper, end)):
        context.require(relation(pair[0], "<=", pair[1]) if pair[0] != pair[1] else sp.true)
    inside = between(context, t, start, end)
    require_margin(inside, comparison, run.margin)
    anchor = run.lower if side * run.direction > 0 else run.upper
    if not anchor.is_infinite and _has_sign(context, substitute(run.margin, {t: anchor}), side, "=", run.power):
        require_monotone(inside, run.margin, t, run.cell, run.direction)
        return everywhere
    if not _has_sign(between(context, t, run.lower, run.upper), run.margin, side, "", run.power):
        _require_sign_by_search(context, side * run.margin, t, run.lower, run.upper)
    return False


def _has_sign(context: Context, value: sp.Expr, side: int, or_zero: str, power: sp.Expr) -> bool:
    if not all(map(context.proves, domain(value))):
        return False
    sign = (">" if side > 0 else "<") + or_zero
    if context.proves(relation(sp.exp(value, evaluate=False), sign, 1)) or context.proves(relation(value, sign)):
        return True
    scaled = relation(sp.exp(power * value, evaluate=False), "==", 1)
    return bool(or_zero) and power != 1 and context.proves(relation(power, "!=")) and context.proves(scaled)


def require_monotone(inside: Context, expr: sp.Expr, t: sp.Symbol, cell: tuple, direction: int) -> None:
    """Show that a function is continuous wherever it is defined, and strictly monotone on the open cell."""
    if abs(direction) != 1 or not is_continuous(expr, t):
        raise Unproved(f"{expr} may jump")
    slope = direction * inside.reduce(sp.Derivative(expr, t))
    inside.require(all_of(*domain(slope)))
    inside.cite("the mean value theorem")
    numeric = not sp.Tuple(slope, *cell).free_symbols - {t}
    if slope.has(sp.Derivative) or not (numeric and inside.algebra.decides(relation(slope, ">"))):
        if numeric:
            _require_sign_by_search(inside, slope, t, *cell)
        else:
            inside.require(relation(slope, ">"))


def _require_sign_by_search(context: Context, expr: sp.Expr, t: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> None:
    """A function with numbers for parameters is positive on an interval, given that the search misses no zero."""
    if sp.Tuple(expr, lower, upper).free_symbols - {t} or not is_continuous(expr, t):
        raise Unproved(f"could not show that {expr} > 0")
    try:
        zeros = sign_changes(expr, t, lower, upper)
    except NoValue as error:
        raise Unproved(str(error)) from error
    if zeros or not truth(relation(substitute(expr, {t: point_between(lower, upper)}), ">")):
        raise Unproved(f"{expr} is not positive throughout")
    context.state(
        "uniqueness", "the likelihood ratio turns and crosses the level only at the roots found (checked numerically)"
    )


def hints(context: Context, run: Run, t: sp.Symbol) -> Iterator[sp.Basic]:
    """The sign of the margin at the ends of the cell, which the cases give in terms of its exponential."""
    for end in run.cell:
        value = None if end.is_infinite or run.margin is None else substitute(run.margin, {t: end})
        if value is not None and all(map(context.proves, domain(value))):
            for sign in "><":
                if context.proves(relation(sp.exp(value, evaluate=False), sign, 1)):
                    yield relation(value, sign)
