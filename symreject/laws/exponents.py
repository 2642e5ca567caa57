"""The form of a density in which its growth can be read off."""

import sympy as sp

from symreject.formula.special import phi

_EXPONENTIAL = (phi, sp.sinh, sp.cosh, sp.tanh, sp.coth, sp.sech, sp.csch)


def hidden_bells(expr: sp.Expr) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    """With a symbol for each exponential of a square, whose sign SymPy is slow to seek; and the way back."""
    calls = sorted(expr.atoms(sp.exp), key=sp.default_sort_key)
    names = {call: sp.Dummy(positive=True) for call in calls if any(p.exp == 2 for p in call.exp.atoms(sp.Pow))}
    return expr.xreplace(names), {name: call for call, name in names.items()}


def in_exponentials(expr: sp.Expr) -> sp.Expr:
    """With the normal density and the hyperbolic functions written out."""
    return expr.replace(lambda node: isinstance(node, _EXPONENTIAL), lambda call: call.rewrite(call.func, sp.exp))
