"""Influence functions as the terms of an expansion in ε

The variance is quadratic in the law, so for it the expansion T + ε·IF + ε²·IF2/2 has no remainder.
"""

import sympy as sp

import symreject as sr

x, epsilon = sp.symbols("x epsilon", real=True)

law = sr.AbstractLaw("f")
_variance = sr.E((sr.X - sr.E(sr.X)) ** 2)
_first, _second = (sr.influence(_variance, x, at=law, order=order).result for order in (1, 2))

expansion = (
    sr.value(_variance, at=law, epsilon=epsilon, x=x)
    .equals(sr.value(_variance, at=law).result + epsilon * _first + epsilon**2 * _second / 2)
    .titled("The contaminated variance")
)
