"""Named parts of a derivation, and writing them out."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.checker.core.signs import declared_comparisons
from symreject.errors import InputError, brief
from symreject.formula.abstract import Abstract, instantiate
from symreject.formula.binding import is_declared
from symreject.formula.domains import domain, erased_needs, restricted
from symreject.formula.expectation import Moment, Random, random_variables
from symreject.formula.matrices import as_number
from symreject.formula.pieces import BRANCHING, STEPPED
from symreject.formula.reading import Formula, declarations, read, read_all
from symreject.formula.records import is_integer
from symreject.formula.trees import at_point, moved_by, scope_of, substitute, subterms, transform


def _mentions(expr: sp.Basic, name: sp.Expr) -> bool:
    if not isinstance(name, AppliedUndef):
        # A moment binds its random variables, but a name still stands for its meaning there.
        return expr.has(name) if isinstance(name, Random) else name in expr.free_symbols
    return any(_is_call(node, name) for node in subterms(expr))


def _parameters(name: sp.Expr) -> tuple[sp.Symbol, ...]:
    return name.args if isinstance(name, AppliedUndef) else ()


def _is_call(node: sp.Basic, name: sp.Expr) -> bool:
    return isinstance(node, Abstract | AppliedUndef) and node.name == name.name


def _slope_written_out(name: sp.Expr, node: sp.Basic) -> sp.Basic:
    """g'(x) as a derivative for the checker, since SymPy's own would have a value at a kink of g."""
    if not (isinstance(node, Abstract) and _is_call(node, name) and any(node.orders)):
        return node
    slots = [sp.Dummy(real=True) for _ in node.arguments]
    return at_point(sp.Derivative(name.func(*slots), *zip(slots, node.orders, strict=True)), slots, node.arguments)


def _is_captured(expr: sp.Basic, name: sp.Expr, moving: set[sp.Basic]) -> bool:
    """Whether the name stands under a binder of one of the symbols that it depends on."""
    scopes = filter(None, map(scope_of, subterms(expr)))
    return any(moving.intersection(scope.variables) and _mentions(scope.inside, name) for scope in scopes)


def _certain_uses(expr: sp.Basic, name: sp.Expr, moving: set[sp.Basic]) -> Iterator[sp.Expr]:
    """The uses of the name that have a value wherever `expr` has: not in one case only, nor moved by a binder."""
    if isinstance(expr, sp.Piecewise) or not _mentions(expr, name):
        return
    if expr == name or _is_call(expr, name):
        yield expr
    scope = scope_of(expr)
    for part in scope.outside if scope else expr.args:
        yield from _certain_uses(part, name, moving)
    if scope and moving.isdisjoint(scope.variables):
        yield from (use for use in _certain_uses(scope.inside, name, moving) if not use.has(*scope.variables))


def _with_its_domain(name: sp.Expr, meaning: Formula, expr: sp.Basic) -> sp.Expr:
    """Under a binder, the needs that SymPy erased from the meaning can be kept only inside it."""
    scopes = [scope for scope in map(scope_of, subterms(expr)) if scope and _mentions(scope.inside, name)]
    moving = [variable for scope in scopes for variable in (*scope.variables, *_parameters(name))]
    return restricted(meaning.expr, [need for v in moving for need in erased_needs([*meaning.domain], meaning.expr, v)])


def _check_arguments(name: sp.Expr, meaning: sp.Basic, expr: sp.Basic) -> None:
    """With F(t) = P(X <= t), F(X) is not P(X <= X). And the parameters were read as numbers, which commute."""
    is_averaged = any(moment.has(*name.args) for moment in meaning.atoms(Moment))
    for call in (node for node in subterms(expr) if _is_call(node, name)):
        if is_averaged and random_variables(call):
            raise InputError(f"{name} has its argument in an expectation, so it cannot take a random one: {call}")
        if any(argument.is_Matrix for argument in call.args):
            raise InputError(f"{name} takes numbers, so write out {call}, or name it as a whole")


def matrix_names(definitions: Mapping[Any, Any], known: list[Any]) -> list[sp.MatrixSymbol]:
    """Declarations for the names that stand for matrices, which must not be read as numbers that commute."""
    if not isinstance(definitions, Mapping):
        raise InputError(f"where takes a dictionary from names to formulas, not {brief(definitions)}")
    found: list[sp.MatrixSymbol] = []
    for name, source in definitions.items():
        # An error may come from reading it apart from the rest; if not, it is raised when all are read together.
        try:
            meaning = read(source, [*known, *found]).expr
        except InputError:
            continue
        if meaning.is_Matrix and meaning.shape != (1, 1) and not isinstance(name, sp.MatrixSymbol):
            if not (isinstance(name, str) and name.strip().isidentifier()):
                raise InputError(f"{name} stands for a matrix, so it must be a plain name or a MatrixSymbol")
            found.append(sp.MatrixSymbol(name.strip(), *meaning.shape))
    return found


def check_definitions(definitions: list[tuple[Formula, Formula]]) -> None:
    """Each name is a symbol or a function of symbols, is defined once, and uses only the names before it."""
    for position, (name, meaning) in enumerate(definitions):
        is_function = isinstance(name.expr, AppliedUndef) and all(arg.is_Symbol for arg in name.expr.args)
        if not (isinstance(name.expr, sp.Symbol | sp.MatrixSymbol) or is_function):
            advice = "to take a built-in name, declare it in symbols="
            raise InputError(f"a definition names a symbol, or a function such as f(x), not {name} ({advice})")
        for parameter in _parameters(name.expr):
            if declared_comparisons(parameter) or parameter.is_integer:
                raise InputError(
                    f"{name} may be called at any real value, so {parameter} must be declared only as real"
                )
        if meaning.expr.is_Matrix and meaning.expr.shape != getattr(name.expr, "shape", (1, 1)):
            raise InputError(f"{name} stands for a matrix, so declare it as a MatrixSymbol of that shape")
        if any(earlier.expr.name == name.expr.name for earlier, _ in definitions[:position]):
            raise InputError(f"{name} is defined twice")
        for later, _ in definitions[position:]:
            if _mentions(meaning.expr, later.expr):
                raise InputError(f"the definition of {name} uses {later}, which must be defined before it")


def unfolded(formula: Formula, definitions: Mapping[sp.Expr, Formula]) -> Formula:
    """The formula with each name replaced by its meaning, and defined only where those are."""
    whole = _written_out(formula, definitions)
    if whole is formula or not (declared := _declared_and_bound([formula, *definitions.values()], definitions)):
        return whole
    # A bound variable takes values that its declaration may rule out, and SymPy has drawn on that in the meanings.
    plain = {name: sp.Symbol(name, real=True) for name in declared}
    line, *meanings = _with_symbols([formula, *definitions.values()], plain)
    careful = _written_out(line, dict(zip(definitions, meanings, strict=True)))
    if careful.expr == _renamed(whole.expr, plain):
        return whole
    bound = {name: sp.Dummy(name, real=True) for name in declared}
    free = {bound[name]: symbol for name, symbol in declared.items()}
    expr, *needs = (substitute(_renamed(part, bound), free) for part in (careful.expr, *careful.domain))
    return replace(whole, expr=expr, domain=tuple(needs))


def _declared_and_bound(formulas: list[Formula], names: Collection[sp.Expr]) -> dict[str, sp.Symbol]:
    """The symbols with a declaration that are bound around a named part. That of a sequence's limit stands."""
    bound = {
        variable.name
        for node in subterms(*(formula.expr for formula in formulas))
        for body, variables in moved_by(node)
        for variable in variables
        if variable.is_Symbol
        and not (isinstance(node, sp.Limit) and variable.is_integer)
        and any(_mentions(body, name) for name in names)
    }
    symbols = declarations(part for formula in formulas for part in formula.named or [formula.expr]) if bound else {}
    return {name: symbols[name] for name in sorted(bound & symbols.keys()) if is_declared(symbols[name])}


def _renamed(expr: sp.Basic, symbols: Mapping[str, sp.Symbol]) -> sp.Basic:
    return transform(expr, lambda node: symbols.get(node.name, node) if type(node) is sp.Symbol else node)


def _with_symbols(formulas: list[Formula], symbols: dict[str, sp.Symbol]) -> list[Formula]:
    """The formulas read again, with other symbols for some names."""
    names = declarations(found for formula in formulas for found in formula.named) | symbols
    sources = [
        f.text or Formula(_renamed(f.expr, symbols), tuple(_renamed(n, symbols) for n in f.domain)) for f in formulas
    ]
    return read_all(sources, names.values())


def _written_out(formula: Formula, definitions: Mapping[sp.Expr, Formula]) -> Formula:
    parts = [formula.expr, *formula.domain]
    named = list(definitions.items())
    for position, (name, meaning) in reversed(list(enumerate(named))):
        if not any(_mentions(part, name) for part in parts):
            continue
        if _parameters(name):
            # The parameters reach into the parts that the function is written in.
            meaning = _written_out(meaning, dict(named[:position]))
            _check_arguments(name, meaning.expr, _written_out(Formula(parts[0]), dict(named[:position])).expr)
        moving = meaning.expr.free_symbols - {*_parameters(name)}
        if is_captured := _is_captured(parts[0], name, moving):
            # These were taken out of a binder on which the name turns out to depend.
            parts = [parts[0], *(need for need in parts[1:] if not _mentions(need, name))]
        for use in dict.fromkeys(_certain_uses(parts[0], name, moving)):
            at = dict(zip(_parameters(name), use.arguments if isinstance(use, Abstract) else use.args, strict=False))
            parts += [substitute(need, at) for need in meaning.domain]
        value = _with_its_domain(name, meaning, parts[0])
        if isinstance(name, sp.MatrixSymbol):
            parts = [substitute(part, {name: value}, capture=True) for part in parts]
        elif name.is_Symbol:
            value = as_number(value)
            # What SymPy has simplified on the strength of the name's declaration must be true of its meaning.
            declared = [substitute(need, {name: value}) for need in declared_comparisons(name)]
            declared += [is_integer(value)] if name.is_integer else []
            if is_captured:
                value = restricted(value, declared)
            else:
                parts += declared
            parts = [substitute(part, {name: value}, capture=True) for part in parts]
        else:
            if value.has(*BRANCHING, *STEPPED):
                parts = [transform(part, partial(_slope_written_out, name)) for part in parts]
            parts = [instantiate(part, {name.name: sp.Lambda(name.args, value)}) for part in parts]
    if parts[0] is formula.expr:
        return formula
    needs = dict.fromkeys(need for need in (*parts[1:], *domain(parts[0])) if need is not sp.true)
    return replace(formula, expr=parts[0], domain=tuple(needs), form=None, text=None)
