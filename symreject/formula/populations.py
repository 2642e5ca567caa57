"""Laws as terms of a formula, and the value of a functional at one."""

from typing import Any, Self

import sympy as sp

from symreject.formula.nodes import Binder, OverInterval


class Variate(sp.Basic):
    """`Variate(Lambda(y, density), lower, upper, discrete)`: a scalar law. A discrete one is on whole numbers."""

    density = property(lambda self: self.args[0])
    lower = property(lambda self: self.args[1])
    upper = property(lambda self: self.args[2])
    is_discrete = property(lambda self: bool(self.args[3]))


class Component(sp.Basic):
    """`Component(weight, group, Lambda(variables, coordinates), *variates)`: one part of a mixture.

    The observation is a function of independent variates; with none it is a point. Group 0 means no label.
    """

    weight = property(lambda self: self.args[0])
    group = property(lambda self: int(self.args[1]))
    coordinates = property(lambda self: self.args[2])
    variates = property(lambda self: self.args[3:])

    def scaled(self, factor: sp.Expr) -> "Component":
        return Component(self.weight * factor, *self.args[1:])


class Population(sp.Basic):
    """The joint law of an observation and its group, as a mixture of components. With none, any law F."""

    def prior(self, group: int) -> sp.Expr:
        return sp.Add(*(part.weight for part in self.args if part.group == group))

    def _sympystr(self, printer: Any) -> str:
        return "F"

    _latex = _sympystr


class Contaminated(sp.Basic):
    """`Contaminated(law, epsilon, point, shares, within)`: (1 - ε)·law + ε·(the point mass at the point).

    `shares` has a pair (group, probability) for each group that the point may belong to. If `within` is true, the
    law of that one group is contaminated instead, and the priors stay.
    """

    law = property(lambda self: self.args[0])
    epsilon = property(lambda self: self.args[1])
    point = property(lambda self: tuple(self.args[2]))
    shares = property(lambda self: {int(group): share for group, share in self.args[3]})
    within = property(lambda self: bool(self.args[4]))

    def as_population(self) -> Population:
        """The same law, as a mixture."""
        kept = [p if self.within and p.group not in self.shares else p.scaled(1 - self.epsilon) for p in self.law.args]
        shares = {group: self.law.prior(group) for group in self.shares} if self.within else self.shares
        point = sp.Lambda((), self.args[2])
        added = (Component(self.epsilon * share, sp.S(group), point) for group, share in (shares or {0: 1}).items())
        return Population(*kept, *added)

    def _sympystr(self, printer: Any) -> str:
        return f"(1 - {printer._print(self.epsilon)})*F + {printer._print(self.epsilon)}*Delta({self._point(printer)})"

    def _latex(self, printer: Any) -> str:
        epsilon, index = printer._print(self.epsilon), f"_{{{next(iter(self.shares))}}}" if self.within else ""
        return rf"(1 - {epsilon}) F{index} + {epsilon} \Delta_{{{self._point(printer)}}}"

    def _point(self, printer: Any) -> str:
        return ", ".join(map(printer._print, self.point))


class Total(OverInterval):
    """A sum over whole numbers. Unlike SymPy's, it gets its digits from ball arithmetic."""

    @property
    def as_sum(self) -> sp.Sum:
        return sp.Sum(self.body, self.args[1:])

    def enclose(self, evaluator: Any) -> Any:
        return evaluator.ball(self.as_sum)

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        return Total(self.body.diff(symbol), *self.args[1:])

    def _latex(self, printer: Any) -> str:
        return printer._print(self.as_sum)


class OfLaw(Binder):
    """A number that functionals and a law determine. The observations in the functionals are bound to that law."""

    is_number = False
    existence = None

    @classmethod
    def of(cls, functionals: Any, law: sp.Basic) -> Self:
        return cls(sp.Tuple(*functionals), sp.Tuple(), law)

    functionals = property(lambda self: tuple(self.args[0]))
    law = property(lambda self: self.args[2])

    def enclose(self, evaluator: Any) -> Any:
        from symreject.formula.balls import Unsupported

        raise Unsupported("a functional is evaluated by sr.value")

    def _named(self, printer: Any, left: str, right: str) -> list[str]:
        return [printer._print(f) if f.is_Symbol else left + printer._print(f) + right for f in self.functionals]


class At(OfLaw):
    """T(F): the value of one functional at a law."""

    def _sympystr(self, printer: Any) -> str:
        return f"{self._named(printer, '(', ')')[0]}({printer._print(self.law)})"

    def _latex(self, printer: Any) -> str:
        (name,) = self._named(printer, r"\left\{", r"\right\}")
        return rf"{name}\left({printer._print(self.law)}\right)"


class InfluenceMoment(OfLaw):
    """The expectation of the product of the functionals' influence functions, over a point and its group."""

    def _sympystr(self, printer: Any) -> str:
        return "E[" + "*".join(f"IF(X; {name}, F)" for name in self._named(printer, "", "")) + "]"

    def _latex(self, printer: Any) -> str:
        factors = [rf"\operatorname{{IF}}(X; {name}, F)" for name in self._named(printer, "", "")]
        product = f"{factors[0]}^{{2}}" if factors[1:] == factors[:1] else r" \, ".join(factors)
        return rf"\operatorname{{E}}\left[{product}\right]"


class Efficiency(OfLaw):
    """The asymptotic variance of the second functional over that of the first."""

    @property
    def variances(self) -> list[InfluenceMoment]:
        """The numerator and the denominator."""
        return [InfluenceMoment.of([functional] * 2, self.law) for functional in reversed(self.functionals)]

    def _sympystr(self, printer: Any) -> str:
        return "/".join(map(printer._print, self.variances))

    def _latex(self, printer: Any) -> str:
        return r"\frac{{{}}}{{{}}}".format(*map(printer._print, self.variances))
