"""The words in which a functional of a law F is written. Any formula in their results is a functional too."""

import zlib
from collections.abc import Iterable
from typing import Any

import sympy as sp

from symreject.checker.core.functional.parts import quantile_form
from symreject.checker.core.functional.terms import numbered
from symreject.checker.core.signs import declared_comparisons
from symreject.errors import InputError
from symreject.formula.domains import domain
from symreject.formula.expectation import Expectation, Moment, Random
from symreject.formula.meaning import is_statement
from symreject.formula.nodes import Indicator, Integral, Root
from symreject.formula.observations import (
    DensityAt,
    Draw,
    Observation,
    Prior,
    counting_number,
    draws_in,
    observations_in,
    redrawn,
    renumbered,
)
from symreject.formula.pieces import exclusive_branches, extreme
from symreject.formula.reading import as_list, read, read_all, statements
from symreject.formula.solution import Solution
from symreject.formula.trees import all_of, build, conjuncts, relation, substitute, subterms, transform
from symreject.laws.numbers import truth

_MOST_TERMS = 100

X = Draw().observation()
"""The observation. `X[1]`, `X[2]`, ... are the coordinates of a vector, and `X.draw(2)` is a second draw."""


def quantities(sources: Iterable[Any], role: str) -> list[sp.Expr]:
    """Formulas that are numbers. In text, X is the observation and X_1, X_2, ... are its coordinates."""
    sources = list(sources)
    found = [formula.expr for formula in read_all(sources)]
    for source, expr in zip(sources, found, strict=True):
        if is_statement(expr) or not isinstance(expr, sp.Expr) or expr.is_Matrix:
            advice = "; for a statement, use its Indicator" if is_statement(expr) else ""
            raise InputError(f"{role} must be a number, not {source}{advice}")
        if expr.has(sp.nan, sp.zoo, sp.I):
            raise InputError(f"{role} has no real value: {source}")
    return [transform(e, observed) if isinstance(s, str) else e for s, e in zip(sources, found, strict=True)]


def observed(node: sp.Basic) -> sp.Basic:
    """The observation that a name in text stands for; any other node unchanged."""
    stem, _, index = node.name.partition("_") if type(node) in (sp.Symbol, Random) else ("", "", "")
    return node if stem != "X" or (index and not index.isdigit()) else X[int(index)] if index else X


def constant(expr: sp.Basic, role: str) -> sp.Basic:
    """`expr`, which must not be random."""
    if observations_in(expr):
        advice = "average over it with sr.E, and write a second draw as sr.X.draw(2)"
        raise InputError(f"{role} must not be random, but {expr} holds {observations_in(expr)[0]}: {advice}")
    return expr


def refuse_other_variables(expr: sp.Basic) -> None:
    for node in subterms(expr):
        if type(node) is Random or type(node).__name__ == "RandomSymbol":
            raise InputError(f"a functional is written in sr.X, not in {node}; give the law as `at`")


def _source(group: int | None, clean: bool) -> Draw:
    return Draw(0 if group is None else counting_number(group, "a group"), bool(clean))


def E(formula: Any, *, group: int | None = None, clean: bool = False) -> sp.Expr:
    """The expectation under F, over all the draws in the formula; for a statement, its probability.

    With `group`, it is taken within that class. With `clean`, it is taken under the model even when F is
    contaminated, as for a test error. Functionals inside the formula are not affected by either.
    """
    if not isinstance(formula, str) and is_statement(read(formula).expr):
        formula = Indicator(read(formula).expr)
    (body,) = quantities([formula], "the argument of E")
    refuse_other_variables(body)
    draws, source = draws_in(body), _source(group, clean)
    if not draws and not body.has(Moment) and any(symbol.name == "X" for symbol in body.free_symbols):
        raise InputError(f"in E({body}), X is an ordinary symbol; the observation is sr.X")
    moved = {d: Draw(d.group or source.group, d.clean or source.clean, i) for i, d in enumerate(draws)}
    return Expectation(renumbered(redrawn(transform(body, _without_cases), moved))) if draws else body


def _without_cases(node: sp.Basic) -> sp.Basic:
    """SymPy lifts a `Piecewise` out of any expectation that stands in a condition, so use indicators if possible."""
    if not isinstance(node, sp.Piecewise) or domain(node):
        return node
    return sp.Add(*(value * Indicator(condition) for value, condition in exclusive_branches(node)))


def prior(group: int, *, clean: bool = False) -> sp.Expr:
    """The probability of a class."""
    return Prior(counting_number(group, "a group"), int(bool(clean)))


def cdf(point: Any, *, of: Any = X, group: int | None = None, clean: bool = False) -> sp.Expr:
    """F(point), or the distribution function of a formula in X."""
    point, of = quantities([point, of], "each argument of cdf")
    return E(relation(of, "<=", constant(point, "the point of cdf")), group=group, clean=clean)


def density(point: Any, *, of: Observation = X, group: int | None = None, clean: bool = False) -> sp.Expr:
    """f(point): the density of X, or of one coordinate. A point mass adds nothing to it."""
    if not isinstance(of, Observation):
        raise InputError(f"density is of sr.X or one of its coordinates, not of {of}")
    (point,) = quantities([point], "the point of density")
    return DensityAt.of(_source(group, clean).observation(of.coordinate), constant(point, "the point of density"))


def quantile(p: Any, *, of: Any = X, group: int | None = None, clean: bool = False) -> sp.Expr:
    """The point below which X, or a formula in X, has probability p."""
    level, of = quantities([p, of], "each argument of quantile")
    if level.is_number and not 0 < level < 1:
        raise InputError(f"a quantile needs a probability strictly between 0 and 1, not {p}")
    if not observations_in(of):
        raise InputError(f"a quantile is of sr.X or a formula in it, not of {of}")
    point = _bound("q")
    below = cdf(point, of=of, group=group, clean=clean)
    # A censored quantity can have its quantile on an atom at 0.
    is_positive = of.is_nonnegative and not of.has(sp.Max, sp.Min, sp.Piecewise, Indicator)
    return Root(below - constant(level, "the probability"), point, 0 if is_positive else -sp.oo, sp.oo)


def spelt_out(node: sp.Basic) -> sp.Basic:
    """A short sum of functionals term by term, and an integral of quantiles as the mean between two of them."""
    if isinstance(node, sp.Sum) and node.has(Moment) and all(end.is_Integer for end in node.limits[0][1:]):
        (index, first, last), *outer = node.limits
        if not outer and 0 <= last - first < _MOST_TERMS:
            return sp.Add(*(substitute(node.function, {index: k}) for k in range(first, last + 1)))
    if isinstance(node, Integral):
        factor, body = node.body.as_independent(node.variable, as_Add=False)
        form = quantile_form(body)
        if form and form[1] == node.variable and not form[0].has(node.variable):
            return factor * _between_quantiles(form[0], node.lower, node.upper)
    return node


def _between_quantiles(quantity: sp.Expr, low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """The integral of the quantile function, for any law: the Winsorised mean, less what was moved in."""
    if truth(relation(low, ">", high)):
        return -_between_quantiles(quantity, high, low)
    moved, clipped = sp.S.Zero, quantity
    for level, share, clip in ((high, 1 - high, sp.Min), (low, low, sp.Max)):
        if share != 0:
            cut = quantile(level, of=quantity)
            moved, clipped = moved + share * cut, build(clip, cut, clipped)
    return E(clipped) - moved


def root(equations: Any, unknowns: Any, *, where: Any = (), near: Any = ()) -> Any:
    """The value of the unknown at which the equation is 0; for lists, a tuple with the solution of the system.

    The solution must be unique. `where` holds inequalities that single it out, and `near` gives numbers on its
    scale, if those are far from the law's.
    """
    sides = [e.lhs - e.rhs if isinstance(e, sp.Eq) else e for e in as_list(equations)]
    goals, bound, region, marks = _problem(sides, unknowns, where, near)
    if len(goals) != len(bound):
        raise InputError(f"root needs one equation for each unknown, not {len(goals)} for {len(bound)}")
    interval = _interval(region, bound[0]) if len(bound) == 1 else None
    nodes = (Root(goals[0], bound[0], *interval),) if interval else Solution.of(sp.Tuple(*goals), bound, region, marks)
    return nodes[0] if isinstance(unknowns, sp.Symbol | str) and len(nodes) == 1 else nodes


def argmin(objective: Any, unknowns: Any, *, where: Any = (), near: Any = ()) -> Any:
    """The global minimiser: one value, or a tuple for a list of unknowns. `where` and `near` are as in `root`."""
    (goal,), bound, region, marks = _problem([objective], unknowns, where, near)
    nodes = Solution.of(goal, bound, region, marks)
    return nodes[0] if isinstance(unknowns, sp.Symbol | str) and len(nodes) == 1 else nodes


def _bound(name: str) -> sp.Dummy:
    return numbered(name, 10**6 + zlib.crc32(name.encode()))


def _problem(goals: list, unknowns: Any, where: Any, near: Any) -> tuple[list[sp.Expr], list, sp.Basic, list]:
    named = as_list(unknowns, split=True)
    read_ones = quantities([*named, *goals], "each unknown and equation")
    symbols, goals = read_ones[: len(named)], read_ones[len(named) :]
    if not symbols or len({*symbols}) < len(symbols) or not all(s.is_Symbol and not s.has(Random) for s in symbols):
        raise InputError(f"the unknowns must be different symbols, not {unknowns}")
    for symbol in symbols:
        if symbol not in sp.Tuple(*goals).free_symbols:
            raise InputError(f"the unknown {symbol} does not occur in {', '.join(map(str, goals))}")
    given = statements(read_all(as_list(where), symbols), "`where`")
    declared = (fact for symbol in symbols for fact in declared_comparisons(symbol))
    region = [part for whole in (*given, *declared) for part in conjuncts(whole)]
    if not all(part.is_Relational and part.rel_op != "==" for part in region):
        raise InputError(f"`where` holds inequalities, not {all_of(*region)}")
    bound = {symbol: _bound(symbol.name) for symbol in symbols}
    goals = [substitute(constant(goal, "an equation or objective"), bound) for goal in goals]
    inside = substitute(
        constant(all_of(*(part.strict if part.rel_op != "!=" else part for part in region)), "`where`"), bound
    )
    return goals, [*bound.values()], inside, quantities(as_list(near), "`near`")


def _interval(region: sp.Basic, unknown: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    ends: dict[str, list[sp.Expr]] = {">": [], "<": []}
    for part in conjuncts(region):
        part = part if part.lhs == unknown else relation(part.rhs, part.reversed.rel_op, part.lhs)
        if part.lhs != unknown or part.rhs.has(unknown) or part.rel_op not in ends:
            return None
        ends[part.rel_op].append(part.rhs)
    return extreme(sp.Max, ends[">"]), extreme(sp.Min, ends["<"])
