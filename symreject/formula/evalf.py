"""What `sympy.N` does with our nodes, and with the sums and functions of SymPy's that hold them.

SymPy rounds an argument first, so that log Φ(12) is 0, and passes on what is left of 1 - Φ(40) as a number.
Expressions without our nodes are evaluated as they always were.
"""

from typing import Any

import sympy as sp
from sympy.core.evalf import complex_accuracy, evalf, evalf_add, evalf_table

# Each has a zero or a pole at a point that a probability, or a multiple of one, may round to.
_DELICATE = (sp.log, sp.loggamma, sp.acos, sp.acosh, sp.atanh, sp.erfinv, sp.erfcinv, sp.sin, sp.cos, sp.tan)
_FEWEST_ASKED_BITS = 50
_SYMPYS = dict(evalf_table)


class Enclosed(sp.Expr):
    """A node whose value comes from ball arithmetic."""

    def _eval_evalf(self, precision: int) -> sp.Expr | None:
        return _value(self, precision)


def _value(expr: sp.Expr, bits: int) -> sp.Expr | None:
    from symreject.formula.values import to_precision

    return to_precision(expr, bits) if expr.is_number else None


def _in_balls(expr: sp.Expr, bits: int, options: dict[str, Any]) -> Any:
    """The value in the form that SymPy passes around, or None if it has to be left to SymPy."""
    given = options.get("subs", {}).items()
    value = _value(expr.subs({s: sp.Rational(v) if isinstance(v, float | sp.Float) else v for s, v in given}), bits)
    return evalf(value, bits, options) if isinstance(value, sp.Float) and value else None


def _of_function(call: sp.Expr, bits: int, options: dict[str, Any]) -> Any:
    # For a function that its table lacks, SymPy takes the KeyError as the sign to use `_eval_evalf`.
    return (call.has(Enclosed) and _in_balls(call, bits, options)) or _SYMPYS[type(call)](call, bits, options)


def _of_sum(total: sp.Expr, bits: int, options: dict[str, Any]) -> Any:
    own = evalf_add(total, bits, options)
    nodes = () if complex_accuracy(own) >= bits else total.atoms(Enclosed)
    slow = [node for node in nodes if not node.is_Function]
    # A sum that is truly 0 takes seconds with integrals or roots: too long for SymPy's tests of signs, which ask for
    # few bits, and far too long if they are nested.
    is_nested = any(inner != node and inner in slow for node in slow for inner in node.atoms(Enclosed))
    is_worth_it = nodes and not is_nested and (not slow or bits >= _FEWEST_ASKED_BITS)
    return (is_worth_it and _in_balls(total, bits, options)) or own


evalf_table.update(dict.fromkeys(_DELICATE, _of_function) | {sp.Add: _of_sum})
