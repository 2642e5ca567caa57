"""A computed expression as the `Form` that a person would have written.

Beside the kinds of the text parser, these forms have "symbol" and "apply" for names that are the user's own
whatever they spell, "partial" for a function with the orders of its derivative, "entry" for an indexed value, and
"latex" for what is typeset already.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import sympy as sp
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
from symreject.typesetting.names import spelled
from symreject.typesetting.order import alphabetical, is_subtracted, term_order
from symreject.typesetting.products import Power, Product, as_ratios, taken_apart
from symreject.typesetting.signs import Signs
from symreject.typesetting.survey import Survey

_CONSTANTS = {sp.pi: "pi", sp.oo: "oo", sp.EulerGamma: "EulerGamma", sp.true: "True", sp.false: "False"}
_CONNECTIVES = {sp.Or: "or", sp.Not: "not", sp.Implies: "implies", sp.Equivalent: "iff"}
_OWN_NOTATION = {"Abs", "sign", "floor", "ceiling", "Heaviside", "KroneckerDelta", "Trace", "Determinant"}
_OWN_NOTATION |= {"Expectation", "Variance", "Covariance", "Probability"}
_SYMBOLS = (sp.Symbol, sp.MatrixSymbol, sp.IndexedBase, sp.Idx)
_LONGEST_EXPONENT = 7
_ONE = Form("number", "1")


def call(name: str, *arguments: Form) -> Form:
    """A function of the vocabulary."""
    return Form("call", name, arguments)


def _joined(kind: str, signs: Sequence[str], forms: Sequence[Form]) -> Form:
    return forms[0] if len(forms) == 1 else Form(kind, " ".join(signs), tuple(forms))


def _times(factors: Sequence[Form]) -> Form:
    return _joined("product", "*" * (len(factors) - 1), factors or [_ONE])


def _over(above: Form, below: Form) -> Form:
    return Form("product", "/", (above, below))


def _signed_sum(terms: Sequence[tuple[bool, Form]]) -> Form:
    (minus, first), *rest = terms
    forms = [Form("negative", "", (first,)) if minus else first, *(form for _, form in rest)]
    return _joined("sum", ["-" if minus else "+" for minus, _ in rest], forms)


def _function_name(node: Abstract) -> str:
    """The density of a coordinate has all that it is the density of in its subscript."""
    if not (isinstance(node, DensityAt) and node.observation.coordinate):
        return node.name
    observed, *given = (spelled(observation.name) for observation in (node.observation, *node.given))
    return "f_{" + r" \mid ".join(filter(None, [observed, ",".join(given)])) + "}"


def _is_call(node: sp.Basic) -> bool:
    """Whether the node is ours to print as name(arguments), and not one with a notation of SymPy's or its own."""
    if node.func in RECORDS or type(node).__name__ in _OWN_NOTATION:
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
        if isinstance(node, _SYMBOLS):
            return Form("symbol", self.survey.name_of(node))
        if node.is_Add and not node.is_Matrix:
            return self._sum(node.args)
        if node.is_Integer and node.p >= 0:
            return Form("number", str(node.p))
        if node.is_Float and not node.is_negative:
            return Form("number", sp.sstr(node, full_prec=False))
        if node in _CONSTANTS:
            return Form("name", _CONSTANTS[node])
        if node.is_Matrix:
            return self._matrix(node)
        if node.is_Mul and not node.is_commutative:
            return _times(self.forms(node.args))
        if node.is_Mul or node.is_Pow or node.is_Rational or isinstance(node, sp.exp) or is_subtracted(node):
            product = taken_apart(node, self.signs, alone=True)
            return _signed_sum([(product.numerator < 0, self._magnitude(product))])
        return self._statement(node) or self._operator(node) or self._function(node)

    def forms(self, nodes: Iterable[sp.Basic]) -> tuple[Form, ...]:
        return tuple(map(self.form, nodes))

    def conditions(self, statements: Iterable[sp.Basic]) -> list[Form]:
        """Statements that all hold, with comparisons turned and joined as in 0 < u < 1."""
        return [
            Form("relation", " ".join(signs), self.forms(sides)) if signs else self.form(sides[0])
            for sides, signs in chained([part for whole in statements for part in conjuncts(whole)])
        ]

    def _condition(self, statement: sp.Basic) -> Form:
        return _joined("and", [], self.conditions([statement]) or [self.form(sp.true)])

    def _sum(self, terms: Sequence[sp.Expr]) -> Form:
        products = [taken_apart(term, self.signs, alone=False) for term in terms]
        ordered = [products[i] for i in term_order(terms, [p.numerator < 0 for p in products])]
        if all(product.denominator == 1 for product in ordered):
            return _signed_sum([(product.numerator < 0, self._magnitude(product)) for product in ordered])
        # SymPy spreads a numeric denominator over a sum, as in mu_1/2 + mu_2/2.
        groups: dict[Any, list[Product]] = defaultdict(list)
        for position, product in enumerate(ordered):
            is_tall = any(self._is_tall(*power) for power in product.above)
            shared = product.denominator > 1 and not product.below and not is_tall
            groups[(product.denominator,) if shared else position].append(product)
        return _signed_sum([self._group(group, whole=len(groups) == 1) for group in groups.values()])

    def _group(self, products: list[Product], *, whole: bool) -> tuple[bool, Form]:
        minus, denominator = products[0].numerator < 0, products[0].denominator
        if len(products) == 1:
            return minus, self._magnitude(products[0])
        minus = minus and (not whole or all(product.numerator < 0 for product in products))
        for product in products:
            product.numerator, product.denominator = -product.numerator if minus else product.numerator, 1
        above = _signed_sum([(product.numerator < 0, self._magnitude(product)) for product in products])
        return minus, _over(above, Form("number", str(denominator)))

    def _magnitude(self, product: Product) -> Form:
        """The product without its sign. Exponentials and large operators stand beside a fraction, not on it."""
        if not product.below and product.denominator == 1:
            return self._side(abs(product.numerator), product.above)
        tall = [power for power in product.above if self._is_tall(*power)]
        if tall and not any(self._is_tall(*power) for power in product.below):
            rest = Product(
                product.numerator, product.denominator, [p for p in product.above if p not in tall], product.below
            )
            return _times([self._fraction(rest), *(self._power(*power) for power in tall)])
        return _times([self._fraction(ratio) for ratio in as_ratios(product)])

    def _is_tall(self, base: sp.Expr, exponent: sp.Expr) -> bool:
        return self.survey.is_tall(base) or (base is sp.E and self.survey.is_tall(exponent))

    def _fraction(self, product: Product) -> Form:
        above = self._side(abs(product.numerator), product.above)
        is_whole = not product.below and product.denominator == 1
        return above if is_whole else _over(above, self._side(product.denominator, product.below))

    def _side(self, number: int, powers: list[Power]) -> Form:
        factors = [self._power(*power) for power in powers]
        return _times(factors if number == 1 else [Form("number", str(number)), *factors])

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> Form:
        if base is sp.E:
            is_short = "e" not in self.survey.names and self.survey.size(exponent) <= _LONGEST_EXPONENT
            if not is_short:
                return call("exp", self.form(exponent))
            form = Form("latex", "e")
        else:
            form = self.form(base)
        if exponent is sp.S.One:
            return form
        return call("sqrt", form) if exponent is sp.S.Half else Form("power", "", (form, self.form(exponent)))

    def _statement(self, node: sp.Basic) -> Form | None:
        if isinstance(node, Relational):
            return Form("relation", node.rel_op.replace("==", "="), self.forms(node.args))
        if isinstance(node, sp.And):
            return self._condition(node)
        if node.func in _CONNECTIVES:
            return Form(_CONNECTIVES[node.func], "", tuple(map(self._condition, node.args)))
        if isinstance(node, Indicator):
            return call("Indicator", self._condition(node.args[0]))
        if isinstance(node, sp.Piecewise):
            if [tuple(pair) for pair in node.args[1:]] == [(0, sp.true)] and node.args[0][0] == 1:
                return call("Indicator", self._condition(node.args[0][1]))
            return call("Piecewise", *(Form("tuple", "", (self.form(v), self._condition(c))) for v, c in node.args))
        return None

    def _operator(self, node: sp.Basic) -> Form | None:
        if isinstance(node, sp.Derivative):
            counts = (Form("tuple", "", self.forms(pair)) for pair in node.variable_count)
            return call("Derivative", self.form(node.expr), *counts)
        if isinstance(node, sp.Integral):
            return call("Integral", self.form(node.function), *self.forms(node.limits))
        scope = scope_of(node)
        if scope is None:
            return None
        variables, inside, outside, _ = scope
        if isinstance(node, Binder) and not isinstance(node, Integral | Root):
            with self.survey.binding(variables):
                return self._function(node)
        with self.survey.binding(variables):
            body, bound = self.form(inside), self.forms(variables)
        name, ends = type(node).__name__, self.forms(outside)
        if isinstance(node, sp.Limit):
            return call(
                name, body, *bound, *ends, Form("name", {"+": "right", "-": "left"}.get(str(node.args[3]), "both"))
            )
        if isinstance(node, sp.Subs | sp.Lambda):
            return call(name, body, Form("tuple", "", bound), Form("tuple", "", ends))
        return call(name, body, Form("tuple", "", (*bound, *ends)))

    def _function(self, node: sp.Basic) -> Form:
        if node is sp.nan:
            return Form("latex", r"\text{undefined}")
        if node is sp.E:
            return self._power(node, sp.S.One)
        if isinstance(node, Abstract):
            orders = Form("tuple", "", tuple(Form("number", str(order)) for order in node.orders))
            return Form("partial", _function_name(node), (orders, *self.forms(node.arguments)))
        if isinstance(node, AppliedUndef):
            return Form("apply", node.name, self.forms(node.args))
        if isinstance(node, sp.Indexed | MatrixElement):
            return Form("entry", "", self.forms(node.args))
        if isinstance(node, sp.Tuple):
            return Form("tuple", "", self.forms(node))
        if isinstance(node, Str):
            return Form("symbol", node.name)
        if isinstance(node, sp.Max | sp.Min):
            return call(type(node).__name__, *self.forms(sorted(node.args, key=alphabetical)))
        if type(node).__name__ == "RandomSymbol":
            return self.form(node.symbol)
        if isinstance(node, sp.factorial):
            return Form("factorial", "", self.forms(node.args))
        if _is_call(node):
            return call(type(node).__name__, *self.forms(node.args))
        outline = _Outline(node)
        template, parts = outline.doprint(node), self.forms(outline.parts)
        form = parts[0] if template == "#0#" else Form("latex", template, parts)
        is_infix = isinstance(node, sp.Expr) and precedence(node) < PRECEDENCE["Func"]
        return Form("group", "", (form,)) if is_infix else form

    def _matrix(self, node: sp.Basic) -> Form:
        if isinstance(node, sp.MatrixBase):
            return call("Matrix", Form("list", "", tuple(Form("list", "", self.forms(row)) for row in node.tolist())))
        if isinstance(node, sp.MatAdd):
            terms = sorted(map(self._matrix_product, node.args), key=lambda term: term[0])
            return _signed_sum(terms)
        if isinstance(node, sp.MatMul):
            return _signed_sum([self._matrix_product(node)])
        if isinstance(node, sp.MatPow):
            return Form("power", "", self.forms((node.base, node.exp)))
        if isinstance(node, sp.Transpose):
            return Form("transpose", "", self.forms(node.args))
        return call("Identity", self.form(node.rows)) if node.is_Identity else self._function(node)

    def _matrix_product(self, node: sp.Expr) -> tuple[bool, Form]:
        scalar, matrices = node.as_coeff_matrices() if isinstance(node, sp.MatMul) else (sp.S.One, [node])
        product = taken_apart(scalar, self.signs, alone=False)
        factors = [self._magnitude(product), *self.forms(matrices)]
        return product.numerator < 0, _times([factor for factor in factors if factor != _ONE])
