"""Functions replaced by their definitions, down to operations that are instructions."""

from collections.abc import Callable, Sequence

from symreject.kernels.definitions import DEFINITIONS
from symreject.kernels.graph import Node, rebuilt
from symreject.kernels.native.elementary import VECTORISED

DEFINED: dict[str, Callable[..., Node]] = DEFINITIONS | VECTORISED
# These are long, so a module holds one copy of each and calls it.
CALLED = frozenset(
    {"gamma", "lgamma", "stirling_rest", "digamma", "PhiInv", "erfinv", "mean_excess"}
    | {"GammaP", "GammaQ", "gamma_factor", "BetaI", "beta_factor"}
)


def expanded(roots: Sequence[Node]) -> tuple[list[Node], set[Node | None]]:
    """The graphs with all but the `CALLED` functions written out, and the nodes that are the values of those."""
    done: dict[Node, Node | None] = {}
    plain: set[Node] = set()

    def expand(node: Node) -> Node | None:
        if node.op in DEFINED and node.op not in CALLED and node not in done:
            done[node] = rebuilt([DEFINED[node.op](*node.args)], expand, plain.__contains__)[0]
        plain.add(done.get(node) or node)
        return done.get(node)

    return rebuilt(roots, expand), set(done.values())
