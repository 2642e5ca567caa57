"""The asymptotic variance of the 2-means cut-off

It is the mean square of the influence function. A point moves only its own cluster's equation, so the cross term of
the two clusters vanishes.
"""

import sympy as sp
from sympy.stats import Normal

import symreject as sr
from symreject import E, Indicator, X

mu, tau, T1, T2, C, kappa, a1, a2, b1, b2 = sp.symbols("mu tau T_1 T_2 C kappa a_1 a_2 b_1 b_2", real=True)
sigma, delta = sp.symbols("sigma delta", positive=True)

means = sr.TwoMeans("square")
# The derivation names the centres T_1 and T_2, and the cut-off C.
_parts = {
    kappa: (T2 - T1) * sr.density(C) / 4,
    a1: sr.cdf(C),
    a2: 1 - a1,
    b1: E((X - T1) ** 2 * Indicator(X <= C)),
    b2: E((X - T2) ** 2 * Indicator(X > C)),
}

at_any_law = (
    sr.asymptotic_variance(means.cutoff)
    .where(_parts)
    .equals((a2**2 * b1 + a1**2 * b2) / (4 * (a1 * a2 - kappa * (a1 + a2)) ** 2))
    .titled("At any law")
)

model = sr.Model([Normal("X1", mu - sigma * delta, sigma), Normal("X2", mu + sigma * delta, sigma)])
at_normal = (
    sr.asymptotic_variance(means.cutoff, at=model)
    .where({tau: delta * (2 * sr.Phi(delta) - 1) + 2 * sr.phi(delta)})
    .equals(sigma**2 * (1 + delta**2 - tau**2) / (1 - 2 * tau * sr.phi(delta)) ** 2)
    .titled("At the balanced normal model")
)
