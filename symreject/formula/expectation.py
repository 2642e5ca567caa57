"""Random variables of unspecified law, and their expectations."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from symreject.errors import InputError, brief
from symreject.formula.indexed import Always
from symreject.formula.trees import as_arguments


class Random(sp.Symbol):
    """A real random variable. It differs from the plain symbol of the same name."""

    def __new__(cls, name: str, **facts: bool) -> "Random":
        if not isinstance(name, str):
            raise InputError(f"a random variable is named by text, not {brief(name)}")
        return super().__new__(cls, name, **{"real": True, **facts})


class Moment(sp.Expr):
    """A number that depends on the joint law of the random variables in its arguments, and binds them."""

    is_real = True
    is_commutative = True
    is_number = False

    def __new__(cls, *args: Any) -> "Moment":
        return super().__new__(cls, *as_arguments(cls, args))

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return set(self._free_symbols)

    @cached_property
    def _free_symbols(self) -> set[sp.Basic]:
        return {symbol for symbol in super().free_symbols if not symbol.has(Random)}


class Expectation(Moment):
    """The expectation of its first argument. Further arguments are labels that say under which law."""


class Variance(Moment):
    """The variance of its argument."""

    def as_expectation(self) -> sp.Expr:
        return Expectation((self.args[0] - Expectation(self.args[0])) ** 2)


class Covariance(Moment):
    """The covariance of its two arguments."""

    def as_expectation(self) -> sp.Expr:
        return Expectation(sp.Mul(*(arg - Expectation(arg) for arg in self.args)))


class Independent(Boolean):
    """The assumption that the given random variables are mutually independent.

    An `IndexedBase` stands for all its entries.
    """


def random_variables(expr: sp.Basic) -> list[sp.Expr]:
    """The random symbols and entries that no moment binds."""
    if isinstance(expr, Random) or (isinstance(expr, sp.Indexed | sp.IndexedBase) and is_random_name(expr)):
        return [expr]
    if isinstance(expr, Moment | Independent | Always):
        return []
    return list(dict.fromkeys(variable for arg in expr.args for variable in random_variables(arg)))


def has_random(meanings: Iterable[Any]) -> bool:
    """Whether a random variable is among what some names stand for."""
    return any(isinstance(found, sp.Basic) and found.has(Random) for found in meanings)


def is_random_name(expr: sp.Basic) -> bool:
    """Whether a symbol, an indexed name or one of its entries is declared random."""
    return isinstance(name_of(expr), Random)


def name_of(variable: sp.Basic) -> sp.Basic:
    """The symbol itself, or the one that names the data."""
    base = variable.base if isinstance(variable, sp.Indexed) else variable
    return base.label if isinstance(base, sp.IndexedBase) else base
