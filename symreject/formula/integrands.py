"""An integrand as a quick function on complex balls, for Arb's integrator."""

import operator
from collections.abc import Callable
from functools import reduce

import sympy as sp
from flint import acb, arb, fmpq
from sympy.core.relational import Relational

from symreject.formula.balls import Evaluator, Imprecise, NoValue, Unsupported
from symreject.formula.pieces import BRANCHING, STEPPED, branches
from symreject.formula.records import RECORDS, beta_cdf
from symreject.formula.special import BetaI, GammaP, GammaQ, Phi

# Takes a ball, and whether the function must be holomorphic on it. Raises `NoValue` if it cannot vouch for that.
Step = Callable[[acb, bool], acb]


def _right_half(z: acb) -> acb:
    """Off the branch cut, and off the negative numbers, where the real function is undefined."""
    if not z.real > 0:
        raise Imprecise("an argument may not be positive")
    return z


def _beta_cdf(a: acb, b: acb, z: acb) -> acb:
    _right_half(1 - z)
    return beta_cdf(*map(_right_half, (a, b, z)))


def _arctangent(z: acb) -> acb:
    if z.real.contains(0) and not abs(z.imag) < 1:
        raise Imprecise("an argument may lie on a branch cut")
    return z.atan()


def _polygamma(order: acb, z: acb) -> acb:
    if not (order.is_exact() and order.imag.is_zero() and order.real.is_integer() and order.real >= 0):
        raise Unsupported("the order of a polygamma function is not a count")
    return z.polygamma(order)


_HOLOMORPHIC: dict[type, Callable[..., acb]] = {
    **{head: record.meromorphic for head, record in RECORDS.items() if record.meromorphic},
    sp.log: lambda z: _right_half(z).log(),
    sp.loggamma: lambda z: _right_half(z).lgamma(),
    sp.atan: _arctangent,
    sp.polygamma: _polygamma,
    sp.uppergamma: lambda a, z: _right_half(z).gamma_upper(a),
    GammaP: lambda a, z: _right_half(z).gamma_lower(_right_half(a), regularized=1),
    GammaQ: lambda a, z: _right_half(z).gamma_upper(_right_half(a), regularized=1),
    BetaI: _beta_cdf,
}


class Integrand:
    """Raises `Unsupported` for a part with no known extension to complex numbers, unless `on_reals` supplies it."""

    def __init__(
        self,
        body: sp.Expr,
        variable: sp.Symbol,
        evaluator: Evaluator,
        on_reals: Callable[[sp.Expr, arb], arb] | None = None,
    ) -> None:
        self._variable, self._evaluator, self._on_reals = variable, evaluator, on_reals
        self._steps: dict[sp.Basic, Step] = {variable: lambda z, analytic: z}
        self._moves: dict[sp.Basic, bool] = {}
        self._body = self._step(body)

    def __call__(self, z: acb, analytic: bool = False) -> acb:
        """The values on the ball; not finite if it may be undefined there, or not holomorphic when that is asked."""
        try:
            return self._body(z, analytic)
        except Unsupported:
            raise
        except NoValue:
            return acb("nan")

    def _step(self, expr: sp.Basic) -> Step:
        if expr not in self._steps:
            self._steps[expr] = self._moving(expr) if self._is_moving(expr) else self._constant(expr)
        return self._steps[expr]

    def _is_moving(self, expr: sp.Basic) -> bool:
        if expr not in self._moves:
            plain = expr.is_Add or expr.is_Mul or expr.is_Pow or expr.func in RECORDS
            self._moves[expr] = any(map(self._is_moving, expr.args)) if plain else self._variable in expr.free_symbols
        return self._moves[expr]

    def _constant(self, expr: sp.Expr) -> Step:
        try:
            value = acb(self._evaluator.ball(expr))
        except Unsupported:
            raise
        except NoValue:
            # It may stand in a case that never applies.
            return _applied(lambda: acb("nan"), [])
        return lambda z, analytic: value

    def _moving(self, expr: sp.Expr) -> Step:
        whole, rest = expr.as_coeff_Add()
        if whole != 0 and isinstance(cdf := -rest / whole, Phi | GammaP):
            # An upper tail keeps its digits.
            return self._step(whole * (Phi(-cdf.args[0]) if isinstance(cdf, Phi) else GammaQ(*cdf.args)))
        if expr.is_Add or expr.is_Mul:
            join = operator.add if expr.is_Add else operator.mul
            return reduce(lambda f, g: lambda z, analytic: join(f(z, analytic), g(z, analytic)), self._args(expr))
        if expr.is_Pow:
            return self._power(expr)
        if expr.func in _HOLOMORPHIC:
            return _applied(_HOLOMORPHIC[expr.func], self._args(expr))
        if isinstance(expr, BRANCHING):
            return _cases([(self._step(value), self._test(condition)) for value, condition in branches(expr)])
        if isinstance(expr, STEPPED):
            (inner,), method = self._args(expr), acb.real_floor if isinstance(expr, sp.floor) else acb.real_ceil
            return lambda z, analytic: _finite(method(inner(z, analytic), analytic=analytic))
        if expr.func in RECORDS and (meaning := RECORDS[expr.func].meaning) and meaning(*expr.args) is not None:
            return self._step(meaning(*expr.args))
        if (on_reals := self._on_reals) is None:
            raise Unsupported(f"no rigorous quadrature covers {expr.func.__name__} in an integrand")
        return _applied(lambda z: acb(on_reals(expr, z.real)), [self._step(self._variable)])

    def _args(self, expr: sp.Basic) -> list[Step]:
        return [self._step(arg) for arg in expr.args]

    def _power(self, expr: sp.Pow) -> Step:
        exponent = None if self._is_moving(expr.exp) else self._evaluator(expr.exp)
        if isinstance(exponent, fmpq) and exponent.q == 1:
            count = exponent.p
            return _applied(lambda base: base**count, [self._step(expr.base)])
        return _applied(lambda base, power: _right_half(base) ** power, self._args(expr))

    def _test(self, condition: sp.Basic) -> Callable[[acb, bool], bool | None]:
        """Whether it holds at all real points of a ball, at none, or (None) is in doubt."""
        if not self._is_moving(condition):
            truth = self._evaluator.holds(condition)
            return lambda z, analytic: truth
        if isinstance(condition, Relational):
            left, right = self._args(condition)
            above, below = bool(condition.func(1, 0)), bool(condition.func(0, 1))

            def compare(z: acb, analytic: bool) -> bool | None:
                gap = (left(z, analytic) - right(z, analytic)).real
                return above if gap > 0 else below if gap < 0 else None

            return compare
        parts = [self._test(part) for part in condition.args]

        def connect(z: acb, analytic: bool) -> bool | None:
            truths = [part(z, analytic) for part in parts]
            if isinstance(condition, sp.And | sp.Or):
                deciding = isinstance(condition, sp.Or)
                return deciding if deciding in truths else None if None in truths else not deciding
            return None if None in truths else bool(condition.func(*truths))

        return connect


def _finite(value: acb) -> acb:
    if not value.is_finite():
        raise Imprecise("no finite ball")
    return value


def _applied(function: Callable[..., acb], args: list[Step]) -> Step:
    """A shared subexpression is asked for its value at the same ball many times, so the last one is kept."""
    last: list = [None, None, None]

    def step(z: acb, analytic: bool) -> acb:
        if z is not last[0] or analytic != last[1]:
            last[:] = z, analytic, _finite(function(*[arg(z, analytic) for arg in args]))
        return last[2]

    return step


def _cases(cases: list[tuple[Step, Callable[[acb, bool], bool | None]]]) -> Step:
    def step(z: acb, analytic: bool) -> acb:
        possible = []
        for value, test in cases:
            truth = test(z, analytic)
            if truth is None and analytic:
                break
            if truth is not False:
                possible.append(value(z, analytic))
            if truth:
                return reduce(acb.union, possible)
        raise Imprecise("no case applies for certain")

    return step
