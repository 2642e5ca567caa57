"""Generalized 2-means is optimal at the balanced normal model

A unique minimiser is as symmetric as the law, so for any penalty the cut-off is the midpoint of the means, where the
Bayes rule cuts too. The centres lie further out than the means.
"""

import sympy as sp
from sympy.stats import Normal

import symreject as sr

mu = sp.Symbol("mu", real=True)
sigma, delta = sp.symbols("sigma delta", positive=True)
model = sr.Model([Normal("X1", mu - sigma * delta, sigma), Normal("X2", mu + sigma * delta, sigma)])
means = sr.TwoMeans(penalty=sp.Function("Omega"))

cutoff = sr.value(means.cutoff, at=model).equals(mu).titled("The cut-off")
error = sr.value(means.theoretical_error, at=model).equals(sr.Phi(-delta)).titled("The error")
right_centre = (
    sr.value(sr.TwoMeans("square").centres[1], at=model)
    .equals(mu + sigma * (delta * (2 * sr.Phi(delta) - 1) + 2 * sr.phi(delta)))
    .titled("The right centre of 2-means")
)
