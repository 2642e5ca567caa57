"""Trees to SymPy expressions, in the notation of a section."""

import re
from collections.abc import Callable
from decimal import Decimal

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.meaning import algebra, calls, operators, vectors
from symreject.documents.meaning.algebra import apply, is_matrix, number
from symreject.documents.meaning.invented import EITHER_SIGN
from symreject.documents.meaning.notation import Kind, Notation
from symreject.documents.meaning.shapes import OF_MATRICES, is_identity
from symreject.documents.source.tokens import UnreadableError
from symreject.documents.source.vocabulary import ELEMENTARY, SIGNS
from symreject.documents.syntax.grammar import Choices
from symreject.documents.syntax.tree import NOTHING, Name, Node
from symreject.formula.expectation import Random
from symreject.formula.nodes import Indicator
from symreject.formula.trees import all_of, build, relation

_FUNCTIONS: dict[str, Callable[..., sp.Basic]] = {
    name: getattr(sp, name) for name in (*ELEMENTARY - {"det", "trace"}, "factorial") if hasattr(sp, name)
}
_FUNCTIONS |= {
    "ln": sp.log,
    "sgn": sp.sign,
    "max": sp.Max,
    "min": sp.Min,
    "erf^-1": sp.erfinv,
    "erfc^-1": sp.erfcinv,
}
for _name in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
    _FUNCTIONS |= dict.fromkeys((f"arc{_name}", f"ar{_name}", f"{_name}^-1"), _FUNCTIONS[f"a{_name}"])
_FUNCTIONS["logit"] = lambda p: sp.log(p / (1 - p))
_FUNCTIONS["expit"] = _FUNCTIONS["logit^-1"] = lambda z: 1 / (1 + apply(sp.exp, -z))


def meaning(tree: Node, notation: Notation, choices: Choices | None = None) -> sp.Basic:
    """What a tree stands for. It raises `UnreadableError` if that is nothing."""
    try:
        return Meaning(notation, choices or Choices()).value(tree)
    except UnreadableError:
        raise
    except OverflowError as error:
        raise UnreadableError(f"{error} is past the limit") from error
    except algebra.REFUSALS as error:
        raise UnreadableError(f"its parts do not fit together ({str(error).strip()[:80]})") from error


class Meaning:
    """Has one method for each kind of node."""

    def __init__(self, notation: Notation, choices: Choices) -> None:
        self.notation, self.choices = notation, choices
        self.bound: dict[str, sp.Basic] = {}

    def value(self, node: Node) -> sp.Basic:
        key = (id(node), *self.bound.items())
        if key not in self.choices.values:  # The node is kept, so that no other gets its id.
            self.choices.values[key] = node, getattr(self, "_" + node.kind)(node)
        return self.choices.values[key][1]

    def numbers(self, node: Node) -> list[sp.Basic]:
        return [number(self.value(arg)) for arg in node.args]

    def symbol(self, name: Name) -> sp.Symbol:
        return sp.Symbol(self.notation.claim(name.key, Kind.NUMBER, name), real=True)

    def function(self, text: str, name: Name | None = None) -> sp.FunctionClass:
        return sp.Function(self.notation.claim(text, Kind.FUNCTION, name or Name(text, latex=text)))

    def within(self, variable: Name, value: sp.Basic, body: Node) -> sp.Basic:
        """The value of a body in which a variable is bound."""
        outer = self.bound
        self.bound = outer | {variable.key: value}
        try:
            return self.value(body)
        finally:
            self.bound = outer

    def _number(self, node: Node) -> sp.Basic:
        return sp.Rational(*Decimal(node.text).as_integer_ratio())

    def _infinity(self, _: Node) -> sp.Basic:
        return sp.oo

    def _either_sign(self, _: Node) -> sp.Basic:
        """1 or -1, the same throughout a step."""
        return 2 * Indicator(relation(self.symbol(Name(EITHER_SIGN, latex=r"\pm")), ">")) - 1

    def _label(self, node: Node) -> sp.Basic:
        return self.symbol(Name(node.text, ("label",), latex=node.text))

    def _name(self, node: Node) -> sp.Basic:
        name, notation = node.name, self.notation
        if name.key in self.bound:
            return self.bound[name.key]
        if any(part.kind == "label" and self.bound.keys() & part.name.letter.split() for part in name.parts):
            raise UnreadableError(f"cannot read the index of {name.latex}")
        if name.key == "pi" and "pi" not in notation.redefined:
            return sp.pi
        if name.latex == r"\gamma_{\mathrm{E}}":
            return sp.EulerGamma
        if name.key == "e" and (name.upright or "e" not in notation.redefined):
            return sp.E
        if name.letter == "0" and (shape := notation.shapes.of(name)):
            return sp.ZeroMatrix(*shape)
        if is_identity(name) and notation.shapes:
            size = name.subscripts[0] if name.subscripts else NOTHING
            return sp.Identity(self.value(size.args[0])) if size.kind == "part" else algebra.IDENTITY
        family, indices = notation.family(name)
        if shape := notation.shapes.of(name):
            if not indices:
                return sp.MatrixSymbol(notation.claim(name.key, Kind.MATRIX, name), *shape)
            matrices = sp.MatrixSymbol(notation.claim(name.stem, Kind.MATRIX_FAMILY, name), *shape)
            return vectors.Numbered(matrices, *(number(self.value(index)) for index in indices))
        if indices:
            short = name.stem if family == name.spelled(["#"] * len(name.parts)) and not name.primes else family
            return notation.entries(short, family, name)[tuple(number(self.value(index)) for index in indices)]
        if notation.is_random(name):
            return Random(notation.claim(name.key, Kind.RANDOM, name))
        return self.symbol(name)

    def _part(self, node: Node) -> sp.Basic:
        return self.value(node.args[0])

    _group = _part

    def _negative(self, node: Node) -> sp.Basic:
        return algebra.multiply([sp.S.NegativeOne, self.value(node.args[0])])

    def _sum(self, node: Node) -> sp.Basic:
        return algebra.add([self.value(term) for term in node.args])

    def _product(self, node: Node) -> sp.Basic:
        return algebra.multiply([self.value(factor) for factor in node.args])

    def _fraction(self, node: Node) -> sp.Basic:
        above, under = map(self.value, node.args)
        return algebra.multiply([1 / number(under), above])

    def _power(self, node: Node) -> sp.Basic:
        base, exponent = node.args
        if base.kind == "name" and base.name.key == "e" and exponent.kind != "number":
            return algebra.power(sp.E, self.value(exponent))
        return algebra.power(self.value(base), self.value(exponent))

    def _root(self, node: Node) -> sp.Basic:
        base, degree = map(self.value, node.args)
        if degree.is_odd and not is_matrix(base) and not base.is_nonnegative:
            return build(sp.sign, base) * algebra.power(build(sp.Abs, base), 1 / degree)
        return algebra.power(base, 1 / degree)

    def _transpose(self, node: Node) -> sp.Basic:
        value = self.value(node.args[0])
        if is_matrix(value):
            return value.T
        # The value of an unspecified function may be a vector.
        return self.function("transpose")(value) if value.has(AppliedUndef) else value

    def _bars(self, node: Node) -> sp.Basic:
        value = self.value(node.args[0])
        if is_matrix(value):
            return sp.Determinant(value) if value.rows == value.cols else self._norm(node)
        return build(sp.Abs, number(value))

    def _norm(self, node: Node) -> sp.Basic:
        value = self.value(node.args[0])
        if is_matrix(value) and value.cols == 1:
            return sp.sqrt(algebra.multiply([value.T, value]))
        return self.function("norm")(value)

    def _floor(self, node: Node) -> sp.Basic:
        return build(sp.floor, *self.numbers(node))

    def _ceiling(self, node: Node) -> sp.Basic:
        return build(sp.ceiling, *self.numbers(node))

    def _binomial(self, node: Node) -> sp.Basic:
        if node.args[1].kind == "list":
            return self._opaque(Node("opaque", node.args, "multinomial"))
        return apply(sp.binomial, *self.numbers(node))

    def _function(self, node: Node) -> sp.Basic:
        if node.text == "log" and (base := self._other_base(node.args[0])):
            return sp.log(*self.numbers(node)) / sp.log(base)
        if node.text in _FUNCTIONS:
            return apply(_FUNCTIONS[node.text], *self.numbers(node))
        if node.text not in OF_MATRICES:
            return self._opaque(node)
        value = self.value(node.args[0])
        return (sp.Determinant if node.text == "det" else sp.Trace)(value) if is_matrix(value) else value

    def _other_base(self, argument: Node) -> int | None:
        """The base of \\log, in the readings where that is not e."""
        if any(argument.names()) and not re.search(r"\bbits?\b|\bbase\b|entropy|information", self.notation.words):
            return None
        return next((base for base in (2, 10) if self.choices.choose(f"base {base}", r"\log", False)), None)

    def _opaque(self, node: Node) -> sp.Basic:
        """Something that is read but has no rules, such as an argmax: an unspecified function of its parts."""
        parts = [part for arg in node.args for part in (arg.args if arg.kind in ("list", "relation") else (arg,))]
        if node.text == "angle" and len(parts) == 2:
            first, second = map(self.value, parts)
            if is_matrix(first) and is_matrix(second) and first.cols == 1:
                return algebra.multiply([first.T, second])
        signs = "".join(arg.text for arg in node.args if arg.kind == "relation")
        return self.function(f"{node.text}{signs}/{len(parts)}")(*map(self.value, parts))

    _list = _opaque

    def _matrix(self, node: Node) -> sp.Basic:
        rows = [[self.value(entry) for entry in row.args] for row in node.args]
        if any(is_matrix(entry) for row in rows for entry in row):
            shape = sum(row[0].rows for row in rows), sum(entry.cols for entry in rows[0])
            return vectors.Blocks(*shape, *(sp.Tuple(*row) for row in rows))
        return algebra.as_number(sp.ImmutableMatrix(rows))

    def _relation(self, node: Node) -> sp.Basic:
        signs = node.text.split()
        if unknown := [sign for sign in signs if sign not in SIGNS]:
            raise UnreadableError(f"cannot read the condition with {unknown[0]}")
        sides = self.numbers(node)
        return all_of(*(relation(a, SIGNS[sign], b) for a, sign, b in zip(sides, signs, sides[1:], strict=False)))

    def _nothing(self, _: Node) -> sp.Basic:
        return sp.true

    def _indicator(self, node: Node) -> sp.Basic:
        event = node.args[0]
        if all(sign in SIGNS for sign in event.text.split()):
            return Indicator(self.value(event))
        return self._opaque(node)

    def _cases(self, node: Node) -> sp.Basic:
        if any(test.kind not in ("relation", "nothing") for case in node.args for test in case.args[1:]):
            raise UnreadableError("the condition of a case is not a relation")
        cases = [(number(self.value(case.args[0])), all_of(*map(self.value, case.args[1:]))) for case in node.args]
        return build(sp.Piecewise, *cases)

    def _call(self, node: Node) -> sp.Basic:
        return calls.call(self, node)

    def _inverse(self, node: Node) -> sp.Basic:
        return calls.inverse(self, node)

    def _big(self, node: Node) -> sp.Basic:
        return operators.sum_or_product(self, node)

    def _integral(self, node: Node) -> sp.Basic:
        return operators.integral(self, node)

    def _limit(self, node: Node) -> sp.Basic:
        return operators.limit(self, node)

    def _derivative(self, node: Node) -> sp.Basic:
        return operators.derivative(self, node)

    def _evaluated(self, node: Node) -> sp.Basic:
        return operators.evaluated(self, node)
