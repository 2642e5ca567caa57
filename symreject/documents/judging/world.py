"""Arbitrary values for all that a formula leaves open (data, functions, laws and matrices), and its value there."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, lru_cache, reduce
from operator import add, mul
from random import Random as Generator
from typing import Any

import sympy as sp
from flint import arb, arb_mat, fmpq
from sympy.core.function import AppliedUndef

from symreject.documents.meaning.invented import CENTRED, STANDARDISED
from symreject.formula.balls import Evaluator, Imprecise, Number, Unsupported
from symreject.formula.expectation import Expectation, Independent, Moment, is_random_name, random_variables
from symreject.formula.nodes import Indicator, Integral
from symreject.formula.trees import scope_of, subterms

PRECISION = 192
#: The most subexpressions that one look may evaluate, which takes about a fifth of a second.
_MOST_WORK = 60_000
_MOST_TERMS = 150
_HIGHEST_ORDER = 4
_STEP = fmpq(1, 2**32)
_CHANCES = (fmpq(1, 6), fmpq(1, 2), fmpq(1, 3))
#: Values with mean 0 and variance 1 under those chances.
_STANDARD = (fmpq(2), fmpq(0), fmpq(-1))


@lru_cache(maxsize=65536)
def _arbitrary(*key: Hashable) -> fmpq:
    """A number between 0.25 and 0.9 that depends on nothing but the key."""
    return fmpq(Generator(repr(key)).randint(250, 900), 997)


@lru_cache(maxsize=16)
def _memory(*_world: Hashable) -> dict[Hashable, Number]:
    return {}


class World:
    """One choice of everything that is open. Later attempts leave the unit interval."""

    def __init__(self, claim: sp.Basic, assumptions: Sequence[sp.Basic], attempt: int) -> None:
        nodes = list(subterms(claim, *assumptions))
        ends = [
            end for node in nodes if isinstance(node, sp.Sum | sp.Product) for each in node.limits for end in each[1:]
        ]
        shapes = [node.shape for node in nodes if isinstance(node, sp.MatrixSymbol | sp.Identity)]
        ends += [count for node in nodes if isinstance(node, sp.Derivative) for _, count in node.variable_count]
        self.counts = _names(*ends, *(size for shape in shapes for size in shape))
        self.counts |= _names(
            *(node.args[0] for node in nodes if isinstance(node, sp.floor) and node.args[0].is_Symbol)
        )
        self.subscripts = _names(*(i for node in nodes if isinstance(node, sp.Indexed) for i in node.indices))
        self.rows = _names(*(rows for rows, columns in shapes if columns not in (rows, 1)))
        self.symmetric = {str(each.rhs) for each in assumptions if isinstance(each, sp.Eq) and each.rhs.is_Matrix}
        self.independent = any(isinstance(each, Independent) for each in assumptions)
        self.attempt, self.work = attempt, 0
        self.redrawn: dict[str, int] = {}
        self._nudged: str | None = None
        self._remember()

    def _remember(self) -> None:
        """Share what was worked out in an equal world, as one side of a step stays while the other is changed."""
        sets = map(frozenset, (self.counts, self.subscripts, self.rows, self.symmetric, self.redrawn.items()))
        self.remembered = _memory(*sets, self.independent, self.attempt, self._nudged)
        if len(self.remembered) > _MOST_WORK:
            self.remembered.clear()

    def nudge(self, name: str) -> None:
        """Move what has this name a little, and put back whatever was moved before."""
        self._nudged, self.work = name, 0
        self._remember()

    def is_nudged(self, name: str) -> bool:
        """Whether this is the name that was moved, or an entry of it."""
        return self._nudged is not None and (name == self._nudged or name.startswith(self._nudged + "["))

    def redraw(self, symbols: Iterable[sp.Basic]) -> None:
        """Give one of these symbols another value."""
        if names := sorted(_names(*symbols)):
            name = Generator(sum(self.redrawn.values())).choice(names)
            self.redrawn[name] = self.redrawn.get(name, 0) + 1
            self._remember()

    def number(self, name: str, *place: Hashable) -> fmpq:
        turn, nudged = self.redrawn.get(name, 0), self.is_nudged(name)
        value = _arbitrary(name, place, self.attempt, turn)
        if name in self.counts or name in self.subscripts:
            turn += nudged
        elif nudged:
            value *= 1 - _arbitrary(place) / 8
        if name in self.counts:
            return fmpq(
                3 + turn if name in self.rows or (name in "nN" and not place) else 2 + turn + (value > fmpq(3, 5))
            )
        if name in self.subscripts:
            return fmpq(1 + (turn + (value > fmpq(3, 5))) % 2)
        if turn:
            return (value, 1 + 4 * value, -value, fmpq(1), value / 2, fmpq(0))[turn % 6]
        return value if self.attempt == 0 or _arbitrary(name, self.attempt) < fmpq(1, 2) else 1 + 3 * value

    def matrix(self, name: str, rows: int, columns: int) -> arb_mat:
        """A matrix that is positive definite if it is square."""
        if rows * columns > _MOST_TERMS:
            raise Unsupported("a matrix is too large")
        places = [(i, j) for i in range(rows) for j in range(columns)]
        places = [(min(at), max(at)) for at in places] if name in self.symmetric else places
        key = self._drawn(name)
        return arb_mat(rows, columns, [_arbitrary(key, i, j) + rows * (i == j and rows == columns) for i, j in places])

    def function(self, name: str, arguments: Sequence[Number]) -> arb:
        """A smooth, positive function that decays, so that its sums and integrals converge."""
        key = self._drawn(name)
        gaps = [_arbitrary(key, at) * (arb(x) - _arbitrary(at, key)) for at, x in enumerate(arguments)]
        return _arbitrary(key) * (-sum((gap * gap for gap in [*gaps, sum(gaps, arb(0))]), arb(0)) / 4).exp()

    def _drawn(self, name: str) -> str:
        return name + "'" * self.is_nudged(name)


def _names(*exprs: sp.Basic) -> set[str]:
    """The names of the symbols and families in expressions, without those that only number an entry."""
    found: set[str] = set()
    for expr in exprs:
        found |= (
            {expr.name if expr.is_Symbol and not expr.args else str(expr.base)}
            if _is_name(expr)
            else _names(*expr.args)
        )
    return found


def _is_name(expr: sp.Basic) -> bool:
    return isinstance(expr, sp.Symbol | sp.Indexed)


class _UnchosenError(Exception):
    """The outcome of a source of randomness is needed."""


@lru_cache(maxsize=8192)
def _depends_on(expr: sp.Basic) -> frozenset[sp.Basic] | None:
    """The free symbols of an expression, or None if it is random."""
    return None if random_variables(expr) else frozenset(expr.free_symbols)


class Probe(Evaluator):
    """Approximate values in a world. `point` overrides symbols and entries, and `outcomes` are those of a mean."""

    def __init__(self, world: World, point: Mapping[Any, Number] | None = None, outcomes: dict | None = None) -> None:
        super().__init__(point or {}, rigorous=False)
        self.world, self.outcomes = world, outcomes

    def at(self, changes: Mapping[Any, Number]) -> "Probe":
        return Probe(self.world, {**self.point, **changes}, self.outcomes)

    def __call__(self, expr: sp.Basic) -> Any:
        if not expr.is_Matrix:
            return super().__call__(expr)
        if expr not in self._known:
            self._known[expr] = self._matrix(expr)
        return self._known[expr]

    def _compute(self, expr: sp.Basic) -> Number:
        self.world.work += 1
        if self.world.work > _MOST_WORK:
            raise Unsupported("it takes too long")
        if expr.is_Add or expr.is_Mul or expr.is_Pow or expr.is_Rational:
            return super()._compute(expr)
        if _is_name(expr):
            return self._named(expr)
        if isinstance(expr, AppliedUndef):
            return self.world.function(expr.name, [self(arg) for arg in expr.args])
        if isinstance(expr, sp.Trace | sp.Determinant):
            return self(expr.arg).trace() if isinstance(expr, sp.Trace) else self(expr.arg).det()
        if isinstance(expr, sp.Derivative):
            if any(moment.has(Indicator) for moment in expr.atoms(Moment)):
                raise Unsupported("with three outcomes, a probability has the slope 0")
            orders = [(variable, self._whole(count)) for variable, count in expr.variable_count]
            if any(order > _HIGHEST_ORDER for _, order in orders):
                raise Unsupported("a derivative is of too high an order for differences")
            return self._slope(expr.expr, [variable for variable, order in orders for _ in range(order)])
        if isinstance(expr, sp.Subs):
            return self.at(dict(zip(expr.variables, map(self, expr.point), strict=True)))(expr.expr)
        if isinstance(expr, sp.Sum | sp.Product | sp.Limit | Integral | Moment):
            return self._remembered(expr)
        return super()._compute(expr)

    def _whole(self, expr: sp.Basic) -> int:
        value = self(sp.S(expr))
        if not (isinstance(value, fmpq) and value.q == 1):
            raise Imprecise("a count is not whole")
        return int(value.p)

    def _entry(self, expr: sp.Basic) -> tuple[Any, ...]:
        return (expr.base.name, *map(self._whole, expr.indices)) if isinstance(expr, sp.Indexed) else (expr.name,)

    def _named(self, expr: sp.Basic) -> Number:
        entry = self._entry(expr)
        if self.outcomes is None or not is_random_name(expr):
            return self.point[entry] if entry in self.point else self.world.number(*entry)
        source = entry if self.world.independent else ()
        if source not in self.outcomes:
            raise _UnchosenError(source)
        if entry[0].startswith((CENTRED, STANDARDISED)):
            return _STANDARD[self.outcomes[source]] + self.world.is_nudged(entry[0])
        return self.world.number(*entry, "outcome", self.outcomes[source])

    def _remembered(self, expr: sp.Basic) -> Number:
        """Means inside sums would otherwise be worked out again for every term."""
        free = _depends_on(expr)
        if free is None:
            return self._operator(expr)
        held = [(name, value) for name, value in self.point.items() if isinstance(name, tuple) or name in free]
        key = (expr, *((name, value if isinstance(value, fmpq) else value.mid().man_exp()) for name, value in held))
        value = self.world.remembered.get(key)
        if value is None:
            value = self.world.remembered[key] = self._operator(expr)
        return value

    def _operator(self, expr: sp.Basic) -> Number:
        if isinstance(expr, Moment):
            return self._mean(expr.args[0], {}) if isinstance(expr, Expectation) else self(expr.as_expectation())
        scope = scope_of(expr)
        if scope is None:
            raise Unsupported("it binds no variable")

        def term(value: Number) -> Number:
            return self.at({scope.variables[0]: value})(scope.inside)

        if isinstance(expr, Integral):
            return _quadrature(term, self.ball(expr.lower), self.ball(expr.upper))
        if isinstance(expr, sp.Limit):
            return _limit(term, self.ball(expr.args[2]), -1 if str(expr.args[3]) == "-" else 1)
        first, last = scope.outside
        if last is sp.oo and isinstance(expr, sp.Sum):
            return _series(term, self._whole(first))
        terms = (term(fmpq(index)) for index in range(self._whole(first), self._whole(last) + 1))
        return reduce(add, terms, fmpq(0)) if isinstance(expr, sp.Sum) else reduce(mul, terms, fmpq(1))

    def _mean(self, body: sp.Basic, outcomes: dict) -> Number:
        try:
            return Probe(self.world, self.point, outcomes)(body)
        except _UnchosenError as needed:
            (source,) = needed.args
        return sum(chance * self._mean(body, outcomes | {source: n}) for n, chance in enumerate(_CHANCES))

    def _slope(self, body: sp.Basic, variables: Sequence[sp.Basic]) -> arb:
        if not variables:
            return self.ball(body)
        variable, *others = variables
        key = self._entry(variable) if isinstance(variable, sp.Indexed) else variable
        above, below = (self.at({key: self(variable) + step})._slope(body, others) for step in (_STEP, -_STEP))
        slope = (above.mid() - below.mid()) / (2 * _STEP)
        return arb(slope.mid(), 10 * above.rad() + 1e-12 * (1 + abs(slope.mid())))

    def _matrix(self, expr: sp.Basic) -> arb_mat:
        if isinstance(expr, sp.MatMul | sp.MatAdd):
            return reduce(mul if expr.is_MatMul else add, map(self, expr.args))
        if isinstance(expr, sp.Transpose):
            return self(expr.arg).transpose()
        if isinstance(expr, sp.MatPow) and expr.exp.is_Integer:
            return (self(expr.base) if expr.exp > 0 else self(expr.base).inv()) ** abs(int(expr.exp))
        rows, columns = map(self._whole, expr.shape)
        if isinstance(expr, sp.MatrixBase):
            return arb_mat(rows, columns, list(map(self, expr)))
        if isinstance(expr, sp.MatrixSymbol):
            return self.world.matrix(expr.name, rows, columns)
        if isinstance(expr, sp.Identity | sp.ZeroMatrix) and rows * columns <= _MOST_TERMS:
            return arb_mat(rows, columns, int(expr.is_Identity is True))
        raise Unsupported(f"cannot evaluate {type(expr).__name__}")


def _limit(term: Callable[[Number], Number], target: arb, side: int) -> arb:
    near, nearer = (
        arb(term(target + side * step if target.is_finite() else (1 if target > 0 else -1) / step))
        for step in (_STEP, _STEP**2)
    )
    return nearer + arb(0, 10 * abs(near - nearer).upper() + 1e-9)


def _series(term: Callable[[Number], Number], first: int) -> arb:
    total, recent = arb(0), [arb(1)] * 4
    for index in range(first, first + _MOST_TERMS):
        value = arb(term(fmpq(index)))
        total, recent = total + value, [*recent[1:], abs(value)]
        if sum(recent) < 1e-9:
            return total + arb(0, 1e-6)
    raise Unsupported("a series converges slowly, if at all")


@cache
def _nodes(fineness: int) -> list[tuple[arb, arb]]:
    """The points and weights of the tanh-sinh rule on (0, 1), with a step of 1 / fineness."""
    times = [arb(k) / fineness for k in range(-7 * fineness // 2, 7 * fineness // 2 + 1)]
    points = [1 / (1 + (-arb.pi() * t.sinh()).exp()) for t in times]
    return [(u.mid(), arb.pi() * t.cosh() * u * (1 - u) / fineness) for t, u in zip(times, points, strict=True)]


def _quadrature(body: Callable[[Number], Number], low: arb, high: arb, fineness: int = 8) -> arb:
    """An integral, with its distance from the rule at twice the step as its error."""
    if low > high:
        return -_quadrature(body, high, low)
    if not (low.is_finite() or high.is_finite()):
        return _quadrature(body, low, arb(0)) + _quadrature(body, arb(0), high)
    if low.is_finite() and high.is_finite():
        terms = [body(low + (high - low) * u) * (high - low) * weight for u, weight in _nodes(fineness)]
    else:
        end, way = (low, 1) if low.is_finite() else (high, -1)
        terms = [body(end + way * u / (1 - u)) * weight / (1 - u) ** 2 for u, weight in _nodes(fineness)]
    total = sum(terms, arb(0))
    error = abs(total.mid() - 2 * sum(terms[::2], arb(0)).mid())
    if fineness == 8 and error > 1e-3 * abs(total):
        return _quadrature(body, low, high, 32)
    return total + arb(0, 2 * (error + abs(terms[0]) + abs(terms[-1])).upper() + 1e-9)
