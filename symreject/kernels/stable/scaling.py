"""Products of sums of exponentials as graphs that neither overflow nor cancel without need."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import prod

from symreject.kernels.graph import ONE, ZERO, Node, call, every, fallback, first_of, select, total
from symreject.kernels.special import log_near_one
from symreject.kernels.stable.algebra import UNIT, Product
from symreject.kernels.stable.exponents import Exponents, powers_product
from symreject.kernels.stable.polynomials import Polynomial, TooLarge, horner

_MOST_CASES = 36
_MOST_EXPONENTIALS = 12
# A sum of c exp(e), as the coefficient c of each exponent e.
Groups = dict[Polynomial, Polynomial]


@dataclass(frozen=True)
class Led:
    """A sum as (lead + rest) exp(e), where e is the exponent that goes with the first test that holds."""

    lead: Node
    rest: Node
    tests: Sequence[Node]
    exponents: Sequence[Polynomial]
    # The coefficient that goes with each test, and rest/lead.
    coefficients: Sequence[Node]
    share: Node | None = None


def times_exp(m: Node, e: Node) -> Node:
    """m exp(e), with care only where m may be large or small."""
    plain = e is ZERO or (m.op == "constant" and 1e-3 < abs(m.value) < 2)
    return m * call("exp", e) if plain else call("times_exp", m, e)


def _moderate_exp(e: Node) -> Node:
    return ONE if e is ZERO else call("moderate_exp", e)


def _at_zero(groups: Groups) -> Polynomial:
    return sum(groups.values(), Polynomial())


def _is_balanced(groups: Groups) -> bool:
    """Whether it is c exp(a) - c exp(b), for which expm1 is always the better way."""
    return len(groups) == 2 and not _at_zero(groups)


class Scaling:
    """The forms of one product."""

    def __init__(self, product: Product, exponents: Exponents) -> None:
        self.product, self.exponents, self.lowering = product, exponents, exponents.lowering
        self.exponent, self.coefficient = product.parts()
        self.sums, self.powers = [s.groups() for s in product.sums], list(product.sums.values())
        if any(len(groups) > _MOST_EXPONENTIALS for groups in self.sums):
            raise TooLarge

    def needs(self) -> Node:
        """Where the forms are the formula's value."""
        exponents = [self.exponent, *(e for groups in self.sums for e in groups)]
        return every([*self.product.needs, *(need for e in exponents for need in self.exponents.needs(e))])

    def _plain(self, polynomial: Polynomial) -> Node:
        return horner(polynomial, self.lowering)

    def _factors(self, values: Sequence[Node], scale: Node = ONE) -> Node:
        """The coefficient times the powers of these values of the sums."""
        factors = [(self._plain(self.coefficient), Fraction(1)), (scale, Fraction(1))]
        return powers_product([*factors, *zip(values, self.powers, strict=True)], self.lowering)

    def _sum(self, groups: Groups, times: Callable[[Node, Node], Node], near: bool = False) -> Node:
        if near or (_is_balanced(groups) and Polynomial() in groups):
            changes = (self._plain(c) * call("expm1", self.exponents.node(e)) for e, c in groups.items() if e)
            return self._plain(_at_zero(groups)) + total(changes)
        parts = [(self._plain(c), *self.exponents.exp(e)) for e, c in groups.items()]
        return total(times(c * m, e) for c, m, e in parts)

    def direct(self) -> Node:
        """Each sum as it stands."""
        m, e = self.exponents.exp(self.exponent)
        return times_exp(self._factors([self._sum(groups, times_exp) for groups in self.sums], m), e)

    def _pivoted(self) -> tuple[Polynomial, list[Groups]]:
        """Each sum over one of its exponentials, chosen to cancel the one outside."""
        exponent, shifted = self.exponent, []
        for groups, n in zip(self.sums, self.powers, strict=True):
            pivot = min(groups, key=lambda e: len(exponent + e.times(n)))
            exponent += pivot.times(n)
            shifted.append({e - pivot: c for e, c in groups.items()})
        return exponent, shifted

    def _within(self, exponents: Sequence[Polynomial], limit: float) -> Node:
        return every(abs(self.exponents.node(e)) < limit for e in exponents)

    def near(self) -> tuple[Node, Node]:
        """The test that the exponents within each sum are close, and the form with exp = 1 + expm1 for there."""
        exponent, sums = self._pivoted()
        value = self._factors([self._sum(groups, times_exp, near=True) for groups in sums])
        return self._within([e for groups in sums for e in groups], 1), times_exp(value, self.exponents.node(exponent))

    def careful(self) -> Node:
        """Each sum over its largest term. Where no exponent is extreme, a fixed term does as well for less."""
        sums = [self._led(groups) for groups in self.sums]
        values = [led.lead + led.rest for led in sums]
        exponent, pivoted = self._pivoted()
        quick = self._factors([self._sum(groups, lambda m, e: m * _moderate_exp(e)) for groups in pivoted])
        limit = 300 / float(1 + sum(map(abs, self.powers)))
        return call(
            "shortcut",
            self._within([exponent, *(e for groups in pivoted for e in groups)], limit),
            quick * _moderate_exp(self.exponents.node(exponent)),
            times_exp(self._factors(values), self._by_case(sums, self.exponents.node)),
        )

    def _led(self, groups: Groups) -> Led:
        """The sum over its largest exponential, among those whose coefficient is not 0."""
        exponents, coefficients = list(groups), [self._plain(c) for c in groups.values()]
        indices, balanced = range(len(groups)), _is_balanced(groups)
        gaps = [[self.exponents.node(other - e) for other in exponents] for e in exponents]
        absent = [ONE.equals(0) if balanced else c.equals(0) for c in coefficients]
        tests = [~absent[i] & every(absent[j] | (gaps[i][j] <= 0) for j in indices[i + 1 :]) for i in indices]
        rest = share = ZERO
        for k in indices[:-1]:
            others = [k + (k >= i) for i in indices]
            coefficient = first_of(tests, [coefficients[j] for j in others])
            gap = first_of(tests, [gaps[i][j] for i, j in enumerate(others)])
            if balanced:
                return Led(ZERO, coefficient * call("expm1", gap), tests, exponents, coefficients)
            if any(c.op != "constant" for c in coefficients):
                gap = select(gap > 0, 0, gap)  # only where the coefficient is 0
            rest += coefficient * call("exp", gap)
            share += first_of(tests, [coefficients[j] / coefficients[i] for i, j in enumerate(others)]) * call(
                "exp", gap
            )
        return Led(first_of(tests, coefficients), rest, tests, exponents, coefficients, share)

    def _by_case(self, sums: Sequence[Led], value: Callable[[Polynomial], Node]) -> Node:
        """A function of the whole exponent, which is simplified apart for each choice of leading terms."""
        if prod(len(led.tests) for led in sums) > _MOST_CASES:
            raise TooLarge

        def choose(exponent: Polynomial, left: Sequence[tuple[Led, Fraction]]) -> Node:
            if not left:
                return value(exponent)
            (led, n), *later = left
            return first_of(led.tests, [choose(exponent + e.times(n), later) for e in led.exponents])

        return choose(self.exponent, list(zip(sums, self.powers, strict=True)))

    def values(self) -> Iterator[Node]:
        """The usual forms of the product."""
        yield self.direct()
        yield self.careful()

    def mantissa(self) -> Node:
        """The product less its exponential."""
        return self._factors([led.lead + led.rest for led in map(self._led, self.sums)])

    def logarithm_near_one(self, excess: Node) -> Node:
        """The logarithm of the product, given also the product less 1."""
        e = self._by_case([*map(self._led, self.sums)], self.exponents.node)
        return log_near_one(self.mantissa(), excess) + select(abs(excess) < 0.5, 0, e)

    def logarithms(self) -> Iterator[Node]:
        """The usual forms of the logarithm of the product."""
        sums = [self._led(groups) for groups in self.sums]
        e, m = self._by_case(sums, self.exponents.node), self.mantissa()
        logs = [float(n) * call("log_sum", led.lead, led.rest) for led, n in zip(sums, self.powers, strict=True)]
        apart = call("log", self._plain(self.coefficient)) + total(logs) + e
        if len(sums) == 1 and (share := sums[0].share):
            (led,), n, scale = sums, self.powers[0], self._plain(self.coefficient)
            leads = [
                call("log", powers_product([(scale, Fraction(1)), (c, n)], self.lowering)) for c in led.coefficients
            ]
            shared = first_of(led.tests, leads) + e + float(n) * call("log_sum", 1, share)
            yield fallback(~call("isnan", shared), shared, call("log", m) + e)
        if len(sums) == 1 and self.coefficient == UNIT and self.powers[0] % 2:
            yield apart
        else:
            yield call("log", m) + e
            yield fallback(~call("isnan", apart), apart, call("log", m) + e)
