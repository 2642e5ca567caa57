"""A ball around a definite integral: Arb's integrator, with proved bounds on tails and singular ends."""

from collections.abc import Iterator
from functools import lru_cache, partial

import sympy as sp
from flint import acb, arb, ctx

from symreject.formula.balls import Evaluator, Imprecise, NoValue, Unsupported, sign
from symreject.formula.estimates import estimate_integral, surely
from symreject.formula.integrands import Integrand
from symreject.formula.nodes import Integral
from symreject.formula.pieces import smooth_integrals
from symreject.formula.special import Phi, PhiInv, phi
from symreject.formula.tails import Ray
from symreject.formula.trees import substitute

_GUARD_BITS = 16
# Certified work is bounded, so that a hopeless integral fails soon.
_MOST_CERTIFIED_BITS = 360
_EVALUATIONS_PER_BIT, _MOST_EVALUATIONS = 150, 30_000
_WAVE_BITS = 10
_T, _S = sp.Dummy("t", positive=True), sp.Dummy("s", real=True)


def enclose_integral(node: Integral, evaluator: Evaluator) -> arb:
    """The value at the evaluator's point. One that is not rigorous falls back on a rule with an estimated error."""
    node, goal = _on_the_normal_scale(node), max(ctx.prec - _GUARD_BITS, 8)
    if evaluator.rigorous:
        return _certified(node, evaluator, min(goal, _MOST_CERTIFIED_BITS))[0]
    try:
        certain, is_tight = _certified(node, evaluator, goal)
    except (Imprecise, Unsupported):
        return estimate_integral(node, evaluator)
    try:
        return certain if is_tight else estimate_integral(node, evaluator).intersection(certain)
    except (NoValue, ValueError):  # ValueError: the estimate lies outside the certain ball
        if goal > _MOST_CERTIFIED_BITS:
            raise Unsupported("only a few digits of an integral can be found") from None
        return certain


@lru_cache(maxsize=256)
def _on_the_normal_scale(node: Integral) -> Integral:
    """With u = Φ(z), if the integrand holds Φ⁻¹(u), whose peaks and jumps can be found only on that scale."""
    score, z = PhiInv(node.variable), sp.Dummy("z", real=True)
    if not node.body.has(score):
        return node
    ends = ({0: -sp.oo, 1: sp.oo}.get(end, PhiInv(end)) for end in node.args[2:])
    return Integral(substitute(node.body, {score: z, node.variable: Phi(z)}) * phi(z), z, *ends)


def _certified(node: Integral, evaluator: Evaluator, goal: int) -> tuple[arb, bool]:
    """The ball, and whether it has at least half of the digits that were asked for."""
    pieces = smooth_integrals(node, partial(surely, evaluator))
    parts = [part for piece in pieces for part in _parts(piece, evaluator, goal)]
    # The largest parts go first, so that the small ones need not be known to many digits.
    parts.sort(key=lambda part: part.size, reverse=True)
    total, size = arb(0), arb(0)
    for part in parts:
        value = part.integral(max(size, part.size) * arb(2) ** -goal)
        if not value.is_finite():
            raise Imprecise("an integral could not be bounded")
        total, size = total + value, max(size, value.abs_lower())
    return total, total.rad() <= max([size, *(part.size for part in parts)]) * arb(2) ** (-goal // 2)


class _Stretch:
    """The integral of `body` over 0 < s < 1, at both ends of which it is bounded."""

    def __init__(self, body: sp.Expr, evaluator: Evaluator, goal: int) -> None:
        self.integrand, self.goal = Integrand(body, _S, evaluator), goal
        self.size = _largest(self.integrand, [arb(k) / 7 for k in range(8)])

    def integral(self, tolerance: arb) -> arb:
        return _gauss_legendre(self.integrand, arb(1), tolerance, self.goal)


class _End:
    """The integral of `body` over t > 1: up to some T by quadrature in s = log t, and beyond by its expansion."""

    def __init__(self, body: sp.Expr, evaluator: Evaluator, goal: int) -> None:
        self.body, self.evaluator, self.goal = body, evaluator, goal
        self.in_logs = _substituted(body * _T, _T, sp.exp(_S))
        self.size = _largest(Integrand(self.in_logs, _S, evaluator), [arb(k * k) / 8 for k in range(12)])
        self.reach = goal + 32
        self.farthest = self._tail(self.reach)
        waves = (wave.args[0] for wave in body.atoms(sp.sin, sp.cos))
        if any(z.is_polynomial(_T) and z.has(_T) for z in waves) and self.farthest.rad() > arb(2) ** (-6 * self.reach):
            # Following a slowly dying wave far out would take for ever, so fewer digits must do.
            self.reach, self.farthest = _WAVE_BITS, self._tail(_WAVE_BITS)

    def _tail(self, bits: int) -> arb:
        return Ray(_T, arb(2) ** bits, self.evaluator).integral(self.body)

    def _cut(self, tolerance: arb) -> tuple[int, arb]:
        bits = 4
        while bits < self.reach:
            try:
                if (tail := self._tail(bits)).rad() <= max(tolerance, 2 * self.farthest.rad()):
                    return bits, tail
            except Imprecise:
                pass
            bits += 1 + bits // 2
        return self.reach, self.farthest

    def integral(self, tolerance: arb) -> arb:
        bits, tail = self._cut(tolerance)
        # Far out, terms of the size of T may cancel.
        with ctx.workprec(self.goal + _GUARD_BITS + 2 * bits):
            integrand = Integrand(self.in_logs, _S, self.evaluator.at({}))
            return tail + _gauss_legendre(integrand, bits * arb(2).log(), max(tolerance, tail.rad()), self.goal)


def _largest(integrand: Integrand, points: list[arb]) -> arb:
    values = (integrand(acb(point)) for point in points)
    return max((value.abs_lower() for value in values if value.is_finite()), default=arb(0))


def _gauss_legendre(integrand: Integrand, end: arb, tolerance: arb, goal: int) -> arb:
    evaluations = min(_EVALUATIONS_PER_BIT * goal, _MOST_EVALUATIONS)
    limits = {"eval_limit": evaluations, "depth_limit": evaluations, "deg_limit": goal // 2 + 20}
    raised: list[BaseException] = []

    def guarded(z: acb, analytic: bool) -> acb:
        # After an exception, such as that of a time limit, Arb would go on to its limit of evaluations.
        try:
            return acb(0) if raised else integrand(z, analytic)
        except BaseException as error:
            raised.append(error)
            return acb(0)

    try:
        value = acb.integral(guarded, 0, end, rel_tol=arb(2) ** -goal, abs_tol=tolerance, use_heap=True, **limits)
    except SystemError as error:
        raise (error.__cause__ or error) from None
    if raised:
        raise raised[0]
    return value.real


@lru_cache(maxsize=1024)
def _substituted(body: sp.Expr, variable: sp.Symbol, value: sp.Expr) -> sp.Expr:
    return substitute(body, {variable: value})


def _parts(piece: Integral, evaluator: Evaluator, goal: int) -> Iterator[_Stretch | _End]:
    body, variable, low, high = piece.args
    whole, ends = Integrand(body, variable, evaluator), [evaluator.ball(end) for end in (low, high)]
    regular = [end.is_finite() and whole(_around(end)).is_finite() for end in ends]
    spans_zero = (ends[0] < 0 < ends[1]) or (ends[1] < 0 < ends[0])
    if spans_zero and not (all(regular) and whole(_around(arb(0))).is_finite()):
        for half in ((low, 0), (0, high)):
            yield from _parts(Integral(body, variable, *half), evaluator, goal)
    elif all(regular):
        yield _Stretch(_substituted(body, variable, low + (high - low) * _S) * (high - low), evaluator, goal)
    elif ends[0] == ends[1]:
        return
    elif ends[0] > ends[1]:
        yield from _parts(Integral(-body, variable, high, low), evaluator, goal)
    elif any(regular):
        near, far, side = (low, high, 1) if regular[0] else (high, low, -1)
        sign(ends[1] - ends[0])
        place, speed = (
            (near + side * (_T - 1), 1) if far.is_infinite else (far + (near - far) / _T, (high - low) / _T**2)
        )
        yield _End(_substituted(body, variable, place) * speed, evaluator, goal)
    else:
        middle = low + 1 if high.is_infinite else high - 1 if low.is_infinite else (low + high) / 2
        if not whole(_around(evaluator.ball(middle))).is_finite():
            raise Imprecise("an integrand may be undefined inside its range")
        for half in ((low, middle), (middle, high)):
            yield from _parts(Integral(body, variable, *half), evaluator, goal)


def _around(point: arb) -> acb:
    radius = arb(0, (abs(point) + (point == 0)) * arb(2) ** (-ctx.prec // 2))
    return acb(point + radius, radius)
