"""Proposing points that meet the hypotheses: simple ones first, then special, random and extreme ones."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import count, islice
from random import Random

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core import smt
from symreject.checker.core.context import Context
from symreject.checker.core.evidence import Point
from symreject.checker.core.rule import Unproved
from symreject.checker.core.script import Clause
from symreject.checker.core.signs import declared_comparisons
from symreject.checker.zeros import zeros
from symreject.formula.domains import domain
from symreject.formula.trees import substitute, subterms

Values = dict[sp.Expr, sp.Expr]
_SIMPLE = [sp.Rational(text) for text in ("2", "3", "1/2", "-2", "1/3", "5", "-3", "-1/2", "3/4", "3/2", "1", "-1")]
_PATIENCE, _MOST_SOLVED = 40, 16


def bounds(symbol: sp.Expr, hypotheses: Iterable[sp.Basic]) -> tuple[list[sp.Expr], list[sp.Expr]]:
    """The lower and the upper bounds that linear hypotheses put on a symbol, strict or not."""
    lows: list[sp.Expr] = []
    highs: list[sp.Expr] = []
    for h in (*declared_comparisons(symbol), *hypotheses):
        if isinstance(h, Relational) and h.rel_op not in ("==", "!=") and symbol in h.free_symbols:
            rest, moving = (h.gts - h.lts).as_independent(symbol, as_Add=True)
            slope, factor = moving.as_independent(symbol, as_Add=False)
            if factor == symbol and (slope.is_positive or slope.is_negative):
                (lows if slope.is_positive else highs).append(-rest / slope)
    return lows, highs


class Sampler:
    """A seeded stream of points. Symbols that an equation fixes are computed from the others."""

    def __init__(self, context: Context, symbols: Iterable[sp.Expr], landmarks: Iterable[sp.Basic] = ()) -> None:
        self.context, self.random = context, Random(0)
        self.hypotheses = sorted(context.hypotheses, key=lambda h: bool(h.atoms(sp.Function, sp.Pow)))
        self.symbols = sorted(
            {*symbols, *(s for h in self.hypotheses for s in h.free_symbols)}, key=sp.default_sort_key
        )
        equations = [h for h in self.hypotheses if isinstance(h, sp.Eq) and not h.has(sp.floor) and h.lhs != h.rhs]
        # Each symbol that an equation fixes, in terms of the free ones.
        self.definitions: Values = {}
        for symbol, value in reversed(context.algebra.definitions.items() if equations else ()):
            self.definitions[symbol] = substitute(value, self.definitions)
        gaps = (h.lhs - h.rhs for h in equations if _is_unsolved(h, context))
        self.unsolved = [substitute(gap, self.definitions) for gap in gaps]
        self.whole = {symbol for symbol in self.symbols if symbol.is_integer} | context.algebra.whole
        self.free = [symbol for symbol in self.symbols if symbol not in self.definitions]
        self.bounds = {symbol: bounds(symbol, self.hypotheses) for symbol in self.symbols}
        numbers = {n for n in subterms(*landmarks, *self.hypotheses) if n.is_Rational}
        self.landmarks = sorted({sp.S.Zero, sp.S.One, *numbers, *(-n for n in numbers)})
        self.found: list[Values] = []

    def points(self) -> Iterator[Point]:
        """Points that meet the hypotheses, until new ones are hard to find."""
        seen, misses = set(), 0
        for turn in count():
            if misses == _PATIENCE // 4 and not self.found:
                values = self.from_solver()
            elif self.unsolved and 2 < misses < _MOST_SOLVED:
                values = self._on_the_equations(turn)
            elif self.found and misses > 2:
                values = self.moved(self.random.choice(self.found), turn)
            else:
                values = self._drawn(turn)
            key = tuple(values.get(symbol) for symbol in self.symbols)
            point = None if key in seen else self.admit(values)
            seen.add(key)
            misses = 0 if point else misses + 1
            if point:
                self.found.append(point.values)
                yield point
            if misses > (_PATIENCE if self.found else 5 * _PATIENCE) or not self.free:
                return

    def admit(self, values: Values) -> Point | None:
        """The point with these free values, if it meets the hypotheses."""
        values = dict(values)
        if not all(symbol in values for symbol in self.free):
            return None
        try:
            values |= {symbol: substitute(value, values) for symbol, value in self.definitions.items()}
        except OverflowError:
            return None
        if any(not value.is_Rational and not Point({}).meets(domain(value)) for value in values.values()):
            return None
        # The core confirms a counterexample with rigorous balls, so estimates can do no harm here.
        point = Point(values, rigorous=False)
        return point if point.meets(self.hypotheses) else None

    def _drawn(self, turn: int) -> Values:
        values: Values = {}
        for symbol in self.free if turn % 2 == 0 else reversed(self.free):
            values[symbol] = self._value(symbol, values, turn)
        return values

    def moved(self, values: Values, turn: int) -> Values:
        """The point with one coordinate drawn again."""
        symbol = self.random.choice(self.free)
        others = {s: value for s, value in values.items() if s != symbol}
        nudge = sp.Rational(self.random.randint(-9, 9), 1 if symbol in self.whole else self.random.choice((10, 100)))
        return others | {symbol: self._value(symbol, others, turn) if turn % 2 else values[symbol] + nudge}

    def range(self, symbol: sp.Expr, others: Values) -> tuple[sp.Rational | None, sp.Rational | None]:
        """The tightest bounds on a symbol, given the values of others."""
        lows, highs = ([v for end in ends if (v := _at(end, others)).is_Rational] for ends in self.bounds[symbol])
        return max(lows, default=None), min(highs, default=None)

    def _value(self, symbol: sp.Expr, others: Values, turn: int) -> sp.Expr:
        low, high = self.range(symbol, others)
        draw, style = self.random, 0 if turn < 4 else self.random.randrange(8)
        if style in (1, 2):
            ends = [end for end in (low, high) if end is not None]
            special = [*ends, sp.S.Zero, sp.S.One, *others.values(), draw.choice(self.landmarks)]
            value = draw.choice(special)
        elif style == 3 and turn > 10 and symbol not in self.whole:
            value = (
                draw.choice((-1, 1))
                * draw.randint(1, 9)
                * sp.Integer(10) ** round(draw.gauss(0.5, 1) * min(turn, 120) / 20)
            )
        elif style in (4, 5):
            value = sp.Rational(draw.randint(-300, 300), draw.choice((7, 13, 64, 101)))
        else:
            unused = [v for v in _SIMPLE[: 6 + 2 * turn] if v not in others.values()]
            value = draw.choice(unused or _SIMPLE)
        if low is not None and high is not None and not (low <= value <= high and (style or low < value < high)):
            value = low + (high - low) * abs(value) / (1 + abs(value))
        elif low is not None and value < low + (0 if style else sp.Rational(1, 10**9)):
            value = low + abs(value)
        elif high is not None and value > high:
            value = high - abs(value)
        return sp.ceiling(value) if symbol in self.whole else value

    def from_solver(self, *extra: Clause) -> Values:
        """z3's solution of the hypotheses and further clauses. It knows the functions only roughly."""
        algebra = self.context.algebra
        script = algebra.script(list(extra), algebra.ring.atoms)
        atoms = [atom for atom in script.atoms if atom.expr in self.free and atom.power is None]
        whole = any(atom.is_integer for atom in script.atoms)
        names = " ".join(f"v{atom.index}" for atom in atoms)
        answer, listing = smt.solve(script.text(integers=whole), "integer" if whole else "full", names)
        if answer != "sat":
            return {}
        numbers = [_number(term) for _, term in _nested(listing)] if atoms else []
        return self._drawn(0) | {atom.expr: n**atom.scale for atom, n in zip(atoms, numbers, strict=True)}

    def _on_the_equations(self, turn: int) -> Values:
        """A point of the equations that are not linear in any symbol. Each in turn is solved for one symbol."""
        values, taken = self._drawn(turn), set[sp.Expr]()
        for gap in self.unsolved:
            symbols = sorted(gap.free_symbols & {*self.free} - self.whole - taken, key=str)
            if symbols:
                symbol = symbols[turn // 2 % len(symbols)]
                others = {s: value for s, value in values.items() if s != symbol}
                with suppress(OverflowError):
                    found = zeros(substitute(gap, others), symbol, *self.range(symbol, others))
                    values[symbol] = self.random.choice(found or [values[symbol]])
            taken |= gap.free_symbols
        return values


def _is_unsolved(equation: sp.Eq, context: Context) -> bool:
    try:
        return context.algebra.settled(*equation.args) != 0
    except Unproved:
        return False


def _at(expr: sp.Expr, values: Values) -> sp.Expr:
    try:
        return substitute(expr, values) if expr.args else values.get(expr, expr)
    except OverflowError:
        return sp.nan


def _nested(text: str) -> list:
    stack: list[list] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", text):
        if token == "(":
            stack.append([])
        else:
            finished = stack.pop() if token == ")" else token
            stack[-1].append(finished)
    return stack[0][0]


def _number(term: str | list) -> sp.Expr:
    """A value in z3's notation: a rational, or the k-th real root of a polynomial in x."""
    if isinstance(term, str):
        return sp.Symbol("x") if term == "x" else sp.Rational(Fraction(term))
    head, (first, *rest) = term[0], map(_number, term[1:])
    if head == "root-obj":
        return sp.Poly(first).real_roots()[rest[0] - 1]
    if head == "-":
        return first - rest[0] if rest else -first
    return first / rest[0] if head == "/" else {"+": sp.Add, "*": sp.Mul, "^": sp.Pow}[head](first, *rest)


def witnesses(context: Context, symbols: set[sp.Expr]) -> Iterator[Values]:
    """A few points for the core to check that a problem is not empty."""
    return (point.values for point in islice(Sampler(context, symbols).points(), 12))
