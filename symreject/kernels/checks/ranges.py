"""The sizes that the nodes of a graph can have, and the tests that no overflow or underflow has changed its value."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from symreject.kernels.graph import BRANCHES, FALSE, ONE, TESTS, ZERO, Node, ordered

# Sizes are powers of ten.
_LEAST, _LEAST_NORMAL, _MOST, _DIGITS = -323.3, -307.6, 308.26, 16
# An underflow whose error has grown to this size is tested for before it grows further.
_MOST_LOST = -120


@dataclass(frozen=True)
class Span:
    """What is known of a node before it is computed."""

    # Between these lies its size, unless it is 0, infinite or NaN.
    low: float = _LEAST
    high: float = _MOST
    # 1 if it is never negative, and -1 if it is never positive.
    sign: int = 0
    may_be_zero: bool = True
    # The error that underflows may have left in it.
    lost: float = -math.inf
    # 1 if it may be infinite because it is too large for a double; 2 if that may be so only of a part of it.
    overflow: int = 0

    def __and__(self, known: Span) -> Span:
        """With the sizes and the sign of another."""
        low, high = max(self.low, known.low), min(self.high, known.high)
        overflow = self.overflow if known.high == _MOST else 0
        return replace(self, low=low, high=high, sign=known.sign or self.sign, overflow=overflow)


def _clipped(span: Span) -> Span:
    if span.low < _LEAST_NORMAL:
        span = replace(span, low=max(span.low, _LEAST), lost=max(span.lost, _LEAST), may_be_zero=True)
    return replace(span, high=_MOST, overflow=span.overflow or 1) if span.high > _MOST else span


_ANY, _POSITIVE = _clipped(Span(-math.inf, math.inf)), _clipped(Span(-math.inf, math.inf, 1))
_LOGARITHM, _CHANCE = Span(-17, 3), _clipped(Span(-math.inf, 0.4, 1))
_VALUES = {
    **dict.fromkeys(("log", "PhiInv"), _LOGARITHM),
    **dict.fromkeys(("Phi", "erfc", "GammaP", "GammaQ", "BetaI"), _CHANCE),
    **dict.fromkeys(("floor", "ceil"), Span(0)),
    "cosh": Span(0, sign=1, may_be_zero=False, overflow=1),
    "cos": Span(-20, 0),
    "acos": Span(-9, 0.5, 1),
    "acosh": Span(-9, 3, 1),
    "stirling_rest": Span(-1, 3, 1, may_be_zero=False),
    "rough_log": Span(high=3, sign=1),
}
# Functions that are close to their argument near 0, with the largest sizes of their values.
_ODD = {"expm1": math.inf, "sinh": math.inf, "tan": 20, "log1p": 3, "asinh": 3, "atanh": 2, "erfinv": 1}
_ODD |= dict.fromkeys(("sin", "asin", "atan", "tanh", "erf"), 0.2)
# These hardly change between 0 and the smallest numbers, and these between the largest numbers and infinity.
_FLAT_AT_ZERO = {"exp", "moderate_exp", "cosh", "cos", "acos", "Phi", "erfc", "scaled_tail", "mean_excess", "exp_rest"}
_FLAT_AT_INFINITY = {"exp", "expm1", "sinh", "cosh", "Phi", "erfc", "erf", "atan", "tanh"}


class Ranges:
    """The `known` sizes and signs are tested elsewhere. `needs` has the tests that each node adds."""

    def __init__(self, root: Node, known: Mapping[Node, Span]) -> None:
        self.root, self.known = root, known
        self.spans: dict[Node, Span] = {}
        self.needs: dict[Node, list[Node]] = {}
        # How many of the tests are for underflow.
        self.underflows = 0
        self.of_result: list[Node] = []
        self.span(root)
        self._wanted = self.of_result
        self._sound(root, lost=_LEAST_NORMAL, overflow=1)

    def span(self, root: Node) -> Span:
        """That of any node."""
        for node in ordered([root], lambda node: () if node in self.spans else node.args):
            if node not in self.spans:
                self._wanted = self.needs[node] = []
                self.spans[node] = span = self._span(node)
                if known := self.known.get(node):
                    self.spans[node] = (self._sound(node, overflow=2) if known.low > _LEAST else span) & known
        return self.spans[root]

    def _sound(self, x: Node, lost: float = -math.inf, overflow: int = 0) -> Span:
        """The span of a node, after tests that it has no more of either trouble than this."""
        span = self.spans[x]
        if span.lost > lost:
            low, self.underflows = math.ceil(span.lost) + _DIGITS, self.underflows + 1
            self._wanted.append(~(abs(x) < float(f"1e{low}")))
            span = replace(span, low=max(low, span.low), lost=-math.inf, may_be_zero=False)
        if span.overflow > overflow:
            self._wanted.append(abs(x) < 1e300)
            span = replace(span, overflow=0)
        return span

    def _span(self, node: Node) -> Span:
        op, spans = node.op, [self.spans[arg] for arg in node.args]
        if op in TESTS:
            self._compared(node)
            return Span()
        if op in BRANCHES:
            return _union(*(self._chosen(node.args[0], side, side is node.args[1]) for side in node.args[1:]))
        if op in ("max", "min"):
            return _union(*spans)
        match op:
            case "constant":
                size = math.log10(abs(node.value)) if 0 < abs(node.value) < math.inf else None
                known = Span(math.inf, -math.inf) if size is None else Span(size, size, may_be_zero=False)
                return replace(known, sign=-1 if node.value < 0 else 1)
            case "argument":
                return Span()
            case "neg" | "abs" | "rounded":
                return replace(spans[0], sign={"neg": -spans[0].sign, "abs": 1}.get(op, spans[0].sign))
            case "add" | "sub":
                return _sum(spans[0], replace(spans[1], sign=spans[1].sign * (1 if op == "add" else -1)))
            case "mul" | "div":
                return self._product(op, *node.args)
            case "fma":
                return _sum(self._product("mul", *node.args[:2]), spans[2])
            case "sum_error" | "product_error" | "quotient_error":
                reach = sum(max(-span.low, span.high, 0) for span in spans[:: len(spans) // 2])
                return _clipped(Span(-reach - 2 * _DIGITS, reach))
            case "scaled":
                self._wanted.append(FALSE)  # a constant is out of range
                return _ANY
        return self._function(node)

    def _chosen(self, test: Node, side: Node, holds: bool) -> Span:
        """A side that the test compares with 0 has a known sign."""
        if test.op in ("lt", "le") and ZERO in test.args:
            is_first = test.args[1] is ZERO
            x, sign = test.args[not is_first], -1 if is_first == holds else 1
            if side in (x, -x):
                return replace(self.spans[side], sign=sign if side is x else -sign)
        return self.spans[side]

    def _compared(self, test: Node) -> None:
        if test.op in ("lt", "le", "eq"):
            for side, other in (test.args, test.args[::-1]):
                against = self.spans[other]
                if side.free:
                    lost = -math.inf if against.may_be_zero else against.low - _DIGITS
                    self._sound(side, lost, overflow=int(not against.overflow))

    def _product(self, op: str, a: Node, b: Node) -> Span:
        second = self._sound(b) if op == "div" else self._sound(b, _MOST_LOST - self.spans[a].high, 2)
        if op == "div":
            second = replace(second, low=-second.high, high=-second.low, may_be_zero=False)
        first = self._sound(a, _MOST_LOST - second.high, 2)
        overflows = (span.overflow * (1 if other.low >= 0 else 2) for span, other in ((first, second), (second, first)))
        span = Span(
            first.low + second.low,
            first.high + second.high,
            1 if a is b else first.sign * second.sign,
            first.may_be_zero or second.may_be_zero,
            max(first.lost + second.high, second.lost + first.high),
            min(2, max(overflows)),
        )
        return _clipped(span)

    def _function(self, node: Node) -> Span:
        op, x = node.op, node.args[0]
        if op in ("times_exp", "log_sum", "log_rest"):
            return self._of_two(node)
        lost = math.inf if op in _ODD else -_DIGITS - 4 if op in _FLAT_AT_ZERO else -math.inf
        span, *_ = (self._sound(arg, lost, int(op in _FLAT_AT_INFINITY)) for arg in node.args)
        if op in _ODD:
            high = 0.3 if op == "expm1" and span.sign < 0 else _ODD[op]
            sign = span.sign * (op not in ("sin", "tan"))
            return Span(min(span.low, -20), min(high, _MOST), sign, lost=span.lost, overflow=int(high > _MOST))
        match op:
            case "sqrt":
                return Span(span.low / 2, span.high / 2, 1, span.may_be_zero)
            case "exp" | "moderate_exp":
                most = 10 ** min(span.high, 9 if op == "exp" else 2.78) / math.log(10)
                return _clipped(Span(-most * (span.sign < 1), most * (span.sign > -1), 1, may_be_zero=False))
            case "exp_rest":
                return _clipped(Span(min(2 * span.low, 0) - 1, math.inf, 1))
            case "scaled_tail" | "mean_excess":
                return _clipped(Span(min(-span.high, 0) - 1, 0, 1, may_be_zero=False))
            case "lgamma":
                return _clipped(Span(-17, max(span.high, 0) + 3))
            case "digamma":
                return _clipped(Span(-17, max(-span.low, 17)))
            case "pow" if self.spans[x].sign > 0:
                return _POSITIVE
        return _VALUES.get(op, _ANY)

    def _of_two(self, node: Node) -> Span:
        a, b = node.args
        if node.op == "times_exp":
            is_small = self._sound(b, -_DIGITS - 4, 1).sign < 0
            factor = self._sound(a, _LEAST_NORMAL if is_small else -math.inf)
            return _clipped(Span(-math.inf, factor.high if is_small else math.inf, factor.sign, lost=factor.lost))
        first, second = self._sound(a), self._sound(b, math.inf)
        if node.op == "log_rest":
            return _clipped(Span(min(2 * second.low, 0) - 1, max(second.high, 3), -1))
        # The rest is all of the value beside a lead of 1, and all that is under the logarithm beside one of 0.
        if second.lost > -math.inf and (first.may_be_zero or first.low < second.lost + _DIGITS):
            self._wanted.append(~(abs(a + b) < float(f"1e{math.ceil(second.lost) + _DIGITS}")))
        return Span(min(second.low, -17), 3, second.sign * (a is ONE), lost=second.lost)


def _union(a: Span, b: Span) -> Span:
    signs = {span.sign for span in (a, b) if span.low < math.inf}
    return Span(
        min(a.low, b.low),
        max(a.high, b.high),
        signs.pop() if len(signs) == 1 else 0,
        a.may_be_zero or b.may_be_zero,
        max(a.lost, b.lost),
        max(a.overflow, b.overflow),
    )


def _sum(a: Span, b: Span) -> Span:
    """A term that is never 0 swamps what the other has lost to underflow."""
    both = _union(a, b)
    firm = max((span.low for span in (a, b) if not span.may_be_zero), default=None)
    low = (both.low if firm is None else firm) - (0 if both.sign else _DIGITS + 1)
    lost = -math.inf if firm is not None and firm > both.lost + _DIGITS else both.lost
    high = both.high + (0.31 if min(a.high, b.high) > both.high - _DIGITS else 0)
    overflow = both.overflow if both.sign or min(a.high, b.high) < _MOST - _DIGITS else 2 * bool(both.overflow)
    span = Span(max(low, _LEAST), min(high, _MOST), both.sign, firm is None or not both.sign, lost, overflow)
    return replace(span, overflow=overflow or 1) if high > _MOST else span
