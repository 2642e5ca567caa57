"""The names that the reader makes up. No author can write them, so they are known by their spelling in any section."""

import sympy as sp

#: The sign that a plus-or-minus takes.
EITHER_SIGN = "±"
#: How the names start of O(...) and the like, and of the limits that an author leaves out.
ORDER_TERM, UNSTATED = "order term", "unstated"
#: How the names of random variables start that have mean 0, and those that have variance 1 as well.
CENTRED, STANDARDISED = "centred", "standardised"


def is_unstated(end: sp.Basic, role: str = "") -> bool:
    """Whether it stands for a limit of a sum or an integral that the author does not give."""
    return bool(end.is_Symbol and end.name.startswith(f"{UNSTATED}_{role}"))


def is_inexact(unknown: sp.Basic) -> bool:
    """Whether it need not have the same value on both sides."""
    return str(unknown).startswith((ORDER_TERM, EITHER_SIGN))
