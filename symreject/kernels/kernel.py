"""`compile`: a formula as a native function with the habits of a NumPy ufunc."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from symreject.errors import InputError, whole_number
from symreject.kernels import arrays
from symreject.kernels.ladder import first_loop
from symreject.kernels.request import Request, read_request

if TYPE_CHECKING:
    from symreject.kernels.accuracy import Accuracy

_NUMBERS = (float, int, bool, np.float64, np.float32, np.int64, np.int32)


def compile(formula: Any, arguments: Any, *, assume: Any = (), threads: int | None = None) -> Kernel:
    """A fast numeric function of `arguments` (symbols or names), in a form that keeps its digits in the tails.

    `formula` is text, a SymPy expression or a derivation; a list of them gives a tuple of results, which share
    their work. The result is NaN outside the formula's domain, the derivation's assumptions and `assume`.
    A value whose bound on rounding error is too large is computed again with more digits, or else is NaN.
    Large arrays are split over `threads` threads, by default as many as there are cores.

    >>> tail = compile("1 - Phi(x)", ["x"])
    >>> f"{tail(20):.12e}"
    '2.753624118606e-89'
    """
    if threads is not None:
        threads = whole_number(threads, "threads", 1, arrays.MOST_THREADS)
    return Kernel(read_request(formula, arguments, assume), threads)


class Kernel:
    """What `compile` returns. Call it with numbers or arrays, by position or by name; results are doubles."""

    def __init__(self, request: Request, threads: int | None = None, forms: bytes | None = None) -> None:
        self._request, self._threads = request, threads
        self._forms = forms or request.forms()
        self.arguments = tuple(symbol.name for symbol in request.symbols)
        # For each tuple of argument types that needs no conversion: its ufunc, and which arguments are arrays.
        self._direct: dict[tuple[type, ...], tuple[Any, tuple[int, ...]]] = {}
        self._packed = struct.Struct(f"{len(self.arguments)}d").pack
        self._loop([False] * len(self.arguments))

    def __call__(self, /, *args: Any, **named: Any) -> Any:
        """The values, broadcast over the arguments. `out=` takes an array, or a tuple of them, to fill."""
        direct = self._direct.get(tuple(map(type, args)))
        if direct and not named:
            loop, places = direct
            size = 1
            for place in places:
                size *= args[place].size
            try:
                if not (places or self._request.several):
                    return np.float64(loop.on_numbers(self._packed(*args)))
                if size < arrays.LEAST_FOR_THREADS:
                    return loop(*args)
            except (TypeError, ValueError, OverflowError, struct.error):
                pass  # The general way converts the arguments, or says what is wrong with them.
        return self._call(args, named)

    def _loop(self, varying: Sequence[bool]) -> np.ufunc:
        # A call on numbers alone uses the commonest loop, to save compiling another.
        varying = tuple(varying) if any(varying) else (True, *varying[1:])
        return first_loop(self._forms, self._request.formulas, self._request.symbols, varying)

    def _call(self, args: tuple[Any, ...], named: dict[str, Any]) -> Any:
        out = None if "out" in self.arguments else named.pop("out", None)
        values = [
            arrays.numeric(name, value) for name, value in zip(self.arguments, self._bound(args, named), strict=True)
        ]
        count = len(self._request.formulas)
        if any(map(arrays.is_lazy, values)):
            if out is not None:
                raise InputError("out= cannot be used with Dask collections, which are computed later")
            return arrays.lazily(self, values, count if self._request.several else None)
        loop = self._loop([math.prod(np.shape(value)) != 1 for value in values])
        if not named and args and (count > 1 or not self._request.several):
            self._remember(args, loop)
        results = arrays.run(loop, dict(zip(self.arguments, values, strict=True)) or {"": 0.0}, out, self._threads)
        return (results,) if self._request.several and count == 1 else results

    def _remember(self, args: tuple[Any, ...], loop: np.ufunc) -> None:
        """Later calls with the same types go straight to the loop, if they are plain numbers and arrays of several."""
        if all(x.size != 1 if type(x) is np.ndarray else type(x) in _NUMBERS for x in args):
            self._direct[tuple(map(type, args))] = loop, tuple(i for i, x in enumerate(args) if type(x) is np.ndarray)

    def _bound(self, args: tuple[Any, ...], named: dict[str, Any]) -> list[Any]:
        rest = self.arguments[len(args) :]
        if len(args) > len(self.arguments) or set(named) != set(rest):
            given = ", ".join([f"{len(args)} by position", *named])
            raise InputError(f"the kernel takes ({', '.join(self.arguments)}) but was given {given}")
        return [*args, *(named[name] for name in rest)]

    def gradient(self, *arguments: Any) -> Kernel:
        """A kernel for the derivatives in some arguments, or in all: a tuple, formula by formula."""
        return Kernel(self._request.gradient(arguments), self._threads)

    def accuracy(self, /, *args: Any, **named: Any) -> Accuracy:
        """The error against many-digit values: at the arguments given, or else on a sample that reaches the tails."""
        from symreject.kernels.accuracy import measured

        given = self._bound(args, named) if args or named else None
        return measured(self, self._request, given)

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self._request, self._threads, self._forms)

    def __dask_tokenize__(self) -> tuple[Any, ...]:
        return self._forms, self.arguments, self._request.several

    def __repr__(self) -> str:
        formulas = (
            text or str(formula) for text, formula in zip(self._request.texts, self._request.formulas, strict=True)
        )
        return f"<Kernel ({', '.join(self.arguments)}) -> {', '.join(formulas):.200}>"
