"""The point in a monotone cell where the ratio meets a level: in closed form if possible, else as a `Root`."""

from typing import NamedTuple

import sympy as sp

from symreject.formula.nodes import Root
from symreject.formula.trees import substitute
from symreject.models.equations import Segment, grouped
from symreject.models.profile import LOG_LEVEL, Cell, Level


class Boundary(NamedTuple):
    """A point, with the power of exp(margin) that shows best that the margin is 0 there."""

    point: sp.Expr
    power: sp.Expr = sp.S.One


def boundary(cell: Cell, level: Level, segment: Segment) -> Boundary:
    """Where the cell's score equals the logarithm of the level, given that it does somewhere."""
    for method in (in_a_statistic, _through_a_rational_function, _through_lambert):
        found = method(cell, level, segment)
        if found is not None:
            return found
    return Boundary(Root(cell.score - level.log, segment.x, cell.lower, cell.upper))


def in_a_statistic(cell: Cell, level: Level, segment: Segment) -> Boundary | None:
    """For a score that is linear or quadratic in x, log x, a power or an exponential."""
    q = segment.quadratic(cell.score - LOG_LEVEL)
    if q is None or q.a.has(LOG_LEVEL):
        return None
    root = q.root(cell.direction * q.direction, linear=segment.oracle.sign(q.a) == 0)
    return Boundary(substitute(q.inverse(_collected(root)), {LOG_LEVEL: level.log}))


def _collected(root: sp.Expr) -> sp.Expr:
    """As a + b × (the level, or a square root that holds it), with a and b factored."""
    terms = grouped(root, LOG_LEVEL) if root.is_polynomial(LOG_LEVEL) else {}
    if terms:
        return sp.Add(*(sp.factor(weight) * shape for shape, weight in terms.items()))
    return sp.Add(
        *(sp.Mul(*(f if f.has(LOG_LEVEL) else sp.factor(f) for f in _split(t))) for t in sp.Add.make_args(root))
    )


def _split(term: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    return term.as_independent(LOG_LEVEL, as_Add=False)


def _through_a_rational_function(cell: Cell, level: Level, segment: Segment) -> Boundary | None:
    """For a score that is a multiple of the logarithm of a rational function of such a statistic."""
    terms = grouped(cell.score, segment.x)
    constant = terms.pop(sp.S.One, sp.S.Zero)
    if not all(isinstance(shape, sp.log) for shape in terms):
        return None
    for unit in terms.values():
        powers = {shape.args[0]: sp.cancel(weight / unit) for shape, weight in terms.items()}
        if all(power in (-2, -1, 1, 2) for power in powers.values()):
            break
    else:
        return None
    top, bottom = (sp.Mul(*(base ** (side * k) for base, k in powers.items() if side * k > 0)) for side in (1, -1))
    target, oracle = sp.Dummy("q", positive=True), segment.oracle
    q = segment.quadratic(top - target * bottom)
    if q is None:
        return None
    linear = q.a == 0
    fixed, moving = q.a.xreplace({target: 0}), q.a.diff(target)
    if oracle.sign(fixed * moving) < 0:
        flat = sp.exp(constant) * sp.factor(-fixed / moving) ** unit
        linear = not (level.is_passed(flat, ">", oracle) or level.is_passed(flat, "<", oracle))
    root = q.root(cell.direction * q.direction * oracle.sign(unit), linear=linear)
    value = (level.ratio * sp.exp(-constant)) ** (1 / unit)
    point = substitute(q.inverse(root), {target: value})
    return Boundary(sp.factor(point) if point.is_rational_function() else point, 1 / unit)


def _through_lambert(cell: Cell, level: Level, segment: Segment) -> Boundary | None:
    """For a log x + b x**k + c."""
    x, terms = segment.x, grouped(cell.score, segment.x)
    constant, a = terms.pop(sp.S.One, sp.S.Zero), terms.pop(sp.log(x), None)
    if a is None or len(terms) != 1:
        return None
    ((shape, b),) = terms.items()
    base, k = shape.as_base_exp()
    if base != x or k.has(x):
        return None
    # With T = x**k and s = b k/a, the equation is s T exp(s T) = z, and s T < -1 beyond the turning point.
    s, sign = sp.factor(b * k / a), segment.oracle.sign
    z = s * sp.exp((level.log - constant) * k / a)
    beyond = sign(s) < 0 and cell.direction != sign(a)
    w = sp.LambertW(z, -1, evaluate=False) if beyond else sp.LambertW(z, evaluate=False)
    return Boundary((w / s) ** (1 / k), k / a)
