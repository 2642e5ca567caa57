"""Antiderivatives of the terms that densities are usually made of. The table is short, so it always ends."""

from collections.abc import Callable

import sympy as sp

from symreject.formula.nodes import Integral
from symreject.formula.pieces import Proves
from symreject.formula.special import GammaP, GammaQ, Phi
from symreject.formula.trees import relation, substitute
from symreject.laws.exponents import in_exponentials
from symreject.laws.law import settled

HasSign = Callable[[sp.Expr, str], bool]


def integral(body: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr, proves: Proves) -> sp.Expr:
    """The integral of a smooth `body`, in closed form if each of its terms is in the table."""
    if lower == upper:
        return sp.S.Zero

    def holds(value: sp.Expr, sign: str) -> bool:
        return settled(relation(value, sign), proves) is sp.true

    plain = in_exponentials(body)
    for form in (plain, sp.expand(plain, power_exp=False, log=False)):
        values = [_of_term(term, x, lower, upper, holds) for term in sp.Add.make_args(form)]
        if None not in values and not sp.Add(*values).has(sp.nan, sp.zoo, sp.I):
            return sp.Add(*values)
    return Integral(body, x, lower, upper)


def _of_term(term: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr, holds: HasSign) -> sp.Expr | None:
    """For a constant times (linear)**power * exp(exponent), or a polynomial times a wave."""
    constant, rest = term.as_independent(x, as_Add=False)
    if rest.has(sp.sin, sp.cos):
        primitive = None if lower.is_infinite or upper.is_infinite else _of_wave(rest, x, holds)
        if primitive is None:
            return None
        return constant * (substitute(primitive, {x: upper}) - substitute(primitive, {x: lower}))
    exponent = sp.Add(*(factor.exp for factor in sp.Mul.make_args(rest) if isinstance(factor, sp.exp)))
    algebraic = sp.Mul(*(factor for factor in sp.Mul.make_args(rest) if not isinstance(factor, sp.exp)))
    base, power = (x, sp.S.Zero) if algebraic == 1 else sp.powsimp(algebraic).as_base_exp()
    if base.diff(x).has(x) or power.has(x) or not base.is_polynomial(x):
        return None
    if exponent == 0:
        value = _of_power(base, power, x, lower, upper, holds)
    elif power == 0 and exponent.is_polynomial(x):
        value = _of_exponential(sp.Poly(exponent, x), lower, upper, holds)
    else:
        value = None
    if value is None and base == x and exponent != 0 and holds(lower, ">="):
        value = _of_gamma_kernel(power, exponent, x, lower, upper, holds)
    return None if value is None else constant * value


def _of_wave(term: sp.Expr, x: sp.Symbol, holds: HasSign) -> sp.Expr | None:
    """An antiderivative by parts, from w'' = -k² w."""
    factor, wave = term.as_independent(sp.sin, sp.cos, as_Add=False)
    k = wave.args[0].diff(x) if isinstance(wave, sp.sin | sp.cos) else x
    if k.has(x) or not factor.is_polynomial(x) or not holds(k, "!="):
        return None
    total = sp.S.Zero
    while factor != 0:
        wave = -wave.diff(x) / k**2
        total, factor = total + factor * wave, -factor.diff(x)
    return total


def _of_power(
    base: sp.Expr, power: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr, holds: HasSign
) -> sp.Expr | None:
    def at(end: sp.Expr) -> sp.Expr:
        inner = base.xreplace({x: end})
        if power == -1:
            return sp.log(inner)
        if (end.is_infinite and holds(power + 1, "<")) or (inner == 0 and holds(power + 1, ">")):
            return sp.S.Zero
        return sp.nan if end.is_infinite and not power.is_number else inner ** (power + 1) / (power + 1)

    return (at(upper) - at(lower)) / base.diff(x)


def _of_exponential(exponent: sp.Poly, lower: sp.Expr, upper: sp.Expr, holds: HasSign) -> sp.Expr | None:
    lead = exponent.LC()
    if exponent.degree() == 1:

        def at(end: sp.Expr) -> sp.Expr:
            if end.is_infinite:
                return sp.S.Zero if holds(lead * sp.sign(end), "<") else sp.nan
            return sp.exp(exponent.as_expr(end)) / lead

        return at(upper) - at(lower)
    if exponent.degree() != 2 or not holds(lead, "<"):
        return None
    centre, steepness = -exponent.nth(1) / (2 * lead), sp.sqrt(-2 * lead)
    low, high = (end if end.is_infinite else steepness * (end - centre) for end in (lower, upper))
    share = Phi(-low) if high == sp.oo else Phi(high) - Phi(low)
    return sp.exp(sp.expand(exponent.as_expr(centre))) * sp.sqrt(2 * sp.pi) / steepness * share


def _of_gamma_kernel(
    power: sp.Expr, exponent: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr, holds: HasSign
) -> sp.Expr | None:
    offset, moving = sp.expand(exponent).as_independent(x, as_Add=True)
    rate, monomial = sp.factor_terms(-moving).as_independent(x, as_Add=False)
    base, order = monomial.as_base_exp()
    shape = (power + 1) / order
    if base != x or order.has(x) or not all(holds(value, ">") for value in (rate, order, shape)):
        return None
    low, high = (end if end in (0, sp.oo) else rate * end**order for end in (lower, upper))
    share = GammaQ(shape, low) if high == sp.oo else GammaP(shape, high) - GammaP(shape, low)
    return sp.exp(offset) * sp.gamma(shape) / (order * rate**shape) * share
