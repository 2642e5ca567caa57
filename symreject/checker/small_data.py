"""Small sizes for a claim about indexed data or matrices, with its sums written out."""

from collections.abc import Iterator
from itertools import product
from random import Random as Generator

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from symreject.checker.conventions import in_the_widest_reading, sizes_in
from symreject.checker.core.context import Context
from symreject.checker.core.evidence import Point
from symreject.checker.core.ranges import UNSPECIFIED
from symreject.checker.points import bounds
from symreject.checker.small_matrices import small_matrix
from symreject.formula.domains import domain
from symreject.formula.expectation import Independent, Random, is_random_name
from symreject.formula.indexed import Always, as_always, taken_apart
from symreject.formula.trees import all_of, build, map_children, substitute, subterms

_TRIES, _MOST_TERMS, _SUPPORT, _MOST_CLOSINGS = 60, 600, 3, 5
# In longer data all entries but the first few are equal, which costs a term each but no further symbol.
_MOST_DISTINCT, _MOST_ALIKE_TERMS, _FIRST_FEW = 16, 12_000, 2


class NoInstance(Exception):
    """This choice of sizes or laws gives no concrete case."""


def _is_general(node: sp.Basic) -> bool:
    return isinstance(node, sp.Sum | sp.Product) and node.has(*UNSPECIFIED, Random, sp.MatrixSymbol)


class Sizes:
    """The whole numbers that must be fixed before a claim can be written out."""

    def __init__(self, claim: sp.Basic, hypotheses: tuple[sp.Basic, ...]) -> None:
        self.claim, self.hypotheses = claim, hypotheses
        nodes = list(subterms(claim, *hypotheses))
        free = sp.Tuple(claim, *hypotheses).free_symbols
        self.shapes = [node.shape for node in nodes if node.is_Matrix]
        self.dimensions = sp.Tuple(*(size for shape in self.shapes for size in shape)).free_symbols
        places = [i for node in nodes if isinstance(node, sp.Indexed | MatrixElement) for i in node.args[1:]]
        ends = [end for node in nodes if _is_general(node) for limit in node.limits for end in limit[1:]]
        self.counts = {entry.base for entry in sp.Tuple(*places, *ends).atoms(sp.Indexed)}
        names = {base.label for base in self.counts}
        self.sizes = (sizes_in(*filter(_is_general, nodes)) & free | self.dimensions) - names
        self.subscripts = {s for s in sp.Tuple(*places).free_symbols & free if s.is_Symbol} - self.sizes - names

    def near(self, size: int, generator: Generator) -> Iterator[dict[sp.Symbol, sp.Integer]]:
        """Values that meet the hypotheses about them alone, and make the subscripts fall within the ranges."""
        # Data matrices are tall, so what counts rows is given more.
        rows = {s for above, beside in self.shapes if beside not in (above, 1) for s in sp.S(above).free_symbols}
        ranked = sorted(self.sizes, key=lambda s: (s not in rows, s.name not in "nN", s.name))
        own = [h for h in self.hypotheses if h.free_symbols <= self.sizes | self.subscripts and not h.has(*UNSPECIFIED)]
        own = [h for h in own if not h.has(Always, Independent, Random, sp.MatrixSymbol)]
        for turn in range(_TRIES):
            values = {}
            for rank, symbol in enumerate(ranked):
                lows = [int(sp.ceiling(low)) for low in bounds(symbol, own)[0] if low.is_Rational]
                wanted = max(size - rank % 2, min(size, 1), symbol in self.dimensions, *lows)
                values[symbol] = max(
                    symbol in self.dimensions, wanted + generator.randint(-(turn > 9), (turn + 3) // 4)
                )
            # SymPy counts the entries of a matrix from 0 and papers from 1, so the last number is avoided.
            most = min(values.values(), default=size) - self.claim.has(MatrixElement)
            for symbol in sorted(self.subscripts, key=str):
                is_free = symbol not in self.claim.free_symbols or (turn > _TRIES // 2 and any(bounds(symbol, own)))
                values[symbol] = generator.randint(1, most + 2 if is_free and turn else max(most, 1))
            chosen = {symbol: sp.Integer(int(value)) for symbol, value in values.items()}
            if (most > 0 or self.subscripts.isdisjoint(self.claim.free_symbols)) and Point(chosen).meets(own):
                yield chosen


class WrittenOut:
    """A claim at fixed sizes, with a symbol for each entry of its data and small matrices for its matrix symbols."""

    def __init__(self, sizes: Sizes, values: dict[sp.Symbol, sp.Integer], generator: Generator, variant: int) -> None:
        self.sizes, self.values, self.generator, self.variant = sizes, values, generator, variant
        self.entries: dict[sp.IndexedBase, dict[tuple[int, ...], sp.Expr]] = {}
        self.matrices: dict[sp.MatrixSymbol, sp.ImmutableMatrix] = {}
        self.needs: list[sp.Basic] = []
        self._done: dict[sp.Basic, sp.Basic] = {}
        self.has_series, self._terms = False, 0
        # Entries that are differentiated in, or are random, must stay apart.
        may_share = not sp.Tuple(sizes.claim, *sizes.hypotheses).has(Random, sp.MatrixSymbol, sp.Derivative)
        self._is_long = may_share and max(values.values(), default=0) > _MOST_DISTINCT
        widest = in_the_widest_reading(sizes.claim, sizes.hypotheses)
        stated = [substitute(h, values) for h in (*sizes.hypotheses, *widest)]
        self._stated, self._window, self._is_closing = stated, range(0), False
        # An assumption about A[i, j] may be meant for all the entries, which a small matrix is not made to meet.
        elements = sp.Tuple(*sizes.hypotheses).atoms(MatrixElement) - sizes.claim.atoms(MatrixElement)
        if sizes.claim.has(Always) or any(sizes.subscripts & element.free_symbols for element in elements):
            raise NoInstance
        self.claim = self._written(substitute(sizes.claim, values))
        plain = [self._written(h) for h in stated if not h.has(Always, Independent)]
        general = self._for_the_entries([h for h in stated if h.has(Always)], max([1, *values.values()]))
        independence = [self._write(h) for h in stated if h.has(Independent) and not h.has(Always)]
        self.hypotheses = tuple(dict.fromkeys([*plain, *general, *independence, *self.needs]))
        last = max((max(place) for entries in self.entries.values() for place in entries), default=0)
        if sp.false in self.hypotheses or (
            self.has_series and (last > _SUPPORT or not all(map(_allows_zeros, stated)))
        ):
            raise NoInstance

    def _for_the_entries(self, general: list[sp.Basic], size: int) -> list[sp.Basic]:
        """The assumptions about all entries, for those of the claim, and then for all that these bring in."""
        # Where nothing sets a size, the assumptions may bear on the claim only through a few entries together.
        seen = [1, size if self.entries and self.sizes.sizes else max(size, _SUPPORT), *self._subscripts()]
        self._window = range(min(seen), max(seen) + 1)
        # One assumption may bring in entries that another speaks of.
        rounds = len(general) if any(len(node.indices) > 1 for node in sp.Tuple(*general).atoms(Always)) else 1
        found = [self._write(h) for h in general * rounds]
        places = sp.Tuple(*(entry.indices for entry in sp.Tuple(*general).atoms(sp.Indexed)))
        lag = int(max((abs(place.as_coeff_Add()[0]) for row in places for place in row), default=0))
        self._is_closing = True
        for _ in range(_MOST_CLOSINGS):
            seen, count = [1, *self._subscripts()], sum(map(len, self.entries.values()))
            if not lag and {*seen} <= {*self._window}:
                return found
            self._window = range(min(seen) - lag, max(seen) + lag + 1)
            found += map(self._write, general)
            if count == sum(map(len, self.entries.values())):
                return found
        raise NoInstance

    def _subscripts(self) -> Iterator[int]:
        return (i for entries in self.entries.values() for place in entries for i in place)

    def _whole(self, expr: sp.Expr) -> int:
        value = self._written(expr)
        if not value.is_Integer:
            raise NoInstance
        return int(value)

    def _written(self, node: sp.Basic) -> sp.Basic:
        if node not in self._done:
            self._done[node] = self._write(node)
        return self._done[node]

    def _write(self, node: sp.Basic) -> sp.Basic:
        if isinstance(node, sp.Indexed):
            return self._entry(node.base, tuple(map(self._whole, node.indices)))
        if isinstance(node, sp.MatrixSymbol):
            if node not in self.matrices:
                self.matrices[node] = small_matrix(node, self._stated, self.generator, self.variant)
            return self.matrices[node]
        if isinstance(node, Independent):
            families = [list(self.entries.get(arg, {}).values()) or [self._written(arg)] for arg in node.args]
            slots = [v for family in families for v in family if not isinstance(v, sp.IndexedBase)]
            if len(set(slots)) < len(slots):
                raise NoInstance
            return Independent(*slots)
        if (general := as_always(node)) is not None:
            return all_of(*map(self._written, self._instances(general)))
        return self._unrolled(node) if _is_general(node) else map_children(node, self._written)

    def _instances(self, node: Always) -> Iterator[sp.Basic]:
        # The h of X[t + h] is a lag, which may be 0 or negative.
        alone = {index for entry in node.atoms(sp.Indexed) for index in entry.indices}
        lags = range(1 - len(self._window), len(self._window))
        ranges = [lags if i not in alone and alone & {*node.indices} else self._window for i in node.indices]
        is_everywhere = len(node.indices) == 1 or self.entries.keys().isdisjoint(node.atoms(sp.IndexedBase))
        for place in product(*ranges):
            guard, statement = (substitute(part, dict(zip(node.indices, place, strict=True))) for part in node.parts)
            named = [entry for entry in statement.atoms(sp.Indexed) if all(i.is_Integer for i in entry.indices)]
            met = [entry.indices in self.entries.get(entry.base, ()) for entry in named]
            if self._is_closing:
                is_wanted = (bool(met) and all(met)) or self._defines_a_written_entry(statement)
            else:
                is_wanted = is_everywhere or not met or any(met)
            if is_wanted and (guard := self._written(guard)) is not sp.false:
                yield statement if guard is sp.true else build(sp.Implies, guard, statement)

    def _defines_a_written_entry(self, statement: sp.Basic) -> bool:
        """In terms of other data; a recursion would bring in entries for ever."""
        if not (isinstance(statement, sp.Eq) and isinstance(entry := statement.lhs, sp.Indexed)):
            return False
        return entry.indices in self.entries.get(entry.base, ()) and not statement.rhs.has(entry.base)

    def _unrolled(self, node: sp.Sum | sp.Product) -> sp.Expr:
        k, term, (lower, upper) = taken_apart(node)
        low = self._whole(lower)
        if upper is sp.oo:
            self.has_series = True
            if not (low in (0, 1) and isinstance(node, sp.Sum) and _vanishes_with_the_data(term, k)):
                raise NoInstance
        high = _SUPPORT if upper is sp.oo else self._whole(upper)
        self._terms += high - low + 1
        if high < low - 1 or self._terms > (_MOST_ALIKE_TERMS if self._is_long else _MOST_TERMS):
            raise NoInstance
        terms = []
        for place in range(low, high + 1):
            self.needs += (self._written(substitute(need, {k: place})) for need in domain(term))
            terms.append(self._written(substitute(term, {k: place})))
        if term.is_Matrix:
            if not terms or isinstance(node, sp.Product):
                raise NoInstance
            return sp.MatAdd(*terms)
        return (sp.Add if isinstance(node, sp.Sum) else sp.Mul)(*terms)

    def _entry(self, base: sp.IndexedBase, place: tuple[int, ...]) -> sp.Expr:
        known = self.entries.setdefault(base, {})
        if place not in known:
            facts = {"real": True, **base.label._assumptions_orig}
            if base in self.sizes.counts:
                least = max([1, *(self.values[s] for s in self.sizes.subscripts & self.sizes.claim.free_symbols)])
                known[place] = sp.Integer(least + (len(known) + 1 + self.generator.randint(0, self.variant)) % 3)
                self.needs.append(sp.S(Point({sp.Dummy(**facts): known[place]}).is_as_declared))
            elif self._is_long and max(place) > _FIRST_FEW + 1:
                known[place] = self._entry(base, tuple(min(i, _FIRST_FEW + 1) for i in place))
            else:
                kind = Random if is_random_name(base) else sp.Dummy
                known[place] = kind(f"{base}{list(place)}", **facts)
        return known[place]

    def choices(self) -> dict[sp.Basic, object]:
        """What a counterexample shows: data as lists from the first entry on, where they are that simple."""
        shown = self.sizes.sizes | self.sizes.claim.free_symbols
        found: dict[sp.Basic, object] = {s: value for s, value in self.values.items() if s in shown}
        for base, known in self.entries.items():
            listed = _as_list(known)
            found |= (
                {base[place]: value for place, value in sorted(known.items())} if listed is None else {base: listed}
            )
        named = {m.name: m for m in sp.Tuple(self.sizes.claim, *self.sizes.hypotheses).atoms(sp.MatrixSymbol)}
        return found | {named[matrix.name]: value for matrix, value in self.matrices.items()}


def _vanishes_with_the_data(term: sp.Expr, k: sp.Symbol) -> bool:
    """A series is tried with data that are 0 from some point on, which ends it if its terms are then 0."""
    if not all(entry.indices == (k,) and not entry.is_nonzero for entry in term.atoms(sp.Indexed)):
        return False
    later = {k: _SUPPORT + sp.Dummy(integer=True, positive=True)}
    is_defined = all(Context().proves(_at_zero(substitute(need, later))) for need in domain(term))
    return is_defined and _at_zero(term) == 0


def _allows_zeros(statement: sp.Basic) -> bool:
    node = as_always(statement)
    return node is None or _at_zero(node.parts[1]) is sp.true


def _at_zero(expr: sp.Basic) -> sp.Basic:
    return substitute(expr, dict.fromkeys(expr.atoms(sp.Indexed), sp.S.Zero))


def _as_list(known: dict[tuple[int, ...], sp.Expr]) -> list | None:
    firsts = sorted({place[0] for place in known})
    if firsts != list(range(1, len(firsts) + 1)) or len(set(map(len, known))) != 1:
        return None
    if len(next(iter(known))) == 1:
        return [known[first,] for first in firsts]
    rows = [_as_list({place[1:]: v for place, v in known.items() if place[0] == first}) for first in firsts]
    return None if None in rows else rows
