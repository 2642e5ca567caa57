"""The gross-error sensitivity: the most that one point can move an estimate, to first order."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from symreject.checker.core.functional.cells import Cell, cells
from symreject.checker.core.functional.moments import any_point
from symreject.checker.core.functional.terms import expanded, monomials, numbered, shortest
from symreject.checker.core.rule import Unproved
from symreject.checker.search import context_for
from symreject.errors import InputError
from symreject.formula.balls import NoValue
from symreject.formula.pieces import Proves, extreme
from symreject.formula.slopes import slope
from symreject.formula.trees import relation, substitute
from symreject.functionals.deriving import Request
from symreject.functionals.influence import influence
from symreject.laws.numbers import as_float, truth
from symreject.laws.zeros import sign_changes, where_defined


def gross_error_sensitivity(functional: Any, at: Any, *, assume: Any = ()) -> sp.Expr:
    """The supremum of |IF(x)| over all real x off the jumps, and over the point's groups; `oo` if unbounded.

    Pieces of the influence function that are constant, linear or unbounded polynomials are handled exactly. In
    other pieces, turning points and limits are located numerically, so the law's parameters must be numbers.
    """
    request = Request.read([functional], at, assume)
    if request.dimension or not request.setting.ingredients or request.setting.abstract_laws:
        raise InputError("the gross-error sensitivity needs a concrete law of scalar observations as `at`")
    x, context = numbered("x", 10), context_for(request.assumptions)

    def proves(statement: sp.Basic) -> bool:
        known = truth(statement)
        return context.proves(statement) if known is None else known

    heights = []
    for group in request.setting.groups if any_point(*request.functionals).shares else [None]:
        formula = influence(request.functionals[0], x, at=request.setting, group=group, assume=assume).result
        try:
            heights += [height for cell in cells(Cell(formula), x, proves) for height in _extremes(cell, x, proves)]
        except (Unproved, NoValue) as error:
            raise InputError(f"could not find the supremum of the influence function: {error}") from error
    sizes = [
        h if proves(relation(h, ">=")) else -h if proves(relation(h, "<=")) else abs(h) for h in heights if h != sp.oo
    ]
    return sp.oo if sp.oo in heights else extreme(sp.Max, [*map(shortest, sizes)] or [sp.S.Zero], proves)


def _extremes(cell: Cell, x: sp.Symbol, proves: Proves) -> Iterator[sp.Expr]:
    """The values at the ends of a cell and at its turning points; `oo` for one that is unbounded either way."""
    if (
        len(cell.lows) > 1
        or len(cell.highs) > 1
        or not all(proves(relation(a, "<", b)) for a in cell.lows for b in cell.highs)
    ):
        raise Unproved("the order of its jumps depends on the parameters; fix it with assume=")
    ends = [*(cell.lows or [-sp.oo]), *(cell.highs or [sp.oo])]
    terms = {t: c for t, c in monomials(cell.value, [x]).items() if not proves(relation(expanded(c), "=="))}
    value = sp.Add(*(term * coefficient for term, coefficient in terms.items()))
    if not value.has(x):
        yield value
    elif all(term.is_polynomial(x) for term in terms) and any(end.is_infinite for end in ends):
        yield sp.oo
    elif terms.keys() <= {x, sp.S.One}:
        yield from (substitute(value, {x: end}) for end in ends)
    elif sp.Tuple(value, *ends).free_symbols - {x}:
        raise Unproved("it is curved, so the parameters must be numbers")
    else:
        for low, high in where_defined(value, x, *ends):
            limits = [_limit(value, x, low, "+"), _limit(value, x, high, "-")]
            turns = () if sp.oo in limits else sign_changes(slope(value, x), x, low, high)
            yield from (*limits, *(substitute(value, {x: point}) for point in turns))


def _limit(value: sp.Expr, x: sp.Symbol, end: sp.Expr, side: str) -> sp.Expr:
    """Read from values ever nearer the end: exact at a finite end where the formula is continuous."""
    there = None if end.is_infinite else substitute(value, {x: end})
    if there is not None and not there.has(sp.nan, sp.zoo) and truth(relation(there, "<", sp.oo)):
        return there
    steps = (sp.Integer(10) ** power for power in (20, 40, 80))
    points = [sp.sign(end) * step if end.is_infinite else end + (1 if side == "+" else -1) / step for step in steps]
    near, nearer, nearest = (abs(as_float(substitute(value, {x: point}))) for point in points)
    if nearest > nearer * (1 + 1e-9) > near * (1 + 1e-9):
        return sp.oo
    if abs(nearest - nearer) > 1e-12 * (1 + nearer):
        raise Unproved(f"it has no clear limit at {end}")
    return sp.Float(nearest)
