"""Reflections that leave a law and a problem as they are, and so leave its unique solution in place."""

from collections import Counter

import sympy as sp

from symreject.checker.core.functional.cells import Cell, cells
from symreject.checker.core.functional.parts import Parts, System
from symreject.checker.core.functional.terms import expanded, numbered
from symreject.checker.core.rule import Unproved
from symreject.formula.abstract import Abstract
from symreject.formula.expectation import Expectation
from symreject.formula.observations import Draw, observations_in
from symreject.formula.populations import Population, Variate
from symreject.formula.slopes import slope
from symreject.formula.trees import relation, substitute


def centre_of(law: Population, parts: Parts) -> sp.Expr | None:
    """The point about which a continuous scalar law is symmetric, if its components show one."""
    shapes = []
    for part in law.args:
        if len(part.variates) != 1 or len(part.coordinates.expr) != 1:
            return None
        (variable,), (value,), (variate,) = part.coordinates.variables, part.coordinates.expr, part.variates
        middle = _middle(variate, parts)
        if middle is None or slope(value, variable).has(variable):
            return None
        shapes.append((substitute(value, {variable: middle}), part.weight, slope(value, variable), variate))
    centre = expanded(sp.Add(*(place * weight for place, weight, *_ in shapes)))
    sides = (Counter((expanded(side * (place - centre)), *rest) for place, *rest in shapes) for side in (1, -1))
    return centre if next(sides) == next(sides) else None


def _middle(variate: Variate, parts: Parts) -> sp.Expr | None:
    if variate.is_discrete or variate.lower.is_infinite != variate.upper.is_infinite or variate.has(Abstract):
        return None
    middle, y = sp.S.Zero if variate.lower.is_infinite else (variate.lower + variate.upper) / 2, numbered("y", 0)
    return middle if parts.proves(relation(variate.density(2 * middle - y), "==", variate.density(y))) else None


def mirror_of(system: System, centre: sp.Expr, parts: Parts) -> dict[sp.Symbol, sp.Expr] | None:
    """The reflection of the unknowns, in reverse order, if it goes with that of X to leave the problem as it is."""
    unknowns = system.unknowns
    mirror = {unknown: 2 * centre - other for unknown, other in zip(unknowns, unknowns[::-1], strict=True)}
    images = dict(mirror)
    for symbol in parts.among(sp.Tuple(system.goal, system.region)):
        if symbol not in unknowns:
            images[symbol] = _image(symbol, mirror, centre, parts)
    if None in images.values() or not parts.proves(substitute(system.region, images)):
        return None
    if not isinstance(system.goal, sp.Tuple):
        return mirror if expanded(substitute(system.goal, images) - system.goal) == 0 else None
    is_odd = len(unknowns) == 1 and expanded(substitute(system.goal[0], images) + system.goal[0]) == 0
    return mirror if is_odd else None


def _image(symbol: sp.Symbol, mirror: dict, centre: sp.Expr, parts: Parts) -> sp.Expr | None:
    """The value of a part at the reflected unknowns, if that is the part itself or a constant less the part."""
    definition, x = parts.definitions[symbol], Draw().observation()
    if not parts.depends(symbol, mirror):
        return symbol
    if not isinstance(definition, Expectation) or observations_in(body := definition.args[0]) != [x]:
        return None
    if any(parts.depends(other, mirror) for other in parts.among(body) if other not in mirror):
        return None
    reflected = substitute(body, {**mirror, x: 2 * centre - x})
    try:
        if all(expanded(cell.value) == 0 for cell in cells(Cell(body - reflected), x, parts.proves)):
            return symbol
        # The added symbol keeps the cells on which the sum is 0.
        totals = {expanded(cell.value) - symbol for cell in cells(Cell(body + reflected + symbol), x, parts.proves)}
    except Unproved:
        return None
    total = totals.pop()
    return None if totals or total.has(x, *mirror) else total - symbol
