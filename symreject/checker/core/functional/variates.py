"""The integral or sum of a formula over one variate: from the table of families, in closed form, or left as it is."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Protocol

import sympy as sp

from symreject.checker.core.context import Context
from symreject.checker.core.functional.cells import Cell, branching_nodes, cells, cells_of_counts, holds, switches
from symreject.checker.core.functional.prover import Prover
from symreject.checker.core.functional.terms import NO_VALUE, expanded, isolated, monomials, numbered
from symreject.checker.core.regions import is_in_table
from symreject.checker.core.rule import Unproved
from symreject.formula.abstract import Abstract
from symreject.formula.domains import OPERATORS, domain
from symreject.formula.nodes import Binder, Integral
from symreject.formula.pieces import extreme
from symreject.formula.populations import Total, Variate
from symreject.formula.trees import (
    all_of,
    any_of,
    build,
    conjuncts,
    map_children,
    negation,
    relation,
    shown,
    substitute,
    subterms,
)
from symreject.laws.chart import last_whole
from symreject.laws.law import Law, within

# Where a generic interval ends.
END = numbered("c", 1)


class Guide(Protocol):
    """Untrusted knowledge of a law. What it proposes is checked."""

    @property
    def landmarks(self) -> tuple[sp.Expr, ...]:
        """Typical values of the observations."""

    def __hash__(self) -> int:
        """Workings are cached by their guide."""

    def law(self, variate: Variate) -> Law:
        """The law that a variate was made from."""

    def closed_form(self, operator: sp.Expr, hypotheses: tuple[sp.Basic, ...]) -> sp.Expr | None:
        """Of any other integral or sum."""

    def jump(self, equation: sp.Expr, unknown: sp.Symbol) -> sp.Expr | None:
        """The short fraction at which a rising function seems to pass 0."""

    def parameters(self, nodes: tuple[Binder, ...], hypotheses: tuple[sp.Basic, ...]) -> list[sp.Expr] | None:
        """The parameters of the law that these minimisers seem to equal."""

    def solutions(
        self, node: Binder, equations: list[sp.Expr], unknowns: tuple, region: sp.Basic, proves: Prover
    ) -> Iterable[list[sp.Expr]]:
        """Likely values of the unknowns of a root or a minimiser."""


class OneVariate:
    """Works out expectations over one variate, and keeps what their values rest on."""

    def __init__(self, guide: Guide, proves: Prover) -> None:
        self.guide, self.proves = guide, proves
        # The closed forms that were taken from the guide, as (hypotheses, identity).
        self.borrowed: dict[tuple[tuple[sp.Basic, ...], sp.Basic], None] = {}
        self.uses_the_table = False
        # Expectations that must exist, though the result may not show them.
        self.required: dict[sp.Expr, None] = {}
        self._bounds: dict[sp.Basic, None] = {}

    @property
    def bounds(self) -> list[sp.Basic]:
        """What the closed forms need of the parameters, without those statements that follow from the others."""
        apart = {test.args for test in self._bounds if isinstance(test, sp.Ne)}
        strict = [test.strict for test in self._bounds if isinstance(test, sp.Ge | sp.Le) and test.args in apart]
        kept = [*dict.fromkeys([*self._bounds, *strict])]
        for test in list(kept):
            others = [other for other in kept if other != test]
            kept = others if others and self.proves.assuming(all_of(*others))(test) else kept
        return kept

    def _over(self, body: sp.Expr, variable: sp.Symbol, variate: Variate) -> sp.Expr:
        return (self._sum if variate.is_discrete else self._integral)(body, variable, variate)

    def require(self, value: sp.Expr) -> None:
        """Ask that the integrals and sums in a value converge: by conditions on the parameters, if those are known."""
        if value.has(sp.Piecewise) and not value.has(Binder):
            self.required[value] = None
        for node in operators_in(value):
            is_open = node.free_symbols and (node.lower.is_infinite or node.upper.is_infinite)
            self.required[self._closed(node) if is_open else node] = None

    def _by_place(self, variate: Variate, point: sp.Expr, before: sp.Expr, inside: sp.Expr, after: sp.Expr) -> sp.Expr:
        sides = [(before, "<=", variate.lower), (after, ">=", variate.upper)]
        tests = [(v, holds(relation(point, sign, end), self.proves)) for v, sign, end in sides if not end.is_infinite]
        cases = [(value, test.args[0] if test.args else sp.S(bool(test))) for value, test in tests]
        return build(sp.Piecewise, *cases, (inside, sp.true))

    def _integral(self, body: sp.Expr, variable: sp.Symbol, variate: Variate) -> sp.Expr:
        try:
            self._require_tests_defined(body, variable, variate)
            pieces = cells(on_support(body, variate), variable, self.proves)
        except Unproved:
            return Integral(body * variate.density(variable), variable, variate.lower, variate.upper)
        total = sp.S.Zero
        for value, lows, highs in pieces:
            ends = self._ends([low for low in lows if low != variate.lower], [h for h in highs if h != variate.upper])
            for term, coefficient in monomials(value, [variable]).items():
                total += coefficient * self._term(term, variable, variate, *ends)
        return total

    def _require_tests_defined(self, body: sp.Expr, variable: sp.Symbol, variate: Variate) -> None:
        """Solving log(y) < 0 for y would hide that it means nothing for a negative y."""
        tests = sp.Tuple(*(switch for node in branching_nodes(body, variable) for switch in switches(node)))
        for need in domain(body):
            is_doubtful = need.has(variable) and need in domain(tests) and not isinstance(need, sp.Ne)
            if is_doubtful and not self.proves(any_of(need, *outside(variable, variate, closed=False))):
                raise Unproved(f"it is not known that {shown(need)}")

    def _ends(self, lows: Iterable[sp.Expr], highs: Iterable[sp.Expr]) -> tuple[sp.Expr, sp.Expr]:
        """Of a cell, in order even if it is empty."""
        lower, upper = extreme(sp.Max, list(lows), self._decides), extreme(sp.Min, list(highs), self._decides)
        return lower, extreme(sp.Max, [upper, lower], self._decides)

    def _decides(self, statement: sp.Basic) -> bool:
        return holds(statement, self.proves) == 1

    def _term(self, term: sp.Expr, variable: sp.Symbol, variate: Variate, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
        """E[term; lower < variable < upper]. The ends may lie outside the support."""
        base, order = (variable, sp.S.Zero) if term == 1 else term.as_base_exp()
        if term == 1 and lower.is_infinite and upper.is_infinite:
            return term
        if base == variable and order.is_Integer and order >= 0:
            closed = self._partial_moment(variate, int(order), lower, upper)
            if closed is not None:
                return closed
        ends = (self._clamped(end, variate.lower, variate.upper) for end in (lower, upper))
        integral = Integral(term * variate.density(variable), variable, *ends)
        # Between other limits a closed form is rare, and slow to rule out.
        return self._closed(integral) if lower.is_infinite and upper.is_infinite else integral

    def _clamped(self, point: sp.Expr, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
        return extreme(sp.Max, [extreme(sp.Min, [point, upper], self._decides), lower], self._decides)

    def _partial_moment(self, variate: Variate, order: int, lower: sp.Expr, upper: sp.Expr) -> sp.Expr | None:
        whole = self._borrow(variate, order, variate.lower, variate.upper)
        if whole is None or (lower.is_infinite and upper.is_infinite):
            return whole
        zero, from_above = sp.S.Zero, upper.is_infinite
        part = self._borrow(variate, order, *((END, variate.upper) if from_above else (variate.lower, END)))
        if part is None:
            return None

        before, after = (whole, zero) if from_above else (zero, whole)
        ends = [(end, value) for end, value in ((variate.lower, before), (variate.upper, after)) if not end.is_infinite]
        holds_at_ends = all(_is_zero(substitute(part, {END: end}) - value) for end, value in ends)

        def at(end: sp.Expr) -> sp.Expr:
            if end.is_infinite:
                return zero
            if holds_at_ends:
                return substitute(part, {END: self._clamped(end, variate.lower, variate.upper)})
            return self._by_place(variate, end, before, substitute(part, {END: end}), after)

        return at(lower) if from_above else at(upper) - at(lower)

    def _tabled(self, variate: Variate) -> Law | None:
        """Its law, if the table of families vouches for the formulas."""
        law = self.guide.law(variate)
        return (
            law if is_in_table(law) and variate_of(law) == variate and all(map(self.proves, law.assumptions)) else None
        )

    def _borrow(self, variate: Variate, order: int, lower: sp.Expr, upper: sp.Expr) -> sp.Expr | None:
        law = self.guide.law(variate)
        value = partial_moment(law, order, lower, upper)
        if value is None:
            return None
        if self._tabled(variate):
            self.uses_the_table = True
        else:
            y = numbered("y", 0)
            integral = Integral(y**order * variate.density(y), y, lower, upper)
            self.borrowed[(*within(END, variate.lower, variate.upper),), relation(integral, "==", value)] = None
        return value

    def _closed(self, operator: sp.Expr) -> sp.Expr:
        meaning = operator.as_sum if isinstance(operator, Total) else operator
        given = self.proves.hypotheses if operator.free_symbols else ()
        value = None if operator == 0 or operator.has(Abstract) else self.guide.closed_form(meaning, given)
        if value is None:
            return operator
        self.borrowed[given, relation(meaning, "==", value)] = None
        return self._unguarded(value)

    def _unguarded(self, value: sp.Expr) -> sp.Expr:
        """A formula that has a value for some parameters only, with that restriction as a condition."""
        if value.is_Add or value.is_Mul:
            return map_children(value, self._unguarded)
        if not isinstance(value, sp.Piecewise) or len(value.args) > 1 or value.args[0].cond.has(sp.Dummy):
            return value
        tests = conjuncts(value.args[0].cond)
        self._bounds |= dict.fromkeys(isolated(test) if test.is_Relational else test for test in tests)
        return self._unguarded(value.args[0].expr)

    def _sum(self, body: sp.Expr, variable: sp.Symbol, variate: Variate) -> sp.Expr:
        total, law = sp.S.Zero, self._tabled(variate)
        for product, weight in monomials(body, [variable]).items():
            for value, lows, highs in cells_of_counts(product, variable, self.proves):
                lower, upper = self._ends(lows, highs)
                for term, coefficient in monomials(expanded(value), [variable]).items():
                    if law and term.is_polynomial(variable):
                        self.uses_the_table, order = True, int(sp.degree(term, variable))
                        part = self._beyond(law, order, lower) - self._beyond(law, order, upper)
                    else:
                        part = self._total(Cell(term, lows, highs), variable, variate)
                    total += weight * coefficient * part
        return total

    def _total(self, cell: Cell, variable: sp.Symbol, variate: Variate) -> sp.Expr:
        body = cell.value * variate.density(variable)
        if sp.Tuple(*cell.lows, *cell.highs).free_symbols:
            return Total(body * cell.indicator(variable), variable, variate.lower, variate.upper)
        ends = self._ends([*cell.lows, variate.lower - 1], [*cell.highs, variate.upper])
        before, last = (last_whole(end, included=True) for end in ends)
        if last == before + 1:
            return substitute(body, {variable: last})
        return sp.S.Zero if last == before else self._closed(Total(body, variable, before + 1, last))

    def _beyond(self, law: Law, order: int, end: sp.Expr) -> sp.Expr:
        """E[count**order; count > end], without a `Piecewise`, which SymPy would lift out of a `Root`."""
        first, last = law.support
        if end.is_infinite:
            return sp.S.Zero if end == sp.oo else law.partial_moment(order)
        before = holds(relation(end, "<", first), self.proves)
        inside = (1 - before) * (1 if last.is_infinite else holds(relation(end, "<", last), self.proves))
        k = self._clamped(last_whole(end, included=True), first, last - 1)
        tail = law.partial_moment(order, k, sp.oo, law.inside(k)) if inside != 0 else 0
        return before * law.partial_moment(order) + inside * tail


def operators_in(value: sp.Expr) -> list[Integral | Total]:
    """The outermost integrals and sums."""
    nodes = subterms(value, closed=lambda node: isinstance(node, Binder))
    return [node for node in nodes if isinstance(node, Integral | Total)]


@lru_cache(maxsize=256)
def variate_of(law: Law) -> Variate:
    y = numbered("y", 2)
    return Variate(sp.Lambda(y, law.density(y)), *map(sp.S, law.support), sp.Integer(law.discrete))


@lru_cache(maxsize=4096)
def partial_moment(law: Law, order: int, lower: sp.Expr, upper: sp.Expr) -> sp.Expr | None:
    """The law's own closed form, if it has one. Each limit is an end of the support or `END`, which lies inside it."""
    inside = Context().assuming(*law.assumptions, *within(END, *map(sp.S, law.support)))
    value = law.partial_moment(order, lower, upper, inside.proves)
    return None if value.has(*OPERATORS, *NO_VALUE, sp.oo, -sp.oo) else value


def outside(variable: sp.Symbol, variate: Variate, *, closed: bool) -> list[sp.Basic]:
    return [negation(side) for side in within(variable, variate.lower, variate.upper, closed=closed)]


def _is_zero(expr: sp.Expr) -> bool:
    return not expr.has(*NO_VALUE) and expanded(expr) == 0


def on_support(value: sp.Expr, variate: Variate) -> Cell:
    return Cell(value, *((() if end.is_infinite else (end,)) for end in (variate.lower, variate.upper)))
