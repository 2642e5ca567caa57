"""Tortorella's rule, which cuts where the ROC slope is m1 and m2, is the Bayes rule if the score is the posterior."""

import sympy as sp

import symreject as sr

pi1, TPR_1, FPR_1, TPR_2, FPR_2 = sp.symbols("pi1 TPR_1 FPR_1 TPR_2 FPR_2", real=True)
_costs = sr.Costs(fn="C_FN", fp="C_FP", tn="C_TN", tp="C_TP", reject="C_R")
_given = [*_costs.assumptions, "C_TP < C_R < C_FP", "C_TN < C_R < C_FN", "0 < pi1 < 1"]
_slopes = {"m_1": "(1 - pi1)/pi1*(C_R - C_TN)/(C_FN - C_R)", "m_2": "(1 - pi1)/pi1*(C_FP - C_R)/(C_R - C_TP)"}

# The rates at the lower threshold have the index 1, and those at the upper one the index 2.
_rates = {"tpr": TPR_2, "fpr": FPR_2, "fnr": 1 - TPR_1, "tnr": 1 - FPR_1, "rp": TPR_1 - TPR_2, "rn": FPR_1 - FPR_2}
risk = sr.derive(_costs.risk(_rates, pi1), _given, where=_slopes, title="The risk separates").equals(
    "pi1*C_FN + (1 - pi1)*C_TN - pi1*(C_FN - C_R)*(TPR_1 - m_1*FPR_1) - pi1*(C_R - C_TP)*(TPR_2 - m_2*FPR_2)"
)

# Each bracket is the integral of w·(f1 − m·f2), where w is the indicator of a region. Atoms and gaps do no harm.
best_region = sr.verify("w*(f1 - m*f2) <= Indicator(f1 > m*f2)*(f1 - m*f2)", assume=["0 <= w <= 1"])

# By roc-slope the slope at u is the left side, so it is m1 at u1 alone, and m2 at u2 alone.
lower = sr.derive("(1 - pi1)/pi1*u/(1 - u) = m_1", [*_given, "0 < u < 1"], where=_slopes, title="The lower cut").iff(
    sp.Eq(sp.Symbol("u", real=True), _costs.u1)
)
upper = sr.derive("(1 - pi1)/pi1*u/(1 - u) = m_2", [*_given, "0 < u < 1"], where=_slopes, title="The upper cut").iff(
    sp.Eq(sp.Symbol("u", real=True), _costs.u2)
)
