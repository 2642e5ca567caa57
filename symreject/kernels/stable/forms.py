"""From formulas to their stable graphs, roots, integrals and sums included."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import combinations
from operator import or_

import sympy as sp
from sympy.core.relational import Relational

from symreject.errors import InputError
from symreject.formula.domains import domain
from symreject.formula.nodes import Integral, Root
from symreject.formula.records import is_integer
from symreject.formula.special import BetaI, GammaP, GammaQ, Phi
from symreject.formula.trees import all_of, any_of, build, relation, scope_of, substitute, subterms, transform
from symreject.kernels import methods
from symreject.kernels.graph import (
    BRANCHES,
    FALSE,
    NAN,
    TESTS,
    Node,
    argument,
    call,
    every,
    ordered,
    select,
    substituted,
)
from symreject.kernels.lowering import Lowering, is_algebraic, meaning
from symreject.kernels.stable.samples import Sampler
from symreject.kernels.stable.search import Search

_COMPLEMENTS: dict[type, Callable[..., sp.Expr]] = {
    Phi: lambda z: Phi(-z),
    GammaP: GammaQ,
    GammaQ: GammaP,
    BetaI: lambda a, b, x: BetaI(b, a, 1 - x),
    sp.erf: sp.erfc,
}
_LOOPED = (Root, Integral, sp.Sum, sp.Product)


def stable_graphs(
    formulas: Sequence[sp.Expr], symbols: Sequence[sp.Symbol], conditions: Sequence[sp.Basic], *, slopes: bool = False
) -> list[Node]:
    """One graph for each formula, NaN where a condition fails or an argument that it uses is NaN.

    With `slopes`, roots carry what automatic differentiation needs.
    """
    arguments = {symbol: argument(symbol.name) for symbol in symbols}
    formulas = [transform(formula, _prepared) for formula in formulas]
    conditions = [transform(condition, _prepared) for condition in conditions]
    builder = _Builder(formulas, arguments, conditions, slopes)
    allowed = every(map(builder.test, conditions))
    graphs = []
    for formula in formulas:
        graph = select(allowed, builder.node(formula), NAN)
        used = [node for symbol, node in arguments.items() if symbol in formula.free_symbols]
        unchecked = [call("isnan", node) for node in used if node not in _passing_on_nan(graph)]
        graphs.append(select(reduce(or_, unchecked, FALSE), NAN, graph))
    return graphs


def _passing_on_nan(root: Node) -> frozenset[Node]:
    """The arguments that, when NaN, are sure to make a value NaN or a test false."""
    found: dict[Node, frozenset[Node]] = {}
    for node in ordered([root]):
        parts = [found[arg] for arg in node.args]
        if node.op == "argument" or node is NAN:
            found[node] = root.free if node is NAN else node.free
        elif node.op in BRANCHES:
            found[node] = (parts[0] | parts[1]) & parts[2]
        elif node.op in ("pow", "loop") or node.op in TESTS - {"lt", "le", "eq", "and"}:
            found[node] = frozenset()
        else:
            found[node] = frozenset().union(*parts)
    return found[root]


def _prepared(expr: sp.Basic) -> sp.Basic:
    """In fewer functions, and with one minus a distribution function as its other tail."""
    if expr.func in (sp.factorial, sp.beta, sp.lowergamma):
        return meaning(expr)
    if expr.func is sp.uppergamma:
        return sp.gamma(expr.args[0]) * GammaQ(*expr.args)
    if expr.func is sp.binomial:
        return _binomial(*expr.args)
    if expr.func is sp.LambertW:
        w, upper_branch = sp.Dummy("w", real=True), expr.args[1:] in ((), (0,))
        return Root(w * sp.exp(w) - expr.args[0], w, *((-1, sp.oo) if upper_branch else (-sp.oo, -1)))
    if isinstance(expr, sp.Derivative) and not isinstance(done := expr.doit(deep=False), sp.Derivative):
        return transform(done, _prepared)
    for term in expr.args if expr.is_Add else ():
        for factor in sp.Mul.make_args(term):
            if factor.func in _COMPLEMENTS and (weight := -term / factor) in expr.args:
                return _prepared(expr - term - weight + weight * _COMPLEMENTS[factor.func](*factor.args))
    return expr


def _binomial(n: sp.Expr, k: sp.Expr) -> sp.Expr:
    if k.is_Integer and k <= 12:
        return sp.Mul(*((n - i) / (i + 1) for i in range(k)))
    poles = any_of(*(all_of(relation(z, "<"), is_integer(z)) for z in (k, n - k)))
    ratio = sp.gamma(n + 1) / (sp.gamma(k + 1) * sp.gamma(n - k + 1))
    return build(sp.Piecewise, (sp.S.Zero, all_of(poles, relation(n, ">", -1))), (ratio, sp.true))


def _outermost_loops(expr: sp.Basic) -> Iterator[sp.Basic]:
    seen, waiting = set(), [expr]
    while waiting:
        part = waiting.pop()
        if part not in seen:
            seen.add(part)
            if scope_of(part):
                yield part
            else:
                waiting += part.args


def has_loops(expr: sp.Basic) -> bool:
    """Whether a root, an integral or a sum is part of it."""
    return any(map(scope_of, subterms(expr)))


class _Builder:
    """Searches with each root, integral or sum as one more argument, then puts its loop in that place."""

    def __init__(
        self,
        formulas: Sequence[sp.Basic],
        arguments: Mapping[sp.Symbol, Node],
        conditions: Sequence[sp.Basic],
        slopes: bool,
    ) -> None:
        self.arguments, self.conditions, self.slopes = arguments, conditions, slopes
        loops = dict.fromkeys(loop for part in (*formulas, *conditions) for loop in _outermost_loops(part))
        self.names = {loop: sp.Symbol(f"loop {len(arguments) + i}", real=True) for i, loop in enumerate(loops)}
        variables = {**arguments, **{name: argument(name.name) for name in self.names.values()}}
        self.loops = {variables[name]: self._loop(loop) for loop, name in self.names.items()}
        symbols, nodes = list(variables), list(variables.values())
        plain = Lowering(variables, frozenset())
        named = [substitute(formula, self.names) for formula in formulas]
        for formula in named:
            plain.node(formula)  # refuses what has no numeric code before any search
        wanted = [substitute(c, self.names) for c in conditions] + [
            need for formula in named for need in domain(formula) if is_algebraic(need)
        ]
        self.lowering = (
            Search(symbols, nodes, Sampler(symbols, nodes, every(map(plain.test, wanted)))) if nodes else plain
        )

    def node(self, expr: sp.Basic) -> Node:
        return substituted(self.lowering.node(substitute(expr, self.names)), self.loops)

    def test(self, statement: sp.Basic) -> Node:
        return substituted(self.lowering.test(substitute(statement, self.names)), self.loops)

    def _loop(self, expr: sp.Basic) -> Node:
        scope = scope_of(expr)
        if scope is None or not isinstance(expr, _LOOPED):
            raise InputError(f"cannot compile {expr!s:.80}: there is no numeric code for {type(expr).__name__}")
        # A space keeps the name apart from the user's, and the count from those of outer loops.
        variable = sp.Symbol(f"bound {len(self.arguments)}", **scope.variables[0].assumptions0)
        body, place = substitute(scope.inside, {scope.variables[0]: variable}), argument(variable.name)
        cuts = list(_cuts(body, variable, set(self.arguments))) if isinstance(expr, Integral) else []
        slope = [transform(body.diff(variable), _prepared)] if isinstance(expr, Root) and self.slopes else []
        lower, upper = scope.outside
        between = [relation(lower, "<=", variable), relation(variable, "<=", upper)]
        known = [c for c in (*self.conditions, *between) if not has_loops(c)]
        inner = _Builder([body, *slope], {variable: place, **self.arguments}, known, self.slopes)
        outer = _Builder([lower, upper, *cuts], self.arguments, [], self.slopes)
        graph, ends = inner.node(body), (outer.node(lower), outer.node(upper))

        def function(x: Node) -> Node:
            return substituted(graph, {place: x})

        if isinstance(expr, Integral):
            return methods.integral(function, *ends, [outer.node(cut) for cut in cuts])
        if not isinstance(expr, Root):
            if lower.is_infinite or upper.is_infinite:
                raise InputError(f"cannot compile {expr!s:.80}: a sum or product needs finite limits")
            return methods.accumulation("add" if isinstance(expr, sp.Sum) else "mul", function, *ends)
        root = methods.root(function, *ends)
        if not slope:
            return root
        # The implicit function theorem, as a step of length 0.
        root = call("frozen", root)
        rate = call("frozen", substituted(inner.node(slope[0]), {place: root}))
        step = (function(root) - call("frozen", function(root))) / rate
        return select(call("isnan", step), root, root - step)


def _cuts(body: sp.Expr, variable: sp.Symbol, known: set[sp.Symbol]) -> Iterator[sp.Expr]:
    """Where an integrand may jump, kink or peak: the zeros of its linear parts and quadratic comparisons."""
    inner: list[sp.Expr] = []
    for part in subterms(body):
        if isinstance(part, Relational):
            inner.append(part.lhs - part.rhs)
        elif isinstance(part, sp.Max | sp.Min):
            inner += [a - b for a, b in combinations(part.args, 2)]
        elif part.is_Pow or (isinstance(part, sp.Function) and not isinstance(part, sp.Piecewise)):
            inner += part.args
    zeros = []
    for expr in dict.fromkeys(inner):
        if variable in expr.free_symbols and expr.free_symbols <= {variable, *known} and expr.is_polynomial(variable):
            slope = expr.diff(variable)
            a, b, c = slope.diff(variable) / 2, *(substitute(e, {variable: 0}) for e in (slope, expr))
            if a == 0:
                zeros.append(-c / b if b != 0 else sp.S.Zero)
            elif variable not in a.free_symbols:
                zeros += [(-b + sign * sp.sqrt(b**2 - 4 * a * c)) / (2 * a) for sign in (-1, 0, 1)]
    return (zero for zero in dict.fromkeys(map(sp.factor_terms, zeros)) if zero != 0 and not zero.has(sp.I))
