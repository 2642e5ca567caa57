"""Indicators, definite integrals and implicit roots, as SymPy expressions."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from symreject.errors import InputError, brief
from symreject.formula.abstract import Abstract
from symreject.formula.evalf import Enclosed
from symreject.formula.expectation import Moment
from symreject.formula.trees import Scope, as_arguments, entering, substitute


class Indicator(sp.Expr):
    """1 where the statement holds and 0 elsewhere. Its derivative, which exists off the jump, is 0."""

    is_commutative = True
    is_integer = True
    is_nonnegative = True
    is_number = False

    def __new__(cls, statement: Any) -> sp.Expr:
        (statement,) = as_arguments(cls, [statement])
        if statement is sp.true or statement is sp.false:
            return sp.Integer(bool(statement))
        if not isinstance(statement, Boolean) or isinstance(statement, sp.Symbol):
            raise InputError(f"Indicator needs a statement such as x > 0, not {statement}")
        return super().__new__(cls, statement)

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        return sp.S.Zero

    def _eval_power(self, exponent: sp.Expr) -> sp.Expr | None:
        return self if exponent.is_positive else None

    def _eval_rewrite_as_Piecewise(self, *args: sp.Basic, **hints: Any) -> sp.Expr:
        return sp.Piecewise((1, self.args[0]), (0, True), evaluate=False)

    def _pythoncode(self, printer: Any) -> str:
        return f"(1.0*({printer._print(self.args[0])}))"

    _mpmathcode = _numpycode = _jaxcode = _pythoncode


class Binder(Enclosed, sp.Expr):
    """A real number defined with bound variables. Its arguments are (inside, variable or variables, *outside).

    A subclass gets substitution without capture, `sympy.N` and `sympy.lambdify` from `enclose`.
    """

    is_real = True
    is_commutative = True

    # The condition (kind, text) that a verdict lists when the node is abstract, so that it has a value.
    existence: tuple[str, str] | None = ("uniqueness", "the defining equations have one solution")
    # Whether it has a value wherever its parts have, as a probability does.
    always_defined = False

    def _eval_is_extended_positive(self) -> None:
        """SymPy would take the sign from an estimate of the value, and slowly."""

    _eval_is_extended_negative = _eval_is_extended_positive

    def enclose(self, evaluator: Any) -> Any:
        """A ball around the value, at the point of a `balls.Evaluator`."""
        raise NotImplementedError

    @property
    def scope(self) -> Scope:
        inside, bound, *outside = self.args
        if isinstance(bound, sp.Tuple):
            return Scope(tuple(bound), inside, tuple(outside), lambda v, b, o: self.func(b, sp.Tuple(*v), *o))
        return Scope((bound,), inside, tuple(outside), lambda v, b, o: self.func(b, *v, *o))

    @property
    def bound_symbols(self) -> list[sp.Symbol]:
        return list(self.scope.variables)

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return set(self._free_symbols)

    @cached_property
    def _free_symbols(self) -> set[sp.Basic]:
        variables, inside, outside, _ = self.scope
        inner = {symbol for symbol in inside.free_symbols if not symbol.has(*variables)}
        return inner.union(*(part.free_symbols for part in outside))

    @property
    def is_number(self) -> bool:
        return not self.free_symbols and not self.has(Abstract, AppliedUndef, Moment)

    def _rebuilt(self, mapping: Mapping, apply: Callable[[sp.Basic, Mapping], sp.Basic]) -> sp.Expr:
        scope = self.scope
        inner = entering(scope, mapping)
        renamed = {v: inner.pop(v) for v in scope.variables if v in inner}
        variables = tuple(renamed.get(v, v) for v in scope.variables)
        inside = apply(substitute(scope.inside, renamed), inner)
        return scope.build(variables, inside, tuple(apply(part, mapping) for part in scope.outside))

    def _eval_subs(self, old: Any, new: Any) -> sp.Expr:
        return self._rebuilt({old: new}, lambda part, mapping: part.subs(mapping))

    def _xreplace(self, rule: Mapping) -> tuple[sp.Expr, bool]:
        if self in rule:
            return rule[self], True
        if not isinstance(rule, Mapping):
            # SymPy's `Transform`, with which `floor` looks for floats.
            return self, False
        changed = self._rebuilt(rule, lambda part, mapping: part.xreplace(mapping))
        return (self, False) if changed == self else (changed, True)

    def _pythoncode(self, printer: Any) -> str:
        from symreject.formula.values import call_in_lambdify

        return call_in_lambdify(self, printer)

    _mpmathcode = _numpycode = _pythoncode


class OverInterval(Binder):
    """A binder of one variable that runs between two ends, which may be infinite."""

    def __new__(cls, body: Any, variable: sp.Symbol, lower: Any = -sp.oo, upper: Any = sp.oo) -> sp.Expr:
        body, variable, lower, upper = as_arguments(cls, (body, variable, lower, upper))
        if not variable.is_Symbol:
            raise InputError(f"the second argument of {cls.__name__} is its variable, not {brief(variable)}")
        return super().__new__(cls, body, variable, lower, upper)

    body = property(lambda self: self.args[0])
    variable = property(lambda self: self.args[1])
    lower = property(lambda self: self.args[2])
    upper = property(lambda self: self.args[3])

    def at(self, point: sp.Expr) -> sp.Expr:
        """The body with the variable at `point`."""
        return substitute(self.body, {self.variable: point})

    def _apart_from(self, symbol: sp.Symbol) -> "OverInterval":
        if symbol != self.variable:
            return self
        fresh = sp.Dummy(symbol.name, real=True)
        return self.func(self.at(fresh), fresh, self.lower, self.upper)

    def _sympystr(self, printer: Any) -> str:
        return f"{type(self).__name__}({printer._print(self.body)}, {printer._print(self.args[1:])})"


class Integral(OverInterval):
    """`Integral(body, variable, lower, upper)`. Unlike SymPy's, it never evaluates itself symbolically."""

    def __new__(cls, body: Any, variable: sp.Symbol, lower: Any = -sp.oo, upper: Any = sp.oo) -> sp.Expr:
        return sp.S.Zero if body == 0 or lower == upper else super().__new__(cls, body, variable, lower, upper)

    # SymPy's printers go by the name of the class, and would take this for their own.
    _latex = _pretty = lambda self, printer: printer._print(sp.Integral(self.body, self.args[1:]))

    def enclose(self, evaluator: Any) -> Any:
        from symreject.formula.quadrature import enclose_integral

        return enclose_integral(self, evaluator)

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr | None:
        from symreject.formula.pieces import moves_a_jump, split_integral

        if moves_a_jump(self.body, self.variable, symbol):
            split = split_integral(self)
            return None if split is None else split.diff(symbol)
        own = self._apart_from(symbol)
        ends = [(sign * end.diff(symbol), end) for sign, end in ((1, own.upper), (-1, own.lower))]
        moved = sp.Add(*(speed * own.at(end) for speed, end in ends if speed != 0))
        return moved + Integral(own.body.diff(symbol), *own.args[1:])


class Root(OverInterval):
    """`Root(body, variable, lower, upper)`: the one point strictly between the ends where `body` changes sign.

    It is undefined if the body changes sign nowhere, or more than once.
    """

    def enclose(self, evaluator: Any) -> Any:
        from symreject.formula.roots import enclose_root

        return enclose_root(self, evaluator)

    def _eval_subs(self, old: Any, new: Any) -> sp.Expr:
        from symreject.formula.roots import on_its_jump

        return on_its_jump(super()._eval_subs(old, new))

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        own = self._apart_from(symbol)
        return substitute(-own.body.diff(symbol) / own.body.diff(own.variable), {own.variable: self})
