"""Without a reject option, decide group 1 when its posterior p is at least u*."""

import sympy as sp

import symreject as sr

p = sp.Symbol("p", real=True)

_costs = sr.Costs(fn="C_FN", fp="C_FP", tn="C_TN", tp="C_TP")
_r1, _r2 = _costs.conditional_risks(p)

decision = sr.derive(_r1 <= _r2, _costs.assumptions, title="Where group 1 is cheaper").iff(p >= _costs.u_star)

u_star = sr.derive(_costs.u_star, _costs.assumptions, title="The threshold u*").equals(
    "(C_FP - C_TN)/(C_FP - C_TN + C_FN - C_TP)"
)
