"""A certified ball around an implicit root: the body has opposite signs at its two ends."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import sympy as sp
from flint import arb, ctx, fmpq
from sympy.core.relational import Relational

from symreject.formula.balls import Evaluator, Imprecise, NoValue, Number, Undefined, as_rational, sign
from symreject.formula.brackets import bracket, narrow
from symreject.formula.nodes import Binder, Root
from symreject.formula.pieces import STEPPED
from symreject.formula.slopes import slopes_in
from symreject.formula.trees import subterms


def enclose_root(root: Root, evaluator: Evaluator) -> Number:
    """The value of `root` at the evaluator's point."""
    lower, upper = evaluator.ball(root.lower), evaluator.ball(root.upper)
    if lower >= upper:
        raise Undefined("a root is sought in an empty interval")
    if not lower < upper:
        raise Imprecise("the ends of a root's interval could not be told apart")
    # Parts that do not move with the variable, such as inner roots, are evaluated once.
    fixed = evaluator.at({p: evaluator(p) for p in fixed_parts(root.body, root.variable)})

    def body(point: arb) -> arb:
        return fixed.at({root.variable: point}).ball(root.body)

    def crosses(zero: arb) -> bool:
        """The body may only touch 0 here, unless it has a slope that no kink interrupts."""
        slopes = slopes_in(root.variable)
        with suppress(NoValue):
            needs = [slopes(root.body), *slopes.switches]
            return all(sign(fixed.at({root.variable: zero})(need)) for need in needs)
        return False

    ball = narrow(body, *bracket(body, lower, upper), crosses)
    jump = _only_jump(root, ball, evaluator)
    return ball if jump is None else jump


def on_its_jump(root: Root) -> sp.Expr:
    """The root of a staircase without symbols, such as a quantile of counts, as a fraction; any other unchanged."""
    with suppress(NoValue), ctx.workprec(128):
        if root.is_number and _stairs(root) and isinstance(place := Evaluator({})(root), fmpq):
            return as_rational(place)
    return root


@lru_cache(maxsize=256)
def _stairs(root: Root) -> list[tuple[sp.Expr, sp.Expr, bool]]:
    """(a, b, whether it is rounded) for each a·t + b that is rounded or compared with 0, if t occurs nowhere else."""
    t = root.variable
    lines: dict[sp.Basic, tuple[sp.Expr, sp.Expr, bool]] = {}
    for node in subterms(root.body):
        if isinstance(node, (Relational, *STEPPED)):
            gap = node.args[0] if isinstance(node, STEPPED) else node.lhs - node.rhs
            offset, moving = gap.as_independent(t, as_Add=True)
            scale, rest = moving.as_independent(t, as_Add=False)
            lines |= {node: (scale, offset, isinstance(node, STEPPED))} if rest == t else {}
    return [] if t in subterms(root.body, closed=lines.__contains__) or root.body.has(Binder) else [*lines.values()]


def _only_jump(root: Root, ball: arb, evaluator: Evaluator) -> fmpq | None:
    """A staircase changes sign only where it jumps. A ball around that place could not tell k < q from k <= q."""
    places = set()
    for *line, is_rounded in _stairs(root):
        try:
            a, b = map(evaluator, line)
        except NoValue:  # It stands in a case that was not met.
            return None
        heights = a * ball + b
        if heights.contains_integer() if is_rounded else heights.contains(0):
            height = heights.unique_fmpz() if is_rounded else 0
            if height is None or not (isinstance(a, fmpq) and isinstance(b, fmpq) and a):
                return None
            places.add((height - b) / a)
    return places.pop() if len(places) == 1 else None


def fixed_parts(expr: sp.Basic, variable: sp.Symbol) -> Iterator[sp.Expr]:
    for arg in expr.args if expr.is_Add or expr.is_Mul or expr.is_Pow or expr.is_Function else ():
        if isinstance(expr, sp.Piecewise):
            return
        if variable in arg.free_symbols:
            yield from fixed_parts(arg, variable)
        elif arg.args:
            yield arg
