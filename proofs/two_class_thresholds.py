"""The Bayes rule for two classes rejects between two thresholds, on the posterior or on the likelihood ratio."""

import sympy as sp

import symreject as sr

p = sp.Symbol("p", real=True)
_costs = sr.Costs(fn="C_FN", fp="C_FP", tn="C_TN", tp="C_TP", reject="C_R")
_r1, _r2 = _costs.conditional_risks(p)
_lower, _upper = _costs.thresholds
_sensible = list(_costs.assumptions)
_between = [*_sensible, "C_TP < C_R < C_FP", "C_TN < C_R < C_FN", "0 < pi1", "0 < pi2"]

lower = sr.derive(_r2 <= _costs.reject, _sensible, title="Where group 2 is no dearer than rejecting").iff(
    "p <= (C_R - C_TN)/(C_FN - C_TN)"
)
upper = sr.derive(_r1 <= _costs.reject, _sensible, title="Where group 1 is no dearer than rejecting").iff(
    "p >= (C_FP - C_R)/(C_FP - C_TP)"
)

# One pair of formulas, min(u1, u*) and max(u2, u*), serves whether or not anything is rejected.
group_1_is_best = sr.verify(sp.And(_r1 <= _r2, _r1 <= _costs.reject), assume=[*_sensible, p >= _upper])
group_2_is_best = sr.verify(sp.And(_r2 <= _r1, _r2 <= _costs.reject), assume=[*_sensible, p <= _lower])
rejecting_is_best = sr.verify(_costs.reject < sp.Min(_r1, _r2), assume=[*_sensible, _lower < p, p < _upper])

m1 = sr.derive("pi2/pi1 * u_1/(1 - u_1)", _between, where={"u_1": _costs.u1}, title="The lower ratio").equals(
    "pi2/pi1 * (C_R - C_TN)/(C_FN - C_R)"
)
m2 = sr.derive("pi2/pi1 * u_2/(1 - u_2)", _between, where={"u_2": _costs.u2}, title="The upper ratio").equals(
    "pi2/pi1 * (C_FP - C_R)/(C_R - C_TP)"
)

three_forms = (
    sr.derive("p > u", ["0 < u < 1", "L > 0", "pi1 > 0", "pi2 > 0"], title="Posterior, odds and likelihood ratio")
    .where({"p": "pi1*L/(pi1*L + pi2)"})
    .iff("p/(1 - p) > u/(1 - u)")
    .iff("L > pi2/pi1 * u/(1 - u)")
)
