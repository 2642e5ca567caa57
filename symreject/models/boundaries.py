"""The point in a monotone cell where the ratio meets a level: in closed form if possible, else as a `Root`."""

from typing import NamedTuple

import sympy as sp

from symreject.formula.nodes import Root
from symreject.formula.special import logit
from symreject.formula.trees import relation, substitute
from symreject.models.equations import Segment, grouped
from symreject.models.profile import Cell, Level
from symreject.models.shortening import is_logarithm, joined_logs, shortened

# A logarithm that stays in one piece while a formula is solved and shortened.
_LOG_LEVEL = logit(sp.Dummy("u", positive=True))
_TARGET = sp.Dummy("q", positive=True)


class Boundary(NamedTuple):
    """A point, with the power of exp(margin) that shows best that the margin is 0 there."""

    point: sp.Expr
    power: sp.Expr = sp.S.One
    # As in `Layout`.
    change: tuple[sp.Expr, sp.Lambda] | None = None


def boundary(cell: Cell, level: Level, segment: Segment) -> Boundary:
    """Where the cell's score equals the logarithm of the level, given that it does somewhere."""
    for method in (in_a_statistic, _through_a_rational_function, _through_lambert):
        found = method(cell, level, segment)
        if found is not None:
            return found
    return Boundary(Root(cell.margin(level), segment.x, cell.lower, cell.upper))


def in_a_statistic(cell: Cell, level: Level, segment: Segment) -> Boundary | None:
    """For a score that is linear or quadratic in x, log x, a power or an exponential."""
    # Constant logarithms join that of the level, which keeps the formula short.
    logs = sp.Add(*(term for term in sp.Add.make_args(cell.score) if is_logarithm(term) and not term.has(segment.x)))
    q = segment.quadratic(cell.score - logs - _LOG_LEVEL)
    if q is None or q.a.has(_LOG_LEVEL):
        return None
    root = q.root(cell.direction * q.direction, linear=segment.oracle.sign(q.a) == 0)
    return Boundary(substitute(shortened(q.inverse(root)), {_LOG_LEVEL: joined_logs(level.log - logs)}))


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
    if segment.oracle.sign(unit) < 0:
        unit, powers = -unit, {base: -power for base, power in powers.items()}
    top, bottom = (sp.Mul(*(base ** (side * k) for base, k in powers.items() if side * k > 0)) for side in (1, -1))
    q, oracle = segment.quadratic(top - _TARGET * bottom), segment.oracle
    if q is None:
        return None

    def point(target: sp.Expr, *, linear: bool) -> sp.Expr:
        root = q.root(cell.direction * q.direction, linear=linear)
        found = substitute(shortened(q.inverse(root)), {_TARGET: target})
        return sp.factor(found) if found.is_rational_function() else found

    fixed, moving = q.a.xreplace({_TARGET: 0}), q.a.diff(_TARGET)
    if oracle.sign(fixed * moving) < 0:
        # At one level the square cancels.
        flat = sp.factor(-fixed / moving)
        if not any(level.is_passed(sp.exp(constant) * flat**unit, sign, oracle) for sign in "><"):
            return Boundary(point(flat, linear=True))
    value = (level.ratio * sp.exp(-constant)) ** (1 / unit)
    fact = sp.Lambda(_TARGET, relation(level.threshold, "==", level.of(sp.exp(constant) * _TARGET**unit)))
    is_a_root = level.ratio.free_symbols and not (1 / unit).is_Integer
    return Boundary(point(value, linear=q.a == 0), 1 / unit, (value, fact) if is_a_root else None)


def _through_lambert(cell: Cell, level: Level, segment: Segment) -> Boundary | None:
    """For a log x + b x**k + c."""
    x, terms = segment.x, grouped(cell.score, segment.x)
    constant, a = terms.pop(sp.S.One, sp.S.Zero), terms.pop(sp.log(x), None)
    if a is None or len(terms) != 1:
        return None
    ((shape, b),) = terms.items()
    base, k = shape.as_base_exp()
    if base != x or k.has(x) or segment.oracle.sign(a * b * k) == 0:
        return None
    # With T = x**k and s = b k/a, the equation is s T exp(s T) = z, and s T < -1 beyond the turning point.
    s, sign = sp.factor(b * k / a), segment.oracle.sign
    z = s * sp.exp((level.log - constant) * k / a)
    beyond = sign(s) < 0 and cell.direction != sign(a)
    w = sp.LambertW(z, -1, evaluate=False) if beyond else sp.LambertW(z, evaluate=False)
    return Boundary((w / s) ** (1 / k), sign(k / a) * k / a)
