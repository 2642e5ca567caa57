"""Exact rational functions of atoms: the symbols, and the terms that are not rational operations."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from symreject.checker.core.rule import Unproved
from symreject.formula.balls import as_rational
from symreject.formula.trees import build

Polynomial: TypeAlias = fmpq_mpoly
# FLINT cannot be interrupted, so no single operation may be large.
_MOST_PRODUCTS = 1_000_000
_MOST_DEGREE, _MOST_BITS = 10**8, 10**6
_MOST_DIVIDED = 10_000  # the product of the two highest degrees
_MOST_FACTORED = (1500, 120)  # terms, degree


@dataclass(eq=False)
class Atom:
    """A real number that the ring treats as a variable. The variable itself is `expr ** (1/scale)`."""

    index: int
    expr: sp.Expr
    # Atoms are the same if these three are. `inner` holds what lies under a binder.
    label: Any = None
    args: tuple["Ratio", ...] = ()
    inner: tuple["Ratio", ...] = ()
    signs: frozenset[int] = frozenset((-1, 0, 1))
    is_integer: bool = False
    # expr ** degree == power, a polynomial in earlier atoms.
    degree: int = 1
    power: "Ratio | None" = None
    # A comparison whose outcome would let this atom be written more simply.
    doubt: sp.Basic | None = None
    scale: int = field(default=1, init=False)


class Layout(NamedTuple):
    """FLINT's variables, the newest first, and the scale of each."""

    variables: fmpq_mpoly_ctx
    scales: tuple[int, ...]


def _layout(scales: tuple[int, ...]) -> Layout:
    return Layout(fmpq_mpoly_ctx.get(tuple(f"v{i}" for i in reversed(range(len(scales)))), "lex"), scales)


class Ring:
    """The atoms met so far."""

    def __init__(self) -> None:
        self.atoms: list[Atom] = []
        self.layout = _layout((1,) * 16)
        self.algebraic: list[Atom] = []
        # Counts the changes after which a formula may get a better normal form than it had.
        self.revision = 0

    def add(self, expr: sp.Expr, **fields: Any) -> Atom:
        atom = Atom(len(self.atoms), expr, **fields)
        if atom.index == len(self.layout.scales):
            self.layout = _layout((1,) * atom.index + self.layout.scales)
        self.atoms.append(atom)
        if atom.power is not None:
            self.algebraic.append(atom)
        return atom

    def labelled(self, label: Any) -> list[Atom]:
        return [atom for atom in self.atoms if atom.label == label]

    def number(self, value: Any) -> "Ratio":
        return Ratio(self, self.layout.variables.constant(value))

    def variable(self, atom: Atom) -> Polynomial:
        return self.layout.variables.gen(len(self.layout.scales) - 1 - atom.index)

    def value(self, atom: Atom, exponent: fmpq | int = 1) -> "Ratio":
        """The atom to a rational power. For a fractional one, the caller has shown that the atom is not negative."""
        finer = int((fmpq(exponent) * atom.scale).q)
        if finer > 1:
            if atom.scale * finer > _MOST_BITS:
                raise Unproved("a root is of too high a degree")
            atom.scale, atom.signs = atom.scale * finer, atom.signs - {-1}
            scales = list(self.layout.scales)
            scales[-1 - atom.index] = atom.scale
            self.layout, self.revision = _layout(tuple(scales)), self.revision + 1
        return Ratio(self, self.variable(atom)) ** int(fmpq(exponent) * atom.scale)

    def powers(self, exponents: tuple[int, ...]) -> Iterator[tuple[Atom, int]]:
        """The atoms of a monomial, with the powers of their variables."""
        return ((self.atoms[len(exponents) - 1 - i], int(k)) for i, k in enumerate(exponents) if k > 0)

    def atoms_of(self, polynomial: Polynomial) -> list[Atom]:
        return [atom for atom, _ in self.powers(polynomial.degrees())]

    def defining(self, atom: Atom) -> Polynomial:
        """The polynomial that vanishes at an algebraic atom."""
        return self.variable(atom) ** (atom.degree * atom.scale) - (atom.power or self.number(0)).top

    def reduced(self, polynomial: Polynomial) -> Polynomial:
        for atom in reversed(self.algebraic):
            if polynomial.degrees()[-1 - atom.index] >= atom.degree * atom.scale:
                polynomial %= self.defining(atom)
        return polynomial

    def expression(self, polynomial: Polynomial) -> sp.Expr:
        return sp.Add(
            *(
                sp.Mul(
                    as_rational(c), *(build(sp.Pow, a.expr, sp.Rational(k, a.scale)) for a, k in self.powers(exponents))
                )
                for exponents, c in polynomial.terms()
            )
        )


def times(left: Polynomial, right: Polynomial) -> Polynomial:
    if len(left) * len(right) > _MOST_PRODUCTS:
        raise Unproved("the formula is too large to expand")
    return left * right


def common_factor(left: Polynomial, right: Polynomial) -> Polynomial:
    """The greatest common divisor, or only the common monomial if the degrees would make that slow."""
    if left and min(len(left), len(right)) > 1:
        degrees = sorted(map(max, left.degrees(), right.degrees()))
        if degrees[-1] * max(1, degrees[-2]) > _MOST_DIVIDED:
            return left.term_content().gcd(right.term_content())
    return left.gcd(right)


def factors(polynomial: Polynomial) -> tuple[fmpq, list[tuple[Polynomial, int]]]:
    """A constant and factors with their multiplicities; irreducible ones unless the polynomial is very large."""
    if polynomial.is_constant():
        return polynomial.leading_coefficient() if polynomial else fmpq(0), []
    common = polynomial.term_content()
    rest = polynomial / common
    if len(rest) <= _MOST_FACTORED[0] and rest.total_degree() <= _MOST_FACTORED[1]:
        return polynomial.factor()
    lead = rest.leading_coefficient()
    return lead, [*common.factor()[1], (rest / lead, 1)]


def has_real_root(polynomial: Polynomial) -> bool:
    """For a polynomial in one variable. True also where its degree is too high to tell."""
    degree = polynomial.total_degree()
    if degree % 2 or degree > _MOST_FACTORED[1]:
        return True
    coefficients = {sum(exponents): c for exponents, c in polynomial.terms()}
    roots = fmpq_poly([coefficients.get(k, 0) for k in range(degree + 1)]).complex_roots()
    return any(root.imag.contains(0) for root, _ in roots)


class Ratio:
    """A quotient of polynomials in lowest terms. It stands for a value only where that value is defined."""

    __slots__ = ("_atoms", "_bottom", "_layout", "_top", "ring")

    def __init__(self, ring: Ring, top: Polynomial, bottom: Polynomial | None = None) -> None:
        bottom = ring.layout.variables.constant(1) if bottom is None else bottom
        if ring.algebraic:
            bottom = ring.reduced(bottom)
            for atom, k in ring.powers(bottom.term_content().degrees()) if bottom else ():
                if atom.power is not None:
                    # 1/√2 and √2/2 must be one thing.
                    complement = ring.variable(atom) ** (atom.degree * atom.scale - k)
                    top, bottom = top * complement, bottom * complement
            top, bottom = ring.reduced(top), ring.reduced(bottom)
        if not bottom.is_one():
            if bottom.is_zero():
                raise Unproved("a denominator is zero")
            common = common_factor(top, bottom) * bottom.leading_coefficient()
            top, bottom = top / common, bottom / common
        self.ring, self._layout, self._top, self._bottom = ring, ring.layout, top, bottom
        self._atoms: list[Atom] | None = None

    def _current(self) -> "Ratio":
        now = self.ring.layout
        if self._layout is not now:
            before = (1,) * (len(now.scales) - len(self._layout.scales)) + self._layout.scales
            growth = list(map(operator.floordiv, now.scales, before))
            self._top = self._top.project_to_context(now.variables).inflate(growth)
            self._bottom = self._bottom.project_to_context(now.variables).inflate(growth)
            self._layout = now
        return self

    @property
    def top(self) -> Polynomial:
        return self._current()._top

    @property
    def bottom(self) -> Polynomial:
        return self._current()._bottom

    @property
    def constant(self) -> fmpq | None:
        """The value, if it is rational."""
        if self.top.is_constant() and self.bottom.is_one():
            return self.top.leading_coefficient() if self.top else fmpq(0)
        return None

    @property
    def atoms(self) -> list[Atom]:
        if self._atoms is None:
            self._atoms = list(dict.fromkeys([*self.ring.atoms_of(self.top), *self.ring.atoms_of(self.bottom)]))
        return self._atoms

    @property
    def is_integer(self) -> bool:
        """Whether its form shows it to be a whole number."""
        whole = self.bottom.is_one() and all(c.q == 1 for c in self.top.coeffs())
        return whole and all(atom.is_integer and atom.scale == 1 for atom in self.atoms)

    def terms(self) -> list[tuple[fmpq, "Ratio"]]:
        """The value as Σ coefficient × piece, with pieces that other ratios are likely to share."""
        make = self.ring.layout.variables.term
        if len(self.bottom) > 1 and self.top.total_degree() > _MOST_FACTORED[1]:
            raise Unproved("a quotient is of too high a degree")
        whole, rest = divmod(self.top, self.bottom)
        parts = ((whole, None), (rest, self.bottom))
        return [(c, Ratio(self.ring, make(1, k), below)) for part, below in parts for k, c in part.terms()]

    def factors(self) -> tuple[fmpq, list[tuple["Ratio", int]]]:
        (above, ups), (below, downs) = factors(self.top), factors(self.bottom)
        signed = [*ups, *((factor, -k) for factor, k in downs)]
        return above / below, [(Ratio(self.ring, factor), int(k)) for factor, k in signed]

    def expression(self) -> sp.Expr:
        return self.ring.expression(self.top) / self.ring.expression(self.bottom)

    def factored(self) -> sp.Expr:
        constant, parts = self.factors()
        return sp.Mul(as_rational(constant), *(part.expression() ** k for part, k in parts))

    def _of(self, other: Any) -> "Ratio":
        return other if isinstance(other, Ratio) else self.ring.number(other)

    def __eq__(self, other: object) -> bool:
        that = self._of(other)
        if self.top == that.top and self.bottom == that.bottom:
            return True
        return (
            self.bottom != that.bottom
            and (bool(self.ring.algebraic) or len(self.bottom) > 1)
            and (self - that).top.is_zero()
        )

    def __add__(self, other: Any) -> "Ratio":
        that = self._of(other)
        if self.bottom == that.bottom:
            return Ratio(self.ring, self.top + that.top, self.bottom)
        common = common_factor(self.bottom, that.bottom)
        mine, theirs = self.bottom / common, that.bottom / common
        return Ratio(self.ring, times(self.top, theirs) + times(that.top, mine), times(self.bottom, theirs))

    def __neg__(self) -> "Ratio":
        return Ratio(self.ring, -self.top, self.bottom)

    def __sub__(self, other: Any) -> "Ratio":
        return self + -other

    def __mul__(self, other: Any) -> "Ratio":
        that = self._of(other)
        return Ratio(self.ring, times(self.top, that.top), times(self.bottom, that.bottom))

    def __truediv__(self, other: Any) -> "Ratio":
        return self * self._of(other) ** -1

    def __pow__(self, exponent: int) -> "Ratio":
        if exponent < 0:
            return Ratio(self.ring, self.bottom, self.top) ** -exponent
        if exponent < 2:
            return self if exponent else self.ring.number(1)
        degree = max(self.top.total_degree(), self.bottom.total_degree())
        bits = max(c.height_bits() - 1 for c in (*self.top.coeffs(), *self.bottom.coeffs()))
        is_monomial = len(self.top) + len(self.bottom) <= 2 and all(atom.power is None for atom in self.atoms)
        if exponent * degree > _MOST_DEGREE or exponent * bits > _MOST_BITS or (exponent > 5000 and not is_monomial):
            raise Unproved("a power is too high to expand")
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half


def product(ring: Ring, ratios: Any) -> Ratio:
    return reduce(operator.mul, ratios, ring.number(1))
