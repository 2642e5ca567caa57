"""From a written form to its SymPy value, noting the domain before SymPy can erase it (the x of x/x)."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from decimal import Decimal
from typing import Any

import sympy as sp
from flint import ctx
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symreject.errors import InputError, LimitError
from symreject.formula import vocabulary
from symreject.formula.abstract import Abstract, as_abstract
from symreject.formula.balls import Evaluator, NoValue
from symreject.formula.conditioning import conditional
from symreject.formula.domains import (
    OPERATORS,
    domain,
    exists,
    in_cases,
    range_requirements,
    requirements,
    restricted,
)
from symreject.formula.expectation import Random
from symreject.formula.indexed import always
from symreject.formula.matrices import added, as_number, check_shapes, multiplied
from symreject.formula.nodes import Integral, Root
from symreject.formula.sizes import MOST_DIGITS
from symreject.formula.syntax import Form, located
from symreject.formula.trees import all_of, at_point, build, relation, scope_of, substitute, subterms, transform

_DECIDING_BITS = 4000
_CONNECTIVES = {"and": sp.And, "or": sp.Or, "not": sp.Not, "implies": sp.Implies, "iff": sp.Equivalent}
_POSTFIX = {"abs": sp.Abs, "factorial": sp.factorial, "transpose": sp.Transpose}
_RANGES = {"Integral": Integral, "integrate": Integral, "Root": Root, "Sum": sp.Sum, "sum": sp.Sum}
_RANGES |= {"Product": sp.Product, "product": sp.Product, "prod": sp.Product}


def is_statement(value: Any) -> bool:
    """Whether it is true or false, rather than a number. SymPy counts a symbol as both."""
    return isinstance(value, Boolean) and not isinstance(value, sp.Expr)


def walk(form: Form) -> Iterator[Form]:
    """The form and all inside it."""
    yield form
    for child in form.children:
        yield from walk(child)


class Meaning:
    """Builds the value of one text. `names` holds what has been declared, and takes the names met here."""

    def __init__(self, text: str, names: dict[str, Any]) -> None:
        self.text, self.names = text, names
        self.needs: list[sp.Basic] = []
        self.operators: list[sp.Expr] = []

    def error(self, form: Form, message: str, kind: type[InputError] = InputError) -> InputError:
        return kind(located(self.text, form.position, message))

    def value(self, form: Form) -> sp.Basic:
        try:
            value = self._value(form)
        except InputError:
            raise
        except OverflowError as error:
            raise self.error(form, str(error), LimitError) from error
        except sp.PrecisionExhausted as error:
            raise self.error(form, "SymPy cannot tell a number in this from a whole number: simplify it") from error
        except (TypeError, ValueError, AttributeError, IndexError, NotImplementedError) as error:
            what = f"the arguments of {form.text} do not fit" if form.kind == "call" else str(error)
            has_no_value = sp.false in self.needs
            raise self.error(form, "this has no real value anywhere" if has_no_value else what) from error
        if isinstance(value, OPERATORS) or (isinstance(value, sp.Piecewise | sp.Subs) and value.has(*OPERATORS)):
            self.operators.append(value)
        return value

    def term(self, form: Form) -> sp.Expr:
        value = self.value(form)
        if not isinstance(value, sp.Expr):
            raise self.error(form, "expected a quantity")
        return value

    def statement(self, form: Form) -> sp.Basic:
        value = self.value(form)
        if not is_statement(value):
            raise self.error(form, "expected a statement such as x > 0")
        return value

    def apply(self, head: Any, *args: sp.Basic) -> sp.Basic:
        if not (isinstance(head, type) and issubclass(head, sp.MatrixExpr | sp.Trace | sp.Determinant)):
            args = tuple(map(as_number, args))
        if head is sp.Pow and args[0].is_Matrix:
            if not args[1].is_integer and type(args[0].doit()) is sp.MatPow:
                raise ValueError("a root of a power of a matrix is not supported")  # SymPy would join the exponents
            inverted = args[1].is_Integer and args[1] < 0
            base = self.apply(sp.Inverse, args[0]) if inverted else args[0]
            return base if args[1] == -1 else sp.MatPow(base, -args[1] if inverted else args[1])
        self.needs += requirements(head, args)
        return build(head, *args)

    def apart(self, read: Callable[..., Any], *args: Any) -> tuple[Any, list[sp.Basic]]:
        """A part and its own needs, among them that the operators which cancelled in it have values."""
        outer, self.needs, self.operators = (self.needs, self.operators), [], []
        value = read(*args)
        kept = set(subterms(value)) if self.operators else set()
        cancelled = (node for node in self.operators if node not in kept and not _is_merged(node, kept))
        needs = [*self.needs, *(need for node in cancelled for need in exists(node))]
        self.needs, self.operators = outer
        return value, needs

    @contextmanager
    def _undeclared(self, variable: sp.Expr, *kept: str) -> Iterator[sp.Expr]:
        """A bound variable takes values that its declaration may rule out, so a plain one stands in for it.

        `kept` names what is true of it on its range.
        """
        declared = variable._assumptions_orig if type(variable) is sp.Symbol else {}
        if all(fact in ("real", "commutative", *kept) or true is None for fact, true in declared.items()):
            yield variable
            return
        self.names[variable.name] = sp.Dummy(variable.name, real=True, integer=("integer" in kept) or None)
        yield self.names[variable.name]
        self.names[variable.name] = variable

    def _value(self, form: Form) -> sp.Basic:
        kind, children, signs = form.kind, form.children, form.text.split()
        if kind in ("number", "name", "call", "index"):
            return getattr(self, f"_{kind}")(form)
        if kind == "given":
            raise self.error(form, "nothing here is random (write random variables with a capital)")
        if kind == "group":
            return self.value(children[0])
        if kind in ("tuple", "list"):
            return sp.Tuple(*map(self.value, children))
        if kind in _CONNECTIVES:
            return build(_CONNECTIVES[kind], *map(self.statement, children))
        first, *rest = terms = [self.term(child) for child in children]
        if kind == "relation":
            check_shapes(terms)
            signs = ["==" if sign == "=" else sign for sign in signs]
            return all_of(*map(relation, terms, signs, rest))
        if kind == "sum":
            signed = [first, *(t if sign == "+" else -t for sign, t in zip(signs, rest, strict=True))]
            return added(*signed)
        if kind == "product":
            inverse = sp.S.NegativeOne
            rest = [t if s == "*" else self.apply(sp.Pow, t, inverse) for s, t in zip(signs, rest, strict=True)]
            return multiplied(first, *rest)
        return -first if kind == "negative" else self.apply(_POSTFIX.get(kind, sp.Pow), *terms)

    def _number(self, form: Form) -> sp.Rational:
        exponent = form.text.lower().partition("e")[2]
        if len(form.text) > MOST_DIGITS or abs(int(exponent or 0)) > MOST_DIGITS:
            raise OverflowError(f"a number of more than {MOST_DIGITS} digits")
        return sp.Rational(*Decimal(form.text).as_integer_ratio())

    def _named(self, form: Form, name: str, kind: Any, make: Any) -> Any:
        found = self.names.setdefault(name, make)
        if not isinstance(found, kind):
            raise self.error(form, f"{name} is used in two roles (for a product, write {name}*(...))")
        return found

    def _name(self, form: Form) -> sp.Basic:
        if form.text in vocabulary.CONSTANTS and form.text not in self.names:
            return vocabulary.CONSTANTS[form.text]
        found = self._named(form, form.text, sp.Expr, sp.Symbol(form.text, real=True))
        if isinstance(found, sp.IndexedBase):
            raise self.error(form, f"{form.text} needs an index here, as it has one elsewhere")
        return found

    def _index(self, form: Form) -> sp.Expr:
        if form.text in ("E", "Var", "Cov") or (form.text in vocabulary.MOMENTS and self._is_random(form)):
            return self._moment(form)
        base = self._named(form, form.text, sp.IndexedBase | sp.MatrixExpr, sp.IndexedBase(form.text, real=True))
        indices = tuple(map(self.term, form.children))
        self.needs += requirements(sp.Indexed, (base, *indices))
        return base[indices]

    def _is_random(self, form: Form) -> bool:
        inside = [self.names.get(part.text) for part in walk(form) if part is not form]
        return any(isinstance(found, sp.Basic) and found.has(Random) for found in inside)

    @property
    def _has_random(self) -> bool:
        return any(isinstance(found, sp.Basic) and found.has(Random) for found in self.names.values())

    def _moment(self, form: Form) -> sp.Expr:
        if not self._has_random:
            advice = "write random variables with a capital, or pass symbols=[Random('x')]"
            raise self.error(form, f"nothing in {form.text} is random ({advice})")
        *forms, last = form.children
        last, event = (last.children[0], self.statement(last.children[1])) if last.kind == "given" else (last, None)
        args, needs = self.apart(lambda: sp.Tuple(*map(self.value, (*forms, last))))
        random = [need for need in needs if any(symbol.has(Random) for symbol in need.free_symbols)]
        self.needs += [need for need in needs if need not in random]
        self.needs += map(always, erased_needs(random, args, Random))
        if len(args) != (2 if form.text.lower().startswith("cov") else 1):
            raise self.error(form, f"{form.text} has the wrong number of arguments")
        moment = vocabulary.MOMENTS[form.text](*args)
        return moment if event is None else conditional(moment, event)

    def _call(self, form: Form) -> sp.Basic:
        name, children = form.text, form.children
        if isinstance(self.names.get(name), sp.FunctionClass | sp.Lambda):
            return self.names[name](*map(self.term, children))
        if name in vocabulary.MOMENTS and (
            len(name) > 2 or (self._has_random if name == "E" else self._is_random(form))
        ):
            return self._moment(form)
        if name in _RANGES:
            return self._over_range(_RANGES[name], children[0], children[1:])
        if special := _SPECIAL_CALLS.get(name):
            return special(self, *children)
        if name in vocabulary.OF_STATEMENTS:
            return build(vocabulary.OF_STATEMENTS[name], *map(self.statement, children))
        args = [self.term(child) for child in children]
        if name in vocabulary.SHORTHANDS:
            return vocabulary.SHORTHANDS[name](self.apply, *args)
        if name in vocabulary.HEADS:
            if vocabulary.HEADS[name] in (sp.Max, sp.Min) and len(args) == 1:
                raise self.error(form, f"{name} takes two or more arguments, and does not run over data")
            return self.apply(vocabulary.HEADS[name], *args)
        return self._other_function(form, args)

    def _other_function(self, form: Form, args: list[sp.Expr]) -> sp.Expr:
        name = form.text.rstrip("'")
        order = len(form.text) - len(name)
        if name not in self.names and name not in vocabulary.HEADS and not vocabulary.may_be_abstract(name):
            advice = f"if it stands for any function, pass symbols=[sympy.Function({name!r})]"
            raise self.error(form, f"unknown function {name} ({advice})")
        function = (order and vocabulary.HEADS.get(name)) or self._named(
            form, name, sp.FunctionClass | sp.Lambda, sp.Function(name, real=True)
        )
        if not order:
            return function(*args)
        (point,) = args
        if isinstance(call := as_abstract(function(point)), Abstract):
            return Abstract(name, call.kind, [order], point)
        slot = sp.Dummy("t", real=True)
        return sp.Subs(sp.Derivative(function(slot), (slot, order)), slot, point)

    def _variable(self, form: Form) -> sp.Expr:
        variable = self.term(form)
        if not (variable.is_Symbol or isinstance(variable, sp.Indexed)):
            raise self.error(form, "expected the name of a variable")
        return variable

    def _bound(self, needs: list[sp.Basic], body: sp.Expr, variable: sp.Symbol) -> sp.Expr:
        """The body of a binder. Needs that SymPy erased, and that involve the variable, stay inside it."""
        self.needs += [need for need in needs if not need.has(variable)]
        return restricted(body, erased_needs(needs, body, variable))

    def _over_range(self, head: Any, body: Form, ranges: tuple[Form, ...]) -> sp.Expr:
        if not ranges or ranges[-1].kind != "tuple" or len(ranges[-1].children) != 3:
            raise self.error((body, *ranges)[-1], "expected a range such as (x, 0, 1)")
        variable, ends = self._variable(ranges[-1].children[0]), [*map(self.term, ranges[-1].children[1:])]
        is_interval = head in (Integral, Root)
        signs = _signs_between(*ends) if is_interval else ["integer", *_signs_from(ends[0])]
        with self._undeclared(variable, *signs) as plain:
            inner, needs = self.apart(
                lambda: self._over_range(head, body, ranges[:-1]) if ranges[:-1] else as_number(self.term(body))
            )
        if is_interval:
            return _redeclared(head(self._bound(needs, inner, plain), plain, *ends), {variable: plain})
        self.needs += range_requirements(*ends)
        if ends[0] == 0 and ends[1].is_Symbol and not ends[1].is_nonnegative:
            self.needs.append(relation(ends[1], ">="))  # the n of 0..n is a count, though -1 would give an empty range
        whole = sp.Eq(sp.floor(plain, evaluate=False), plain, evaluate=False)
        term = self._bound([need for need in needs if need != whole], inner, plain)
        return _redeclared(build(head, term, (plain, *ends)), {variable: plain})

    def _limit(self, body: Form, variable: Form, target: Form, side: Form | None = None) -> sp.Expr:
        symbol, point = self._variable(variable), self.term(target)
        signs = _signs_between(point, point if side and side.text != "right" else sp.oo)
        with self._undeclared(symbol, *signs, *["integer"] * bool(symbol.is_integer)) as plain:
            inner, needs = self.apart(self.term, body)
        sides = {"right": "+", "left": "-", "both": "+-"}
        if side and side.text not in sides:
            raise self.error(side, "the side of a limit is '+', '-' or '+-'")
        node = sp.Limit(self._bound(needs, inner, plain), plain, point, sides[side.text] if side else "+")
        return _redeclared(node, {symbol: plain})

    def _derivative(self, body: Form, first: Form, *others: Form) -> sp.Expr:
        counts: list[list[sp.Expr]] = []
        for form in (first, *others):
            if counts and form.kind not in ("name", "index", "tuple"):
                counts[-1][1] = self.term(form)
            else:
                if counts and form.kind == "name" and self._may_be_an_order(form, body):
                    advice = f"write ({counts[-1][0]}, {form.text}) for an order, or ({form.text}, 1) for a variable"
                    raise self.error(form, f"{form.text} may be the order of the derivative: {advice}")
                variable, *order = form.children if form.kind == "tuple" else (form,)
                counts.append([self._variable(variable), self.term(order[0]) if order else sp.S.One])
        if any(order.is_Number and order > 100 for _, order in counts):
            raise OverflowError("a derivative of order above 100")
        moving = {variable: variable for variable, _ in counts}
        if not any(variable.is_integer and variable.is_Symbol for variable in moving):
            return sp.Derivative(as_number(self.term(body)), *map(tuple, counts))
        inner, plain = self._read_at(body, moving)
        declared = substitute(inner, {new: old for old, new in plain.items()})
        if substitute(declared, plain) == inner:
            return sp.Derivative(declared, *map(tuple, counts))
        return at_point(sp.Derivative(inner, *((plain[v], k) for v, k in counts)), [*plain.values()], [*plain])

    def _may_be_an_order(self, name: Form, body: Form) -> bool:
        """The n of Derivative(e, x, n), which SymPy takes for a second variable."""
        is_used = any(part.text == name.text for part in walk(body))
        return not is_used or bool(self.term(name).is_integer)

    def _at_point(self, body: Form, variable: Form, point: Form) -> sp.Expr:
        pairs = zip(variable.children, point.children, strict=True) if variable.children else [(variable, point)]
        mapping = {self._variable(name): self.term(value) for name, value in pairs}
        inner, plain = self._read_at(body, mapping)
        return _redeclared(at_point(inner, [*plain.values()], [*mapping.values()]), plain)

    def _read_at(self, body: Form, point: dict[sp.Expr, sp.Expr]) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
        """A body that must be defined at the point, and the variables that stand in it for those of the point."""
        with ExitStack() as stack:
            plain = {variable: stack.enter_context(self._undeclared(variable)) for variable in point}
            inner, needs = self.apart(self.term, body)
        self.needs += [substitute(need, {plain[v]: value for v, value in point.items()}) for need in needs]
        return inner, plain

    def _cases(self, *pairs: Form) -> sp.Expr:
        cases, needs = [], []
        for pair in pairs:
            value, condition = pair.children
            (built, of_value), (test, of_test) = self.apart(self.term, value), self.apart(self.statement, condition)
            cases.append((built, transform(test, _decided)))
            needs.append((of_value, test, of_test))
        self.needs += in_cases(needs)
        return build(sp.Piecewise, *cases)

    def _matrix(self, rows: Form) -> sp.ImmutableMatrix:
        return sp.ImmutableMatrix([list(row) if isinstance(row, sp.Tuple) else row for row in self.value(rows)])


_SPECIAL_CALLS: Mapping[str, Any] = {
    "Limit": Meaning._limit,
    "limit": Meaning._limit,
    "Derivative": Meaning._derivative,
    "diff": Meaning._derivative,
    "Subs": Meaning._at_point,
    "Piecewise": Meaning._cases,
    "Matrix": Meaning._matrix,
    "ImmutableMatrix": Meaning._matrix,
}


def _decided(node: sp.Basic) -> sp.Basic:
    """A comparison of constants as true or false. SymPy would settle it in low precision when it raises the cases."""
    if isinstance(node, Relational) and not node.free_symbols and not node.has(*OPERATORS):
        with suppress(NoValue), ctx.workprec(_DECIDING_BITS):
            return sp.S(Evaluator({}).holds(node))
    return node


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


def _is_merged(operator: sp.Expr, kept: set[sp.Basic]) -> bool:
    """SymPy joins a derivative of a derivative into one node."""
    nesting = isinstance(operator, sp.Derivative)
    return nesting and any(node.func is operator.func and node.args[0] == operator.args[0] for node in kept)


def erased_needs(needs: list[sp.Basic], body: sp.Basic, variable: Any) -> list[sp.Basic]:
    """Those needs about the variable that can no longer be read from the body."""
    lost = [need for need in needs if need.has(variable) and need not in domain(body)]
    return [need for need in lost if not _is_implied(need, domain(body), variable)]


def _is_implied(need: sp.Basic, kept: tuple[sp.Basic, ...], variable: Any) -> bool:
    """Whether "this denominator is not 0" only restates what the value's own factors still say."""
    if not isinstance(need, sp.Ne) or need.rhs != 0:
        return False
    bases = [factor.as_base_exp()[0] for factor in sp.Mul.make_args(need.lhs) if factor.has(variable)]
    return all(base is sp.E or base.is_positive or {relation(base, s) for s in ("!=", ">")} & {*kept} for base in bases)
