"""Names that are read as numbers, though the way that they are used suggests matrices."""

from collections.abc import Iterator, Sequence, Set

from symreject.documents.meaning.shapes import OF_MATRICES, Shapes, is_capital, is_inverse
from symreject.documents.syntax.tree import Name, Node

#: Sample sizes, which are often inverted.
_COUNTS = ("N", "T")
#: Between bars these are determinants more often than absolute values.
_COVARIANCES = ("Sigma", "Lambda", "Omega", "Psi")
#: As functions, these are mostly informations and covariances, and not laws or constants that normalise.
_MATRIX_FUNCTIONS = (*_COVARIANCES, *"AHIJKV")
_DATA = ("X", "Y", "Z")
_TAKING_MATRICES = ("rank", "vec", "vech", "adj")


def possible_matrices(nodes: Sequence[Node], shapes: Shapes) -> set[str]:
    """The keys of the names that are used as matrices are, and never stand where a number must."""
    numbers = {name.key for node in nodes for part in _numbers_in(node) for name in _operands(part)}
    return {name.key for node in nodes for name in _hinted_by(node)} - numbers - shapes.scalars - set(_COUNTS)


def _hinted_by(node: Node) -> Iterator[Name]:
    """The names that a node makes bold, inverts, or takes a determinant or a rank of."""
    first = node.args[0] if node.args else node
    is_bold = node.kind == "name" and "bm" in node.name.marks
    if is_bold or (node.kind == "inverse" and node.name.letter in _MATRIX_FUNCTIONS):
        yield node.name
    elif _has_negative_power(node):
        yield from filter(is_capital, _operands(first))
        yield from (each.name for each in _values(first) if each.name.letter in _MATRIX_FUNCTIONS)
    elif node.kind == "bars":
        yield from (name for name in _operands(first) if name.letter in _COVARIANCES)
    elif node.text in ("log", "ln") and first.inner.kind == "bars":
        yield from (name for name in _operands(first.inner.args[0]) if is_capital(name) and name.letter not in _DATA)
    elif node.text in _TAKING_MATRICES or (node.kind == "call" and node.name.letter in _TAKING_MATRICES):
        yield from _operands(first)


def _has_negative_power(node: Node) -> bool:
    """As in A^{-1} and W^{-1/2}."""
    exponent = node.args[1] if node.kind == "power" else node
    is_negative = any(part.kind == "negative" for part in exponent.walk())
    return node.kind == "power" and is_negative and not any(exponent.names())


def _numbers_in(node: Node) -> Sequence[Node]:
    """The parts that must be numbers."""
    if node.kind in ("fraction", "power"):
        return node.args[1:]
    is_of_numbers = node.kind == "root" or (node.kind == "function" and node.text not in OF_MATRICES)
    return node.args if is_of_numbers else ()


def _operands(node: Node) -> Iterator[Name]:
    """The names that arithmetic alone joins."""
    if node.kind == "name":
        yield node.name
    elif node.kind in ("sum", "product", "group", "negative", "transpose", "power", "fraction", "big"):
        for part in node.args if node.kind in ("sum", "product") else node.args[:1]:
            yield from _operands(part)


def mistakable(side: Node, suspects: Set[str], shapes: Shapes) -> Iterator[Name]:
    """The names without a shape that stand in a side where a matrix would obey other rules than a number."""
    for node in side.walk():
        is_trace = node.kind == "function" and node.text in OF_MATRICES
        if is_trace or _tells_them_apart(node):
            names = {value.name for value in _values(node.args[0] if node.kind == "derivative" else node)}
            sized = {name for name in names if shapes.of(name) or shapes.of(name, called=True)}
            unsized = (name for name in names - sized if name.key not in shapes.scalars)
            yield from (name for name in unsized if name.key in suspects or (is_trace and not sized))


def _values(node: Node) -> set[Node]:
    """The variables and the values of functions in it, without the arguments of those functions."""
    return {node} if node.kind in ("name", "call", "inverse") else set().union(*map(_values, node.args))


def _tells_them_apart(node: Node) -> bool:
    """Whether different matrices are multiplied, or one is differentiated or is scaled between bars."""
    if node.kind not in ("product", "power"):
        return node.kind == "derivative" or (node.kind == "bars" and node.args[0].kind != "name")
    factors = node.args if node.kind == "product" else () if is_inverse(node) else (node, node)
    large = [found for factor in factors if (found := set(filter(_is_large, _values(factor))))]
    return len(large) > 1 and len(set().union(*large)) > 1


def _is_large(value: Node) -> bool:
    name = value.name
    return (is_capital(name) or "bm" in name.marks) and name.key not in _COUNTS
