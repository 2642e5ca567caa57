"""Numerical tests that a result exists at a concrete law, so that a missing one is an error and not a formula."""

from collections.abc import Iterator
from itertools import chain

import sympy as sp
from flint import ctx

from symreject.checker.core.functional.parts import Need
from symreject.checker.core.functional.rule import EXISTS, Working
from symreject.checker.core.functional.terms import unfolded, unfolder
from symreject.checker.core.smoothness import is_abstract
from symreject.checker.points import Values, witnesses
from symreject.checker.search import context_for
from symreject.errors import InputError
from symreject.formula.balls import Evaluator, Imprecise, NoValue, Undefined, exact
from symreject.formula.domains import domain
from symreject.formula.estimates import surely
from symreject.formula.nodes import Binder, Root
from symreject.formula.populations import Total
from symreject.formula.solution import Solution
from symreject.formula.trees import shown, substitute, subterms
from symreject.functionals.rivals import lower_point, second_crossing
from symreject.functionals.setting import Setting

_BITS = 128
_FAILURES = {
    "nonsingular Jacobian": "the Jacobian of its equations is singular",
    "off a jump": "it falls on a jump or a kink",
}


def check_existence(working: Working, setting: Setting, subject: str) -> None:
    """Raise `InputError` if a part has no value or a condition fails, whatever the values of any symbols."""
    write = unfolder(working.definitions)
    written = {symbol: write(symbol) for symbol in working.definitions}
    with ctx.workprec(_BITS):
        faults = chain(_failed_needs(working, written), _divergent(working, written))
        fault = _missing_part(working, written, setting) or next(faults, None)
    if fault:
        raise InputError(f"{subject} does not exist here: {fault}")


def _missing_part(working: Working, written: dict[sp.Symbol, sp.Expr], setting: Setting) -> str | None:
    for symbol, value in working.definitions.items():
        if fault := _first_fault(value, written, setting):
            meaning = working.parts.definitions[symbol]
            what = symbol.name if isinstance(meaning, Binder) else unfolded(meaning, working.parts.definitions)
            return f"{what} has no value ({fault})"
    for value in working.values:
        if fault := _first_fault(value, written, setting):
            return f"an expectation in it has no value ({fault})"
    results = [substitute(value, written) for value in working.values]
    if any(value.has(sp.nan, sp.zoo) for value in results):
        return "the functional divides by zero"
    failed = (need for value in results for need in domain(value) if _is_number(need) and _fails(need))
    return next((f"the functional needs {shown(need)}" for need in failed), None)


def _first_fault(value: sp.Expr, written: dict[sp.Symbol, sp.Expr], setting: Setting) -> str | None:
    binders = (substitute(node, written) for node in [*subterms(value)][::-1] if isinstance(node, Binder))
    return next(filter(None, (_fault(node, setting) for node in binders if _is_number(node))), None)


def _is_number(expr: sp.Basic) -> bool:
    return not expr.free_symbols and not is_abstract(expr)


def _fault(node: Binder, setting: Setting) -> str | None:
    try:
        value = Evaluator({}, rigorous=False).ball(node)
    except NoValue as error:
        return "the sum may diverge" if isinstance(node, Total) and not isinstance(error, Undefined) else str(error)
    if isinstance(node, Solution) and (point := lower_point(node, Evaluator({}, rigorous=False))):
        return f"its objective is lower far off, at {point}; narrow it with where=, or give near="
    if not isinstance(node, Root):
        return None
    there = Evaluator({node.variable: value}, rigorous=False)
    if not all(surely(there, need) for need in domain(node.body) if isinstance(need, sp.Ne)):
        return "its equation changes sign at a pole"
    other = second_crossing(node, value, setting.landmarks, Evaluator({}, rigorous=False))
    return other and "its equation has another root between {:.4g} and {:.4g}; narrow it with where=".format(*other)


def _fails(statement: sp.Basic) -> bool:
    """Sides that agree to the working precision count as equal, and an equation fails if a side sits on a jump."""
    try:
        return not Evaluator({}, rigorous=False).holds(statement)
    except Imprecise:
        if not statement.is_Relational or statement.rel_op in ("<=", ">="):
            return False
    except NoValue:
        return False
    try:
        with ctx.workprec(_BITS if isinstance(statement, sp.Eq) else 4 * _BITS):
            gap = Evaluator({}, rigorous=False).ball(statement.lhs - statement.rhs)
    except NoValue:
        return isinstance(statement, sp.Eq)
    return gap.rad() > 1e-6 if isinstance(statement, sp.Eq) else gap.contains(0) and gap.rad() < 1e-100


def _failed_needs(working: Working, written: dict[sp.Symbol, sp.Expr]) -> Iterator[str]:
    for need in working.needs:
        if need.statement is not None:
            statement = substitute(need.statement, written)
            if statement is sp.false or (_is_number(statement) and _fails(statement)) or _is_void(statement):
                yield _complaint(need, working)


def _divergent(working: Working, written: dict[sp.Symbol, sp.Expr]) -> Iterator[str]:
    """Integrals with symbols, which the result does not show, that diverge at all values tried."""
    for need in (need for need in working.needs if need.text == EXISTS):
        operator = substitute(need.terms[0], written)
        points = [*witnesses(context_for(working.parts.proves.hypotheses), operator.free_symbols)]
        if operator.free_symbols and points and all(_is_undefined(operator, point) for point in points):
            yield f"{shown(operator)} diverges at each value of its symbols that was tried; see assume="


def _is_undefined(expr: sp.Expr, point: Values) -> bool:
    try:
        with ctx.workprec(64):
            Evaluator({symbol: exact(value) for symbol, value in point.items()}).ball(expr)
    except NoValue as error:
        return isinstance(error, Undefined)
    return False


def _is_void(statement: sp.Basic) -> bool:
    return isinstance(statement, sp.Ne) and statement.lhs == statement.rhs


def _complaint(need: Need, working: Working) -> str:
    names = {symbol: sp.Symbol(symbol.name) for symbol in working.parts.definitions}
    text = need.text.format(*(shown(term.xreplace(names)) for term in need.terms))
    return f"{_FAILURES.get(need.kind, 'a condition fails')} (it needs {text})"
