"""Choosing by the class of a SymPy node."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

Choice = TypeVar("Choice")


def by_class(*rows: tuple[Any, Choice]) -> Callable[[type], Choice]:
    """A function from a class to the choice in the first row whose classes include it."""

    @lru_cache(maxsize=1024)
    def chosen(head: type) -> Choice:
        return next(choice for heads, choice in rows if issubclass(head, heads))

    return chosen
