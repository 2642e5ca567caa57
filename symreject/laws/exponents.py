"""The form of a density in which its growth can be read off."""

import sympy as sp

from symreject.formula.special import phi

_EXPONENTIAL = (phi, sp.sinh, sp.cosh, sp.tanh, sp.coth, sp.sech, sp.csch)


def in_exponentials(expr: sp.Expr) -> sp.Expr:
    """With the normal density and the hyperbolic functions written out."""
    return expr.replace(lambda node: isinstance(node, _EXPONENTIAL), lambda call: call.rewrite(call.func, sp.exp))
