"""Functions replaced by their definitions, where that makes the usual path faster."""

from collections.abc import Callable, Sequence

from symreject.kernels.definitions import DEFINITIONS, FOR_PAIRS
from symreject.kernels.graph import RARE_BRANCHES, Node, ordered, with_parts
from symreject.kernels.native.elementary import VECTORISED
from symreject.kernels.special import POLYGAMMAS

DEFINED: dict[str, Callable[..., Node]] = DEFINITIONS | VECTORISED
# These are long or seldom run, so they are never written out.
_CALLED = (
    {"gamma", "lgamma", "zeta", "stirling_rest", "PhiInv", "erfinv", "mean_excess", *POLYGAMMAS}
    | {"GammaP", "GammaQ", "gamma_factor", "gamma_rest", "BetaI", "beta_factor"}
    | FOR_PAIRS.keys() - {"order", "scaled", "common_order"}
)
_SHORT = ("rough_reciprocal", "rough_log")


def expanded(roots: Sequence[Node], scalars: frozenset[Node] = frozenset()) -> tuple[list[Node], set[Node]]:
    """The graphs with functions written out, and the nodes that are the values of the longer ones.

    A function of `scalars` alone, or in a rare branch, is left for a call: a module holds one copy of each.
    """
    new: dict[Node, Node] = {}
    values: set[Node] = set()

    def expand(graphs: Sequence[Node]) -> list[Node]:
        usual = set(ordered(graphs, lambda n: () if n in new else n.args[:2] if n.op in RARE_BRANCHES else n.args))
        for node in ordered(graphs, lambda n: () if n in new else n.args):
            if node not in new:
                same = with_parts(node, tuple(new[arg] for arg in node.args))
                if node in usual and same.op in DEFINED and same.op not in _CALLED and not node.free <= scalars:
                    same = expand([DEFINED[same.op](*same.args)])[0]
                    values.update(() if node.op in _SHORT else [same])
                new[node] = new[same] = same
        return [new[graph] for graph in graphs]

    return expand(roots), values
