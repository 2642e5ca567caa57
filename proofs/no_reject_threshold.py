"""Without a reject option, decide group 1 when its posterior p is at least u*."""

import sympy as sp

import symreject as sr

p = sp.Symbol("p", real=True)

_costs = sr.Costs(fn="C_FN", fp="C_FP", tn="C_TN", tp="C_TP")
_r1, _r2 = _costs.conditional_risks(p)

decision = (
    sr.derive(_r1 <= _r2, _costs.assumptions, title="Where group 1 is cheaper")
    .where({"u_star": "(C_FP - C_TN)/(C_FP - C_TN + C_FN - C_TP)"})
    .iff("p >= u_star")
)

costs_give_this_threshold = sr.verify(sp.Equivalent(_r1 <= _r2, p >= _costs.u_star), assume=_costs.assumptions)
