"""What statisticians write without defining it: a bar for a mean, a prime for a derivative, named densities."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.context.facts import Origin, Rule
from symreject.documents.context.named_laws import WrittenLaw, named_law, vector_normal_density
from symreject.documents.meaning import algebra
from symreject.documents.meaning.notation import Notation
from symreject.documents.meaning.sides import derivative_of_primed
from symreject.documents.syntax.tree import Name
from symreject.formula.expectation import Moment, Random, Variance
from symreject.formula.nodes import Indicator, Integral

Limits = tuple[sp.Basic, sp.Basic, sp.Basic]


@dataclass
class Conventions:
    """The customary rules, fitted to one section."""

    notation: Notation
    #: For the stem of each family of data: an entry, and the range of each of its indices.
    data: dict[str, tuple[sp.Indexed, list[Limits]]] = field(default_factory=dict)
    #: The laws that the section gives to each random variable.
    laws: dict[str, set[WrittenLaw]] = field(default_factory=dict)
    _found: dict[sp.Basic, list[Rule]] = field(default_factory=dict)

    def observe(self, expr: sp.Basic, ranges: tuple[Limits, ...] = ()) -> None:
        """Note over which ranges an expression sums its data."""
        if isinstance(expr, sp.Indexed):
            limits = {each[0]: each for each in ranges}
            stem = self._name(expr.base).stem
            longer = stem not in self.data or len(self.data[stem][1]) < len(expr.indices)
            summed = len(set(expr.indices) & set(limits)) == len(expr.indices)
            if longer and summed and all(part.text != "." for part in self._name(expr.base).parts):
                self.data[stem] = (expr, [limits[index] for index in expr.indices])
        elif isinstance(expr, sp.Sum | sp.Product):
            self.observe(expr.function, (*ranges, *map(tuple, expr.limits)))
        else:
            for arg in expr.args:
                self.observe(arg, ranges)

    def rules(self, term: sp.Basic) -> list[Rule]:
        """The customary formulas for a term."""
        if term not in self._found:
            finders: Iterable[Callable[[sp.Basic], Iterator[tuple[sp.Basic, str, bool]]]]
            finders = (
                self._mean,
                self._sample_moment,
                self._density,
                self._of_law,
                self._conditional,
                self._symmetry,
                self._derivative,
            )
            self._found[term] = []
            with suppress(*algebra.REFUSALS):
                for formula, text, stated in (found for finder in finders for found in finder(term)):
                    self._found[term].append(Rule(term, formula, Origin("by custom", text, guessed=not stated)))
        return self._found[term]

    def _name(self, named: sp.Basic) -> Name:
        return self.notation.given.get(getattr(named, "name", ""), ("", Name("?")))[1]

    def _mean(self, term: sp.Basic) -> Iterator[tuple[sp.Basic, str, bool]]:
        """A bar averages, and a dot without one adds up, over the indices that are dotted or left out."""
        if not isinstance(term, sp.Symbol | sp.Indexed):
            return
        name = self._name(term)
        name = self._name(term.base) if isinstance(term, sp.Indexed) else name
        barred, dots = name.marks[-1:] == ("bar",), [part.text in (".", "+") for part in name.subscripts]
        stem = name.stem.removesuffix("bar") if barred else name.stem
        if not (barred or any(dots)) or name.label or (found := self._data(stem, len(dots))) is None:
            return
        entry, ranges = found
        kept = [not dot for dot in dots] + [False] * (len(ranges) - len(dots))
        given = term.indices if isinstance(term, sp.Indexed) else ()
        if len(kept) != len(ranges) or sum(kept) != len(given) or all(kept):
            return
        total, count = entry, sp.S.One
        for (index, first, last), keep in reversed(list(zip(ranges, kept, strict=True))):
            if not keep:
                total = sp.Sum(total, (index, first, last))
                count = sp.Sum(count, (index, first, last)) if count.has(index) else count * (last - first + 1)
        fixed = dict(zip((each[0] for each, keep in zip(ranges, kept, strict=True) if keep), given, strict=True))
        stated = not barred or bool(re.search(r"\bmeans?\b|average", self.notation.words))
        text = f"{name.latex} is a {'mean' if barred else 'total'} of the {stem}"
        yield algebra.put(total / count if barred else total, fixed), text, stated

    def _data(self, stem: str, indices: int) -> tuple[sp.Indexed, list[Limits]] | None:
        """A family that is summed over, or the counts n_ij that limit such a sum."""
        if stem in self.data:
            return self.data[stem]
        for _, ranges in self.data.values():
            last = ranges[-1][2]
            if isinstance(last, sp.Indexed) and self._name(last.base).stem == stem and len(last.indices) == indices:
                return last, ranges[:-1]
        return None

    def _sample_moment(self, term: sp.Basic) -> Iterator[tuple[sp.Basic, str, bool]]:
        """s_x is the root of a sample variance, and s_xy a sample covariance."""
        name = self._name(term)
        stems = [part.text for part in name.subscripts] or list(self.data)[:1] * (len(self.data) == 1)
        named = re.search(r"sample (co)?variance|sample standard deviation", self.notation.words)
        if not (isinstance(term, sp.Symbol) and name.stem == "s" and named and 1 <= len(stems) <= 2):
            return
        if not all(stem in self.data and len(self.data[stem][1]) == 1 for stem in stems):
            return
        index, first, last = self.data[stems[0]][1][0]
        entries = [self.data[stem][0].base[index] for stem in (stems[0], stems[-1])]
        size = last - first + 1
        squares = sp.Mul(*(entry - sp.Sum(entry, (index, first, last)) / size for entry in entries))
        for divisor in (size - 1, size):
            moment = sp.Sum(squares, (index, first, last)) / divisor
            text = f"{name.latex} is a sample moment with the divisor {divisor}"
            yield sp.sqrt(moment) if len(stems) == 1 else moment, text, divisor != size

    def _density(self, term: sp.Basic) -> Iterator[tuple[sp.Basic, str, bool]]:
        """N(x; m, v), its integral over a range that is left out, and f_X(x) for an X of a named law."""
        if isinstance(term, Integral) and all(str(end).startswith("unstated") for end in (term.lower, term.upper)):
            for call in term.body.atoms(AppliedUndef):
                if (law := self._law_of(call)) and call.args[0] == term.variable:
                    yield Integral(term.body, term.variable, *law.law.support), "the integral is over the support", True
        if not isinstance(term, AppliedUndef):
            return
        name = self._name(term.func)
        if name.key in ("N", "Ncal") and len(term.args) == 3 and algebra.is_matrix(term.args[0]):
            yield vector_normal_density(*term.args), f"{name.latex} is the normal density", True
        elif law := self._law_of(term):
            yield law.law.density(term.args[0]), f"{name.latex} is the density of {law.law}", True
            yield law.law.pdf(term.args[0]), f"{name.latex} is the density of {law.law}, and 0 off its support", True

    def _law_of(self, call: AppliedUndef) -> WrittenLaw | None:
        name = self._name(call.func)
        if name.letter == "f" and len(name.subscripts) == len(call.args) == 1:
            return self._only_law(name.subscripts[0].text)
        return named_law(name, call.args[1:]) if re.search(r"\([^,]*[;|]", call.name) else None

    def _only_law(self, variable: str) -> WrittenLaw | None:
        laws = self.laws.get(variable, set())
        return next(iter(laws)) if len(laws) == 1 else None

    def _of_law(self, term: sp.Basic) -> Iterator[tuple[sp.Basic, str, bool]]:
        """The mean and variance of a variable with a named law, and the chance that it is beyond a point."""
        if not isinstance(term, Moment) or len(term.args) != 1 or len(term.atoms(Random)) != 1:
            return
        (variable,), subject = term.atoms(Random), term.args[0]
        law = self._only_law(self._name(variable).stem if subject.has(sp.Indexed) else self._name(variable).key)
        entries = subject.atoms(sp.Indexed)
        if law is None or subject.has(Moment, sp.Sum, sp.Product) or len(entries) > 1:
            return
        if any(parameter.has(sp.Indexed) for parameter in law.parameters):
            return
        text, point = f"{self._name(variable).latex} has the law {law.law}", sp.Symbol("outcome", real=True)
        variable = entries.pop() if entries else variable
        if isinstance(subject, Indicator):
            if (chance := law.chance(subject.args[0], variable)) is not None:
                yield chance, text, True
        elif not (body := algebra.put(subject, {variable: point})).has(Random):
            mean = law.expectation(body, point)
            yield law.expectation(body**2, point) - mean**2 if isinstance(term, Variance) else mean, text, True

    def _symmetry(self, term: sp.Basic) -> Iterator[tuple[sp.Basic, str, bool]]:
        """A correlation or covariance has its two subscripts in any order."""
        name = self._name(term)
        parts = [part.text for part in name.subscripts]
        if type(term) is sp.Symbol and name.letter in ("rho", "sigma", "r", "s") and len(parts) == 2 and not name.label:
            other = name.spelled(sorted(parts))
            if other != name.key and self.notation.given.get(other, ("",))[0] == "number":
                yield sp.Symbol(other, real=True), f"{name.latex} is symmetric in its subscripts", False

    def _conditional(self, term: sp.Basic) -> Iterator[tuple[sp.Basic, str, bool]]:
        """p(x | y) is p(x, y) / p(y), and p(y, x) is p(x, y)."""
        found = re.fullmatch(r"([pq])\(((?:\w+,)*\w+)(?:\|((?:\w+,)*\w+))?\)", getattr(term, "name", ""))
        if not (found and isinstance(term, AppliedUndef)):
            return
        subjects, conditions = found[2].split(","), found[3].split(",") if found[3] else []
        if len(subjects + conditions) != len(term.args):
            return
        slots = list(zip(subjects + conditions, term.args, strict=True))

        def joint(pairs: list[tuple[str, sp.Basic]]) -> sp.Basic:
            letters, arguments = zip(*sorted(pairs, key=str), strict=True)
            name = self.notation.claim(f"{found[1]}({','.join(letters)})", "function", self._name(term.func))
            return sp.Function(name)(*arguments)

        if conditions:
            yield joint(slots) / joint(slots[len(subjects) :]), "the definition of a conditional density", True
        elif joint(slots) != term:
            yield joint(slots), "a joint density has its variables in any order", True

    def _derivative(self, term: sp.Basic) -> Iterator[tuple[sp.Basic, str, bool]]:
        if (derivative := derivative_of_primed(term)) is not None:
            yield derivative, "a prime marks a derivative", True
