"""Rates and areas beyond the common-variance normal: two-sided regions, bounded ratios, atoms and steps."""

import sympy as sp
from sympy.stats import Exponential, Gamma, Laplace, Logistic, Normal, Poisson

import symreject as sr

u = sp.Symbol("u", real=True)
d, lambda1, lambda2 = sp.symbols("d lambda1 lambda2", positive=True)

two_sided = sr.Model([Normal("X1", 0, 1), Normal("X2", 1, 2)]).tpr(0.6).titled("Normal, with unequal variances")

_exponential = sr.Model([Exponential("X1", lambda1), Exponential("X2", lambda2)], assume=[lambda1 < lambda2])
exponential_curve = _exponential.roc("FPR").equals("FPR^(lambda1/lambda2)").titled("Exponential: the curve")
exponential_area = _exponential.auc().equals("lambda2/(lambda1 + lambda2)").titled("Exponential: the area")

gamma = sr.Model([Gamma("X1", 2, 1), Gamma("X2", 5, 1)], priors=[0.4, 0.6]).tpr(u).titled("Gamma, with a common rate")

_logistic = sr.Model([Logistic("X1", 0, 1), Logistic("X2", d, 1)])
logistic_curve = _logistic.roc("FPR").equals("exp(d)*FPR/(1 + (exp(d) - 1)*FPR)").titled("Logistic: the curve")
logistic_area = _logistic.auc().equals("exp(d)*(exp(d) - 1 - d)/(exp(d) - 1)^2").titled("Logistic: the area")

_laplace = sr.Model([Laplace("X1", 0, 1), Laplace("X2", d, 1)])
laplace_atom = (
    _laplace.atom(_laplace.u_max, group=2).equals("exp(-d)/2").titled("Laplace: the atom at the greatest posterior")
)
laplace_area = _laplace.auc().equals("1 - (1 + d/2)*exp(-d)/2").titled("Laplace: the area")

poisson = sr.Model([Poisson("X1", 6), Poisson("X2", 2)], priors=[0.35, 0.65]).tpr("1/3").titled("Poisson: one step")
