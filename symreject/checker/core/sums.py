"""Sums and products. A term is split into pieces, each of which gets a closed form or a standard one."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.cases import INFINITE, adds_to
from symreject.checker.core.entries import is_known, with_definitions, worked_out
from symreject.checker.core.linearity import linear_parts
from symreject.checker.core.ranges import UNSPECIFIED, Range, mentions, opened
from symreject.checker.core.reindexing import JOIN, in_standard_form, is_defined
from symreject.checker.core.ring import Ratio
from symreject.checker.core.rule import Unproved
from symreject.checker.core.variables import free, unused_indices
from symreject.formula.balls import as_rational
from symreject.formula.domains import domain, range_requirements, restricted
from symreject.formula.expectation import is_random_name
from symreject.formula.indexed import as_always
from symreject.formula.nodes import Indicator
from symreject.formula.records import is_integer
from symreject.formula.trees import all_of, any_of, build, negation, relation, substitute, subterms, transform

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

_MOST_WRITTEN_OUT, _FEWEST_PARTIAL = 128, 8


def reduce(node: sp.Sum | sp.Product | sp.Derivative, context: "Context") -> sp.Expr:
    if isinstance(node, sp.Derivative):
        return context.reduce(_in_one_datum(node))
    # Under an integral, limit or derivative, nothing else says that the range is a proper one.
    unknown = [need for need in range_requirements(*node.limits[-1][1:]) if not is_known(need, context)]
    return restricted(_over_its_range(node, context.assuming(*domain(node))), unknown)


def _over_its_range(node: sp.Sum | sp.Product, context: "Context") -> sp.Expr:
    term, span = opened(node, context)
    head, (k, low, high) = node.func, span
    if low is -sp.oo:
        mirrored = build(head, substitute(term, {k: -k}), (k, sp.S.One if high is sp.oo else -high, sp.oo))
        rest = [build(head, term, (k, sp.S.Zero, high))] if high is sp.oo else []
        return context.reduce(JOIN[head](mirrored, *rest))
    if context.algebra.decides(span.is_empty):
        return JOIN[head]()
    size = None if span.is_endless else context.algebra(span.size).constant
    if size is not None and size.q == 1 and 0 <= size <= _MOST_WRITTEN_OUT:
        return context.reduce(_written_out(head, term, k, [low + j for j in range(int(size))], context))
    if head is sp.Sum and _is_standard(term, span) and not any(map(as_always, context.hypotheses)):
        return build(head, term, span)
    mark = len(context.session.ledger)
    term, needs, inside = worked_out(term, span.inside(context, term))
    if needs and not node.has(*UNSPECIFIED):
        raise Unproved("a term may be undefined")
    if term is sp.nan:
        return restricted(JOIN[head](), [span.is_empty])
    may_lack_value = any(k not in free(need) for need in needs) or bool(context.session.ledger.unsettled(mark))
    needs = list(map(span.throughout, needs))
    context = context.assuming(*needs)
    value = _at_switch(head, term, span, context)
    if value is None:
        method = _endless if span.is_endless else _sum if head is sp.Sum else _product
        value = method(head, term, span, context, inside)
    # The value was found from an arbitrary term, so it may be undefined when there is none.
    may_lack_value = may_lack_value or not all(is_known(need, context) for need in domain(value))
    if may_lack_value and not is_known(negation(span.is_empty), context):
        value = build(sp.Piecewise, (value, negation(span.is_empty)), (JOIN[head](), sp.true))
    return restricted(value, needs)


def _is_standard(term: sp.Expr, span: Range) -> bool:
    """Whether it is a product of entries such as x[k]**2 y[k], over 1..n."""
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(term))
    plain = (isinstance(b, sp.Indexed) and b.indices == (span.k,) and e.is_Integer and e > 0 for b, e in powers)
    return span.low == 1 and span.high.is_Symbol and all(plain)


def _in_one_datum(node: sp.Derivative) -> sp.Expr:
    """The derivative in x[j] is that in t at 0, once t has been added to each entry that is x[j]."""
    *inner, (datum, count) = node.variable_count
    body, t = sp.Derivative(node.expr, *inner) if inner else node.expr, sp.Dummy("t", real=True)
    if any(isinstance(variable, sp.Indexed) for variable, _ in inner):
        body = _in_one_datum(body)
    if not isinstance(datum, sp.Indexed):
        return sp.Derivative(body, (datum, count))
    if is_random_name(datum) or any(sp.Tuple(*d.variables).has(sp.Indexed) for d in body.atoms(sp.Derivative)):
        raise Unproved("the datum is random, or is varied further in")
    places = {sp.Dummy(integer=True): subscript for subscript in datum.indices}

    def moved(entry: sp.Basic) -> sp.Basic:
        if not (isinstance(entry, sp.Indexed) and entry.base == datum.base and entry.rank == datum.rank):
            return entry
        matches = (Indicator(relation(i, "==", j)) for i, j in zip(entry.indices, places, strict=True))
        return entry + t * sp.Mul(*matches)

    return sp.Subs(sp.Derivative(substitute(transform(body, moved), places), (t, count)), t, 0)


def _written_out(head: type, term: sp.Expr, k: sp.Symbol, places: list[sp.Expr], context: "Context") -> sp.Expr:
    total = with_definitions(JOIN[head](*(substitute(term, {k: place}) for place in places)), context)
    needs = (substitute(need, {k: place}) for place in places for need in domain(term))
    return restricted(total, [need for need in needs if need not in domain(total)])


def _at_switch(head: type, term: sp.Expr, span: Range, context: "Context") -> sp.Expr | None:
    """Take out the one term at which k = c, or cut the range where k <= c stops being true."""
    k, low, high = span
    if term.has(sp.KroneckerDelta):
        term = transform(term, _as_cases)
    for switch in subterms(term):
        if not (isinstance(switch, Relational) and k in free(switch)) or switch.has(*UNSPECIFIED, sp.floor):
            continue
        slope, rest = (switch.lhs - switch.rhs).coeff(k), substitute(switch.lhs - switch.rhs, {k: 0})
        place = -rest * slope
        if slope not in (1, -1) or switch.lhs - switch.rhs != slope * k + rest:
            continue
        if not free(place) <= free(term) or not is_known(is_integer(place), context):
            continue
        below, at, above = (substitute(term, {switch: switch.func(slope * side, 0)}) for side in (-1, 0, 1))
        if term in (below, above):
            continue
        if below == above and head is sp.Sum and is_defined(below, span, context):
            change = substitute(at, {k: place}) - substitute(below, {k: place})
            single = build(sp.Piecewise, (change, span.contains(place)), (sp.S.Zero, sp.true))
            return context.reduce(build(sp.Sum, below, span) + single)
        last = place if at == below else place - 1
        first = place if at == above else place + 1
        if is_known(all_of(Range(k, low - 1, high).contains(last), Range(k, low, high + 1).contains(first)), context):
            middle = [substitute(at, {k: place})] * (first - last == 2)
            return context.reduce(
                JOIN[head](build(head, below, (k, low, last)), *middle, build(head, above, (k, first, high)))
            )
    return None


def _as_cases(node: sp.Basic) -> sp.Basic:
    if not isinstance(node, sp.KroneckerDelta):
        return node
    return build(sp.Piecewise, (sp.S.One, relation(node.args[0], "==", node.args[1])), (sp.S.Zero, sp.true))


def _closed_form(term: sp.Expr, span: Range, context: "Context") -> sp.Expr | None:
    if not mentions(term, span.k, UNSPECIFIED):
        node = build(sp.Sum, term, span)
        for rule in context.session.advisor(context, node):
            try:
                equation = context.apply(rule)
            except Unproved:
                continue
            if isinstance(equation, sp.Eq) and equation.lhs == node:
                return equation.rhs
    return None


def _sum(head: type, term: sp.Expr, span: Range, context: "Context", inside: "Context") -> sp.Expr:
    if (closed := _closed_form(term, span, context)) is not None:
        return closed
    parts = linear_parts(inside.algebra.settled(term), lambda atom: span.k in free(atom))
    total = sp.S.Zero
    for piece, coefficient in parts.items():
        closed = span.size if piece == 1 else None if piece == term else _closed_form(piece, span, context)
        total += coefficient * (in_standard_form(head, piece, span, context) if closed is None else closed)
    return total


def _product(head: type, term: sp.Expr, span: Range, context: "Context", inside: "Context") -> sp.Expr:
    number, factors = inside.algebra.settled(term).factors()
    if relation(term, ">") in inside.hypotheses and not all(_sign_of(ratio, inside) for ratio, _ in factors):
        return sp.exp(context.reduce(build(sp.Sum, sp.log(term, evaluate=False), span)))
    total = as_rational(number) ** span.size
    for ratio, power in factors:
        factor = ratio.expression()
        turn = _sign_of(ratio, inside)
        if span.k not in free(factor):
            value = factor**span.size
        elif turn:
            value = turn**span.size * sp.exp(context.reduce(build(sp.Sum, sp.log(turn * factor), span)))
        elif factor.is_Pow and span.k not in factor.base.free_symbols:
            value = factor.base ** context.reduce(build(sp.Sum, factor.exp, span))
        else:
            value = in_standard_form(head, factor, span, context)
        total *= value**power
    return total


def _sign_of(ratio: Ratio, context: "Context") -> int:
    """1 or -1, or 0 if it is not known."""
    return next((turn for turn in (1, -1) if context.algebra.shows(ratio * turn, ">")), 0)


def _endless(head: type, term: sp.Expr, span: Range, context: "Context", inside: "Context") -> sp.Expr:
    """A standard series, a combination of series that converge, or the limit of the partial results."""
    if head is sp.Sum:
        if (closed := _closed_form(term, span, context)) is not None:
            return closed
        parts = linear_parts(inside.algebra.settled(term), lambda atom: span.k in free(atom))
        values = []
        for piece, coefficient in parts.items():
            if mentions(piece, span.k, UNSPECIFIED):
                values.append(coefficient * in_standard_form(head, piece, span, context))
            elif (closed := _closed_form(piece, span, context)) is not None and _exists(closed, context):
                values.append(coefficient * closed)
            else:
                break
        else:
            for piece in parts:
                if mentions(piece, span.k, UNSPECIFIED):
                    context.state("integrability", f"{build(sp.Sum, piece, span)} converges")
            return sp.Add(*values)
        known = sp.Add(*(c * piece for piece, c in parts.items() if not mentions(piece, span.k, UNSPECIFIED)))
        # No data can help if the known terms diverge and the rest only adds to them.
        is_bounded = mentions(term, span.k, UNSPECIFIED) and adds_to(term, known, inside)
        if is_bounded and _limit_of_partial_results(head, known, span, context, inside) in INFINITE:
            return sp.nan
    with context.attempt():
        limit = _limit_of_partial_results(head, term, span, context, inside)
        if limit.has(sp.Limit, sp.oo, -sp.oo) or not _exists(limit, context):
            raise Unproved("the partial results have no known limit")
    return limit


def _limit_of_partial_results(head: type, term: sp.Expr, span: Range, context: "Context", inside: "Context") -> sp.Expr:
    last, x = next(unused_indices(inside, term)), sp.Dummy("n", integer=True)
    far = context.assuming(relation(last, ">=", span.low + _FEWEST_PARTIAL))
    partial = far.reduce(build(head, term, span._replace(high=last)))
    if mentions(partial, last, (sp.Sum, sp.Product, *UNSPECIFIED)):
        raise Unproved("a series has no known value")
    return context.reduce(sp.Limit(substitute(partial, {last: x}), x, sp.oo))


def _exists(value: sp.Expr, context: "Context") -> bool:
    return all(map(context.proves, domain(value)))


def facts(node: sp.Sum | sp.Product, context: "Context") -> Iterator[sp.Basic]:
    """The sign that all the terms share."""
    term, inside, is_sum = node, context, isinstance(node, sp.Sum)
    # When the result may be 0 though no term is: a sum may be empty, and an infinite product may shrink to 0.
    excuses: list[sp.Basic] = []
    try:
        while isinstance(term, node.func):
            term, span = opened(term, inside)
            if not is_sum:
                excuses.append(sp.S(span.is_endless))
            else:
                excuses.append(sp.S(not is_known(negation(span.is_empty), inside)) if excuses else span.is_empty)
            inside = span.inside(inside, term)
        signs = inside.algebra.evident_signs(inside.algebra(term))
    except Unproved:
        return
    for turn in (1, -1) if is_sum else (1,):
        if -turn not in signs:
            yield relation(turn * node, ">=")
        if signs == {turn}:
            yield any_of(*excuses, relation(turn * node, ">"))
