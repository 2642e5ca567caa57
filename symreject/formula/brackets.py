"""Finding a change of sign, and narrowing it down in ball arithmetic."""

from collections.abc import Callable

from flint import arb, ctx

from symreject.formula.balls import Imprecise, NoValue, Undefined, Unsupported, sign

Function = Callable[[arb], arb]
Place = tuple[arb, arb]
# A bracket that has not halved in so many steps is bisected.
_PATIENCE = 5
# The search for a sign change goes out to 2**±65536, squaring the distance as it goes.
_REACHES = (1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128, 512, 2048, 8192, 65536)


def bracket(body: Function, lower: arb, upper: arb) -> tuple[arb, arb]:
    finite = [end for end in (lower, upper) if end.is_finite()]
    if len(finite) == 2:
        start = ((lower + upper) / 2).mid()
    else:
        start = (lower + 1 + abs(lower) if lower.is_finite() else upper - 1 - abs(upper)).mid() if finite else arb(0)
    last: dict[int, arb] = {}
    doubtful = False
    # One reach comes as close to a finite end as the precision allows.
    reaches = sorted({*_REACHES, ctx.prec - 16})
    for point in (start, *(_towards(end, start, reach) for reach in reaches for end in (lower, upper))):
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
    """Shrink a bracket of a sign change as far as the precision allows, by Chandrupatla's method.

    A point at which the body is exactly 0 is the answer if the body `crosses` there.
    """
    # The end that was found last, the other end, and the end that the last one replaced; each with its value.
    new, other = (left, body(left)), (right, body(right))
    left_sign, old, widths = sign(new[1]), None, [right - left] * _PATIENCE
    for step in range(6 * ctx.prec + 200):
        width, least = right - left, min(abs(left), abs(right)) * arb(2) ** (2 - ctx.prec)
        if width < 4 * least:
            break
        point = _interpolated(new, other, old) if old else None
        if point is None and step % 2 == 0:
            point = _on_a_parabola(new, other)
        widths.append(width)
        if point is None or not left <= point <= right or (step >= _PATIENCE and 2 * width > widths[-1 - _PATIENCE]):
            point = _middle(left, right)
        point = point.max(left + least).min(right - least).mid()
        point = point if left < point < right else _middle(left, right)
        value = body(point)
        if value.is_zero():
            if crosses(point):
                return point
            point = ((2 * point + right) / 3).mid()
            value = body(point)
        if value.contains(0):
            return _around(body, point, left, right, left_sign)
        old, other = (new, other) if sign(value) == sign(new[1]) else (other, new)
        new = point, value
        left, right = sorted([point, other[0]])
    return left.union(right)


def _interpolated(new: Place, other: Place, old: Place) -> arb | None:
    """By inverse quadratic interpolation, if that is monotone between the points."""
    (a, b, c), (f, g, h) = (new[0], other[0], old[0]), (place[1].mid() for place in (new, other, old))
    across, up = (a - b) / (c - b), (f - g) / (h - g)
    if not (up * up < across and (1 - up) * (1 - up) < 1 - across):
        return None
    return (a + (b - a) * f / (g - f) * h / (g - h) + (c - a) * f / (h - f) * g / (h - g)).mid()


def _on_a_parabola(*ends: Place) -> arb:
    """As if the body turned at the end where it is smaller, as it does beside a double root."""
    (near, small), (far, large) = sorted(ends, key=lambda end: abs(end[1]).mid())
    return (near + (far - near) * (small.mid() / (small.mid() - large.mid())).sqrt()).mid()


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
