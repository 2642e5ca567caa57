"""Laws that are known only by the name of their density."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from symreject.errors import InputError, brief
from symreject.formula.abstract import abstract
from symreject.formula.reading import read
from symreject.laws.law import Law


@dataclass(frozen=True, init=False)
class AbstractLaw(Law):
    """Any law with a density, called `name`, in `dim` dimensions. `dim` may be a symbol, for any dimension.

    Whatever the dimension, the density takes one argument, which stands for the whole point.
    """

    name: str
    dim: Any

    def __init__(self, name: str, dim: Any = 1) -> None:
        if not (isinstance(name, str) and name.isidentifier()):
            raise InputError(f"an abstract law is named like a function, as 'f_1' is; got {brief(name)}")
        size = read(dim).expr
        if not (size.is_Symbol or (size.is_Integer and size > 0)):
            raise InputError(f"dim must be a positive whole number or a symbol, not {brief(dim)}")
        vars(self).update(name=name, dim=size)

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set()

    def density(self, x: Any) -> sp.Expr:
        return abstract(self.name, self._number(x), kind="density")
