"""Trees to SymPy expressions, in the notation of a section."""

import re
from collections.abc import Callable
from decimal import Decimal

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.meaning import algebra, calls, vectors
from symreject.documents.meaning.algebra import apply, is_matrix, number
from symreject.documents.meaning.notation import Notation
from symreject.documents.meaning.shapes import is_identity
from symreject.documents.source.tokens import UnreadableError
from symreject.documents.source.vocabulary import ELEMENTARY
from symreject.documents.syntax.grammar import Choices
from symreject.documents.syntax.tree import NOTHING, Name, Node
from symreject.formula.expectation import Random
from symreject.formula.nodes import Indicator, Integral
from symreject.formula.trees import all_of, build, relation

SIGNS = {"=": "==", r"\equiv": "==", r"\coloneqq": "==", r"\eqqcolon": "==", r"\ne": "!="}
SIGNS |= {"<": "<", ">": ">", r"\le": "<=", r"\ge": ">="}
#: The names of the limits that an author leaves out start like this.
UNSTATED = "unstated"
EITHER_SIGN = "±"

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
        return getattr(self, "_" + node.kind)(node)

    def numbers(self, node: Node) -> list[sp.Basic]:
        return [number(self.value(arg)) for arg in node.args]

    def symbol(self, name: Name) -> sp.Symbol:
        return sp.Symbol(self.notation.claim(name.key, "number", name), real=True)

    def function(self, text: str, name: Name | None = None) -> sp.FunctionClass:
        return sp.Function(self.notation.claim(text, "function", name or Name(text, latex=text)))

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
                return sp.MatrixSymbol(notation.claim(name.key, "matrix", name), *shape)
            matrices = sp.MatrixSymbol(notation.claim(name.stem, "family of matrices", name), *shape)
            return vectors.Numbered(matrices, *(number(self.value(index)) for index in indices))
        if indices:
            short = name.stem if family == name.spelled(["#"] * len(name.parts)) and not name.primes else family
            text = notation.claim(short, "family " + family, name)
            base = sp.IndexedBase(Random(text) if notation.is_random(name) else sp.Symbol(text, real=True))
            return base[tuple(number(self.value(index)) for index in indices)]
        if notation.is_random(name):
            return Random(notation.claim(name.key, "random", name))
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
        if node.text not in ("det", "tr", "Tr", "trace"):
            return self._opaque(node)
        value = self.value(node.args[0])
        return (sp.Determinant if node.text == "det" else sp.Trace)(value) if is_matrix(value) else value

    def _other_base(self, argument: Node) -> int | None:
        """The base of \\log, in the readings where that is not e."""
        if any(argument.names()) and not re.search(r"\bbits?\b|\bbase\b", self.notation.words):
            return None
        return next((base for base in (2, 10) if self.choices.choose(f"base {base}", r"\log", False)), None)

    def _opaque(self, node: Node) -> sp.Basic:
        """Something that is read but has no rules, such as an argmax: an unspecified function of its parts."""
        parts = [part for arg in node.args for part in (arg.args if arg.kind in ("list", "relation") else (arg,))]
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

    def unstated(self, limit: Node, role: str, variable: Name) -> sp.Basic:
        """A limit of a sum or integral, or a symbol for it where the author gives none."""
        if limit != NOTHING:
            return number(self.value(limit))
        return self.symbol(Name(f"{UNSTATED}_{role}_{variable.key}", latex=rf"\text{{{role} }}{variable.latex}"))

    def _big(self, node: Node) -> sp.Basic:
        """A sum or product: body, index, first and last value, and a relation that restricts the index."""
        body, variable, lower, upper, restriction = node.args
        name, head = variable.name, sp.Sum if node.text == "sum" else sp.Product
        index = self.symbol(name)
        if restriction.text == r"\in" and (members := _members(restriction.args[1])):
            terms = [self.within(name, number(self.value(member)), body) for member in members]
            return algebra.add(terms) if head is sp.Sum else algebra.multiply(terms)
        counts = (
            lower != NOTHING
            or upper != NOTHING
            or any(name_.parts and Node("name", name=name_).mentions(name.key) for name_ in body.names())
        )
        if counts or name.key in tuple("ijkl"):
            term = self.within(name, index, body)
        else:
            # The members of a set may be any numbers, so they are numbered.
            values = sp.IndexedBase(sp.Symbol(self.notation.claim(name.key, "members", name), real=True))
            term = self.within(name, values[index], body)
        if restriction.text in SIGNS:
            inside = self.within(name, index, Node("indicator", (restriction,)))
            term = inside * term if head is sp.Sum else term**inside
        over = restriction.args[1] if restriction.text == r"\in" else variable
        whole = over.name.letter.lower() == name.letter.lower() or restriction.text in SIGNS
        extent = name if whole else Name(sp.sstr(self.value(over)), latex=over.name.latex)
        first = sp.S.One if lower == NOTHING else number(self.value(lower))
        limits = (index, first, self.unstated(upper, "count", extent))
        return vectors.Total(term, *limits) if is_matrix(term) and head is sp.Sum else head(number(term), limits)

    def _integral(self, node: Node) -> sp.Basic:
        body, variable, lower, upper = node.args
        symbol = self.symbol(variable.name)
        if self.notation.shapes.of(variable.name):
            raise UnreadableError(f"cannot read an integral over the vector {variable.name.latex}")
        integrand = number(self.within(variable.name, symbol, body))
        if upper != NOTHING:
            return Integral(integrand, symbol, self.unstated(lower, "start", variable.name), self.value(upper))
        if lower.name.key == "Rbb":
            return Integral(integrand, symbol, -sp.oo, sp.oo)
        whole = lower == NOTHING or (lower.name.marks and lower.name.letter.lower() == variable.name.letter.lower())
        region = variable.name if whole else Name(sp.sstr(self.value(lower)), latex=lower.name.latex)
        return Integral(integrand, symbol, *(self.unstated(NOTHING, end, region) for end in ("start", "end")))

    def _limit(self, node: Node) -> sp.Basic:
        body, variable, point = node.args
        if variable.kind != "name":
            raise UnreadableError("cannot read a limit in anything but one variable")
        symbol, target = self.symbol(variable.name), number(self.value(point))
        side = node.text or ("-" if target is sp.oo else "+" if target is -sp.oo else "+-")
        return sp.Limit(number(self.within(variable.name, symbol, body)), symbol, target, side)

    def _derivative(self, node: Node) -> sp.Basic:
        result = self.value(node.args[0])
        for variable in node.args[1:]:
            by = self.value(variable)
            if is_matrix(result):
                raise UnreadableError("cannot read the derivative of a vector")
            by = by if isinstance(by, sp.Indexed) else self._at_estimate(by, result)
            if isinstance(by, sp.MatrixSymbol):
                result = vectors.Gradient(by, result)
            elif isinstance(by, sp.Symbol | sp.Indexed):
                result = sp.Derivative(result, by)
            elif len(by.free_symbols) == 1 and not by.has(sp.MatrixSymbol):
                (symbol,) = by.free_symbols
                result = sp.Derivative(result, symbol) / by.diff(symbol)
            else:
                raise UnreadableError("cannot differentiate with respect to this formula")
        return result

    def _at_estimate(self, by: sp.Basic, body: sp.Basic) -> sp.Basic:
        """In dL(\\hat\\mu)/d\\mu the variable is the one with the hat."""
        hatted = {
            s.name.replace("hat", "", 1): s for s in body.free_symbols if isinstance(s, sp.Symbol | sp.MatrixSymbol)
        }
        return by.xreplace({s: hatted[s.name] for s in by.free_symbols - body.free_symbols if s.name in hatted})

    def _evaluated(self, node: Node) -> sp.Basic:
        """A body at one point, or its change between two: body, variable, lower and upper point."""
        body, variable, *points = node.args
        ends = [number(self.value(point)) for point in points if point != NOTHING]
        name = variable.name if variable.kind == "name" else self._running_variable(body, points)
        symbol = self.symbol(name)
        formula = number(self.within(name, symbol, body))
        values = [_value_at(formula, symbol, end, side) for end, side in zip(ends, "+-", strict=False)]
        return values[-1] - values[0] if len(values) == 2 else values[0]

    def _running_variable(self, body: Node, points: list[Node]) -> Name:
        names = {name.key: name for name in body.names() if name.key not in ("e", "pi")}
        inner = {node.args[1].name.key for node in body.walk() if node.kind == "integral"}
        fixed = {name.key for point in points for name in point.names()}
        found = (set(names) & self.notation.integration_variables or set(names)) - fixed - inner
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
