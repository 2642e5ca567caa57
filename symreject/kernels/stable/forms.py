"""From formulas to their stable graphs, with roots, integrals, sums and solutions of systems as loops."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache

import sympy as sp

from symreject.formula.nodes import Integral, Root
from symreject.formula.slopes import slope
from symreject.formula.solution import Solution
from symreject.formula.trees import Scope, relation, scope_of, substitute, subterms
from symreject.formula.values import to_precision
from symreject.kernels.graph import (
    NAN,
    Node,
    argument,
    call,
    constant,
    every,
    select,
    substituted,
)
from symreject.kernels.lowering import Lowering, refusal, size_of
from symreject.kernels.methods import quadrature, roots, scanning, sums, systems
from symreject.kernels.native import machine
from symreject.kernels.stable import integrands
from symreject.kernels.stable.guards import is_equation, nan_for_nan, nan_for_underflow, within_rounding
from symreject.kernels.stable.preparing import Summation, has_loops, outermost_loops, prepared
from symreject.kernels.stable.rescues import Rescues
from symreject.kernels.stable.samples import Sampler
from symreject.kernels.stable.search import Search

_MOST_UNKNOWNS = 6
# Budgets of effort for a search. A formula with loops has several searches, and the loops limit its accuracy.
_BUDGET, _BUDGET_WITH_LOOPS = 40_000, 5_000


def stable_graphs(
    formulas: Sequence[sp.Expr], symbols: Sequence[sp.Symbol], conditions: Sequence[sp.Basic], *, slopes: bool = False
) -> list[Node]:
    """One graph for each formula, NaN where a condition fails or an argument that it uses is NaN.

    With `slopes`, roots carry what automatic differentiation needs.
    """
    arguments = {symbol: argument(symbol.name) for symbol in symbols}
    formulas, conditions = [*map(prepared, formulas)], [*map(prepared, conditions)]
    builder = _Builder(formulas, arguments, conditions, slopes)
    tests = [*map(within_rounding, conditions)]
    return [
        nan_for_nan(builder.result(f, tests), (arguments[s] for s in symbols if s in f.free_symbols)) for f in formulas
    ]


class _Builder:
    """Searches with each loop as one more argument, then puts the loop in that place."""

    def __init__(
        self,
        formulas: Sequence[sp.Basic],
        arguments: Mapping[sp.Symbol, Node],
        conditions: Sequence[sp.Basic],
        slopes: bool,
        loops: dict[sp.Basic, Node] | None = None,
        *,
        is_term: bool = False,
    ) -> None:
        self.arguments, self.slopes = arguments, slopes
        self.conditions = [
            condition for condition in conditions if not (has_loops(condition) or is_equation(condition))
        ]
        # Shared with the builders within, so that a loop is made once wherever it appears.
        self.loops = {} if loops is None else loops
        found = outermost_loops(*formulas, *conditions)
        # A space keeps a name apart from the user's, and the count from those of outer loops.
        self.names = {loop: sp.Symbol(f"loop {len(arguments) + i}", real=True) for i, loop in enumerate(found)}
        variables = {**arguments, **{name: argument(name.name) for name in self.names.values()}}
        self.places = {variables[name]: self._loop(loop) for loop, name in self.names.items()}
        self.lowering, self.rescues = Lowering(variables, frozenset()), None
        named = [substitute(formula, self.names) for formula in formulas]
        for formula in named:
            self.lowering.node(formula)  # refuses what has no numeric code before any search
        if variables:
            sampler, size = Sampler(named, variables, self.conditions), size_of(*named)
            is_closed = loops is None and not found
            self.lowering = Search(sampler, size, _BUDGET if is_closed else _BUDGET_WITH_LOOPS)
            self.rescues = Rescues(sampler) if is_closed or is_term else None

    def node(self, expr: sp.Basic) -> Node:
        graph = self.lowering.whole(substitute(expr, self.names))
        return substituted(self.rescues.with_more_range(graph, graph) if self.rescues else graph, self.places)

    def result(self, formula: sp.Basic, conditions: Sequence[sp.Basic]) -> Node:
        """The graph of a whole formula, NaN where a condition fails, with slower arithmetic where doubles fail it."""
        allowed = every(self.lowering.test(substitute(condition, self.names)) for condition in conditions)
        named = substitute(formula, self.names)
        if not (self.rescues and isinstance(self.lowering, Search) and named.free_symbols):
            graph = self.lowering.whole(named)
            totals = [self.lowering.node(n) for loop, n in self.names.items() if not isinstance(loop, Root | Solution)]
            graph = graph if named.is_Symbol else nan_for_underflow(graph, [n for n in totals if n in graph.free])
            return substituted(select(allowed, graph, NAN), self.places)
        return self.rescues.added(named, select(allowed, self.lowering.screened(named, self.rescues.screening), NAN))

    def test(self, statement: sp.Basic) -> Node:
        return substituted(self.lowering.test(substitute(statement, self.names)), self.places)

    def _outside(self, exprs: Sequence[sp.Expr]) -> list[Node]:
        return list(map(_Builder(exprs, self.arguments, self.conditions, self.slopes, self.loops).node, exprs))

    def _inside(
        self, exprs: Sequence[sp.Basic], variables: Sequence[sp.Symbol], known: Sequence[sp.Basic]
    ) -> Callable[[sp.Basic, Sequence[Node]], Node]:
        """A function that gives the graph of one of `exprs`, or of `known`, at values of the bound variables."""
        count = len(self.arguments)
        own = {v: sp.Symbol(f"bound {count + i}", **v.assumptions0) for i, v in enumerate(variables)}
        places = {symbol: argument(symbol.name) for symbol in own.values()}
        renamed = {expr: prepared(substitute(expr, own)) for expr in (*exprs, *known)}
        conditions = [*self.conditions, *(renamed[statement] for statement in known)]
        bodies, arguments = [renamed[expr] for expr in exprs], {**places, **self.arguments}
        # The powers and factorials in the terms of a sum soon leave the range of doubles.
        is_term = all(variable.is_integer for variable in variables)
        builder = _Builder(bodies, arguments, conditions, self.slopes, self.loops, is_term=is_term)
        graph = cache(lambda expr: (builder.node if expr in exprs else builder.test)(renamed[expr]))
        return lambda expr, values: substituted(graph(expr), dict(zip(places.values(), values, strict=True)))

    def _loop(self, expr: sp.Basic) -> Node:
        if expr not in self.loops:
            scope = scope_of(expr)
            if isinstance(expr, Solution) and len(expr.unknowns) <= _MOST_UNKNOWNS and not expr.is_number:
                self.loops.update(zip(expr.siblings, self._solution(expr), strict=True))
            elif scope and isinstance(expr, Root | Integral):
                self.loops[expr] = _folded((self._root if isinstance(expr, Root) else self._integral)(scope))
            elif scope and isinstance(expr, Summation | sp.Sum | sp.Product):
                loop = _folded(self._sum(expr, scope))
                # A series of numbers may converge too slowly to be added up, and yet have a value.
                self.loops[expr] = (loop is NAN and isinstance(expr, sp.Sum) and _enclosed(expr)) or loop
            elif value := _enclosed(expr):
                self.loops[expr] = value
            else:
                raise refusal(expr)
        return self.loops[expr]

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

    def _sum(self, expr: sp.Basic, scope: Scope) -> Node:
        (variable,), body, (lower, upper), _ = scope
        index = sp.Dummy(variable.name, integer=True)
        (term,) = self._functions([substitute(body, {variable: index})], scope._replace(variables=(index,)))
        low, high = self._outside([lower, upper])
        if not isinstance(expr, sp.Product) and upper is sp.oo and not lower.is_infinite:
            return sums.series(term, low, self._outside(_sizes(expr, set(self.arguments))))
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
    return constant(machine.ufunc(machine.object_code([argument("")], [loop], [True]), 1, 1)(0.0))


def _implicit(
    solution: Sequence[Node], equations: Callable[..., Sequence[Node]], newton: Callable[..., Sequence[Node]]
) -> list[Node]:
    """A solution less a Newton step of length 0, whose derivative is that of the implicit function theorem."""
    fixed = [call("frozen", value) for value in solution]
    steps = newton(fixed, [value - call("frozen", value) for value in equations(fixed)])
    return [select(call("isnan", step), value, value - step) for value, step in zip(fixed, steps, strict=True)]
