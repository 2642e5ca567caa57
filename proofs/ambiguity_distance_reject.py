"""Atypical cases are those of low density; the posterior cannot find them, as it is surest far from all classes.

The two-stage rule is due to Dubuisson and Masson (1993).
"""

from sympy.stats import Normal

import symreject as sr

# Add outliers with prior π0 and constant density g. Flagging an ordinary case costs Ca, passing an outlier costs
# Co, and r is the least conditional risk of an ordinary case.
bayes_reading = (
    sr.derive("(1 - q)*C_a < q*C_o + (1 - q)*r", ["0 < pi0 < 1", "g > 0", "f > 0"], title="When flagging is cheaper")
    .where({"q": "pi0*g/(pi0*g + (1 - pi0)*f)"})
    .iff("f*(C_a - r) < pi0*g*C_o/(1 - pi0)")
)

# Integrated, this shows that no set of the same probability has less volume than {f ≥ λ}. w is its indicator.
least_volume = sr.verify("(Indicator(f >= lambda) - w)*(f - lambda) >= 0", assume=["0 <= w <= 1"])

_rule = sr.Model([Normal("X1", 0, 1), Normal("X2", 2, 1)]).chow_rule(0.2, density_level=0.01)
atypical = _rule.rate("atypical", true=1).titled("The share of atypical cases, for N(0, 1) and N(2, 1)")
