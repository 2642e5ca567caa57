"""Along Chow's rules dE/dR = −t, and the risk E + tR is the integral of the reject rate R.

Here Z = 1 − max P(Gi|X) has any density g, and then the classes are two equally likely normals.
"""

import sympy as sp
from sympy.stats import Normal

import symreject as sr

t = sp.Symbol("t", real=True)
Delta = sp.Symbol("Delta", positive=True)
_rates = {"E(s)": "Integral(z*g(z), (z, 0, s))", "R(s)": "1 - Integral(g(z), (z, 0, s))"}

slope = sr.derive("Derivative(E(t), t)", where=_rates, symbols=[sp.Function("E")], title="dE = −t dR").equals(
    "-t*Derivative(R(t), t)"
)
# The risk is 0 at t = 0, so it is the integral of this derivative.
risk = sr.derive(
    "Derivative(E(t) + t*R(t), t)", where=_rates, symbols=[sp.Function("E")], title="The risk grows at the rate R"
).equals("R(t)")

_rule = sr.Model([Normal("X1", 0, 1), Normal("X2", Delta, 1)]).chow_rule(t)
_log_odds = {"l": "log((1 - t)/t)"}

error = _rule.error().where(_log_odds).equals("Phi(-Delta/2 - l/Delta)")
reject = _rule.rate("reject").where(_log_odds).equals("Phi(-Delta/2 + l/Delta) - Phi(-Delta/2 - l/Delta)")
normal_slope = sr.derive(
    sp.Derivative(error.result, t) / sp.Derivative(reject.result, t), ["0 < t < 1/2"], title="dE/dR for two normals"
).equals("-t")
