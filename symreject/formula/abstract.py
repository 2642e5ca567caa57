"""Functions that are known only by name."""

from collections.abc import Mapping
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.symbol import Str

from symreject.formula.trees import as_arguments, substitute, transform


class Abstract(sp.Expr):
    """A partial derivative of a named smooth function at a point, so the chain rule needs no `Subs`.

    The kind says what is known of the function everywhere: "" (nothing), "positive", "nonnegative", "negative",
    "nonpositive", or "density" (nonnegative, with integral 1).
    """

    is_real = True
    is_commutative = True
    is_number = False

    def __new__(cls, name: Any, kind: Any, orders: Any, *arguments: Any) -> "Abstract":
        return super().__new__(cls, Str(str(name)), Str(str(kind)), sp.Tuple(*orders), *as_arguments(cls, arguments))

    @property
    def name(self) -> str:
        return self.args[0].name

    @property
    def kind(self) -> str:
        return self.args[1].name

    @property
    def orders(self) -> tuple[int, ...]:
        """How often it is differentiated in each argument."""
        return tuple(map(int, self.args[2]))

    @property
    def arguments(self) -> tuple[sp.Expr, ...]:
        return self.args[3:]

    def partial(self, position: int) -> "Abstract":
        """One more derivative in the argument at `position`, counted from 0."""
        orders = [order + (i == position) for i, order in enumerate(self.orders)]
        return self.func(self.name, self.kind, orders, *self.arguments)

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        return sp.Add(*(self.partial(i) * z.diff(symbol) for i, z in enumerate(self.arguments)))

    def _eval_subs(self, old: Any, new: Any) -> sp.Expr | None:
        if isinstance(old, sp.FunctionClass) and old.__name__ == self.name:
            return instantiate(self, {self.name: new})
        return None

    def _latex(self, printer: Any) -> str:
        orders = ",".join(map(str, self.orders))
        marks = "'" * self.orders[0] if orders in ("1", "2", "3") else f"^{{({orders})}}" * any(self.orders)
        arguments = ", ".join(map(printer._print, self.arguments))
        return rf"{printer._print(sp.Symbol(self.name))}{marks}\left({arguments}\right)"

    def _sympystr(self, printer: Any) -> str:
        marks = "'" * self.orders[0] if len(self.orders) == 1 else str(list(self.orders)) * any(self.orders)
        return f"{self.name}{marks}({', '.join(map(printer._print, self.arguments))})"


def abstract(name: str, *arguments: sp.Expr, kind: str = "") -> Abstract:
    """The function `name` at `arguments`."""
    return Abstract(name, kind, [0] * len(arguments), *arguments)


def as_abstract(node: sp.Basic) -> sp.Basic:
    """SymPy's undefined function as ours; any other node unchanged."""
    if not isinstance(node, AppliedUndef):
        return node
    signs = ("positive", "negative", "nonnegative", "nonpositive")
    return abstract(node.name, *node.args, kind=next((s for s in signs if getattr(node, f"is_{s}")), ""))


def instantiate(expr: sp.Basic, functions: Mapping[str, Any]) -> sp.Basic:
    """Put smooth functions, such as `sympy.Lambda`s, in the place of the named ones."""

    def concrete(node: sp.Basic) -> sp.Basic:
        call = as_abstract(node)
        if not (isinstance(call, Abstract) and call.name in functions):
            return node
        slots = [sp.Dummy(real=True) for _ in call.arguments]
        body = sp.diff(functions[call.name](*slots), *zip(slots, call.orders, strict=True))
        return substitute(body, dict(zip(slots, call.arguments, strict=True)))

    return transform(expr, concrete)
