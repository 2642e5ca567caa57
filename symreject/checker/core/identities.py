"""Identities of the special functions, used to write a call in terms of calls that have been met already.

Each function returns an equal expression, valid wherever the call is defined, or None to make the call an atom.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import sympy as sp

from symreject.formula.balls import as_rational
from symreject.formula.rare import falling
from symreject.formula.records import RECORDS, is_integer
from symreject.formula.special import BetaI, GammaP, Phi, PhiInv
from symreject.formula.trees import all_of, any_of, relation

if TYPE_CHECKING:
    from symreject.checker.core.algebra import Algebra

_MOST_SHIFT = 40
_MOST_MULTIPLE = 12


def _met(algebra: "Algebra", head: type) -> list[tuple[sp.Expr, ...]]:
    return [atom.expr.args for atom in algebra.ring.labelled(head) if atom.expr.func is head]


def _equal(algebra: "Algebra", left: sp.Expr, right: sp.Expr) -> bool:
    return algebra(left) == algebra(right)


def _positive(algebra: "Algebra", *values: sp.Expr) -> bool:
    return all(algebra.shows(algebra(value), ">") for value in values)


def _shifts(algebra: "Algebra", z: sp.Expr, others: list[sp.Expr]) -> Iterator[int]:
    """The small whole numbers k for which z + k is one of `others`."""
    for other in others:
        gap = (algebra(other) - algebra(z)).constant
        if gap is not None and gap.q == 1 and abs(gap) <= _MOST_SHIFT:
            yield int(gap)


def _inverse_pair(algebra: "Algebra", call: sp.Expr, inverse: type, mirror: Callable, opposite: Callable) -> sp.Expr:
    """For g with g(mirror(z)) = opposite(g(z)) and the given inverse function."""
    (z,) = call.args
    for (y,) in _met(algebra, inverse):
        if _equal(algebra, z, inverse(y)):
            return y
        if _equal(algebra, mirror(z), inverse(y)):
            return opposite(y)
    mirrored = (y for (y,) in _met(algebra, call.func) if _equal(algebra, mirror(z), y))
    return next((opposite(call.func(y)) for y in mirrored), None)


def _normal_cdf(algebra: "Algebra", z: sp.Expr) -> sp.Expr | None:
    return _inverse_pair(algebra, Phi(z, evaluate=False), PhiInv, lambda z: -z, lambda p: 1 - p)


def _normal_quantile(algebra: "Algebra", p: sp.Expr) -> sp.Expr | None:
    return _inverse_pair(algebra, PhiInv(p, evaluate=False), Phi, lambda p: 1 - p, lambda z: -z)


def _recurrence_step(algebra: "Algebra", z: sp.Expr, met: list[sp.Expr]) -> int:
    """1 or -1 to step towards the highest argument met, or 0. A step down must not land on a pole."""
    shift = max(_shifts(algebra, z, met), default=0)
    if shift < 0 and not _positive(algebra, z + shift):
        algebra.ring.revision += 1
        return 0
    return (shift > 0) - (shift < 0)


def _is_fraction(algebra: "Algebra", z: sp.Expr) -> bool:
    """Whether z is not whole, given that it is not a pole of the gamma function."""
    return all(map(algebra.decides, RECORDS[sp.gamma].domain(1 - z)))


def _is_doubled(algebra: "Algebra", z: sp.Expr, met: list[sp.Expr]) -> bool:
    """Whether the duplication formula leads from z to an argument that has been met."""
    if algebra(z).constant is not None:
        return False
    if [*_shifts(algebra, z, [2 * y for y in met])] and _positive(algebra, z):
        return True
    # If it leads from one of those to z, the normal forms so far can be bettered.
    algebra.ring.revision += bool([*_shifts(algebra, 2 * z, met)] and not [*_shifts(algebra, z, met)])
    return False


def _gamma(algebra: "Algebra", z: sp.Expr) -> sp.Expr | None:
    met = [y for (y,) in _met(algebra, sp.gamma)]
    if _is_doubled(algebra, z, met):
        return 2 ** (z - 1) * sp.gamma(z / 2) * sp.gamma(z / 2 + sp.S.Half) / sp.sqrt(sp.pi)
    if step := _recurrence_step(algebra, z, met):
        return sp.gamma(z + 1) / z if step > 0 else sp.gamma(z - 1) * (z - 1)
    if [*_shifts(algebra, 1 - z, met)] and not [*_shifts(algebra, z, met)]:
        # A step down first, where that is needed to show that z is not whole.
        for w, factor in ((z, sp.S.One), (z - 1, z - 1))[: 1 + _positive(algebra, z - 1)]:
            if _is_fraction(algebra, w):
                return factor * sp.pi / (sp.sin(sp.pi * w) * sp.gamma(1 - w))
    return None


def _polygamma(algebra: "Algebra", order: sp.Expr, z: sp.Expr) -> sp.Expr | None:
    if not (order.is_Integer and order >= 0):
        return None
    met = [y for n, y in _met(algebra, sp.polygamma) if n == order]
    if _is_doubled(algebra, z, met):
        halves = sp.polygamma(order, z / 2) + sp.polygamma(order, z / 2 + sp.S.Half)
        return halves / 2 ** (order + 1) + (sp.log(2) if order == 0 else 0)
    step = _recurrence_step(algebra, z, met)
    is_mirrored = 0 in _shifts(algebra, 1 - z, met) and 0 not in _shifts(algebra, z, met)
    if not step and order < 2 and is_mirrored and _is_fraction(algebra, z):
        mirror, sine = sp.polygamma(order, 1 - z), sp.sin(sp.pi * z)
        return mirror - sp.pi * sp.cos(sp.pi * z) / sine if order == 0 else (sp.pi / sine) ** 2 - mirror
    increment = (-1) ** order * sp.factorial(order) / (z if step > 0 else z - 1) ** (order + 1)
    return sp.polygamma(order, z + step) - step * increment if step else None


def binomial_doubts(n: sp.Expr, k: sp.Expr) -> list[sp.Basic]:
    """Where all of these hold, no gamma function in the binomial coefficient has a pole."""
    return [relation(z, ">", -1) for z in (k, n, n - k)]


def _binomial(algebra: "Algebra", n: sp.Expr, k: sp.Expr) -> sp.Expr | None:
    count = algebra(k).constant
    if count is not None and count.q == 1 and 0 <= count <= _MOST_SHIFT:
        return falling(n, int(count)) / sp.factorial(int(count))
    lower, top, upper = binomial_doubts(n, k)
    if algebra.decides(all_of(lower, top, upper)):
        return sp.gamma(n + 1) / (sp.gamma(k + 1) * sp.gamma(n - k + 1))
    if algebra.decides(all_of(relation(n, "<"), relation(k, ">="), is_integer(k))):
        return (-1) ** k * sp.gamma(k - n) / (sp.gamma(k + 1) * sp.gamma(-n))
    below, above = (all_of(relation(z, "<"), is_integer(z)) for z in (k, n - k))
    return sp.S.Zero if algebra.decides(any_of(below, all_of(top, above))) else None


def _shape_step(algebra: "Algebra", shape: sp.Expr, met: list[sp.Expr]) -> int:
    """1 or -1 to step towards a positive shape that has been met, or towards (0, 1] for a number; or 0."""
    if shape.is_Rational:
        return -1 if 1 < shape <= _MOST_SHIFT else 0
    shifts = [k for k in _shifts(algebra, shape, met) if _positive(algebra, shape + k)]
    return (shifts[0] > 0) - (shifts[0] < 0) if shifts else 0


def _gamma_cdf(algebra: "Algebra", a: sp.Expr, x: sp.Expr) -> sp.Expr | None:
    if a in (1, sp.S.Half):
        return 1 - sp.exp(-x) if a == 1 else 2 * Phi(sp.sqrt(2 * x)) - 1
    step = _shape_step(algebra, a, [b for b, y in _met(algebra, GammaP) if _equal(algebra, x, y)])
    low = a if step > 0 else a - 1
    return GammaP(a + step, x) + step * x**low * sp.exp(-x) / sp.gamma(low + 1) if step else None


def _upper_gamma(algebra: "Algebra", a: sp.Expr, x: sp.Expr) -> sp.Expr | None:
    return sp.gamma(a) * (1 - GammaP(a, x)) if _positive(algebra, a) else None


def _beta_cdf(algebra: "Algebra", a: sp.Expr, b: sp.Expr, x: sp.Expr) -> sp.Expr | None:
    if 1 in (a, b):
        return x**a if b == 1 else 1 - (1 - x) ** b
    met = [(c, d) for c, d, y in _met(algebra, BetaI) if _equal(algebra, x, y)]
    if not met and any(_equal(algebra, 1 - x, y) for _, _, y in _met(algebra, BetaI)):
        return 1 - BetaI(b, a, 1 - x)
    for turn, (own, other) in enumerate([(a, b), (b, a)]):
        if step := _shape_step(algebra, own, [pair[turn] for pair in met]):
            low = own if step > 0 else own - 1
            c, d = (other, low) if turn else (low, other)
            increment = x**c * (1 - x) ** d / (low * sp.beta(c, d, evaluate=False))
            return BetaI(a, b + step, x) - step * increment if turn else BetaI(a + step, b, x) + step * increment
    return None


def _arctangent(algebra: "Algebra", z: sp.Expr) -> sp.Expr | None:
    met = [y for (y,) in _met(algebra, sp.atan)]
    if any(_equal(algebra, z, y) for y in met):
        return None
    for y in met:
        if _equal(algebra, -z, y):
            return -sp.atan(y, evaluate=False)
        for sign in (1, -1):
            if _equal(algebra, z * y, sp.S(sign)) and (_positive(algebra, z) or _positive(algebra, -z)):
                return (1 if _positive(algebra, z) else -1) * sp.pi / 2 - sign * sp.atan(y, evaluate=False)
            if _positive(algebra, 1 - sign * z * y):
                total = (z + sign * y) / (1 - sign * z * y)
                for known in (sp.S.One, *met):
                    if _equal(algebra, total, known):
                        return sp.atan(known) - sign * sp.atan(y, evaluate=False)
    return None


def cosine_and_sine(algebra: "Algebra", z: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """cos z and sin z by the addition formulas, or None if z is an angle that does not come apart."""
    terms = [(as_rational(c), piece.expression()) for c, piece in algebra(z).terms()]
    if not terms:
        return sp.S.One, sp.S.Zero
    if len(terms) > 4 or any(max(abs(c.p), c.q) > _MOST_MULTIPLE for c, _ in terms):
        return None
    (count, piece), *rest = terms
    if rest:
        return _of_sum(count * piece, sp.Add(*(c * t for c, t in rest)))
    if piece is sp.pi and not sp.cos(count * piece).has(sp.cos) and not sp.sin(count * piece).has(sp.sin):
        return sp.cos(count * piece), sp.sin(count * piece)
    if algebra(count * piece / sp.pi).is_integer:
        return (-1) ** (count * piece / sp.pi), sp.S.Zero
    if isinstance(piece, sp.atan) and count == 1:
        return 1 / sp.sqrt(1 + piece.args[0] ** 2), piece.args[0] / sp.sqrt(1 + piece.args[0] ** 2)
    met = [(algebra(y) / algebra(piece)).constant for (y,) in _met(algebra, sp.cos)]
    units = [as_rational(unit) for unit in met if unit and unit.p == 1 and unit.q <= _MOST_MULTIPLE]
    unit = sp.Rational(1, sp.ilcm(1, count.q, *(unit.q for unit in units)))
    if count == unit:
        algebra.ring.revision += bool(units) and unit not in units
        return None
    if count < 0:
        return sp.cos(-count * piece, evaluate=False), -sp.sin(-count * piece, evaluate=False)
    return _of_sum(unit * piece, (count - unit) * piece)


def _of_sum(a: sp.Expr, b: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    cos_a, cos_b, sin_a, sin_b = (head(z, evaluate=False) for head in (sp.cos, sp.sin) for z in (a, b))
    return cos_a * cos_b - sin_a * sin_b, sin_a * cos_b + cos_a * sin_b


IDENTITIES: dict[type, Callable[..., sp.Expr | None]] = {
    Phi: _normal_cdf,
    PhiInv: _normal_quantile,
    sp.gamma: _gamma,
    sp.polygamma: _polygamma,
    sp.binomial: _binomial,
    GammaP: _gamma_cdf,
    sp.uppergamma: _upper_gamma,
    BetaI: _beta_cdf,
    sp.atan: _arctangent,
    sp.cos: lambda algebra, z: (cosine_and_sine(algebra, z) or (None, None))[0],
    sp.sin: lambda algebra, z: (cosine_and_sine(algebra, z) or (None, None))[1],
}
