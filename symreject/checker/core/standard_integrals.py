"""Definite integrals that are taken on trust. The tests check each against quadrature."""

from collections.abc import Iterable
from typing import NamedTuple

import sympy as sp

from symreject.checker.core.rule import Unproved
from symreject.formula.special import Phi, phi
from symreject.formula.trees import relation, substitute

U = sp.Dummy("u", real=True)
_a, _b, _c, _k = PARAMETERS = sp.symbols("a b c k", real=True, cls=sp.Dummy)
_exp, _gamma, _oo, _pi, _sqrt = sp.exp, sp.gamma, sp.oo, sp.pi, sp.sqrt


class Entry(NamedTuple):
    """The integral of `body` from `low` to `high` is `value`, if all of `positive` are positive."""

    body: sp.Expr
    low: sp.Expr
    high: sp.Expr
    positive: tuple[sp.Expr, ...]
    value: sp.Expr
    # In this many of the first parameters, it may be differentiated under the integral sign.
    smooth: int = 0


TABLE = {
    "gamma": Entry(
        U ** (_a - 1) * _exp(-_b * U**_c), 0, _oo, (_b, _a * _c), _gamma(_a / _c) * _b ** (-_a / _c) / sp.Abs(_c), 1
    ),
    "beta": Entry(U ** (_a - 1) * (1 - U) ** (_b - 1), 0, 1, (_a, _b), _gamma(_a) * _gamma(_b) / _gamma(_a + _b), 2),
    "beta prime": Entry(
        U ** (_a - 1) * (_c + U**_k) ** -_b,
        0,
        _oo,
        (_c, _k, _a, _b * _k - _a),
        _c ** (_a / _k - _b) * _gamma(_a / _k) * _gamma(_b - _a / _k) / (_k * _gamma(_b)),
        2,
    ),
    "inverse Gaussian": Entry(
        _exp(-_a * U - _b / U) / _sqrt(U), 0, _oo, (_a, _b), _sqrt(_pi / _a) * _exp(-2 * _sqrt(_a) * _sqrt(_b)), 2
    ),
    "zeta": Entry(U ** (_a - 1) / (_exp(_b * U) - 1), 0, _oo, (_a - 1, _b), _gamma(_a) * sp.zeta(_a) * _b**-_a),
    "eta": Entry(
        U ** (_a - 1) / (_exp(_b * U) + 1),
        0,
        _oo,
        (_a - 1, _b),
        (1 - 2 ** (1 - _a)) * _gamma(_a) * sp.zeta(_a) / _b**_a,
    ),
    "probit": Entry(phi(U) * Phi(_a * U + _b), -_oo, _oo, (), Phi(_b / _sqrt(1 + _a**2))),
    "wedge": Entry(phi(U) * Phi(_a * U), 0, _oo, (), sp.Rational(1, 4) + sp.atan(_a) / (2 * _pi)),
    "orthant": Entry(
        phi(U) * Phi(_a * U) * Phi(_b * U),
        -_oo,
        _oo,
        (),
        sp.Rational(1, 4) + sp.atan(_a * _b / _sqrt(1 + _a**2 + _b**2)) / (2 * _pi),
    ),
    "Dirichlet": Entry(sp.sin(_a * U) / U, 0, _oo, (_a,), _pi / 2),
    "half a normal wave": Entry(
        _exp(-_b * U**2) * sp.cos(_a * U), 0, _oo, (_b,), _sqrt(_pi / _b) * _exp(-(_a**2) / (4 * _b)) / 2
    ),
    "normal wave": Entry(phi(U) * sp.cos(_a * U + _b), -_oo, _oo, (), _exp(-(_a**2) / 2) * sp.cos(_b)),
    "Cauchy wave": Entry(
        sp.cos(_a * U + _b) / (_c + U**2), -_oo, _oo, (_a, _c), _pi * _exp(-_a * _sqrt(_c)) * sp.cos(_b) / _sqrt(_c)
    ),
}


def standard(name: str, x: sp.Symbol, parameters: Iterable[sp.Expr], orders: tuple[int, ...]) -> tuple:
    """The integrand in x, the ends, the needs and the value of an entry."""
    body, low, high, positive, value, smooth = TABLE[name]
    for parameter, order in zip(PARAMETERS[:smooth], orders, strict=False):
        body, value = body.diff((parameter, order)), value.diff((parameter, order))
    at = dict(zip(PARAMETERS, parameters, strict=False))
    if value.free_symbols - at.keys():
        raise Unproved("a parameter of the table is missing")
    needs = [relation(substitute(z, at), ">") for z in positive]
    return substitute(body, {**at, U: x}), sp.S(low), sp.S(high), needs, substitute(value, at)
