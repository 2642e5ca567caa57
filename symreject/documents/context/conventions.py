"""What statisticians write without defining it: a bar for a mean, a prime for a derivative, s_x."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import sympy as sp

from symreject.documents.context.densities import Densities
from symreject.documents.context.facts import Custom, Origin, Rule, family_of
from symreject.documents.meaning import algebra
from symreject.documents.meaning.invented import CENTRED, STANDARDISED, is_unstated
from symreject.documents.meaning.notation import Kind, Notation
from symreject.documents.meaning.sides import derivative_of_primed
from symreject.documents.meaning.translation import meaning
from symreject.documents.syntax.tree import Name
from symreject.formula.expectation import Covariance, Expectation, Random, Variance

Limits = tuple[sp.Basic, sp.Basic, sp.Basic]


@dataclass
class Conventions:
    """The customary rules, fitted to one section."""

    notation: Notation
    #: For the stem of each family of data: an entry, and the range of each of its indices.
    data: dict[str, tuple[sp.Indexed, list[Limits]]] = field(default_factory=dict)
    #: For a family of random variables: the mean and variance that its members share.
    moments: dict[sp.Basic, dict[type, sp.Basic]] = field(default_factory=dict)
    #: The same from earlier sections, and from sentences that may mean something else.
    likely_moments: dict[sp.Basic, dict[type, sp.Basic]] = field(default_factory=dict)
    #: The variables whose laws are given only for a case or a hypothesis.
    doubted: set[str] = field(default_factory=set)
    _found: dict[sp.Basic, list[Rule]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.densities = Densities(self.notation)

    def observe(self, expr: sp.Basic, ranges: tuple[Limits, ...] = ()) -> None:
        """Note over which ranges an expression sums its data."""
        if isinstance(expr, sp.Indexed):
            limits = {each[0]: each for each in ranges}
            stem = self.notation.name_of(expr.base).stem
            longer = stem not in self.data or len(self.data[stem][1]) < len(expr.indices)
            summed = len(set(expr.indices) & set(limits)) == len(expr.indices)
            if longer and summed and all(part.text != "." for part in self.notation.name_of(expr.base).parts):
                self.data[stem] = (expr, [limits[index] for index in expr.indices])
        elif isinstance(expr, sp.Sum | sp.Product):
            self.observe(expr.function, (*ranges, *map(tuple, expr.limits)))
        else:
            for arg in expr.args:
                self.observe(arg, ranges)

    def rules(self, term: sp.Basic) -> list[Rule]:
        """The customary formulas for a term."""
        if term not in self._found:
            laws = self.densities
            finders = (
                *(self._mean, self._sample_moment, self._spread, self._symmetry, self._count, self._regression),
                *(self._derivative, laws.named, laws.moment, laws.conditional, laws.of_variable, laws.integrated),
                self._usual,
            )
            self._found[term] = []
            doubted = any(each.name in self.doubted for each in term.atoms(Random))
            with suppress(*algebra.REFUSALS):
                for formula, text, stated in (found for finder in finders for found in finder(term)):
                    origin = Origin("by custom", text, guessed=doubted or not stated)
                    self._found[term].append(Rule(term, formula, origin))
        return self._found[term]

    def moments_so_far(self) -> dict[sp.Basic, dict[type, sp.Basic]]:
        """The moments that this section and those before it have given to families, in words or by a law."""
        families = (sp.IndexedBase(Random(stem)) for stem in self.densities.laws)
        return self.likely_moments | self.moments | {f: known for f in families if (known := self._by_law(f.name))}

    def _by_law(self, stem: str) -> dict[type, sp.Basic]:
        law = self.densities.only_law(stem)
        shared = law and not sp.Tuple(*law.parameters).has(sp.Indexed, Random)
        return {Expectation: law.mean, Variance: law.variance} if law and shared else {}

    def standardised(self, family: sp.IndexedBase) -> Rule | None:
        """X_i as its mean plus a multiple of a variable with mean 0 and, if the variance is known, variance 1."""
        name = self.notation.name_of(family)
        stated = self._by_law(name.stem) or self.moments.get(family, {})
        known = stated or ({} if name.stem in self.densities.laws else self.likely_moments.get(family, {}))
        if not known or not family.has(Random):
            return None
        index, spread = sp.Symbol("index", real=True), known.get(Variance, sp.S.One)
        mean = known.get(Expectation, sp.Symbol(f"mean of {family}", real=True))
        scale = spread.base if spread.is_Pow and spread.exp == 2 else sp.sqrt(spread)
        standard = sp.IndexedBase(Random(f"{STANDARDISED if Variance in known else CENTRED} {family}"))
        text = f"all {name.stem} have the same moments" if stated else f"all {name.stem} have the moments named before"
        origin = Origin("by custom", text, guessed=not stated or name.stem in self.doubted)
        return Rule(family[index], mean + scale * standard[index], origin, frozenset([index]))

    def _usual(self, term: sp.Basic) -> Iterator[Custom]:
        if term in self.notation.usual_meanings:
            yield Custom(
                self.notation.usual_meanings[term], f"the definition of {self.notation.name_of(term.func).latex}"
            )

    def _spread(self, term: sp.Basic) -> Iterator[Custom]:
        """sigma_X is the standard deviation of X, and sigma_XY a covariance."""
        name, kind_of = self.notation.name_of(term), self.notation.kind_of
        variables = [Random(part.text) for part in name.subscripts if kind_of(part.text) is Kind.RANDOM]
        if type(term) is sp.Symbol and name.stem == "sigma" and 1 <= len(variables) == len(name.parts) <= 2:
            moment = sp.sqrt(Variance(*variables)) if len(variables) == 1 else Covariance(*variables)
            kind = "standard deviation" if len(variables) == 1 else "covariance"
            yield Custom(moment, f"{name.latex} is the {kind}", kind in self.notation.words)

    def _mean(self, term: sp.Basic) -> Iterator[Custom]:
        """A bar averages, and a dot without one adds up, over the indices that are dotted or left out."""
        if not isinstance(term, sp.Symbol | sp.Indexed):
            return
        name = self.notation.name_of(term)
        name = self.notation.name_of(term.base) if isinstance(term, sp.Indexed) else name
        barred, dots = name.marks[-1:] == ("bar",), [part.text in (".", "+") for part in name.subscripts]
        dots = [] if barred and [part.text for part in name.subscripts] == ["n"] else dots
        stem = name.stem.removesuffix("bar") if barred else name.stem
        if not (barred or any(dots)) or name.label or name.stem in self.notation.peculiar:
            return
        if (found := self._data(stem, len(dots))) is None:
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
        yield Custom(algebra.put(total / count if barred else total, fixed), text, stated)

    def _data(self, stem: str, indices: int) -> tuple[sp.Indexed, list[Limits]] | None:
        """A family that is summed over, or the counts n_ij that limit such a sum."""
        if stem in self.data:
            return self.data[stem]
        for _, ranges in self.data.values():
            last = ranges[-1][2]
            if (
                isinstance(last, sp.Indexed)
                and self.notation.name_of(last.base).stem == stem
                and len(last.indices) == indices
            ):
                return last, ranges[:-1]
        if len(extents := self.notation.extents.get(stem, set())) == 1:  # Listed as x_1, ..., x_n, and never summed.
            name, index = Name(stem, latex=stem), sp.Symbol("index", real=True)
            first, last = (meaning(end, self.notation) for end in min(extents))
            return self.notation.entries(stem, f"{stem}_#", name)[index], [(index, first, last)]
        return None

    def _sample_moment(self, term: sp.Basic) -> Iterator[Custom]:
        """s_x is the root of a sample variance, and s_xy a sample covariance."""
        name = self.notation.name_of(term)
        stems = [part.text for part in name.subscripts] or list(self.data)[:1] * (len(self.data) == 1)
        named = re.search(r"sample (co)?variance|sample standard deviation", self.notation.words)
        if not (
            isinstance(term, sp.Symbol) and name.stem == "s" and (named or name.subscripts) and 1 <= len(stems) <= 2
        ):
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
            yield Custom(sp.sqrt(moment) if len(stems) == 1 else moment, text, bool(named) and divisor != size)

    def _symmetry(self, term: sp.Basic) -> Iterator[Custom]:
        """A correlation or covariance has its two subscripts in any order."""
        name = self.notation.name_of(term)
        parts = [part.text for part in name.subscripts]
        if type(term) is sp.Symbol and name.letter in ("rho", "sigma", "r", "s") and len(parts) == 2 and not name.label:
            other = name.spelled(sorted(parts))
            if other != name.key and self.notation.kind_of(other) is Kind.NUMBER:
                yield Custom(sp.Symbol(other, real=True), f"{name.latex} is symmetric in its subscripts", False)

    def _count(self, term: sp.Basic) -> Iterator[Custom]:
        """A sum without limits may have n terms, or as many as another such sum."""
        if is_unstated(term, "count"):
            numbers = [text for text, given in self.notation.given.items() if given.kind is Kind.NUMBER]
            like = [text for text in numbers if is_unstated(sp.Symbol(text), "count") and text < term.name]
            for text in [text for text in ("n", "N", "K") if text in numbers][:1] + like[:1]:
                count = "the same number of" if text in like else text
                yield Custom(sp.Symbol(text, real=True), f"the sums without limits have {count} terms", False)

    def _regression(self, term: sp.Basic) -> Iterator[Custom]:
        """A fitted value lies on the fitted line, and r_xy is the sample correlation."""
        name, given = self.notation.name_of(family_of(term)), self.notation.given
        if (
            isinstance(term, sp.Indexed)
            and name.stem == "yhat"
            and "x" in self.data
            and "regression" in self.notation.words
        ):
            slope, intercept = (sp.Symbol(f"betahat_{n}", real=True) for n in (1, 0))
            if slope.name in given and "betahat_2" not in given:
                yield Custom(intercept + slope * self.data["x"][0].base[term.indices], "it is a fitted value", False)
        elif term.is_Symbol and name.stem == "r" and len(name.subscripts) == 2 and "correlation" in self.notation.words:
            parts = (name.subscripts, name.subscripts[:1], name.subscripts[1:])
            names = [Name("s", subscripts=part, latex=f"s_{{{''.join(p.text for p in part)}}}") for part in parts]
            both, first, second = (sp.Symbol(self.notation.claim(n.key, Kind.NUMBER, n), real=True) for n in names)
            yield Custom(both / (first * second), f"{name.latex} is the sample correlation", False)

    def _derivative(self, term: sp.Basic) -> Iterator[Custom]:
        if (derivative := derivative_of_primed(term, self.notation)) is not None:
            yield Custom(derivative, "a prime marks a derivative")
