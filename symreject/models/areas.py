"""The height of a model's ROC curve, and the area under it."""

from collections.abc import Sequence
from itertools import pairwise

import sympy as sp

from symreject.checker.core.roc_curves import (
    MonotoneRatio,
    PairedOutcomes,
    SupportingLines,
    Trend,
    TwoDraws,
    monotone_roc,
    roc_from_rate,
)
from symreject.derivation.chain import Derivation
from symreject.errors import InputError
from symreject.formula.nodes import Binder, Integral, Root
from symreject.formula.pieces import BRANCHING
from symreject.formula.trees import all_of, build, relation, substitute
from symreject.laws.categorical import Categorical
from symreject.laws.events import Roc, RocOfCounts, SpaceWhere
from symreject.laws.numbers import truth
from symreject.laws.pairs import chance_below
from symreject.laws.primitives import integral
from symreject.models.arguments import names_in, unused_symbol
from symreject.models.oracle import Oracle, by_cases, leaves
from symreject.models.profile import Cell
from symreject.models.roc import answer, atoms, over_cells, rate_question
from symreject.models.setting import Setting, chain, setting_for
from symreject.models.shortening import shortened
from symreject.models.spaces import Line, Move, Space
from symreject.models.vectors import NormalPair


def curve(setting: Setting, rate: sp.Expr, order: int, assumptions: Sequence[sp.Basic], title: str) -> Derivation:
    """The height (order 0) of the curve at a false positive rate, or the area under it up to there."""
    space, given = setting.space, (*setting.model.assumptions, *assumptions)
    densities = [law.pdf(space.point) for law in space.laws]
    if space.laws[0].discrete:
        outcomes, first = getattr(space, "outcomes", ()), setting.model.mixture.support[0]
        if outcomes and not (first.is_Integer and all(b - a == 1 for a, b in pairwise(outcomes))):
            # The curve depends on the masses alone, so the outcomes may be numbered.
            masses = [tuple(substitute(f, {space.point: k}) for k in outcomes) for f in densities]
            outcomes, first = tuple(map(sp.Integer, range(len(outcomes)))), sp.S.Zero
            densities = [Categorical(outcomes, each).density(space.point) for each in masses]
        node = RocOfCounts(densities, space.point, rate, order, first)
        rules = [PairedOutcomes(node, outcomes)] if outcomes and rate == order == 1 else []
        moves = [Move(rule.value, rule, "pairing the outcomes") for rule in rules]
    else:
        node = Roc(densities, space.point, rate, order)
        moves = _continuous_curve(setting, node, given)
    return chain(node, moves, given, title).checked_by(setting.simulation.of_roc(_log_ratio(space), rate, order))


def _log_ratio(space: Space) -> sp.Expr:
    """A score that orders the points as the posterior does, without rounding to 0 or 1 as soon."""
    first, second = space.densities
    return sp.log((first + second / 10**300) / (second + first / 10**300))


def _continuous_curve(setting: Setting, node: Roc, given: Sequence[sp.Basic]) -> list[Move]:
    space = setting.space
    if isinstance(space, Line):
        return _by_monotone_ratio(space, node, given) or _by_supporting_lines(setting, node)
    if not isinstance(space, NormalPair):
        return []
    if space.distance is not None:
        rule = space.projection(node)
        return [Move(rule.rewritten, rule, "projecting"), *_by_monotone_ratio(space.line, rule.rewritten, given)]
    if node.order == node.rate == 1:
        other = {v: sp.Dummy(v.name, real=True) for v in space.point}
        gap, both = (
            space.score - substitute(space.score, other),
            space.densities[0] * substitute(space.densities[1], other),
        )
        # The scores of two draws tie only if the laws are the same. A tie counts one half.
        signs = [">", ">="] if gap == 0 or gap.free_symbols - {*other, *other.values()} else [">"]
        chances = (SpaceWhere((both, relation(gap, sign)), sp.Tuple(*other, *other.values())) for sign in signs)
        return [Move(sp.Add(*chances) / len(signs), (), "comparing two draws")]
    return _by_supporting_lines(setting, node)


def _by_monotone_ratio(line: Line, node: Roc, given: Sequence[sp.Basic]) -> list[Move]:
    def trend(cells: list[Cell], oracle: Oracle) -> Trend | None:
        directions = tuple(cell.direction for cell in cells)
        joined = all(before.end == after.start for before, after in pairwise(cells))
        if {1, -1} <= set(directions) or not joined or any(cell.score is sp.nan for cell in cells):
            return None
        return Trend((cells[0].lower, *(cell.upper for cell in cells)), tuple(cell.score for cell in cells), directions)

    first, second = line.laws
    tree = over_cells(line, given, trend) if first.support == second.support else None
    if any(leaf is None for _, leaf in leaves(tree)):
        return []
    proves = Oracle(line.context.assuming(*given)).proves

    def worked_out(leaf: Trend) -> sp.Expr:
        found = monotone_roc(node, line.laws, leaf.direction)
        if isinstance(found, Integral) and not found.body.has(Binder, *BRANCHING):
            found = integral(found.body, found.variable, found.lower, found.upper, proves)
        return shortened(found)

    value = by_cases(tree, worked_out)
    return [Move(value, MonotoneRatio(node, value, (first, second), tree), "the likelihood ratio is monotone")]


def _by_supporting_lines(setting: Setting, node: Roc) -> list[Move]:
    even = setting.model.with_priors(None)
    u = unused_symbol("u", names_in(even, node))
    equal = setting_for(even, u, node.rate, point=setting.point)
    questions = [rate_question(equal, u, index, [relation(u, ">"), relation(u, "<", 1)]) for index in (0, 1)]
    (tpr, fpr), (first, second) = map(equal.space.definition, questions), even.laws
    proof, rate = tuple(move.rule for move in equal.space.moves(questions[1])), answer(equal, questions[1])
    meets = None if node.rate == 1 else _at_a_jump(equal, rate, u, node.rate)
    rule = SupportingLines(node, (tpr, fpr), u, proof, (first, second))
    return [Move(roc_from_rate(node, rate, u, meets), rule, "the curve is the least of its tangents")]


def _at_a_jump(setting: Setting, fpr: sp.Expr, u: sp.Symbol, a: sp.Expr) -> sp.Expr | None:
    """The threshold at which FPR falls past a, if it may do so by a jump, which a `Root` would only bracket."""
    try:
        jumps = [atom for atom in atoms(setting) if atom.group_2 != 0]
    except InputError:
        return None
    cases = []
    for atom in jumps:
        start = answer(setting, rate_question(setting, atom.u, 1, ()))
        on_the_chord = all_of(relation(a, ">=", start), relation(a, "<=", start + atom.group_2))
        known = truth(on_the_chord)
        cases.append((atom.u, on_the_chord if known is None else sp.S(known)))
    return build(sp.Piecewise, *cases, (Root(fpr - a, u, 0, 1), sp.true)) if jumps else None


def concordance(setting: Setting) -> Derivation:
    """The chance that a draw from group 1 exceeds one from group 2."""
    (first, second), x = setting.model.laws, setting.point
    if first.dim != 1 or first.discrete:
        raise InputError("concordance needs two densities on the line")
    y = unused_symbol("y", names_in(setting.model, x))
    node, known = SpaceWhere((first.pdf(x) * second.pdf(y), x > y), sp.Tuple(x, y)), chance_below(second, first)
    value = Integral(first.sf(y) * second.density(y), y, *second.support) if known is None else known
    move = Move(value, TwoDraws(node, (first, second)), "")
    derivation = chain(node, [move], setting.model.assumptions, "Concordance")
    return derivation.checked_by(setting.simulation.of_roc(x, sp.S.One, 1))
