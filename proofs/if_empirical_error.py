"""The influence function of the empirical error of generalized 2-means

Proposition 2 of the poster. The assessment is contaminated too, so the added point's own error enters. δ is 1 if
that point truly belongs to group 1 and 0 if not, which the poster leaves undefined.
"""

import sympy as sp
from sympy.stats import Normal

import symreject as sr
from symreject import Indicator

x, mu, label, C, IF_C = sp.symbols("x mu delta_1 C IF_C", real=True)
sigma, delta = sp.symbols("sigma delta", positive=True)
NOTATION = {"IF_C": r"\operatorname{IF}(x; C)"}

means = sr.TwoMeans(penalty=sp.Function("Omega"))
# The derivation names the cut-off C.
_slope = sr.prior(2) * sr.density(C, group=2) - sr.prior(1) * sr.density(C, group=1)
_error = sr.prior(1) * (1 - sr.cdf(C, group=1)) + sr.prior(2) * sr.cdf(C, group=2)

proposition = (
    sr.influence(means.empirical_error, x, group={1: label, 2: 1 - label})
    .where({IF_C: sr.influence(means.cutoff, x)})
    .equals(_slope * IF_C + Indicator(x <= C) * (1 - 2 * label) + label - _error)
    .titled("Proposition 2")
)

# A well classified point lowers the error, whatever its distance from the cut.
model = sr.Model([Normal("X1", mu - sigma * delta, sigma), Normal("X2", mu + sigma * delta, sigma)])
at_normal = (
    sr.influence(sr.TwoMeans("square").empirical_error, x, at=model, group=1)
    .equals(Indicator(x > mu) - sr.Phi(-delta))
    .titled("A point of group 1 at the balanced normal model")
)
