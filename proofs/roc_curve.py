"""The regions p(x) > u are nested, so both rates fall as u rises, from (1, 1) to (0, 0)."""

import sympy as sp
from sympy.stats import Exponential

import symreject as sr

u = sp.Symbol("u", real=True)

# Integrated against either density, this says that its rate does not rise.
nested = sr.verify("Indicator(p > b)*f <= Indicator(p > a)*f", assume=["a <= b", "f >= 0"])

# If the score has the density f_P in group 1, that is minus the derivative of the true positive rate.
score_density = sr.derive("-Derivative(Integral(f_P(s), (s, u, 1)), u)", title="The density of the score").equals(
    "f_P(u)"
)

_model = sr.Model([Exponential("X1", 2), Exponential("X2", 0.5)])
start = _model.fpr(0).equals(1).titled("At u = 0 every case is called positive")
end = _model.tpr(u).assuming(u >= _model.u_max).equals(0).titled("From the greatest posterior on, none is")
