"""A functional as a table of parts. Each expectation, density and unknown has a symbol, so formulas stay small."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

import sympy as sp

from symreject.checker.core.functional.prover import Prover
from symreject.checker.core.functional.terms import expanded, isolated, masked, monomials, numbered
from symreject.checker.core.rule import Unproved
from symreject.checker.core.smoothness import smoothness
from symreject.formula.abstract import as_abstract
from symreject.formula.expectation import Covariance, Expectation, Moment, Random, Variance
from symreject.formula.nodes import Binder, Indicator, Root
from symreject.formula.observations import DensityAt, Observation, Prior, observations_in, renumbered
from symreject.formula.pieces import BRANCHING, branches
from symreject.formula.slopes import Slopes
from symreject.formula.solution import Solution
from symreject.formula.trees import all_of, map_children, relation, scope_of, substitute, subterms, transform

THROUGHOUT = "{0} on the whole support"
# Other numbered symbols stay clear of this range, as an unknown may have the name of any of them.
_FIRST_NUMBER = 10**5


class Need(NamedTuple):
    """A condition of a result. In `text`, {0}, {1}, ... stand for the `terms`."""

    kind: str
    text: str
    terms: tuple[sp.Basic, ...] = ()
    statement: sp.Basic | None = None


@dataclass(eq=False)
class System:
    """Unknowns that are found together. The goal is as in `Solution`, in the symbols of parts."""

    nodes: tuple[Root | Solution, ...]
    unknowns: tuple[sp.Symbol, ...]
    region: sp.Basic
    goal: sp.Basic = sp.true
    # These two are filled in when they are first needed.
    equations: list[sp.Expr] | None = None
    jacobian: sp.Matrix | None = None


@lru_cache(maxsize=16384)
def _dummies(expr: sp.Basic) -> list[sp.Dummy]:
    return sorted((symbol for symbol in expr.free_symbols if symbol.is_Dummy), key=lambda symbol: symbol.dummy_index)


def _differentiated(derivative: sp.Derivative) -> sp.Expr:
    """SymPy's derivative of a smooth formula, with any undefined function as ours."""
    if derivative.has(Moment, Binder, *BRANCHING):
        raise Unproved(f"work out {derivative} first")
    return transform(derivative.expr, as_abstract).diff(*derivative.variables)


def quantile_form(node: sp.Basic) -> tuple[sp.Expr, sp.Expr] | None:
    """(the random quantity, the probability), if the node is a quantile."""
    if not isinstance(node, Root):
        return None
    rest, share = node.body.as_independent(node.variable, as_Add=True)
    step = share.args[0] if isinstance(share, Expectation) else None
    test = step.args[0] if isinstance(step, Indicator) else None
    if isinstance(test, sp.Le) and test.rhs == node.variable and node.variable not in test.lhs.free_symbols:
        return test.lhs, -rest
    return None


def _require_fixed_parts(expr: sp.Basic) -> None:
    """A part stands for one number, so it cannot vary under a sum or an integral."""
    scope = scope_of(expr)
    if scope is None:
        return
    for node in subterms(scope.inside):
        if isinstance(node, Moment | DensityAt) and (varying := node.free_symbols & {*scope.variables}):
            raise Unproved(f"{node} varies with {varying.pop()} under {type(expr).__name__}; move that inside E")


class Parts:
    """The table. A definition uses only earlier parts."""

    def __init__(self, assumptions: Iterable[sp.Basic] = ()) -> None:
        self.proves = Prover().assuming(all_of(*assumptions))
        self.definitions: dict[sp.Symbol, sp.Expr] = {}
        self.systems: dict[sp.Symbol, System] = {}
        self.needs: dict[Need, None] = {}
        # Values that the estimating equations give to expectations.
        self.settled: dict[sp.Symbol, sp.Expr] = {}
        self._symbols: dict[sp.Expr, sp.Symbol] = {}
        self._unknowns_in: dict[sp.Symbol, set[sp.Symbol]] = {}
        self._forms: dict[frozenset, list[tuple[sp.Symbol, dict]]] = {}

    def need(self, kind: str, text: str, *terms: sp.Basic, statement: sp.Basic | None = None) -> None:
        if statement is not sp.true:
            self.needs[Need(kind, text, terms, statement)] = None

    def off_a_jump(self, gap: sp.Expr) -> None:
        """Ask that the gap be not 0: on each of its branches, except those where it stands still."""
        node = next((node for node in subterms(gap) if isinstance(node, BRANCHING)), None)
        if node is None:
            apart = isolated(sp.Ne(gap, 0, evaluate=False))
            self.need("off a jump", "{0}", apart, statement=apart)
            return
        for value, _ in branches(node):
            if self.among(branch := substitute(gap, {node: value})):
                self.off_a_jump(branch)

    def require_smooth(self, slopes: Slopes) -> None:
        """Ask for what these derivatives need of the parts. What they need of observations is the caller's concern."""
        for gap in slopes.switches:
            if not observations_in(gap):
                self.off_a_jump(gap)
        for operation in slopes.operations:
            for symbol in () if observations_in(operation) else self.among(operation):
                for need in smoothness(operation, symbol):
                    self.need("differentiability", "{0}", need, statement=need)

    def no_atom(self, quantity: sp.Expr, place: sp.Expr) -> None:
        mass = Expectation(Indicator(relation(quantity, "==", place)))
        self.need("continuity", "{0} has no atom at {1}", quantity, place, statement=relation(mass, "=="))

    def throughout(self, statement: sp.Basic) -> None:
        """Ask that a statement about observations hold at every value that they can take."""
        if not self.proves(statement):
            self.need("continuity", THROUGHOUT, statement)

    def among(self, expr: sp.Basic) -> list[sp.Symbol]:
        """The parts that an expression mentions, in the order of the table."""
        return [symbol for symbol in _dummies(expr) if symbol in self.definitions]

    def depends(self, symbol: sp.Symbol, unknowns: Iterable[sp.Symbol]) -> bool:
        """Whether a part changes when these unknowns are varied freely."""
        return not self._unknowns_in[symbol].isdisjoint(unknowns)

    def define(self, name: str, definition: sp.Expr, **facts: bool) -> sp.Symbol:
        if definition not in self._symbols:
            symbol = self._symbols[definition] = numbered(name, _FIRST_NUMBER + len(self.definitions), **facts)
            self._unknowns_in[symbol] = set().union(*(self._unknowns_in[part] for part in self.among(definition)))
            self.definitions[symbol] = definition
        return self._symbols[definition]

    def fold(self, expr: sp.Basic) -> sp.Basic:
        """The same, in the symbols of parts."""
        is_foreign = isinstance(expr, Random) and not isinstance(expr, Observation)
        if is_foreign or (isinstance(expr, Expectation) and expr.args[1:]):
            raise Unproved(f"{expr} is not about the law F")
        if isinstance(expr, Variance | Covariance):
            return self.fold(expr.as_expectation())
        if isinstance(expr, sp.Subs) and isinstance(expr.expr, sp.Derivative):
            return self.fold(substitute(_differentiated(expr.expr), dict(zip(expr.variables, expr.point, strict=True))))
        if isinstance(expr, sp.Derivative):
            return self.fold(_differentiated(expr))
        if expr in self._symbols:
            return self._symbols[expr]
        if isinstance(expr, Root | Solution) and expr.has(Expectation, Variance, Covariance, DensityAt, Prior):
            return self._unknown(expr)
        _require_fixed_parts(expr)
        expr = as_abstract(map_children(expr, self.fold))
        if isinstance(expr, Expectation):
            return self.expectation(expr.args[0])
        if isinstance(expr, Prior):
            self.need("positive mass", "{0} > 0", expr, statement=relation(expr, ">"))
            return self.define("pi", expr, positive=True)
        if isinstance(expr, DensityAt) and not observations_in(expr):
            return self.define("f", expr)
        return expr

    def _unknown(self, node: Root | Solution) -> sp.Symbol:
        nodes: tuple[Root | Solution, ...]
        if isinstance(node, Root):
            nodes, bound, goal = (node,), (node.variable,), sp.Tuple(node.body)
            ends = [(node.lower, "<"), (node.upper, ">")]
            region = all_of(*(relation(end, sign, node.variable) for end, sign in ends if not end.is_infinite))
        else:
            nodes, bound, goal, region = node.siblings, node.unknowns, node.goal, node.region
        unknowns = tuple(self.define(variable.name, each) for variable, each in zip(bound, nodes, strict=True))
        for unknown in unknowns:
            self._unknowns_in[unknown].update(unknowns)
        named = dict(zip(bound, unknowns, strict=True))
        system = System(nodes, unknowns, self.fold(substitute(region, named)))
        self.systems |= dict.fromkeys(unknowns, system)
        orders = (relation(low, "<=", high) for _, low, high in self._quantile_pairs())
        self.proves = self.proves.assuming(all_of(system.region, *orders))
        system.goal = self.fold(substitute(goal, named))
        kind = "solution" if isinstance(goal, sp.Tuple) else "minimiser"
        self.need("uniqueness", f"the {kind} {{0}} is unique", sp.Tuple(*unknowns) if unknowns[1:] else unknowns[0])
        return self._symbols[node]

    def _quantile_pairs(self) -> list[tuple[sp.Expr, sp.Symbol, sp.Symbol]]:
        """A quantity with two of its quantiles, of which the first has the smaller probability."""
        forms = [(symbol, *form) for symbol in self.systems if (form := quantile_form(self.definitions[symbol]))]
        return [
            (quantity, low, high)
            for (low, quantity, p), (high, other, q) in permutations(forms, 2)
            if quantity == other and self.proves(relation(p, "<", q))
        ]

    def separate_quantiles(self) -> None:
        """Off atoms, where alone they have influence functions, no two quantiles coincide."""
        for quantity, low, high in self._quantile_pairs():
            self.no_atom(self.fold(quantity), low)
            self.proves = self.proves.assuming(relation(low, "<", high))

    def _without_idle_steps(self, term: sp.Expr) -> sp.Expr:
        """1{X <= a}·1{X <= b} is the first factor, if a <= b."""
        steps = [f for f in sp.Mul.make_args(term) if isinstance(f, Indicator) and isinstance(f.args[0], sp.Le)]
        for first, second in permutations(steps, 2):
            (one, low), (other, high) = first.args[0].args, second.args[0].args
            if one == other and not observations_in(high - low) and self.proves(relation(low, "<=", high)):
                return self._without_idle_steps(term / second)
        return term

    def expectation(self, body: sp.Expr, *, by_any_part: bool = False) -> sp.Expr:
        """E[body] for a folded body, by linearity in terms of an earlier part where that can be done.

        That part must depend on no more than the body does, unless all the equations have been set up.
        """
        body = renumbered(body)
        observations = observations_in(body)
        if not observations:
            return body
        factor, body = masked(sp.factor_terms, body).as_independent(*observations, as_Add=False)
        form = monomials(expanded(body), observations)
        if any(self._without_idle_steps(term) != term for term in form):
            body = sp.Add(*(coefficient * self._without_idle_steps(term) for term, coefficient in form.items()))
            return factor * self.expectation(body, by_any_part=by_any_part)
        constant = form.pop(sp.S.One, sp.S.Zero)
        if not form:
            return factor * constant
        alike = self._forms.setdefault(frozenset(form), [])
        for symbol, known in alike:
            ratios = {masked(sp.cancel, coefficient / known[term]) for term, coefficient in form.items()}
            ratio = ratios.pop()
            is_within = by_any_part or {*self.among(self.definitions[symbol])} <= body.free_symbols
            if not ratios and is_within and self.proves(relation(sp.denom(ratio), "!=")):
                return factor * (ratio * (symbol - known[sp.S.One]) + constant)
        symbol = self.define("m", Expectation(body), **({"nonnegative": True} if body.is_nonnegative else {}))
        alike.append((symbol, {**form, sp.S.One: constant}))
        return factor * symbol

    def settle(self, system: System, equations: list[sp.Expr]) -> None:
        """Note the value of one expectation for each equation that is linear in it."""
        for equation in equations:
            equation = substitute(equation, self.settled)
            for symbol in reversed(self.among(equation)):
                form = monomials(equation, [symbol])
                moves = isinstance(self.definitions[symbol], Expectation) and self.depends(symbol, system.unknowns)
                if moves and {*form} - {sp.S.One} == {symbol} and self.proves(relation(form[symbol], "!=")):
                    value = {symbol: -form.get(sp.S.One, sp.S.Zero) / form[symbol]}
                    self.settled = {part: substitute(known, value) for part, known in self.settled.items()} | value
                    break
