"""Expressions as products of sums of exponentials.

Densities, powers, gamma functions and the tails of distribution functions all become a moderate factor times an
exponential. Exponents then cancel exactly, and so do the 1 and the 0 that a distribution function is close to.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from operator import mul

import sympy as sp

from symreject.formula.special import BetaI, GammaP, GammaQ, Phi, phi
from symreject.kernels import incomplete
from symreject.kernels.graph import Node, call, constant, select
from symreject.kernels.lowering import Lowering, fraction, is_algebraic, meaning
from symreject.kernels.stable.polynomials import Polynomial, TooLarge, horner

UNIT = Polynomial.of(1)
_UNFOLDED = (sp.sinh, sp.cosh, sp.tanh, sp.coth, sp.sech, sp.csch, sp.erf, sp.erfc, GammaQ)


@dataclass(frozen=True)
class Product:
    """A single term times powers of sums, which is a formula's value where the `needs` hold."""

    term: Polynomial = UNIT
    sums: dict[Polynomial, Fraction] = field(default_factory=dict)
    needs: tuple[Node, ...] = ()

    @staticmethod
    def of(polynomial: Polynomial, needs: tuple[Node, ...] = ()) -> Product:
        """A polynomial, with an exponential that all its terms share taken out."""
        if len(polynomial) < 2:
            return Product(polynomial, {}, needs)
        (exponent, coefficient), *others = polynomial.groups().items()
        if others:
            return Product(UNIT, {polynomial: Fraction(1)}, needs)
        return Product(exponent.exp(), {coefficient: Fraction(1)}, needs)

    def __mul__(self, other: Product) -> Product:
        powers = {s: self.sums.get(s, 0) + other.sums.get(s, Fraction(0)) for s in self.sums | other.sums}
        return Product(self.term * other.term, {s: n for s, n in powers.items() if n}, self.needs + other.needs)

    def __pow__(self, exponent: int) -> Product:
        return Product(self.term**exponent, {s: n * exponent for s, n in self.sums.items()}, self.needs)

    def expanded(self) -> Polynomial:
        """Multiplied out."""
        if any(n.denominator > 1 for n in self.sums.values()):
            raise TooLarge
        return reduce(mul, (s ** int(n) for s, n in self.sums.items()), self.term)

    def parts(self) -> tuple[Polynomial, Polynomial]:
        """e and c such that the single term is c exp(e)."""
        return next(iter(self.term.groups().items()), (Polynomial(), Polynomial()))

    def has_exponentials(self) -> bool:
        """Whether any part has an exponential."""
        return any(exponent for part in (self.term, *self.sums) for exponent in part.groups())


def added(products: list[Product]) -> Product:
    """The sum, over a common denominator and with common factors kept outside."""
    sums = dict.fromkeys(s for product in products for s in product.sums)
    shared = {s: min(product.sums.get(s, Fraction(0)) for product in products) for s in sums}
    common = Product(UNIT, {s: n for s, n in shared.items() if n})
    numerator = Polynomial(term for product in products for term in (product * common**-1).expanded())
    return Product.of(numerator, tuple(need for product in products for need in product.needs)) * common


@dataclass(frozen=True)
class Options:
    """How far an expression is taken apart. The search tries several and measures them."""

    # Multiply out sums that have no exponential, too.
    deep: bool = False
    # Write the tails of distribution functions, and gamma functions, with exponentials.
    scaled: bool = True
    # Write the normal tail as φ(z)/(z + mean excess), in which z can cancel against other terms; likewise
    # the upper tail of the gamma law.
    excess: bool = False


class Algebra:
    """Takes expressions apart. What it leaves whole becomes a node, in the best form that `lowering` knows."""

    def __init__(self, lowering: Lowering, options: Options) -> None:
        self.lowering, self.options = lowering, options
        # What the nodes in exponents stand for.
        self.sources: dict[Node, sp.Expr] = {}
        self._products: dict[sp.Expr, Product] = {}

    def product(self, expr: sp.Expr) -> Product:
        """The expression as a product of sums."""
        if expr not in self._products:
            try:
                self._products[expr] = self._taken_apart(expr) or self._whole(expr)
            except TooLarge:
                self._products[expr] = self._whole(expr)
        return self._products[expr]

    def _whole(self, expr: sp.Expr) -> Product:
        return Product(Polynomial.of(self.lowering.node(expr)))

    def _taken_apart(self, expr: sp.Expr) -> Product | None:
        if expr.is_Rational:
            return Product(Polynomial.of(fraction(expr)))
        if expr.is_Mul:
            return reduce(mul, map(self.product, expr.args))
        if expr.is_Add:
            terms = [self.product(term) for term in expr.args]
            wanted = self.options.deep or any(term.has_exponentials() or term.sums for term in terms)
            return added(terms) if wanted or expr.has(Phi, GammaP, GammaQ, BetaI, sp.erf, sp.erfc) else None
        if expr.is_Pow:
            return self._power(expr)
        if expr.func in (sp.exp, phi):
            exponent, needs = self.exponent(expr.args[0] if expr.func is sp.exp else -(expr.args[0] ** 2) / 2)
            scale = UNIT if expr.func is sp.exp else Polynomial.of(constant(1 / math.sqrt(2 * math.pi)))
            return Product(scale * exponent.exp(), {}, needs)
        if expr.func is sp.gamma and self.options.scaled and not expr.is_number:
            exponent, needs = self.exponent(sp.loggamma(expr.args[0], evaluate=False))
            return Product(exponent.exp(), {}, (*needs, self.lowering.node(expr.args[0]) > 0))
        if expr.func is sp.binomial and self.options.scaled:
            n, k = expr.args
            return self.product(sp.gamma(n + 1) / (sp.gamma(k + 1) * sp.gamma(n - k + 1)))
        if expr.func is Phi:
            return self._normal_cdf(expr.args[0])
        if expr.func in (GammaP, BetaI):
            return self._incomplete(expr)
        plain = meaning(expr) if isinstance(expr, _UNFOLDED) else None
        return None if plain is None else self.product(plain)

    def _power(self, expr: sp.Pow) -> Product | None:
        base = self.product(expr.base)
        if expr.exp.is_Integer and abs(expr.exp) <= 16:
            return base ** int(expr.exp)
        if expr.exp.is_Rational and expr.exp.q == 2 and abs(expr.exp) <= 16:
            if not base.has_exponentials():
                return None
            if base.sums:
                return Product(UNIT, {base.expanded(): fraction(expr.exp)}, base.needs)
        exponent, needs = self.exponent(expr.exp * sp.log(expr.base, evaluate=False))
        return Product(exponent.exp(), {}, (*needs, self._is_positive(expr.base)))

    def _is_positive(self, base: sp.Expr) -> Node:
        """Tested by the logarithm where that is needed anyway, or where the base may underflow."""
        rest = sp.Mul(*(f for f in sp.Mul.make_args(base) if f.func not in (sp.exp, phi, Phi)))
        if is_algebraic(rest):
            return self.lowering.node(rest) > 0
        return self.lowering.node(sp.log(rest, evaluate=False)) > -math.inf

    def _normal_cdf(self, z: sp.Expr) -> Product:
        node = self.lowering.node(z)
        if not self.options.scaled:
            return _anchored(node >= 0, call("Phi", -abs(node)), Polynomial())
        if self.options.excess:
            excess = call("mean_excess", abs(node))
            hazard = added([self.product(z), Product(Polynomial.of(select(node >= 0, excess, -excess)))])
            tail = Product(-UNIT) * self.product(phi(z)) * hazard**-1
            return added([Product(Polynomial.of(select(node >= 0, 1, 0))), tail])
        exponent, needs = self.exponent(-(z**2) / 2)
        return _anchored(node >= 0, call("scaled_tail", abs(node)), exponent, needs)

    def _incomplete(self, expr: sp.Expr) -> Product:
        args = [self.lowering.node(arg) for arg in expr.args]
        if expr.func is GammaP:
            name, upper, other = "gamma", incomplete.gamma_is_upper(*args), call("GammaQ", *args)
        else:
            args.append(self.lowering.node(1 - expr.args[2]))
            name, upper = "beta", incomplete.beta_is_upper(*args)
            other = call("BetaI", args[1], args[0], args[3], args[2])
        if not self.options.scaled:
            return _anchored(upper, select(upper, other, self.lowering.node(expr)), Polynomial())
        *shapes, x = expr.args
        bases = [x, 1 - x][: len(shapes)]
        logs = sum(
            a * sp.log(z, evaluate=False) - sp.loggamma(a, evaluate=False) for a, z in zip(shapes, bases, strict=True)
        )
        exponent, needs = self.exponent(
            logs + (-x if expr.func is GammaP else sp.loggamma(sum(shapes), evaluate=False))
        )
        needs = (*needs, *(arg > 0 for arg in args))
        if self.options.excess and expr.func is GammaP:
            divisor = added([self.product(x + 1 - shapes[0]), Product(Polynomial.of(call("gamma_rest", *args)))])
            return added([Product(), Product(-exponent.exp(), {}, (*needs, upper)) * divisor**-1])
        return _anchored(upper, call(f"{name}_factor", *args), exponent, needs)

    def exponent(self, expr: sp.Expr) -> tuple[Polynomial, tuple[Node, ...]]:
        """An expression as a polynomial in nodes, with powers of sums left whole, and what that needs."""
        if expr.is_Rational:
            return Polynomial.of(fraction(expr)), ()
        if expr.is_Add or expr.is_Mul:
            parts, needs = zip(*map(self.exponent, expr.args), strict=True)
            if expr.is_Add or math.prod(map(len, parts)) <= 12:
                return reduce(Polynomial.__add__ if expr.is_Add else mul, parts), sum(needs, ())
        if expr.is_Pow and expr.exp.is_Integer and abs(expr.exp) <= 4:
            return self.atom(expr.base) ** int(expr.exp), ()
        if expr.func is sp.log:
            return self._logarithm(expr.args[0])
        return self.atom(expr), ()

    def atom(self, expr: sp.Expr) -> Polynomial:
        """An expression left whole in an exponent."""
        node = self.lowering.node(expr)
        self.sources.setdefault(node, expr)
        return Polynomial.of(node)

    def _logarithm(self, base: sp.Expr) -> tuple[Polynomial, tuple[Node, ...]]:
        """Factors that are exponentials give up their exponents; the rest stays under one logarithm."""
        result, rest = Polynomial(), []
        needs: list[Node] = []
        for factor in sp.Mul.make_args(base):
            product = self.product(factor)
            exponent, coefficient = product.parts()
            number = horner(coefficient, self.lowering)
            if product.sums or not exponent or number.op != "constant":
                rest.append(factor)
                continue
            result += exponent
            needs += product.needs
            rest.append(sp.Rational(number.value))
        plain = sp.Mul(*rest)
        return result + (Polynomial() if plain == 1 else self.atom(sp.log(plain, evaluate=False))), tuple(needs)


def _anchored(upper: Node, tail: Node, exponent: Polynomial, needs: tuple[Node, ...] = ()) -> Product:
    """A distribution function as exactly 0 or 1, and a tail that keeps its digits."""
    signed = Polynomial.of(select(upper, -tail, tail)) * exponent.exp()
    return Product.of(Polynomial.of(select(upper, 1, 0)) + signed, needs)
