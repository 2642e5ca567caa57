"""Building and changing SymPy expressions in which numbers and matrices mix, within a limit on size."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.meaning.vectors import Blocks, Gradient
from symreject.documents.source.tokens import UnreadableError
from symreject.formula.sizes import refuse_huge
from symreject.formula.trees import build, scope_of, substitute, subterms

#: An identity matrix until a sum or an equation shows its size.
IDENTITY = sp.Symbol("identity", real=True)
#: What SymPy raises when asked to build something that makes no sense.
REFUSALS = (TypeError, ValueError, AttributeError, ArithmeticError, NotImplementedError, RecursionError)


class ProductMisfitError(UnreadableError):
    """A matrix has fewer or more columns than the next factor has rows."""


def is_matrix(expr: sp.Basic) -> bool:
    return bool(getattr(expr, "is_Matrix", False))


def apply(head: Any, *args: sp.Basic) -> sp.Basic:
    """`head(*args)`, unless that would compute a huge number."""
    refuse_huge(head, args)
    return build(head, *args)


def as_number(expr: sp.Basic) -> sp.Basic:
    """A 1 by 1 matrix as a number; anything else unchanged."""
    if not is_matrix(expr) or expr.shape != (1, 1):
        return expr
    if isinstance(expr, sp.MatrixBase):
        return expr[0, 0]
    factor, matrices = expr.as_coeff_mmul() if isinstance(expr, sp.MatMul) else (1, expr)
    return factor * sp.Trace(matrices.args[0] if len(matrices.args) == 1 and matrices.is_MatMul else matrices)


def number(expr: sp.Basic) -> sp.Basic:
    """An expression that must be a number."""
    if is_matrix(expr) or not isinstance(expr, sp.Expr):
        raise UnreadableError("a matrix or a list stands where a number is needed")
    return expr


def multiply(factors: Sequence[sp.Basic]) -> sp.Basic:
    """The product of numbers and matrices, in which a row times a column is a number."""
    numbers: list[sp.Basic] = []
    running = None
    for factor in factors:
        if not is_matrix(factor):
            numbers.append(number(factor))
            continue
        if running is not None and running.cols != factor.rows:
            # Some authors write wx for the inner product of two vectors.
            error = UnreadableError if running.cols == factor.cols == 1 else ProductMisfitError
            raise error("the sizes of the matrices in a product do not fit")
        running = as_number(factor if running is None else running * factor)
        if not is_matrix(running):
            numbers.append(running)
            running = None
    scale = sp.Mul(*numbers)
    return scale if running is None else scale.xreplace({IDENTITY: sp.S.One}) * running


def conform(terms: Sequence[sp.Basic]) -> list[sp.Basic]:
    """Terms that are added or compared, with 0 and the identity matrix given the shape of the others."""
    shapes = {term.shape for term in terms if is_matrix(term)}
    if not shapes:
        return list(map(number, terms))
    rows, columns = shapes.pop()
    if shapes or not all(is_matrix(t) or t == 0 or (t.has(IDENTITY) and rows == columns) for t in terms):
        raise UnreadableError("matrices of different sizes are added or compared")
    return [
        term if is_matrix(term) else sp.ZeroMatrix(rows, columns) if term == 0 else multiply([term, sp.Identity(rows)])
        for term in terms
    ]


def add(terms: Sequence[sp.Basic]) -> sp.Basic:
    first, *others = conform(terms)
    return sum(others, first) if is_matrix(first) else sp.Add(first, *others)


def power(base: sp.Basic, exponent: sp.Basic) -> sp.Basic:
    if not is_matrix(base):
        return apply(sp.exp, number(exponent)) if base is sp.E else apply(sp.Pow, number(base), number(exponent))
    if base.rows != base.cols:
        raise UnreadableError("a matrix that is not square is raised to a power")
    return sp.Inverse(base) if exponent == -1 else sp.MatPow(base, number(exponent))


def rewritten(expr: sp.Basic, change: Callable[[sp.Basic], sp.Basic | None]) -> sp.Basic:
    """Replace, from the outside in, each node for which `change` gives something."""
    done: dict[sp.Basic, sp.Basic] = {}

    def visit(node: sp.Basic) -> sp.Basic:
        if node not in done:
            new = change(node)
            if new is None and node.args and not isinstance(node, sp.IndexedBase | sp.MatrixSymbol | sp.Identity):
                args = [visit(arg) for arg in node.args]
                new = None if args == list(node.args) else apply(node.func, *args)
            done[node] = node if new is None else new
        return done[node]

    return visit(expr)


def differentiated_by(derivative: sp.Derivative) -> list[sp.Basic]:
    """The variables of a derivative, each once. SymPy's `variables` fails if the order is a symbol."""
    return [variable for variable, _ in derivative.variable_count]


def bound_variables(expr: sp.Basic) -> set[sp.Basic]:
    """The variables that are summed, integrated or differentiated over anywhere in an expression."""
    found: set[sp.Basic] = set()
    for node in subterms(expr):
        if isinstance(node, sp.Derivative):
            found.update(differentiated_by(node))
        elif isinstance(node, Gradient):
            found.add(node.args[0])
        elif scope := scope_of(node):
            found.update(scope.variables)
    return found


def put(expr: sp.Basic, values: Mapping[sp.Basic, sp.Basic], *, capture: bool = False) -> sp.Basic:
    """Substitute for the free occurrences of the keys.

    With `capture`, an x in a value is the x of any integral or derivative that it lands in, as on paper.
    """
    values = {old: new for old, new in values.items() if old != new}
    bound = bound_variables(expr) if values else set()
    arriving = set() if capture else {symbol for value in values.values() for symbol in value.free_symbols}
    if not bound & (set(values) | arriving):
        return rewritten(expr, values.get)
    if any(isinstance(node, Gradient) and node.args[0] in values for node in subterms(expr)):
        raise UnreadableError("cannot substitute for the variable of a gradient")
    for node in subterms(expr):
        if isinstance(node, sp.Pow | sp.Function) and not bound_variables(node):
            rewritten(node, values.get)  # Raises before `substitute` can meet a huge number.
    return substitute(expr, values)


def unknowns(expr: sp.Basic, bound: frozenset[sp.Basic] = frozenset()) -> Iterator[sp.Basic]:
    """The free symbols, matrices, families of entries and unspecified functions in an expression."""
    if isinstance(expr, sp.Symbol | sp.MatrixSymbol | sp.IndexedBase):
        if expr not in bound:
            yield expr
    elif scope := scope_of(expr):
        yield from unknowns(scope.inside, bound | set(scope.variables))
        for part in scope.outside:
            yield from unknowns(part, bound)
    elif isinstance(expr, Blocks):
        yield from unknowns(sp.Tuple(*expr.args[2:]), bound)
    elif not isinstance(expr, sp.Identity | sp.ZeroMatrix):
        if isinstance(expr, AppliedUndef):
            yield expr.func
        for arg in expr.args:
            yield from unknowns(arg, bound)
