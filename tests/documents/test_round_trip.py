"""What `latex` prints, `read_latex` reads back."""

import random

import pytest
import sympy as sp

from symreject import latex
from symreject.documents.reader import read_latex
from symreject.formula.special import Phi, PhiInv, phi

SYMBOLS = sp.symbols("x p q d E N mu sigma_1 thetahat xbar Delta c_FN", real=True)
POINT = {symbol: sp.Rational(n + 2, 17) for n, symbol in enumerate(SYMBOLS)}
UNARY = [sp.exp, sp.log, sp.sqrt, sp.Abs, sp.sin, sp.tanh, sp.atan, sp.erf, sp.gamma, sp.factorial, sp.floor, Phi, phi]
UNARY += [PhiInv, sp.digamma, sp.erfinv, lambda z: -z, lambda z: z**2, lambda z: 1 / z, lambda z: 1 - z]
BINARY = [sp.Add, sp.Mul, sp.Add, sp.Mul, sp.Mul, sp.Pow, sp.Max, sp.beta, sp.binomial, lambda a, b: a / b]


def formula(generator, depth):
    if depth == 0 or generator.random() < 0.1:
        return generator.choice([*SYMBOLS, sp.pi, sp.S(2), sp.S(3), sp.Rational(2, 3)])
    if generator.random() < 0.35:
        return generator.choice(UNARY)(formula(generator, depth - 1))
    return generator.choice(BINARY)(formula(generator, depth - 1), formula(generator, depth - 1))


def with_values(count):
    generator = random.Random(0)
    while count:
        try:
            expr = formula(generator, 3)
            value = complex(expr.evalf(30, subs=POINT))
        except (TypeError, ValueError, ArithmeticError, AttributeError):
            continue
        if value.imag == 0 and abs(value) < 1e100:
            count -= 1
            yield expr, value.real


def test_random_formulas_read_back_to_the_same_value():
    for expr, value in with_values(300):
        assert float(read_latex(latex(expr)).evalf(30, subs=POINT)) == pytest.approx(value), latex(expr)
