"""An influence function has mean zero

Contaminating a law by itself changes nothing. For a centre of 2-means this restates its estimating equation; for the
empirical error the mean is over the point and its group.
"""

import symreject as sr

means = sr.TwoMeans("square")

left_centre = sr.mean_influence(means.centres[0]).equals(0).titled("The left centre")
empirical_error = sr.mean_influence(means.empirical_error).equals(0).titled("The empirical error")
