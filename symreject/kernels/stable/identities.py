"""The rewritings of a sum by an identity that takes out the terms which cancel."""

import math
from collections.abc import Iterator

import sympy as sp

from symreject.formula.special import GammaQ, Phi
from symreject.formula.trees import substitute, subterms
from symreject.kernels.graph import Node, call, fallback, patch
from symreject.kernels.lowering import is_algebraic
from symreject.kernels.stable.limits import differences
from symreject.kernels.stable.measuring import Measuring
from symreject.kernels.stable.remainders import Z

_MOST_TERMS = 9
# A cosine less 1, from half its argument.
_VERSINES = {"cos": lambda half: -2 * sp.sin(half) ** 2, "cosh": lambda half: 2 * sp.sinh(half) ** 2}


def by_tangents(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """An exponential, logarithm or cosine in a sum, less the constant or tangent that other terms take from it."""
    for term in expr.args if expr.is_Add and len(expr.args) <= _MOST_TERMS else ():
        for op, inside, weight, tangent in _tangents(term):
            others = sp.expand_mul(expr - term)
            rest = others + sp.expand_mul(weight * sp.together(tangent))
            if op in _VERSINES:
                yield search.node(weight * _VERSINES[op](inside / 2)) + search.node(sp.factor(rest))
            elif len(sp.Add.make_args(rest)) - (rest == 0) < len(sp.Add.make_args(others)):
                parts = (inside, inside - 1) if op == "log_rest" else (inside,)
                value = search.node(weight) * call(op, *map(search.node, parts)) + search.node(rest)
                # A power of a negative number has no logarithm.
                yield fallback(~call("isnan", value), value, best) if inside.has(sp.log) else value
            elif op == "expm1" and others.is_number:
                change = call(op, search.node(inside) + search.node(sp.log(-weight / others, evaluate=False)))
                yield fallback(~call("isnan", change), search.node(-others) * change, best)


def _tangents(term: sp.Expr) -> Iterator[tuple[str, sp.Expr, sp.Expr, sp.Expr]]:
    """Ways to write a term as weight (operation(inside) + tangent)."""
    for factor in sp.Mul.make_args(term):
        base, exponent = factor.as_base_exp()
        if exponent.free_symbols:
            inside = exponent if base is sp.E else exponent * sp.log(base, evaluate=False)
            yield from (("expm1", inside, term / factor, sp.S.One), ("exp_rest", inside, term / factor, 1 + inside))
        elif factor.func in (sp.cos, sp.cosh):
            yield factor.func.__name__, factor.args[0], term / factor, sp.S.One
        elif factor.func is sp.log and is_algebraic(inside := factor.args[0]):
            yield from (("log_rest", inside**n, term / factor / n, inside**n - 1) for n in (1, -1, 2, -2))


def by_factors(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """A sum that is a product, or 1 less a product, as the chance of one of several independent events is."""
    if not expr.is_Add or not 2 < len(expr.args) <= _MOST_TERMS:
        return
    powers = (f.args if f.is_Pow and f.exp.is_Integer else (f, 1) for t in expr.args for f in sp.Mul.make_args(t))
    parts = [(base, n) for base, n in powers if not base.is_Rational]
    names = {base: sp.Dummy() for base, _ in parts}
    if len(names) == len(parts) or len(names) > _MOST_TERMS or any(not 0 < n <= 4 for _, n in parts):
        return
    for shift in (0, 1):
        factored = sp.factor(expr.xreplace(names) - shift)
        if factored.count(lambda part: part.is_Add) > 1 or any(power.base.is_Add for power in factored.atoms(sp.Pow)):
            yield search.node(factored.xreplace({name: base for base, name in names.items()}) + shift)


def by_recurrence(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """Partial moments of the gamma and Weibull laws, with a shape lowered by 1 (DLMF 8.8.6) so that terms cancel."""
    tails = [part for part in subterms(expr) if part.func is GammaQ and part.args[0].as_coeff_Add()[0] >= 1]
    if expr.is_Add and len(tails) == 1:
        shape, x = tails[0].args[0] - 1, tails[0].args[1]
        base, exponent = x.as_base_exp()
        step = base ** (exponent * shape) * sp.exp(-x) / sp.gamma(shape + 1)
        lowered = sp.expand_mul(substitute(expr, {tails[0]: GammaQ(shape, x) + step}))
        value = search.node(lowered.xreplace({sp.gamma(shape + 1): shape * sp.gamma(shape)}))
        far = (search.node(base) > 0) & (search.node(shape) > 0) & (search.node(x) > 1)
        yield patch(~(search.cancels(expr, best) & far), best, value)


def by_poles(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """log Γ and its derivatives one step further on (DLMF 5.5.1), where another term cancels their pole at 0."""
    for part in (p for p in subterms(expr) if expr.is_Add and p.func in (sp.loggamma, sp.polygamma)):
        *order, z = part.args
        if all(n.is_Integer and n >= 0 for n in order):
            pole = sp.log(Z).diff(Z, order[0] + 1 if order else 0).xreplace({Z: z})
            shifted = sp.expand_mul(expr.xreplace({part: part.func(*order, z + 1) - pole}), deep=False)
            if len(sp.Add.make_args(shifted)) < len(expr.args):
                yield fallback(search.node(z) > 0, search.node(shifted), best)


def by_reflection(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """Φ(a) + Φ(b) as Φ(a) - Φ(-b) + 1, so that the difference and the rest of the sum each find their own form."""
    calls = [part for part in subterms(expr) if part.func is Phi] if expr.is_Add and len(expr.args) > 2 else []
    for part in calls if len(calls) <= 4 else ():
        mirrored = Phi(-part.args[0])
        for weight, first, second, rest in differences(substitute(expr, {part: 1 - mirrored}), {Phi}):
            if second == mirrored and rest.has(Phi) and not search.is_spent:
                yield patch(
                    ~search.cancels(expr, best), best, search.node(weight * (first - second)) + search.node(rest)
                )


def by_angles(search: Measuring, expr: sp.Expr, best: Node) -> Iterator[Node]:
    """A difference of arc tangents as one, as the mass of an interval under Cauchy's law is."""
    for weight, first, second, rest in differences(expr, {sp.atan}) if expr.is_Add else ():
        (a,), (b,) = first.args, second.args
        across = 1 + search.node(a) * search.node(b)
        value = search.node(weight) * call("atan", search.node(a - b) / across) + search.node(rest)
        yield patch(~((across > 1) & (across < math.inf) & search.cancels(expr, best)), best, value)
