"""What every law can do."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, NamedTuple, Self

import sympy as sp

from symreject.errors import InputError, brief, whole_number
from symreject.formula.nodes import Indicator, Integral, Root
from symreject.formula.pieces import Proves, known_to_sympy
from symreject.formula.reading import read
from symreject.formula.trees import all_of, build, relation, substitute
from symreject.laws.numbers import truth

_HIGHEST_MOMENT, _MOST_DRAWS = 1000, 10**9


class Piece(NamedTuple):
    """A smooth function that counts between two ends. A density is the sum of its pieces."""

    value: sp.Expr
    lower: sp.Expr
    upper: sp.Expr


class Law:
    """The law of an observation. Subclasses are frozen dataclasses of SymPy values and other laws.

    Every method is right for all real arguments, infinite ones included. Those that take `proves` use it
    to drop the cases that cannot occur, such as a point outside the support.
    """

    dim: Any = 1
    discrete = False

    @property
    def assumptions(self) -> tuple[sp.Basic, ...]:
        """What makes the parameters valid."""
        return ()

    @property
    def support(self) -> tuple[sp.Expr, sp.Expr]:
        """The least and the greatest possible value, or the bounds that they approach."""
        return -sp.oo, sp.oo

    def density(self, x: Any) -> sp.Expr:
        """The density or mass function at a point of the support. `pdf` is right outside it too."""
        raise NotImplementedError

    def pdf(self, x: Any, proves: Proves = known_to_sympy) -> sp.Expr:
        """The density at any point. For a discrete law, the mass at any whole number."""
        x = self._number(x) if self.dim == 1 else x
        inside = all_of(*(settled(side, proves) for side in within(x, *self.support, closed=self.discrete)))
        if inside is sp.true or inside is sp.false:
            return self.density(x) if inside else sp.S.Zero
        return build(sp.Piecewise, (self.density(x), inside), (sp.S.Zero, sp.true))

    def inside(self, x: sp.Expr) -> Proves:
        """A `proves` for a point that is known to lie strictly between the ends of the support."""
        lower, upper = self.support
        sides = ((">", lower), (">=", lower), ("<", upper), ("<=", upper))
        return {relation(x, sign, end) for sign, end in sides}.__contains__

    @property
    def components(self) -> list[tuple[sp.Expr, "Law"]]:
        """The law as weights and laws, none of which is a mixture."""
        return [(sp.S.One, self)]

    def pieces(self, x: sp.Symbol) -> tuple[Piece, ...]:
        """The density as a sum of smooth pieces."""
        return (Piece(self.density(x), *self.support),)

    def cdf(self, x: Any, proves: Proves = known_to_sympy) -> sp.Expr:
        """P(X <= x)."""
        return self._clipped(self._cdf, self._number(x), sp.S.Zero, sp.S.One, proves)

    def sf(self, x: Any, proves: Proves = known_to_sympy) -> sp.Expr:
        """P(X > x), in a form that keeps its digits in the upper tail."""
        return self._clipped(self._sf, self._number(x), sp.S.One, sp.S.Zero, proves)

    def probability(self, lower: Any, upper: Any, proves: Proves = known_to_sympy) -> sp.Expr:
        """P(lower < X <= upper) for lower <= upper, from the tail in which no digits cancel."""
        return self._probability(*self._ends(lower, upper), proves)

    def _probability(self, lower: sp.Expr, upper: sp.Expr, proves: Proves) -> sp.Expr:
        below, above = self.cdf(lower, proves), self.sf(upper, proves)
        if below != 0 and (above == 0 or truth(relation(below, ">", sp.S.Half))):
            return self.sf(lower, proves) - above
        return self.cdf(upper, proves) - below

    def partial_moment(
        self, order: int, lower: Any = -sp.oo, upper: Any = sp.oo, proves: Proves = known_to_sympy
    ) -> sp.Expr:
        """E[X**order; lower < X <= upper] for lower <= upper, in closed form where there is one."""
        if whole_number(order, "the order of a moment", 0, _HIGHEST_MOMENT) == 0:
            return self.probability(lower, upper, proves)
        return self._partial_moment(int(order), *self._ends(lower, upper), proves)

    def _partial_moment(self, order: int, lower: sp.Expr, upper: sp.Expr, proves: Proves) -> sp.Expr:
        y = sp.Dummy("y", real=True)
        start, end = self.support
        ends = (self._clipped(lambda z: z, z, start, end, proves) for z in (lower, upper))
        return Integral(y**order * self.density(y), y, *ends)

    def quantile(self, p: Any) -> sp.Expr:
        """The least x with P(X <= x) >= p, for 0 < p < 1."""
        level = self._number(p)
        if not level.free_symbols and not truth(all_of(relation(level, ">"), relation(level, "<", 1))):
            raise InputError(f"a quantile needs a probability strictly between 0 and 1, not {brief(p)}")
        return self._quantile(level)

    def _quantile(self, p: sp.Expr) -> sp.Expr:
        if self.discrete:
            k = sp.Dummy("k", integer=True)
            start, end = self.support
            return start + sp.Sum(Indicator(relation(self._cdf(k), "<", p)), (k, start, end))
        y = sp.Dummy("y", real=True)
        return Root(self._cdf(y) - p, y, *self.support)

    def sample(self, rng: Any, size: int) -> Any:
        """`size` independent draws, as a NumPy array with one row for each. The parameters must be numbers."""
        if not hasattr(rng, "standard_normal"):
            raise InputError(f"rng is a generator such as numpy.random.default_rng(0), not {brief(rng)}")
        if self.free_symbols:
            names = ", ".join(sorted(map(str, self.free_symbols)))
            raise InputError(f"to draw from {self}, give values to {names}")
        return self._sample(rng, whole_number(size, "size", 0, _MOST_DRAWS))

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        """The symbolic parameters."""
        values: list[sp.Basic] = []
        self.mapped(values.append)
        return {symbol for value in values for symbol in value.free_symbols}

    def subs(self, values: Mapping[Any, Any]) -> Self:
        """The law with values or formulas in the place of parameters."""
        if not isinstance(values, Mapping):
            raise InputError(f"subs takes a dictionary from parameters to values, not {brief(values)}")
        exact = {self._number(old): self._number(new) for old, new in values.items()}
        return self.mapped(lambda value: substitute(value, exact))

    def mapped(self, change: Callable[[Any], Any]) -> Self:
        """The law with `change` applied to each SymPy value that defines it."""

        def visit(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(visit, value))
            if isinstance(value, Law):
                return value.mapped(change)
            return change(value) if isinstance(value, sp.Basic) else value

        copy = object.__new__(type(self))
        defining: Any = self
        vars(copy).update({field.name: visit(getattr(self, field.name)) for field in fields(defining)})
        return copy

    def _number(self, source: Any) -> sp.Expr:
        """A caller's argument. Names in text mean this law's parameters."""
        value = source if isinstance(source, sp.Basic) else read(source, self.free_symbols).expr
        if not isinstance(value, sp.Expr) or value.is_Matrix or value in (sp.nan, sp.zoo, sp.I):
            raise InputError(f"a law takes a real number or a formula, not {brief(source)}")
        return value

    def _ends(self, lower: Any, upper: Any) -> tuple[sp.Expr, sp.Expr]:
        low, high = self._number(lower), self._number(upper)
        if low.is_Number and high.is_Number and low > high:
            raise InputError(f"the lower end {low} is above the upper end {high}")
        return low, high

    def _cdf(self, x: sp.Expr) -> sp.Expr:
        """`cdf` inside the support."""
        y = sp.Dummy("y", real=True)
        return Integral(self.density(y), y, self.support[0], x)

    def _sf(self, x: sp.Expr) -> sp.Expr:
        """`sf` inside the support."""
        y = sp.Dummy("y", real=True)
        return Integral(self.density(y), y, x, self.support[1])

    def _sample(self, rng: Any, size: int) -> Any:
        raise InputError(f"{self} cannot be sampled")

    def _clipped(
        self, inside: Callable[[sp.Expr], sp.Expr], x: sp.Expr, before: sp.Expr, after: sp.Expr, proves: Proves
    ) -> sp.Expr:
        """`inside(x)` on the support, and the given values on either side of it."""
        if x in (-sp.oo, sp.oo):
            return before if x == -sp.oo else after
        lower, upper = self.support
        sides = [(before, "<" if self.discrete else "<=", lower), (after, ">=", upper)]
        cases = [(v, settled(relation(x, sign, end), proves)) for v, sign, end in sides if not end.is_infinite]
        for value, condition in cases:
            if condition is sp.true:
                return value
        whole = x if not self.discrete or is_whole(x) else build(sp.floor, x)
        return build(sp.Piecewise, *cases, (inside(whole), sp.true))


def within(x: sp.Expr, lower: sp.Expr, upper: sp.Expr, *, closed: bool = False) -> list[sp.Basic]:
    """The comparisons that put x between two ends. An infinite end needs none."""
    return [relation(x, sign + "=" * closed, end) for sign, end in ((">", lower), ("<", upper)) if not end.is_infinite]


def is_whole(value: sp.Expr) -> bool:
    """Whether its form makes it a whole number."""
    if isinstance(value, sp.Add | sp.Max | sp.Min):
        return all(map(is_whole, value.args))
    return bool(value.is_integer) or isinstance(value, sp.floor | sp.ceiling)


def settled(comparison: sp.Basic, proves: Proves) -> sp.Basic:
    """`true` or `false` if the comparison is known to hold or to fail, and otherwise the comparison."""
    known = truth(comparison)
    if known is not None:
        return sp.S(known)
    return sp.true if proves(comparison) else sp.false if proves(comparison.negated) else comparison


def open_conditions(owner: Any, conditions: list[sp.Basic]) -> tuple[sp.Basic, ...]:
    """Those conditions on the parameters of `owner` that are not plainly true. A false one is an error."""
    known = {condition: settled(condition, known_to_sympy) for condition in conditions}
    if sp.false in known.values():
        raise InputError(f"the parameters of {owner} are outside their valid range")
    return tuple(condition for condition, value in known.items() if value is not sp.true)
