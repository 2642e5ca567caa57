"""2-means under finite contamination

The poster's figures, at the global minimiser for N(-1, 1) against N(1, 1) with a tenth of the mass moved to one point.
The poster says that a well classified point lowers the empirical error below the optimum, but that holds for small ε
only. A distant point captures a centre, even though the influence function of 2-medians is bounded.
"""

import sympy as sp
from sympy.stats import Normal

import symreject as sr

model = sr.Model([Normal("X1", -1, 1), Normal("X2", 1, 1)])
means, medians = sr.TwoMeans("square"), sr.TwoMeans("absolute")
_optimum = sr.Phi(-1)

theoretical_error_rises = (
    sr.value(means.theoretical_error, at=model, epsilon=0.1, x=-0.5)
    .greater_than(_optimum)
    .titled("The theoretical error rises")
)
near_point_helps = (
    sr.value(means.empirical_error, at=model, epsilon=0.1, x=-0.5, group=1)
    .less_than(_optimum)
    .titled("A near point lowers the empirical error")
)
far_point_harms = (
    sr.value(means.empirical_error, at=model, epsilon=0.1, x=4, group=2)
    .greater_than(_optimum)
    .titled("A far point raises it")
)
captured = (
    sr.value(medians.theoretical_error, at=model, epsilon=0.1, x=50)
    .greater_than(sp.Rational(499, 1000))
    .titled("A distant point captures a centre")
)
