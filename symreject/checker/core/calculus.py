"""The chain rule and the implicit function theorem, each with what it needs of the point."""

from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.leibniz import under_an_integral
from symreject.checker.core.rule import Unproved
from symreject.checker.core.smoothness import is_abstract, is_continuous, known_partial, smoothness
from symreject.formula.abstract import Abstract, as_abstract
from symreject.formula.domains import domain, restricted
from symreject.formula.expectation import Expectation, random_variables
from symreject.formula.nodes import Binder, Indicator, Integral, Root
from symreject.formula.pieces import BRANCHING, STEPPED, branches
from symreject.formula.trees import (
    all_of,
    any_of,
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


class Singular(Unproved):
    """The chain rule needs something of the point that may not hold."""

    def __init__(self, need: sp.Basic) -> None:
        super().__init__(f"could not show that {shown(need)}, which the derivative needs")
        self.need = need


class Calculus:
    """Differentiation near one point. Each need is an open condition, so it holds around the point too."""

    def __init__(self, context: "Context", point: dict[sp.Symbol, sp.Expr]) -> None:
        self.context, self.point = context, point
        self._known: dict[tuple[sp.Expr, sp.Symbol], sp.Expr] = {}

    def at_point(self, expr: sp.Basic) -> sp.Basic:
        return substitute(expr, self.point)

    def within(self, *statements: sp.Basic) -> "Calculus":
        return Calculus(self.context.assuming(*statements), self.point)

    def around(self) -> "Context":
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
            body = self.around().reduce(body)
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
            raise Singular(here)

    def first(self, expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
        if variable not in expr.free_symbols or expr == variable:
            return sp.Integer(expr == variable)
        if (expr, variable) not in self._known:
            self._known[expr, variable] = self._first(expr, variable)
        return self._known[expr, variable]

    def _first(self, expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
        if isinstance(expr, Integral):
            return under_an_integral(expr, variable, self)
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
        reduced = self.around().reduce(node)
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
                cases.append((calculus.within(here).first(value, variable), condition))
                calculus = calculus.within(negation(here))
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
                cases.append((self.within(self.at_point(when))._one_sided(decided, variable, side, kinks - 1), when))
        value, slope = (build(sp.Piecewise, *((pair[i], when) for pair, when in cases)) for i in (0, 1))
        return value, slope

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
        inside = self.within(relation(low, "<=", dummy), relation(dummy, "<=", high), *map(self.at_point, domain(term)))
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
        both = Calculus(self.context.assuming(relation(root, "==", root)), {**self.point, unknown: root})
        across, along = (both.first(node.at(unknown), symbol) for symbol in (variable, unknown))
        both.need("nonsingular Jacobian", relation(along, "!="))
        return substitute(-across / along, {unknown: node})


def _has_closed_domain(expr: sp.Expr) -> bool:
    return any(not isinstance(need, Relational) or need.rel_op not in ("<", ">", "!=") for need in domain(expr))


def _has_matrix(expr: sp.Expr) -> bool:
    return any(node.is_Matrix for node in subterms(expr))
