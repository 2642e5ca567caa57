"""From formulas to their stable graphs."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import sympy as sp

from symreject.kernels.checks.quick import TOLERANCE, Quick, in_reach
from symreject.kernels.encoding import Form
from symreject.kernels.graph import NAN, Node, argument, every, select
from symreject.kernels.stable.edges import false_limits
from symreject.kernels.stable.guards import nan_for_nan, within_rounding
from symreject.kernels.stable.loops import Around, Setting
from symreject.kernels.stable.preparing import has_loops, prepared
from symreject.kernels.stable.reference import ACCURATE
from symreject.kernels.stable.samples import Sampler
from symreject.kernels.stable.screening import Screening
from symreject.kernels.stable.search import Search

# The budget of effort for the search.
_BUDGET = 40_000
_STRICTER = (TOLERANCE / 10, TOLERANCE / 2)


def stable_forms(
    formulas: Sequence[sp.Expr], symbols: Sequence[sp.Symbol], conditions: Sequence[sp.Basic], *, slopes: bool = False
) -> list[Form]:
    """One graph for each formula, NaN where a condition fails or an argument that it uses is NaN.

    With `slopes`, roots carry what automatic differentiation needs.
    """
    arguments = {symbol: argument(symbol.name) for symbol in symbols}
    formulas, conditions = [*map(prepared, formulas)], [*map(prepared, conditions)]
    if arguments and not any(map(has_loops, (*formulas, *conditions))):
        found = [*_closed_forms(formulas, arguments, conditions)]
    else:
        around = Around(Setting(arguments, conditions, slopes), formulas, conditions)
        allowed = every(around.test(within_rounding(condition)) for condition in conditions)
        found = [Form(select(allowed, around.result(formula), NAN), TOLERANCE) for formula in formulas]
    used = [[arguments[symbol] for symbol in symbols if symbol in formula.free_symbols] for formula in formulas]
    return [form._replace(graph=nan_for_nan(form.graph, nodes)) for form, nodes in zip(found, used, strict=True)]


def _closed_forms(
    formulas: Sequence[sp.Expr], arguments: Mapping[sp.Symbol, Node], conditions: Sequence[sp.Basic]
) -> Iterator[Form]:
    """Each form is searched for, screened, and tried on the edges."""
    sampler = Sampler(formulas, arguments, conditions)
    search, screening = Search(sampler, formulas, _BUDGET), Screening(sampler)
    allowed = every(search.test(within_rounding(condition)) for condition in conditions)
    for formula in formulas:
        if formula.free_symbols:
            form = search.screened(formula, screening)
            graph = select(allowed & ~false_limits(formula, form, sampler), form, NAN)
            yield Form(
                graph, _stricter(form, sampler) if (screening.errors(formula, form) > ACCURATE).any() else TOLERANCE
            )
        else:
            yield Form(select(allowed, search.whole(formula), NAN), TOLERANCE)


def _stricter(form: Node, sampler: Sampler) -> float:
    """For a form that is seen to lose digits, the least tolerance that puts hardly more ordinary data in doubt."""
    rows = sampler.points()
    ordinary = sampler.at(
        np.concatenate([sampler.ordinary, rows[((abs(rows) > 1e-3) & (abs(rows) < 1e3)).all(axis=1)]])
    )
    bound = Quick(in_reach(form)[1])
    usual = np.mean(ordinary.value(bound.holds(TOLERANCE)))
    return next((t for t in _STRICTER if np.mean(ordinary.value(bound.holds(t))) > usual - 0.0005), _STRICTER[-1])
