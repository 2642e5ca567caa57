"""The centres of generalized 2-means

At the minimiser the terms from the moving boundary cancel, and each centre solves an equation over its own cluster.
So it is the cluster's mean under the square penalty, and its median under the absolute one.
"""

import symreject as sr
from symreject import E, Indicator, X

squares, medians = sr.TwoMeans("square"), sr.TwoMeans("absolute")

cluster_mean = (
    sr.value(E(X * Indicator(X <= squares.cutoff)) / sr.cdf(squares.cutoff))
    .equals(squares.centres[0])
    .titled("A centre of 2-means is its cluster's mean")
)
cluster_median = (
    sr.value(sr.cdf(medians.centres[0]))
    .equals(sr.cdf(medians.cutoff) / 2)
    .titled("A centre of 2-medians is its cluster's median")
)
