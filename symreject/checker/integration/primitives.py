"""Antiderivatives of the terms that statistics gives rise to. They are guesses until the core has checked them."""

import sympy as sp
from sympy.simplify.fu import TR8

from symreject.checker.core.cases import holds, sign_of
from symreject.checker.integration.terms import Term, Terms, is_count, tidy
from symreject.formula.special import BetaI, GammaP, Phi
from symreject.formula.trees import relation

# Functions with simpler derivatives than themselves.
DIFFERENTIATED = (sp.log, Phi, sp.atan, sp.asin, sp.asinh, GammaP, BetaI)
_MOST_PARTS, _MOST_DEGREE, _MOST_TOGETHER = 6, 40, 4


class Primitives(Terms):
    """Each method takes a term and gives an antiderivative of its kernel, or None."""

    def of_sum(self, terms: list[Term], parts: int = _MOST_PARTS) -> sp.Expr | None:
        total = sp.S.Zero
        for term in terms:
            if (found := self.of_kernel(term._replace(coefficient=sp.S.One), parts)) is None:
                return self._of_exact(terms)
            total += term.coefficient * found
        return total

    def of_kernel(self, term: Term, parts: int = _MOST_PARTS) -> sp.Expr | None:
        for method in (self._exponential_kernel, self._wave, self._by_chain_rule, self._algebraic):
            if (found := method(term)) is not None:
                return found
        return self._by_parts(term, parts - 1) if parts else None

    def _of_exact(self, terms: list[Term]) -> sp.Expr | None:
        """A sum that is the derivative of one product, although its terms have no antiderivatives."""
        if not 1 < len(terms) <= _MOST_TOGETHER:
            return None
        x, total = self.x, sp.Add(*(term.whole for term in terms))
        carrying = [term for term in terms if term.power(x) != 0]
        guesses = [sp.Add(*(term.whole / x for term in carrying))] if carrying else []
        for term in carrying:
            rest = self._by_chain_rule(term.without(x)._replace(coefficient=sp.S.One))
            guesses += [x ** term.power(x) * rest] if rest else []
        for guess in filter(self.moves, guesses):
            if not self.moves(ratio := tidy(total / guess.diff(x))):
                return ratio * guess
        whole = self.factored(total)
        kernel = whole._replace(coefficient=sp.S.One)
        found = self._exponential_kernel(kernel) or self._by_chain_rule(kernel)
        return None if found is None else whole.coefficient * found

    def _is_zero(self, value: sp.Expr) -> bool:
        return holds(self.context, relation(tidy(value), "=="))

    def _power_rule(self, base: sp.Expr, k: sp.Expr) -> sp.Expr:
        if not self._is_zero(k + 1):
            return base ** (k + 1) / (k + 1)
        return sp.log(sign * base) if (sign := self.sign(base)) else sp.log(base**2) / 2

    def gaussian_reduction(self, n: int, exponent: list[sp.Expr]) -> tuple[sp.Expr, sp.Expr]:
        """A polynomial A and a constant k for which x**n e = (A e)′ + k e, where e is exp of a quadratic."""
        _, b, a = exponent
        found = [(sp.S.Zero, sp.S.Zero), (sp.S.Zero, sp.S.One)]
        for m in range(n):
            (older, older_k), (last, last_k) = found[-2:]
            found.append(
                (sp.expand_mul((self.x**m - m * older - b * last) / (2 * a)), -(m * older_k + b * last_k) / (2 * a))
            )
        return found[-1][0], tidy(found[-1][1])

    def _exponential_kernel(self, term: Term) -> sp.Expr | None:
        x, n = self.x, term.power(self.x)
        exponent = None if term.without(x).powers else self.polynomial(term.exponent)
        if exponent is None or len(exponent) == 1:
            return exponent and self._power_rule(x, n)
        if not is_count(n) or n > _MOST_DEGREE:
            return None
        if len(exponent) == 2:
            steps = ((-1) ** j * sp.ff(n, j) * x ** (n - j) / exponent[1] ** (j + 1) for j in range(n + 1))
            return sp.Add(*steps) * sp.exp(term.exponent)
        (_, b, a), (polynomial, k) = exponent, self.gaussian_reduction(int(n), exponent)
        if k == 0:
            return polynomial * sp.exp(term.exponent)
        if sign_of(self.context, a) > 0:
            return None
        root = self.context.simplified(sp.sqrt(-2 * a))
        mass = sp.sqrt(2 * sp.pi) / root * sp.exp(tidy(-(b**2) / (4 * a)))
        return polynomial * sp.exp(term.exponent) + k * mass * Phi(root * x - b / root)

    def _wave(self, term: Term) -> sp.Expr | None:
        x, n, waves = self.x, term.power(self.x), term.without(self.x).powers
        if not (
            waves and is_count(n) and all(isinstance(w, sp.sin | sp.cos) and is_count(k) for w, k in waves.items())
        ):
            return None
        (wave, k), *others = waves.items()
        if others or k > 1:
            product = sp.Mul(*(w**k for w, k in waves.items()))
            summed = sp.expand_mul(TR8(product))
            return None if summed == product else self.of_sum(self(summed * term.without(*waves).kernel))
        rate, angle = self.polynomial(term.exponent, 1), self.monomials(wave.args[0])
        if rate is None or angle is None or angle.keys() - {0, 1}:
            return None
        a, b = [*rate, sp.S.Zero][1], angle.get(1, sp.S.Zero)
        if self._is_zero(a**2 + b**2):
            return wave * x ** (n + 1) / (n + 1)
        cosine, sine, total = sp.cos(wave.args[0]), sp.sin(wave.args[0]), sp.S.Zero
        p, q = (1, 0) if isinstance(wave, sp.cos) else (0, 1)
        for j in range(n + 1):
            p, q = (a * p - b * q) / (a**2 + b**2), (b * p + a * q) / (a**2 + b**2)
            total += (-1) ** j * sp.ff(n, j) * x ** (n - j) * (p * cosine + q * sine)
        return total * sp.exp(term.exponent)

    def _constant_ratio(self, term: Term, inner: sp.Expr) -> sp.Expr | None:
        """The kernel over the derivative of `inner`, if that is constant."""
        slope = inner.diff(self.x)
        if slope.has(sp.Derivative, sp.Subs) or not self(slope):
            return None
        (ratio,) = self.product([term], [self.factored(slope).raised(sp.S.NegativeOne)])
        return None if ratio.powers or ratio.exponent != 0 else ratio.coefficient

    def _by_chain_rule(self, term: Term) -> sp.Expr | None:
        for base, k in term.powers.items():
            if (ratio := self._constant_ratio(term.without(base), base)) is not None:
                return ratio * self._power_rule(base, k)
        ratio = self._constant_ratio(term._replace(exponent=sp.S.Zero), term.exponent) if term.exponent != 0 else None
        if ratio is not None:
            return ratio * sp.exp(term.exponent)
        # The exponent may have swallowed a factor of its own derivative, as in the Gumbel density.
        inner = sp.Add(*(part.whole for part in self(term.exponent) if part.exponent != 0))
        ratio = self._constant_ratio(term._replace(exponent=term.exponent - inner), inner) if inner != 0 else None
        return None if ratio is None else ratio * sp.exp(inner)

    def _algebraic(self, term: Term) -> sp.Expr | None:
        x, n, others = self.x, term.power(self.x), term.without(self.x).powers
        if term.exponent != 0 or not all(base.is_polynomial(x) for base in others):
            return None
        if len(others) == 1 and is_count(n):
            return self._with_one_base(x**n, *next(iter(others.items())))
        if all(k.is_Integer for k in term.powers.values()):
            return self._rational(term.kernel)
        roots = [base for base, k in term.powers.items() if not is_count(k)]
        if len(roots) == 2 and all((term.powers[base] + sp.S.Half).is_Integer for base in roots):
            k, base = min(term.powers[base] for base in roots), sp.expand(roots[0] * roots[1])
            return self._with_one_base(term.times(Term(sp.S.One, dict.fromkeys(roots, -k))).kernel, base, k)
        return (
            self._with_one_base(term.without(*roots).kernel, roots[0], term.powers[roots[0]])
            if len(roots) == 1
            else None
        )

    def _rational(self, kernel: sp.Expr) -> sp.Expr | None:
        try:
            fractions = sp.Add.make_args(sp.apart(kernel, self.x))
        except (sp.PolynomialError, NotImplementedError):
            return None
        found = []
        for term in (term for fraction in fractions for term in self(fraction)):
            base, k = next(((b, k) for b, k in term.powers.items() if k < 0), (self.x, term.power(self.x)))
            found.append((term.coefficient, self._with_one_base(term.without(base).kernel, base, k)))
        return None if any(part is None for _, part in found) else sp.Add(*(c * part for c, part in found))

    def _with_one_base(self, polynomial: sp.Expr, base: sp.Expr, k: sp.Expr) -> sp.Expr | None:
        """For a polynomial times a power of a linear or quadratic one."""
        coefficients, y = self.polynomial(base), sp.Dummy(real=True)
        if coefficients is None or len(coefficients) == 1 or not polynomial.is_polynomial(self.x):
            return None
        if len(coefficients) == 2:
            shifted = sp.Poly(polynomial.subs(self.x, (y - coefficients[0]) / coefficients[1]), y)
            return sp.Add(*(c * self._power_rule(base, k + m) for (m,), c in shifted.terms())) / coefficients[1]
        _, b, a = coefficients
        centred, low, total = self.x + tidy(b / (2 * a)), tidy(coefficients[0] - b**2 / (4 * a)), sp.S.Zero
        for (m,), c in sp.Poly(polynomial.subs(self.x, y - b / (2 * a)), y).terms():
            for (j,), d in sp.Poly(((y - low) / a) ** (m // 2), y).terms():
                part = (
                    self._power_rule(base, k + j) / (2 * a) if m % 2 else self._quadratic(base, k + j, centred, a, low)
                )
                if part is None:
                    return None
                total += c * d * part
        return total

    def _quadratic(self, base: sp.Expr, k: sp.Expr, y: sp.Expr, a: sp.Expr, c: sp.Expr) -> sp.Expr | None:
        """For base**k with base = a y² + c, by the recurrence (2k + 1) J(k) = y base**k + 2 k c J(k − 1)."""
        if not (2 * k).is_Integer or abs(k) > _MOST_DEGREE:
            return None
        if k == 0 or k == -sp.Rational(3, 2) or self._is_zero(c):
            return y * base**k / (2 * k + 1) if k == 0 or self._is_zero(c) else y / (c * sp.sqrt(base))
        if k == -1:
            if sign_of(self.context, a * c) > 0:
                return sp.atan(y * sp.sqrt(a / c)) / (c * sp.sqrt(a / c))
            root = sp.sqrt(-c / a)
            return (self._power_rule(y - root, k) - self._power_rule(y + root, k)) / (2 * a * root)
        if k == -sp.S.Half:
            if sign_of(self.context, a) < 0:
                return sp.atan(y * sp.sqrt(-a) / sp.sqrt(base)) / sp.sqrt(-a)
            return self._power_rule(y * sp.sqrt(a) + sp.sqrt(base), -sp.S.One) / sp.sqrt(a)
        near = self._quadratic(base, k - sp.sign(k), y, a, c)
        if k > 0:
            return (y * base**k + 2 * k * c * near) / (2 * k + 1)
        return ((2 * k + 3) * near - y * base ** (k + 1)) / (2 * (k + 1) * c)

    def _by_parts(self, term: Term, parts: int) -> sp.Expr | None:
        for base, k in term.powers.items():
            if isinstance(base, DIFFERENTIATED) and is_count(k) and not any(map(self.moves, base.args[:-1])):
                rest = self.of_kernel(term.without(base), 0)
                if rest is None or rest.atoms(Phi) - {base}:
                    continue
                remaining = self.of_sum(self(rest * (base**k).diff(self.x)), parts)
                return None if remaining is None else rest * base**k - remaining
        return self.incomplete(term) if parts < _MOST_PARTS - 1 else None

    def incomplete(self, term: Term) -> sp.Expr | None:
        """By the distribution functions of the gamma and beta laws."""
        x, a, others = self.x, term.power(self.x) + 1, term.without(self.x).powers
        if self.sign(x) <= 0:
            return None
        if not others and (rate := self.linear(-term.exponent)) and sign_of(self.context, rate[1]) > 0:
            if sign_of(self.context, a) > 0:
                return sp.gamma(a) * GammaP(a, rate[1] * x) / rate[1] ** a
            return -sp.uppergamma(a, rate[1] * x, evaluate=False) / rate[1] ** a
        if term.exponent == 0 and len(others) == 1 and (line := self.linear(next(iter(others)))):
            (k,), (c, slope) = others.values(), line
            # With a rising base it is the beta prime law.
            b, point = (
                (k + 1, -slope * x / c) if sign_of(self.context, slope) < 0 else (-k - a, slope * x / (c + slope * x))
            )
            if all(sign_of(self.context, z) > 0 for z in (a, b, c)):
                return c**k * (c / abs(slope)) ** a * sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b) * BetaI(a, b, point)
        return None
