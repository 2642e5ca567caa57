"""Some posterior is rejected exactly when rejecting costs less than C*, the peak of the least conditional risk."""

import sympy as sp
from sympy.stats import Logistic

import symreject as sr

_costs = sr.Costs(fn="C_FN", fp="C_FP", tn="C_TN", tp="C_TP", reject="C_R")
_sensible = list(_costs.assumptions)
_peak = {"C_star": "(C_FP*C_FN - C_TP*C_TN)/(C_FP - C_TN + C_FN - C_TP)"}

critical_cost = sr.derive(_costs.critical_reject_cost, _sensible, where=_peak, title="The peak").equals("C_star")

width = sr.derive(_costs.u2 - _costs.u1, _sensible, where=_peak, title="The width of the band").equals(
    "(C_star - C_R)*(C_FP - C_TN + C_FN - C_TP)/((C_FP - C_TP)*(C_FN - C_TN))"
)

activation = (
    sr.derive(_costs.u1 < _costs.u2, _sensible, where=_peak, title="When anything is rejected")
    .iff(sp.And(_costs.u1 < _costs.u_star, _costs.u_star < _costs.u2))
    .iff("C_R < C_star")
)

# A bounded likelihood ratio can miss the band, or lie wholly inside it.
_close = sr.Model([Logistic("X1", 0, 1), Logistic("X2", 0.25, 1)])
_case_e = sr.Costs(fn=100, fp=50, tn=-25, tp=-50, reject=12.5)
_case_g = sr.Costs(fn=400, fp=200, tn=-25, tp=-50, reject=12.5)
rejects_nothing = _close.reject_rule(_case_e).rate("reject").equals(0).titled("Case e rejects no x")
rejects_everything = _close.reject_rule(_case_g).rate("reject").equals(1).titled("Case g rejects every x")
