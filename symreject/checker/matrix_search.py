"""Proposing Cauchy-Schwarz inequalities between traces, and ways to write a matrix as a square."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice, permutations, product

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.averages import CauchySchwarz
from symreject.checker.core.context import Context
from symreject.checker.core.letters import Letters, as_difference
from symreject.checker.core.matrices import Congruence
from symreject.checker.core.rule import Rule, Unproved
from symreject.checker.core.words import Word
from symreject.checker.families import outermost

_MOST_DEPTH, _MOST_VECTORS, _MOST_GRAMS = 2, 6, 14


def propose(context: Context, goal: sp.Basic) -> Iterator[Rule]:
    """Rules for an inequality between traces or matrices."""
    if isinstance(goal, Relational) and goal.rel_op != "==" and len(context.session.goals) <= _MOST_DEPTH:
        with suppress(Unproved):
            yield from _squares(goal, context) if any(side.is_Matrix for side in goal.args) else _matrix_grams(goal)


def _matrix_grams(goal: sp.Basic) -> Iterator[Rule]:
    """The ends of the traced products as vectors, with the identity or a middle factor as the weight."""
    words = [t.arg.args if t.arg.is_MatMul else (t.arg,) for t in outermost(goal, (sp.Trace,))]
    words += [tuple(factor.T for factor in reversed(word)) for word in words]
    tails = sorted({word[i:] for word in words for i in range(len(word))}, key=lambda w: (len(w), str(w)))
    middles = {word[len(word) // 2] for word in words if len(word) % 2 and word[len(word) // 2].is_square}
    for shape in dict.fromkeys((tail[0].rows, tail[-1].cols) for tail in tails):
        vectors = [sp.MatMul(*t) if len(t) > 1 else t[0] for t in tails if (t[0].rows, t[-1].cols) == shape]
        for weight in (sp.Identity(shape[0]), *sorted((m for m in middles if m.rows == shape[0]), key=str)):
            chosen = (c for size in (2, 3) for c in combinations(vectors[:_MOST_VECTORS], size))
            yield from (CauchySchwarz(None, weight, c) for c in islice(chosen, _MOST_GRAMS) if shape[0] != 1)


def _squares(goal: Relational, context: Context) -> Iterator[Rule]:
    """The gap Uᵀ W U - Vᵀ W V as (U - V)ᵀ W (U - V), which is the proof of the Gauss-Markov theorem."""
    gap, _ = as_difference(goal)
    letters = Letters.of(context, gap)
    halves = [_halves(word, letters) for word in letters(gap)]
    if len(halves) != 2 or not gap.is_square:
        return
    for (one, weight), (other, middle) in (pair for order in permutations(halves) for pair in product(*order)):
        u, v = (letters.expression({word: letters.one}, gap.rows) for word in (one, other))
        if u.shape == v.shape:
            w, m = (letters.expression({word: letters.one}, u.rows) for word in (weight, middle))
            # Vᵀ W⁻¹ V is the square of W⁻¹ V under the weight W.
            yield Congruence(goal, w, u - (v if w == m else m * v))


def _halves(word: Word, letters: Letters) -> list[tuple[Word, Word]]:
    """Each U and W with word = Uᵀ W U and W one letter or none. A middle M⁻¹ is also M⁻¹ M M⁻¹."""
    size = len(word) // 2
    right, middle = word[len(word) - size :], word[size : len(word) - size]
    if letters.flip(right) != word[:size]:
        return []
    found = [(right, middle)]
    if middle and len(inverted := letters.inverted.get(middle[0], {})) == 1 and len(inner := next(iter(inverted))) > 1:
        found += [(half + middle + right, weight) for half, weight in _halves(inner, letters)]
    return found
