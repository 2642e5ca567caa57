"""What statisticians mean by an index in an assumption, and by the random variables of `sympy.stats`."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.errors import InputError
from symreject.formula.domains import restricted
from symreject.formula.expectation import Covariance, Expectation, Independent, Random, Variance, random_variables
from symreject.formula.indexed import Always, always, entries
from symreject.formula.nodes import Indicator, Integral
from symreject.formula.reading import Formula, as_list
from symreject.formula.records import is_integer
from symreject.formula.trees import all_of, build, conjuncts, map_children, relation, substitute, subterms
from symreject.laws.categorical import Categorical
from symreject.laws.convert import as_law


def subscripts_of(statement: sp.Basic) -> set[sp.Symbol]:
    """The free symbols in the subscripts of its entries."""
    return {s for entry in entries(statement) for index in entry.indices for s in index.free_symbols if s.is_Symbol}


def sizes_in(*parts: sp.Basic) -> set[sp.Symbol]:
    """The free symbols in the ends of sums and products."""
    sums = [node for node in subterms(*parts) if isinstance(node, sp.Sum | sp.Product)]
    ends = [end for node in sums for limit in node.limits for end in limit[1:]]
    return {s for end in ends for s in end.free_symbols if s.is_Symbol} - {v for n in sums for v in n.variables}


def for_every_index(assumptions: Sequence[sp.Basic], claims: Iterable[sp.Basic]) -> tuple[sp.Basic, ...]:
    """The assumptions, where one such as x[i] > 0 is about every i if some sum or product runs over i.

    Assumptions about the indices alone, such as i != j, say which values are meant.
    """
    claims = list(claims)
    if not any(statement.has(sp.Indexed, AppliedUndef) for statement in assumptions):
        return tuple(assumptions)
    stated = [_of_all_entries(part) for whole in assumptions for part in conjuncts(whole)]
    nodes = subterms(*claims, *stated)
    running = {v for node in nodes if isinstance(node, sp.Sum | sp.Product) for v in node.variables}
    sizes, general = sizes_in(*claims, *stated), []
    every = running.union(*map(subscripts_of, stated)) - sizes
    for statement in stated:
        calls = (call for call in statement.atoms(AppliedUndef) for call in call.args)
        arguments = sp.Tuple(*calls).free_symbols & statement.free_symbols & running
        indices = sorted((subscripts_of(statement) | arguments) - sizes, key=str)
        if running.intersection(indices):
            limits = limits_on(indices, stated, every)
            general.append(in_general(statement, indices, limits))
            given = (entry for claim in claims for entry in entries(claim))
            general += [] if limits else _at_entries(statement, indices, given)
    return tuple(dict.fromkeys([*general, *stated]))


def _of_all_entries(statement: sp.Basic) -> sp.Basic:
    """Independent(X[i]) can only mean all the entries."""
    if isinstance(statement, Independent) and len(statement.args) == 1 and subscripts_of(statement):
        return Independent(*(arg.base if isinstance(arg, sp.Indexed) else arg for arg in statement.args))
    return statement


def limits_on(indices: list[sp.Symbol], stated: Iterable[sp.Basic], every: set[sp.Symbol]) -> list[sp.Basic]:
    """The assumptions about these indices that involve no data, and none of `every` other index."""
    plain = (s for s in stated if not s.has(sp.Indexed, sp.floor, AppliedUndef, Always))
    return [s for s in plain if set() < s.free_symbols & every <= {*indices}]


def in_general(statement: sp.Basic, indices: list[sp.Symbol], limits: list[sp.Basic]) -> sp.Basic:
    """The statement for all values of the indices within the limits."""
    if isinstance(statement, sp.Implies) and not statement.args[0].has(sp.Indexed):
        limits, statement = [*limits, statement.args[0]], statement.args[1]
    elif (
        len(indices) == 2
        and _pairs_entries(statement, *indices)
        and not any(s.free_symbols >= {*indices} for s in limits)
    ):
        limits = [*limits, relation(indices[0], "!=", indices[1])]
    declared = [relation(i, ">" if i.is_positive else ">=") for i in indices if i.is_nonnegative]
    whole = {i: sp.Dummy(i.name, integer=True) for i in indices}
    return always(substitute(statement, whole), whole.values(), substitute(all_of(*limits, *declared), whole))


def _pairs_entries(statement: sp.Basic, i: sp.Symbol, j: sp.Symbol) -> bool:
    """Whether it is the independence or a covariance of X[i] and X[j], which is meant for different entries."""
    pairs = (node.args for node in subterms(statement) if isinstance(node, Independent | Covariance))
    return any(len(pair) == 2 and substitute(pair[0], {i: j}) == substitute(pair[1], {i: j}) for pair in pairs)


def _at_entries(statement: sp.Basic, indices: list[sp.Symbol], given: Iterable[sp.Indexed]) -> list[sp.Basic]:
    """The statement at each entry that a claim names outside its sums, if it has one index of any sign."""
    if len(indices) != 1 or indices[0].is_nonnegative:
        return []
    own = {entry.base for entry in entries(statement)}
    places = dict.fromkeys(entry.indices[0] for entry in given if entry.base in own and len(entry.indices) == 1)
    return [
        part for p in places for part in (is_integer(p), substitute(statement, {indices[0]: p})) if part is not sp.true
    ]


def refuse_unclear_capitals(claims: Sequence[Formula], given: Sequence[Formula], symbols: Any) -> None:
    """In the text "X = Y", with X random and Y used nowhere else, Y may be meant as random or as a constant."""
    equations = [f for f in given if f.text and isinstance(f.expr, sp.Eq) and random_variables(f.expr)]
    declared = as_list(symbols, split=True) if equations else []
    if not any(isinstance(symbol, sp.Basic) and symbol.has(Random) for symbol in declared):
        elsewhere = sp.Tuple(*(f.expr for f in (*claims, *given) if f not in equations)).free_symbols
        for equation in equations:
            for symbol in equation.expr.free_symbols - elsewhere:
                if type(symbol) is sp.Symbol and symbol.name[0].isupper() and symbol.name not in map(str, declared):
                    advice = f"write a constant in lower case, or name it in symbols=['{symbol}']"
                    raise InputError(f"is {symbol} random in {equation}? Declare all that are with sr.Random; {advice}")


def from_stats(source: Any) -> Any:
    """A formula with the moments of `sympy.stats` as ours, or as integrals and sums where the laws are given."""
    if not isinstance(source, sp.Basic) or "sympy.stats" not in sys.modules:
        return source
    from sympy.stats.rv import RandomSymbol

    if not source.has(RandomSymbol):
        return source
    converted = _converted(source)
    if converted.has(RandomSymbol):
        raise InputError(f"in {source}, a variable with a given law must stand inside an expectation or a probability")
    return converted


def _converted(node: sp.Basic) -> sp.Basic:
    from sympy import stats
    from sympy.stats.rv import PSpace, RandomSymbol

    if isinstance(node, RandomSymbol):
        return node if type(node.pspace) is not PSpace else Random(node.symbol.name, **node.symbol._assumptions_orig)
    if node.is_Relational:
        return node.func(*map(_converted, node.args), evaluate=False)
    if not isinstance(node, stats.Expectation | stats.Probability | stats.Variance | stats.Covariance):
        return map_children(node, _converted)
    args = [_converted(arg) for arg in node.args]
    event = args.pop() if len(args) > 1 + isinstance(node, stats.Covariance) else None

    def mean(body: sp.Expr) -> sp.Expr:
        return _mean(body) if event is None else _mean(body * Indicator(event)) / _mean(Indicator(event))

    if isinstance(node, stats.Expectation | stats.Probability):
        return mean(Indicator(args[0]) if isinstance(node, stats.Probability) else args[0])
    if event is None and not any(arg.has(RandomSymbol) for arg in args):
        return (Variance if len(args) == 1 else Covariance)(*args)
    return mean(args[0] * args[-1]) - mean(args[0]) * mean(args[-1])


def _mean(body: sp.Expr) -> sp.Expr:
    """Variables that have laws of their own are independent, so each is averaged out in turn."""
    from sympy.stats.rv import RandomSymbol

    variables = sorted(body.atoms(RandomSymbol), key=str)
    if random_variables(body) and variables:
        raise InputError(f"{body} mixes variables that have a given law with others")
    valid: list[sp.Basic] = []
    for variable in variables:
        law = as_law(variable)
        if law.dim != 1 or any(s.has(RandomSymbol) for s in law.free_symbols):
            raise InputError(f"the law of {variable} must be that of one number, with parameters that are not random")
        x = sp.Dummy(variable.symbol.name, **{"integer" if law.discrete else "real": True})
        body = substitute(body, {variable: x})
        if isinstance(law, Categorical):
            body = sp.Add(*(substitute(body, {x: outcome}) * law.density(outcome) for outcome in law.outcomes))
        elif law.discrete:
            body = build(sp.Sum, body * law.density(x), (x, *law.support))
        else:
            body = sp.Add(*(Integral(body * value, x, low, high) for value, low, high in law.pieces(x)))
        valid += law.assumptions
    return restricted(body, valid) if variables else Expectation(body)
