"""Sums of squares, logarithms and log-gammas as graphs, with the terms that nearly cancel taken together."""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from itertools import combinations

import sympy as sp

from symreject.kernels.arithmetics.doubled import Doubled
from symreject.kernels.graph import ONE, ZERO, Node, call, every, fallback, patch
from symreject.kernels.lowering import Lowering, half_power, is_algebraic
from symreject.kernels.stable.algebra import Algebra
from symreject.kernels.stable.polynomials import Atom, Monomial, Polynomial, horner, monomial

Term = tuple[Monomial, Fraction]
# Below this, log-gammas are small enough to subtract as they are.
_LARGE_GAMMA_ARGUMENT = 16


def powers_product(factors: Iterable[tuple[Node, Fraction]], lowering: Lowering) -> Node:
    """The product of whole and half powers."""
    above: list[Node] = []
    below: list[Node] = []
    for base, n in factors:
        (above if n > 0 else below).append(half_power(base, abs(n)))
    return lowering.quotient(above, below)


class Exponents:
    """Turns the exponents of one `Algebra` into graphs. With `paired`, logarithms and log-gammas are combined."""

    def __init__(self, algebra: Algebra, paired: bool) -> None:
        self.algebra, self.lowering, self.paired = algebra, algebra.lowering, paired
        self._nodes: dict[Polynomial, Node] = {}

    def node(self, exponent: Polynomial) -> Node:
        """The graph of an exponent. An exponent and its negative share one."""
        if exponent not in self._nodes:
            self._nodes[exponent] = self._with_gammas(self.tidy(exponent))
            self._nodes.setdefault(-exponent, -self._nodes[exponent])
        return self._nodes[exponent]

    def exp(self, exponent: Polynomial) -> tuple[Node, Node]:
        """m and e such that the exponential is m exp(e): whole multiples of logarithms become powers."""
        tidy = self.tidy(exponent)
        powers = [(base, c) for product, c in tidy if (base := self._base(product)) and c.denominator <= 2]
        if len(powers) < len(tidy) or any(abs(c) > 16 for _, c in powers):
            return ONE, self.node(exponent)
        return powers_product(powers, self.lowering), ZERO

    def needs(self, exponent: Polynomial) -> list[Node]:
        """What must hold for the logarithms in an exponent to be finite, since the forms may do without them."""
        atoms = [inner for atom in exponent.nodes() for inner in (self._opened(atom) or Polynomial.of(atom)).nodes()]
        return [base > 0 for atom in atoms if (base := self._base(((atom, 1),)))]

    def _base(self, product: Monomial) -> Node | None:
        if len(product) != 1 or product[0][1] != 1 or not isinstance(atom := product[0][0], Node):
            return None
        inner = self._argument(atom, sp.log)
        return None if inner is None or not is_algebraic(inner) else self.lowering.node(inner)

    def _argument(self, atom: Atom, head: type) -> sp.Expr | None:
        source = self.algebra.sources.get(atom) if isinstance(atom, Node) else None
        return source.args[0] if source is not None and source.func is head else None

    def _opened(self, atom: Atom) -> Polynomial | None:
        source = self.algebra.sources.get(atom) if isinstance(atom, Node) else None
        return self.algebra.exponent(source)[0] if source is not None and source.is_Add else None

    def tidy(self, exponent: Polynomial) -> Polynomial:
        """With a² - b² as (a - b)(a + b); or, under the deep option, all multiplied out if that cancels terms."""
        if self.algebra.options.deep and len(exponent) > 2:
            opened = exponent.replaced(self._opened)
            if len(opened) < len(exponent):
                return opened
        for pair in combinations(exponent, 2):
            if (factored := self._difference_of_squares(*pair)) is not None:
                return self.tidy(exponent - Polynomial(pair) + factored)
        return exponent

    def _difference_of_squares(self, first: Term, second: Term) -> Polynomial | None:
        ratio = -second[1] / first[1]
        scale = Fraction(math.isqrt(abs(ratio.numerator)), math.isqrt(ratio.denominator))
        shared = tuple(factor for factor in first[0] if factor in second[0])
        squares = [[factor for factor in product if factor not in shared] for product, _ in (first, second)]
        if scale**2 != ratio or not all(squares) or any(n % 2 for square in squares for _, n in square):
            return None
        a, b = (
            Polynomial([(monomial((atom, n // 2) for atom, n in square), c)]).replaced(self._opened)
            for square, c in zip(squares, (Fraction(1), scale), strict=True)
        )
        factors = [f if len(f) < 2 else Polynomial.of(horner(f, self.lowering)) for f in (a - b, a + b)]
        return Polynomial([(shared, first[1])]) * factors[0] * factors[1]

    def _with_gammas(self, exponent: Polynomial) -> Node:
        """Stirling's formula turns large log-gammas into logarithms, which can then be paired."""
        plain = horner(self._with_paired_logs(exponent) if self.paired else exponent, self.lowering)
        arguments = {a: z for a in exponent.nodes() if (z := self._argument(a, sp.loggamma)) is not None}
        if not (self.paired and arguments):
            return plain
        stirling = {
            atom: self.algebra.exponent((z - sp.S.Half) * sp.log(z, evaluate=False) - z)[0]
            + Polynomial.of(call("stirling_rest", self.lowering.node(z)))
            for atom, z in arguments.items()
        }
        large = horner(self._with_paired_logs(exponent.replaced(stirling.get), large=True), self.lowering)  # type: ignore[arg-type]
        nodes = [self.lowering.node(z) for z in arguments.values()]
        small = every(z < _LARGE_GAMMA_ARGUMENT for z in nodes)
        direct = horner(exponent, self.lowering)
        return patch(small | ~every(z > 0 for z in nodes), direct, large)

    def _with_paired_logs(self, exponent: Polynomial, large: bool = False) -> Polynomial:
        """c log(a) - c log(b) as c log(a/b), whose own stable form keeps its digits near a = b."""
        groups: dict[tuple[Monomial, Fraction], list[tuple[Term, sp.Expr]]] = {}
        for product, c in exponent:
            for atom, n in product:
                if n == 1 and (base := self._argument(atom, sp.log)) is not None:
                    cofactor = tuple(factor for factor in product if factor[0] is not atom)
                    groups.setdefault((cofactor, abs(c)), []).append(((product, c), base))
                    break
        for (cofactor, size), logs in groups.items():
            ratio = sp.Mul(*(base if c > 0 else 1 / base for (_, c), base in logs))
            if 1 < len(logs) < 10 and ratio.free_symbols:
                positive = every(self.lowering.node(base) > 0 for _, base in logs)
                separate = horner(Polynomial(self._bare(term, cofactor, size) for term, _ in logs), self.lowering)
                joint = self.lowering.node(sp.log(ratio, evaluate=False))
                if large and cofactor and is_algebraic(ratio):
                    joint = self._at_mode(joint, ratio, horner(Polynomial([(cofactor, size)]), self.lowering))
                usable = positive & (abs(joint) < 700)
                exponent -= Polynomial(term for term, _ in logs)
                exponent += Polynomial([(cofactor, size)]) * Polynomial.of(fallback(usable, joint, separate))
        return exponent

    def _at_mode(self, log: Node, ratio: sp.Expr, weight: Node) -> Node:
        """Near the mode of a law a large weight magnifies the rounding of the ratio, and no argument's does as much."""
        above, below = sp.fraction(ratio)
        plain = Lowering({s: self.lowering.node(s) for s in ratio.free_symbols}, frozenset())
        excess = Doubled.lifted(plain.node(sp.expand_mul(above - below))) / plain.node(below)
        return patch(~(abs(weight) * (1 - 80 * abs(log)) > 40), log, call("log1p", excess))

    @staticmethod
    def _bare(term: Term, cofactor: Monomial, size: Fraction) -> Term:
        return tuple(factor for factor in term[0] if factor not in cofactor), term[1] / size
