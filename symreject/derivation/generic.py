"""The cross-checks that any derivation gets: finite differences for derivatives, Monte Carlo for integrals."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq

from symreject.derivation.estimators import Estimate, Estimator
from symreject.formula.abstract import Abstract, as_abstract, instantiate
from symreject.formula.balls import Evaluator, Number, Unsupported
from symreject.formula.nodes import Integral
from symreject.formula.special import phi
from symreject.formula.trees import subterms

_STEP_BITS = 30


class _Differences(Evaluator):
    """Takes a derivative to lie between the forward and the backward difference, which differ at a kink."""

    def _compute(self, expr: sp.Basic) -> Number:
        if isinstance(expr, sp.Subs):
            return self.at(dict(zip(expr.variables, map(self, expr.point), strict=True)))(expr.expr)
        if not isinstance(expr, sp.Derivative):
            return super()._compute(expr)
        if not all(count.is_Integer for _, count in expr.variable_count):
            raise Unsupported("the order of a derivative is not a number")
        forward, backward = (_difference(self, expr.expr, expr.variables, fmpq(s, 2**_STEP_BITS)) for s in (1, -1))
        return forward.union(backward)


def _difference(evaluator: Evaluator, body: sp.Expr, variables: tuple[sp.Symbol, ...], step: fmpq) -> arb:
    if not variables:
        return evaluator.ball(body)
    moved = evaluator.at({variables[0]: evaluator(variables[0]) + step})
    return (_difference(moved, body, variables[1:], step) - _difference(evaluator, body, variables[1:], step)) / step


def generic_estimators(first: sp.Basic) -> Iterator[Estimator]:
    """None for pure algebra."""
    functions = _test_functions(first)

    def instance(expr: sp.Basic) -> sp.Basic:
        return instantiate(expr, functions)

    if first.has(sp.Derivative):
        yield Estimator("finite-difference", partial(_by_differences, instance(first)), instance)
    elif first.has(Integral):
        from symreject.derivation.sampling import by_sampling

        yield Estimator("monte-carlo", partial(by_sampling, instance(first)), instance, examples=10)


def _by_differences(expr: sp.Expr, point: dict, rng: Any, effort: int) -> Estimate:
    order = max(sum(c for _, c in node.variable_count if c.is_Integer) for node in expr.atoms(sp.Derivative))
    with ctx.workprec(60 + _STEP_BITS * int(order) * len(expr.atoms(sp.Derivative))):
        constants = Evaluator({}, rigorous=False)
        ball = _Differences({s: constants(v) for s, v in point.items()}, rigorous=False).ball(expr)
    return Estimate(float(ball.mid()), 4 * float(ball.rad()) + 2.0**-45 * (1 + abs(float(ball.mid()))))


def _test_functions(expr: sp.Basic) -> dict[str, sp.Lambda]:
    """A different lopsided function for each name, with values in (0, 1) and light tails."""
    calls = {call.name: call for node in subterms(expr) if isinstance(call := as_abstract(node), Abstract)}
    functions = {}
    for number, (name, call) in enumerate(sorted(calls.items())):
        zs = sp.symbols(f"z:{len(call.arguments)}", real=True, cls=sp.Dummy)
        bumps = [sp.Mul(*(phi(z - sp.Rational(k * (i + 1) + number, 3)) for i, z in enumerate(zs))) for k in (-2, 3)]
        sign = -1 if call.kind in ("negative", "nonpositive") else 1
        functions[name] = sp.Lambda(zs, sign * (bumps[0] + 2 * bumps[1]) / 3)
    return functions
