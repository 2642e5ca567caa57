"""For any costs, the action of least conditional risk is the best at each x, and so has the least risk.

The risk of a rule is the integral of its conditional risk, so it is enough to compare rules at one x.
"""

from sympy.stats import Normal

import symreject as sr

# At x, a rule takes each of three decisions, or rejects, with the probabilities w1, w2, w3 and w0.
no_rule_does_better = sr.verify(
    "w1*r1 + w2*r2 + w3*r3 + w0*C_R >= min(r1, r2, r3, C_R)",
    assume=["w0 >= 0", "w1 >= 0", "w2 >= 0", "w3 >= 0", "w0 + w1 + w2 + w3 = 1"],
)

_model = sr.Model([Normal("X1", -2, 1), Normal("X2", 0, 1), Normal("X3", 3, 1)], priors=[0.3, 0.3, 0.4])
error_of_three_classes = _model.reject_rule(sr.Costs.zero_one(3)).risk().titled("The Bayes error of three classes")
