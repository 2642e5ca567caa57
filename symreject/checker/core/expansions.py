"""Asymptotic expansions with remainders, as a variable nears a point from one side and so some t tends to ∞.

A scale is a product of powers of t, log t, log log t, ... and of exponentials of unbounded scales. An expansion
maps scales to constant coefficients, or to `BOUNDED`. Having one shows that the function is defined near the point.
"""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import TYPE_CHECKING, Any, TypeVar

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.asymptotics import BOUNDED, VANISHING, near_an_edge, smooth_at
from symreject.checker.core.cases import INFINITE, Doubt, Nonexistent, auxiliary, holds, may_be_infinite, sign_of
from symreject.checker.core.rule import Unproved
from symreject.formula.abstract import Abstract
from symreject.formula.domains import domain
from symreject.formula.nodes import Integral
from symreject.formula.pieces import BRANCHING, STEPPED, branches
from symreject.formula.rare import falling
from symreject.formula.records import RECORDS, is_integer
from symreject.formula.trees import build, relation, substitute

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

# Pairs (base, exponent). The base k stands for the k-th iterated logarithm of t, and a scale s for exp(s).
Scale = frozenset[tuple[Any, sp.Expr]]
Series = dict[Scale, sp.Expr]
Result = TypeVar("Result")

_ONE: Scale = frozenset()
_ORDERS = (1, 2, 3, 5, 8)
_MOST_TERMS, _MOST_EXPANDED = 60, 6
# This base stands for a function that tends to ∞ more slowly than any other in the problem.
_SLOWEST = 1000


class _Coarse(Unproved):
    """A remainder hides what was asked for."""


def _scale(*exponents: int, start: int = 0) -> Scale:
    return frozenset((level, sp.S(k)) for level, k in enumerate(exponents, start) if k)


def _logarithm(base: Any) -> Scale:
    return _scale(1, start=base + 1) if isinstance(base, int) else base


def expanding(context: "Context", x: sp.Symbol, point: sp.Expr, side: int, ask: Callable[["Near"], Result]) -> Result:
    """The answer from expansions that are just long enough. `side` is 1 from the right and -1 from the left."""
    for order in _ORDERS:
        try:
            return ask(Near(context, x, point, side, order))
        except _Coarse:
            continue
    raise Unproved("an expansion cancels or oscillates")


class Near:
    """Expansions in which each function is given `order` terms of its own series."""

    def __init__(self, context: "Context", x: sp.Symbol, point: sp.Expr, side: int, order: int) -> None:
        self.context, self.x, self.point, self.order = context, x, point, order
        self._known = {BOUNDED: {_ONE: BOUNDED}, VANISHING: {_scale(-1, start=_SLOWEST): BOUNDED}}
        self._has_equations = any(isinstance(hypothesis, sp.Eq) for hypothesis in context.hypotheses)
        far = point in INFINITE
        self._known[x] = {_scale(1): sp.sign(point)} if far else {**self(point), _scale(-1): sp.S(side)}
        self._speed = _ONE if far else _scale(-2)

    def limit(self, expr: sp.Expr) -> sp.Expr:
        unbounded, constant, _ = self._by_size(self(expr))
        if (leader := self._leader(unbounded)) is not None:
            return sign_of(self.context, unbounded[leader]) * sp.oo
        if constant is BOUNDED:
            raise _Coarse
        return constant

    def check_integrable(self, expr: sp.Expr) -> None:
        """By comparison with 1/(t log² t), which is integrable, and with 1/(t log t), which is not."""
        terms = {self._times(scale, self._speed): c for scale, c in self(expr).items()}
        leader = self._leader({s: c for s, c in terms.items() if self._growth(self._times(s, _scale(1, 2))) > 0})
        if leader is not None:
            diverges = self._growth(self._times(leader, _scale(1, 1))) >= 0
            raise (Nonexistent if diverges else Unproved)("an integrand is too large at an end")

    def is_unsettled(self, expr: sp.Expr) -> bool:
        """Whether the expansion leaves it without a finite limit."""
        large, centre, _ = self._by_size(self(expr))
        return centre is BOUNDED or BOUNDED in large.values() or self._leader(large) is not None

    def sign(self, expr: sp.Expr) -> int:
        leader = self._leader(self(expr))
        return 0 if leader is None else sign_of(self.context, self(expr)[leader])

    def holds(self, statement: sp.Basic) -> bool:
        """Whether it is true all the way to the point, or else false all the way."""
        if not self.moves(statement):
            return all(holds(self.context, need) for need in domain(statement)) and holds(self.context, statement)
        if isinstance(statement, Relational):
            return bool(statement.func(self.sign(sp.Add(statement.lhs, -statement.rhs, evaluate=False)), 0))
        if isinstance(statement, sp.And | sp.Or):
            parts = sorted(statement.args, key=sp.count_ops)
            return (all if isinstance(statement, sp.And) else any)(map(self.holds, parts))
        return bool(statement.func(*map(self.holds, statement.args)))

    def moves(self, expr: sp.Basic) -> bool:
        return not expr.free_symbols.isdisjoint((self.x, BOUNDED, VANISHING))

    def _plain(self, value: sp.Expr) -> sp.Expr:
        return value if value.is_Rational else self.context.remembered(value, lambda: self.context.simplified(value))

    def _times(self, scale: Scale, other: Scale, power: sp.Expr | int = 1) -> Scale:
        exponents = dict(scale)
        for base, k in other:
            is_new = power == 1 and base not in exponents
            exponents[base] = k if is_new else self._plain(exponents.get(base, 0) + k * power)
        return frozenset((base, k) for base, k in exponents.items() if k != 0)

    def _larger(self, one: Scale, other: Scale) -> bool:
        if not (growth := self._growth(self._times(one, other, -1))):
            raise Unproved("two scales are equal but look different")
        return growth > 0

    def _growth(self, scale: Scale) -> int:
        """1 if it tends to ∞, -1 if to 0, and 0 if it is 1. The base with the largest logarithm decides."""

        def faster(one: Any, other: Any) -> Any:
            if isinstance(one, int) and isinstance(other, int):
                return min(one, other)
            return one if self._larger(_logarithm(one), _logarithm(other)) else other

        exponents = dict(scale)
        while exponents:
            if growth := sign_of(self.context, exponents.pop(reduce(faster, exponents))):
                return growth
        return 0

    def _surely(self, one: Scale, other: Scale, growth: int = -1) -> bool:
        """Whether their quotient is known to have that growth; by default, whether the first is the smaller."""
        try:
            return (0 if one == other else self._growth(self._times(one, other, -1))) == growth
        except Doubt:
            return False

    def _leader(self, series: Series) -> Scale | None:
        """The scale of the term that outgrows the others; None if the function is exactly 0."""
        scales = list(series)
        while scales:
            rivals = [s for s in scales if not any(self._surely(s, other) for other in scales)]
            leader = reduce(lambda one, other: one if self._larger(one, other) else other, rivals)
            if series[leader] is BOUNDED:
                raise _Coarse
            if series[leader].is_Rational or holds(self.context, relation(series[leader], "!=")):
                return leader
            scales.remove(leader)
        return None

    def _by_size(self, series: Series) -> tuple[Series, sp.Expr, Series]:
        """The unbounded terms, the constant one and those that vanish."""
        growths = {scale: self._growth(scale) for scale in series}
        large, level, small = ({s: c for s, c in series.items() if growths[s] == k} for k in (1, 0, -1))
        return large, self._sum((_ONE, c) for c in level.values()).get(_ONE, sp.S.Zero), small

    def _sum(self, terms: Iterable[tuple[Scale, sp.Expr]]) -> Series:
        total: Series = {}
        for scale, c in terms:
            if self._has_equations:
                scale = next((known for known in total if self._surely(known, scale, 0)), scale)
            old = total.get(scale)
            total[scale] = c if old is None else BOUNDED if BOUNDED in (old, c) else self._plain(old + c)
        remainders = [scale for scale, c in total.items() if c is BOUNDED]
        kept = {s: c for s, c in total.items() if c != 0 and not any(self._surely(s, r) for r in remainders)}
        if len(kept) > _MOST_TERMS:
            raise Unproved("an expansion is too long")
        return kept

    def _product(self, left: Series, right: Series) -> Series:
        pairs = ((one, other) for one in left.items() for other in right.items())
        return self._sum((self._times(s, r), BOUNDED if BOUNDED in (c, d) else c * d) for (s, c), (r, d) in pairs)

    def _taylor(self, small: Series, coefficient: Callable[[int], sp.Expr]) -> Series:
        total = {_ONE: BOUNDED}
        for k in reversed(range(self.order if small else 1)):
            total = self._sum([*self._product(total, small).items(), (_ONE, coefficient(k))])
        return total

    def _relative(self, series: Series) -> tuple[Scale, sp.Expr, Series]:
        """The function as scale × coefficient × (1 + small)."""
        if (leader := self._leader(series)) is None:
            raise Nonexistent("a logarithm of zero, or a division by it")
        rest = {scale: c for scale, c in series.items() if scale != leader and self._larger(leader, scale)}
        return leader, series[leader], self._product(rest, {self._times(_ONE, leader, -1): 1 / series[leader]})

    def __call__(self, expr: sp.Expr) -> Series:
        if expr not in self._known:
            self._known[expr] = self._expansion(expr)
        return self._known[expr]

    def _expansion(self, expr: sp.Expr) -> Series:
        if not self.moves(expr):
            if not all(holds(self.context, need) for need in domain(expr)):
                raise Nonexistent("a constant is undefined")
            if may_be_infinite(expr):
                raise Unproved("a constant may be infinite")
            return {_ONE: expr} if expr != 0 else {}
        if expr.is_Add:
            return self._sum(term for arg in expr.args for term in self(arg).items())
        if expr.is_Mul:
            return reduce(self._product, map(self, expr.args))
        if expr.is_Pow:
            return self._moving_power(*expr.args) if self.moves(expr.exp) else self._power(*expr.args)
        if isinstance(expr, sp.exp | sp.log):
            return (self._exp if isinstance(expr, sp.exp) else self._log)(self(expr.args[0]))
        if isinstance(expr, BRANCHING):
            return self(next((value for value, condition in branches(expr) if self.holds(condition)), sp.nan))
        with auxiliary():
            return self._floor(expr) if isinstance(expr, STEPPED) else self._function(expr)

    def _power(self, base: sp.Expr, k: sp.Expr) -> Series:
        series, _ = self(base), self(k)
        if k.is_Integer and k >= 0 and (k <= _MOST_EXPANDED or set(series.values()) == {BOUNDED}):
            return reduce(self._product, [series] * int(k), {_ONE: sp.S.One})
        if self._leader(series) is None:
            return self({1: sp.S.Zero, 0: sp.S.One, -1: sp.nan}[sign_of(self.context, k)])
        scale, c, small = self._relative(series)
        front = self._product({self._times(_ONE, scale, k): sp.S.One}, self(sp.Pow(c, k, evaluate=False)))
        choose = self._taylor(small, lambda j: falling(k, j) / sp.factorial(j))
        return self._product({s: self._plain(c) for s, c in front.items()}, choose)

    def _moving_power(self, base: sp.Expr, exponent: sp.Expr) -> Series:
        if (side := self.sign(base)) > 0:
            return self._exp(self._product(self(exponent), self._log(self(base))))
        if side == 0:
            return self({1: sp.S.Zero, 0: sp.S.One, -1: sp.nan}[self.sign(exponent)])
        # The limit is along the points where the exponent is whole, as for the sequence r**n.
        if not (exponent.is_integer or (exponent == self.x and self.point in INFINITE)):
            raise Unproved("a negative number is raised to a power that may not be whole")
        return self._product({_ONE: BOUNDED}, self._moving_power(-base, exponent))

    def _log(self, series: Series) -> Series:
        scale, c, small = self._relative(series)
        own = [*self(sp.log(c, evaluate=c == 1)).items(), *((_logarithm(base), k) for base, k in scale)]
        return self._sum(
            [*own, *self._taylor(small, lambda j: sp.Rational(-((-1) ** j), j) if j else sp.S.Zero).items()]
        )

    def _exp(self, series: Series) -> Series:
        large, constant, small = self._by_size(series)
        if BOUNDED in large.values():
            # With a negative leading term, exp(z) is below exp(half of that term).
            leader = self._leader(large)
            if self.order < _ORDERS[-2] or leader is None or sign_of(self.context, large[leader]) > 0:
                raise _Coarse
            large, constant = {leader: large[leader] / 2}, BOUNDED
        front = _ONE
        for scale, c in large.items():
            (base, k), *others = scale
            is_log = isinstance(base, int) and base > 0 and k == 1 and not others
            front = self._times(front, frozenset([(base - 1 if is_log else scale, self._plain(c))]))
        factor = {front: BOUNDED if constant is BOUNDED else sp.exp(constant)}
        return self._product(factor, self._taylor(small, lambda j: 1 / sp.factorial(j)))

    def _floor(self, node: sp.Expr) -> Series:
        turn = 1 if isinstance(node, sp.floor) else -1
        z = turn * node.args[0]
        if self.is_unsettled(z):
            return self._sum([*self(node.args[0]).items(), (_ONE, BOUNDED)])
        centre = self.limit(z)
        drops = holds(self.context, is_integer(centre)) and self.sign(sp.Add(z, -centre, evaluate=False)) < 0
        return self(turn * (build(sp.floor, centre) - int(drops)))

    def _function(self, call: sp.Expr) -> Series:
        if not (call.func in RECORDS or isinstance(call, Abstract | Integral)):
            raise Unproved(f"no rule gives a limit of {call.func.__name__}")
        # An equal formula may hide that an argument is undefined, as exp(2 log z) becomes z².
        for arg in call.args if call.func in RECORDS else ():
            self(arg)
        if (equal := near_an_edge(call, self)) is not None:
            return self(equal)
        moving = [arg for arg in dict.fromkeys(call.args) if self.moves(arg)]
        centres = {sp.Dummy(real=True): self.limit(arg) for arg in moving}
        general = build(call.func, *(dict(zip(moving, centres, strict=True)).get(arg, arg) for arg in call.args))
        if not all(holds(self.context, need) for need in smooth_at(general, centres)):
            raise Unproved(f"{call.func.__name__} is not smooth at the limit of its argument")
        steps = [self._by_size(self(arg))[2] for arg in moving]
        if len(steps) > 1:
            return self._sum([(_ONE, substitute(general, centres)), *((s, BOUNDED) for step in steps for s in step)])
        return self._taylor(steps[0], lambda j: substitute(general.diff((*centres, j)), centres) / sp.factorial(j))
