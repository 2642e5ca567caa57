"""An integrand as a sum of terms, each a constant times powers times one exponential."""

from collections.abc import Iterable
from functools import lru_cache, reduce
from typing import NamedTuple

import sympy as sp

from symreject.checker.core.cases import holds
from symreject.checker.core.context import Context
from symreject.checker.core.rule import Unproved
from symreject.formula.pieces import BRANCHING, STEPPED, branches
from symreject.formula.records import RECORDS
from symreject.formula.special import Phi, PhiInv
from symreject.formula.trees import negation, relation, substitute

_MOST_EXPANDED, _MOST_TERMS = 12, 200


class Term(NamedTuple):
    """coefficient × Π base**power × exp(exponent), where only the bases and the exponent depend on the variable."""

    coefficient: sp.Expr
    powers: dict[sp.Expr, sp.Expr]
    exponent: sp.Expr = sp.S.Zero

    @property
    def kernel(self) -> sp.Expr:
        return sp.Mul(*(base**k for base, k in self.powers.items()), sp.exp(self.exponent))

    @property
    def whole(self) -> sp.Expr:
        return self.coefficient * self.kernel

    def power(self, base: sp.Expr) -> sp.Expr:
        return self.powers.get(base, sp.S.Zero)

    def without(self, *bases: sp.Expr) -> "Term":
        return self._replace(powers={base: k for base, k in self.powers.items() if base not in bases})

    def raised(self, k: sp.Expr) -> "Term":
        powers = {base: tidy(power * k) for base, power in self.powers.items()}
        return Term(self.coefficient**k, powers, sp.expand_mul(self.exponent * k, deep=False))

    def times(self, other: "Term") -> "Term":
        coefficient, powers = self.coefficient * other.coefficient, dict(self.powers)
        for base, k in other.powers.items():
            if -base in powers and k.is_Integer:
                coefficient, base = coefficient * (-1) ** k, -base
            elif -base in powers and powers[-base].is_Integer:
                coefficient, powers[base] = coefficient * (-1) ** powers[-base], powers.pop(-base)
            powers[base] = tidy(powers[base] + k) if base in powers else k
        return Term(coefficient, {base: k for base, k in powers.items() if k != 0}, self.exponent + other.exponent)


ONE = Term(sp.S.One, {})


@lru_cache(maxsize=8192)
def tidy(expr: sp.Expr) -> sp.Expr:
    """The factored normal form, without regard to any hypotheses."""
    try:
        return expr if expr.is_Atom else Context().algebra.settled(expr).factored()
    except Unproved:
        return expr


def is_count(k: sp.Expr) -> bool:
    return bool(k.is_Integer and k >= 0)


class Terms:
    """Takes formulas apart in the variable `x`. Signs are those that `inside` shows on the range."""

    def __init__(self, x: sp.Symbol, context: Context, inside: Context) -> None:
        self.x, self.context, self.inside = x, context, inside
        self._known: dict[sp.Expr, list[Term]] = {}

    def __call__(self, expr: sp.Expr) -> list[Term]:
        if expr not in self._known:
            self._known[expr] = self._terms(expr) if self.moves(expr) else [Term(expr, {})] * (expr != 0)
        return self._known[expr]

    def of_body(self, body: sp.Expr) -> list[Term]:
        for symbol, value in self.context.algebra.definitions.items():
            body = substitute(body, {symbol: value})
        return self(body)

    def moves(self, expr: sp.Basic) -> bool:
        return self.x in expr.free_symbols

    def sign(self, expr: sp.Expr) -> int:
        """1 or -1 if it plainly has that sign on the range, and otherwise 0."""
        decides = self.inside.algebra.decides
        return 1 if decides(relation(expr, ">")) else -int(decides(relation(expr, "<")))

    def monomials(self, expr: sp.Expr) -> dict[sp.Expr, sp.Expr] | None:
        """The coefficients by the powers of x, which may be any constants."""
        terms = self(expr)
        if any(term.exponent != 0 or term.powers.keys() - {self.x} for term in terms):
            return None
        return {term.power(self.x): term.coefficient for term in terms}

    def polynomial(self, expr: sp.Expr, most: int = 2) -> list[sp.Expr] | None:
        """The coefficients from the constant one up. The last is not 0, which may take a split into cases."""
        found = self.monomials(expr)
        if found is None or not all(is_count(k) and k <= most for k in found):
            return None
        coefficients = [found.get(sp.S(k), sp.S.Zero) for k in range(max(found, default=0) + 1)]
        while len(coefficients) > 1 and not holds(self.context, relation(coefficients[-1], "!=")):
            coefficients.pop()
        return coefficients

    def linear(self, expr: sp.Expr) -> list[sp.Expr] | None:
        """The intercept and a slope that is not 0."""
        coefficients = self.polynomial(expr, 1)
        return coefficients if coefficients and len(coefficients) == 2 else None

    def _merged(self, terms: Iterable[Term]) -> list[Term]:
        kept: dict[tuple, Term] = {}
        for term in terms:
            key = frozenset(term.powers.items()), term.exponent
            kept[key] = (
                term._replace(coefficient=tidy(kept[key].coefficient + term.coefficient)) if key in kept else term
            )
        if len(kept) > _MOST_TERMS:
            raise Unproved("an integrand has too many terms")
        return [term for term in kept.values() if term.coefficient != 0]

    def product(self, left: list[Term], right: list[Term]) -> list[Term]:
        return self._merged(self._canonical(a.times(b)) for a in left for b in right)

    def _canonical(self, term: Term) -> Term:
        if not term.exponent.is_Add:
            return term
        return term._replace(exponent=sp.Add(*(part.whole for part in self(term.exponent))))

    def _terms(self, expr: sp.Expr) -> list[Term]:
        if expr.is_Add:
            return self._merged(term for arg in expr.args for term in self(arg))
        if expr.is_Mul:
            return self._product_of(expr.args)
        if expr.is_Pow and not self.moves(expr.base):
            return self._exponential(expr.exp * sp.log(expr.base))
        if expr.is_Pow and not self.moves(expr.exp):
            if is_count(expr.exp) and expr.exp <= _MOST_EXPANDED:
                return reduce(self.product, [self(expr.base)] * int(expr.exp))
            return [self._canonical(self.factored(expr.base, positive=not expr.exp.is_Integer).raised(expr.exp))]
        if isinstance(expr, sp.exp | sp.log):
            return (self._exponential if isinstance(expr, sp.exp) else self._logarithm)(expr.args[0])
        equal = self._meaning(expr)
        return [Term(sp.S.One, {expr: sp.S.One})] if equal is None else self(equal)

    def _product_of(self, factors: tuple[sp.Expr, ...]) -> list[Term]:
        """A sum that is also the base of another factor joins that power, and is not multiplied out."""
        single = reduce(self.product, (self(f) for f in factors if len(self(f)) == 1), [ONE])
        for factor in (f for f in factors if len(self(f)) != 1):
            bases = (
                {sign * base for base in single[0].powers if base.is_Add for sign in (1, -1)}
                if len(single) == 1
                else set()
            )
            whole = self.factored(factor) if bases and self(factor) else None
            single = self.product(
                single, [whole] if whole and whole.powers.keys() <= bases | {self.x} else self(factor)
            )
        return single

    def _meaning(self, call: sp.Expr) -> sp.Expr | None:
        decides = self.inside.algebra.decides
        if isinstance(call, BRANCHING):
            value, condition = next((case for case in branches(call) if not decides(negation(case[1]))), (None, None))
            return value if value is not None and decides(condition) else None
        if isinstance(call, STEPPED):
            return self._step(call)
        # A substitution may leave a function of its own inverse.
        is_nested = isinstance(call, Phi | PhiInv | sp.sin | sp.cos) and call.args[0].has(Phi, PhiInv, sp.atan)
        if is_nested and not tidy(call).has(call.func):
            return tidy(call)
        if isinstance(call, Phi) and (parts := self(call.args[0])):
            lead = max(parts, key=lambda term: sp.default_sort_key(term.kernel))
            z = sp.Add(*(term.whole for term in parts))
            return 1 - Phi(-z) if lead.coefficient.could_extract_minus_sign() else None if z == call.args[0] else Phi(z)
        if call.func not in RECORDS or isinstance(call, sp.asin | sp.asinh):
            return None
        meaning = RECORDS[call.func].meaning
        return meaning(*call.args) if meaning else None

    def _step(self, call: sp.Expr) -> sp.Expr | None:
        bounds = [side for h in self.inside.hypotheses if h.has(self.x) for side in h.args if side.is_number]
        middle = call.subs(self.x, sum(bounds) / 2) if len(bounds) == 2 else call
        return middle if middle.is_Integer and self.inside.proves(relation(call, "==", middle)) else None

    def factored(self, expr: sp.Expr, *, positive: bool = False) -> Term:
        """As one term. If asked, its bases are made positive, or else left together."""
        terms = self(expr) if not expr.is_Pow or not expr.base.is_Add else [ONE, ONE]
        term = terms[0] if len(terms) == 1 else ONE
        if len(terms) != 1:
            plain = expr if expr.is_Pow else sp.Add(*(part.whole for part in terms))
            for factor in sp.Mul.make_args(tidy(plain)):
                base, k = factor.args if factor.is_Pow and not self.moves(factor.exp) else (factor, sp.S.One)
                is_sum = len(self(base)) != 1
                term = term.times(Term(sp.S.One, {base: k}) if is_sum else self(base)[0].raised(k))
        if not positive:
            return term
        signs = {base: self.sign(base) if k.is_Integer else 1 for base, k in term.powers.items()}
        powers = {}
        for base, k in term.powers.items():
            if not signs[base] and k % 2 == 0:
                powers[base**2] = k / 2
            else:
                powers[(signs[base] or 1) * base] = k
        turned = sp.Mul(*((-1) ** k for base, k in term.powers.items() if signs[base] < 0))
        if self.inside.algebra.decides(relation(term.coefficient * turned, "<")):
            return Term(sp.S.One, {expr: sp.S.One})
        return Term(term.coefficient * turned, powers, term.exponent)

    def _exponential(self, z: sp.Expr) -> list[Term]:
        total = ONE
        for term in self(z):
            (base, k), *others = [*term.powers.items()] or [(None, None)]
            if base is None and term.exponent == 0:
                total = total.times(Term(sp.exp(term.coefficient), {}))
            elif isinstance(base, sp.log) and k == 1 and not others and term.exponent == 0:
                total = total.times(Term(sp.S.One, {base.args[0]: tidy(term.coefficient)}))
            else:
                total = total.times(Term(sp.S.One, {}, term.whole))
        return [total]

    def _logarithm(self, z: sp.Expr) -> list[Term]:
        term = self.factored(z, positive=True)
        logs = [Term(k, {sp.log(base, evaluate=False): sp.S.One}) for base, k in term.powers.items()]
        return self._merged([*self(sp.log(term.coefficient)), *self(term.exponent), *logs])
