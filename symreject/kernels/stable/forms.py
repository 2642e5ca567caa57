"""From formulas to their stable graphs."""

from collections.abc import Iterator, Mapping, Sequence

import sympy as sp

from symreject.kernels.graph import NAN, Node, argument, every, select
from symreject.kernels.stable.edges import false_limits
from symreject.kernels.stable.guards import nan_for_nan, within_rounding
from symreject.kernels.stable.loops import Around, Setting
from symreject.kernels.stable.preparing import has_loops, prepared
from symreject.kernels.stable.rescues import rescued
from symreject.kernels.stable.samples import Sampler
from symreject.kernels.stable.screening import Screening
from symreject.kernels.stable.search import Search

# The budget of effort for the search.
_BUDGET = 40_000


def stable_graphs(
    formulas: Sequence[sp.Expr], symbols: Sequence[sp.Symbol], conditions: Sequence[sp.Basic], *, slopes: bool = False
) -> list[Node]:
    """One graph for each formula, NaN where a condition fails or an argument that it uses is NaN.

    With `slopes`, roots carry what automatic differentiation needs.
    """
    arguments = {symbol: argument(symbol.name) for symbol in symbols}
    formulas, conditions = [*map(prepared, formulas)], [*map(prepared, conditions)]
    if arguments and not any(map(has_loops, (*formulas, *conditions))):
        graphs = [*_closed_forms(formulas, arguments, conditions)]
    else:
        around = Around(Setting(arguments, conditions, slopes), formulas, conditions)
        allowed = every(around.test(within_rounding(condition)) for condition in conditions)
        graphs = [select(allowed, around.result(formula), NAN) for formula in formulas]
    used = [[arguments[symbol] for symbol in symbols if symbol in formula.free_symbols] for formula in formulas]
    return [*map(nan_for_nan, graphs, used)]


def _closed_forms(
    formulas: Sequence[sp.Expr], arguments: Mapping[sp.Symbol, Node], conditions: Sequence[sp.Basic]
) -> Iterator[Node]:
    """Each form is searched for, screened, tried on the edges, and given slower arithmetic where doubles fail it."""
    sampler = Sampler(formulas, arguments, conditions)
    search, screening = Search(sampler, formulas, _BUDGET), Screening(sampler)
    allowed = every(search.test(within_rounding(condition)) for condition in conditions)
    for formula in formulas:
        if formula.free_symbols:
            form = search.screened(formula, screening)
            yield rescued(screening, formula, select(allowed & ~false_limits(formula, form, sampler), form, NAN))
        else:
            yield select(allowed, search.whole(formula), NAN)
