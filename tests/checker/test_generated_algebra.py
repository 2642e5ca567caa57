"""Normal forms of generated sums, moments and matrices against plain evaluation, which shares no code with them."""

import math
import operator
import os
from fractions import Fraction
from functools import reduce
from itertools import product
from random import Random as Generator

import pytest
import sympy as sp

from symreject.checker.core.context import Context
from symreject.checker.core.session import Session
from symreject.checker.search import advise
from symreject.formula.domains import domain
from symreject.formula.expectation import Covariance, Expectation, Independent, Random, Variance
from symreject.formula.indexed import Always
from symreject.formula.nodes import Indicator
from symreject.formula.trees import build, relation

SEEDS = range(int(os.environ.get("SYMREJECT_GENERATED", "40")))
n, m, i, j = sp.symbols("n m i j", integer=True)
a, b = sp.symbols("a b", real=True)
x, y = (sp.IndexedBase(name, real=True) for name in "xy")
Z = sp.IndexedBase(Random("Z"))
X, Y = Random("X"), Random("Y")
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq}
ORDERS["!="] = operator.ne
CALLS = {sp.exp: math.exp, sp.log: math.log, sp.Abs: abs, sp.floor: math.floor, sp.loggamma: math.lgamma}
CALLS |= {sp.gamma: math.gamma, sp.factorial: lambda z: math.gamma(z + 1), sp.Not: operator.not_}
CALLS |= {sp.binomial: lambda top, low: Fraction(str(sp.binomial(sp.S(top), sp.S(low))))}
CALLS |= {sp.polygamma: lambda order, z: float(sp.polygamma(sp.S(order), sp.S(z)))}
CALLS |= {sp.KroneckerDelta: lambda p, q: int(p == q), Indicator: int, sp.Max: max}
UNDEFINED = (ZeroDivisionError, ValueError, OverflowError)


def value(expr, point):
    def of(part, at=None):
        return value(part, point | (at or {}))

    if expr in point:
        return point[expr]
    if expr.is_Rational or expr.is_NumberSymbol:
        return Fraction(expr.p, expr.q) if expr.is_Rational else float(expr)
    if expr in (sp.true, sp.false):
        return bool(expr)
    if expr in (sp.nan, sp.zoo):
        raise ValueError
    if isinstance(expr, sp.Indexed):
        return point[expr.base][int(of(expr.indices[0])) % len(point[expr.base])]
    if isinstance(expr, sp.Sum | sp.Product):
        *inner, (index, low, high) = expr.limits
        term = build(expr.func, expr.function, *inner) if inner else expr.function
        # What a term needs whatever its index is needed also when the range is empty.
        if not all(or_none(need, point) for need in domain(expr)):
            raise ValueError
        terms = (of(term, at={index: Fraction(place)}) for place in range(int(of(low)), int(of(high)) + 1))
        return sum(terms) if isinstance(expr, sp.Sum) else math.prod(terms)
    if isinstance(expr, Always):
        places = [
            dict(zip(expr.indices, p, strict=True))
            for p in product(map(Fraction, range(-3, 12)), repeat=len(expr.indices))
        ]
        return int(all(of(expr.args[0], at=p | o) for p in places for _, o in point.get("law", [(1, {})])))
    if isinstance(expr, Expectation):
        return sum(mass * of(expr.args[0], at=outcome) for mass, outcome in point["law"])
    if isinstance(expr, Variance | Covariance):
        u, v = expr.args[0], expr.args[-1]
        mean_u, mean_v = of(Expectation(u)), of(Expectation(v))
        return sum(mass * (of(u, at=o) - mean_u) * (of(v, at=o) - mean_v) for mass, o in point["law"])
    if isinstance(expr, sp.Piecewise):
        for result, condition in expr.args:
            if of(condition):
                return of(result)
        raise ValueError
    if isinstance(expr, sp.And | sp.Or | sp.Implies):
        return _connective(expr, point)
    args = [of(arg) for arg in expr.args]
    if expr.is_Relational:
        return ORDERS[expr.rel_op](*args)
    if expr.is_Pow and isinstance(result := Fraction(args[0]) ** args[1], complex):
        raise ValueError
    return (
        result
        if expr.is_Pow
        else sum(args)
        if expr.is_Add
        else math.prod(args)
        if expr.is_Mul
        else CALLS[expr.func](*args)
    )


def _connective(statement, point):
    if isinstance(statement, sp.Implies):
        return not value(statement.args[0], point) or value(statement.args[1], point)
    truths = [or_none(part, point) for part in statement.args]
    return any(truths) if isinstance(statement, sp.Or) else all(truths)


def or_none(expr, point):
    try:
        return value(expr, point)
    except UNDEFINED:
        return None


def agree(expr, hypotheses, points):
    """The normal form has the same value wherever there is one, and none elsewhere within the visible domain."""
    context = Context((), Session(advise)).assuming(*hypotheses, *domain(expr))
    reduced = context.reduce(expr)
    for point in points:
        if all(or_none(h, point) for h in (*hypotheses, *domain(expr)) if not isinstance(h, Independent)):
            expected, found = or_none(expr, point), or_none(reduced, point)
            assert found == (None if expected is None else pytest.approx(float(expected), rel=1e-7, abs=1e-7)), point


def some_sum(draw, indices=(), head=None):
    index = (i, j)[len(indices)]
    inner = (*indices, index)

    def factor():
        at = draw.choice(inner)
        entry = draw.choice((x, y))[draw.choice((at, at, at, at + 1, at - 1, n - at))]
        switch = relation(at, draw.choice(list(ORDERS)), draw.choice((m, n, 2, *inner)))
        plain = [entry, entry, entry + a, entry - b * at, at, a, n - 1, abs(entry), sp.exp(a * entry)]
        partial = [
            sp.log(entry * draw.choice((1, a, n))),
            1 / (entry + draw.choice((0, a))),
            1 / (at + 1),
            1 / (at - 2),
        ]
        concrete = [a**at, 2**at, (-1) ** at, sp.binomial(n, at), b ** (n - at), 1 / sp.factorial(at)]
        jumps = [Indicator(switch), sp.KroneckerDelta(at, m), build(sp.Piecewise, (entry, switch), (a, sp.true))]
        if not indices and draw.random() < 0.15:
            return some_sum(draw, inner, sp.Sum)
        return draw.choice(
            draw.choice([plain, plain, partial, jumps] if has_data else [concrete, concrete, [at, a, at + b]])
        )

    has_data = draw.random() < 0.7
    term = sp.Add(
        *(sp.Mul(*(factor() for _ in range(draw.randint(1, 3 - len(indices))))) for _ in range(draw.choice((1, 1, 2))))
    )
    low = draw.choice((1, 1, 0, 0, 2, m + 1, *indices))
    high = draw.choice((n, n, n, n + 1, n - 1, m + n, *indices))
    return build(head or draw.choice((sp.Sum,) * 4 + (sp.Product,)), term, (index, sp.S(low), high))


def small(draw, count, positive=False):
    return [Fraction(draw.randint(1 if positive else -3, 4), draw.choice((1, 1, 2))) for _ in range(count)]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_normal_form_of_a_sum_keeps_its_value_and_its_domain(seed):
    draw = Generator(seed)
    hypotheses = draw.sample([n >= 0, n >= 1, m >= 0, m >= 1, m <= n, a > 0, b > 0], draw.randint(0, 5))
    points = [
        {n: Fraction(size), m: Fraction(draw.randint(-1, 3)), **dict(zip((a, b), small(draw, 2, plus), strict=True))}
        | {x: small(draw, 19, plus), y: small(draw, 19, plus)}
        for size in (-1, 0, 0, 1, 1, 2, 3, 4)
        for plus in (False, True)
    ]
    agree(some_sum(draw), hypotheses, points)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_normal_form_of_a_moment_keeps_its_value(seed):
    draw = Generator(seed)

    def factor(depth):
        v, w = draw.choice((X, Y, Z[1], Z[m])), draw.choice((X, Y, Z[2]))
        event = relation(v, draw.choice(list(ORDERS)), draw.choice((0, a, w)))
        events = [event, build(sp.Or, event, w > 1), build(sp.And, event, w <= 1)]
        total = build(sp.Sum, draw.choice((Z[i], Z[i] * w, x[i] * Z[i] ** 2, Z[i] + a)), (i, sp.S.One, n))
        options = [v, v + a * w, v**2, abs(v), sp.exp(v + w), Indicator(draw.choice(events)), total, 1 / (1 + v**2)]
        return v - moment(1) if not depth and draw.random() < 0.2 else draw.choice(options)

    def moment(depth):
        head, body = draw.choice((Expectation, Expectation, Variance, Covariance)), factor(depth)
        return (
            Covariance(body, factor(depth))
            if head is Covariance
            else head(body * factor(1) ** int(head is Expectation))
        )

    points = []
    for size, index in ((0, 1), (1, 2), (2, 1), (2, 2)):
        margins = [list(zip((Fraction(1, 3), Fraction(2, 3)), small(draw, 2), strict=True)) for _ in range(4)]
        law = [(p * q * r * s, {X: u, Y: v, Z: [w, z]}) for (p, u), (q, v), (r, w), (s, z) in product(*margins)]
        points.append({n: Fraction(size), m: Fraction(index), a: small(draw, 1)[0], x: small(draw, 3), "law": law})
    agree(moment(0), draw.sample([Independent(X, Y), Independent(Z), Independent(X, Y, Z), n >= 1], 2), points)


p, q = sp.symbols("p q", positive=True, integer=True)
SIZES = {p: 3, q: 2}
SYMBOLS = [
    sp.MatrixSymbol(f"M{r}{c}{copy}", r, c) for r in (p, q, 1) for c in (p, q, 1) for copy in "ab" if (r, c) != (1, 1)
]
SYMMETRIC = sp.MatrixSymbol("Mppa", p, p)


def some_matrix(draw, rows, columns, depth):
    named = [M for M in SYMBOLS if M.shape == (rows, columns)] + [sp.Identity(rows)] * (rows == columns)
    if depth <= 0:
        return draw.choice(named)
    middle = draw.choice((p, q, 1, rows))
    options = [
        lambda: sp.MatMul(some_matrix(draw, rows, middle, depth - 1), some_matrix(draw, middle, columns, depth - 1)),
        lambda: sp.MatAdd(*(some_matrix(draw, rows, columns, depth - less) for less in (1, 2))),
        lambda: sp.Transpose(some_matrix(draw, columns, rows, depth - 1)),
        lambda: sp.MatMul(draw.choice((a, -1, 2)), some_matrix(draw, rows, columns, depth - 1)),
    ]
    inverses = [lambda: sp.Inverse(some_matrix(draw, rows, rows, depth - 1))] * 2 * (rows == columns)
    return draw.choice([options[0], *options, *inverses])()


def written_out(expr, point):
    if expr in point or not expr.args:
        return point.get(expr, expr)
    args = [written_out(arg, point) for arg in expr.args]
    if isinstance(expr, sp.MatMul | sp.MatAdd):
        return reduce(operator.mul if expr.is_MatMul else operator.add, args)
    methods = {sp.Transpose: "transpose", sp.Inverse: "inv", sp.Trace: "trace", sp.Determinant: "det"}
    if expr.func in methods:
        return getattr(args[0], methods[expr.func])()
    return sp.eye(*args) if isinstance(expr, sp.Identity) else expr.func(*args)


def some_number_of_matrices(draw):
    size = draw.choice((p, p, q, sp.S.One))
    expr = draw.choice((sp.Trace, sp.Determinant))(some_matrix(draw, size, size, 4))
    point = {**{s: sp.Integer(v) for s, v in SIZES.items()}, a: sp.Integer(draw.choice((-2, 0, 3)))}
    for matrix in SYMBOLS:
        rows, columns = (SIZES.get(s, 1) for s in matrix.shape)
        point[matrix] = sp.Matrix(rows, columns, [draw.randint(-4, 4) for _ in range(rows * columns)])
    point[SYMMETRIC] += point[SYMMETRIC].T
    try:
        return expr, point, written_out(expr, point)
    except ValueError:  # a matrix is singular
        return some_number_of_matrices(draw)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_normal_form_of_a_trace_or_determinant_keeps_its_value(seed):
    expr, point, expected = some_number_of_matrices(Generator(seed))
    context = Context().assuming(sp.Eq(SYMMETRIC.T, SYMMETRIC, evaluate=False), *domain(expr))
    assert written_out(context.reduce(expr), point) == expected
