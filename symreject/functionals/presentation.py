"""From the core's working to a derivation that reads well: which parts get names, and in what form."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.context import Context
from symreject.checker.core.functional.rule import Working, is_rearranged
from symreject.checker.core.functional.terms import (
    MOST_TERMS,
    expanded,
    masked,
    monomials,
    shortest,
    size,
    term_count,
    unfolded,
)
from symreject.checker.deadline import result_within
from symreject.formula.abstract import Abstract
from symreject.formula.expectation import Expectation, Moment
from symreject.formula.nodes import Binder, Indicator, Root
from symreject.formula.observations import DensityAt, Observation, Prior
from symreject.formula.pieces import BRANCHING
from symreject.formula.solution import Solution
from symreject.formula.trees import map_children, negation, substitute, subterms

# Past this size, factoring takes too long to be worth trying.
_MOST_FACTORED = 260
# The sizes between which a normal form is tried, and the time for it.
_SHORT, _MOST_NORMALISED, _MOST_SECONDS = 12, 3000, 2


class Names:
    """Hands out symbols whose names are not in use."""

    def __init__(self, *formulas: sp.Basic) -> None:
        nodes = subterms(*formulas)
        self._taken = {n.name for n in nodes if type(n) is sp.Symbol or type(n) is Abstract}

    def fresh(self, name: str) -> sp.Symbol:
        stem, _, index = name.partition("_")
        numbers = (f"{stem}_{index}{n}" for n in range(1, len(self._taken) + 2))
        chosen = next(candidate for candidate in (name, *numbers) if candidate not in self._taken)
        self._taken.add(chosen)
        return sp.Symbol(chosen, real=True)

    def each(self, wanted: dict[sp.Basic, str]) -> dict[sp.Basic, sp.Symbol]:
        """A symbol for each key. Keys that want the same name are numbered."""
        counts, seen = Counter(wanted.values()), Counter[str]()
        chosen = {}
        for key, name in wanted.items():
            seen[name] += 1
            chosen[key] = self.fresh(name if counts[name] == 1 else f"{name}{'' if '_' in name else '_'}{seen[name]}")
        return chosen


def implicit_values(functionals: Iterable[sp.Basic]) -> dict[sp.Expr, str]:
    """The roots and minimisers that stand by themselves, the inner ones first, with the names of their unknowns."""
    found: dict[sp.Expr, str] = {}

    def visit(node: sp.Basic) -> None:
        if node not in found and node.has(Root, Solution):
            for arg in node.args:
                visit(arg)
            if (
                isinstance(node, Root | Solution)
                and node.has(Moment)
                and not any(symbol.is_Dummy for symbol in node.free_symbols)
            ):
                nodes = node.siblings if isinstance(node, Solution) else [node]
                found.update(zip(nodes, (symbol.name for symbol in node.bound_symbols), strict=True))

    for functional in functionals:
        visit(functional)
    return found


class Presentation:
    """The last line of a derivation, with the parts that keep a name."""

    def __init__(self, working: Working) -> None:
        self.working = working
        named = self._worth_naming([working.result])
        # With the solutions of linear systems written out, a symmetric model often gives a far shorter formula.
        choices = [named, [s for s in named if "dot" not in s.name and s.name not in ("v", "M", "D")]]
        # Closed forms, too, may cancel.
        choices.append([s for s in choices[1] if working.definitions[s].has(Binder, Moment, DensityAt, Prior)])
        short = (kept for kept in choices[1:] if size(self._written(working.result, kept)) < 500)
        versions = [self._version(list(kept)) for kept in dict.fromkeys(map(tuple, (named, *short)))]
        versions += self._in_closed_form()
        self.line, self.kept = min(versions, key=self._length)
        conditions = [
            need.statement for need in working.needs if need.statement is not None and need.kind != "continuity"
        ]
        inlined = {*self._worth_naming([self.line])} - {*self.kept}
        self.kept = [s for s in self._worth_naming([self.line, *conditions]) if s not in inlined]

    def _version(self, named: list[sp.Symbol]) -> tuple[sp.Expr, list[sp.Symbol]]:
        raw = self._written(self.working.result, named)
        line = tidy if is_rearranged(raw, tidy := self._tidy(raw)) else raw
        kept = self._worth_naming([line], among=named)
        return self._written(line, kept), kept

    def _in_closed_form(self) -> list[tuple[sp.Expr, list[sp.Symbol]]]:
        """The normal form of a result at a law, in which logarithms and gamma functions may cancel too."""
        whole = self._written(self.working.result, [])
        if whole.has(Binder, Moment, Abstract, *BRANCHING) or not _SHORT < size(whole) < _MOST_NORMALISED:
            return []
        line = result_within(_MOST_SECONDS, Context().simplified, whole)
        return [(line, [])] if line is not None and 2 * size(line) < size(whole) and is_rearranged(whole, line) else []

    def _length(self, version: tuple[sp.Expr, list[sp.Symbol]]) -> int:
        line, kept = version
        # A long line is harder to read than several short ones.
        return 2 * size(line) + sum(3 + size(self._written(self.working.definitions[s], kept)) for s in kept)

    def _written(self, expr: sp.Basic, kept: Iterable[sp.Symbol]) -> sp.Basic:
        return unfolded(expr, {s: value for s, value in self.working.definitions.items() if s not in kept})

    def _worth_naming(self, roots: list[sp.Basic], among: list[sp.Symbol] | None = None) -> list[sp.Symbol]:
        """The parts in use, less those that are as short as a name, or are the whole result."""
        definitions, used = self.working.definitions, Counter[sp.Basic]()
        for expr in roots:
            used.update(node for node in sp.preorder_traversal(expr) if node in definitions)
        for symbol in reversed(definitions):
            if used[symbol]:
                used.update(node for node in sp.preorder_traversal(definitions[symbol]) if node in definitions)
        worthy = (s for s, value in definitions.items() if used[s] and not _is_plain(s, value, used[s]))
        return [symbol for symbol in worthy if among is None or symbol in among]

    def _tidy(self, line: sp.Expr) -> sp.Expr:
        if size(line) > _MOST_FACTORED or term_count(line) > MOST_TERMS:
            return line
        standard = expanded(line) if line.has(Indicator) else line
        turned = substitute(
            standard, {step: 1 - Indicator(negation(step.args[0])) for step in standard.atoms(Indicator)}
        )
        flats = dict.fromkeys(map(_expanded_outside, (line, standard, turned)))
        return min(line, shortest(line), *(form for flat in flats for form in self._grouped(flat)), key=size)

    def _grouped(self, flat: sp.Expr) -> Iterator[sp.Expr]:
        """Factored as a whole, and with the terms collected by derivatives or by indicators."""
        yield _factored(flat)
        speeds = [s for s in self.working.definitions if "dot" in s.name and s in flat.free_symbols]
        for variables in filter(None, (speeds, sorted(flat.atoms(Indicator), key=sp.default_sort_key))):
            terms = monomials(flat, variables)
            plain = _factored(terms.pop(sp.S.One, sp.S.Zero))
            yield plain + _factored(sp.Add(*(term * coefficient for term, coefficient in terms.items())))
            yield plain + sp.Add(*(term * _factored(coefficient) for term, coefficient in terms.items()))

    def wanted_names(self, at_a_law: bool) -> dict[sp.Symbol, str]:
        """What each kept part would like to be called."""
        return {symbol: self._name(symbol, at_a_law) for symbol in self.kept}

    def _name(self, symbol: sp.Symbol, at_a_law: bool) -> str:
        meaning = self.working.parts.definitions[symbol]
        if isinstance(meaning, Expectation) and isinstance(observation := meaning.args[0], Observation):
            index = observation.coordinate or observation.source.group
            return "mu" + f"_{index}" * bool(index)
        if isinstance(meaning, DensityAt):
            return "d"
        # At a law, the capital stands for the functional and the small letter for its value.
        is_unknown = symbol in self.working.parts.systems or "dot" in symbol.name
        return symbol.name[0].lower() + symbol.name[1:] if at_a_law and is_unknown else symbol.name

    def definitions(self) -> dict[sp.Symbol, sp.Expr]:
        return {symbol: self._written(self.working.definitions[symbol], self.kept) for symbol in self.kept}

    def statement(self, statement: sp.Basic, names: dict[sp.Symbol, sp.Symbol]) -> sp.Basic:
        """In the readers' names."""
        return substitute(self._written(statement, self.kept), names)


def with_cuts_named(formulas: dict[Any, sp.Basic], parts: set[sp.Symbol], pool: Names) -> dict[Any, sp.Basic]:
    """With a name, and an entry of its own, for each sum of several parts that is often a cut or a density's point."""
    nodes = [node for formula in formulas.values() for node in sp.preorder_traversal(formula)]
    places = Counter(
        n.point if isinstance(n, DensityAt) else n.rhs for n in nodes if isinstance(n, DensityAt | Relational)
    )
    common = [p for p, uses in places.items() if uses > 2 and p.is_Add and len(p.free_symbols & parts) > 1]
    for place, name in pool.each(dict.fromkeys(common, "C")).items():

        def fold(node: sp.Basic, place: sp.Expr = place, name: sp.Symbol = name) -> sp.Basic:
            if isinstance(node, Root | Solution):
                return node
            if node.is_Add and {*place.args} <= {*node.args}:
                return node.func(name, *(fold(term) for term in node.args if term not in place.args))
            return map_children(node, fold)

        formulas = {key: formula if formula == place else fold(formula) for key, formula in formulas.items()} | {
            name: place
        }
    return formulas


def _expanded_outside(expr: sp.Expr) -> sp.Expr:
    """Multiplied out, with the arguments of functions as they are."""
    return masked(sp.expand, expr)


def _factored(expr: sp.Expr) -> sp.Expr:
    # SymPy's own factoring can take minutes.
    return min(masked(Context().simplified, expr), masked(sp.factor_terms, expr), key=size)


def _is_plain(symbol: sp.Symbol, value: sp.Expr, uses: int) -> bool:
    if isinstance(value, DensityAt | Prior):
        return True
    if isinstance(value, Binder | Expectation) or "dot" in symbol.name:
        return False
    return size(value) <= (30 if uses == 1 and not value.has(Binder, Moment) else 5)
