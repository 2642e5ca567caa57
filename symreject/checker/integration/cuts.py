"""The points inside a range at which an integrand may have a pole, a kink or a jump."""

from collections.abc import Iterator

import sympy as sp

from symreject.checker.core.cases import holds, ordered, sign_of
from symreject.checker.core.rule import Unproved
from symreject.checker.core.spans import Span
from symreject.checker.integration.terms import Terms, tidy
from symreject.formula.domains import domain
from symreject.formula.pieces import BRANCHING, STEPPED, branches
from symreject.formula.special import Phi, PhiInv
from symreject.formula.trees import comparisons, negation, relation, subterms

_MOST_PERIODS, _MOST_PARAMETERS = 24, 4


def first_inside(span: Span, points: Iterator[sp.Expr]) -> sp.Expr | None:
    """The first of the points that lies strictly between the ends."""
    for point in points:
        span.direction()
        if all(holds(span.context, ordered(a, "<", b)) for a, b in ((span.low, point), (point, span.high))):
            return point
    return None


def trouble_spots(span: Span, terms: Terms) -> Iterator[sp.Expr]:
    """Where the integrand may stop being defined, or change from one formula to another."""
    decides = span.inside.algebra.decides
    tests = [need for need in domain(span.body) if terms.moves(need) and not span.inside.proves(need)]
    for node in subterms(span.body):
        if isinstance(node, BRANCHING) and terms.moves(node):
            tests += [test for _, test in branches(node) if not (decides(test) or decides(negation(test)))]
        elif isinstance(node, STEPPED) and terms.moves(node):
            yield from multiples(node.args[0], sp.S.One, span, terms)
    for switch in dict.fromkeys(switch for test in tests for switch in comparisons(test)):
        if terms.moves(switch):
            yield from zeros(switch.lhs - switch.rhs, span, terms)


def multiples(z: sp.Expr, period: sp.Expr, span: Span, terms: Terms) -> Iterator[sp.Expr]:
    """Where a linear function is a multiple of the period, in a range with numbers as ends; the middle ones first."""
    line = terms.linear(z)
    ends = [tidy(z.subs(span.x, end) / period) for end in (span.low, span.high)] if line else []
    if line and all(end.is_number and end.is_finite for end in ends):
        counts = range(sp.floor(min(ends)) + 1, sp.ceiling(max(ends)))
        if 0 < len(counts) <= _MOST_PERIODS:
            yield (counts[len(counts) // 2] * period - line[0]) / line[1]


def zeros(gap: sp.Expr, span: Span, terms: Terms) -> Iterator[sp.Expr]:
    """Zeros of the factors that are quadratic, periodic, or a difference of two terms."""
    for base in terms.factored(gap).powers if terms(gap) else ():
        if (coefficients := terms.polynomial(base)) is not None:
            yield from _roots(coefficients, terms)
        elif isinstance(base, sp.sin | sp.cos):
            yield from multiples(base.args[0] + int(isinstance(base, sp.cos)) * sp.pi / 2, sp.pi, span, terms)
        elif isinstance(base, sp.log):
            yield from zeros(base.args[0] - 1, span, terms)
        elif len(terms(base)) == 2 and not terms.sign(base):
            yield from _balance(base, span, terms)


def _roots(coefficients: list[sp.Expr], terms: Terms) -> Iterator[sp.Expr]:
    if len(coefficients) == 2:
        yield tidy(-coefficients[0] / coefficients[1])
    elif len(coefficients) == 3:
        c, b, a = coefficients
        discriminant = tidy(b**2 - 4 * a * c)
        # The open coefficients of a trial function are for quadrature, not for cases.
        if sum(1 + symbol.is_Dummy for symbol in discriminant.free_symbols) > _MOST_PARAMETERS:
            raise Unproved("the cases of a quadratic would be too many")
        if holds(terms.context, relation(discriminant, ">=")):
            yield from (terms.context.simplified((-b + turn * sp.sqrt(discriminant)) / (2 * a)) for turn in (-1, 1))


def _balance(base: sp.Expr, span: Span, terms: Terms) -> Iterator[sp.Expr]:
    one, other = sorted(terms(base), key=lambda term: not term.powers)
    ratio = one.times(other.raised(-sp.S.One))
    level = tidy(-1 / ratio.coefficient)
    if not ratio.powers:
        if sign_of(terms.context, level) > 0:
            yield from _roots(terms.polynomial(ratio.exponent - sp.log(level)) or [], terms)
    elif len(ratio.powers) == 1 and ratio.exponent == 0:
        ((inner, k),) = ratio.powers.items()
        if isinstance(inner, sp.log) and k == 1:
            yield from zeros(inner.args[0] - sp.exp(level), span, terms)
        elif isinstance(inner, Phi) and k == 1:
            if sign_of(terms.context, level * (1 - level)) > 0:
                yield from zeros(inner.args[0] - PhiInv(level), span, terms)
        elif k != 1 and sign_of(terms.context, level) > 0:
            yield from _roots(terms.polynomial(inner - level ** (1 / k)) or [], terms)
