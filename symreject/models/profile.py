"""The ratio of two densities along the line, cut into cells on which it is monotone or constant."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from symreject.formula.nodes import Root
from symreject.formula.slopes import slope
from symreject.formula.special import logit
from symreject.formula.trees import relation, substitute
from symreject.laws.law import Piece
from symreject.models.equations import Segment, grouped, log_of
from symreject.models.limits import limit_at
from symreject.models.oracle import NoClosedForm, Oracle
from symreject.models.shortening import joined_logs

_COUNTING = (sp.factorial, sp.binomial, sp.gamma)


class Level(NamedTuple):
    """A threshold on a ratio. With prior `odds`, it is given as the posterior that the ratio leads to."""

    threshold: sp.Expr
    odds: sp.Expr | None = None
    # Whether it is compared by its logarithm. Against implicit numbers that is shorter, and easier to prove from.
    in_logs: bool = False

    @property
    def ratio(self) -> sp.Expr:
        u, odds = self[:2]
        return u if odds is None else u / (1 - u) / odds

    @property
    def log(self) -> sp.Expr:
        u, odds = self[:2]
        if odds is None or not self.ratio.free_symbols:
            return sp.log(self.ratio)
        above, below = odds.as_numer_denom()
        return _logit(u) - (_logit(above) if above.is_Symbol and above + below == 1 else sp.log(odds))

    def of(self, ratio: sp.Expr) -> sp.Expr:
        """The threshold that a value of the ratio meets exactly."""
        if self.odds is None or ratio == 0:
            return ratio
        if ratio == sp.oo:
            return sp.S.One
        above, below = (ratio * self.odds).as_numer_denom()
        return above / (above + below)

    def is_passed(self, ratio: sp.Expr, sign: str, oracle: Oracle) -> bool:
        """Whether `ratio sign level` holds."""
        if ratio.has(Root) and not sp.Tuple(ratio, self.ratio).free_symbols and self.ratio.is_finite:
            return oracle.holds(relation(ratio, sign, self.ratio))
        if self.of(ratio) == sp.oo:
            return ">" in sign
        turned = sign.translate(str.maketrans("<>", "><"))
        if not self.in_logs or ratio in (0, sp.oo):
            return oracle.holds(relation(self.threshold, turned, self.of(ratio)))
        if not self.is_passed(sp.oo, ">", oracle):
            return "<" in sign
        if not self.is_passed(sp.S.Zero, "<", oracle):
            return ">" in sign
        constant, moving = self.log.as_independent(*self.log.free_symbols, as_Add=True)
        return oracle.holds(relation(moving, turned, joined_logs(log_of(ratio) - constant)))


def _logit(p: sp.Expr) -> sp.Expr:
    return sp.log(p / (1 - p)) if p.is_Rational and 0 < p < 1 else logit(p)


class Cell(NamedTuple):
    """An open interval on which the ratio rises (`direction` 1), falls (-1) or is constant (0).

    `start` and `end` are its limits at the two ends, and `score` is its logarithm. They are NaN where both
    densities are 0.
    """

    lower: sp.Expr
    upper: sp.Expr
    direction: int
    start: sp.Expr
    end: sp.Expr
    score: sp.Expr = sp.nan

    @property
    def least(self) -> sp.Expr:
        return self.start if self.direction > 0 else self.end

    @property
    def greatest(self) -> sp.Expr:
        return self.end if self.direction > 0 else self.start

    def margin(self, level: Level) -> sp.Expr:
        """What is positive where the ratio is above the level."""
        return joined_logs(self.score - level.log)


def profile(above: Sequence[Piece], below: Sequence[Piece], whole: Segment) -> tuple[Cell, ...]:
    """The cells of the ratio of two sums of pieces."""
    x, oracle = whole.x, whole.oracle
    ends = [whole.lower, whole.upper, *(end for piece in (*above, *below) for end in piece[1:])]
    points, ranks = in_order(ends, oracle)
    cells: list[Cell] = []
    for i, (lower, upper) in enumerate(pairwise(points)):
        top, bottom = (
            sp.Add(*(p.value for p in side if ranks[p.lower] <= i < ranks[p.upper])) for side in (above, below)
        )
        if top == 0 or bottom == 0:
            value = sp.oo if top != 0 else sp.S.Zero if bottom != 0 else sp.nan
            cells.append(Cell(lower, upper, 0, value, value))
        else:
            cells += _smooth_cells(_ratio(top, bottom, x), Segment(x, lower, upper, oracle))
    return tuple(cells)


def in_order(ends: list[sp.Expr], oracle: Oracle) -> tuple[list[sp.Expr], dict[sp.Expr, int]]:
    """The distinct values in rising order, and the place among them of each formula."""
    groups: list[list[sp.Expr]] = []
    for end in dict.fromkeys(ends):
        place = next((i for i, group in enumerate(groups) if not oracle.less(group[0], end)), len(groups))
        if place < len(groups) and not oracle.less(end, groups[place][0]):
            groups[place].append(end)
        else:
            groups.insert(place, [end])
    return [group[0] for group in groups], {end: i for i, group in enumerate(groups) for end in group}


def _ratio(top: sp.Expr, bottom: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """top/bottom, with the factorials of one term cancelled from all, and c**x in a sum as an exponential."""
    factors = sp.Mul.make_args(sp.Add.make_args(top)[0])
    counting = sp.Mul(*(factor for factor in factors if factor.has(x) and factor.has(*_COUNTING)))

    def reduced(total: sp.Expr) -> sp.Expr:
        total = sp.Add(*(term / counting for term in sp.Add.make_args(total)))
        powers = {p: sp.exp(p.exp * sp.log(p.base)) for p in total.atoms(sp.Pow) if p.exp.has(x) and total.is_Add}
        return sp.factor_terms(total.xreplace(powers))

    return reduced(top) / reduced(bottom)


def _smooth_cells(ratio: sp.Expr, segment: Segment) -> list[Cell]:
    x, lower, upper, oracle = segment
    if any(call.has(x) for call in ratio.atoms(*_COUNTING)):
        raise NoClosedForm("the factorials do not cancel")
    kept, logs = [], []
    for factor in sp.Mul.make_args(ratio):
        # Under a whole power a factor may be negative, or touch 0 inside, as in the density 3x²/2.
        base, power = factor.as_base_exp()
        sign, zeros = segment.signs(base) if power.is_Integer and _may_be_negative(base, power, x) else (1, [])
        if zeros:
            parts = pairwise([lower, *zeros, upper])
            return [cell for ends in parts for cell in _smooth_cells(ratio, Segment(x, *ends, oracle))]
        kept.append(sp.S.NegativeOne**power if sign < 0 else factor)
        logs += [power * sp.log(-base)] if sign < 0 else []
    terms = grouped(log_of(sp.Mul(*kept)) + sp.Add(*logs), x)
    direction, turns = segment.signs(slope(_sum_of(terms), x))
    # The questions about the slope may have opened a case in which a term vanishes.
    terms = {shape: w for shape, w in terms.items() if not (w.free_symbols and oracle.proves(relation(w, "==")))}
    score = _sum_of(terms)

    def value_at(point: sp.Expr) -> sp.Expr:
        if point.has(Root) and not point.free_symbols:
            return sp.exp(_put_in(score, x, point), evaluate=False)
        return _exponential(substitute(score, {x: point}))

    def limit(end: sp.Expr, side: int) -> sp.Expr:
        there = sp.nan if end.is_infinite else substitute(score, {x: end})
        singular = there.has(sp.nan, sp.zoo, sp.oo, -sp.oo) or any(p.base == 0 for p in there.atoms(sp.Pow))
        return limit_at(ratio, x, end, side, oracle) if singular else _exponential(there)

    if direction == 0:
        # The score may hold x in terms that cancel.
        inside = next(
            p for p in ((lower + upper) / 2, lower + 1, upper - 1, sp.S.Zero) if not p.has(sp.oo, -sp.oo, sp.nan)
        )
        constant = oracle.context.simplified(value_at(inside))
        return [Cell(lower, upper, 0, constant, constant, sp.log(constant))]
    values = [limit(lower, 1), *map(value_at, turns), limit(upper, -1)]
    ends = zip(pairwise([lower, *turns, upper]), pairwise(values), strict=True)
    return [Cell(*place, direction * (-1) ** i, *limits, score) for i, (place, limits) in enumerate(ends)]


def _may_be_negative(base: sp.Expr, power: sp.Expr, x: sp.Symbol) -> bool:
    """A plain sum of other terms is taken for one of densities."""
    is_a_difference = power.is_even and any(term.could_extract_minus_sign() for term in sp.Add.make_args(base))
    return base.has(x) and (base.is_Function or base.is_polynomial(x) or is_a_difference) and not base.is_positive


def _put_in(expr: sp.Expr, x: sp.Symbol, point: sp.Expr) -> sp.Expr:
    """Unevaluated, since SymPy would work out the sign of each part of a number."""
    if expr == x or not expr.has(x):
        return point if expr == x else expr
    return expr.func(*(_put_in(arg, x, point) for arg in expr.args), evaluate=False)


def _sum_of(terms: dict[sp.Expr, sp.Expr]) -> sp.Expr:
    return sp.Add(*(sp.factor(weight) * shape if shape != 1 else weight for shape, weight in terms.items()))


def _exponential(value: sp.Expr) -> sp.Expr:
    """exp(value), with its logarithms undone."""
    if value.has(Root):
        return sp.exp(value)
    logs, rest = sp.S.One, sp.S.Zero
    for term in sp.Add.make_args(value):
        weight, call = term.as_independent(sp.log, as_Add=False)
        if isinstance(call, sp.log):
            logs *= sp.factor(call.args[0]) ** weight
        else:
            rest += term
    return logs * sp.exp(sp.factor(rest))
