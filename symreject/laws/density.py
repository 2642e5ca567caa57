"""A law given by the formula of its density."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.errors import InputError, brief
from symreject.formula.abstract import Abstract
from symreject.formula.balls import NoValue
from symreject.formula.meaning import is_statement
from symreject.formula.pieces import BRANCHING, STEPPED, Proves, extreme, known_to_sympy, smooth_pieces
from symreject.formula.rare import IN_COMMON_TERMS
from symreject.formula.reading import as_list, read_all, statements
from symreject.formula.records import RECORDS
from symreject.formula.trees import all_of, conjuncts, relation, substitute, subterms
from symreject.laws.law import Law, Piece, settled
from symreject.laws.numbers import as_float, truth
from symreject.laws.primitives import integral
from symreject.laws.tabulated import Table, tabulate

# Parameters are tried at these values, none of which makes a wrong constant right by accident.
_TRIALS = tuple(sp.Rational(n, 100) for n in (137, 41, 293, 719, -59, 11, 2311))
_WHOLE_TRIALS = tuple(map(sp.Integer, (3, 7, 1, 12, -2)))
_MOST_TRIALS, _MOST_CANDIDATES = 4, 2000
_TOLERANCE = 1e-9


@dataclass(frozen=True, init=False, repr=False)
class Density(Law):
    """The law whose density is `formula`, a function of `variable`, on `support` and 0 elsewhere.

    Other symbols are parameters, and `assume` says which of their values are valid.

    >>> Density("2*x", "x", support=(0, 1)).cdf(sp.Rational(1, 2))
    1/4
    """

    function: sp.Lambda
    ends: tuple[sp.Expr, sp.Expr]
    given: tuple[sp.Basic, ...]

    def __init__(
        self, formula: Any, variable: Any, support: Any = (-sp.oo, sp.oo), *, assume: Iterable[Any] = ()
    ) -> None:
        ends = [support.inf, support.sup] if isinstance(support, sp.Interval) else as_list(support)
        if len(ends) != 2:
            raise InputError(f"support is a pair of ends such as (0, 1), not {brief(support)}")
        x, body, lower, upper, *given = read_all([variable, formula, *ends, *as_list(assume)])
        if not x.expr.is_Symbol:
            raise InputError(f"the variable of a density is a symbol, not {brief(variable)}")
        if any(is_statement(part.expr) for part in (body, lower, upper)):
            raise InputError(f"a density and its ends are quantities; got {body} on ({lower}, {upper})")
        if body.expr.has(AppliedUndef, Abstract):
            raise InputError(f"{body} holds an unspecified function; for any density use AbstractLaw")
        for node in subterms(body.expr):
            if isinstance(node, sp.Sum | sp.Product) or (isinstance(node, sp.Function) and not _is_known(node)):
                raise InputError(f"a density cannot hold {node.func.__name__}, as {brief(body.expr)} does")
        ordered = settled(relation(lower.expr, "<", upper.expr), known_to_sympy)
        if ordered is sp.false or sp.Tuple(lower.expr, upper.expr).has(x.expr):
            raise InputError(f"the support ({lower}, {upper}) must run from a lower to a higher value of {x}")
        facts = [part for fact in statements(given, "an assumption") for part in conjuncts(fact)]
        facts += [] if ordered is sp.true or ordered.has(sp.oo, -sp.oo) else [ordered]
        function = sp.Lambda(x.expr, body.expr)
        vars(self).update(function=function, ends=(lower.expr, upper.expr), given=tuple(facts))
        self._require_a_density()

    def __repr__(self) -> str:
        x = sp.Symbol(self.function.variables[0].name, real=True)
        return f"Density({self.density(x)}, {x}, support={self.ends})"

    @property
    def assumptions(self) -> tuple[sp.Basic, ...]:
        return tuple(fact for fact in self.given if not truth(fact))

    @property
    def support(self) -> tuple[sp.Expr, sp.Expr]:
        return self.ends

    def density(self, x: Any) -> sp.Expr:
        return substitute(self.function.expr, {self.function.variables[0]: self._number(x)})

    def _knowing(self, proves: Proves) -> Proves:
        """`proves`, helped by what the law's own assumptions say outright."""
        stated = {fact.canonical for fact in self.given if fact.is_Relational}
        positive = {f.lhs: sp.Dummy(positive=True) for f in stated if isinstance(f, sp.Gt) and f.rhs == 0}

        def known(comparison: sp.Basic) -> bool:
            plain = comparison.canonical in stated or known_to_sympy(substitute(comparison, positive))
            return (plain if comparison.free_symbols else truth(comparison)) or proves(comparison)

        return lambda statement: bool(statement) if not statement.args else known(statement)

    def pieces(self, x: sp.Symbol) -> tuple[Piece, ...]:
        proves = self._knowing(known_to_sympy)
        found = smooth_pieces(self.density(x), x, proves)
        if found is None:
            raise InputError(f"the cases of {self} must change at values of its variable, as in x < 1")
        lower, upper = self.ends
        clipped = (
            Piece(value, extreme(sp.Max, [lower, *lows], proves), extreme(sp.Min, [upper, *highs], proves))
            for value, lows, highs in found
        )
        return tuple(piece for piece in clipped if not proves(relation(piece.lower, ">=", piece.upper)))

    def _cdf(self, x: sp.Expr) -> sp.Expr:
        return self.cdf(x, self.inside(x))

    def cdf(self, x: Any, proves: Proves = known_to_sympy) -> sp.Expr:
        return self.probability(-sp.oo, x, proves)

    def sf(self, x: Any, proves: Proves = known_to_sympy) -> sp.Expr:
        return self.probability(x, sp.oo, proves)

    def _probability(self, lower: sp.Expr, upper: sp.Expr, proves: Proves) -> sp.Expr:
        start, end = self.ends
        everything = lower in (start, -sp.oo) and upper in (end, sp.oo)
        return sp.S.One if everything else self._partial_moment(0, lower, upper, proves)

    def _partial_moment(self, order: int, lower: sp.Expr, upper: sp.Expr, proves: Proves) -> sp.Expr:
        y, known = sp.Dummy("y", real=True), self._knowing(proves)
        total = sp.S.Zero
        for value, start, end in self.pieces(y):
            low, high = (extreme(sp.Max, [start, extreme(sp.Min, [end, z], known)], known) for z in (lower, upper))
            total += integral(y**order * value, y, low, high, known)
        return total

    @cached_property
    def _table(self) -> Table:
        x = sp.Dummy("x", real=True)
        return tabulate(self.pieces(x), x)

    def _sample(self, rng: Any, size: int) -> Any:
        return self._table.sample(rng, size)

    def _require_a_density(self) -> None:
        """Refuse a formula that is a density at none of the parameter values tried."""
        faults = []
        for point in self._trial_points():
            fault = self.subs(point)._fault()
            if fault is None:
                return
            faults.append(fault + "".join(f" at {symbol} = {value}" for symbol, value in point.items()))
            if len(faults) == _MOST_TRIALS:
                break
        if faults:
            raise InputError(f"{self} is not a density: {faults[0]}")

    def _trial_points(self) -> Iterator[dict[sp.Symbol, sp.Expr]]:
        symbols = sorted(self.free_symbols, key=str)
        choices = [_trial_values(symbol, turn) for turn, symbol in enumerate(symbols)]
        for _, values in zip(range(_MOST_CANDIDATES), product(*choices), strict=False):
            point = dict(zip(symbols, values, strict=True))
            if truth(substitute(all_of(*self.given), point)):
                yield point

    def _fault(self) -> str | None:
        if self._table.fault:
            return self._table.fault
        try:
            mass = as_float(self._partial_moment(0, -sp.oo, sp.oo, known_to_sympy))
        except NoValue:
            mass = self._table.mass
            return None if abs(mass - 1) < 1e-3 else f"its integral seems to be {mass:.4g}, not 1"
        return None if abs(mass - 1) < _TOLERANCE else f"its integral is {mass:.12g}, not 1"


def _is_known(call: sp.Expr) -> bool:
    return call.func in RECORDS or call.func in IN_COMMON_TERMS or isinstance(call, BRANCHING + STEPPED)


def _trial_values(symbol: sp.Symbol, turn: int) -> list[sp.Expr]:
    values = _WHOLE_TRIALS if symbol.is_integer else _TRIALS
    allowed = [value for value in values if sp.check_assumptions(value, symbol)]
    return allowed[turn % 3 :] + allowed[: turn % 3]
