"""The rates, slope and atoms of a model's ROC curve, and the range of its posterior."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import sympy as sp

from symreject.checker.core.roc_curves import ShellSqueeze, SlopeOfRates
from symreject.derivation.chain import Derivation
from symreject.errors import InputError
from symreject.formula.domains import restricted
from symreject.formula.nodes import Binder, Indicator
from symreject.formula.pieces import extreme
from symreject.formula.records import is_integer
from symreject.formula.trees import all_of, any_of, build, negation, relation, substitute
from symreject.laws.events import Slope
from symreject.laws.numbers import approximate, truth
from symreject.models.arguments import names_in, unused_symbol
from symreject.models.counts import extreme_ratios
from symreject.models.oracle import NoClosedForm, Oracle, by_cases, leaves
from symreject.models.profile import Cell, Level
from symreject.models.setting import Setting, chain
from symreject.models.spaces import Line, Move, Outcomes, Question, Space, Term
from symreject.models.vectors import TWO_CLASSES, NormalPair


class Atom(NamedTuple):
    """A value `u` that the posterior takes with positive probability, and the chord that it puts in the curve."""

    u: sp.Expr
    group_1: sp.Expr
    group_2: sp.Expr
    slope: sp.Expr


def rate_question(
    setting: Setting, u: sp.Expr, index: int, assumptions: Sequence[sp.Basic], *, above: bool = True
) -> Question:
    """The probability in one class that the posterior exceeds u, or that it does not."""
    contest = setting.contest(">", u)
    event = contest.comparison if above else negation(contest.comparison)
    return setting.question([Term(sp.S.One, index, event)], [contest], assumptions)


def atom_question(setting: Setting, u: sp.Expr, index: int, assumptions: Sequence[sp.Basic]) -> Question:
    """The probability in one class that the posterior equals u."""
    reaches, exceeds = setting.contest(">=", u), setting.contest(">", u)
    event = all_of(reaches.comparison, negation(exceeds.comparison))
    return setting.question([Term(sp.S.One, index, event)], [reaches, exceeds], assumptions)


def answer(setting: Setting, question: Question) -> sp.Expr:
    moves = setting.space.moves(question)
    return moves[-1].formula if moves else setting.space.definition(question)


def over_cells(space: Space, assumptions: Sequence[sp.Basic], procedure: Callable[..., Any]) -> Any:
    """The tree of `procedure(cells, oracle)` for the likelihood ratio on a line; None if there are no such cells."""
    line = space.line if isinstance(space, NormalPair) and space.distance is not None else space
    if not isinstance(line, Line):
        return None
    shape = (tuple(map(sp.S, TWO_CLASSES)), 0)

    def on_cells(found: dict, oracle: Oracle) -> Any:
        return procedure([cell for cell in found[shape] if cell.start is not sp.nan], oracle)

    try:
        return line.solver.in_each_case((shape,), assumptions, on_cells)
    except NoClosedForm:
        return None


def slope(setting: Setting, u: sp.Expr, assumptions: Sequence[sp.Basic]) -> Derivation:
    """dTPR/dFPR at the threshold u."""
    v = u if u.is_Symbol and u not in setting.model.free_symbols else unused_symbol("v", names_in(setting.model, u))
    inside = [relation(v, ">"), relation(v, "<", 1)]
    questions = [rate_question(setting, v, index, inside) for index in (0, 1)]
    node = Slope(map(setting.space.definition, questions), v, u)
    given = (*setting.model.assumptions, *assumptions)
    value = _where_the_curve_moves(setting, Level(u, setting.odds), given)
    moves = _through_derivatives(setting, node, questions) if v == u and not value.has(sp.Piecewise) else []
    example = _at_an_atom(setting, u) if v == u and setting.model.laws[0].discrete else sp.true
    rule = () if moves else ShellSqueeze(node, setting.odds, Level(v, setting.odds).ratio, example)
    moves.append(Move(value, rule, "cancelling" if moves else "squeezing the chords of thin shells"))
    derivation = chain(node, moves, given, "The slope of the ROC curve")
    estimators = setting.simulation.of_slope(node, setting.posteriors[0])
    if example is not sp.true:
        # Balls cannot tell that a threshold is exactly at an atom.
        known = {value: Level(u, setting.odds).ratio}
        estimators = [replace(e, assume=[example], instance=lambda expr: expr.xreplace(known)) for e in estimators[:1]]
    return derivation.checked_by(*estimators)


def _at_an_atom(setting: Setting, u: sp.Expr) -> sp.Basic:
    """That the threshold is the posterior of the first count that both classes can give."""
    count = extreme(sp.Max, [law.support[0] for law in setting.model.laws])
    return relation(u, "==", substitute(setting.posteriors[0], {setting.point: count}))


def _through_derivatives(setting: Setting, node: Slope, questions: list[Question]) -> list[Move]:
    """The steps that differentiate the two rates, if each is one explicit formula."""
    answers = [setting.space.moves(question) for question in questions]
    if not all(answers) or any(moves[-1].formula.has(sp.Piecewise, Binder, sp.Max, sp.Min) for moves in answers):
        return []
    (tpr, fpr), u = (moves[-1].formula for moves in answers), node.variable
    rule = SlopeOfRates(node, tuple(tuple(move.rule for move in moves) for moves in answers))
    return [
        Move(sp.Derivative(tpr, u) / sp.Derivative(fpr, u), rule, "the two rates"),
        Move(sp.factor_terms(tpr.diff(u)) / sp.factor_terms(fpr.diff(u)), (), "by the chain rule"),
    ]


def _where_the_curve_moves(setting: Setting, level: Level, given: Sequence[sp.Basic]) -> sp.Expr:
    """The level's ratio where the posterior comes arbitrarily close to its threshold, and undefined elsewhere."""
    space, u = setting.space, level.threshold
    if isinstance(space, Outcomes):
        return _given(level.ratio, any_of(*(relation(u, "==", p) for p in _listed_posteriors(setting))))
    if setting.model.laws[0].discrete:
        return _given(level.ratio, _is_an_atom(setting, atom_question(setting, u, 1, given)))

    def value(cells: list[Cell], oracle: Oracle) -> sp.Expr:
        near = (level.is_passed(c.greatest, ">=", oracle) and level.is_passed(c.least, "<=", oracle) for c in cells)
        return level.ratio if any(near) else sp.nan

    tree = over_cells(space, given, value)
    if tree is not None:
        return by_cases(tree)
    if type(space) is Space:
        return level.ratio
    try:
        least, greatest = posterior_range(setting)
        return _given(
            level.ratio,
            all_of(*(relation(u, s, end) for s, end in ((">=", least), ("<=", greatest)) if end not in (0, 1))),
        )
    except InputError:
        fpr = answer(setting, rate_question(setting, u, 1, given))
        return _given(level.ratio, all_of(relation(fpr, ">"), relation(fpr, "<", 1)))


def _is_an_atom(setting: Setting, question: Question) -> sp.Basic:
    """The statement that some count has the posterior of the question."""
    space = setting.space
    tree = space.cases(question) if isinstance(space, Line) else None
    if tree is None:
        return relation(answer(setting, question), ">")
    cases = []
    for conditions, case in leaves(tree):
        spans = [span for span in case.where(question.terms[0].event).spans() if span.label]
        counted = (_is_whole(span.lower) if span.lower == span.upper else sp.true for span in spans)
        cases.append(all_of(*conditions, any_of(*counted)))
    return any_of(*cases)


def _is_whole(point: sp.Expr) -> sp.Basic:
    if point.free_symbols:
        return is_integer(point)
    return sp.S(bool(truth(relation(point, "==", sp.floor(approximate(point, 100) + sp.S.Half)))))


def _given(value: sp.Expr, condition: sp.Basic) -> sp.Expr:
    known = truth(condition)
    if known is None and any(node.has(sp.Piecewise) for node in condition.atoms(Binder)):
        # In a condition of a Piecewise, SymPy would pull the inner cases out from under their bound variable.
        return value / Indicator(condition)
    return restricted(value, [condition if known is None else sp.S(known)])


def _listed_posteriors(setting: Setting) -> list[sp.Expr]:
    space: Any = setting.space
    values = (substitute(setting.posteriors[0], {space.point: k}) for k in space.outcomes)
    return list(dict.fromkeys(value for value in values if value is not sp.nan))


def posterior_range(setting: Setting) -> tuple[sp.Expr, sp.Expr]:
    """The infimum and the supremum of the posterior."""
    space, level = setting.space, Level(sp.S.Half, setting.odds)

    def bounds(values: list[sp.Expr], proves: Callable[[sp.Basic], bool]) -> sp.Tuple:
        return sp.Tuple(*(extreme(head, values, proves) for head in (sp.Min, sp.Max)))

    if isinstance(space, Outcomes):
        return tuple(bounds(_listed_posteriors(setting), Oracle(space.context).proves))

    def of_cells(cells: list[Cell], oracle: Oracle) -> sp.Tuple:
        ratios = (value for cell in cells for value in _extreme_ratios(cell, space))
        return bounds([level.of(ratio) for ratio in ratios], oracle.proves)

    tree = over_cells(space, setting.model.assumptions, of_cells)
    if tree is not None:
        return by_cases(tree, lambda pair: pair[0]), by_cases(tree, lambda pair: pair[1])
    if isinstance(space, NormalPair) and not space.score.free_symbols - set(space.point):
        return level.of(_extreme_of_quadratic(space, -1)), level.of(_extreme_of_quadratic(space, 1))
    if space.laws[0].discrete and (ratios := extreme_ratios(*space.laws)):
        return tuple(bounds([*map(level.of, ratios)], Oracle(space.context).proves))
    advice = "; give its parameters values with model.subs" * bool(setting.model.free_symbols)
    raise InputError(f"no formula was found for the range of this posterior{advice}")


def _extreme_ratios(cell: Cell, space: Space) -> list[sp.Expr]:
    """Counts reach the end of a cell only if it is whole, and otherwise the whole number next to it."""
    ends = [(cell.lower, cell.start, sp.ceiling), (cell.upper, cell.end, sp.floor)]
    return [
        sp.exp(substitute(cell.score, {space.point: build(whole, end)}))
        if space.laws[0].discrete and cell.direction and not (end.is_infinite or end.is_integer)
        else value
        for end, value, whole in ends
    ]


def _extreme_of_quadratic(space: NormalPair, side: int) -> sp.Expr:
    """The greatest (side 1) or least value of the likelihood ratio."""
    curvature = sp.hessian(space.score, space.point)
    gradient = sp.Matrix([space.score.diff(v) for v in space.point]).subs(dict.fromkeys(space.point, 0))
    top = -curvature.pinv() * gradient
    if not ((-side * curvature).is_positive_semidefinite and (curvature * top + gradient).expand().is_zero_matrix):
        return sp.oo if side > 0 else sp.S.Zero
    return sp.exp(sp.expand(space.score.subs(dict(zip(space.point, top, strict=True)))))


def atoms(setting: Setting) -> list[Atom]:
    """The atoms of the posterior, by rising u if they are numbers."""
    space, given, level = setting.space, setting.model.assumptions, Level(sp.S.Half, setting.odds)
    if isinstance(space, Outcomes):
        values = _listed_posteriors(setting)
    elif space.laws[0].discrete:
        raise InputError("every count gives an atom, and there are too many to list; ask for one with model.atom(u)")
    else:
        tree = over_cells(
            space, given, lambda cells, _: sp.Tuple(*(level.of(c.start) for c in cells if not c.direction))
        )
        found = [()] if isinstance(space, NormalPair) and tree is None else [leaf for _, leaf in leaves(tree)]
        if len(set(found)) != 1 or found[0] is None:
            raise InputError(
                "the atoms depend on the parameters; say more with assume=, or give values with model.subs"
            )
        values = list(dict.fromkeys(found[0]))
    if not any(value.free_symbols for value in values):
        values = sorted({approximate(value, 200): value for value in values}.values(), key=approximate)
    masses = [[answer(setting, atom_question(setting, u, index, given)) for index in (0, 1)] for u in values]
    return [Atom(u, one, two, sp.oo if two == 0 else one / two) for u, (one, two) in zip(values, masses, strict=True)]
