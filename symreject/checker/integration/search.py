"""The next step for an integral: a cut, an antiderivative, its terms, the table, a substitution, or parts."""

from collections.abc import Iterator
from itertools import islice

import sympy as sp

from symreject.checker.core.context import Context
from symreject.checker.core.integral_rules import Cut, IntegralRule, Parts, Terms
from symreject.checker.core.spans import Span, is_abstract_in
from symreject.checker.integration.abstract import abstract_rules
from symreject.checker.integration.cuts import first_inside, trouble_spots
from symreject.checker.integration.primitives import DIFFERENTIATED, Primitives
from symreject.checker.integration.substitutions import Changes
from symreject.checker.integration.table import table_rules
from symreject.checker.integration.terms import Term, is_count
from symreject.formula.nodes import Integral
from symreject.formula.special import Phi


def propose(context: Context, target: Integral) -> Iterator[IntegralRule]:
    span = Span(*target.args, context)
    # Proposals are written in the integral's own variable, so that must be the span's.
    node = Integral(span.body, span.x, span.low, span.high)
    if node != target:
        return
    context.session.met[node] = None
    primitives = Primitives(span.x, context, span.inside)
    if is_abstract_in(span.body, span.x):
        yield from abstract_rules(node, span, primitives)
        return
    if (point := first_inside(span, trouble_spots(span, primitives))) is not None:
        yield Cut(node, point)
        return
    terms = primitives.of_body(span.body)
    if len(terms) == 1:
        yield from table_rules(node, terms[0], primitives)
    primitive = primitives.of_sum(terms)
    if primitive is not None and not _has_branches(span, terms):
        yield Parts(node, primitive)
    if len(terms) != 1 or _has_branches(span, terms):
        yield Terms(node, tuple((term.coefficient, term.kernel) for term in terms))
    if len(terms) == 1:
        yield from _for_one_term(node, span, terms[0], primitives)
    elif terms:
        yield from islice(Changes(node, span, terms, primitives).of_inner_functions(), 1)
        yield from _across_a_pole(node, terms, primitives)
    yield from Changes(node, span, terms, primitives).standardising()


def _across_a_pole(node: Integral, terms: list[Term], primitives: Primitives) -> Iterator[Parts]:
    """For x**k times a sum whose terms diverge on their own, as in Frullani's integral."""
    x, k = primitives.x, terms[0].power(primitives.x)
    if k != 0 and all(term.powers == {x: k} for term in terms):
        power = primitives.of_kernel(Term(sp.S.One, {x: k}))
        yield Parts(node, power * sp.Add(*(term.without(x).whole for term in terms)))


def _has_branches(span: Span, terms: list[Term]) -> bool:
    """Whether the terms are free of steps that the normal form alone would not see through."""
    return span.body.has(sp.floor, sp.ceiling) and not any(term.kernel.has(sp.floor, sp.ceiling) for term in terms)


def _for_one_term(node: Integral, span: Span, term: Term, primitives: Primitives) -> Iterator[IntegralRule]:
    x, n = span.x, term.power(span.x)
    smooth = all(isinstance(base, Phi | sp.sin | sp.cos) and is_count(k) for base, k in term.without(x).powers.items())
    if smooth and is_count(n) and n > 0 and len(exponent := primitives.polynomial(term.exponent) or []) == 3:
        yield Parts(node, primitives.gaussian_reduction(int(n), exponent)[0] * term.without(x).whole)
        return
    yield from islice(Changes(node, span, [term], primitives).all(), 1)
    if (incomplete := primitives.incomplete(term)) is not None:
        yield Parts(node, term.coefficient * incomplete)
    for base, k in term.powers.items():
        if isinstance(base, DIFFERENTIATED) and is_count(k) and not any(map(primitives.moves, base.args[:-1])):
            rest = primitives.of_kernel(term.without(base)._replace(coefficient=sp.S.One), 0)
            if rest is not None and (rest == sp.log(x) or not rest.has(base.func, Phi)):
                yield Parts(node, term.coefficient * rest * base**k)
                return
