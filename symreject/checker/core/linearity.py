"""A formula as a linear combination, for sums, expectations and integrals."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.ring import Ratio

if TYPE_CHECKING:
    pass


def linear_parts(value: Ratio, varies: Callable[[sp.Expr], bool]) -> dict[sp.Expr, sp.Expr]:
    """The value as Σ coefficient × piece. No coefficient varies, and a piece is a monomial over varying factors."""
    ring = value.ring
    varying = {atom for atom in value.atoms if varies(atom.expr)}
    steady = ring.number(1)
    for factor, power in Ratio(ring, value.bottom).factors()[1]:
        steady *= factor**power if varying.isdisjoint(factor.atoms) else 1
    value *= steady
    groups: dict[sp.Expr, Ratio] = {}
    whole, rest = divmod(value.top, value.bottom)
    for polynomial, below in ((whole, None), (rest, value.bottom)):
        for exponents, number in polynomial.terms():
            own = tuple(k and k * (ring.atoms[len(exponents) - 1 - i] in varying) for i, k in enumerate(exponents))
            monomial = ring.layout.variables.term(1, own)
            piece = Ratio(ring, monomial, below).expression()
            coefficient = Ratio(ring, ring.layout.variables.term(number, exponents) / monomial)
            groups[piece] = coefficient + groups.get(piece, 0)
    return {piece: (coefficient / steady).expression() for piece, coefficient in groups.items()}
