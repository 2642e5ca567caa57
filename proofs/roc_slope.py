"""The slope of the ROC curve is (π2/π1)·u/(1 − u), for any two densities in any dimension.

This is the Proposition of Santos-Pereira and Pires. On the shell where a < p(x) ≤ b the ratio f1/f2 lies between
m(a) and m(b), so the chord of the curve from a to b has a slope between them, and the shell then shrinks to u.
The verdict lists the hypothesis that the paper omits: every neighbourhood of u must have positive probability.
"""

import sympy as sp

import symreject as sr

x, u, pi1 = sp.symbols("x u pi1", real=True)
half = sp.Rational(1, 2)

on_a_shell = sr.verify(
    "a < pi1*f1/(pi1*f1 + pi2*f2) <= b => pi2/pi1*a/(1 - a)*f2 < f1 <= pi2/pi1*b/(1 - b)*f2",
    assume=["0 < a < b < 1", "pi1 > 0", "pi2 > 0", "f1 >= 0", "f2 >= 0"],
)

# Without that hypothesis there may be no slope. This posterior skips (1/3, 3/5), and there the curve stands still.
_gapped = sr.Model([sr.Density(sp.Piecewise((x, x < half), (x + 1, True)), x, (0, 1)), sr.Density(1, x, (0, 1))])
corner_fpr = _gapped.fpr(u).assuming("1/3 < u < 3/5").equals("1/2").titled("In a gap the false positive rate is fixed")
corner_tpr = _gapped.tpr(u).assuming("1/3 < u < 3/5").equals("7/8").titled("So is the true positive rate")

model = sr.Model([sr.AbstractLaw("f_1", dim="d"), sr.AbstractLaw("f_2", dim="d")], priors=[pi1, 1 - pi1])
slope = model.roc_slope(u).equals("(1 - pi1)/pi1 * u/(1 - u)")
