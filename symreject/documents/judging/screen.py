"""A quick look at one point, which spares the checker the many guesses that are plainly false.

It decides nothing: a claim that it turns away is only not tried, and one that it lets through is still checked.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import starmap

import sympy as sp
from flint import arb, arb_mat, ctx

from symreject.documents.judging.world import PRECISION, Probe, World
from symreject.documents.meaning.algebra import REFUSALS
from symreject.formula.balls import NoValue, Unsupported
from symreject.formula.expectation import Independent
from symreject.formula.indexed import Always
from symreject.formula.trees import conjuncts

_POINTS = 6
_REDRAWS = 40
#: Sides that are known less precisely than this, relative to their size, are not said to agree.
_VAGUE = 1e-2


@lru_cache(maxsize=4096)
def seems_true(claim: sp.Basic, assumptions: tuple[sp.Basic, ...]) -> bool | None:
    """Whether a relation, or each of several, holds at a point that meets the assumptions. None if that is unknown."""
    if claim in (sp.true, sp.false):
        return bool(claim)
    relations = list(conjuncts(claim))
    if all(isinstance(each, sp.Eq) and each.lhs == each.rhs for each in relations):
        return True
    with ctx.workprec(PRECISION):
        for attempt in range(_POINTS):
            try:
                probe = _meeting(World(claim, assumptions, attempt), assumptions)
                found = [_holds(each, probe) for each in relations]
                return False if False in found else None if None in found else True
            except Unsupported:
                return None
            except (NoValue, *REFUSALS):
                continue
    return None


def idle(claim: sp.Basic, assumptions: tuple[sp.Basic, ...], names: Iterable[str]) -> set[str]:
    """Those of some names on which the difference between the sides of an equation plainly does not depend."""
    found = set()
    with ctx.workprec(PRECISION), suppress(Unsupported, NoValue, *REFUSALS):
        world = World(claim, assumptions, 0)
        gaps = _gaps(claim, _meeting(world, assumptions))
        for name in names if not all(_agree(gap, 0 * gap) for gap in gaps) else ():
            world.nudge(name)
            with suppress(NoValue, *REFUSALS):
                if all(starmap(_agree, zip(gaps, _gaps(claim, Probe(world)), strict=True))):
                    found.add(name)
    return found


def _gaps(claim: sp.Basic, probe: Probe) -> list[arb | arb_mat]:
    return [probe(each.lhs) - probe(each.rhs) for each in conjuncts(claim)]


def _meeting(world: World, assumptions: Sequence[sp.Basic]) -> Probe:
    """A probe at which the assumptions hold. The world itself sees to independence, moments and symmetry."""
    statements = [each for each in assumptions if not each.has(Independent, Always, sp.MatrixSymbol)]
    for _ in range(_REDRAWS):
        probe = Probe(world)
        unmet = next((each for each in statements if not probe.holds(each)), None)
        if unmet is None:
            return probe
        world.redraw(unmet.free_symbols)
    raise Unsupported("no point was found that meets the assumptions")


def _holds(relation: sp.Basic, probe: Probe) -> bool | None:
    if isinstance(relation, sp.Eq):
        return _agree(probe(relation.lhs), probe(relation.rhs))
    # That an inequality holds at one point says little.
    return False if probe.ball(relation.lts) > probe.ball(relation.gts) else None


def _agree(left: arb | arb_mat, right: arb | arb_mat) -> bool | None:
    sides = (side.entries() if isinstance(side, arb_mat) else [arb(side)] for side in (left, right))
    pairs = list(zip(*sides, strict=True))
    if not all(a.overlaps(b) for a, b in pairs):
        return False
    return all((a - b).rad() < _VAGUE * (abs(a.mid()) + _VAGUE) for a, b in pairs) or None
