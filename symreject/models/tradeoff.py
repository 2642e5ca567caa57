"""Choosing a rule by its reject rate, its error rate, or its share of atypical cases."""

from typing import TYPE_CHECKING, Any

import sympy as sp
from flint import arb, ctx

from symreject.errors import InputError
from symreject.formula.balls import Evaluator, Imprecise, as_rational
from symreject.formula.brackets import narrow
from symreject.formula.nodes import Root
from symreject.formula.trees import relation
from symreject.laws.events import Estimated
from symreject.laws.numbers import truth
from symreject.models.arguments import (
    names_in,
    read_share,
    unused_symbol,
)
from symreject.reject.costs import Costs

if TYPE_CHECKING:
    from symreject.models.model import Model

# A threshold is found to this many bits; to fewer where each value of the rate takes a search of its own.
_BITS, _BITS_BY_SEARCH = 128, 64


def chow_costs(model: "Model", t: Any) -> Costs:
    """0 for a correct decision, 1 for an error and t for a rejection. A symbolic t is taken to reject something."""
    t, _ = read_share(model, t, "t")
    active = [relation(t, ">"), relation(t, "<", 1 - sp.Rational(1, len(model.laws)))] if t.free_symbols else []
    return Costs.zero_one(len(model.laws), reject=t, assume=active)


def best_threshold(model: "Model", reject: Any, error: Any) -> sp.Expr:
    """The least t whose reject rate is at most `reject`, or the greatest whose error rate is at most `error`."""
    if (reject is None) == (error is None):
        raise InputError("give either reject= or error=, the rate that must not be exceeded")
    by_reject = error is None
    target, _ = read_share(model, reject, "reject") if by_reject else read_share(model, error, "error")
    t, never = unused_symbol("t", names_in(model, target)), 1 - sp.Rational(1, len(model.laws))
    rule = model.chow_rule(t)
    # Both rise with t.
    excess = target - rule.rate("reject").result if by_reject else rule.error().result - target
    if excess.free_symbols - {t}:
        return Root(excess, t, 0, never)
    with ctx.workprec(_BITS_BY_SEARCH if excess.has(Estimated) else _BITS):

        def value(point: arb) -> arb:
            return Evaluator({t: point}, rigorous=False).ball(excess)

        margin = arb(2) ** (16 - ctx.prec)
        least, greatest = margin, (arb(never.p) / never.q - margin).mid()
        try:
            if not value(least) < 0:
                return _fraction(least) if by_reject else sp.S.Zero
            if not value(greatest) > 0:
                # The rates may jump at the t from which nothing is rejected.
                within = (
                    value(greatest) < 0
                    if by_reject
                    else truth(relation(model.chow_rule(never).error().result, "<=", target))
                )
                return never if within else _fraction(greatest)
            found = narrow(value, least, greatest)
        except Imprecise as trouble:
            raise InputError(
                f"the rates of this model could not be evaluated ({trouble}); try rule.simulate"
            ) from trouble
        return _fraction(found.upper() * (1 + margin) if by_reject else found.lower() * (1 - margin))


def _fraction(number: arb) -> sp.Rational:
    return as_rational(number.mid())


def density_level(model: "Model", share: Any) -> sp.Expr:
    """The level λ with P(f(X) < λ) = share."""
    share, _ = read_share(model, share, "share", strictly=True)
    level = unused_symbol("lambda", names_in(model, share))
    rule = model.reject_rule(Costs.zero_one(len(model.laws)), density_level=level)
    return Root(rule.rate("atypical").result - share, level, 0, sp.oo)
