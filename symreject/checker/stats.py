"""The moments of `sympy.stats`, as ours or, where the laws are given, as integrals and sums."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import sympy as sp

from symreject.errors import InputError
from symreject.formula.conditioning import conditional, in_means
from symreject.formula.domains import domain, restricted
from symreject.formula.expectation import Covariance, Expectation, Moment, Random, Variance, random_variables
from symreject.formula.nodes import Indicator, Integral
from symreject.formula.reading import Formula, exact_number, refuse_deep
from symreject.formula.trees import build, map_children, relation, scope_of, substitute, subterms, transform
from symreject.laws.categorical import Categorical
from symreject.laws.convert import as_law


def from_stats(source: Any) -> Any:
    """A formula with the moments of `sympy.stats` as ours, or as integrals and sums where the laws are given."""
    if not isinstance(source, sp.Basic) or "sympy.stats" not in sys.modules:
        return source
    from sympy.stats.rv import RandomSymbol

    refuse_deep(source)
    if not source.has(RandomSymbol):
        return source
    # Before any arithmetic, and inside the laws too.
    exact = transform(source, lambda node: exact_number(node) if isinstance(node, sp.Float) else node)
    return _averaged(_converted(exact), source)


def variables_in(sources: Iterable[Any]) -> tuple[sp.Basic, ...]:
    """The variables with a given law, which text may then name."""
    if "sympy.stats" not in sys.modules:
        return ()
    from sympy.stats.rv import PSpace, RandomSymbol

    objects = [source for source in sources if isinstance(source, sp.Basic)]
    for source in objects:
        refuse_deep(source)
    found = (node for node in subterms(*objects) if isinstance(node, RandomSymbol))
    return tuple(dict.fromkeys(v for v in found if type(v) is RandomSymbol and type(v.pspace) is not PSpace))


def with_laws(formula: Formula, symbols: Iterable[Any]) -> Formula:
    """The formula with the laws of those random variables that are among the symbols."""
    laws = {Random(variable.symbol.name): variable for variable in variables_in(symbols)}
    if not formula.expr.has(*laws):
        return formula
    # A derivative or integral in a law's parameter moves the law.
    expr = from_stats(substitute(formula.expr, laws, capture=True))
    kept = [need for need in formula.domain if not need.has(*laws)]
    return replace(formula, expr=expr, domain=(*kept, *domain(expr)))


def _converted(node: sp.Basic) -> sp.Basic:
    """With SymPy's moments, and its variables of no given law, as ours."""
    from sympy import stats
    from sympy.stats.rv import PSpace, RandomSymbol

    if isinstance(node, RandomSymbol):
        return node if type(node.pspace) is not PSpace else Random(node.symbol.name, **node.symbol._assumptions_orig)
    heads = {stats.Expectation: Expectation, stats.Variance: Variance, stats.Covariance: Covariance}
    if not isinstance(node, stats.Expectation | stats.Variance | stats.Covariance | stats.Probability):
        return map_children(node, _converted)
    args = [_converted(arg) for arg in node.args]
    event = args.pop() if len(args) > 1 + isinstance(node, stats.Covariance) else None
    head = next((ours for theirs, ours in heads.items() if isinstance(node, theirs)), None)
    moment = Expectation(Indicator(args[0])) if head is None else head(*args)
    return moment if event is None else conditional(moment, event)


def _averaged(expr: sp.Basic, source: sp.Basic) -> sp.Basic:
    from sympy.stats.rv import RandomSymbol

    def worked_out(node: sp.Basic) -> sp.Basic:
        if isinstance(node, RandomSymbol):
            return node
        inner = map_children(node, worked_out)
        return in_means(inner, _mean) if isinstance(inner, Moment) and inner.has(RandomSymbol) else inner

    if (averaged := worked_out(expr)).has(RandomSymbol):
        raise InputError(f"in {source}, a variable with a given law must stand inside an expectation or a probability")
    return averaged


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
