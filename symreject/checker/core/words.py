"""Matrices of any size as polynomials in letters that do not commute, rewritten by the equations known of them."""

from collections import deque
from collections.abc import Iterator
from functools import reduce
from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.ring import Ratio
from symreject.checker.core.rule import Unproved

if TYPE_CHECKING:
    from symreject.checker.core.context import Context

# A product of letters. The empty one is the identity of whatever size fits.
Word = tuple[str, ...]
Polynomial = dict[Word, Ratio]
_MOST_REWRITES, _MOST_OVERLAPS, _LONGEST_OVERLAP, _MOST_RULES = 20_000, 250, 8, 60


def order(word: Word) -> tuple[int, Word]:
    return len(word), word


def added(*polynomials: Polynomial) -> Polynomial:
    total: Polynomial = {}
    for word, coefficient in (item for polynomial in polynomials for item in polynomial.items()):
        total[word] = coefficient + total[word] if word in total else coefficient
    return {word: coefficient for word, coefficient in total.items() if coefficient != 0}


def scaled(polynomial: Polynomial, factor: Ratio | int, before: Word = (), after: Word = ()) -> Polynomial:
    return added({before + word + after: coefficient * factor for word, coefficient in polynomial.items()})


class Words:
    """The letters and equations of one context. Every rule is an equation that holds there."""

    def __init__(self, context: "Context") -> None:
        self.context, self.algebra = context, context.algebra
        self.one = self.algebra.ring.number(1)
        self.letters: dict[str, sp.MatrixExpr] = {}
        self.flipped: dict[str, str] = {}
        # The polynomial that each letter for an inverse is the inverse of.
        self.inverted: dict[str, Polynomial] = {}
        self.rules: dict[Word, Polynomial] = {}
        self._overlaps: deque[tuple[Word, Word, int]] = deque()

    def letter(self, matrix: sp.MatrixExpr, name: str) -> str:
        while self.letters.setdefault(name, matrix) != matrix:
            name += "+"
        if name not in self.flipped:
            self.letters[name + "'"] = sp.Transpose(matrix)
            self.flipped |= {name: name + "'", name + "'": name}
        return name

    def times(self, *factors: Polynomial) -> Polynomial:
        def pair(left: Polynomial, right: Polynomial) -> Polynomial:
            return self.reduced(added(*(scaled(right, c, before=word) for word, c in left.items())))

        return reduce(pair, factors, {(): self.one})

    def flip(self, word: Word) -> Word:
        """The transpose, with symmetric letters left as they are."""
        turned = (self.flipped[letter] for letter in reversed(word))
        return tuple(self.flipped[a] if self.rules.get((a,)) == {(self.flipped[a],): self.one} else a for a in turned)

    def transposed(self, polynomial: Polynomial) -> Polynomial:
        return self.reduced(added(*({self.flip(word): c} for word, c in polynomial.items())))

    def expression(self, polynomial: Polynomial, size: sp.Expr) -> sp.MatrixExpr:
        terms = []
        for word in sorted(polynomial, key=order):
            factors = [polynomial[word].expression()] * (polynomial[word] != 1)
            factors += [self.letters[letter] for letter in word] or [sp.Identity(size)]
            terms.append(sp.MatMul(*factors) if len(factors) > 1 else factors[0])
        return sp.MatAdd(*terms) if len(terms) > 1 else terms[0]

    def cuts(self, word: Word, size: sp.Expr | int) -> list[int]:
        """The places before, within and after the word at which its dimension is `size`."""
        sizes = [*(self.letters[letter].rows for letter in word), *(self.letters[a].cols for a in word[-1:])]
        return [place for place, found in enumerate(sizes) if found == size]

    def _rewritten(self, word: Word) -> Polynomial | None:
        for lead, value in self.rules.items():
            for start in range(len(word) - len(lead) + 1):
                if word[start : start + len(lead)] == lead:
                    return scaled(value, 1, word[:start], word[start + len(lead) :])
        return None

    def reduced(self, polynomial: Polynomial) -> Polynomial:
        """Rewritten until no rule applies, and with 1×1 parts of words turned into coefficients."""
        waiting = dict(polynomial)
        done: Polynomial = {}
        for _ in range(_MOST_REWRITES):
            if not waiting:
                return done
            word = max(waiting, key=order)
            coefficient, value = waiting.pop(word), self._rewritten(word)
            if value is None and len(cuts := self.cuts(word, 1)) > 1:
                value = {word[: cuts[0]] + word[cuts[1] :]: self.trace(word[cuts[0] : cuts[1]], sp.S.One)}
            if value is None:
                done[word] = coefficient
            else:
                waiting = added(waiting, scaled(value, coefficient))
        raise Unproved("a matrix formula is too large to expand")

    def _rotations(self, word: Word) -> list[Word]:
        return [turned[i:] + turned[:i] for turned in (word, self.flip(word)) for i in range(len(word))]

    def first_rotation(self, word: Word) -> Word:
        """Of the words that have the same trace for that reason, one that is 1×1 if possible."""
        return min(self._rotations(word), key=lambda w: (self.letters[w[0]].rows != 1, w), default=())

    def trace(self, word: Word, size: sp.Expr) -> Ratio:
        """The trace of a size × size word."""
        if not word:
            return self.algebra(self.context.reduce(size))
        first = self.first_rotation(word)
        if len(cuts := self.cuts(first, 1)) > 2:
            return self.trace(first[: cuts[1]], sp.S.One) * self.trace(first[cuts[1] :], sp.S.One)
        for rotation in self._rotations(first):
            value = self._rewritten(rotation)
            if value is not None and all(order(self.first_rotation(w)) < order(first) for w in value):
                rows = self.letters[rotation[0]].rows
                return sum((self.trace(w, rows) * c for w, c in value.items()), self.one * 0)
        return self.algebra(sp.Trace(self.expression({first: self.one}, size)))

    def monic(self, polynomial: Polynomial) -> tuple[Ratio, Polynomial]:
        """A factor that is not zero, and the rest: with 1 as its leading coefficient if that can be had."""
        lead = polynomial[max(polynomial, key=order)]
        return (lead, scaled(polynomial, lead**-1)) if self.algebra.shows(lead, "!=") else (self.one, polynomial)

    def assume_zero(self, polynomial: Polynomial) -> None:
        """Make a rule of an equation, and of its transpose."""
        waiting = [added(*({self.flip(word): c} for word, c in polynomial.items())), polynomial]
        while waiting:
            zero = self.reduced(waiting.pop())
            lead = max(zero, key=order, default=())
            if not lead or (zero := self.monic(zero)[1])[lead] != 1:
                continue
            for old in [old for old in self.rules if any(old[i : i + len(lead)] == lead for i in range(len(old)))]:
                waiting.append(added({old: self.one}, scaled(self.rules.pop(old), -1)))
            self.rules[lead] = added({lead: self.one}, scaled(zero, -1))
            self._overlaps += (overlap for other in self.rules for overlap in _overlaps(lead, other))

    def complete(self) -> None:
        """Add the equations that come of rewriting one word in two ways (Buchberger's method), up to a limit."""
        for _ in range(_MOST_OVERLAPS):
            if not self._overlaps or len(self.rules) > _MOST_RULES:
                return
            left, right, shared = self._overlaps.popleft()
            if left in self.rules and right in self.rules:
                one_way = scaled(self.rules[left], 1, after=right[shared:])
                self.assume_zero(added(one_way, scaled(self.rules[right], -1, before=left[:-shared])))


def _overlaps(one: Word, other: Word) -> Iterator[tuple[Word, Word, int]]:
    for left, right in dict.fromkeys([(one, other), (other, one)]):
        for shared in range(1, min(len(left), len(right))):
            if left[-shared:] == right[:shared] and len(left) + len(right) - shared <= _LONGEST_OVERLAP:
                yield left, right, shared
