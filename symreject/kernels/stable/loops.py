"""Roots, integrals, sums and solutions of systems as loops, with a stable form for what is in and around them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import sympy as sp

from symreject.formula.nodes import Integral, Root
from symreject.formula.slopes import slope
from symreject.formula.solution import Solution
from symreject.formula.trees import Scope, relation, scope_of, substitute, subterms
from symreject.formula.values import to_precision
from symreject.kernels.graph import NAN, Node, argument, call, constant, select, substituted
from symreject.kernels.lowering import Lowering, refusal
from symreject.kernels.methods import quadrature, roots, scanning, sums, systems
from symreject.kernels.native import machine
from symreject.kernels.stable import integrands
from symreject.kernels.stable.guards import nan_out_of_range
from symreject.kernels.stable.preparing import Summation, has_loops, outermost_loops, prepared
from symreject.kernels.stable.rescues import with_more_range
from symreject.kernels.stable.samples import Sampler
from symreject.kernels.stable.search import Search

_MOST_UNKNOWNS = 6
# The budget of effort for a search. A formula with loops has several, and the loops limit its accuracy.
_BUDGET = 5_000


class Around:
    """Searches with each loop as one more argument, then puts the loop in that place."""

    def __init__(self, setting: Setting, formulas: Sequence[sp.Basic], tests: Sequence[sp.Basic] = ()) -> None:
        found, count = outermost_loops(*formulas, *tests), len(setting.arguments)
        # A space keeps a name apart from the user's, and the count from those of outer loops.
        self._names = {loop: sp.Symbol(f"loop {count + i}", real=True) for i, loop in enumerate(found)}
        variables = {**setting.arguments, **{name: argument(name.name) for name in self._names.values()}}
        self._places = {variables[name]: setting.loop(loop) for loop, name in self._names.items()}
        self._totals = [variables[n] for loop, n in self._names.items() if not isinstance(loop, Root | Solution)]
        named = [substitute(formula, self._names) for formula in formulas]
        self._lowering = Lowering(variables, frozenset())
        if variables:
            self._sampler = Sampler(named, variables, setting.conditions)
            self._lowering = Search(self._sampler, named, _BUDGET)

    def _form(self, expr: sp.Basic) -> Node:
        return self._lowering.whole(substitute(expr, self._names))

    def node(self, expr: sp.Basic) -> Node:
        """The graph of one of the formulas."""
        return substituted(self._form(expr), self._places)

    def term(self, expr: sp.Basic) -> Node:
        """The same for the term of a sum, whose powers and factorials soon leave the range of doubles."""
        return substituted(with_more_range(self._sampler, self._form(expr)), self._places)

    def result(self, expr: sp.Basic) -> Node:
        """The same for a whole formula."""
        form = self._form(expr)
        return substituted(nan_out_of_range(form, [n for n in self._totals if n in form.free - {form}]), self._places)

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
        value = around.term if all(variable.is_integer for variable in variables) else around.node
        graph = cache(lambda expr: (value if expr in exprs else around.test)(renamed[expr]))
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
