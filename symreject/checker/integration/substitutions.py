"""Changes of variable that bring an integral closer to an antiderivative or to the table."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import sympy as sp

from symreject.checker.core.cases import INFINITE, agree, holds, ordered, sign_of
from symreject.checker.core.integral_rules import Cut, IntegralRule, Substitution
from symreject.checker.core.limits import one_sided
from symreject.checker.core.spans import Span
from symreject.checker.integration.cuts import first_inside, multiples
from symreject.checker.integration.terms import Term, Terms, is_count, tidy
from symreject.formula.nodes import Integral
from symreject.formula.special import Phi, PhiInv, phi
from symreject.formula.trees import subterms

_INVERSES: dict[type, Callable[[sp.Expr], sp.Expr]] = {sp.exp: sp.log, sp.log: sp.exp, Phi: PhiInv, PhiInv: Phi}


class Changes:
    """The likely substitutions for one integral, the best first."""

    def __init__(self, node: Integral, span: Span, parts: list[Term], terms: Terms) -> None:
        self.node, self.span, self.parts, self.terms, self.x = node, span, parts, terms, span.x

    def to(self, inner: sp.Expr, image: sp.Expr) -> Substitution:
        """The new variable is `inner`, and `image` is the inverse function."""
        ends = (self.span.context.simplified(end) for end in self.span.at_ends(inner))
        return Substitution(self.node, image, *ends)

    def affine(self, origin: sp.Expr, unit: sp.Expr | int = 1) -> Substitution:
        return self.to((self.x - origin) / unit, origin + unit * self.x)

    def through(self, call: sp.Expr) -> Iterator[Substitution]:
        """The new variable is an invertible function of a linear one."""
        if call.func in _INVERSES and (line := self.terms.linear(call.args[0])):
            yield self.to(call, (_INVERSES[call.func](self.x) - line[0]) / line[1])

    def all(self) -> Iterator[IntegralRule]:
        yield from self.of_inner_functions()
        yield from self._of_location(self.parts[0])
        yield from self._of_powers(self.parts[0])
        x, powers = self.x, self.parts[0].powers
        if self.node.args[2:] == (0, 1) and sp.log(x) in powers and powers.keys() & {x + 1, x - 1, 1 - x}:
            yield self.to(-sp.log(x), sp.exp(-x))

    def standardising(self) -> Iterator[Substitution]:
        """A normal or exponential weight is made the standard one, so that integrals that stay can be compared."""
        for call in filter(self.terms.moves, self.span.body.atoms(PhiInv)):
            yield from (replace(rule, may_stay=True) for rule in self.through(call) if not call.args[0].has(Phi))
        weights = [factor for factor in sp.Mul.make_args(self.span.body) if isinstance(factor, phi | sp.exp)]
        weights = [weight for weight in weights if self.terms.moves(weight)]
        weights = [weight for weight in weights if isinstance(weight, phi)] or weights
        exponent = (len(weights) == 1 and self.terms.polynomial(self.terms(weights[0])[0].exponent)) or []
        if len(exponent) == 3 and exponent[1:] != [0, -sp.S.Half] and sign_of(self.span.context, exponent[2]) < 0:
            yield replace(self._centring(exponent), may_stay=True)
        is_lone = len(exponent) == 2 and self.span.high is sp.oo and not (self.span.body / weights[0]).has(sp.exp)
        if is_lone and exponent[1] != -1 and sign_of(self.span.context, exponent[1]) < 0:
            yield replace(self.affine(sp.S.Zero, -1 / exponent[1]), may_stay=True)

    def _centring(self, bell: list[sp.Expr]) -> Substitution:
        return self.affine(tidy(-bell[1] / (2 * bell[2])), self.span.context.simplified(1 / sp.sqrt(-2 * bell[2])))

    def _nested(self, kind: type) -> list[sp.Expr]:
        """Calls that stand inside other operations, or under an awkward power."""
        places = [term.exponent for term in self.parts]
        for base, k in (pair for term in self.parts for pair in term.powers.items()):
            places += base.args if is_count(k) else [base]
        found = (node for node in subterms(*places) if isinstance(node, kind) and self.terms.moves(node))
        return sorted(found, key=sp.default_sort_key)

    def of_inner_functions(self) -> Iterator[IntegralRule]:
        bases = [base for term in self.parts for base in term.powers]
        for call in (node for node in subterms(*bases) if isinstance(node, PhiInv)):
            yield from self.through(call)
        # Against a normal weight, exp and log would only undo each other.
        is_normal = any(term.exponent.is_polynomial(self.x) and term.exponent.has(self.x**2) for term in self.parts)
        for kind in (Phi, sp.log) if is_normal or any(base.has(Phi) for base in bases) else (Phi, sp.exp, sp.log):
            for call in self._nested(kind) if kind is not Phi or self.x not in bases else ():
                yield from self.through(call)
        for wave in (*self._nested(sp.sin), *self._nested(sp.cos)):
            yield from self._of_angle(wave.args[0])

    def _of_angle(self, z: sp.Expr) -> Iterator[IntegralRule]:
        """The tangent of half the angle makes sines and cosines rational, and the tangent suits their powers."""
        span, line = self.span, self.terms.linear(z)
        divisor = 2 if all(k.is_Integer for term in self.parts for k in term.powers.values()) else 1
        if not line:
            return
        shifted = z / divisor + sp.pi / 2
        if (pole := first_inside(span, multiples(shifted, sp.pi, span, self.terms))) is not None:
            yield Cut(self.node, pole)
        middle = tidy(shifted.subs(self.x, (span.low + span.high) / 2) / sp.pi)
        turns = sp.floor(middle) if middle.is_number and middle.is_finite else 0
        ends = (one_sided(sp.tan(z / divisor), self.x, e, s, span.context) for e, s in ((span.low, 1), (span.high, -1)))
        yield Substitution(self.node, (divisor * (sp.atan(self.x) + turns * sp.pi) - line[0]) / line[1], *ends)

    def _of_location(self, term: Term) -> Iterator[IntegralRule]:
        """Shifts and scales that put a peak, or the zeros of awkward factors, at 0 and 1."""
        bell = self.terms.polynomial(term.exponent) or []
        is_tabled = len(bell) == 3 and any(isinstance(base, Phi | sp.sin | sp.cos) for base in term.powers)
        if is_tabled and term.exponent != -(self.x**2) / 2 and sign_of(self.span.context, bell[2]) < 0:
            yield self._centring(bell)
        awkward = [base.args[0] for base in term.powers if isinstance(base, sp.log)]
        awkward += [base for base, k in term.powers.items() if not (is_count(k) or isinstance(base, sp.log))]
        inner = (pair for part in self.terms(term.exponent) for pair in part.powers.items())
        awkward += [base for base, k in inner if not is_count(k) and base != self.x and base not in awkward]
        roots = [tidy(-line[0] / line[1]) for base in awkward if (line := self.terms.linear(base))]
        yield from self._to_the_ends(term, roots, len(roots) + bool(term.powers.keys() - {*awkward}))
        for c in (self.terms.polynomial(base) or [] for base in (*awkward, term.exponent)):
            if len(c) == 3 and c[1] != 0 and awkward and not roots:
                yield self.affine(tidy(-c[1] / (2 * c[2])))
        in_powers = all(self.terms.monomials(part) is not None for part in (term.exponent, *awkward))
        in_powers = in_powers or any(power.base == -self.x for power in term.kernel.atoms(sp.Pow))
        if in_powers and not any(isinstance(base, sp.sin | sp.cos) for base in term.powers):
            yield from self._to_positive_numbers()

    def _to_the_ends(self, term: Term, roots: list[sp.Expr], factors: int) -> Iterator[Substitution]:
        ends = low, high = self.span.low, self.span.high
        at_low, at_high = (any(agree(self.span.context, root, end) for root in roots) for end in ends)
        is_like_beta = {low, high}.isdisjoint(INFINITE) and term.exponent == 0 and factors > 1
        if is_like_beta and (at_low or at_high) and ends != (0, 1):
            yield self.affine(low, high - low)
        if at_low and low != 0:
            yield self.affine(low)
        if at_high and not at_low:
            yield self.affine(high, -1)

    def _to_positive_numbers(self) -> Iterator[IntegralRule]:
        if self.terms.sign(self.x) <= 0:
            self.span.direction()
            if holds(self.span.context, ordered(self.span.high, "<=", sp.S.Zero)):
                yield self.affine(sp.S.Zero, -1)
            elif holds(self.span.context, ordered(self.span.low, "<", sp.S.Zero)):
                yield Cut(self.node, sp.S.Zero)

    def _of_powers(self, term: Term) -> Iterator[IntegralRule]:
        """Where the variable enters through one power of it, or a scale keeps a logarithm from the table."""
        x, terms = self.x, self.terms
        inner = [base.args[-1] if base.is_Function else base for base in term.without(x, sp.log(x)).powers]
        if x - 1 in inner or 1 - x in inner:
            inner = [sp.expand(sp.Mul(*inner))] if len({term.powers.get(base) for base in inner}) == 1 else inner
        found = [terms.monomials(part) for part in (term.exponent, *inner)]
        if terms.sign(x) <= 0 or any(parts is None for parts in found):
            return
        powers = {k for parts in found for k in parts or () if k != 0}
        if len(powers) == 1 and (k := powers.pop()) != 1 and sign_of(terms.context, k):
            yield self.to(x**k, x ** (1 / k))
        for base in term.powers:
            line = terms.linear(base.args[0]) if isinstance(base, sp.log) else None
            if line and line[0] != 0 and line[1] != 1 and sign_of(terms.context, line[1]) > 0:
                yield self.affine(sp.S.Zero, 1 / line[1])
