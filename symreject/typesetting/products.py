"""A product as people write it: brackets turned to be positive, and roots gathered below the line."""

from dataclasses import dataclass
from math import gcd

import sympy as sp

from symreject.typesetting.order import factor_key, is_observation, is_probability, stem
from symreject.typesetting.signs import Signs
from symreject.typesetting.terms import (
    HALF,
    ONE,
    E,
    Term,
    divides,
    is_whole,
    opposite,
    product_of,
    sum_of,
    with_coefficient,
)

Power = tuple[Term, Term]


@dataclass(slots=True)
class Product:
    """`numerator` times the powers `above`, divided by the positive `denominator` times the powers `below`."""

    numerator: int
    denominator: int
    above: list[Power]
    below: list[Power]


def taken_apart(term: Term, signs: Signs, *, alone: bool) -> Product:
    """The factors of the term in writing order. If it stands `alone`, a bracket may take up its minus sign."""
    above: list[Power] = []
    below: list[Power] = []
    product = Product(term.numerator, term.denominator, above, below)
    has_brackets = has_roots = False
    for factor in term.factors:
        base, exponent = factor.base, factor.exponent
        if exponent is ONE:
            above.append((base, exponent))
        elif exponent.numerator < 0 and base is not E and any(map(divides, term.factors)):
            exponent = opposite(exponent)
            below.append((base, exponent))
        else:
            above.append((base, exponent))
        if base.addends:
            has_brackets = True
        if exponent is HALF:
            has_roots = True
    if has_brackets:
        _tidy_brackets(product, signs, alone)
    if has_roots:
        _gather_roots(product)
    if len(above) > 1:
        above.sort(key=factor_key)
    if len(below) > 1:
        below.sort(key=factor_key)
    return product


def _tidy_brackets(product: Product, signs: Signs, alone: bool) -> None:
    free = []
    for side in (product.above, product.below):
        for position, (total, exponent) in enumerate(side):
            if total.addends and is_whole(exponent):
                known = signs.of(total.expr)
                if exponent is ONE and len(product.above) + len(product.below) > 1:
                    total = _without_number(total, product, is_below=side is product.below)
                    side[position] = total, exponent
                minuses = [addend.numerator < 0 for addend in total.addends]
                is_mixed = True in minuses and False in minuses
                liking = known or (_customary_sign(total) if is_mixed else -1 if minuses[0] else 1)
                if liking < 0:
                    _turn(product, side, position)
                if is_mixed and not known and liking <= 0 and exponent.numerator % 2:
                    free.append((-liking, side is product.below, position))
    if alone and free and product.numerator < 0:
        _, is_below, position = min(free)
        _turn(product, product.below if is_below else product.above, position)


def _without_number(total: Term, product: Product, *, is_below: bool) -> Term:
    """SymPy multiplies 25 (1 - p) out, which is undone by moving the number to the product.

    A half stays with its bracket above the line, as in (a + b)/2, but would make a double fraction below it.
    """
    top, bottom = abs(total.addends[0].numerator), total.addends[0].denominator
    if (top * bottom if is_below else top) == 1:
        return total
    for addend in total.addends:
        if (abs(addend.numerator), addend.denominator) != (top, bottom):
            return total
    numerator = product.numerator * (bottom if is_below else top)
    denominator = product.denominator * (top if is_below else bottom)
    common = gcd(numerator, denominator)
    product.numerator, product.denominator = numerator // common, denominator // common
    return sum_of([with_coefficient(addend, addend.numerator // top, 1) for addend in total.addends])


def _turn(product: Product, side: list[Power], position: int) -> None:
    total, exponent = side[position]
    side[position] = sum_of([*map(opposite, total.addends)]), exponent
    if exponent.numerator % 2:
        product.numerator *= -1


def _customary_sign(total: Term) -> int:
    """1 if people write the difference this way round (1 - p, x - mu), -1 if the other way, else 0."""
    constant, bodies = None, []
    for addend in total.addends:
        if addend.is_number:
            constant = addend
        else:
            *numbers, last = addend.factors
            bodies.append((last if not numbers or (len(numbers) == 1 and numbers[0].is_number) else ONE, addend))
    if constant is None:
        leads = [addend for body, addend in bodies if is_observation(body.name)]
        return 0 if len(leads) != 1 else 1 if leads[0].numerator > 0 else -1
    is_unit = is_whole(constant) and abs(constant.numerator) == 1
    return constant.numerator if is_unit and all(is_probability(body.base.name) for body, _ in bodies) else 0


def _gather_roots(product: Product) -> None:
    """SymPy writes 1/√(2π) as √2/(2√π)."""
    for power in product.above.copy():
        base, exponent = power
        if exponent is HALF and is_whole(base) and base.numerator > 0 and product.denominator % base.numerator == 0:
            product.above.remove(power)
            product.below.append(power)
            product.denominator //= base.numerator
    for side in (product.above, product.below):
        roots = [base for base, exponent in side if exponent is HALF]
        if len(roots) > 1:
            constants = [base for base in roots if base.expr is sp.pi or (not base.factors and base.numerator > 0)]
            # Two roots of unknown sign stay apart, since their product has a wider domain.
            joined = roots if len(roots) - len(constants) == 1 else constants
            if len(joined) > 1:
                side[:] = [power for power in side if power[1] is not HALF or power[0] not in joined]
                side.append((product_of(joined), HALF))


def as_ratios(product: Product) -> list[Product]:
    """The product as several fractions, if each has letters of its own: (π₂/π₁) (u/(1 - u))."""
    if len(product.above) < 2 or len(product.below) < 2 or abs(product.numerator) != product.denominator:
        return [product]
    ratios: dict[frozenset[str], Product] = {}
    for power in product.above:
        ratios.setdefault(_family(*power), Product(1, 1, [], [])).above.append(power)
    for power in product.below:
        if (family := _family(*power)) not in ratios:
            return [product]
        ratios[family].below.append(power)
    if not all(ratio.below for ratio in ratios.values()):
        return [product]
    return [ratios[family] for family in sorted(ratios, key=lambda family: (family != {"pi"}, sorted(family)))]


def _family(*terms: Term) -> frozenset[str]:
    """The letters that are free in the terms, without their indices."""
    letters: set[str] = set()
    waiting = list(terms)
    while waiting:
        term = waiting.pop()
        if term.is_arithmetic:
            waiting += term.parts
        elif not term.is_number:
            letters.update([stem(getattr(s, "name", None) or str(s)) for s in term.expr.free_symbols])
    return frozenset(letters)
