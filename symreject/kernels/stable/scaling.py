"""Products of sums of exponentials as graphs that neither overflow nor cancel without need."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from math import prod

from symreject.kernels.graph import ONE, TRUE, ZERO, Node, call, every, fallback, power, select, total
from symreject.kernels.special import log_near_one
from symreject.kernels.stable.algebra import Product
from symreject.kernels.stable.exponents import Exponents
from symreject.kernels.stable.polynomials import Polynomial, TooLarge, horner

_MOST_CASES = 36


@dataclass(frozen=True)
class Led:
    """A sum as (lead + rest) exp(e), where e is the exponent of the first case whose test holds."""

    lead: Node
    rest: Node
    cases: Sequence[tuple[Node, Polynomial]]


def first_of(tests: Sequence[Node], values: Sequence[Node]) -> Node:
    """The value of the first test that holds; the last value if none does."""
    pairs = reversed(list(zip(tests[:-1], values[:-1], strict=True)))
    return reduce(lambda otherwise, pair: select(*pair, otherwise), pairs, values[-1])


def times_exp(m: Node, e: Node) -> Node:
    """m exp(e), with care only where m may be large or small."""
    plain = e is ZERO or (m.op == "constant" and 1e-3 < abs(m.value) < 2)
    return m * call("exp", e) if plain else call("times_exp", m, e)


class Scaling:
    """Forms of one product. With `near`, each exp(e) in a sum is written as 1 + expm1(e)."""

    def __init__(self, product: Product, exponents: Exponents, near: bool) -> None:
        self.product, self.exponents, self.near = product, exponents, near
        self.lowering = exponents.lowering
        ((self.exponent, self.coefficient),) = (product.term.groups() or {Polynomial(): Polynomial()}).items()
        self.groups = {s: s.groups() for s in product.sums}

    def needs(self) -> Node:
        """Where the forms are the formula's value."""
        exponents = [self.exponent, *(e for groups in self.groups.values() for e in groups)]
        squared = [e for e in exponents if any(n > 1 for product, _ in e for _, n in product)]
        return every([*self.product.needs, *(need for e in squared for need in self.exponents.needs(e))])

    def _plain(self, polynomial: Polynomial) -> Node:
        return horner(polynomial, self.lowering)

    def _factors(self, values: Sequence[Node], scale: Node = ONE) -> Node:
        """The coefficient times the powers of these values of the sums."""
        sides: tuple[list[Node], list[Node]] = [self._plain(self.coefficient), scale], []
        for value, n in zip(values, self.product.sums.values(), strict=True):
            sides[n < 0].append(power(value, int(abs(n))) * (call("sqrt", value) if n.denominator == 2 else ONE))
        return self.lowering.quotient(*sides)

    def _sum(self, groups: dict[Polynomial, Polynomial], times: Callable[[Node, Node], Node]) -> Node:
        if self.near:
            changes = (self._plain(c) * call("expm1", self.exponents.node(e)) for e, c in groups.items() if e)
            return self._plain(sum(groups.values(), Polynomial())) + total(changes)
        parts = [(self._plain(c), *self.exponents.exp(e)) for e, c in groups.items()]
        return total(times(c * m, e) for c, m, e in parts)

    def direct(self) -> Node:
        """Each sum as it stands."""
        m, e = self.exponents.exp(self.exponent)
        return times_exp(self._factors([self._sum(groups, times_exp) for groups in self.groups.values()], m), e)

    def _led(self, groups: dict[Polynomial, Polynomial]) -> Led:
        """The sum over its largest exponential, among those whose coefficient is not 0."""
        exponents, coefficients = list(groups), [self._plain(c) for c in groups.values()]
        indices = range(len(groups))
        gaps = [[self.exponents.node(other - e) for other in exponents] for e in exponents]
        absent = [c.equals(0) for c in coefficients]
        tests = [~absent[i] & every(absent[j] | (gaps[i][j] <= 0) for j in indices[i + 1 :]) for i in indices]
        rest = ZERO
        for k in indices[:-1]:
            others = [k + (k >= i) for i in indices]
            coefficient = first_of(tests, [coefficients[j] for j in others])
            if self.exponents.algebra.sizes and not self.near:
                term = first_of(tests, [self._exp(exponents[j] - exponents[i]) for i, j in enumerate(others)])
                rest += select(coefficient.equals(0), 0, coefficient * term)
                continue
            gap = first_of(tests, [gaps[i][j] for i, j in enumerate(others)])
            if any(c.op != "constant" for c in coefficients):
                gap = select(gap > 0, 0, gap)  # only where the coefficient is 0
            rest += coefficient * call("expm1" if self.near else "exp", gap)
        lead = self._plain(sum(groups.values(), Polynomial())) if self.near else first_of(tests, coefficients)
        return Led(lead, rest, list(zip(tests, exponents, strict=True)))

    def _exp(self, exponent: Polynomial) -> Node:
        m, e = self.exponents.exp(exponent)
        return m * call("exp", e)

    def _by_case(self, sums: Sequence[Led], value: Callable[[Polynomial], Node]) -> Node:
        """A function of the whole exponent, which is simplified apart for each choice of leading terms."""
        if prod(len(led.cases) for led in sums) > _MOST_CASES:
            raise TooLarge

        def choose(exponent: Polynomial, left: Sequence[tuple[Led, Fraction]]) -> Node:
            if not left:
                return value(exponent)
            (led, n), *later = left
            return first_of(
                [test for test, _ in led.cases], [choose(exponent + e.times(n), later) for _, e in led.cases]
            )

        return choose(self.exponent, list(zip(sums, self.product.sums.values(), strict=True)))

    def _all_led(self) -> list[Led]:
        if any(len(groups) > 12 for groups in self.groups.values()):
            raise TooLarge
        return [self._led(groups) for groups in self.groups.values()]

    def careful(self) -> Node:
        """Each sum over its largest term."""
        sums = self._all_led()
        values = [led.lead + led.rest for led in sums]
        if self.exponents.algebra.sizes:
            scale = self._by_case(sums, lambda exponent: self.exponents.exp(exponent)[0])
            e = self._by_case(sums, lambda exponent: self.exponents.exp(exponent)[1])
            return times_exp(self._factors(values, scale), e)
        e = self._by_case(sums, self.exponents.node)
        quick, moderate = self._pivoted()
        return call("shortcut", moderate, quick, times_exp(self._factors(values), e))

    def _pivoted(self) -> tuple[Node, Node]:
        """Each sum over one fixed term, which takes fewer exponentials, and the test that none is extreme."""
        exponent, values, seen = self.exponent, [], []

        def times(m: Node, e: Node) -> Node:
            seen.append(e)
            return m * call("exp", e)

        for groups, n in zip(self.groups.values(), self.product.sums.values(), strict=True):
            pivot = min(groups, key=lambda e: len(exponent + e.times(n)))
            exponent += pivot.times(n)
            shifted = {e - pivot: c for e, c in groups.items()}
            seen += map(self.exponents.node, shifted) if self.near else []
            values.append(self._sum(shifted, times))
        m, e = self.exponents.exp(exponent)
        value = times(self._factors(values, m), e)
        limit = 300 / (1 + sum(map(abs, self.product.sums.values())))
        # The exponentials of such a form can cancel only if the leading terms do, but expm1 has no leading term.
        return value, ~TRUE if self.near and any(len(g) > 2 for g in self.groups.values()) else every(
            abs(e) < float(limit) for e in seen
        )

    def logarithms(self, excess: Callable[[], Node]) -> Iterator[Node]:
        """Forms of the logarithm of the product. `excess` gives the product less 1."""
        sums = self._all_led()
        e = self._by_case(sums, self.exponents.node)
        m = self._factors([led.lead + led.rest for led in sums])
        powers = list(self.product.sums.values())
        if len(sums) == 1 and powers[0] in (1, -1) and self.coefficient == Polynomial.of(1):
            yield float(powers[0]) * call("log_sum", sums[0].lead, sums[0].rest) + e
        yield call("log", m) + e
        near_one = abs(excess()) < 0.5
        yield log_near_one(m, excess()) + select(near_one, 0, e)
        if len(sums) > 1 or self.coefficient != Polynomial.of(1):
            parts = [float(n) * call("log_sum", led.lead, led.rest) for led, n in zip(sums, powers, strict=True)]
            apart = call("log", self._plain(self.coefficient)) + total(parts) + e
            yield fallback(~call("isnan", apart), apart, call("log", m) + e)
