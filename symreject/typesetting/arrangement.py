"""A computed expression as the `Form` that a person would have written.

Beside the kinds of the text parser, these forms have "symbol" and "apply" for names that are the user's own
whatever they spell, "partial" for a function with the orders of its derivative, "entry" for an indexed value, and
"latex" for what is typeset already.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import sympy as sp
from mpmath.libmp import prec_to_dps, to_str
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean
from sympy.matrices.expressions.matexpr import MatrixElement
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE, precedence

from symreject.formula.abstract import Abstract
from symreject.formula.nodes import Binder, Indicator, Integral, Root
from symreject.formula.observations import DensityAt
from symreject.formula.records import RECORDS
from symreject.formula.syntax import Form
from symreject.formula.trees import conjuncts, scope_of
from symreject.typesetting.conditions import chained
from symreject.typesetting.dispatch import by_class
from symreject.typesetting.names import spelled
from symreject.typesetting.order import alphabetical, term_order
from symreject.typesetting.products import Power, Product, as_ratios, taken_apart
from symreject.typesetting.signs import Signs
from symreject.typesetting.survey import Survey
from symreject.typesetting.terms import HALF, ONE, E, Term, product_of

_CONSTANTS = {sp.pi: "pi", sp.oo: "oo", sp.EulerGamma: "EulerGamma", sp.true: "True", sp.false: "False"}
_CONNECTIVES = {sp.Or: "or", sp.Not: "not", sp.Implies: "implies", sp.Equivalent: "iff"}
_OWN_NOTATION = {"Abs", "sign", "floor", "ceiling", "Heaviside", "KroneckerDelta", "Trace", "Determinant"}
_OWN_NOTATION |= {"Expectation", "Variance", "Covariance", "Probability"}
_LONGEST_EXPONENT = 7
_SIGNS = {False: "+", True: "-"}
_ONE = Form("number", "1")


def call(name: str, *arguments: Form) -> Form:
    """A function of the vocabulary."""
    return Form("call", name, arguments)


def _times(factors: Sequence[Form]) -> Form:
    if len(factors) < 2:
        return factors[0] if factors else _ONE
    return Form("product", "*" + " *" * (len(factors) - 2), tuple(factors))


def _over(above: Form, below: Form) -> Form:
    return Form("product", "/", (above, below))


def _signed_sum(minuses: Sequence[bool], forms: Sequence[Form]) -> Form:
    first = Form("negative", "", (forms[0],)) if minuses[0] else forms[0]
    if len(forms) == 1:
        return first
    return Form("sum", " ".join(map(_SIGNS.__getitem__, minuses[1:])), (first, *forms[1:]))


def _function_name(node: Abstract) -> str:
    """The density of a coordinate has all that it is the density of in its subscript."""
    if not (isinstance(node, DensityAt) and node.observation.coordinate):
        return node.name
    observed, *given = (spelled(observation.name) for observation in (node.observation, *node.given))
    return "f_{" + r" \mid ".join(filter(None, [observed, ",".join(given)])) + "}"


def _is_call(node: sp.Basic) -> bool:
    """Whether the node is ours to print as name(arguments), and not one with a notation of SymPy's or its own."""
    if type(node) in RECORDS or type(node).__name__ in _OWN_NOTATION:
        return True
    return bool(node.args) and not (type(node).__module__.startswith("sympy.") or hasattr(node, "_latex"))


class _Outline(LatexPrinter):
    """SymPy's printing of one node, with #0#, #1#, ... in the place of the quantities inside it."""

    def __init__(self, node: sp.Basic) -> None:
        super().__init__()
        self.node = node
        self.parts: dict[sp.Basic, int] = {}

    def _print(self, expr: Any, **options: Any) -> str:
        if expr is self.node or options or not isinstance(expr, sp.Expr | Boolean):
            return super()._print(expr, **options)
        return f"#{self.parts.setdefault(expr, len(self.parts))}#"


class Arranger:
    """Arranges the expressions that `survey` has seen."""

    def __init__(self, survey: Survey, signs: Signs) -> None:
        self.survey, self.signs = survey, signs

    def form(self, node: sp.Basic) -> Form:
        """The written form of any SymPy object."""
        return self.written(self.survey.term(node))

    def written(self, term: Term) -> Form:
        """The written form of a term of the survey."""
        # Inside a binder the same dummy may have another name.
        if term.form and not self.survey.in_scope:
            return term.form
        if term.addends:
            form = self._sum(term.addends)
        elif term.base is not term or not term.factors or term.factors[0] is not term:
            product = taken_apart(term, self.signs, alone=True)
            form = self._magnitude(product)
            if product.numerator < 0:
                form = Form("negative", "", (form,))
        else:
            form = _writer(term.head)(self, term.expr)
        if not self.survey.in_scope and term is not E:
            term.form = form
        return form

    def forms(self, nodes: Iterable[sp.Basic]) -> tuple[Form, ...]:
        return tuple(map(self.written, map(self.survey.term, nodes)))

    def conditions(self, statements: Iterable[sp.Basic]) -> list[Form]:
        """Statements that all hold, with comparisons turned and joined as in 0 < u < 1."""
        return [
            Form("relation", " ".join(signs), self.forms(sides)) if signs else self.form(sides[0])
            for sides, signs in chained([part for whole in statements for part in conjuncts(whole)])
        ]

    def _condition(self, statement: sp.Basic) -> Form:
        forms = self.conditions([statement]) or [self.form(sp.true)]
        return forms[0] if len(forms) == 1 else Form("and", "", tuple(forms))

    def _sum(self, terms: Sequence[Term]) -> Form:
        products, minuses, has_fractions = [], [], False
        for term in terms:
            product = taken_apart(term, self.signs, alone=False)
            products.append(product)
            minuses.append(product.numerator < 0)
            has_fractions |= product.denominator > 1
        order = term_order(terms, minuses)
        if not has_fractions:
            return _signed_sum([minuses[i] for i in order], [self._magnitude(products[i]) for i in order])
        # SymPy spreads a numeric denominator over a sum, as in mu_1/2 + mu_2/2.
        groups: dict[int, list[Product]] = defaultdict(list)
        for position in order:
            product = products[position]
            is_shared = product.denominator > 1 and not product.below and not any(map(_is_tall, product.above))
            groups[-product.denominator if is_shared else position].append(product)
        return _signed_sum(
            *zip(*[self._group(group, whole=len(groups) == 1) for group in groups.values()], strict=True)
        )

    def _group(self, products: list[Product], *, whole: bool) -> tuple[bool, Form]:
        minus, denominator = products[0].numerator < 0, products[0].denominator
        if len(products) == 1:
            return minus, self._magnitude(products[0])
        minus = minus and (not whole or all(product.numerator < 0 for product in products))
        minuses = [(product.numerator < 0) != minus for product in products]
        above = _signed_sum(minuses, [self._side(abs(product.numerator), product.above) for product in products])
        return minus, _over(above, Form("number", str(denominator)))

    def _magnitude(self, product: Product) -> Form:
        """The product without its sign. Exponentials and large operators stand beside a fraction, not on it."""
        if not product.below and product.denominator == 1:
            return self._side(abs(product.numerator), product.above)
        tall = [*filter(_is_tall, product.above)]
        if tall and not any(map(_is_tall, product.below)):
            product.above = [power for power in product.above if power not in tall]
            return _times([self._fraction(product), *(self._power(*power) for power in tall)])
        return _times([*map(self._fraction, as_ratios(product))])

    def _fraction(self, product: Product) -> Form:
        above = self._side(abs(product.numerator), product.above)
        return _over(above, self._side(product.denominator, product.below))

    def _side(self, number: int, powers: list[Power]) -> Form:
        factors = [] if number == 1 else [Form("number", str(number))]
        for base, exponent in powers:
            factors.append(self.written(base) if exponent is ONE else self._power(base, exponent))
        return factors[0] if len(factors) == 1 else _times(factors)

    def _power(self, base: Term, exponent: Term) -> Form:
        if base is not E:
            form = self.written(base)
        elif "e" not in self.survey.names and exponent.size <= _LONGEST_EXPONENT:
            form = Form("latex", "e")
        else:
            return call("exp", self.written(exponent))
        if exponent is ONE:
            return form
        return call("sqrt", form) if exponent is HALF else Form("power", "", (form, self.written(exponent)))

    def _symbol(self, node: sp.Basic) -> Form:
        return Form("symbol", self.survey.name_of(node))

    def _number(self, node: sp.Number) -> Form:
        return Form("number", to_str(node._mpf_, prec_to_dps(node._prec)) if node.is_Float else str(node.p))

    def _relation(self, node: Relational) -> Form:
        return Form("relation", node.rel_op.replace("==", "="), self.forms(node.args))

    def _connective(self, node: sp.Basic) -> Form:
        return Form(_CONNECTIVES[node.func], "", tuple(map(self._condition, node.args)))

    def _indicator(self, node: Indicator) -> Form:
        return call("Indicator", self._condition(node.args[0]))

    def _cases(self, node: sp.Piecewise) -> Form:
        pairs = [pair.args for pair in node.args]
        if pairs[0][0] is sp.S.One and pairs[1:] == [(0, sp.true)]:
            return call("Indicator", self._condition(pairs[0][1]))
        return call("Piecewise", *(Form("tuple", "", (self.form(v), self._condition(c))) for v, c in pairs))

    def _derivative(self, node: sp.Derivative) -> Form:
        return call("Derivative", self.form(node.expr), *self.forms(node.variable_count))

    def _integral(self, node: sp.Integral) -> Form:
        return call("Integral", *self.forms(node.args))

    def _operator(self, node: sp.Basic) -> Form:
        scope = scope_of(node)
        if scope is None:
            return self._other(node)
        variables, inside, outside, _ = scope
        with self.survey.binding(variables):
            if isinstance(node, Binder) and not isinstance(node, Integral | Root):
                return self._other(node)
            body, bound = self.form(inside), self.forms(variables)
        name, ends = type(node).__name__, self.forms(outside)
        if isinstance(node, sp.Limit):
            side = {"+": "right", "-": "left"}.get(node.args[3].name, "both")
            return call(name, body, *bound, *ends, Form("name", side))
        if isinstance(node, sp.Subs | sp.Lambda):
            return call(name, body, Form("tuple", "", bound), Form("tuple", "", ends))
        return call(name, body, Form("tuple", "", (*bound, *ends)))

    def _abstract(self, node: Abstract) -> Form:
        return Form("partial", _function_name(node), (self.form(node.args[2]), *self.forms(node.arguments)))

    def _extreme(self, node: sp.Max | sp.Min) -> Form:
        return call(type(node).__name__, *map(self.written, sorted(self.survey.term(node).parts, key=alphabetical)))

    def _other(self, node: sp.Basic) -> Form:
        if _is_call(node):
            return Form("call", type(node).__name__, self.forms(node.args))
        if type(node).__name__ == "RandomSymbol":
            return self.form(node.symbol)
        outline = _Outline(node)
        template, parts = outline.doprint(node), self.forms(outline.parts)
        form = parts[0] if template == "#0#" else Form("latex", template, parts)
        is_infix = isinstance(node, sp.Expr) and precedence(node) < PRECEDENCE["Func"]
        return Form("group", "", (form,)) if is_infix else form

    def _matrix(self, node: sp.MatrixBase) -> Form:
        entries = self.forms(node.flat())
        rows = (entries[row * node.cols : (row + 1) * node.cols] for row in range(node.rows))
        return call("Matrix", Form("list", "", tuple(Form("list", "", row) for row in rows)))

    def _matrix_sum(self, node: sp.MatAdd | sp.MatMul) -> Form:
        terms = map(self._matrix_product, node.args if isinstance(node, sp.MatAdd) else [node])
        return _signed_sum(*zip(*sorted(terms, key=lambda term: term[0]), strict=True))

    def _matrix_product(self, node: sp.Expr) -> tuple[bool, Form]:
        factors = node.args if isinstance(node, sp.MatMul) else [node]
        scalar = product_of([self.survey.term(factor) for factor in factors if not factor.is_Matrix])
        product = taken_apart(scalar, self.signs, alone=False)
        forms = [self._magnitude(product), *self.forms(factor for factor in factors if factor.is_Matrix)]
        return product.numerator < 0, _times([form for form in forms if form is not _ONE])


def _is_tall(power: Power) -> bool:
    base, exponent = power
    return exponent.is_tall if base is E else base.is_tall


def _of_kind(kind: str) -> Callable[[Arranger, sp.Basic], Form]:
    return lambda arranger, node: Form(kind, "", arranger.forms(node.args))


# How to write what is no sum, product or power of numbers.
_writer: Callable[[type], Callable[[Arranger, Any], Form]] = by_class(
    (sp.Symbol | sp.MatrixSymbol | sp.IndexedBase | sp.Idx, Arranger._symbol),
    (sp.Rational | sp.Float, Arranger._number),
    (tuple(map(type, _CONSTANTS)), lambda arranger, node: Form("name", _CONSTANTS[node])),
    (type(sp.E), lambda arranger, node: arranger._power(E, ONE)),
    (type(sp.nan), lambda arranger, node: Form("latex", r"\text{undefined}")),
    (Str, lambda arranger, node: Form("symbol", node.name)),
    (Relational, Arranger._relation),
    (sp.And, Arranger._condition),
    (tuple(_CONNECTIVES), Arranger._connective),
    (Indicator, Arranger._indicator),
    (sp.Piecewise, Arranger._cases),
    (sp.Derivative, Arranger._derivative),
    (sp.Integral, Arranger._integral),
    (Binder | sp.Sum | sp.Product | sp.Limit | sp.Subs | sp.Lambda, Arranger._operator),
    (Abstract, Arranger._abstract),
    (AppliedUndef, lambda arranger, node: Form("apply", node.name, arranger.forms(node.args))),
    (sp.Indexed | MatrixElement, _of_kind("entry")),
    (sp.Tuple, _of_kind("tuple")),
    (sp.factorial, _of_kind("factorial")),
    (sp.Max | sp.Min, Arranger._extreme),
    (sp.MatrixBase, Arranger._matrix),
    (sp.MatAdd | sp.MatMul, Arranger._matrix_sum),
    (sp.MatPow, lambda arranger, node: Form("power", "", arranger.forms((node.base, node.exp)))),
    (sp.Transpose, _of_kind("transpose")),
    (sp.Identity, lambda arranger, node: call("Identity", arranger.form(node.rows))),
    (sp.Mul, lambda arranger, node: _times(arranger.forms(node.args))),
    (object, Arranger._other),
)
