"""Whether a fact that the reader has missed could make a failing step right.

Such a fact would have to make the difference between the sides 0. Where the difference is a product, one of its
factors must be 0, and most factors cannot be: an author who knew that n = 1 would not have kept n in the result.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

import sympy as sp

from symreject.documents.context.facts import NAMES, Rule, family_of
from symreject.documents.judging import cues, substitution
from symreject.documents.judging.claims import BRANCHING
from symreject.documents.judging.links import Link
from symreject.documents.judging.substitution import Form
from symreject.documents.meaning import algebra, vectors
from symreject.documents.meaning.invented import is_unstated
from symreject.documents.source.vocabulary import NEVER_BINARY
from symreject.formula.expectation import Independent, Moment, Random
from symreject.formula.nodes import Integral

_MOST_PAIRED = 6
#: The most operations, and the highest power, in a difference that is factored.
_MOST_FACTORED, _HIGHEST_POWER = 90, 6


def is_plain(link: Link, form: Form) -> bool:
    """Whether the sides differ only in symbols that both have, all of which are free to take any value."""
    names, sides = link.trial.involved(form), sp.Tuple(form.left, form.right)
    if not names <= form.unknowns[0] & form.unknowns[1] or not all(_is_free_number(each, form) for each in names):
        return False
    if sides.has(*BRANCHING) or any(_is_special(link, each) for each in names):
        return False
    if any(isinstance(proviso, Independent) for proviso in link.trial.customary(form)):
        return False
    # Integrands that differ may have the same integral.
    if sides.has(Integral, sp.Sum, sp.Limit) and link.trial.glance(form) is not False:
        return False
    return not (_holds_for_few_values(link, form) or is_tied(link, form))


def needs_a_degenerate_case(link: Link, form: Form) -> bool:
    """Whether the sides agree only where a term that both still have is a number, or equals another such term."""
    if not (factors := _factored(form)):
        return False
    roots = Counter(terms[0] for terms, _ in factors if len(terms) == 1)
    # Two roots, such as 0 and 1, may be all the values that a variable takes.
    if any(n > 1 and link.chain.view.notation.name_of(term).letter not in NEVER_BINARY for term, n in roots.items()):
        return False
    if not all(simple for _, simple in factors):
        return False
    paired = [term for terms, _ in factors if len(terms) > 1 for term in terms]
    if paired and (len(factors) == 1 or cues.speaks_of_equals(link.chain)):
        return False
    return not paired or (all(isinstance(term, sp.Symbol | sp.Indexed) for term in paired) and not is_tied(link, form))


def _factored(form: Form) -> list[tuple[list[sp.Basic], bool]]:
    """The terms in each factor of the difference, and whether it is like 2a - 1 or a - b. Both sides have all."""
    sides = sp.Tuple(form.left, form.right)
    if algebra.is_matrix(form.left) or sides.has(*BRANCHING) or sp.count_ops(sides) > _MOST_FACTORED:
        return []
    symbols: dict[sp.Basic, sp.Symbol] = {}

    def named(node: sp.Basic) -> sp.Basic | None:
        is_power = node.is_Pow and node.exp.is_Integer and abs(node.exp) <= _HIGHEST_POWER
        is_rational = is_power or node.is_Add or node.is_Mul or node.is_Rational
        return None if is_rational else symbols.setdefault(node, sp.Dummy())

    left, right = (algebra.rewritten(side, named) for side in sides)
    terms = {symbol: term for term, symbol in symbols.items()}
    if not terms or left.free_symbols != right.free_symbols:
        return []
    factors = [sp.Poly(factor) for factor, _ in sp.factor_list((left - right).as_numer_denom()[0])[1]]
    simple = (f.is_linear and (len(f.gens) == 1 or sorted(f.coeffs()) == [-1, 1]) for f in factors)
    return [([terms[s] for s in f.gens], flag) for f, flag in zip(factors, simple, strict=True)]


def _is_special(link: Link, unknown: sp.Basic) -> bool:
    """Whether a name is written as an estimate, a mean or an optimum, which other names determine."""
    name = link.chain.view.notation.name_of(unknown)
    marked = set(name.marks) - {"bm"} or name.label or name.primes or "*" in name.key
    return bool(marked) or is_unstated(unknown)


def _is_free_number(name: sp.Basic, form: Form) -> bool:
    """Whether a name is a symbol, or a family of which both sides have the same entries and no sum."""
    if isinstance(name, sp.Basic) and name.has(Random) and sp.Tuple(form.left, form.right).has(Moment):
        return False
    if not isinstance(name, sp.IndexedBase):
        return isinstance(name, sp.Symbol)
    left, right = ({each for each in side.atoms(sp.Indexed) if each.base == name} for side in (form.left, form.right))
    summed = any(each.has(name) for each in sp.Tuple(form.left, form.right).atoms(sp.Sum, sp.Product))
    return left == right and not summed


def _free_numbers(link: Link, form: Form) -> list[sp.Basic]:
    """The symbols and entries that have a part in a failure."""
    counts = vectors.lengths(form.left, form.right) | vectors.sizes(form.left, form.right)
    names = {name for name in link.trial.involved(form) - counts.keys() if _is_free_number(name, form)}
    entries = {each for each in sp.Tuple(form.left, form.right).atoms(sp.Indexed) if each.base in names}
    return sorted({name for name in names if isinstance(name, sp.Symbol)} | entries, key=str)[:_MOST_PAIRED]


def _holds_if(link: Link, form: Form, name: sp.Basic, value: sp.Basic) -> bool:
    tied = form.using(Rule(name, value, link.chain.origin))
    return tied is not None and bool(link.trial.glance(tied)) and link.trial.under(tied, "==").holds


def holds_for_shares(link: Link, form: Form) -> bool:
    """Whether a form holds if some of its symbols add up to 1, as chances do."""
    numbers = _free_numbers(link, form)
    groups = (group for size in (2, 3, 4) for group in combinations(numbers, size))
    return any(_holds_if(link, form, first, 1 - sp.Add(*others)) for first, *others in groups)


def _holds_for_few_values(link: Link, form: Form) -> bool:
    """Whether a form holds if two of its symbols are equal, or if one is only ever 0 and 1, or 1 and -1."""
    numbers, name_of = _free_numbers(link, form), link.chain.view.notation.name_of
    coded = (each for each in numbers if name_of(family_of(each)).letter not in NEVER_BINARY)
    return any(_holds_if(link, form, *pair) for pair in combinations(numbers, 2)) or any(
        _holds_if(link, form, each, sp.S.One) and any(_holds_if(link, form, each, sp.S(other)) for other in (0, -1))
        for each in coded
    )


def holds_if_orthogonal(link: Link, form: Form) -> bool:
    """Whether a form holds if the inverse of one of its matrices is the transpose."""
    squares = (each for each in form.names if isinstance(each, sp.MatrixSymbol) and each.rows == each.cols)
    for matrix in sorted((each for each in squares if each.name not in link.chain.view.notation.symmetric), key=str):
        turned = {sp.Inverse(matrix): matrix.T, sp.Inverse(matrix.T): matrix}
        sides = [algebra.rewritten(side, turned.get) for side in (form.left, form.right)]
        if sides != [form.left, form.right] and link.trial.glance(Form(*sides), []):
            return True
    return False


def differ_by_a_constant(link: Link, form: Form) -> bool:
    """Whether the difference or the ratio of the sides is free of one of their symbols."""
    if algebra.is_matrix(form.left):
        return False
    return any(link.trial.involved(each) != form.names for each in (form, Form(form.left / form.right, sp.S.Zero)))


def is_tied(link: Link, form: Form) -> bool:
    """Whether the equations that a form has not used restrict the names that have a part in its failure."""
    view, trial = link.chain.view, link.trial
    whole = substitution.unfolded(form, view, cases=True)
    whole = whole if trial.glance(whole) is False else form
    for tie in _unused_ties(link, form, whole):
        if tie is None:
            return True
        # An equation restricts nothing if it has a name of its own, which can take whatever value it needs.
        restricts = tie.names <= form.names | whole.names
        if restricts and not trial.decide(tie, "==").holds:
            return True
    return False


def _unused_ties(link: Link, form: Form, whole: Form) -> Iterator[Form | None]:
    """Each equation about a name in a failure, or None if it was not read and has no letter of its own."""
    view = link.chain.view
    seen = {link.chain.origin.stamp, *(rule.origin.stamp for rule in whole.rules if isinstance(rule.head, NAMES))}
    letters = {view.notation.name_of(name).letter for name in form.names} | view.notation.indices
    for unknown in sorted(link.trial.involved(form) | link.trial.involved(whole), key=str):
        for tie in view.ties(unknown, link.chain.horizon):
            if tie.origin.stamp not in seen:
                seen.add(tie.origin.stamp)
                if tie.left is None or tie.right is None:
                    yield from [None] * (tie.letters <= letters)
                elif not form.keeps(Rule(tie.left, tie.right, tie.origin)):
                    yield substitution.unfolded(Form(tie.left, tie.right), view)
