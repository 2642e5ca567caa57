"""The asymptotic variance of the 2-means cut-off

It is the mean square of the influence function. A point moves only its own cluster's equation, so the cross term of
the two clusters vanishes.
"""

import sympy as sp
from sympy.stats import Normal

import symreject as sr
from symreject import E, Indicator, X

mu, tau, t1, t2, c, kappa, a1, a2, b1, b2 = sp.symbols("mu tau t_1 t_2 c kappa a_1 a_2 b_1 b_2", real=True)
sigma, delta = sp.symbols("sigma delta", positive=True)

means = sr.TwoMeans("square")
_parts = {
    t1: means.centres[0],
    t2: means.centres[1],
    c: (t1 + t2) / 2,
    kappa: (t2 - t1) * sr.density(c) / 4,
    a1: sr.cdf(c),
    a2: 1 - a1,
    b1: E((X - t1) ** 2 * Indicator(c >= X)),
    b2: E((X - t2) ** 2 * Indicator(c < X)),
}

at_any_law = (
    sr.asymptotic_variance(means.cutoff)
    .where(_parts)
    .equals((a2**2 * b1 + a1**2 * b2) / (4 * (a1 * a2 - kappa * (a1 + a2)) ** 2))
)

model = sr.Model([Normal("X1", mu - sigma * delta, sigma), Normal("X2", mu + sigma * delta, sigma)])
at_normal = (
    sr.asymptotic_variance(means.cutoff, at=model)
    .where({tau: delta * (2 * sr.Phi(delta) - 1) + 2 * sr.phi(delta)})
    .equals(sigma**2 * (1 + delta**2 - tau**2) / (1 - 2 * tau * sr.phi(delta)) ** 2)
)
