"""The theoretical and empirical errors of a cut under contamination

The theoretical error does not see the added point. The empirical one is a mixture of the clean error and the point's
own. Both hold for any cut c, so also for the one that is learnt from the contaminated law.
"""

import sympy as sp

import symreject as sr
from symreject import Indicator, X

x, c, p, epsilon, label = sp.symbols("x c pi_1 epsilon delta_1", real=True)
first, second = sr.AbstractLaw("f_1"), sr.AbstractLaw("f_2")
model = sr.Model([first, second], priors=[p, 1 - p])


def _error(clean):
    return sum(sr.prior(j, clean=clean) * sr.E(wrong, group=j, clean=clean) for j, wrong in ((1, X > c), (2, X <= c)))


def _contaminated(functional):
    return sr.value(functional, at=model, epsilon=epsilon, x=x, group={1: label, 2: 1 - label})


_e = p * (1 - first.cdf(c)) + (1 - p) * second.cdf(c)
theoretical = _contaminated(_error(clean=True)).equals(_e).titled("The theoretical error")
empirical = (
    _contaminated(_error(clean=False))
    .equals((1 - epsilon) * _e + epsilon * (label * Indicator(x > c) + (1 - label) * Indicator(x <= c)))
    .titled("The empirical error")
)
slope = (
    sr.derive(sp.Derivative(_e, c))
    .equals((1 - p) * second.density(c) - p * first.density(c))
    .titled("The slope of the error")
)
