"""The moments of `sympy.stats`, as ours or, where the laws are given, as integrals and sums."""

import sys
from typing import Any

import sympy as sp

from symreject.errors import InputError
from symreject.formula.domains import restricted
from symreject.formula.expectation import Covariance, Expectation, Random, Variance, random_variables
from symreject.formula.nodes import Indicator, Integral
from symreject.formula.trees import build, map_children, scope_of, substitute, subterms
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
        return _mean(body) if event is None else _mean(body * Indicator(event)) / _mean(Indicator(event))

    if isinstance(node, stats.Expectation | stats.Probability):
        return mean(Indicator(args[0]) if isinstance(node, stats.Probability) else args[0])
    if event is None and not any(arg.has(RandomSymbol) for arg in args):
        return (Variance if len(args) == 1 else Covariance)(*args)
    return mean(args[0] * args[-1]) - mean(args[0]) * mean(args[-1])


def _mean(body: sp.Expr) -> sp.Expr:
    """Variables that have laws of their own are independent, so each is averaged out in turn."""
    from sympy.stats.rv import RandomIndexedSymbol, RandomSymbol

    variables = sorted(body.atoms(RandomSymbol), key=str)
    if random_variables(body) and variables:
        raise InputError(f"{body} mixes variables that have a given law with others")
    if len(body.atoms(RandomIndexedSymbol)) > 1:
        raise InputError(f"{body} needs the joint law of a process at several times, which is not supported")
    bound = {v for scope in map(scope_of, subterms(body)) if scope for v in scope.variables} if variables else set()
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
        valid += law.assumptions
    return restricted(body, valid) if variables else Expectation(body)
