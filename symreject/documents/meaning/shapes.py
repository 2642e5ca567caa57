"""Which names are vectors and matrices, and the sizes that make a document's products fit."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import sympy as sp

from symreject.documents.syntax.names import moment
from symreject.documents.syntax.tree import Name, Node

#: A size is 1, the name of a symbol, or the negative serial number of a size that is not known.
Size = int | str
Shape = tuple[Size, Size]
SCALAR: Shape = (1, 1)

_TRANSPARENT = ("group", "negative", "transpose")
OF_MATRICES = ("det", "tr", "Tr", "trace")
_MATRIX_VALUED = ("diag", "vec")


class MisfitError(Exception):
    """No sizes make a formula's matrices fit."""


def is_identity(name: Name) -> bool:
    return name.letter == "I" and len(name.subscripts) <= 1 and not name.label and set(name.marks) <= {"bm", "bb"}


def is_capital(name: Name) -> bool:
    return name.letter[0].isupper() and not (name.upright and len(name.letter) > 1)


def _called(name: Name) -> str:
    """The key of a function's values."""
    return name.key + "()"


def is_inverse(node: Node) -> bool:
    return node.kind == "power" and [part.text for part in node.args[1].walk()] in (["", "1"], ["-1"])


class Shapes:
    """The shapes of the names in one section."""

    def __init__(self) -> None:
        #: Names with the same key, such as y_1 and y_i, have the same shape.
        self.key: Callable[[Name], str] = lambda name: name.key
        self.scalars: set[str] = set()
        self._shapes: dict[str, Shape] = {}
        self._same: dict[Size, Size] = {}
        #: Sizes that may not turn out to be 1, or a slip could turn all vectors into numbers.
        self._wide: set[Size] = set()
        self._unequal: list[Shape] = []
        self._unknowns = 0

    def __bool__(self) -> bool:
        return bool(self._shapes)

    def of(self, name: Name, *, called: bool = False) -> tuple[sp.Expr, sp.Expr] | None:
        """The shape of a name or, if it is `called`, of its values. None for a number."""
        shape = self._settled(self._shapes.get(_called(name) if called else self.key(name), SCALAR))
        return None if shape == SCALAR else (self._symbol(shape[0]), self._symbol(shape[1]))

    def declare(self, name: Name, rows: Size | None = None, columns: Size | None = None) -> None:
        """Make a name a matrix or, if it is a small letter and its columns are not given, a column vector."""
        if self.key(name) in self._shapes or name.key in self.scalars or is_identity(name):
            return
        columns = columns or (self._unknown() if is_capital(name) else 1)
        self._shapes[self.key(name)] = (rows or self._unknown(), columns)
        self._wide.add(self._shapes[self.key(name)][rows == 1])

    def infer(self, formulas: list[Node], *, has_matrices: bool) -> None:
        """Find the matrices in formulas and relations, and equate the sizes that must agree."""
        for node in (node for formula in formulas for node in formula.walk()):
            if node.kind in ("transpose", "norm") or (node.kind == "function" and node.text in OF_MATRICES):
                self._mark(node.args[0], surely=node.kind != "function" or self._has_capital(node))
        for node in (node for formula in formulas for node in formula.walk() if node.kind == "sum"):
            if has_matrices and any(
                is_identity(term.args[-1].name if term.kind == "product" else term.name) for term in node.args
            ):
                for name in filter(is_capital, node.names()):
                    self.declare(name)
        products = (node for formula in formulas for node in formula.walk() if node.kind == "product")
        bold_capitals = any(sum("bm" in n.marks and is_capital(n) for n in node.names()) > 1 for node in products)
        for node in (node for formula in formulas for node in formula.walk()):
            if node.kind == "name" and "bm" in node.name.marks and (self or bold_capitals):
                self.declare(node.name)
            elif node.kind == "bars" and has_matrices and self._is_product_of_capitals(node.args[0]):
                self._mark(node.args[0])
        for formula in formulas:
            self._size_from_constant(formula)
            inverses = [node for node in formula.walk() if is_inverse(node)]
            for inverse in inverses:
                self._keep_tall(inverse.args[0].inner)
            inverted = {node.args[0].name for node in inverses if node.args[0].kind == "name"}
            inverted = {name for name in inverted if is_capital(name) and name.key not in self.scalars}
            for name in sorted(inverted, key=lambda each: each.key):
                if "bm" in name.marks or (has_matrices and len(inverted) > 1):
                    self.declare(name)
        for _ in range(4 if self._shapes or any(n.kind == "matrix" for f in formulas for n in f.walk()) else 0):
            for formula in formulas:
                same, wide = dict(self._same), set(self._wide)
                try:
                    self._shape(formula)
                except MisfitError:
                    self._same, self._wide = same, wide | {shape[0] for shape in self._shapes.values()} - {1}

    def extend(self, own: list[Node], recalled: list[Node], earlier: "Shapes") -> None:
        """Fit the formulas of earlier sections too, without turning a number of this one into a matrix."""
        self.scalars |= {name.key for formula in own for name in formula.names() if self.of(name) is None}
        for key in self._shapes.keys() & earlier._shapes.keys():
            for size, stated in zip(self._shapes[key], earlier._settled(earlier._shapes[key]), strict=True):
                if isinstance(stated, str):
                    with suppress(MisfitError):
                        self._equate(size, stated)
        self.infer(recalled, has_matrices=True)

    def _keep_tall(self, inverted: Node) -> None:
        """G'WG is inverted because it is no number, and X'X because a design X is not square."""
        first, last = (inverted.args[0], inverted.args[-1]) if inverted.kind == "product" else (inverted, inverted)
        if first.kind == "transpose" and first.args[0] == last and self.key(last.name) in self._shapes:
            rows, columns = self._shapes[self.key(last.name)]
            self._wide |= {columns} - {1}
            self._unequal += [(rows, columns)] * (last.name.letter in "XZ" and rows != columns)

    def _size_from_constant(self, formula: Node) -> None:
        """Beside a determinant, (2 pi)^n says that the matrix has n rows."""
        powers = [node.args for node in formula.walk() if node.kind == "power" and node.args[1].kind == "name"]
        sizes = {exponent.name.key for base, exponent in powers if [name.key for name in base.names()] == ["pi"]}
        matrices = {self.key(name) for node in formula.walk() if node.kind == "bars" for name in node.names()}
        matrices &= set(self._shapes)
        if len(sizes) == len(matrices) == 1:
            with suppress(MisfitError):
                self._equate(self._shapes[matrices.pop()][0], sizes.pop())

    def _has_capital(self, node: Node) -> bool:
        return any(map(is_capital, node.names()))

    def _is_product_of_capitals(self, node: Node) -> bool:
        terms = node.args if node.kind == "sum" else (node,)
        return all(map(self._has_capital, terms)) and all(part.kind != "call" for part in node.walk())

    def _mark(self, node: Node, *, surely: bool = True) -> None:
        """Declare the names that a formula needs in order not to be a number."""
        if node.kind == "name" and surely:
            self.declare(node.name)
        elif node.kind in _TRANSPARENT or node.kind == "big" or (node.kind == "call" and node.name.letter == "E"):
            self._mark(node.args[0], surely=surely)
        elif node.kind == "power" and self._has_capital(node.args[0]):
            self._mark(node.args[0])
        elif node.kind == "sum":
            for term in node.args:
                self._mark(term, surely=surely)
        elif node.kind == "product":
            for factor in node.args[:-1]:
                if factor.kind != "fraction" and self._has_capital(factor):
                    self._mark(factor)
            self._mark(node.args[-1], surely=surely)

    def _unknown(self) -> int:
        self._unknowns += 1
        return -self._unknowns

    def _find(self, size: Size) -> Size:
        while size in self._same:
            size = self._same[size]
        return size

    def _settled(self, shape: Shape) -> Shape:
        return self._find(shape[0]), self._find(shape[1])

    def _symbol(self, size: Size) -> sp.Expr:
        if isinstance(size, str):
            return sp.Symbol(size, real=True)
        return sp.Integer(size) if size > 0 else sp.Symbol(f"dim{-size}", real=True)

    def _equate(self, first: Size, second: Size) -> None:
        # Numbers are kept in preference to names, and names to unknowns.
        kept, other = sorted(map(self._find, (first, second)), key=lambda s: 1 if isinstance(s, str) else 2 * (s < 0))
        if kept == other:
            return
        apart = any(set(self._settled(pair)) == {kept, other} for pair in self._unequal)
        if apart or isinstance(other, str) or other > 0 or (kept == 1 and other in self._wide):
            raise MisfitError
        self._same[other] = kept
        if other in self._wide:
            self._wide.add(kept)

    def _shape(self, node: Node) -> Shape:
        return self._settled(self._unsettled(node))

    def _unsettled(self, node: Node) -> Shape:
        kind, args = node.kind, node.args
        if kind == "name":
            return self._of_name(node.name)
        if kind in ("sum", "relation"):
            return self._common(args)
        if kind == "product":
            return self._product(args)
        if kind == "matrix":
            return self._of_entries(node)
        shapes = [self._shape(arg) for arg in args]
        if kind == "transpose":
            return shapes[0][::-1]
        if kind in ("group", "negative", "big", "integral") or (kind == "call" and node.name.letter == "E"):
            return shapes[0]
        if kind == "call" and moment(node.name) and shapes[0] != SCALAR:
            shapes = shapes[: node.text.partition("|")[0].count(",") + 1]
            for _, columns in shapes:
                self._equate(columns, 1)
            return shapes[0][0], shapes[-1][0]
        if kind == "call" and node.name.letter in _MATRIX_VALUED and shapes[0] != SCALAR:
            return self._unknown(), self._unknown()
        if kind == "derivative":
            return shapes[1] if shapes[0] == SCALAR else shapes[0]
        if kind in ("power", "bars") or (kind == "function" and node.text in OF_MATRICES):
            self._equate(*shapes[0])
        elif kind in ("function", "root", "fraction"):
            for size in shapes[-1 if kind == "fraction" else 0]:
                self._equate(size, 1)
        if kind == "call" and node.name.stem == "Ncal":
            self._normal(args, shapes)
        if kind == "call" and _called(node.name) in self._shapes:
            return self._shapes[_called(node.name)]
        return shapes[0] if kind in ("power", "fraction") else SCALAR

    def _normal(self, args: tuple[Node, ...], shapes: list[Shape]) -> None:
        """The point, mean and covariance matrix of a normal law have one length."""
        if len(args) in (2, 3) and any(shape != SCALAR for shape in shapes):
            rows, _ = self._common(args[:-1])
            self._mark(args[-1], surely=self._has_capital(args[-1]))
            for size in self._shape(args[-1]):
                if 1 not in (size, rows):
                    with suppress(MisfitError):
                        self._equate(size, rows)

    def _of_name(self, name: Name) -> Shape:
        if is_identity(name) and self:
            size = name.subscripts[0].text if name.subscripts else self._unknown()
            size = int(size) if isinstance(size, str) and size.isdecimal() else size
            return size, size
        return self._shapes.get(self.key(name), SCALAR)

    def _of_entries(self, matrix: Node) -> Shape:
        blocks = [[self._shape(entry) for entry in row.args] for row in matrix.args]
        if all(shape == SCALAR for row in blocks for shape in row):
            return len(blocks), len(blocks[0])
        for row in blocks:
            for block, top in zip(row, blocks[0], strict=True):
                self._equate(block[0], row[0][0])
                self._equate(block[1], top[1])
        heights, widths = [row[0][0] for row in blocks], [block[1] for block in blocks[0]]
        return self._joined(heights), self._joined(widths)

    def _joined(self, sizes: list[Size]) -> Size:
        """The size of blocks laid end to end."""
        known = [size for size in map(self._find, sizes) if isinstance(size, int) and size > 0]
        return sum(known) if len(known) == len(sizes) else sizes[0] if len(sizes) == 1 else self._unknown()

    def _common(self, terms: Iterable[Node]) -> Shape:
        """The shape of terms that are added or equated."""
        shapes = {term: self._shape(term) for term in terms if term.text != "0"}
        wide = [shape for shape in shapes.values() if shape != SCALAR]
        # A form such as U'BU is a number if U is a vector, which only the other terms reveal.
        if not wide or (len(wide) < len(shapes) and all(self._may_be_number(shape) for shape in wide)):
            lone = [term for term, shape in shapes.items() if shape == SCALAR and not self._is_capital_name(term)]
            if lone or not wide:
                for size in (size for shape in wide for size in shape):
                    self._equate(size, 1)
                return SCALAR
        for term, shape in shapes.items():
            if shape == SCALAR:
                if term.kind == "call" and not moment(term.name) and term.name.letter != "E":
                    self._shapes.setdefault(_called(term.name), wide[0])
                self._mark(term)
                shape = self._shape(term)
            if shape != SCALAR:
                self._equate(shape[0], wide[0][0])
                self._equate(shape[1], wide[0][1])
        return wide[0]

    def _may_be_number(self, shape: Shape) -> bool:
        return all(size == 1 or (isinstance(size, int) and size < 0 and size not in self._wide) for size in shape)

    def _is_capital_name(self, node: Node) -> bool:
        return node.kind == "name" and is_capital(node.name)

    def _product(self, factors: tuple[Node, ...]) -> Shape:
        shapes = [self._shape(factor) for factor in factors]
        if all(shape == SCALAR for shape in shapes):
            return SCALAR
        running = SCALAR
        for place, factor in enumerate(factors):
            if shapes[place] == SCALAR and factor.inner.kind in ("name", "sum", "power", "product"):
                # Numbers are written in front, so what ends a product that still has columns is a vector.
                ends = running[1] != 1 and place == len(factors) - 1 and factor.kind != "power"
                if ends or self._is_product_of_capitals(factor.inner):
                    self._mark(factor)
            shape = self._shape(factor)
            if running == SCALAR:
                running = shape
            elif shape != SCALAR:
                self._equate(running[1], shape[0])
                running = self._settled((running[0], shape[1]))
        return running
