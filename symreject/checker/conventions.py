"""What statisticians mean by an index in an assumption."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.checker.core.context import Context
from symreject.checker.core.ranges import opened
from symreject.errors import InputError
from symreject.formula.expectation import Covariance, Independent, Random, Variance, random_variables
from symreject.formula.indexed import Always, always, entries
from symreject.formula.reading import Formula, as_list
from symreject.formula.records import is_integer
from symreject.formula.trees import all_of, any_of, conjuncts, relation, substitute, subterms


def subscripts_of(statement: sp.Basic) -> set[sp.Symbol]:
    """The free symbols in the subscripts of its entries."""
    return {s for entry in entries(statement) for index in entry.indices for s in index.free_symbols if s.is_Symbol}


def sizes_in(*parts: sp.Basic) -> set[sp.Symbol]:
    """The free symbols in the ends of sums and products."""
    sums = [node for node in subterms(*parts) if isinstance(node, sp.Sum | sp.Product)]
    ends = [end for node in sums for limit in node.limits for end in limit[1:]]
    return {s for end in ends for s in end.free_symbols if s.is_Symbol} - {v for n in sums for v in n.variables}


def for_every_index(assumptions: Sequence[sp.Basic], claims: Iterable[sp.Basic]) -> tuple[sp.Basic, ...]:
    """The assumptions, where one such as x[i] > 0 is about every i if some sum or product runs over i.

    Assumptions such as i != j, in which an index is no subscript, say which values are meant.
    """
    claims = list(claims)
    if not any(statement.has(sp.Indexed, AppliedUndef) for statement in assumptions):
        return tuple(assumptions)
    parts = [part for whole in assumptions for part in conjuncts(whole)]
    stated = [_of_all_entries(part, parts, claims) for part in parts]
    nodes = subterms(*claims, *stated)
    running = {v for node in nodes if isinstance(node, sp.Sum | sp.Product) for v in node.variables}
    # An i that the claim does not mention can only mean every i.
    running |= {i for s in stated for i in subscripts_of(s) if i.name == "i"} - sp.Tuple(*claims).free_symbols
    sizes, general = sizes_in(*claims, *stated), []
    for statement in stated:
        indices = sorted((subscripts_of(statement) | (_arguments_of(statement) & running)) - sizes, key=str)
        is_limit = any(_is_limit_on(index, statement) for index in running - sizes)
        if running.intersection(indices) and not is_limit:
            limits = limits_on(indices, stated)
            # A covariance that is a formula in the indices covers the variances, unless they are given apart.
            general.append(in_general(statement, indices, limits, diagonal=not _gives_variances(statement, stated)))
            given = (entry for claim in claims for entry in entries(claim))
            general += [] if limits else _at_entries(statement, indices, given)
    return tuple(dict.fromkeys([*general, *stated]))


def _arguments_of(statement: sp.Basic) -> set[sp.Basic]:
    arguments = sp.Tuple(*(z for call in statement.atoms(AppliedUndef) for z in call.args))
    return arguments.free_symbols & statement.free_symbols


def _gives_variances(statement: sp.Basic, stated: list[sp.Basic]) -> bool:
    data = statement.atoms(sp.IndexedBase)
    return any(node.has(*data) for other in stated for node in other.atoms(Variance))


def _of_all_entries(statement: sp.Basic, stated: list[sp.Basic], claims: list[sp.Basic]) -> sp.Basic:
    """Independent(X[i]) can only mean all the entries, or all that the claim uses."""
    if not (isinstance(statement, Independent) and len(statement.args) == 1 and subscripts_of(statement)):
        return statement
    (entry,) = statement.args
    if isinstance(entry, sp.Indexed) and len(subscripts_of(entry).intersection(entry.indices)) == entry.rank:
        limits = all_of(*limits_on(list(entry.indices), stated))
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


def limits_on(indices: list[sp.Symbol], stated: Sequence[sp.Basic]) -> list[sp.Basic]:
    """The assumptions that narrow these indices, less those such as i != j that go with a statement in more."""
    wider = [own for own in map(subscripts_of, stated) if not own <= {*indices}]

    def goes_with_another(limit: sp.Basic) -> bool:
        return any(limit.free_symbols & own - {*indices} and limit.free_symbols & {*indices} <= own for own in wider)

    limits = (s for s in stated if any(_is_limit_on(index, s) for index in indices) and not s.has(Always))
    return [limit for limit in limits if not goes_with_another(limit)]


def in_general(statement: sp.Basic, indices: list[sp.Symbol], limits: list[sp.Basic], *, diagonal: bool) -> sp.Basic:
    """The statement for all values of the indices within the limits.

    A covariance of X[i] and X[j] is meant for i != j, unless it is a formula in them and `diagonal` is asked for.
    """
    if isinstance(statement, sp.Implies) and not statement.args[0].has(sp.Indexed):
        limits, statement = [*limits, statement.args[0]], statement.args[1]
    else:
        pairs = [pair for pair in combinations(indices, 2) if not any(s.free_symbols >= {*pair} for s in limits)]
        rest = subterms(statement, closed=lambda node: isinstance(node, Independent | Covariance))
        if not (diagonal and not set(indices).isdisjoint(rest)):
            limits = [*limits, *_apart(statement, pairs)]
    declared = [relation(i, ">" if i.is_positive else ">=") for i in indices if i.is_nonnegative]
    whole = {i: sp.Dummy(i.name, integer=True) for i in indices}
    return always(substitute(statement, whole), whole.values(), substitute(all_of(*limits, *declared), whole))


def _apart(statement: sp.Basic, pairs: list[tuple[sp.Symbol, sp.Symbol]]) -> Iterator[sp.Basic]:
    """That the two sides of each covariance or independence, if they differ only in such pairs, are not the same."""
    for node in subterms(statement):
        if isinstance(node, Independent | Covariance) and len(node.args) == 2 and node.args[0] != node.args[1]:
            matchings = ([*some] for count in (1, 2) for some in combinations(pairs, count))
            for matching in matchings:
                if len({substitute(side, dict(matching)) for side in node.args}) == 1:
                    yield any_of(*(relation(i, "!=", j) for i, j in matching))
                    break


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


def refuse_unclear_capitals(claims: Sequence[Formula], given: Sequence[Formula], symbols: Any) -> None:
    """In the text "X = Y", with X random and Y used nowhere else, Y may be meant as random or as a constant."""
    equations = [f for f in given if f.text and isinstance(f.expr, sp.Eq) and random_variables(f.expr)]
    declared = as_list(symbols, split=True) if equations else []
    if not any(isinstance(symbol, sp.Basic) and symbol.has(Random) for symbol in declared):
        elsewhere = sp.Tuple(*(f.expr for f in (*claims, *given) if f not in equations)).free_symbols
        for equation in equations:
            for symbol in equation.expr.free_symbols - elsewhere:
                if type(symbol) is sp.Symbol and symbol.name[0].isupper() and symbol.name not in map(str, declared):
                    advice = f"write a constant in lower case, or name it in symbols=['{symbol}']"
                    raise InputError(f"is {symbol} random in {equation}? Declare all that are with sr.Random; {advice}")
