"""The one door for formulas: text, numbers, SymPy expressions and derivations, with symbols matched by name."""

import numbers
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from symreject.errors import InputError, LimitError, brief
from symreject.formula import vocabulary
from symreject.formula.abstract import as_abstract
from symreject.formula.binding import stated_sign
from symreject.formula.domains import domain, false_where_undefined
from symreject.formula.expectation import Random, has_random
from symreject.formula.meaning import Meaning, is_statement
from symreject.formula.nodes import Integral
from symreject.formula.sizes import MOST_DIGITS, refuse_huge
from symreject.formula.syntax import Form, parse, walk
from symreject.formula.trees import (
    all_of,
    at_point,
    build,
    conjuncts,
    map_children,
    misleads_sympy,
    subterms,
    transform,
)

MOST_DEPTH = 120


@dataclass(frozen=True)
class Formula:
    """A quantity or a statement, with what SymPy would forget about it."""

    expr: sp.Basic
    # All that holds where it is defined as written, so x != 0 for the text "x/x".
    domain: tuple[sp.Basic, ...] = ()
    # Those of the derivation that it is the result of.
    assumptions: tuple[sp.Basic, ...] = ()
    # The author's order and grouping, if it came as text.
    form: Form | None = field(default=None, compare=False)
    text: str | None = field(default=None, compare=False)
    # What the names in the text stand for. SymPy may have simplified some away, as the whole n of cos(2*pi*n).
    named: tuple[Any, ...] = field(default=(), compare=False)

    def __str__(self) -> str:
        return self.text or str(self.expr)


def read(source: Any, symbols: Iterable[Any] = ()) -> Formula:
    """One formula; see `read_all`."""
    return read_all([source], symbols)[0]


def read_all(sources: Iterable[Any], symbols: Iterable[Any] = ()) -> list[Formula]:
    """Formulas that share their symbols.

    A name in text means the symbol or function of that name in the other sources or in `symbols`, and otherwise
    a real symbol. `symbols` may also hold names, which makes "pi" a symbol. Floats become their shortest decimal.
    A `Formula` is passed through: to match its names with new declarations, give its text again.
    """
    read_ones = [source if isinstance(source, str) else _from_object(source) for source in sources]
    declared = [*as_list(symbols, split=True)]
    known = [part for f in read_ones if isinstance(f, Formula) for part in (f.expr, *f.assumptions)]
    names = declarations([*known, *(s for s in declared if not isinstance(s, str))])
    for name in declared:
        if isinstance(name, str):
            if not name.isidentifier():
                raise InputError(f"{brief(name)} is not the name of a symbol")
            names.setdefault(name, sp.Symbol(name, real=True))
    forms = {source: parse(source) for source in read_ones if isinstance(source, str)}
    if not has_random(names.values()):
        names = random_names(forms.values(), names) | names
    formulas = [_from_text(f, forms[f], names) if isinstance(f, str) else f for f in read_ones]
    return [_with_names(formula, names) for formula in formulas]


def as_list(items: Any, *, split: bool = False) -> list[Any]:
    """What users pass where a list is meant: a list, nothing, or one item; with `split`, names in one string."""
    if isinstance(items, str):
        return items.replace(",", " ").split() if split else [items]
    if isinstance(items, Iterable) and not isinstance(items, sp.Expr | bytes | Mapping):
        return list(items)
    return [] if items is None else [items]


def statements(formulas: Iterable[Formula], role: str) -> list[sp.Basic]:
    """The statements and their domains, refusing a formula that is a quantity. `role` names it in the error."""
    found = []
    for formula in formulas:
        if not is_statement(formula.expr):
            raise InputError(f"{role} must be a statement such as x > 0, not {formula}")
        guarded = [
            part if isinstance(part, Relational) else false_where_undefined(part) for part in conjuncts(formula.expr)
        ]
        is_plain = guarded == list(conjuncts(formula.expr))
        whole = formula.expr if is_plain else all_of(*guarded)
        found += [*(formula.domain if is_plain else domain(whole)), whole, *formula.assumptions]
    return [statement for statement in dict.fromkeys(found) if statement is not sp.true]


def exact_number(number: Any) -> sp.Expr:
    """A number of any type as an exact one. A float means its shortest decimal."""
    if isinstance(number, numbers.Rational):
        return sp.Rational(int(number.numerator), int(number.denominator))
    if isinstance(number, sp.Float) and number._prec <= 53 and sp.Float(float(number), 15) == number:
        number = float(number)
    decimal = Decimal(str(number))
    if decimal.is_nan():
        raise InputError("NaN is not a number that a formula can hold")
    return (sp.oo if decimal > 0 else -sp.oo) if decimal.is_infinite() else sp.Rational(*decimal.as_integer_ratio())


def _from_object(source: Any) -> Formula:
    if isinstance(source, Formula):
        return source
    if not isinstance(source, sp.Basic) and hasattr(source, "result") and hasattr(source, "assumptions"):
        return Formula(source.result, domain(source.result), tuple(source.assumptions))
    if isinstance(source, bool):
        source = sp.S(source)
    elif isinstance(source, sp.MatrixBase):
        source = source.as_immutable()
    elif not isinstance(source, sp.Basic) and isinstance(source, numbers.Real | Decimal):
        source = exact_number(source)
    if not isinstance(source, sp.Basic):
        kinds = "text, a number, a SymPy expression or a derivation"
        raise InputError(f"a formula is {kinds}, not {type(source).__name__} {brief(source)}")
    if any(source is value for value in (sp.nan, sp.zoo, sp.I)):
        raise InputError(f"{source} is not a real number")
    refuse_deep(source)
    try:
        expr = transform(_told_apart(source), _in_our_terms)
    except OverflowError as error:
        raise LimitError(str(error)) from error
    return Formula(expr, domain(expr))


def refuse_deep(expr: sp.Basic) -> None:
    """Comes before anything that walks the expression by recursion."""
    level = [expr]
    for _ in range(MOST_DEPTH):
        # By identity, since hashing a deep expression is itself recursive.
        level = list({id(arg): arg for node in level for arg in node.args}.values())
        if not level:
            return
    raise LimitError(f"the expression is nested more than {MOST_DEPTH} deep")


def _told_apart(expr: sp.Basic) -> sp.Basic:
    """Comes first, since `transform` would take two `Subs` that SymPy finds equal for one."""
    if not any(isinstance(node, sp.Subs) and misleads_sympy(node.expr, node.point) for node in subterms(expr)):
        return expr
    node = map_children(expr, _told_apart)
    return at_point(*node.args) if isinstance(node, sp.Subs) else node


def _in_our_terms(node: sp.Basic) -> sp.Basic:
    refuse_huge(node.func, node.args)
    if node.is_Rational and max(abs(node.p), node.q).bit_length() > 3.33 * MOST_DIGITS:
        raise OverflowError(f"a number of more than {MOST_DIGITS} digits")
    if isinstance(node, sp.Float):
        return exact_number(node)
    if isinstance(node, sp.digamma | sp.trigamma):
        return sp.polygamma(int(isinstance(node, sp.trigamma)), *node.args)
    if isinstance(node, sp.log) and len(node.args) == 2:
        return build(sp.log, node.args[0]) / build(sp.log, node.args[1])
    if isinstance(node, sp.zeta) and len(node.args) == 2:
        raise InputError(f"{node} is not supported: write it as a sum, or with polygamma")
    if isinstance(node, sp.Limit) and not node.args[1].is_Symbol:
        raise InputError(f"the variable of a limit is a plain name, not {node.args[1]}")
    if isinstance(node, sp.catalan):
        # What SymPy makes of beta(a, a + 1).
        return 1 / (node.args[0] * (node.args[0] + 1) * build(sp.beta, node.args[0], node.args[0] + 1))
    if isinstance(node, sp.Integral):
        body = node.function
        for limits in node.limits:
            if len(limits) != 3:
                raise InputError(f"{node} needs both its limits; for an antiderivative, check the derivative")
            body = Integral(body, *limits)
        return body
    return node


def declarations(sources: Iterable[Any]) -> dict[str, Any]:
    """The symbols and functions in the expressions, by name. Two meanings of one name are an error."""
    names: dict[str, Any] = {}
    for source in sources:
        if not isinstance(source, sp.Basic | sp.FunctionClass):
            raise InputError(f"expected a symbol, a function or a name, not {brief(source)}")
        for found in [source] if isinstance(source, sp.FunctionClass) else _named_parts(source):
            first = names.setdefault(found.name, found)
            if first != found and _facts(first) != _facts(found):
                declared = " and as ".join(map(_described, (first, found)))
                raise InputError(f"{found.name} is declared twice: as {declared}")
    return names


@lru_cache(maxsize=1024)
def _named_parts(expr: sp.Basic) -> tuple[Any, ...]:
    nodes = list(subterms(expr))
    # The symbol inside one of these only carries its name.
    carriers = (sp.IndexedBase, sp.MatrixSymbol, sp.Idx)
    labels = {node.args[0] for node in nodes if isinstance(node, carriers)}
    labels |= {node.symbol for node in nodes if type(node).__name__ == "RandomSymbol"}
    symbols = [n for n in nodes if isinstance(n, carriers) or (type(n) in (sp.Symbol, Random) and n not in labels)]
    return *symbols, *(node.func for node in nodes if isinstance(node, AppliedUndef))


def _facts(named: Any) -> Any:
    if isinstance(named, sp.FunctionClass):
        return "function", sp.Symbol("f", **{"real": True, **named._kwargs}).assumptions0
    if type(named) is not sp.Symbol:
        return named
    if named.is_real is False or not named.is_commutative:
        raise InputError(f"symbols are real, but {named} is declared not to be")
    return sp.Symbol("x", **{**named.assumptions0, "real": True}).assumptions0


def _described(named: Any) -> str:
    if isinstance(named, sp.FunctionClass):
        return f"a {as_abstract(named(sp.Dummy())).kind or 'plain'} function"
    if type(named) is not sp.Symbol:
        return f"a {type(named).__name__}"
    return " ".join(fact for fact, true in named._assumptions_orig.items() if true) or "real"


def random_names(forms: Iterable[Form], declared: Container[str] = ()) -> dict[str, sp.Basic]:
    """The capitalised names inside E, Var, Cov and P, which are random unless some name is declared so."""
    found: dict[str, sp.Basic] = {}
    for form in (part for whole in forms for part in walk(whole) if part.kind in ("call", "index")):
        if form.text in (*vocabulary.MOMENTS, "Independent", "independent") and form.text not in declared:
            for part in walk(form):
                if part.text[:1].isupper() and part.text not in (*vocabulary.MOMENTS, *vocabulary.CONSTANTS):
                    if part.kind == "name":
                        found.setdefault(part.text, Random(part.text))
                    elif part.kind == "index":
                        found.setdefault(part.text, sp.IndexedBase(Random(part.text)))
    return found


def signed_functions(assumptions: Iterable[Any]) -> list[sp.FunctionClass]:
    """The functions that assumptions such as "f(x) > 0 for all x" declare."""
    stated = (stated_sign(parse(text)) for text in assumptions if isinstance(text, str) and "for" in text)
    return [sp.Function(name, real=True, **{sign: True}) for name, sign in filter(None, stated)]


def _from_text(text: str, form: Form, names: dict[str, Any]) -> Formula:
    meaning = Meaning(text, names)
    expr, written = meaning.apart(meaning.value, form)
    needs = dict.fromkeys(need for need in (*written, *domain(expr)) if need is not sp.true)
    named = tuple(dict.fromkeys(names[part.text] for part in walk(form) if part.text in names))
    return Formula(expr, tuple(needs), form=form, text=text, named=named)


def _with_names(formula: Formula, names: dict[str, Any]) -> Formula:
    """A plain and a real symbol of one name are the same thing, so use the one that came first."""
    parts = (formula.expr, *formula.assumptions)
    others = {found for part in parts for found in _named_parts(part) if names.get(found.name, found) != found}
    if not others:
        return formula

    def unify(node: sp.Basic) -> sp.Basic:
        if node.func in others:
            return names[node.name](*node.args)
        return names[node.name] if node in others else node

    expr, *assumptions = (transform(part, unify) for part in parts)
    needs = tuple(transform(need, unify) for need in formula.domain)
    return Formula(expr, needs, tuple(assumptions), formula.form, formula.text, formula.named)
