"""The terms of a statistical functional: observations from an unspecified law F, its densities and its priors."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import sympy as sp

from symreject.errors import InputError, brief
from symreject.formula.abstract import Abstract
from symreject.formula.expectation import Moment, Random
from symreject.formula.trees import map_children

_NAME = re.compile(r"X(?:_(\d+))?('*)(?:\^\((\d+)\))?(°?)")


class Draw(NamedTuple):
    """One draw from F. Different draws are independent."""

    # 0 for the pooled law.
    group: int = 0
    # A clean draw comes from the model even when F is contaminated, as test data do.
    clean: bool = False
    copy: int = 0

    def observation(self, coordinate: int = 0) -> "Observation":
        """The scalar observation (coordinate 0), or a coordinate of a vector counted from 1."""
        index, group = f"_{coordinate}" * bool(coordinate), f"^({self.group})" * bool(self.group)
        return Observation("X" + index + "'" * self.copy + group + "°" * self.clean)


def counting_number(value: Any, role: str) -> int:
    """A whole number from 1 up, or an error that names its role."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < 1:
        raise InputError(f"{role} is a whole number counted from 1, not {brief(value)}")
    return int(value)


class Observation(Random):
    """An observation from F. `X[1]` is its first coordinate, and `X.draw(2)` an independent second draw."""

    # Indexing must not make it look like a sequence.
    __iter__ = None
    _iterable = False

    @property
    def _fields(self) -> tuple[str, ...]:
        found = _NAME.fullmatch(self.name)
        if found is None:
            raise InputError(f"{self.name} is not the name of an observation")
        return found.groups("0")

    @property
    def coordinate(self) -> int:
        return int(self._fields[0])

    @property
    def source(self) -> Draw:
        _, primes, group, clean = self._fields
        return Draw(int(group), bool(clean), len(primes))

    def __getitem__(self, coordinate: int) -> "Observation":
        if self.coordinate:
            raise InputError(f"{self} is already one coordinate")
        return self.source.observation(counting_number(coordinate, "a coordinate of X"))

    def draw(self, number: int = 1, *, group: int | None = None) -> "Observation":
        """The draw with this number, from one group if given. Other numbers or groups are independent of it."""
        within = self.source.group if group is None else counting_number(group, "a group")
        source = Draw(within, self.source.clean, counting_number(number, "the number of a draw") - 1)
        return source.observation(self.coordinate)

    def _latex(self, printer: Any) -> str:
        group, clean, copy = self.source
        marks = r"\prime" * copy + f"({group})" * bool(group) + r"\circ" * clean
        return "X" + f"_{{{self.coordinate}}}" * bool(self.coordinate) + f"^{{{marks}}}" * bool(marks)


class DensityAt(Abstract):
    """A derivative of the density of an observation at a point, given any other coordinates of its draw."""

    @classmethod
    def of(cls, observation: Observation, point: sp.Expr, *given: Observation, order: int = 0) -> "DensityAt":
        source = observation.source._replace(copy=0)
        if observation.coordinate:
            others = ",".join(f"X_{other.coordinate}" for other in given)
            name = f"f_{source.observation(observation.coordinate)}" + f"|{others}" * bool(given)
        else:
            name = "f" + f"_{source.group}" * bool(source.group) + "°" * source.clean
        return cls(name, "nonnegative" if given else "density", [order, *(0 for _ in given)], point, *given)

    @property
    def observation(self) -> Observation:
        """What it is the density of."""
        if not self.name.startswith("f_X"):
            return Draw(int(self.name.strip("f_°") or 0), "°" in self.name).observation()
        first = Observation(self.name[2:].split("|")[0])
        return self.given[0].source.observation(first.coordinate) if self.given else first

    def at(self, point: sp.Expr) -> "DensityAt":
        """The same function at another point."""
        return self.func(*self.args[:3], point, *self.given)

    point = property(lambda self: self.arguments[0])
    given = property(lambda self: self.arguments[1:])
    order = property(lambda self: self.orders[0])


class Prior(Moment):
    """`Prior(group, clean)`: the probability of a group."""

    is_positive = True
    group = property(lambda self: int(self.args[0]))
    clean = property(lambda self: bool(self.args[1]))

    def _sympystr(self, printer: Any) -> str:
        return f"pi_{self.group}" + "°" * self.clean

    def _latex(self, printer: Any) -> str:
        return rf"\pi_{{{self.group}}}" + r"^{\circ}" * self.clean


def observations_in(expr: sp.Basic) -> list[Observation]:
    """Those that no expectation binds, in a fixed order."""
    return list(_observations_in(expr))


@lru_cache(maxsize=16384)
def _observations_in(expr: sp.Basic) -> list[Observation]:
    found, seen, waiting = set(), set(), [expr]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Observation):
            found.add(node)
        elif not isinstance(node, Moment) and node not in seen:
            seen.add(node)
            waiting += node.args
    return sorted(found, key=lambda observation: (observation.source, observation.coordinate))


def draws_in(expr: sp.Basic) -> list[Draw]:
    """The draws of `observations_in`."""
    return list(dict.fromkeys(observation.source for observation in observations_in(expr)))


def redrawn(expr: sp.Basic, draws: Mapping[Draw, Draw]) -> sp.Basic:
    """The same function of other draws. Expectations within are left alone."""
    if isinstance(expr, Observation):
        return draws.get(expr.source, expr.source).observation(expr.coordinate)
    if isinstance(expr, Moment):
        return expr
    if isinstance(expr, DensityAt) and expr.given:
        observation, *rest = (redrawn(part, draws) for part in (expr.observation, *expr.arguments))
        return DensityAt.of(observation, *rest, order=expr.order)
    return map_children(expr, lambda child: redrawn(child, draws))


def renumbered(expr: sp.Basic) -> sp.Basic:
    """With the draws of each law numbered from the first, which leaves the expectation as it is."""
    draws = draws_in(expr)
    earlier = [sum(other[:2] == draw[:2] for other in draws[:i]) for i, draw in enumerate(draws)]
    changes = {draw: draw._replace(copy=n) for draw, n in zip(draws, earlier, strict=True) if draw.copy != n}
    return redrawn(expr, changes) if changes else expr
