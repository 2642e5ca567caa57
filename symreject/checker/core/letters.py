"""Matrix expressions as polynomials in letters, with their inverses, determinants and definiteness."""

from itertools import pairwise
from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.ring import Ratio, product
from symreject.checker.core.rule import Unproved
from symreject.checker.core.words import Polynomial, Word, Words, added, order, scaled
from symreject.formula.domains import domain
from symreject.formula.trees import relation, subterms

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

_HIGHEST_POWER = 64


def as_difference(comparison: Relational) -> tuple[sp.MatrixExpr, str]:
    """A matrix, and how it compares with 0: one of ==, !=, >= and >."""
    left, right = comparison.args if comparison.rel_op not in ("<", "<=") else comparison.args[::-1]
    terms = [sp.MatMul(turn, side) if turn < 0 else side for turn, side in ((1, left), (-1, right)) if side.is_Matrix]
    if any(side != 0 for side in (left, right) if not side.is_Matrix) or terms[0].shape != terms[-1].shape:
        raise Unproved("the sides differ in shape")
    return sp.MatAdd(*terms) if len(terms) > 1 else terms[0], comparison.rel_op.replace("<", ">")


class Letters(Words):
    """From SymPy's matrix expressions to polynomials."""

    def __init__(self, context: "Context") -> None:
        super().__init__(context)
        stated = [h for h in context.hypotheses if isinstance(h, Relational) and any(a.is_Matrix for a in h.args)]
        self._unread = sorted(stated, key=lambda h: h.has(sp.Inverse))
        self._tried: set[sp.MatrixExpr] = set()
        # Matrices that a hypothesis defines, and those that one makes semidefinite, with the sign.
        self.definitions: dict[sp.MatrixSymbol, sp.MatrixExpr] = {}
        self.ordered: list[tuple[Polynomial, str]] = []
        for name, value in (pair for h in stated if h.rel_op == "==" for pair in (h.args, h.args[::-1])):
            is_new = isinstance(name, sp.MatrixSymbol) and name not in self.definitions
            if is_new and getattr(value, "shape", None) == name.shape and not value.has(name, *self.definitions):
                self.definitions[name] = value

    @classmethod
    def of(cls, context: "Context", matrix: sp.MatrixExpr) -> "Letters":
        """Those of the context in which the matrix is defined."""
        inverses = (sp.Inverse(n.base) for n in subterms(matrix) if isinstance(n, sp.MatPow) and n.exp.is_negative)
        context = context.assuming(*domain(sp.Tuple(matrix, *inverses)))
        letters = context.remembered("letters", lambda: cls(context))
        while letters._unread:
            letters._read(letters._unread.pop(0))
        return letters

    def _read(self, hypothesis: Relational) -> None:
        try:
            gap, sign = as_difference(hypothesis)
            polynomial = self(gap)
        except Unproved:
            return
        if sign == "==":
            self.assume_zero(polynomial)
            # Between square matrices, an inverse on one side is an inverse on the other.
            is_inverse = len(polynomial) == 2 and () in polynomial and self.context.algebra.shows(polynomial[()], "!=")
            for word in polynomial if is_inverse else ():
                for cut in self.cuts(word, gap.rows)[1:-1]:
                    self.assume_zero({word[cut:] + word[:cut]: polynomial[word], (): polynomial[()]})
        elif sign != "!=" and gap.rows == gap.cols:
            self.assume_zero(added(polynomial, scaled(self.transposed(polynomial), -1)))
            self.ordered.append((polynomial, sign))

    def complete(self) -> None:
        """First take in the inverses that are known to exist, so that all traces are rewritten by the same rules."""
        for matrix in [matrix for matrix in self.context.session.met if matrix.is_Matrix and matrix not in self._tried]:
            self._tried.add(matrix)
            needs = map(self.context.reduce, domain(sp.Inverse(matrix)))
            if all(map(self.algebra.decides, needs)) and not _has_negative_power(matrix):
                self(sp.Inverse(matrix))
        super().complete()

    def __call__(self, matrix: sp.MatrixExpr) -> Polynomial:
        if matrix in self.definitions:
            return self(self.definitions[matrix])
        if isinstance(matrix, sp.Identity | sp.ZeroMatrix):
            return {(): self.one} if isinstance(matrix, sp.Identity) else {}
        if isinstance(matrix, sp.MatrixSymbol | sp.MatrixBase):
            return self.reduced({(self.letter(matrix, str(matrix).replace("'", "′")),): self.one})
        if isinstance(matrix, sp.OneMatrix):
            column, row = (self.letter(sp.OneMatrix(size, 1), f"1_{size}") for size in matrix.shape)
            self._count_ones(column, row)
            return self.reduced({(column,) * (matrix.rows != 1) + (self.flipped[row],) * (matrix.cols != 1): self.one})
        if isinstance(matrix, sp.MatAdd):
            return self.reduced(added(*map(self, matrix.args)))
        if isinstance(matrix, sp.MatMul):
            scale = self.algebra(self.context.reduce(sp.Mul(*(arg for arg in matrix.args if not arg.is_Matrix))))
            return scaled(self.times(*(self(arg) for arg in matrix.args if arg.is_Matrix)), scale)
        if isinstance(matrix, sp.Transpose):
            return self.transposed(self(matrix.arg))
        if isinstance(matrix, sp.MatPow) and matrix.exp.is_Integer and abs(matrix.exp) <= _HIGHEST_POWER:
            base = self(matrix.base) if matrix.exp >= 0 else self._inverse(self(matrix.base), matrix.rows)
            return self.times(*[base] * abs(matrix.exp))
        raise Unproved(f"no rule works out {type(matrix).__name__}")

    def _count_ones(self, *columns: str) -> None:
        for column in columns:
            if (size := self.letters[column].rows) != 1:
                self.rules[self.flipped[column], column] = {(): self.algebra(self.context.reduce(size))}

    def _inverse(self, polynomial: Polynomial, size: sp.Expr) -> Polynomial:
        """The inverse of a polynomial that has one."""
        if not polynomial:
            raise Unproved("the inverse of zero")
        (word, coefficient), *others = polynomial.items()
        if not others and (len(cuts := self.cuts(word, size)) != 2 or coefficient != 1):
            parts = [self._inverse({word[a:b]: self.one}, size) for a, b in pairwise(cuts)]
            return scaled(self.times(*reversed(parts)), coefficient**-1)
        if not others and len(word) == 1 and word[0] in self.inverted:
            return self.reduced(self.inverted[word[0]])
        if split := self._as_update(polynomial, size):
            # The Sherman-Morrison formula, for the inverse of M(I + c u vᵀ).
            main, word, c = split
            if self.cuts(word, 1):
                update = {(): self.one, word: -c / (c * self.trace(word, size) + 1)}
                return self.times(update, self._inverse(main, size))
        scale, polynomial = self.monic(polynomial)
        known = (
            letter
            for letter, other in self.inverted.items()
            if self.letters[letter].rows == size and self.reduced(other) == polynomial
        )
        return self.reduced({(next(known, None) or self._new_inverse(polynomial, size),): scale**-1})

    def _new_inverse(self, polynomial: Polynomial, size: sp.Expr) -> str:
        mirror = self.transposed(polynomial)
        first = min(polynomial, mirror, key=lambda p: sorted(map(order, p)))
        name = "~" + " + ".join(f"{first[word].expression()} {' '.join(word)}" for word in sorted(first, key=order))
        letter = self.letter(sp.Inverse(self.expression(first, size)), name)
        self.inverted |= {self.flipped[letter]: polynomial if first is mirror else mirror, letter: first}
        if mirror == polynomial:
            self.assume_zero({(letter,): self.one, (self.flipped[letter],): -self.one})
        for side in ({"before": (letter,)}, {"after": (letter,)}):
            self.assume_zero(added(scaled(first, 1, **side), {(): -self.one}))
        return letter if first is polynomial else self.flipped[letter]

    def _as_update(self, polynomial: Polynomial, size: sp.Expr) -> tuple[Polynomial, Word, Ratio] | None:
        """M, w and c with polynomial = M(I + c w), where M is one of its two terms and is known to be invertible."""
        for word in sorted(polynomial, key=order) if len(polynomial) == 2 else ():
            main = {word: polynomial[word]}
            if not self.cuts(word, 1) and self._is_invertible(main, size):
                rest = self.times(self._inverse(main, size), {w: c for w, c in polynomial.items() if w != word})
                if len(rest) == 1 and () not in rest:
                    return main, *next(iter(rest.items()))
        return None

    def _is_invertible(self, polynomial: Polynomial, size: sp.Expr) -> bool:
        return self.definiteness(polynomial) == ">" or self.algebra.shows(self.determinant(polynomial, size), "!=")

    def determinant(self, polynomial: Polynomial, size: sp.Expr) -> Ratio:
        if not polynomial:
            return self.one * 0
        (word, coefficient), *others = polynomial.items()
        narrower = (relation(self.letters[a].cols, "<", size) for a in word if self.letters[a].cols != size)
        if not others and any(map(self.algebra.decides, narrower)):
            return self.one * 0
        if not others and (len(cuts := self.cuts(word, size)) != 2 or coefficient != 1):
            parts = [self.determinant({word[a:b]: self.one}, size) for a, b in pairwise(cuts)]
            return product(
                self.algebra.ring, [self.algebra(self.context.reduce(coefficient.expression() ** size)), *parts]
            )
        if not others and len(word) == 1 and word[0] in self.inverted:
            return self.determinant(self.reduced(self.inverted[word[0]]), size) ** -1
        if split := self._as_update(polynomial, size):
            # Sylvester's identity: det(I + c U V) = det(I + c V U).
            main, word, c = split
            word = self.first_rotation(word)
            rows = self.letters[word[0]].rows
            rest = self.reduced({(): self.one, word: c})
            if set(rest) != {(), word}:
                return self.determinant(main, size) * self.determinant(rest, rows)
            return self.determinant(main, size) * self.algebra(sp.Determinant(self.expression(rest, rows)))
        scale, polynomial = self.monic(polynomial)
        first = min(polynomial, self.transposed(polynomial), key=lambda p: sorted(map(order, p)))
        return self.determinant({(): scale}, size) * self.algebra(sp.Determinant(self.expression(first, size)))

    def is_zero(self, polynomial: Polynomial, rows: sp.Expr, columns: sp.Expr) -> bool:
        """Whether it is rewritten to 0, perhaps after being multiplied by a matrix that is invertible."""
        for last_try in (False, True):
            candidates = [self.reduced(polynomial)]
            for letter in dict.fromkeys(a for word in candidates[0] for a in word if a in self.inverted):
                size, factor = self.letters[letter].rows, self.inverted[letter]
                candidates += [self.times(factor, candidates[0])] if size == rows else []
                candidates += [self.times(candidates[0], factor)] if size == columns else []
            if any(all(self.algebra.shows(c, "==") for c in candidate.values()) for candidate in candidates):
                return True
            if not last_try:
                self.complete()
        return False

    def definiteness(self, polynomial: Polynomial) -> str:
        """ ">" if it is positive definite, ">=" if semidefinite, and "" if neither is known."""
        stated = [sign for other, sign in self.ordered if self.reduced(other) == polynomial]
        signs = []
        for word, c in polynomial.items():
            sign = self._definiteness_of_word(word) if self.algebra.shows(c, ">=") else ""
            signs.append(">=" if sign and not self.algebra.shows(c, ">") else sign)
        if stated or all(signs):
            return min(stated or signs or [">="])
        # A symmetric matrix that is its own square is MᵀM.
        return ">=" if self.transposed(polynomial) == polynomial == self.times(polynomial, polynomial) else ""

    def _definiteness_of_word(self, word: Word) -> str:
        stated = [sign for other, sign in self.ordered if self.reduced(other) == {word: self.one}]
        if stated or not word:
            return min(stated or [">"])
        if len(word) == 1 and word[0] in self.inverted:
            return ">" if self.definiteness(self.reduced(self.inverted[word[0]])) else ""
        if len(word) == 1:
            return ">=" if self.flip(word) == word and self.reduced({word * 2: self.one}) == {word: self.one} else ""
        return ">=" if self.flip(word[:1]) == word[-1:] and self._definiteness_of_word(word[1:-1]) else ""


def _has_negative_power(matrix: sp.MatrixExpr) -> bool:
    return any(isinstance(node, sp.MatPow) and node.exp != -1 and not node.exp.is_positive for node in subterms(matrix))
