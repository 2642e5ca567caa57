"""Definite integrals: closed forms by the rules that the search proposes, and a linear normal form otherwise."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import sympy as sp

from symreject.checker.core.cases import (
    INFINITE,
    Doubt,
    Nonexistent,
    adds_to,
    agree,
    auxiliary,
    by_cases,
    holds,
    may_be_infinite,
    ordered,
)
from symreject.checker.core.linearity import linear_parts
from symreject.checker.core.rule import Unproved
from symreject.checker.core.smoothness import is_abstract, is_continuous
from symreject.checker.core.spans import Span, is_abstract_in
from symreject.formula.abstract import Abstract
from symreject.formula.domains import OPERATORS, domain
from symreject.formula.nodes import Binder, Indicator, Integral
from symreject.formula.pieces import BRANCHING, branches, compared_in_logs, smooth_integrals, with_indicators
from symreject.formula.special import phi
from symreject.formula.trees import build, relation, substitute

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

_MOST_NESTED_RULES = 14


def reduce(node: Integral, context: "Context") -> sp.Expr:
    if not is_abstract(node) and not all(isinstance(inner, Integral) for inner in node.body.atoms(Binder)):
        raise Unproved("each sign in an integrand with an implicit root would need that root solved again")
    # One that was left in normal form under some of these hypotheses converges, and is not taken apart again.
    earlier = context.session.convergent.get(node)
    if earlier is not None and earlier <= {*context.hypotheses} and not context.algebra.definitions:
        return node
    return by_cases(node, context, lambda case: evaluate(node, case, may_stay=True))


def evaluate(node: sp.Expr, context: "Context", *, may_stay: bool = False) -> sp.Expr:
    """The value of an integral that is shown, or for an abstract one stated, to converge."""
    if not isinstance(node, Integral):
        return node
    low, high = (_end(end, context) for end in node.args[2:])
    if context.algebra.decides(ordered(low, ">=", high)):
        if context.algebra.decides(ordered(high, ">=", low)):
            return sp.S.Zero
        return -evaluate(Integral(node.body, node.variable, high, low), context, may_stay=may_stay)
    span = Span(node.body, node.variable, low, high, context)
    own, abstract = Integral(span.body, span.x, low, high), is_abstract_in(span.body, span.x)
    plain = span.body if abstract else compared_in_logs(span.body, span.x, context.algebra.decides, context.simplified)
    if plain != span.body:
        return evaluate(Integral(plain, span.x, low, high), context, may_stay=may_stay)
    pieces = smooth_integrals(own, context.proves if abstract else partial(holds, context)) if own != 0 else []
    if pieces != [own]:
        return sp.Add(*(evaluate(piece, context, may_stay=may_stay) for piece in pieces))
    if not abstract and (value := _by_rules(span)) is not None:
        return value
    if not (abstract or may_stay):
        raise Unproved("no rule works out an integral")
    return _linear_form(span) if abstract or (value := _by_rules(span, may_stay=True)) is None else value


def _end(end: sp.Expr, context: "Context") -> sp.Expr:
    """An end that is finite throughout, or else ∞ or −∞ throughout."""
    end = context.reduce(end)
    if isinstance(end, BRANCHING) and may_be_infinite(end):
        return _end(next((value for value, test in branches(end) if holds(context, test)), sp.nan), context)
    if not all(holds(context, need) for need in domain(end)):
        raise Nonexistent("an end is undefined")
    if end not in INFINITE and may_be_infinite(end):
        raise Unproved("an end may be infinite")
    return end


def _by_rules(span: Span, *, may_stay: bool = False) -> sp.Expr | None:
    node, context = Integral(span.body, span.x, span.low, span.high), span.context
    under_way = context.session.integrals
    if (node, context) in under_way or len(under_way) > _MOST_NESTED_RULES:
        return None
    under_way.append((node, context))
    try:
        return context.remembered(("integral", node, may_stay), lambda: _first_rule(node, span, may_stay))
    finally:
        under_way.pop()


def _first_rule(node: Integral, span: Span, may_stay: bool) -> sp.Expr | None:
    context = span.context
    with auxiliary():
        proposals = iter(context.session.advisor(context, node))
    while True:
        with auxiliary():
            rule: Any = next(proposals, None)
        try:
            if rule is not None and (rule.integral, rule.may_stay) == (node, may_stay):
                return context.simplified(context.apply(rule).rhs)
        except (Doubt, Nonexistent):
            raise
        except Unproved:
            pass
        if not is_abstract_in(span.body, span.x):
            context.remembered(("ends", node), lambda: _converges_at_ends(span))
        if rule is None:
            return None


def _converges_at_ends(span: Span) -> bool:
    try:
        span.check_ends()
    except (Doubt, Nonexistent):
        raise
    except Unproved:
        return False
    return True


def _linear_form(span: Span) -> sp.Expr:
    """Constants come out, and sums come apart except where the terms alone are unlikely to converge."""
    x, context, ends = span.x, span.context, (span.low, span.high)
    try:
        span.require_defined(span.body)
    except Unproved as error:
        if isinstance(error, Doubt) or not is_abstract_in(span.body, x):
            raise
        return _staying(span.body, span, *ends)
    body = context.algebra.settled(with_indicators(span.body, x, context.simplified))
    terms = linear_parts(body, lambda atom: x in atom.free_symbols)
    if is_abstract_in(span.body, x):
        _rule_out_divergence(sp.Add(*(c * g for g, c in terms.items() if not is_abstract_in(g, x))), span)
    total, together = sp.S.Zero, {}
    for g, c in terms.items():
        try:
            with context.attempt(), auxiliary():
                if len(terms) > 1 and not _may_come_apart(g, span):
                    raise Unproved("a term may diverge on its own")
                total += span.constant(c) * _term(Span(g, x, *ends, context))
        except Doubt:
            raise
        except Unproved:
            together[g] = c
    if together:
        first = together[min(together, key=sp.default_sort_key)]
        unit = first.as_coeff_Mul()[0]
        rest = Span(sp.Add(*(c / unit * g for g, c in together.items())), x, *ends, context)
        with auxiliary():
            total += unit * _staying(rest.body, rest, *ends)
    return total


def _rule_out_divergence(known: sp.Expr, span: Span) -> None:
    """No choice of the unspecified functions helps if the known terms diverge and the rest only adds to them."""
    if known != 0 and adds_to(span.body, known, span.inside):
        with suppress(Doubt):
            _converges_at_ends(Span(known, span.x, span.low, span.high, span.context))


def _may_come_apart(g: sp.Expr, span: Span) -> bool:
    x, factors = span.x, [factor.as_base_exp() for factor in sp.Mul.make_args(g)]
    if not is_abstract_in(g, x) or any(
        isinstance(b, Abstract) and b.kind == "density" and k.is_positive for b, k in factors
    ):
        return True
    decays = g.has(phi, sp.exp) or any(isinstance(b, Abstract) and k.is_positive for b, k in factors)
    singular = any(x in need.free_symbols and not is_abstract_in(need, x) for need in domain(g))
    return not singular and (decays or {span.low, span.high}.isdisjoint(INFINITE))


def _term(span: Span) -> sp.Expr:
    """By a rule, or as a difference of integrals from a fixed point, which makes them additive."""
    if (value := _by_rules(span)) is not None:
        return value
    g, x = span.body, span.x
    densities = [f for f in sp.Mul.make_args(g) if isinstance(f, Abstract) and f.kind == "density"]
    needs = [need for need in domain(g) if x in need.free_symbols and not (densities and is_abstract_in(need, x))]
    if not all(map(span.context.proves, needs)):
        return _staying(g, span, span.low, span.high)
    start = -sp.oo if densities and not g.has(sp.exp) else sp.S.Zero

    def up_to(end: sp.Expr) -> sp.Expr:
        if is_abstract_in(g, x) or not end.could_extract_minus_sign():
            return _staying(g, span, start, end)
        # Reflected, odd and even functions show their symmetry.
        turn, mirrored = substitute(g, {x: -x}).as_coeff_Mul()
        return -turn * _staying(mirrored, span, start, -end)

    return up_to(span.high) - up_to(span.low)


def _is_density(g: sp.Expr, x: sp.Symbol) -> bool:
    return isinstance(g, Abstract) and g.kind == "density" and g.arguments == (x,) and g.orders == (0,)


def _staying(g: sp.Expr, of: Span, low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """The integral as a node, with its convergence shown or stated."""
    if agree(of.context, low, high):
        return sp.S.Zero
    if _is_density(g, of.x) and (low, high) == (-sp.oo, sp.oo):
        of.context.cite("a density integrates to 1")
        return sp.S.One
    name = sp.Symbol(of.x.name, real=True)
    name = of.x if name.name in {symbol.name for symbol in g.free_symbols - {of.x} if symbol.is_Symbol} else name
    node = Integral(substitute(g, {of.x: name}), name, low, high)
    span = Span(g, of.x, low, high, of.context)
    tame = is_continuous(substitute(span.body, dict.fromkeys(span.body.atoms(Indicator), sp.Dummy())), span.x)
    # An inner integral must exist at the ends too, so it is looked at again without the bounds on x.
    proper = tame and {low, high}.isdisjoint(INFINITE) and all(map(of.context.proves, domain(of.context.reduce(g))))
    if is_abstract_in(g, of.x):
        if any(_stays_away_from_zero(span, end) for end in {low, high} & {*INFINITE}):
            raise Unproved("an integrand does not vanish at infinity")
        if not (proper or _is_density(g, of.x)):
            whole = (-sp.oo, sp.oo) if low is -sp.oo and any(_is_density(f, of.x) for f in g.args) else (low, high)
            of.context.state("integrability", f"{Integral(node.body, name, *whole)} exists")
    elif not proper:
        span.require_defined(span.body)
        if not (tame and _converges_at_ends(span)):
            raise Unproved("an integral may diverge")
        of.context.cite("the comparison test")
    if not (is_abstract(node) or node.body.has(*OPERATORS)):
        of.context.session.convergent.setdefault(node, {*of.context.hypotheses})
    return node


def _stays_away_from_zero(span: Span, end: sp.Expr) -> bool:
    """Whether it is a polynomial in the variable and in functions whose limits at that end are assumed not to be 0."""
    proves = span.context.proves
    limits = (node for node in sp.Tuple(*span.context.hypotheses).atoms(sp.Limit) if node.args[2] == end)
    far = {span.own(substitute(n.args[0], {n.args[1]: span.variable})) for n in limits if proves(relation(n, "!="))}
    factors = [factor.as_base_exp() for factor in sp.Mul.make_args(span.body) if span.x in factor.free_symbols]
    return bool(far) and all(base in {span.x, *far} and power.is_positive for base, power in factors)


def facts(node: Integral, context: "Context") -> Iterator[sp.Basic]:
    """The sign, where the integrand plainly has one, and that a probability is at most 1."""
    span = Span(*node.args, context)
    for sign in (">", "<", ">=", "<="):
        if span.inside.where_defined(relation(span.body, sign)).algebra.decides(relation(span.body, sign)):
            for order, value in (("<", node), (">", -node)):
                yield build(sp.Implies, ordered(span.low, order, span.high), relation(value, sign))
            break
    yield build(sp.Implies, ordered(span.low, "==", span.high), relation(node, "=="))
    if _is_density(span.body, span.x):
        yield relation(node, "<=", 1)
