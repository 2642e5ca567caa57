"""Polynomial algebra that leaves everything but sums, products and whole powers as it stands."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from itertools import product

import sympy as sp
from sympy.core.relational import Relational

from symreject.formula.abstract import Abstract
from symreject.formula.expectation import Random
from symreject.formula.nodes import Binder, Indicator
from symreject.formula.special import Phi, phi
from symreject.formula.trees import build, conjuncts, map_children, relation

# Larger formulas are not worth rearranging.
_MOST_SIZE, MOST_TERMS = 400, 150
# What SymPy makes of a formula at a point where it has no value.
NO_VALUE = (sp.nan, sp.zoo, sp.AccumBounds)


def numbered(name: str, number: int, **facts: bool) -> sp.Dummy:
    """A symbol that no user has, and that is the same in every run and process."""
    return sp.Dummy(name, dummy_index=number, **{"real": True, **facts})


def masked(operation: Callable[[sp.Expr], sp.Expr], expr: sp.Expr) -> sp.Expr:
    """A SymPy operation on rational functions, kept from looking inside any other term."""
    masks: dict[sp.Expr, sp.Dummy] = {}

    def hide(node: sp.Expr) -> sp.Expr:
        if node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer):
            return node.func(*map(hide, node.args))
        return node if node.is_Atom else masks.setdefault(node, numbered("mask", len(masks)))

    return operation(hide(expr)).xreplace({mask: node for node, mask in masks.items()})


@lru_cache(maxsize=16384)
def expanded(expr: sp.Expr) -> sp.Expr:
    """Multiplied out, inside functions too, so that equal terms look alike."""
    return masked(lambda hidden: hidden.expand(deep=True, power_base=False, log=False), standard_arguments(expr))


def standard_arguments(node: sp.Basic) -> sp.Basic:
    """With the arguments of functions, and the tests of indicators, in standard form."""
    if node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer):
        return map_children(node, standard_arguments)
    if isinstance(node, sp.Abs | phi):
        inner = expanded(node.args[0])
        return build(node.func, -inner if inner.could_extract_minus_sign() else inner)
    if isinstance(node, Indicator):
        return sp.Mul(*map(_standard_step, conjuncts(node.args[0])))
    if isinstance(node, sp.Function | sp.Pow | sp.Max | sp.Min | Abstract) and not isinstance(
        node, sp.Piecewise | Binder
    ):
        return map_children(node, lambda child: expanded(child) if isinstance(child, sp.Expr) else child)
    return node


def _standard_step(statement: sp.Basic) -> sp.Expr:
    if not isinstance(statement, Relational):
        return Indicator(statement)
    test = isolated(statement)
    is_opposite = isinstance(test, Relational) and test.rel_op in (">", ">=", "!=")
    return 1 - Indicator(test.negated) if is_opposite else Indicator(test)


def isolated(statement: Relational) -> sp.Basic:
    """The same comparison in one standard form, with the term that most likely holds the variable on the left."""
    gap = expanded(statement.lhs - statement.rhs)
    if gap.is_Rational:
        return statement.func(gap, 0)
    factor, lead = max((term.as_coeff_Mul() for term in sp.Add.make_args(gap)), key=lambda pair: _rank(pair[1]))
    return relation(lead, statement.rel_op if factor > 0 else statement.reversed.rel_op, lead - gap / factor)


def _rank(term: sp.Expr) -> tuple:
    symbols = term.free_symbols
    named_x = any(symbol.name.startswith("x") for symbol in symbols)
    return term.has(Random), named_x, bool(symbols), term != 1, term.is_Symbol, sp.default_sort_key(term)


def monomials(expr: sp.Expr, variables: Collection[sp.Basic]) -> dict[sp.Expr, sp.Expr]:
    """A sum of products of the terms that hold the variables, as {product: coefficient}."""
    if not expr.has(*variables):
        return {sp.S.One: expr} if expr != 0 else {}
    found = defaultdict(list)
    if expr.is_Add:
        for term in expr.args:
            for monomial, coefficient in monomials(term, variables).items():
                found[monomial].append(coefficient)
    elif expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer and expr.exp > 1):
        first, rest = expr.as_two_terms() if expr.is_Mul else (expr.base, expr.base ** (expr.exp - 1))
        for (a, c), (b, d) in product(monomials(first, variables).items(), monomials(rest, variables).items()):
            found[a * b].append(c * d)
    else:
        return {expr: sp.S.One}
    summed = {monomial: sp.Add(*coefficients) for monomial, coefficients in found.items()}
    return {monomial: coefficient for monomial, coefficient in summed.items() if coefficient != 0}


@lru_cache(maxsize=16384)
def size(expr: sp.Basic) -> int:
    """About how much room it takes in print."""
    if expr.is_Mul and expr.args[0] is sp.S.NegativeOne:
        return size(-expr)
    return 1 + (expr.is_Rational and not expr.is_Integer) + sum(map(size, expr.args))


@lru_cache(maxsize=16384)
def term_count(expr: sp.Basic) -> int:
    """A bound on the number of terms that multiplying out can give, denominators included."""
    if expr.is_Add or expr.is_Mul:
        return (sum if expr.is_Add else math.prod)(map(term_count, expr.args))
    if expr.is_Pow and expr.exp.is_Integer:
        return math.comb(term_count(expr.base) + abs(int(expr.exp)) - 1, abs(int(expr.exp)))
    return 1


@lru_cache(maxsize=4096)
def shortest(expr: sp.Expr) -> sp.Expr:
    """The same value, multiplied out or with common factors taken out if that is shorter."""
    if expr.is_Atom or size(expr) > _MOST_SIZE or term_count(expr) > MOST_TERMS:
        return expr
    flat = expanded(expr)
    forms = [expr, flat, masked(sp.factor_terms, expr), masked(sp.factor_terms, flat)]
    tails = {call for call in flat.atoms(Phi) if call.args[0].could_extract_minus_sign()}
    if both := {call: 1 - Phi(-call.args[0]) for call in tails if flat.has(Phi(-call.args[0]))}:
        flat = expanded(flat.xreplace(both))
        forms += [flat, masked(sp.factor_terms, flat)]
    if steps := flat.atoms(Indicator):
        by_step = sp.Add(*(step * masked(sp.factor_terms, rest) for step, rest in monomials(flat, steps).items()))
        forms += [by_step, masked(sp.factor_terms, by_step)]
    return min(forms, key=size)


def unfolded(expr: sp.Basic, definitions: Mapping[sp.Symbol, sp.Expr]) -> sp.Basic:
    """With the definitions written out. Each may use the others."""
    return unfolder(definitions)(expr)


def unfolder(definitions: Mapping[sp.Symbol, sp.Expr]) -> Callable[[sp.Basic], sp.Basic]:
    """`unfolded` for many expressions, which share the work."""
    written: dict[sp.Basic, sp.Basic] = {}

    def write(node: sp.Basic) -> sp.Basic:
        if node not in written:
            written[node] = write(definitions[node]) if node in definitions else map_children(node, write)
        return written[node]

    return write


def linear_system(equations: list[sp.Expr], unknowns: tuple) -> tuple[sp.Matrix, sp.Matrix] | None:
    """M and v, if the equations are M·unknowns = v."""
    forms = [{t: c for t, c in monomials(equation, unknowns).items() if expanded(c) != 0} for equation in equations]
    if any(form.keys() - {*unknowns, sp.S.One} for form in forms):
        return None
    matrix = sp.Matrix([[form.get(unknown, 0) for unknown in unknowns] for form in forms])
    return matrix, sp.Matrix([-form.get(sp.S.One, 0) for form in forms])
