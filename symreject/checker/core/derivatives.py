"""Derivatives: the chain rule, Leibniz's rule and the implicit function theorem, each with what it needs."""

from contextlib import suppress
from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.cases import INFINITE, by_cases, holds, ordered
from symreject.checker.core.orders import of_order
from symreject.checker.core.rule import Unproved
from symreject.checker.core.smoothness import is_abstract, is_continuous, known_partial, smoothness
from symreject.checker.core.summation import require_value
from symreject.formula.abstract import Abstract, as_abstract
from symreject.formula.domains import OPERATORS, domain, restricted
from symreject.formula.expectation import Expectation, Moment, random_variables
from symreject.formula.nodes import Binder, Indicator, Integral, Root
from symreject.formula.pieces import BRANCHING, STEPPED, branches, moves_a_jump, split_integral
from symreject.formula.records import is_integer
from symreject.formula.trees import (
    all_of,
    any_of,
    at_point,
    build,
    comparisons,
    negation,
    relation,
    shown,
    substitute,
    subterms,
    transform,
)

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

_MOST_KINKS = 5


def reduce(node: sp.Derivative | sp.Subs, context: "Context") -> sp.Expr:
    point = dict(zip(node.variables, node.point, strict=True)) if isinstance(node, sp.Subs) else {}
    inner = node.expr if isinstance(node, sp.Subs) else node
    if inner.has(Moment) and random_variables(sp.Tuple(*point.values())):
        raise Unproved("a random value would be averaged over by the expectation that it is put into")
    if not isinstance(inner, sp.Derivative):
        return context.reduce(substitute(inner, point))
    if any(count.has(*(variable for variable, _ in inner.variable_count)) for _, count in inner.variable_count):
        raise Unproved("the order of a derivative depends on its variable")
    if not all(variable.is_Symbol or isinstance(variable, sp.Indexed) for variable, _ in inner.variable_count):
        raise Unproved("a derivative is not with respect to a symbol")
    # Hypotheses speak of the point, not of its surroundings, so the moving variables get new names.
    moving = {variable: sp.Dummy(str(variable), real=True) for variable, _ in inner.variable_count}
    body = substitute(inner.expr, {**point, **moving})
    if any(datum.base == v.base for v in moving if isinstance(v, sp.Indexed) for datum in body.atoms(sp.Indexed)):
        raise Unproved("another datum may be the one that is varied")
    at = {fresh: point.get(variable, variable) for variable, fresh in moving.items()}
    if not all(count.is_Integer for _, count in inner.variable_count):
        return _of_symbolic_order(body, at, substitute(inner.derivative_count, point), context)
    variables = [moving[variable] for variable in inner.variables]

    def by_formula(case: "Context") -> sp.Expr:
        calculus = _Calculus(case, at)
        with case.attempt():
            return case.reduce(calculus.at_point(calculus.of(body, variables)))

    def in_one_case(case: "Context") -> sp.Expr:
        try:
            return by_formula(case)
        except _Singular as trouble:
            if not holds(case, negation(trouble.need)):
                raise
        return _by_definition(body, variables[0], at[variables[0]], case)

    try:
        return by_formula(context)
    except Unproved:
        if len(at) > 1 or is_abstract(body) or body.has(*OPERATORS):
            raise
    if len(variables) > 1:
        lower = context.reduce(sp.Derivative(body, *variables[1:]))
        if lower.has(sp.Derivative, sp.Subs):
            raise Unproved("a derivative of lower order could not be worked out")
        return context.reduce(at_point(sp.Derivative(lower, variables[0]), [*at], [*at.values()]))
    with suppress(Unproved), context.attempt():
        if not (slope := by_cases(node, context, in_one_case)).has(node):
            return slope
        raise Unproved("a case is left open")
    return _by_definition(body, variables[0], at[variables[0]], context)


def _of_symbolic_order(body: sp.Expr, at: dict[sp.Symbol, sp.Expr], order: sp.Expr, context: "Context") -> sp.Expr:
    if len(at) > 1 or is_abstract(body) or body.has(*OPERATORS):
        raise Unproved("the order of a derivative is not a number")
    context.require(all_of(is_integer(order), relation(order, ">=")))
    context.require_in_turn(substitute(need, at) for need in domain(body))
    context.cite("the table of higher derivatives")
    slope = of_order(body, next(iter(at)), order, lambda need: context.require(substitute(need, at)))
    return context.reduce(substitute(slope, at))


class _Singular(Unproved):
    """The chain rule needs something of the point that may not hold."""

    def __init__(self, need: sp.Basic) -> None:
        super().__init__(f"could not show that {shown(need)}, which the derivative needs")
        self.need = need


def _by_definition(body: sp.Expr, variable: sp.Symbol, point: sp.Expr, context: "Context") -> sp.Expr:
    """The limit of the difference quotient, for points such as a removable singularity."""
    step, noted = sp.Dummy("h", real=True), len(context.session.notes)
    rise = substitute(body, {variable: point + step}) - substitute(body, {variable: point})
    sides = "".join(side for side in "+-" if _is_defined_beside(rise, step, side, context))
    if not sides:
        raise Unproved("the point is alone in the domain")
    slope = context.reduce(sp.Limit(rise / step, step, 0, sides))
    if not slope.has(sp.Limit, *INFINITE):
        return slope
    if any(context.reduce(sp.Limit(rise / step, step, 0, side)) in INFINITE for side in sides):
        # The limits that stayed do not matter, as an infinite slope on one side settles it.
        del context.session.notes[noted:]
        return sp.nan
    raise Unproved("the difference quotient has no known limit")


def _is_defined_beside(expr: sp.Expr, step: sp.Symbol, side: str, context: "Context") -> bool:
    """False only if the domain is shown to end here, which makes the derivative one-sided."""
    edges = (need for need in domain(expr) if step in need.free_symbols and not isinstance(need, sp.Ne))
    for need in edges:
        met = context.reduce(sp.Limit(Indicator(need), step, 0, side))
        if met == 0:
            return False
        if met != 1:
            raise Unproved("it is not known on which sides of the point the function is defined")
    return True


class _Calculus:
    """Differentiation near one point. Each need is an open condition, so it holds around the point too."""

    def __init__(self, context: "Context", point: dict[sp.Symbol, sp.Expr]) -> None:
        self.context, self.point = context, point
        self._known: dict[tuple[sp.Expr, sp.Symbol], sp.Expr] = {}

    def at_point(self, expr: sp.Basic) -> sp.Basic:
        return substitute(expr, self.point)

    def _within(self, *statements: sp.Basic) -> "_Calculus":
        return _Calculus(self.context.assuming(*statements), self.point)

    def _around(self) -> "Context":
        """The hypotheses, and those among them that stay true near the point, restated for the moving variables."""
        moved = {value: fresh for fresh, value in self.point.items() if value.is_Symbol}
        declared = [relation(v, s) for v in moved for s, true in ((">", v.is_positive), ("<", v.is_negative)) if true]
        near = [
            substitute(h, moved)
            for h in (*self.context.hypotheses, *declared)
            if isinstance(h, Relational) and h.rel_op in ("<", ">", "!=") and h.has(*moved)
            # Outcomes may come as close to the point as they like.
            if not random_variables(h)
            if all(is_continuous(side, v) and not _has_closed_domain(side) for side in h.args for v in moved)
        ]
        return self.context.assuming(*near)

    def of(self, body: sp.Expr, variables: list[sp.Symbol]) -> sp.Expr:
        """The derivative in each of the variables in turn."""
        body = transform(body, as_abstract)
        # A sum of data is differentiated term by term as it stands.
        if (
            not (is_abstract(body) or body.has(sp.Indexed))
            or body.has(sp.Derivative, sp.Subs, sp.Limit, Expectation)
            or _has_matrix(body)
        ):
            body = self._around().reduce(body)
        for done, variable in enumerate(variables, 1):
            if done == len(variables) and self._open_switch(body, variable) is not None:
                return self._at_a_kink(body, variable)
            body = self.first(body, variable)
        return body

    def need(self, kind: str, statement: sp.Basic) -> None:
        here = self.at_point(statement)
        if is_abstract(here):
            self.context.state(kind, shown(here), here)
        elif not self.context.establishes(here):
            raise _Singular(here)

    def first(self, expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
        if variable not in expr.free_symbols or expr == variable:
            return sp.Integer(expr == variable)
        if (expr, variable) not in self._known:
            self._known[expr, variable] = self._first(expr, variable)
        return self._known[expr, variable]

    def _first(self, expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
        if isinstance(expr, Integral):
            return self._leibniz(expr, variable)
        if isinstance(expr, Binder):
            return self._implicit(expr, variable)
        if isinstance(expr, sp.Sum | Expectation):
            return self._termwise(expr, variable)
        if isinstance(expr, sp.Derivative | sp.Subs | sp.Product):
            return self.first(self._changed(expr), variable)
        if isinstance(expr, STEPPED):
            self.need("off a jump", relation(expr, "!=", expr.args[0]))
            return 0 * self.first(expr.args[0], variable)
        if isinstance(expr, BRANCHING):
            return self._off_jumps(expr, variable)
        for need in smoothness(expr, variable):
            self.need("differentiability", need)
        if expr.is_Add:
            return sp.Add(*(self.first(term, variable) for term in expr.args))
        args = expr.arguments if isinstance(expr, Abstract) else expr.args
        moving = [i for i, arg in enumerate(args) if variable in arg.free_symbols]
        return sp.Add(*(known_partial(expr, i) * self.first(args[i], variable) for i in moving))

    def _changed(self, node: sp.Expr) -> sp.Expr:
        reduced = self._around().reduce(node)
        if reduced == node:
            raise Unproved(f"could not differentiate {node.func.__name__}")
        return reduced

    def _off_jumps(self, node: sp.Expr, variable: sp.Symbol) -> sp.Expr:
        cases, calculus = [], self
        for value, condition in branches(node):
            for switch in comparisons(condition):
                if variable in switch.free_symbols:
                    calculus.first(switch.lhs - switch.rhs, variable)
                    calculus.need("off a jump", relation(switch.lhs, "!=", switch.rhs))
            if isinstance(node, Indicator):
                return sp.S.Zero
            here = self.at_point(condition)
            if not calculus.context.proves(negation(here)):
                cases.append((calculus._within(here).first(value, variable), condition))
                calculus = calculus._within(negation(here))
        return build(sp.Piecewise, *cases)

    def _open_switch(self, expr: sp.Expr, variable: sp.Symbol) -> Relational | None:
        """An innermost comparison of concrete terms that the point may lie on."""
        if variable not in expr.free_symbols or isinstance(expr, Binder | sp.Sum | Expectation):
            return None
        inner = (self._open_switch(arg, variable) for arg in expr.args)
        own = (s for _, c in (branches(expr) if isinstance(expr, BRANCHING) else ()) for s in comparisons(c))
        switch = next((found for found in inner if found is not None), None)
        if switch is not None:
            return switch
        unsure = (s for s in own if variable in s.free_symbols and not is_abstract(s))
        return next((s for s in unsure if not self.context.proves(self.at_point(relation(s.lhs, "!=", s.rhs)))), None)

    def _at_a_kink(self, expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
        """The derivative exists exactly where the formula is continuous and has one slope on both sides."""
        written_out = transform(expr, lambda n: build(sp.Piecewise, *branches(n)) if isinstance(n, BRANCHING) else n)
        (right, rising), (left, falling) = (self._one_sided(written_out, variable, s, _MOST_KINKS) for s in (1, -1))
        self.context.cite("one-sided derivatives")
        agree = [relation(right, "==", expr), relation(left, "==", expr), relation(rising, "==", falling)]
        return restricted(rising, agree)

    def _one_sided(self, expr: sp.Expr, variable: sp.Symbol, side: int, kinks: int) -> tuple[sp.Expr, sp.Expr]:
        """The limits of the value and of the slope on one side of the point."""
        switch = self._open_switch(expr, variable)
        if switch is None:
            for need in domain(expr):
                if variable in need.free_symbols:
                    # At the edge of the domain one of the two sides does not count.
                    is_closed = isinstance(need, Relational) and need.rel_op in ("<=", ">=")
                    self.need("definedness", relation(need.lhs, need.rel_op[0], need.rhs) if is_closed else need)
            return expr, self.first(expr, variable)
        if not kinks:
            raise Unproved("a derivative meets too many kinks")
        gap = switch.lhs - switch.rhs
        speed = side * self.first(gap, variable)
        self.need("off a jump", any_of(relation(gap, "!="), relation(speed, "!=")))
        above = any_of(relation(gap, ">"), all_of(relation(gap, "=="), relation(speed, ">")))
        cases = []
        for sign, when in ((1, above), (-1, negation(above))):
            if not self.context.proves(negation(self.at_point(when))):
                decided = substitute(expr, {switch: switch.func(sign, 0)})
                cases.append((self._within(self.at_point(when))._one_sided(decided, variable, side, kinks - 1), when))
        value, slope = (build(sp.Piecewise, *((pair[i], when) for pair, when in cases)) for i in (0, 1))
        return value, slope

    def _leibniz(self, node: Integral, variable: sp.Symbol) -> sp.Expr:
        if any(isinstance(part, BRANCHING) and node.variable in part.free_symbols for part in subterms(node.body)):
            split = split_integral(node, self._around().proves)
            if split is not None:
                return self.first(split, variable)
        if moves_a_jump(node.body, node.variable, variable):
            raise Unproved("a jump of an integrand moves")
        dummy = sp.Dummy(node.variable.name, real=True)
        body, ends = node.at(dummy), node.args[2:]
        self.context.cite("Leibniz's rule")
        total = sp.S.Zero
        for sign, end in zip((-1, 1), ends, strict=True):
            if variable in end.free_symbols:
                if not is_continuous(body, dummy):
                    raise Unproved("an integrand may jump at a moving limit")
                for need in domain(node.at(end)):
                    self.need("continuity", need)
                if is_abstract(body):
                    self.context.state("continuity", f"{self.at_point(node.at(end))} at a moving limit")
                total += sign * node.at(end) * self.first(end, variable)
        if variable not in body.free_symbols:
            return total
        proper = not any(end.is_infinite for end in ends)
        low, high = (self.at_point(end) for end in ends)
        at_ends = (substitute(need, {dummy: end}) for end in ends for need in domain(body))
        if not is_abstract(body) and not (proper and all(self.context.proves(self.at_point(n)) for n in at_ends)):
            return total + self._dominated(Integral(body, dummy, *ends), variable)
        between = any_of(
            *(all_of(relation(a, "<=", dummy), relation(dummy, "<=", b)) for a, b in ((low, high), (high, low)))
        )
        inside = self._within(between)
        for need in domain(body) if not is_abstract(body) else ():
            inside.need("definedness", need)
        if not proper:
            self.context.state("integrability", "derivatives may be taken under the integral sign")
        elif not is_continuous(body, dummy):
            raise Unproved("an integrand may jump")
        slope = substitute(inside.first(body, variable), {dummy: node.variable})
        return total + Integral(slope, node.variable, *ends)

    def _dominated(self, node: Integral, variable: sp.Symbol) -> sp.Expr:
        """Under an improper integral. A slope that is monotone, convex or concave in the parameter is bounded by its
        values at three places, so it is enough that it is integrable all around the point."""
        x, (low, high), around = node.variable, node.args[2:], self._around()
        if variable in low.free_symbols | high.free_symbols or node.body.has(*OPERATORS, *BRANCHING, *STEPPED):
            raise Unproved("no dominating function is known for an improper integral")
        around.require(ordered(low, "<", high))
        inside = around.assuming(ordered(low, "<", x), ordered(x, "<", high))
        inside.require_in_turn(domain(node.body))
        slopes = [node.body]
        for _ in range(3):
            slopes.append(_Calculus(inside, {}).first(slopes[-1], variable))
        if not any(_keeps_its_sign(slope, variable, inside) for slope in slopes[2:]):
            raise Unproved("no dominating function is known for an improper integral")
        sizes = (build(sp.Abs, slopes[1]), node.body)
        require_value(sp.Tuple(*(Integral(size, x, low, high) for size in sizes)), around)
        self.context.cite("dominated convergence")
        return Integral(slopes[1], x, low, high)

    def _termwise(self, node: sp.Sum | Expectation, variable: sp.Symbol) -> sp.Expr:
        if isinstance(node, Expectation):
            if any(variable in part.free_symbols for part in node.atoms(*BRANCHING, *STEPPED)):
                raise Unproved("a jump under an expectation moves")
            self.context.state("integrability", "derivatives may be taken under the expectation")
            return node.func(self.first(node.args[0], variable), *node.args[1:])
        *inner, (index, low, high) = node.limits
        if low.is_infinite or high.is_infinite or variable in low.free_symbols | high.free_symbols:
            return self.first(self._changed(node), variable)
        dummy = sp.Dummy(index.name, integer=True)
        term = substitute(sp.Sum(node.function, *inner) if inner else node.function, {index: dummy})
        inside = self._within(
            relation(low, "<=", dummy), relation(dummy, "<=", high), *map(self.at_point, domain(term))
        )
        return sp.Sum(substitute(inside.first(term, variable), {dummy: index}), (index, low, high))

    def _implicit(self, node: Binder, variable: sp.Symbol) -> sp.Expr:
        self.context.cite("the implicit function theorem")
        if not isinstance(node, Root):
            if not hasattr(node, "regularity"):
                raise Unproved(f"no rule differentiates {node.func.__name__}")
            for kind, text, statement in node.regularity():
                if statement is None or is_abstract(statement):
                    self.context.state(kind, text, None if statement is None else self.at_point(statement))
                else:
                    self.need(kind, statement)
            return node.diff(variable)
        unknown, root = sp.Dummy(node.variable.name, real=True), self.at_point(node)
        # The root exists at the point, so what is known of it holds there.
        both = _Calculus(self.context.assuming(relation(root, "==", root)), {**self.point, unknown: root})
        across, along = (both.first(node.at(unknown), symbol) for symbol in (variable, unknown))
        both.need("nonsingular Jacobian", relation(along, "!="))
        return substitute(-across / along, {unknown: node})


def _keeps_its_sign(expr: sp.Expr, variable: sp.Symbol, context: "Context") -> bool:
    """Whether no factor changes sign as the variable moves."""
    moving = (factor for factor, k in context.algebra.settled(expr).factors()[1] if k % 2)
    moving = (factor for factor in moving if variable in factor.expression().free_symbols)
    return all(context.algebra.shows(factor, ">=") or context.algebra.shows(factor, "<=") for factor in moving)


def _has_closed_domain(expr: sp.Expr) -> bool:
    return any(not isinstance(need, Relational) or need.rel_op not in ("<", ">", "!=") for need in domain(expr))


def _has_matrix(expr: sp.Expr) -> bool:
    return any(node.is_Matrix for node in subterms(expr))
