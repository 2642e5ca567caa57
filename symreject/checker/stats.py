"""The moments of `sympy.stats`, as ours or, where the laws are given, as integrals and sums."""

import sys
from typing import Any

import sympy as sp

from symreject.errors import InputError
from symreject.formula.domains import domain, restricted
from symreject.formula.expectation import Covariance, Expectation, Random, Variance, random_variables
from symreject.formula.nodes import Indicator, Integral
from symreject.formula.trees import build, map_children, relation, scope_of, substitute, subterms
from symreject.laws.categorical import Categorical
from symreject.laws.convert import as_law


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
        return _mean(body) if event is None else _mean(_on(event, body)) / _mean(Indicator(event))

    if isinstance(node, stats.Expectation | stats.Probability):
        return mean(Indicator(args[0]) if isinstance(node, stats.Probability) else args[0])
    if event is None and not any(arg.has(RandomSymbol) for arg in args):
        return (Variance if len(args) == 1 else Covariance)(*args)
    return mean(args[0] * args[-1]) - mean(args[0]) * mean(args[-1])


def _on(event: sp.Basic, body: sp.Expr) -> sp.Expr:
    """The body on the event, and 0 elsewhere, where it need not have a value."""
    return build(sp.Piecewise, (body, event), (sp.S.Zero, sp.true)) if domain(body) else body * Indicator(event)


def _mean(body: sp.Expr) -> sp.Expr:
    """Variables that have laws of their own are independent.

    Factors in different variables are averaged apart, since an inner mean of 0 would hide that the outer has none.
    """
    from sympy.stats.rv import RandomIndexedSymbol, RandomSymbol

    if len(body.atoms(RandomIndexedSymbol)) > 1:
        raise InputError(f"{body} needs the joint law of a process at several times, which is not supported")
    if random_variables(body) and body.has(RandomSymbol):
        raise InputError(f"{body} mixes variables that have a given law with others")
    if len(variables := sorted(body.atoms(RandomSymbol), key=str)) < 2:
        return _in_turn(body)
    if len(terms := sp.Add.make_args(sp.expand_mul(body, deep=False))) > 1:
        return sp.Add(*map(_mean, terms))
    for variable in variables:
        rest, own = body.as_independent(variable, as_Add=False)
        if own.atoms(RandomSymbol) == {variable}:
            return _in_turn(own) * _mean(rest)
    return _in_turn(body)


def _in_turn(body: sp.Expr) -> sp.Expr:
    """The mean as an iterated sum or integral."""
    from sympy.stats.rv import RandomSymbol

    variables = sorted(body.atoms(RandomSymbol), key=str)
    bound = {v for node in subterms(body) for v in getattr(scope_of(node) or node, "variables", ())}
    valid: list[sp.Basic] = []
    for variable in variables:
        law = as_law(variable)
        if law.dim != 1 or any(s.has(RandomSymbol) for s in law.free_symbols):
            raise InputError(f"the law of {variable} must be that of one number, with parameters that are not random")
        if bound & law.free_symbols:
            raise InputError(f"the law of {variable} changes along a sum or integral: take the expectation inside it")
        x = sp.Dummy(variable.symbol.name, **{"integer" if law.discrete else "real": True})
        body = substitute(body, {variable: x})
        if isinstance(law, Categorical):
            body = sp.Add(*(substitute(body, {x: outcome}) * law.density(outcome) for outcome in law.outcomes))
        elif law.discrete:
            body = build(sp.Sum, body * law.density(x), (x, *law.support))
        else:
            body = sp.Add(*(Integral(body * value, x, low, high) for value, low, high in law.pieces(x)))
        # SymPy lets a probability be 0 or 1, where a model would not.
        valid += map(_closed, law.assumptions) if variable.pspace.is_Finite else law.assumptions
    return restricted(body, valid) if variables else Expectation(body)


def _closed(need: sp.Basic) -> sp.Basic:
    return relation(need.lhs, f"{need.rel_op}=", need.rhs) if isinstance(need, sp.Lt | sp.Gt) else need
