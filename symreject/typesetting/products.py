"""A product as people write it: brackets turned to be positive, and roots gathered below the line."""

from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from symreject.typesetting.order import factor_key, is_observation, is_probability, is_subtracted, stem
from symreject.typesetting.signs import Signs

Power = tuple[sp.Expr, sp.Expr]


@dataclass(slots=True)
class Product:
    """`numerator` times the powers `above`, divided by the positive `denominator` times the powers `below`."""

    numerator: int
    denominator: int
    above: list[Power]
    below: list[Power]


def taken_apart(expr: sp.Expr, signs: Signs, *, alone: bool) -> Product:
    """The factors of a commutative `expr`. If it stands `alone`, a bracket may take up its minus sign."""
    product = Product(1, 1, [], [])
    _collect(expr, product)
    if expr.is_Symbol or expr.is_Rational:
        return product
    for base, exponent in list(product.above if product.below else ()):
        if base is not sp.E and is_subtracted(exponent):
            product.above.remove((base, exponent))
            product.below.append((base, -exponent))
    _take_out_numbers(product)
    _turn_brackets(product, signs, alone)
    if any(exponent is sp.S.Half for _, exponent in product.above + product.below):
        _gather_roots(product)
    for side in (product.above, product.below):
        if len(side) > 1:
            side.sort(key=lambda power: factor_key(*power))
    return product


def negated(total: sp.Add) -> sp.Expr:
    """The sum with each sign changed, and nothing else done to it."""
    return sp.Add(*map(opposite, total.args), evaluate=False)


def opposite(term: sp.Expr) -> sp.Expr:
    """The term with its sign changed, and nothing else done to it."""
    if term.is_Number:
        return -term
    first, *rest = factors = sp.Mul.make_args(term)
    if first is sp.S.NegativeOne:
        return sp.Mul(*rest, evaluate=False)
    return sp.Mul(*((-first, *rest) if first.is_Number else (sp.S.NegativeOne, *factors)), evaluate=False)


def _collect(expr: sp.Expr, product: Product) -> None:
    if expr.is_Mul:
        for factor in expr.args:
            _collect(factor, product)
    elif expr.is_Symbol:
        product.above.append((expr, sp.S.One))
    elif expr.is_Rational and expr.p:
        product.numerator *= expr.p
        product.denominator *= expr.q
    elif is_subtracted(expr):
        product.numerator *= -1
        product.above.append((-expr, sp.S.One))
    elif isinstance(expr, sp.exp):
        product.above.append((sp.E, expr.exp))
    elif expr.is_Pow and expr.exp.is_Number and is_subtracted(expr.exp):
        product.below.append((expr.base, -expr.exp))
    else:
        product.above.append(expr.args if expr.is_Pow else (expr, sp.S.One))


def _take_out_numbers(product: Product) -> None:
    """SymPy multiplies 25 (1 - p) out, which is undone where the bracket is one factor among others.

    A half stays with its bracket above the line, as in (a + b)/2, but would make a double fraction below it.
    """
    if len(product.above) + len(product.below) < 2:
        return
    for side, power in ((product.above, 1), (product.below, -1)):
        for position, (base, exponent) in enumerate(side):
            if base.is_Add and exponent is sp.S.One:
                size, *others = {abs(term.as_coeff_Mul()[0]) for term in base.args}
                if not others and size.is_Rational and (size.p if power > 0 else size.p * size.q) > 1:
                    side[position] = sp.Add(*(term / size for term in base.args), evaluate=False), exponent
                    coefficient = sp.Rational(product.numerator, product.denominator) * size**power
                    product.numerator, product.denominator = coefficient.p, coefficient.q


def _turn_brackets(product: Product, signs: Signs, alone: bool) -> None:
    def turn(side: list[Power], position: int) -> None:
        total, exponent = side[position]
        side[position] = negated(total), exponent
        product.numerator *= -1 if exponent.p % 2 else 1

    free = []
    for side in (product.above, product.below):
        for position, (base, exponent) in enumerate(side):
            if base.is_Add and exponent.is_Integer:
                known = signs.of(base)
                liking = known or _customary_sign(base)
                if liking < 0:
                    turn(side, position)
                minuses = sum(map(is_subtracted, base.args))
                if not known and liking <= 0 and exponent.p % 2 and 0 < minuses < len(base.args):
                    free.append((-liking, side is product.below, position))
    if alone and free and product.numerator < 0:
        _, is_below, position = min(free)
        turn(product.below if is_below else product.above, position)


def _customary_sign(total: sp.Add) -> int:
    """1 if people write the sum this way round (1 - p, x - mu, a + b), -1 if the other way, else 0."""
    minuses = list(map(is_subtracted, total.args))
    if all(minuses) or not any(minuses):
        return -1 if minuses[0] else 1
    terms = [(term.as_coeff_Mul()[1], -1 if minus else 1) for term, minus in zip(total.args, minuses, strict=True)]
    constant = next((term for term in total.args if term.is_Number), None)
    is_unit = constant is sp.S.One or constant is sp.S.NegativeOne
    if is_unit and all(term is sp.S.One or is_probability(term) for term, _ in terms):
        return 1 if constant is sp.S.One else -1
    leads = [sign for term, sign in terms if is_observation(term)]
    return leads[0] if len(leads) == 1 and constant is None else 0


def _gather_roots(product: Product) -> None:
    """SymPy writes 1/√(2π) as √2/(2√π)."""
    for power in [p for p in product.above if p[1] is sp.S.Half and p[0].is_Integer and p[0] > 0]:
        if product.denominator % power[0].p == 0:
            product.above.remove(power)
            product.below.append(power)
            product.denominator //= power[0].p
    for side in (product.above, product.below):
        roots = [base for base, exponent in side if exponent is sp.S.Half]
        constants = [base for base in roots if base is sp.pi or (base.is_Rational and base > 0)]
        # Two roots of unknown sign stay apart, since their product has a wider domain.
        joined = roots if len(roots) - len(constants) == 1 else constants
        if len(joined) > 1:
            side[:] = [power for power in side if power[1] is not sp.S.Half or power[0] not in joined]
            side.append((sp.Mul(*joined, evaluate=False), sp.S.Half))


def as_ratios(product: Product) -> list[Product]:
    """The product as several fractions, if each has letters of its own: (π₂/π₁) (u/(1 - u))."""
    if len(product.above) < 2 or len(product.below) < 2 or abs(product.numerator) != product.denominator:
        return [product]
    families = dict.fromkeys(_family(*power) for power in (*product.above, *product.below))
    ratios = [
        Product(1, 1, *([p for p in side if _family(*p) == family] for side in (product.above, product.below)))
        for family in sorted(families, key=lambda family: (family != {"pi"}, sorted(family)))
    ]
    return ratios if all(ratio.above and ratio.below for ratio in ratios) else [product]


@lru_cache(maxsize=4096)
def _family(base: sp.Expr, exponent: sp.Expr) -> frozenset[str]:
    return frozenset(stem(str(getattr(s, "name", s))) for s in base.free_symbols | exponent.free_symbols)
