"""The meaning of written integrals, sums, limits and derivatives, and of the variables that they bind."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import sympy as sp
from sympy.core.relational import Relational

from symreject.formula.domains import erased_needs, false_where_undefined, range_requirements, restricted
from symreject.formula.expectation import Independent
from symreject.formula.indexed import always
from symreject.formula.matrices import as_number
from symreject.formula.nodes import Integral, Root
from symreject.formula.records import is_integer
from symreject.formula.syntax import FOR_ALL, Form, walk
from symreject.formula.trees import all_of, at_point, build, conjuncts, relation, scope_of, substitute
from symreject.formula.vocabulary import may_be_abstract

if TYPE_CHECKING:
    from symreject.formula.meaning import Meaning

_SIGNS = {">": "positive", ">=": "nonnegative", "<": "negative", "<=": "nonpositive"}


def is_declared(variable: sp.Basic, *known: str) -> bool:
    """Whether more is declared of a symbol than that it is real, and the `known` facts."""
    declared = variable._assumptions_orig if type(variable) is sp.Symbol else {}
    return any(fact not in ("real", "commutative", *known) and true is not None for fact, true in declared.items())


@contextmanager
def _undeclared(meaning: "Meaning", variable: sp.Expr, *kept: str) -> Iterator[sp.Expr]:
    """A bound variable takes values that its declaration may rule out, so a plain one stands in for it.

    `kept` names what is true of it on its range.
    """
    if not is_declared(variable, *kept):
        yield variable
        return
    meaning.names[variable.name] = sp.Dummy(variable.name, real=True, integer=("integer" in kept) or None)
    yield meaning.names[variable.name]
    meaning.names[variable.name] = variable


def _variable(meaning: "Meaning", form: Form, *, may_be_entry: bool = False) -> sp.Expr:
    variable = meaning.term(form)
    if not (variable.is_Symbol or (may_be_entry and isinstance(variable, sp.Indexed))):
        raise meaning.error(form, "expected the name of a variable")
    return variable


def _bound(meaning: "Meaning", needs: list[sp.Basic], body: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """The body of a binder. Needs that SymPy erased, and that involve the variable, stay inside it."""
    meaning.needs += [need for need in needs if not need.has(variable)]
    return restricted(body, erased_needs(needs, body, variable))


def _over_range(head: Any, meaning: "Meaning", body: Form, *ranges: Form) -> sp.Expr:
    if not ranges or ranges[-1].kind != "tuple" or len(ranges[-1].children) != 3:
        raise meaning.error((body, *ranges)[-1], "expected a range such as (x, 0, 1)")
    variable, ends = _variable(meaning, ranges[-1].children[0]), [*map(meaning.term, ranges[-1].children[1:])]
    is_interval = head in (Integral, Root)
    signs = _signs_between(*ends) if is_interval else ["integer", *_signs_from(ends[0])]
    with _undeclared(meaning, variable, *signs) as plain:
        inner, needs = meaning.apart(
            lambda: _over_range(head, meaning, body, *ranges[:-1]) if ranges[:-1] else as_number(meaning.term(body))
        )
    if is_interval:
        return _redeclared(head(_bound(meaning, needs, inner, plain), plain, *ends), {variable: plain})
    meaning.needs += range_requirements(*ends)
    if ends[0] == 0 and ends[1].is_Symbol and not ends[1].is_nonnegative:
        meaning.needs.append(relation(ends[1], ">="))  # the n of 0..n is a count, though -1 would give an empty range
    whole = sp.Eq(sp.floor(plain, evaluate=False), plain, evaluate=False)
    term = _bound(meaning, [need for need in needs if need != whole], inner, plain)
    return _redeclared(build(head, term, (plain, *ends)), {variable: plain})


def _limit(meaning: "Meaning", body: Form, variable: Form, target: Form, side: Form | None = None) -> sp.Expr:
    symbol, point = _variable(meaning, variable), meaning.term(target)
    signs = _signs_between(point, point if side and side.text != "right" else sp.oo)
    with _undeclared(meaning, symbol, *signs, *["integer"] * bool(symbol.is_integer)) as plain:
        inner, needs = meaning.apart(meaning.term, body)
    sides = {"right": "+", "left": "-", "both": "+-"}
    if side and side.text not in sides:
        raise meaning.error(side, "the side of a limit is '+', '-' or '+-'")
    node = sp.Limit(_bound(meaning, needs, inner, plain), plain, point, sides[side.text] if side else "+")
    return _redeclared(node, {symbol: plain})


def _derivative(meaning: "Meaning", body: Form, first: Form, *others: Form) -> sp.Expr:
    counts: list[list[sp.Expr]] = []
    for form in (first, *others):
        if counts and form.kind not in ("name", "index", "tuple"):
            counts[-1][1] = meaning.term(form)
        else:
            if counts and form.kind == "name" and _may_be_an_order(meaning, form, body):
                advice = f"write ({counts[-1][0]}, {form.text}) for an order, or ({form.text}, 1) for a variable"
                raise meaning.error(form, f"{form.text} may be the order of the derivative: {advice}")
            variable, *order = form.children if form.kind == "tuple" else (form,)
            counts.append(
                [_variable(meaning, variable, may_be_entry=True), meaning.term(order[0]) if order else sp.S.One]
            )
    if any(order.is_Number and order > 100 for _, order in counts):
        raise OverflowError("a derivative of order above 100")
    moving = {variable: variable for variable, _ in counts}
    if not any(variable.is_integer and variable.is_Symbol for variable in moving):
        return sp.Derivative(as_number(meaning.term(body)), *map(tuple, counts))
    inner, plain = _read_at(meaning, body, moving)
    declared = substitute(inner, {new: old for old, new in plain.items()})
    if substitute(declared, plain) == inner:
        return sp.Derivative(declared, *map(tuple, counts))
    return at_point(sp.Derivative(inner, *((plain[v], k) for v, k in counts)), [*plain.values()], [*plain])


def stated_sign(form: Form) -> tuple[str, str] | None:
    """The name and the sign, for a text such as "f(x, y) > 0 for all x, y"."""
    match form:
        case Form("call", head, (Form("relation", sign, (Form("call") as call, Form("number", "0"))), names)):
            is_plain = call.children == names.children and len({*names.children}) == len(names.children)
            if head == FOR_ALL and is_plain and sign in _SIGNS and may_be_abstract(call.text) and "'" not in call.text:
                return call.text, _SIGNS[sign]
    return None


def _for_all(meaning: "Meaning", body: Form, names: Form, *conditions: Form) -> sp.Basic:
    if stated := stated_sign(Form("call", FOR_ALL, (body, names, *conditions))):
        function, sign = stated
        if not getattr(meaning.term(body.children[0]), f"is_{sign}"):
            raise meaning.error(body, f"that {function} is {sign} everywhere can be assumed, but not claimed")
        return sp.true
    indices = [_variable(meaning, name) for name in names.children]
    parts, guards = _asserted(meaning, body), [part for form in conditions for part in _asserted(meaning, form)]
    subscripts = sp.Tuple(*(entry.indices for entry in sp.Tuple(*parts).atoms(sp.Indexed))).free_symbols
    for name, index in zip(names.children, indices, strict=True):
        if index not in subscripts or is_declared(index, "integer", "positive", "nonnegative"):
            advice = "for a function it can state only a sign, as in f(x) > 0 for all x"
            raise meaning.error(name, f"'for all' takes subscripts, such as the i of x[i]; {advice}")
    if any(len(node.args) == 1 for node in sp.Tuple(*parts).atoms(Independent)):
        raise meaning.error(body, "Independent(X[i]) is about all the entries already")
    whole = {index: sp.Dummy(index.name, integer=True) for index in indices}
    declared = [relation(i, ">" if i.is_positive else ">=") for i in indices if i.is_nonnegative]
    guard = substitute(all_of(*guards, *declared), whole)
    kept = (part for part in parts if part not in map(is_integer, indices))
    return all_of(*(always(substitute(part, whole), whole.values(), guard) for part in kept))


def _asserted(meaning: "Meaning", form: Form) -> list[sp.Basic]:
    """The parts of a statement, and that it has a value. Under `or`, `not` or `=>` a comparison need not have one."""
    statement, needs = meaning.apart(meaning.statement, form)
    parts = list(conjuncts(statement))
    if all(part is sp.true or isinstance(part, Relational) for part in parts):
        return [*needs, *parts]
    return [part if isinstance(part, Relational) else false_where_undefined(part) for part in parts]


def _may_be_an_order(meaning: "Meaning", name: Form, body: Form) -> bool:
    """The n of Derivative(e, x, n), which SymPy takes for a second variable."""
    is_used = any(part.text == name.text for part in walk(body))
    return not is_used or bool(meaning.term(name).is_integer)


def _at_point(meaning: "Meaning", body: Form, variable: Form, point: Form) -> sp.Expr:
    pairs = zip(variable.children, point.children, strict=True) if variable.children else [(variable, point)]
    mapping = {_variable(meaning, name): meaning.term(value) for name, value in pairs}
    inner, plain = _read_at(meaning, body, mapping)
    return _redeclared(at_point(inner, [*plain.values()], [*mapping.values()]), plain)


def _read_at(meaning: "Meaning", body: Form, point: dict[sp.Expr, sp.Expr]) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    """A body that must be defined at the point, and the variables that stand in it for those of the point."""
    with ExitStack() as stack:
        plain = {variable: stack.enter_context(_undeclared(meaning, variable)) for variable in point}
        inner, needs = meaning.apart(meaning.term, body)
    meaning.needs += [substitute(need, {plain[v]: value for v, value in point.items()}) for need in needs]
    return inner, plain


def _signs_from(start: sp.Expr) -> list[str]:
    """What is true of all numbers from `start` upwards."""
    return [fact for fact in ("positive", "nonnegative") if getattr(start, f"is_extended_{fact}")]


def _signs_between(one: sp.Expr, other: sp.Expr) -> list[str]:
    """What is true of the numbers between two ends, and near both if they coincide."""
    is_above = one.is_extended_nonnegative and other.is_extended_nonnegative and not (one == other == 0)
    return ["positive", "nonnegative"] if is_above else []


def _redeclared(node: sp.Expr, plain: dict[sp.Expr, sp.Expr]) -> sp.Expr:
    """The binder with the author's own variables again, unless SymPy would draw on their declarations."""
    stand_ins = {new: old for old, new in plain.items() if new != old}
    scope = scope_of(node)
    if not stand_ins or scope is None:
        return node
    inside = substitute(scope.inside, stand_ins)
    named = scope.build(tuple(stand_ins.get(v, v) for v in scope.variables), inside, scope.outside)
    is_alike = substitute(inside, plain) == scope.inside and _signs_from(named) == _signs_from(node)
    return named if is_alike and _signs_from(-named) == _signs_from(-node) else node


BINDERS: dict[str, Callable[..., sp.Expr]] = {
    **dict.fromkeys(("Integral", "integrate"), partial(_over_range, Integral)),
    **dict.fromkeys(("Sum", "sum"), partial(_over_range, sp.Sum)),
    **dict.fromkeys(("Product", "product", "prod"), partial(_over_range, sp.Product)),
    **dict.fromkeys(("Limit", "limit"), _limit),
    **dict.fromkeys(("Derivative", "diff"), _derivative),
    "Root": partial(_over_range, Root),
    "Subs": _at_point,
    FOR_ALL: _for_all,
}
