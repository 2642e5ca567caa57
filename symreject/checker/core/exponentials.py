"""Normal forms of exp, log and powers. Each identity used holds wherever its left side is defined."""

from functools import reduce
from typing import TYPE_CHECKING

import sympy as sp
from flint import fmpq, fmpq_mat

from symreject.checker.core.ring import Atom, Ratio, common_factor, product, times
from symreject.checker.core.rule import Unproved
from symreject.formula.records import is_integer
from symreject.formula.trees import relation

if TYPE_CHECKING:
    from symreject.checker.core.algebra import Algebra

POSITIVE, NONNEGATIVE = frozenset((1,)), frozenset((0, 1))
# exp(10**6 x) is not written as a power of exp(x).
_MOST_MULTIPLE_BITS = 14
# Nor is x written as the hundredth power of its root, which would raise the degree of all else.
_MOST_SYMBOL_SCALE = 12


def exponential(z: Ratio, algebra: "Algebra") -> Ratio:
    """exp(Σ r t) = Π exp(t)**r, with the t linearly independent over the rationals, and exp(log b) = b."""
    ring = algebra.ring
    whole = None if len(z.bottom) == 1 else _from_known(z, algebra)
    return whole or product(ring, [_exponential_of_term(piece, c, algebra) for c, piece in z.terms()])


def _exponential_of_term(piece: Ratio, coefficient: fmpq, algebra: "Algebra") -> Ratio:
    known = _from_known(piece * coefficient, algebra)
    if known:
        return known
    if coefficient.height_bits() > _MOST_MULTIPLE_BITS:
        piece, coefficient = piece * coefficient, fmpq(1)
    exponent = piece.expression()
    atom = algebra.ring.add(
        sp.exp(exponent, evaluate=not exponent.has(sp.log)), label=sp.exp, args=(piece,), signs=POSITIVE
    )
    value = algebra.ring.value(atom, coefficient)
    algebra.note(sp.exp(exponent / atom.scale, evaluate=False), Ratio(value.ring, value.ring.variable(atom)))
    return value


def _from_known(z: Ratio, algebra: "Algebra") -> Ratio | None:
    """exp(z), if z is a rational combination of logarithms and of exponents that have been met."""
    ring = algebra.ring
    known = [(atom, ring.value(atom)) for atom in z.atoms if atom.label is sp.log]
    known += [(atom, atom.args[0]) for atom in ring.labelled(sp.exp)]
    weights = _combination(z, [exponent for _, exponent in known])
    if weights is None or any(weight.height_bits() > _MOST_MULTIPLE_BITS for weight in weights):
        return None
    return product(
        ring,
        [
            ring.value(atom, weight) if atom.label is sp.exp else root(atom.args[0], weight, algebra)
            for (atom, _), weight in zip(known, weights, strict=True)
            if weight
        ],
    )


def _combination(target: Ratio, basis: list[Ratio]) -> list[fmpq] | None:
    ratios = [*basis, target]
    common = reduce(lambda a, b: times(a, b / common_factor(a, b)), (ratio.bottom for ratio in ratios))
    columns = [target.ring.reduced(times(ratio.top, common / ratio.bottom)).to_dict() for ratio in ratios]
    monomials = {monomial for column in columns[:-1] for monomial in column}
    if not basis or not monomials >= columns[-1].keys():
        return None
    solved, rank = fmpq_mat([[column.get(monomial, 0) for column in columns] for monomial in monomials]).rref()
    weights = [fmpq(0)] * len(basis)
    for row in solved.tolist()[:rank]:
        pivot = next(i for i, entry in enumerate(row) if entry)
        if pivot == len(basis):
            return None
        weights[pivot] = row[-1]
    return weights


def _sizes(z: Ratio, algebra: "Algebra") -> list[tuple[Ratio, fmpq, sp.Basic | None]]:
    """|z| as Π base**k, each base a prime, a factor turned to be nonnegative, or the square of one in doubt."""
    constant, parts = z.factors()
    primes = [(p, s * k) for whole, s in ((abs(constant.p), 1), (constant.q, -1)) for p, k in whole.factor_smooth(16)]
    sizes: list[tuple[Ratio, fmpq, sp.Basic | None]] = [(z.ring.number(p), fmpq(k), None) for p, k in primes]
    for factor, k in parts:
        turned = next((side for side in (factor, -factor) if algebra.shows(side, ">=")), None)
        doubt = None if turned else relation(factor.expression(), ">=")
        sizes.append((turned or factor**2, fmpq(k, 1 if turned else 2), doubt))
    return sizes


def _lone_atom(base: Ratio) -> Atom | None:
    atoms = base.atoms
    return atoms[0] if len(atoms) == 1 and base.top == base.ring.variable(atoms[0]) else None


def logarithm(z: Ratio, algebra: "Algebra") -> Ratio:
    """log z = Σ k log|factor|."""
    algebra.need_nonzero(z)
    ring, total = algebra.ring, algebra.ring.number(0)
    for base, k, doubt in _sizes(z, algebra):
        atom = _lone_atom(base)
        if atom and atom.label is sp.exp:
            total += atom.args[0] * k / atom.scale
        elif atom and atom.label == "radical":
            total += logarithm(atom.args[0], algebra) * k / atom.scale
        else:
            if atom:
                base, k = ring.value(atom), k / atom.scale
            call = sp.log(base.factored(), evaluate=False)
            total += algebra.note(call, algebra.atom(call, sp.log, (base,), doubt=doubt)) * k
    return total


def root(z: Ratio, exponent: fmpq, algebra: "Algebra") -> Ratio:
    """|z| ** exponent = Π |factor| ** (k exponent), which is z ** exponent wherever that is a real root."""
    ring, parts = algebra.ring, []
    if z == 0 and exponent > 0:
        return z
    algebra.need_nonzero(z)
    for base, k, doubt in _sizes(z, algebra):
        total, atom = k * exponent, _lone_atom(base)
        if total.q == 1:
            parts.append(base ** int(total))
        elif atom and (atom.args or total.q * atom.scale <= _MOST_SYMBOL_SCALE):
            parts.append(ring.value(atom, total / atom.scale))
        else:
            parts.append(ring.value(_radical(base, doubt, algebra), total))
    return product(ring, parts)


def _radical(base: Ratio, doubt: sp.Basic | None, algebra: "Algebra") -> Atom:
    known = next((atom for atom in algebra.ring.labelled("radical") if atom.args[0] == base), None)
    signs = POSITIVE if algebra.evident_signs(base) == POSITIVE else NONNEGATIVE
    expr = base.expression() if doubt is None else base.factored()
    return known or algebra.ring.add(expr, label="radical", args=(base,), signs=signs, power=base, doubt=doubt)


def power(node: sp.Pow, algebra: "Algebra") -> Ratio:
    """b**e: by multiplication, as a root, or as exp(e log b), according to what is known of b and e."""
    base, exponent = algebra(node.base), algebra(node.exp)
    if (rational := exponent.constant) is not None:
        if rational.q > 1:
            return root(base, rational, algebra)
        try:
            return base ** int(rational)
        except Unproved:
            # Too large to expand, but its sign may be all that matters.
            algebra.need_nonzero(base)
            signs = frozenset(sign ** (2 - int(rational) % 2) for sign in algebra.evident_signs(base))
            return algebra.atom(node, sp.Pow, (base, exponent), signs=signs)
    if algebra.shows(base, ">"):
        return algebra(sp.exp(node.exp * sp.log(node.base, evaluate=False), evaluate=False))
    if algebra.shows(base, "<"):
        return _parity(exponent, algebra) * algebra((-node.base) ** node.exp)
    if not algebra.shows(base, "=="):
        return algebra.atom(node, sp.Pow, (base, exponent), doubt=relation(node.base, ">"))
    if algebra.shows(exponent, ">") or algebra.shows(exponent, "=="):
        return algebra.ring.number(int(algebra.shows(exponent, "==")))
    return algebra.atom(node, sp.Pow, (base, exponent), doubt=relation(node.exp, ">"))


def _parity(exponent: Ratio, algebra: "Algebra") -> Ratio:
    """(-1)**exponent, which is real only for a whole exponent."""
    ring, terms = algebra.ring, exponent.terms()
    if not all(c.q == 1 and (t.is_integer or algebra.decides(is_integer(t.expression()))) for c, t in terms):
        terms = [(fmpq(1), exponent)]
    signs = [
        ring.number(-1)
        if piece == 1
        else algebra.atom(
            sp.Pow(-1, piece.expression(), evaluate=False),
            "parity",
            (piece,),
            signs=frozenset((-1, 1)),
            is_integer=True,
            degree=2,
            power=ring.number(1),
        )
        for coefficient, piece in terms
        if coefficient.p % 2
    ]
    return product(ring, signs)
