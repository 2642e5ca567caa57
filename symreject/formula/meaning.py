"""From a written form to its SymPy value, noting the domain before SymPy can erase it (the x of x/x)."""

from collections.abc import Callable
from contextlib import suppress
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
from symreject.formula.binding import BINDERS
from symreject.formula.conditioning import conditional
from symreject.formula.domains import (
    OPERATORS,
    erased_needs,
    exists,
    in_cases,
    requirements,
)
from symreject.formula.expectation import Random, has_random
from symreject.formula.indexed import always
from symreject.formula.matrices import added, as_number, check_shapes, multiplied
from symreject.formula.sizes import MOST_DIGITS
from symreject.formula.syntax import Form, located, walk
from symreject.formula.trees import all_of, build, relation, subterms, transform

_DECIDING_BITS = 4000
_CONNECTIVES = {"and": sp.And, "or": sp.Or, "not": sp.Not, "implies": sp.Implies, "iff": sp.Equivalent}
_OF_MATRICES = (sp.Transpose, sp.Inverse, sp.Trace, sp.Determinant)
_POSTFIX = {"abs": sp.Abs, "factorial": sp.factorial, "transpose": sp.Transpose}


def is_statement(value: Any) -> bool:
    """Whether it is true or false, rather than a number. SymPy counts a symbol as both."""
    return isinstance(value, Boolean) and not isinstance(value, sp.Expr)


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
        if isinstance(head, sp.FunctionClass) and any(arg.is_Matrix for arg in args):
            raise InputError(f"{head} takes numbers, not a matrix: write det, tr or a norm in full")
        if head in _OF_MATRICES and not args[0].is_Matrix:
            raise InputError(f"{args[0]} is not a matrix: declare matrices in symbols=, as sympy.MatrixSymbol")
        if head is sp.Pow and args[0].is_Matrix:
            if str(args[1]) == "T" and not args[1].is_integer:
                raise ValueError("write A.T for the transpose of A")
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
            check_shapes(terms, is_order=not {*signs} <= {"=", "!="})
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
        if form.text.endswith("'") and isinstance(self.names.get(form.text.rstrip("'")), sp.MatrixExpr):
            raise self.error(form, "write A.T for the transpose of A")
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
        return has_random(self.names.get(part.text) for part in walk(form) if part is not form)

    def _moment(self, form: Form) -> sp.Expr:
        if not has_random(self.names.values()):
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
            len(name) > 2 or (has_random(self.names.values()) if name == "E" else self._is_random(form))
        ):
            return self._moment(form)
        if name in BINDERS:
            return BINDERS[name](self, *children)
        if name == "Piecewise":
            return self._cases(*children)
        if name in ("Matrix", "ImmutableMatrix"):
            return self._matrix(*children)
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


def _decided(node: sp.Basic) -> sp.Basic:
    """A comparison of constants as true or false. SymPy would settle it in low precision when it raises the cases."""
    if isinstance(node, Relational) and not node.free_symbols and not node.has(*OPERATORS):
        with suppress(NoValue), ctx.workprec(_DECIDING_BITS):
            return sp.S(Evaluator({}).holds(node))
    return node


def _is_merged(operator: sp.Expr, kept: set[sp.Basic]) -> bool:
    """SymPy joins a derivative of a derivative into one node."""
    nesting = isinstance(operator, sp.Derivative)
    return nesting and any(node.func is operator.func and node.args[0] == operator.args[0] for node in kept)
