"""The functions that formula text may call."""

from collections.abc import Callable
from typing import Any

import sympy as sp
from sympy.core.alphabets import greeks

from symreject.formula.expectation import Covariance, Expectation, Independent, Variance
from symreject.formula.nodes import Indicator
from symreject.formula.rare import IN_COMMON_TERMS
from symreject.formula.records import RECORDS, is_integer

# `apply(head, *args)` builds a node and notes its domain, so a shorthand keeps the domain of what it stands for.
Apply = Callable[..., sp.Basic]

HEADS: dict[str, Any] = {
    name: record.head for record in RECORDS.values() for name in (record.head.__name__, *record.aliases)
}
HEADS |= {head.__name__: head for head in IN_COMMON_TERMS}
HEADS |= {"Abs": sp.Abs, "abs": sp.Abs, "Max": sp.Max, "max": sp.Max, "Min": sp.Min, "min": sp.Min}
HEADS |= {"sign": sp.sign, "sgn": sp.sign, "floor": sp.floor, "ceiling": sp.ceiling, "ceil": sp.ceiling}
HEADS |= {"Heaviside": sp.Heaviside, "KroneckerDelta": sp.KroneckerDelta, "integer": is_integer}
HEADS |= {"Eq": sp.Eq, "Ne": sp.Ne, "Lt": sp.Lt, "Le": sp.Le, "Gt": sp.Gt, "Ge": sp.Ge}
HEADS |= {"Independent": Independent, "independent": Independent}
HEADS |= {"Inverse": sp.Inverse, "inv": sp.Inverse, "Transpose": sp.Transpose, "transpose": sp.Transpose}
HEADS |= {"Determinant": sp.Determinant, "det": sp.Determinant, "MatMul": sp.MatMul, "MatAdd": sp.MatAdd}
HEADS |= {"Trace": sp.Trace, "trace": sp.Trace, "tr": sp.Trace, "Identity": sp.Identity, "eye": sp.Identity}
HEADS |= {"ones": sp.OneMatrix, "zeros": sp.ZeroMatrix, "OneMatrix": sp.OneMatrix, "ZeroMatrix": sp.ZeroMatrix}
HEADS |= {"MatPow": sp.Pow, "HadamardProduct": sp.HadamardProduct}

OF_STATEMENTS: dict[str, Any] = {"Indicator": Indicator, "And": sp.And, "Or": sp.Or, "Not": sp.Not}
OF_STATEMENTS |= {"Implies": sp.Implies, "Equivalent": sp.Equivalent}

MOMENTS: dict[str, Any] = {"E": Expectation, "Expectation": Expectation, "Var": Variance, "Cov": Covariance}
MOMENTS |= {"Variance": Variance, "Covariance": Covariance, "var": Variance, "cov": Covariance}
MOMENTS |= dict.fromkeys(("P", "Pr", "Probability"), lambda event: Expectation(Indicator(event)))


def _quotient(apply: Apply, above: sp.Expr, below: sp.Expr) -> sp.Expr:
    return above * apply(sp.Pow, below, sp.S.NegativeOne)


def _log(apply: Apply, z: sp.Expr, base: sp.Expr | None = None) -> sp.Expr:
    return apply(sp.log, z) if base is None else _quotient(apply, apply(sp.log, z), apply(sp.log, base))


def _logistic(apply: Apply, z: sp.Expr) -> sp.Expr:
    return 1 / (1 + sp.exp(-z))


SHORTHANDS: dict[str, Callable[..., sp.Expr]] = {
    "sqrt": lambda apply, z: apply(sp.Pow, z, sp.S.Half),
    "cbrt": lambda apply, z: apply(sp.Pow, z, sp.Rational(1, 3)),
    "Pow": lambda apply, base, exponent: apply(sp.Pow, base, exponent),
    "Rational": _quotient,
    "log": _log,
    "log2": lambda apply, z: _log(apply, z, sp.Integer(2)),
    "log10": lambda apply, z: _log(apply, z, sp.Integer(10)),
    "log1p": lambda apply, z: _log(apply, 1 + z),
    "expm1": lambda apply, z: sp.exp(z) - 1,
    "expit": _logistic,
    "logistic": _logistic,
    "sigmoid": _logistic,
    "digamma": lambda apply, z: apply(sp.polygamma, sp.S.Zero, z),
    "trigamma": lambda apply, z: apply(sp.polygamma, sp.S.One, z),
}

CONSTANTS = {"pi": sp.pi, "oo": sp.oo, "inf": sp.oo, "EulerGamma": sp.EulerGamma}
CONSTANTS |= {"True": sp.true, "False": sp.false}


def may_be_abstract(name: str) -> bool:
    """Whether an unknown name reads as "any function", like f, g_1, psi or TPR, rather than as a particular one.

    Taking `pnorm` or `Exp` for any function would refute true claims about them.
    """
    stem = name.split("_")[0].rstrip("0123456789")
    if stem.lower() in greeks:
        return True
    known = {known.lower() for known in (*HEADS, *SHORTHANDS)}
    in_sympy = len(name) > 1 and isinstance(getattr(sp, name, None), sp.FunctionClass)
    return name.lower() not in known and not in_sympy and (len(stem) <= 2 or stem.isupper())
