"""Exact polynomials in nodes and in exponentials, in which terms cancel before anything is rounded."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from symreject.kernels.graph import ONE, ZERO, Node, power
from symreject.kernels.lowering import Lowering, number

MOST_TERMS = 96


class TooLarge(Exception):
    """A rewriting would grow past all use."""


class Exp(NamedTuple):
    """The exponential of a monomial. Its powers may be any fractions."""

    monomial: Monomial

    @property
    def rank(self) -> int:
        return hash(tuple((atom.rank, n) for atom, n in self.monomial))


Atom = Node | Exp
# Atoms with their powers, in the order of their ranks.
Monomial = tuple[tuple[Atom, Fraction | int], ...]


def monomial(powers: Iterable[tuple[Atom, Fraction | int]]) -> Monomial:
    """The product of powers of atoms."""
    merged: dict[Atom, Fraction | int] = {}
    for atom, n in powers:
        merged[atom] = merged.get(atom, 0) + n
    return tuple(sorted(((atom, n) for atom, n in merged.items() if n), key=lambda pair: pair[0].rank))


def is_step(node: Atom) -> bool:
    """Whether a node is 0 or 1, so that sums of such nodes are exact."""
    return isinstance(node, Node) and node.op == "select" and node.args[1:] == (ONE, ZERO)


class Polynomial:
    """A sum of fractions times monomials. Powers may be negative."""

    def __init__(self, terms: Iterable[tuple[Monomial, Fraction]] = ()) -> None:
        merged: dict[Monomial, Fraction] = {}
        for product, coefficient in terms:
            merged[product] = merged[product] + coefficient if product in merged else coefficient
        self.terms = {product: coefficient for product, coefficient in merged.items() if coefficient}
        if len(self.terms) > MOST_TERMS:
            raise TooLarge

    @staticmethod
    def of(value: Node | Fraction | int, exponent: int = 1) -> Polynomial:
        """A number, or a power of a node."""
        if isinstance(value, Node):
            return Polynomial([(((value, exponent),), Fraction(1))])
        return Polynomial([((), Fraction(value))])

    def __iter__(self) -> Iterator[tuple[Monomial, Fraction]]:
        return iter(self.terms.items())

    def __len__(self) -> int:
        return len(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms))

    def __add__(self, other: Polynomial) -> Polynomial:
        return Polynomial([*self, *other])

    def __neg__(self) -> Polynomial:
        return self.times(-1)

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + -other

    def __mul__(self, other: Polynomial) -> Polynomial:
        return Polynomial((monomial(a + b) if a and b else a or b, c * d) for a, c in self for b, d in other)

    def __pow__(self, exponent: int) -> Polynomial:
        if len(self) == 1 and abs(exponent) <= MOST_TERMS:
            return Polynomial((monomial((a, n * exponent) for a, n in m), c**exponent) for m, c in self)
        if not 0 <= exponent <= 8:
            raise TooLarge
        return self * self ** (exponent - 1) if exponent else Polynomial.of(1)

    def times(self, factor: Fraction | int) -> Polynomial:
        """The product with a number."""
        return Polynomial((product, coefficient * factor) for product, coefficient in self)

    def exp(self) -> Polynomial:
        """The exponential, as a single term."""
        return Polynomial([(monomial((Exp(product), coefficient) for product, coefficient in self), Fraction(1))])

    def groups(self) -> dict[Polynomial, Polynomial]:
        """The exponents e and the coefficients c, free of exponentials, that make this the sum of c exp(e)."""
        found: dict[Polynomial, list[tuple[Monomial, Fraction]]] = {}
        for product, coefficient in self:
            exponent = Polynomial((a.monomial, Fraction(n)) for a, n in product if isinstance(a, Exp))
            plain = tuple((a, n) for a, n in product if isinstance(a, Node))
            found.setdefault(exponent, []).append((plain, coefficient))
        return {exponent: Polynomial(terms) for exponent, terms in found.items()}

    def nodes(self) -> list[Node]:
        """The atoms that are nodes, once for each term that has them."""
        return [atom for product in self.terms for atom, _ in product if isinstance(atom, Node)]

    def replaced(self, value: Callable[[Atom], Polynomial | None]) -> Polynomial:
        """With a polynomial put for each atom that `value` has one for."""
        result = Polynomial()
        for product, coefficient in self:
            term = Polynomial.of(coefficient)
            for atom, n in product:
                new = value(atom)
                kept = new is None or (n < 0 and len(new) != 1)
                term *= Polynomial([(((atom, n),), Fraction(1))]) if new is None or kept else new ** int(n)
            result += term
        return result


def horner(polynomial: Polynomial, lowering: Lowering) -> Node:
    """A polynomial free of exponentials as a graph.

    Arrays are taken out first, which leaves scalar coefficients, and steps last, which leaves exact ones.
    """
    counts = Counter((atom, n > 0) for product, _ in polynomial for atom, n in product if isinstance(atom, Node))
    if not counts:
        return number(polynomial.terms.get((), Fraction(0)))
    if all(c < 0 for _, c in polynomial):
        return -horner(-polynomial, lowering)
    atom, above = max(counts, key=lambda k: (not is_step(k[0]), lowering.varies(k[0]), counts[k], k[1], k[0].rank))
    having = Polynomial((m, c) for m, c in polynomial if dict(m).get(atom, 0) * (1 if above else -1) > 0)
    common = min(abs(int(dict(product)[atom])) for product, _ in having)
    inner = horner(having * Polynomial.of(atom, -common if above else common), lowering)
    sign, inner = (-1, inner.args[0]) if inner.op == "neg" else (1, inner)
    part = inner * power(atom, common) if above else inner / power(atom, common)
    return sign * part + horner(polynomial - having, lowering)
