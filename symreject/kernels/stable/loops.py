"""Roots, integrals, sums and solutions of systems as loops, with a stable form for what is in and around them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import sympy as sp

from symreject.formula.nodes import Integral, Root
from symreject.formula.slopes import slope
from symreject.formula.solution import Solution
from symreject.formula.trees import Scope, relation, scope_of, substitute, subterms
from symreject.formula.values import to_precision
from symreject.kernels.checks.stages import in_range
from symreject.kernels.encoding import shared
from symreject.kernels.graph import NAN, TRUE, Node, argument, call, constant, length, select, substituted
from symreject.kernels.lowering import Lowering, refusal
from symreject.kernels.methods import quadrature, roots, scanning, sums, systems
from symreject.kernels.native import machine
from symreject.kernels.stable import integrands
from symreject.kernels.stable.guards import nan_if_magnified, nan_out_of_range
from symreject.kernels.stable.preparing import Summation, has_loops, is_complement, outermost_loops, prepared
from symreject.kernels.stable.samples import Sampler
from symreject.kernels.stable.search import Search

_MOST_UNKNOWNS = 6
# A method takes its function at several places. A longer one is called from each.
_LONGEST_COPIED = 60
# The points at which a series is tried.
_PROBES = 64
# The budget of effort for a search. A formula with loops has several, and the loops limit its accuracy.
_BUDGET = 5_000


class Around:
    """Searches with each loop as one more argument, then puts the loop in that place."""

    def __init__(self, setting: Setting, formulas: Sequence[sp.Basic], tests: Sequence[sp.Basic] = ()) -> None:
        found, count = outermost_loops(*formulas, *tests, also=setting.has_tail), len(setting.arguments)
        # A space keeps a name apart from the user's, and the count from those of outer loops.
        self._names = {loop: sp.Symbol(f"loop {count + i}", real=True) for i, loop in enumerate(found)}
        variables = {**setting.arguments, **{name: argument(name.name) for name in self._names.values()}}
        self._places = {
            variables[name]: setting.tails.get(loop) or setting.loop(loop) for loop, name in self._names.items()
        }
        self._totals = [variables[n] for loop, n in self._names.items() if not isinstance(loop, Root | Solution)]
        named = [substitute(formula, self._names) for formula in formulas]
        self._lowering = Lowering(variables, frozenset())
        if variables:
            self._lowering = Search(Sampler(named, variables, setting.conditions), named, _BUDGET)

    def _form(self, expr: sp.Basic) -> Node:
        return self._lowering.whole(substitute(expr, self._names))

    def node(self, expr: sp.Basic) -> Node:
        """The graph of one of the formulas."""
        return substituted(self._form(expr), self._places)

    def term(self, expr: sp.Basic) -> Node:
        """The same for the term of a sum, whose powers and factorials soon leave the range of doubles."""
        return substituted(in_range(self._form(expr)), self._places)

    def result(self, expr: sp.Basic) -> Node:
        """The same for a whole formula."""
        form = self._form(expr)
        totals = [node for node in self._totals if node in form.free - {form}]
        return substituted(nan_out_of_range(nan_if_magnified(form, totals), totals), self._places)

    def test(self, statement: sp.Basic) -> Node:
        """The graph of one of the tests."""
        return substituted(self._lowering.test(substitute(statement, self._names)), self._places)


@dataclass(frozen=True)
class Setting:
    """The arguments and bound variables at some depth of loops, and what is known of them.

    With `slopes`, roots carry what automatic differentiation needs.
    """

    arguments: Mapping[sp.Symbol, Node]
    conditions: Sequence[sp.Basic]
    slopes: bool
    # Shared with the settings within, so that a loop, or an end of one, is made once wherever it appears.
    made: dict[sp.Basic, Node] = field(default_factory=dict)
    tails: dict[sp.Basic, Node | None] = field(default_factory=dict)

    def loop(self, expr: sp.Basic) -> Node:
        """The graph of a root, an integral, a sum or a solution."""
        if expr not in self.made:
            scope = scope_of(expr)
            if isinstance(expr, Solution) and len(expr.unknowns) <= _MOST_UNKNOWNS and not expr.is_number:
                self.made.update(zip(expr.siblings, self._solution(expr), strict=True))
            elif scope and isinstance(expr, Root | Integral):
                self.made[expr] = _folded((self._root if isinstance(expr, Root) else self._integral)(scope))
            elif scope and isinstance(expr, Summation | sp.Sum | sp.Product):
                loop = _folded(self._sum(expr, scope))
                # A series of numbers may converge too slowly to be added up, and yet have a value.
                self.made[expr] = (loop is NAN and isinstance(expr, sp.Sum) and _enclosed(expr)) or loop
            elif value := _enclosed(expr):
                self.made[expr] = value
            else:
                raise refusal(expr)
        return self.made[expr]

    def _outside(self, exprs: Sequence[sp.Expr]) -> list[Node]:
        if new := [expr for expr in exprs if expr not in self.made]:
            self.made.update(zip(new, map(Around(self, new).node, new), strict=True))
        return [self.made[expr] for expr in exprs]

    def _inside(
        self, exprs: Sequence[sp.Basic], variables: Sequence[sp.Symbol], known: Sequence[sp.Basic]
    ) -> Callable[[sp.Basic, Sequence[Node]], Node]:
        """A function that gives the graph of one of `exprs`, or of `known`, at values of the bound variables."""
        count = len(self.arguments)
        own = {v: sp.Symbol(f"bound {count + i}", **v.assumptions0) for i, v in enumerate(variables)}
        places = {symbol: argument(symbol.name) for symbol in own.values()}
        renamed = {expr: prepared(substitute(expr, own)) for expr in (*exprs, *known)}
        tests = [renamed[statement] for statement in known]
        inner = replace(self, arguments={**places, **self.arguments}, conditions=[*self.conditions, *tests])
        around = Around(inner, [renamed[expr] for expr in exprs], tests)

        @cache
        def graph(expr: sp.Basic) -> Node:
            if expr not in exprs:
                return around.test(renamed[expr])
            if all(variable.is_integer for variable in variables):
                return around.term(renamed[expr])
            form = around.node(renamed[expr])
            return shared(form, frozenset(places.values())) if length(form) > _LONGEST_COPIED else form

        return lambda expr, values: substituted(graph(expr), dict(zip(places.values(), values, strict=True)))

    def _functions(self, exprs: Sequence[sp.Expr], scope: Scope) -> list[scanning.Function]:
        """Each expression as a function of the variable of a scope, between its ends."""
        (variable,), _, (lower, upper), _ = scope
        between = [s for s in (relation(lower, "<=", variable), relation(variable, "<=", upper)) if not has_loops(s)]
        at = self._inside(exprs, [variable], between)
        return [lambda x, expr=expr: at(expr, [x]) for expr in exprs]  # type: ignore[misc]

    def _turns(self, expr: sp.Expr, scope: Scope) -> list[Node]:
        """Where an expression stops rising or falling. Between two such points it has one zero at most."""
        if has_loops(expr):
            return []
        (rise,) = self._functions([slope(expr, *scope.variables)], scope)
        return scanning.crossings(rise, *quadrature.ends(*self._outside(scope.outside)), [])

    def _integral(self, scope: Scope) -> Node:
        (variable,), body, limits, _ = scope
        cuts, switches, peaks = integrands.landmarks(body, variable, set(self.arguments))
        function, *others = self._functions([body, *switches, *peaks], scope)
        lower, upper, *known = self._outside([*limits, *cuts])
        low, high = quadrature.ends(lower, upper)
        points = [*known, *(x for peak in others[len(switches) :] for x in scanning.peaks(peak, low, high))]
        for switch, graph in zip(switches, others, strict=False):
            points += scanning.crossings(graph, low, high, [*known, *self._turns(switch, scope)])
        for inner, level in integrands.levels(body, variable, set(self.arguments)):
            (height,) = self._functions([level], inner.scope)
            points += map(height, [*self._turns(level, inner.scope), *self._outside(inner.scope.outside)])
        return quadrature.integral(function, lower, upper, points)

    def _root(self, scope: Scope) -> Node:
        (variable,), body, limits, _ = scope
        # Near the root the body is all cancellation, so it is the rest without its level that must keep its digits.
        level = _level(body, variable)
        rest, *rise = self._functions([body - level, *([slope(body, variable)] if self.slopes else [])], scope)
        cuts = integrands.landmarks(body, variable, set(self.arguments)).cuts
        height, lower, upper, *cuts = self._outside([level, *limits, *cuts])

        def function(x: Node) -> Node:
            return rest(x) + height

        root = roots.root(function, lower, upper, cuts)
        return _implicit([root], lambda x: [function(*x)], lambda x, f: [f[0] / rise[0](*x)])[0] if rise else root

    def has_tail(self, expr: sp.Basic) -> bool:
        """Whether it is c - Sum for a series that is seen to add up to c. Its graph is then the rest of the series."""
        if not is_complement(expr):
            return False
        if expr not in self.tails:
            self.tails[expr] = self._with_tail(expr)
        return self.tails[expr] is not None

    def _with_tail(self, expr: sp.Expr) -> Node | None:
        whole, multiple = expr.as_coeff_Add()
        weight, head = multiple.as_coeff_Mul()
        (k,), body, (_, upper), _ = scope_of(head)  # type: ignore[misc]
        plain, tail = float(whole) + float(weight) * self.loop(head), Summation(body, k, upper + 1, sp.oo)
        close = abs(plain) < 1e-2 * abs(float(whole))
        rest, anywhere = (-float(weight) * self._sum(tail, tail.scope, wanted) for wanted in (close, TRUE))
        sampler = Sampler([], self.arguments, self.conditions)
        rows = sampler.ordinary[:_PROBES]
        rows = sampler.kept(np.where(rows > 1, rows.round(), rows))
        gaps = abs(_run(sampler.nodes, plain - anywhere)(*rows.T))
        if np.sum(gaps < 1e-13) < 4 or np.any(gaps[np.isfinite(gaps)] > 1e-7):
            return None
        return select(abs(plain - rest) < 1e-11 * abs(float(whole)), rest, plain)

    def _sum(self, expr: sp.Basic, scope: Scope, wanted: Node = TRUE) -> Node:
        (variable,), body, (lower, upper), _ = scope
        index = sp.Dummy(variable.name, integer=True)
        (term,) = self._functions([substitute(body, {variable: index})], scope._replace(variables=(index,)))
        low, high = self._outside([lower, upper])
        if not isinstance(expr, sp.Product) and upper is sp.oo and not lower.is_infinite:
            return sums.series(term, select(wanted, low, NAN), self._outside(_sizes(expr, set(self.arguments))))
        if lower.is_infinite or upper.is_infinite:
            raise refusal(expr)
        return (sums.product if isinstance(expr, sp.Product) else sums.finite_sum)(term, low, high)

    def _solution(self, expr: Solution) -> list[Node]:
        rows = [[slope(equation, unknown) for unknown in expr.unknowns] for equation in expr.equations]
        goal = [expr.goal] if expr.minimises else []
        at = self._inside([*goal, *expr.equations, *(h for row in rows for h in row)], expr.unknowns, [expr.region])
        system = systems.System(
            len(rows),
            lambda x: [at(equation, x) for equation in expr.equations],
            lambda x: [[at(entry, x) for entry in row] for row in rows],
            lambda x: at(expr.region, x),
            (lambda x: at(expr.goal, x)) if goal else None,
        )
        # Unknowns such as shapes and rates are not on the scale of the landmarks.
        found = systems.solution(system, self._outside([*expr.landmarks, *map(sp.S, (-1, sp.S.Half, 1, 2))]))
        return _implicit(found, system.equations, system.step) if self.slopes else found


def _level(body: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """The terms that share no symbol with those that move: -p in F(x) - p."""
    terms = sp.Add.make_args(body)
    moving = set().union(*(term.free_symbols for term in terms if variable in term.free_symbols))
    return sp.Add(*(term for term in terms if term.free_symbols and term.free_symbols.isdisjoint(moving)))


def _sizes(series: sp.Basic, known: set[sp.Symbol]) -> list[sp.Expr]:
    """What may say how far out the terms of a series lie: its parameters, and means that are given by their logs."""
    means = [sp.Max(1, p, evaluate=False) for p in subterms(series) if p.func is sp.exp and p.free_symbols <= known]
    return [*sorted(series.free_symbols, key=str), *means]


def _enclosed(expr: sp.Basic) -> Node | None:
    """The value of a number by ball arithmetic."""
    value = to_precision(expr, 60) if expr.is_number else None
    return None if value is None else constant(float(value))


def _folded(loop: Node) -> Node:
    """A loop that depends on no argument is run once, now."""
    if loop.free:
        return loop
    return constant(_run([argument("")], loop)(0.0))


def _run(arguments: Sequence[Node], graph: Node) -> np.ufunc:
    return machine.Loaded(machine.object_code(arguments, [graph], [True] * len(arguments), 0)).ufunc(len(arguments), 1)


def _implicit(
    solution: Sequence[Node], equations: Callable[..., Sequence[Node]], newton: Callable[..., Sequence[Node]]
) -> list[Node]:
    """A solution less a Newton step of length 0, whose derivative is that of the implicit function theorem."""
    fixed = [call("frozen", value) for value in solution]
    steps = newton(fixed, [value - call("frozen", value) for value in equations(fixed)])
    return [select(call("isnan", step), value, value - step) for value, step in zip(fixed, steps, strict=True)]
