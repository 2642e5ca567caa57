"""The special functions that statisticians need and SymPy lacks. Their records are in `records.py`."""

from typing import Any

import sympy as sp

from symreject.formula.evalf import Enclosed
from symreject.formula.trees import as_arguments


class SpecialFunction(Enclosed, sp.Function):
    """A real function whose derivative and values all come from its record."""

    is_real = True

    def __new__(cls, *args: Any, **options: Any) -> sp.Expr:
        return super().__new__(cls, *as_arguments(cls, args), **options)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        from symreject.formula.records import RECORDS

        return RECORDS[type(self)].partial(self.args, argindex - 1)

    def _eval_rewrite(self, rule: Any, args: tuple[sp.Expr, ...], **hints: Any) -> sp.Expr | None:
        from symreject.formula.records import RECORDS

        plain = RECORDS[type(self)].in_sympy
        return plain(*args).rewrite(rule) if plain else None

    def _pythoncode(self, printer: Any) -> str:
        from symreject.formula.records import RECORDS

        function = RECORDS[type(self)].scipy
        # SciPy's Lambert function is complex, which its other functions refuse.
        arguments = ", ".join(
            f"({printer._print(a)}).real" if a.has(sp.LambertW) else printer._print(a) for a in self.args
        )
        return f"{printer._module_format('scipy.special.' + function)}({arguments})"

    _numpycode = _pythoncode

    def _mpmathcode(self, printer: Any) -> str:
        from symreject.formula.values import call_in_lambdify

        return call_in_lambdify(self, printer)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        from symreject.formula.records import RECORDS

        call = rf"{RECORDS[type(self)].latex}\left({', '.join(map(printer._print, self.args))}\right)"
        return f"{call}^{{{exp}}}" if exp else call


class Phi(SpecialFunction):
    """The standard normal distribution function."""

    @classmethod
    def eval(cls, z: sp.Expr) -> sp.Expr | None:
        return {-sp.oo: sp.S.Zero, sp.S.Zero: sp.S.Half, sp.oo: sp.S.One}.get(z)


class phi(SpecialFunction):
    """The standard normal density."""

    @classmethod
    def eval(cls, z: sp.Expr) -> sp.Expr | None:
        return sp.S.Zero if z in (sp.oo, -sp.oo) else None

    def _pythoncode(self, printer: Any) -> str:
        return f"({printer._print(self.rewrite(sp.exp))})"

    _numpycode = _pythoncode


class PhiInv(SpecialFunction):
    """The standard normal quantile function."""

    @classmethod
    def eval(cls, p: sp.Expr) -> sp.Expr | None:
        return {sp.S.Zero: -sp.oo, sp.S.Half: sp.S.Zero, sp.S.One: sp.oo}.get(p)


class logit(SpecialFunction):
    """The log-odds, log(p/(1 - p))."""

    @classmethod
    def eval(cls, p: sp.Expr) -> sp.Expr | None:
        return {sp.S.Zero: -sp.oo, sp.S.Half: sp.S.Zero, sp.S.One: sp.oo}.get(p)


class GammaP(SpecialFunction):
    """`GammaP(a, x)`: the distribution function of the gamma law of shape a and rate 1, for x >= 0."""

    @classmethod
    def eval(cls, a: sp.Expr, x: sp.Expr) -> sp.Expr | None:
        return {sp.S.Zero: sp.S.Zero, sp.oo: sp.S.One}.get(x)


class GammaQ(SpecialFunction):
    """`GammaQ(a, x)`: 1 - GammaP(a, x), which keeps its digits in the upper tail."""

    @classmethod
    def eval(cls, a: sp.Expr, x: sp.Expr) -> sp.Expr | None:
        return {sp.S.Zero: sp.S.One, sp.oo: sp.S.Zero}.get(x)


class BetaI(SpecialFunction):
    """`BetaI(a, b, x)`: the distribution function of the beta law, for 0 <= x <= 1."""

    @classmethod
    def eval(cls, a: sp.Expr, b: sp.Expr, x: sp.Expr) -> sp.Expr | None:
        return x if x in (sp.S.Zero, sp.S.One) else None
