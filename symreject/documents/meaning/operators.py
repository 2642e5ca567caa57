"""What the operators that bind a variable stand for: sums, products, integrals, limits and derivatives."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

from symreject.documents.meaning import algebra, vectors
from symreject.documents.meaning.algebra import is_matrix, number
from symreject.documents.meaning.invented import UNSTATED
from symreject.documents.meaning.notation import Kind
from symreject.documents.source.tokens import UnreadableError
from symreject.documents.source.vocabulary import SIGNS
from symreject.documents.syntax.tree import NOTHING, Name, Node
from symreject.formula.nodes import Integral
from symreject.formula.trees import scope_of

if TYPE_CHECKING:
    from symreject.documents.meaning.translation import Meaning


def _unstated(meaning: Meaning, end: Node, role: str, variable: Name) -> sp.Basic:
    """A limit of a sum or integral, or a symbol for it where the author gives none."""
    if end != NOTHING:
        return number(meaning.value(end))
    return meaning.symbol(Name(f"{UNSTATED}_{role}_{variable.key}", latex=rf"\text{{{role} }}{variable.latex}"))


def sum_or_product(meaning: Meaning, node: Node) -> sp.Basic:
    """A sum or product: body, index, first and last value, and a relation that restricts the index."""
    body, variable, lower, upper, restriction = node.args
    name, head = variable.name, sp.Sum if node.text == "sum" else sp.Product
    index = meaning.symbol(name)
    if restriction.text == r"\in" and (members := _members(restriction.args[1])):
        terms = [meaning.within(name, number(meaning.value(member)), body) for member in members]
        return algebra.add(terms) if head is sp.Sum else algebra.multiply(terms)
    extents = {each for stem in body.numbered_by(name.key) for each in meaning.notation.extents.get(stem, ())}
    if lower == upper == NOTHING and restriction.text != r"\in" and len(extents) == 1:
        lower, upper = extents.pop()
    counts = (
        lower != NOTHING
        or upper != NOTHING
        or any(name_.parts and Node("name", name=name_).mentions(name.key) for name_ in body.names())
    )
    if counts or name.key in tuple("ijkl"):
        term = meaning.within(name, index, body)
    else:
        # The members of a set may be any numbers, so they are numbered.
        values = sp.IndexedBase(sp.Symbol(meaning.notation.claim(name.key, Kind.MEMBERS, name), real=True))
        term = meaning.within(name, values[index], body)
    if restriction.text in SIGNS:
        inside = meaning.within(name, index, Node("indicator", (restriction,)))
        term = inside * term if head is sp.Sum else term**inside
    over = restriction.args[1] if restriction.text == r"\in" else variable
    whole = over.name.letter.lower() == name.letter.lower() or restriction.text in SIGNS
    extent = name if whole else Name(sp.sstr(meaning.value(over)), latex=over.name.latex)
    first = sp.S.One if lower == NOTHING else number(meaning.value(lower))
    limits = (index, first, _unstated(meaning, upper, "count", extent))
    return vectors.Total(term, *limits) if is_matrix(term) and head is sp.Sum else head(number(term), limits)


def integral(meaning: Meaning, node: Node) -> sp.Basic:
    body, variable, lower, upper = node.args
    if variable.kind != "name":  # d(g(t)) is g'(t) dt, and the limits are those of t.
        running = Node("name", name=_running_variable(meaning, variable, [lower, upper]))
        if meaning.choices.choose("differential", running.name.latex, False):
            return _in_new_variable(meaning, node, meaning.symbol(running.name))
        body, variable = Node("product", (body, Node("derivative", (variable, running)))), running
    symbol = meaning.symbol(variable.name)
    if meaning.notation.shapes.of(variable.name):
        raise UnreadableError(f"cannot read an integral over the vector {variable.name.latex}")
    integrand = number(meaning.within(variable.name, symbol, body))
    if upper != NOTHING:
        return Integral(integrand, symbol, _unstated(meaning, lower, "start", variable.name), meaning.value(upper))
    if lower.name.key == "Rbb":
        return Integral(integrand, symbol, -sp.oo, sp.oo)
    whole = lower == NOTHING or (lower.name.marks and lower.name.letter.lower() == variable.name.letter.lower())
    region = variable.name if whole else Name(sp.sstr(meaning.value(lower)), latex=lower.name.latex)
    return Integral(integrand, symbol, *(_unstated(meaning, NOTHING, end, region) for end in ("start", "end")))


def _in_new_variable(meaning: Meaning, node: Node, old: sp.Symbol) -> sp.Basic:
    """An integral by d(g(t)), read with the limits of g(t)."""
    body, inner, lower, upper = meaning.numbers(node)
    new = sp.Symbol(f"{old}'", real=True)
    if (body := body.subs(inner, new)).has(old):
        raise UnreadableError("the integrand is no formula in what it is integrated by")
    return Integral(body, new, lower, upper)


def limit(meaning: Meaning, node: Node) -> sp.Basic:
    body, variable, point = node.args
    if variable.kind != "name":
        raise UnreadableError("cannot read a limit in anything but one variable")
    symbol, target = meaning.symbol(variable.name), number(meaning.value(point))
    side = node.text or ("-" if target is sp.oo else "+" if target is -sp.oo else "+-")
    return sp.Limit(number(meaning.within(variable.name, symbol, body)), symbol, target, side)


def derivative(meaning: Meaning, node: Node) -> sp.Basic:
    result = meaning.value(node.args[0])
    if meaning.notation.hides_arguments(result):
        raise UnreadableError("cannot differentiate a function whose values are matrices")
    for variable in node.args[1:]:
        if variable.kind == "repeated":
            by, order = meaning.numbers(variable)
            if order.is_number:
                raise UnreadableError("the order of a derivative is one digit, or a formula in symbols")
            result = sp.Derivative(number(result), (by, order))
            continue
        by = meaning.value(variable)
        if is_matrix(result):
            raise UnreadableError("cannot read the derivative of a vector")
        by = by if isinstance(by, sp.Indexed | vectors.Numbered) else _at_estimate(by, result)
        if _moves_a_mean(variable, node.args[0]):
            raise UnreadableError("cannot differentiate a sample mean by one of its data: write the mean out")
        if isinstance(by, sp.MatrixSymbol | vectors.Numbered):
            result = vectors.Gradient(by, result)
        elif isinstance(by, sp.Symbol | sp.Indexed):
            result = sp.Derivative(_apart_from(by, result), by)
        elif len(by.free_symbols) == 1 and not by.has(sp.MatrixSymbol):
            (symbol,) = by.free_symbols
            result = sp.Derivative(result, symbol) / by.diff(symbol)
        else:
            raise UnreadableError("cannot differentiate with respect to this formula")
    return result


def _moves_a_mean(variable: Node, body: Node) -> bool:
    """Whether the variable is a datum such as x_1, and the body holds the mean of those data."""
    plain = {name.letter for name in variable.names() if not name.marks}
    return any("bar" in name.marks and name.letter in plain for name in body.names())


def _apart_from(entry: sp.Basic, body: sp.Basic) -> sp.Basic:
    """A body in which no sum runs over the j of the entry a_j that it is differentiated by."""

    def renamed(node: sp.Basic) -> sp.Basic | None:
        scope = scope_of(node) if isinstance(node, sp.Sum | sp.Product) else None
        if scope is None or scope.variables[0] not in getattr(entry, "indices", ()):
            return None
        index = sp.Symbol(f"{scope.variables[0]}'", real=True)
        return scope.build((index,), algebra.put(scope.inside, {scope.variables[0]: index}), scope.outside)

    return algebra.rewritten(body, renamed)


def _at_estimate(by: sp.Basic, body: sp.Basic) -> sp.Basic:
    """In dL(\\hat\\mu)/d\\mu the variable is the one with the hat."""
    hatted = {s.name.replace("hat", "", 1): s for s in body.free_symbols if isinstance(s, sp.Symbol | sp.MatrixSymbol)}
    return by.xreplace({s: hatted[s.name] for s in by.free_symbols - body.free_symbols if s.name in hatted})


def evaluated(meaning: Meaning, node: Node) -> sp.Basic:
    """A body at one point, or its change between two: body, variable, lower and upper point."""
    body, variable, *points = node.args
    ends = [number(meaning.value(point)) for point in points if point != NOTHING]
    name = variable.name if variable.kind == "name" else _running_variable(meaning, body, points)
    symbol = meaning.symbol(name)
    formula = number(meaning.within(name, symbol, body))
    values = [_value_at(formula, symbol, end, side) for end, side in zip(ends, "+-", strict=False)]
    return values[-1] - values[0] if len(values) == 2 else values[0]


def _running_variable(meaning: Meaning, body: Node, points: list[Node]) -> Name:
    names = {name.key: name for name in body.names() if name.key not in ("e", "pi")}
    inner = {node.args[1].name.key for node in body.walk() if node.kind == "integral"}
    fixed = {name.key for point in points for name in point.names()}
    found = (set(names) & meaning.notation.integration_variables or set(names)) - fixed - inner
    if len(found) != 1:
        raise UnreadableError("cannot tell which variable runs between these limits")
    return names[found.pop()]


def _members(node: Node) -> tuple[Node, ...]:
    """The members of a set that is written out in full."""
    if node.kind == "opaque" and node.text == r"\{" and node.args[0].kind == "list":
        members = node.args[0].args
        return () if any(member.kind == "label" for member in members) else members
    return ()


def _value_at(formula: sp.Basic, symbol: sp.Symbol, point: sp.Basic, side: str) -> sp.Basic:
    if not point.has(sp.oo, -sp.oo):
        value = algebra.put(formula, {symbol: point})
        if not value.has(sp.nan, sp.zoo):
            return value
    return sp.Limit(formula, symbol, point, side)
