"""The second-order influence function of the theoretical error

At the balanced normal model the first order vanishes, and the second is a multiple of the squared influence function
of the cut-off. So contamination never lowers this error, and leaves it alone at the two centres.
"""

import sympy as sp
from sympy.stats import Normal

import symreject as sr

x, mu, z, tau, C, IF_C, IF2_C = sp.symbols("x mu z tau C IF_C IF2_C", real=True)
sigma, delta = sp.symbols("sigma delta", positive=True)
NOTATION = {"IF_C": r"\operatorname{IF}(x; C)", "IF2_C": r"\operatorname{IF2}(x; C)"}

# The chain rule holds for any estimated cut. Here it is an M-estimate with any score, which the derivation names C.
_cut = sr.root(sr.E(sp.Function("psi")(sr.X - C)), C)
_error = sr.PluginRule(_cut, _cut, sr.Costs(fn=1, fp=1)).theoretical_risk
_slope = sr.prior(2) * sr.density(C, group=2) - sr.prior(1) * sr.density(C, group=1)

at_any_law = (
    sr.influence(_error, x, order=2)
    .where({IF_C: sr.influence(_cut, x), IF2_C: sr.influence(_cut, x, order=2)})
    .equals(_slope.diff(C) * IF_C**2 + _slope * IF2_C)
    .titled("At any law")
)

model = sr.Model([Normal("X1", mu - sigma * delta, sigma), Normal("X2", mu + sigma * delta, sigma)])
at_normal = (
    sr.influence(sr.TwoMeans("square").theoretical_error, x, at=model, order=2)
    .where({z: (x - mu) / sigma, tau: delta * (2 * sr.Phi(delta) - 1) + 2 * sr.phi(delta)})
    .equals(delta * sr.phi(delta) * (abs(z) - tau) ** 2 / (1 - 2 * tau * sr.phi(delta)) ** 2)
    .titled("At the balanced normal model")
)
