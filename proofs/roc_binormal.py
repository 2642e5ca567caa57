"""Two normal classes with a common variance: their rates, and from those the slope of the ROC curve.

The second part is the bivariate example of Santos-Pereira and Pires, who write t for u.
"""

import sympy as sp
from sympy.stats import Normal

import symreject as sr

x, u, pi1, mu, x1, x2 = sp.symbols("x u pi1 mu x1 x2", real=True)
sigma, Delta = sp.symbols("sigma Delta", positive=True)
_ratio = {"m": "(1 - pi1)/pi1 * u/(1 - u)"}
_inside = "0 < u < 1"

# The means are Δ standard deviations apart, and group 1 lies to the left.
model = sr.Model([Normal("X1", mu, sigma), Normal("X2", mu + Delta * sigma, sigma)], priors=[pi1, 1 - pi1])

posterior = model.posterior(x)
region = model.region(u).assuming(_inside).where(_ratio).iff("x < mu + sigma*(Delta/2 - log(m)/Delta)")
tpr = model.tpr(u).assuming(_inside).where(_ratio).equals("Phi(Delta/2 - log(m)/Delta)")
fpr = model.fpr(u).assuming(_inside).where(_ratio).equals("Phi(-Delta/2 - log(m)/Delta)")
auc = model.auc().equals("Phi(Delta/sqrt(2))")

example = sr.Model([Normal("X1", [0, 0], sp.eye(2)), Normal("X2", [2, 0], sp.eye(2))], priors=[pi1, 1 - pi1])
_cut = {"a": "(log(pi1/(1 - pi1)) + log((1 - u)/u))/2"}

example_posterior = example.posterior([x1, x2]).equals("pi1/(pi1 + (1 - pi1)*exp(2*x1 - 2))")
example_region = example.region(u).assuming(_inside).where(_cut).iff("x1 < a + 1")
example_tpr = example.tpr(u).assuming(_inside).where(_cut).equals("Phi(a + 1)")
example_fpr = example.fpr(u).assuming(_inside).where(_cut).equals("Phi(a - 1)")

slope = model.roc_slope(u).equals("(1 - pi1)/pi1 * u/(1 - u)")
