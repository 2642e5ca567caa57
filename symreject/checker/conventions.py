"""What statisticians mean by an index in an assumption."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any

import sympy as sp
from sympy.core.function import Application, AppliedUndef

from symreject.checker.core.context import Context
from symreject.checker.core.ranges import opened
from symreject.errors import InputError
from symreject.formula.domains import domain
from symreject.formula.expectation import Expectation, Independent, Moment, Random, Variance
from symreject.formula.indexed import Always, always, as_always, entries
from symreject.formula.records import is_integer
from symreject.formula.trees import all_of, any_of, conjuncts, relation, substitute, subterms


def subscripts_of(statement: sp.Basic) -> set[sp.Symbol]:
    """The free symbols in the subscripts of its entries."""
    places = sp.Tuple(*(index for entry in statement.atoms(sp.Indexed) for index in entry.indices))
    return {s for s in places.free_symbols & statement.free_symbols if s.is_Symbol}


def running_in(*parts: sp.Basic) -> set[sp.Symbol]:
    """The indices that sums and products run over."""
    return {v for node in subterms(*parts) if isinstance(node, sp.Sum | sp.Product) for v in node.variables}


def sizes_in(*parts: sp.Basic) -> set[sp.Symbol]:
    """The free symbols in the ends of sums and products."""
    sums = [node for node in subterms(*parts) if isinstance(node, sp.Sum | sp.Product)]
    ends = [end for node in sums for limit in node.limits for end in limit[1:]]
    return {s for end in ends for s in end.free_symbols if s.is_Symbol} - {v for n in sums for v in n.variables}


def for_every_index(assumptions: Sequence[sp.Basic], claims: Iterable[sp.Basic]) -> tuple[sp.Basic, ...]:
    """The assumptions, where one such as x[i] > 0 is about every i if some sum or product runs over i.

    Assumptions such as i != j, in which an index is no subscript, say which values are meant. A proof draws on the
    result, so each doubt is settled in favour of the weaker assumption.
    """
    claims = list(claims)
    if not any(statement.has(sp.Indexed, AppliedUndef) for statement in assumptions):
        return tuple(assumptions)
    parts = [part for whole in assumptions for part in conjuncts(whole)]
    stated = [_of_all_entries(part, parts, claims) for part in parts]
    running, named, sizes = running_in(*claims, *stated), sp.Tuple(*claims).free_symbols, sizes_in(*claims)
    # An i that the claim does not mention can only mean every i.
    running |= {i for s in stated for i in subscripts_of(s) if i.name == "i"} - named
    running -= sizes
    extents = {s: _general_indices(s, running, named) - sizes for s in stated}
    if common := {letter for s in stated if _is_common_moment(s, stated) for letter in subscripts_of(s)}:
        of_laws = [s for s in stated if s.has(Moment, Independent) or (isinstance(s, sp.Eq) and s.has(Random))]
        extents |= {s: extents[s] | _general_indices(s, common, named) for s in of_laws}
    given = [entry for claim in claims for entry in entries(claim)]
    explicit = filter(None, map(as_always, stated))
    general = [part for node in explicit for part in _at_entries(node.args[0], [*node.indices], given)]
    for statement, extent in extents.items():
        indices = sorted(extent, key=str)
        if indices and not any(_is_limit_on(index, statement) for index in running):
            limits = limits_on(indices, _without_places(stated, indices, sp.Tuple(*claims)), extents.values())
            general.append(in_general(statement, indices, limits, _gives_the_diagonal(statement, stated)))
            general += [] if limits else _at_entries(statement, indices, given)
    return tuple(dict.fromkeys([*general, *stated]))


def in_the_widest_reading(claim: sp.Basic, stated: Sequence[sp.Basic]) -> Iterator[sp.Basic]:
    """An assumption about x[k] may be meant for all k, so a counterexample has to meet that reading too."""
    needs = {statement: domain(statement) for statement in stated}
    for statement in stated:
        # The n of x[n] is the last entry, unless the statement defines x[n] by a sum or a recursion, or gives its law.
        last = {n for n in sizes_in(claim, *stated) - sizes_in(statement) if n.name in ("n", "N")}
        if statement.has(Moment) or any(_is_recursion(statement, entry) for entry in statement.atoms(sp.Indexed)):
            last = set()
        fixed = last | _compared_places(claim, stated) | _reference_places(statement, claim, stated)
        indices = sorted(subscripts_of(statement) - fixed, key=str)
        if indices and statement not in domain(claim) and not statement.has(Always):
            # That another assumption needs i != 0 to have a value does not narrow this one.
            own = [s for s in stated if s in needs[statement] or not any(s in other for other in needs.values())]
            # A formula such as c[i, j] or |i - j| may cover i = j, whatever else is assumed of it.
            outside = subterms(statement, closed=lambda node: isinstance(node, Moment))
            covers = any(n.free_symbols >= {*indices} for n in outside if isinstance(n, sp.Indexed | Application))
            has_diagonal = _gives_the_diagonal(statement, stated) and not covers
            limits = limits_on(indices, _without_places(own, indices, claim), map(subscripts_of, stated))
            yield in_general(statement, indices, limits, has_diagonal)


def _is_recursion(statement: sp.Basic, entry: sp.Indexed) -> bool:
    """Whether it is an equation that also has the entry before this one."""
    return isinstance(statement, sp.Eq) and statement.has(entry.base[(entry.indices[0] - 1, *entry.indices[1:])])


def indices_in_doubt(claim: sp.Basic, stated: Sequence[sp.Basic]) -> list[str]:
    """The indices of assumptions that a proof takes at one entry, and a counterexample at all."""

    def shape(node: Always) -> sp.Basic:
        return substitute(node.args[0], {index: sp.Symbol(index.name, integer=True) for index in node.indices})

    general = sp.Tuple(*stated).atoms(Always)
    drawn = {part for node in general for part in _at_entries(node.args[0], [*node.indices], entries(claim))}
    widest = sp.Tuple(*in_the_widest_reading(claim, [s for s in stated if s not in drawn])).atoms(Always)
    settled = set(map(shape, general))
    return sorted({index.name for node in widest if shape(node) not in settled for index in node.indices})


def _without_places(stated: Sequence[sp.Basic], indices: Iterable[sp.Symbol], claim: sp.Basic) -> list[sp.Basic]:
    """Less an i != j that tells two entries of the claim apart, and so does not narrow an assumption in i alone."""
    places = {index for index in subscripts_of(claim) - running_in(claim) if index.name in "ijkl"}
    return [s for s in stated if not (len(own := s.free_symbols) > 1 and own <= places and not own <= {*indices})]


def _reference_places(statement: sp.Basic, claim: sp.Basic, stated: Sequence[sp.Basic]) -> set[sp.Symbol]:
    """The k of d[i] = x[i] - x[k], if only i runs and nothing ties k to it."""
    running = running_in(claim)
    own = subscripts_of(statement)
    limits = [s for s in stated if any(_is_limit_on(index, s) for index in own & running)]
    tied = _general_indices(statement, running, set()).union(*(limit.free_symbols for limit in limits))
    return own - tied if own & running else set()


def _is_common_moment(statement: sp.Basic, stated: list[sp.Basic]) -> bool:
    """Whether it is like Var(X[t]) = s², and the only word on the variances of X."""
    if not (isinstance(statement, sp.Eq) and isinstance(moment := statement.lhs, Expectation | Variance)):
        return False
    entry = moment.args[0]
    is_plain = isinstance(entry, sp.Indexed) and [*map(str, entry.indices)] in (["i"], ["t"])
    if not is_plain or statement.rhs.has(*entry.indices):
        return False
    # Beside a recursion, it is the moment at one time.
    equations = (s for s in stated if isinstance(s, sp.Eq) and not s.has(Moment))
    if any(all(side.has(entry.base) for side in s.args) for s in equations):
        return False
    others = (node for other in stated if other != statement for node in other.atoms(moment.func))
    return not any(node.has(entry.base) for node in others)


def _compared_places(claim: sp.Basic, stated: Sequence[sp.Basic]) -> set[sp.Symbol]:
    """Letters of the claim that pick out different entries of the same fixed data, as in x[i] < x[j]."""
    letters: dict[Any, set[sp.Symbol]] = defaultdict(set)
    for entry in sp.Tuple(*stated).atoms(sp.Indexed) if not claim.has(sp.Sum, sp.Product, Random) else ():
        for position, index in enumerate(entry.indices):
            letters[entry.base, position] |= index.free_symbols & claim.free_symbols
    return {letter for found in letters.values() if len(found) > 1 for letter in found}


def _general_indices(statement: sp.Basic, running: set[sp.Symbol], named: set[sp.Basic]) -> set[sp.Symbol]:
    """Its running indices, with those that share a moment with one, or an entry if the claim does not name them.

    So the k of x[i] - x[k] stays one entry.
    """
    own = subscripts_of(statement)
    found = (own | _arguments_of(statement)) & running
    for node in subterms(statement) if found else ():
        if isinstance(node, sp.Indexed | Moment | Independent) and running & subscripts_of(node):
            found |= own & subscripts_of(node) - (named if isinstance(node, sp.Indexed) else set())
    # What else is declared of an index, such as being even, would be lost.
    return {i for i in found if not (i.is_even or i.is_odd or i.is_prime or i.is_nonpositive or _skips_zero(i))}


def _skips_zero(index: sp.Symbol) -> bool:
    return bool(index.is_nonzero and not index.is_positive)


def _arguments_of(statement: sp.Basic) -> set[sp.Basic]:
    arguments = sp.Tuple(*(z for call in statement.atoms(AppliedUndef) for z in call.args))
    return arguments.free_symbols & statement.free_symbols


def _second_moments(statement: sp.Basic) -> Iterator[tuple[sp.Basic, sp.Basic]]:
    """The two sides of each variance, covariance, mean of a product, and independence."""
    for node in subterms(statement):
        sides = node.args * 2 if isinstance(node, Variance) else node.args
        if isinstance(node, Expectation):
            sides = (sides[0].base,) * 2 if sides[0].is_Pow else sides[0].args if sides[0].is_Mul else ()
        if isinstance(node, Moment | Independent) and len(sides) == 2:
            yield sides[0], sides[1]


def _gives_the_diagonal(statement: sp.Basic, stated: Sequence[sp.Basic]) -> bool:
    """Whether another assumption is about a second moment of the same data, at equal subscripts."""
    data = [sp.Tuple(*sides).atoms(sp.IndexedBase) for sides in _second_moments(statement)]
    others = (sides for other in stated if other != statement for sides in _second_moments(other))
    return any(subscripts_of(a) == subscripts_of(b) and sp.Tuple(a, b).atoms(sp.IndexedBase) in data for a, b in others)


def _of_all_entries(statement: sp.Basic, stated: list[sp.Basic], claims: list[sp.Basic]) -> sp.Basic:
    """Independent(X[i]) can only mean all the entries, or all that the claim uses."""
    if not (isinstance(statement, Independent) and len(statement.args) == 1 and subscripts_of(statement)):
        return statement
    (entry,) = statement.args
    if isinstance(entry, sp.Indexed) and len(subscripts_of(entry).intersection(entry.indices)) == entry.rank:
        narrowing = _without_places(stated, entry.indices, sp.Tuple(*claims))
        limits = all_of(*limits_on(list(entry.indices), narrowing, map(subscripts_of, stated)))
        uses = () if limits is sp.true else _uses(sp.Tuple(*claims), entry.base, Context().assuming(*_plain(stated)))
        if all(known.proves(substitute(limits, dict(zip(entry.indices, at, strict=False)))) for at, known in uses):
            return Independent(entry.base)
    raise InputError(f"{statement} is not supported: only all the entries of a name can be mutually independent")


def _plain(stated: list[sp.Basic]) -> list[sp.Basic]:
    return [statement for statement in stated if not statement.has(sp.Indexed, Random)]


def _uses(expr: sp.Basic, base: sp.IndexedBase, known: Context) -> Iterator[tuple[tuple[sp.Expr, ...], Context]]:
    """The subscripts of each entry of the data, with what is known of them there."""
    if isinstance(expr, sp.Indexed) and expr.base == base:
        yield expr.indices, known
    elif isinstance(expr, sp.Sum | sp.Product):
        term, span = opened(expr, known)
        yield from _uses(term, base, known.assuming(span.contains(span.k)))
    else:
        for arg in expr.args:
            yield from _uses(arg, base, known)


def _is_limit_on(index: sp.Symbol, statement: sp.Basic) -> bool:
    is_whole = isinstance(statement, sp.Eq) and statement == is_integer(statement.rhs)
    is_trivial = is_whole and all(node.is_Atom or node.is_Add for node in subterms(statement.rhs))
    return index in statement.free_symbols - subscripts_of(statement) - _arguments_of(statement) and not is_trivial


def limits_on(
    indices: list[sp.Symbol], stated: Sequence[sp.Basic], extents: Iterable[set[sp.Symbol]]
) -> list[sp.Basic]:
    """The assumptions that narrow these indices, less those such as i != j that go with a statement in more.

    `extents` has the general indices of each assumption.
    """
    wider = [own for own in extents if not own <= {*indices}]

    def goes_with_another(limit: sp.Basic) -> bool:
        return any(limit.free_symbols & own - {*indices} and limit.free_symbols & {*indices} <= own for own in wider)

    limits = (s for s in stated if any(_is_limit_on(index, s) for index in indices) and not s.has(Always))
    return [limit for limit in limits if not goes_with_another(limit)]


def in_general(statement: sp.Basic, indices: list[sp.Symbol], limits: list[sp.Basic], has_diagonal: bool) -> sp.Basic:
    """The statement for all values of the indices within the limits.

    One about a second moment in i and j is meant for i != j if another assumption `has_diagonal`, and also if it
    gives one value for different entries of the same data.
    """
    if isinstance(statement, sp.Implies) and not statement.args[0].has(sp.Indexed):
        limits, statement = [*limits, statement.args[0]], statement.args[1]
    equations = [limit.free_symbols for limit in limits if isinstance(limit, sp.Eq)]
    pairs = [pair for pair in combinations(indices, 2) if {*pair} not in equations]
    is_formula = not set(indices).isdisjoint(subterms(statement, closed=lambda n: isinstance(n, Moment | Independent)))
    for a, b in _second_moments(statement):
        if has_diagonal or (not is_formula and a.atoms(sp.IndexedBase) == b.atoms(sp.IndexedBase)):
            limits = [*limits, _apart(a, b, pairs)]
    declared = [relation(i, ">" if i.is_positive else ">=") for i in indices if i.is_nonnegative]
    whole = {i: sp.Dummy(i.name, integer=True) for i in indices}
    return always(substitute(statement, whole), whole.values(), substitute(all_of(*limits, *declared), whole))


def _apart(a: sp.Basic, b: sp.Basic, pairs: list[tuple[sp.Symbol, sp.Symbol]]) -> sp.Basic:
    """That the two are at different subscripts, if those differ only in one or two of the pairs."""
    for matching in (some for count in (0, 1, 2) for some in combinations(pairs, count)):
        one, other = (
            {entry.indices for entry in substitute(side, dict(matching)).atoms(sp.Indexed)} for side in (a, b)
        )
        if one == other:
            return any_of(*(relation(i, "!=", j) for i, j in matching)) if matching else sp.true
    return sp.true


def _at_entries(statement: sp.Basic, indices: list[sp.Symbol], given: Iterable[sp.Indexed]) -> list[sp.Basic]:
    """The statement at each entry that a claim names outside its sums, if it has one index of any sign."""
    if len(indices) != 1 or indices[0].is_nonnegative:
        return []
    own = {entry.base for entry in entries(statement)}
    places = dict.fromkeys(entry.indices[0] for entry in given if entry.base in own and len(entry.indices) == 1)
    fixed = (place for place in places if not place.has(Random))
    return [
        part for p in fixed for part in (is_integer(p), substitute(statement, {indices[0]: p})) if part is not sp.true
    ]
