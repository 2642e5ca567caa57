"""The influence function of the theoretical error of generalized 2-means

Proposition 1 of the poster. Only the rule is contaminated, so the chain rule gives the slope of the error in the
cut-off times the influence function of the cut-off. That slope is 0 where the cut is optimal.
"""

import sympy as sp
from sympy.stats import Normal

import symreject as sr

x, mu, C = sp.symbols("x mu C", real=True)
sigma, delta = sp.symbols("sigma delta", positive=True)
IF1, IF2 = sp.symbols("IF_1 IF_2", real=True)
NOTATION = {"IF_1": r"\operatorname{IF}(x; T_1)", "IF_2": r"\operatorname{IF}(x; T_2)"}

means = sr.TwoMeans(penalty=sp.Function("Omega"))
# The derivation names the cut-off C.
_slope = sr.prior(2) * sr.density(C, group=2) - sr.prior(1) * sr.density(C, group=1)

proposition = (
    sr.influence(means.theoretical_error, x)
    .where({IF1: sr.influence(means.centres[0], x), IF2: sr.influence(means.centres[1], x)})
    .equals((IF1 + IF2) / 2 * _slope)
    .titled("Proposition 1")
)

model = sr.Model([Normal("X1", mu - sigma * delta, sigma), Normal("X2", mu + sigma * delta, sigma)])
at_normal = (
    sr.influence(sr.TwoMeans("square").theoretical_error, x, at=model).equals(0).titled("At the balanced normal model")
)
